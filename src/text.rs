//! Output text.

use std::{fmt, io};

/// The text that a command produces. It is kept in the pieces that threads wrote, since joining
/// them would copy it all. `to_string` joins them.
#[derive(Clone, Debug, Default)]
pub struct Text(pub(crate) Vec<String>);

impl Text {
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
