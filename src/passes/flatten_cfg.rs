//! The pass that flattens every function of a module.

use rayon::prelude::*;

use super::era::flat::{expand_statics, remove_tokens};
use super::flatten::{Survey, flatten_item, is_structured};
use super::functions::{edit_functions, functions_with};
use super::pass::{FunctionPass, Pass, PassContext};
use crate::dialect::rows::initialiser::note_lazy_globals;
use crate::ir::{Editor, Era, Module, OpRef, Opcode};
use crate::support::diag::{Diagnostics, Result};

/// The pass that turns scopes, conditionals, loops, switches, cleanups, `try`s and the other ops
/// with regions into blocks and branches. Jumps to labels stay, for
/// [`GotoSolver`](crate::GotoSolver).
#[derive(Clone, Copy, Debug, Default)]
pub struct FlattenCfg;

impl Pass for FlattenCfg {
    fn name(&self) -> &str {
        "cir-flatten-cfg"
    }

    fn run(&self, module: &mut Module, context: &PassContext) -> Result<(), Diagnostics> {
        prepare(module, context)?;
        finish(module, context)
    }

    fn keeps_valid(&self) -> bool {
        true
    }

    fn begin(
        &self,
        module: &mut Module,
        context: &PassContext,
    ) -> Result<Option<&dyn FunctionPass>, Diagnostics> {
        // Removing tokens may add declarations, which no step can.
        match prepare(module, context)? && module.era() < Era::June2026 {
            true => finish(module, context).map(|()| None),
            false => Ok(Some(&Step)),
        }
    }
}

/// Does what adds to the module. Tells whether flattening may leave any landing pad.
fn prepare(module: &mut Module, context: &PassContext) -> Result<bool, Diagnostics> {
    let survey = Survey::of(module);
    survey.expose_throwing_ops(module, context)?;
    if !survey.with_statics.is_empty() {
        expand_statics(module, &survey.with_statics, context)?;
        note_lazy_globals(module);
    }
    Ok(survey.may_land)
}

fn finish(module: &mut Module, context: &PassContext) -> Result<(), Diagnostics> {
    let functions = functions_with(module, is_structured);
    edit_functions(module, &functions, |editor, module| flatten_item(editor, module, context))?;
    let has_tokens = |item: OpRef<'_>| item.scan_item().any(|op| op.is(Opcode::EhInitiate));
    let unwinding: Vec<_> =
        functions.into_par_iter().filter(|it| module.item(*it).is_some_and(has_tokens)).collect();
    remove_tokens(module, &unwinding, context)
}

struct Step;

impl FunctionPass for Step {
    fn name(&self) -> &str {
        FlattenCfg.name()
    }

    fn run(&self, function: &mut Editor<'_>, module: &Module, context: &PassContext) -> Result<()> {
        let is_flat = !function.root().scan_item().any(is_structured);
        if is_flat { Ok(()) } else { flatten_item(function, module, context) }
    }
}
