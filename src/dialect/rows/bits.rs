//! Builtins on integers.

use super::prelude::*;
use crate::ir::Sign;

/// An op that counts some of an integer's bits. In 2024 the count had a type of its own.
macro_rules! count {
    ($name:literal, $sign:ident, $flag:literal, $doc:literal, $count:expr) => {
        OpDef {
            name: concat!("cir.", $name),
            doc: $doc,
            shape: "(input: ints) -> (result: =input | ints)",
            spellings: &[
                concat!("cir.", $name, " %input", $flag, " : !input {...}"),
                concat!("cir.", $name, "(%input : !input)", $flag, " : !result {...}"),
                concat!("cir.bit.", $name, "(%input : !input)", $flag, " : !result {...}"),
            ],
            properties: &[],
            effects: Effects::None,
            respelling: AS_IT_IS,
            verify: |checker, op| check_count(checker, op, Sign::$sign),
            lower: Lower::With(|builder, op| lower_count(builder, op, $count)),
        }
    };
}

ops! { Bits:
    Clz => count!(
        "clz",
        Unsigned,
        " ?[poison_zero=poison_zero|zero_poison=poison_zero]",
        "The number of leading zero bits.",
        |builder, input, poison| zeros(builder, "llvm.ctlz", input, poison)
    ),
    Ctz => count!(
        "ctz",
        Unsigned,
        " ?[poison_zero=poison_zero|zero_poison=poison_zero]",
        "The number of trailing zero bits.",
        |builder, input, poison| zeros(builder, "llvm.cttz", input, poison)
    ),
    Popcount => count!("popcount", Unsigned, "", "The number of one bits.", |builder, input, _| ones(
        builder, input
    )),
    Parity => count!("parity", Unsigned, "", "The number of one bits, modulo 2.", |builder, input, _| {
        let count = ones(builder, input);
        builder.with_constant("and", count, 1)
    }),
    Ffs => count!("ffs", Signed, "", "The position of the lowest one bit, from 1, or else 0.", first_set),
    Clrsb => count!("clrsb", Signed, "", "How many bits after the sign bit equal it.", redundant_sign_bits),
    Bitreverse => OpDef {
        name: "cir.bitreverse",
        doc: "The bits in the opposite order.",
        shape: "(input: ints) -> (result: =input)",
        spellings: &[
            "cir.bitreverse %input : !input {...}",
            "cir.bit_reverse %input : !input {...}",
            "cir.bit.reverse %input : !input {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| check_sign(checker, op, Sign::Unsigned),
        lower: Lower::Intrinsic("llvm.bitreverse"),
    },
    ByteSwap => OpDef {
        name: "cir.byte_swap",
        doc: "The bytes in the opposite order.",
        shape: "(input: ints) -> (result: =input)",
        spellings: &[
            "cir.byte_swap %input : !input {...}",
            "cir.bswap(%input : !input) : !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_byte_swap,
        lower: Lower::Intrinsic("llvm.bswap"),
    },
    Rotate => OpDef {
        name: "cir.rotate",
        doc: "The bits moved round by an amount, modulo the width.",
        shape: "(input: ints, amount: =input) -> (result: =input)",
        spellings: &[
            "cir.rotate &[left=rotate_left|right] %input, %amount : !input=amount {...}",
            "cir.rotate &[left=rotate_left|right] %input, %amount -> !input=amount {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            let (input, amount) = (builder.operand("input")?, builder.operand("amount")?);
            let funnel = if op.has(key::ROTATE_LEFT) { "llvm.fshl" } else { "llvm.fshr" };
            let result = like_first(builder, funnel, &[input, input, amount]);
            builder.result(result)
        }),
    },
    Fshl => OpDef {
        name: "cir.fshl",
        doc: "The high half of `a` and `b` joined and shifted left by `c`.",
        shape: "(a: ints, b: =a, c: =a) -> (result: =a)",
        spellings: &["cir.fshl %a, %b, %c : !a=b=c {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::Intrinsic("llvm.fshl"),
    },
    Fshr => OpDef {
        name: "cir.fshr",
        doc: "The low half of `a` and `b` joined and shifted right by `c`.",
        shape: "(a: ints, b: =a, c: =a) -> (result: =a)",
        spellings: &["cir.fshr %a, %b, %c : !a=b=c {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::Intrinsic("llvm.fshr"),
    },
    Abs => OpDef {
        name: "cir.abs",
        doc: "The magnitude of a signed integer.",
        shape: "(src: ints) -> (result: =src)",
        spellings: &[
            "cir.abs %src ?[min_is_poison=min_is_poison|poison=min_is_poison] : !src {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| match op.operand("src") {
            signed if checker.context.types.is_signed(signed.ty) => Ok(()),
            other => Err(checker.wrong_type(other, &operand_mismatch(op), "a signed integer")),
        },
        lower: Lower::With(|builder, op| {
            let arguments =
                [builder.operand("src")?, builder.int(Ty::I1, op.has(key::MIN_IS_POISON))];
            let result = like_first(builder, "llvm.abs", &arguments);
            builder.result(result)
        }),
    },
    BuiltinIntCast => OpDef {
        name: "cir.builtin_int_cast",
        doc: "An integer moved between CIR's types and MLIR's own.",
        shape: "(src: int) -> (result: int)",
        spellings: &["cir.builtin_int_cast %src : !src -> !result {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_builtin_cast,
        lower: Lower::With(|builder, op| {
            // MLIR's integers have no sign, so CIR's side decides.
            let signed = op.operands().chain(op.results()).any(|it| builder.is_signed(it.ty));
            let value = builder.operand("src")?;
            let result = builder.resize(value, builder.result_type()?, signed);
            builder.result(result)
        }),
    },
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

/// `count` takes the input, and whether the count of a zero is poison.
fn lower_count<'m>(
    builder: &mut Builder<'m>,
    op: OpRef<'m>,
    count: fn(&mut Builder<'_>, Val, bool) -> Val,
) -> Result<()> {
    let input = builder.operand("input")?;
    let count = count(builder, input, op.has(key::POISON_ZERO));
    let result = builder.resize(count, builder.result_type()?, false);
    builder.result(result)
}

fn zeros(builder: &mut Builder<'_>, intrinsic: &str, input: Val, zero_is_poison: bool) -> Val {
    let poison = builder.int(Ty::I1, zero_is_poison);
    like_first(builder, intrinsic, &[input, poison])
}

fn ones(builder: &mut Builder<'_>, input: Val) -> Val {
    like_first(builder, "llvm.ctpop", &[input])
}

fn first_set(builder: &mut Builder<'_>, input: Val, _: bool) -> Val {
    let below = zeros(builder, "llvm.cttz", input, true);
    let (position, is_set) = (builder.with_constant("add", below, 1), builder.is_nonzero(input));
    builder.select(is_set, position, input)
}

fn redundant_sign_bits(builder: &mut Builder<'_>, input: Val, _: bool) -> Val {
    let zero = builder.zero(builder.type_of(input));
    let (is_negative, complement) =
        (builder.compare("slt", input, zero), builder.with_constant("xor", input, -1));
    let positive = builder.select(is_negative, complement, input);
    let with_sign = zeros(builder, "llvm.ctlz", positive, false);
    builder.with_constant("sub", with_sign, 1)
}

fn check_byte_swap(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let (input, types) = (op.operand("input"), &checker.context.types);
    if types.int_bits(types.lane(input.ty)).is_some_and(|bits| bits % 16 == 0) {
        return check_sign(checker, op, Sign::Unsigned);
    }
    Err(checker.wrong_type(input, &operand_mismatch(op), "a width that is a multiple of 16"))
}
