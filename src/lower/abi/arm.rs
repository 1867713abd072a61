//! AAPCS, the convention of 32-bit ARM, with soft and with hard float. LLVM counts the registers.

use super::features;
use super::homogeneous::Homogeneous;
use super::passing::{Pass, Passing, Site, coerced};
use super::vocabulary::Abi;
use crate::ir::{FloatFormat, Type, TypeId};
use crate::llvm::{Param, ParamAttr, Ty};
use crate::target::Layout;

pub(super) fn classify(abi: Abi, site: &Site) -> Result<Passing, String> {
    // A variadic function uses no float register, even for its declared parameters.
    let is_hard = abi.env.target.says("eabihf") && !site.variadic;
    abi.one_by_one(site, |abi, ty| argument(abi, ty, is_hard), |abi, ty| result(abi, ty, is_hard))
}

pub(super) fn argument(abi: Abi, ty: TypeId, is_hard: bool) -> Result<Pass, String> {
    match abi.env.context[ty] {
        _ if abi.is_wider_than(ty, 64) => return abi.on_stack(ty, abi.layout(ty)?.align),
        Type::Vector { length, .. } if !is_legal_vector(abi, ty, length)? => {
            return as_words(abi, ty)?.map_or_else(|| abi.by_reference(ty), |it| Ok(coerced(it)));
        }
        _ if !abi.is_composite(ty) => return abi.direct(ty),
        _ => {}
    }
    let Layout { size, align } = room(abi, ty)?;
    if abi.has_identity(ty) {
        return abi.by_reference(ty);
    }
    if size == 0 || abi.is_empty(ty) {
        return Ok(if size > 0 && abi.table().cxx { coerced(Ty::I8) } else { Pass::Ignore });
    }
    if let Some(all) = abi.facts(ty).homogeneous.filter(|_| is_hard) {
        let registers = registers(abi, all)?;
        let ty = match registers.iter().all(|it| *it == registers[0]) {
            true => Ty::array(all.count, registers[0].clone()),
            false => Ty::tuple(registers),
        };
        let is_raised = align > abi.layout(all.base)?.align;
        let attrs = Vec::from_iter(is_raised.then_some(ParamAttr::Number("alignstack", align)));
        return Ok(coerced(Param { ty, attrs }));
    }
    match size {
        65.. => abi.on_stack(ty, align),
        _ => Ok(coerced(Ty::array(size.div_ceil(align), Ty::Int(align as u32 * 8)))),
    }
}

/// What an argument takes of the core registers and the stack.
pub(super) fn room(abi: Abi, ty: TypeId) -> Result<Layout, String> {
    let size = abi.layout(ty)?.size;
    Ok(match abi.is_empty(ty) {
        true => Layout { size: size.min(1), align: 4 },
        false => Layout { size, align: abi.facts(ty).member_align.clamp(4, 8) },
    })
}

fn result(abi: Abi, ty: TypeId, is_hard: bool) -> Result<Pass, String> {
    match abi.env.context[ty] {
        _ if abi.is_wider_than(ty, 64) => return abi.returned_in_memory(ty),
        Type::Vector { .. } => {
            return match as_words(abi, ty)? {
                None => abi.returned_in_memory(ty),
                Some(words) if has_unusable_lanes(abi, ty, FloatFormat::Half) => Ok(coerced(words)),
                Some(_) => abi.direct(ty),
            };
        }
        _ if !abi.is_composite(ty) => return abi.direct(ty),
        _ => {}
    }
    let size = abi.layout(ty)?.size;
    if abi.has_identity(ty) {
        return abi.returned_in_memory(ty);
    }
    if size == 0 || abi.is_empty(ty) {
        return Ok(Pass::Ignore);
    }
    if let Some(all) = abi.facts(ty).homogeneous.filter(|_| is_hard) {
        return Ok(all.in_pieces(registers(abi, all)?));
    }
    match size {
        5.. => abi.returned_in_memory(ty),
        // A record starts at the top of a big-endian register, where a narrow integer does not.
        _ if abi.env.target.big_endian() => Ok(coerced(Ty::I32)),
        _ => Ok(coerced(Ty::Int(size.next_power_of_two() as u32 * 8))),
    }
}

/// The members keep their own types: without NEON, LLVM places a vector lane by lane.
fn registers(abi: Abi, all: Homogeneous) -> Result<Vec<Ty>, String> {
    let formats = [FloatFormat::Half, FloatFormat::BFloat];
    let is_unusable = |ty| formats.iter().any(|format| has_unusable_lanes(abi, ty, *format));
    let words = if all.members().any(is_unusable) { as_words(abi, all.base)? } else { None };
    all.members().map(|ty| words.clone().map_or_else(|| abi.env.types.value(ty), Ok)).collect()
}

/// Whether `ty` has lanes of this 16-bit format, and the processor no arithmetic for them.
fn has_unusable_lanes(abi: Abi, ty: TypeId, format: FloatFormat) -> bool {
    let types = &abi.env.context.types;
    types.float_format(types.lane(ty)) == Some(format)
        && features::of_module(abi.env, "fullfp16") != Some(true)
}

/// Whether a vector is an argument as it is. Android keeps the rule of an old clang.
fn is_legal_vector(abi: Abi, ty: TypeId, length: u64) -> Result<bool, String> {
    let has_shape = match abi.env.target.says("android") {
        true => length.is_power_of_two() || length == 3,
        false => length.is_power_of_two() && abi.layout(ty)?.size > 4,
    };
    Ok(has_shape && !has_unusable_lanes(abi, ty, FloatFormat::Half))
}

/// A vector as 32-bit integers, if one register holds it.
fn as_words(abi: Abi, ty: TypeId) -> Result<Option<Ty>, String> {
    Ok(match abi.layout(ty)?.size {
        ..=4 => Some(Ty::I32),
        size @ ..=16 => Some(Ty::vector(size / 4, Ty::I32)),
        _ => None,
    })
}
