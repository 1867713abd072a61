//! Shrinks a module for as long as a test still passes, by delta debugging: it tries to remove many
//! things of one kind at once, and then ever fewer.

use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::cuts::{Cut, KINDS, Kind};
use super::symbols::tidy_attributes;
use crate::ir::{Module, OpRef, Opcode};
use crate::support::diag::Diagnostics;
use crate::target::TargetOptions;
use crate::text::prune::without_unused_aliases;
use crate::text::read::parse;
use crate::text::write::{PrintOptions, print};
use crate::verify::verify;

/// Says which modules are still of interest. A closure from `&str` to `bool` is one.
pub trait Judge: Sync {
    /// Whether this text, which is valid CIR, still shows what is wanted. Threads call it at once.
    fn passes(&self, text: &str) -> bool;

    /// Hears of the best text so far, before each round of tests, and of what is being removed.
    /// `false` ends the reduction with that text.
    fn goes_on(&self, _best: &str, _removing: &str) -> bool {
        true
    }
}

impl<F: Fn(&str) -> bool + Sync> Judge for F {
    fn passes(&self, text: &str) -> bool {
        self(text)
    }
}

/// The smallest text found that `judge` passes, or `None` if it does not pass the input.
///
/// It runs as many tests at once as rayon has threads, and the result does not depend on how many.
///
/// ```
/// let text = "cir.func @f() { cir.return } cir.func @g() { cir.call @f() : () -> () cir.trap }";
/// let small = circlet::reduce(text, &Default::default(), &|text: &str| text.contains("cir.trap"))?;
/// assert_eq!(small.unwrap(), "cir.func @g() {\n  cir.trap\n}\n");
/// # Ok::<(), circlet::Diagnostics>(())
/// ```
pub fn reduce(
    text: &str,
    target: &TargetOptions,
    judge: &impl Judge,
) -> Result<Option<String>, Diagnostics> {
    let module = verify(parse(text.into()), target)?.into_module();
    if !judge.passes(text) {
        return Ok(None);
    }
    let best = Candidate::new(module, text.to_owned());
    let mut reducer = Reducer { best, target, judge, failed: FxHashSet::default() };
    loop {
        let before = reducer.best.size;
        if !KINDS.iter().all(|kind| reducer.remove(kind)) || reducer.best.size == before {
            return Ok(Some(reducer.best.text));
        }
    }
}

struct Candidate {
    module: Module,
    text: String,
    /// Each step must lessen it, so that the reduction ends. A constant that replaces an op may be
    /// the longer text, so structure counts first.
    size: (usize, usize),
}

impl Candidate {
    fn new(module: Module, text: String) -> Self {
        let weight = |op: OpRef<'_>| {
            let blocks = op.regions().flat_map(|it| it.blocks()).map(|it| 1 + 2 * it.args().len());
            let own = if op.is(Opcode::Const) { 1 } else { 2 };
            own + op.all_operands().len() + op.successors().len() + blocks.sum::<usize>()
        };
        let size = (module.items().flat_map(OpRef::walk).map(weight).sum(), text.len());
        Self { module, text, size }
    }
}

struct Reducer<'r, J> {
    best: Candidate,
    target: &'r TargetOptions,
    judge: &'r J,
    /// The hashes of the texts that the judge has refused.
    failed: FxHashSet<u64>,
}

impl<J: Judge> Reducer<'_, J> {
    /// Removes what it can of one kind. `false` if the judge has ended the reduction.
    fn remove(&mut self, kind: &Kind) -> bool {
        let mut cuts = (kind.find)(&self.best.module);
        let mut size = cuts.len();
        while size > 0 {
            let mut start = 0;
            while start < cuts.len() {
                if !self.judge.goes_on(&self.best.text, kind.name) {
                    return false;
                }
                let chunks: Vec<_> =
                    cuts[start..].chunks(size).take(rayon::current_num_threads()).collect();
                let tried: Vec<_> =
                    chunks.par_iter().map(|cuts| self.attempt(kind, cuts)).collect();
                // Only the first success counts, as it would if the tests ran one by one.
                for attempt in tried {
                    match attempt {
                        Ok(better) => {
                            self.best = better;
                            cuts = (kind.find)(&self.best.module);
                            break;
                        }
                        Err(hash) => self.failed.extend(hash),
                    }
                    start += size;
                }
            }
            size = (size / 2).min(cuts.len());
        }
        true
    }

    /// The hash of a text that was tested and refused is given too.
    fn attempt(&self, kind: &Kind, cuts: &[Cut]) -> Result<Candidate, Option<u64>> {
        let candidate = self.candidate(kind, cuts).filter(|it| it.size < self.best.size);
        let candidate = candidate.ok_or(None)?;
        let hash = FxBuildHasher.hash_one(&candidate.text);
        let passes = !self.failed.contains(&hash) && self.judge.passes(&candidate.text);
        passes.then_some(candidate).ok_or(Some(hash))
    }

    /// `None` if the cuts leave no valid module.
    fn candidate(&self, kind: &Kind, cuts: &[Cut]) -> Option<Candidate> {
        let mut module = self.best.module.clone();
        (kind.make)(&mut module, cuts).ok()?;
        // Only a valid module is sure to have a spelling.
        let mut module = verify(module, self.target).ok()?.into_module();
        tidy_attributes(&mut module, &FxHashSet::default()).ok()?;
        let text = print(&without_unused_aliases(&module), &PrintOptions::default()).to_string();
        let module = verify(parse(text.as_str().into()), self.target).ok()?.into_module();
        Some(Candidate::new(module, text))
    }
}
