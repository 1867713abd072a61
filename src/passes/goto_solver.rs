//! Turns jumps to labels into branches to blocks.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::functions::{edit_functions, functions_with};
use super::pass::{FunctionPass, Pass, PassContext};
use super::slots::mend_dominance;
use crate::dialect::key;
use crate::flow::Labels;
use crate::ir::{At, BlockId, Editor, Module, NewOp, OpId, OpRef, Opcode, RegionId};
use crate::support::diag::{Diagnostics, Result};

/// The pass that turns each `cir.goto` into a branch, and removes the labels whose address is not
/// taken. A branch cannot leave its region, so it follows [`FlattenCfg`](crate::FlattenCfg), and
/// warns of each `cir.goto` that it has to leave.
#[derive(Clone, Copy, Debug, Default)]
pub struct GotoSolver;

impl Pass for GotoSolver {
    fn name(&self) -> &str {
        "cir-goto-solver"
    }

    fn run(&self, module: &mut Module, context: &PassContext) -> Result<(), Diagnostics> {
        let functions = functions_with(module, |op| op.is(Opcode::Label));
        if functions.is_empty() {
            return Ok(());
        }
        edit_functions(module, &functions, |editor, _| solve(editor, context))
    }

    fn keeps_valid(&self) -> bool {
        true
    }

    fn as_step(&self) -> Option<&dyn FunctionPass> {
        Some(&Step)
    }
}

struct Step;

impl FunctionPass for Step {
    fn name(&self) -> &str {
        GotoSolver.name()
    }

    fn run(&self, function: &mut Editor<'_>, _: &Module, context: &PassContext) -> Result<()> {
        let has_labels = function.root().scan_item().any(|op| op.is(Opcode::Label));
        if has_labels { solve(function, context) } else { Ok(()) }
    }
}

struct Label {
    op: OpId,
    /// The `cir.goto`s that can become branches to it.
    gotos: Vec<OpId>,
    is_addressed: bool,
    /// Something still needs it afterwards.
    stays: bool,
}

fn region_of(op: OpRef<'_>) -> Option<RegionId> {
    Some(op.block()?.region()?.id())
}

/// The function's labels, in the order of the text.
fn survey(function: OpRef<'_>, context: &PassContext) -> Vec<Label> {
    let in_constants = context.labels_in_constants(function.context);
    let ops: Vec<_> =
        function.walk_for(&[Opcode::Label, Opcode::Goto, Opcode::IndirectBr]).collect();
    let all = |opcode| ops.iter().copied().filter(move |op| op.is(opcode));
    let addressed: FxHashSet<_> =
        Labels::of(function, in_constants).addressed.into_iter().collect();
    let mut labels: IndexMap<_, _, FxBuildHasher> = IndexMap::default();
    for (name, op) in all(Opcode::Label).filter_map(|op| Some((op.get(key::LABEL)?, op.id()))) {
        let is_addressed = addressed.contains(name);
        labels.insert(name, Label { op, gotos: Vec::new(), is_addressed, stays: is_addressed });
    }
    for goto in all(Opcode::Goto) {
        match goto.get(key::LABEL).and_then(|name| labels.get_mut(name)) {
            Some(label) if region_of(function.at(label.op)) == region_of(goto) => {
                label.gotos.push(goto.id());
            }
            label => {
                label.into_iter().for_each(|label| label.stays = true);
                let why = "its label is in another region, so flatten the function first";
                context.warn(goto, format!("`cir.goto` stays: {why}"));
            }
        }
    }
    let entered = all(Opcode::IndirectBr).flat_map(OpRef::successors);
    for name in entered.filter_map(|edge| edge.block().ops().next()?.get(key::LABEL)) {
        labels.get_mut(name).into_iter().for_each(|label| label.stays = true);
    }
    labels.into_values().collect()
}

/// The function's `cir.indirect_goto`s, if one `cir.indirect_br` can stand for them all.
fn computed_jumps(function: OpRef<'_>, labels: &[Label]) -> Vec<OpId> {
    let jumps: Vec<_> = function.walk_for(&[Opcode::IndirectGoto]).collect();
    let targets = labels.iter().filter(|it| it.is_addressed).map(|it| function.at(it.op));
    let can_share = jumps.first().is_some_and(|first| {
        jumps.iter().all(|it| it.operand("addr").ty == first.operand("addr").ty)
            && jumps.iter().copied().chain(targets).all(|it| region_of(it) == region_of(*first))
    });
    jumps.into_iter().filter(|_| can_share).map(OpRef::id).collect()
}

fn solve(editor: &mut Editor<'_>, context: &PassContext) -> Result<()> {
    let labels = survey(editor.root(), context);
    let (computed, mut addressed) = (computed_jumps(editor.root(), &labels), Vec::new());
    let has_new_edges = !computed.is_empty() || labels.iter().any(|it| !it.gotos.is_empty());
    // Last to first, so that splitting a block moves each op once.
    for label in labels.iter().rev() {
        let is_computed = label.is_addressed && !computed.is_empty();
        if is_computed || !label.gotos.is_empty() {
            let block = block_from(editor, label.op)?;
            addressed.extend(is_computed.then_some(block));
            label.gotos.iter().try_for_each(|goto| branch_instead(editor, *goto, block))?;
        }
        if !label.stays {
            editor.erase(label.op)?;
        }
    }
    if let Some(&first) = computed.first() {
        let (op, ty) = editor.op(first).map(|op| (op, op.operand("addr").ty))?;
        let shared = editor.add_block(region_of(op).expect("it is no item"), &[ty])?;
        let address = editor.block(shared)?.args().map(|it| it.id());
        let jump = NewOp::new(Opcode::IndirectBr).operands(address);
        let jump = addressed.into_iter().rev().fold(jump, |jump, block| jump.successor(block, []));
        editor.at(At::Before(first))?.at(At::End(shared))?.insert(jump)?;
        computed.into_iter().try_for_each(|goto| branch_instead(editor, goto, shared))?;
    }
    if has_new_edges { mend_dominance(editor, context) } else { Ok(()) }
}

/// A block that starts with the label, takes nothing, and can be branched to.
fn block_from(editor: &mut Editor<'_>, label: OpId) -> Result<BlockId> {
    let op = editor.op(label)?;
    let block = op.block().expect("it is no item");
    let is_entry = block.region().and_then(|it| it.entry()) == Some(block);
    if op.previous().is_none() && block.args().len() == 0 && !is_entry {
        return Ok(block.id());
    }
    let (before, rest) = (block.id(), editor.split_block(label)?);
    editor.at(At::Before(label))?.at(At::End(before))?;
    editor.insert(NewOp::new(Opcode::Br).successor(rest, [])).map(|_| rest)
}

/// Replaces a jump by a branch that passes its operands.
fn branch_instead(editor: &mut Editor<'_>, jump: OpId, block: BlockId) -> Result<()> {
    let op = editor.op(jump)?;
    let unknown = op.properties().filter(|(key, _)| key::is_rest(*key));
    let branch = NewOp::new(Opcode::Br).successor(block, op.operands().map(|it| it.id()));
    let branch = branch.properties(unknown);
    editor.at(At::Before(jump))?.insert(branch)?;
    editor.replace_op(jump, &[])
}
