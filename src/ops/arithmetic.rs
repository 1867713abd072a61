//! Constants, arithmetic and comparisons.

use super::complex;
use super::prelude::*;
use crate::ir::ValueRef;
use crate::llvm::{Const, ConstValue};

pub const OPS: &[OpDef] = &[
    OpDef {
        name: "cir.const",
        doc: "A constant.",
        shape: "() -> (result: =value)",
        spellings: &[
            "cir.const $value:constant {...}",
            "cir.const($value:constant) : !result {...}",
            "cir.cst($value:constant) : !result {...}",
        ],
        properties: &[],
        verify: |checker, op| checker.require_sized(op, op.result().ty),
        lower: Lower::With(lower_const),
    },
    OpDef {
        name: "cir.add",
        doc: "Sum.",
        shape: "(lhs: ints | floats | complex, rhs: =lhs) -> (result: =lhs)",
        spellings: &[
            "cir.add *[ nsw=no_signed_wrap | nuw=no_unsigned_wrap | sat=saturated ] %lhs, %rhs : !lhs=rhs {...}",
            "cir.binop(add, %lhs, %rhs) *[ nsw=no_signed_wrap | nuw=no_unsigned_wrap | sat=saturated ] : !lhs=rhs {...}",
        ],
        properties: &[],
        verify: check_flags,
        lower: Lower::With(|builder, op| binary(builder, op, ["add", "add", "fadd"])),
    },
    OpDef {
        name: "cir.sub",
        doc: "Difference.",
        shape: "(lhs: ints | floats | complex, rhs: =lhs) -> (result: =lhs)",
        spellings: &[
            "cir.sub *[ nsw=no_signed_wrap | nuw=no_unsigned_wrap | sat=saturated ] %lhs, %rhs : !lhs=rhs {...}",
            "cir.binop(sub, %lhs, %rhs) *[ nsw=no_signed_wrap | nuw=no_unsigned_wrap | sat=saturated ] : !lhs=rhs {...}",
        ],
        properties: &[],
        verify: check_flags,
        lower: Lower::With(|builder, op| binary(builder, op, ["sub", "sub", "fsub"])),
    },
    OpDef {
        name: "cir.mul",
        doc: "Product.",
        shape: "(lhs: ints | floats, rhs: =lhs) -> (result: =lhs)",
        spellings: &[
            "cir.mul *[ nsw=no_signed_wrap | nuw=no_unsigned_wrap ] %lhs, %rhs : !lhs=rhs {...}",
            "cir.binop(mul, %lhs, %rhs) *[ nsw=no_signed_wrap | nuw=no_unsigned_wrap ] : !lhs=rhs {...}",
        ],
        properties: &[],
        verify: check_flags,
        lower: Lower::With(|builder, op| binary(builder, op, ["mul", "mul", "fmul"])),
    },
    OpDef {
        name: "cir.div",
        doc: "Quotient.",
        shape: "(lhs: ints | floats, rhs: =lhs) -> (result: =lhs)",
        spellings: &[
            "cir.div %lhs, %rhs : !lhs=rhs {...}",
            "cir.binop(div, %lhs, %rhs) : !lhs=rhs {...}",
        ],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| binary(builder, op, ["sdiv", "udiv", "fdiv"])),
    },
    OpDef {
        name: "cir.rem",
        doc: "Remainder.",
        shape: "(lhs: ints | floats, rhs: =lhs) -> (result: =lhs)",
        spellings: &[
            "cir.rem %lhs, %rhs : !lhs=rhs {...}",
            "cir.binop(rem, %lhs, %rhs) : !lhs=rhs {...}",
        ],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| binary(builder, op, ["srem", "urem", "frem"])),
    },
    OpDef {
        name: "cir.and",
        doc: "Bitwise and.",
        shape: "(lhs: ints | bools, rhs: =lhs) -> (result: =lhs)",
        spellings: &[
            "cir.and %lhs, %rhs : !lhs=rhs {...}",
            "cir.binop(and, %lhs, %rhs) : !lhs=rhs {...}",
        ],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| binary(builder, op, ["and", "and", "and"])),
    },
    OpDef {
        name: "cir.or",
        doc: "Bitwise or.",
        shape: "(lhs: ints | bools, rhs: =lhs) -> (result: =lhs)",
        spellings: &[
            "cir.or %lhs, %rhs : !lhs=rhs {...}",
            "cir.binop(or, %lhs, %rhs) : !lhs=rhs {...}",
        ],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| binary(builder, op, ["or", "or", "or"])),
    },
    OpDef {
        name: "cir.xor",
        doc: "Bitwise xor.",
        shape: "(lhs: ints | bools, rhs: =lhs) -> (result: =lhs)",
        spellings: &[
            "cir.xor %lhs, %rhs : !lhs=rhs {...}",
            "cir.binop(xor, %lhs, %rhs) : !lhs=rhs {...}",
        ],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| binary(builder, op, ["xor", "xor", "xor"])),
    },
    OpDef {
        name: "cir.max",
        doc: "The greater of two values.",
        shape: "(lhs: ints | floats, rhs: =lhs) -> (result: =lhs)",
        spellings: &[
            "cir.max %lhs, %rhs : !lhs=rhs {...}",
            "cir.binop(max, %lhs, %rhs) : !lhs=rhs {...}",
        ],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            binary(builder, op, ["llvm.smax", "llvm.umax", "llvm.maxnum"])
        }),
    },
    OpDef {
        name: "cir.min",
        doc: "The lesser of two values.",
        shape: "(lhs: ints | floats, rhs: =lhs) -> (result: =lhs)",
        spellings: &[
            "cir.min %lhs, %rhs : !lhs=rhs {...}",
            "cir.binop(min, %lhs, %rhs) : !lhs=rhs {...}",
        ],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            binary(builder, op, ["llvm.smin", "llvm.umin", "llvm.minnum"])
        }),
    },
    OpDef {
        name: "cir.add.sat",
        doc: "The sum, clamped to the type's range.",
        shape: "(lhs: ints, rhs: =lhs) -> (result: =lhs)",
        spellings: &["cir.add.sat %lhs, %rhs : !lhs=rhs {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            binary(builder, op, ["llvm.sadd.sat", "llvm.uadd.sat", ""])
        }),
    },
    OpDef {
        name: "cir.sub.sat",
        doc: "The difference, clamped to the type's range.",
        shape: "(lhs: ints, rhs: =lhs) -> (result: =lhs)",
        spellings: &["cir.sub.sat %lhs, %rhs : !lhs=rhs {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            binary(builder, op, ["llvm.ssub.sat", "llvm.usub.sat", ""])
        }),
    },
    OpDef {
        name: "cir.fadd",
        doc: "The sum of two floats.",
        shape: "(lhs: floats, rhs: =lhs) -> (result: =lhs)",
        spellings: &["cir.fadd %lhs, %rhs : !lhs=rhs {...}"],
        properties: &["fastmath: any"],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| binary(builder, op, ["fadd"; 3])),
    },
    OpDef {
        name: "cir.fsub",
        doc: "The difference of two floats.",
        shape: "(lhs: floats, rhs: =lhs) -> (result: =lhs)",
        spellings: &["cir.fsub %lhs, %rhs : !lhs=rhs {...}"],
        properties: &["fastmath: any"],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| binary(builder, op, ["fsub"; 3])),
    },
    OpDef {
        name: "cir.fmul",
        doc: "The product of two floats.",
        shape: "(lhs: floats, rhs: =lhs) -> (result: =lhs)",
        spellings: &["cir.fmul %lhs, %rhs : !lhs=rhs {...}"],
        properties: &["fastmath: any"],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| binary(builder, op, ["fmul"; 3])),
    },
    OpDef {
        name: "cir.fdiv",
        doc: "The quotient of two floats.",
        shape: "(lhs: floats, rhs: =lhs) -> (result: =lhs)",
        spellings: &["cir.fdiv %lhs, %rhs : !lhs=rhs {...}"],
        properties: &["fastmath: any"],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| binary(builder, op, ["fdiv"; 3])),
    },
    OpDef {
        name: "cir.frem",
        doc: "The remainder of two floats.",
        shape: "(lhs: floats, rhs: =lhs) -> (result: =lhs)",
        spellings: &["cir.frem %lhs, %rhs : !lhs=rhs {...}"],
        properties: &["fastmath: any"],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| binary(builder, op, ["frem"; 3])),
    },
    OpDef {
        name: "cir.add.overflow",
        doc: "The sum in the result's type, and whether the exact one does not fit that.",
        shape: "(lhs: int, rhs: =lhs) -> (result: int, overflow: bool)",
        spellings: &[
            "cir.add.overflow %lhs, %rhs : !lhs=rhs -> !result {...}",
            "cir.binop.overflow(add, %lhs, %rhs) : !lhs=rhs, (!result, !overflow) {...}",
        ],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| checked(builder, op, "add")),
    },
    OpDef {
        name: "cir.sub.overflow",
        doc: "The difference in the result's type, and whether the exact one does not fit that.",
        shape: "(lhs: int, rhs: =lhs) -> (result: int, overflow: bool)",
        spellings: &[
            "cir.sub.overflow %lhs, %rhs : !lhs=rhs -> !result {...}",
            "cir.binop.overflow(sub, %lhs, %rhs) : !lhs=rhs, (!result, !overflow) {...}",
        ],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| checked(builder, op, "sub")),
    },
    OpDef {
        name: "cir.mul.overflow",
        doc: "The product in the result's type, and whether the exact one does not fit that.",
        shape: "(lhs: int, rhs: =lhs) -> (result: int, overflow: bool)",
        spellings: &[
            "cir.mul.overflow %lhs, %rhs : !lhs=rhs -> !result {...}",
            "cir.binop.overflow(mul, %lhs, %rhs) : !lhs=rhs, (!result, !overflow) {...}",
        ],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| checked(builder, op, "mul")),
    },
    OpDef {
        name: "cir.inc",
        doc: "One more.",
        shape: "(input: ints | floats | complex) -> (result: =input)",
        spellings: &[
            "cir.inc ?nsw=no_signed_wrap %input : !input {...}",
            "cir.unary(inc, %input) ?nsw=no_signed_wrap : !input, !result {...}",
        ],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| add_one(builder, op, 1)),
    },
    OpDef {
        name: "cir.dec",
        doc: "One less.",
        shape: "(input: ints | floats | complex) -> (result: =input)",
        spellings: &[
            "cir.dec ?nsw=no_signed_wrap %input : !input {...}",
            "cir.unary(dec, %input) ?nsw=no_signed_wrap : !input, !result {...}",
        ],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| add_one(builder, op, -1)),
    },
    OpDef {
        name: "cir.minus",
        doc: "The negative.",
        shape: "(input: ints | floats | complex) -> (result: =input)",
        spellings: &[
            "cir.minus ?nsw=no_signed_wrap %input : !input {...}",
            "cir.unary(minus, %input) ?nsw=no_signed_wrap : !input, !result {...}",
        ],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(lower_minus),
    },
    OpDef {
        name: "cir.plus",
        doc: "The value itself.",
        shape: "(input: ints | floats | complex | bool | pointer) -> (result: =input)",
        spellings: &["cir.unary(plus, %input) ?nsw=no_signed_wrap : !input, !result {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, _| builder.operand("input").and_then(|it| builder.result(it))),
    },
    OpDef {
        name: "cir.not",
        doc: "The complement, or of a complex number the conjugate.",
        shape: "(input: ints | bools | complex) -> (result: =input)",
        spellings: &[
            "cir.not %input : !input {...}",
            "cir.unary(not, %input) : !input, !result {...}",
        ],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(lower_not),
    },
    OpDef {
        name: "cir.fneg",
        doc: "A float with its sign flipped.",
        shape: "(input: floats) -> (result: =input)",
        spellings: &["cir.fneg %input : !input {...}"],
        properties: &["fastmath: any"],
        verify: shape_suffices,
        lower: Lower::With(lower_minus),
    },
    OpDef {
        name: "cir.shift",
        doc: "A value shifted. To the right, a signed one keeps its sign.",
        shape: "(value: ints, amount: ints) -> (result: =value)",
        spellings: &[
            "cir.shift(&[left=isShiftleft|right], %value : !value, %amount : !amount) -> !result {...}",
            "cir.binop(&[shl=isShiftleft|shr], %value, %amount) : !value {...}",
        ],
        properties: &[],
        verify: check_shift,
        lower: Lower::With(lower_shift),
    },
    OpDef {
        name: "cir.cmp",
        doc: "A comparison.",
        shape: "(lhs: int | float | bool | pointer | vptr | complex | data_member | method, rhs: =lhs) -> (result: bool)",
        spellings: &[
            "cir.cmp $kind#cmp(lt|le|gt|ge|eq|ne|one|uno) %lhs, %rhs : !lhs=rhs {...}",
            "cir.cmp($kind#cmp(lt|le|gt|ge|eq|ne|fone|funo), %lhs, %rhs) : !lhs=rhs, !result {...}",
        ],
        properties: &["fastmath: any"],
        verify: check_compare,
        lower: Lower::With(lower_compare),
    },
    OpDef {
        name: "cir.select",
        doc: "One of two values, both already computed.",
        shape: "(condition: bools, true_value, false_value: =true_value) -> (result: =true_value)",
        spellings: &[
            "cir.select if %condition then %true_value else %false_value : (!condition, !true_value, !false_value) -> !result {...}",
        ],
        properties: &[],
        verify: check_select,
        lower: Lower::With(lower_select),
    },
];

fn lower_const<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match op.result() {
        // Left until it is used, since storing it needs no temporary.
        result
            if builder.env.context.types.is_aggregate(result.ty) && result.constant().is_some() =>
        {
            Ok(())
        }
        result => {
            let value = builder.constant_value(op.attr("value").expect("required"), result.ty)?;
            builder.result(value)
        }
    }
}

fn wrap_flags(op: OpRef<'_>) -> Flags {
    let flags = [("no_signed_wrap", Flags::NSW), ("no_unsigned_wrap", Flags::NUW)];
    flags.into_iter().filter(|(name, _)| op.flag(name)).map(|(_, flag)| flag).collect()
}

fn check_flags(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let (wraps, saturates) = (!wrap_flags(op).is_empty(), op.flag("saturated"));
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
    if complex::gives_complex(op) {
        return complex::by_parts(builder, op, [unsigned, float]);
    }
    let (lhs, rhs, ty) = (builder.operand("lhs")?, builder.operand("rhs")?, op.result().ty);
    let (opcode, sign) = match (builder.is_float(ty), builder.is_signed(ty)) {
        (true, _) => (float, ""),
        (_, true) => (signed, "s"),
        (_, false) => (unsigned, "u"),
    };
    let saturating = op.flag("saturated").then(|| format!("llvm.{sign}{opcode}.sat"));
    let result = match saturating.as_deref().or(Some(opcode).filter(|it| it.starts_with("llvm."))) {
        Some(intrinsic) => {
            builder.intrinsic(intrinsic, &[builder.type_of(lhs)], &[lhs, rhs], builder.type_of(lhs))
        }
        None => builder.flagged(opcode, wrap_flags(op), lhs, rhs),
    };
    builder.result(result)
}

/// Works in a type that holds both the operands and the result, as `__builtin_add_overflow` does.
fn checked<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, operation: &str) -> Result<()> {
    let (input, output) = (op.operand("lhs").ty, op.result().ty);
    let signed = builder.is_signed(input) || builder.is_signed(output);
    let types = &builder.env.context.types;
    let room = |ty| types.int_bits(ty).unwrap_or(0) + u32::from(signed && !types.is_signed(ty));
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

fn add_one<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, one: i8) -> Result<()> {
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
        builder.flagged("add", wrap_flags(op), input, one)
    };
    builder.result(result)
}

fn lower_minus<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    if complex::gives_complex(op) {
        return complex::unary(builder, op, complex::Unary::Negate);
    }
    let (input, ty) = (builder.operand("input")?, builder.result_type()?);
    let result = if builder.is_float(op.result().ty) {
        builder.inst(Op::Unary("fneg"), &[input], ty)
    } else {
        let zero = builder.zero(ty);
        builder.flagged("sub", wrap_flags(op), zero, input)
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

fn lanes(checker: &Checker<'_>, value: ValueRef<'_>) -> Option<u64> {
    match checker.context[value.ty] {
        Type::Vector { length, .. } => Some(length),
        _ => None,
    }
}

/// Requires `value` to be a vector as long as `model`, or a scalar if that is one.
pub fn require_same_lanes(
    checker: &Checker<'_>,
    value: ValueRef<'_>,
    model: ValueRef<'_>,
) -> Result<()> {
    match lanes(checker, model) {
        expected if expected == lanes(checker, value) => Ok(()),
        Some(length) => Err(checker.wrong_type(
            value,
            "vector length mismatch",
            &format!("a vector of {length} elements"),
        )),
        None => Err(checker.wrong_type(value, "vector length mismatch", "a scalar")),
    }
}

fn check_shift(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    require_same_lanes(checker, op.operand("amount"), op.operand("value"))
}

fn lower_shift<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (value, amount) = (builder.operand("value")?, builder.operand("amount")?);
    let amount = builder.resize(amount, builder.type_of(value), false);
    let opcode = match (op.flag("isShiftleft"), builder.is_signed(op.result().ty)) {
        (true, _) => "shl",
        (_, true) => "ashr",
        (_, false) => "lshr",
    };
    let result = builder.binary(opcode, value, amount);
    builder.result(result)
}

/// LLVM's predicate for a kind of comparison on values of `ty`, if it has a meaning there.
pub fn predicate(types: &crate::ir::Types, kind: &str, ty: TypeId) -> Option<&'static str> {
    let [signed, unsigned, float] = match kind {
        "eq" => ["eq", "eq", "oeq"],
        "ne" => ["ne", "ne", "une"],
        "lt" => ["slt", "ult", "olt"],
        "le" => ["sle", "ule", "ole"],
        "gt" => ["sgt", "ugt", "ogt"],
        "ge" => ["sge", "uge", "oge"],
        "one" | "fone" => ["", "", "one"],
        _ => ["", "", "uno"],
    };
    let chosen = if types.is_float(ty) {
        float
    } else if types.is_signed(ty) {
        signed
    } else {
        unsigned
    };
    Some(chosen).filter(|it| !it.is_empty())
}

fn check_compare(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let (kind, lhs, types) =
        (op.keyword("kind").expect("required"), op.operand("lhs"), &checker.context.types);
    let has_no_order =
        matches!(types[lhs.ty], Type::Complex(_) | Type::DataMember { .. } | Type::Method { .. });
    if has_no_order && !matches!(kind, "eq" | "ne")
        || !has_no_order && predicate(types, kind, lhs.ty).is_none()
    {
        let message =
            format!("`{kind}` cannot compare values of type `{}`", checker.context.show(lhs.ty));
        return Err(Diagnostic::new(Code::TypeMismatch, op.attr_span("kind"), message));
    }
    Ok(())
}

fn lower_compare<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (kind, ty, types) =
        (op.keyword("kind").expect("required"), op.operand("lhs").ty, &builder.env.context.types);
    let (lhs, rhs) = (builder.operand("lhs")?, builder.operand("rhs")?);
    let predicate = predicate(types, kind, types.element(ty).unwrap_or(ty)).expect("verified");
    if !matches!(types[ty], Type::Complex(_) | Type::Method { .. }) {
        let result = builder.compare(predicate, lhs, rhs);
        return builder.result(result);
    }
    let (both, either) = if kind == "eq" { ("and", "or") } else { ("or", "and") };
    let fields = [0, 1].map(|index| [builder.extract(lhs, index), builder.extract(rhs, index)]);
    let [first, mut second] = fields.map(|[lhs, rhs]| builder.compare(predicate, lhs, rhs));
    if let Type::Method { .. } = types[ty] {
        // Null pointers to methods are equal whatever their adjustments.
        let mut content = fields[0][0];
        if builder.env.target.marks_virtual_in_adjustment() {
            let adjustments = builder.binary("or", fields[1][0], fields[1][1]);
            let is_virtual = builder.with_constant("and", adjustments, 1);
            content = builder.binary("or", content, is_virtual);
        }
        let zero = builder.zero(builder.type_of(content));
        let is_null = builder.compare(predicate, content, zero);
        second = builder.binary(either, is_null, second);
    }
    let result = builder.binary(both, first, second);
    builder.result(result)
}

fn check_select(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    match op.operand("condition") {
        condition if condition.ty == TypeId::BOOL => Ok(()),
        condition => require_same_lanes(checker, condition, op.result()),
    }
}

fn lower_select<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let operands = builder.values(op.operands())?;
    let result = builder.select(operands[0], operands[1], operands[2]);
    builder.result(result)
}
