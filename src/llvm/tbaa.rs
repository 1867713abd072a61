//! Type-based alias metadata.

use crate::ir::arena_id;

arena_id! {
    /// Names a [`TbaaNode`]. Any node among a node's members has a lower id.
    TbaaId
}

/// A TBAA root, which has no members, or a type descriptor. A scalar's one member is its parent.
#[derive(Debug)]
pub struct TbaaNode<'m> {
    pub id: TbaaId,
    pub name: &'m str,
    pub members: Vec<(TbaaId, u64)>,
}

/// Packed, since its size decides that of every instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(Rust, packed(4))]
pub struct TbaaTag {
    pub base: TbaaId,
    pub access: TbaaId,
    pub offset: u64,
}
