//! Removes the blocks that nothing reaches, and those that only branch on.

use rustc_hash::FxHashMap;

use super::marks::{Holds, Marks};
use crate::dialect::{Effects, Traits, key};
use crate::ir::{BlockId, BlockRef, EdgeRef, Editor, OpRef, Opcode, RegionId, ValueId};
use crate::passes::rewrite::edges;
use crate::support::diag::Result;
use crate::support::graph::reverse_postorder;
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
    if order.len() < all.len() {
        let mut is_listed = vec![false; all.len()];
        order.iter().for_each(|it| is_listed[*it] = true);
        successors[0].extend((1..all.len()).filter(|it| marks.has(all[*it], Holds::SIDE_ENTRY)));
        let entered = reverse_postorder(&successors).into_iter();
        order.extend(entered.filter(|it| !std::mem::replace(&mut is_listed[*it], true)));
        let unreached = || (0..all.len()).filter(|it| !is_listed[*it]);
        // Code that only a jump reaches may use any value of its region, and so keep these.
        if editor.erase_blocks(&unreached().map(|it| all[it]).collect::<Vec<_>>()).is_err() {
            order.extend(unreached());
        }
    }
    Ok(order.into_iter().map(|it| all[it]).collect())
}

/// A `cir.br` that says nothing else, such as a hint for its loop.
pub fn is_plain_jump(op: OpRef<'_>) -> bool {
    op.is(Opcode::Br) && op.properties().next().is_none()
}

/// The one edge that a branch always takes, with what it passes.
pub fn only_edge(op: OpRef<'_>) -> Option<(BlockId, Vec<ValueId>)> {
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
    Some(edges(op).swap_remove(index))
}

/// Sends each branch past the blocks that only branch on. Tells whether one has lost its point.
pub fn skip_empty(editor: &mut Editor<'_>, id: RegionId, marks: &Marks) -> Result<bool> {
    let Ok(region) = editor.region(id) else { return Ok(false) };
    let (mut empty, mut onward) = (Vec::new(), FxHashMap::default());
    for block in region.blocks().skip(1).filter(|it| it.args().len() == 0 && it.ops().len() == 1) {
        if let Some(jump) =
            block.ops().find(|it| is_plain_jump(*it) && !marks.has(block.id(), Holds::LANDING))
        {
            empty.push(block.id());
            onward.insert(block.id(), edges(jump).swap_remove(0));
        }
    }
    if empty.is_empty() {
        return Ok(false);
    }
    // Each chain is followed once. One block of a cycle stays.
    let (mut ends, mut chain) =
        (FxHashMap::<BlockId, (BlockId, Vec<ValueId>)>::default(), Vec::new());
    for &first in &empty {
        let mut edge = (first, Vec::new());
        while let Some(next) = onward.remove(&edge.0) {
            chain.push(std::mem::replace(&mut edge, next).0);
        }
        let end = ends.get(&edge.0).cloned().unwrap_or(edge);
        ends.extend(chain.drain(..).filter(|it| *it != end.0).map(|it| (it, end.clone())));
    }
    let kept = region.blocks().filter(|it| !ends.contains_key(&it.id()));
    let branches =
        kept.filter(|it| it.successors().any(|edge| ends.contains_key(&edge.block().id())));
    let branches: Vec<_> =
        branches.filter_map(|it| it.ops().next_back()).map(|it| (it.id(), edges(it))).collect();
    let mut is_pointless = false;
    for (branch, mut edges) in branches {
        edges
            .iter_mut()
            .for_each(|edge| ends.get(&edge.0).into_iter().for_each(|end| edge.clone_from(end)));
        editor.set_successors(branch, &edges)?;
        is_pointless |= only_edge(editor.op(branch)?).is_some();
    }
    empty.retain(|it| ends.contains_key(it));
    editor.erase_blocks(&empty).map(|()| is_pointless)
}
