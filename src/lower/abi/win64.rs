//! The convention of x86-64 Windows. Each argument takes one slot of eight bytes, and what does not
//! fit one is passed by address.

use super::passing::{Pass, coerced};
use super::vocabulary::Abi;
use crate::ir::{FloatFormat, Type, TypeId};
use crate::llvm::Ty;

pub(super) fn argument(abi: Abi, ty: TypeId) -> Result<Pass, String> {
    let is_method = matches!(abi.env.context[ty], Type::Method { .. });
    require_itanium(abi, ty, is_method || abi.has_identity(ty))?;
    in_slot(abi, ty)?.map_or_else(|| abi.by_reference(ty), Ok)
}

pub(super) fn result(abi: Abi, ty: TypeId) -> Result<Pass, String> {
    let is_class = abi.env.context.types.is_aggregate(ty) && abi.table().cxx;
    match abi.env.context[ty] {
        Type::Int { bits: 128, bit_precise: false, .. } | Type::Float(FloatFormat::Quad) => {
            Ok(coerced(Ty::vector(2, Ty::I64)))
        }
        // Microsoft's rule asks whether the class has constructors or private members, and whether
        // the function is a method. CIR says neither.
        _ => match require_itanium(abi, ty, is_class).and_then(|()| argument(abi, ty))? {
            Pass::Indirect(_) => abi.returned_in_memory(ty),
            pass => Ok(pass),
        },
    }
}

/// `None` if only its address fits.
fn in_slot(abi: Abi, ty: TypeId) -> Result<Option<Pass>, String> {
    let size = abi.layout(ty)?.size;
    Ok(match abi.env.context[ty] {
        // LLVM decides which vectors go by address.
        Type::Vector { .. } => Some(abi.direct(ty)?),
        _ if size > 8 => None,
        _ if !abi.is_composite(ty) => Some(abi.direct(ty)?),
        _ if !size.is_power_of_two() || abi.facts(ty).flexible || abi.has_identity(ty) => None,
        _ => Some(coerced(Ty::Int(size as u32 * 8))),
    })
}

fn require_itanium(abi: Abi, ty: TypeId, is_cxx: bool) -> Result<(), String> {
    match is_cxx && abi.env.target.is_microsoft() {
        true => Err(format!(
            "how `{}` is passed is up to Microsoft's C++ ABI, which circlet does not implement",
            abi.env.context.show(ty)
        )),
        false => Ok(()),
    }
}
