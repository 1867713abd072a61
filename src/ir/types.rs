//! What a type is.

use smallvec::SmallVec;

use super::id::{Name, arena_id};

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
