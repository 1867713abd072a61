//! Debug info. It is added to a module that is already lowered, by following each instruction's
//! [`Origin`] back to its op, so the lowering of an op never has to think about it. Only named SSA
//! values need more: the builder copies each to a slot as it goes.

mod attach;
mod builder;
mod hoisted;
mod homes;
mod owners;
mod params;
mod scopes;
mod stacks;
mod statics;
mod types;
mod values;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

pub use self::builder::Detail;
use self::builder::{Builder, entity};
use self::owners::Owner;
pub(super) use self::params::llvm_params;
use self::stacks::Stacks;
use self::types::DebugTypes;
pub(super) use self::values::shown_values;
use super::Env;
use crate::llvm::{self, DebugInfo, FunctionAttr, Linking, Node, NodeId};
use crate::support::diag::Source;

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

impl<'m> Builder<'m> {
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
        let described = self.describe_ops(item, scope, &body.value_slots);
        self.attach(item, scope, &described, body);
        if self.detail == Detail::Full {
            keep_frame_pointer(&mut function.attrs);
        }
        Some(self.add(Node::Place { scope, at, inlined_at: None }))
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
