//! Interned types, and the symbol table of records.

use std::sync::OnceLock;

use id_arena::Arena;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::era::Era;
use super::id::{Name, arena_id};
use super::interned::Interned;
use crate::support::diag::Span;

arena_id! {
    /// An interned type: two ids are equal exactly when the types are.
    TypeId
}

arena_id! {
    /// A struct, class or union.
    RecordId
}

// `Types::default` interns these in this order.
/// Types that ops imply without writing them.
impl TypeId {
    /// `!cir.void`
    pub const VOID: Self = Self::from_index(0);
    /// `!cir.bool`
    pub const BOOL: Self = Self::from_index(1);
    /// `!u8i`
    pub const U8: Self = Self::from_index(2);
    /// `!u32i`
    pub const U32: Self = Self::from_index(3);
    /// MLIR's signless `i64`, the type of a number written without one.
    pub const I64: Self = Self::from_index(4);
    /// `!cir.double`
    pub const F64: Self = Self::from_index(5);
    /// `!cir.ptr<!cir.void>`
    pub const VOID_POINTER: Self = Self::from_index(6);
    /// Stands for a type that is missing or was already reported. It passes every check.
    pub(crate) const UNDETERMINED: Self = Self::from_index(7);
}

/// What a type is. [`Context::make_type`](crate::Context::make_type) gives its id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// `!cir.void`
    Void,
    /// `!cir.bool`
    Bool,
    /// An integer.
    Int {
        /// Its width.
        bits: u32,
        /// Whether it is signed.
        sign: Sign,
        /// It is C's `_BitInt`, which has a layout of its own.
        bit_precise: bool,
    },
    /// A floating-point number.
    Float(FloatFormat),
    /// C's `long double`, in the format that the target gives it.
    LongDouble(FloatFormat),
    /// A pointer.
    Pointer {
        /// What it points to.
        pointee: TypeId,
        /// Where that is.
        space: AddressSpace,
    },
    /// An array. As a record's last member, one of length 0 is flexible.
    Array {
        /// The type of each element.
        element: TypeId,
        /// How many there are.
        length: u64,
    },
    /// A SIMD vector.
    Vector {
        /// The type of each lane.
        element: TypeId,
        /// How many there are.
        length: u64,
    },
    /// A vector whose length is a multiple of `length` that only the running program knows.
    ScalableVector {
        /// The type of each lane.
        element: TypeId,
        /// How many there are at least.
        length: u64,
    },
    /// A complex number whose two parts have this type.
    Complex(TypeId),
    /// A function.
    Function(Signature),
    /// A struct, class or union.
    Record(RecordId),
    /// A record member that is an access unit of bit-fields.
    Bitfield {
        /// What it occupies. A zero-width one has no storage.
        storage: Option<TypeId>,
        /// The bit-fields in it.
        fields: Box<[BitfieldDecl]>,
    },
    /// A pointer to a vtable's address point.
    VPtr,
    /// A pointer to a data member.
    DataMember {
        /// The member's type.
        member: TypeId,
        /// The record that has it.
        class: TypeId,
    },
    /// A pointer to a function member.
    Method {
        /// The function's type.
        function: TypeId,
        /// The record that has it.
        class: TypeId,
    },
    /// A value that links the ops of exception handling, and that memory cannot hold.
    Token(TokenKind),
    /// A type that circlet does not know, by its text.
    Unknown(Name),
    /// Stands for a type whose text has a mistake. No verified module uses it.
    Undetermined,
}

impl Type {
    /// The types in it. A record's members are not in it, but in its body.
    pub(crate) fn parts_mut(&mut self) -> SmallVec<[&mut TypeId; 2]> {
        match self {
            Self::Function(Signature { params, result, .. }) => {
                params.iter_mut().chain([result]).collect()
            }
            Self::Bitfield { storage, fields } => {
                storage.iter_mut().chain(fields.iter_mut().map(|field| &mut field.ty)).collect()
            }
            Self::DataMember { member: part, class } | Self::Method { function: part, class } => {
                [part, class].into()
            }
            Self::Pointer { pointee: part, .. }
            | Self::Array { element: part, .. }
            | Self::Vector { element: part, .. }
            | Self::ScalableVector { element: part, .. }
            | Self::Complex(part) => [part].into_iter().collect(),
            _ => SmallVec::new(),
        }
    }

    pub(super) fn parts(&self) -> SmallVec<[TypeId; 2]> {
        self.clone().parts_mut().into_iter().map(|part| *part).collect()
    }
}

/// Whether an integer is signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    /// In two's complement.
    Signed,
    /// Never negative.
    Unsigned,
    /// MLIR's own `iN`.
    Signless,
}

/// How a floating-point number is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FloatFormat {
    /// IEEE 754's 16 bits.
    Half,
    /// The upper 16 bits of a single.
    BFloat,
    /// IEEE 754's 32 bits.
    Single,
    /// IEEE 754's 64 bits.
    Double,
    /// The x87's 80 bits.
    X87,
    /// IEEE 754's 128 bits.
    Quad,
}

impl FloatFormat {
    /// The width of the value, without padding.
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Single => 32,
            Self::Double => 64,
            Self::X87 => 80,
            Self::Quad => 128,
        }
    }

    /// MLIR's own type of this format.
    pub(crate) fn builtin_name(self) -> &'static str {
        match self {
            Self::Half => "f16",
            Self::BFloat => "bf16",
            Self::Single => "f32",
            Self::Double => "f64",
            Self::X87 => "f80",
            Self::Quad => "f128",
        }
    }
}
/// The memory that a pointer points into.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AddressSpace {
    /// LLVM's number. 0 is the default.
    Target(u32),
    /// A source language's space, such as `offload_global`, which only a GPU target can number.
    Language(Name),
}
/// A function's parameters and result.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The type of each parameter.
    pub params: Box<[TypeId]>,
    /// [`TypeId::VOID`] if there is none.
    pub result: TypeId,
    /// It takes more arguments after those, as `...` says.
    pub variadic: bool,
}

impl Signature {
    /// A signature that is not variadic.
    pub fn new(params: &[TypeId], result: TypeId) -> Self {
        Self { params: params.into(), result, variadic: false }
    }

    /// Whether one of its types has been reported already.
    pub(crate) fn is_undetermined(&self) -> bool {
        self.result == TypeId::UNDETERMINED || self.params.contains(&TypeId::UNDETERMINED)
    }
}
/// A bit-field, as its source declares it.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BitfieldDecl {
    /// Its declared type.
    pub ty: TypeId,
    /// In bits.
    pub width: u32,
    /// It has a name, and so is no padding.
    pub named: bool,
}
/// What a token links.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenKind {
    /// `!cir.eh_token`
    Exception,
    /// `!cir.cleanup_token`
    Cleanup,
    /// `!cir.catch_token`
    Catch,
}
/// What a context holds of a record. [`RecordRef`](crate::RecordRef) is easier to read.

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Record {
    /// Without a `struct.` prefix. A record with no name is compared by its structure.
    pub name: Option<Name>,
    /// How it was declared.
    pub kind: RecordKind,
    /// `None` while the record is incomplete.
    pub body: Option<RecordBody>,
    /// The text that gave the body, else the first mention.
    pub span: Span,
    /// The record as a type.
    pub ty: TypeId,
}

/// How a record was declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RecordKind {
    /// `struct`
    Struct,
    /// `class`, which is laid out as a struct.
    Class,
    /// `union`
    Union,
}

impl RecordKind {
    /// The C++ keyword.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Struct => "struct",
            Self::Class => "class",
            Self::Union => "union",
        }
    }
}
/// The members of a record, and how they are laid out.

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct RecordBody {
    /// In order. Ops and constants know a member by its position.
    pub members: Vec<Member>,
    /// No member is aligned.
    pub packed: bool,
    /// Some members are filler, and the spelling does not say which.
    pub padded: bool,
    /// What follows a union's storage member, in whichever era's spelling. Never one of `members`.
    pub union_padding: Option<TypeId>,
}
impl RecordBody {
    /// A body of ordinary members, as `era` would state them.
    pub fn new(members: &[TypeId], era: Era) -> Self {
        let mark = (era == Era::Latest).then_some(Mark::Data);
        Self { members: members.iter().map(|&ty| Member { ty, mark }).collect(), ..Self::default() }
    }

    pub(super) fn types(&self) -> impl Iterator<Item = TypeId> {
        self.members.iter().map(|member| member.ty).chain(self.union_padding)
    }

    /// Whether two spellings can be of one body, though one may say more of what members are for.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        let agree = |(a, b): (&Member, &Member)| {
            (a.ty == b.ty || a.ty == TypeId::UNDETERMINED || b.ty == TypeId::UNDETERMINED)
                && a.mark.zip(b.mark).is_none_or(|(a, b)| a == b)
        };
        (self.packed, self.union_padding) == (other.packed, other.union_padding)
            && self.members.len() == other.members.len()
            && self.members.iter().zip(&other.members).all(agree)
    }
}

/// A member of a record. Its name is known only to the ops that use it.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    /// Its type.
    pub ty: TypeId,
    /// `None` in the spellings that have no marks.
    pub mark: Option<Mark>,
}

/// What a member is for. Marks change no offset or size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    /// An ordinary member.
    Data,
    /// Filler that the compiler made.
    Pad,
    /// It holds nothing that a call must pass.
    Empty,
    /// An access unit with a named bit-field.
    Bitfield,
}

/// Every type of a module.
#[derive(Clone, Debug)]
pub struct Types {
    types: Interned<Type>,
    /// How many types there were when [`Types::make`] was first called.
    first_made: OnceLock<usize>,
    records: Arena<Record, RecordId>,
    /// By name and whether it is a union: 2023 files hold both `struct.anon` and `union.anon`.
    named: FxHashMap<(Name, bool), RecordId>,
    nameless: FxHashMap<(RecordKind, RecordBody), RecordId>,
}

impl Default for Types {
    fn default() -> Self {
        let mut types = Self {
            types: Interned::default(),
            first_made: OnceLock::new(),
            records: Arena::new(),
            named: FxHashMap::default(),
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
        self.named.insert((name, kind == RecordKind::Union), id);
        id
    }

    pub fn find_record(&self, name: Name, kind: RecordKind) -> Option<RecordId> {
        self.named.get(&(name, kind == RecordKind::Union)).copied()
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
    pub fn records(&self) -> impl ExactSizeIterator<Item = (RecordId, &Record)> {
        self.records.iter()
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
