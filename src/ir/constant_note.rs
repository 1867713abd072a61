//! What the text of a constant says besides its value.

use super::{Attr, AttrId, Context};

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

impl Context {
    #[inline]
    pub(super) fn attr_value(&self, mut id: AttrId) -> &Attr {
        loop {
            match self.attrs.get(id.index()) {
                StoredAttr::Plain(attr) => return attr,
                StoredAttr::Noted(plain, _) => id = *plain,
            }
        }
    }

    pub(crate) fn note(&self, id: AttrId) -> Option<Note> {
        match self.attrs.get(id.index()) {
            StoredAttr::Plain(_) => self.table_kinds.get(&id).map(|kind| match *kind {
                "vtable" => Note::VTable { address_points: None },
                _ => Note::TypeInfo,
            }),
            StoredAttr::Noted(_, note) => Some(*note),
        }
    }

    /// The constant `plain`, which has no note yet, with this one if there is one.
    pub(crate) fn noted(&self, plain: AttrId, note: Option<Note>) -> AttrId {
        let intern = |note| AttrId::from_index(self.attrs.intern(StoredAttr::Noted(plain, note)));
        note.map_or(plain, intern)
    }
}
