//! Describes one function or global.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::builder::{Builder, Detail};
use super::owners::{Owner, Owners};
use super::stacks::Stacks;
use super::statics::{Variable, static_locals};
use super::unit::NodeTable;
use crate::ir::OpRef;
use crate::llvm::{Function, FunctionAttr, Node, SourceInfo};

/// Threads share it.
pub struct Describer<'m> {
    pub(super) stacks: &'m Stacks<'m>,
    pub(super) detail: Detail,
    /// Made when the first inlined op is met.
    owners: OnceLock<Owners<'m>>,
    /// By function.
    static_locals: FxHashMap<&'m str, Vec<(&'m str, OpRef<'m>)>>,
}

impl<'m> Describer<'m> {
    pub fn new(stacks: &'m Stacks<'m>, detail: Detail) -> Self {
        let static_locals = (detail == Detail::Full).then(|| static_locals(stacks.env.items));
        let static_locals = static_locals.unwrap_or_default();
        Self { stacks, detail, owners: OnceLock::new(), static_locals }
    }

    /// Also gives the body its places and declarations. `defined_by` is `None` for a function that
    /// lowering has made from part of an item.
    pub fn function(
        &self,
        function: &mut Function,
        defined_by: Option<OpRef<'m>>,
        table: &mut NodeTable,
    ) -> SourceInfo<'m> {
        let env = self.stacks.env;
        let Some(body) = &mut function.body else { return SourceInfo::default() };
        let around = || Some(body.insts.first()?.origin.op(env.module)?.item());
        let Some(op) = defined_by.or_else(around) else { return SourceInfo::default() };
        let item = &*self.stacks.item(op);
        let owners = item.has_inlined_ops().then(|| self.owners());
        let mut builder = Builder::new(env, self.detail, table);
        let scope = match defined_by {
            Some(_) => builder.subprogram(Owner::Item(item)),
            None => builder.new_subprogram(&function.name, item.frame(), None),
        };
        let at = builder.point(item.frame());
        let described = builder.describe_ops(item, scope, owners, &body.value_slots);
        builder.attach(item, scope, &described, body);
        let place = builder.add(Node::Place { scope, at, inlined_at: None });
        if let Some(locals) = self.static_locals.get(&*function.name) {
            builder.declare_static_locals(self.stacks, locals, (scope, at), body);
        }
        if self.detail == Detail::Full {
            keep_frame_pointer(&mut function.attrs);
        }
        SourceInfo { node: Some(place), subprogram: Some(scope), ..SourceInfo::default() }
    }

    pub fn global(&self, global: OpRef<'m>, table: &mut NodeTable) -> SourceInfo<'m> {
        if self.detail != Detail::Full {
            return SourceInfo::default();
        }
        let mut builder = Builder::new(self.stacks.env, self.detail, table);
        let node = builder.variable_of(self.stacks, global).map(|Variable { name, at, ty }| {
            builder.global(name, at, ty, global.linkage().is_local())
        });
        SourceInfo { node, ..SourceInfo::default() }
    }

    fn owners(&self) -> &Owners<'m> {
        self.owners.get().unwrap_or_else(|| {
            let functions = self.stacks.definitions();
            self.owners.get_or_init(|| Owners::new(functions))
        })
    }
}

/// Without one, gdb's `step` stops before the parameters are stored, and shows garbage for them.
fn keep_frame_pointer(attrs: &mut Vec<FunctionAttr>) {
    const KEY: &str = "frame-pointer";
    if !attrs.iter().any(|attr| matches!(attr, FunctionAttr::Text(KEY, _))) {
        attrs.push(FunctionAttr::Text(KEY, "all".into()));
    }
}
