//! From byte offsets to lines and columns.

use std::ops::Range;
use std::sync::OnceLock;

use serde::Serialize;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Characters are counted in blocks of this many bytes, so that a column costs little even when the
/// whole file is one line.
const BLOCK: usize = 128;

/// A named input. Making one costs nothing: it is indexed when a position is first asked for.
#[derive(Debug)]
pub struct Source<'s> {
    pub(super) name: &'s str,
    pub(super) text: &'s str,
    lines_before: usize,
    index: OnceLock<Index>,
}

/// A place as an editor names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Position {
    /// The first line is 1.
    pub line: usize,
    /// In characters. The first column is 1.
    pub column: usize,
}

#[derive(Debug)]
struct Index {
    line_starts: Vec<usize>,
    characters_before_block: Vec<usize>,
}

impl<'s> Source<'s> {
    /// The `text` that diagnostics point into, and the `name` that they show for it.
    pub fn new(name: &'s str, text: &'s str) -> Self {
        Self { name, text, lines_before: 0, index: OnceLock::new() }
    }

    /// A part of a file, whose positions count the lines above it.
    pub(crate) fn part(name: &'s str, text: &'s str, lines_before: usize) -> Self {
        Self { lines_before, ..Self::new(name, text) }
    }

    pub(crate) fn name(&self) -> &'s str {
        self.name
    }

    /// The line and column of a byte offset.
    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_at(offset);
        let start = self.line(line).start;
        let offset = self.boundary(offset).max(start);
        Position {
            line: self.lines_before + line,
            column: self.characters_before(offset) - self.characters_before(start) + 1,
        }
    }

    pub(crate) fn line_at(&self, offset: u32) -> usize {
        self.index().line_starts.partition_point(|&start| start <= offset as usize).max(1)
    }

    /// The bytes of a line, without its line break.
    pub(super) fn line(&self, number: usize) -> Range<usize> {
        let starts = &self.index().line_starts;
        let start = starts[number - 1];
        let end = starts.get(number).map_or(self.text.len(), |next| next - 1);
        start..end - usize::from(self.text[start..end].ends_with('\r'))
    }

    /// The nearest offset at which the text can be sliced.
    pub(super) fn boundary(&self, offset: u32) -> usize {
        self.text.floor_char_boundary(offset as usize)
    }

    fn characters_before(&self, offset: usize) -> usize {
        let block = offset / BLOCK;
        self.index().characters_before_block[block]
            + characters(&self.text.as_bytes()[block * BLOCK..offset])
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let first =
                if self.text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
            let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes);
            let later = breaks.filter(|at| !bytes[*at..].starts_with(b"\r\n")).map(|at| at + 1);
            let totals = bytes.chunks(BLOCK).scan(0, |total, block| {
                *total += characters(block);
                Some(*total)
            });
            Index {
                line_starts: std::iter::once(first).chain(later).collect(),
                characters_before_block: std::iter::once(0).chain(totals).collect(),
            }
        })
    }
}

/// How many UTF-8 characters start in `bytes`.
fn characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
}
