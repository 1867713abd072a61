//! Folds arithmetic on one operand.

use super::constants::*;
use crate::dialect::schema::Folded;
use crate::ir::{Constant, OpRef};

pub fn integer(op: OpRef<'_>, compute: impl FnOnce(Int) -> u128) -> Option<Folded> {
    let [input] = operands(op);
    Int::of(input).map_or_else(|| poisoned(op), |input| gives_int(op, compute(input)))
}

/// For an op that undoes itself.
pub fn twice(op: OpRef<'_>) -> Option<Folded> {
    let [input] = operands(op);
    same_as(made_by(input, op.opcode())?.operands().next()?)
}

pub fn inc(op: OpRef<'_>) -> Option<Folded> {
    integer(op, |it| it.raw.wrapping_add(1))
}

pub fn dec(op: OpRef<'_>) -> Option<Folded> {
    integer(op, |it| it.raw.wrapping_sub(1))
}

pub fn minus(op: OpRef<'_>) -> Option<Folded> {
    integer(op, |it| it.raw.wrapping_neg()).or_else(|| twice(op))
}

pub fn plus(op: OpRef<'_>) -> Option<Folded> {
    same_as(op.operands().next()?)
}

pub fn not(op: OpRef<'_>) -> Option<Folded> {
    integer(op, |it| !it.raw).or_else(|| twice(op))
}

pub fn fneg(op: OpRef<'_>) -> Option<Folded> {
    match Float::of(op.operands().next()?) {
        Some(Float { raw, format }) => gives(op, Constant::Float(raw ^ (1 << (format.bits() - 1)))),
        None => poisoned(op).or_else(|| twice(op)),
    }
}
