//! Lowers scopes, conditionals and loops, and the ops that end their regions.

use super::prelude::*;
use crate::dialect::rows::control::FamilyOp;
use crate::dialect::words::CleanupKind;
use crate::ir::RegionRef;
use crate::lower::Scope;

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::Scope => lower_scope(builder, op),
        FamilyOp::If | FamilyOp::Ternary => lower_branches(builder, op),
        FamilyOp::While | FamilyOp::Do | FamilyOp::For => lower_loop(builder, op),
        FamilyOp::Loop => Err(builder.unsupported("it is only a spelling of other loops")),
        FamilyOp::Condition => {
            let condition = builder.operand("condition")?;
            let (body, exit) = builder.find_in_scope(|it| it.on_condition)?;
            builder.cond_br(condition, body, exit);
            Ok(())
        }
        FamilyOp::Yield => builder.values(op.operands()).map(|it| builder.yield_values(it)),
        FamilyOp::Break => builder.find_in_scope(|it| it.on_break).map(|it| builder.jump(it)),
        FamilyOp::Continue => builder.find_in_scope(|it| it.on_continue).map(|it| builder.jump(it)),
    }
}

fn result_types(op: OpRef<'_>) -> smallvec::SmallVec<[TypeId; 2]> {
    op.results().map(|result| result.ty).collect()
}

fn lower_scope<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    builder.with_cleanup_region(op.region("cleanup"), CleanupKind::Normal, |builder| {
        let values = builder.region_with(op.region("body"), &[], &result_types(op))?;
        op.results().zip(values).for_each(|(result, value)| builder.bind(result, value));
        Ok(())
    })
}

fn lower_branches<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (condition, after) = (builder.operand("condition")?, builder.new_block());
    let arms = [op.region("then"), op.region("else")];
    let blocks = arms.map(|arm| if arm.is_empty() { after } else { builder.new_block() });
    builder.cond_br(condition, blocks[0], blocks[1]);
    for (arm, block) in arms.into_iter().zip(blocks).filter(|(arm, _)| !arm.is_empty()) {
        builder.start(block);
        let values = builder.region_with(arm, &[], &result_types(op))?;
        builder.br(after, &values);
    }
    builder.start(after);
    for result in op.results() {
        let value = builder.add_argument(after, builder.ty(result.ty)?);
        builder.bind(result, value);
    }
    Ok(())
}

/// One turn is the test, the body and the step, inside the loop's cleanup if it has one.
fn lower_loop<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let [test, body, step, exit] = [(); 4].map(|()| builder.new_block());
    let on_break = builder.destination(exit);
    let part = |builder: &mut Builder<'m>, region: RegionRef<'m>, on_condition| {
        // A statement expression can put `continue` in the test or the step. As in clang it goes
        // to the step from there too.
        let on_continue = Some(builder.destination(step));
        let scope =
            Scope { on_break: Some(on_break), on_continue, on_condition, ..Scope::default() };
        builder.scoped(scope, |builder| builder.region(region)).map(drop)
    };
    builder.br(if op.is(Opcode::Do) { body } else { test }, &[]);
    builder.start(test);
    let kind = op.get(key::LOOP_CLEANUP_KIND).unwrap_or(CleanupKind::All);
    builder.with_cleanup_region(op.region("cleanup"), kind, |builder| {
        let leave = match builder.leaves_cleanups(on_break) {
            true => builder.aside(|it| it.jump(on_break)),
            false => exit,
        };
        part(builder, op.region("cond"), Some((body, leave)))?;
        builder.start(body);
        part(builder, op.region("body"), None)?;
        builder.start(step);
        part(builder, op.region("step"), None)
    })?;
    builder.br(test, &[]);
    builder.start(exit);
    Ok(())
}
