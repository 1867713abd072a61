//! Splits record and array variables into one variable for each part that is used.

mod addresses;
mod parts;
mod split;
mod survey;

use super::mem2reg::{MOST_ROUNDS, allocas};
use super::pass::{FunctionPass, PassContext};
use super::rewrite::is_plain_slot;
use crate::ir::{Editor, Module, OpId, OpRef};
use crate::support::diag::Result;

/// The pass that replaces a record or array variable whose address does not escape by a variable for
/// each of its scalars, which [`Mem2Reg`](crate::Mem2Reg) can then promote.
///
/// It first promotes the pointer variables that hold such an address, as `this` does after inlining.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sroa;

impl FunctionPass for Sroa {
    fn name(&self) -> &str {
        "sroa"
    }

    fn run(&self, function: &mut Editor<'_>, _: &Module, context: &PassContext) -> Result<()> {
        let Some(mut slots) = allocas(function.root(), context) else { return Ok(()) };
        let is_whole = |op: OpRef<'_>| {
            let ty = op.result().ty().pointee();
            ty.is_some_and(|it| op.context.types.is_aggregate(it.id()))
                && is_plain_slot(op, context)
        };
        // A part of one variable may hold the address of another.
        for _ in 0..MOST_ROUNDS {
            slots.retain(|it: &OpId| function.op(*it).is_ok_and(is_whole));
            if slots.is_empty() {
                break;
            }
            let has_exposed = addresses::expose(function, &slots, context)?;
            let mut names = survey::Names::default();
            let views = slots.iter().filter_map(|it| function.op(*it).ok());
            let plans: Vec<_> =
                views.filter_map(|it| survey::plan(it, context, &mut names)).collect();
            if plans.is_empty() && !has_exposed {
                break;
            }
            split::carry_out(function, &plans, &names, context)?;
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
