//! Finds the branches back to a loop's start, which carry its hints.

use super::{FunctionBody, Op};

impl FunctionBody {
    /// Finds the branches of the loops that have hints.
    pub fn find_hinted_branches(&mut self) {
        let Some(loops) = &mut self.loops else { return };
        let is_branch = |op: &Op| matches!(op, Op::Br(_) | Op::CondBr(..));
        loops.branches.retain(|(inst, _)| is_branch(&self.insts[*inst as usize].op));
        for (index, inst) in self.insts.iter().enumerate().filter(|(_, it)| is_branch(&it.op)) {
            let targets = inst.op.successors().into_iter().filter_map(|it| loops.headers.get(&it));
            let repeated = targets.filter(|(entry, _)| *entry < index).map(|it| it.1).next();
            loops.branches.extend(repeated.map(|number| (index as u32, number)));
        }
        loops.branches.sort_unstable();
    }
}
