//! Finds what a function does with the C++ objects that must not be moved.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{OpId, OpRef, Opcode, TypeId, ValueId, ValueRef};
use crate::lower::{Env, abi};

/// The ops that use the objects of one function.
pub struct Users {
    pub of: FxHashMap<ValueId, Vec<OpId>>,
    /// The types of the block arguments and regions' results that some op reads.
    read_after_jump: FxHashSet<TypeId>,
    /// The pointer that each derived address starts from.
    bases: FxHashMap<ValueId, ValueId>,
    /// The ops that may write memory, in order: under each base that they use, and all under `None`.
    writers: FxHashMap<Option<ValueId>, Vec<usize>>,
    /// The loads from each base, in order.
    loads: FxHashMap<ValueId, Vec<usize>>,
}

fn is_call(op: OpRef<'_>) -> bool {
    op.is(Opcode::Call) || op.is(Opcode::TryCall)
}

fn is_jump(op: OpRef<'_>) -> bool {
    op.is(Opcode::Yield) || !is_call(op) && op.successors().next().is_some()
}

pub fn is_alloca(value: &ValueRef<'_>) -> bool {
    value.defining_op().is_some_and(|op| op.is(Opcode::Alloca))
}

fn first_after(ops: Option<&Vec<usize>>, op: OpRef<'_>) -> Option<usize> {
    ops?.get(ops?.partition_point(|at| *at <= op.position())).copied()
}

impl Users {
    pub fn new(env: &Env<'_>, function: OpRef<'_>) -> Self {
        let (of, read_after_jump, bases, writers, loads) = Default::default();
        let mut users = Self { of, read_after_jump, bases, writers, loads };
        for op in function.walk() {
            for value in op.all_operands().filter(|value| abi::has_identity(env, value.ty)) {
                users.of.entry(value.id).or_default().push(op.id);
                let has_jumped = match value.defining_op() {
                    Some(source) => !is_call(source) && source.regions().len() > 0,
                    None => true,
                };
                // A store only moves the value on, as it does with every parameter.
                let reads =
                    !(is_call(op) || is_jump(op) || op.is(Opcode::Return) || op.is(Opcode::Store));
                users.read_after_jump.extend((has_jumped && reads).then_some(value.ty));
            }
            let is_pointer = |it: &ValueRef<'_>| env.context.types.pointee(it.ty).is_some();
            let mut pointers = op.operands().filter(is_pointer).peekable();
            match op.opcode() {
                Opcode::Load => {
                    let base = users.base(op.operand("addr"));
                    users.loads.entry(base).or_default().push(op.position());
                }
                Opcode::GetMember
                | Opcode::GetElement
                | Opcode::PtrStride
                | Opcode::Cast
                | Opcode::BaseClassAddr
                | Opcode::DerivedClassAddr
                | Opcode::VtableGetVptr => {
                    let base = pointers.next().map(|pointer| users.base(pointer));
                    users.bases.extend(base.map(|base| (op.result().id, base)));
                }
                _ if is_call(op) || pointers.peek().is_some() => {
                    for base in pointers.map(Some).chain([None]) {
                        let base = base.map(|pointer| users.base(pointer));
                        users.writers.entry(base).or_default().push(op.position());
                    }
                }
                _ => {}
            }
        }
        users
    }

    fn base(&self, pointer: ValueRef<'_>) -> ValueId {
        self.bases.get(&pointer.id).copied().unwrap_or(pointer.id)
    }

    /// Whether nothing needs what `store` overwrites once `call` has begun.
    pub fn is_free_for(&self, call: OpRef<'_>, store: OpRef<'_>) -> bool {
        let base = self.base(store.operand("addr"));
        let is_unused = |ops| first_after(ops, call).is_none_or(|at| at >= store.position());
        let objects = call.operands().filter(|argument| self.of.contains_key(&argument.id));
        let mut loads = objects.filter_map(ValueRef::defining_op).filter(|op| op.is(Opcode::Load));
        is_unused(self.writers.get(&Some(base)))
            && is_unused(self.loads.get(&base))
            && loads.all(|load| self.base(load.operand("addr")) != base)
    }

    /// Whether what `load` gives is only passed on, to one call at most, before anything may write it.
    pub fn only_hands_over(&self, load: OpRef<'_>) -> bool {
        let value = load.result();
        let users = self.of.get(&value.id).into_iter().flatten();
        let users = users.map(|id| OpRef::new(load.context, load.body, *id));
        let base = Some(load.value(self.base(load.operand("addr")))).filter(is_alloca);
        let next_writer = first_after(self.writers.get(&base.map(|it| it.id)), load);
        let hands_over = |user: OpRef<'_>| {
            let stays_unread = is_jump(user) && !self.read_after_jump.contains(&value.ty);
            (is_call(user) || user.is(Opcode::Return) || stays_unread)
                && next_writer.is_none_or(|at| at >= *user.extent().start())
        };
        users.clone().all(hands_over) && users.filter(|user| is_call(*user)).count() <= 1
    }
}
