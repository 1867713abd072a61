//! The way from a record to one of its members, and how it is written.

use std::fmt::Write;
use std::ops::Range;

use serde::Serialize;

use super::names::{ATOMIC_SUFFIX, BASE_SUFFIX, whole_of};
use super::resolve::{Hit, Resolver};
use super::step::{Part, Step, offset_of};
use crate::analysis::{MemberRole, NamedBitfield};
use crate::ir::{BitfieldDecl, RecordId, RecordKind, Type, TypeId};

/// A member at any depth of a record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MemberPath {
    /// As the source would write it: `in[2].d`, `Base::x`. An index that is known only at run time
    /// is `[?]`, and a member whose name is not known is `#` and its index.
    pub path: String,
    /// Its type, in the file's own aliases.
    #[serde(rename = "type")]
    pub ty: String,
    /// Its type as the source spells it. Only imported records have that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_type: Option<String>,
    /// In bytes from the start of the record, with each `[?]` taken as 0.
    pub offset: u64,
    /// In bytes. For a bit-field, the bytes that it touches.
    pub size: u64,
    /// For a bit-field, its bits, counted in memory order from the byte at `offset`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bits: Option<Range<u64>>,
}

impl Resolver<'_> {
    pub(crate) fn describe(&self, hit: &Hit) -> MemberPath {
        let from_member = |bit: i128| (bit + hit.inside * 8) as u64;
        MemberPath {
            path: self.path(&hit.steps),
            ty: self.context.show(hit.ty).to_string(),
            source_type: self
                .facts
                .type_at(&hit.steps, |it| self.context.types.as_record(it.container)),
            offset: offset_of(&hit.steps),
            size: hit.size,
            bits: hit.bits.as_ref().map(|bits| from_member(bits.start)..from_member(bits.end)),
        }
    }

    pub(crate) fn path(&self, steps: &[Step]) -> String {
        let mut path = String::new();
        for (position, step) in steps.iter().enumerate() {
            let is_last = position + 1 == steps.len();
            let record = self.context.types.as_record(step.container);
            let (index, name, role) = match (step.part, record) {
                (Part::Member(index), Some(id)) => {
                    (index, self.names.name(id, index), self.names.role(id, index))
                }
                (Part::Base(index), Some(id)) => {
                    (index, self.base_name(id, index), MemberRole::Base)
                }
                (Part::Bitfield { member, nth }, Some(id)) => {
                    (member, Some(self.names.bitfields(id, member)[nth].name), MemberRole::Field)
                }
                (Part::Element(Some(index)), _) => {
                    _ = write!(path, "[{index}]");
                    continue;
                }
                _ => {
                    path.push_str("[?]");
                    continue;
                }
            };
            let is_atomic =
                || record.and_then(|id| whole_of(self.context, id, ATOMIC_SUFFIX)).is_some();
            if role == MemberRole::Anonymous && (!is_last || is_atomic()) {
                continue;
            }
            if !path.is_empty() && !path.ends_with("::") {
                path.push('.');
            }
            _ = match name {
                Some(name) => path.write_str(name),
                None => write!(path, "#{index}"),
            };
            if role == MemberRole::Base && !is_last {
                path.push_str("::");
            }
        }
        path
    }

    /// A record's name for reports, else its type.
    pub(crate) fn record_name(&self, id: RecordId) -> String {
        let record = &self.context[whole_of(self.context, id, ATOMIC_SUFFIX).unwrap_or(id)];
        let name = record.name.map(|name| self.context[name].to_owned());
        name.unwrap_or_else(|| self.context.show(record.ty).to_string())
    }

    /// The name of the class that a record is, or is the base-class form of.
    pub(crate) fn class_name(&self, id: RecordId) -> Option<&str> {
        let name = &self.context[self.context[id].name?];
        Some(name.strip_suffix(BASE_SUFFIX).unwrap_or(name))
    }

    fn base_name(&self, id: RecordId, index: usize) -> Option<&str> {
        self.class_name(self.context.types.as_record(self.member_type(id, index))?)
    }

    pub(crate) fn member_type(&self, id: RecordId, index: usize) -> TypeId {
        let member = self.context[id].body.as_ref().and_then(|body| body.members.get(index));
        member.map_or(TypeId::UNDETERMINED, |member| member.ty)
    }

    pub(crate) fn is_union(&self, ty: TypeId) -> bool {
        let record = self.context.types.as_record(ty);
        record.is_some_and(|id| self.context[id].kind == RecordKind::Union)
    }

    /// The named bit-fields of a unit whose type lists them, if all their names are known.
    fn declared_bitfields(
        &self,
        id: RecordId,
        member: usize,
    ) -> Option<impl DoubleEndedIterator<Item = &BitfieldDecl>> {
        let Type::Bitfield { fields, .. } = &self.context[self.member_type(id, member)] else {
            return None;
        };
        let named = fields.iter().filter(|field| field.named);
        (named.clone().count() == self.names.bitfields(id, member).len()).then_some(named)
    }

    pub(crate) fn knows_all_bitfields(&self, id: RecordId, member: usize) -> bool {
        self.declared_bitfields(id, member).is_some()
    }

    /// The bits of a member's `nth` known bit-field, in memory order.
    pub(crate) fn bitfield_bits(&self, id: RecordId, member: usize, nth: usize) -> Range<u64> {
        let NamedBitfield { shift, width, .. } = self.names.bitfields(id, member)[nth];
        let unit_bits = self.layouts.unit_bits(&self.context.types, self.member_type(id, member));
        let start = match self.big_endian {
            true => unit_bits.saturating_sub(shift.saturating_add(width)),
            false => shift,
        };
        start..start.saturating_add(width)
    }

    /// The `nth` known bit-field of the member that `unit` leads to, seen from `at` bytes into it.
    pub(crate) fn bitfield_hit(&self, unit: Step, nth: usize, at: i128) -> Option<Hit> {
        let (Part::Member(member), Some(id)) =
            (unit.part, self.context.types.as_record(unit.container))
        else {
            return None;
        };
        let declared =
            self.declared_bitfields(id, member).and_then(|mut all| match self.big_endian {
                true => all.nth_back(nth),
                false => all.nth(nth),
            });
        let storage = || self.context.types.storage(self.member_type(id, member));
        let bits = self.bitfield_bits(id, member, nth);
        let first_byte = bits.start / 8;
        let (part, offset) = (Part::Bitfield { member, nth }, unit.offset + first_byte);
        Some(Hit {
            steps: vec![Step { part, offset, ..unit }],
            ty: declared.map(|field| field.ty).or_else(storage)?,
            size: bits.end.div_ceil(8) - first_byte,
            inside: at - i128::from(first_byte),
            bits: Some(i128::from(bits.start) - at * 8..i128::from(bits.end) - at * 8),
            is_shifted: false,
        })
    }
}
