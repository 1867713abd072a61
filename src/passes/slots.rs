//! Makes and moves allocas, and mends dominance with them after control flow has changed.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::pass::PassContext;
use super::sites::sites;
use crate::dialect::{Effects, Traits, key};
use crate::ir::{At, BlockId, Editor, NewOp, OpId, OpRef, Opcode, Type, TypeId, ValueId};
use crate::support::diag::{Code, Diagnostic, Result};
use crate::support::graph::Dominators;

pub fn is_fixed_alloca(op: OpRef<'_>) -> bool {
    op.is(Opcode::Alloca) && op.operands().len() == 0
}

/// Moves an op with no operands to before `next`.
pub fn hoist(editor: &mut Editor<'_>, op: OpId, next: OpId) -> Result<()> {
    // A constant of a loop's body is no constant for the whole function.
    editor.unset(op, key::IS_CONST)?;
    editor.move_op(op, At::Before(next))
}

/// An alloca for one value.
pub fn new_slot(
    editor: &Editor<'_>,
    name: &str,
    ty: TypeId,
    context: &PassContext,
) -> Result<NewOp> {
    let align = context.layout_of(editor.context().type_ref(ty)).map(|it| it.align);
    let pointer = editor.context().pointer_to(ty)?;
    let alloca = NewOp::new(Opcode::Alloca).with(key::NAME, name).results([pointer]);
    Ok(align.into_iter().fold(alloca, |new, align| new.with(key::ALIGNMENT, align)))
}

/// A use that can be reached without passing its value's definition.
struct Stray {
    user: OpId,
    index: usize,
    value: ValueId,
    /// Of the function that defines the value.
    entry: BlockId,
}

/// A jump into a region skips the ops before it, whose values the region may still use. Such an op
/// moves to the entry if it can. Any other value goes through a slot, which holds what was last
/// computed.
pub fn mend_dominance(editor: &mut Editor<'_>, context: &PassContext) -> Result<()> {
    let mut slots = FxHashMap::default();
    for Stray { user, index, value, entry } in strays(editor.root()) {
        let slot = match slots.entry(value) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => *new.insert(make_available(editor, context, value, entry)?),
        };
        if let Some(slot) = slot {
            editor.at(At::Before(user))?;
            let reloaded = editor.insert_value(NewOp::new(Opcode::Load).operands([slot]))?;
            editor.set_operand(user, index, reloaded)?;
        }
    }
    Ok(())
}

/// Where the walk is in a region of several blocks.
struct Place {
    dominators: Dominators,
    block: usize,
    entry: BlockId,
}

fn strays(item: OpRef<'_>) -> Vec<Stray> {
    let (mut places, mut found) = (FxHashMap::default(), Vec::new());
    let mut positions = vec![0; item.body.blocks.len()];
    for site in sites(item) {
        let block = site.op.block().expect("it is no item");
        let region = block.region().filter(|it| it.blocks().len() > 1);
        if let Some(region) = region.filter(|_| site.op.previous().is_none()) {
            let place = places.entry(region.id()).or_insert_with(|| {
                region.blocks().zip(0..).for_each(|(it, at)| positions[it.id.index()] = at);
                let dominators = Dominators::new(&region.successors());
                Place { dominators, block: 0, entry: site.entry }
            });
            place.block = positions[block.id.index()];
        }
        for (index, value) in site.op.all_operands().enumerate() {
            let Some(home) = value.block().filter(|it| *it != block) else { continue };
            if let Some(place) = home.region().and_then(|it| places.get(&it.id()))
                && !place.dominators.dominates(positions[home.id.index()], place.block)
            {
                found.push(Stray {
                    user: site.op.id(),
                    index,
                    value: value.id(),
                    entry: place.entry,
                });
            }
        }
    }
    found
}

/// Gives the slot to load the value from, unless it now dominates everything.
fn make_available(
    editor: &mut Editor<'_>,
    context: &PassContext,
    value: ValueId,
    entry: BlockId,
) -> Result<Option<ValueId>> {
    let first = editor.block(entry)?.ops().next().expect("it has an end").id();
    let viewed = editor.value(value)?;
    let needs_nothing = |op: &OpRef<'_>| op.operands().len() == 0 && op.effects() == Effects::None;
    if let Some(op) = viewed.defining_op().filter(|op| is_fixed_alloca(*op) || needs_nothing(op)) {
        return hoist(editor, op.id(), first).map(|()| None);
    }
    let ty = viewed.ty;
    if context.must_not_move(ty) || matches!(editor.context()[ty], Type::Token(_)) {
        let (name, ty) = (viewed.name(), viewed.ty());
        let message =
            format!("cannot flatten a jump past `{name}`: a `{ty}` cannot wait in memory");
        return Err(Diagnostic::new(Code::Unsupported, viewed.definition_span(), message));
    }
    let slot = new_slot(editor, "__jump_tmp", ty, context)?;
    let after = after_definition(editor, value)?;
    let slot = editor.at(At::Before(first))?.insert_value(slot)?;
    editor.at(after)?.insert(NewOp::new(Opcode::Store).operands([value, slot]))?;
    Ok(Some(slot))
}

/// The first place that has a value. For the result of a terminator, that is a new block on its
/// first edge.
fn after_definition(editor: &mut Editor<'_>, value: ValueId) -> Result<At> {
    let viewed = editor.value(value)?;
    let block = viewed.block().expect("it was found in a block").id();
    let Some(op) = viewed.defining_op() else { return Ok(At::Start(block)) };
    if !op.has_trait(Traits::TERMINATOR) {
        return Ok(At::After(op.id()));
    }
    let (mut edges, op) = (op.edges(), op.id());
    let between = editor.add_block_after(block, &[])?;
    let (target, arguments) = std::mem::replace(&mut edges[0], (between, Vec::new()));
    editor.set_successors(op, &edges)?;
    editor.at(At::End(between))?.insert(NewOp::new(Opcode::Br).successor(target, arguments))?;
    Ok(At::Start(between))
}
