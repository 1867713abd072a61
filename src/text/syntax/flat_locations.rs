//! Locations exactly as MLIR prints them, which can be half of a file. pest only accepts these and
//! does not say where their parts are: that would take five times as long, and the form fixes it.

use std::sync::LazyLock;

use memchr::memchr_iter;
use memchr::memmem::Finder;
use pest::Parser;

use super::grammar::{Grammar, Rule};
use crate::support::diag::Span;

/// The runs of whole lines in `source[span]` that each define one, in parts of about `size` bytes.
pub fn location_lines(source: &str, span: Span, size: usize) -> impl Iterator<Item = Span> {
    static START: LazyLock<Finder> = LazyLock::new(|| Finder::new("\n#loc"));
    let text = &source.as_bytes()[..span.end as usize];
    let mut from = (span.start as usize).saturating_sub(1);
    let candidates = std::iter::from_fn(move || {
        let start = from + START.find(&text[from..])? + 1;
        let is_candidate = |line: &Span| {
            let line = &text[line.range()];
            line.starts_with(b"#loc") && has_small_numbers(line)
        };
        let run = lines(text, Span::new(start, text.len())).take_while(is_candidate);
        let end = run.take_while(|line| line.start as usize - start < size).last();
        from = end.map_or(start, |line| line.end as usize - 1);
        Some(end.map(|line| Span::new(start, line.end as usize)))
    });
    let is_accepted =
        |run: &Span| Grammar::parse(Rule::location_lines, &source[run.range()]).is_ok();
    candidates.flatten().filter(is_accepted)
}

/// Each with its line break.
fn lines(text: &[u8], span: Span) -> impl Iterator<Item = Span> {
    let mut start = span.start;
    memchr_iter(b'\n', &text[span.range()]).map(move |offset| {
        let end = span.start + offset as u32 + 1;
        Span { start: std::mem::replace(&mut start, end), end }
    })
}

/// Whether the line and column that may end a location surely fit 32 bits, which is cheaper to ask
/// here than in the grammar.
pub fn has_small_numbers(location: &[u8]) -> bool {
    let tail = location.trim_ascii_end().iter().rev().take_while(|it| matches!(it, b')'..=b':'));
    tail.count() <= ":1234567:123)".len()
}

/// The name and the location of each definition in a [`Cut::LocationLines`](super::Cut).
pub fn definitions_in(source: &str, run: Span) -> impl Iterator<Item = (Span, Span)> {
    lines(source.as_bytes(), run).map(|line| {
        let name = alias_at(source, line.start);
        let end = line.start + source.as_bytes()[line.range()].trim_ascii_end().len() as u32;
        (name, Span { start: name.end + " = ".len() as u32, end })
    })
}

/// The aliases that such a location, or a [`Cut::Location`](super::Cut), uses.
pub fn aliases_in(source: &str, location: Span) -> impl Iterator<Item = Span> {
    let text = Some(&source.as_bytes()[location.range()]).filter(|it| !it.starts_with(b"loc(\""));
    let starts = text.unwrap_or_default().iter().zip(location.start..).filter(|it| *it.0 == b'#');
    starts.map(|(_, start)| alias_at(source, start))
}

fn alias_at(source: &str, start: u32) -> Span {
    let number = start + "#loc".len() as u32;
    let digits = source.as_bytes()[number as usize..].iter().take_while(|it| it.is_ascii_digit());
    Span { start, end: number + digits.count() as u32 }
}
