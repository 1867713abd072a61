//! The debug nodes made so far, and the files and subprograms among them.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::owners::{Owner, Owners};
use super::stacks::Stacks;
use super::types::DebugTypes;
use crate::ir::{OpRef, Signature, TypeId};
use crate::llvm::{self, DebugTypeId, Entity, Node, NodeId, Point};
use crate::lower::Env;
use crate::text::location::Frame;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Functions and lines.
    Lines,
    /// Variables and types too.
    Full,
}

pub struct Builder<'m> {
    pub env: &'m Env<'m>,
    pub stacks: &'m Stacks<'m>,
    /// Made when the first inlined op is met.
    pub owners: Option<Owners<'m>>,
    pub detail: Detail,
    /// Where the front end ran, if that is known.
    pub directory: Arc<str>,
    pub local_functions: FxHashSet<llvm::Symbol>,
    pub nodes: IndexSet<Node, FxBuildHasher>,
    pub files: FxHashMap<&'m str, NodeId>,
    pub subprograms: FxHashMap<Owner<'m>, NodeId>,
    pub types: DebugTypes<'m>,
}

impl<'m> Builder<'m> {
    pub fn add(&mut self, node: Node) -> NodeId {
        NodeId::from_index(self.nodes.insert_full(node).0)
    }

    pub fn file(&mut self, name: &'m str) -> NodeId {
        if let Some(file) = self.files.get(name) {
            return *file;
        }
        // LLVM rejects a unit whose file has no name.
        let shown = if name.is_empty() { "<unknown>" } else { name };
        let file =
            self.add(Node::File { name: shown.to_owned(), directory: self.directory.clone() });
        self.files.insert(name, file);
        file
    }

    /// LLVM has 16 bits for a column.
    pub fn point(&mut self, frame: &'m Frame) -> Point {
        let column = frame.column.try_into().unwrap_or(0);
        Point { file: self.file(&frame.file), line: frame.line, column }
    }

    pub fn subprogram(&mut self, owner: Owner<'m>) -> NodeId {
        if let Some(known) = self.subprograms.get(&owner) {
            return *known;
        }
        let subprogram = match owner {
            Owner::Item(item) => self.new_subprogram(item.name(), item.frame(), Some(item.op)),
            Owner::Absent { name, file } => {
                let at = Point { file: self.file(file), line: 0, column: 0 };
                let ty = self.function_type(None);
                self.add(Node::Subprogram(entity(name.unwrap_or("<inlined>"), at, ty, true)))
            }
        };
        self.subprograms.insert(owner, subprogram);
        subprogram
    }

    pub fn new_subprogram(&mut self, name: &str, frame: &'m Frame, op: Option<OpRef>) -> NodeId {
        let (at, ty) = (self.point(frame), self.function_type(op));
        self.add(Node::Subprogram(entity(name, at, ty, self.local_functions.contains(name))))
    }

    fn function_type(&mut self, function: Option<OpRef>) -> DebugTypeId {
        let signature = function.filter(|_| self.detail == Detail::Full).and_then(OpRef::signature);
        let nothing = Signature { params: [].into(), result: TypeId::VOID, variadic: false };
        self.types.function(signature.unwrap_or(&nothing))
    }
}

pub fn entity(name: &str, at: Point, ty: DebugTypeId, local: bool) -> Entity {
    Entity { name: name.into(), mangled: name.starts_with("_Z"), at, ty, local }
}
