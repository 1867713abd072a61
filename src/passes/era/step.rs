//! What every part of one move knows.

use crate::ir::{Era, Module, OpRef};
use crate::passes::pass::PassContext;
use crate::support::diag::{Code, Diagnostic, Result};
use crate::verify::only_scope;

#[derive(Clone, Copy)]
pub struct Move<'p> {
    pub from: Era,
    pub to: Era,
    pub pass: &'p PassContext,
    /// Whether the era is likely to have those of the module's `cir.` names that circlet does not know.
    pub keeps_unknown: bool,
    /// Nobody has asked for the era, so a hint that it lacks is not left out.
    pub keeps_hints: bool,
    has_one_module: bool,
    /// Ops with regions must go from functions, though the era has them.
    pub is_for_flattening: bool,
}

impl<'p> Move<'p> {
    pub fn new(module: &Module, to: Era, pass: &'p PassContext) -> Self {
        let from = module.era();
        let keeps_unknown = from == to || module.context.spelt_in.has(to);
        Self {
            is_for_flattening: false,
            keeps_hints: false,
            from,
            to,
            pass,
            keeps_unknown,
            has_one_module: only_scope(module).is_ok(),
        }
    }

    /// A symbol can be looked up and added only in a file of one module.
    pub fn require_one_module(self, user: OpRef<'_>, symbol: &str) -> Result<()> {
        if self.has_one_module {
            return Ok(());
        }
        let (name, era) = (user.name(), self.to.name());
        let message = format!(
            "cannot move `{name}` to `{era}`: that takes `@{symbol}`, and the file has several modules"
        );
        Err(Diagnostic::new(Code::Unsupported, user.span(), message)
            .with_help("put `// -----` between them, and give `--split-input-file`"))
    }
}
