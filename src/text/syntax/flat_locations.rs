//! Locations exactly as MLIR prints them, which can be half of a file. Their form fixes where their
//! parts are, so the cutter takes them whole. Any other location stays in its stretch, for pest.

use std::sync::LazyLock;

use memchr::memchr_iter;
use memchr::memmem::Finder;

use super::tokens::{closed_string_end, digits_end};
use crate::support::diag::Span;

/// Longer runs of lines are split, so that threads can share out printing them.
const RUN_BYTES: usize = 16 << 10;

/// A position in text. Each method steps over what it names, if that is next.
#[derive(Clone, Copy)]
struct Cursor<'t>(&'t [u8], usize);

impl Cursor<'_> {
    #[inline]
    fn literal(self, text: &str) -> Option<Self> {
        self.0[self.1..].starts_with(text.as_bytes()).then_some(Self(self.0, self.1 + text.len()))
    }

    fn alias(self) -> Option<Self> {
        Some(Self(self.0, digits_end(self.0, self.literal("#loc")?.1)))
    }

    /// A colon, and a number that surely fits 32 bits.
    fn number(self) -> Option<Self> {
        let start = self.literal(":")?.1;
        Some(Self(self.0, digits_end(self.0, start))).filter(|it| (1..=9).contains(&(it.1 - start)))
    }

    fn place(self) -> Option<Self> {
        match self.0.get(self.1)? {
            b'"' => Self(self.0, closed_string_end(self.0, self.1)?).number()?.number(),
            b'f' => {
                let first = self.literal("fused[")?.alias();
                std::iter::successors(first, |it| it.literal(", ")?.alias()).last()?.literal("]")
            }
            b'c' => self.literal("callsite(")?.alias()?.literal(" at ")?.alias()?.literal(")"),
            _ => self.literal("unknown"),
        }
    }

    /// A whole line that defines an alias.
    fn definition(self) -> Option<Self> {
        let end = self.alias()?.literal(" = loc(")?.place()?;
        end.literal(")\n").or_else(|| end.literal(")\r\n"))
    }
}

/// The end of such a `loc(...)`, if one starts at `start`.
pub fn flat_location_end(bytes: &[u8], start: usize) -> Option<usize> {
    let inside = Cursor(bytes, start).literal("loc(")?;
    Some(inside.alias().or_else(|| inside.place())?.literal(")")?.1)
}

/// The runs of whole lines in `source[span]` that each define one.
pub fn location_lines(source: &str, span: Span) -> impl Iterator<Item = Span> {
    static START: LazyLock<Finder> = LazyLock::new(|| Finder::new("\n#loc"));
    let text = &source.as_bytes()[..span.end as usize];
    let mut from = (span.start as usize).saturating_sub(1);
    let runs = std::iter::from_fn(move || {
        let start = from + START.find(&text[from..])? + 1;
        let mut end = Cursor(text, start);
        while let Some(next) = end.definition().filter(|_| end.1 - start < RUN_BYTES) {
            end = next;
        }
        from = start.max(end.1 - 1);
        Some(Span::new(start, end.1))
    });
    runs.filter(|run| !run.is_empty())
}

/// Each with its line break.
fn lines(text: &[u8], span: Span) -> impl Iterator<Item = Span> {
    let mut start = span.start;
    memchr_iter(b'\n', &text[span.range()]).map(move |offset| {
        let end = span.start + offset as u32 + 1;
        Span { start: std::mem::replace(&mut start, end), end }
    })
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
    let text = &source.as_bytes()[..location.end as usize];
    let mut at = location.start as usize + "loc(".len();
    std::iter::from_fn(move || {
        // Only a file's name could hold a `#` that starts no alias.
        at += text[at..].iter().position(|it| matches!(it, b'#' | b'"'))?;
        let alias = (text[at] == b'#').then(|| alias_at(source, at as u32))?;
        at = alias.end as usize;
        Some(alias)
    })
}

fn alias_at(source: &str, start: u32) -> Span {
    Span::new(start as usize, digits_end(source.as_bytes(), start as usize + "#loc".len()))
}
