//! Cleanups, `try` and `throw`, by the Itanium C++ ABI.

use super::call::{call_throwing, never_returns};
use super::catch::{begin_catch, check_catch_handler, check_tokens, end_catch, require_handler};
use super::clause::{Catches, catches, handler_word};
use super::control::{ops_within, require_no_arguments};
use super::initialiser::require_global;
use super::prelude::*;
use crate::ir::{Attr, AttrRef, Constant, RegionRef, TokenKind};
use crate::lower::{EXCEPTION_POINTER, Handler, Scope, Unwind};

ops! { Exception:
    CleanupScope => OpDef {
        name: "cir.cleanup.scope",
        doc: "Runs its cleanup when its body is left: normally, by an exception, or either way.",
        shape: "() {body} {cleanup}",
        spellings: &[
            "cir.cleanup.scope {body} cleanup $cleanup_kind {cleanup} {...}",
        ],
        properties: &[],
        effects: Effects::OfRegions,
        respelling: AS_IT_IS,
        verify: check_cleanup_scope,
        lower: Lower::With(|builder, op| {
            let kind = op.keyword("cleanupKind").expect("required");
            builder.with_cleanups(op.region("cleanup"), kind, |builder| {
                builder.region(op.region("body"))
            })
        }),
    },
    Try => OpDef {
        name: "cir.try",
        doc: "Runs its body, and the first handler that matches an exception thrown there.",
        shape: "() {body} {handlers*}",
        spellings: &["cir.try ?synthetic ?cleanup {body} \
            *[ catch [type $handler_types+] {handlers()} | catch $handler_types(all)+ {handlers()} \
            | $handler_types(unwind)+ {handlers()} \
            | $handler_types(filter)+ [$permitted_types*] {handlers()} \
            | $handler_types(unexpected)+ {handlers()} | catch [*[?type=_ $handler_types+ {handlers}?[, ]]] ] {...}"],
        properties: &[],
        effects: Effects::OfRegions,
        respelling: AS_IT_IS,
        verify: check_try,
        lower: Lower::With(lower_try),
    },
    Resume => OpDef {
        name: "cir.resume",
        doc: "Lets an exception go on unwinding. Without a token, it is that of the handler.",
        shape: "(token?: token) terminator",
        spellings: &["cir.resume %token : !token {...}", "cir.resume {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: |checker, op| match op.operands().len() {
            0 => require_handler(checker, op),
            _ => check_tokens(checker, op),
        },
        lower: Lower::With(|builder, op| {
            let exception = match op.operands().next() {
                Some(token) => builder.value(token)?,
                None => builder.find_in_scope(|scope| scope.exception)?,
            };
            builder.resume(exception);
            Ok(())
        }),
    },
    EhTerminate => OpDef {
        name: "cir.eh.terminate",
        doc: "Calls `std::terminate`, for an exception that must go no further.",
        shape: "(token: token) terminator",
        spellings: &["cir.eh.terminate %token : !token {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_tokens,
        lower: Lower::With(|builder, _| {
            builder.operand("token").map(|it| builder.call_terminate(it))
        }),
    },
    EhUnexpected => OpDef {
        name: "cir.eh.unexpected",
        doc: "Calls `std::unexpected`, for an exception that `throw(...)` does not list.",
        shape: "(token: token) terminator",
        spellings: &["cir.eh.unexpected %token : !token {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_tokens,
        lower: Lower::With(|builder, _| {
            let exception = builder.operand("token")?;
            let pointer = builder.extract(exception, EXCEPTION_POINTER);
            call_throwing(
                builder,
                "__cxa_call_unexpected",
                &[pointer],
                never_returns(),
                Unwind::Outward,
            )?;
            builder.terminate(Op::Unreachable, &[]);
            Ok(())
        }),
    },
    AllocException => OpDef {
        name: "cir.alloc.exception",
        doc: "Memory for an object to throw.",
        shape: "() -> (addr: pointer)",
        spellings: &["cir.alloc.exception $size -> !addr {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: |checker, op| match number(op, "size") {
            size @ ..0 => {
                Err(checker.bad_property(op, key::SIZE, format!("expected a size, found {size}")))
            }
            _ => Ok(()),
        },
        lower: Lower::With(|builder, op| {
            let size = builder.size(number(op, "size"));
            let memory =
                builder.call_runtime("__cxa_allocate_exception", &[size], builder.result_type()?);
            builder.result(memory)
        }),
    },
    Throw => OpDef {
        name: "cir.throw",
        doc: "Throws an object, with its type info and destructor. With none, throws again.",
        shape: "(exception_ptr?: pointer)",
        spellings: &[
            "cir.throw ?[%exception_ptr : !exception_ptr]?[, $type_info]?[, $dtor] {...}",
            "cir.throw(%exception_ptr : !exception_ptr, $type_info?[, $dtor]) {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_throw,
        lower: Lower::With(|builder, op| throw(builder, op, Unwind::Outward)),
    },
}

/// Whether a cleanup scope does more than a return would do anyway.
fn must_clean_up(scope: OpRef<'_>) -> bool {
    const IDLE: &[&str] = &["cir.yield", "cir.lifetime.end", "cir.load", "cir.stackrestore"];
    let mut ops = scope.region("cleanup").blocks().flat_map(|block| block.ops());
    ops.any(|op| op.is_known() && !IDLE.contains(&op.name()))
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

/// What an entry of a list of handlers is for.
#[derive(Clone, Copy, PartialEq)]
pub enum HandlerKind {
    Type,
    All,
    Unwind,
    Filter,
    Unexpected,
}

pub fn handler_kinds(checker: &Checker<'_>, op: OpRef<'_>, list: &str) -> Result<Vec<HandlerKind>> {
    let kinds = op.list(list).map(|handler| match handler_word(handler) {
        Some("all" | "catch_all") => Ok(HandlerKind::All),
        Some("unwind") => Ok(HandlerKind::Unwind),
        Some("unexpected" | "eh_unexpected") => Ok(HandlerKind::Unexpected),
        Some("filter" | "eh_filter") => {
            for (_, permitted) in handler.params() {
                match permitted.get() {
                    Attr::Array(_) => permitted
                        .elements()
                        .try_for_each(|it| require_type_info(checker, op, it))?,
                    _ => {
                        return Err(checker.bad_property(
                            op,
                            key::HANDLER_TYPES,
                            "a filter holds a list of type infos",
                        ));
                    }
                }
            }
            Ok(HandlerKind::Filter)
        }
        _ => require_type_info(checker, op, handler).map(|()| HandlerKind::Type),
    });
    let kinds: Vec<_> = kinds.collect::<Result<_>>()?;
    for permitted in op.list("permitted_types") {
        if !kinds.contains(&HandlerKind::Filter) {
            return Err(checker.bad_property(
                op,
                key::PERMITTED_TYPES,
                "only a filter permits types",
            ));
        }
        require_type_info(checker, op, permitted)?;
    }
    Ok(kinds)
}

pub fn require_type_info(checker: &Checker<'_>, op: OpRef<'_>, info: AttrRef<'_>) -> Result<()> {
    let context = checker.context;
    let found = match info.get() {
        Attr::Unknown(_) | Attr::Undetermined => return Ok(()),
        Attr::Constant(Constant::Address { symbol, indices, bytes: 0 }, ty)
            if indices.is_empty() =>
        {
            let name = &context[*symbol];
            if checker.symbols.get(name).is_some_and(|it| it.is(Opcode::Func)) {
                format!("the function `@{}`", name.escape_debug())
            } else if context.types.pointee(*ty).and_then(|it| context.types.int_bits(it))
                != Some(8)
            {
                format!("a `{}`", context.show(*ty))
            } else {
                return Ok(());
            }
        }
        _ => handler_word(info)
            .map_or("something else".into(), |it| format!("`{}`", it.escape_debug())),
    };
    let message = format!("expected the address of a type info, found {found}");
    Err(Diagnostic::new(Code::InvalidAttribute, op.span(), message)
        .with_help("it is written like `#cir.global_view<@_ZTIi> : !cir.ptr<!u8i>`"))
}

fn check_try(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    use HandlerKind::{All, Filter, Unexpected, Unwind};
    require_no_arguments(op, [op.region("body")])?;
    let kinds = handler_kinds(checker, op, "handler_types")?;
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

fn takes_token(handler: RegionRef<'_>) -> bool {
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
    if handler.blocks().any(|block| block.ops().len() > 0) {
        return Ok(());
    }
    Err(Diagnostic::new(Code::Terminator, op.span(), "a handler is empty")
        .with_help("end it with `cir.yield`, or with `cir.resume` to pass the exception on"))
}

fn lower_try<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let kinds = op.list("handler_types").map(|it| catches(builder, op, it));
    let kinds: Vec<_> = kinds.collect::<Result<_>>()?;
    let mut regions: Vec<_> = op.regions_of("handlers").collect();
    if kinds.iter().any(|it| matches!(it, Catches::AllBut(_))) {
        // The filter's own region is for what it permits.
        regions.reverse();
    }
    let clauses = kinds.iter().filter_map(|kind| kind.clause(builder)).collect();
    let after = builder.new_block();
    let choose = |builder: &mut Builder<'m>, exception| {
        for (kind, region) in kinds.iter().zip(regions) {
            let next = builder.new_block();
            kind.test(builder, exception, next);
            let is_catch = matches!(kind, Catches::Type(_) | Catches::Everything);
            run_handler(builder, region, exception, is_catch)?;
            if is_catch {
                builder.br(after, &[])
            } else {
                builder.resume(exception)
            }
            builder.start(next);
        }
        builder.resume(exception);
        Ok(())
    };
    builder.guarded(
        Handler::Catch(clauses),
        |builder| builder.region(op.region("body")),
        choose,
    )?;
    builder.start(after);
    Ok(())
}

/// A handler that takes a token begins and ends the catch itself. An older one leaves that to us.
fn run_handler<'m>(
    builder: &mut Builder<'m>,
    region: RegionRef<'m>,
    exception: Val,
    is_catch: bool,
) -> Result<()> {
    let run = |builder: &mut Builder<'m>, caught| {
        let scope = Scope { exception: Some(exception), caught, ..Scope::default() };
        builder.scoped(scope, |it| it.region_with(region, &[exception], &[]).map(drop)).map(drop)
    };
    if !is_catch || takes_token(region) {
        return run(builder, None);
    }
    let pointer = builder.extract(exception, EXCEPTION_POINTER);
    let object = begin_catch(builder, pointer, Ty::PTR);
    builder.finally(end_catch, |builder| run(builder, Some(object)))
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

pub fn throw<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, unwind: Unwind) -> Result<()> {
    let Some(info) = op.get(key::TYPE_INFO) else {
        return call_throwing(builder, "__cxa_rethrow", &[], never_returns(), unwind);
    };
    let destructor = match op.get(key::DTOR) {
        Some(name) => builder.address_of(name),
        None => builder.zero(Ty::PTR),
    };
    let arguments = [builder.operand("exception_ptr")?, builder.address_of(info), destructor];
    call_throwing(builder, "__cxa_throw", &arguments, never_returns(), unwind)
}
