//! The functions of `<math.h>`, without `errno`.

use super::prelude::*;
use crate::ir::AttrRef;

/// A function whose operands and result have one float type, as the intrinsic of that name.
macro_rules! function {
    ($name:literal $(or $older:literal)?, $operands:tt, $intrinsic:literal, $doc:literal) => {
        OpDef {
            name: $name,
            doc: $doc,
            shape: function!(shape $operands),
            spellings: &[
                concat!($name, function!(text $operands), " ?[fenv$fenv] {...}"),
                $(concat!($older, function!(text $operands), " {...}"),)?
            ],
            properties: &[key::FASTMATH.any()],
            effects: Effects::None,
            respelling: AS_IT_IS,
            verify: shape_suffices,
            lower: Lower::With(|builder, op| call(builder, op, $intrinsic)),
        }
    };
    (shape 1) => { "(src: floats) -> (result: =src)" };
    (shape 2) => { "(lhs: floats, rhs: =lhs) -> (result: =lhs)" };
    (shape 3) => { "(a: floats, b: =a, c: =a) -> (result: =a)" };
    (text 1) => { " %src : !src" };
    (text 2) => { " %lhs, %rhs : !lhs=rhs" };
    (text 3) => { " %a, %b, %c : !a=b=c" };
}

/// A function from a float to an integer.
macro_rules! rounding {
    ($name:literal, $intrinsic:literal, $doc:literal) => {
        OpDef {
            name: $name,
            doc: $doc,
            shape: "(src: float) -> (result: int)",
            spellings: &[concat!($name, " %src : !src -> !result ?[fenv$fenv] {...}")],
            properties: &[key::FASTMATH.any()],
            effects: Effects::None,
            respelling: AS_IT_IS,
            verify: shape_suffices,
            lower: Lower::With(|builder, op| call(builder, op, $intrinsic)),
        }
    };
}

ops! { Math:
    Fabs => function!("cir.fabs", 1, "llvm.fabs", "The magnitude."),
    Ceil => function!("cir.ceil", 1, "llvm.ceil", "Rounded up."),
    Floor => function!("cir.floor", 1, "llvm.floor", "Rounded down."),
    Trunc => function!("cir.trunc", 1, "llvm.trunc", "Rounded toward zero."),
    Round => function!("cir.round", 1, "llvm.round", "Rounded to nearest, with ties away from zero."),
    Roundeven => function!("cir.roundeven", 1, "llvm.roundeven", "Rounded to nearest, with ties to even."),
    Rint => function!("cir.rint", 1, "llvm.rint", "Rounded in the current mode."),
    Nearbyint => function!("cir.nearbyint", 1, "llvm.nearbyint", "As `cir.rint`, but never signals."),
    Sqrt => function!("cir.sqrt", 1, "llvm.sqrt", "The square root."),
    Sin => function!("cir.sin", 1, "llvm.sin", "The sine."),
    Cos => function!("cir.cos", 1, "llvm.cos", "The cosine."),
    Tan => function!("cir.tan", 1, "llvm.tan", "The tangent."),
    Asin => function!("cir.asin", 1, "llvm.asin", "The arcsine."),
    Acos => function!("cir.acos", 1, "llvm.acos", "The arccosine."),
    Atan => function!("cir.atan", 1, "llvm.atan", "The arctangent."),
    Sinh => function!("cir.sinh", 1, "llvm.sinh", "The hyperbolic sine."),
    Cosh => function!("cir.cosh", 1, "llvm.cosh", "The hyperbolic cosine."),
    Tanh => function!("cir.tanh", 1, "llvm.tanh", "The hyperbolic tangent."),
    Exp => function!("cir.exp", 1, "llvm.exp", "e to this power."),
    Exp2 => function!("cir.exp2", 1, "llvm.exp2", "2 to this power."),
    Exp10 => function!("cir.exp10", 1, "llvm.exp10", "10 to this power."),
    Log => function!("cir.log", 1, "llvm.log", "The natural logarithm."),
    Log2 => function!("cir.log2", 1, "llvm.log2", "The logarithm to base 2."),
    Log10 => function!("cir.log10", 1, "llvm.log10", "The logarithm to base 10."),
    Pow => function!("cir.pow", 2, "llvm.pow", "The first to the power of the second."),
    Atan2 => function!("cir.atan2", 2, "llvm.atan2", "The angle of the point (second, first)."),
    Copysign => function!("cir.copysign", 2, "llvm.copysign", "The first with the sign of the second."),
    Fmod => function!("cir.fmod", 2, "frem", "The remainder, with the sign of the first."),
    Fmaxnum => function!("cir.fmaxnum" or "cir.fmax", 2, "llvm.maxnum", "The greater, ignoring a NaN."),
    Fminnum => function!("cir.fminnum" or "cir.fmin", 2, "llvm.minnum", "The lesser, ignoring a NaN."),
    Fmaximum => function!("cir.fmaximum", 2, "llvm.maximum", "The greater, or NaN if either is."),
    Fminimum => function!("cir.fminimum", 2, "llvm.minimum", "The lesser, or NaN if either is."),
    Fma => function!("cir.fma", 3, "llvm.fma", "`a * b + c`, rounded once."),
    Fmuladd => function!("cir.fmuladd", 3, "llvm.fmuladd", "`a * b + c`, rounded once or twice."),
    Lround => rounding!("cir.lround", "llvm.lround", "`cir.round`, as a `long`."),
    Llround => rounding!("cir.llround", "llvm.llround", "`cir.round`, as a `long long`."),
    Lrint => rounding!("cir.lrint", "llvm.lrint", "`cir.rint`, as a `long`."),
    Llrint => rounding!("cir.llrint", "llvm.llrint", "`cir.rint`, as a `long long`."),
    Frexp => OpDef {
        name: "cir.frexp",
        doc: "A float split into a fraction from 0.5 to 1 and a power of two.",
        shape: "(src: float) -> (result: =src, exp: int)",
        spellings: &["cir.frexp %src : !src -> !result, !exp {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, op| split(builder, op, "llvm.frexp")),
    },
    Modf => OpDef {
        name: "cir.modf",
        doc: "A float split into its fractional and integral parts.",
        shape: "(src: float) -> (fractional: =src, integral: =src)",
        spellings: &["cir.modf %src : !src -> !fractional, !integral {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, op| split(builder, op, "llvm.modf")),
    },
    Signbit => OpDef {
        name: "cir.signbit",
        doc: "Whether a float's sign bit is set.",
        shape: "(input: float) -> (res: bool)",
        spellings: &["cir.signbit %input {...} : !input -> !res"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(lower_signbit),
    },
    IsFpClass => OpDef {
        name: "cir.is_fp_class",
        doc: "Whether a float is in one of some classes, given by name or as LLVM's mask.",
        shape: "(src: float) -> (result: bool)",
        spellings: &["cir.is_fp_class %src, $fp_classes*[`|`$more_fp_classes+] \
            : (!src) -> !result {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| {
            let message = "expected classes such as `fcNan`, or a mask from 0 to 1023";
            class_mask(op).map(drop).ok_or_else(|| checker.bad_property(op, key::FP_CLASSES, message))
        },
        lower: Lower::With(|builder, op| {
            let value = builder.operand("src")?;
            let arguments = [value, builder.int(Ty::I32, class_mask(op).expect("verified"))];
            let overloads = [builder.type_of(value)];
            let result = builder.intrinsic("llvm.is.fpclass", &overloads, &arguments, Ty::I1);
            builder.result(result)
        }),
    },
}

/// An intrinsic is overloaded on its result, and on its operand too if that has another type.
fn call<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, name: &'static str) -> Result<()> {
    require_default_environment(builder, op)?;
    let (operands, ty) = (builder.values(op.operands())?, builder.result_type()?);
    let overloads = [ty.clone(), builder.type_of(operands[0])];
    let result = match name {
        "frem" => builder.binary(name, operands[0], operands[1]),
        _ if overloads[0] == overloads[1] => {
            builder.intrinsic(name, &overloads[..1], &operands, ty)
        }
        _ => builder.intrinsic(name, &overloads, &operands, ty),
    };
    builder.result(result)
}

/// The C library gives an exponent as an `int`, whatever the op's type for it.
fn split<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, intrinsic: &str) -> Result<()> {
    let (value, second) = (builder.operand("src")?, op.results().nth(1).expect("two results"));
    let (float, wanted) = (builder.type_of(value), builder.ty(second.ty)?);
    let mut types = vec![float.clone(), if wanted == float { float } else { Ty::I32 }];
    let pair = Ty::tuple(types.clone());
    types.dedup();
    let pair = builder.intrinsic(intrinsic, &types, &[value], pair);
    let [fraction, rest] = [0, 1].map(|index| builder.extract(pair, index));
    let rest = builder.resize(rest, wanted, true);
    builder.bind(second, rest);
    builder.result(fraction)
}

fn lower_signbit<'m>(builder: &mut Builder<'m>, _: OpRef<'m>) -> Result<()> {
    let value = builder.operand("input")?;
    let Ty::Float(format) = builder.type_of(value) else { unreachable!("the shape wants a float") };
    let ty = Ty::Int(format.bits());
    let (bits, zero) = (builder.cast("bitcast", value, ty.clone()), builder.zero(ty));
    let result = builder.compare("slt", bits, zero);
    builder.result(result)
}

/// The bits of `llvm.is.fpclass`'s mask that each name stands for.
const CLASSES: &[(&str, u64)] = &[
    ("fcNone", 0),
    ("fcSNan", 0x001),
    ("fcQNan", 0x002),
    ("fcNegInf", 0x004),
    ("fcNegNormal", 0x008),
    ("fcNegSubnormal", 0x010),
    ("fcNegZero", 0x020),
    ("fcPosZero", 0x040),
    ("fcPosSubnormal", 0x080),
    ("fcPosNormal", 0x100),
    ("fcPosInf", 0x200),
    ("fcNan", 0x003),
    ("fcInf", 0x204),
    ("fcNormal", 0x108),
    ("fcSubnormal", 0x090),
    ("fcZero", 0x060),
    ("fcPosFinite", 0x1c0),
    ("fcNegFinite", 0x038),
    ("fcFinite", 0x1f8),
    ("fcPositive", 0x3c0),
    ("fcNegative", 0x03c),
    ("fcAllFlags", 0x3ff),
];

fn class_mask(op: OpRef<'_>) -> Option<u64> {
    let named = |name: &str| Some(CLASSES.iter().find(|class| class.0 == name.trim())?.1);
    let bits = |flags: AttrRef<'_>| match flags.keyword().or(flags.string()) {
        Some(names) => names.split('|').try_fold(0, |mask, name| Some(mask | named(name)?)),
        None => flags.unsigned().filter(|mask| *mask <= 0x3ff),
    };
    let mut all = op.get(key::FP_CLASSES).into_iter().chain(op.list("more_flags"));
    all.try_fold(0, |mask, flags| Some(mask | bits(flags)?))
}
