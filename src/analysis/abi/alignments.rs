//! The alignments that a module gives to the objects of each record type.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::settled::{Seen, Settled};
use crate::dialect::key;
use crate::ir::{Module, OpRef, Opcode, RecordId, TypeId};
use crate::target::Layouts;

fn is_unstated(layouts: &Layouts, record: RecordId) -> bool {
    layouts.record(record).is_some_and(|layout| layout.stated.align.is_none())
}

/// Whether the source has a record whose alignment `cir.record_layouts` does not state.
pub fn has_unstated_alignments(module: &Module, layouts: &Layouts) -> bool {
    module.context.types.records().any(|(id, record)| {
        record.name.is_some_and(|name| !module.context[name].ends_with(".base"))
            && is_unstated(layouts, id)
    })
}

/// For the records whose alignment is not stated. Reads the module in parallel.
pub fn seen_alignments(module: &Module, layouts: &Layouts) -> FxHashMap<TypeId, Seen> {
    let has_any = has_unstated_alignments(module, layouts);
    let items = Vec::from_iter(module.items().take_while(|_| has_any));
    let parts =
        items.into_par_iter().with_min_len(128).fold(FxHashMap::default, |mut all, item| {
            note_alignments(item, &mut all);
            all
        });
    of_unstated(module, layouts, parts.collect::<Vec<_>>().iter())
}

/// The same, from what the parts of the module show.
pub fn of_unstated<'s>(
    module: &Module,
    layouts: &Layouts,
    parts: impl Iterator<Item = &'s FxHashMap<TypeId, Seen>>,
) -> FxHashMap<TypeId, Seen> {
    let (mut all, types) = (FxHashMap::<_, Seen>::default(), &module.context.types);
    if has_unstated_alignments(module, layouts) {
        for (record, more) in parts.flatten() {
            all.entry(*record).or_default().add(*more);
        }
        all.extend(Settled::read(module).records.into_iter().map(|(ty, shown)| (ty, shown.seen)));
        all.retain(|ty, _| types.as_record(*ty).is_some_and(|id| is_unstated(layouts, id)));
    }
    all
}

/// Adds what one function or global shows of each record.
pub fn note_alignments(item: OpRef<'_>, all: &mut FxHashMap<TypeId, Seen>) {
    let types = &item.context.types;
    let seen_in = |op: OpRef<'_>| {
        let (ty, is_object) = match op.opcode() {
            Opcode::Alloca => (types.pointee(op.results().next()?.ty)?, true),
            Opcode::Global => (op.get(key::SYM_TYPE)?, true),
            Opcode::Load => (op.results().next()?.ty, false),
            Opcode::Store => (op.operands().next()?.ty, false),
            _ => return None,
        };
        let record = Some(types.innermost(ty)).filter(|it| types.as_record(*it).is_some())?;
        let align = op.get(key::ALIGNMENT);
        let mut seen = Seen { largest: align.unwrap_or(1), ..Seen::default() };
        if record == ty {
            *if is_object { &mut seen.objects } else { &mut seen.accesses } = align;
            seen.exact = slot_of_front_end(item, op).and_then(|it| it.get(key::ALIGNMENT));
        }
        Some((record, seen))
    };
    for (record, more) in item.scan_item().chain([item]).filter_map(seen_in) {
        all.entry(record).or_default().add(more);
    }
}

impl Seen {
    fn add(&mut self, more: Self) {
        let least = |a: Option<u64>, b| a.into_iter().chain(b).min();
        *self = Self {
            exact: least(self.exact, more.exact),
            objects: least(self.objects, more.objects),
            accesses: least(self.accesses, more.accesses),
            largest: self.largest.max(more.largest),
        };
    }
}

/// The alloca of a result or a temporary, or the one that `op` stores a parameter to.
fn slot_of_front_end<'m>(function: OpRef<'m>, op: OpRef<'m>) -> Option<OpRef<'m>> {
    if !op.is(Opcode::Store) {
        let name = op.get(key::NAME).filter(|_| op.is(Opcode::Alloca))?;
        return (name == "__retval" || name.contains(".tmp")).then_some(op);
    }
    let (value, entry) = (op.operands().next()?, function.region("body").entry()?);
    let is_param = value.defining_op().is_none() && value.block() == Some(entry);
    op.operands().nth(1)?.defining_op().filter(|slot| slot.is(Opcode::Alloca) && is_param)
}
