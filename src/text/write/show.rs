//! `Display` and `Debug` for the views of the IR.

use std::fmt::{Debug, Display, Formatter, Result};

use super::shared::Shared;
use super::writer::Writer;
use crate::ir::{BlockRef, EdgeRef, OpRef, RegionRef, UseRef, ValueRef};
use crate::support::diag::Span;

/// The op with its regions and location, as [`print`](crate::print) would write it, but without comments.
impl Display for OpRef<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        // What the parser made of an older structure has no spelling of its own.
        let era = (!self.body.retired.is_empty()).then_some(self.context.era);
        let shared = Shared { era, ..Shared::new(self.context) };
        let mut writer = Writer::new(&shared, Span::default(), 0);
        writer.op_alone(*self);
        f.pad(writer.text.trim_start())
    }
}

impl Debug for OpRef<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        Display::fmt(self, f)
    }
}

impl Debug for ValueRef<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self.name() {
            "" => write!(f, "{:?} : {}", self.id(), self.ty()),
            name => write!(f, "{name} : {}", self.ty()),
        }
    }
}

impl Debug for BlockRef<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self.label() {
            Some(label) => f.write_str(label),
            None => self.id().fmt(f),
        }
    }
}

impl Debug for RegionRef<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "region {} of `{}`", self.index(), self.op().name())
    }
}

impl Debug for EdgeRef<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.block().fmt(f)?;
        f.debug_list().entries(self.args()).finish()
    }
}

impl Debug for UseRef<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "operand {} of `{}`", self.index, self.op.name())
    }
}
