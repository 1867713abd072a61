//! Complex numbers.

use super::arithmetic::{by_kind, flags, read_binary};
use super::float;
use super::folds::parts as fold;
use super::prelude::*;

/// An op on two complex numbers. Its name before 2026 did not tell floats from integers.
macro_rules! binary {
    ($name:literal, $traits:literal, $doc:literal, $($spelling:expr),+) => {
        OpDef {
            name: $name,
            doc: $doc,
            shape: concat!("(lhs: complex, rhs: =lhs) -> (result: =lhs)", $traits),
            spellings: &[$($spelling),+],
            properties: float::PROPERTIES,
            effects: Effects::None,
            respelling: Respelling { read: Some(read_binary), write: None },
            verify: check_binary,
        }
    };
}

/// A spelling that has a range: how much care the op takes over infinities and overflow.
macro_rules! ranged {
    ($start:literal) => {
        concat!(
            $start,
            " %lhs, %rhs ?[range($complex_range)] \
             ?[@..incubator promoted=promoted] : !lhs=rhs ?[@latest fenv$fenv] {...}"
        )
    };
}

ops! { Complex:
    ComplexCreate => OpDef {
        name: "cir.complex.create",
        doc: "A complex number of these parts.",
        shape: "(real: element(result), imag: =real) -> (result: complex)",
        spellings: &["cir.complex.create %real, %imag : !real=imag -> !result {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    } => fold::create,
    ComplexReal => OpDef {
        name: "cir.complex.real",
        doc: "The real part. A scalar is its own.",
        shape: "(operand: complex | int | float | bool) -> (result)",
        spellings: &["cir.complex.real %operand : !operand -> !result {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_part,
    } => fold::real,
    ComplexImag => OpDef {
        name: "cir.complex.imag",
        doc: "The imaginary part. A scalar's is zero.",
        shape: "(operand: complex | int | float | bool) -> (result)",
        spellings: &["cir.complex.imag %operand : !operand -> !result {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_part,
    } => fold::imag,
    ComplexRealPtr => OpDef {
        name: "cir.complex.real_ptr",
        doc: "The address of the real part.",
        shape: "(operand: pointer) -> (result: pointer)",
        spellings: &["cir.complex.real_ptr %operand : !operand -> !result {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_part_address,
    },
    ComplexImagPtr => OpDef {
        name: "cir.complex.imag_ptr",
        doc: "The address of the imaginary part.",
        shape: "(operand: pointer) -> (result: pointer)",
        spellings: &["cir.complex.imag_ptr %operand : !operand -> !result {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_part_address,
    },
    ComplexConj => OpDef {
        name: "cir.complex.conj",
        doc: "The conjugate.",
        shape: "(input: complex) -> (result: =input)",
        spellings: &[
            "@june.. cir.complex.conj %input : !input {...}",
            "@never cir.not %input : !input {...}",
            "@..llvm22 cir.unary(not, %input) : !input, !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    ComplexAdd => binary!(
        "cir.complex.add",
        " commutative",
        "The sum of complex integers.",
        "@llvm22.. cir.complex.add %lhs, %rhs : !lhs=rhs {...}",
        by_kind!("@..incubator", add)
    ),
    ComplexSub => binary!(
        "cir.complex.sub",
        "",
        "The difference of complex integers.",
        "@llvm22.. cir.complex.sub %lhs, %rhs : !lhs=rhs {...}",
        by_kind!("@..incubator", sub)
    ),
    ComplexMul => binary!(
        "cir.complex.mul",
        " commutative",
        "The product of complex integers.",
        ranged!("@llvm22.. cir.complex.mul"),
        ranged!("@..incubator cir.complex.binop mul")
    ),
    ComplexDiv => binary!(
        "cir.complex.div",
        "",
        "The quotient of complex integers.",
        ranged!("@llvm22.. cir.complex.div"),
        ranged!("@..incubator cir.complex.binop div")
    ),
    ComplexFAdd => binary!(
        "cir.complex.fadd",
        " commutative",
        "The sum of complex floats.",
        "@latest cir.complex.fadd %lhs, %rhs : !lhs=rhs ?[fenv$fenv] {...}",
        "@llvm22..june cir.complex.add %lhs, %rhs : !lhs=rhs {...}",
        by_kind!("@..incubator", add)
    ),
    ComplexFSub => binary!(
        "cir.complex.fsub",
        "",
        "The difference of complex floats.",
        "@latest cir.complex.fsub %lhs, %rhs : !lhs=rhs ?[fenv$fenv] {...}",
        "@llvm22..june cir.complex.sub %lhs, %rhs : !lhs=rhs {...}",
        by_kind!("@..incubator", sub)
    ),
    ComplexFMul => binary!(
        "cir.complex.fmul",
        "",
        "The product of complex floats.",
        ranged!("@latest cir.complex.fmul"),
        ranged!("@llvm22..june cir.complex.mul"),
        ranged!("@..incubator cir.complex.binop mul")
    ),
    ComplexFDiv => binary!(
        "cir.complex.fdiv",
        "",
        "The quotient of complex floats.",
        ranged!("@latest cir.complex.fdiv"),
        ranged!("@llvm22..june cir.complex.div"),
        ranged!("@..incubator cir.complex.binop div")
    ),
}

fn check_binary(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    use FamilyOp::{ComplexFAdd, ComplexFDiv, ComplexFMul, ComplexFSub};
    let lhs = op.operand("lhs");
    let wants_floats =
        matches!(FamilyOp::of(op.opcode()), ComplexFAdd | ComplexFSub | ComplexFMul | ComplexFDiv);
    if wants_floats != has_floats(&checker.context.types, lhs.ty) {
        let expected = if wants_floats { "a complex float" } else { "a complex integer" };
        return Err(checker.wrong_type(lhs, &operand_mismatch(op), expected));
    }
    float::check(checker, op)
}

fn check_part(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let whole = op.operand("operand").ty;
    let part = checker.context.types.element(whole).unwrap_or(whole);
    checker.require_type(op.result(), part, &format!("result type mismatch in `{}`", op.name()))
}

fn check_part_address(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let (whole, result) = (op.operand("operand"), op.result());
    let problem = format!("type mismatch in `{}`", op.name());
    match checker.context[checker.pointee(whole)] {
        Type::Complex(part) => {
            require_pointee(checker, result, part, &problem)?;
            checker.require_same_space(whole, result)
        }
        _ => Err(checker.wrong_type(whole, &problem, "a pointer to a complex number")),
    }
}
