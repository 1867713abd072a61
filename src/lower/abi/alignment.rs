//! A record's alignment in the source. Its type need not show it, so without `cir.record_layouts`
//! it is only narrowed down, by the alignments that the module gives to objects of that type.

use rustc_hash::FxHashMap;

use super::subject::Subject;
use crate::dialect::key;
use crate::ir::Opcode;
use crate::ir::{OpRef, TypeId};

/// No instruction needs more, so code that assumes more cannot fault for it.
const WIDEST_ACCESS: u64 = 64;

#[derive(Clone, Copy, Default)]
pub struct Alignment {
    /// The source's `alignof`, as far as it is known.
    pub own: u64,
    /// The least and the most that the module leaves possible for it.
    pub range: [u64; 2],
    /// What may be claimed of memory that other code provides.
    pub proved: u64,
    /// What a temporary gets.
    pub room: u64,
    /// What a temporary gets that other code is to use.
    pub lent: u64,
}

impl Alignment {
    pub fn exactly(align: u64) -> Self {
        Self { own: align, range: [align; 2], proved: align, room: align, lent: align }
    }

    /// That of a record with both parts.
    pub fn with(self, other: Self) -> Self {
        Self {
            own: self.own.max(other.own),
            range: [0, 1].map(|end| self.range[end].max(other.range[end])),
            proved: self.proved.max(other.proved),
            room: self.room.max(other.room),
            lent: self.lent.max(other.lent),
        }
    }

    /// What a record's members and padding imply, corrected by what is seen of it.
    pub fn given(self, seen: Seen, size: u64) -> Self {
        let divides_size = if size == 0 { 1 } else { 1 << size.trailing_zeros() };
        // Below 16 bytes no alignment moves an argument.
        let exact = seen.exact.filter(|it| *it <= divides_size && self.own.max(*it) >= 16);
        let own = exact.unwrap_or(self.own);
        let below_objects = |align: u64| seen.objects.map_or(align, |it| it.min(align));
        let most = seen.objects.or(seen.accesses).unwrap_or(self.range[1]).min(divides_size);
        let range = exact.map_or([below_objects(self.range[0]), most.max(own)], |it| [it; 2]);
        let room = (seen.largest.min(divides_size.max(WIDEST_ACCESS))).max(self.room).max(range[1]);
        let possible = below_objects(divides_size.min(WIDEST_ACCESS));
        Self { own, range, proved: below_objects(self.proved), room, lent: room.max(possible) }
    }

    /// The range, for a stack slot of at least eight bytes.
    pub fn of_slot(self) -> [u64; 2] {
        self.range.map(|align| align.max(8))
    }
}

/// The alignments that a module states for one record type.
#[derive(Clone, Copy, Default)]
pub struct Seen {
    /// The least of any slot that the front end made itself. That has its type's alignment, while
    /// a variable may have been given more.
    exact: Option<u64>,
    /// The least of any alloca or global.
    objects: Option<u64>,
    /// The least of any load or store.
    accesses: Option<u64>,
    /// The most of any of those, also for arrays of the type.
    largest: u64,
}

pub fn survey(subject: Subject) -> FxHashMap<TypeId, Seen> {
    let types = &subject.context.types;
    let mut all: FxHashMap<TypeId, Seen> = FxHashMap::default();
    let is_unstated = types.records().any(|(id, record)| {
        record.name.is_some_and(|name| !subject.context[name].ends_with(".base"))
            && subject.layouts.record(id).is_some_and(|layout| layout.stated.align.is_none())
    });
    if !is_unstated {
        return all;
    }
    let mut innermost = vec![TypeId::VOID; types.len()];
    for &ty in subject.layouts.inner_first() {
        innermost[ty.index()] = types.element(ty).map_or(ty, |it| innermost[it.index()]);
    }
    let lower =
        |least: &mut Option<u64>, align| *least = Some(least.map_or(align, |it| it.min(align)));
    for item in subject.module.items() {
        for op in item.walk() {
            let (ty, is_object) = match op.opcode() {
                Opcode::Alloca => (types.pointee(op.result().ty), true),
                Opcode::Global => (op.get(key::SYM_TYPE), true),
                Opcode::Load => (Some(op.result().ty), false),
                Opcode::Store => (Some(op.operand("value").ty), false),
                _ => continue,
            };
            let Some(ty) = ty.filter(|ty| types.as_record(innermost[ty.index()]).is_some()) else {
                continue;
            };
            let seen = all.entry(innermost[ty.index()]).or_default();
            let align = op.get(key::ALIGNMENT);
            seen.largest = seen.largest.max(align.unwrap_or(1));
            if types.as_record(ty).is_none() {
                continue;
            }
            if let Some(align) = align {
                lower(if is_object { &mut seen.objects } else { &mut seen.accesses }, align);
            }
            if let Some(align) = slot_of_front_end(item, op).and_then(|it| it.get(key::ALIGNMENT)) {
                lower(&mut seen.exact, align);
            }
        }
    }
    all
}

/// The alloca of a result or a temporary, or the one that `op` stores a parameter to.
fn slot_of_front_end<'m>(function: OpRef<'m>, op: OpRef<'m>) -> Option<OpRef<'m>> {
    if !op.is(Opcode::Store) {
        let name = op.get(key::NAME).filter(|_| op.is(Opcode::Alloca))?;
        return (name == "__retval" || name.contains(".tmp")).then_some(op);
    }
    let (value, entry) = (op.operand("value"), function.region("body").entry()?);
    let is_param = value.defining_op().is_none() && value.block() == Some(entry);
    op.operand("addr").defining_op().filter(|slot| slot.is(Opcode::Alloca) && is_param)
}
