//! The steps from a record to a part of it.

use crate::ir::TypeId;

/// From a record or an array to a part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub container: TypeId,
    pub part: Part,
    /// From the start of the container. 0 for an index that is not known.
    pub offset: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Member(usize),
    /// A member that an op has shown to be a base class.
    Base(usize),
    /// The `nth` known bit-field of a member.
    Bitfield {
        member: usize,
        nth: usize,
    },
    /// `None` if the index is known only at run time.
    Element(Option<u64>),
}

pub fn offset_of(steps: &[Step]) -> u64 {
    steps.iter().fold(0, |sum, step| sum.saturating_add(step.offset))
}
