//! `cir.try`, and the ops that take their meaning from the handler around them.

use super::emitter::Emitter;
use super::regions::{Regions, find_in_scope, scoped};
use super::state::{Handler, Scope};
use super::unwinding::{Unwinding, guarded, handle};
use crate::dialect::rows::clause::{HandlerKind, handlers};
use crate::dialect::rows::exception::takes_token;
use crate::ir::{OpRef, RegionRef};
use crate::support::diag::Result;

pub trait Handlers<'m>: Emitter<'m> {
    /// How far the sorting of an exception has come.
    type Sorting;

    /// What a landing pad lists for the handlers of a `cir.try`.
    fn clauses(&mut self, op: OpRef<'m>) -> Result<Vec<Self::Value>>;
    fn begin_sorting(&mut self, op: OpRef<'m>, exception: Self::Value) -> Result<Self::Sorting>;
    /// Goes on where the exception is for the next handler, or after the last where it is for none.
    /// Gives the exception there, unless there is no such place.
    fn next_handler(&mut self, sorting: &mut Self::Sorting) -> Option<Self::Value>;

    /// Gives what [`Handlers::end_catch`] needs, and the address of the thrown object.
    fn begin_catch(&mut self, exception: Self::Value) -> (Self::Value, Self::Value);
    fn end_catch(&mut self, catch: Self::Value) -> Result<()>;
}

pub fn try_catch<'m, E: Handlers<'m>>(out: &mut E, op: OpRef<'m>) -> Result<()> {
    let kinds: Vec<_> = handlers(op).map(|(kind, _)| kind).collect();
    let mut regions: Vec<_> = op.regions_of("handlers").collect();
    if kinds.contains(&HandlerKind::Filter) {
        // A filter catches what it does not permit, but its own region is for what it does.
        regions.reverse();
    }
    let (after, catches_all) = (out.new_block(), kinds.contains(&HandlerKind::All));
    let body = |out: &mut E| out.region(op.region("body"));
    out.seam();
    if E::FOLLOWS_UPSTREAM && kinds.is_empty() {
        return body(out).map(|()| out.start(after));
    }
    let clauses = out.clauses(op)?;
    let guard = guarded(out, Handler::Catch { clauses, catches_all }, body)?;
    handle(out, guard, |out, exception| {
        let mut sorting = out.begin_sorting(op, exception)?;
        for (kind, region) in kinds.into_iter().zip(regions) {
            let Some(exception) = out.next_handler(&mut sorting) else { break };
            let is_catch = matches!(kind, HandlerKind::Type | HandlerKind::All);
            run_handler(out, region, exception, is_catch)?;
            if is_catch { out.br(after, &[]) } else { out.resume(exception) }
        }
        out.next_handler(&mut sorting).into_iter().for_each(|exception| out.resume(exception));
        Ok(())
    })?;
    out.start(after);
    Ok(())
}

/// A handler that takes a token begins and ends the catch itself. An older one leaves that to us.
fn run_handler<'m, E: Handlers<'m>>(
    out: &mut E,
    region: RegionRef<'m>,
    exception: E::Value,
    is_catch: bool,
) -> Result<()> {
    let run = |out: &mut E, caught| {
        scoped(out, Scope::Handler { exception, caught }, region, &[exception]).map(drop)
    };
    if !is_catch || takes_token(region) {
        return run(out, None);
    }
    let (catch, object) = out.begin_catch(exception);
    out.finally(|out| out.end_catch(catch), |out| run(out, Some(object)))
}

/// `cir.resume`.
pub fn resume<'m>(out: &mut impl Emitter<'m>, op: OpRef<'m>) -> Result<()> {
    let exception = match op.operands().next() {
        Some(token) => out.value(token)?,
        None => find_in_scope(out, |scope| match scope {
            Scope::Handler { exception, .. } => Some(*exception),
            _ => None,
        })?,
    };
    out.resume(exception);
    Ok(())
}

/// What `cir.catch_param` gives in a handler that takes no token.
pub fn caught_object<'m, E: Emitter<'m>>(out: &mut E) -> Result<E::Value> {
    find_in_scope(out, |scope| match scope {
        Scope::Handler { caught, .. } => *caught,
        _ => None,
    })
}
