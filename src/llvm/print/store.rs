//! Where text waits until the whole module is printed: in memory, or in the caller's spool.

use std::borrow::Cow;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::draft::{GAP_START, LONGEST_GAP};

/// Text is read back in pieces of about this size at most.
const PIECE_BYTES: usize = 120 << 10;

pub trait Spool: Read + Write + Seek + Send {}

impl<T: Read + Write + Seek + Send> Spool for T {}

pub struct Store(Option<Mutex<Spooling>>);

struct Spooling {
    spool: Box<dyn Spool>,
    /// Where the next piece goes. `None` once writing has failed.
    end: Option<u64>,
}

/// Some text that does not end inside a gap.
pub enum Stored {
    InMemory(String),
    Spooled { start: u64, length: usize },
}

impl Store {
    pub fn new(spool: Option<Box<dyn Spool>>) -> Self {
        Self(
            spool
                .map(|mut spool| Mutex::new(Spooling { end: spool.stream_position().ok(), spool })),
        )
    }

    pub fn has_spool(&self) -> bool {
        self.0.is_some()
    }

    fn lock(&self) -> Option<MutexGuard<'_, Spooling>> {
        Some(self.0.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// What the spool does not take stays in memory.
    pub fn keep(&self, mut text: String) -> Vec<Stored> {
        if text.is_empty() {
            return Vec::new();
        }
        let Some(mut start) = self.lock().and_then(|mut it| it.append(&text)) else {
            text.shrink_to_fit();
            return vec![Stored::InMemory(text)];
        };
        let (mut pieces, mut rest) = (Vec::new(), &*text);
        while !rest.is_empty() {
            let length = first_piece(rest);
            pieces.push(Stored::Spooled { start, length });
            (start, rest) = (start + length as u64, &rest[length..]);
        }
        pieces
    }

    pub fn read<'t>(&self, stored: &'t Stored) -> io::Result<Cow<'t, str>> {
        let (start, length) = match stored {
            Stored::InMemory(text) => return Ok(text.into()),
            Stored::Spooled { start, length } => (*start, *length),
        };
        let mut bytes = vec![0; length];
        {
            let spool = &mut self.lock().expect("something was spooled").spool;
            spool.seek(SeekFrom::Start(start))?;
            spool.read_exact(&mut bytes)?;
        }
        String::from_utf8(bytes).map(Cow::Owned).map_err(io::Error::other)
    }
}

impl Spooling {
    /// Gives the offset of the text.
    fn append(&mut self, text: &str) -> Option<u64> {
        let start = self.end.take()?;
        self.spool.write_all(text.as_bytes()).and_then(|()| self.spool.flush()).ok()?;
        self.end = Some(start + text.len() as u64);
        Some(start)
    }
}

/// The length of the piece that `text` starts with.
fn first_piece(text: &str) -> usize {
    if text.len() <= PIECE_BYTES {
        return text.len();
    }
    let [early, end] =
        [PIECE_BYTES - LONGEST_GAP, PIECE_BYTES].map(|it| text.floor_char_boundary(it));
    text[early..end].find(GAP_START).map_or(end, |gap| early + gap)
}
