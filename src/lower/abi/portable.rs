//! The targets whose rules for records are not implemented. Their scalars are.

use super::passing::Pass;
use super::vocabulary::Abi;
use crate::ir::{FloatFormat, Type, TypeId};
use crate::target::Arch;

pub(super) fn argument(abi: Abi, ty: TypeId) -> Result<Pass, String> {
    match abi.env.target.arch {
        _ if is_direct(abi, ty)? => abi.direct(ty),
        Arch::PowerPc | Arch::PowerPc64 | Arch::Wasm64 => abi.on_stack(ty, abi.layout(ty)?.align),
        _ => abi.by_reference(ty),
    }
}

pub(super) fn result(abi: Abi, ty: TypeId) -> Result<Pass, String> {
    if is_direct(abi, ty)? { abi.direct(ty) } else { abi.returned_in_memory(ty) }
}

/// Whether `ty` is passed as itself rather than in memory.
fn is_direct(abi: Abi, ty: TypeId) -> Result<bool, String> {
    let arch = abi.env.target.arch;
    let unsupported = |what: &str| {
        let target = abi.target_name();
        Err(format!(
            "passing {what} `{}` by value is not implemented for {target}",
            abi.env.context.show(ty)
        ))
    };
    match abi.env.context[ty] {
        Type::Int { bits: ..=64, .. } => Ok(true),
        Type::Int { bits, bit_precise, .. } => match arch {
            Arch::Other => unsupported("the wide integer"),
            Arch::X86 | Arch::PowerPc => Ok(bits == 128 && !bit_precise),
            Arch::RiscV32 | Arch::SystemZ => Ok(false),
            _ => Ok(bits <= 128),
        },
        Type::Float(FloatFormat::Quad) | Type::LongDouble(FloatFormat::Quad) => {
            Ok(!matches!(arch, Arch::SystemZ | Arch::X86))
        }
        Type::Vector { length, .. } => match arch {
            Arch::Wasm64 => Ok(true),
            Arch::X86_64 | Arch::AArch64 | Arch::PowerPc64
                if abi.layout(ty)?.size == 16 && length > 1 && length.is_power_of_two() =>
            {
                Ok(true)
            }
            _ => unsupported("the vector"),
        },
        _ if abi.is_composite(ty) => unsupported("the aggregate"),
        _ => Ok(true),
    }
}
