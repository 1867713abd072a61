//! The i386 System V ABI, where records are on the stack, and the BSDs' way to return small ones.

use super::passing::{Pass, coerced};
use super::vocabulary::Abi;
use crate::ir::{FloatFormat, Mark, Type, TypeId};
use crate::llvm::{Param, Ty};

pub(super) fn argument(abi: Abi, ty: TypeId) -> Result<Pass, String> {
    match abi.env.context[ty] {
        _ if abi.is_wider_than(ty, 64) || abi.has_identity(ty) => abi.by_reference(ty),
        Type::Vector { element, length } if is_mmx(abi, element, length) => Ok(coerced(Ty::I64)),
        _ if !abi.is_composite(ty) => abi.direct(ty),
        _ if abi.layout(ty).map(|_| abi.is_empty(ty))? => Ok(Pass::Ignore),
        _ => members(abi, ty).map_or_else(|| abi.on_stack(ty, 4), |it| Ok(Pass::Pieces(it))),
    }
}

fn is_mmx(abi: Abi, lane: TypeId, length: u64) -> bool {
    length > 1 && abi.env.context.types.int_bits(lane).map(|it| u64::from(it) * length) == Some(64)
}

/// The members of a small record, if as arguments they would lie just as the record does. That
/// form is the easier to optimise.
fn members(abi: Abi, ty: TypeId) -> Option<Vec<(u64, Param)>> {
    let (env, types) = (abi.env, &abi.env.context.types);
    let size = env.layouts.of(ty).map(|layout| layout.size).filter(|size| *size <= 16)?;
    let (mut pieces, mut end) = (Vec::new(), 0);
    let id = types.as_record(ty)?;
    for (member, offset) in
        types[id].body.as_ref()?.members.iter().zip(&env.layouts.record(id)?.offsets)
    {
        let (part, count) = match types[member.ty] {
            _ if *offset != end || member.mark.is_some_and(|it| it != Mark::Data) => return None,
            Type::Complex(part) => (part, 2),
            Type::Int { bits: 32 | 64, bit_precise: false, .. } | Type::Pointer { .. } => {
                (member.ty, 1)
            }
            _ => (types.float_format(member.ty).map(|_| member.ty)?, 1),
        };
        let step = env.layouts.of(part).map(|it| it.size).filter(|it| matches!(it, 4 | 8))?;
        for _ in 0..count {
            pieces.push((end, env.types.value(part).ok()?.into()));
            end += step;
        }
    }
    (end == size).then_some(pieces)
}

pub(super) fn result(abi: Abi, ty: TypeId) -> Result<Pass, String> {
    let (target, types) = (abi.env.target, &abi.env.context.types);
    if abi.is_wider_than(ty, 64) {
        return abi.returned_in_memory(ty);
    }
    if !abi.is_composite(ty) {
        return abi.direct(ty);
    }
    let (size, facts) = (abi.layout(ty)?.size, abi.facts(ty));
    let may_be_in_registers = match types[ty] {
        Type::Complex(part) if types.float_format(part) == Some(FloatFormat::Half) => {
            return Ok(coerced(Ty::vector(2, Ty::Float(FloatFormat::Half))));
        }
        Type::Complex(_) => true,
        _ => target.says("freebsd") || target.says("openbsd"),
    };
    if !may_be_in_registers || facts.flexible || abi.has_identity(ty) {
        return abi.returned_in_memory(ty);
    }
    let is_kept = |ty| types.float_format(ty).is_some() || types.pointee(ty).is_some();
    match facts.scalars.single {
        _ if facts.empty => Ok(Pass::Ignore),
        _ if !facts.scalars.is_register_sized => abi.returned_in_memory(ty),
        Some(single) if is_kept(single.ty) => Ok(coerced(abi.env.types.value(single.ty)?)),
        _ => Ok(coerced(Ty::Int(size as u32 * 8))),
    }
}

/// That of an argument on the stack. No record has more than a word's.
pub(super) fn alignment(abi: Abi, ty: TypeId) -> Result<u64, String> {
    let align = abi.layout(ty)?.align;
    Ok(if align >= 16 && !abi.is_composite(ty) { align } else { 4 })
}
