//! The state of flattening one item, and the steps that everything else is built from.
//!
//! The item is read in a snapshot, and rebuilt in place: an op moves to its new block the first
//! time that it is met, and is copied after that. What is left of the old blocks goes at the end.

use num_bigint::BigInt;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::analysis::Landings;
use crate::dialect::key;
use crate::dialect::rows::loop_hint;
use crate::dialect::words::CastKind;
use crate::flow::Flow;
use crate::ir::{
    At, AttrId, BlockId, Editor, Era, Mapping, Module, NewOp, OpId, OpRef, Opcode, RegionId, Sign,
    TypeId, ValueId, ValueRef,
};
use crate::passes::catches::Catches;
use crate::passes::pass::PassContext;
use crate::passes::slots::new_slot;
use crate::support::diag::{Code, Diagnostic, Result};

const SOUND: &str = "the flattener builds on what it has made or been given";

/// Where a jump ends.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target<'m> {
    Block(BlockId),
    Label(&'m str),
    Return(Returned),
}

impl From<BlockId> for Target<'_> {
    fn from(block: BlockId) -> Self {
        Self::Block(block)
    }
}

/// What a function gives once its cleanups have run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Returned {
    Nothing,
    Constant(AttrId),
    /// What is then at this address.
    Variable(ValueId),
}

/// An open block.
#[derive(Clone, Copy)]
pub struct End<'m> {
    pub block: BlockId,
    /// The `cir.yield` that a branch from here would stand for.
    pub yielded: Option<OpRef<'m>>,
}

/// What is known of the function's returns. Each part is found when first needed.
#[derive(Default)]
pub struct Returns {
    /// Holds a result while cleanups run.
    pub slot: Option<ValueId>,
    /// What defines that, if it is new.
    pub alloca: Option<OpId>,
    /// What defines it otherwise.
    pub borrowed: Option<OpId>,
    /// The variables that a cleanup might change.
    pub exposed: Option<FxHashSet<ValueId>>,
    /// The results that are computed after the cleanups instead.
    pub delayed: FxHashSet<Returned>,
    /// The ops that computed them before, which go unless something else uses them.
    pub outdated: Vec<OpId>,
}

pub struct Flattener<'m, 'e> {
    pub editor: &'m mut Editor<'e>,
    pub module: &'m Module,
    pub context: &'m PassContext,
    pub emit: fn(&mut Self, OpRef<'m>) -> Result<()>,
    pub flow: Flow<'m, BlockId, ValueId, Target<'m>>,
    /// In the snapshot, as all views here are.
    pub op: OpRef<'m>,

    pub region: RegionId,
    pub entry: BlockId,
    /// New blocks stand after this one until they get their place, and what is left goes with it.
    pub scrap: BlockId,
    /// The last block to have got its place.
    pub last: BlockId,
    /// Where the next op goes. The ends of a region may be several.
    pub open: SmallVec<[End<'m>; 2]>,
    /// For each block that only gathers branches, the blocks that wait for it.
    pub joins: FxHashMap<BlockId, Vec<End<'m>>>,
    /// The loop that each first block of a turn is of, if it has hints.
    pub loops: FxHashMap<BlockId, OpRef<'m>>,

    /// By original op, whether it has left its old block.
    pub is_moved: Vec<bool>,
    /// The regions of several blocks that have been built before.
    pub built: FxHashSet<RegionId>,
    /// By original value, what now stands for it if that is another.
    pub values: Vec<Option<ValueId>>,
    /// The first value that stood for each that will be gone.
    pub replaced: Vec<(ValueId, ValueId)>,
    /// For each depth of cleanup regions, the slot that says which way out to take.
    pub way_slots: FxHashMap<usize, ValueId>,
    pub returns: Returns,
    pub catches: Catches,
    /// Of the snapshot, if that has landing pads already.
    pub landings: Option<Landings<'m>>,
}

impl<'m> Flattener<'m, '_> {
    pub fn unsupported(&self, why: impl std::fmt::Display) -> Diagnostic {
        let message = format!("cannot flatten `{}`: {why}", self.op.name());
        Diagnostic::new(Code::Unsupported, self.op.span(), message).about(self.op)
    }

    pub fn fresh_block(&mut self) -> BlockId {
        self.editor.add_block(self.region, &[]).expect(SOUND)
    }

    pub fn argument(&mut self, block: BlockId, ty: TypeId) -> ValueId {
        self.editor.add_argument(block, ty).expect(SOUND)
    }

    pub fn place_after(&mut self, block: BlockId, after: BlockId) {
        self.editor.move_block(block, after).expect(SOUND);
    }

    /// Places a block and goes on in it. Each open block falls into it.
    pub fn begin(&mut self, block: BlockId) {
        self.branch(block, &[]);
        self.place_after(block, self.last);
        self.last = block;
        self.open.push(End { block, yielded: None });
    }

    /// The one open block. Code after a terminator goes in a block that nothing reaches.
    pub fn block(&mut self) -> BlockId {
        if self.open.len() != 1 {
            let block = self.fresh_block();
            self.begin(block);
        }
        self.open[0].yielded = None;
        self.open[0].block
    }

    fn insert_at(&mut self, at: At, beside: OpRef<'m>, new: NewOp) -> Result<OpId> {
        self.editor.at(at)?.in_place_of(beside).insert(new)
    }

    /// Builds an op with parts that come from the input, which the editor may refuse.
    pub fn try_build(&mut self, new: NewOp) -> Result<OpId> {
        let block = self.block();
        self.insert_at(At::End(block), self.op, new)
    }

    pub fn build(&mut self, new: NewOp) -> OpId {
        self.try_build(new).expect(SOUND)
    }

    pub fn result_of(&self, op: OpId, index: usize) -> ValueId {
        self.editor.op(op).expect(SOUND).results().nth(index).expect(SOUND).id()
    }

    /// Builds an op with one result.
    pub fn compute(&mut self, new: NewOp, operands: &[ValueId]) -> ValueId {
        let op = self.build(new.operands(operands.iter().copied()));
        self.result_of(op, 0)
    }

    /// Ends each open block.
    pub fn terminate(&mut self, new: NewOp) {
        let mut ends = std::mem::take(&mut self.open);
        let last = ends.pop();
        ends.into_iter().for_each(|end| self.end_with(end, new.clone()));
        if let Some(end) = last {
            self.end_with(end, new);
        }
    }

    /// A branch that starts another turn of a loop takes over the loop's hints.
    fn end_with(&mut self, end: End<'m>, mut new: NewOp) {
        let source = end.yielded.unwrap_or(self.op);
        if matches!(new.opcode, Opcode::Br | Opcode::Brcond) {
            let repeated = new.successors.iter().find_map(|(to, _)| self.loops.get(to).copied());
            let ending = Some(source).filter(|it| it.is(Opcode::Yield) || it.is(Opcode::Condition));
            let hinted = repeated.into_iter().chain(ending).filter(|it| has_loop_hints(*it));
            let hints = hinted
                .flat_map(OpRef::properties)
                .filter(|it| loop_hint::PROPERTIES.contains(&it.0));
            new = new.properties(hints);
        }
        let beside = if source.location().is_absent() { self.op } else { source };
        self.insert_at(At::End(end.block), beside, new).expect(SOUND);
    }

    pub fn branch(&mut self, target: BlockId, arguments: &[ValueId]) {
        match self.joins.get_mut(&target) {
            _ if self.open.is_empty() => {}
            Some(waiting) => waiting.extend(self.open.drain(..)),
            None if self.open.len() > 1 && self.loops.contains_key(&target) => {
                self.block();
                self.branch(target, arguments);
            }
            None => self.terminate(NewOp::new(Opcode::Br).successor(target, arguments.to_vec())),
        }
    }

    pub fn type_of(&self, value: ValueId) -> TypeId {
        self.editor.value(value).expect(SOUND).ty
    }

    pub fn int_type(&self, bits: u32, sign: Sign) -> TypeId {
        self.editor.context().int_type(bits, sign).expect(SOUND)
    }

    /// An integer, which must be in the range of its type.
    pub fn number(&self, number: impl Into<BigInt>, ty: TypeId) -> AttrId {
        self.editor.context().int(number, ty).expect(SOUND)
    }

    pub fn constant(&mut self, value: AttrId) -> ValueId {
        self.compute(NewOp::new(Opcode::Const).with(key::VALUE, value), &[])
    }

    pub fn cast(&mut self, kind: CastKind, value: ValueId, ty: TypeId) -> ValueId {
        match self.type_of(value) == ty {
            true => value,
            false => {
                let cast = NewOp::new(Opcode::Cast).with(key::CAST_KIND, kind).results([ty]);
                self.compute(cast, &[value])
            }
        }
    }

    pub fn load(&mut self, address: ValueId) -> ValueId {
        self.compute(NewOp::new(Opcode::Load), &[address])
    }

    pub fn store(&mut self, value: ValueId, address: ValueId) {
        self.build(NewOp::new(Opcode::Store).operands([value, address]));
    }

    /// A new variable at the start of the function. As upstream has it, none precedes the result's.
    pub fn slot(&mut self, alloca: NewOp) -> Result<OpId> {
        self.insert_at(
            self.returns.alloca.map_or(At::Start(self.entry), At::After),
            self.op,
            alloca,
        )
    }

    /// Code in a cleanup region has cleanups of its own, which must not disturb that one's choice.
    pub fn way_slot(&mut self) -> ValueId {
        let depth = self.flow.cleanup_depth;
        let slot = self.way_slots.get(&depth).copied().unwrap_or_else(|| {
            let int = self.int_type(32, Sign::Signed);
            let alloca =
                new_slot(self.editor, "__cleanup_dest_slot", int, self.context).expect(SOUND);
            let alloca = alloca.with(key::CLEANUP_DEST_SLOT, self.module.era() >= Era::June2026);
            self.slot(alloca).map(|op| self.result_of(op, 0)).expect(SOUND)
        });
        self.way_slots.insert(depth, slot);
        slot
    }

    pub fn current(&self, value: ValueRef<'_>) -> ValueId {
        self.values[value.id.index()].unwrap_or(value.id)
    }

    pub fn stand_in(&mut self, value: ValueRef<'_>, new: ValueId) {
        let stays = value.defining_op().is_some_and(|op| self.is_moved[op.id.index()]);
        if self.values[value.id.index()].replace(new).is_none() && !stays {
            self.replaced.push((value.id, new));
        }
    }

    /// Has the results of `new` stand for those of the current op.
    pub fn stand_in_for_results(&mut self, new: OpId) {
        for (index, result) in self.op.results().enumerate() {
            self.stand_in(result, self.result_of(new, index));
        }
    }

    /// Puts the current op, as it is, at the end of the open block.
    pub fn keep(&mut self) -> Result<()> {
        let (op, at) = (self.op, At::End(self.block()));
        // A call that became a `cir.try_call` has not moved, but its result is spoken for.
        let is_replaced = op.results().any(|it| self.values[it.id.index()].is_some());
        if is_replaced || std::mem::replace(&mut self.is_moved[op.id.index()], true) {
            let mut mapping = Mapping::default();
            mapping.values.extend(op.all_operands().map(|it| (it.id, self.current(it))));
            mapping
                .blocks
                .extend(op.successors().map(|it| (it.block.id, self.block_for(it.block.id))));
            let copy = self.editor.at(at)?.copy_op(op, &mut mapping)?;
            self.stand_in_for_results(copy);
            return Ok(());
        }
        self.editor.move_op(op.id, at)?;
        for (index, operand) in op.all_operands().enumerate() {
            if let Some(new) = self.values[operand.id.index()] {
                self.editor.set_operand(op.id, index, new)?;
            }
        }
        if op.successors().len() > 0 {
            let edges = op.successors().map(|edge| {
                (self.block_for(edge.block.id), edge.args().map(|it| self.current(it)).collect())
            });
            self.editor.set_successors(op.id, &edges.collect::<Vec<_>>())?;
        }
        Ok(())
    }

    fn block_for(&self, original: BlockId) -> BlockId {
        self.flow.blocks[original.index()].expect("no edge leads to an entry block")
    }
}

pub fn has_loop_hints(op: OpRef<'_>) -> bool {
    loop_hint::PROPERTIES.iter().any(|key| op.has(*key))
}
