//! Lowers conversions.

use super::prelude::*;
use super::shared::require_itanium;
use crate::dialect::rows::cast::Class::{
    Bool, Float, FloatComplex, Int, IntComplex, MemberPointer, Pointer,
};
use crate::dialect::rows::cast::{Class, FamilyOp};
use crate::dialect::rows::shared::is_zero;
use crate::dialect::words::CastKind;
use crate::ir::FloatFormat;

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::Cast => lower_cast(builder, op),
    }
}

fn lower_cast<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (value, from, to) = (builder.operand("src")?, op.operand("src").ty, op.result().ty);
    let result = match op.get(key::CAST_KIND) {
        Some(CastKind::Bitcast) => reinterpret(builder, value, from, to)?,
        // As a constant, so that a step from it is seen to be one from null.
        Some(CastKind::IntToPointer) if is_zero(op.operand("src")) => {
            builder.zero(builder.result_type()?)
        }
        _ => convert(builder, value, from, to)?,
    };
    builder.result(result)
}

fn reinterpret(builder: &mut Builder<'_>, value: Val, from: TypeId, to: TypeId) -> Result<Val> {
    let bits = |ty: &Ty| {
        let lanes = if let Ty::Vector(vector) | Ty::Scalable(vector) = ty { vector.0 } else { 1 };
        let scales = matches!(ty, Ty::Scalable(_));
        match ty.lane() {
            Ty::Int(bits) => Some((scales, lanes * u64::from(*bits))),
            Ty::Float(format) => Some((scales, lanes * u64::from(format.bits()))),
            _ => None,
        }
    };
    let (source, target, types) =
        (builder.type_of(value), builder.ty(to)?, &builder.env.context.types);
    let is_aggregate = types.is_aggregate(from) || types.is_aggregate(to);
    if !is_aggregate
        && (source == target || bits(&source).is_some() && bits(&source) == bits(&target))
    {
        return Ok(builder.cast("bitcast", value, target));
    }
    let align = builder.alignment(from)?.max(builder.alignment(to)?);
    let memory = builder.alloca(builder.memory_type(from)?, align);
    builder.store(from, value, memory, builder.access(from)?)?;
    builder.load(to, memory, builder.access(to)?)
}

/// Converts as C does. The two types settle how.
fn convert(builder: &mut Builder<'_>, value: Val, from: TypeId, to: TypeId) -> Result<Val> {
    let (types, ty) = (&builder.env.context.types, builder.ty(to)?);
    let part = |ty| types.element(ty).unwrap_or(ty);
    Ok(match (Class::of(types, from), Class::of(types, to)) {
        (MemberPointer, _) => {
            require_itanium(builder)?;
            is_member_pointer_set(builder, value)
        }
        (IntComplex | FloatComplex, target) => {
            let real = builder.extract(value, 0);
            let real = convert(builder, real, part(from), part(to))?;
            if matches!(target, Int | Float) {
                return Ok(real);
            }
            let imaginary = builder.extract(value, 1);
            let imaginary = convert(builder, imaginary, part(from), part(to))?;
            if target == Bool {
                builder.binary("or", real, imaginary)
            } else {
                builder.tuple(&[real, imaginary])
            }
        }
        (_, IntComplex | FloatComplex) => {
            let real = convert(builder, value, from, part(to))?;
            let zero = builder.zero(builder.type_of(real));
            builder.tuple(&[real, zero])
        }
        (_, Bool) => builder.is_nonzero(value),
        (Int | Bool, Int) => builder.resize(value, ty, types.is_signed(from)),
        (Int | Bool, Float) => {
            builder.cast(if types.is_signed(from) { "sitofp" } else { "uitofp" }, value, ty)
        }
        (Float, Int) => {
            builder.cast(if types.is_signed(to) { "fptosi" } else { "fptoui" }, value, ty)
        }
        (Float, Float) => convert_float(builder, value, ty),
        (Int, Pointer) => {
            let Ty::Ptr(space) = *ty.lane() else { unreachable!("its class is pointer") };
            let address = ty.with_lane(Ty::Int(builder.env.target.pointer_bits(space)));
            let address = builder.resize(value, address, types.is_signed(from));
            builder.cast("inttoptr", address, ty)
        }
        (Pointer, Int) => builder.cast("ptrtoint", value, ty),
        _ => builder.cast("addrspacecast", value, ty),
    })
}

fn convert_float(builder: &mut Builder<'_>, mut value: Val, to: Ty) -> Val {
    let width = |ty: &Ty| if let Ty::Float(format) = ty.lane() { format.bits() } else { 0 };
    let mut from = builder.type_of(value);
    // The two 16-bit formats convert only through a wider one.
    if from != to && width(&from) == width(&to) {
        from = from.with_lane(Ty::Float(FloatFormat::Single));
        value = builder.cast("fpext", value, from.clone());
    }
    builder.cast(if width(&from) > width(&to) { "fptrunc" } else { "fpext" }, value, to)
}

fn is_member_pointer_set(builder: &mut Builder<'_>, value: Val) -> Val {
    let ty = builder.type_of(value);
    if let Ty::Int(_) = ty {
        let null = builder.int(ty, -1);
        return builder.compare("ne", value, null);
    }
    let mut content = builder.extract(value, 0);
    if builder.env.target.marks_virtual_in_adjustment() {
        let adjustment = builder.extract(value, 1);
        let is_virtual = builder.with_constant("and", adjustment, 1);
        content = builder.binary("or", content, is_virtual);
    }
    builder.is_nonzero(content)
}
