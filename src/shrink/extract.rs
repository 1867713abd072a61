//! Cuts some symbols out of a module, with only what they need.

use derive_setters::Setters;
use rustc_hash::FxHashSet;

use super::symbols::declare_and_erase;
use crate::analysis::each_need;
use crate::dialect::key;
use crate::ir::{Module, OpRef, symbols_of};
use crate::passes::{Pass, PassContext, PassManager};
use crate::support::diag::{Code, Diagnostic, Diagnostics, Span};
use crate::support::text::Text;
use crate::text::prune::without_unused_aliases;
use crate::text::write::PrintOptions;
use crate::verify::{Verified, symbol_scopes};

/// What [`extract`] keeps.
#[derive(Clone, Debug, Default, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct ExtractOptions {
    /// The functions and globals, without their `@`.
    pub symbols: Vec<String>,
    /// Keep the definitions of what they use too, and not just declarations.
    pub recursive: bool,
}

/// Writes a module that has only these symbols and what they need, in the input's own spelling.
pub fn extract(verified: Verified, options: &ExtractOptions) -> Result<Text, Diagnostics> {
    // As a pass, so that what the rest of the module showed of the ABI is kept.
    let kept = PassManager::new().add(Extract(options)).run(verified)?;
    Ok(without_unused_aliases(kept.module()).into_text(&PrintOptions::default()))
}

struct Extract<'o>(&'o ExtractOptions);

impl Pass for Extract<'_> {
    fn name(&self) -> &str {
        "extract"
    }

    fn run(&self, module: &mut Module, _: &PassContext) -> Result<(), Diagnostics> {
        let missing = self.0.symbols.iter().filter(|name| module.symbol(name).is_none());
        let errors: Diagnostics = missing.map(|name| no_such_symbol(module, name)).collect();
        if !errors.is_empty() {
            return Err(errors);
        }
        let with_taken_labels = module.context.attrs().filter_map(|attr| {
            let (constant, _) = attr.constant()?;
            Some(&module.context[constant.labels().next().and(constant.symbol())?])
        });
        let with_taken_labels: FxHashSet<_> = with_taken_labels.collect();
        let (mut declared, mut erased) = (Vec::new(), Vec::new());
        for scope in symbol_scopes(module) {
            let symbols = symbols_of(&scope.items);
            let mut pending: Vec<_> =
                self.0.symbols.iter().filter_map(|it| symbols.get(&**it)).collect();
            let (mut defined, mut used) = (FxHashSet::default(), FxHashSet::default());
            while let Some(item) = pending.pop() {
                if !defined.insert(item.item_id()) {
                    continue;
                }
                each_need(*item, |name| {
                    let Some(needed) = symbols.get(name) else { return };
                    used.insert(needed.item_id());
                    // No declaration will do for an alias's target or for a label's function.
                    let is_whole = self.0.recursive
                        || item.get(key::ALIASEE) == Some(name)
                        || with_taken_labels.contains(name);
                    pending.extend(is_whole.then_some(needed));
                });
            }
            for item in scope.items.iter().map(|it| it.item_id()).filter(|it| !defined.contains(it))
            {
                if used.contains(&item) { &mut declared } else { &mut erased }.push(item);
            }
        }
        Ok(declare_and_erase(module, &declared, &erased)?)
    }
}

fn no_such_symbol(module: &Module, name: &str) -> Diagnostic {
    let message = format!("the module has no function or global `@{}`", name.escape_debug());
    let known = module.items().filter_map(OpRef::symbol_name);
    Diagnostic::new(Code::UndefinedSymbol, Span::default(), message).suggest_as("@", name, known)
}
