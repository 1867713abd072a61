//! What a loop asks of the optimiser, which its branches back to the start carry.

use rustc_hash::FxHashMap;

use super::{Label, Module, Op};

/// One hint, as each printer writes it.
#[derive(Clone, Debug)]
pub struct LoopHint {
    /// The name of the metadata, such as `llvm.loop.unroll.count`.
    pub name: String,
    /// Its value, with the type that it has in LLVM IR.
    pub value: Option<String>,
    /// The part of `#llvm.loop_annotation` that holds it, or `""`, and its entry there.
    pub in_dialect: Option<(&'static str, String)>,
}

/// The loops of one function that have hints.
#[derive(Debug, Default)]
pub struct Loops {
    pub hints: Vec<Vec<LoopHint>>,
    /// A branch's place in the pool of instructions and its loop, in the order of the pool.
    pub branches: Vec<(u32, usize)>,
    /// By the block that a loop starts at, the branch that enters it and the loop.
    pub headers: FxHashMap<Label, (usize, usize)>,
    /// How many such loops the functions before this one have.
    pub before: usize,
}

impl Loops {
    pub fn of_branch(&self, inst: u32) -> Option<usize> {
        let found = self.branches.binary_search_by_key(&inst, |branch| branch.0).ok()?;
        Some(self.branches[found].1)
    }
}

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
