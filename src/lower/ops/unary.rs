//! Lowers arithmetic on one operand.

use super::arithmetic::wrap_flags;
use super::complex;
use super::prelude::*;
use super::shared::pass_on;
use crate::dialect::rows::unary::FamilyOp;
use crate::llvm::{Const, ConstValue};

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::Inc => add_one(builder, op, 1),
        FamilyOp::Dec => add_one(builder, op, -1),
        FamilyOp::Minus => lower_minus(builder, op),
        FamilyOp::Plus => pass_on(builder, op),
        FamilyOp::Not => lower_not(builder),
        FamilyOp::FNeg => lower_float_negation(builder),
    }
}

fn add_one<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, one: i8) -> Result<()> {
    if complex::gives_complex(op) {
        return complex::unary(builder, op, complex::Unary::Step(one));
    }
    let input = builder.operand("input")?;
    let ty = builder.type_of(input);
    let result = if let Ty::Float(_) = ty.lane() {
        let one = builder
            .constant(Const { ty: ty.with_lane(Ty::I8), value: ConstValue::Int(one.into()) });
        let one = builder.cast("sitofp", one, ty);
        builder.binary("fadd", input, one)
    } else {
        let one = builder.int(ty, one);
        builder.flagged("add", wrap_flags(op), input, one)
    };
    builder.result(result)
}

fn lower_minus<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    if complex::gives_complex(op) {
        return complex::unary(builder, op, complex::Unary::Negate);
    }
    let (input, zero) = (builder.operand("input")?, builder.zero(builder.result_type()?));
    let result = builder.flagged("sub", wrap_flags(op), zero, input);
    builder.result(result)
}

fn lower_float_negation(builder: &mut Builder<'_>) -> Result<()> {
    let input = builder.operand("input")?;
    let result = builder.inst(Op::Unary("fneg"), &[input], builder.result_type()?);
    builder.result(result)
}

fn lower_not(builder: &mut Builder<'_>) -> Result<()> {
    let input = builder.operand("input")?;
    let result = builder.with_constant("xor", input, -1);
    builder.result(result)
}
