//! Pairs brackets. Those in strings do not count, and neither does the head of an arrow.

use memchr::memchr;
use smallvec::SmallVec;

use super::tokens::{ByteSet, closed_string_end, string_end};
use crate::support::diag::{Diagnostic, Result, Span};
use crate::support::limits::MAX_NESTING;

/// Just after the bracket that closes the one at `open`, or else where the search gave up.
pub fn closing(bytes: &[u8], open: usize) -> Result<usize, usize> {
    static MARKS: ByteSet = ByteSet::of(b"<>()[]{}\"");
    let (mut wanted, mut at) = (SmallVec::<[u8; 16]>::new(), open);
    while let Some(mark) = MARKS.find(bytes, at) {
        at = mark + 1;
        match bytes[mark] {
            b'(' => wanted.push(b')'),
            byte @ (b'<' | b'[' | b'{') => wanted.push(byte + 2),
            b'"' => at = closed_string_end(bytes, mark).ok_or(at)?,
            b'>' if bytes[mark - 1] == b'-' => {}
            byte if wanted.pop() != Some(byte) => return Err(at),
            _ if wanted.is_empty() => return Ok(at),
            _ => {}
        }
    }
    Err(bytes.len())
}

/// Text may open regions up to the limit and then hold an attribute and a type that each nest up to
/// it. The exact limits are checked later; this one only keeps pest on its stack.
const MAX_BRACKETS: usize = 4 * MAX_NESTING;

/// Brackets are counted this many bytes at a time, which is much quicker than pairing them.
const CHUNK: usize = 64;

/// At least the deepest nesting of brackets in `text`, which starts at `offset` in the input.
pub fn bracket_depth(text: &str, offset: u32) -> Result<usize> {
    let bytes = text.as_bytes();
    if bytes.len() <= 4 * CHUNK {
        return Ok(bytes.len());
    }
    let is_opener = |byte: &u8| matches!(byte, b'<' | b'(' | b'[' | b'{');
    let (mut depth, mut deepest, mut at) = (0usize, 0, 0);
    while at < bytes.len() {
        let quote = memchr(b'"', &bytes[at..]).map_or(bytes.len(), |it| at + it);
        for start in (at..quote).step_by(CHUNK) {
            let chunk = &bytes[start..quote.min(start + CHUNK)];
            let pairs = chunk.iter().zip(&bytes[start + 1..]);
            let arrows: u8 = pairs.map(|(a, b)| u8::from((*a == b'-') & (*b == b'>'))).sum();
            let opens: u8 = chunk.iter().map(|it| u8::from(is_opener(it))).sum();
            let closes = chunk.iter().map(|it| u8::from(matches!(it, b'>' | b')' | b']' | b'}')));
            depth += usize::from(opens);
            if depth > MAX_BRACKETS {
                let last = start + chunk.iter().rposition(is_opener).unwrap_or(0);
                let span = Span::new(last, last + 1).shifted(offset);
                return Err(Diagnostic::too_deep(span, "brackets"));
            }
            deepest = deepest.max(depth);
            depth = (depth + usize::from(arrows)).saturating_sub(closes.sum::<u8>().into());
        }
        at = if quote < bytes.len() { string_end(bytes, quote) } else { quote };
    }
    // A chunk may close brackets that were never opened before it opens its own.
    Ok(deepest + CHUNK)
}
