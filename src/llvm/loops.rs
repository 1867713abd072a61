//! Finds the branches back to a loop's start, which carry its hints.

use super::{Module, Op};

impl Module {
    /// Finds the branches of the loops that have hints, and numbers those through the module.
    pub fn number_loops(&mut self) {
        for body in self.functions.iter_mut().filter_map(|it| it.body.as_mut()) {
            let Some(loops) = &mut body.loops else { continue };
            let is_branch = |op: &Op| matches!(op, Op::Br(_) | Op::CondBr(..));
            loops.branches.retain(|(inst, _)| is_branch(&body.insts[*inst as usize].op));
            for (index, inst) in body.insts.iter().enumerate().filter(|(_, it)| is_branch(&it.op)) {
                let targets =
                    inst.op.successors().into_iter().filter_map(|it| loops.headers.get(&it));
                let repeated = targets.filter(|(entry, _)| *entry < index).map(|it| it.1).next();
                loops.branches.extend(repeated.map(|number| (index as u32, number)));
            }
            loops.branches.sort_unstable();
            loops.before = self.hinted_loops;
            self.hinted_loops += loops.hints.len();
        }
    }
}
