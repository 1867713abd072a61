//! Tells a record's data from its padding and its bit-field units. The newest spelling marks them;
//! for the others it is worked out from the layout and from how the module uses each member.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::subject::Subject;
use crate::ir::Opcode;
use crate::ir::{Mark, OpRef, RecordBody, RecordId, RecordKind, Type, TypeId};
use crate::target::RecordLayout;

/// How to read a member that could be either.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    Data,
    Padding,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Data,
    /// Holds bit-fields, and so need not be aligned.
    Bits,
    /// Holds nothing, such as an unnamed bit-field.
    Empty,
    /// Made by the front end.
    Padding,
    /// Data or padding.
    Doubtful,
}

/// A member that has storage.
#[derive(Clone, Copy)]
pub struct Field {
    pub ty: TypeId,
    pub offset: u64,
    pub size: u64,
    pub purpose: Purpose,
}

impl Field {
    /// The least alignment that calls for this field as padding, if any does.
    pub fn aligns_to(self) -> Option<u64> {
        let (end, align) = (self.offset + self.size, (self.size + 1).next_power_of_two());
        match self.offset {
            // In place of a C++ record's nothing, which still takes a byte.
            0 => self.size.is_power_of_two().then_some(self.size),
            _ => end.is_multiple_of(align).then_some(align),
        }
    }
}

pub struct Members<'a> {
    subject: Subject<'a>,
    /// The members that some op addresses. Few modules need the search.
    used: OnceCell<FxHashMap<(RecordId, usize), Purpose>>,
}

impl<'a> Members<'a> {
    /// No record above this size travels in general registers, so no doubt about it matters.
    const LARGEST_IN_REGISTERS: u64 = 16;

    pub fn new(subject: Subject<'a>) -> Self {
        Self { subject, used: OnceCell::new() }
    }

    pub fn of(&self, id: RecordId, body: &RecordBody, layout: &RecordLayout) -> Vec<Field> {
        let Subject { context, layouts, .. } = self.subject;
        let small = layout.size <= Self::LARGEST_IN_REGISTERS;
        let mut fields = Vec::with_capacity(body.members.len());
        let mut fillers = Vec::new();
        for (index, (member, &offset)) in body.members.iter().zip(&layout.offsets).enumerate() {
            let Some(ty) = context.types.storage(member.ty) else { continue };
            let Some(own) = layouts.of(ty) else { continue };
            let purpose = match (member.mark, &context[member.ty]) {
                (Some(Mark::Pad), _) => Purpose::Padding,
                (Some(Mark::Empty), _) => Purpose::Empty,
                (Some(Mark::Bitfield), _) | (_, Type::Bitfield { .. }) => Purpose::Bits,
                (None, Type::Int { .. }) if small && !offset.is_multiple_of(own.align) => {
                    self.used_as(id, index).unwrap_or(Purpose::Data)
                }
                _ => Purpose::Data,
            };
            let field = Field { ty, offset, size: own.size, purpose };
            if body.padded && member.mark.is_none() && self.may_pad(id, body, layout, index, field)
            {
                fillers.push((index, fields.len()));
            }
            fields.push(field);
        }

        if fillers.len() > 1 && small {
            fillers.retain(|(index, _)| self.used_as(id, *index).is_none());
        }
        let purpose = if fillers.len() == 1 { Purpose::Padding } else { Purpose::Doubtful };
        fillers.iter().for_each(|(_, position)| fields[*position].purpose = purpose);
        fields
    }

    /// Padding is bytes that end on a boundary which what follows would not reach by itself.
    fn may_pad(
        &self,
        id: RecordId,
        body: &RecordBody,
        layout: &RecordLayout,
        index: usize,
        field: Field,
    ) -> bool {
        let Subject { context, layouts, .. } = self.subject;
        let bytes = match context[field.ty] {
            Type::Array { element, length } => element == TypeId::U8 && length > 1,
            _ => field.ty == TypeId::U8,
        };
        let next_align = match body.members.get(index + 1) {
            _ if body.packed => 1,
            Some(next) => layouts.of(next.ty).map_or(1, |next| next.align),
            None => layout.align,
        };
        let alone = body.members.len() == 1;
        bytes
            && context[id].kind != RecordKind::Union
            && (alone || field.offset > 0 && field.aligns_to().is_some())
            && field.offset.next_multiple_of(next_align) != field.offset + field.size
    }

    fn used_as(&self, id: RecordId, index: usize) -> Option<Purpose> {
        self.used.get_or_init(|| self.find_uses()).get(&(id, index)).copied()
    }

    fn find_uses(&self) -> FxHashMap<(RecordId, usize), Purpose> {
        let mut used = FxHashMap::default();
        for op in self.subject.module.items().flat_map(OpRef::walk) {
            if op.is(Opcode::GetBitfield) || op.is(Opcode::SetBitfield) {
                let unit = op.operand("addr").defining_op().and_then(OpRef::selected_member);
                used.extend(unit.map(|unit| (unit, Purpose::Bits)));
            } else if let Some(member) = op.selected_member() {
                used.entry(member).or_insert(Purpose::Data);
            }
        }
        used
    }
}
