//! Constants as values.

use super::prelude::*;

pub const OPS: &[OpDef] = &[OpDef {
    name: "cir.const",
    doc: "A constant.",
    shape: "() -> (result: =value)",
    spellings: &[
        "cir.const $value:constant {...}",
        "cir.const($value:constant) : !result {...}",
        "cir.cst($value:constant) : !result {...}",
    ],
    properties: &[],
    verify: |checker, op| checker.require_sized(op, op.result().ty),
    lower: Lower::With(lower_const),
}];

fn lower_const<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match op.result() {
        // Left until it is used, since storing it needs no temporary.
        result
            if builder.env.context.types.is_aggregate(result.ty) && result.constant().is_some() =>
        {
            Ok(())
        }
        result => {
            let value = builder.constant_value(op.attr("value").expect("required"), result.ty)?;
            builder.result(value)
        }
    }
}
