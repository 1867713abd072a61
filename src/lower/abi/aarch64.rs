//! AAPCS64 and Apple's variant of it. LLVM counts the registers here: it keeps the parts of an
//! array argument together.

use super::convention::Convention;
use super::features;
use super::homogeneous::Homogeneous;
use super::passing::{Pass, Passing, Site, coerced};
use super::vocabulary::Abi;
use crate::ir::{Type, TypeId};
use crate::llvm::{Param, ParamAttr, Ty};

/// The type of one register. A vector of three fills it as a vector of four.
fn register(abi: Abi, parts: Homogeneous) -> Result<Ty, String> {
    Ok(match abi.env.types.memory(parts.base)? {
        Ty::Vector(vector) => Ty::vector(vector.0.next_power_of_two(), vector.1.clone()),
        float => float,
    })
}

pub(super) fn classify(abi: Abi, site: &Site) -> Result<Passing, String> {
    let passing = abi.one_by_one(site, argument, result)?;
    let has_floats = |ty: TypeId| match abi.env.context[ty] {
        Type::Float(_) | Type::LongDouble(_) | Type::Vector { .. } => true,
        _ => abi.is_composite(ty) && abi.facts(ty).homogeneous.is_some(),
    };
    if site.callee.or(site.caller).is_some_and(features::lacks_float_registers)
        && let Some(ty) = site.args.iter().chain([&site.result]).find(|ty| has_floats(**ty))
    {
        let name = abi.env.context.show(*ty);
        return Err(format!("passing `{name}` without `fp-armv8` is not implemented"));
    }
    // Apple aligns a record of two words on the stack, which the first four arguments never reach.
    for &ty in site.args.iter().skip(site.fixed.min(4)).filter(|ty| abi.is_composite(**ty)) {
        let [least, most] = abi.facts(ty).alignment.of_slot();
        let is_words = abi.layout(ty)?.size == 16 && !has_floats(ty) && !abi.has_identity(ty);
        if abi.convention == Convention::Apple && least != most && is_words {
            return abi.unsure_of_alignment(ty);
        }
    }
    Ok(passing)
}

pub(super) fn argument(abi: Abi, ty: TypeId) -> Result<Pass, String> {
    match abi.env.context[ty] {
        Type::Int { bits: 129.., .. } => return abi.by_reference(ty),
        Type::Vector { length, .. } => return vector_argument(abi, ty, length),
        _ if !abi.is_composite(ty) => return abi.direct(ty),
        _ => {}
    }
    let (layout, facts) = (abi.layout(ty)?, abi.facts(ty));
    let apple = abi.convention == Convention::Apple;
    if abi.has_identity(ty) {
        return abi.by_reference(ty);
    }
    if layout.size == 0 || facts.empty && (apple || !abi.table().cxx) {
        return Ok(Pass::Ignore);
    }
    let align = if apple { layout.align } else { facts.member_align };
    let slot = if align < 16 { 8 } else { 16 };
    if let Some(all) = facts.homogeneous {
        let attrs = if apple { Vec::new() } else { vec![ParamAttr::Number("alignstack", slot)] };
        return Ok(coerced(Param { ty: Ty::array(all.count, register(abi, all)?), attrs }));
    }
    let word = if facts.only_pointers { Ty::PTR } else { Ty::I64 };
    Ok(match layout.size {
        17.. => return abi.by_reference(ty),
        _ if slot == 16 => coerced(Ty::Int(128)),
        9.. => coerced(Ty::array(2, word)),
        _ => coerced(word),
    })
}

fn vector_argument(abi: Abi, ty: TypeId, length: u64) -> Result<Pass, String> {
    match abi.layout(ty)?.size {
        8 if length.is_power_of_two() => abi.direct(ty),
        16 if length.is_power_of_two() && length > 1 => abi.direct(ty),
        ..=4 => Ok(coerced(Ty::I32)),
        size @ ..=16 => Ok(coerced(Ty::vector(size / 4, Ty::I32))),
        _ => abi.by_reference(ty),
    }
}

fn result(abi: Abi, ty: TypeId) -> Result<Pass, String> {
    match abi.env.context[ty] {
        Type::Int { bits: 129.., .. } => return abi.returned_in_memory(ty),
        Type::Vector { .. } if abi.layout(ty)?.size > 16 => return abi.returned_in_memory(ty),
        _ if !abi.is_composite(ty) => return abi.direct(ty),
        _ => {}
    }
    let (layout, facts) = (abi.layout(ty)?, abi.facts(ty));
    if abi.has_identity(ty) {
        return abi.returned_in_memory(ty);
    }
    if layout.size == 0 || facts.empty {
        return Ok(Pass::Ignore);
    }
    if let Some(all) = facts.homogeneous {
        return Ok(all.in_pieces(std::iter::repeat(register(abi, all)?)));
    }
    Ok(match layout.size {
        17.. => return abi.returned_in_memory(ty),
        9.. if layout.align >= 16 => coerced(Ty::Int(128)),
        9.. => coerced(Ty::array(2, Ty::I64)),
        // A record starts at the top of a big-endian register, where a narrow integer does not.
        _ if abi.env.target.big_endian() => coerced(Ty::I64),
        size => coerced(Ty::Int(size as u32 * 8)),
    })
}
