//! Tells a record's data from its padding and its bit-field units. The newest spelling marks them;
//! for the others it is worked out from the layout and from how the module uses each member.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::marks::marked_bodies;
use super::settled::{Settled, Unit, Uses};
use crate::dialect::key;
use crate::dialect::rows::bitfield;
use crate::ir::{
    BitfieldDecl, Mark, Member, Module, OpRef, Opcode, RecordBody, RecordId, RecordKind, Type,
    TypeId,
};
use crate::target::{Arch, Layouts, RecordLayout, Target};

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

impl Purpose {
    /// Bytes that may be data are data, which no copy or call leaves out.
    pub fn mark(self) -> Mark {
        match self {
            Self::Data | Self::Doubtful => Mark::Data,
            Self::Bits => Mark::Bitfield,
            Self::Empty => Mark::Empty,
            Self::Padding => Mark::Pad,
        }
    }
}

/// A member that has storage.
#[derive(Clone, Copy, PartialEq)]
pub struct Field {
    pub ty: TypeId,
    pub offset: u64,
    pub size: u64,
    pub purpose: Purpose,
    /// The bit-fields that it holds, where the convention asks.
    pub unit: Option<Unit>,
    /// Some earlier member of its record is a zero-width bit-field.
    pub follows_zero_width: bool,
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
    module: &'a Module,
    target: &'a Target,
    layouts: &'a Layouts,
    marked: FxHashMap<TypeId, RecordBody>,
    pub reads_units: bool,
    /// The members that some op addresses, with what bit-field ops show of them. Few modules need
    /// the search.
    used: OnceCell<FxHashMap<(RecordId, usize), Option<Unit>>>,
}

impl<'a> Members<'a> {
    /// On x86-64 and AArch64 no record above this size travels in general registers, so no doubt
    /// about it matters.
    pub const LARGEST_IN_REGISTERS: u64 = 16;

    /// With `reads_units`, each [`Field`] tells of its bit-fields.
    pub fn new(
        module: &'a Module,
        target: &'a Target,
        layouts: &'a Layouts,
        reads_units: bool,
    ) -> Self {
        let marked = marked_bodies(module);
        Self { module, target, layouts, marked, reads_units, used: OnceCell::new() }
    }

    /// For code that does not know the target's convention. All but two ask about bit-fields.
    pub fn for_any_convention(
        module: &'a Module,
        target: &'a Target,
        layouts: &'a Layouts,
    ) -> Self {
        Self::new(module, target, layouts, !matches!(target.arch, Arch::X86_64 | Arch::AArch64))
    }

    /// What ops show of a record's members, if [`Members::of`] has had to ask about any record.
    pub fn uses_asked(&self, id: RecordId) -> Uses {
        let count = self.module.context[id].body.as_ref().map_or(0, |it| it.members.len());
        (0..count).filter_map(|index| Some((index, *self.used.get()?.get(&(id, index))?))).collect()
    }

    pub fn of(&self, id: RecordId, body: &RecordBody, layout: &RecordLayout) -> Vec<Field> {
        self.inferred(id, self.marked.get(&self.module.context[id].ty).unwrap_or(body), layout)
    }

    /// By this body alone, whatever marks the module keeps for the record.
    pub fn inferred(&self, id: RecordId, body: &RecordBody, layout: &RecordLayout) -> Vec<Field> {
        let (context, layouts) = (&self.module.context, self.layouts);
        let matters = layout.size <= Self::LARGEST_IN_REGISTERS || self.reads_units;
        let mut fields = Vec::with_capacity(body.members.len());
        let (mut fillers, mut follows_zero_width) = (Vec::new(), false);
        for (index, (member, &offset)) in body.members.iter().zip(&layout.offsets).enumerate() {
            let Some(ty) = context.types.storage(member.ty) else {
                follows_zero_width = true;
                continue;
            };
            let Some(own) = layouts.of(ty) else { continue };
            let purpose = match (member.mark, &context[member.ty]) {
                (Some(Mark::Pad), _) => Purpose::Padding,
                (Some(Mark::Empty), _) => Purpose::Empty,
                (Some(Mark::Bitfield), _) | (_, Type::Bitfield { .. }) => Purpose::Bits,
                (None, Type::Int { .. })
                    if matters
                        && !offset.is_multiple_of(own.align)
                        && self.used(id, index).flatten().is_some() =>
                {
                    Purpose::Bits
                }
                _ => Purpose::Data,
            };
            let unit = self.reads_units.then(|| self.unit(id, index, member)).flatten();
            let field = Field { ty, offset, size: own.size, purpose, unit, follows_zero_width };
            if body.padded
                && member.mark.is_none()
                && unit.is_none()
                && self.may_pad(id, body, layout, index, field)
            {
                fillers.push((index, fields.len()));
            }
            fields.push(field);
        }

        if fillers.len() > 1 && matters {
            fillers.retain(|(index, _)| self.used(id, *index).is_none());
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
        let (context, layouts) = (&self.module.context, self.layouts);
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

    /// `None` if nothing shows that the member holds bit-fields.
    fn unit(&self, id: RecordId, index: usize, member: &Member) -> Option<Unit> {
        let types = &self.module.context.types;
        let is_storage = match &types[member.ty] {
            Type::Bitfield { fields, .. } => {
                let named = || fields.iter().filter(|field| field.named);
                let first = named().next().or(fields.first()).copied();
                let count = fields.iter().filter(|field| field.width > 0).count();
                return Some(Unit { count, named: named().count(), first, is_whole: true });
            }
            Type::Array { element, length } => *element == TypeId::U8 && *length > 0,
            other => matches!(other, Type::Int { .. }),
        };
        let shown = || self.used(id, index).flatten();
        match member.mark {
            None if is_storage => shown(),
            Some(Mark::Bitfield) => {
                shown().or(Some(Unit { count: 1, named: 1, ..Unit::default() }))
            }
            Some(Mark::Empty) if is_storage => Some(Unit { count: 1, ..Unit::default() }),
            _ => None,
        }
    }

    fn used(&self, id: RecordId, index: usize) -> Option<Option<Unit>> {
        self.used.get_or_init(|| self.find_uses()).get(&(id, index)).copied()
    }

    fn find_uses(&self) -> FxHashMap<(RecordId, usize), Option<Unit>> {
        let (mut used, mut offsets) = (FxHashMap::default(), FxHashMap::default());
        for op in self.module.items().flat_map(OpRef::walk) {
            if let Some(member) = op.selected_member() {
                used.entry(member).or_insert(None);
            } else if let Some(member) = unit_addressed_by(op) {
                let unit: &mut Unit = used.entry(member).or_insert(None).get_or_insert_default();
                let read = |info| bitfield::Field::read(info, self.layouts);
                let Some(field) = op.get(key::BITFIELD_INFO).and_then(read) else { continue };
                let is_another = *offsets.entry(member).or_insert(field.offset) != field.offset;
                let declared = BitfieldDecl { ty: op.result().ty, width: field.width, named: true };
                let in_union = self.module.context[member.0].kind == RecordKind::Union;
                // Bits before it belong to another bit-field, which may have no name.
                let is_later = field.offset > 0 && !self.target.big_endian();
                *unit = Unit {
                    count: unit.count.max(1 + usize::from(is_another || is_later)),
                    named: unit.named.max(1 + usize::from(is_another)),
                    first: unit.first.or(Some(declared)),
                    is_whole: in_union || field.width == field.unit_bits,
                };
            }
        }
        let types = &self.module.context.types;
        let settled = Settled::read(self.module).records.into_iter();
        let settled: FxHashMap<_, _> =
            settled.filter_map(|(ty, shown)| Some((types.as_record(ty)?, shown.uses?))).collect();
        used.retain(|(record, _), _| !settled.contains_key(record));
        for (record, uses) in settled {
            used.extend(uses.into_iter().map(|(index, unit)| ((record, index), unit)));
        }
        used
    }
}

/// The member that a bit-field op reads or writes. A record's own address, cast or not, stands for
/// its first member.
fn unit_addressed_by(op: OpRef) -> Option<(RecordId, usize)> {
    let is_access = op.is(Opcode::GetBitfield) || op.is(Opcode::SetBitfield);
    let (address, types) = (is_access.then(|| op.operand("addr"))?, &op.context.types);
    let cast = address.defining_op().filter(|it| it.is(Opcode::Cast));
    let base = cast.and_then(|cast| cast.operands().next()).unwrap_or(address);
    let record = types.pointee(base.ty).and_then(|ty| types.as_record(ty));
    record.map(|id| (id, 0)).or_else(|| address.defining_op()?.selected_member())
}
