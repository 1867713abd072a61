//! Branches, `goto` and the ways out of a function.

use super::prelude::*;
use crate::ir::Constant;

pub const OPS: &[OpDef] = &[
    OpDef {
        name: "cir.br",
        doc: "Branches to a block of the same region.",
        shape: "() ^dest terminator",
        spellings: &["cir.br ^dest {...}"],
        properties: &["loop_id: any", "loop_hints: any"],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| op.successors().try_for_each(|edge| builder.follow(edge))),
    },
    OpDef {
        name: "cir.brcond",
        doc: "Branches to one of two blocks.",
        shape: "(condition: bool) ^yes ^no terminator",
        spellings: &["cir.brcond %condition ^yes, ^no {...}"],
        properties: &["loop_id: any", "loop_hints: any"],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            let condition = builder.operand("condition")?;
            let blocks: Vec<_> =
                op.successors().map(|edge| builder.edge(edge)).collect::<Result<_>>()?;
            builder.cond_br(condition, blocks[0], blocks[1]);
            Ok(())
        }),
    },
    OpDef {
        name: "cir.goto",
        doc: "Jumps to a label anywhere in the function, running the cleanups that it leaves.",
        shape: "() terminator",
        spellings: &["cir.goto $label:string {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            builder.label(label_name(builder, op)?).map(|it| builder.jump(it))
        }),
    },
    OpDef {
        name: "cir.label",
        doc: "A place for `cir.goto`.",
        shape: "()",
        spellings: &["cir.label $label:string {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| builder.place_label(label_name(builder, op)?)),
    },
    OpDef {
        name: "cir.block_address",
        doc: "The address of one of the function's labels, for a computed `goto`.",
        shape: "() -> (addr: void_pointer)",
        spellings: &[
            "cir.block_address $block_addr_info#block_addr_info:any : !addr {...}",
            "cir.blockaddress $block_addr_info#block_addr_info:any -> !addr {...}",
        ],
        properties: &[],
        verify: |checker, op| match (addressed_label(op), checker.parents.first()) {
            (Some((function, _)), Some((outer, _))) if outer.symbol_name() == Some(function) => {
                Ok(())
            }
            _ => Err(checker.bad_property(
                op,
                "block_addr_info",
                "expected `<@function, \"label\">`, naming the function that the op is in",
            )),
        },
        lower: Lower::With(|builder, op| {
            let address = builder.label_address(addressed_label(op).expect("verified").1)?;
            builder.result(address)
        }),
    },
    OpDef {
        name: "cir.indirect_goto",
        doc: "Jumps to the label that has this address.",
        shape: "(addr: pointer) terminator",
        spellings: &["cir.indirect_goto %addr : !addr {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, _| {
            builder.operand("addr").and_then(|it| builder.jump_to_address(it))
        }),
    },
    OpDef {
        name: "cir.indirect_br",
        doc: "As `cir.indirect_goto`, with the blocks that those labels start.",
        shape: "(addr: pointer) ^successors* terminator",
        spellings: &[
            "cir.indirect_br %addr ?poison : !addr, [?[^successors*[, ^successors]]] {...}",
            "cir.indirectbr %addr ?poison : !addr, [?[^successors*[, ^successors]]] {...}",
        ],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            if op.successors().any(|edge| edge.args().len() > 0) {
                return Err(builder.unsupported("it passes values to a block"));
            }
            builder.operand("addr").and_then(|it| builder.jump_to_address(it))
        }),
    },
    OpDef {
        name: "cir.return",
        doc: "Returns from the function, running the cleanups that it leaves.",
        shape: "(input?) terminator",
        spellings: &["cir.return ?implicit ?[%input : !input] {...}"],
        properties: &[],
        verify: check_return,
        lower: Lower::With(|builder, op| {
            let value = op.operands().next().map(|value| builder.value(value)).transpose()?;
            builder.ret(value)
        }),
    },
    OpDef {
        name: "cir.unreachable",
        doc: "A place that no run gets to.",
        shape: "() terminator",
        spellings: &["cir.unreachable {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, _| {
            builder.terminate(Op::Unreachable, &[]);
            Ok(())
        }),
    },
    OpDef {
        name: "cir.trap",
        doc: "Stops the program.",
        shape: "() terminator",
        spellings: &["cir.trap {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, _| {
            builder.intrinsic("llvm.trap", &[], &[], Ty::Void);
            builder.terminate(Op::Unreachable, &[]);
            Ok(())
        }),
    },
];

fn label_name<'m>(builder: &Builder<'m>, op: OpRef<'m>) -> Result<&'m str> {
    op.string("label").ok_or_else(|| builder.unsupported("its label is not UTF-8"))
}

/// The function and the label.
fn addressed_label(op: OpRef<'_>) -> Option<(&str, &str)> {
    let (info, context) = (op.attr("block_addr_info")?, op.context);
    if let Some((Constant::Label { function, label }, _)) = info.constant() {
        return Some((&context[*function], &context[*label]));
    }
    Some((&context[info.param_or("func", 0)?.symbol()?], info.param_or("label", 1)?.string()?))
}

fn check_return(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let Some(signature) = &checker.signature else {
        return checker.require_inside(op, "a function", |outer| outer.is("cir.func"));
    };
    let result = Some(signature.result).filter(|ty| *ty != TypeId::VOID);
    let function = checker.parents[0].0;
    let written = function.fields().iter().find(|it| it.slot.role == crate::ir::Role::ReturnType);
    let origin = written.map_or(function.attr_span("sym_name"), |it| function.field_span(it));
    checker.require_types(op.span(), op.operands(), result.into_iter(), "return value", origin)
}
