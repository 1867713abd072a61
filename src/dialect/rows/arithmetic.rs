//! Arithmetic on two operands.

use super::complex;
use super::prelude::*;

/// An op on two values of one type, which before 2026 was a kind of `cir.binop`.
macro_rules! binop {
    ($name:literal, $types:literal, $opcodes:expr, $doc:literal) => {
        OpDef {
            name: concat!("cir.", $name),
            doc: $doc,
            shape: concat!("(lhs: ", $types, ", rhs: =lhs) -> (result: =lhs)"),
            spellings: &[
                concat!("cir.", $name, " %lhs, %rhs : !lhs=rhs {...}"),
                concat!("cir.binop(", $name, ", %lhs, %rhs) : !lhs=rhs {...}"),
            ],
            properties: &[],
            effects: Effects::None,
            respelling: AS_IT_IS,
            verify: shape_suffices,
            lower: Lower::With(|builder, op| binary(builder, op, $opcodes)),
        }
    };
}

/// An op on two floats, as the instruction of that name.
macro_rules! float {
    ($name:literal, $doc:literal) => {
        OpDef {
            name: concat!("cir.", $name),
            doc: $doc,
            shape: "(lhs: floats, rhs: =lhs) -> (result: =lhs)",
            spellings: &[concat!("cir.", $name, " %lhs, %rhs : !lhs=rhs {...}")],
            properties: &[key::FASTMATH.any(), key::FENV.any()],
            effects: Effects::None,
            respelling: AS_IT_IS,
            verify: shape_suffices,
            lower: Lower::With(|builder, op| {
                require_default_environment(builder, op)?;
                binary(builder, op, [$name; 3])
            }),
        }
    };
}

/// An op that also tells whether it overflowed.
macro_rules! overflow {
    ($name:literal, $what:literal) => {
        OpDef {
            name: concat!("cir.", $name, ".overflow"),
            doc: concat!(
                "The ",
                $what,
                " in the result's type, and whether the exact one does not fit that."
            ),
            shape: "(lhs: int, rhs: =lhs) -> (result: int | bool, overflow: bool)",
            spellings: &[
                concat!("cir.", $name, ".overflow %lhs, %rhs : !lhs=rhs -> !result {...}"),
                concat!(
                    "cir.binop.overflow(",
                    $name,
                    ", %lhs, %rhs) : !lhs=rhs, (!result, !overflow) {...}"
                ),
            ],
            properties: &[],
            effects: Effects::None,
            respelling: AS_IT_IS,
            verify: shape_suffices,
            lower: Lower::With(|builder, op| checked(builder, op, $name)),
        }
    };
}

ops! { Arithmetic:
    Add => OpDef {
        name: "cir.add",
        doc: "Sum.",
        shape: "(lhs: ints | floats | complex, rhs: =lhs) -> (result: =lhs)",
        spellings: &[
            "cir.add *[ nsw=no_signed_wrap | nuw=no_unsigned_wrap | sat=saturated ] %lhs, %rhs : !lhs=rhs {...}",
            "cir.binop(add, %lhs, %rhs) *[ nsw=no_signed_wrap | nuw=no_unsigned_wrap | sat=saturated ] : !lhs=rhs {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_flags,
        lower: Lower::With(|builder, op| binary(builder, op, ["add", "add", "fadd"])),
    },
    Sub => OpDef {
        name: "cir.sub",
        doc: "Difference.",
        shape: "(lhs: ints | floats | complex, rhs: =lhs) -> (result: =lhs)",
        spellings: &[
            "cir.sub *[ nsw=no_signed_wrap | nuw=no_unsigned_wrap | sat=saturated ] %lhs, %rhs : !lhs=rhs {...}",
            "cir.binop(sub, %lhs, %rhs) *[ nsw=no_signed_wrap | nuw=no_unsigned_wrap | sat=saturated ] : !lhs=rhs {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_flags,
        lower: Lower::With(|builder, op| binary(builder, op, ["sub", "sub", "fsub"])),
    },
    Mul => OpDef {
        name: "cir.mul",
        doc: "Product.",
        shape: "(lhs: ints | floats, rhs: =lhs) -> (result: =lhs)",
        spellings: &[
            "cir.mul *[ nsw=no_signed_wrap | nuw=no_unsigned_wrap ] %lhs, %rhs : !lhs=rhs {...}",
            "cir.binop(mul, %lhs, %rhs) *[ nsw=no_signed_wrap | nuw=no_unsigned_wrap ] : !lhs=rhs {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_flags,
        lower: Lower::With(|builder, op| binary(builder, op, ["mul", "mul", "fmul"])),
    },
    Div => binop!("div", "ints | floats", ["sdiv", "udiv", "fdiv"], "Quotient."),
    Rem => binop!("rem", "ints | floats", ["srem", "urem", "frem"], "Remainder."),
    And => binop!("and", "ints | bools", ["and"; 3], "Bitwise and."),
    Or => binop!("or", "ints | bools", ["or"; 3], "Bitwise or."),
    Xor => binop!("xor", "ints | bools", ["xor"; 3], "Bitwise xor."),
    Max => binop!(
        "max",
        "ints | floats",
        ["llvm.smax", "llvm.umax", "llvm.maxnum"],
        "The greater of two values."
    ),
    Min => binop!(
        "min",
        "ints | floats",
        ["llvm.smin", "llvm.umin", "llvm.minnum"],
        "The lesser of two values."
    ),
    AddSat => OpDef {
        name: "cir.add.sat",
        doc: "The sum, clamped to the type's range.",
        shape: "(lhs: ints, rhs: =lhs) -> (result: =lhs)",
        spellings: &["cir.add.sat %lhs, %rhs : !lhs=rhs {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            binary(builder, op, ["llvm.sadd.sat", "llvm.uadd.sat", ""])
        }),
    },
    SubSat => OpDef {
        name: "cir.sub.sat",
        doc: "The difference, clamped to the type's range.",
        shape: "(lhs: ints, rhs: =lhs) -> (result: =lhs)",
        spellings: &["cir.sub.sat %lhs, %rhs : !lhs=rhs {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            binary(builder, op, ["llvm.ssub.sat", "llvm.usub.sat", ""])
        }),
    },
    FAdd => float!("fadd", "The sum of two floats."),
    FSub => float!("fsub", "The difference of two floats."),
    FMul => float!("fmul", "The product of two floats."),
    FDiv => float!("fdiv", "The quotient of two floats."),
    FRem => float!("frem", "The remainder of two floats."),
    AddOverflow => overflow!("add", "sum"),
    SubOverflow => overflow!("sub", "difference"),
    MulOverflow => overflow!("mul", "product"),
    Shift => OpDef {
        name: "cir.shift",
        doc: "A value shifted. To the right, a signed one keeps its sign.",
        shape: "(value: ints, amount: ints) -> (result: =value)",
        spellings: &[
            "cir.shift(&[left=shift_left|right], %value : !value, %amount : !amount) -> !result {...}",
            "cir.binop(&[shl=shift_left|shr], %value, %amount) : !value {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_shift,
        lower: Lower::With(lower_shift),
    },
}

pub fn wrap_flags(op: OpRef<'_>) -> Flags {
    let flags = [("no_signed_wrap", Flags::NSW), ("no_unsigned_wrap", Flags::NUW)];
    flags.into_iter().filter(|(name, _)| op.flag(name)).map(|(_, flag)| flag).collect()
}

fn check_flags(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let (wraps, saturates) = (!wrap_flags(op).is_empty(), op.has(key::SATURATED));
    let problem = match checker.context.types.is_float(op.result().ty) || complex::gives_complex(op)
    {
        true if wraps || saturates => {
            "only operations on integer values may have nsw, nuw or sat flags"
        }
        _ if wraps && saturates => {
            "the nsw/nuw flags and the saturated flag are mutually exclusive"
        }
        _ => return Ok(()),
    };
    Err(Diagnostic::new(Code::InvalidAttribute, op.span(), problem))
}

/// Takes the instruction or intrinsic for signed integers, for unsigned ones and for floats.
fn binary<'m>(
    builder: &mut Builder<'m>,
    op: OpRef<'m>,
    [signed, unsigned, float]: [&'static str; 3],
) -> Result<()> {
    let (flags, saturates) = (wrap_flags(op), op.has(key::SATURATED));
    if complex::gives_complex(op) {
        return complex::by_parts(builder, op, [unsigned, float]);
    }
    let (lhs, rhs, ty) = (builder.operand("lhs")?, builder.operand("rhs")?, op.result().ty);
    let (opcode, sign) = match (builder.is_float(ty), builder.is_signed(ty)) {
        (true, _) => (float, ""),
        (_, true) => (signed, "s"),
        (_, false) => (unsigned, "u"),
    };
    let saturating = saturates.then(|| format!("llvm.{sign}{opcode}.sat"));
    let result = match saturating.as_deref().or(Some(opcode).filter(|it| it.starts_with("llvm."))) {
        Some(intrinsic) => like_first(builder, intrinsic, &[lhs, rhs]),
        None => builder.flagged(opcode, flags, lhs, rhs),
    };
    builder.result(result)
}

/// Works in a type that holds both the operands and the result, as `__builtin_add_overflow` does.
fn checked<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, operation: &str) -> Result<()> {
    let (input, output) = (op.operand("lhs").ty, op.result().ty);
    let signed = builder.is_signed(input) || builder.is_signed(output);
    let types = &builder.env.context.types;
    let room = |ty| types.int_bits(ty).unwrap_or(1) + u32::from(signed && !types.is_signed(ty));
    let wide = Ty::Int(room(input).max(room(output)));
    let operands = [builder.operand("lhs")?, builder.operand("rhs")?];
    let operands = operands.map(|it| builder.resize(it, wide.clone(), types.is_signed(input)));

    let name = format!("llvm.{}{operation}.with.overflow", if signed { "s" } else { "u" });
    let pair = builder.intrinsic(
        &name,
        std::slice::from_ref(&wide),
        &operands,
        Ty::tuple([wide.clone(), Ty::I1]),
    );
    let (exact, mut overflow) = (builder.extract(pair, 0), builder.extract(pair, 1));
    let result = builder.resize(exact, builder.result_type()?, signed);
    if result != exact {
        let again = builder.resize(result, wide, types.is_signed(output));
        let lost = builder.compare("ne", again, exact);
        overflow = builder.binary("or", overflow, lost);
    }
    op.results().zip([result, overflow]).for_each(|(value, lowered)| builder.bind(value, lowered));
    Ok(())
}

fn check_shift(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let (value, amount, types) = (op.operand("value"), op.operand("amount"), &op.context.types);
    require_same_lanes(checker, amount, value)?;
    match [value, amount].map(|it| types.element(it.ty).and_then(|lane| types.int_bits(lane))) {
        [Some(bits), Some(found)] if found != bits => {
            let expected = format!("a vector of {bits}-bit integers");
            Err(checker.wrong_type(amount, &operand_mismatch(op), &expected))
        }
        _ => Ok(()),
    }
}

fn lower_shift<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (value, amount) = (builder.operand("value")?, builder.operand("amount")?);
    let amount = builder.resize(amount, builder.type_of(value), false);
    let opcode = match (op.has(key::SHIFT_LEFT), builder.is_signed(op.result().ty)) {
        (true, _) => "shl",
        (_, true) => "ashr",
        (_, false) => "lshr",
    };
    let result = builder.binary(opcode, value, amount);
    builder.result(result)
}
