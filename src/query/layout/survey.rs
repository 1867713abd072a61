//! Gathers the facts of the layout report.

use std::fmt::Write;

use super::info::{BitHole, BitfieldInfo, Hole, MemberInfo, RecordInfo};
use super::reorder::reordering;
use crate::analysis::MemberRole;
use crate::ir::{Context, Mark, RecordId, RecordKind, Type, TypeId};
use crate::query::Resolver;
use crate::query::columns::{Start, printable};
use crate::verify::Verified;

/// Records can hold each other many times over, so expanding one stops at this many members.
const MOST_EXPANDED: usize = 4096;
const DEEPEST_EXPANDED: usize = 24;

/// Gathers what the module says about each record.
pub struct Survey<'m> {
    pub verified: &'m Verified,
    pub context: &'m Context,
    pub resolver: Resolver<'m>,
    /// How many bytes of a type are spelt. A nameless record's text holds that of every
    /// record inside it, so spelling more than a report shows would take quadratic time.
    pub longest_type: usize,
    pub cache_line: u64,
    pub expand: bool,
}

/// The holes between `members`, whose record starts at `start`, and where the last of them ends.
pub fn gaps(members: &[MemberInfo], start: u64) -> (Vec<Hole>, u64) {
    let (mut holes, mut end) = (Vec::new(), start);
    for member in members.iter().filter(|member| !member.padding) {
        holes
            .extend((end < member.offset).then(|| Hole { offset: end, size: member.offset - end }));
        end = end.max(member.offset + member.size);
    }
    (holes, end)
}

impl<'m> Survey<'m> {
    pub fn new(
        verified: &'m Verified,
        resolver: Resolver<'m>,
        cache_line: u64,
        expand: bool,
    ) -> Self {
        Self {
            verified,
            context: resolver.context,
            resolver,
            longest_type: usize::MAX,
            cache_line,
            expand,
        }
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
        let mut start = Start::new(self.longest_type);
        _ = write!(start, "{}", self.context.show(ty));
        start.text
    }

    pub fn why_no_layout(&self, id: RecordId) -> &'static str {
        if self.context[id].body.is_none() { "incomplete" } else { "holds an unknown type" }
    }

    pub fn record(&self, id: RecordId) -> Option<RecordInfo> {
        let (context, facts) = (self.context, self.resolver.facts.of(id));
        let (body, layout) = (context[id].body.as_ref()?, self.verified.layouts.record(id)?);
        let members = self.members(id, 0, 0, &mut { MOST_EXPANDED })?;
        let (holes, end) = gaps(&members, 0);
        let units = members.iter().filter(|_| context[id].kind != RecordKind::Union);
        let mut record = RecordInfo {
            name: self.name(id).map(str::to_owned),
            kind: context[id].kind,
            size: layout.size,
            known_align: self.resolver.known_align(id),
            align: layout.source_align,
            packed: body.packed,
            type_name: self.type_name(context[id].ty),
            holes,
            tail_padding: layout.size - end,
            bit_holes: units.filter_map(|unit| self.bit_holes(id, unit)).flatten().collect(),
            members,
            cache_lines: (self.cache_line > 0 && layout.size > self.cache_line)
                .then(|| layout.size.div_ceil(self.cache_line)),
            reordered: None,
            declared_at: facts.place.map(str::to_owned),
            typedefs: facts.typedefs.iter().map(|it| (*it).to_owned()).collect(),
        };
        record.reordered = reordering(&self.resolver, id, &record);
        Some(record)
    }

    /// The members of a record that lies at `start`. `room` is how many more may be expanded.
    fn members(
        &self,
        id: RecordId,
        start: u64,
        depth: usize,
        room: &mut usize,
    ) -> Option<Vec<MemberInfo>> {
        let Resolver { context, layouts, names, facts, .. } = &self.resolver;
        let (body, layout) = (context[id].body.as_ref()?, layouts.record(id)?);
        let members = body.members.iter().enumerate().map(|(index, member)| {
            let (offset, size) = (start + layout.offsets[index], layouts.of(member.ty)?.size);
            let bitfields = self.bitfields(id, index, member.ty);
            let line_of = |byte: u64| byte.checked_div(self.cache_line);
            let mut info = MemberInfo {
                index,
                name: names.name(id, index).map(str::to_owned),
                type_name: self.type_name(context.types.storage(member.ty).unwrap_or(member.ty)),
                source_type: facts
                    .of(id)
                    .spelling(index, 0)
                    .filter(|_| bitfields.is_empty())
                    .map(str::to_owned),
                offset,
                size,
                padding: member.mark == Some(Mark::Pad),
                base: names.role(id, index) == MemberRole::Base,
                anonymous: names.role(id, index) == MemberRole::Anonymous,
                bitfields,
                crosses_cache_line: size > 0 && line_of(offset) != line_of(offset + size - 1),
                members: Vec::new(),
                element_size: None,
                truncated: false,
            };
            let element = context.types.innermost(member.ty);
            if let Some(inner) =
                context.types.as_record(element).filter(|_| self.expand && size > 0)
            {
                let left = room.checked_sub(layouts.record(inner)?.offsets.len());
                info.truncated = left.is_none() || depth == DEEPEST_EXPANDED;
                if let Some(left) = left.filter(|_| !info.truncated) {
                    *room = left;
                    info.members = self.members(inner, offset, depth + 1, room)?;
                    info.element_size =
                        (element != member.ty).then(|| self.resolver.size_of(element));
                }
            }
            Some(info)
        });
        members.collect()
    }

    /// `None` unless the unit's type lists its bit-fields, and the place of each is known.
    fn bit_holes(&self, id: RecordId, unit: &MemberInfo) -> Option<Vec<BitHole>> {
        let Type::Bitfield { .. } = self.context[self.resolver.member_type(id, unit.index)] else {
            return None;
        };
        let (mut holes, mut end) = (Vec::new(), 0);
        let fields =
            unit.bitfields.iter().filter(|it| !it.padding).map(|it| (it.bit_offset, it.width));
        for (start, width) in fields.chain([(unit.size.checked_mul(8), 0)]) {
            let hole = |width| BitHole { offset: unit.offset + end / 8, bit: end % 8, width };
            holes.extend(start?.checked_sub(end).filter(|width| *width > 0).map(hole));
            end = end.max(start?.saturating_add(width));
        }
        Some(holes)
    }

    /// The bit-fields that accesses name, and those that only the member's type declares.
    fn bitfields(&self, record: RecordId, index: usize, ty: TypeId) -> Vec<BitfieldInfo> {
        let Verified { target, layouts, .. } = self.verified;
        let types = &self.context.types;
        let unit_bits = layouts.unit_bits(types, ty);
        let known = self.resolver.names.bitfields(record, index).iter().enumerate();
        let named = known.map(|(nth, field)| BitfieldInfo {
            name: Some(field.name.to_owned()),
            bit_offset: match target.big_endian() {
                true => unit_bits.checked_sub(field.shift.saturating_add(field.width)),
                false => Some(field.shift),
            },
            width: field.width,
            source_type: self.resolver.facts.of(record).spelling(index, nth).map(str::to_owned),
            padding: false,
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
                field.named
                    && it.width == width
                    && it.bit_offset.is_some_and(|at| at < earliest + width.max(1))
            };
            let bit_offset = (is_full || merged.is_empty()).then_some(earliest);
            let field = named.next_if(is_it).unwrap_or(BitfieldInfo {
                name: None,
                bit_offset,
                width,
                source_type: None,
                padding: !field.named,
            });
            earliest = field.bit_offset.unwrap_or(earliest) + width;
            merged.push(field);
        }
        merged.extend(named);
        merged
    }
}
