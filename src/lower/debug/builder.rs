//! Makes the debug nodes of one function or global, such as its files and subprograms.

use rustc_hash::FxHashMap;

use super::owners::Owner;
use super::stacks::Frame;
use super::unit::{NodeTable, WantedType};
use crate::ir::{OpRef, Signature, TypeId};
use crate::llvm::{DebugTypeId, Entity, Node, NodeId, Point};
use crate::lower::Env;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Functions and lines.
    Lines,
    /// Variables and types too.
    Full,
}

pub struct Builder<'t, 'm> {
    pub env: &'m Env<'m>,
    pub detail: Detail,
    pub table: &'t mut NodeTable,
    /// Most points are in the file of the one before.
    last_file: Option<NodeId>,
    subprograms: FxHashMap<Owner<'m>, NodeId>,
}

impl<'t, 'm> Builder<'t, 'm> {
    pub fn new(env: &'m Env<'m>, detail: Detail, table: &'t mut NodeTable) -> Self {
        Self { env, detail, table, last_file: None, subprograms: FxHashMap::default() }
    }

    pub fn add(&mut self, node: Node) -> NodeId {
        self.table.add(node)
    }

    pub fn type_of(&mut self, ty: TypeId) -> Option<DebugTypeId> {
        self.table.type_of(self.env.context, ty)
    }

    fn file(&mut self, name: &str) -> NodeId {
        let is_it =
            |id: &NodeId| matches!(&self.table.nodes[id.index()], Node::File(it) if **it == *name);
        let file = self.last_file.filter(is_it).unwrap_or_else(|| self.add(file_node(name)));
        *self.last_file.insert(file)
    }

    /// LLVM has 16 bits for a column.
    pub fn point(&mut self, frame: &Frame) -> Point {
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

    /// With no `op`, it is that of an internal function that lowering has made.
    pub fn new_subprogram(&mut self, name: &str, frame: &Frame, op: Option<OpRef>) -> NodeId {
        let (at, ty) = (self.point(frame), self.function_type(op));
        self.add(Node::Subprogram(entity(
            name,
            at,
            ty,
            op.is_none_or(|it| it.linkage().is_local()),
        )))
    }

    pub fn global(&mut self, name: &str, at: Point, ty: DebugTypeId, local: bool) -> NodeId {
        self.add(Node::Global(entity(name, at, ty, local)))
    }

    fn function_type(&mut self, function: Option<OpRef>) -> DebugTypeId {
        let signature = function.filter(|_| self.detail == Detail::Full).and_then(OpRef::signature);
        let nothing = || Signature { params: [].into(), result: TypeId::VOID, variadic: false };
        self.table.add_type(WantedType::Function(signature.cloned().unwrap_or_else(nothing)))
    }
}

/// LLVM rejects a unit whose file has no name.
pub fn file_node(name: &str) -> Node {
    Node::File(if name.is_empty() { "<unknown>" } else { name }.into())
}

fn entity(name: &str, at: Point, ty: DebugTypeId, local: bool) -> Box<Entity> {
    Box::new(Entity { name: name.into(), mangled: name.starts_with("_Z"), at, ty, local })
}
