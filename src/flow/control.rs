//! Scopes, conditionals and loops, and the ops that end their regions.

use smallvec::SmallVec;

use super::cleanups::Cleanups;
use super::emitter::Emitter;
use super::regions::{Regions, find_in_scope, scoped};
use super::state::{Ending, Scope};
use super::unwinding::Unwinding;
use crate::dialect::key;
use crate::dialect::words::CleanupKind;
use crate::ir::{OpRef, Opcode, TypeId};
use crate::support::diag::Result;

fn result_types(op: OpRef<'_>) -> SmallVec<[TypeId; 2]> {
    op.results().map(|result| result.ty).collect()
}

/// Starts the block after an op, which takes its results.
fn start_after<'m, E: Emitter<'m>>(out: &mut E, op: OpRef<'m>, after: E::Block) -> Result<()> {
    out.start(after);
    op.results().try_for_each(|it| out.add_argument(after, it.ty).map(|value| out.bind(it, value)))
}

/// Whether an op's regions do nothing but end.
pub fn is_idle(op: OpRef<'_>) -> bool {
    let mut inner = op.regions().flat_map(|it| it.blocks()).flat_map(|block| block.ops());
    op.results().len() == 0 && inner.all(|it| it.is(Opcode::Yield))
}

pub fn scope<'m, E: Emitter<'m>>(out: &mut E, op: OpRef<'m>) -> Result<()> {
    if E::FOLLOWS_UPSTREAM && is_idle(op) {
        return Ok(());
    }
    let (cleanup, mut values) = (op.region("cleanup"), SmallVec::new());
    // What the body yields passes the cleanup, where the other ways out join it.
    out.flow().irregular |= op.results().len() > 0 && !cleanup.is_empty();
    out.seam();
    out.with_cleanup_region(cleanup, CleanupKind::Normal, |out| {
        out.region_with(op.region("body"), &[], &result_types(op)).map(|it| values = it)
    })?;
    if !E::FOLLOWS_UPSTREAM {
        op.results().zip(values).for_each(|(result, value)| out.bind(result, value));
        return Ok(());
    }
    let after = out.new_block();
    out.br(after, &values);
    start_after(out, op, after)
}

/// `cir.if` and `cir.ternary`.
pub fn branches<'m>(out: &mut impl Emitter<'m>, op: OpRef<'m>) -> Result<()> {
    let (condition, after) = (out.value(op.operand("condition"))?, out.new_block());
    let arms = [op.region("then"), op.region("else")];
    let blocks = arms.map(|arm| if arm.is_empty() { after } else { out.new_block() });
    out.cond_br(condition, blocks[0], blocks[1]);
    for (arm, block) in arms.into_iter().zip(blocks).filter(|(arm, _)| !arm.is_empty()) {
        out.start(block);
        let values = out.region_with(arm, &[], &result_types(op))?;
        out.br(after, &values);
    }
    start_after(out, op, after)?;
    if op.is(Opcode::Ternary) {
        out.seam();
    }
    Ok(())
}

/// Any loop. One turn is the test, the body and the step, inside the loop's cleanup if it has one.
pub fn repeat<'m, E: Emitter<'m>>(out: &mut E, op: OpRef<'m>) -> Result<()> {
    let cleanup = op.region("cleanup");
    // Hints that no id ties together must be on the only branch back.
    let is_hinted = op.has(key::LOOP_HINTS) && !op.has(key::LOOP_ID) && op.is(Opcode::While);
    let has_step = !E::FOLLOWS_UPSTREAM || op.is(Opcode::For) || !cleanup.is_empty() || is_hinted;
    let (test, body) = (out.new_block(), out.new_block());
    let (step, exit) = (if has_step { out.new_block() } else { test }, out.new_block());
    let (on_break, first) = (out.destination(exit), if op.is(Opcode::Do) { body } else { test });
    out.br(first, &[]);
    out.repeats_at(first);
    out.start(test);
    let kind = op.get(key::LOOP_CLEANUP_KIND).unwrap_or(CleanupKind::All);
    out.with_cleanup_region(cleanup, kind, |out| {
        let leave = match out.leaves_cleanups(on_break) {
            true => out.aside(|out| out.jump(on_break)),
            false => exit,
        };
        // A statement expression can put `continue` in the test or the step. As in clang it goes
        // to the step from there too.
        let (on_continue, on_condition) = (out.destination(step), (body, leave));
        let turn = || Scope::Loop { on_break, on_continue, on_condition };
        scoped(out, turn(), op.region("cond"), &[])?;
        out.start(body);
        scoped(out, turn(), op.region("body"), &[])?;
        if has_step {
            out.start(step);
            scoped(out, turn(), op.region("step"), &[])?;
        }
        Ok(())
    })?;
    out.br(test, &[]);
    out.start(exit);
    Ok(())
}

pub fn condition<'m>(out: &mut impl Emitter<'m>, op: OpRef<'m>) -> Result<()> {
    let condition = out.value(op.operand("condition"))?;
    let (body, exit) = find_in_scope(out, |scope| match scope {
        Scope::Loop { on_condition, .. } => Some(*on_condition),
        _ => None,
    })?;
    out.cond_br(condition, body, exit);
    Ok(())
}

pub fn yield_values<'m>(out: &mut impl Emitter<'m>, op: OpRef<'m>) -> Result<()> {
    let values = op.operands().map(|it| out.value(it)).collect::<Result<_>>()?;
    match out.flow().endings.last_mut().expect("ops stand in regions") {
        Ending::InPlace(slot) => *slot = values,
        &mut Ending::Branch(exit) => out.br(exit, &values),
    }
    Ok(())
}

/// `cir.break` and `cir.continue`.
pub fn leave<'m>(out: &mut impl Emitter<'m>, op: OpRef<'m>) -> Result<()> {
    let destination = find_in_scope(out, |scope| match (op.is(Opcode::Break), scope) {
        (true, Scope::Loop { on_break, .. } | Scope::Switch { on_break, .. }) => Some(*on_break),
        (false, Scope::Loop { on_continue, .. }) => Some(*on_continue),
        _ => None,
    })?;
    out.jump(destination);
    Ok(())
}
