//! Type-based alias analysis: gives loads and stores their tags, from the input's annotations or
//! by derivation from its types.

mod annotated;
mod classes;
mod derived;
mod flows;
mod library;
mod path;

use id_arena::Arena;
use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use self::annotated::Annotations;
pub use self::annotated::{malformed_annotations, require_annotation};
use self::derived::Derived;
use super::Env;
use crate::ir::{Module, OpRef, ValueRef};
use crate::llvm::{self, Function, Op, TbaaId, TbaaNode, TbaaTag};
use crate::support::diag::Result;

/// Where the alias tags of lowered loads and stores come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TbaaMode {
    /// Claims no more than the input does: its annotations if it has any, nothing if it is other
    /// compiler output, and otherwise tags derived from its types, under which the types that it
    /// lets reach the same bytes may alias.
    #[default]
    Auto,
    /// Derives them from the types, as `-fstrict-aliasing` would.
    Derive,
    /// Attaches none.
    Off,
}

/// Every node that a tag could need. They are made up front so that threads only read them.
pub struct Tbaa {
    nodes: Nodes,
    source: Source,
}

enum Source {
    None,
    Annotations(Annotations),
    Types(Derived),
}

impl Tbaa {
    pub fn new(env: &Env, mode: TbaaMode) -> Self {
        let (source, nodes) = match mode {
            TbaaMode::Off => (Source::None, Nodes::new("")),
            TbaaMode::Auto if annotated::is_annotated(env.module) => {
                let mut nodes = Nodes::new(annotated::root_name(env.module));
                (Source::Annotations(Annotations::read(env.context, &mut nodes)), nodes)
            }
            TbaaMode::Auto if is_compiler_output(env.module) => (Source::None, Nodes::new("")),
            TbaaMode::Auto | TbaaMode::Derive => {
                let mut nodes = Nodes::new(derived::ROOT_NAME);
                let derive =
                    if mode == TbaaMode::Auto { Derived::as_used } else { Derived::strict };
                (Source::Types(derive(env, &mut nodes)), nodes)
            }
        };
        Self { nodes, source }
    }

    /// The tag of a load or store through `address`.
    pub fn tag(&self, env: &Env, access: OpRef, address: ValueRef) -> Result<Option<TbaaTag>> {
        match &self.source {
            Source::None => Ok(None),
            Source::Annotations(annotations) => annotations.tag(env, &self.nodes, access, address),
            Source::Types(derived) => Ok(derived.tag(env, access, address)),
        }
    }

    pub fn name(&self, node: TbaaId) -> &str {
        &self.nodes.get(node).id
    }

    /// Gives `module` the nodes that its tags reach, and renumbers the tags to match.
    pub fn finish(&self, module: &mut llvm::Module) {
        if matches!(self.source, Source::None) {
            return;
        }
        let tagged: FxHashSet<TbaaId> = (module.functions.par_iter_mut())
            .flat_map_iter(|function| {
                tags(function).flat_map(|tag| [tag.base, tag.access]).collect::<FxHashSet<_>>()
            })
            .collect();
        let mut used = vec![false; self.nodes.0.len()];
        tagged.into_iter().for_each(|id| used[id.index()] = true);
        for (index, node) in self.nodes.0.iter().enumerate().rev() {
            if used[index] {
                node.members.iter().for_each(|(member, _)| used[member.index()] = true);
            }
        }

        module.tbaa = Arena::new();
        let mut renumbered = vec![Nodes::ROOT; used.len()];
        for (index, node) in self.nodes.0.iter().enumerate().filter(|(index, _)| used[*index]) {
            let mut node = node.clone();
            node.members.iter_mut().for_each(|(member, _)| *member = renumbered[member.index()]);
            renumbered[index] = module.tbaa.alloc(node);
        }
        module.functions.par_iter_mut().flat_map_iter(tags).for_each(|tag| {
            tag.base = renumbered[tag.base.index()];
            tag.access = renumbered[tag.access.index()];
        });
    }
}

fn is_compiler_output(module: &Module) -> bool {
    ["cir.lang", "cir.sob"].iter().any(|key| module.attribute(key).is_some())
}

fn tags(function: &mut Function) -> impl Iterator<Item = &mut TbaaTag> {
    let insts = function.body.iter_mut().flat_map(|body| &mut body.insts);
    insts.filter_map(|inst| match &mut inst.op {
        Op::Load(access) | Op::Store(access) => access.tbaa.as_mut(),
        _ => None,
    })
}

/// Nodes, which like LLVM's are one node when both name and members are equal.
struct Nodes(IndexSet<TbaaNode, FxBuildHasher>);

impl Nodes {
    const ROOT: TbaaId = TbaaId::from_index(0);
    const CHAR: TbaaId = TbaaId::from_index(1);
    /// May alias anything.
    const CHAR_TAG: TbaaTag = scalar_tag(Self::CHAR);

    fn new(root: &str) -> Self {
        let mut nodes = Self(IndexSet::default());
        nodes.add(root, Vec::new());
        nodes.scalar("omnipotent char", Self::ROOT);
        nodes
    }

    fn add(&mut self, id: &str, members: Vec<(TbaaId, u64)>) -> TbaaId {
        TbaaId::from_index(self.0.insert_full(TbaaNode { id: id.to_owned(), members }).0)
    }

    fn scalar(&mut self, id: &str, parent: TbaaId) -> TbaaId {
        self.add(id, vec![(parent, 0)])
    }

    fn get(&self, id: TbaaId) -> &TbaaNode {
        &self.0[id.index()]
    }
}

const fn scalar_tag(node: TbaaId) -> TbaaTag {
    TbaaTag { base: node, access: node, offset: 0 }
}

/// A record's name without the `.N` by which a front end tells records of one name apart.
fn source_name(name: &str) -> &str {
    match name.rsplit_once('.') {
        Some((stem, number)) if number.parse::<u32>().is_ok() => stem,
        _ => name,
    }
}
