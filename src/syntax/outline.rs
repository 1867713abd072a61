//! The coarse pass: where the value names and locations are.

use std::sync::LazyLock;

use memchr::memchr_iter;
use memchr::memmem::Finder;
use pest::{Parser, Token};

use super::comments::without_comments;
use super::grammar::{Grammar, Rule};
use crate::diag::Span;

#[derive(Clone, Copy)]
pub struct Cut {
    pub kind: CutKind,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CutKind {
    /// A value's name, or what lies between the other cuts. It may be empty.
    Text,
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
    let mut done = span.start;
    for run in location_lines(source, span) {
        outline_code(source, Span { start: done, end: run.start }, &mut report);
        cut_definitions(source, run, &mut report);
        done = run.end;
    }
    outline_code(source, Span { start: done, ..span }, &mut report);
}

/// The runs of lines that each define a location as MLIR prints it, which can be half of a file.
/// pest need only accept those and not say where their parts are, which takes a fifth of the time.
fn location_lines(source: &str, span: Span) -> impl Iterator<Item = Span> {
    static START: LazyLock<Finder> = LazyLock::new(|| Finder::new("\n#loc"));
    let text = &source.as_bytes()[..span.end as usize];
    let mut end = span.start as usize;
    let candidates = std::iter::from_fn(move || {
        let from = end.saturating_sub(1);
        let start = from + START.find(&text[from..])? + 1;
        end = memchr_iter(b'\n', &text[start..])
            .map(|offset| start + offset + 1)
            .find(|line| line - start > CHUNK_BYTES || !text[*line..].starts_with(b"#loc"))?;
        Some(Span::new(start, end))
    });
    candidates.filter(|run| Grammar::parse(Rule::location_lines, &source[run.range()]).is_ok())
}

fn cut_definitions(source: &str, run: Span, report: &mut impl FnMut(Cut)) {
    let (text, mut start) = (source.as_bytes(), run.start as usize);
    for end in memchr_iter(b'\n', &text[run.range()]).map(|at| run.start as usize + at) {
        let line = text[start..end].trim_ascii_end();
        if has_small_numbers(line) {
            let name = start + line.iter().take_while(|it| **it != b' ').count();
            report(Cut { kind: CutKind::LocationName, span: Span::new(start, name) });
            cut_location(source, Span::new(name + " = ".len(), start + line.len()), report);
        } else {
            report(Cut { kind: CutKind::Text, span: Span::new(start, end) });
        }
        start = end + 1;
    }
}

/// Whether the line and column that may end a location surely fit 32 bits. It is cheaper to ask
/// here than in the grammar.
fn has_small_numbers(location: &[u8]) -> bool {
    location.iter().rev().take_while(|it| matches!(it, b')'..=b':')).count()
        <= ":1234567:123)".len()
}

/// Reports a `flat_location`. Outside a string, each `#` in one starts an alias.
fn cut_location(source: &str, span: Span, report: &mut impl FnMut(Cut)) {
    let text = &source.as_bytes()[span.range()];
    if !text.starts_with(b"loc(\"") {
        for start in (0..text.len()).filter(|at| text[*at] == b'#') {
            let name = text[start + 1..].iter().take_while(|it| it.is_ascii_alphanumeric());
            let alias = Span::new(start, start + 1 + name.count()).shifted(span.start);
            report(Cut { kind: CutKind::LocationUse, span: alias });
        }
    }
    report(Cut { kind: CutKind::Location, span });
}

fn outline_code(source: &str, span: Span, report: &mut impl FnMut(Cut)) {
    let is_boundary = |line: &str| line.starts_with('%') || starts_alias(line);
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
            let is_value = rule == Rule::value_cut;
            let is_location = rule == Rule::flat_location
                && ends_op(&code[done..start])
                && has_small_numbers(code[start..end].as_bytes());
            if is_value || is_location {
                report(Cut { kind: CutKind::Text, span: place(done, start) });
                match is_value {
                    true => report(Cut { kind: CutKind::Text, span: place(start, end) }),
                    false => cut_location(source, place(start, end), report),
                }
                done = end;
            }
        }
        report(Cut { kind: CutKind::Text, span: place(done, code.len()) });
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
        let end = memchr_iter(b'\n', &text.as_bytes()[from..])
            .map(|offset| from + offset + 1)
            .find(|line| is_boundary(text[*line..].trim_start_matches([' ', '\t'])))
            .unwrap_or(text.len());
        (start < end).then(|| Span::new(std::mem::replace(&mut start, end), end))
    })
}
