//! Between byte offsets and the protocol's lines and characters.

use std::ops::Range;

use ls_types::Position;

/// What a position's character counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16,
}

pub struct Lines {
    starts: Vec<usize>,
    /// Whether a character is a byte, because of the encoding or of the text.
    counts_bytes: bool,
}

impl Lines {
    pub fn new(text: &str, encoding: Encoding) -> Self {
        let bytes = text.as_bytes();
        let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes)
            .filter(|at| !bytes[*at..].starts_with(b"\r\n"));
        let starts = [0].into_iter().chain(breaks.map(|at| at + 1)).collect();
        Self { starts, counts_bytes: encoding == Encoding::Utf8 || text.is_ascii() }
    }

    /// Without its line break.
    fn line(&self, text: &str, number: usize) -> Range<usize> {
        let [start, end] =
            [number, number + 1].map(|it| self.starts.get(it).copied().unwrap_or(text.len()));
        start..start + text[start..end].trim_end_matches(['\n', '\r']).len()
    }

    /// A position past the end of its line, or of the text, counts as that end.
    pub fn offset(&self, text: &str, position: Position) -> usize {
        let (line, wanted) = (self.line(text, position.line as usize), position.character as usize);
        if self.counts_bytes {
            return text.floor_char_boundary(line.start + wanted).min(line.end);
        }
        let mut units = 0;
        let past = text[line.clone()].char_indices().find(|(_, it)| {
            units += it.len_utf16();
            units > wanted
        });
        past.map_or(line.end, |(at, _)| line.start + at)
    }

    pub fn position(&self, text: &str, offset: usize) -> Position {
        let line = self.starts.partition_point(|start| *start <= offset) - 1;
        let before = &text[self.starts[line]..text.floor_char_boundary(offset)];
        let character =
            if self.counts_bytes { before.len() } else { before.encode_utf16().count() };
        Position::new(line as u32, character as u32)
    }
}
