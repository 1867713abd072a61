//! Interned types, and the symbol table of records.

use std::sync::OnceLock;

use id_arena::Arena;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::id::Name;
use super::interned::Interned;
use super::records::{Record, RecordBody, RecordKind};
use super::types::{AddressSpace, FloatFormat, RecordId, Sign, Signature, Type, TypeId};
use crate::support::diag::Span;

/// Every type of a module.
#[derive(Clone, Debug)]
pub struct Types {
    types: Interned<Type>,
    /// How many types there were when [`Types::make`] was first called.
    first_made: OnceLock<usize>,
    records: Arena<Record, RecordId>,
    /// By name and whether it is a union: 2023 files hold both `struct.anon` and `union.anon`.
    named: Vec<[Option<RecordId>; 2]>,
    nameless: FxHashMap<(RecordKind, RecordBody), RecordId>,
}

impl Default for Types {
    fn default() -> Self {
        let mut types = Self {
            types: Interned::default(),
            first_made: OnceLock::new(),
            records: Arena::new(),
            named: Vec::new(),
            nameless: FxHashMap::default(),
        };
        types.intern(Type::Void);
        types.intern(Type::Bool);
        types.int(8, Sign::Unsigned);
        types.int(32, Sign::Unsigned);
        types.int(64, Sign::Signless);
        types.intern(Type::Float(FloatFormat::Double));
        types.pointer_to(TypeId::VOID);
        types.intern(Type::Undetermined);
        types
    }
}

impl Types {
    /// A type's parts always have lower ids than the type, except for a named record's members.
    pub fn intern(&mut self, ty: Type) -> TypeId {
        TypeId::from_index(self.types.intern_mut(ty))
    }

    pub fn reserve(&mut self, more: usize) {
        self.types.reserve(more);
    }

    /// As [`Types::add`], for callers that may come in any order.
    pub fn make(&self, ty: Type) -> TypeId {
        self.first_made.get_or_init(|| self.len());
        self.add(ty)
    }

    /// Ids from this one on may depend on how threads ran.
    pub fn first_made(&self) -> usize {
        self.first_made.get().copied().unwrap_or(self.len())
    }

    /// As [`Types::intern`], while other threads read or add.
    pub fn add(&self, ty: Type) -> TypeId {
        TypeId::from_index(self.types.intern(ty))
    }

    pub fn int(&mut self, bits: u32, sign: Sign) -> TypeId {
        self.intern(Type::Int { bits, sign, bit_precise: false })
    }

    pub fn pointer_to(&mut self, pointee: TypeId) -> TypeId {
        self.intern(Type::Pointer { pointee, space: AddressSpace::Target(0) })
    }

    /// The one record of this name, which starts out incomplete.
    pub fn declare_record(&mut self, name: Name, kind: RecordKind, span: Span) -> RecordId {
        if let Some(id) = self.find_record(name, kind) {
            return id;
        }
        let id = self.add_record(Some(name), kind, None, span);
        self.named.resize(self.named.len().max(name.index() + 1), [None; 2]);
        self.named[name.index()][usize::from(kind == RecordKind::Union)] = Some(id);
        id
    }

    pub fn find_record(&self, name: Name, kind: RecordKind) -> Option<RecordId> {
        self.named.get(name.index())?[usize::from(kind == RecordKind::Union)]
    }

    pub fn nameless_record(&mut self, kind: RecordKind, body: RecordBody, span: Span) -> RecordId {
        let key = (kind, body);
        if let Some(id) = self.nameless.get(&key) {
            return *id;
        }
        let id = self.add_record(None, kind, Some(key.1.clone()), span);
        self.nameless.insert(key, id);
        id
    }

    /// Gives a record another body, even a nameless one. It stays the type that it was.
    pub fn change_body(&mut self, id: RecordId, body: RecordBody) {
        let record = &mut self.records[id];
        let old = record.body.replace(body.clone()).filter(|_| record.name.is_none());
        if let Some(old) = old.map(|it| (record.kind, it)) {
            if self.nameless.get(&old) == Some(&id) {
                self.nameless.remove(&old);
            }
            self.nameless.entry((record.kind, body)).or_insert(id);
        }
    }

    fn add_record(
        &mut self,
        name: Option<Name>,
        kind: RecordKind,
        body: Option<RecordBody>,
        span: Span,
    ) -> RecordId {
        let ty = self.intern(Type::Record(self.records.next_id()));
        self.records.alloc(Record { name, kind, body, span, ty })
    }

    pub fn len(&self) -> usize {
        self.types.len()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (TypeId, &Type)> {
        (0..self.len()).map(|index| (TypeId::from_index(index), self.types.get(index)))
    }

    /// In order of first mention.
    pub fn records(&self) -> impl ExactSizeIterator<Item = (RecordId, &Record)> + Clone {
        (0..self.records.len()).map(RecordId::from_index).map(|id| (id, &self.records[id]))
    }

    pub fn as_record(&self, ty: TypeId) -> Option<RecordId> {
        match self[ty] {
            Type::Record(id) => Some(id),
            _ => None,
        }
    }

    pub fn pointee(&self, ty: TypeId) -> Option<TypeId> {
        match self[ty] {
            Type::Pointer { pointee, .. } => Some(pointee),
            _ => None,
        }
    }

    /// The element of an array, vector or complex number.
    pub fn element(&self, ty: TypeId) -> Option<TypeId> {
        match self[ty] {
            Type::Array { element, .. }
            | Type::Vector { element, .. }
            | Type::ScalableVector { element, .. }
            | Type::Complex(element) => Some(element),
            _ => None,
        }
    }

    /// What an array of any rank is made of, or any other type itself.
    pub fn innermost(&self, mut ty: TypeId) -> TypeId {
        while let Type::Array { element, .. } = self[ty] {
            ty = element;
        }
        ty
    }

    /// The types that `ty` is written in terms of, whether it holds them or points to them.
    pub fn parts(&self, ty: TypeId) -> SmallVec<[TypeId; 2]> {
        match &self[ty] {
            Type::Record(id) => self[*id].body.iter().flat_map(RecordBody::types).collect(),
            other => other.parts(),
        }
    }

    /// A vector's element, or any other type itself.
    pub fn lane(&self, ty: TypeId) -> TypeId {
        match self[ty] {
            Type::Vector { element, .. } | Type::ScalableVector { element, .. } => element,
            _ => ty,
        }
    }

    /// What a member of this type occupies: a bit-field unit's storage, or any other type itself.
    pub fn storage(&self, ty: TypeId) -> Option<TypeId> {
        match self[ty] {
            Type::Bitfield { storage, .. } => storage,
            _ => Some(ty),
        }
    }

    pub fn signature(&self, ty: TypeId) -> Option<&Signature> {
        match &self[ty] {
            Type::Function(signature) => Some(signature),
            _ => None,
        }
    }

    pub fn int_bits(&self, ty: TypeId) -> Option<u32> {
        match self[ty] {
            Type::Int { bits, .. } => Some(bits),
            _ => None,
        }
    }

    pub fn float_format(&self, ty: TypeId) -> Option<FloatFormat> {
        match self[ty] {
            Type::Float(format) | Type::LongDouble(format) => Some(format),
            _ => None,
        }
    }

    /// Whether `ty` is a signed integer or a vector of them.
    pub fn is_signed(&self, ty: TypeId) -> bool {
        matches!(self[self.lane(ty)], Type::Int { sign: Sign::Signed | Sign::Signless, .. })
    }

    /// Whether `ty` is a float or a vector of them.
    pub fn is_float(&self, ty: TypeId) -> bool {
        self.float_format(self.lane(ty)).is_some()
    }

    /// Whether `ty` is a record or an array.
    pub fn is_aggregate(&self, ty: TypeId) -> bool {
        matches!(self[ty], Type::Record(_) | Type::Array { .. })
    }
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    #[inline]
    fn index(&self, id: TypeId) -> &Type {
        self.types.get(id.index())
    }
}

impl std::ops::Index<RecordId> for Types {
    type Output = Record;

    fn index(&self, id: RecordId) -> &Record {
        &self.records[id]
    }
}

impl std::ops::IndexMut<RecordId> for Types {
    fn index_mut(&mut self, id: RecordId) -> &mut Record {
        &mut self.records[id]
    }
}
