//! The properties that the text of one op is to state, when it is written from its meaning.

use std::borrow::Cow;

use smallvec::SmallVec;

use crate::ir::kinds::List;
use crate::ir::{AnyKey, AttrId, Era, Form, Key, Kind, OpRef, Property};

/// Starts as the op's own properties. Its row's `write` may change them to suit the era.
pub struct Stating<'m> {
    pub op: OpRef<'m>,
    pub era: Era,
    /// It is for the generic form, which has no place for what only a custom spelling states.
    pub generic: bool,
    pub all: SmallVec<[(AnyKey, Stated<'m>); 8]>,
}

pub enum Stated<'m> {
    /// As a [`Property`] holds it.
    Bits(u64),
    List(Cow<'m, [AttrId]>),
    /// A function's type, in the generic form.
    Signature(&'m crate::ir::Signature),
}

impl<'m> Stating<'m> {
    pub fn new(op: OpRef<'m>, era: Era, generic: bool) -> Self {
        let stated = |(_, Property { key, bits })| match key.0.form {
            Form::List(_) => {
                let elements = List::read(op.store(), bits).expect("a list is always read");
                (key, Stated::List(elements.ids().into()))
            }
            _ => (key, Stated::Bits(bits)),
        };
        Self { op, era, generic, all: op.stored().map(stated).collect() }
    }

    /// Whether it was there.
    pub fn remove(&mut self, key: impl Into<AnyKey>) -> bool {
        let (key, before) = (key.into(), self.all.len());
        self.all.retain(|(other, _)| *other != key);
        self.all.len() < before
    }

    /// Unlike an op, this keeps a word that is the default, for an era that writes it.
    pub fn set<K: Kind>(&mut self, key: Key<K>, value: K::Input<'_>) {
        self.remove(key);
        let (key, mut list) = (key.any(), Vec::new());
        let encoded =
            K::write(value).and_then(|it| Property::encode(key, &it, self.op.context, &mut list));
        self.all.extend(encoded.map(|property| match key.0.form {
            Form::List(_) => (key, Stated::List(list.into())),
            _ => (key, Stated::Bits(property.bits)),
        }));
    }
}
