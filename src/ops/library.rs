//! `<=>`, and the calls into the standard library that upstream's idiom recogniser makes ops of.

use super::call::{call_function, check_call_of};
use super::prelude::*;

pub const OPS: &[OpDef] = &[
    OpDef {
        name: "cir.cmp3way",
        doc: "`<=>`. Its attribute has the numbers for less, equal, greater and unordered.",
        shape: "(lhs: int | float | pointer | bool, rhs: =lhs) -> (result: int)",
        spellings: &[
            "cir.cmp3way $info#cmp3way_info:attribute %lhs, %rhs : !lhs=rhs -> !result {...}",
            "cir.cmp3way(%lhs : !lhs=rhs, %rhs, $info#cmp3way_info:attribute) : !result {...}",
        ],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(lower_three_way),
    },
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

fn lower_three_way<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (lhs, rhs, ty) = (builder.operand("lhs")?, builder.operand("rhs")?, op.operand("lhs").ty);
    let outcome = |builder: &mut Builder<'m>, name: &str| {
        let number = op.attr("info").and_then(|info| info.param(name)?.int());
        let number = number.ok_or_else(|| builder.unsupported(format!("it has no `{name}`")))?;
        Ok(builder.int(builder.result_type()?, number))
    };
    let (tests, otherwise): (&[_], _) = match ty {
        _ if builder.is_float(ty) => (&[("olt", "lt"), ("ogt", "gt"), ("oeq", "eq")], "unordered"),
        _ if builder.is_signed(ty) => (&[("slt", "lt"), ("sgt", "gt")], "eq"),
        _ => (&[("ult", "lt"), ("ugt", "gt")], "eq"),
    };
    let mut result = outcome(builder, otherwise)?;
    for (predicate, name) in tests {
        let (holds, number) = (builder.compare(predicate, lhs, rhs), outcome(builder, name)?);
        result = builder.select(holds, number, result);
    }
    builder.result(result)
}
