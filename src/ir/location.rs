//! Where in the source an op came from.

use super::{Context, Name, OpRef, Opcode, Source, Spelling, ValueRef};
use crate::support::diag::Span;

/// An op's or argument's `loc(...)`: absent, a span of the input that is read when asked, or built.
/// Bodies store the span inside it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location(pub(crate) Span);

/// A location with its module's context, through which it can be read.
#[derive(Clone, Copy)]
pub struct LocationRef<'m> {
    pub(crate) context: &'m Context,
    id: Location,
}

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

impl<'m> LocationRef<'m> {
    /// What names it to an [`Editor`](crate::Editor) of its module.
    pub fn id(self) -> Location {
        self.id
    }

    /// Whether there is none. `loc(unknown)` is one, though it has no frames.
    pub fn is_absent(self) -> bool {
        self.id.is_absent()
    }

    pub(crate) fn text(self) -> &'m str {
        self.context.location_text(self.id)
    }
}

impl Context {
    /// Views one of this module's locations.
    pub fn location(&self, id: Location) -> LocationRef<'_> {
        LocationRef { context: self, id }
    }

    /// What a `#name` stands for. Absent if it is not defined.
    pub(crate) fn location_alias(&self, name: &str) -> LocationRef<'_> {
        self.location(Location(self.location_aliases.get(name).unwrap_or_default()))
    }

    /// A location with this text, which starts with `loc(`.
    pub(crate) fn built_location(&self, text: &str) -> Location {
        Location(Span { start: BUILT, end: self.name(text).index() as u32 })
    }

    /// Its `loc(...)`, which may hold comments. Empty if it is absent.
    pub(crate) fn location_text(&self, location: Location) -> &str {
        match location.written() {
            Some(span) => self.source.get(span.range()).unwrap_or_default(),
            None => self
                .checked_name(Name::from_index(location.0.end as usize))
                .filter(|text| text.starts_with("loc("))
                .unwrap_or_default(),
        }
    }
}

impl<'m> OpRef<'m> {
    /// Where in the source it came from.
    pub fn location(self) -> LocationRef<'m> {
        self.context.location(Location(self.data.location))
    }

    /// A closing `cir.yield` that the text leaves out is neither in the source nor in the CIR file.
    pub(crate) fn is_on_no_line(self) -> bool {
        self.is(Opcode::Yield)
            && self.data.spelling == Spelling::Implied
            && self.location().is_absent()
    }
}

impl<'m> ValueRef<'m> {
    /// Its own location if it is an argument, and otherwise its op's.
    pub fn location(self) -> LocationRef<'m> {
        let span = match self.data().source {
            Source::Result(op) => Some(self.body.ops[op].location),
            Source::Argument(block) => {
                let mut args = self.body.blocks[block].args.iter();
                args.find(|it| it.value == self.id).map(|it| it.location)
            }
            Source::Unknown | Source::Erased => None,
        };
        self.context.location(Location(span.unwrap_or_default()))
    }
}
