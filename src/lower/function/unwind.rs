//! Landing pads for the Itanium exception ABI.

use super::Builder;
use super::builder::exception_type;
use crate::dialect::default_personality;
use crate::flow::{Emitter, Handler};
use crate::llvm::{Label, Op, Ty, Val};
use crate::support::diag::Result;
use crate::target::Os;

/// The field of an exception in flight that points to it. The other is the selector.
pub const EXCEPTION_POINTER: u32 = 0;

impl Builder<'_> {
    pub fn call_terminate(&mut self, exception: Val) {
        let pointer = self.extract(exception, EXCEPTION_POINTER);
        self.call_runtime("__cxa_begin_catch", &[pointer], Ty::PTR);
        self.call_runtime("_ZSt9terminatev", &[], Ty::Void);
        self.terminate(Op::Unreachable, &[]);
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
            match &guard.handler {
                Handler::Cleanup => {}
                Handler::Terminate => types.push(everything),
                Handler::Catch { clauses, .. } => types.extend(clauses),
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

    pub(super) fn use_personality(&mut self) {
        if self.personality.is_none() {
            let name = default_personality(self.env.module);
            self.set_personality(name);
        }
    }

    /// Where flattened code keeps the exception between its landing pad and the op that reads it.
    pub fn exception_slot(&mut self) -> (Val, Ty) {
        let slot = self.frame.exception.unwrap_or_else(|| self.alloca(exception_type(), 8));
        (*self.frame.exception.insert(slot), exception_type())
    }
}
