//! The rewrites that change how the source's constructs look, and so are not canonical.

use super::pass::{FunctionPass, PassContext};
use super::rewrite::{ids, lift, replace_by};
use crate::analysis::plain_block;
use crate::dialect::rows::folds::constants::Int;
use crate::dialect::rows::folds::vector::by_lane;
use crate::dialect::words::CaseKind;
use crate::dialect::{Folded, key};
use crate::ir::{At, BlockId, Editor, Module, NewOp, OpId, OpRef, Opcode, RegionRef, TypeId};
use crate::support::diag::Result;

/// The pass that turns ternaries into selects, selects of bools into their condition, runs of cases
/// into one case, and splats of a constant into constants.
#[derive(Clone, Copy, Debug, Default)]
pub struct Simplify;

impl FunctionPass for Simplify {
    fn name(&self) -> &str {
        "cir-simplify"
    }

    fn run(&self, function: &mut Editor<'_>, _: &Module, context: &PassContext) -> Result<()> {
        let wanted = [Opcode::Ternary, Opcode::Select, Opcode::Case, Opcode::VecSplat];
        let ops =
            function.root().walk_for(&wanted).filter(|op| op.effects() == op.opcode().effects());
        for (id, opcode) in ops.map(|op| (op.id(), op.opcode())).collect::<Vec<_>>() {
            match opcode {
                Opcode::Ternary => ternary(function, id, context)?,
                Opcode::Select => select(function, id)?,
                Opcode::Case => cases(function, id)?,
                _ => splat(function, id)?,
            }
        }
        Ok(())
    }

    fn keeps_valid(&self) -> bool {
        true
    }

    fn is_step(&self) -> bool {
        true
    }
}

/// The block of an arm that computes nothing but a constant.
fn idle_arm(arm: RegionRef<'_>) -> Option<BlockId> {
    let block = plain_block(arm).filter(|it| it.ops().len() <= 2)?;
    let is_idle = |op: OpRef<'_>| op.is(Opcode::Const) || op.is(Opcode::Yield);
    block.ops().all(is_idle).then(|| block.id())
}

fn ternary(editor: &mut Editor<'_>, id: OpId, context: &PassContext) -> Result<()> {
    let op = editor.op(id)?;
    let (Some(yes), Some(no)) = (idle_arm(op.region("then")), idle_arm(op.region("else"))) else {
        return Ok(());
    };
    if op.results().len() != 1
        || context.must_not_move(op.result().ty)
        || !Opcode::Select.is_in(op.context.era)
    {
        return Ok(());
    }
    let operands =
        [op.operand("condition").id(), lift(editor, yes, id)?[0], lift(editor, no, id)?[0]];
    let new = editor.at(At::Before(id))?.insert(NewOp::new(Opcode::Select).operands(operands))?;
    editor.replace_op(id, &ids(editor.op(new)?.results()))?;
    select(editor, new)
}

fn select(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    let condition = op.operand("condition").id();
    let truth = |part| Some(op.operand(part)).filter(|it| it.ty == TypeId::BOOL).and_then(Int::of);
    let folded = match (op.fold(), truth("true_value").zip(truth("false_value"))) {
        (Some(folded), _) => folded,
        (None, Some((yes, no))) if yes.raw > no.raw => Folded::Value(condition),
        (None, Some((yes, no))) if yes.raw < no.raw => {
            let not = NewOp::new(Opcode::Not).operands([condition]);
            Folded::Value(editor.at(At::Before(id))?.insert_value(not)?)
        }
        _ => return Ok(()),
    };
    replace(editor, id, folded)
}

fn splat(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    let folded = op.operand("value").constant().and_then(|lane| by_lane(op, |_| Some(lane.id())));
    folded.map_or(Ok(()), |folded| replace(editor, id, folded))
}

/// Also erases the constants that only the op used.
fn replace(editor: &mut Editor<'_>, id: OpId, folded: Folded) -> Result<()> {
    let operands = ids(editor.op(id)?.operands().filter(|it| it.constant().is_some()));
    replace_by(editor, id, folded)?;
    for value in operands {
        let unused = editor.value(value).ok().filter(|it| it.uses().len() == 0);
        if let Some(op) = unused.and_then(|it| it.defining_op()).map(OpRef::id) {
            editor.erase(op)?;
        }
    }
    Ok(())
}

/// If this case of one value ends a run of them that only fall through, it takes all their values.
fn cases(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let is_single =
        |op: &OpRef<'_>| op.is(Opcode::Case) && op.get(key::CASE_KIND) == Some(CaseKind::Equal);
    let falls_through = |op: &OpRef<'_>| {
        is_single(op) && plain_block(op.region("body")).is_some_and(|it| it.ops().len() == 1)
    };
    let last = editor.op(id)?;
    if !is_single(&last) || falls_through(&last) && last.next().is_some_and(|it| is_single(&it)) {
        return Ok(());
    }
    let before =
        std::iter::successors(last.previous(), |it| it.previous()).take_while(falls_through);
    let mut run: Vec<_> = std::iter::once(last).chain(before).collect();
    if run.len() == 1 {
        return Ok(());
    }
    run.reverse();
    let values: Vec<_> =
        run.iter().flat_map(|it| it.elements(key::VALUES)).map(|it| it.id()).collect();
    let merged: Vec<_> = run.iter().map(|it| it.id()).filter(|it| *it != id).collect();
    editor.set(id, key::CASE_KIND, CaseKind::AnyOf)?;
    editor.set(id, key::VALUES, &values)?;
    editor.erase_ops(&merged)
}
