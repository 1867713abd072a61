//! Folds ops on constant vectors.

use super::compare::holds;
use super::constants::*;
use super::parts::take;
use crate::dialect::schema::{Folded, key};
use crate::ir::{AttrId, AttrRef, Constant, OpRef, Opcode, ValueRef};

/// `#cir.zero` is short whatever its length, and its fold must not be huge.
const MOST_LANES: u64 = 1024;

fn lane(vector: ValueRef<'_>, index: usize) -> Option<AttrRef<'_>> {
    part(vector.constant()?, index)
}

/// The op's result is a constant with these lanes.
pub fn by_lane(op: OpRef<'_>, lane: impl FnMut(usize) -> Option<AttrId>) -> Option<Folded> {
    let length = op.result().ty().length().filter(|it| *it <= MOST_LANES)?;
    gives(op, Constant::Elements((0..length as usize).map(lane).collect::<Option<_>>()?))
}

pub fn extract(op: OpRef<'_>) -> Option<Folded> {
    let [vector, index] = operands(op);
    take(vector, lane_number(vector, index)?, Opcode::VecCreate)
}

fn lane_number(vector: ValueRef<'_>, index: ValueRef<'_>) -> Option<usize> {
    let (index, length) = (Int::of(index)?.widened(), vector.ty().length()?);
    usize::try_from(index).ok().filter(|_| index < length.into())
}

pub fn insert(op: OpRef<'_>) -> Option<Folded> {
    let [vector, value, index] = operands(op);
    let (index, value) = (lane_number(vector, index)?, value.constant()?);
    vector.constant()?;
    by_lane(op, |it| Some(if it == index { value } else { lane(vector, it)? }.id))
}

pub fn cmp(op: OpRef<'_>) -> Option<Folded> {
    let ([lhs, rhs], ty) = (operands(op), op.result().ty().element()?.id);
    by_lane(op, |it| {
        let verdict = holds(op, lane(lhs, it)?, lane(rhs, it)?)?;
        make_int(op.context, if verdict { u128::MAX } else { 0 }, ty)
    })
}

pub fn ternary(op: OpRef<'_>) -> Option<Folded> {
    let [condition, yes, no] = operands(op);
    by_lane(op, |it| {
        let chosen = if Int::read(lane(condition, it)?)?.raw == 0 { no } else { yes };
        Some(lane(chosen, it)?.id)
    })
}

pub fn shuffle(op: OpRef<'_>) -> Option<Folded> {
    let ([first, second], mut indices) = (operands(op), op.elements(key::INDICES));
    let (length, ty) = (first.ty().length()? as usize, first.ty().element()?.id);
    by_lane(op, |_| match usize::try_from(indices.next()?.int()?) {
        Ok(index) if index < length => Some(lane(first, index)?.id),
        Ok(index) => Some(lane(second, index - length)?.id),
        Err(_) => make(op.context, Constant::Undef, ty),
    })
}

pub fn shuffle_dynamic(op: OpRef<'_>) -> Option<Folded> {
    let [vector, indices] = operands(op);
    let length = vector.ty().length()? as usize;
    by_lane(op, |it| {
        let index = Int::read(lane(indices, it)?)?.raw as usize & (length.next_power_of_two() - 1);
        Some(lane(vector, index).filter(|_| index < length)?.id)
    })
}
