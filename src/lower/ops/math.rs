//! Lowers the functions of `<math.h>`.

use super::arithmetic::binary;
use super::prelude::*;
use super::shared::like_first;
use crate::dialect::rows::math::FamilyOp;

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::Fabs => call(builder, op, "llvm.fabs"),
        FamilyOp::Ceil => call(builder, op, "llvm.ceil"),
        FamilyOp::Floor => call(builder, op, "llvm.floor"),
        FamilyOp::Trunc => call(builder, op, "llvm.trunc"),
        FamilyOp::Round => call(builder, op, "llvm.round"),
        FamilyOp::Roundeven => call(builder, op, "llvm.roundeven"),
        FamilyOp::Rint => call(builder, op, "llvm.rint"),
        FamilyOp::Nearbyint => call(builder, op, "llvm.nearbyint"),
        FamilyOp::Sqrt => call(builder, op, "llvm.sqrt"),
        FamilyOp::Sin => call(builder, op, "llvm.sin"),
        FamilyOp::Cos => call(builder, op, "llvm.cos"),
        FamilyOp::Tan => call(builder, op, "llvm.tan"),
        FamilyOp::Asin => call(builder, op, "llvm.asin"),
        FamilyOp::Acos => call(builder, op, "llvm.acos"),
        FamilyOp::Atan => call(builder, op, "llvm.atan"),
        FamilyOp::Sinh => call(builder, op, "llvm.sinh"),
        FamilyOp::Cosh => call(builder, op, "llvm.cosh"),
        FamilyOp::Tanh => call(builder, op, "llvm.tanh"),
        FamilyOp::Exp => call(builder, op, "llvm.exp"),
        FamilyOp::Exp2 => call(builder, op, "llvm.exp2"),
        FamilyOp::Exp10 => call(builder, op, "llvm.exp10"),
        FamilyOp::Log => call(builder, op, "llvm.log"),
        FamilyOp::Log2 => call(builder, op, "llvm.log2"),
        FamilyOp::Log10 => call(builder, op, "llvm.log10"),
        FamilyOp::Pow => call(builder, op, "llvm.pow"),
        FamilyOp::Atan2 => call(builder, op, "llvm.atan2"),
        FamilyOp::Copysign => call(builder, op, "llvm.copysign"),
        FamilyOp::Fmod => binary(builder, op, "frem"),
        FamilyOp::Fmaxnum => call(builder, op, "llvm.maxnum"),
        FamilyOp::Fminnum => call(builder, op, "llvm.minnum"),
        FamilyOp::Fmaximum => call(builder, op, "llvm.maximum"),
        FamilyOp::Fminimum => call(builder, op, "llvm.minimum"),
        FamilyOp::Fma => call(builder, op, "llvm.fma"),
        FamilyOp::Fmuladd => call(builder, op, "llvm.fmuladd"),
        FamilyOp::Lround => call(builder, op, "llvm.lround"),
        FamilyOp::Llround => call(builder, op, "llvm.llround"),
        FamilyOp::Lrint => call(builder, op, "llvm.lrint"),
        FamilyOp::Llrint => call(builder, op, "llvm.llrint"),
        FamilyOp::Ldexp => lower_ldexp(builder, op),
        FamilyOp::Frexp => split(builder, op, "llvm.frexp"),
        FamilyOp::Modf => split(builder, op, "llvm.modf"),
        FamilyOp::Signbit => lower_signbit(builder),
        FamilyOp::IsFpClass => lower_is_fp_class(builder, op),
    }
}

fn lower_is_fp_class<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let value = builder.operand("src")?;
    let arguments = [value, builder.int(Ty::I32, op.get(key::FP_CLASSES).expect("verified"))];
    let overloads = [builder.type_of(value)];
    let result = builder.intrinsic("llvm.is.fpclass", &overloads, &arguments, Ty::I1);
    builder.result(result)
}

/// An intrinsic is overloaded on its result, and on its operand too if that has another type.
fn call<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, name: &str) -> Result<()> {
    let (operands, ty) = (builder.values(op.operands())?, builder.result_type()?);
    let overloads = [ty.clone(), builder.type_of(operands[0])];
    let distinct = if overloads[0] == overloads[1] { 1 } else { 2 };
    let result = builder.intrinsic(name, &overloads[..distinct], &operands, ty);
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

/// The C library takes an `int`. Past its range the result is the same as at its ends.
fn lower_ldexp<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (value, mut exponent) = (builder.operand("src")?, builder.operand("exp")?);
    let (float, given) = (builder.type_of(value), builder.type_of(exponent));
    let is_signed = builder.is_signed(op.operand("exp").ty);
    let bounds: &[_] = match (given.lane(), is_signed) {
        (Ty::Int(33..), true) => &[("llvm.smin", i32::MAX), ("llvm.smax", i32::MIN)],
        (Ty::Int(32..), false) => &[("llvm.umin", i32::MAX)],
        _ => &[],
    };
    for (clamp, bound) in bounds {
        let bound = builder.int(given.clone(), *bound);
        exponent = like_first(builder, clamp, &[exponent, bound]);
    }
    let overloads = [float.clone(), given.with_lane(Ty::I32)];
    let exponent = builder.resize(exponent, overloads[1].clone(), is_signed);
    let result = builder.intrinsic("llvm.ldexp", &overloads, &[value, exponent], float);
    builder.result(result)
}

fn lower_signbit(builder: &mut Builder<'_>) -> Result<()> {
    let value = builder.operand("input")?;
    let Ty::Float(format) = builder.type_of(value) else { unreachable!("the shape wants a float") };
    let ty = Ty::Int(format.bits());
    let (bits, zero) = (builder.cast("bitcast", value, ty.clone()), builder.zero(ty));
    let result = builder.compare("slt", bits, zero);
    builder.result(result)
}
