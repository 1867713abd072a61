//! Cuts that the whole module sees: symbols, signatures, initial values and the members of records.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cut::{Cut, detach, each, of_ops, zero};
use crate::analysis::each_need;
use crate::dialect::key;
use crate::ir::{At, AttrId, Editor, Module, NewOp, OpId, OpRef, Opcode, Signature, TypeId};
use crate::shrink::symbols::declare_and_erase;
use crate::support::diag::Result;

fn of_items(module: &Module, is_wanted: impl Fn(&OpRef<'_>) -> bool) -> Vec<Cut> {
    module.items().filter(is_wanted).map(|item| Cut::of(item, 0)).collect()
}

pub fn items(module: &Module) -> Vec<Cut> {
    of_items(module, |_| true)
}

pub fn definitions(module: &Module) -> Vec<Cut> {
    of_items(module, |item| item.is_definition())
}

/// One that the others still name stays as a declaration.
pub fn remove_symbols(module: &mut Module, cuts: &[Cut]) -> Result<()> {
    let (cut, mut named) = (FxHashSet::from_iter(Cut::items(cuts)), FxHashSet::default());
    for item in module.items().filter(|it| !cut.contains(&it.item_id())) {
        each_need(item, |name| named.extend(module.symbol(name).map(OpRef::item_id)));
    }
    let (declared, erased): (Vec<_>, Vec<_>) =
        Cut::items(cuts).into_iter().partition(|it| named.contains(it));
    declare_and_erase(module, &declared, &erased)
}

pub fn remove_definitions(module: &mut Module, cuts: &[Cut]) -> Result<()> {
    declare_and_erase(module, &Cut::items(cuts), &[])
}

pub fn parameters(module: &Module) -> Vec<Cut> {
    of_ops(module, |op| 0..op.signature().map_or(0, |it| it.params.len()))
}

/// The direct calls of the cuts' functions, with the cuts' indices, for each call in rising order.
fn calls_of(module: &Module, cuts: &[Cut]) -> Vec<Cut> {
    let mut indices = FxHashMap::<_, Vec<_>>::default();
    for cut in cuts {
        let name = cut.op.and_then(|(item, _)| module.item(item)?.symbol_name());
        name.into_iter().for_each(|name| indices.entry(name).or_default().push(cut.index));
    }
    of_ops(module, |op| op.callee().and_then(|name| indices.get(name).cloned()).unwrap_or_default())
}

fn change_signature(editor: &mut Editor<'_>, change: impl FnOnce(&mut Signature)) -> Result<()> {
    let Some(mut signature) = editor.root().signature().cloned() else { return Ok(()) };
    change(&mut signature);
    editor.set_signature(signature)
}

fn without<T>(all: impl IntoIterator<Item = T>, index: usize) -> Vec<T> {
    (0..).zip(all).filter(|it| it.0 != index).map(|it| it.1).collect()
}

fn remove_argument_attributes(editor: &mut Editor<'_>, op: OpId, index: usize) -> Result<()> {
    let kept = without(editor.op(op)?.elements(key::ARG_ATTRS).map(|it| it.id()), index);
    match kept.iter().all(|it| *it == AttrId::EMPTY_DICTIONARY) {
        true => editor.unset(op, key::ARG_ATTRS),
        false => editor.set(op, key::ARG_ATTRS, &kept),
    }
}

pub fn remove_parameters(module: &mut Module, cuts: &[Cut]) -> Result<()> {
    each(module, &calls_of(module, cuts), |editor, call, index| {
        editor
            .set_operands(call, &without(editor.op(call)?.operands().map(|it| it.id()), index))?;
        remove_argument_attributes(editor, call, index)
    })?;
    each(module, cuts, |editor, function, index| {
        let entry = editor.root().region("body").entry();
        if let Some((entry, argument)) =
            entry.and_then(|it| Some((it.id(), it.args().nth(index)?.id())))
        {
            detach(editor, argument, At::Start(entry))?;
            editor.erase_argument(argument)?;
        }
        change_signature(editor, |it| {
            it.params = without(it.params.iter().copied(), index).into()
        })?;
        remove_argument_attributes(editor, function, index)
    })
}

pub fn functions_with_results(module: &Module) -> Vec<Cut> {
    of_items(module, |item| item.signature().is_some_and(|it| it.result != TypeId::VOID))
}

pub fn remove_results(module: &mut Module, cuts: &[Cut]) -> Result<()> {
    each(module, &calls_of(module, cuts), |editor, id, _| {
        let call = editor.op(id)?;
        let kept = call.properties().filter(|it| it.0 != key::RES_ATTRS.any());
        let new =
            NewOp::new(call.opcode()).operands(call.operands().map(|it| it.id())).properties(kept);
        let edges = call.successors();
        let new =
            edges.fold(new, |new, it| new.successor(it.block().id(), it.args().map(|it| it.id())));
        editor.at(At::Before(id))?;
        let new = editor.insert(new)?;
        let results: Vec<_> = editor.op(id)?.results().map(|it| it.id()).collect();
        results.into_iter().try_for_each(|result| detach(editor, result, At::Before(new)))?;
        editor.erase(id)
    })?;
    each(module, cuts, |editor, function, _| {
        let returns: Vec<_> = editor.root().walk_for(&[Opcode::Return]).map(OpRef::id).collect();
        returns.into_iter().try_for_each(|op| editor.set_operands(op, &[]))?;
        change_signature(editor, |it| it.result = TypeId::VOID)?;
        editor.unset(function, key::RES_ATTRS)
    })
}

/// The globals and constants that have a value.
pub fn initialised(module: &Module) -> Vec<Cut> {
    of_ops(module, |op| (op.has(key::INITIAL_VALUE) || op.is(Opcode::Const)).then_some(0))
}

pub fn zero_initial_values(module: &mut Module, cuts: &[Cut]) -> Result<()> {
    each(module, cuts, |editor, id, _| {
        let op = editor.op(id)?;
        match op.global_type() {
            Some(ty) => editor.set(id, key::INITIAL_VALUE, zero(editor.context(), ty)?),
            None => editor.set(id, key::VALUE, zero(editor.context(), op.result().ty)?),
        }
    })
}

/// The record and the member that an op selects.
fn selection(op: OpRef<'_>) -> Option<(TypeId, usize)> {
    let (index, base) = (op.get(key::MEMBER_INDEX)?, op.operands().next()?.ty());
    Some((base.pointee().unwrap_or(base).id(), index as usize))
}

/// Those that no op selects.
pub fn members(module: &Module) -> Vec<Cut> {
    let selected: FxHashSet<_> =
        module.items().flat_map(OpRef::walk).filter_map(selection).collect();
    let named = module.records().filter(|it| it.name().is_some());
    let all = named.flat_map(|it| (0..it.members().len()).map(move |index| (it.ty().id(), index)));
    let free = all.filter(|member| !selected.contains(member));
    free.map(|(record, index)| Cut { op: None, index, record: Some(record) }).collect()
}

pub fn remove_members(module: &mut Module, cuts: &[Cut]) -> Result<()> {
    let mut removed = FxHashMap::<_, Vec<_>>::default();
    for (record, index) in cuts.iter().filter_map(|cut| Some((cut.record?, cut.index))) {
        removed.entry(record).or_default().push(index);
    }
    let moved = of_ops(module, |op| {
        let (record, index) = selection(op)?;
        Some(index - removed.get(&record)?.partition_point(|it| *it < index))
            .filter(|new| *new != index)
    });
    each(module, &moved, |editor, op, index| editor.set(op, key::MEMBER_INDEX, index as u64))?;
    for (record, indices) in removed {
        let body = module.context().type_ref(record).record().and_then(|it| it.body().cloned());
        let mut body = body.unwrap_or_default();
        let kept = (0..).zip(body.members).filter(|it| indices.binary_search(&it.0).is_err());
        body.members = kept.map(|it| it.1).collect();
        module.set_record_body(record, body)?;
    }
    Ok(())
}
