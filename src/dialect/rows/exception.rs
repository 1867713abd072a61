//! Cleanups, `try` and `throw`.

use super::catch::{check_catch_handler, check_tokens, require_handler};
use super::clause::{HandlerKind, checked_kinds, handlers, read_handlers};
use super::control::require_no_arguments;
use super::initialiser::require_global;
use super::prelude::*;
use crate::ir::{AttrRef, RegionRef, TokenKind};

ops! { Exception:
    CleanupScope => OpDef {
        name: "cir.cleanup.scope",
        doc: "Runs its cleanup when its body is left: normally, by an exception, or either way.",
        shape: "() {body} {cleanup}",
        spellings: &[
            "@june.. cir.cleanup.scope {body} cleanup $cleanup_kind {cleanup} {...}",
        ],
        properties: &[],
        effects: Effects::OfRegions,
        respelling: AS_IT_IS,
        verify: check_cleanup_scope,
    },
    Try => OpDef {
        name: "cir.try",
        doc: "Runs its body, and the first handler that matches an exception thrown there.",
        shape: "() {body} {handlers*}",
        spellings: &["cir.try ?[@..llvm22 synthetic=synthetic] ?cleanup {body} \
            *[ catch $handler_types(all)+ {handlers()} | $handler_types(unwind)+ {handlers()} \
            | @latest $handler_types(filter)+ [$permitted_types*] {handlers()} \
            | @latest $handler_types(unexpected)+ {handlers()} \
            | @llvm22.. catch [type $handler_types+] {handlers()} \
            | @..incubator catch [*[?[@..incubator type] $handler_types+ {handlers}?[, ]]] ] {...}"],
        properties: &[],
        effects: Effects::OfRegions,
        respelling: Respelling { read: Some(read_handlers), write: Some(write_try) },
        verify: check_try,
    },
    Resume => OpDef {
        name: "cir.resume",
        doc: "Lets an exception go on unwinding. Without a token, it is that of the handler.",
        shape: "(token?: token) terminator",
        spellings: &[
            "@june.. cir.resume %token : !token {...}",
            "@..llvm22 cir.resume ?[@..incubator rethrow=rethrow] {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: |checker, op| match op.operands().len() {
            0 => require_handler(checker, op),
            _ => check_tokens(checker, op),
        },
    },
    EhTerminate => OpDef {
        name: "cir.eh.terminate",
        doc: "Calls `std::terminate`, for an exception that must go no further.",
        shape: "(token: token) terminator",
        spellings: &["@june.. cir.eh.terminate %token : !token {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_tokens,
    },
    EhUnexpected => OpDef {
        name: "cir.eh.unexpected",
        doc: "Calls `std::unexpected`, for an exception that `throw(...)` does not list.",
        shape: "(token: token) terminator",
        spellings: &["@latest cir.eh.unexpected %token : !token {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_tokens,
    },
    AllocException => OpDef {
        name: "cir.alloc.exception",
        doc: "Memory for an object to throw.",
        shape: "() -> (addr: pointer)",
        spellings: &["cir.alloc.exception $size -> !addr {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    FreeException => OpDef {
        name: "cir.free.exception",
        doc: "Gives back the memory of an object that was not thrown after all.",
        shape: "(ptr: pointer) escaping",
        spellings: &["@..incubator cir.free.exception %ptr {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: |checker, op| require_untyped(checker, op, "ptr"),
    },
    Throw => OpDef {
        name: "cir.throw",
        doc: "Throws an object, with its type info and destructor. With none, throws again.",
        shape: "(exception_ptr?: pointer) escaping",
        spellings: &[
            "@2024.. cir.throw ?[%exception_ptr : !exception_ptr]?[, $type_info]?[, $dtor] {...}",
            "@2023 cir.throw(%exception_ptr : !exception_ptr, $type_info?[, $dtor]) {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_throw,
    },
}

/// Whether a cleanup scope does more than a return would do anyway.
fn must_clean_up(scope: OpRef<'_>) -> bool {
    const IDLE: [Opcode; 4] =
        [Opcode::Yield, Opcode::LifetimeEnd, Opcode::Load, Opcode::Stackrestore];
    let mut ops = scope.region("cleanup").blocks().flat_map(|block| block.ops());
    ops.any(|op| op.is_known() && !IDLE.contains(&op.opcode()))
}

fn check_cleanup_scope(_: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    require_no_arguments(op, op.regions())?;
    if !must_clean_up(op) {
        return Ok(());
    }
    let checks_itself = |inner: OpRef<'_>| inner.is(Opcode::CleanupScope) && must_clean_up(inner);
    match ops_within(op.region("body"), |it| !checks_itself(it)).find(|it| it.has(key::MUSTTAIL)) {
        Some(call) => Err(Diagnostic::new(
            Code::Misplaced,
            call.span(),
            "a `musttail` call would skip a cleanup",
        )
        .label(op.span(), "the cleanup of this scope")),
        None => Ok(()),
    }
}

/// The incubator's one list has attributes where later eras have words.
fn write_try(stating: &mut Stating<'_>) {
    let context = stating.op.context;
    let named = |name| dialect_attr(context, name, []);
    let listed = |(kind, entry): (_, AttrRef<'_>)| match kind {
        HandlerKind::All => named("cir.all"),
        HandlerKind::Unwind => named("cir.unwind"),
        _ => entry.id,
    };
    if stating.era <= Era::Incubator && !stating.generic {
        stating.set(key::HANDLER_TYPES, &handlers(stating.op).map(listed).collect::<Vec<_>>());
    }
}

fn check_try(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    use HandlerKind::{All, Filter, Unexpected, Unwind};
    require_no_arguments(op, [op.region("body")])?;
    let kinds = checked_kinds(checker, op)?;
    let typed = kinds.iter().take_while(|it| **it == HandlerKind::Type).count();
    let has_tokens = op.regions_of("handlers").any(takes_token);
    let problem = match kinds[typed..] {
        _ if kinds.len() != op.regions_of("handlers").count() => {
            Some("each handler needs one type and one region")
        }
        [] | [All] | [Unwind] => None,
        // Before tokens, nothing forbade an `unwind` that no exception reaches.
        [All, Unwind] if !has_tokens => None,
        [Filter, Unexpected] if typed == 0 => None,
        _ if kinds.contains(&Filter) || kinds.contains(&Unexpected) => {
            Some("`filter` and then `unexpected` must be the only handlers")
        }
        _ => Some("no handler can follow `catch all` or `unwind`"),
    };
    if let Some(problem) = problem {
        return Err(Diagnostic::new(Code::WrongCount, op.span(), problem));
    }
    kinds.into_iter().zip(op.regions_of("handlers")).try_for_each(|(kind, handler)| {
        check_handler(checker, op, handler)?;
        match matches!(kind, HandlerKind::Type | All) && takes_token(handler) {
            true => check_catch_handler(op, handler, kind == All),
            false => Ok(()),
        }
    })
}

pub fn takes_token(handler: RegionRef<'_>) -> bool {
    handler.entry().is_some_and(|entry| entry.args().len() > 0)
}

fn check_handler(checker: &Checker<'_>, op: OpRef<'_>, handler: RegionRef<'_>) -> Result<()> {
    for (position, argument) in handler.entry().iter().flat_map(|it| it.args()).enumerate() {
        let is_token = matches!(
            checker.context[argument.ty],
            Type::Token(TokenKind::Exception) | Type::Undetermined
        );
        if position > 0 || !is_token {
            return Err(checker.wrong_type(
                argument,
                "wrong argument of a handler",
                "one `!cir.eh_token`",
            ));
        }
    }
    if !handler.is_empty() {
        return Ok(());
    }
    Err(Diagnostic::new(Code::Terminator, op.span(), "a handler is empty")
        .with_help("end it with `cir.yield`, or with `cir.resume` to pass the exception on"))
}

pub fn check_throw(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    if op.has(key::TYPE_INFO) != (op.operands().len() == 1) {
        let message = "an object and its type info come together";
        return Err(checker.bad_property(op, key::TYPE_INFO, message));
    }
    if op.has(key::DTOR) && op.operands().len() == 0 {
        return Err(checker.bad_property(op, key::DTOR, "only a new object has a destructor"));
    }
    require_global(checker, op, key::TYPE_INFO).and(checker.function(op, key::DTOR)).map(drop)
}
