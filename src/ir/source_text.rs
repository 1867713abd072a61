//! The text that a module was read from.

use std::borrow::Borrow;
use std::ops::{Deref, Range};
use std::sync::Arc;

/// Text for a module to own. A `String` becomes one without being copied, and clones and parts of it
/// share the bytes.
#[derive(Clone, Debug, Default)]
pub struct SourceText {
    whole: Arc<String>,
    range: Range<usize>,
}

impl SourceText {
    /// A part of the text. Panics where slicing a `str` would.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let start = self.range.start + range.start;
        Self { whole: self.whole.clone(), range: start..start + self[range].len() }
    }
}

impl Deref for SourceText {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.whole[self.range.clone()]
    }
}

impl From<String> for SourceText {
    fn from(text: String) -> Self {
        Self { range: 0..text.len(), whole: Arc::new(text) }
    }
}

impl<T: AsRef<str> + ?Sized> From<&T> for SourceText {
    fn from(text: &T) -> Self {
        text.as_ref().to_owned().into()
    }
}

impl From<&SourceText> for SourceText {
    fn from(text: &SourceText) -> Self {
        text.clone()
    }
}

impl Borrow<str> for SourceText {
    fn borrow(&self) -> &str {
        self
    }
}
