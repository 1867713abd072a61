//! Cleanups, `try` and `throw`, by the Itanium C++ ABI.

use super::call::{call_throwing, never_returns};
use super::catch::{begin_catch, end_catch, require_handler};
use super::clause::{Catches, catches};
use super::prelude::*;
use crate::emit::{EXCEPTION_POINTER, Handler, Scope, Unwind};
use crate::ir::RegionRef;

pub const OPS: &[OpDef] = &[
    OpDef {
        name: "cir.cleanup.scope",
        doc: "Runs its cleanup when its body is left: normally, by an exception, or either way.",
        shape: "() {body} {cleanup}",
        spellings: &[
            "cir.cleanup.scope {body} cleanup $cleanupKind#cleanup(all|normal|eh) {cleanup} {...}",
        ],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            let kind = op.keyword("cleanupKind").expect("required");
            builder.with_cleanups(op.region("cleanup"), kind, |builder| {
                builder.region(op.region("body"))
            })
        }),
    },
    OpDef {
        name: "cir.try",
        doc: "Runs its body, and the first handler that matches an exception thrown there.",
        shape: "() {body} {handlers*}",
        spellings: &["cir.try ?synthetic ?cleanup {body} \
            *[ catch [type $handler_types:any+] {handlers()} | catch $handler_types(all)+ {handlers()} \
            | $handler_types(unwind)+ {handlers()} \
            | $handler_types(filter)+ [$permitted_types:constant*] {handlers()} \
            | $handler_types(unexpected)+ {handlers()} | catch [*[?type=_ $handler_types:any+ {handlers}?[, ]]] ] {...}"],
        properties: &[],
        verify: |_, op| match op.list("handler_types").count() == op.regions_of("handlers").count()
        {
            true => Ok(()),
            false => Err(Diagnostic::new(
                Code::WrongCount,
                op.span(),
                "each handler needs one type and one region",
            )),
        },
        lower: Lower::With(lower_try),
    },
    OpDef {
        name: "cir.resume",
        doc: "Lets an exception go on unwinding. Without a token, it is that of the handler.",
        shape: "(token?: token) terminator",
        spellings: &["cir.resume %token : !token {...}", "cir.resume {...}"],
        properties: &[],
        verify: |checker, op| match op.operands().len() {
            0 => require_handler(checker, op),
            _ => Ok(()),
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
    OpDef {
        name: "cir.eh.terminate",
        doc: "Calls `std::terminate`, for an exception that must go no further.",
        shape: "(token: token) terminator",
        spellings: &["cir.eh.terminate %token : !token {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, _| {
            builder.operand("token").map(|it| builder.call_terminate(it))
        }),
    },
    OpDef {
        name: "cir.eh.unexpected",
        doc: "Calls `std::unexpected`, for an exception that `throw(...)` does not list.",
        shape: "(token: token) terminator",
        spellings: &["cir.eh.unexpected %token : !token {...}"],
        properties: &[],
        verify: shape_suffices,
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
    OpDef {
        name: "cir.alloc.exception",
        doc: "Memory for an object to throw.",
        shape: "() -> (addr: pointer)",
        spellings: &["cir.alloc.exception $size:int -> !addr {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            let size = builder.size(number(op, "size"));
            let memory =
                builder.call_runtime("__cxa_allocate_exception", &[size], builder.result_type()?);
            builder.result(memory)
        }),
    },
    OpDef {
        name: "cir.throw",
        doc: "Throws an object, with its type info and destructor. With none, throws again.",
        shape: "(exception_ptr?: pointer)",
        spellings: &[
            "cir.throw ?[%exception_ptr : !exception_ptr]?[, $type_info:symbol]?[, $dtor:symbol] {...}",
            "cir.throw(%exception_ptr : !exception_ptr, $type_info:symbol?[, $dtor:symbol]) {...}",
        ],
        properties: &[],
        verify: check_throw,
        lower: Lower::With(|builder, op| throw(builder, op, Unwind::Outward)),
    },
];

fn lower_try<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let kinds = op.list("handler_types").map(|it| catches(builder, op, it));
    let kinds: Vec<_> = kinds.collect::<Result<_>>()?;
    let mut regions: Vec<_> = op.regions_of("handlers").collect();
    if kinds.iter().any(|it| matches!(it, Catches::AllBut(_))) {
        let [Catches::AllBut(_), Catches::Nothing] = kinds[..] else {
            return Err(builder.unsupported("`filter` and then `unexpected` must be all it has"));
        };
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
    if !is_catch || region.entry().is_some_and(|entry| entry.args().len() > 0) {
        return run(builder, None);
    }
    let pointer = builder.extract(exception, EXCEPTION_POINTER);
    let object = begin_catch(builder, pointer, Ty::PTR);
    builder.finally(end_catch, |builder| run(builder, Some(object)))
}

pub fn check_throw(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    if op.attr("type_info").is_some() != (op.operands().len() == 1) {
        let message = "an object and its type info come together";
        return Err(checker.bad_property(op, "type_info", message));
    }
    checker.symbol(op, "type_info").and(checker.function(op, "dtor")).map(drop)
}

pub fn throw<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, unwind: Unwind) -> Result<()> {
    let Some(info) = op.symbol("type_info") else {
        return call_throwing(builder, "__cxa_rethrow", &[], never_returns(), unwind);
    };
    let destructor = match op.symbol("dtor") {
        Some(name) => builder.address_of(name),
        None => builder.zero(Ty::PTR),
    };
    let arguments = [builder.operand("exception_ptr")?, builder.address_of(info), destructor];
    call_throwing(builder, "__cxa_throw", &arguments, never_returns(), unwind)
}
