//! Which ops and blocks must have run before others.

use rustc_hash::FxHashMap;

use crate::ir::{BlockId, BlockRef, OpRef, RegionId, ValueRef};
use crate::support::graph::Dominators;

/// The dominance among the ops of one function or global, as it stood when this was made. As in MLIR,
/// only branches count: a `cir.goto` is no edge, and a block that no branch reaches is dominated by
/// all the others.
pub struct Dominance {
    /// For the regions that have several blocks.
    trees: FxHashMap<RegionId, Dominators>,
    /// The position of each block of those in its region.
    positions: FxHashMap<BlockId, usize>,
}

impl Dominance {
    /// For `op` and everything inside it.
    pub fn new(op: OpRef<'_>) -> Self {
        let (mut trees, mut positions) = (FxHashMap::default(), FxHashMap::default());
        for region in op.walk().flat_map(OpRef::regions).filter(|it| it.blocks().len() > 1) {
            trees.insert(region.id(), Dominators::new(&region.successors()));
            positions.extend(region.blocks().map(BlockRef::id).zip(0..));
        }
        Self { trees, positions }
    }

    /// Whether every way into `below` passes the start of `above`. A block dominates itself.
    pub fn block_dominates(&self, above: BlockRef<'_>, below: BlockRef<'_>) -> bool {
        let mut around = std::iter::successors(Some(below), |it| it.region()?.op().block());
        let Some(beside) = around.find(|it| it.region() == above.region()) else { return false };
        let tree = above.region().and_then(|region| self.trees.get(&region.id()));
        match (tree, self.positions.get(&above.id()), self.positions.get(&beside.id())) {
            (Some(tree), Some(above), Some(below)) => tree.dominates(*above, *below),
            _ => above == beside,
        }
    }

    /// Whether `above` has ended on every way to `below`. No op dominates itself or what it holds.
    pub fn op_dominates(&self, above: OpRef<'_>, below: OpRef<'_>) -> bool {
        let (Some(block), Some(inner)) = (above.block(), below.block()) else { return false };
        let mut around = std::iter::once(below).chain(below.ancestors());
        match around.find(|it| it.block() == Some(block)) {
            Some(beside) => above.position() < beside.position(),
            None => self.block_dominates(block, inner),
        }
    }

    /// Whether `op` may use `value`.
    pub fn value_dominates(&self, value: ValueRef<'_>, op: OpRef<'_>) -> bool {
        match (value.defining_op(), value.block().zip(op.block())) {
            (Some(definition), _) => self.op_dominates(definition, op),
            (None, blocks) => {
                blocks.is_some_and(|(above, below)| self.block_dominates(above, below))
            }
        }
    }
}
