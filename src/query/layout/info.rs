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
    /// The source's alignment if the module states it, else what the members imply.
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
    /// From the start of the record.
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
