//! Conversions.

use super::float;
use super::folds::cast as fold;
use super::prelude::*;
use crate::dialect::schema::casts::Class::{Float, FloatComplex, Int, IntComplex, Pointer};
use crate::dialect::schema::casts::cast_between;
pub use crate::dialect::schema::casts::{Class, classes};
use crate::ir::{Spelling, ValueRef};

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

fn check(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    float::check(checker, op)?;
    check_kind(checker, op).map_err(|error| {
        let fitting = cast_between(&checker.context.types, op.operand("src").ty, op.result().ty);
        let Some(kind) = fitting.filter(|it| Some(*it) != op.get(key::CAST_KIND)) else {
            return error;
        };
        let (span, word) = (op.span_of(key::CAST_KIND), kind.word());
        let error = error.with_help(format!("did you mean `{word}`? It casts between these types"));
        match op.data.spelling {
            Spelling::Custom(..) => error.with_fix(span, word),
            _ => error,
        }
    })
}

fn check_kind(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let (source, result, types) = (op.operand("src"), op.result(), &checker.context.types);
    let kind = op.get(key::CAST_KIND).expect("required");
    let ((from, to), word) = (classes(kind), kind.word());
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
