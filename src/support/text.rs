//! Output text.

use std::{fmt, io};

/// The text that a command produces. It is kept in the pieces that threads wrote, since joining
/// them would copy it all. `to_string` joins them.
#[derive(Clone, Debug, Default)]
pub struct Text(Vec<String>);

/// Pieces this small fit the room that freed IR leaves, so the output needs little new memory.
const PIECE_BYTES: usize = 8 << 10;

impl Text {
    pub(crate) fn in_pieces(mut rest: &str) -> Self {
        let mut pieces = Vec::with_capacity(rest.len() / PIECE_BYTES + 1);
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
            pieces.push(piece.to_owned());
        }
        Self(pieces)
    }

    pub(crate) fn join(texts: impl IntoIterator<Item = Self>) -> Self {
        Self(texts.into_iter().flat_map(|text| text.0).collect())
    }

    /// Moves the line breaks at the start to the end, as one.
    pub(crate) fn end_lines(&mut self) {
        if let Some(first) = self.0.first_mut() {
            first.drain(..first.len() - first.trim_start_matches('\n').len());
            self.0.push("\n".into());
        }
    }

    /// Writes the whole text.
    pub fn write_to(&self, out: &mut impl io::Write) -> io::Result<()> {
        self.0.iter().try_for_each(|piece| out.write_all(piece.as_bytes()))
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self(vec![text])
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|piece| f.write_str(piece))
    }
}
