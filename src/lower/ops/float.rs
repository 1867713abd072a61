//! Lowers an op's floating-point environment and its fast-math flags.

use super::prelude::*;
use crate::dialect::rows::float::{Environment, FLAGS, flag_bits};
use crate::llvm;
use crate::lower::LowerOp;

/// Lowers an op, and gives the instructions that it became the op's way of computing.
#[inline]
pub fn in_its_mode<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, lower: LowerOp) -> Result<()> {
    let first = builder.body.insts.len();
    lower(builder, op)?;
    if let Some(fenv) = op.get(key::FENV) {
        let Environment { rounding, exceptions } =
            Environment::read(fenv).map_err(|why| builder.unsupported(why))?;
        // As in C, `<` and its like signal. The comparisons that other ops make do not.
        let is_c = matches!(op.opcode(), Opcode::Cmp | Opcode::VecCmp);
        let signals = |predicate: &str| {
            op.has(key::SIGNALING) || is_c && matches!(predicate, "olt" | "ole" | "ogt" | "oge")
        };
        builder.body.constrain(first, llvm::Environment { rounding, exceptions }, signals);
        builder.body.is_strict = true;
    } else if let Some(bits @ 1..) = op.get(key::FASTMATH).and_then(flag_bits) {
        let set = (0..).zip(FLAGS).filter(|(bit, _)| bits >> bit & 1 == 1);
        builder.body.relax(first, &set.map(|(_, flag)| flag).collect::<Vec<_>>());
    }
    Ok(())
}
