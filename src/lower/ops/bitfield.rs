//! Lowers reads and writes of bit-fields.

use num_bigint::BigInt;

use super::prelude::*;
use crate::dialect::rows::bitfield::{FamilyOp, Field};
use crate::llvm::{Access, Const};
use crate::lower::constant;

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::GetBitfield => lower_get(builder, op),
        FamilyOp::SetBitfield => lower_set(builder, op),
    }
}

fn unit<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<(Field, Val, Access)> {
    let field = op.get(key::BITFIELD_INFO).and_then(|info| Field::read(info, builder.env.layouts));
    let field =
        field.ok_or_else(|| builder.unsupported("circlet does not know its `bitfield_info`"))?;
    let align = op.get(key::ALIGNMENT).unwrap_or(1);
    Ok((
        field,
        builder.operand("addr")?,
        Access { volatile: op.has(key::IS_VOLATILE), ..Access::aligned(align) },
    ))
}

fn shift(builder: &mut Builder<'_>, opcode: &'static str, value: Val, by: u32) -> Val {
    if by == 0 { value } else { builder.with_constant(opcode, value, by) }
}

/// Gives the op the field's bits as its result.
fn give(builder: &mut Builder<'_>, field: Field, bits: Val) -> Result<()> {
    let value = builder.resize(bits, builder.result_type()?, field.signed);
    builder.result(value)
}

fn lower_get<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (field, address, access) = unit(builder, op)?;
    let unit = builder.load_raw(Ty::Int(field.unit_bits), address, access);
    let low = shift(builder, "lshr", unit, field.offset);
    let bits = builder.cast("trunc", low, Ty::Int(field.width));
    give(builder, field, bits)
}

fn lower_set<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (field, address, access) = unit(builder, op)?;
    let (unit_type, source) = (Ty::Int(field.unit_bits), builder.operand("src")?);
    let bits =
        builder.resize(source, Ty::Int(field.width), builder.is_signed(op.operand("src").ty));
    let mut new = builder.cast("zext", bits, unit_type.clone());
    if field.width < field.unit_bits {
        let ones: BigInt = (BigInt::from(1) << field.width) - 1;
        let mask: BigInt = !(ones << field.offset) + (BigInt::from(1) << field.unit_bits);
        let mask = builder.constant(Const { ty: unit_type.clone(), value: constant::int(&mask) });
        let old = builder.load_raw(unit_type, address, access);
        let (others, placed) =
            (builder.binary("and", old, mask), shift(builder, "shl", new, field.offset));
        new = builder.binary("or", others, placed);
    }
    builder.store_raw(new, address, access);
    give(builder, field, bits)
}
