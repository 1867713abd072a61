//! Removes the ops and block arguments that no effect depends on, also where they use each other.

use crate::analysis::Table;
use crate::dialect::{Effects, Traits};
use crate::ir::{Editor, OpId, OpRef, Opcode, ValueId, ValueRef};
use crate::passes::rewrite::stop_passing;
use crate::support::diag::Result;

/// Tells whether that has emptied a cleanup.
pub fn remove(editor: &mut Editor<'_>) -> Result<bool> {
    let root = editor.root();
    let (ops, values) = (root.body.ops.len(), root.body.values.len());
    let mut needs = Needs {
        ops: Table::with_room(ops),
        values: Table::with_room(values),
        pending: Vec::with_capacity(values.min(32)),
        ..Needs::default()
    };
    let (mut idle, mut branches, mut arguments) =
        (Vec::with_capacity(ops.min(256)), Vec::new(), Vec::new());
    for op in root.walk() {
        if is_idle(op) && op != root {
            idle.push(op.id());
            continue;
        }
        needs.keep(op);
        if op.data.successors().is_empty() {
            continue;
        }
        let is_branch = op.has_trait(Traits::BRANCH);
        branches
            .extend((is_branch && op.all_operands().len() > op.operands().len()).then(|| op.id()));
        for edge in op.successors() {
            if !is_branch {
                needs.pending.extend(edge.block().args().chain(edge.args()));
                continue;
            }
            for (given, argument) in edge.args().zip(edge.block().args().map(ValueRef::id)) {
                let earlier = needs.last_given[argument].replace(needs.given.len());
                needs.given.push((given, earlier));
                arguments.extend(earlier.is_none().then_some(argument));
            }
        }
    }
    needs.spread();
    idle.retain(|op| !needs.ops[*op] && root.at(*op).parent().is_some_and(|it| needs.ops[it.id()]));
    let is_in_cleanup = |op: &OpId| {
        root.at(*op).block().and_then(|it| it.region()).is_some_and(|it| it.name() == "cleanup")
    };
    let has_emptied = idle.iter().any(is_in_cleanup);
    let values = needs.values;
    arguments.retain(|it| !values[*it]);
    if !arguments.is_empty() {
        stop_passing(editor, &branches, |argument| !values[argument])?;
    }
    editor.erase_ops(&idle)?;
    arguments.into_iter().rev().try_for_each(|it| editor.erase_argument(it)).map(|()| has_emptied)
}

/// Whether an op matters only by its results, or by the ops in its regions.
fn is_idle(op: OpRef<'_>) -> bool {
    match op.effects() {
        Effects::OfRegions => !op.has_trait(Traits::LOOP),
        Effects::Control => op.is(Opcode::Yield),
        Effects::Fresh => true,
        other => other.only_reads(),
    }
}

#[derive(Default)]
struct Needs<'m> {
    ops: Table<OpId, bool>,
    values: Table<ValueId, bool>,
    pending: Vec<ValueRef<'m>>,
    /// What branches give to arguments, each with the entry before it for the same argument.
    given: Vec<(ValueRef<'m>, Option<usize>)>,
    last_given: Table<ValueId, Option<usize>>,
}

impl<'m> Needs<'m> {
    /// Keeps an op, with the ops around it and the yields of each.
    fn keep(&mut self, op: OpRef<'m>) {
        let mut next = Some(op);
        while let Some(op) = next.filter(|op| !std::mem::replace(&mut self.ops[op.id()], true)) {
            self.pending.extend(op.operands());
            let endings =
                op.regions().flat_map(|it| it.blocks()).filter_map(|it| it.ops().next_back());
            for ending in endings.filter(|it| it.is(Opcode::Yield)) {
                self.ops[ending.id()] = true;
                self.pending.extend(ending.operands());
            }
            next = op.parent();
        }
    }

    fn spread(&mut self) {
        while let Some(value) = self.pending.pop() {
            if std::mem::replace(&mut self.values[value.id()], true) {
                continue;
            }
            value.defining_op().into_iter().for_each(|op| self.keep(op));
            let entries =
                std::iter::successors(self.last_given[value.id()], |it| self.given[*it].1);
            self.pending.extend(entries.map(|it| self.given[it].0));
        }
    }
}
