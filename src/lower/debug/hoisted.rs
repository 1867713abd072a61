//! An inliner moves a callee's allocas to the top of the caller, out of the blocks they were
//! declared in. A variable is described as if it stood in the innermost region that holds its uses.

use rustc_hash::{FxHashMap, FxHashSet};

use super::stacks::Item;
use crate::ir::Opcode;
use crate::ir::{OpId, OpRef, RegionRef};
use crate::support::diag::Span;

#[derive(Default)]
pub struct Hoisted<'m> {
    moved: FxHashSet<OpId>,
    by_region: FxHashMap<Span, Vec<OpRef<'m>>>,
}

impl<'m> Hoisted<'m> {
    pub fn new(function: &Item<'m>) -> Self {
        let mut parents = FxHashMap::default();
        // For each inlined alloca: one user, and the text that all of them span.
        let mut uses: FxHashMap<OpId, (OpId, Span)> = FxHashMap::default();
        for op in function.op.walk() {
            for region in op.regions() {
                let inner = region.blocks().flat_map(|block| block.ops());
                parents.extend(inner.map(|it| (it.id, (op.id, region.data.span))));
            }
            for alloca in op.all_operands().filter_map(|value| value.defining_op()) {
                if alloca.is(Opcode::Alloca) && function.stack(alloca).len() > 1 {
                    let (_, all) = uses.entry(alloca.id).or_insert((op.id, op.span()));
                    *all = Span {
                        start: all.start.min(op.span().start),
                        end: all.end.max(op.span().end),
                    };
                }
            }
        }

        let mut hoisted = Self::default();
        for alloca in function.op.walk() {
            let Some((user, all)) = uses.get(&alloca.id) else { continue };
            let mut around = std::iter::successors(parents.get(user), |(op, _)| parents.get(op));
            if let Some((_, region)) =
                around.find(|(_, it)| it.start <= all.start && all.end <= it.end)
            {
                hoisted.moved.insert(alloca.id);
                hoisted.by_region.entry(*region).or_default().push(alloca);
            }
        }
        hoisted
    }

    /// The region's ops, with each inlined alloca where it belongs.
    pub fn ops_of(&self, region: RegionRef<'m>) -> Vec<OpRef<'m>> {
        let own =
            region.blocks().flat_map(|block| block.ops()).filter(|op| !self.moved.contains(&op.id));
        self.by_region.get(&region.data.span).into_iter().flatten().copied().chain(own).collect()
    }
}
