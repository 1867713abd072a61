//! Keeps a copy of each value that a debugger shows. A register would be reused while the value
//! is still in scope.

use super::Builder;
use crate::ir::{OpRef, ValueRef};
use crate::llvm::Op;
use crate::support::diag::Result;

impl<'m> Builder<'m> {
    /// For an op that has just become the instructions from `first` on. If that is no code, the copy
    /// is on no line: it would add a step, and could end the prologue before the parameters are stored.
    pub(super) fn show_results(&mut self, op: OpRef<'m>, first: usize) {
        if !self.shown.is_empty() && op.results().len() > 0 {
            let mut own = self.body.insts[first..].iter();
            let has_code = own.any(|inst| !matches!(inst.op, Op::Alloca { .. }));
            let origin = if has_code { op } else { self.item };
            op.results().for_each(|result| self.show(result, origin));
        }
    }

    /// The copy is on no line, so that a breakpoint on the block's first op comes after it.
    pub(super) fn show_argument(&mut self, argument: ValueRef<'m>) {
        if !self.shown.is_empty() && argument.defining_op().is_none() {
            self.show(argument, self.item);
        }
    }

    fn show(&mut self, value: ValueRef<'m>, origin: OpRef<'m>) {
        if self.current.is_some() && self.shown.contains(&value.id) {
            let outer = std::mem::replace(&mut self.op, origin);
            // Such as an unused constant that cannot be lowered: `-g` refuses nothing more.
            _ = self.copy_to_slot(value);
            self.op = outer;
        }
    }

    fn copy_to_slot(&mut self, value: ValueRef<'m>) -> Result<()> {
        let (lowered, access) = (self.value(value)?, self.access(value.ty)?);
        // A cleanup is lowered twice.
        let slot = match self.body.value_slots.get(&value.id) {
            Some(slot) => *slot,
            None => self.temporary(value.ty)?,
        };
        self.store(value.ty, lowered, slot, access)?;
        self.body.value_slots.insert(value.id, slot);
        Ok(())
    }
}
