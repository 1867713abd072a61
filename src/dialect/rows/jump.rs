//! Branches, `goto` and the ways out of a function.

use rustc_hash::FxHashMap;

use super::control::{is_closed, require_reachable};
use super::prelude::*;
use crate::ir::{EdgeRef, ValueRef};
use crate::llvm::{Access, FunctionAttr};

ops! { Jump:
    Br => OpDef {
        name: "cir.br",
        doc: "Branches to a block of the same region.",
        shape: "() ^dest terminator",
        spellings: &["cir.br ^dest {...}"],
        properties: &[key::LOOP_ID.any(), key::LOOP_HINTS.any()],
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, op| op.successors().try_for_each(|edge| builder.follow(edge))),
    },
    Brcond => OpDef {
        name: "cir.brcond",
        doc: "Branches to one of two blocks.",
        shape: "(condition: bool) ^yes ^no terminator",
        spellings: &["cir.brcond %condition ^yes, ^no {...}"],
        properties: &[key::LOOP_ID.any(), key::LOOP_HINTS.any()],
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            let condition = builder.operand("condition")?;
            let blocks: Vec<_> =
                op.successors().map(|edge| builder.edge(edge)).collect::<Result<_>>()?;
            builder.cond_br(condition, blocks[0], blocks[1]);
            Ok(())
        }),
    },
    Goto => OpDef {
        name: "cir.goto",
        doc: "Jumps to a label anywhere in the function, running the cleanups that it leaves.",
        shape: "() terminator",
        spellings: &["cir.goto $label {...}"],
        properties: &[],
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: require_function,
        lower: Lower::With(|builder, op| {
            builder.label(label_name(builder, op)?).map(|it| builder.jump(it))
        }),
    },
    Label => OpDef {
        name: "cir.label",
        doc: "A place for `cir.goto`.",
        shape: "()",
        spellings: &["cir.label $label {...}"],
        properties: &[],
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: require_function,
        lower: Lower::With(|builder, op| builder.place_label(label_name(builder, op)?)),
    },
    BlockAddress => OpDef {
        name: "cir.block_address",
        doc: "The address of a label.",
        shape: "() -> (addr: pointer) frame_bound",
        spellings: &[
            "cir.block_address $block_addr_info : !addr {...}",
            "cir.blockaddress $block_addr_info -> !addr {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_block_address,
        lower: Lower::With(|builder, op| {
            let (_, label) = op.addressed_label().expect("verified");
            let address = builder.label_address(label)?;
            pointer_result(builder, address)
        }),
    },
    IndirectGoto => OpDef {
        name: "cir.indirect_goto",
        doc: "Jumps to the label that has this address.",
        shape: "(addr: pointer) terminator frame_bound",
        spellings: &["cir.indirect_goto %addr : !addr {...}"],
        properties: &[],
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(lower_indirect),
    },
    IndirectBr => OpDef {
        name: "cir.indirect_br",
        doc: "As `cir.indirect_goto`, with the blocks that the labels start.",
        shape: "(addr: pointer) ^blocks* terminator frame_bound",
        spellings: &[
            "cir.indirect_br %addr ?poison : !addr, [*[\n^blocks?[,]]\n] {...}",
            "cir.indirectbr %addr ?poison : !addr, [*[\n^blocks?[,]]\n] {...}",
        ],
        properties: &[],
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            let starts_with_label =
                |edge: &EdgeRef<'_>| edge.block.ops().next().is_some_and(|it| it.is(Opcode::Label));
            match op.successors().all(|edge| starts_with_label(&edge) && edge.args().len() == 0) {
                true => lower_indirect(builder, op),
                false => {
                    Err(builder.unsupported("each block must start with a label and take nothing"))
                }
            }
        }),
    },
    EhSetjmp => OpDef {
        name: "cir.eh.setjmp",
        doc: "`__builtin_setjmp`. In an incubator module, which has `cir.sob`, it is that only with \
              `builtin`, and otherwise the C library's `_setjmp`.",
        shape: "(env: pointer) -> (result: int) frame_bound",
        spellings: &["cir.eh.setjmp ?builtin=is_builtin %env : (!env) -> !result {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(lower_setjmp),
    },
    EhLongjmp => OpDef {
        name: "cir.eh.longjmp",
        doc: "`__builtin_longjmp`.",
        shape: "(env: pointer)",
        spellings: &["cir.eh.longjmp %env : !env {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, _| {
            let buffer = builder.plain_pointer("env")?;
            builder.intrinsic("llvm.eh.sjlj.longjmp", &[], &[buffer], Ty::Void);
            Ok(())
        }),
    },
    Return => OpDef {
        name: "cir.return",
        doc: "Returns from the function, running the cleanups that it leaves.",
        shape: "(input?) terminator",
        spellings: &["cir.return ?implicit ?[%input : !input] {...}"],
        properties: &[],
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: check_return,
        lower: Lower::With(lower_return),
    },
    Unreachable => OpDef {
        name: "cir.unreachable",
        doc: "A place that no run gets to.",
        shape: "() terminator",
        spellings: &["cir.unreachable {...}"],
        properties: &[],
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, _| {
            builder.terminate(Op::Unreachable, &[]);
            Ok(())
        }),
    },
    Trap => OpDef {
        name: "cir.trap",
        doc: "Stops the program.",
        shape: "() terminator",
        spellings: &["cir.trap {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, _| {
            builder.intrinsic("llvm.trap", &[], &[], Ty::Void);
            builder.terminate(Op::Unreachable, &[]);
            Ok(())
        }),
    },
}

fn label_name<'m>(builder: &Builder<'m>, op: OpRef<'m>) -> Result<&'m str> {
    op.get(key::LABEL).ok_or_else(|| builder.unsupported("its label is not UTF-8"))
}

fn require_function(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    checker.require_inside(op, "a function", |outer| outer.is(Opcode::Func))
}

/// Requires that no `cir.goto` of a function enters a handler, a cleanup or the like.
pub fn check_gotos(function: OpRef<'_>) -> Result<()> {
    let mut gotos = function.walk().filter(|op| op.is(Opcode::Goto)).peekable();
    if gotos.peek().is_none() {
        return Ok(());
    }
    // By label, the innermost such region around it, with its op and its name.
    let mut enclosed = FxHashMap::default();
    let mut pending = vec![(function, None)];
    while let Some((op, around)) = pending.pop() {
        enclosed.extend(op.is(Opcode::Label).then(|| op.get(key::LABEL).zip(around)).flatten());
        let parts = &op.shape().regions;
        for (index, region) in op.regions().enumerate() {
            let name = parts.get(index).or(parts.last()).map_or("", |part| part.name);
            let around = if is_closed(op, name) { Some((region, op, name)) } else { around };
            pending.extend(region.blocks().flat_map(|block| block.ops()).map(|it| (it, around)));
        }
    }
    gotos.try_for_each(|goto| match goto.get(key::LABEL).and_then(|it| enclosed.get(it)) {
        Some((region, outer, name)) if !region.data.span.contains(goto.span()) => {
            let message = format!("`cir.goto` cannot jump into the `{name}` of `{}`", outer.name());
            Err(Diagnostic::new(Code::Misplaced, goto.span(), message)
                .label(outer.span(), "holds the label"))
        }
        _ => Ok(()),
    })
}

fn check_block_address(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let problem = match op.addressed_label() {
        None => "expected a function and a label, as in `<@f, \"out\">`",
        Some((function, _)) if Some(function) != checker.parents[0].0.symbol_name() => {
            "expected `<@function, \"label\">`, naming the function that the op is in"
        }
        Some(_) => return Ok(()),
    };
    Err(checker.bad_property(op, key::BLOCK_ADDR_INFO, problem))
}

fn lower_indirect<'m>(builder: &mut Builder<'m>, _: OpRef<'m>) -> Result<()> {
    let address = builder.plain_pointer("addr")?;
    builder.jump_to_address(address)
}

fn lower_setjmp<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let buffer = builder.plain_pointer("env")?;
    let result = if op.has(key::IS_BUILTIN) || builder.env.attribute("cir.sob").is_none() {
        builder.intrinsic("llvm.eh.sjlj.setjmp", &[], &[buffer], Ty::I32)
    } else {
        let attrs = ["nounwind", "returns_twice"].map(FunctionAttr::Flag).into();
        let (callee, call) = builder.external("_setjmp", vec![Ty::PTR.into()], Ty::I32, attrs);
        builder.emit_call(callee, call, &[buffer])
    };
    let result = builder.resize(result, builder.result_type()?, true);
    builder.result(result)
}

fn check_return(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    require_reachable(checker, op, "a function", |outer| outer.is(Opcode::Func))?;
    let Some(signature) = &checker.signature else { return Ok(()) };
    let result = Some(signature.result).filter(|ty| *ty != TypeId::VOID);
    let function = checker.parents[0].0;
    let written = function.fields().iter().find(|it| it.slot.role == crate::ir::Role::ReturnType);
    let origin = written.map_or(function.span_of(key::SYM_NAME), |it| function.field_span(it));
    checker.require_types(op.span(), op.operands(), result.into_iter(), "return value", origin)
}

/// The function's result variable, if `cir.return` gives what the op before it has loaded from that.
pub fn returned_variable(op: OpRef<'_>) -> Option<ValueRef<'_>> {
    let load = op.operands().next()?.defining_op().filter(|it| it.is(Opcode::Load))?;
    let variable = load.operand("addr");
    let slot = variable.defining_op().filter(|it| it.is(Opcode::Alloca))?;
    let is_result = slot.has(key::RETURN_SLOT) || slot.get(key::NAME) == Some("__retval");
    let is_record = op.context.types.is_aggregate(load.result().ty);
    (is_result && is_record && load.next() == Some(op)).then_some(variable)
}

/// A named variable may live in the result, where a destructor can still change it. So clang and
/// upstream read the result after the cleanups, though the load is written before them.
fn lower_return<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let variable = builder.has_pending_cleanups().then(|| returned_variable(op)).flatten();
    let Some(variable) = variable.filter(|it| builder.memory_in_place(*it).is_none()) else {
        let value = op.operands().next().map(|value| builder.value(value)).transpose()?;
        return builder.ret(value);
    };
    let (ty, address) = (builder.pointee(variable), builder.value(variable)?);
    builder.after_cleanups(|builder| {
        let value = builder.load(ty, address, Access::aligned(1))?;
        builder.ret(Some(value))
    })
}
