//! Bounds how deep pest recurses, before it does.

use crate::support::diag::{Diagnostic, Result, Span};
use crate::support::limits::MAX_NESTING;

/// A slice may open regions up to the limit and then hold an attribute and a type that each nest
/// up to it. The exact limits are checked later; this one only keeps pest on its stack.
const MAX_BRACKETS: usize = 4 * MAX_NESTING;

pub const STACK_PER_BRACKET: usize = if cfg!(debug_assertions) { 24 << 10 } else { 4 << 10 };

/// At least the deepest nesting of brackets in `text`, which starts at `offset` in the input.
pub fn bracket_depth(text: &str, offset: u32) -> Result<usize> {
    // Counting is much quicker than pairing, and nearly always enough.
    const FEW: usize = 128;
    let opens = |byte: &u8| u8::from(matches!(byte, b'<' | b'(' | b'[' | b'{'));
    let in_chunk = |chunk: &[u8]| usize::from(chunk.iter().map(opens).sum::<u8>());
    let count = text.as_bytes().chunks(128).map(in_chunk).sum();
    if count <= FEW {
        return Ok(count);
    }
    let (mut depth, mut deepest) = (0usize, 0);
    let mut bytes = text.bytes().enumerate().peekable();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'<' | b'(' | b'[' | b'{' if depth == MAX_BRACKETS => {
                return Err(Diagnostic::too_deep(
                    Span::new(at, at + 1).shifted(offset),
                    "brackets",
                ));
            }
            b'<' | b'(' | b'[' | b'{' => {
                depth += 1;
                deepest = deepest.max(depth);
            }
            b'>' | b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            b'-' => drop(bytes.next_if(|(_, next)| *next == b'>')),
            b'"' => {
                while let Some((_, b'\\')) =
                    bytes.find(|(_, it)| matches!(it, b'"' | b'\\' | b'\n'))
                {
                    bytes.next();
                }
            }
            _ => {}
        }
    }
    Ok(deepest)
}
