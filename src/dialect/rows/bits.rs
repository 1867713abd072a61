//! Builtins on integers.

use super::folds::bits as fold;
use super::prelude::*;
use crate::ir::Sign;

/// An op that counts some of an integer's bits. In 2024 the count had a type of its own.
macro_rules! count {
    ($name:literal, $sign:ident, $flag:literal, $doc:literal) => {
        OpDef {
            name: concat!("cir.", $name),
            doc: $doc,
            shape: "(input: ints) -> (result: =input | ints)",
            spellings: &[
                concat!("@incubator.. cir.", $name, " %input", $flag, " : !input {...}"),
                concat!("@never cir.", $name, "(%input : !input)", $flag, " : !result {...}"),
                concat!("@..2024 cir.bit.", $name, "(%input : !input)", $flag, " : !result {...}"),
            ],
            properties: &[],
            effects: Effects::None,
            respelling: AS_IT_IS,
            verify: |checker, op| check_count(checker, op, Sign::$sign),
        }
    };
}

ops! { Bits:
    Clz => count!(
        "clz",
        Unsigned,
        " ?[@llvm22.. poison_zero=poison_zero|@..incubator zero_poison=poison_zero]",
        "The number of leading zero bits."
    ) => fold::clz,
    Ctz => count!(
        "ctz",
        Unsigned,
        " ?[@llvm22.. poison_zero=poison_zero|@..incubator zero_poison=poison_zero]",
        "The number of trailing zero bits."
    ) => fold::ctz,
    Popcount => count!("popcount", Unsigned, "", "The number of one bits.") => fold::popcount,
    Parity => count!("parity", Unsigned, "", "The number of one bits, modulo 2.") => fold::parity,
    Ffs => count!("ffs", Signed, "", "The position of the lowest one bit, from 1, or else 0.") => fold::ffs,
    Clrsb => count!("clrsb", Signed, "", "How many bits after the sign bit equal it.") => fold::clrsb,
    Bitreverse => OpDef {
        name: "cir.bitreverse",
        doc: "The bits in the opposite order.",
        shape: "(input: ints) -> (result: =input)",
        spellings: &[
            "@llvm22.. cir.bitreverse %input : !input {...}",
            "@..incubator cir.bit_reverse %input : !input {...}",
            "@never cir.bit.reverse %input : !input {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| check_sign(checker, op, Sign::Unsigned),
    } => fold::bitreverse,
    ByteSwap => OpDef {
        name: "cir.byte_swap",
        doc: "The bytes in the opposite order.",
        shape: "(input: ints) -> (result: =input)",
        spellings: &[
            "@incubator.. cir.byte_swap %input : !input {...}",
            "@..2024 cir.bswap(%input : !input) : !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_byte_swap,
    } => fold::byte_swap,
    Rotate => OpDef {
        name: "cir.rotate",
        doc: "The bits moved round by an amount, modulo the width.",
        shape: "(input: ints, amount: =input) -> (result: =input)",
        spellings: &[
            "@llvm22.. cir.rotate &[left=rotate_left|right] %input, %amount : !input=amount {...}",
            "@..incubator cir.rotate &[left=rotate_left|right] %input, %amount -> !input=amount {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    } => fold::rotate,
    Fshl => OpDef {
        name: "cir.fshl",
        doc: "The high half of `a` and `b` joined and shifted left by `c`.",
        shape: "(a: ints, b: =a, c: =a) -> (result: =a)",
        spellings: &["@latest cir.fshl %a, %b, %c : !a=b=c {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    Fshr => OpDef {
        name: "cir.fshr",
        doc: "The low half of `a` and `b` joined and shifted right by `c`.",
        shape: "(a: ints, b: =a, c: =a) -> (result: =a)",
        spellings: &["@latest cir.fshr %a, %b, %c : !a=b=c {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    Abs => OpDef {
        name: "cir.abs",
        doc: "The magnitude of a signed integer.",
        shape: "(src: ints) -> (result: =src)",
        spellings: &[
            "@..incubator,june.. cir.abs %src ?[@llvm22.. min_is_poison=min_is_poison|@..incubator poison=min_is_poison] : !src {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| match op.operand("src") {
            signed if checker.context.types.is_signed(signed.ty) => Ok(()),
            other => Err(checker.wrong_type(other, &operand_mismatch(op), "a signed integer")),
        },
    } => fold::abs,
    BuiltinIntCast => OpDef {
        name: "cir.builtin_int_cast",
        doc: "An integer moved between CIR's types and MLIR's own.",
        shape: "(src: int) -> (result: int)",
        spellings: &["@june.. cir.builtin_int_cast %src : !src -> !result {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_builtin_cast,
    } => fold::builtin_int_cast,
}

/// On vectors, which came later, either sign is taken.
fn check_sign(checker: &Checker<'_>, op: OpRef<'_>, sign: Sign) -> Result<()> {
    match lanes(checker.context, op.operand("input")) {
        None => require_sign(checker, op, "input", sign),
        Some(_) => Ok(()),
    }
}

fn check_count(checker: &Checker<'_>, op: OpRef<'_>, sign: Sign) -> Result<()> {
    let (input, count, types) = (op.operand("input"), op.result(), &checker.context.types);
    require_same_lanes(checker, count, input)?;
    check_sign(checker, op, sign)?;
    if count.ty == input.ty || types.is_signed(count.ty) && types.int_bits(count.ty) == Some(32) {
        return Ok(());
    }
    let problem = format!("result type mismatch in `{}`", op.name());
    Err(checker.wrong_type(count, &problem, "the input's type or a signed 32-bit integer"))
}

/// `index` is read as `i64` and `siN` as CIR's own, so only what fits no such reading is refused.
fn check_builtin_cast(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let sides = [op.operand("src"), op.result()].map(|it| match checker.context[it.ty] {
        Type::Int { bits, sign, .. } => (sign == Sign::Signless, bits),
        _ => unreachable!("the shape wants integers"),
    });
    let expected = match sides {
        [(true, _), (true, _)] => "a `!cir.int`, as the operand is MLIR's own",
        [(_, from), (_, to)] if from != to && !sides.contains(&(true, 64)) => {
            "an integer of MLIR's or CIR's with the operand's width"
        }
        _ => return Ok(()),
    };
    Err(checker.wrong_type(op.result(), "result type mismatch in `cir.builtin_int_cast`", expected))
}

fn check_byte_swap(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let (input, types) = (op.operand("input"), &checker.context.types);
    if types.int_bits(types.lane(input.ty)).is_some_and(|bits| bits % 16 == 0) {
        return check_sign(checker, op, Sign::Unsigned);
    }
    Err(checker.wrong_type(input, &operand_mismatch(op), "a width that is a multiple of 16"))
}
