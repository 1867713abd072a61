//! The functions of `<math.h>`, without `errno`.

use super::float::{self, listed_flags};
use super::prelude::*;
use crate::ir::{Attr, AttrRef};

/// The eras that have a function. Upstream took the incubator's in a few at a time.
macro_rules! eras {
    (always) => {
        ""
    };
    (not_22) => {
        "@..incubator,june.. "
    };
    (renamed) => {
        "@incubator,june.. "
    };
    (late) => {
        "@..incubator,latest "
    };
    (new) => {
        "@latest "
    };
}

/// A function whose operands and result have one float type.
macro_rules! function {
    ($eras:ident $name:literal $(or $older:literal)?, $operands:tt $($traits:literal)?, $doc:literal) => {
        OpDef {
            name: $name,
            doc: $doc,
            shape: concat!(function!(shape $operands) $(, $traits)?),
            spellings: &[
                concat!(eras!($eras), $name, function!(text $operands), " ?[@latest fenv$fenv]", listed_flags!()),
                $(concat!($older, function!(text $operands), " {...}"),)?
            ],
            properties: float::PROPERTIES,
            effects: Effects::None,
            respelling: float::RESPELLING,
            verify: float::check,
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
    ($name:literal, $doc:literal) => {
        OpDef {
            name: $name,
            doc: $doc,
            shape: "(src: float) -> (result: int)",
            spellings: &[concat!(
                eras!(not_22),
                $name,
                " %src : !src -> !result ?[@latest fenv$fenv] {...}"
            )],
            properties: float::PROPERTIES,
            effects: Effects::None,
            respelling: AS_IT_IS,
            verify: float::check,
        }
    };
}

ops! { Math:
    Fabs => function!(always "cir.fabs", 1, "The magnitude."),
    Ceil => function!(always "cir.ceil", 1, "Rounded up."),
    Floor => function!(always "cir.floor", 1, "Rounded down."),
    Trunc => function!(not_22 "cir.trunc", 1, "Rounded toward zero."),
    Round => function!(not_22 "cir.round", 1, "Rounded to nearest, with ties away from zero."),
    Roundeven => function!(not_22 "cir.roundeven", 1, "Rounded to nearest, with ties to even."),
    Rint => function!(not_22 "cir.rint", 1, "Rounded in the current mode."),
    Nearbyint => function!(not_22 "cir.nearbyint", 1, "As `cir.rint`, but never signals."),
    Sqrt => function!(always "cir.sqrt", 1, "The square root."),
    Sin => function!(not_22 "cir.sin", 1, "The sine."),
    Cos => function!(always "cir.cos", 1, "The cosine."),
    Tan => function!(not_22 "cir.tan", 1, "The tangent."),
    Asin => function!(always "cir.asin", 1, "The arcsine."),
    Acos => function!(always "cir.acos", 1, "The arccosine."),
    Atan => function!(always "cir.atan", 1, "The arctangent."),
    Sinh => function!(late "cir.sinh", 1, "The hyperbolic sine."),
    Cosh => function!(late "cir.cosh", 1, "The hyperbolic cosine."),
    Tanh => function!(late "cir.tanh", 1, "The hyperbolic tangent."),
    Exp => function!(always "cir.exp", 1, "e to this power."),
    Exp2 => function!(always "cir.exp2", 1, "2 to this power."),
    Exp10 => function!(new "cir.exp10", 1, "10 to this power."),
    Log => function!(not_22 "cir.log", 1, "The natural logarithm."),
    Log2 => function!(not_22 "cir.log2", 1, "The logarithm to base 2."),
    Log10 => function!(not_22 "cir.log10", 1, "The logarithm to base 10."),
    Pow => function!(not_22 "cir.pow", 2, "The first to the power of the second."),
    Atan2 => function!(not_22 "cir.atan2", 2, "The angle of the point (second, first)."),
    Copysign => function!(not_22 "cir.copysign", 2, "The first with the sign of the second."),
    Fmod => function!(not_22 "cir.fmod", 2, "The remainder, with the sign of the first."),
    Fmaxnum => function!(renamed "cir.fmaxnum" or "@..2024 cir.fmax", 2 " commutative", "The greater, ignoring a NaN."),
    Fminnum => function!(renamed "cir.fminnum" or "@..2024 cir.fmin", 2 " commutative", "The lesser, ignoring a NaN."),
    Fmaximum => function!(not_22 "cir.fmaximum", 2 " commutative", "The greater, or NaN if either is."),
    Fminimum => function!(not_22 "cir.fminimum", 2 " commutative", "The lesser, or NaN if either is."),
    Fma => function!(new "cir.fma", 3, "`a * b + c`, rounded once."),
    Fmuladd => function!(new "cir.fmuladd", 3, "`a * b + c`, rounded once or twice."),
    Lround => rounding!("cir.lround", "`cir.round`, as a `long`."),
    Llround => rounding!("cir.llround", "`cir.round`, as a `long long`."),
    Lrint => rounding!("cir.lrint", "`cir.rint`, as a `long`."),
    Llrint => rounding!("cir.llrint", "`cir.rint`, as a `long long`."),
    Ldexp => OpDef {
        name: "cir.ldexp",
        doc: "A float times a power of two.",
        shape: "(src: floats, exp: ints) -> (result: =src)",
        spellings: &["@latest cir.ldexp %src, %exp : !src, !exp ?[fenv$fenv] {...}"],
        properties: float::PROPERTIES,
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| {
            require_same_lanes(checker, op.operand("exp"), op.operand("src"))?;
            float::check(checker, op)
        },
    },
    Frexp => OpDef {
        name: "cir.frexp",
        doc: "A float split into a fraction from 0.5 to 1 and a power of two.",
        shape: "(src: float) -> (result: =src, exp: int)",
        spellings: &["@june.. cir.frexp %src : !src -> !result, !exp {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    Modf => OpDef {
        name: "cir.modf",
        doc: "A float split into its fractional and integral parts.",
        shape: "(src: float) -> (fractional: =src, integral: =src)",
        spellings: &["@june.. cir.modf %src : !src -> !fractional, !integral {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    Signbit => OpDef {
        name: "cir.signbit",
        doc: "Whether a float's sign bit is set.",
        shape: "(input: float) -> (res: bool)",
        spellings: &["@..incubator,june.. cir.signbit %input {...} : !input -> !res"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    IsFpClass => OpDef {
        name: "cir.is_fp_class",
        doc: "Whether a float is in one of some classes, given by name or as LLVM's mask.",
        shape: "(src: float) -> (result: bool)",
        spellings: &["cir.is_fp_class %src, $fp_class_names*[@june.. `|`$more_fp_class_names+] \
            : (!src) -> !result {...}"],
        properties: &[key::FP_CLASSES.any()],
        effects: Effects::None,
        respelling: Respelling { read: Some(read_classes), write: Some(write_classes) },
        verify: check_classes,
    },
}

/// The bits of `llvm.is.fpclass`'s mask that each name stands for.
pub const CLASSES: &[(&str, u64)] = &[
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
    ("fcAllFlags", ALL_CLASSES),
];

const ALL_CLASSES: u64 = 0x3ff;

fn check_classes(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    if op.get(key::FP_CLASSES).is_some_and(|mask| mask <= ALL_CLASSES) {
        return Ok(());
    }
    let message = "expected classes such as `fcNan`, or a mask from 0 to 1023";
    Err(checker.bad_property(op, key::FP_CLASS_NAMES, message))
}

fn read_classes(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    let named = |name: &str| Some(CLASSES.iter().find(|class| class.0 == name.trim())?.1);
    let bits = |flags: AttrRef<'_>| match flags.keyword().or(flags.string()) {
        Some(names) => names.split('|').try_fold(0, |mask, name| Some(mask | named(name)?)),
        None => flags.unsigned(),
    };
    require_once(op, key::FP_CLASS_NAMES.any(), key::FP_CLASSES.any())?;
    require_once(op, key::MORE_FP_CLASS_NAMES.any(), key::FP_CLASSES.any())?;
    let add = |mask, flags| Some(mask | bits(flags)?);
    let first = op.get(key::FP_CLASS_NAMES).and_then(bits);
    // The op's rule reports what names no classes.
    let mask = first.and_then(|first| op.elements(key::MORE_FP_CLASS_NAMES).try_fold(first, add));
    let Some(mask) = mask else { return Ok(()) };
    editor.set(id, key::FP_CLASSES, mask)?;
    editor.unset(id, key::FP_CLASS_NAMES)?;
    editor.unset(id, key::MORE_FP_CLASS_NAMES)
}

fn write_classes(stating: &mut Stating<'_>) {
    let (context, Some(mask)) = (stating.op.context, stating.op.get(key::FP_CLASSES)) else {
        return;
    };
    let flags = match CLASSES.iter().find(|class| class.1 == mask) {
        _ if stating.generic || stating.era <= Era::Incubator => number_attr(context, mask),
        Some((name, _)) => word_attr(context, name),
        None if mask > ALL_CLASSES => return,
        // LLVM 22 has only the masks that have a name, so this is not its spelling.
        None if stating.era == Era::Llvm22 => {
            let names: Vec<_> = class_names(mask).iter().map(|it| word_attr(context, it)).collect();
            stating.set(key::MORE_FP_CLASS_NAMES, &names[1..]);
            names[0]
        }
        None => context.add_attr(Attr::String(class_names(mask).join("|").into_bytes().into())),
    };
    stating.remove(key::FP_CLASSES);
    stating.set(key::FP_CLASS_NAMES, flags);
}

/// The names that make up a mask, as upstream picks them: the last groups first, then single classes.
fn class_names(mut mask: u64) -> Vec<&'static str> {
    let groups = CLASSES.iter().rev().filter(|class| class.1.count_ones() > 1);
    let singles = CLASSES.iter().filter(|class| class.1.count_ones() == 1);
    let mut take = |bits: u64| (mask & bits == bits).then(|| mask &= !bits).is_some();
    groups.chain(singles).filter(|class| take(class.1)).map(|class| class.0).collect()
}
