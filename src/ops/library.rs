//! The calls into the standard library that upstream's idiom recogniser makes ops of.

use super::call::{call_function, check_call_of};
use super::prelude::*;

pub const OPS: &[OpDef] = &[
    OpDef {
        name: "cir.std.find",
        doc: "A call of `std::find`.",
        shape: "(first, last: =first, pattern) -> (result: =first)",
        spellings: &[
            "cir.std.find(%first : !first, %last : !last, %pattern : !pattern, $original_fn:symbol) -> !result {...}",
            "cir.std.find($original_fn:symbol, %first : !first, %last : !last, %pattern : !pattern) -> !result {...}",
        ],
        properties: &[],
        verify: check_original,
        lower: Lower::With(call_original),
    },
    OpDef {
        name: "cir.std.begin",
        doc: "A call of a container's `begin`.",
        shape: "(container) -> (result)",
        spellings: &[
            "cir.std.begin($original_fn:symbol, %container : !container) -> !result {...}",
        ],
        properties: &[],
        verify: check_original,
        lower: Lower::With(call_original),
    },
    OpDef {
        name: "cir.std.end",
        doc: "A call of a container's `end`.",
        shape: "(container) -> (result)",
        spellings: &["cir.std.end($original_fn:symbol, %container : !container) -> !result {...}"],
        properties: &[],
        verify: check_original,
        lower: Lower::With(call_original),
    },
    OpDef {
        name: "cir.std.strlen",
        doc: "A call of `strlen`.",
        shape: "(string: pointer) -> (result: int)",
        spellings: &["cir.std.strlen(%string : !string, $original_fn:symbol) -> !result {...}"],
        properties: &[],
        verify: check_original,
        lower: Lower::With(call_original),
    },
];

fn check_original(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    check_call_of(checker, op, "original_fn")
}

fn call_original<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let arguments = builder.values(op.operands())?;
    let result = call_function(builder, op.symbol("original_fn").expect("required"), &arguments)?;
    builder.result(result.ok_or_else(|| builder.unsupported("its function gives nothing"))?)
}
