//! What lowering knows about the whole module.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::abi::Cache;
use super::types::TypeMap;
use crate::dialect::key;
use crate::ir::{AttrRef, Context, Module, OpRef, Opcode, Symbols, Type};
use crate::target::{Layouts, Target};
use crate::verify::Verified;

/// Threads share it.
pub struct Env<'m> {
    pub module: &'m Module,
    pub context: &'m Context,
    pub target: &'m Target,
    pub layouts: &'m Layouts,
    /// The functions and globals, in order.
    pub items: &'m [OpRef<'m>],
    pub symbols: Symbols<'m>,
    pub types: TypeMap<'m>,
    pub(super) abi: Cache,
    has_methods: OnceLock<bool>,
    label_tags: OnceLock<FxHashMap<(String, String), u32>>,
}

impl<'m> Env<'m> {
    /// An attribute of the module.
    pub fn attribute(&self, name: &str) -> Option<AttrRef<'m>> {
        self.module.attribute(name)
    }

    /// Whether any type of the module is a pointer to a method.
    pub fn has_methods(&self) -> bool {
        let mut types = self.context.types.iter();
        *self.has_methods.get_or_init(|| types.any(|(_, ty)| matches!(ty, Type::Method { .. })))
    }

    pub fn new(
        verified: &'m Verified,
        items: &'m [OpRef<'m>],
        symbols: Symbols<'m>,
        types: TypeMap<'m>,
    ) -> Self {
        let Verified { module, target, layouts, .. } = verified;
        Self {
            module,
            context: &module.context,
            target,
            layouts,
            items,
            symbols,
            types,
            abi: Cache::default(),
            has_methods: OnceLock::new(),
            label_tags: OnceLock::new(),
        }
    }

    /// The [`address_tag`](crate::llvm::Block::address_tag) of a label: its place in its function.
    pub fn label_tag(&self, function: &str, label: &str) -> Option<u32> {
        let tags = self.label_tags.get_or_init(|| {
            let of_function = |(name, item): (&&'m str, &OpRef<'m>)| {
                let (name, labels) = (*name, item.walk().filter(|op| op.is(Opcode::Label)));
                labels
                    .filter_map(move |op| Some((name.to_owned(), op.get(key::LABEL)?.to_owned())))
                    .zip(0..)
            };
            self.symbols.iter().flat_map(of_function).collect()
        });
        tags.get(&(function.to_owned(), label.to_owned())).copied()
    }
}
