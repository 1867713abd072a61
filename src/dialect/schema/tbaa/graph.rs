//! TBAA type descriptors, and the tags that name them.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// The name of the type that may alias anything.
pub const CHAR_NAME: &str = "omnipotent char";
pub const VPTR_NAME: &str = "vtable pointer";

/// A node's place in its graph, which is after those of its members.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(pub usize);

/// The root, which has no members, or a type. A scalar's one member is its parent.
#[derive(PartialEq, Eq, Hash)]
pub struct Node {
    pub name: String,
    /// Each with its offset.
    pub members: Vec<(NodeId, u64)>,
}

/// An access to the scalar `access`, `offset` bytes into a `base`.
#[derive(Clone, Copy, Debug)]
pub struct Tag {
    pub base: NodeId,
    pub access: NodeId,
    pub offset: u64,
}

impl Tag {
    /// May alias anything.
    pub const CHAR: Self = Self::scalar(Nodes::CHAR);

    pub const fn scalar(node: NodeId) -> Self {
        Self { base: node, access: node, offset: 0 }
    }
}

/// Nodes, which like LLVM's are one node when both name and members are equal.
pub struct Nodes(IndexSet<Node, FxBuildHasher>);

impl Nodes {
    pub const ROOT: NodeId = NodeId(0);
    pub const CHAR: NodeId = NodeId(1);

    pub fn new(root: &str) -> Self {
        let mut nodes = Self(IndexSet::default());
        nodes.add(root, Vec::new());
        nodes.scalar(CHAR_NAME, Self::ROOT);
        nodes
    }

    pub fn add(&mut self, name: &str, members: Vec<(NodeId, u64)>) -> NodeId {
        NodeId(self.0.insert_full(Node { name: name.to_owned(), members }).0)
    }

    pub fn scalar(&mut self, name: &str, parent: NodeId) -> NodeId {
        self.add(name, vec![(parent, 0)])
    }

    pub fn get(&self, id: NodeId) -> &Node {
        &self.0[id.0]
    }

    /// In the order of their ids.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Node> + ExactSizeIterator {
        self.0.iter()
    }
}
