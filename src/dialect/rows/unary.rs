//! Arithmetic on one operand. `nsw` bears only on integers.

use super::arithmetic::wrap_flags;
use super::complex;
use super::prelude::*;
use crate::llvm::{Const, ConstValue};

ops! { Unary:
    Inc => OpDef {
        name: "cir.inc",
        doc: "One more.",
        shape: "(input: ints | floats | complex) -> (result: =input)",
        spellings: &[
            "cir.inc ?nsw=no_signed_wrap %input : !input {...}",
            "cir.unary(inc, %input) ?nsw=no_signed_wrap : !input, !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, op| add_one(builder, op, 1)),
    },
    Dec => OpDef {
        name: "cir.dec",
        doc: "One less.",
        shape: "(input: ints | floats | complex) -> (result: =input)",
        spellings: &[
            "cir.dec ?nsw=no_signed_wrap %input : !input {...}",
            "cir.unary(dec, %input) ?nsw=no_signed_wrap : !input, !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, op| add_one(builder, op, -1)),
    },
    Minus => OpDef {
        name: "cir.minus",
        doc: "The negative.",
        shape: "(input: ints | floats | complex) -> (result: =input)",
        spellings: &[
            "cir.minus ?nsw=no_signed_wrap %input : !input {...}",
            "cir.unary(minus, %input) ?nsw=no_signed_wrap : !input, !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(lower_minus),
    },
    Plus => OpDef {
        name: "cir.plus",
        doc: "The value itself.",
        shape: "(input: ints | floats | complex | bool | pointer) -> (result: =input)",
        spellings: &["cir.unary(plus, %input) ?nsw=no_signed_wrap : !input, !result {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            // Nothing is computed, so nothing wraps.
            op.dismiss_named(&["no_signed_wrap"]);
            pass_on(builder, op)
        }),
    },
    Not => OpDef {
        name: "cir.not",
        doc: "The complement, or of a complex number the conjugate.",
        shape: "(input: ints | bools | complex) -> (result: =input)",
        spellings: &[
            "cir.not %input : !input {...}",
            "cir.unary(not, %input) : !input, !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(lower_not),
    },
    FNeg => OpDef {
        name: "cir.fneg",
        doc: "A float with its sign flipped.",
        shape: "(input: floats) -> (result: =input)",
        spellings: &["cir.fneg %input : !input {...}"],
        properties: &[key::FASTMATH.any()],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(lower_minus),
    },
}

fn add_one<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, one: i8) -> Result<()> {
    let flags = wrap_flags(op);
    if complex::gives_complex(op) {
        return complex::unary(builder, op, complex::Unary::Step(one));
    }
    let input = builder.operand("input")?;
    let ty = builder.type_of(input);
    let result = if let Ty::Float(_) = ty.lane() {
        let one = builder
            .constant(Const { ty: ty.with_lane(Ty::I8), value: ConstValue::Int(one.into()) });
        let one = builder.cast("sitofp", one, ty);
        builder.binary("fadd", input, one)
    } else {
        let one = builder.int(ty, one);
        builder.flagged("add", flags, input, one)
    };
    builder.result(result)
}

fn lower_minus<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let flags = wrap_flags(op);
    if complex::gives_complex(op) {
        return complex::unary(builder, op, complex::Unary::Negate);
    }
    let (input, ty) = (builder.operand("input")?, builder.result_type()?);
    let result = if builder.is_float(op.result().ty) {
        builder.inst(Op::Unary("fneg"), &[input], ty)
    } else {
        let zero = builder.zero(ty);
        builder.flagged("sub", flags, zero, input)
    };
    builder.result(result)
}

fn lower_not<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    if complex::gives_complex(op) {
        return complex::unary(builder, op, complex::Unary::Conjugate);
    }
    let input = builder.operand("input")?;
    let result = builder.with_constant("xor", input, -1);
    builder.result(result)
}
