//! Removes the functions and globals that nothing can reach.

use super::pass::{Pass, PassContext};
use crate::analysis::{Reach, named_by_attribute};
use crate::dialect::rows::initialiser::{has_code, is_static_local};
use crate::dialect::{is_of_runtime, key};
use crate::ir::{Module, OpRef};
use crate::support::diag::Diagnostics;
use crate::verify::symbol_scopes;

/// The pass that removes each symbol that nothing reaches, if its linkage lets it go.
#[derive(Clone, Copy, Debug, Default)]
pub struct SymbolDce;

impl Pass for SymbolDce {
    fn name(&self) -> &str {
        "symbol-dce"
    }

    fn run(&self, module: &mut Module, context: &PassContext) -> Result<(), Diagnostics> {
        let mut dead = Vec::new();
        for scope in symbol_scopes(module) {
            let mut reach = Reach::new(&scope.items);
            let header = scope.attributes.map(|term| module.context.meaning(term));
            let entries = header.into_iter().flat_map(|it| it.entries());
            let named = entries.flat_map(|(name, value)| named_by_attribute(name, value));
            let mut roots: Vec<_> = named.filter_map(|name| reach.position(name)).collect();
            roots.extend((0..scope.items.len()).filter(|it| must_stay(scope.items[*it], context)));
            roots.into_iter().for_each(|root| reach.add(root));
            dead.extend(reach.unreached().map(OpRef::item_id));
        }
        Ok(dead.into_iter().try_for_each(|item| module.erase(item))?)
    }

    fn keeps_valid(&self) -> bool {
        true
    }
}

/// Whether an item matters though nothing in the module names it.
fn must_stay(item: OpRef<'_>, context: &PassContext) -> bool {
    let runs_unasked = item.has(key::GLOBAL_CTOR_PRIORITY)
        || item.has(key::GLOBAL_DTOR_PRIORITY)
        || has_code(item) && !is_static_local(item);
    !item.is_known()
        || context.unknowns.on(item).next().is_some()
        || item.is_definition() && !item.linkage().can_be_discarded()
        || runs_unasked
        || item.is_definition() && item.symbol_name().is_some_and(is_of_runtime)
        // A program can find it by the bounds of its section.
        || item.has(key::SECTION)
}
