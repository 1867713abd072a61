//! Lowers complex numbers, as pairs.

use super::prelude::*;
use super::shared::{like_first, pass_on};
use crate::dialect::rows::complex::FamilyOp;
use crate::dialect::words::ComplexRange;
use crate::ir::{FloatFormat, Signature, ValueRef};
use crate::llvm::FunctionAttr;
use crate::lower::{CallSite, Convention, Unwind};
use crate::target::Arch;

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::ComplexCreate => lower_create(builder),
        FamilyOp::ComplexReal => {
            parts(builder, op.operand("operand")).and_then(|[real, _]| builder.result(real))
        }
        FamilyOp::ComplexImag => {
            parts(builder, op.operand("operand")).and_then(|[_, imag]| builder.result(imag))
        }
        FamilyOp::ComplexRealPtr => pass_on(builder, op),
        FamilyOp::ComplexImagPtr => lower_imag_ptr(builder, op),
        FamilyOp::ComplexConj => unary(builder, op, Unary::Conjugate),
        FamilyOp::ComplexAdd | FamilyOp::ComplexFAdd => by_parts(builder, op, ADD),
        FamilyOp::ComplexSub | FamilyOp::ComplexFSub => by_parts(builder, op, SUB),
        FamilyOp::ComplexMul | FamilyOp::ComplexFMul => multiply(builder, op),
        FamilyOp::ComplexDiv | FamilyOp::ComplexFDiv => divide(builder, op),
    }
}

fn lower_create(builder: &mut Builder<'_>) -> Result<()> {
    let parts = [builder.operand("real")?, builder.operand("imag")?];
    finish(builder, parts)
}

fn lower_imag_ptr<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (whole, part) =
        (builder.operand("operand")?, builder.layout(builder.pointee(op.result()))?);
    let address = builder.offset(whole, part.size);
    builder.result(address)
}

/// The real and the imaginary part.
type Parts = [Val; 2];

/// The instruction for integers, and that for floats.
type Opcodes = [&'static str; 2];

const ADD: Opcodes = ["add", "fadd"];

const SUB: Opcodes = ["sub", "fsub"];

const MUL: Opcodes = ["mul", "fmul"];

/// Whether an op gives a complex number.
pub fn gives_complex(op: OpRef<'_>) -> bool {
    matches!(op.context[op.result().ty], Type::Complex(_))
}

fn parts<'m>(builder: &mut Builder<'m>, value: ValueRef<'m>) -> Result<Parts> {
    let lowered = builder.value(value)?;
    Ok(match builder.env.context[value.ty] {
        Type::Complex(_) => [0, 1].map(|index| builder.extract(lowered, index)),
        _ => [lowered, builder.zero(builder.type_of(lowered))],
    })
}

fn finish(builder: &mut Builder<'_>, parts: Parts) -> Result<()> {
    builder.result_type()?;
    let result = builder.tuple(&parts);
    builder.result(result)
}

fn apply(builder: &mut Builder<'_>, [int, float]: Opcodes, lhs: Val, rhs: Val) -> Val {
    let opcode = if let Ty::Float(_) = builder.type_of(lhs) { float } else { int };
    builder.binary(opcode, lhs, rhs)
}

/// `a * b + c * d` or `a * b - c * d`
fn products(
    builder: &mut Builder<'_>,
    [a, b]: [Val; 2],
    combine: Opcodes,
    [c, d]: [Val; 2],
) -> Val {
    let (first, second) = (apply(builder, MUL, a, b), apply(builder, MUL, c, d));
    apply(builder, combine, first, second)
}

#[derive(Clone, Copy)]
pub enum Unary {
    Negate,
    Conjugate,
    /// Adds 1 or -1.
    Step(i8),
}

pub fn unary<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, kind: Unary) -> Result<()> {
    let [real, imag] = parts(builder, op.operands().next().expect("the shape has an operand"))?;
    let ty = builder.type_of(real);
    let negate = |builder: &mut Builder<'m>, part| match ty {
        Ty::Float(_) => builder.inst(Op::Unary("fneg"), &[part], ty.clone()),
        _ => builder.with_constant("mul", part, -1),
    };
    let result = match kind {
        Unary::Negate => [negate(builder, real), negate(builder, imag)],
        Unary::Conjugate => [real, negate(builder, imag)],
        Unary::Step(step) => {
            let step = builder.int(Ty::I8, step);
            let step = match ty {
                Ty::Float(_) => builder.cast("sitofp", step, ty),
                _ => builder.resize(step, ty, true),
            };
            [apply(builder, ADD, real, step), imag]
        }
    };
    finish(builder, result)
}

fn operands<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<(Parts, Parts)> {
    Ok((parts(builder, op.operand("lhs"))?, parts(builder, op.operand("rhs"))?))
}

fn by_parts<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, opcodes: Opcodes) -> Result<()> {
    let (lhs, rhs) = operands(builder, op)?;
    let result = [0, 1].map(|index| apply(builder, opcodes, lhs[index], rhs[index]));
    finish(builder, result)
}

/// Whether infinities must come out as Annex G of the C standard says.
fn is_full_range(op: OpRef<'_>) -> bool {
    matches!(op.get(key::COMPLEX_RANGE), None | Some(ComplexRange::Full | ComplexRange::None))
}

fn multiply<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let ([a, b], [c, d]) = operands(builder, op)?;
    // A product is the same in every range but the full one.
    op.dismiss(&[key::PROMOTED.any()]);
    let product = [products(builder, [a, c], SUB, [b, d]), products(builder, [a, d], ADD, [b, c])];
    if !is_full_range(op) || !matches!(builder.type_of(a), Ty::Float(_)) {
        return finish(builder, product);
    }
    // Only a result that is all NaN can have lost an infinity.
    let [real_is_nan, imag_is_nan] = product.map(|part| builder.compare("uno", part, part));
    let (is_lost, product) =
        (builder.binary("and", real_is_nan, imag_is_nan), builder.tuple(&product));
    let (recover, done) = (builder.new_block(), builder.new_block());
    let result = builder.add_argument(done, builder.result_type()?);
    let keep = builder.aside(|builder| builder.br(done, &[product]));
    builder.cond_br(is_lost, recover, keep);
    builder.start(recover);
    let recovered = call_runtime(builder, op, "mul", [a, b, c, d])?;
    builder.br(done, &[recovered]);
    builder.start(done);
    builder.result(result)
}

fn divide<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (lhs @ [a, b], rhs @ [c, d]) = operands(builder, op)?;
    let (range, is_promoted) = (op.get(key::COMPLEX_RANGE), op.has(key::PROMOTED));
    let Ty::Float(format) = builder.type_of(a) else {
        let signed =
            op.context.types.element(op.result().ty).is_some_and(|it| builder.is_signed(it));
        let quotient = plain_quotient(builder, lhs, rhs, if signed { "sdiv" } else { "udiv" });
        return finish(builder, quotient);
    };
    if is_full_range(op) {
        let quotient = call_runtime(builder, op, "div", [a, b, c, d])?;
        return builder.result(quotient);
    }
    let wider = match format {
        FloatFormat::Half => Some(FloatFormat::Single),
        FloatFormat::BFloat | FloatFormat::Single => Some(FloatFormat::Double),
        FloatFormat::Double if matches!(builder.env.target.arch, Arch::X86_64 | Arch::X86) => {
            Some(FloatFormat::X87)
        }
        _ => None,
    };
    let quotient = match (range, is_promoted, wider) {
        (Some(ComplexRange::Basic), ..) | (Some(ComplexRange::Promoted), true, _) => {
            plain_quotient(builder, lhs, rhs, "fdiv")
        }
        (Some(ComplexRange::Promoted), _, Some(wider)) => {
            let [lhs, rhs] =
                [lhs, rhs].map(|parts| parts.map(|it| builder.cast("fpext", it, Ty::Float(wider))));
            plain_quotient(builder, lhs, rhs, "fdiv")
                .map(|it| builder.cast("fptrunc", it, Ty::Float(format)))
        }
        _ => scaled_quotient(builder, lhs, rhs),
    };
    finish(builder, quotient)
}

fn plain_quotient(
    builder: &mut Builder<'_>,
    [a, b]: Parts,
    [c, d]: Parts,
    divide: &'static str,
) -> Parts {
    let norm = products(builder, [c, c], ADD, [d, d]);
    let scaled = [products(builder, [a, c], ADD, [b, d]), products(builder, [b, c], SUB, [a, d])];
    scaled.map(|part| builder.binary(divide, part, norm))
}

/// Smith's method, which divides through by the divisor's larger part so that nothing overflows.
fn scaled_quotient(builder: &mut Builder<'_>, [a, b]: Parts, [c, d]: Parts) -> Parts {
    let [real_size, imag_size] = [c, d].map(|part| like_first(builder, "llvm.fabs", &[part]));
    let real_is_larger = builder.compare("ugt", real_size, imag_size);
    let mut ordered = |x, y| [(x, y), (y, x)].map(|(x, y)| builder.select(real_is_larger, x, y));
    let ([large, small], [first, second]) = (ordered(c, d), ordered(a, b));
    let ratio = builder.binary("fdiv", small, large);
    let [small, first_scaled, second_scaled] =
        [small, first, second].map(|it| builder.binary("fmul", it, ratio));
    let norm = builder.binary("fadd", large, small);
    let real = builder.binary("fadd", first, second_scaled);
    let [one_way, other_way] =
        [(second, first_scaled), (first_scaled, second)].map(|(x, y)| builder.binary("fsub", x, y));
    let imag = builder.select(real_is_larger, one_way, other_way);
    [real, imag].map(|part| builder.binary("fdiv", part, norm))
}

/// Calls `__muldc3` or one of its relatives, which give their result as the target's ABI says.
fn call_runtime<'m>(
    builder: &mut Builder<'m>,
    op: OpRef<'m>,
    operation: &str,
    arguments: [Val; 4],
) -> Result<Val> {
    let (types, result) = (&op.context.types, op.result().ty);
    let part = types.element(result).expect("the shape wants a complex number");
    let is_power_pc = matches!(builder.env.target.arch, Arch::PowerPc64 | Arch::PowerPc);
    let letter = match types.float_format(part) {
        Some(FloatFormat::Half) => 'h',
        Some(FloatFormat::Single) => 's',
        Some(FloatFormat::Double) => 'd',
        Some(FloatFormat::X87) => 'x',
        Some(FloatFormat::Quad) if is_power_pc => 'k',
        Some(FloatFormat::Quad) => 't',
        _ => return Err(builder.unsupported("the C runtime has no routine for its type")),
    };
    let signature = Signature { params: [part; 4].into(), result, variadic: false };
    let convention =
        Convention::of_routine(builder.env, signature).map_err(|why| builder.unsupported(why))?;
    let name = builder.declare(&format!("__{operation}{letter}c3"), &convention.prototype);
    let site = CallSite {
        callee: builder.address_of(&name),
        convention: &convention,
        attrs: vec![FunctionAttr::Flag("nounwind")],
        unwind: Unwind::Never,
        result: None,
    };
    Ok(builder.call(site, &arguments)?.expect("the routine gives a value"))
}
