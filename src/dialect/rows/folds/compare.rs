//! Folds comparisons, and choosing a value by one.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::constants::*;
use crate::dialect::schema::words::{FloatPredicate, Predicate};
use crate::dialect::schema::{Folded, key};
use crate::ir::{AttrRef, Constant, OpRef, Type};

/// Whether an op's predicate holds of two scalar constants.
pub fn holds(op: OpRef<'_>, lhs: AttrRef<'_>, rhs: AttrRef<'_>) -> Option<bool> {
    let is_null = |it: AttrRef<'_>| matches!(it.constant(), Some((Constant::Pointer(0), _)));
    let order = match Int::read(lhs) {
        Some(lhs) => Some(lhs.compare(Int::read(rhs)?)),
        None if is_null(lhs) && is_null(rhs) => Some(Equal),
        None => Float::read(lhs)?.exact()?.partial_cmp(&Float::read(rhs)?.exact()?),
    };
    holds_for(op, order)
}

/// Without an order, one of the operands is a NaN.
fn holds_for(op: OpRef<'_>, order: Option<Ordering>) -> Option<bool> {
    let (predicate, if_unordered) = match op.get(key::FLOAT_PREDICATE).map(FloatPredicate::word) {
        None => (op.get(key::PREDICATE)?, None),
        Some(word @ ("true" | "false")) => return Some(word == "true"),
        Some(word @ ("ord" | "uno")) => return Some(order.is_some() == (word == "ord")),
        Some(word) => (Predicate::from_word(&word[1..])?, Some(word.starts_with('u'))),
    };
    if_unordered.filter(|_| order.is_none()).or(Some(match predicate {
        Predicate::Less => order == Some(Less),
        Predicate::LessOrEqual => matches!(order, Some(Less | Equal)),
        Predicate::Greater => order == Some(Greater),
        Predicate::GreaterOrEqual => matches!(order, Some(Greater | Equal)),
        Predicate::Equal => order == Some(Equal),
        Predicate::NotEqual => order != Some(Equal),
        Predicate::OrderedNotEqual => matches!(order, Some(Less | Greater)),
        Predicate::Unordered => order.is_none(),
    }))
}

pub fn cmp(op: OpRef<'_>) -> Option<Folded> {
    let [lhs, rhs] = operands(op);
    let verdict = match lhs.ty().kind() {
        Type::Bool | Type::Int { .. } | Type::Pointer { .. } if lhs == rhs => {
            holds_for(op, Some(Equal))
        }
        _ => holds(op, lhs.constant()?, rhs.constant()?),
    };
    gives_int(op, verdict?.into())
}

pub fn select(op: OpRef<'_>) -> Option<Folded> {
    let [condition, yes, no] = operands(op);
    match Int::of(condition) {
        Some(condition) => same_as(if condition.raw == 0 { no } else { yes }),
        None if yes == no || yes.constant().is_some_and(|it| Some(it) == no.constant()) => {
            same_as(yes)
        }
        None => None,
    }
}
