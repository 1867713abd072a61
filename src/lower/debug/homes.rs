//! The allocas that hold a function's parameters.

use rustc_hash::FxHashMap;

use crate::dialect::key;
use crate::ir::{OpId, OpRef, Opcode, TypeId};

/// The alloca that a parameter is first stored to.
#[derive(Clone, Copy)]
pub struct Home<'m> {
    pub alloca: OpRef<'m>,
    pub store: OpRef<'m>,
}

#[derive(Default)]
pub struct Homes<'m> {
    pub by_position: Vec<Option<Home<'m>>>,
    by_op: FxHashMap<OpId, usize>,
    by_name: FxHashMap<(&'m str, TypeId), usize>,
}

impl<'m> Homes<'m> {
    pub fn new(function: OpRef<'m>, is_inlined: impl Fn(OpRef<'m>) -> bool) -> Self {
        let Some(entry) = function.region("body").entry() else { return Self::default() };
        let positions: FxHashMap<_, _> = entry.args().map(|arg| arg.id).zip(0..).collect();
        let mut found = Self { by_position: vec![None; positions.len()], ..Self::default() };
        for store in entry.ops().filter(|op| op.is(Opcode::Store)) {
            if let Some(&position) = positions.get(&store.operand("value").id)
                && found.by_position[position].is_none()
                && let Some(alloca) = store.operand("addr").defining_op()
                && alloca.is(Opcode::Alloca)
                && !is_temporary(alloca)
                && !is_inlined(alloca)
                && !found.by_op.contains_key(&alloca.id)
            {
                found.by_position[position] = Some(Home { alloca, store });
                found.by_op.insert(alloca.id, position);
                found.by_name.entry(name_and_type(alloca)).or_insert(position);
            }
        }
        found
    }

    /// The position of the parameter that this alloca holds, or that an inlined copy stands for.
    pub fn position(&self, alloca: OpRef<'m>, inlined: bool) -> Option<usize> {
        if inlined { self.by_name.get(&name_and_type(alloca)) } else { self.by_op.get(&alloca.id) }
            .copied()
    }
}

fn name_and_type(alloca: OpRef<'_>) -> (&str, TypeId) {
    (alloca.get(key::NAME).unwrap_or_default(), alloca.result().ty)
}

/// Whether the front end made this alloca up, as it does `__retval` and `ref.tmp0`.
pub fn is_temporary(alloca: OpRef) -> bool {
    let name = alloca.get(key::NAME).unwrap_or_default();
    name.contains('.') || matches!(name, "__retval" | "__cleanup_dest_slot" | "saved_stack")
}

/// The name of the variable, if the op is the alloca of one.
pub fn variable_name(op: OpRef<'_>) -> Option<&str> {
    let is_variable = op.is(Opcode::Alloca) && !is_temporary(op);
    is_variable.then(|| op.get(key::NAME))?.filter(|name| !name.is_empty())
}
