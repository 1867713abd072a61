//! Removes the blocks that nothing reaches, and those that only branch on.

use rustc_hash::FxHashMap;

use super::marks::{Holds, Marks};
use crate::dialect::{Effects, Traits, key};
use crate::ir::{BlockId, BlockRef, EdgeRef, Editor, OpRef, Opcode, RegionId, ValueId, ValueRef};
use crate::support::diag::Result;
use crate::support::graph::{left_out, reverse_postorder};
use crate::support::integer::wrap;

/// Gives the blocks that stay: those that branches reach, each before its successors except in a
/// loop, and then the others.
pub fn remove_unreached(
    editor: &mut Editor<'_>,
    id: RegionId,
    marks: &Marks,
) -> Result<Vec<BlockId>> {
    let region = editor.region(id)?;
    let (all, mut successors): (Vec<_>, _) =
        (region.blocks().map(BlockRef::id).collect(), region.successors());
    let mut order = reverse_postorder(&successors);
    let beyond_branches = left_out(&order, all.len());
    if !beyond_branches.is_empty() {
        successors[0].extend((1..all.len()).filter(|it| marks.has(all[*it], Holds::SIDE_ENTRY)));
        let entered = reverse_postorder(&successors).into_iter();
        order.extend(entered.filter(|it| beyond_branches.binary_search(it).is_ok()));
        let unreached = left_out(&order, all.len());
        // Code that only a jump reaches may use any value of its region, and so keep these.
        if editor.erase_blocks(&unreached.iter().map(|it| all[*it]).collect::<Vec<_>>()).is_err() {
            order.extend(unreached);
        }
    }
    Ok(order.into_iter().map(|it| all[it]).collect())
}

/// A `cir.br` that says nothing else, such as a hint for its loop.
pub fn is_plain_jump(op: OpRef<'_>) -> bool {
    op.is(Opcode::Br) && op.properties().next().is_none()
}

/// The one edge that a branch always takes, with what it passes.
pub fn only_edge(op: OpRef<'_>) -> Option<Edge> {
    if op.is(Opcode::Br) || !op.has_trait(Traits::BRANCH) || op.effects() != Effects::Control {
        return None;
    }
    let first = op.successors().next()?;
    let is_same = |it: EdgeRef<'_>| it.block() == first.block() && it.args().eq(first.args());
    let index = match op.operands().next()?.constant().and_then(|it| it.big_int()) {
        Some(truth) if op.is(Opcode::Brcond) => usize::from(truth.bits() == 0),
        Some(number) => {
            let bits = op.operands().next()?.ty().int_bits()?;
            let wrapped = |it| wrap(it, bits, false);
            let mut values = op.elements(key::CASE_VALUES);
            values
                .position(|it| it.big_int().map(wrapped) == Some(wrapped(number)))
                .map_or(0, |it| it + 1)
        }
        None => op.successors().all(is_same).then_some(0)?,
    };
    Some(op.edges().swap_remove(index))
}

/// A block, and what is passed to it.
type Edge = (BlockId, Vec<ValueId>);

/// Sends each branch past the blocks that only lead on to one place. Tells whether that has made a
/// condition needless.
pub fn skip_empty(editor: &mut Editor<'_>, id: RegionId, marks: &Marks) -> Result<bool> {
    let Ok(region) = editor.region(id) else { return Ok(false) };
    let (mut skipped, mut onward, mut is_unsettled) = (Vec::new(), FxHashMap::default(), false);
    // From the end, so that nested conditions with nothing in them all go at once.
    for block in region.blocks().skip(1).rev().filter(|it| !marks.has(it.id(), Holds::LANDING)) {
        if let Some(end) = only_way_on(block, &mut onward) {
            is_unsettled |= block.successors().count() > 1;
            skipped.push(block.id());
            onward.insert(block.id(), end);
        }
    }
    if skipped.is_empty() {
        return Ok(false);
    }
    let is_skipped = |block: BlockRef<'_>| onward.contains_key(&block.id());
    let blocks = region
        .blocks()
        .filter(|it| !is_skipped(*it) && it.successors().any(|edge| is_skipped(edge.block())));
    let branches: Vec<_> =
        blocks.filter_map(|it| it.ops().next_back()).map(|it| (it.id(), it.edges())).collect();
    for (branch, edges) in branches {
        let edges: Vec<_> = edges.into_iter().map(|edge| follow(edge, &mut onward)).collect();
        editor.set_successors(branch, &edges)?;
        is_unsettled |= only_edge(editor.op(branch)?).is_some();
    }
    editor.erase_blocks(&skipped).map(|()| is_unsettled)
}

/// Where a block always leads, if it does nothing but choose its way there. Of a cycle of such
/// blocks, one stays.
fn only_way_on(block: BlockRef<'_>, onward: &mut FxHashMap<BlockId, Edge>) -> Option<Edge> {
    let last = block
        .ops()
        .next_back()
        .filter(|it| it.has_trait(Traits::BRANCH) && block.args().len() == 0)?;
    let is_candidate = match last.is(Opcode::Br) {
        true => is_plain_jump(last) && block.ops().len() == 1,
        false => {
            last.effects() == Effects::Control
                && last.successors().any(|it| onward.contains_key(&it.block().id()))
        }
    };
    let mut ends = is_candidate.then(|| last.edges())?.into_iter().map(|edge| follow(edge, onward));
    let end = ends.next().filter(|it| it.0 != block.id())?;
    let only_chooses = |op: OpRef<'_>| {
        let is_local = |it: ValueRef<'_>| {
            !end.1.contains(&it.id()) && it.uses().all(|it| it.op.block() == Some(block))
        };
        op == last || op.effects().only_reads() && op.results().all(is_local)
    };
    (ends.all(|it| it == end) && block.ops().all(only_chooses)).then_some(end)
}

/// Where an edge ends up. It also shortens the way for the next.
fn follow(mut edge: Edge, onward: &mut FxHashMap<BlockId, Edge>) -> Edge {
    let mut passed = Vec::new();
    while let Some(next) = onward.get(&edge.0) {
        passed.push(std::mem::replace(&mut edge, next.clone()).0);
    }
    onward.extend(passed.into_iter().map(|block| (block, edge.clone())));
    edge
}
