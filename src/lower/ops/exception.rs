//! Lowers cleanups, `try` and `throw`, by the Itanium C++ ABI.

use super::call::{call_throwing, never_returns};
use super::catch::{begin_catch, end_catch};
use super::clause::{Catches, catches};
use super::prelude::*;
use crate::dialect::rows::exception::{FamilyOp, takes_token};
use crate::ir::RegionRef;
use crate::lower::{EXCEPTION_POINTER, Handler, Scope, Unwind};

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::CleanupScope => {
            let kind = op.get(key::CLEANUP_KIND).expect("required");
            builder
                .with_cleanup_region(op.region("cleanup"), kind, |it| it.region(op.region("body")))
        }
        FamilyOp::Try => lower_try(builder, op),
        FamilyOp::Resume => {
            let exception = match op.operands().next() {
                Some(token) => builder.value(token)?,
                None => builder.find_in_scope(|scope| scope.exception)?,
            };
            builder.resume(exception);
            Ok(())
        }
        FamilyOp::EhTerminate => builder.operand("token").map(|it| builder.call_terminate(it)),
        FamilyOp::EhUnexpected => lower_unexpected(builder),
        FamilyOp::AllocException => {
            let size = builder.size(op.get(key::SIZE).expect("required"));
            let memory =
                builder.call_runtime("__cxa_allocate_exception", &[size], builder.result_type()?);
            builder.result(memory)
        }
        FamilyOp::Throw => throw(builder, op, Unwind::Outward),
    }
}

fn lower_unexpected(builder: &mut Builder<'_>) -> Result<()> {
    let exception = builder.operand("token")?;
    let pointer = builder.extract(exception, EXCEPTION_POINTER);
    call_throwing(builder, "__cxa_call_unexpected", &[pointer], never_returns(), Unwind::Outward)?;
    builder.terminate(Op::Unreachable, &[]);
    Ok(())
}

fn lower_try<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let kinds = catches(builder, op)?;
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
