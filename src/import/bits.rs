//! Which bits of an integer a load is used for or a store changes. Bit-fields that share a unit
//! have one address, and only the masks and shifts around the access tell them apart.

use super::code::{Body, Compound, Op, Operand};
use super::machine::MachineTypes;
use crate::ir::TypeId;

const ALL: u128 = u128::MAX;

/// How far back a stored value is followed. A merge of a few bit-fields takes fewer steps.
const DEPTH: u32 = 8;

#[derive(Clone, Copy, Default)]
pub struct Bits {
    /// The bits that a load or store is for, if that is only some.
    pub mask: Option<u128>,
    /// It is a load that serves only to store the other bits back.
    pub only_keeps: bool,
}

/// For each instruction.
pub fn masks(body: &Body, types: &MachineTypes) -> Vec<Bits> {
    let analysis = Analysis { body, types };
    let count = body.instructions.len();
    let mut changed = vec![0; count];
    let mut used = vec![0; count];
    let mut is_used_earlier = vec![false; count];
    for (index, instruction) in body.instructions.iter().enumerate() {
        analysis.demand(&instruction.op, ALL, |value, _| {
            if let Some(definition) = body.definition(value).filter(|it| *it >= index) {
                is_used_earlier[definition] = true;
            }
        });
    }
    for (index, instruction) in body.instructions.iter().enumerate().rev() {
        let mut wanted = if is_used_earlier[index] { ALL } else { used[index] };
        used[index] = wanted;
        if let Op::Transfer(store) = &instruction.op {
            let kept = store.stored.and_then(|value| analysis.kept(value, store.address, DEPTH));
            wanted = kept.map_or(ALL, |(_, kept)| !kept);
            changed[index] |= if store.stored.is_some() { wanted } else { 0 };
            // A load that only feeds the store belongs to the same bit-field.
            if let Some((load, _)) = kept {
                changed[load] |= wanted;
            }
        }
        analysis.demand(&instruction.op, wanted, |value, bits| {
            if let Some(definition) = body.definition(value) {
                used[definition] |= bits;
            }
        });
    }
    let mask = |(index, op): (usize, &Op)| {
        let Op::Transfer(transfer) = op else { return None };
        let all = analysis.all_of(transfer.ty)?;
        let mask =
            Some((used[index] | changed[index]) & all).filter(|bits| *bits != 0 && *bits != all);
        Some(Bits {
            mask,
            only_keeps: mask.is_some() && transfer.stored.is_none() && used[index] & all == 0,
        })
    };
    let ops = body.instructions.iter().map(|instruction| &instruction.op);
    ops.enumerate().map(|op| mask(op).unwrap_or_default()).collect()
}

struct Analysis<'a> {
    body: &'a Body<'a>,
    types: &'a MachineTypes<'a>,
}

impl Analysis<'_> {
    /// The mask of every bit of an integer type.
    fn all_of(&self, ty: TypeId) -> Option<u128> {
        Some(ALL >> 128u32.checked_sub(self.types.context.types.int_bits(ty)?)?)
    }

    /// Reports the bits of each operand that the `wanted` bits of an op's result depend on.
    fn demand(&self, op: &Op, wanted: u128, mut report: impl FnMut(Operand, u128)) {
        match *op {
            Op::Transfer(ref transfer) => {
                transfer.stored.into_iter().for_each(|it| report(it, wanted))
            }
            Op::Gep(ref gep) => gep.indices.iter().for_each(|index| report(*index, ALL)),
            Op::Other { ref locals, .. } => {
                locals.iter().for_each(|it| report(Operand::Local(it), ALL))
            }
            Op::Choice(ref operands) | Op::Compound(Compound { ref operands, .. }) => {
                operands.iter().for_each(|it| report(*it, ALL))
            }
            Op::Alloca(_) => {}
            Op::Cast { kind, ty, value, result } => {
                let bits =
                    self.all_of(ty).zip(self.all_of(result)).map_or(ALL, |(all, of_result)| {
                        let wanted = wanted & of_result;
                        let sign = if kind == "sext" && wanted > all { all ^ all >> 1 } else { 0 };
                        wanted | sign
                    });
                report(value, bits);
            }
            Op::Arithmetic { operator, ty, left, right } => {
                let all = self.all_of(ty);
                let wanted = all.map_or(ALL, |all| wanted & all);
                let up_to_highest = ALL.checked_shr(wanted.leading_zeros()).unwrap_or(0);
                let bits = match (operator, right, all) {
                    (_, _, None) => ALL,
                    ("and", Operand::Int(mask), _) => wanted & mask as u128,
                    ("or", Operand::Int(mask), _) => wanted & !mask as u128,
                    ("shl", Operand::Int(by @ 0..128), _) => wanted >> by,
                    ("lshr", Operand::Int(by @ 0..128), _) => wanted << by,
                    ("ashr", Operand::Int(by @ 0..128), Some(all)) => {
                        wanted << by | if wanted > all >> by { all ^ all >> 1 } else { 0 }
                    }
                    ("and" | "or" | "xor", ..) => wanted,
                    ("add" | "mul", ..) => up_to_highest,
                    _ => ALL,
                };
                report(left, bits);
                report(right, bits);
            }
        }
    }

    /// A load from `address` that `value` is made from, and the bits that it leaves as they were.
    fn kept(&self, value: Operand, address: Operand, depth: u32) -> Option<(usize, u128)> {
        let depth = depth.checked_sub(1)?;
        match *self.body.defining_op(value)? {
            Op::Transfer(ref load) if load.address == address => {
                Some((self.body.definition(value)?, ALL))
            }
            Op::Arithmetic { operator: "and", left, right: Operand::Int(mask), .. } => {
                self.kept(left, address, depth).map(|(load, kept)| (load, kept & mask as u128))
            }
            Op::Arithmetic { operator: operator @ ("or" | "xor" | "add"), left, right, .. } => {
                let side = |one, other| {
                    let (load, kept) = self.kept(one, address, depth)?;
                    let set = self.possible(other, depth);
                    let carried = ALL.checked_shl(set.trailing_zeros()).unwrap_or(0);
                    Some((load, kept & !if operator == "add" { carried } else { set }))
                };
                side(left, right)
                    .into_iter()
                    .chain(side(right, left))
                    .max_by_key(|it| it.1.count_ones())
            }
            _ => None,
        }
    }

    /// The bits of `value` that may be set.
    fn possible(&self, value: Operand, depth: u32) -> u128 {
        let (Some(depth), Some(op)) = (depth.checked_sub(1), self.body.defining_op(value)) else {
            return if let Operand::Int(bits) = value { bits as u128 } else { ALL };
        };
        let of = |value| self.possible(value, depth);
        match *op {
            Op::Arithmetic { operator: "and", left, right, .. } => of(left) & of(right),
            Op::Arithmetic { operator: "or" | "xor", left, right, .. } => of(left) | of(right),
            Op::Arithmetic { operator: "shl", left, right: Operand::Int(by @ 0..128), .. } => {
                of(left) << by
            }
            Op::Cast { kind: "zext" | "trunc", ty, value, .. } => {
                self.all_of(ty).map_or(ALL, |all| of(value) & all)
            }
            _ => ALL,
        }
    }
}
