//! Folds arithmetic on two operands. A result that `nsw` or `nuw` rules out wraps, as it does when run.

use rustc_apfloat::Float as _;

use super::constants::*;
use crate::dialect::schema::{Folded, key};
use crate::ir::OpRef;

/// `neutral` tells a right operand that leaves the left one as it is.
fn integer(
    op: OpRef<'_>,
    compute: fn(Int, Int) -> Option<u128>,
    neutral: fn(Int) -> bool,
) -> Option<Folded> {
    let [lhs, rhs] = operands(op);
    match (Int::of(lhs), Int::of(rhs)) {
        (Some(lhs), Some(rhs)) => gives_int(op, compute(lhs, rhs)?),
        (_, Some(rhs)) if neutral(rhs) => same_as(lhs),
        _ => None,
    }
}

fn is_zero(value: Int) -> bool {
    value.raw == 0
}

fn is_one(value: Int) -> bool {
    value.widened() == 1
}

/// For an op that gives its right operand whenever `absorbs` holds of that.
fn absorbed(op: OpRef<'_>, absorbs: fn(Int) -> bool) -> Option<Folded> {
    let [_, rhs] = operands(op);
    Int::of(rhs).filter(|it| absorbs(*it)).and(same_as(rhs))
}

/// For an op that gives `x` for `x` and `x`.
fn idempotent(op: OpRef<'_>) -> Option<Folded> {
    let [lhs, rhs] = operands(op);
    same_as(lhs).filter(|_| lhs == rhs)
}

/// For an op that gives zero for `x` and `x`.
fn cancelling(op: OpRef<'_>) -> Option<Folded> {
    idempotent(op).and_then(|_| gives_int(op, 0))
}

pub fn add(op: OpRef<'_>) -> Option<Folded> {
    integer(op, |a, b| Some(a.raw.wrapping_add(b.raw)), is_zero)
}

pub fn sub(op: OpRef<'_>) -> Option<Folded> {
    integer(op, |a, b| Some(a.raw.wrapping_sub(b.raw)), is_zero).or_else(|| cancelling(op))
}

pub fn mul(op: OpRef<'_>) -> Option<Folded> {
    integer(op, |a, b| Some(a.raw.wrapping_mul(b.raw)), is_one).or_else(|| absorbed(op, is_zero))
}

/// The quotient and the remainder, unless dividing would trap.
fn divide(a: Int, b: Int) -> Option<(u128, u128)> {
    if b.raw == 0 || a.signed && b.is_all_ones() && a.raw == 1 << (a.bits - 1) {
        return None;
    }
    let (x, y) = (a.as_signed(), b.as_signed());
    Some(if a.signed { ((x / y) as u128, (x % y) as u128) } else { (a.raw / b.raw, a.raw % b.raw) })
}

pub fn div(op: OpRef<'_>) -> Option<Folded> {
    integer(op, |a, b| Some(divide(a, b)?.0), is_one)
}

pub fn rem(op: OpRef<'_>) -> Option<Folded> {
    integer(op, |a, b| Some(divide(a, b)?.1), |_| false)
}

pub fn and(op: OpRef<'_>) -> Option<Folded> {
    let folded = integer(op, |a, b| Some(a.raw & b.raw), Int::is_all_ones);
    folded.or_else(|| absorbed(op, is_zero)).or_else(|| idempotent(op))
}

pub fn or(op: OpRef<'_>) -> Option<Folded> {
    let folded = integer(op, |a, b| Some(a.raw | b.raw), is_zero);
    folded.or_else(|| absorbed(op, Int::is_all_ones)).or_else(|| idempotent(op))
}

pub fn xor(op: OpRef<'_>) -> Option<Folded> {
    integer(op, |a, b| Some(a.raw ^ b.raw), is_zero).or_else(|| cancelling(op))
}

pub fn max(op: OpRef<'_>) -> Option<Folded> {
    let greater = |a: Int, b: Int| Some(if a.compare(b).is_ge() { a.raw } else { b.raw });
    integer(op, greater, |_| false).or_else(|| idempotent(op))
}

pub fn min(op: OpRef<'_>) -> Option<Folded> {
    let lesser = |a: Int, b: Int| Some(if a.compare(b).is_le() { a.raw } else { b.raw });
    integer(op, lesser, |_| false).or_else(|| idempotent(op))
}

/// Works at the top of 128 bits, where Rust's own arithmetic clamps.
fn saturate(
    [a, b]: [Int; 2],
    signed: fn(i128, i128) -> i128,
    unsigned: fn(u128, u128) -> u128,
) -> Option<u128> {
    let [x, y] = [a, b].map(|it| it.raw << (128 - a.bits));
    let top = if a.signed { signed(x as i128, y as i128) as u128 } else { unsigned(x, y) };
    Some(top >> (128 - a.bits))
}

pub fn add_sat(op: OpRef<'_>) -> Option<Folded> {
    integer(op, |a, b| saturate([a, b], i128::saturating_add, u128::saturating_add), is_zero)
}

pub fn sub_sat(op: OpRef<'_>) -> Option<Folded> {
    integer(op, |a, b| saturate([a, b], i128::saturating_sub, u128::saturating_sub), is_zero)
}

pub fn shift(op: OpRef<'_>) -> Option<Folded> {
    let [value, amount] = operands(op);
    let amount = Int::of(amount)?.raw;
    if amount == 0 {
        return same_as(value);
    }
    let value = Int::of(value).filter(|it| amount < it.bits.into())?;
    match (op.has(key::SHIFT_LEFT), value.signed) {
        (true, _) => gives_int(op, value.raw << amount),
        (_, true) => gives_int(op, (value.as_signed() >> amount) as u128),
        (_, false) => gives_int(op, value.raw >> amount),
    }
}

macro_rules! floats {
    ($($fold:ident |$a:ident, $b:ident| $compute:expr;)*) => {$(
        pub fn $fold(op: OpRef<'_>) -> Option<Folded> {
            let [lhs, rhs] = operands(op).map(|it| Float::of(it).filter(|it| it.is_ordinary()));
            let (lhs, rhs) = lhs.zip(rhs)?;
            let raw = in_format!(lhs.format, F => {
                let ($a, $b) = (F::from_bits(lhs.raw), F::from_bits(rhs.raw));
                $compute.value.to_bits()
            });
            gives_float(op, Float { raw, ..lhs })
        }
    )*};
}

floats! {
    fadd |a, b| a + b;
    fsub |a, b| a - b;
    fmul |a, b| a * b;
    fdiv |a, b| a / b;
    frem |a, b| a.c_fmod(b);
}
