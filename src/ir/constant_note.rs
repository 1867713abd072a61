//! What the text of a constant says besides its value.

use super::{Attr, AttrId};

/// It has no bearing on what the program does, but upstream's tools tell constants apart by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Note {
    /// The record is a `#cir.vtable`, perhaps with the list of where its tables are entered.
    VTable { address_points: Option<AttrId> },
    /// The record is a `#cir.typeinfo`.
    TypeInfo,
    /// The address is where a vtable is entered, and nothing outside that one is reached from it.
    AddressPoint,
}

/// What an [`AttrId`] stands for. A constant has one id for each note, and all give the same value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum StoredAttr {
    Plain(Attr),
    /// The id is that of a plain one.
    Noted(AttrId, Note),
}
