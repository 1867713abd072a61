//! Folds builtins on integers.

use super::constants::*;
use super::unary::{integer, twice};
use crate::dialect::schema::{Folded, key};
use crate::ir::{Constant, OpRef, Opcode};

fn leading_zeros(raw: u128, bits: u32) -> u128 {
    (raw.leading_zeros() - (128 - bits)).into()
}

fn zeros(op: OpRef<'_>, count: fn(Int) -> u128) -> Option<Folded> {
    match op.has(key::POISON_ZERO) && Int::of(op.operands().next()?).is_some_and(|it| it.raw == 0) {
        true => gives(op, Constant::Poison),
        false => integer(op, count),
    }
}

pub fn clz(op: OpRef<'_>) -> Option<Folded> {
    zeros(op, |it| leading_zeros(it.raw, it.bits))
}

pub fn ctz(op: OpRef<'_>) -> Option<Folded> {
    zeros(op, |it| it.raw.trailing_zeros().min(it.bits).into())
}

pub fn popcount(op: OpRef<'_>) -> Option<Folded> {
    integer(op, |it| it.raw.count_ones().into())
}

pub fn parity(op: OpRef<'_>) -> Option<Folded> {
    integer(op, |it| (it.raw.count_ones() % 2).into())
}

pub fn ffs(op: OpRef<'_>) -> Option<Folded> {
    integer(op, |it| if it.raw == 0 { 0 } else { (it.raw.trailing_zeros() + 1).into() })
}

pub fn clrsb(op: OpRef<'_>) -> Option<Folded> {
    integer(op, |it| leading_zeros(it.as_signed().max(!it.as_signed()) as u128, it.bits) - 1)
}

pub fn bitreverse(op: OpRef<'_>) -> Option<Folded> {
    integer(op, |it| it.raw.reverse_bits() >> (128 - it.bits)).or_else(|| twice(op))
}

pub fn byte_swap(op: OpRef<'_>) -> Option<Folded> {
    integer(op, |it| it.raw.swap_bytes() >> (128 - it.bits)).or_else(|| twice(op))
}

pub fn abs(op: OpRef<'_>) -> Option<Folded> {
    integer(op, |it| it.as_signed().unsigned_abs())
}

pub fn rotate(op: OpRef<'_>) -> Option<Folded> {
    let [input, amount] = operands(op);
    let turn = Int::of(amount).map(|it| (it.raw % u128::from(it.bits)) as u32);
    match (Int::of(input), turn) {
        _ if let Some(poison) = poisoned(op) => Some(poison),
        (_, Some(0)) => same_as(input),
        (Some(int), _) if int.raw == 0 || int.is_all_ones() => same_as(input),
        (Some(Int { raw, bits, .. }), Some(turn)) => {
            let left = if op.has(key::ROTATE_LEFT) { turn } else { bits - turn };
            gives_int(op, (raw << left) | (raw >> (bits - left)))
        }
        _ => None,
    }
}

/// There and back again.
pub fn builtin_int_cast(op: OpRef<'_>) -> Option<Folded> {
    let [middle] = operands(op);
    let [source] = operands(made_by(middle, Opcode::BuiltinIntCast)?);
    let keeps_all = middle.ty().int_bits() >= source.ty().int_bits();
    same_as(source).filter(|_| keeps_all && source.ty == op.result().ty)
}
