//! An inliner moves a callee's allocas to the top of the caller, out of the blocks they were
//! declared in. A variable is described as if it stood in the innermost region that holds its uses.

use rustc_hash::{FxHashMap, FxHashSet};

use super::stacks::Item;
use crate::ir::{BlockRef, OpId, OpRef, Opcode, RegionRef};

#[derive(Default)]
pub struct Hoisted<'m> {
    moved: FxHashSet<OpId>,
    by_region: FxHashMap<RegionRef<'m>, Vec<OpRef<'m>>>,
}

impl<'m> Hoisted<'m> {
    pub fn new(function: &Item<'m>) -> Self {
        let mut hoisted = Self::default();
        let is_inlined = |op: &OpRef<'m>| op.is(Opcode::Alloca) && function.stack(*op).len() > 1;
        for alloca in function.op.walk().filter(is_inlined) {
            if let Some(region) = region_of_uses(alloca) {
                hoisted.moved.insert(alloca.id);
                hoisted.by_region.entry(region).or_default().push(alloca);
            }
        }
        hoisted
    }

    /// The region's ops, with each inlined alloca where it belongs.
    pub fn ops_of(&self, region: RegionRef<'m>) -> Vec<OpRef<'m>> {
        let own = region.blocks().flat_map(BlockRef::ops).filter(|op| !self.moved.contains(&op.id));
        self.by_region.get(&region).into_iter().flatten().copied().chain(own).collect()
    }
}

/// The innermost region that holds every use of an op's result.
fn region_of_uses(op: OpRef<'_>) -> Option<RegionRef<'_>> {
    let users = op.result().uses().map(|it| it.op);
    let first = users.clone().min_by_key(|it| it.position())?;
    let last = users.map(OpRef::position).max()?;
    let mut around = std::iter::successors(first.block()?.region(), |it| it.op().block()?.region());
    around.find(|region| {
        let end = region.blocks().rev().find_map(|block| block.ops().next_back());
        end.is_some_and(|it| last <= it.position())
    })
}
