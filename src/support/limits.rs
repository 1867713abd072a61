//! The stated limits, and the stack that input at those limits needs.

/// Spans are 32 bits.
pub const MAX_INPUT_BYTES: usize = u32::MAX as usize;

/// The deepest nesting of types, attributes, locations or regions.
pub const MAX_NESTING: usize = 2048;

/// Runs one level of a recursion whose depth the input decides, on more stack if little is left.
/// This keeps every caller's thread safe, whatever size its stack was given.
pub(crate) fn recurse<R>(level: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(256 << 10, 4 << 20, level)
}
