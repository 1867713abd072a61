//! Folds the ops that put a value together, and those that take one part of it.

use super::constants::*;
use crate::dialect::schema::{Folded, key};
use crate::ir::{Constant, OpRef, Opcode, ValueRef};

/// Keeps a long run of insertions from taking quadratic time.
const LONGEST_CHAIN: usize = 64;

/// A vector or complex number of constants.
pub fn create(op: OpRef<'_>) -> Option<Folded> {
    let parts = op.operands().map(|it| Some(it.constant()?.id));
    gives(op, Constant::Elements(parts.collect::<Option<_>>()?))
}

/// A part of a constant, or of what `creator` has put together.
pub fn take(whole: ValueRef<'_>, index: usize, creator: Opcode) -> Option<Folded> {
    match made_by(whole, creator) {
        Some(create) => same_as(create.operands().nth(index)?),
        None => Some(Folded::Constant(part(whole.constant()?, index)?.id)),
    }
}

pub fn real(op: OpRef<'_>) -> Option<Folded> {
    match operands(op) {
        [scalar] if scalar.ty == op.result().ty => same_as(scalar),
        [whole] => take(whole, 0, Opcode::ComplexCreate),
    }
}

pub fn imag(op: OpRef<'_>) -> Option<Folded> {
    match operands(op) {
        [scalar] if scalar.ty == op.result().ty => {
            zero(op.context, scalar.ty).map(Folded::Constant)
        }
        [whole] => take(whole, 1, Opcode::ComplexCreate),
    }
}

pub fn extract_member(op: OpRef<'_>) -> Option<Folded> {
    let ([mut record], index) = (operands(op), op.get(key::MEMBER_INDEX)?);
    for _ in 0..LONGEST_CHAIN {
        let Some(insert) = made_by(record, Opcode::InsertMember) else { break };
        let [earlier, member] = operands(insert);
        if insert.get(key::MEMBER_INDEX) == Some(index) {
            return same_as(member);
        }
        record = earlier;
    }
    Some(Folded::Constant(part(record.constant()?, index as usize)?.id))
}
