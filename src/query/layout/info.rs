//! What the layout report says of a record.

use serde::Serialize;

use crate::ir::RecordKind;

/// The layout of one record. Sizes and offsets are in bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RecordInfo {
    /// Without a kind prefix.
    pub name: Option<String>,
    /// Whether it is a struct, class or union.
    pub kind: RecordKind,
    /// With its tail padding.
    pub size: u64,
    /// The source's alignment if the module states it, else what the members imply. `None` if the
    /// record was imported from LLVM IR that leaves it open.
    #[serde(rename = "align")]
    pub known_align: Option<u64>,
    /// That, or else the likeliest alignment.
    #[serde(rename = "likely_align")]
    pub align: u64,
    /// Whether members are placed without regard to their alignment.
    pub packed: bool,
    /// The record's type as text, in the file's own aliases.
    #[serde(rename = "type")]
    pub type_name: String,
    /// In the order of their indices.
    pub members: Vec<MemberInfo>,
    /// The unused bytes between members.
    pub holes: Vec<Hole>,
    /// The unused bytes after the last member.
    pub tail_padding: u64,
    /// The unused bits in units whose bit-fields are all known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bit_holes: Vec<BitHole>,
    /// How many cache lines it takes if it starts one, where that is more than one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_lines: Option<u64>,
    /// An order of its members that makes it smaller.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reordered: Option<Reordering>,
    /// The source file and line, such as `list.h:12`. Only imported records have that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declared_at: Option<String>,
    /// The typedefs of it that the source uses.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub typedefs: Vec<String>,
}

/// One member of a [`RecordInfo`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MemberInfo {
    /// The index that `cir.get_member` selects it by.
    pub index: usize,
    /// Its source name, if the module gives it exactly one.
    pub name: Option<String>,
    /// Its type as text, in the file's own aliases.
    #[serde(rename = "type")]
    pub type_name: String,
    /// Its type as the source spells it. Only imported records have that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_type: Option<String>,
    /// From the start of the record, and in an expanded member, of the outermost one.
    pub offset: u64,
    /// How many bytes it takes.
    pub size: u64,
    /// Whether it is marked as filler. Its bytes then count as a hole or as tail padding.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub padding: bool,
    /// Whether it is a base class, which `name` then names. Only imported records say so.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub base: bool,
    /// Whether it is known to be a struct or union that has no name in the source.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub anonymous: bool,
    /// The bit-fields in it that the module declares or accesses.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bitfields: Vec<BitfieldInfo>,
    /// Whether it lies in more than one cache line, if the record starts one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub crosses_cache_line: bool,
    /// If records are expanded: the members of the record that it is, or of its first element.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<MemberInfo>,
    /// If those are the members of an element, the size of one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element_size: Option<u64>,
    /// Whether it was left unexpanded because the record had grown too long or deep.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

/// One bit-field of a [`MemberInfo`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BitfieldInfo {
    /// Its source name, if known.
    pub name: Option<String>,
    /// How many bits of the member come before it in the target's bit order, if known.
    pub bit_offset: Option<u64>,
    /// How many bits it takes.
    pub width: u64,
    /// Its type as the source spells it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_type: Option<String>,
    /// Whether it is declared with no name, and so holds nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub padding: bool,
}

/// Bits beside bit-fields that hold nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BitHole {
    /// The byte that it starts in, from the start of the record.
    pub offset: u64,
    /// How many bits of that byte come before it, in the target's bit order.
    pub bit: u64,
    /// How many bits.
    pub width: u64,
}

/// An order of a record's members that makes it smaller.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reordering {
    /// The members' indices. Bit-fields move with their unit.
    pub order: Vec<usize>,
    /// The record's size then. It may be less still if units of bit-fields come to share bytes.
    pub size: u64,
    /// How many bytes less that is.
    pub saved: u64,
}

/// Bytes of a record that hold nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Hole {
    /// From the start of the record.
    pub offset: u64,
    /// How many bytes.
    pub size: u64,
}
