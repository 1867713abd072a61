//! Debug info. It is added to a module that is already lowered, by following each instruction's
//! [`Origin`] back to its op, so the lowering of an op never has to think about it.

mod attach;
mod hoisted;
mod owners;
mod params;
mod scopes;
mod stacks;
mod statics;
mod types;

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use self::owners::{Owner, Owners};
pub(super) use self::params::llvm_params;
use self::stacks::Stacks;
use self::types::DebugTypes;
use super::Env;
use crate::ir::{OpRef, Signature, TypeId};
use crate::llvm::{
    self, DebugInfo, DebugTypeId, Entity, FunctionAttr, Linking, Node, NodeId, Point,
};
use crate::support::diag::Source;
use crate::text::location::Frame;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Functions and lines.
    Lines,
    /// Variables and types too.
    Full,
}

/// An op with no location takes its position in `source`.
pub fn describe(env: &Env, lowered: &mut llvm::Module, detail: Detail, source: &Source) {
    let stacks = Stacks::new(env, source);
    let (unit_file, directory) = stacks.unit_file();
    let local = lowered.functions.iter().filter(|it| it.body.is_some() && is_local(&it.linking));
    let mut builder = Builder {
        env,
        stacks: &stacks,
        owners: None,
        detail,
        directory: directory.into(),
        local_functions: local.map(|function| function.name.clone()).collect(),
        nodes: IndexSet::default(),
        files: FxHashMap::default(),
        subprograms: FxHashMap::default(),
        types: DebugTypes::new(env),
    };
    builder.file(unit_file);

    let mut symbols = FxHashMap::default();
    for function in &mut lowered.functions {
        symbols.extend(builder.function(function).map(|place| (function.name.clone(), place)));
    }
    if detail == Detail::Full {
        for global in &lowered.globals {
            symbols.extend(builder.global(global).map(|node| (global.name.clone(), node)));
        }
        builder.declare_static_locals(lowered, &symbols);
    }
    let Builder { nodes, mut types, .. } = builder;
    let retained = if detail == Detail::Full { types.other_records() } else { Vec::new() };
    lowered.debug = Some(DebugInfo {
        lines_only: detail == Detail::Lines,
        language: if env.module.is_cxx() { "DW_LANG_C_plus_plus_14" } else { "DW_LANG_C11" },
        producer: concat!("circlet ", env!("CARGO_PKG_VERSION")),
        nodes,
        types: types.finish(),
        retained,
        symbols,
    });
}

struct Builder<'m> {
    env: &'m Env<'m>,
    stacks: &'m Stacks<'m>,
    /// Made when the first inlined op is met.
    owners: Option<Owners<'m>>,
    detail: Detail,
    /// Where the front end ran, if that is known.
    directory: Arc<str>,
    local_functions: FxHashSet<llvm::Symbol>,
    nodes: IndexSet<Node, FxBuildHasher>,
    files: FxHashMap<&'m str, NodeId>,
    subprograms: FxHashMap<Owner<'m>, NodeId>,
    types: DebugTypes<'m>,
}

impl<'m> Builder<'m> {
    fn add(&mut self, node: Node) -> NodeId {
        NodeId::from_index(self.nodes.insert_full(node).0)
    }

    fn file(&mut self, name: &'m str) -> NodeId {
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
    fn point(&mut self, frame: &'m Frame) -> Point {
        let column = frame.column.try_into().unwrap_or(0);
        Point { file: self.file(&frame.file), line: frame.line, column }
    }

    /// Gives the function's place.
    fn function(&mut self, function: &mut llvm::Function) -> Option<NodeId> {
        let body = function.body.as_mut()?;
        let (item, scope) = match self.stacks.item(&function.name) {
            Some(item) => (item, self.subprogram(Owner::Item(item))),
            // Lowering made it from a global's initialiser.
            None => {
                let item =
                    self.stacks.item_around(body.insts.first()?.origin.op(self.env.module)?)?;
                (item, self.new_subprogram(&function.name, item.frame(), None))
            }
        };
        let at = self.point(item.frame());
        let described = self.describe_ops(item, scope);
        self.attach(item, scope, &described, body);
        if self.detail == Detail::Full {
            keep_frame_pointer(&mut function.attrs);
        }
        Some(self.add(Node::Place { scope, at, inlined_at: None }))
    }

    fn subprogram(&mut self, owner: Owner<'m>) -> NodeId {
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

    fn new_subprogram(&mut self, name: &str, frame: &'m Frame, op: Option<OpRef>) -> NodeId {
        let (at, ty) = (self.point(frame), self.function_type(op));
        self.add(Node::Subprogram(entity(name, at, ty, self.local_functions.contains(name))))
    }

    fn function_type(&mut self, function: Option<OpRef>) -> DebugTypeId {
        let signature = function.filter(|_| self.detail == Detail::Full).and_then(OpRef::signature);
        let nothing = Signature { params: [].into(), result: TypeId::VOID, variadic: false };
        self.types.function(signature.unwrap_or(&nothing))
    }

    fn global(&mut self, global: &llvm::Global) -> Option<NodeId> {
        // String literals, vtables, type infos and guards are the compiler's own.
        let made_up = global.linking.linkage == Some("private")
            || [".", "_ZT", "_ZG"].iter().any(|prefix| global.name.starts_with(prefix));
        let item =
            self.stacks.item(&global.name).filter(|_| global.initializer.is_some() && !made_up)?;
        let (at, ty) = (self.point(item.frame()), self.types.of(item.op.global_type()?)?);
        Some(self.add(Node::Global(entity(&global.name, at, ty, is_local(&global.linking)))))
    }
}

fn entity(name: &str, at: Point, ty: DebugTypeId, local: bool) -> Entity {
    Entity { name: name.into(), mangled: name.starts_with("_Z"), at, ty, local }
}

/// Without one, gdb's `step` stops before the parameters are stored, and shows garbage for them.
fn keep_frame_pointer(attrs: &mut Vec<FunctionAttr>) {
    const KEY: &str = "frame-pointer";
    if !attrs.iter().any(|attr| matches!(attr, FunctionAttr::Text(KEY, _))) {
        attrs.push(FunctionAttr::Text(KEY, "all".into()));
    }
}

fn is_local(linking: &Linking) -> bool {
    matches!(linking.linkage, Some("internal" | "private"))
}
