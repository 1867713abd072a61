//! Folds constants, and removes unused ops, idle regions and needless branches.

mod blocks;
mod marks;
mod sweep;
mod unused;

use super::catches::Catches;
use super::pass::{FunctionPass, PassContext};
use crate::ir::{Editor, Module};
use crate::support::diag::Result;

/// A sweep sees nothing of a loop's later turns, so removing a branch there may call for another.
const MOST_ROUNDS: usize = 4;

/// The pass that applies each op's [fold](crate::OpRef::fold), follows constant conditions, joins
/// blocks, and removes whatever has no effect and no use.
#[derive(Clone, Copy, Debug, Default)]
pub struct Canonicalize;

impl FunctionPass for Canonicalize {
    fn name(&self) -> &str {
        "canonicalize"
    }

    fn run(&self, function: &mut Editor<'_>, _: &Module, _: &PassContext) -> Result<()> {
        for _ in 0..MOST_ROUNDS {
            let marks = marks::Marks::new(function.root());
            let catches = marks.has_landings.then(|| Catches::of(function.root()));
            let swept = sweep::run(function, marks)?;
            let mut is_unsettled = swept.is_unsettled | unused::remove(function)?;
            for &region in &swept.graphs {
                is_unsettled |= blocks::skip_empty(function, region, &swept.marks)?;
            }
            catches.map_or(Ok(()), |it| it.restore(function))?;
            if !is_unsettled {
                break;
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
