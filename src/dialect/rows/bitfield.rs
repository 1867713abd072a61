//! Reading and writing bit-fields. The front end has already counted bits for the byte order.

use num_bigint::BigInt;

use super::prelude::*;
use crate::ir::AttrRef;
use crate::llvm::Access;
use crate::target::Layouts;

ops! { Bitfield:
    GetBitfield => OpDef {
        name: "cir.get_bitfield",
        doc: "The value of a bit-field in the access unit at an address.",
        shape: "(addr: pointer) -> (result: int | bool)",
        spellings: &[
            "cir.get_bitfield ?[align($alignment)] ($bitfield_info, %addr {...} : !addr) -> !result {...}",
        ],
        properties: &[key::IS_VOLATILE.any()],
        effects: Effects::Memory(&[Touch::Reads("addr")]),
        respelling: AS_IT_IS,
        verify: check,
        lower: Lower::With(lower_get),
    },
    SetBitfield => OpDef {
        name: "cir.set_bitfield",
        doc: "Writes a bit-field, and gives the value that it then has.",
        shape: "(addr: pointer, src: int | bool) -> (result: int | bool)",
        spellings: &[
            "cir.set_bitfield ?[align($alignment)] ($bitfield_info, %addr : !addr, %src : !src) {...} -> !result",
        ],
        properties: &[key::IS_VOLATILE.any()],
        effects: Effects::Memory(&[Touch::Writes("addr")]),
        respelling: AS_IT_IS,
        verify: check,
        lower: Lower::With(lower_set),
    },
}

#[derive(Clone, Copy)]
struct Field {
    unit_bits: u32,
    offset: u32,
    width: u32,
    signed: bool,
}

impl Field {
    /// `None` if the attribute describes no bits of its unit.
    fn read(info: AttrRef<'_>, layouts: &Layouts) -> Option<Self> {
        let number = |key| u32::try_from(info.param(key)?.unsigned()?).ok();
        let storage = info.param("storage_type")?.ty()?;
        let types = &info.context.types;
        let is_bytes = |it| matches!(types[it], Type::Array { element, .. } if types.int_bits(element) == Some(8));
        let in_bytes = || u32::try_from(layouts.of(storage)?.size).ok()?.checked_mul(8);
        let unit_bits = if is_bytes(storage) { in_bytes() } else { types.int_bits(storage) }?;
        let (offset, width) = (number("offset")?, number("size")?);
        let signed = number("is_signed")? != 0;
        let fits = width > 0 && offset.checked_add(width)? <= unit_bits && unit_bits <= 1 << 16;
        fits.then_some(Self { unit_bits, offset, width, signed })
    }
}

fn check(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    checker.require_alignment(op, key::ALIGNMENT)?;
    let info = op.get(key::BITFIELD_INFO).expect("required");
    let is_reported =
        info.param("storage_type").and_then(AttrRef::ty) == Some(TypeId::UNDETERMINED);
    if is_reported
        || matches!(info.get(), crate::ir::Attr::Unknown(_))
        || Field::read(info, checker.layouts).is_some()
    {
        return Ok(());
    }
    let message = "expected a `#cir.bitfield_info` whose `offset` and `size` lie within its \
        `storage_type`, an integer or an array of bytes, and whose `is_signed` is true or false";
    Err(checker.bad_property(op, key::BITFIELD_INFO, message))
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
        let mask = builder.constant(crate::llvm::Const {
            ty: unit_type.clone(),
            value: crate::lower::constant::int(&mask),
        });
        let old = builder.load_raw(unit_type, address, access);
        let (others, placed) =
            (builder.binary("and", old, mask), shift(builder, "shl", new, field.offset));
        new = builder.binary("or", others, placed);
    }
    builder.store_raw(new, address, access);
    give(builder, field, bits)
}
