//! The coarse pass: where the value names and locations are.

use memchr::memchr_iter;
use pest::{Parser, Token};

use super::comments::without_comments;
use super::flat_locations::{has_small_numbers, location_lines};
use super::grammar::{Grammar, Rule};
use crate::support::diag::Span;

#[derive(Clone, Copy)]
pub enum Cut {
    /// A value's name, or what lies between the other cuts. It may be empty.
    Text(Span),
    /// One that [`aliases_in`](super::aliases_in) reads.
    Location(Span),
    /// Lines that [`definitions_in`](super::definitions_in) reads.
    LocationLines(Span),
}

/// pest queues all its tokens before it returns any, so it is given text in chunks that keep the
/// queue in cache.
const CHUNK_BYTES: usize = 16 << 10;

/// Cuts `source[span]`, which starts at the start of a line, and reports the cuts in order.
pub fn outline(source: &str, span: Span, mut report: impl FnMut(Cut)) {
    let mut done = span.start;
    for run in location_lines(source, span, CHUNK_BYTES) {
        outline_code(source, Span { start: done, end: run.start }, &mut report);
        report(Cut::LocationLines(run));
        done = run.end;
    }
    outline_code(source, Span { start: done, ..span }, &mut report);
}

fn outline_code(source: &str, span: Span, report: &mut impl FnMut(Cut)) {
    let is_boundary = |line: &str| starts_value(line) || starts_alias(line);
    for chunk in split_before(source, span, CHUNK_BYTES, is_boundary) {
        let code = without_comments(source, chunk, |_| {});
        let pairs = Grammar::parse(Rule::outline, &code).expect("the outline accepts any text");
        let place = |start, end| Span::new(start, end).shifted(chunk.start);
        // Everything before `done` has been reported.
        let (mut done, mut start) = (0, 0);
        for token in pairs.tokens() {
            let (rule, end) = match token {
                Token::Start { rule: Rule::flat_place, .. } => continue,
                Token::Start { pos, .. } => {
                    start = pos.pos();
                    continue;
                }
                Token::End { rule, pos } => (rule, pos.pos()),
            };
            let is_value = rule == Rule::value;
            let is_location = rule == Rule::flat_location
                && ends_op(&code[done..start])
                && has_small_numbers(&code.as_bytes()[start..end]);
            if is_value || is_location {
                report(Cut::Text(place(done, start)));
                report(if is_value { Cut::Text } else { Cut::Location }(place(start, end)));
                done = end;
            }
        }
        report(Cut::Text(place(done, code.len())));
    }
}

/// Whether a location after `before` closes an op or argument. Otherwise it is inside an attribute,
/// or `loc(` is the end of a longer word.
fn ends_op(before: &str) -> bool {
    let joined = before.ends_with(|last: char| last.is_alphanumeric() || "_.$@".contains(last));
    !joined && !before.trim_ascii_end().ends_with(['=', '[', ',', '<', '(', '{'])
}

/// Whether a line starts with a value's name, where the outline would cut anyway.
pub fn starts_value(line: &str) -> bool {
    line.starts_with('%')
}

/// Whether a line starts with `!name =` or `#name =`.
pub fn starts_alias(text: &str) -> bool {
    // To word its error pest goes through all that it was given, so it gets only the line.
    let line = || text.lines().next().unwrap_or(text);
    text.starts_with(['!', '#']) && Grammar::parse(Rule::alias_start, line()).is_ok()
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
        let end = memchr_iter(b'\n', &text.as_bytes()[from..])
            .map(|offset| from + offset + 1)
            .find(|line| is_boundary(text[*line..].trim_start_matches([' ', '\t'])))
            .unwrap_or(text.len());
        (start < end).then(|| Span::new(std::mem::replace(&mut start, end), end))
    })
}
