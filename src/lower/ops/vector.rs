//! Lowers ops on whole vectors.

use super::compare::compare_lanes;
use super::memory::aligned;
use super::prelude::*;
use crate::dialect::rows::shared::lanes;
use crate::dialect::rows::vector::FamilyOp;
use crate::llvm::{Param, ParamAttr};

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::VecCreate => lower_create(builder, op),
        FamilyOp::VecSplat => lower_splat(builder, op),
        FamilyOp::VecExtract => on_operands(builder, op, Op::ExtractElement),
        FamilyOp::VecInsert => on_operands(builder, op, Op::InsertElement),
        FamilyOp::VecCmp | FamilyOp::VecFCmp => lower_cmp(builder, op),
        FamilyOp::VecTernary => lower_ternary(builder, op),
        FamilyOp::VecShuffle => lower_shuffle(builder, op),
        FamilyOp::VecShuffleDynamic => lower_dynamic_shuffle(builder, op),
        FamilyOp::VecMaskedLoad => lower_masked_load(builder, op),
        FamilyOp::VecReduceAdd => reduce(builder, op, "llvm.vector.reduce.add"),
        FamilyOp::VecReduceMul => reduce(builder, op, "llvm.vector.reduce.mul"),
        FamilyOp::VecReduceAnd => reduce(builder, op, "llvm.vector.reduce.and"),
        FamilyOp::VecReduceOr => reduce(builder, op, "llvm.vector.reduce.or"),
        FamilyOp::VecReduceXor => reduce(builder, op, "llvm.vector.reduce.xor"),
        FamilyOp::VecReduceSmax => reduce(builder, op, "llvm.vector.reduce.smax"),
        FamilyOp::VecReduceSmin => reduce(builder, op, "llvm.vector.reduce.smin"),
        FamilyOp::VecReduceUmax => reduce(builder, op, "llvm.vector.reduce.umax"),
        FamilyOp::VecReduceUmin => reduce(builder, op, "llvm.vector.reduce.umin"),
        FamilyOp::VecReduceFmax => reduce(builder, op, "llvm.vector.reduce.fmax"),
        FamilyOp::VecReduceFmin => reduce(builder, op, "llvm.vector.reduce.fmin"),
        FamilyOp::VecReduceFAdd => reduce(builder, op, "llvm.vector.reduce.fadd"),
        FamilyOp::VecReduceFMul => reduce(builder, op, "llvm.vector.reduce.fmul"),
    }
}

fn lower_create<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let elements = builder.values(op.operands())?;
    let result = create(builder, builder.result_type()?, &elements);
    builder.result(result)
}

fn lower_splat<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (value, lanes) = (builder.operand("value")?, unrolled_lanes(builder, op)?);
    let first = create(builder, builder.result_type()?, &[value]);
    let unused = builder.poison(builder.result_type()?);
    let result = builder.inst(
        Op::Shuffle(vec![0; lanes as usize].into()),
        &[first, unused],
        builder.result_type()?,
    );
    builder.result(result)
}

fn lower_cmp<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let holds = compare_lanes(builder, op)?;
    let result = builder.cast("sext", holds, builder.result_type()?);
    builder.result(result)
}

fn lower_ternary<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let operands = builder.values(op.operands())?;
    let condition = builder.is_nonzero(operands[0]);
    let result = builder.select(condition, operands[1], operands[2]);
    builder.result(result)
}

fn lower_shuffle<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let mask = op.elements(key::INDICES).filter_map(|index| Some(index.int()? as i32));
    on_operands(builder, op, Op::Shuffle(mask.collect()))
}

/// Ops that need an instruction for each lane refuse a longer vector.
const MOST_UNROLLED_LANES: u64 = 1 << 12;

fn unrolled_lanes(builder: &Builder<'_>, op: OpRef<'_>) -> Result<u64> {
    match lanes(op.context, op.result()) {
        Some(lanes @ ..=MOST_UNROLLED_LANES) => Ok(lanes),
        _ => {
            Err(builder
                .unsupported(format!("its vector has more than {MOST_UNROLLED_LANES} lanes")))
        }
    }
}

/// One instruction with the op's own operands and result.
fn on_operands<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, instruction: Op) -> Result<()> {
    let operands = builder.values(op.operands())?;
    let result = builder.inst(instruction, &operands, builder.result_type()?);
    builder.result(result)
}

/// A vector that starts with these elements.
fn create(builder: &mut Builder<'_>, ty: Ty, elements: &[Val]) -> Val {
    let blank = builder.poison(ty.clone());
    (0..).zip(elements).fold(blank, |so_far, (index, element): (u32, _)| {
        let index = builder.int(Ty::I32, index);
        builder.inst(Op::InsertElement, &[so_far, *element, index], ty.clone())
    })
}

fn lower_dynamic_shuffle<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    if let Ty::Scalable(_) = builder.result_type()? {
        return Err(builder.unsupported("its vector is scalable"));
    }
    let (source, indices) = (builder.operand("vec")?, builder.operand("indices")?);
    let (lanes, ty) = (unrolled_lanes(builder, op)?, builder.result_type()?);
    let indices = builder.with_constant("and", indices, lanes.next_power_of_two() - 1);
    let index_type = builder.type_of(indices).lane().clone();
    let pick = |lane| {
        let lane = builder.int(Ty::I32, lane);
        let index = builder.inst(Op::ExtractElement, &[indices, lane], index_type.clone());
        builder.inst(Op::ExtractElement, &[source, index], ty.lane().clone())
    };
    let elements: Vec<_> = (0..lanes).map(pick).collect();
    let result = create(builder, ty, &elements);
    builder.result(result)
}

fn lower_masked_load<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (mut arguments, ty) = (builder.values(op.operands())?, builder.result_type()?);
    arguments[1] = builder.is_nonzero(arguments[1]);
    let lane = builder.access(op.context.types.lane(op.result().ty))?;
    let align = aligned(builder, op.operand("addr"), lane).align;
    let mut params: Vec<Param> = arguments.iter().map(|it| builder.type_of(*it).into()).collect();
    params[0].attrs.push(ParamAttr::Number("align", align.into()));
    let overloads = [ty.clone(), params[0].ty.clone()];
    let result = builder.intrinsic_with("llvm.masked.load", &overloads, params, &arguments, ty);
    builder.result(result)
}

fn reduce<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, intrinsic: &str) -> Result<()> {
    let (operands, overloads) =
        (builder.values(op.operands())?, [builder.ty(op.operand("input").ty)?]);
    let result = builder.intrinsic(intrinsic, &overloads, &operands, builder.result_type()?);
    builder.result(result)
}
