//! Lowers constants that are values.

use super::prelude::*;
use crate::dialect::rows::constant::FamilyOp;

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::Const => lower_const(builder, op),
    }
}

fn lower_const<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match op.result() {
        // Left until it is used, since storing it needs no temporary.
        result
            if builder.env.context.types.is_aggregate(result.ty) && result.constant().is_some() =>
        {
            Ok(())
        }
        result => {
            let value = builder.constant_value(op.get(key::VALUE).expect("required"), result.ty)?;
            builder.result(value)
        }
    }
}
