//! Keeps a copy of each value that a debugger shows. A register would be reused while the value
//! is still in scope.

use super::Builder;
use crate::ir::{OpRef, ValueRef};
use crate::support::diag::Result;

impl<'m> Builder<'m> {
    /// For an op that has just been lowered.
    pub(super) fn show_results(&mut self, op: OpRef<'m>) {
        if !self.shown.is_empty() {
            op.results().for_each(|result| self.show(result, op));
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
