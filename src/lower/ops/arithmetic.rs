//! Lowers arithmetic on two operands.

use super::prelude::*;
use super::shared::intrinsic;
use crate::dialect::rows::arithmetic::FamilyOp;

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::Add => binary(builder, op, "add"),
        FamilyOp::Sub => binary(builder, op, "sub"),
        FamilyOp::Mul => binary(builder, op, "mul"),
        FamilyOp::Div => binary(builder, op, by_sign(op, "sdiv", "udiv")),
        FamilyOp::Rem => binary(builder, op, by_sign(op, "srem", "urem")),
        FamilyOp::And => binary(builder, op, "and"),
        FamilyOp::Or => binary(builder, op, "or"),
        FamilyOp::Xor => binary(builder, op, "xor"),
        FamilyOp::Max => intrinsic(builder, op, by_sign(op, "llvm.smax", "llvm.umax")),
        FamilyOp::Min => intrinsic(builder, op, by_sign(op, "llvm.smin", "llvm.umin")),
        FamilyOp::AddSat => intrinsic(builder, op, by_sign(op, "llvm.sadd.sat", "llvm.uadd.sat")),
        FamilyOp::SubSat => intrinsic(builder, op, by_sign(op, "llvm.ssub.sat", "llvm.usub.sat")),
        FamilyOp::FAdd => binary(builder, op, "fadd"),
        FamilyOp::FSub => binary(builder, op, "fsub"),
        FamilyOp::FMul => binary(builder, op, "fmul"),
        FamilyOp::FDiv => binary(builder, op, "fdiv"),
        FamilyOp::FRem => binary(builder, op, "frem"),
        FamilyOp::AddOverflow => checked(builder, op, "add"),
        FamilyOp::SubOverflow => checked(builder, op, "sub"),
        FamilyOp::MulOverflow => checked(builder, op, "mul"),
        FamilyOp::Shift => lower_shift(builder, op),
    }
}

pub fn wrap_flags(op: OpRef<'_>) -> Flags {
    let flags = [(key::NO_SIGNED_WRAP, Flags::NSW), (key::NO_UNSIGNED_WRAP, Flags::NUW)];
    flags.into_iter().filter(|(key, _)| op.has(*key)).map(|(_, flag)| flag).collect()
}

pub fn binary<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, opcode: &'static str) -> Result<()> {
    let (lhs, rhs) = (builder.operand("lhs")?, builder.operand("rhs")?);
    let result = builder.flagged(opcode, wrap_flags(op), lhs, rhs);
    builder.result(result)
}

/// Whichever of two names suits the sign of the op's result.
fn by_sign(op: OpRef<'_>, signed: &'static str, unsigned: &'static str) -> &'static str {
    if op.context.types.is_signed(op.result().ty) { signed } else { unsigned }
}

/// Works in a type that holds both the operands and the result, as `__builtin_add_overflow` does.
fn checked<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, operation: &str) -> Result<()> {
    let (input, output) = (op.operand("lhs").ty, op.result().ty);
    let signed = builder.is_signed(input) || builder.is_signed(output);
    let types = &builder.env.context.types;
    let room = |ty| types.int_bits(ty).unwrap_or(1) + u32::from(signed && !types.is_signed(ty));
    let wide = Ty::Int(room(input).max(room(output)));
    let operands = [builder.operand("lhs")?, builder.operand("rhs")?];
    let operands = operands.map(|it| builder.resize(it, wide.clone(), types.is_signed(input)));

    let name = format!("llvm.{}{operation}.with.overflow", if signed { "s" } else { "u" });
    let pair = builder.intrinsic(
        &name,
        std::slice::from_ref(&wide),
        &operands,
        Ty::tuple([wide.clone(), Ty::I1]),
    );
    let (exact, mut overflow) = (builder.extract(pair, 0), builder.extract(pair, 1));
    let result = builder.resize(exact, builder.result_type()?, signed);
    if result != exact {
        let again = builder.resize(result, wide, types.is_signed(output));
        let lost = builder.compare("ne", again, exact);
        overflow = builder.binary("or", overflow, lost);
    }
    op.results().zip([result, overflow]).for_each(|(value, lowered)| builder.bind(value, lowered));
    Ok(())
}

fn lower_shift<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (value, amount) = (builder.operand("value")?, builder.operand("amount")?);
    let amount = builder.resize(amount, builder.type_of(value), false);
    let opcode = match (op.has(key::SHIFT_LEFT), builder.is_signed(op.result().ty)) {
        (true, _) => "shl",
        (_, true) => "ashr",
        (_, false) => "lshr",
    };
    let result = builder.binary(opcode, value, amount);
    builder.result(result)
}
