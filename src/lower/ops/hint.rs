//! Lowers what a program tells the optimiser, and asks it.

use super::annotation;
use super::prelude::*;
use super::shared::like_first;
use crate::dialect::rows::hint::{FamilyOp, probability};
use crate::ir::FloatFormat;
use crate::llvm::{Const, ConstValue};

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::IsConstant => lower_is_constant(builder),
        FamilyOp::Assume => lower_assume(builder),
        FamilyOp::AssumeAligned => lower_assume_aligned(builder, op),
        FamilyOp::AssumeSeparateStorage => Ok(()),
        FamilyOp::Expect => lower_expect(builder, op),
        FamilyOp::Objsize => lower_object_size(builder, op),
        FamilyOp::Prefetch => lower_prefetch(builder, op),
        FamilyOp::Freeze => lower_freeze(builder, op),
        FamilyOp::VarAnnotation => annotation::lower_op(builder, op, "llvm.var.annotation"),
        FamilyOp::PtrAnnotation => annotation::lower_op(builder, op, "llvm.ptr.annotation"),
        FamilyOp::Annotation => annotation::lower_op(builder, op, "llvm.annotation"),
        FamilyOp::LifetimeStart => mark_lifetime(builder, op, "llvm.lifetime.start"),
        FamilyOp::LifetimeEnd => mark_lifetime(builder, op, "llvm.lifetime.end"),
    }
}

fn lower_is_constant(builder: &mut Builder<'_>) -> Result<()> {
    let value = builder.operand("val")?;
    let result = builder.intrinsic("llvm.is.constant", &[builder.type_of(value)], &[value], Ty::I1);
    builder.result(result)
}

fn lower_assume(builder: &mut Builder<'_>) -> Result<()> {
    let predicate = builder.operand("predicate")?;
    builder.intrinsic("llvm.assume", &[], &[predicate], Ty::Void);
    Ok(())
}

fn lower_prefetch<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    const DATA_CACHE: u64 = 1;
    let address = builder.operand("addr")?;
    let numbers = [op.has(key::IS_WRITE).into(), op.get(key::LOCALITY).unwrap_or(3), DATA_CACHE];
    let [write, locality, cache] = numbers.map(|number| builder.int(Ty::I32, number));
    builder.intrinsic(
        "llvm.prefetch",
        &[builder.type_of(address)],
        &[address, write, locality, cache],
        Ty::Void,
    );
    Ok(())
}

fn lower_freeze<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    if builder.env.context.types.is_aggregate(op.result().ty) {
        return Err(builder.unsupported("it freezes a whole record or array"));
    }
    let input = builder.operand("input")?;
    let result = builder.inst(Op::Unary("freeze"), &[input], builder.type_of(input));
    builder.result(result)
}

fn lower_assume_aligned<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let pointer = builder.operand("pointer")?;
    // As in clang, any other alignment promises nothing.
    if let Some(align) = op.get(key::ALIGNMENT).filter(|align| align.is_power_of_two()) {
        let mut address = builder.cast("ptrtoint", pointer, builder.size_type());
        if let Some(offset) = op.operands_of("offset").next() {
            let bytes = builder.value(offset)?;
            let bytes = builder.resize(bytes, builder.size_type(), builder.is_signed(offset.ty));
            address = builder.binary("sub", address, bytes);
        }
        let (low_bits, zero) = (builder.with_constant("and", address, align - 1), builder.size(0));
        let is_aligned = builder.compare("eq", low_bits, zero);
        builder.intrinsic("llvm.assume", &[], &[is_aligned], Ty::Void);
    }
    builder.result(pointer)
}

fn lower_expect<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let mut arguments = builder.values(op.operands())?;
    let double =
        |bits| Const { ty: Ty::Float(FloatFormat::Double), value: ConstValue::Float(bits) };
    arguments.extend(probability(op).map(|bits| builder.constant(double(bits))));
    let intrinsic =
        if arguments.len() == 2 { "llvm.expect" } else { "llvm.expect.with.probability" };
    let result = like_first(builder, intrinsic, &arguments);
    builder.result(result)
}

fn lower_object_size<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (pointer, ty) = (builder.operand("ptr")?, builder.result_type()?);
    let flags = [key::MIN, key::NULLUNKNOWN, key::DYNAMIC];
    let [min, null_is_unknown, dynamic] = flags.map(|flag| builder.int(Ty::I1, op.has(flag)));
    let overloads = [ty.clone(), builder.type_of(pointer)];
    let size = builder.intrinsic(
        "llvm.objectsize",
        &overloads,
        &[pointer, min, null_is_unknown, dynamic],
        ty,
    );
    builder.result(size)
}

/// LLVM takes markers only on its own fixed slots. Any other variable simply stays alive.
fn mark_lifetime<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, intrinsic: &str) -> Result<()> {
    let (variable, slot) = (op.operand("ptr"), builder.operand("ptr")?);
    let is_fixed = variable.defining_op().is_some_and(|alloca| alloca.operands().len() == 0);
    if is_fixed && builder.memory_in_place(variable).is_none() && builder.type_of(slot) == Ty::PTR {
        builder.intrinsic(intrinsic, &[Ty::PTR], &[slot], Ty::Void);
    }
    Ok(())
}
