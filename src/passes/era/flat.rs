//! What flattening needs: statics written out before it, and the era's own exceptions after it.

use super::findings::Findings;
use super::mover::edit_each;
use super::statics::outline_destructors;
use super::step::Move;
use crate::ir::{Era, ItemId, Module, OpId, Opcode};
use crate::passes::pass::PassContext;
use crate::support::diag::Diagnostics;

/// Writes out the guards and exit handlers of the static locals of these functions.
pub fn expand_statics(
    module: &mut Module,
    functions: &[ItemId],
    pass: &PassContext,
) -> Result<(), Diagnostics> {
    if functions.is_empty() {
        return Ok(());
    }
    let era = module.era().max(Era::Incubator);
    let (mut step, mut findings) = (Move::new(module, era, pass), Findings::new(era));
    step.is_for_flattening = true;
    let destructors = outline_destructors(module, step)?;
    edit_each(module, functions, step, &mut findings, |mover| mover.expand_statics(&destructors))?;
    findings.report(pass, true)
}

/// Removes the tokens from these flattened items, if the module's era has none. What needs a token
/// keeps it, with a warning.
pub fn remove_tokens(
    module: &mut Module,
    items: &[ItemId],
    pass: &PassContext,
) -> Result<(), Diagnostics> {
    let era = module.era().max(Era::Incubator);
    if era >= Era::June2026 {
        return Ok(());
    }
    let mut findings = Findings::new(era);
    edit_each(module, items, Move::new(module, era, pass), &mut findings, |mover| {
        let first_new = OpId::from_index(mover.editor.root().body.ops.len());
        mover.remove_tokens()?;
        mover.state_for_item()?;
        let is_of_tokens = [Opcode::InitCatchParam, Opcode::TryThrow, Opcode::EhDispatch];
        mover.move_ops(|op| op.id >= first_new || is_of_tokens.contains(&op.opcode()))
    })?;
    findings.report(pass, true)
}
