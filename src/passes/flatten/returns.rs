//! Carries a function's result past the cleanups that its `cir.return` runs.

use rustc_hash::FxHashSet;

use super::flattener::{Flattener, Returned, Target};
use crate::dialect::{Effects, returned_variable};
use crate::flow::{Cleanups, Destination};
use crate::ir::{OpRef, Opcode, ValueId, ValueRef};
use crate::passes::sites::sites;
use crate::passes::slots::{is_fixed_alloca, new_slot};
use crate::support::diag::Result;

/// Each result that is computed after the cleanups is one more way out of every one of them. So
/// only this many are, and the rest share a slot.
const MOST_DELAYED: usize = 8;

impl<'m> Flattener<'m, '_> {
    pub fn return_through_cleanups(&mut self) -> Result<()> {
        let returned = match self.op.operands().next() {
            None => Returned::Nothing,
            Some(value) => self.carry(value)?,
        };
        self.block();
        self.jump(Destination::outermost(Target::Return(returned)));
        Ok(())
    }

    fn carry(&mut self, value: ValueRef<'m>) -> Result<Returned> {
        if let Some(delayed) = self.must_delay(value).or_else(|| self.may_delay(value)) {
            let early = value.defining_op().filter(|op| op.effects() != Effects::Anything);
            self.returns.outdated.extend(early.map(OpRef::id));
            return Ok(delayed);
        }
        let slot = self.result_slot(value)?;
        self.store(self.current(value), slot);
        Ok(Returned::Variable(slot))
    }

    /// The variable that the op before the return has loaded the value from.
    fn just_loaded(&self, value: ValueRef<'m>) -> Option<ValueRef<'m>> {
        let load = value.defining_op().filter(|it| it.is(Opcode::Load))?;
        let is_plain = load.next() == Some(self.op) && load.effects() != Effects::Anything;
        is_plain.then(|| variable_of(value)).flatten()
    }

    /// A named variable may live in the result, where a destructor can still change it.
    fn must_delay(&mut self, value: ValueRef<'m>) -> Option<Returned> {
        let variable = returned_variable(self.op).or_else(|| {
            let variable =
                self.just_loaded(value).filter(|_| self.context.must_not_move(value.ty))?;
            (self.result_slot(value).ok()? == variable.id).then_some(variable)
        })?;
        Some(self.read_later(variable))
    }

    /// A constant is the same later, and so is a variable that no cleanup can reach.
    fn may_delay(&mut self, value: ValueRef<'m>) -> Option<Returned> {
        let item = self.op.item();
        let delayed = match value.constant() {
            _ if self.context.must_not_move(value.ty) => return None,
            Some(constant) => Returned::Constant(constant.id),
            None => {
                let variable = self.just_loaded(value)?;
                let exposed = self.returns.exposed.get_or_insert_with(|| exposed_variables(item));
                (!exposed.contains(&variable.id)).then(|| self.read_later(variable))?
            }
        };
        let known = &mut self.returns.delayed;
        (known.contains(&delayed) || known.len() < MOST_DELAYED && known.insert(delayed))
            .then_some(delayed)
    }

    fn read_later(&mut self, variable: ValueRef<'m>) -> Returned {
        self.flow.irregular |= variable.block().is_none_or(|it| it.id != self.entry);
        Returned::Variable(self.current(variable))
    }

    /// An object that must not move waits in the variable that is the caller's memory, if any is.
    fn result_slot(&mut self, value: ValueRef<'m>) -> Result<ValueId> {
        if let Some(slot) = self.returns.slot {
            return Ok(slot);
        }
        let is_fixed = self.context.must_not_move(value.ty);
        let slot = match is_fixed.then(|| variable_in_result(self.op.item())).flatten() {
            Some(variable) => {
                self.flow.irregular = true;
                self.returns.borrowed = variable.defining_op().map(OpRef::id);
                variable.id
            }
            None => {
                let alloca =
                    self.slot(new_slot(self.editor, "__ret_operand_tmp", value.ty, self.context)?)?;
                self.returns.alloca = Some(alloca);
                self.result_of(alloca, 0)
            }
        };
        Ok(*self.returns.slot.insert(slot))
    }
}

/// The alloca that a value is loaded from.
fn variable_of(value: ValueRef<'_>) -> Option<ValueRef<'_>> {
    let address = value.defining_op().filter(|it| it.is(Opcode::Load))?.operand("addr");
    address.defining_op().is_some_and(is_fixed_alloca).then_some(address)
}

/// The first variable that is returned and does not hold a parameter.
fn variable_in_result(function: OpRef<'_>) -> Option<ValueRef<'_>> {
    let parameters = function.region("body").entry()?.args();
    let stores = parameters.flat_map(|it| it.uses()).filter(|it| it.op.is(Opcode::Store));
    let homes: FxHashSet<_> = stores.map(|it| it.op.operand("addr").id).collect();
    let returned = function.walk_for(&[Opcode::Return]).flat_map(OpRef::operands);
    returned.filter_map(variable_of).find(|it| !homes.contains(&it.id))
}

/// The addresses that are used for more than a load, or a store outside every cleanup.
fn exposed_variables(function: OpRef<'_>) -> FxHashSet<ValueId> {
    let exposed = sites(function).flat_map(|site| {
        let count = match site.op.opcode() {
            Opcode::Load => 0,
            Opcode::Store if !site.in_cleanup => 1,
            _ => usize::MAX,
        };
        site.op.all_operands().take(count)
    });
    exposed.filter(|it| it.defining_op().is_some_and(is_fixed_alloca)).map(|it| it.id).collect()
}
