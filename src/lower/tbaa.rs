//! Puts alias tags, and the type descriptors that they reach, into the lowered model.

use id_arena::Arena;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Env;
use crate::analysis::{Tags, TbaaMode};
use crate::dialect::tbaa::NodeId;
use crate::ir::{OpRef, ValueRef};
use crate::llvm::{self, Function, Op, TbaaId, TbaaNode, TbaaTag};
use crate::support::diag::Result;

/// Until [`Tbaa::finish`], the ids in the model's tags are those of the analysis.
pub struct Tbaa(Tags);

impl Tbaa {
    pub fn new(env: &Env, mode: TbaaMode) -> Self {
        Self(Tags::new(env.module, env.layouts, mode))
    }

    /// The tag of a load or store through `address`.
    pub fn tag(&self, env: &Env, access: OpRef, address: ValueRef) -> Result<Option<TbaaTag>> {
        let id = |node: NodeId| TbaaId::from_index(node.0);
        let tag = self.0.of(env.layouts, access, address)?;
        Ok(tag.map(|tag| TbaaTag {
            base: id(tag.base),
            access: id(tag.access),
            offset: tag.offset,
        }))
    }

    /// Gives `module` the nodes that its tags reach, and renumbers the tags to match.
    pub fn finish(&self, module: &mut llvm::Module) {
        if self.0.is_off() {
            return;
        }
        let nodes = || self.0.nodes.iter().enumerate();
        let tagged: FxHashSet<TbaaId> = (module.functions.par_iter_mut())
            .flat_map_iter(|function| {
                tags(function).flat_map(|tag| [tag.base, tag.access]).collect::<FxHashSet<_>>()
            })
            .collect();
        let mut used = vec![false; nodes().len()];
        tagged.into_iter().for_each(|id| used[id.index()] = true);
        for (index, node) in nodes().rev() {
            if used[index] {
                node.members.iter().for_each(|(member, _)| used[member.0] = true);
            }
        }

        module.tbaa = Arena::new();
        let mut renumbered = vec![TbaaId::from_index(0); used.len()];
        for (index, node) in nodes().filter(|(index, _)| used[*index]) {
            let members = node.members.iter().map(|(member, at)| (renumbered[member.0], *at));
            let node = TbaaNode { id: node.name.clone(), members: members.collect() };
            renumbered[index] = module.tbaa.alloc(node);
        }
        module.functions.par_iter_mut().flat_map_iter(tags).for_each(|tag| {
            tag.base = renumbered[tag.base.index()];
            tag.access = renumbered[tag.access.index()];
        });
    }
}

fn tags(function: &mut Function) -> impl Iterator<Item = &mut TbaaTag> {
    let insts = function.body.iter_mut().flat_map(|body| &mut body.insts);
    insts.filter_map(|inst| match &mut inst.op {
        Op::Load(access) | Op::Store(access) => access.tbaa.as_mut(),
        _ => None,
    })
}
