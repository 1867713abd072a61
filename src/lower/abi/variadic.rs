//! Where `va_arg` finds an argument, which follows from how a call passes it.

use super::passing::Pass;
use super::vocabulary::{Abi, Convention, beyond_doubt, passed_as};
use super::{aarch64, portable, x86_64};
use crate::ir::{Type, TypeId};
use crate::llvm::{Param, ParamAttr, Ty};
use crate::lower::Env;
use crate::target::{Arch, Layout, Os};

/// What a target's `va_list` is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VaList {
    SystemV,
    Aapcs64,
    /// Just a pointer to the next argument.
    Pointer,
}

/// The two places where a variadic argument may be.
#[derive(PartialEq)]
pub struct VaSlot {
    pub list: VaList,
    /// What is there is the argument's address.
    pub by_reference: bool,
    /// It is in these if they were all free. Empty if it is always on the stack.
    pub registers: Vec<SavedRegister>,
    /// The room that it takes on the stack.
    pub stack: Layout,
    /// How far into that room it starts.
    pub stack_skip: u64,
}

/// A register that holds `size` bytes of the argument, from `offset`, `skip` bytes into its slot.
#[derive(Clone, Copy, PartialEq)]
pub struct SavedRegister {
    pub is_vector: bool,
    pub offset: u64,
    pub size: u64,
    pub skip: u64,
}

/// `None` for an argument that takes no room.
pub fn va_slot(env: &Env, ty: TypeId) -> Result<Option<VaSlot>, String> {
    let ty = passed_as(env, ty)?;
    beyond_doubt(env, [ty].into_iter(), |abi| {
        let pass = match abi.convention {
            Convention::SystemV => x86_64::variadic_argument(abi, ty)?,
            Convention::Aapcs64 | Convention::Apple => aarch64::argument(abi, ty)?,
            Convention::Portable => portable::argument(abi, ty)?,
        };
        (pass != Pass::Ignore).then(|| slot(abi, ty, &pass)).transpose()
    })
}

fn slot(abi: Abi, ty: TypeId, pass: &Pass) -> Result<VaSlot, String> {
    let target = abi.env.target;
    let word = u64::from(target.pointer_bits(0) / 8);
    let is_copied = |attr: &ParamAttr| matches!(attr, ParamAttr::Typed("byval", _));
    let by_reference = matches!(pass, Pass::Indirect(it) if !it.attrs.iter().any(is_copied));
    let own = if by_reference { Layout { size: word, align: word } } else { abi.layout(ty)? };
    let align = match abi.convention {
        _ if by_reference => word,
        Convention::SystemV | Convention::Apple => match abi.facts(ty).alignment.of_slot() {
            [least, most] if least == most => most,
            _ => return abi.unsure_of_alignment(ty),
        },
        Convention::Aapcs64 => abi.facts(ty).member_align.min(16),
        Convention::Portable => portable_align(abi, ty, pass)?,
    };
    // A big-endian scalar is at the end of its slot.
    let skip = |size: u64, room: u64, is_scalar: bool| {
        if target.big_endian() && is_scalar { room.saturating_sub(size) } else { 0 }
    };
    let stack_skip = skip(own.size, word, !abi.is_composite(ty));
    let register = |is_vector, offset, size| {
        let skip = if is_vector { skip(size, 16, true) } else { stack_skip };
        SavedRegister { is_vector, offset, size, skip }
    };
    let in_words = || {
        let starts = (0..own.size).step_by(8);
        starts.map(|offset| register(false, offset, (own.size - offset).min(8))).collect()
    };

    let pieces = match pass {
        Pass::Direct(Param { ty, .. }) => vec![(0, ty)],
        Pass::Pieces(pieces) => pieces.iter().map(|(offset, it)| (*offset, &it.ty)).collect(),
        Pass::Indirect(_) | Pass::Ignore => Vec::new(),
    };
    let is_vector = |ty: &Ty| matches!(ty, Ty::Float(_) | Ty::Vector(_));
    let (list, registers) = match (abi.convention, &pieces[..]) {
        (Convention::Apple | Convention::Portable, _) => (VaList::Pointer, Vec::new()),
        (Convention::SystemV, _) => {
            let registers = match pass {
                _ if by_reference => in_words(),
                _ => (abi.facts(ty).eightbytes.registers(own.size).into_iter())
                    .map(|(is_vector, offset, size)| register(is_vector, offset, size))
                    .collect(),
            };
            (VaList::SystemV, registers)
        }
        (Convention::Aapcs64, [(_, Ty::Array(array))]) if is_vector(&array.1) => {
            let size = own.size / array.0;
            (VaList::Aapcs64, (0..array.0).map(|at| register(true, at * size, size)).collect())
        }
        (Convention::Aapcs64, [(_, only)]) if is_vector(only) => {
            (VaList::Aapcs64, vec![register(true, 0, own.size)])
        }
        (Convention::Aapcs64, _) => (VaList::Aapcs64, in_words()),
    };
    let stack = Layout { size: own.size.next_multiple_of(word), align: align.max(word) };
    Ok(VaSlot { list, by_reference, registers, stack, stack_skip })
}

/// The alignment of a scalar on a target whose `va_list` is a pointer.
fn portable_align(abi: Abi, ty: TypeId, pass: &Pass) -> Result<u64, String> {
    let (target, layout) = (abi.env.target, abi.layout(ty)?);
    let is_vector = matches!(abi.env.context[ty], Type::Vector { .. });
    let is_plain = matches!(pass, Pass::Direct(_)) && !is_vector;
    match (target.arch, target.os) {
        (Arch::X86, _) if is_plain => Ok(1),
        (Arch::RiscV64 | Arch::LoongArch64 | Arch::Wasm32 | Arch::Wasm64, _) if is_plain => {
            Ok(layout.align)
        }
        (Arch::Arm | Arch::RiscV32 | Arch::PowerPc64, _) | (_, Os::Windows)
            if is_plain && layout.size <= 8 =>
        {
            Ok(layout.align)
        }
        _ => Err(format!(
            "reading a variadic `{}` is not implemented for {}",
            abi.env.context.show(ty),
            abi.target_name()
        )),
    }
}
