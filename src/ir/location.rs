//! Where in the source an op came from.

use super::{Context, Name, OpRef};
use crate::support::diag::Span;

/// An op's or argument's `loc(...)`: absent, a span of the input that is read when asked, or built.
/// Bodies store the span inside it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location(pub(crate) Span);

/// No input is this long, so a span that starts here ends at the index of a built location.
const BUILT: u32 = u32::MAX;

impl Location {
    /// Whether there is none.
    pub fn is_absent(self) -> bool {
        self.0.start == self.0.end
    }

    /// Where the input has it, unless it was built.
    pub(crate) fn written(self) -> Option<Span> {
        Some(self.0).filter(|span| span.start != BUILT)
    }
}

impl Context {
    /// A location with this text, which starts with `loc(`.
    pub(crate) fn built_location(&self, text: &str) -> Location {
        Location(Span { start: BUILT, end: self.name(text).index() as u32 })
    }

    /// Its `loc(...)`, which may hold comments. Empty if it is absent.
    pub(crate) fn location_text(&self, location: Location) -> &str {
        match location.written() {
            Some(span) => self.text(span),
            None => &self[Name::from_index(location.0.end as usize)],
        }
    }
}

impl OpRef<'_> {
    /// Where in the source it came from.
    pub fn location(self) -> Location {
        Location(self.data.location)
    }
}
