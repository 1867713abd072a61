//! The alias tags of the lowered model, and the type descriptors that they reach.

use super::Env;
use crate::analysis::{Tags, TbaaMode};
use crate::dialect::tbaa::NodeId;
use crate::ir::{Module, OpRef, Opcode, ValueRef};
use crate::llvm::{TbaaId, TbaaNode, TbaaTag};
use crate::support::diag::Result;
use crate::target::Layouts;

/// The ids in the model are those of the analysis.
pub struct Tbaa(Tags);

fn id(node: NodeId) -> TbaaId {
    TbaaId::from_index(node.0)
}

impl Tbaa {
    pub fn new(module: &Module, layouts: &Layouts, mode: TbaaMode) -> Self {
        let mut ops = module.items().flat_map(OpRef::scan_item);
        let has_accesses = ops.any(|op| op.is(Opcode::Load) || op.is(Opcode::Store));
        Self(Tags::new(module, layouts, if has_accesses { mode } else { TbaaMode::Off }))
    }

    /// The tag of a load or store through `address`.
    pub fn tag(&self, env: &Env, access: OpRef, address: ValueRef) -> Result<Option<TbaaTag>> {
        let tag = self.0.of(env.layouts, access, address)?;
        Ok(tag.map(|it| TbaaTag { base: id(it.base), access: id(it.access), offset: it.offset }))
    }

    /// The nodes that these tags reach, in the order of their ids.
    pub fn reached(&self, tags: impl Iterator<Item = TbaaTag>) -> Vec<TbaaNode<'_>> {
        let nodes = self.0.nodes.iter().enumerate();
        let (mut used, mut reached) = (vec![false; nodes.len()], Vec::new());
        tags.flat_map(|tag| [tag.base, tag.access]).for_each(|node| used[node.index()] = true);
        for (index, node) in nodes.rev() {
            if used[index] {
                node.members.iter().for_each(|(member, _)| used[member.0] = true);
                let members = node.members.iter().map(|(member, at)| (id(*member), *at)).collect();
                reached.push(TbaaNode { id: id(NodeId(index)), name: &node.name, members });
            }
        }
        reached.reverse();
        reached
    }
}
