//! Exceptions in flattened code, where a call names the block that it unwinds to.

use super::call;
use super::catch::check_tokens;
use super::clause::{HandlerKind, checked_kinds, read_handlers, set_list};
use super::exception::check_throw;
use super::initialiser::require_global;
use super::prelude::*;
use crate::ir::kinds::List;
use crate::ir::{At, Attr, AttrRef, Key};

ops! { Landing:
    TryCall => OpDef {
        name: "cir.try_call",
        doc: "A call in flattened code: goes on in one block if it returns, in the other if it throws.",
        shape: "(operands*) -> (result?) ^normal ^unwind terminator typed_origin",
        spellings: &["cir.try_call &[$callee|%operands](%operands*) ^normal, ^unwind \
            *[ @latest cc($calling_conv) | @llvm22.. nothrow=nothrow \
            | @latest nounwind=nounwind | @latest willreturn=willreturn \
            | @llvm22..june side_effect($side_effect) ] \
            {...} : (!operands*) -> !(result) \
            *[ @..incubator cc($calling_conv) | @..incubator side_effect($side_effect) \
               | @..incubator extra($extra_attrs) | @llvm22.. extra($extra_attrs) ]"],
        properties: call::PROPERTIES,
        effects: Effects::Anything,
        respelling: call::RESPELLING,
        verify: call::check,
    },
    TryThrow => OpDef {
        name: "cir.try_throw",
        doc: "As `cir.throw`, unwinding to the second block.",
        shape: "(exception_ptr?: pointer) ^normal ^unwind terminator escaping",
        spellings: &[
            "@june.. cir.try_throw ?[%exception_ptr : !exception_ptr]?[, $type_info]?[, $dtor] \
            ^normal, ^unwind {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_throw,
    },
    EhInitiate => OpDef {
        name: "cir.eh.initiate",
        doc: "The exception that has just landed.",
        shape: "() -> (token: token)",
        spellings: &["@june.. cir.eh.initiate ?cleanup : !token {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_tokens,
    },
    EhDispatch => OpDef {
        name: "cir.eh.dispatch",
        doc: "Branches to the first block that is for the exception. A filter's is for the types that it does not list.",
        shape: "(token: token) ^handlers* terminator",
        spellings: &["@june.. cir.eh.dispatch %token : !token [*[\n  &[catch_all $handler_types=all\
            |$handler_types(unwind)+|@latest $handler_types(filter)+($permitted_types*)\
            |catch($handler_types+)] : ^handlers?[,]]\n] {...}"],
        properties: &[key::CATCH_TYPES.any(), key::DEFAULT_IS_CATCH_ALL.any()],
        effects: Effects::Control,
        respelling: Respelling { read: Some(read_dispatch), write: None },
        verify: check_dispatch,
    },
    BeginCleanup => OpDef {
        name: "cir.begin_cleanup",
        doc: "Marks the start of a cleanup that runs while unwinding.",
        shape: "(token: token) -> (cleanup_token: token)",
        spellings: &["@june.. cir.begin_cleanup %token : !token -> !cleanup_token {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_tokens,
    },
    EndCleanup => OpDef {
        name: "cir.end_cleanup",
        doc: "Marks the end of a cleanup that runs while unwinding.",
        shape: "(cleanup_token: token)",
        spellings: &["@june.. cir.end_cleanup %cleanup_token : !cleanup_token {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_tokens,
    },
    EhInflightException => OpDef {
        name: "cir.eh.inflight_exception",
        doc: "The exception that has just landed, and the number of its type. It lists what to catch.",
        shape: "() -> (exception_ptr: void_pointer, type_id: u32) escaping",
        spellings: &[
            "cir.eh.inflight_exception ?cleanup ?[@june.. catch_all=catch_all] ?[[$catch_type_list*]] \
            ?[@latest filter=filter [$filter_type_list*]] {...}",
        ],
        properties: &[key::CATCH_TYPE_LIST.any()],
        effects: Effects::Anything,
        respelling: Respelling { read: Some(read_landing), write: Some(write_landing) },
        verify: check_listed_types,
    },
    EhTypeid => OpDef {
        name: "cir.eh.typeid",
        doc: "The number that a landing pad gives to a type.",
        shape: "() -> (type_id: u32)",
        spellings: &["cir.eh.typeid $type_sym {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| require_global(checker, op, key::TYPE_SYM).map(drop),
    },
    ResumeFlat => OpDef {
        name: "cir.resume.flat",
        doc: "Lets an exception go on unwinding.",
        shape: "(exception_ptr: void_pointer, type_id: u32) terminator escaping",
        spellings: &[
            "@incubator.. cir.resume.flat %exception_ptr, %type_id {...}",
            "@..2024 cir.resume %exception_ptr, %type_id {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
}

const TYPE_LISTS: [Key<List>; 2] = [key::CATCH_TYPE_LIST, key::FILTER_TYPE_LIST];

/// The type infos in one of a landing pad's lists.
pub fn listed_types(op: OpRef<'_>, list: Key<List>) -> impl Iterator<Item = &str> {
    op.elements(list).filter_map(AttrRef::symbol_name)
}

/// Whether a landing pad says nothing, apart from any `catch_all`.
fn is_silent(op: OpRef<'_>) -> bool {
    op.elements(key::CATCH_TYPE_LIST).len() == 0 && !op.has(key::FILTER) && !op.has(key::CLEANUP)
}

fn read_landing(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    if editor.op(id)?.has(key::FILTER_TYPE_LIST) {
        editor.set(id, key::FILTER, true)?;
    }
    let context = editor.context();
    for list in TYPE_LISTS {
        // A dictionary may have strings for symbols.
        let symbol = |name| context.add_attr(Attr::Symbol(context.name(name)));
        let symbols: Vec<_> = listed_types(editor.op(id)?, list).map(symbol).collect();
        set_list(editor, id, list, &symbols)?;
    }
    // Before there was `catch_all`, saying nothing meant that.
    if is_silent(editor.op(id)?) {
        editor.set(id, key::CATCH_ALL, true)?;
    }
    Ok(())
}

fn write_landing(stating: &mut Stating<'_>) {
    match (is_silent(stating.op), stating.op.has(key::CATCH_ALL)) {
        (true, true) if stating.era <= Era::Llvm22 && !stating.generic => {
            stating.remove(key::CATCH_ALL);
        }
        // It catches nothing, which silence would not say.
        (true, false) => stating.set(key::CLEANUP, true),
        _ => {}
    }
}

fn check_listed_types(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    for list in TYPE_LISTS {
        for name in listed_types(op, list) {
            if checker.lookup(name, op.span(), "global")?.is_some_and(|it| !it.is(Opcode::Global)) {
                let message = "expected a list of globals that are type infos";
                return Err(checker.bad_property(op, list, message));
            }
        }
    }
    Ok(())
}

/// Upstream's generic form puts the default block first, and gives it no entry in `catch_types`.
fn read_dispatch(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let old = editor.op(id)?;
    let catches_all = old.has(key::DEFAULT_IS_CATCH_ALL);
    if old.elements(key::HANDLER_TYPES).len() > 0 {
        if catches_all || old.has(key::CATCH_TYPES) {
            let (span, message) = (old.span_of(key::CATCH_TYPES), "the handlers are listed twice");
            return Err(Diagnostic::new(Code::InvalidAttribute, span, message));
        }
        return read_handlers(editor, id);
    }
    let default = if catches_all { HandlerKind::All } else { HandlerKind::Unwind };
    let entries = old.elements(key::CATCH_TYPES).map(|it| it.id).chain(default.entry(old));
    let new =
        replacement(old, Opcode::EhDispatch).with(key::HANDLER_TYPES, &entries.collect::<Vec<_>>());
    let edges = old.successors().skip(1).chain(old.successors().take(1));
    let new =
        edges.fold(new, |new, edge| new.successor(edge.block.id, edge.args().map(|it| it.id)));
    let new = editor.at(At::Before(id))?.insert(new)?;
    editor.retire(id, new)?;
    read_handlers(editor, new)
}

fn check_dispatch(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    check_tokens(checker, op)?;
    let kinds = checked_kinds(checker, op)?;
    let tests = kinds.iter().take_while(|it| matches!(it, HandlerKind::Type | HandlerKind::Filter));
    let filters = kinds.iter().filter(|it| **it == HandlerKind::Filter).count();
    let problem = match kinds[tests.count()..] {
        _ if filters > 1 => Some("a dispatch has one filter at most"),
        [HandlerKind::All] if filters > 0 => {
            Some("a filter needs `unwind` for what it permits, not `catch_all`")
        }
        [HandlerKind::All | HandlerKind::Unwind] if kinds.len() == op.successors().count() => None,
        _ => Some("each handler needs one block, and only the last is `catch_all` or `unwind`"),
    };
    if let Some(problem) = problem {
        return Err(Diagnostic::new(Code::WrongCount, op.span(), problem));
    }
    // A block may take the token, which no one passes it, or use the op's own.
    op.successors().try_for_each(|edge| {
        checker.require_types(
            edge.span(),
            edge.args(),
            [].into_iter(),
            "passed value",
            op.span(),
        )?;
        let token = std::iter::once(op.operand("token").ty).take(edge.block.args().len());
        checker.require_types(edge.span(), edge.block.args(), token, "block argument", op.span())
    })
}
