//! Says which member of a record an index stands for.

use rustc_hash::FxHashMap;

use super::part::Part;
use crate::analysis::{MemberNames, Tags, TbaaMode};
use crate::dialect::key;
use crate::ir::{OpRef, Opcode, RecordRef, TypeRef};
use crate::support::diag::Span;

/// A remark to show inside a line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hint {
    /// The offset that it stands before.
    pub at: u32,
    /// The member's name if any op gives one, else its type and offset.
    pub text: String,
}

pub struct Member<'m> {
    pub record: RecordRef<'m>,
    pub name: Option<&'m str>,
    pub ty: TypeRef<'m>,
    pub offset: Option<u64>,
}

/// The record that a value of this type is, or points to.
pub fn record_of(ty: TypeRef<'_>) -> Option<RecordRef<'_>> {
    ty.pointee().unwrap_or(ty).record()
}

impl Member<'_> {
    pub fn type_and_offset(&self) -> String {
        let offset = self.offset.map(|it| format!(" at offset {it}"));
        format!("{}{}", self.ty, offset.unwrap_or_default())
    }
}

impl Part {
    pub fn member<'m>(&'m self, record: RecordRef<'m>, index: usize) -> Option<Member<'m>> {
        let names = self.member_names.get_or_init(|| {
            let known = MemberNames::new(self.module());
            let all = self
                .module()
                .records()
                .flat_map(|it| (0..it.members().len()).map(move |index| (it.id(), index)));
            let named = all.filter_map(|it| Some((it, known.name(it.0, it.1)?.to_owned())));
            FxHashMap::from_iter(named)
        });
        let layout = self.checked.layouts.record(record.id());
        Some(Member {
            record,
            ty: record.members().nth(index)?,
            name: names.get(&(record.id(), index)).map(String::as_str),
            offset: layout.and_then(|it| it.offsets.get(index).copied()),
        })
    }

    /// The member that an op selects.
    pub fn member_of<'m>(&'m self, op: OpRef<'m>) -> Option<Member<'m>> {
        let index = op.get(key::MEMBER_INDEX)?.try_into().ok()?;
        let member = self.member(record_of(op.operands().next()?.ty())?, index)?;
        Some(Member {
            name: op.get(key::NAME).filter(|it| !it.is_empty()).or(member.name),
            ..member
        })
    }

    /// The alias tag of the first access through a member's address that has one.
    pub fn tag_of(&self, op: OpRef<'_>) -> Option<String> {
        let (address, layouts) = (op.results().next()?, &self.checked.layouts);
        let tags = self.tags.get_or_init(|| Tags::new(self.module(), layouts, TbaaMode::Auto));
        let accesses =
            address.uses().map(|it| it.op).filter(|op| op.is(Opcode::Load) || op.is(Opcode::Store));
        let mut through = accesses.filter(|op| op.operand("addr") == address);
        let tag = through.find_map(|op| tags.of(layouts, op, address).ok()?)?;
        let [base, access] = [tag.base, tag.access].map(|node| &tags.nodes.get(node).name);
        Some(format!("{access} in {base} at {}", tag.offset))
    }

    pub fn hints(&self, span: Span) -> Vec<Hint> {
        let hint = |op: OpRef<'_>| {
            let at = op.has(key::MEMBER_INDEX).then(|| op.span_of(key::MEMBER_INDEX).end)?;
            if !(span.start..=span.end).contains(&at)
                || op.get(key::NAME).is_some_and(|it| !it.is_empty())
            {
                return None;
            }
            let member = self.member_of(op)?;
            let text = member
                .name
                .map_or_else(|| member.type_and_offset(), |it| it.escape_debug().to_string());
            Some(Hint {
                at: at + u32::from(self.module().source()[at as usize..].starts_with(']')),
                text,
            })
        };
        self.items_in(span).flat_map(OpRef::walk).filter_map(hint).collect()
    }
}
