//! Gathers the facts of the layout report.

use std::fmt::{self, Write};

use super::info::{BitfieldInfo, Hole, MemberInfo, RecordInfo};
use crate::analysis::{MemberNames, MemberRole};
use crate::ir::{Context, Mark, RecordId, Type, TypeId};
use crate::query::columns::printable;
use crate::verify::Verified;

/// Gathers what the module says about each record.
pub struct Survey<'m> {
    pub verified: &'m Verified,
    pub context: &'m Context,
    pub names: MemberNames<'m>,
    /// How many bytes of a type are spelt. A nameless record's text holds that of every
    /// record inside it, so spelling more than a report shows would take quadratic time.
    pub longest_type: usize,
}

impl<'m> Survey<'m> {
    pub fn new(verified: &'m Verified) -> Self {
        let module = &verified.module;
        let (context, names) = (&module.context, MemberNames::new(module));
        Self { verified, context, names, longest_type: usize::MAX }
    }

    pub fn name(&self, id: RecordId) -> Option<&'m str> {
        self.context[id].name.map(|name| &self.context[name])
    }

    /// Such as `struct Node`.
    pub fn title(&self, id: RecordId) -> String {
        let record = &self.context[id];
        let name = self.name(id).or(self.context.alias_of(record.ty)).unwrap_or("(nameless)");
        format!("{} {}", record.kind.keyword(), printable(name))
    }

    fn type_name(&self, ty: TypeId) -> String {
        let mut start = Start { text: String::new(), room: self.longest_type };
        _ = write!(start, "{}", self.context.show(ty));
        start.text
    }

    pub fn why_no_layout(&self, id: RecordId) -> &'static str {
        if self.context[id].body.is_none() { "incomplete" } else { "holds an unknown type" }
    }

    pub fn record(&self, id: RecordId) -> Option<RecordInfo> {
        let (context, layouts) = (self.context, &self.verified.layouts);
        let (body, layout) = (context[id].body.as_ref()?, layouts.record(id)?);
        let members = body.members.iter().enumerate().map(|(index, member)| {
            let shown = context.types.storage(member.ty).unwrap_or(member.ty);
            Some(MemberInfo {
                index,
                name: self.names.name(id, index).map(str::to_owned),
                type_name: self.type_name(shown),
                offset: layout.offsets[index],
                size: layouts.of(member.ty)?.size,
                padding: member.mark == Some(Mark::Pad),
                base: self.names.role(id, index) == MemberRole::Base,
                anonymous: self.names.role(id, index) == MemberRole::Anonymous,
                bitfields: self.bitfields(id, index, member.ty),
            })
        });
        let members: Vec<_> = members.collect::<Option<_>>()?;
        let (mut holes, mut end) = (Vec::new(), 0);
        for member in members.iter().filter(|member| !member.padding) {
            holes.extend(
                (end < member.offset).then(|| Hole { offset: end, size: member.offset - end }),
            );
            end = end.max(member.offset + member.size);
        }
        Some(RecordInfo {
            name: self.name(id).map(str::to_owned),
            kind: context[id].kind,
            size: layout.size,
            align: layout.source_align,
            packed: body.packed,
            type_name: self.type_name(context[id].ty),
            members,
            holes,
            tail_padding: layout.size - end,
        })
    }

    /// The bit-fields that accesses name, and those that only the member's type declares.
    fn bitfields(&self, record: RecordId, index: usize, ty: TypeId) -> Vec<BitfieldInfo> {
        let Verified { target, layouts, .. } = self.verified;
        let types = &self.context.types;
        let unit_bits = layouts.unit_bits(types, ty);
        let named = self.names.bitfields(record, index).iter().map(|field| BitfieldInfo {
            name: Some(field.name.to_owned()),
            bit_offset: match target.big_endian() {
                true => unit_bits.checked_sub(field.shift.saturating_add(field.width)),
                false => Some(field.shift),
            },
            width: field.width,
        });
        let mut found: Vec<_> = named.collect();
        found.sort_by_key(|field| field.bit_offset);
        let Type::Bitfield { fields: declared, .. } = &types[ty] else { return found };

        // A unit may have gaps, so a declaration's place is certain only if they all fill it.
        let is_full = declared.iter().map(|field| u64::from(field.width)).sum::<u64>() == unit_bits;
        let mut named = found.into_iter().peekable();
        let mut earliest = 0;
        let mut merged = Vec::with_capacity(declared.len());
        for field in declared {
            let width = u64::from(field.width);
            // Any later field starts past the end of this one.
            let is_it = |it: &BitfieldInfo| {
                it.width == width && it.bit_offset.is_some_and(|at| at < earliest + width.max(1))
            };
            let bit_offset = (is_full || merged.is_empty()).then_some(earliest);
            let field =
                named.next_if(is_it).unwrap_or(BitfieldInfo { name: None, bit_offset, width });
            earliest = field.bit_offset.unwrap_or(earliest) + width;
            merged.push(field);
        }
        merged.extend(named);
        merged
    }
}

/// Keeps the first bytes of a text, and then stops its writer with an error.
struct Start {
    text: String,
    room: usize,
}

impl Write for Start {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        let kept = &piece[..piece.floor_char_boundary(self.room)];
        self.text += kept;
        self.room -= kept.len();
        if kept.len() < piece.len() { Err(fmt::Error) } else { Ok(()) }
    }
}
