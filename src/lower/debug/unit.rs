//! The module's debug nodes and types. Each batch numbers its own, and they are merged in order.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::builder::{Detail, file_node};
use super::describer::Describer;
use super::types::{DebugTypes, is_described};
use crate::ir::{Context, Signature, TypeId};
use crate::llvm::{DebugInfo, DebugTypeId, Node, NodeId};

/// The nodes of one batch. Their ids, and those of their types, count only the batch's own.
#[derive(Default)]
pub struct NodeTable {
    pub(super) nodes: IndexSet<Node, FxBuildHasher>,
    types: Vec<WantedType>,
    known_types: FxHashMap<TypeId, DebugTypeId>,
}

pub enum WantedType {
    Of(TypeId),
    Function(Signature),
    /// An array of these whose length is known only at run time.
    VariableArray(DebugTypeId),
}

impl NodeTable {
    pub(super) fn add(&mut self, node: Node) -> NodeId {
        NodeId::from_index(self.nodes.insert_full(node).0)
    }

    pub(super) fn add_type(&mut self, wanted: WantedType) -> DebugTypeId {
        self.types.push(wanted);
        DebugTypeId::from_index(self.types.len() - 1)
    }

    /// `None` for `void`, and for the types that have no place in memory.
    pub(super) fn type_of(&mut self, context: &Context, ty: TypeId) -> Option<DebugTypeId> {
        let ty = context.types.storage(ty).filter(|ty| is_described(&context[*ty]))?;
        let known = self.known_types.get(&ty).copied();
        Some(known.unwrap_or_else(|| {
            let id = self.add_type(WantedType::Of(ty));
            *self.known_types.entry(ty).or_insert(id)
        }))
    }
}

pub struct Unit<'m> {
    info: DebugInfo,
    types: DebugTypes<'m>,
    /// The nodes that a later batch may have too: files, and what inlined functions are made of.
    shared: FxHashMap<Node, NodeId>,
    /// Some batch so far has inlined code. Until then only files are shared.
    shares_scopes: bool,
}

impl<'m> Unit<'m> {
    pub fn new(describer: &Describer<'m>) -> Self {
        let (env, (file, directory)) = (describer.stacks.env, describer.stacks.unit_file());
        let info = DebugInfo {
            lines_only: describer.detail == Detail::Lines,
            language: if env.module.is_cxx() { "DW_LANG_C_plus_plus_14" } else { "DW_LANG_C11" },
            producer: concat!("circlet ", env!("CARGO_PKG_VERSION")),
            directory: directory.to_owned(),
            nodes: Vec::new(),
            types: Default::default(),
            retained: Vec::new(),
        };
        let (types, shares_scopes) = (DebugTypes::new(env), false);
        let mut unit = Self { info, types, shared: FxHashMap::default(), shares_scopes };
        unit.add_node(file_node(&file));
        unit
    }

    /// Gives the id that each of the table's nodes has in the module.
    pub fn add(&mut self, table: NodeTable) -> Vec<NodeId> {
        let mut types: Vec<DebugTypeId> = Vec::with_capacity(table.types.len());
        for wanted in table.types {
            types.push(match wanted {
                WantedType::Of(ty) => self.types.of(ty).expect("the table has no other types"),
                WantedType::Function(signature) => self.types.function(&signature),
                WantedType::VariableArray(of) => self.types.variable_array(types[of.index()]),
            });
        }
        let is_inlined = |node: &Node| matches!(node, Node::Place { inlined_at: Some(_), .. });
        if !self.shares_scopes && table.nodes.iter().any(is_inlined) {
            self.shares_scopes = true;
            let earlier = self.info.nodes.iter().enumerate().filter(|it| is_of_function(it.1));
            self.shared.extend(earlier.map(|(at, node)| (node.clone(), NodeId::from_index(at))));
        }
        let mut ids: Vec<NodeId> = Vec::with_capacity(table.nodes.len());
        for mut node in table.nodes {
            node.renumber(|id| ids[id.index()], |id| types[id.index()]);
            ids.push(self.add_node(node));
        }
        ids
    }

    fn add_node(&mut self, node: Node) -> NodeId {
        let next = NodeId::from_index(self.info.nodes.len());
        let may_be_shared =
            matches!(node, Node::File(_)) || self.shares_scopes && is_of_function(&node);
        let id =
            if may_be_shared { *self.shared.entry(node.clone()).or_insert(next) } else { next };
        if id == next {
            self.info.nodes.push(node);
        }
        id
    }

    pub fn finish(mut self) -> DebugInfo {
        let retained = if self.info.lines_only { Vec::new() } else { self.types.other_records() };
        DebugInfo { types: self.types.finish(), retained, ..self.info }
    }
}

/// Whether every inlined copy of a function has this node too. A place is not such a node, since its
/// outermost call site is in the one function that has it.
fn is_of_function(node: &Node) -> bool {
    !matches!(node, Node::File(_) | Node::Place { .. } | Node::Global(_))
}
