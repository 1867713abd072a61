//! The order in which aliases are defined.

use smallvec::SmallVec;

use super::graph::{Graph, Named};
use super::node::{Node, NodeMap};
use crate::ir::{Context, named_record};
use crate::support::graph::components;

/// MLIR's order: by depth, then types first, then by name, and otherwise as they were met.
pub fn sort_as_mlir(named: Vec<Named>) -> Vec<Named> {
    fn key(named: &Named) -> (u32, bool, &str) {
        (named.depth, !named.stem.starts_with('!'), named.stem.get(1..).unwrap_or("loc"))
    }
    // Locations are most of them, and have no names to compare.
    let (mut places, mut others): (Vec<_>, Vec<_>) =
        named.into_iter().partition(|it| it.node.is_place());
    places.sort_by_key(|it| it.depth);
    others.sort_by(|a, b| key(a).cmp(&key(b)));
    places.append(&mut others);
    places.sort_by(|a, b| key(a).cmp(&key(b)));
    places.iter_mut().zip(0..).for_each(|(it, rank)| it.rank = rank);
    places
}

/// For each type, a number that it shares with those on a cycle with it.
pub fn type_cycles(context: &Context) -> Vec<usize> {
    let parts = |ty| context.types.parts(ty).iter().map(|it| it.index()).collect();
    components(&context.types.iter().map(|(ty, _)| parts(ty)).collect::<Vec<SmallVec<[_; 2]>>>())
}

/// Puts before each node that is asked for the parts that it needs. A named record is not needed
/// where `!cir.self` or a cycle lets it come later.
pub struct PartsFirst<'m> {
    context: &'m Context,
    /// `None` where `!cir.self` is written.
    cycles: Option<Vec<usize>>,
    reached: NodeMap<()>,
}

impl<'m> PartsFirst<'m> {
    pub fn new(context: &'m Context, self_refs: bool) -> Self {
        let cycles = (!self_refs).then(|| type_cycles(context));
        Self { context, cycles, reached: NodeMap::default() }
    }

    /// `root` after what it needs, leaving out what has been given before.
    pub fn reach(&mut self, graph: &mut Graph<'_>, root: Node) -> Vec<Node> {
        let (mut order, mut parts) = (Vec::new(), Vec::new());
        let mut pending = vec![(root, false)];
        while let Some((node, has_parts)) = pending.pop() {
            if has_parts {
                order.push(node);
            } else if self.reached.insert(node, ()).is_none() {
                pending.push((node, true));
                graph.parts(node, &mut parts);
                let needed = parts.drain(..).rev().filter(|part| self.needs(node, *part));
                pending.extend(needed.map(|part| (part, false)));
            }
        }
        order
    }

    fn needs(&self, whole: Node, part: Node) -> bool {
        let (Node::Type(whole), Node::Type(part)) = (whole, part) else { return true };
        named_record(&self.context.types, part).is_none()
            || self.cycles.as_ref().is_some_and(|it| it[whole.index()] != it[part.index()])
    }
}
