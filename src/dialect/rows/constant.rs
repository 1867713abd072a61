//! Constants as values.

use super::prelude::*;

ops! { Constant:
    Const => OpDef {
        name: "cir.const",
        doc: "A constant.",
        shape: "() -> (result: =value)",
        spellings: &[
            "cir.const $value {...}",
            "cir.const($value) : !result {...}",
            "cir.cst($value) : !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| checker.require_sized(op, op.result().ty),
        lower: Lower::With(lower_const),
    },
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
