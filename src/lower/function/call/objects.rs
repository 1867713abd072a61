//! C++ objects that must not be moved. CIR passes them by value like any record, so the memory that
//! CIR loads from or stores to is made the very memory that the ABI passes. That is done only
//! where no op could tell that the value is not a copy.

use super::convention::Convention;
use super::users::{Users, is_alloca};
use crate::ir::{OpRef, Opcode, TypeId, ValueId, ValueRef};
use crate::llvm::{Ty, Val};
use crate::lower::Builder;
use crate::lower::abi;
use crate::support::diag::Result;

impl<'m> Builder<'m> {
    fn users(&self) -> &Users {
        self.frame.users.get_or_init(|| Users::new(self.env, self.item))
    }

    fn only_user(&self, value: ValueId) -> Option<OpRef<'m>> {
        match self.users().of.get(&value)?[..] {
            [user] => Some(OpRef::new(self.item.context, self.item.body, user)),
            _ => None,
        }
    }

    /// The only user, past the scopes and ternaries that do no more than hand the value on.
    fn last_user(&self, mut value: ValueId) -> Option<OpRef<'m>> {
        loop {
            let user = self.only_user(value)?;
            let only_hands_on = |outer: &OpRef<'m>| {
                (outer.is(Opcode::Ternary) || outer.is(Opcode::Scope))
                    && outer.results().len() == 1
                    && outer.region("cleanup").is_empty()
            };
            match user.parent().filter(|_| user.is(Opcode::Yield)).filter(only_hands_on) {
                Some(outer) => value = outer.result().id,
                None => return Some(user),
            }
        }
    }

    /// Whether the value that the current op reads is its very memory, and not a copy.
    pub fn stays_in_place(&self, ty: TypeId) -> bool {
        abi::has_identity(self.env, ty)
            && (!self.op.is(Opcode::Load) || self.users().only_hands_over(self.op))
    }

    /// Finds the variables that hold a parameter or the result.
    pub(super) fn place_objects(&mut self, convention: &Convention, arguments: &[Val]) {
        let is_fixed = |ty: TypeId| abi::has_identity(self.env, ty);
        let Some(entry) = self.item.region("body").entry() else { return };
        for (param, object) in entry.args().zip(arguments).filter(|it| is_fixed(it.0.ty)) {
            let store = self.only_user(param.id).filter(|user| user.is(Opcode::Store));
            if let Some(variable) = store.map(|it| it.operand("addr")).filter(is_alloca) {
                self.frame.in_place.entry(variable.id).or_insert(*object);
            }
        }
        if let Some(result) = self.frame.result.filter(|_| is_fixed(convention.signature.result)) {
            let returned =
                self.item.walk().filter(|op| op.is(Opcode::Return)).flat_map(OpRef::operands);
            let loads = returned.filter_map(ValueRef::defining_op).filter(|op| op.is(Opcode::Load));
            // Two variables cannot share the one place, so only the first gets it.
            let mut variables = loads.map(|load| load.operand("addr")).filter(is_alloca);
            if let Some(variable) = variables.find(|it| !self.frame.in_place.contains_key(&it.id)) {
                self.frame.in_place.insert(variable.id, result);
            }
        }
    }

    /// The memory of a variable, if that is the caller's.
    pub fn memory_in_place(&self, variable: ValueRef<'_>) -> Option<Val> {
        self.frame.in_place.get(&variable.id).copied()
    }

    /// Where a callee is to make its result: for such an object, where it will be stored.
    pub(super) fn result_memory(&mut self, ty: TypeId, result: Option<ValueId>) -> Result<Val> {
        let object = result.filter(|_| abi::has_identity(self.env, ty));
        let home = match object.and_then(|object| self.last_user(object)) {
            Some(user) if user.is(Opcode::Store) && self.users().is_free_for(self.op, user) => {
                let address = self.values[user.operand("addr").id.index()];
                address.filter(|it| self.type_of(*it) == Ty::PTR)
            }
            Some(user) if user.is(Opcode::Return) => self.frame.result,
            _ => None,
        };
        home.map_or_else(|| self.temporary_to_lend(ty, 1), Ok)
    }
}
