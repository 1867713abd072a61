//! The targets whose rules for records are not implemented. Their scalars are.

use super::passing::{Pass, coerced};
use super::vocabulary::Abi;
use crate::ir::{FloatFormat, Type, TypeId};
use crate::llvm::Ty;
use crate::target::{Arch, Os};

pub(super) fn argument(abi: Abi, ty: TypeId) -> Result<Pass, String> {
    match abi.env.target.arch {
        _ if is_direct(abi, ty)? => abi.direct(ty),
        Arch::Arm | Arch::PowerPc | Arch::PowerPc64 | Arch::Wasm32 | Arch::Wasm64 => {
            abi.on_stack(ty, abi.layout(ty)?.align)
        }
        _ => abi.by_reference(ty),
    }
}

pub(super) fn result(abi: Abi, ty: TypeId) -> Result<Pass, String> {
    match (abi.env.target.arch, &abi.env.context[ty]) {
        _ if is_direct(abi, ty)? => abi.direct(ty),
        (Arch::X86_64, Type::Int { bits: 128, bit_precise: false, .. }) => {
            Ok(coerced(Ty::vector(2, Ty::I64)))
        }
        _ => abi.returned_in_memory(ty),
    }
}

/// Whether `ty` is passed as itself rather than in memory.
fn is_direct(abi: Abi, ty: TypeId) -> Result<bool, String> {
    let (arch, os) = (abi.env.target.arch, abi.env.target.os);
    let win64 = (arch, os) == (Arch::X86_64, Os::Windows);
    let unsupported = |what: &str| {
        let target = abi.target_name();
        Err(format!(
            "passing {what} `{}` by value is not implemented for {target}, only for x86-64 \
             System V and for AArch64 outside Windows",
            abi.env.context.show(ty)
        ))
    };
    match abi.env.context[ty] {
        Type::Int { bits: ..=64, .. } => Ok(true),
        Type::Int { bits, bit_precise, .. } => match arch {
            Arch::Other => unsupported("the wide integer"),
            Arch::X86 | Arch::Arm | Arch::PowerPc => Ok(bits == 128 && !bit_precise),
            Arch::RiscV32 | Arch::SystemZ => Ok(false),
            _ => Ok(bits <= 128 && !win64),
        },
        Type::Float(format) | Type::LongDouble(format) => Ok(match format {
            FloatFormat::X87 => !win64,
            FloatFormat::Quad => !win64 && !matches!(arch, Arch::SystemZ | Arch::X86),
            _ => true,
        }),
        Type::Vector { length, .. } => match (arch, os) {
            (Arch::X86, Os::Windows) => unsupported("the vector"),
            (Arch::Wasm32 | Arch::Wasm64, _) => Ok(true),
            (Arch::X86 | Arch::X86_64 | Arch::Arm | Arch::AArch64 | Arch::PowerPc64, _)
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
