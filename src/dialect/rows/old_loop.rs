//! Reads the one loop of 2023 as a `cir.while`, `cir.do` or `cir.for`.
//!
//! In that loop `continue` means "on to the next region" wherever it stands: from the test to the
//! body, and from the step to the test. A plain yield in the test leaves the loop.

use super::prelude::*;
use crate::ir::{At, Attr, BlockRef, Constant, NewOp, RegionId, RegionRef};

pub fn read(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let old = editor.op(id)?;
    let Some(kind) = old.get(key::LOOP_KIND) else {
        let message = "`cir.loop` requires attribute `kind`";
        return Err(Diagnostic::new(Code::InvalidAttribute, old.span(), message));
    };
    let has_step = !is_idle(old.region("step"));
    let opcode = match kind {
        LoopKind::DoWhile => Opcode::Do,
        LoopKind::While if !has_step => Opcode::While,
        LoopKind::While | LoopKind::For => Opcode::For,
    };
    let regions = |op: OpRef<'_>| ["cond", "body", "step"].map(|name| op.region(name).id);
    let ([old_test, old_body, old_step], new) = (regions(old), replacement(old, opcode));
    let new = editor.at(At::Before(id))?.insert(new)?;
    let [test, body, mut step] = regions(editor.op(new)?);

    editor.move_blocks(old_body, body)?;
    if !fold_usual_test(editor, old_test, test)? {
        editor.move_blocks(old_test, test)?;
        leave_at_yields(editor, test)?;
        redirect_continues(editor, test, Ending::Test(true))?;
    }
    if opcode == Opcode::Do && has_step {
        // `cir.do` has no step, but runs its test at the same points.
        let entry = editor.region(test)?.entry().expect("the test has been given a block").id;
        let scope = editor.at(At::Start(entry))?.insert(NewOp::new(Opcode::Scope))?;
        step = editor.op(scope)?.region("body").id;
    }
    if opcode == Opcode::For || has_step {
        editor.move_blocks(old_step, step)?;
        redirect_continues(editor, step, Ending::Yield)?;
    }
    editor.retire(id, new)
}

/// The opcode of a block's one op, if the two hold nothing else.
fn lone_op(block: BlockRef<'_>) -> Option<Opcode> {
    let op = block.ops().next().filter(|_| block.ops().len() == 1 && block.args().len() == 0)?;
    let is_bare = op.all_operands().len() + op.results().len() + op.regions().len() == 0;
    (is_bare && op.stored().next().is_none()).then_some(op.opcode())
}

fn is_idle(region: RegionRef<'_>) -> bool {
    region.blocks().len() <= 1 && region.blocks().all(|it| lone_op(it) == Some(Opcode::Yield))
}

/// A branch to a block that continues and one that yields is just what `cir.condition` says.
fn fold_usual_test(editor: &mut Editor<'_>, from: RegionId, to: RegionId) -> Result<bool> {
    let test = editor.region(from)?;
    let entry = test.entry().filter(|it| test.blocks().len() == 3 && it.args().len() == 0);
    let is_usual = |branch: &OpRef<'_>| {
        let outcomes = branch.successors().map(|edge| lone_op(edge.block));
        branch.is(Opcode::Brcond)
            && branch.all_operands().len() == 1
            && outcomes.eq([Opcode::Continue, Opcode::Yield].map(Some))
    };
    let branch = entry.and_then(|it| it.ops().next_back()).filter(is_usual);
    let Some((entry, branch)) = entry.zip(branch) else { return Ok(false) };
    let (entry, condition, branch) = (entry.id, replacement(branch, Opcode::Condition), branch.id);
    let condition = editor.at(At::Before(branch))?.insert(condition)?;
    editor.retire(branch, condition)?;
    let block = editor.add_block(to, &[])?;
    editor.move_ops(entry, At::End(block)).map(|()| true)
}

/// How a region of the later loops hands on.
#[derive(Clone, Copy)]
enum Ending {
    /// With this outcome.
    Test(bool),
    Yield,
}

impl Ending {
    fn build(self, editor: &mut Editor<'_>, at: At) -> Result<OpId> {
        editor.at(at)?;
        let Self::Test(outcome) = self else { return editor.insert(NewOp::new(Opcode::Yield)) };
        let outcome = Attr::Constant(Constant::Int(outcome.into()), TypeId::BOOL);
        let outcome =
            NewOp::new(Opcode::Const).with(key::VALUE, editor.context().add_attr(outcome));
        let outcome = editor.insert_value(outcome)?;
        editor.insert(NewOp::new(Opcode::Condition).operands([outcome]))
    }
}

fn leave_at_yields(editor: &mut Editor<'_>, test: RegionId) -> Result<()> {
    if editor.region(test)?.is_empty() {
        let block = editor.add_block(test, &[])?;
        return Ending::Test(false).build(editor, At::End(block)).map(drop);
    }
    let endings = editor.region(test)?.blocks().filter_map(|block| block.ops().next_back());
    let yields = endings.filter(|op| op.is(Opcode::Yield) && op.operands().len() == 0);
    for (old, is_written) in yields.map(|op| (op.id, op.data.in_place)).collect::<Vec<_>>() {
        let new = Ending::Test(false).build(editor, At::Before(old))?;
        if is_written { editor.retire(old, new) } else { editor.erase(old) }?;
    }
    Ok(())
}

/// Makes each `continue` end the region. One that stands deeper goes to a block that does.
fn redirect_continues(editor: &mut Editor<'_>, region: RegionId, ending: Ending) -> Result<()> {
    let viewed = editor.region(region)?;
    let own = ops_within(viewed, |inner| !inner.has_trait(Traits::LOOP));
    let is_direct = |op: OpRef<'_>| op.block().and_then(BlockRef::region) == Some(viewed);
    let continues: Vec<_> =
        own.filter(|op| op.is(Opcode::Continue)).map(|op| (op.id, is_direct(op))).collect();
    let label = format!("cir.loop.{}", region.index());
    for &(old, is_direct) in &continues {
        let new = match is_direct {
            true => ending.build(editor, At::Before(old))?,
            false => {
                let goto = NewOp::new(Opcode::Goto).with(key::LABEL, &label);
                editor.at(At::Before(old))?.insert(goto)?
            }
        };
        editor.retire(old, new)?;
    }
    if continues.iter().any(|(_, is_direct)| !is_direct) {
        let block = editor.add_block(region, &[])?;
        editor.at(At::End(block))?.insert(NewOp::new(Opcode::Label).with(key::LABEL, &label))?;
        ending.build(editor, At::End(block))?;
    }
    Ok(())
}
