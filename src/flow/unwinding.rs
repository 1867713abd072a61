//! The path that an exception takes from a call, through each guard around it, to the caller.

use std::mem::take;

use super::cleanups::{Cleanups, as_cleanup};
use super::emitter::Emitter;
use super::regions::Regions;
use super::state::{Guard, Handler};
use crate::dialect::key;
use crate::dialect::words::CleanupKind;
use crate::ir::{OpRef, RegionRef};
use crate::support::diag::Result;

pub trait Unwinding<'m>: Emitter<'m> {
    /// Where a call at the current place unwinds to, if anything here cares.
    fn current_pad(&mut self) -> Result<Option<Self::Block>> {
        if let Some(Guard { pad: None, .. }) = self.flow().guards.last() {
            let dispatch = innermost_dispatch(self);
            innermost(self).pad = Some(self.new_pad(dispatch)?);
        }
        Ok(self.flow().guards.last().and_then(|guard| guard.pad))
    }

    /// Hands an exception to the next guard out, or to the caller.
    fn resume(&mut self, exception: Self::Value) {
        if !self.flow().is_guarded() {
            self.unwind_to_caller(exception);
        } else if self.is_open() {
            let dispatch = innermost_dispatch(self);
            innermost(self).is_resumed = true;
            self.br(dispatch, &[exception]);
        }
    }

    /// Runs `cleanup` when an exception leaves `build`'s code.
    fn with_unwind_cleanup(
        &mut self,
        cleanup: impl FnOnce(&mut Self) -> Result<()>,
        build: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let guard = guarded(self, Handler::Cleanup, build)?;
        unwind_through(self, guard, cleanup)
    }

    /// Runs `cleanup` however `build`'s code is left.
    fn finally(
        &mut self,
        cleanup: impl Fn(&mut Self) -> Result<()>,
        build: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if !Self::FOLLOWS_UPSTREAM {
            return self.with_cleanup(&cleanup, |out| out.with_unwind_cleanup(&cleanup, build));
        }
        // The copy for unwinding comes second.
        let mut guard = None;
        let build =
            |out: &mut Self| guarded(out, Handler::Cleanup, build).map(|it| guard = Some(it));
        self.with_cleanup(&cleanup, build)?;
        guard.map_or(Ok(()), |guard| unwind_through(self, guard, &cleanup))
    }

    /// Runs a cleanup region when `build`'s code is left in the ways that `kind` names.
    fn with_cleanup_region(
        &mut self,
        cleanup: RegionRef<'m>,
        kind: CleanupKind,
        build: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let run = |out: &mut Self| out.region(cleanup);
        match kind {
            _ if cleanup.is_empty() => build(self),
            CleanupKind::Normal => self.with_cleanup(run, build),
            CleanupKind::Exception => self.with_unwind_cleanup(run, build),
            CleanupKind::All => self.finally(run, build),
        }
    }

    /// If `build`'s code throws, C++ terminates.
    fn must_not_throw(&mut self, build: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.is_c() {
            // C has no `std::terminate`, and no handlers for a second exception to reach.
            let outer = take(&mut self.flow().guards);
            return build(self).map(|()| self.flow().guards = outer);
        }
        let guard = guarded(self, Handler::Terminate, build)?;
        handle(self, guard, |out, exception| {
            out.give_up(exception);
            Ok(())
        })
    }

    fn is_c(&self) -> bool {
        self.module().attribute("cir.lang").and_then(|it| it.keyword()) == Some("c")
    }
}

impl<'m, E: Emitter<'m>> Unwinding<'m> for E {}

pub fn cleanup_scope<'m>(out: &mut impl Emitter<'m>, op: OpRef<'m>) -> Result<()> {
    let kind = op.get(key::CLEANUP_KIND).expect("required");
    out.seam();
    out.with_cleanup_region(op.region("cleanup"), kind, |out| out.region(op.region("body")))?;
    out.seam();
    Ok(())
}

fn innermost<'e, 'm: 'e, E: Emitter<'m>>(out: &'e mut E) -> &'e mut Guard<E::Block, E::Value> {
    out.flow().guards.last_mut().expect("there is a guard")
}

fn innermost_dispatch<'m, E: Emitter<'m>>(out: &mut E) -> E::Block {
    let block = innermost(out).dispatch.unwrap_or_else(|| out.new_dispatch());
    *innermost(out).dispatch.insert(block)
}

/// Builds code under a new guard, and gives that for [`handle`].
pub fn guarded<'m, E: Emitter<'m>>(
    out: &mut E,
    handler: Handler<E::Value>,
    build: impl FnOnce(&mut E) -> Result<()>,
) -> Result<Guard<E::Block, E::Value>> {
    let (op, guards) = (out.current_op().id, &mut out.flow().guards);
    let is_caught = matches!(handler, Handler::Catch { catches_all: true, .. })
        || guards.last().is_some_and(|outer| outer.is_caught);
    guards.push(Guard { op, handler, is_caught, pad: None, dispatch: None, is_resumed: false });
    build(out)?;
    Ok(out.flow().guards.pop().expect("pushed above"))
}

/// If anything under the guard can throw, gives `build` the exception, in a block that it must end.
pub fn handle<'m, E: Emitter<'m>>(
    out: &mut E,
    guard: Guard<E::Block, E::Value>,
    build: impl FnOnce(&mut E, E::Value) -> Result<()>,
) -> Result<()> {
    let Some(dispatch) = guard.dispatch else { return Ok(()) };
    let (block, exception) = out.receive(&guard, dispatch);
    out.within(block, |out| build(out, exception))
}

fn unwind_through<'m, E: Emitter<'m>>(
    out: &mut E,
    guard: Guard<E::Block, E::Value>,
    cleanup: impl FnOnce(&mut E) -> Result<()>,
) -> Result<()> {
    handle(out, guard, |out, exception| {
        out.while_unwinding(exception, |out| out.must_not_throw(|out| as_cleanup(out, cleanup)))?;
        out.resume(exception);
        Ok(())
    })
}
