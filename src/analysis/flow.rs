//! One graph of all the control flow in a function: branches, regions, jumps and exceptions.
//!
//! A node is a run of ops that is entered only at its start. An op whose regions may repeat, or be
//! left and entered in many ways, gets a *hub*: a node without ops, which every node inside leads to
//! and which leads to the regions and past the op. That stands for each `break`, `continue`, cleanup
//! and exception.
//!
//! The graph also has every path that the verifier sees. So where one op dominates another here, it
//! has always run before, and the other may use its results.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::table::Table;
use crate::dialect::{Traits, key};
use crate::ir::{BlockId, BlockRef, OpId, OpRef, Opcode, RegionRef};
use crate::support::graph::{Dominators, left_out, reverse_postorder};
use crate::support::limits::recurse;

/// The entry is node 0.
pub type Node = usize;

/// Where a node starts, which says how a value could be passed to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// At a block that only branches lead to.
    Block(BlockId),
    /// After a scope, `if` or ternary, which only yields lead out of.
    After(OpId),
    /// It is the hub of this op.
    Hub(OpId),
    /// At a label, a case, a landing pad or the like.
    Other,
}

/// How to take a [plain scope](plain_scope).
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PlainScopes {
    /// As any other scope.
    Kept,
    /// As if its ops stood in its place. To use one of its values after it, dissolve it.
    Dissolved,
}

struct Stretch {
    /// Positions in [`Flow::ops`].
    ops: Range<usize>,
    start: Start,
    frame: BlockId,
}

pub struct Flow {
    nodes: Vec<Stretch>,
    /// In the order of the text. An op with regions ends its node.
    ops: Vec<OpId>,
    /// By op, its node and its position.
    places: Table<OpId, (u32, u32)>,
    /// The first node of each block.
    blocks: Table<BlockId, Node>,
    /// The scopes that are taken as if their ops stood in their place.
    dissolved: Table<OpId, bool>,
    successors: Vec<SmallVec<[Node; 2]>>,
    dominators: Dominators,
}

impl Flow {
    /// For a function that has a body.
    pub fn new(function: OpRef<'_>, scopes: PlainScopes) -> Self {
        let body = function.region_at(0);
        let frame = body.entry().expect("the function has a body").id;
        let (ops, blocks) = (function.body.ops.len(), function.body.blocks.len());
        let mut builder = Builder {
            dissolves: scopes == PlainScopes::Dissolved,
            nodes: Vec::with_capacity(blocks + 1),
            successors: Vec::with_capacity(blocks + 1),
            ops: Vec::with_capacity(ops),
            places: Table::with_room(ops),
            blocks: Table::with_room(blocks),
            ..Default::default()
        };
        let around = Around { frame, hub: None, switch: None, exit: None };
        let entry = builder.add(Start::Other, around);
        builder.region(body, &[entry], around);
        builder.link_jumps();
        let Builder { nodes, ops, places, blocks, dissolved, successors, .. } = builder;
        Self {
            nodes,
            ops,
            places,
            blocks,
            dissolved,
            dominators: Dominators::new(&successors),
            successors,
        }
    }

    pub fn nodes(&self) -> Range<Node> {
        0..self.nodes.len()
    }

    pub fn ops(&self, node: Node) -> &[OpId] {
        &self.ops[self.nodes[node].ops.clone()]
    }

    pub fn start(&self, node: Node) -> Start {
        self.nodes[node].start
    }

    /// The entry of the innermost region around a node that may not use the values outside it.
    pub fn frame(&self, node: Node) -> BlockId {
        self.nodes[node].frame
    }

    pub fn node_of(&self, op: OpId) -> Node {
        self.places[op].0 as Node
    }

    pub fn start_of(&self, block: BlockId) -> Node {
        self.blocks[block]
    }

    pub fn is_dissolved(&self, scope: OpId) -> bool {
        self.dissolved[scope]
    }

    /// Orders ops as their text does.
    pub fn position(&self, op: OpId) -> u32 {
        self.places[op].1
    }

    pub fn successors(&self, node: Node) -> &[Node] {
        &self.successors[node]
    }

    /// By node, each of the nodes that lead to it, once.
    pub fn predecessors(&self) -> Vec<SmallVec<[Node; 2]>> {
        let mut all = vec![SmallVec::new(); self.nodes.len()];
        for from in self.nodes() {
            for &to in self.successors(from) {
                if all[to].last() != Some(&from) {
                    all[to].push(from);
                }
            }
        }
        all
    }

    pub fn dominators(&self) -> &Dominators {
        &self.dominators
    }
}

/// The one block of a region, if it runs to a `cir.yield` and has no label.
pub fn plain_block(region: RegionRef<'_>) -> Option<BlockRef<'_>> {
    let block = region.entry().filter(|it| region.blocks().len() == 1 && it.args().len() == 0)?;
    let is_plain =
        block.ops().next_back()?.is(Opcode::Yield) && !block.ops().any(|op| op.is(Opcode::Label));
    is_plain.then_some(block)
}

/// The block of a scope that only groups ops, which could as well stand in its place.
pub fn plain_scope(op: OpRef<'_>) -> Option<BlockRef<'_>> {
    (op.is(Opcode::Scope) && is_choice(op)).then(|| plain_block(op.region_at(0))).flatten()
}

/// Whether an op runs at most one of its regions, once, and does nothing else.
fn is_choice(op: OpRef<'_>) -> bool {
    let is_one = match op.opcode() {
        Opcode::If | Opcode::Ternary | Opcode::Case => true,
        Opcode::Scope => op.regions().skip(1).all(RegionRef::is_empty),
        _ => false,
    };
    is_one && op.effects() == op.opcode().effects()
}

/// Whether a region becomes a function of its own, which cannot see the values around it.
pub fn is_outlined(region: RegionRef<'_>) -> bool {
    let op = region.op();
    op.is(Opcode::Global) || op.is(Opcode::RegisterExitDtor) || region.name() == "dtor"
}

/// What the ops of a region stand in.
#[derive(Clone, Copy)]
struct Around {
    frame: BlockId,
    /// An index into [`Builder::hubs`].
    hub: Option<usize>,
    /// The hub of the switch.
    switch: Option<Node>,
    /// Where a yield leads, other than to the hub.
    exit: Option<Node>,
}

struct Hub {
    node: Node,
    outer: Option<usize>,
    /// The positions of the ops inside it.
    extent: Range<usize>,
}

#[derive(Default)]
struct Builder<'m> {
    dissolves: bool,
    dissolved: Table<OpId, bool>,
    nodes: Vec<Stretch>,
    ops: Vec<OpId>,
    places: Table<OpId, (u32, u32)>,
    successors: Vec<SmallVec<[Node; 2]>>,
    hubs: Vec<Hub>,
    blocks: Table<BlockId, Node>,
    /// From a node to a block, and whether a branch makes it.
    edges: Vec<(Node, BlockId, bool)>,
    labels: Vec<(Option<&'m str>, Node)>,
    /// Each with its label, unless it may go to any, and with its hub.
    gotos: Vec<(Node, Option<&'m str>, Option<usize>)>,
    /// How many labels and cases there have been.
    side_entries: usize,
}

impl<'m> Builder<'m> {
    fn add(&mut self, start: Start, around: Around) -> Node {
        self.nodes.push(Stretch { ops: 0..0, start, frame: around.frame });
        self.successors.push(around.hub.iter().map(|it| self.hubs[*it].node).collect());
        self.nodes.len() - 1
    }

    /// A new node that `from` leads to.
    fn follow(&mut self, from: Node, around: Around) -> Node {
        let node = self.add(Start::Other, around);
        self.successors[from].push(node);
        node
    }

    /// Adds an edge that no value can be passed along.
    fn enter(&mut self, from: Node, to: Node) {
        self.successors[from].push(to);
        self.nodes[to].start = Start::Other;
    }

    fn append(&mut self, op: OpId, node: Node) {
        let (position, ops) = (self.ops.len(), &mut self.nodes[node].ops);
        *ops = if ops.end == 0 { position } else { ops.start }..position + 1;
        self.places[op] = (node as u32, position as u32);
        self.ops.push(op);
    }

    fn region(&mut self, region: RegionRef<'m>, entered_from: &[Node], around: Around) {
        let Some(entry) = region.entry() else { return };
        let side_entries = self.side_entries;
        for block in region.blocks() {
            // A goto that becomes a branch to such a block would have nothing to pass it.
            let is_labelled = block.ops().next().is_some_and(|op| op.is(Opcode::Label));
            let node =
                self.add(if is_labelled { Start::Other } else { Start::Block(block.id) }, around);
            self.blocks[block.id] = node;
            self.block(block, node, around);
        }
        entered_from.iter().for_each(|from| self.enter(*from, self.blocks[entry.id]));
        // What only a jump from outside leads to must not seem dominated by that jump.
        if self.side_entries > side_entries && region.blocks().len() > 1 {
            let blocks: Vec<_> = region.blocks().map(|it| it.id).collect();
            for position in left_out(&reverse_postorder(&region.successors()), blocks.len()) {
                self.enter(entered_from[0], self.blocks[blocks[position]]);
            }
        }
    }

    /// Adds the ops of a block from `node` on, and gives the node of the last.
    fn block(&mut self, block: BlockRef<'m>, mut node: Node, around: Around) -> Node {
        for op in block.ops() {
            if op.is(Opcode::Label) {
                node = self.follow(node, around);
                self.labels.push((op.get(key::LABEL), node));
                self.side_entries += 1;
            }
            self.append(op.id, node);
            if op.regions().any(|region| !region.is_empty()) || op.is(Opcode::Case) {
                node = recurse(|| self.regions(op, node, around));
            }
            if op.next().is_none() || !op.data.successors().is_empty() {
                self.leave(op, node, around);
                if op.next().is_some() {
                    node = self.follow(node, around);
                }
            }
        }
        node
    }

    fn leave(&mut self, op: OpRef<'m>, node: Node, around: Around) {
        let is_branch = op.has_trait(Traits::BRANCH);
        self.edges.extend(op.successors().map(|edge| (node, edge.block.id, is_branch)));
        match (op.opcode(), around.exit) {
            (Opcode::Yield, Some(exit)) => self.successors[node].push(exit),
            (Opcode::Unknown, Some(exit)) => self.enter(node, exit),
            (Opcode::Goto | Opcode::IndirectGoto | Opcode::IndirectBr, _) => {
                self.gotos.push((node, op.get(key::LABEL), around.hub));
            }
            _ => {}
        }
    }

    /// Adds the regions of the op that ends `before`, and gives the node that goes on after it.
    fn regions(&mut self, op: OpRef<'m>, before: Node, around: Around) -> Node {
        if let Some(block) = self.dissolves.then(|| plain_scope(op)).flatten() {
            self.dissolved[op.id] = true;
            return self.block(block, before, Around { exit: None, ..around });
        }
        if is_choice(op) {
            let after = self.add(Start::After(op.id), around);
            self.successors[before].push(after);
            let mut entered_from = SmallVec::<[Node; 2]>::from_elem(before, 1);
            if op.is(Opcode::Case) {
                self.side_entries += 1;
                entered_from.extend(around.switch);
                entered_from.iter().for_each(|from| self.enter(*from, after));
            }
            let inside = Around { exit: Some(after), ..around };
            op.regions().for_each(|region| self.region(region, &entered_from, inside));
            return after;
        }
        let (hub, index) = (self.add(Start::Hub(op.id), around), self.hubs.len());
        self.successors[before].push(hub);
        if op.is(Opcode::Case) {
            self.side_entries += 1;
            around.switch.into_iter().for_each(|from| self.successors[from].push(hub));
        }
        self.hubs.push(Hub { node: hub, outer: around.hub, extent: self.ops.len()..0 });
        let switch = if op.is(Opcode::Switch) { Some(hub) } else { around.switch };
        let body_runs_once =
            matches!(op.opcode(), Opcode::Try | Opcode::CleanupScope | Opcode::Scope)
                && op.effects() == op.opcode().effects();
        for region in op.regions() {
            let own_frame = region.entry().filter(|_| !op.is_known() || is_outlined(region));
            let frame = own_frame.map_or(around.frame, |entry| entry.id);
            let from = if body_runs_once && region.index() == 0 { before } else { hub };
            self.region(region, &[from], Around { frame, hub: Some(index), switch, exit: None });
        }
        self.hubs[index].extent.end = self.ops.len();
        self.follow(hub, around)
    }

    fn link_jumps(&mut self) {
        for (from, block, is_branch) in std::mem::take(&mut self.edges) {
            match is_branch {
                true => self.successors[from].push(self.blocks[block]),
                false => self.enter(from, self.blocks[block]),
            }
        }
        if self.gotos.is_empty() {
            return;
        }
        let labels: FxHashMap<_, _> = self.labels.iter().copied().collect();
        let frame = self.nodes[0].frame;
        let any_label =
            self.add(Start::Other, Around { frame, hub: None, switch: None, exit: None });
        self.successors[any_label].extend(self.labels.iter().map(|it| it.1));
        for &(from, label, hub) in &self.gotos {
            let to = label.and_then(|_| labels.get(&label).copied()).unwrap_or(any_label);
            // On its way it runs the cleanups of the ops that it leaves.
            let hubs =
                std::iter::successors(hub, |it| self.hubs[*it].outer).map(|it| &self.hubs[it]);
            let left = hubs.take_while(|it| !it.extent.contains(&self.nodes[to].ops.start)).last();
            for from in [from].into_iter().chain(left.map(|it| it.node)) {
                self.successors[from].push(to);
            }
        }
    }
}
