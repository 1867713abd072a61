//! Lowers switches, structured and flattened.

use num_bigint::BigInt;

use super::prelude::*;
use crate::dialect::rows::switch::FamilyOp;
use crate::flow::{self, Switches};
use crate::llvm::Label;

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::Switch => flow::switch(builder, op),
        FamilyOp::ListedSwitch => Err(builder.unsupported("it is only a spelling of a switch")),
        FamilyOp::Case => flow::case(builder, op),
        FamilyOp::SwitchFlat => lower_flat(builder, op),
    }
}

impl<'m> Switches<'m> for Builder<'m> {
    fn test_range(
        &mut self,
        value: Val,
        (low, span): (&BigInt, &BigInt),
        inside: Label,
        (otherwise, _): (Label, bool),
    ) -> Result<Label> {
        Ok(self.aside(|builder| {
            let [span, low] =
                [span, low].map(|it| builder.constant(builder.number_like(value, it)));
            let distance = builder.binary("sub", value, low);
            let is_inside = builder.compare("ule", distance, span);
            builder.cond_br(is_inside, inside, otherwise);
        }))
    }
}

fn lower_flat<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let condition = builder.operand("condition")?;
    let blocks: Vec<_> = op.successors().map(|edge| builder.edge(edge)).collect::<Result<_>>()?;
    let values = op.elements(key::CASE_VALUES).filter_map(|value| value.big_int().cloned());
    builder.switch(condition, values.zip(blocks[1..].iter().copied()).collect(), blocks[0]);
    Ok(())
}
