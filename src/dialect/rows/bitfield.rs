//! Reading and writing bit-fields. The front end has already counted bits for the byte order.

use super::prelude::*;
use crate::ir::{Attr, AttrRef};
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
    },
}

/// Where a bit-field lies in its access unit.
#[derive(Clone, Copy)]
pub struct Field {
    pub unit_bits: u32,
    pub offset: u32,
    pub width: u32,
    pub signed: bool,
}

impl Field {
    /// `None` if the attribute describes no bits of its unit.
    pub fn read(info: AttrRef<'_>, layouts: &Layouts) -> Option<Self> {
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
        || matches!(info.get(), Attr::Unknown(_))
        || Field::read(info, checker.layouts).is_some()
    {
        return Ok(());
    }
    let message = "expected a `#cir.bitfield_info` whose `offset` and `size` lie within its \
        `storage_type`, an integer or an array of bytes, and whose `is_signed` is true or false";
    Err(checker.bad_property(op, key::BITFIELD_INFO, message))
}
