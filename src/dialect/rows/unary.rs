//! Arithmetic on one operand.

use super::float::{self, listed_flags};
use super::folds::unary as fold;
use super::prelude::*;

ops! { Unary:
    Inc => OpDef {
        name: "cir.inc",
        doc: "One more.",
        shape: "(input: ints | floats | complex) -> (result: =input)",
        spellings: &[
            "@june.. cir.inc ?nsw=no_signed_wrap %input : !input {...}",
            "@..llvm22 cir.unary(inc, %input) ?nsw=no_signed_wrap : !input, !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: UNARY,
        verify: shape_suffices,
    } => fold::inc,
    Dec => OpDef {
        name: "cir.dec",
        doc: "One less.",
        shape: "(input: ints | floats | complex) -> (result: =input)",
        spellings: &[
            "@june.. cir.dec ?nsw=no_signed_wrap %input : !input {...}",
            "@..llvm22 cir.unary(dec, %input) ?nsw=no_signed_wrap : !input, !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: UNARY,
        verify: shape_suffices,
    } => fold::dec,
    Minus => OpDef {
        name: "cir.minus",
        doc: "The negative of an integer or a complex number.",
        shape: "(input: ints | bools | complex) -> (result: =input)",
        spellings: &[
            "@june.. cir.minus ?nsw=no_signed_wrap %input : !input {...}",
            "@..llvm22 cir.unary(minus, %input) ?nsw=no_signed_wrap : !input, !result {...}",
        ],
        properties: &[key::FASTMATH.any()],
        effects: Effects::None,
        respelling: UNARY,
        verify: shape_suffices,
    } => fold::minus,
    Plus => OpDef {
        name: "cir.plus",
        doc: "The value itself.",
        shape: "(input: ints | floats | complex | bool | pointer) -> (result: =input)",
        spellings: &["@..llvm22 cir.unary(plus, %input) ?nsw=no_signed_wrap : !input, !result {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: UNARY,
        verify: shape_suffices,
    } => fold::plus,
    Not => OpDef {
        name: "cir.not",
        doc: "The complement.",
        shape: "(input: ints | bools) -> (result: =input)",
        spellings: &[
            "@june.. cir.not %input : !input {...}",
            "@..llvm22 cir.unary(not, %input) : !input, !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: UNARY,
        verify: shape_suffices,
    } => fold::not,
    FNeg => OpDef {
        name: "cir.fneg",
        doc: "A float with its sign flipped.",
        shape: "(input: floats) -> (result: =input)",
        spellings: &[
            concat!("@june.. cir.fneg %input : !input", listed_flags!()),
            "@..llvm22 cir.unary(minus, %input) ?nsw=no_signed_wrap : !input, !result {...}",
        ],
        properties: &[key::FASTMATH.any()],
        effects: Effects::None,
        respelling: Respelling { write: Some(float::write_flags), ..UNARY },
        verify: float::check,
    } => fold::fneg,
}

const UNARY: Respelling = Respelling { read: Some(read_unary), write: None };

/// Gives the op the opcode that its type calls for, and drops flags that have no bearing on that.
fn read_unary(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    let (own, types, ty) = (op.opcode(), &editor.context().types, op.result().ty);
    let (is_complex, is_float) = (matches!(types[ty], Type::Complex(_)), types.is_float(ty));
    match own {
        Opcode::Minus if is_float => editor.set_opcode(id, Opcode::FNeg)?,
        Opcode::Not if is_complex => editor.set_opcode(id, Opcode::ComplexConj)?,
        _ => {}
    }
    if is_complex || is_float || own == Opcode::Plus {
        editor.unset(id, key::NO_SIGNED_WRAP)?;
    }
    if has_floats(types, ty) {
        float::read_flags(editor, id)
    } else {
        editor.unset(id, key::FASTMATH)
    }
}
