//! Arithmetic on two operands.

use super::float::{self, listed_flags};
use super::folds::arithmetic as fold;
use super::prelude::*;

/// The flags that an op of this name may be written with.
macro_rules! flags {
    (add) => {
        "*[ @never nuw=no_unsigned_wrap | @latest nuw=no_unsigned_wrap \
         | nsw=no_signed_wrap | nuw=no_unsigned_wrap | @..june sat=saturated ] "
    };
    (sub) => {
        flags!(add)
    };
    (mul) => {
        "*[ @never nuw=no_unsigned_wrap | @latest nuw=no_unsigned_wrap \
         | nsw=no_signed_wrap | nuw=no_unsigned_wrap ] "
    };
    ($other:ident) => {
        ""
    };
}

/// The spelling of an op on integers since 2026.
macro_rules! by_name {
    ($eras:literal, $name:ident) => {
        concat!(
            $eras,
            " cir.",
            stringify!($name),
            " ",
            flags!($name),
            "%lhs, %rhs : !lhs=rhs {...}"
        )
    };
}

/// The spelling before that, which also served floats and complex numbers.
macro_rules! by_kind {
    ($eras:literal, $name:ident) => {
        concat!(
            $eras,
            " cir.binop(",
            stringify!($name),
            ", %lhs, %rhs) ",
            flags!($name),
            ": !lhs=rhs {...}"
        )
    };
}

pub(super) use {by_kind, flags};

/// An op on two integers of one type. Its spellings may turn out to mean another op.
macro_rules! integer {
    ($name:ident, $types:literal, $traits:literal, $doc:literal) => {
        integer!($name, $types, $traits, $doc, "@..llvm22")
    };
    ($name:ident, $types:literal, $traits:literal, $doc:literal, $older:literal) => {
        OpDef {
            name: concat!("cir.", stringify!($name)),
            doc: $doc,
            shape: concat!("(lhs: ", $types, ", rhs: =lhs) -> (result: =lhs)", $traits),
            spellings: &[by_name!("@june..", $name), by_kind!($older, $name)],
            properties: float::PROPERTIES,
            effects: Effects::None,
            respelling: Respelling { read: Some(read_binary), write: None },
            verify: float::check,
        }
    };
}

/// An op whose result is clamped, which used to be a flag.
macro_rules! saturating {
    ($name:ident, $traits:literal, $doc:literal) => {
        OpDef {
            name: concat!("cir.", stringify!($name), ".sat"),
            doc: $doc,
            shape: concat!("(lhs: ints, rhs: =lhs) -> (result: =lhs)", $traits),
            spellings: &[
                concat!("@latest cir.", stringify!($name), ".sat %lhs, %rhs : !lhs=rhs {...}"),
                by_name!("@june", $name),
                by_kind!("@..llvm22", $name),
            ],
            properties: &[],
            effects: Effects::None,
            respelling: Respelling { read: Some(read_binary), write: Some(write_saturating) },
            verify: float::check,
        }
    };
}

/// An op on two floats.
macro_rules! float {
    ($name:ident, $traits:literal, $doc:literal) => {
        OpDef {
            name: concat!("cir.f", stringify!($name)),
            doc: $doc,
            shape: concat!("(lhs: floats, rhs: =lhs) -> (result: =lhs)", $traits),
            spellings: &[
                concat!(
                    "@june.. cir.f",
                    stringify!($name),
                    " %lhs, %rhs : !lhs=rhs ?[@latest fenv$fenv]",
                    listed_flags!()
                ),
                by_kind!("@..llvm22", $name),
            ],
            properties: float::PROPERTIES,
            effects: Effects::None,
            respelling: Respelling { read: Some(read_binary), write: Some(float::write_flags) },
            verify: float::check,
        }
    };
}

/// An op that also tells whether it overflowed.
macro_rules! overflow {
    ($name:literal, $traits:literal, $what:literal) => {
        OpDef {
            name: concat!("cir.", $name, ".overflow"),
            doc: concat!(
                "The ",
                $what,
                " in the result's type, and whether the exact one does not fit that."
            ),
            shape: concat!(
                "(lhs: int, rhs: =lhs) -> (result: int | bool, overflow: bool)",
                $traits
            ),
            spellings: &[
                concat!("@june.. cir.", $name, ".overflow %lhs, %rhs : !lhs=rhs -> !result {...}"),
                concat!(
                    "@..llvm22 cir.binop.overflow(",
                    $name,
                    ", %lhs, %rhs) : !lhs=rhs, (!result, !overflow) {...}"
                ),
            ],
            properties: &[],
            effects: Effects::None,
            respelling: AS_IT_IS,
            verify: shape_suffices,
        }
    };
}

ops! { Arithmetic:
    Add => integer!(add, "ints", " commutative", "The sum of two integers.") => fold::add,
    Sub => integer!(sub, "ints", "", "The difference of two integers.") => fold::sub,
    Mul => integer!(mul, "ints", " commutative", "The product of two integers.") => fold::mul,
    Div => integer!(div, "ints", "", "The quotient of two integers.") => fold::div,
    Rem => integer!(rem, "ints", "", "The remainder of two integers.") => fold::rem,
    And => integer!(and, "ints | bools", " commutative", "Bitwise and.") => fold::and,
    Or => integer!(or, "ints | bools", " commutative", "Bitwise or.") => fold::or,
    Xor => integer!(xor, "ints | bools", " commutative", "Bitwise xor.") => fold::xor,
    Max => integer!(max, "ints", " commutative", "The greater of two integers.") => fold::max,
    Min => integer!(min, "ints", " commutative", "The lesser of two integers.", "@never") => fold::min,
    AddSat => saturating!(add, " commutative", "The sum, clamped to the type's range.") => fold::add_sat,
    SubSat => saturating!(sub, "", "The difference, clamped to the type's range.") => fold::sub_sat,
    FAdd => float!(add, " commutative", "The sum of two floats.") => fold::fadd,
    FSub => float!(sub, "", "The difference of two floats.") => fold::fsub,
    FMul => float!(mul, " commutative", "The product of two floats.") => fold::fmul,
    FDiv => float!(div, "", "The quotient of two floats.") => fold::fdiv,
    FRem => float!(rem, "", "The remainder of two floats.") => fold::frem,
    AddOverflow => overflow!("add", " commutative", "sum"),
    SubOverflow => overflow!("sub", "", "difference"),
    MulOverflow => overflow!("mul", " commutative", "product"),
    Shift => OpDef {
        name: "cir.shift",
        doc: "A value shifted. To the right, a signed one keeps its sign.",
        shape: "(value: ints, amount: ints) -> (result: =value)",
        spellings: &[
            "@2024.. cir.shift(&[left=shift_left|right], %value : !value, %amount : !amount) -> !result {...}",
            "@2023 cir.binop(&[shl=shift_left|shr], %value, %amount) : !value {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_shift,
    } => fold::shift,
}

/// Gives an op on two values the opcode that their type and its `sat` flag call for.
pub fn read_binary(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    let (types, ty) = (&op.context.types, op.result().ty);
    let (is_complex, of_floats) = (matches!(types[ty], Type::Complex(_)), has_floats(types, ty));
    let saturates = op.has(key::SATURATED);
    let opcode = match (op.opcode(), is_complex, of_floats) {
        (Opcode::Add | Opcode::ComplexAdd, true, true) => Opcode::ComplexFAdd,
        (Opcode::Sub | Opcode::ComplexSub, true, true) => Opcode::ComplexFSub,
        (Opcode::ComplexMul, true, true) => Opcode::ComplexFMul,
        (Opcode::ComplexDiv, true, true) => Opcode::ComplexFDiv,
        (Opcode::Add, true, _) => Opcode::ComplexAdd,
        (Opcode::Sub, true, _) => Opcode::ComplexSub,
        (Opcode::Add, false, true) => Opcode::FAdd,
        (Opcode::Sub, false, true) => Opcode::FSub,
        (Opcode::Mul, false, true) => Opcode::FMul,
        (Opcode::Div, false, true) => Opcode::FDiv,
        (Opcode::Rem, false, true) => Opcode::FRem,
        (Opcode::Max, false, true) => Opcode::Fmaxnum,
        (Opcode::Min, false, true) => Opcode::Fminnum,
        (Opcode::Add, ..) if saturates => Opcode::AddSat,
        (Opcode::Sub, ..) if saturates => Opcode::SubSat,
        (own, ..) => own,
    };
    check_wrap_flags(op)?;
    if opcode != op.opcode() {
        editor.set_opcode(id, opcode)?;
    }
    if saturates {
        editor.unset(id, key::SATURATED)?;
    }
    if of_floats { float::read_flags(editor, id) } else { editor.unset(id, key::FASTMATH) }
}

/// An op's row also has the flags of the ops that share its older spelling.
pub fn check_wrap_flags(op: OpRef<'_>) -> Result<()> {
    let wraps = op.has(key::NO_SIGNED_WRAP) || op.has(key::NO_UNSIGNED_WRAP);
    let saturates = op.has(key::SATURATED) || op.is(Opcode::AddSat) || op.is(Opcode::SubSat);
    let types = &op.context.types;
    let lacks_them = |ty| matches!(types[ty], Type::Complex(_)) || has_floats(types, ty);
    let problem = match () {
        _ if (wraps || saturates) && op.results().any(|it| lacks_them(it.ty)) => {
            "only operations on integer values may have nsw, nuw or sat flags"
        }
        _ if wraps && saturates => {
            "the nsw/nuw flags and the saturated flag are mutually exclusive"
        }
        _ => return Ok(()),
    };
    Err(Diagnostic::new(Code::InvalidAttribute, op.span(), problem))
}

fn write_saturating(stating: &mut Stating<'_>) {
    stating.set(key::SATURATED, !stating.generic && stating.era < Era::Latest);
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
