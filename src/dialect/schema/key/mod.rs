//! The keys of properties, as in `op.get(key::CALLEE)`. spec/ops.md says which ops have which.

mod control;
mod notation;
mod symbols;
mod values;

pub use self::control::*;
pub use self::symbols::*;
pub use self::values::*;
use crate::ir::AnyKey;

/// The lists that a dictionary writes as `array<i32: ...>`.
pub(crate) static DENSE: &[AnyKey] =
    &[OPERAND_SEGMENTS.any(), CASE_SEGMENTS.any(), OPERANDS_SEGMENTS.any(), ALLOCSIZE.any()];

/// Whether it holds the entries of a dictionary that the op's row does not know.
pub(crate) fn is_rest(key: AnyKey) -> bool {
    key == OTHER_ATTRIBUTES.any() || key == OTHER_PROPERTIES.any()
}

pub(crate) fn all() -> impl Iterator<Item = AnyKey> {
    [symbols::KEYS, values::KEYS, control::KEYS].into_iter().flatten().copied()
}
