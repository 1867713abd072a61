//! Output text.

use std::sync::Arc;
use std::{fmt, io};

/// The text that a command produces. It is kept in the pieces that threads wrote, since joining
/// them would copy it all. `to_string` joins them.
#[derive(Clone, Default)]
pub struct Text(Vec<Piece>);

/// Takes some text, and says whether it wants more.
pub type Sink<'s> = &'s mut dyn FnMut(&str) -> fmt::Result;

#[derive(Clone)]
enum Piece {
    Made(String),
    /// It is made each time that it is written, and never held whole.
    Promised(Arc<dyn Fn(Sink<'_>) -> fmt::Result + Send + Sync + std::panic::RefUnwindSafe>),
}

/// Pieces this small fit the room that freed IR leaves, so the output needs little new memory.
const PIECE_BYTES: usize = 8 << 10;

impl Text {
    pub(crate) fn in_pieces(text: &str) -> Self {
        let mut pieces = Self(Vec::with_capacity(text.len() / PIECE_BYTES + 1));
        pieces.push(text);
        pieces
    }

    pub(crate) fn push(&mut self, mut rest: &str) {
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
            self.0.push(Piece::Made(piece.to_owned()));
        }
    }

    pub(crate) fn promised(make: impl Fn(Sink<'_>) -> fmt::Result + Send + Sync + 'static) -> Self {
        // It only reads, so a panic can leave nothing half changed.
        let make = std::panic::AssertUnwindSafe(make);
        Self(vec![Piece::Promised(Arc::new(move |sink| (*make)(sink)))])
    }

    pub(crate) fn join(texts: impl IntoIterator<Item = Self>) -> Self {
        Self(texts.into_iter().flat_map(|text| text.0).collect())
    }

    fn pour(&self, sink: Sink<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|piece| match piece {
            Piece::Made(text) => sink(text),
            Piece::Promised(make) => make(sink),
        })
    }

    /// Writes the whole text.
    pub fn write_to(&self, out: &mut impl io::Write) -> io::Result<()> {
        let mut written = Ok(());
        let poured = self.pour(&mut |text| {
            written = out.write_all(text.as_bytes());
            written.as_ref().copied().or(Err(fmt::Error))
        });
        written.and(poured.map_err(|_| io::Error::other("the text cannot be read back")))
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self(vec![Piece::Made(text)])
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pour(&mut |text| f.write_str(text))
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_string().fmt(f)
    }
}
