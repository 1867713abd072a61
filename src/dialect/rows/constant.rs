//! Constants as values.

use super::prelude::*;

ops! { Constant:
    Const => OpDef {
        name: "cir.const",
        doc: "A constant.",
        shape: "() -> (result: =value) typed_origin",
        spellings: &[
            "@2024.. cir.const $value {...}",
            "@2023 cir.const($value) : !result {...}",
            "@never cir.cst($value) : !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| checker.require_sized(op, op.result().ty),
    },
}
