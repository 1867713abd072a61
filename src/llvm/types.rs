//! LLVM types and constants.

use std::sync::Arc;

use num_bigint::BigInt;

use crate::ir::{FloatFormat, arena_id};

/// The name of a function or global, unescaped.
pub type Symbol = Arc<str>;

arena_id! {
    /// Names a [`Struct`].
    StructId
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Void,
    Int(u32),
    Float(FloatFormat),
    /// In this address space.
    Ptr(u32),
    Array(Arc<(u64, Ty)>),
    Vector(Arc<(u64, Ty)>),
    /// A vector of a multiple of that length.
    Scalable(Arc<(u64, Ty)>),
    /// The type of a CIR record, which is written once however often it is used.
    Struct(StructId),
    /// A struct made up on the spot, such as a pair of registers or the type of an initialiser.
    Literal(Arc<StructBody>),
}

impl Ty {
    pub const I1: Ty = Ty::Int(1);
    pub const I8: Ty = Ty::Int(8);
    pub const I32: Ty = Ty::Int(32);
    pub const I64: Ty = Ty::Int(64);
    pub const PTR: Ty = Ty::Ptr(0);

    pub fn array(length: u64, element: Ty) -> Self {
        Self::Array(Arc::new((length, element)))
    }

    pub fn vector(length: u64, element: Ty) -> Self {
        Self::Vector(Arc::new((length, element)))
    }

    pub fn scalable(length: u64, element: Ty) -> Self {
        Self::Scalable(Arc::new((length, element)))
    }

    pub fn tuple(fields: impl Into<Vec<Ty>>) -> Self {
        Self::Literal(Arc::new(StructBody { fields: fields.into(), packed: false }))
    }

    /// A vector's element, or any other type itself.
    pub fn lane(&self) -> &Ty {
        match self {
            Self::Vector(vector) | Self::Scalable(vector) => &vector.1,
            scalar => scalar,
        }
    }

    /// `lane`, or a vector of it if `self` is a vector.
    pub fn with_lane(&self, lane: Ty) -> Ty {
        match self {
            Self::Vector(vector) => Self::vector(vector.0, lane),
            Self::Scalable(vector) => Self::scalable(vector.0, lane),
            _ => lane,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct StructBody {
    pub fields: Vec<Ty>,
    pub packed: bool,
}

#[derive(Clone, Debug)]
pub struct Struct {
    /// Such as `struct.Node`. `None` for a literal struct.
    pub name: Option<String>,
    /// `None` if opaque. Any struct among the fields has a lower id.
    pub body: Option<StructBody>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Const {
    pub ty: Ty,
    pub value: ConstValue,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ConstValue {
    /// Taken modulo the width. With a vector type, a splat.
    Int(i128),
    /// An integer that does not fit [`ConstValue::Int`].
    WideInt(Arc<BigInt>),
    /// The bits, in the format of the type.
    Float(u128),
    /// All zeros, for any type: also the null pointer.
    Zero,
    Undef,
    Poison,
    /// Every element of an array of `i8`.
    Bytes(Arc<[u8]>),
    /// The bits of every element of an array of integers or floats, which has at least one.
    Numbers(Arc<Vec<u64>>),
    /// Every part of an array, vector or struct.
    Elements(Arc<[Const]>),
    /// A symbol's address plus a number of bytes. With an integer type, that as an integer.
    Address(Symbol, i64),
    /// A pointer made from this integer.
    IntToPtr(i64),
    /// The address of the block that has this [`address_tag`](super::Block::address_tag).
    BlockAddress(Symbol, u32),
    /// The first such address less the second, as an integer.
    BlockDistance(Symbol, [u32; 2]),
}

impl Const {
    pub fn int(ty: Ty, value: impl Into<i128>) -> Self {
        Self { ty, value: ConstValue::Int(value.into()) }
    }

    pub fn zero(ty: Ty) -> Self {
        Self { ty, value: ConstValue::Zero }
    }

    pub fn poison(ty: Ty) -> Self {
        Self { ty, value: ConstValue::Poison }
    }

    /// The elements of [`ConstValue::Numbers`], and none of any other constant.
    pub fn numbers(&self) -> impl Iterator<Item = Self> {
        let (all, ty) = match (&self.value, &self.ty) {
            (ConstValue::Numbers(all), Ty::Array(shape)) => (&all[..], &shape.1),
            _ => (&[][..], &self.ty),
        };
        all.iter().map(move |&bits| match ty {
            Ty::Float(_) => Self { ty: ty.clone(), value: ConstValue::Float(bits.into()) },
            _ => Self::int(ty.clone(), bits),
        })
    }

    pub fn address(symbol: Symbol) -> Self {
        Self { ty: Ty::PTR, value: ConstValue::Address(symbol, 0) }
    }
}
