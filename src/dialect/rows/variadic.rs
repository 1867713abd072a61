//! The ops on a `va_list`.

use super::prelude::*;

ops! { Variadic:
    VaStart => OpDef {
        name: "cir.va_start",
        doc: "Points a `va_list` at the function's first variadic argument.",
        shape: "(arg_list: pointer, count?) frame_bound partial_access",
        spellings: &[
            "@june.. cir.va_start %arg_list {...} : !arg_list",
            "@llvm22 cir.va_start %arg_list %count {...} : !arg_list, !count",
            "@..incubator cir.va.start %arg_list {...} : !arg_list",
        ],
        properties: &[],
        effects: Effects::Memory(&[Touch::Writes("arg_list")]),
        respelling: AS_IT_IS,
        verify: check_start,
    },
    VaEnd => OpDef {
        name: "cir.va_end",
        doc: "Ends the use of a `va_list`.",
        shape: "(arg_list: pointer) partial_access",
        spellings: &[
            "@llvm22.. cir.va_end %arg_list {...} : !arg_list",
            "@..incubator cir.va.end %arg_list {...} : !arg_list",
        ],
        properties: &[],
        effects: Effects::Memory(&[Touch::Updates("arg_list")]),
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    VaCopy => OpDef {
        name: "cir.va_copy",
        doc: "Copies a `va_list`, with its position.",
        shape: "(dst_list: pointer, src_list: pointer) partial_access",
        spellings: &[
            "@llvm22.. cir.va_copy %src_list to %dst_list {...} : !dst_list, !src_list",
            "@..incubator cir.va.copy %src_list to %dst_list {...} : !dst_list, !src_list",
        ],
        properties: &[],
        effects: Effects::Memory(&[Touch::Reads("src_list"), Touch::Writes("dst_list")]),
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    VaArg => OpDef {
        name: "cir.va_arg",
        doc: "Takes the next argument from a `va_list`.",
        shape: "(arg_list: pointer) -> (result) typed_origin",
        spellings: &[
            "@llvm22.. cir.va_arg %arg_list {...} : (!arg_list) -> !result",
            "@..incubator cir.va.arg %arg_list {...} : (!arg_list) -> !result",
        ],
        properties: &[],
        // It also reads the argument, which no operand points to.
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: |checker, op| checker.require_sized(op, op.result().ty),
    },
}

fn check_start(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    if checker.signature.as_ref().is_some_and(|signature| signature.variadic) {
        return Ok(());
    }
    let message = "`va_start` stands in a function that takes no variadic arguments";
    Err(Diagnostic::new(Code::Misplaced, op.span(), message)
        .with_help("end the function's parameters with `...`"))
}
