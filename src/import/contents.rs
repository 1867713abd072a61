//! What a record holds in the source, and what each member of its CIR body stands for. Names and
//! spellings are string attributes, as the module will have them.

use std::ops::Range;

use smallvec::SmallVec;
use thin_vec::ThinVec;

use super::evidence::Bounds;
use crate::ir::{AttrId, RecordId, TypeId};
use crate::support::diag::Span;

#[derive(Clone, Debug)]
pub enum FieldKind {
    Named(AttrId),
    Anonymous,
    Base(AttrId),
    /// `bit` counts from the start of the record, in memory order.
    Bitfield {
        name: AttrId,
        bit: u64,
        width: u32,
    },
    /// The storage of bit-fields, listed as a member, with those of them that are known.
    Unit(ThinVec<Field>),
}

#[derive(Clone, Debug)]
pub struct Field {
    pub kind: FieldKind,
    pub ty: TypeId,
    pub offset: u64,
    /// For a base, without its virtual bases.
    pub size: u64,
    /// The likeliest alignment of its type in the source.
    pub align: u64,
    /// The most that this can be.
    pub most_align: u64,
    /// What `alignas` asked for. Packing does not lessen it.
    pub stated_align: Option<u64>,
    pub occupancy: Occupancy,
    /// Its type as the source spells it.
    pub spelling: Option<AttrId>,
    pub span: Span,
}

/// Whether another field may lie at a field's own offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Occupancy {
    Empty,
    /// A class of one byte that the file only declares.
    PerhapsEmpty,
    Occupied,
}

/// One record as the source has it.
#[derive(Clone, Debug, Default)]
pub struct Contents {
    /// By offset. Without virtual bases.
    pub fields: Vec<Field>,
    /// Direct and indirect, in the order that the Itanium ABI lays them out.
    pub virtual_bases: ThinVec<RecordId>,
    /// The virtual bases that are only a vtable pointer, which this class or a base of it shares.
    /// They are among the fields of that class.
    pub shared_bases: ThinVec<RecordId>,
    /// The virtual bases that have been placed in a complete object.
    pub virtual_fields: ThinVec<Field>,
    /// Some virtual base that holds data is not among them.
    pub has_unplaced_bases: bool,
    /// Its alignment without its virtual bases.
    pub bounds: Bounds,
    /// Nothing but its fields can give it its alignment.
    pub is_all_in_sight: bool,
    /// It has a vtable pointer.
    pub is_dynamic: bool,
    /// Some bytes that no field covers hold data, so that holes are not known to be padding.
    pub has_hidden_parts: bool,
    /// What it takes up as a base: no virtual bases, and no tail padding that others may reuse.
    pub data_size: u64,
    /// By how much `data_size` is too large if the last member is `[[no_unique_address]]`, which
    /// debug info does not say.
    pub slack: u64,
    pub is_empty: bool,
}

impl Field {
    /// From the start of the record, in memory order.
    pub fn bits(&self) -> Range<u64> {
        match self.kind {
            FieldKind::Bitfield { bit, width, .. } => bit..bit + u64::from(width),
            _ => self.offset * 8..(self.offset + self.size).saturating_mul(8),
        }
    }
}

impl Contents {
    /// Its alignment without its virtual bases.
    pub fn own_align(&self) -> u64 {
        self.fields.iter().map(|it| it.align.max(it.stated_align.unwrap_or(1))).max().unwrap_or(1)
    }
}

/// How far a record is from having a body.
pub enum Progress {
    Declared,
    Defining,
    Defined(Box<Contents>),
}

/// What a member of a CIR body is in the source.
#[derive(Clone, Debug)]
pub enum Described {
    /// Padding, or bytes that the file says nothing of.
    Nothing,
    Named(AttrId),
    Anonymous,
    Base(AttrId),
    /// `None` for bits that the file says nothing of.
    Bitfields(Vec<Option<Bitfield>>),
}

/// What the source says of a member that its CIR type does not.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    /// The spelling of its type, or for a unit those of its bit-fields, from the lowest bit up.
    pub spellings: SmallVec<[Option<AttrId>; 2]>,
    /// Its alignment, if its type does not imply that.
    pub align: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Bitfield {
    pub name: AttrId,
    /// From the lowest bit of its unit, read as one integer.
    pub shift: u64,
    pub width: u32,
}
