//! The pass that flattens every function of a module.

use rayon::prelude::*;

use super::era::flat::{expand_statics, remove_tokens};
use super::flatten::{expose_throwing_ops, flatten_item, is_structured};
use super::functions::{edit_functions, functions_with};
use super::pass::{Pass, PassContext};
use crate::ir::{Module, OpRef, Opcode};
use crate::support::diag::Diagnostics;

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
        expose_throwing_ops(module, context)?;
        expand_statics(module, &functions_with(module, |op| op.is(Opcode::LocalInit)), context)?;
        let functions = functions_with(module, is_structured);
        edit_functions(module, &functions, |editor, module| flatten_item(editor, module, context))?;
        let has_tokens = |item: OpRef<'_>| item.scan_item().any(|op| op.is(Opcode::EhInitiate));
        let unwinding =
            functions.into_par_iter().filter(|it| module.item(*it).is_some_and(has_tokens));
        let unwinding: Vec<_> = unwinding.collect();
        remove_tokens(module, &unwinding, context)
    }

    fn keeps_valid(&self) -> bool {
        true
    }
}
