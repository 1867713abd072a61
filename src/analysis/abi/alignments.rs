//! The alignments that a module gives to the objects of each record type.

use rustc_hash::FxHashMap;

use super::settled::{Seen, Settled};
use crate::dialect::key;
use crate::ir::{Module, OpRef, Opcode, TypeId};
use crate::target::Layouts;

/// For the records whose alignment `cir.record_layouts` does not state.
pub fn seen_alignments(module: &Module, layouts: &Layouts) -> FxHashMap<TypeId, Seen> {
    let (context, types) = (&module.context, &module.context.types);
    let is_unstated = |id| layouts.record(id).is_some_and(|layout| layout.stated.align.is_none());
    let mut all: FxHashMap<TypeId, Seen> = FxHashMap::default();
    if !types.records().any(|(id, record)| {
        record.name.is_some_and(|name| !context[name].ends_with(".base")) && is_unstated(id)
    }) {
        return all;
    }
    let mut innermost = vec![TypeId::VOID; types.len()];
    for &ty in layouts.inner_first() {
        innermost[ty.index()] = types.element(ty).map_or(ty, |it| innermost[it.index()]);
    }
    let seen_in = |op: OpRef<'_>| {
        let (ty, is_object) = match op.opcode() {
            Opcode::Alloca => (types.pointee(op.results().next()?.ty)?, true),
            Opcode::Global => (op.get(key::SYM_TYPE)?, true),
            Opcode::Load => (op.results().next()?.ty, false),
            Opcode::Store => (op.operands().next()?.ty, false),
            _ => return None,
        };
        let record = Some(innermost[ty.index()]).filter(|it| types.as_record(*it).is_some())?;
        let align = op.get(key::ALIGNMENT);
        let mut seen = Seen { largest: align.unwrap_or(1), ..Seen::default() };
        if record == ty {
            *if is_object { &mut seen.objects } else { &mut seen.accesses } = align;
            seen.exact = slot_of_front_end(op.item(), op).and_then(|it| it.get(key::ALIGNMENT));
        }
        Some((record, seen))
    };
    // Lowering's threads wait for the one that asks this, so it cannot hand work to them.
    let found = module.items().flat_map(|item| item.scan_item().chain([item])).filter_map(seen_in);
    let least = |a: Option<u64>, b| a.into_iter().chain(b).min();
    for (record, more) in found {
        let seen = all.entry(record).or_default();
        *seen = Seen {
            exact: least(seen.exact, more.exact),
            objects: least(seen.objects, more.objects),
            accesses: least(seen.accesses, more.accesses),
            largest: seen.largest.max(more.largest),
        };
    }
    all.extend(Settled::read(module).records.into_iter().map(|(ty, shown)| (ty, shown.seen)));
    all.retain(|ty, _| types.as_record(*ty).is_some_and(is_unstated));
    all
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
