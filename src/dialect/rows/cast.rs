//! Conversions.

use super::float;
use super::folds::cast as fold;
use super::prelude::*;
use crate::ir::{Types, ValueRef};

ops! { Cast:
    Cast => OpDef {
        name: "cir.cast",
        doc: "A value converted to another type, in the way that the kind names.",
        shape: "(src) -> (result)",
        spellings: &[
            "@incubator.. cir.cast $cast_kind %src : !src -> !result ?[@latest fenv$fenv] {...}",
            "@..2024 cir.cast($cast_kind, %src : !src), !result {...}",
        ],
        properties: float::PROPERTIES,
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check,
    } => fold::cast,
}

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

fn check(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let (source, result, types) = (op.operand("src"), op.result(), &checker.context.types);
    let kind = op.get(key::CAST_KIND).expect("required");
    let ((from, to), word) = (classes(kind), kind.word());
    float::check(checker, op)?;
    if kind == CastKind::Bitcast {
        return check_bitcast(checker, source, result);
    }
    for (value, class, side) in [(source, from, "source"), (result, to, "result")] {
        if Class::of(types, value.ty) != class {
            return Err(checker.wrong_type(
                value,
                &format!("wrong {side} for a `{word}` cast"),
                class.description(),
            ));
        }
    }
    require_same_lanes(checker, result, source)?;
    let problem = || format!("wrong result for a `{word}` cast");
    match (from, to) {
        (Pointer, Pointer) if kind == CastKind::ArrayToPointer => {
            check_decay(checker, source, result)
        }
        (Pointer, Pointer) => require_pointee(checker, result, checker.pointee(source), &problem()),
        (IntComplex | FloatComplex, Int | Float) => {
            checker.require_type(result, types.element(source.ty).expect("complex"), &problem())
        }
        (Int | Float, IntComplex | FloatComplex) if types.element(result.ty) != Some(source.ty) => {
            let expected = format!("a complex number of `{}`", checker.context.show(source.ty));
            Err(checker.wrong_type(result, &problem(), &expected))
        }
        _ => Ok(()),
    }
}

fn check_decay(checker: &Checker<'_>, source: ValueRef<'_>, result: ValueRef<'_>) -> Result<()> {
    match checker.context[checker.pointee(source)] {
        Type::Array { element, .. } => {
            require_pointee(
                checker,
                result,
                element,
                "wrong result for an `array_to_ptrdecay` cast",
            )?;
            checker.require_same_space(source, result)
        }
        _ => Err(checker.wrong_type(
            source,
            "wrong source for an `array_to_ptrdecay` cast",
            "a pointer to an array",
        )),
    }
}

fn check_bitcast(checker: &Checker<'_>, source: ValueRef<'_>, result: ValueRef<'_>) -> Result<()> {
    let is_pointer = |value: ValueRef<'_>| {
        matches!(checker.context[value.ty], Type::Pointer { .. } | Type::VPtr)
    };
    let size = |value: ValueRef<'_>| checker.layouts.of(value.ty).map(|layout| layout.size);
    match (is_pointer(source), is_pointer(result)) {
        (true, true) => checker.require_same_space(source, result),
        (true, false) => Err(checker.wrong_type(
            result,
            "wrong result for a `bitcast` of a pointer",
            "a pointer",
        )),
        (false, true) => Err(checker.wrong_type(
            source,
            "wrong source for a `bitcast` to a pointer",
            "a pointer",
        )),
        _ if size(source).is_some() && size(source) == size(result) => Ok(()),
        _ => Err(checker.wrong_type(
            result,
            "wrong result for a `bitcast`",
            "a type of the source's size",
        )),
    }
}
