//! Arithmetic on integers of a fixed width.

use num_bigint::BigInt;

/// `value` modulo `2^bits`, in the range of a signed or unsigned integer that wide.
pub fn wrap(value: &BigInt, bits: u32, signed: bool) -> BigInt {
    if value.bits() < u64::from(bits) && (signed || *value >= BigInt::ZERO) {
        return value.clone();
    }
    let modulus = BigInt::from(1) << bits;
    let low: BigInt = value & (&modulus - 1);
    if signed && low.bit(u64::from(bits) - 1) { low - modulus } else { low }
}
