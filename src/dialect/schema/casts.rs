//! Which kind of cast leads from which types to which.

use super::words::CastKind;
use crate::ir::{Type, TypeId, Types};

/// The types that casts tell apart. A vector is of its lanes' class.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Int,
    Float,
    Bool,
    Pointer,
    IntComplex,
    FloatComplex,
    MemberPointer,
    Other,
}

use Class::{Bool, Float, FloatComplex, Int, IntComplex, MemberPointer, Other, Pointer};

/// What a kind converts from and to. `bitcast` has rules of its own.
pub fn classes(kind: CastKind) -> (Class, Class) {
    match kind {
        CastKind::Integral => (Int, Int),
        CastKind::Bitcast => (Other, Other),
        CastKind::ArrayToPointer => (Pointer, Pointer),
        CastKind::Floating => (Float, Float),
        CastKind::IntToBool => (Int, Bool),
        CastKind::PointerToBool => (Pointer, Bool),
        CastKind::FloatToBool => (Float, Bool),
        CastKind::BoolToInt => (Bool, Int),
        CastKind::BoolToFloat => (Bool, Float),
        CastKind::IntToFloat => (Int, Float),
        CastKind::FloatToInt => (Float, Int),
        CastKind::IntToPointer => (Int, Pointer),
        CastKind::PointerToInt => (Pointer, Int),
        CastKind::AddressSpace => (Pointer, Pointer),
        CastKind::MemberPointerToBool => (MemberPointer, Bool),
        CastKind::FloatToComplex => (Float, FloatComplex),
        CastKind::IntToComplex => (Int, IntComplex),
        CastKind::FloatComplexToReal => (FloatComplex, Float),
        CastKind::IntComplexToReal => (IntComplex, Int),
        CastKind::FloatComplexToBool => (FloatComplex, Bool),
        CastKind::IntComplexToBool => (IntComplex, Bool),
        CastKind::FloatComplex => (FloatComplex, FloatComplex),
        CastKind::IntComplex => (IntComplex, IntComplex),
        CastKind::FloatComplexToIntComplex => (FloatComplex, IntComplex),
        CastKind::IntComplexToFloatComplex => (IntComplex, FloatComplex),
    }
}

impl Class {
    pub fn of(types: &Types, ty: TypeId) -> Self {
        match types[types.lane(ty)] {
            Type::Int { .. } => Int,
            Type::Float(_) | Type::LongDouble(_) => Float,
            Type::Bool => Bool,
            Type::Pointer { .. } | Type::VPtr => Pointer,
            Type::Complex(part) if types.is_float(part) => FloatComplex,
            Type::Complex(_) => IntComplex,
            Type::DataMember { .. } | Type::Method { .. } => MemberPointer,
            _ => Other,
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Int => "an integer",
            Float => "a float",
            Bool => "a bool",
            Pointer => "a pointer",
            IntComplex => "a complex integer",
            FloatComplex => "a complex float",
            MemberPointer => "a pointer to a member",
            Other => "a scalar",
        }
    }
}

/// The kind of cast that makes a `to` of a `from`, as C's would.
pub fn cast_between(types: &Types, from: TypeId, to: TypeId) -> Option<CastKind> {
    let wanted = (Class::of(types, from), Class::of(types, to));
    if let (Type::Pointer { pointee, space }, Type::Pointer { pointee: new, space: other }) =
        (&types[from], &types[to])
    {
        return match types[*pointee] {
            _ if space != other => (pointee == new).then_some(CastKind::AddressSpace),
            Type::Array { element, .. } if element == *new => Some(CastKind::ArrayToPointer),
            _ => Some(CastKind::Bitcast),
        };
    }
    let is_scalar = |ty| types.lane(ty) == ty && !matches!(Class::of(types, ty), Other);
    let kind = CastKind::WORDS
        .iter()
        .filter_map(|it| CastKind::from_word(it))
        .find(|it| classes(*it) == wanted);
    kind.filter(|_| is_scalar(from) && is_scalar(to) && wanted != (Pointer, Pointer))
}
