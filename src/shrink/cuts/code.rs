//! Cuts inside functions: ops, blocks, regions and the arguments of blocks.

use rustc_hash::FxHashSet;

use super::cut::{Cut, detach, each, of_ops, remove};
use crate::dialect::Traits;
use crate::ir::{
    At, BlockId, BlockRef, Editor, Module, NewOp, OpId, OpRef, Opcode, RegionId, ValueId,
};
use crate::passes::stop_passing;
use crate::support::diag::Result;

pub fn ops(module: &Module) -> Vec<Cut> {
    let is_placeholder = |op: OpRef<'_>| op.is(Opcode::Const) && op.result().uses().len() > 0;
    of_ops(module, |op| {
        (op.block().is_some() && !op.has_trait(Traits::TERMINATOR) && !is_placeholder(op))
            .then_some(0)
    })
}

pub fn remove_ops(module: &mut Module, cuts: &[Cut]) -> Result<()> {
    each(module, cuts, |editor, op, _| remove(editor, op))
}

/// A terminator becomes a branch to the successor of this index, or past those `cir.unreachable`.
pub fn branches(module: &Module) -> Vec<Cut> {
    of_ops(module, |op| {
        let can_go =
            op.has_trait(Traits::TERMINATOR) && op.all_operands().len() + op.successors().len() > 0;
        0..if can_go { op.successors().len() + 1 } else { 0 }
    })
}

pub fn remove_branches(module: &mut Module, cuts: &[Cut]) -> Result<()> {
    each(module, cuts, |editor, id, index| {
        let op = editor.op(id)?;
        let new = match op.successors().nth(index) {
            Some(edge) => {
                NewOp::new(Opcode::Br).successor(edge.block().id(), edge.args().map(|it| it.id()))
            }
            None => NewOp::new(Opcode::Unreachable),
        };
        editor.at(At::Before(id))?.insert(new)?;
        remove(editor, id)
    })?;
    let mut items = Cut::items(cuts);
    items.dedup();
    for item in items {
        let editor = &mut module.edit(item)?;
        let regions =
            editor.root().walk().flat_map(OpRef::regions).filter(|it| it.blocks().len() > 1);
        let regions: Vec<_> = regions.map(|it| it.id()).collect();
        // A block that cannot go, as a later one uses its values, is left for the ops to be cut.
        regions.into_iter().for_each(|region| _ = tidy_blocks(editor, region));
    }
    Ok(())
}

/// Erases the blocks that cannot be reached, and joins each block to its only predecessor.
fn tidy_blocks(editor: &mut Editor<'_>, id: RegionId) -> Result<()> {
    let region = editor.region(id)?;
    let (mut reached, mut shared) = (FxHashSet::default(), FxHashSet::default());
    let mut pending = Vec::from_iter(region.entry());
    while let Some(block) = pending.pop() {
        match reached.insert(block.id()) {
            true => pending.extend(block.successors().map(|it| it.block())),
            false => _ = shared.insert(block.id()),
        }
    }
    let (live, dead): (Vec<_>, Vec<_>) =
        region.blocks().map(BlockRef::id).partition(|it| reached.contains(it));
    editor.erase_blocks(&dead)?;
    for block in live {
        while let Some((branch, next, pairs)) = only_way_on(editor, block, &shared) {
            pairs
                .into_iter()
                .try_for_each(|[argument, value]| editor.replace_uses(argument, value))?;
            editor.erase(branch)?;
            editor.move_ops(next, At::End(block))?;
            editor.erase_blocks(&[next])?;
        }
    }
    Ok(())
}

/// The `cir.br` that ends a block and is the one way to its target, that target, and each of the
/// target's arguments with its value.
fn only_way_on(
    editor: &Editor<'_>,
    block: BlockId,
    shared: &FxHashSet<BlockId>,
) -> Option<(OpId, BlockId, Vec<[ValueId; 2]>)> {
    let branch = editor.block(block).ok()?.ops().next_back().filter(|it| it.is(Opcode::Br))?;
    let edge = branch.successors().find(|it| !shared.contains(&it.block().id()))?;
    let pairs = edge.block().args().zip(edge.args()).map(|(a, b)| [a.id(), b.id()]);
    Some((branch.id(), edge.block().id(), pairs.collect()))
}

/// The index is the region's. A function's body goes with its definition.
pub fn regions(module: &Module) -> Vec<Cut> {
    of_ops(module, |op| {
        op.regions().filter(move |it| !it.is_empty() && !op.is(Opcode::Func)).map(|it| it.index())
    })
}

fn blocks_of(editor: &Editor<'_>, op: OpId, region: usize) -> Result<Vec<BlockId>> {
    Ok(editor.op(op)?.region_at(region).blocks().map(BlockRef::id).collect())
}

pub fn empty_regions(module: &mut Module, cuts: &[Cut]) -> Result<()> {
    each(module, cuts, |editor, op, region| editor.erase_blocks(&blocks_of(editor, op, region)?))
}

/// Puts the ops of a region in the place of the op that has it.
pub fn unwrap_regions(module: &mut Module, cuts: &[Cut]) -> Result<()> {
    each(module, cuts, |editor, op, region| {
        for block in blocks_of(editor, op, region)? {
            let args: Vec<_> = editor.block(block)?.args().map(|it| it.id()).collect();
            args.into_iter().try_for_each(|arg| detach(editor, arg, At::Before(op)))?;
            let inner = editor.block(block)?.ops().filter(|it| !it.has_trait(Traits::TERMINATOR));
            let inner: Vec<_> = inner.map(OpRef::id).collect();
            inner.into_iter().try_for_each(|inner| editor.move_op(inner, At::Before(op)))?;
        }
        remove(editor, op)
    })
}

/// An argument is known by the first op of its block, and its index.
pub fn block_arguments(module: &Module) -> Vec<Cut> {
    of_ops(module, |op| {
        let is_entry =
            |block: &BlockRef<'_>| block.region().and_then(|it| it.entry()) == Some(*block);
        0..op
            .block()
            .filter(|it| op.previous().is_none() && !is_entry(it))
            .map_or(0, |it| it.args().len())
    })
}

pub fn remove_block_arguments(module: &mut Module, cuts: &[Cut]) -> Result<()> {
    each(module, cuts, |editor, first, index| {
        let Some(block) = editor.op(first)?.block() else { return Ok(()) };
        let Some(argument) = block.args().nth(index).map(|it| it.id()) else { return Ok(()) };
        let blocks = block.region().into_iter().flat_map(|it| it.blocks());
        let branches = blocks.filter_map(|it| it.ops().next_back()).map(OpRef::id);
        let (block, branches): (_, Vec<_>) = (block.id(), branches.collect());
        stop_passing(editor, &branches, |it| it == argument)?;
        detach(editor, argument, At::Start(block))?;
        editor.erase_argument(argument)
    })
}
