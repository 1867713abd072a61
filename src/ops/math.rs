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
                concat!($name, function!(text $operands), " ?[fenv$fenv:any] {...}"),
                $(concat!($older, function!(text $operands), " {...}"),)?
            ],
            properties: &["fastmath: any"],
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
            spellings: &[concat!($name, " %src : !src -> !result ?[fenv$fenv:any] {...}")],
            properties: &["fastmath: any"],
            verify: shape_suffices,
            lower: Lower::With(|builder, op| call(builder, op, $intrinsic)),
        }
    };
}

pub const OPS: &[OpDef] = &[
    function!("cir.fabs", 1, "llvm.fabs", "The magnitude."),
    function!("cir.ceil", 1, "llvm.ceil", "Rounded up."),
    function!("cir.floor", 1, "llvm.floor", "Rounded down."),
    function!("cir.trunc", 1, "llvm.trunc", "Rounded toward zero."),
    function!("cir.round", 1, "llvm.round", "Rounded to nearest, with ties away from zero."),
    function!("cir.roundeven", 1, "llvm.roundeven", "Rounded to nearest, with ties to even."),
    function!("cir.rint", 1, "llvm.rint", "Rounded in the current mode."),
    function!("cir.nearbyint", 1, "llvm.nearbyint", "As `cir.rint`, but never signals."),
    function!("cir.sqrt", 1, "llvm.sqrt", "The square root."),
    function!("cir.sin", 1, "llvm.sin", "The sine."),
    function!("cir.cos", 1, "llvm.cos", "The cosine."),
    function!("cir.tan", 1, "llvm.tan", "The tangent."),
    function!("cir.asin", 1, "llvm.asin", "The arcsine."),
    function!("cir.acos", 1, "llvm.acos", "The arccosine."),
    function!("cir.atan", 1, "llvm.atan", "The arctangent."),
    function!("cir.sinh", 1, "llvm.sinh", "The hyperbolic sine."),
    function!("cir.cosh", 1, "llvm.cosh", "The hyperbolic cosine."),
    function!("cir.tanh", 1, "llvm.tanh", "The hyperbolic tangent."),
    function!("cir.exp", 1, "llvm.exp", "e to this power."),
    function!("cir.exp2", 1, "llvm.exp2", "2 to this power."),
    function!("cir.exp10", 1, "llvm.exp10", "10 to this power."),
    function!("cir.log", 1, "llvm.log", "The natural logarithm."),
    function!("cir.log2", 1, "llvm.log2", "The logarithm to base 2."),
    function!("cir.log10", 1, "llvm.log10", "The logarithm to base 10."),
    function!("cir.pow", 2, "llvm.pow", "The first to the power of the second."),
    function!("cir.atan2", 2, "llvm.atan2", "The angle of the point (second, first)."),
    function!("cir.copysign", 2, "llvm.copysign", "The first with the sign of the second."),
    function!("cir.fmod", 2, "frem", "The remainder, with the sign of the first."),
    function!("cir.fmaxnum" or "cir.fmax", 2, "llvm.maxnum", "The greater, ignoring a NaN."),
    function!("cir.fminnum" or "cir.fmin", 2, "llvm.minnum", "The lesser, ignoring a NaN."),
    function!("cir.fmaximum", 2, "llvm.maximum", "The greater, or NaN if either is."),
    function!("cir.fminimum", 2, "llvm.minimum", "The lesser, or NaN if either is."),
    function!("cir.fma", 3, "llvm.fma", "`a * b + c`, rounded once."),
    function!("cir.fmuladd", 3, "llvm.fmuladd", "`a * b + c`, rounded once or twice."),
    rounding!("cir.lround", "llvm.lround", "`cir.round`, as a `long`."),
    rounding!("cir.llround", "llvm.llround", "`cir.round`, as a `long long`."),
    rounding!("cir.lrint", "llvm.lrint", "`cir.rint`, as a `long`."),
    rounding!("cir.llrint", "llvm.llrint", "`cir.rint`, as a `long long`."),
    OpDef {
        name: "cir.frexp",
        doc: "A float split into a fraction from 0.5 to 1 and a power of two.",
        shape: "(src: float) -> (result: =src, exp: int)",
        spellings: &["cir.frexp %src : !src -> !result, !exp {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| split(builder, op, "llvm.frexp")),
    },
    OpDef {
        name: "cir.modf",
        doc: "A float split into its fractional and integral parts.",
        shape: "(src: float) -> (fractional: =src, integral: =src)",
        spellings: &["cir.modf %src : !src -> !fractional, !integral {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| split(builder, op, "llvm.modf")),
    },
    OpDef {
        name: "cir.signbit",
        doc: "Whether a float's sign bit is set.",
        shape: "(input: float) -> (res: bool)",
        spellings: &["cir.signbit %input {...} : !input -> !res"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(lower_signbit),
    },
    OpDef {
        name: "cir.is_fp_class",
        doc: "Whether a float is in one of some classes, given by name or as LLVM's mask.",
        shape: "(src: float) -> (result: bool)",
        spellings: &["cir.is_fp_class %src, $flags#fp_class:any*[`|`$more_flags#fp_class:any+] \
            : (!src) -> !result {...}"],
        properties: &[],
        verify: |checker, op| {
            let message = "expected classes such as `fcNan`, or a mask from 0 to 1023";
            class_mask(op).map(drop).ok_or_else(|| checker.bad_property(op, "flags", message))
        },
        lower: Lower::With(|builder, op| {
            let value = builder.operand("src")?;
            let arguments = [value, builder.int(Ty::I32, class_mask(op).expect("verified"))];
            let overloads = [builder.type_of(value)];
            let result = builder.intrinsic("llvm.is.fpclass", &overloads, &arguments, Ty::I1);
            builder.result(result)
        }),
    },
];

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
    let mut all = op.attr("flags").into_iter().chain(op.list("more_flags"));
    all.try_fold(0, |mask, flags| Some(mask | bits(flags)?))
}
