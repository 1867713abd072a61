//! Views for reading types and records.

use std::fmt::{self, Debug, Formatter};
use std::hash::{Hash, Hasher};

use super::{
    Context, FloatFormat, Record, RecordBody, RecordId, RecordKind, Signature, Type, TypeId,
    TypeRef,
};

/// Each getter answers `None` for a type of another kind.
impl<'m> TypeRef<'m> {
    /// What names it to its module.
    pub fn id(self) -> TypeId {
        self.id
    }

    /// The types, attributes and names of its module.
    pub fn context(self) -> &'m Context {
        self.context
    }

    /// What it is, with its parts by their ids.
    pub fn kind(self) -> &'m Type {
        &self.context[self.id]
    }

    fn at(self, id: TypeId) -> Self {
        Self { id, ..self }
    }

    /// What a pointer points to.
    pub fn pointee(self) -> Option<Self> {
        self.context.types.pointee(self.id).map(|id| self.at(id))
    }

    /// The element of an array, vector or complex number.
    pub fn element(self) -> Option<Self> {
        self.context.types.element(self.id).map(|id| self.at(id))
    }

    /// How many elements an array or vector has.
    pub fn length(self) -> Option<u64> {
        match *self.kind() {
            Type::Array { length, .. } | Type::Vector { length, .. } => Some(length),
            _ => None,
        }
    }

    /// The width of an integer.
    pub fn int_bits(self) -> Option<u32> {
        self.context.types.int_bits(self.id)
    }

    /// Whether it is a signed integer or a vector of them.
    pub fn is_signed(self) -> bool {
        self.context.types.is_signed(self.id)
    }

    /// The format of a float or a `long double`.
    pub fn float_format(self) -> Option<FloatFormat> {
        self.context.types.float_format(self.id)
    }

    /// The parameters and result of a function type.
    pub fn signature(self) -> Option<&'m Signature> {
        self.context.types.signature(self.id)
    }

    /// The struct, class or union that it is.
    pub fn record(self) -> Option<RecordRef<'m>> {
        self.context.types.as_record(self.id).map(|id| RecordRef { context: self.context, id })
    }

    /// The types that it is written in terms of, whether it holds them or points to them. Through
    /// records they may lead back to it.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        self.context.types.parts(self.id).into_iter().map(move |id| self.at(id))
    }
}

impl Debug for TypeRef<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

/// A struct, class or union. Two are equal exactly when they are one record of one module.
#[derive(Clone, Copy)]
pub struct RecordRef<'m> {
    pub(crate) context: &'m Context,
    pub(crate) id: RecordId,
}

impl<'m> RecordRef<'m> {
    fn data(self) -> &'m Record {
        &self.context[self.id]
    }

    /// What [`Type::Record`] holds.
    pub fn id(self) -> RecordId {
        self.id
    }

    /// The record as a type.
    pub fn ty(self) -> TypeRef<'m> {
        self.context.type_ref(self.data().ty)
    }

    /// Its name, without a prefix such as `struct.`. One that has none is known by its body.
    pub fn name(self) -> Option<&'m str> {
        self.data().name.map(|name| &self.context[name])
    }

    /// How it was declared.
    pub fn kind(self) -> RecordKind {
        self.data().kind
    }

    /// `None` while it is incomplete.
    pub fn body(self) -> Option<&'m RecordBody> {
        self.data().body.as_ref()
    }

    /// The types of its members, in order.
    pub fn members(self) -> impl ExactSizeIterator<Item = TypeRef<'m>> + Clone {
        let members = self.body().map_or(&[][..], |body| &body.members);
        members.iter().map(move |member| self.context.type_ref(member.ty))
    }
}

/// As in `struct "Node"`.
impl fmt::Display for RecordRef<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.context.describe_record(self.id))
    }
}

impl Debug for RecordRef<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

macro_rules! identity {
    ($($view:ty),*) => {$(
        impl PartialEq for $view {
            fn eq(&self, other: &Self) -> bool {
                self.id == other.id && std::ptr::eq(self.context, other.context)
            }
        }

        impl Eq for $view {}

        impl Hash for $view {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.id.hash(state);
            }
        }
    )*};
}

identity!(TypeRef<'_>, RecordRef<'_>, super::AttrRef<'_>);
