//! Which setting of a variable reaches each node of a [`Flow`]. The time for one variable grows with
//! its settings and with the joins that they cause, and not with the size of the function.

use std::ops::Range;

use super::flow::{Flow, Node};

/// What a variable holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reaching<T> {
    /// Nothing has set it, or no run gets there.
    Unset,
    Set(T),
    /// What it held at the start of this node, where different settings meet.
    Join(Node),
}

/// What one variable holds at the start and at the end of each node.
pub struct Variable<'f, T> {
    flow: &'f Flow,
    /// A walk of the dominator tree has two points for each node, its start and its end. These are
    /// the points from which on the variable holds something else.
    changes: Vec<(usize, Reaching<T>)>,
}

impl<T: Copy> Variable<'_, T> {
    pub fn at_start(&self, node: Node) -> Reaching<T> {
        self.at(node, 0)
    }

    pub fn at_end(&self, node: Node) -> Reaching<T> {
        self.at(node, 1)
    }

    fn at(&self, node: Node, side: usize) -> Reaching<T> {
        let Some(subtree) = self.flow.dominators().subtree(node) else { return Reaching::Unset };
        let passed = self.changes.partition_point(|it| it.0 <= 2 * subtree.start + side);
        self.changes[..passed].last().map_or(Reaching::Unset, |it| it.1)
    }
}

/// Finds dominance frontiers without listing them, which on a ladder would take quadratic time.
///
/// An edge leads to the frontier of each node that dominates its source and is no higher in the
/// tree than its target. With the edges in the tree's order, those of one node's frontier are the
/// entries of one range whose *level* is no more than that node's depth.
pub struct Frontiers<'f> {
    flow: &'f Flow,
    /// By place in the tree's order: the node's depth, and its first edge. One more marks the end.
    places: Vec<(u32, usize)>,
    targets: Vec<Node>,
    /// A binary tree of the least level below each entry. The leaves are the second half.
    levels: Vec<u32>,
    /// The entries of that tree that the variable at hand has changed, each with what it was.
    changed: Vec<(usize, u32)>,
    /// By node, whether it is a join of the variable at hand.
    is_join: Vec<bool>,
}

impl<'f> Frontiers<'f> {
    pub fn new(flow: &'f Flow) -> Self {
        let (tree, count) = (flow.dominators(), flow.nodes().len());
        let order = tree.preorder();
        let (mut depths, mut path) = (vec![0; count], Vec::<Range<usize>>::new());
        let descend = |path: &mut Vec<Range<usize>>, node| {
            let subtree = tree.subtree(node).expect("it is in the tree");
            path.truncate(
                path.iter().rposition(|it| it.end > subtree.start).map_or(0, |it| it + 1),
            );
            path.push(subtree);
        };
        for &node in &order {
            descend(&mut path, node);
            depths[node] = path.len() as u32 - 1;
        }
        let (mut places, mut targets) = (Vec::with_capacity(count + 1), Vec::with_capacity(count));
        let mut leaves = Vec::with_capacity(count);
        let mut last_source = vec![None; count];
        path.clear();
        for (place, &node) in order.iter().enumerate() {
            descend(&mut path, node);
            places.push((depths[node], targets.len()));
            for &target in flow.successors(node) {
                // The nodes that also dominate the last edge to that target have it already.
                let earlier = last_source[target].replace(place);
                let served =
                    earlier.map_or(0, |earlier| path.partition_point(|it| it.start <= earlier));
                let level = depths[target].max(served as u32);
                if level <= depths[node] {
                    targets.push(target);
                    leaves.push(level);
                }
            }
        }
        places.push((0, targets.len()));
        let half = leaves.len().next_power_of_two();
        let mut levels = vec![u32::MAX; 2 * half];
        levels[half..][..leaves.len()].copy_from_slice(&leaves);
        (1..half).rev().for_each(|it| levels[it] = levels[2 * it].min(levels[2 * it + 1]));
        Self { flow, places, targets, levels, changed: Vec::new(), is_join: vec![false; count] }
    }

    /// Follows a variable, given what each node that sets it leaves in it.
    pub fn variable<T: Copy>(&mut self, settings: &[(Node, T)]) -> Variable<'f, T> {
        let joins = self.joins(settings.iter().map(|it| it.0));
        let joins = joins.into_iter().map(|node| (node, 0, Reaching::Join(node)));
        let all =
            joins.chain(settings.iter().map(|&(node, value)| (node, 1, Reaching::Set(value))));
        let mut spans: Vec<_> = all
            .filter_map(|(node, side, value)| {
                let subtree = self.flow.dominators().subtree(node)?;
                Some((2 * subtree.start + side, 2 * subtree.end, value))
            })
            .collect();
        spans.sort_unstable_by_key(|it| it.0);
        let mut changes = Vec::with_capacity(2 * spans.len() + 1);
        let mut open: Vec<(usize, Reaching<T>)> = Vec::new();
        for (start, end, value) in spans.into_iter().chain([(usize::MAX, 0, Reaching::Unset)]) {
            while let Some((closed, _)) = open.pop_if(|it| it.0 <= start) {
                changes.push((closed, open.last().map_or(Reaching::Unset, |it| it.1)));
            }
            changes.push((start, value));
            open.push((end, value));
        }
        Variable { flow: self.flow, changes }
    }

    /// The iterated frontier of some nodes.
    fn joins(&mut self, settings: impl Iterator<Item = Node>) -> Vec<Node> {
        let mut joins = Vec::new();
        settings.for_each(|node| self.add_frontier(node, &mut joins));
        let mut done = 0;
        while let Some(&node) = joins.get(done) {
            self.add_frontier(node, &mut joins);
            done += 1;
        }
        self.changed.drain(..).rev().for_each(|(entry, level)| self.levels[entry] = level);
        joins.iter().for_each(|node| self.is_join[*node] = false);
        joins
    }

    fn add_frontier(&mut self, node: Node, joins: &mut Vec<Node>) {
        let Some(subtree) = self.flow.dominators().subtree(node) else { return };
        let ((depth, first), (_, end)) = (self.places[subtree.start], self.places[subtree.end]);
        if first < end {
            self.take(1, 0..self.levels.len() / 2, &(first..end), depth, joins);
        }
    }

    /// Takes out of the tree each edge among `wanted` whose level is at most `depth`, below an entry
    /// that covers `edges`. Their targets are joins.
    fn take(
        &mut self,
        entry: usize,
        edges: Range<usize>,
        wanted: &Range<usize>,
        depth: u32,
        joins: &mut Vec<Node>,
    ) {
        let old = self.levels[entry];
        if old > depth || edges.start >= wanted.end || edges.end <= wanted.start {
            return;
        }
        self.levels[entry] = if edges.len() == 1 {
            let target = self.targets[edges.start];
            joins.extend((!std::mem::replace(&mut self.is_join[target], true)).then_some(target));
            u32::MAX
        } else {
            let middle = edges.start.midpoint(edges.end);
            self.take(2 * entry, edges.start..middle, wanted, depth, joins);
            self.take(2 * entry + 1, middle..edges.end, wanted, depth, joins);
            self.levels[2 * entry].min(self.levels[2 * entry + 1])
        };
        if self.levels[entry] != old {
            self.changed.push((entry, old));
        }
    }
}
