//! Branches, `goto` and the ways out of a function.

use rustc_hash::FxHashMap;

use super::control::{is_closed, require_reachable};
use super::loop_hint::{self, hinted};
use super::prelude::*;
use crate::dialect::schema::advice::values_of;
use crate::ir::{RegionRef, Role, ValueRef};

ops! { Jump:
    Br => OpDef {
        name: "cir.br",
        doc: "Branches to a block of the same region.",
        shape: "() ^dest terminator branch",
        spellings: &[hinted!("cir.br ^dest")],
        properties: loop_hint::PROPERTIES,
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: loop_hint::check,
    },
    Brcond => OpDef {
        name: "cir.brcond",
        doc: "Branches to one of two blocks.",
        shape: "(condition: bool) ^yes ^no terminator branch",
        spellings: &[hinted!("cir.brcond %condition ^yes, ^no")],
        properties: loop_hint::PROPERTIES,
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: loop_hint::check,
    },
    Goto => OpDef {
        name: "cir.goto",
        doc: "Jumps to a label anywhere in the function, running the cleanups that it leaves.",
        shape: "() terminator",
        spellings: &["@2024.. cir.goto $label {...}"],
        properties: &[],
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: require_function,
    },
    Label => OpDef {
        name: "cir.label",
        doc: "A place for `cir.goto`.",
        shape: "()",
        spellings: &["@2024.. cir.label $label {...}"],
        properties: &[],
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: require_function,
    },
    BlockAddress => OpDef {
        name: "cir.block_address",
        doc: "The address of a label.",
        shape: "() -> (addr: pointer) frame_bound",
        spellings: &[
            "@llvm22.. cir.block_address $block_addr_info : !addr {...}",
            "@..incubator cir.blockaddress $block_addr_info -> !addr {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_block_address,
    },
    IndirectGoto => OpDef {
        name: "cir.indirect_goto",
        doc: "Jumps to the label that has this address.",
        shape: "(addr: pointer) terminator frame_bound",
        spellings: &[
            "@latest cir.indirect_goto %addr : !addr {...}",
            "@never cir.goto.indirect %addr : !addr {...}",
        ],
        properties: &[],
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    IndirectBr => OpDef {
        name: "cir.indirect_br",
        doc: "As `cir.indirect_goto`, with the blocks that the labels start.",
        shape: "(addr: pointer) ^blocks* terminator frame_bound",
        spellings: &[
            "@llvm22.. cir.indirect_br %addr ?poison : !addr, [*[\n^blocks?[,]]\n] {...}",
            "@..incubator cir.indirectbr %addr ?poison : !addr, [*[\n^blocks?[,]]\n] {...}",
        ],
        properties: &[],
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    EhSetjmp => OpDef {
        name: "cir.eh.setjmp",
        doc: "`__builtin_setjmp`, or with `is_library` the C library's `_setjmp`. An incubator \
              module, which has `cir.sob`, means the second unless it says `builtin`.",
        shape: "(env: pointer) -> (result: int) frame_bound escaping",
        spellings: &["@incubator,june.. cir.eh.setjmp ?builtin=is_builtin %env : (!env) -> !result {...}"],
        properties: &[key::IS_LIBRARY.any()],
        effects: Effects::Anything,
        respelling: Respelling { read: Some(read_setjmp), write: Some(write_setjmp) },
        verify: shape_suffices,
    },
    EhLongjmp => OpDef {
        name: "cir.eh.longjmp",
        doc: "`__builtin_longjmp`.",
        shape: "(env: pointer) escaping",
        spellings: &["@incubator,june.. cir.eh.longjmp %env : !env {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    Return => OpDef {
        name: "cir.return",
        doc: "Returns from the function, running the cleanups that it leaves.",
        shape: "(input?) terminator",
        spellings: &["cir.return ?[@latest implicit=implicit] ?[%input : !input] {...}"],
        properties: &[],
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: check_return,
    },
    Unreachable => OpDef {
        name: "cir.unreachable",
        doc: "A place that no run gets to.",
        shape: "() terminator",
        spellings: &["@2024.. cir.unreachable ?[@latest implicit=implicit] {...}"],
        properties: &[],
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    Trap => OpDef {
        name: "cir.trap",
        doc: "Stops the program.",
        shape: "() terminator",
        spellings: &["@2024.. cir.trap ?[@latest implicit=implicit] {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
}

fn require_function(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    checker.require_inside(op, "a function", |outer| outer.is(Opcode::Func))
}

/// Requires that no `cir.goto` of a function enters a handler, a cleanup or the like.
pub fn check_gotos(function: OpRef<'_>) -> Result<()> {
    let mut gotos = function.walk_for(&[Opcode::Goto]).peekable();
    if gotos.peek().is_none() {
        return Ok(());
    }
    // By label, the innermost such region around it.
    let mut enclosed = FxHashMap::default();
    let mut pending = vec![(function, None)];
    while let Some((op, around)) = pending.pop() {
        enclosed.extend(op.is(Opcode::Label).then(|| op.get(key::LABEL).zip(around)).flatten());
        for region in op.regions() {
            let around = if is_closed(op, region.name()) { Some(region) } else { around };
            pending.extend(region.blocks().flat_map(|block| block.ops()).map(|it| (it, around)));
        }
    }
    gotos.try_for_each(|goto| match goto.get(key::LABEL).and_then(|it| enclosed.get(it)) {
        Some(&region) if !holds(region, goto) => {
            let (outer, name) = (region.op(), region.name());
            let message = format!("`cir.goto` cannot jump into the `{name}` of `{}`", outer.name());
            Err(Diagnostic::new(Code::Misplaced, goto.span(), message)
                .label(outer.span(), "holds the label"))
        }
        _ => Ok(()),
    })
}

fn holds(region: RegionRef<'_>, op: OpRef<'_>) -> bool {
    let mut around =
        std::iter::once(op).chain(op.ancestors()).filter_map(|it| it.block()?.region());
    around.any(|it| it == region)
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

fn read_setjmp(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    match (op.has(key::IS_BUILTIN), op.has(key::IS_LIBRARY)) {
        (true, true) => {
            let message = "`builtin` and `is_library` exclude each other";
            Err(Diagnostic::new(Code::InvalidAttribute, op.span(), message))
        }
        (true, false) => editor.unset(id, key::IS_BUILTIN),
        (false, _) if op.context.has_sob => editor.set(id, key::IS_LIBRARY, true),
        (false, _) => Ok(()),
    }
}

fn write_setjmp(stating: &mut Stating<'_>) {
    if stating.op.context.has_sob && !stating.remove(key::IS_LIBRARY) {
        stating.set(key::IS_BUILTIN, true);
    }
}

fn check_return(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    require_reachable(checker, op, "a function", |outer| outer.is(Opcode::Func))?;
    let Some(signature) = &checker.signature else { return Ok(()) };
    let result = Some(signature.result).filter(|ty| *ty != TypeId::VOID);
    if checker.have_types(op.operands(), result) {
        return Ok(());
    }
    let function = checker.parents[0].0;
    let written = function.fields().iter().find(|it| it.slot.role == Role::ReturnType);
    let origin = written.map_or(function.span_of(key::SYM_NAME), |it| function.field_span(it));
    checker
        .require_types(op.span(), op.operands(), result.into_iter(), "return value", origin)
        .map_err(|error| {
            error.or_help(Some(match result {
                Some(ty) => {
                    format!("write `cir.return {}`", values_of(checker.context, [ty].into_iter()))
                }
                None => "give the function a result with `-> !type`, or return nothing".to_owned(),
            }))
        })
}

/// The function's result variable, if `cir.return` gives what has just been loaded from that. Ops
/// that change nothing may stand between, so that removing them changes no meaning.
pub fn returned_variable(op: OpRef<'_>) -> Option<ValueRef<'_>> {
    let load = op.operands().next()?.defining_op().filter(|it| it.is(Opcode::Load))?;
    let variable = load.operand("addr");
    let slot = variable.defining_op().filter(|it| it.is(Opcode::Alloca))?;
    let is_result = slot.has(key::RETURN_SLOT) || slot.get(key::NAME) == Some("__retval");
    let is_record = op.context.types.is_aggregate(load.result().ty);
    let mut later = std::iter::successors(load.next(), |it| it.next());
    let is_near = load.data.parent == op.data.parent;
    (is_result && is_record && is_near && later.find(|it| !it.effects().only_reads()) == Some(op))
        .then_some(variable)
}
