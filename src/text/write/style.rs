//! What the options ask of a module that is written wholly from its meaning.

use super::plan::is_plain_yield;
use crate::ir::{Era, OpRef, RegionRef, Spelling, TypeId};

#[derive(Clone, Copy)]
pub struct Style {
    pub era: Era,
    pub generic: bool,
    pub canonical: bool,
    pub self_refs: bool,
}

impl Style {
    /// Whether the op's meaning is too little known to write it from.
    pub fn replays(self, op: OpRef<'_>) -> bool {
        match op.data.spelling {
            Spelling::Verbatim => true,
            Spelling::Generic | Spelling::Custom(..) => !op.is_known() || !has_known_types(op),
            _ => false,
        }
    }

    /// Whether an op is left out where its parent's template allows. Only the canonical form gives
    /// up a location for that.
    pub fn may_omit(self, op: OpRef<'_>, region: RegionRef<'_>) -> bool {
        !self.generic && is_plain_yield(op, region) && (self.canonical || op.location().is_absent())
    }
}

/// The generic form spells every type, which an unknown op or attribute may not have given.
pub fn has_known_types(op: OpRef<'_>) -> bool {
    op.all_operands().chain(op.results()).all(|value| value.ty != TypeId::UNDETERMINED)
}
