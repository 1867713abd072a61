//! C's layout of the model's types on x86-64. The C text asserts that clang agrees.

use super::model::{Record, Type};

pub struct Layout {
    pub size: u64,
    pub align: u64,
    /// Of each field of a record, in bits.
    pub offsets: Vec<u64>,
}

impl Layout {
    pub fn of(ty: &Type, records: &[Record]) -> Self {
        let scalar = |size| Self { size, align: size, offsets: Vec::new() };
        match ty {
            Type::Void | Type::Function(_) | Type::Bool => scalar(1),
            Type::Int { bits, .. } | Type::Float(bits) => {
                scalar(u64::from(bits / 8).next_power_of_two())
            }
            Type::Pointer(_) | Type::Borrow(_) => scalar(8),
            Type::Array(element, length) => {
                let element = Self::of(element, records);
                Self { size: element.size * length, ..scalar(element.align) }
            }
            Type::Record(id) => Self::of_record(&records[*id], records),
        }
    }

    fn of_record(record: &Record, records: &[Record]) -> Self {
        let (mut end, mut align, mut offsets) = (0, record.aligned.unwrap_or(1), Vec::new());
        for field in &record.fields {
            let own = Self::of(&field.ty, records);
            let wanted = own.align.min(record.pack.unwrap_or(u64::MAX));
            let wanted = wanted.max(field.aligned.unwrap_or(1));
            let next: u64 = if record.is_union { 0 } else { end };
            let width = field.width.map(u64::from);
            let fits =
                |width| record.pack.is_some() || next % (8 * own.size) + width <= 8 * own.size;
            let offset =
                if width.is_some_and(fits) { next } else { next.next_multiple_of(8 * wanted) };
            end = end.max(offset + width.unwrap_or(8 * own.size));
            align = align.max(wanted);
            offsets.push(offset);
        }
        Self { size: end.div_ceil(8).next_multiple_of(align), align, offsets }
    }

    /// The alignment of a variable. The ABI raises that of an array of 16 bytes or more.
    pub fn variable_align(ty: &Type, records: &[Record]) -> u64 {
        let Self { size, align, .. } = Self::of(ty, records);
        if matches!(ty, Type::Array(..)) && size >= 16 { align.max(16) } else { align }
    }
}

/// The alignment that is left `offset` bytes past an address aligned to `align`.
pub fn align_at(align: u64, offset: u64) -> u64 {
    1 << (align | offset).trailing_zeros()
}
