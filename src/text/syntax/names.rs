//! Finds the names in some text, whether or not circlet knows or can read what stands around them.

use super::tokens::{line_end, name_end, string_end};
use crate::support::diag::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    /// Without the `#1` that may follow it.
    Value,
    Block,
    Symbol,
    Alias,
    /// A word or number, or the name of a dialect's type or attribute.
    Word,
    String,
    Comment,
}

/// The names in `source[span]`, which must not start inside a string or comment. A sigil that
/// nothing follows counts as a name.
pub fn tokens_in(source: &str, span: Span) -> impl Iterator<Item = (NameKind, Span)> {
    let (bytes, mut next) = (&source.as_bytes()[..span.end as usize], span.start as usize);
    std::iter::from_fn(move || {
        loop {
            let start = next;
            let end = || name_end(bytes, start + 1);
            let (kind, end) = match bytes[start..] {
                [] => return None,
                [b'/', b'/', ..] => (NameKind::Comment, line_end(bytes, start)),
                [b'"', ..] => (NameKind::String, string_end(bytes, start)),
                [b'@', b'"', ..] => (NameKind::Symbol, string_end(bytes, start + 1)),
                [b'@', ..] => (NameKind::Symbol, end()),
                [b'%', ..] => (NameKind::Value, end()),
                [b'^', ..] => (NameKind::Block, end()),
                [b'!' | b'#', ..] if !bytes[start..end()].contains(&b'.') => {
                    (NameKind::Alias, end())
                }
                [b'!' | b'#' | b'_' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z', ..] => {
                    (NameKind::Word, end())
                }
                _ => {
                    next += 1;
                    continue;
                }
            };
            next = end;
            return Some((kind, Span::new(start, end)));
        }
    })
}
