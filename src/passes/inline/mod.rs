//! Replaces calls by their callees.

mod expand;
mod obstacles;
mod plan;

use rustc_hash::FxHashMap;

use self::expand::Expander;
use super::catches::Catches;
use super::pass::{Pass, PassContext};
use crate::ir::Module;
use crate::support::diag::{Diagnostics, Source};
use crate::text::location::require_short_locations;

/// The pass that inlines calls to small and `always_inline` functions. Callees stay in the module.
/// It warns of each `always_inline` call that it has to leave.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Inline {
    /// The name of the CIR file. With it, a call or inlined op that has no location counts as being
    /// at its position there, so that debug info shows its frames.
    pub file_name: Option<String>,
    /// How many lines of that file stand above the module's text.
    pub lines_before: usize,
}

impl Pass for Inline {
    fn name(&self) -> &str {
        "inline"
    }

    fn run(&self, module: &mut Module, context: &PassContext) -> Result<(), Diagnostics> {
        require_short_locations(module, "inlining adds to each call stack, so shorten this one")?;
        let text = module.context.source.clone();
        let input = self.file_name.as_ref().map(|it| Source::part(it, &text, self.lines_before));
        for level in plan::plan(module, context) {
            let callers: Vec<_> = level.iter().map(|(caller, _)| *caller).collect();
            let calls: FxHashMap<_, _> = level.into_iter().collect();
            let results = module.edit_each(&callers, |editor, module| {
                let calls = &calls[&editor.root().item_id()];
                let catches = Catches::of(editor.root());
                let mut expander = Expander::new(editor, input.as_ref());
                calls.iter().try_for_each(|call| expander.expand(call, module))?;
                catches.restore(editor)
            })?;
            results.into_iter().collect::<Result<(), _>>()?;
        }
        Ok(())
    }

    fn keeps_valid(&self) -> bool {
        true
    }
}
