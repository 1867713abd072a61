//! Lowers builtins on integers.

use super::prelude::*;
use super::shared::{intrinsic, like_first};
use crate::dialect::rows::bits::FamilyOp;

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::Clz => lower_count(builder, op, leading_zeros),
        FamilyOp::Ctz => lower_count(builder, op, trailing_zeros),
        FamilyOp::Popcount => lower_count(builder, op, ones),
        FamilyOp::Parity => lower_count(builder, op, parity),
        FamilyOp::Ffs => lower_count(builder, op, first_set),
        FamilyOp::Clrsb => lower_count(builder, op, redundant_sign_bits),
        FamilyOp::Bitreverse => intrinsic(builder, op, "llvm.bitreverse"),
        FamilyOp::ByteSwap => intrinsic(builder, op, "llvm.bswap"),
        FamilyOp::Rotate => lower_rotate(builder, op),
        FamilyOp::Fshl => intrinsic(builder, op, "llvm.fshl"),
        FamilyOp::Fshr => intrinsic(builder, op, "llvm.fshr"),
        FamilyOp::Abs => lower_abs(builder, op),
        FamilyOp::BuiltinIntCast => lower_builtin_int_cast(builder, op),
    }
}

fn lower_rotate<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (input, amount) = (builder.operand("input")?, builder.operand("amount")?);
    let funnel = if op.has(key::ROTATE_LEFT) { "llvm.fshl" } else { "llvm.fshr" };
    let result = like_first(builder, funnel, &[input, input, amount]);
    builder.result(result)
}

fn lower_abs<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let arguments = [builder.operand("src")?, builder.int(Ty::I1, op.has(key::MIN_IS_POISON))];
    let result = like_first(builder, "llvm.abs", &arguments);
    builder.result(result)
}

fn lower_builtin_int_cast<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    // MLIR's integers have no sign, so CIR's side decides.
    let signed = op.operands().chain(op.results()).any(|it| builder.is_signed(it.ty));
    let value = builder.operand("src")?;
    let result = builder.resize(value, builder.result_type()?, signed);
    builder.result(result)
}

/// `count` takes the input, and whether the count of a zero is poison.
fn lower_count<'m>(
    builder: &mut Builder<'m>,
    op: OpRef<'m>,
    count: fn(&mut Builder<'_>, Val, bool) -> Val,
) -> Result<()> {
    let input = builder.operand("input")?;
    let count = count(builder, input, op.has(key::POISON_ZERO));
    let result = builder.resize(count, builder.result_type()?, false);
    builder.result(result)
}

fn zeros(builder: &mut Builder<'_>, intrinsic: &str, input: Val, zero_is_poison: bool) -> Val {
    let poison = builder.int(Ty::I1, zero_is_poison);
    like_first(builder, intrinsic, &[input, poison])
}

fn leading_zeros(builder: &mut Builder<'_>, input: Val, zero_is_poison: bool) -> Val {
    zeros(builder, "llvm.ctlz", input, zero_is_poison)
}

fn trailing_zeros(builder: &mut Builder<'_>, input: Val, zero_is_poison: bool) -> Val {
    zeros(builder, "llvm.cttz", input, zero_is_poison)
}

fn ones(builder: &mut Builder<'_>, input: Val, _: bool) -> Val {
    like_first(builder, "llvm.ctpop", &[input])
}

fn parity(builder: &mut Builder<'_>, input: Val, _: bool) -> Val {
    let count = ones(builder, input, false);
    builder.with_constant("and", count, 1)
}

fn first_set(builder: &mut Builder<'_>, input: Val, _: bool) -> Val {
    let below = zeros(builder, "llvm.cttz", input, true);
    let (position, is_set) = (builder.with_constant("add", below, 1), builder.is_nonzero(input));
    builder.select(is_set, position, input)
}

fn redundant_sign_bits(builder: &mut Builder<'_>, input: Val, _: bool) -> Val {
    let zero = builder.zero(builder.type_of(input));
    let (is_negative, complement) =
        (builder.compare("slt", input, zero), builder.with_constant("xor", input, -1));
    let positive = builder.select(is_negative, complement, input);
    let with_sign = zeros(builder, "llvm.ctlz", positive, false);
    builder.with_constant("sub", with_sign, 1)
}
