//! WebAssembly's basic C ABI. A record that is only one scalar is passed as that scalar, and any
//! other by address.

use super::passing::{Pass, coerced};
use super::vocabulary::Abi;
use crate::ir::{Type, TypeId};

pub(super) fn argument(abi: Abi, ty: TypeId) -> Result<Pass, String> {
    match as_value(abi, ty)? {
        Some(pass) => Ok(pass),
        None if abi.has_identity(ty) => abi.by_reference(ty),
        // The callee works on this copy, so it gets all the alignment that its type may have.
        None => abi.on_stack(ty, abi.facts(ty).alignment.range[1]),
    }
}

pub(super) fn result(abi: Abi, ty: TypeId) -> Result<Pass, String> {
    as_value(abi, ty)?.map_or_else(|| abi.returned_in_memory(ty), Ok)
}

/// `None` if it is in memory.
fn as_value(abi: Abi, ty: TypeId) -> Result<Option<Pass>, String> {
    if !abi.is_composite(ty) {
        return (!abi.is_wider_than(ty, 128)).then(|| abi.direct(ty)).transpose();
    }
    abi.layout(ty)?;
    Ok(match abi.facts(ty).scalars.single {
        _ if abi.has_identity(ty) => None,
        _ if abi.is_empty(ty) => Some(Pass::Ignore),
        Some(single) if single.is_unsure => return abi.unsure_of_bit_fields(ty),
        Some(single) => Some(coerced(abi.env.types.value(single.ty)?)),
        None => None,
    })
}

/// The scalar that travels for a value that is not in memory.
pub(super) fn carrier(abi: Abi, ty: TypeId) -> TypeId {
    abi.facts(ty).scalars.single.map_or(ty, |single| single.ty)
}

/// That of such a value among the variadic arguments, which LLVM lays out by its own types.
pub(super) fn alignment(abi: Abi, ty: TypeId) -> Result<u64, String> {
    let carrier = carrier(abi, ty);
    match abi.env.context[carrier] {
        Type::Int { bits, .. } => Ok(abi.env.target.llvm.int(bits.into()).align),
        _ => Ok(abi.layout(carrier)?.align),
    }
}
