//! Visits each op once, after those that define its operands, and folds ops, regions and branches.

use super::blocks::{is_plain_jump, only_edge, remove_unreached};
use super::marks::{Holds, Marks};
use crate::analysis::{Table, plain_block, plain_scope};
use crate::dialect::rows::folds::constants::Int;
use crate::dialect::rows::shared::has_floats;
use crate::dialect::rows::step::Widening;
use crate::dialect::words::CleanupKind;
use crate::dialect::{Effects, Traits, key};
use crate::ir::{
    At, BlockId, BlockRef, Editor, NewOp, OpId, OpRef, Opcode, RegionId, RegionRef, ValueId,
};
use crate::passes::rewrite::{Incoming, dissolve, ids, replace_by};
use crate::support::diag::Result;
use crate::support::limits::recurse;

pub struct Swept {
    pub marks: Marks,
    /// The regions that had several blocks.
    pub graphs: Vec<RegionId>,
    /// Another sweep may find more.
    pub is_unsettled: bool,
}

pub fn run(editor: &mut Editor<'_>, marks: Marks) -> Result<Swept> {
    let body = editor.root().region_at(0).id();
    let found = Swept { marks, graphs: Vec::new(), is_unsettled: false };
    let mut sweep = Sweep { editor, found, entries: Table::default(), incoming: Table::default() };
    sweep.region(body).map(|()| sweep.found)
}

struct Sweep<'e, 'm> {
    editor: &'e mut Editor<'m>,
    found: Swept,
    entries: Table<BlockId, Entry>,
    incoming: Table<ValueId, Incoming>,
}

/// The ways into a block.
#[derive(Clone, Copy, Default)]
struct Entry {
    /// Its place among the blocks of its region, as they are visited.
    turn: usize,
    /// How many edges to it may be taken.
    edges: usize,
    /// A branch to it that the region's entry leads to.
    reached_by: Option<OpId>,
}

impl Sweep<'_, '_> {
    fn region(&mut self, id: RegionId) -> Result<()> {
        let region = self.editor.region(id)?;
        let blocks = (region.entry().map(BlockRef::id), region.blocks().len());
        match blocks {
            (None, _) => Ok(()),
            (Some(block), 1) => self.ops(block, None),
            _ => self.graph(id),
        }
    }

    /// Visits the ops of a block, from the start or from after one of them.
    fn ops(&mut self, block: BlockId, mut done: Option<OpId>) -> Result<()> {
        loop {
            let next = match done {
                Some(op) => self.editor.op(op)?.next(),
                None => self.editor.block(block)?.ops().next(),
            };
            let Some((id, regions)) = next.map(|op| (op.id(), op.regions().len())) else {
                return Ok(());
            };
            let is_kept = if regions == 0 { self.op(id)? } else { recurse(|| self.structure(id))? };
            done = if is_kept { Some(id) } else { done };
        }
    }

    /// Tells whether the op is still there.
    fn op(&mut self, id: OpId) -> Result<bool> {
        let op = self.editor.op(id)?;
        if op.operands().len() == 0 || op.opcode().effects() != Effects::None {
            return Ok(true);
        }
        let has_constant_first =
            || op.operands().map(|it| it.constant().is_some()).eq([true, false]);
        // Which NaN a machine gives may depend on the order.
        let is_float = || op.operands().any(|it| has_floats(&op.context.types, it.ty));
        if op.has_trait(Traits::COMMUTATIVE) && has_constant_first() && !is_float() {
            let operands = ids(op.operands());
            self.editor.set_operand(id, 0, operands[1])?;
            self.editor.set_operand(id, 1, operands[0])?;
        } else if widens_by_sign(op) {
            self.editor.unset(id, key::NEGATED_STEP)?;
        }
        match self.editor.op(id)?.fold() {
            Some(folded) => replace_by(self.editor, id, folded).map(|_| false),
            None => Ok(true),
        }
    }

    /// Tells whether the op is still there.
    fn structure(&mut self, id: OpId) -> Result<bool> {
        let op = self.editor.op(id)?;
        if let Some(region) = self.only_region(op).map(RegionRef::id) {
            return self.keep_only(id, region).map(|()| false);
        }
        let regions = op.regions().len();
        for index in 0..regions {
            self.region(self.editor.op(id)?.region_at(index).id())?;
        }
        let op = self.editor.op(id)?;
        if op.is(Opcode::Call)
            && let Some(cleanup) = idle_block(op.region("cleanup"))
        {
            self.editor.erase_blocks(&[cleanup])?;
        } else if op.results().len() > 0
            && let Some(block) = plain_scope(op)
        {
            let yielded = block.ops().next_back().into_iter().flat_map(OpRef::operands);
            let pairs = op.results().zip(yielded).filter(|it| it.1.block() != Some(block));
            for (result, value) in pairs.map(|it| (it.0.id(), it.1.id())).collect::<Vec<_>>() {
                self.editor.replace_uses(result, value)?;
            }
        }
        Ok(true)
    }

    /// The one region of an op that does anything, and that does all that the op does.
    fn only_region<'m>(&self, op: OpRef<'m>) -> Option<RegionRef<'m>> {
        let marks = &self.found.marks;
        let never_throws = || !marks.has_in(op.region_at(0), Holds::THROW);
        let index = match op.opcode() {
            Opcode::If | Opcode::Ternary => usize::from(Int::of(op.operands().next()?)?.raw == 0),
            Opcode::Try if never_throws() => 0,
            Opcode::CleanupScope
                if op.region("cleanup").is_empty()
                    || idle_block(op.region("cleanup")).is_some() =>
            {
                0
            }
            Opcode::CleanupScope
                if op.get(key::CLEANUP_KIND) == Some(CleanupKind::Exception) && never_throws() =>
            {
                0
            }
            _ => return None,
        };
        let is_entered =
            |it: RegionRef<'_>| it.index() != index && marks.has_in(it, Holds::SIDE_ENTRY);
        (op.effects() == Effects::OfRegions && !op.regions().any(is_entered))
            .then(|| op.region_at(index))
    }

    /// Replaces an op by the ops of one region, or by a scope of them.
    fn keep_only(&mut self, id: OpId, kept: RegionId) -> Result<()> {
        let (op, region) = (self.editor.op(id)?, self.editor.region(kept)?);
        if region.is_empty() {
            return self.editor.erase(id);
        }
        if let Some(block) = plain_block(region).map(BlockRef::id) {
            return dissolve(self.editor, block, id);
        }
        let scope = NewOp::new(Opcode::Scope).results(op.results().map(|it| it.ty));
        let scope = self.editor.at(At::Before(id))?.insert(scope)?;
        self.editor.move_blocks(kept, self.editor.op(scope)?.region("body").id())?;
        self.editor.replace_op(id, &ids(self.editor.op(scope)?.results()))
    }

    fn graph(&mut self, id: RegionId) -> Result<()> {
        let blocks = remove_unreached(self.editor, id, &self.found.marks)?;
        blocks.iter().enumerate().for_each(|(turn, block)| self.entries[*block].turn = turn);
        for (turn, &block) in blocks.iter().enumerate() {
            let Some(last) = self.editor.block(block)?.ops().next_back() else { continue };
            last.successors().for_each(|edge| self.entries[edge.block().id()].edges += 1);
            Incoming::note(&mut self.incoming, last, |to| self.entries[to].turn <= turn);
        }
        // Where a jump may come in, what a block defines can be used though no branch leads to it.
        let is_closed = !blocks[1..].iter().any(|it| self.found.marks.has(*it, Holds::SIDE_ENTRY));
        let (mut emptied, mut has_lost_edges) = (Vec::new(), false);
        for (turn, &block) in blocks.iter().enumerate() {
            let entry = self.entries[block];
            if turn > 0 && entry.edges == 0 && is_closed {
                self.editor
                    .block(block)?
                    .successors()
                    .for_each(|it| self.entries[it.block().id()].edges -= 1);
                continue;
            }
            let (home, done) = self.enter(block, entry)?;
            emptied.extend((home != block).then_some(block));
            self.ops(home, done)?;
            let Some(mut last) = self.editor.block(home)?.ops().next_back().map(OpRef::id) else {
                continue;
            };
            if let Some((target, arguments)) = only_edge(self.editor.op(last)?) {
                self.editor
                    .op(last)?
                    .successors()
                    .for_each(|it| self.entries[it.block().id()].edges -= 1);
                self.entries[target].edges += 1;
                let jump = NewOp::new(Opcode::Br).successor(target, arguments);
                let jump = self.editor.at(At::Before(last))?.insert(jump)?;
                self.editor.replace_op(std::mem::replace(&mut last, jump), &[])?;
                has_lost_edges = true;
            }
            let last = self.editor.op(last)?;
            Incoming::note(&mut self.incoming, last, |to| self.entries[to].turn > turn);
            if turn == 0 || entry.reached_by.is_some() {
                last.successors()
                    .for_each(|it| self.entries[it.block().id()].reached_by = Some(last.id()));
            }
        }
        self.editor.erase_blocks(&emptied)?;
        if has_lost_edges {
            remove_unreached(self.editor, id, &self.found.marks)?;
            self.found.is_unsettled = true;
        }
        self.found.graphs.push(id);
        Ok(())
    }

    /// Replaces the arguments that are always given one value, and joins the block to the only one
    /// before it. Gives the block that then has its ops, and the op before those.
    fn enter(&mut self, id: BlockId, entry: Entry) -> Result<(BlockId, Option<OpId>)> {
        let Some(branch) = entry.reached_by.filter(|_| !self.found.marks.has(id, Holds::LANDING))
        else {
            return Ok((id, None));
        };
        for argument in ids(self.editor.block(id)?.args()) {
            if let Incoming::Only(value) = self.incoming[argument] {
                self.editor.replace_uses(argument, value)?;
            }
        }
        let (block, branch) = (self.editor.block(id)?, self.editor.op(branch)?);
        let is_labelled = block.ops().next().is_none_or(|it| it.is(Opcode::Label));
        if entry.edges > 1
            || !is_plain_jump(branch)
            || is_labelled
            || block.args().any(|it| it.uses().len() > 0)
        {
            return Ok((id, None));
        }
        let home = branch.block().expect("it ends a block").id();
        let (branch, done) = (branch.id(), branch.previous().map(OpRef::id));
        self.editor.erase(branch)?;
        self.editor.move_ops(id, At::End(home))?;
        self.found.marks.merge(id, home);
        Ok((home, done))
    }
}

/// Whether an op is a step by a negated index, which is now a constant that needs no such care.
fn widens_by_sign(op: OpRef<'_>) -> bool {
    let step = || op.operands().nth(1).and_then(Int::of);
    Widening::of(op) == Widening::Negated
        && step().is_some_and(|it| it.signed && it.raw != 1 << (it.bits - 1))
}

/// The one block of a region that only yields.
fn idle_block(region: RegionRef<'_>) -> Option<BlockId> {
    plain_block(region).filter(|block| block.ops().len() == 1).map(BlockRef::id)
}
