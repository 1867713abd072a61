//! Landing pads for the Itanium exception ABI, and the path an exception takes between scopes.

use super::Builder;
use super::state::{EXCEPTION_POINTER, Guard, Handler, exception_type};
use crate::llvm::{Label, Op, Prototype, Ty, Val};
use crate::support::diag::Result;
use crate::target::Os;

impl Builder<'_> {
    /// Runs `build` under a handler. If anything in it can throw, `handle` then gets the exception,
    /// in a block of its own that it must end.
    pub fn guarded(
        &mut self,
        handler: Handler,
        build: impl FnOnce(&mut Self) -> Result<()>,
        handle: impl FnOnce(&mut Self, Val) -> Result<()>,
    ) -> Result<()> {
        self.flow.guards.push(Guard { handler, pad: None, dispatch: None });
        build(self)?;
        let Some(dispatch) = self.flow.guards.pop().and_then(|guard| guard.dispatch) else {
            return Ok(());
        };
        self.body.order.push(dispatch);
        self.within(dispatch, |builder| handle(builder, builder.argument(dispatch, 0)))
    }

    /// Runs `cleanup` when an exception leaves `build`'s code. If that throws in turn, C++ terminates.
    pub fn with_unwind_cleanup(
        &mut self,
        cleanup: impl FnOnce(&mut Self) -> Result<()>,
        build: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.guarded(Handler::Cleanup, build, |builder, exception| {
            builder.must_not_throw(|builder| builder.as_cleanup(cleanup))?;
            builder.resume(exception);
            Ok(())
        })
    }

    pub fn must_not_throw(&mut self, build: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.is_c() {
            // C has no `std::terminate`, and no handlers for a second exception to reach.
            let outer = std::mem::take(&mut self.flow.guards);
            return build(self).map(|()| self.flow.guards = outer);
        }
        let everything = Handler::Catch(vec![self.zero(Ty::PTR)]);
        self.guarded(everything, build, |builder, exception| {
            builder.call_terminate(exception);
            Ok(())
        })
    }

    pub fn call_terminate(&mut self, exception: Val) {
        let pointer = self.extract(exception, EXCEPTION_POINTER);
        self.call_runtime("__cxa_begin_catch", &[pointer], Ty::PTR);
        self.call_runtime("_ZSt9terminatev", &[], Ty::Void);
        self.terminate(Op::Unreachable, &[]);
    }

    pub(super) fn is_guarded(&self) -> bool {
        !self.flow.guards.is_empty()
    }

    /// Hands an exception to the next guard out, or to the caller.
    pub fn resume(&mut self, exception: Val) {
        match self.flow.guards.len().checked_sub(1) {
            Some(innermost) => {
                let dispatch = self.dispatch(innermost);
                self.br(dispatch, &[exception]);
            }
            None => {
                self.use_personality();
                self.terminate(Op::Resume, &[exception]);
            }
        }
    }

    fn dispatch(&mut self, guard: usize) -> Label {
        let block = self.flow.guards[guard].dispatch.unwrap_or_else(|| {
            let block = self.new_block();
            self.add_argument(block, exception_type());
            block
        });
        *self.flow.guards[guard].dispatch.insert(block)
    }

    /// Where a call at the current place unwinds to, if anything here cares.
    pub(super) fn current_pad(&mut self) -> Result<Option<Label>> {
        let Some(innermost) = self.flow.guards.len().checked_sub(1) else { return Ok(None) };
        if self.flow.guards[innermost].pad.is_none() {
            let dispatch = self.dispatch(innermost);
            let pad = self.landing_pad(Vec::new(), |builder, exception| {
                builder.br(dispatch, &[exception]);
                Ok(())
            })?;
            self.flow.guards[innermost].pad = Some(pad);
        }
        Ok(self.flow.guards[innermost].pad)
    }

    /// A pad that catches `types`, then whatever the guards around it catch. It is entered for
    /// every other exception too, since passing one on does no harm. `land` must end the block.
    pub fn landing_pad(
        &mut self,
        mut types: Vec<Val>,
        land: impl FnOnce(&mut Self, Val) -> Result<()>,
    ) -> Result<Label> {
        if self.env.target.os == Os::Windows {
            return Err(self
                .unsupported("exceptions on Windows need funclets, which circlet does not build"));
        }
        self.use_personality();
        let everything = self.zero(Ty::PTR);
        for guard in self.flow.guards.iter().rev() {
            if let Handler::Catch(more) = &guard.handler {
                types.extend(more);
            }
        }
        let mut seen = rustc_hash::FxHashSet::default();
        types.retain(|ty| !seen.contains(&everything) && seen.insert(*ty));
        let cleanup = !seen.contains(&everything);
        let mut landed = Ok(());
        let pad = self.aside(|builder| {
            let exception = builder.inst(Op::LandingPad { cleanup }, &types, exception_type());
            landed = land(builder, exception);
        });
        landed.map(|()| pad)
    }

    fn is_c(&self) -> bool {
        self.env.attribute("cir.lang").and_then(|it| it.keyword()) == Some("c")
    }

    fn use_personality(&mut self) {
        if self.personality.is_none() {
            let name = if self.is_c() { "__gcc_personality_v0" } else { "__gxx_personality_v0" };
            let prototype = Prototype {
                params: Vec::new(),
                result: Ty::I32.into(),
                variadic: true,
                convention: None,
            };
            self.personality = Some(self.declare(name, &prototype));
        }
    }

    /// Where flattened code keeps the exception between its landing pad and the op that reads it.
    pub fn exception_slot(&mut self) -> (Val, Ty) {
        let slot = self.frame.exception.unwrap_or_else(|| self.alloca(exception_type(), 8));
        (*self.frame.exception.insert(slot), exception_type())
    }
}
