//! The coarse pass: where the value names and locations are.

use pest::{Parser, Token};

use super::tree::{Grammar, Rule};
use crate::diag::Span;

#[derive(Clone, Copy)]
pub struct Cut {
    pub kind: CutKind,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CutKind {
    /// What lies between the other cuts.
    Text,
    Value,
    Location,
    /// `#name` in `#name = loc(...)`. The location is the next cut.
    LocationName,
    /// `#name` inside the location that is the next cut.
    LocationUse,
}

/// pest queues all its tokens before it returns any, so it is given text in chunks that keep the
/// queue in cache.
const CHUNK_BYTES: usize = 16 << 10;

/// Cuts `source[span]`, which starts at the start of a line, and reports the cuts in order.
pub fn outline(source: &str, span: Span, mut report: impl FnMut(Cut)) {
    let is_boundary = |line: &str| line.starts_with('%') || starts_alias(line);
    for chunk in split_before(source, span, CHUNK_BYTES, is_boundary) {
        outline_chunk(&source[chunk.range()], |kind, start, end| {
            report(Cut { kind, span: Span::new(start, end).shifted(chunk.start) });
        });
    }
}

fn outline_chunk(text: &str, mut report: impl FnMut(CutKind, usize, usize)) {
    let pairs = Grammar::parse(Rule::outline, text).expect("the outline accepts any text");
    // Everything before `done` has been reported.
    let mut done = 0;
    let (mut start, mut inner_start) = (0, 0);
    // The rule being cut out, unless it is left in its slice.
    let mut open = None;
    for token in pairs.tokens() {
        match token {
            Token::Start { rule: Rule::location_alias, pos } => inner_start = pos.pos(),
            Token::Start { rule: Rule::outline | Rule::string, .. } => {}
            Token::Start { rule, pos } => {
                start = pos.pos();
                if open.is_none() && (rule == Rule::value || ends_op(&text[done..start])) {
                    open = Some(rule);
                    if done < start {
                        report(CutKind::Text, done, start);
                    }
                }
            }
            Token::End { rule, pos } if open.is_some() => {
                let end = pos.pos();
                match rule {
                    Rule::value => report(CutKind::Value, start, end),
                    Rule::location_alias if inner_start == start => {
                        report(CutKind::LocationName, start, end);
                    }
                    Rule::location_alias => report(CutKind::LocationUse, inner_start, end),
                    Rule::alias_location => {
                        report(CutKind::LocationUse, start + "loc(".len(), end - 1);
                        report(CutKind::Location, start, end);
                    }
                    Rule::flat_location | Rule::file_location => {
                        report(CutKind::Location, start, end)
                    }
                    _ => {}
                }
                if open == Some(rule) {
                    (open, done) = (None, end);
                }
            }
            Token::End { .. } => {}
        }
    }
    if done < text.len() {
        report(CutKind::Text, done, text.len());
    }
}

/// Whether a location after `before` closes an op or argument. Otherwise it is inside an attribute,
/// or `loc(` is the end of a longer word.
fn ends_op(before: &str) -> bool {
    let joined = before.ends_with(|last: char| last.is_alphanumeric() || "_.$@".contains(last));
    !joined && !before.trim_ascii_end().ends_with(['=', '[', ',', '<', '(', '{'])
}

/// Whether a line starts with `!name =` or `#name =`.
pub fn starts_alias(line: &str) -> bool {
    line.starts_with(['!', '#']) && Grammar::parse(Rule::alias_start, line).is_ok()
}

/// Splits `source[span]` into parts of at least `size` bytes, each time before a line that
/// `is_boundary` accepts. No token spans a line break, so parts can be read on their own.
pub fn split_before(
    source: &str,
    span: Span,
    size: usize,
    is_boundary: impl Fn(&str) -> bool,
) -> impl Iterator<Item = Span> {
    let text = &source[..span.end as usize];
    let mut start = span.start as usize;
    std::iter::from_fn(move || {
        let from = (start + size).min(text.len());
        let end = memchr::memchr_iter(b'\n', &text.as_bytes()[from..])
            .map(|offset| from + offset + 1)
            .find(|line| is_boundary(text[*line..].trim_start_matches([' ', '\t'])))
            .unwrap_or(text.len());
        (start < end).then(|| Span::new(std::mem::replace(&mut start, end), end))
    })
}
