//! Where `va_arg` finds an argument, which follows from how a call passes it. Clang's own
//! `va_arg` disagrees with its calls about a few types, and then this follows the calls.

use super::convention::Convention;
use super::passing::Pass;
use super::vocabulary::{Abi, beyond_doubt, passed_as};
use super::{aarch64, arm, features, i386, portable, riscv64, wasm32, win64, x86_64};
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
            Convention::Aapcs => arm::argument(abi, ty, false)?,
            Convention::RiscV64 => riscv64::in_general_registers(abi, ty)?,
            Convention::Win64 => win64::argument(abi, ty)?,
            Convention::I386 => i386::argument(abi, ty)?,
            Convention::Wasm32 => wasm32::argument(abi, ty)?,
            Convention::Portable => portable::argument(abi, ty)?,
        };
        (pass != Pass::Ignore).then(|| slot(abi, ty, &pass)).transpose()
    })
}

fn slot(abi: Abi, ty: TypeId, pass: &Pass) -> Result<VaSlot, String> {
    let target = abi.env.target;
    let word = u64::from(target.pointer_bits(0) / 8);
    let by_reference = is_by_reference(abi, ty, pass)?;
    let own = match abi.convention {
        _ if by_reference => Layout { size: word, align: word },
        Convention::Aapcs => arm::room(abi, ty)?,
        _ => abi.layout(ty)?,
    };
    let align = match abi.convention {
        _ if by_reference => word,
        Convention::SystemV | Convention::Apple => abi.slot_alignment(ty)?,
        Convention::Aapcs64 => abi.facts(ty).member_align.min(16),
        Convention::Aapcs => own.align,
        Convention::RiscV64 => riscv64::alignment(abi, ty)?,
        Convention::Win64 => word,
        Convention::I386 => i386::alignment(abi, ty)?,
        Convention::Wasm32 => wasm32::alignment(abi, ty)?,
        Convention::Portable => portable_align(abi, ty, pass)?,
    };
    // A big-endian scalar is at the end of its slot.
    let skip = |size: u64, room: u64, is_scalar: bool| {
        if target.big_endian() && is_scalar { room.saturating_sub(size) } else { 0 }
    };
    let is_scalar = match abi.convention {
        Convention::Aapcs => matches!(pass, Pass::Direct(_)),
        _ => !abi.is_composite(ty),
    };
    let stack_skip = skip(own.size, word, is_scalar);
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
        _ => (VaList::Pointer, Vec::new()),
    };
    // Even a record of no size takes a slot if it is passed in one.
    let size = if matches!(pass, Pass::Pieces(_)) { own.size.max(1) } else { own.size };
    let stack = Layout { size: size.next_multiple_of(word), align: align.max(word) };
    Ok(VaSlot { list, by_reference, registers, stack, stack_skip })
}

/// Whether the argument's slot holds its address. LLVM may make it so for one that the call shows as
/// a value.
fn is_by_reference(abi: Abi, ty: TypeId, pass: &Pass) -> Result<bool, String> {
    let is_copied = |attr: &ParamAttr| matches!(attr, ParamAttr::Typed("byval", _));
    match (abi.convention, pass) {
        (Convention::Wasm32, Pass::Indirect(_)) => Ok(true),
        (_, Pass::Indirect(pointer)) => Ok(!pointer.attrs.iter().any(is_copied)),
        (Convention::Wasm32, _) => require_whole(abi, wasm32::carrier(abi, ty)).map(|()| false),
        (Convention::I386, Pass::Direct(_)) => require_whole(abi, ty).map(|()| false),
        (Convention::Win64, _) => require_whole(abi, ty).and(Ok(abi.layout(ty)?.size > 8)),
        _ => Ok(false),
    }
}

/// Refuses a vector that LLVM widens or splits, as where it then lies depends on the processor.
fn require_whole(abi: Abi, ty: TypeId) -> Result<(), String> {
    let Type::Vector { length, .. } = abi.env.context[ty] else { return Ok(()) };
    let size = abi.layout(ty)?.size;
    let widest = features::common_vector_width(abi.env).unwrap_or(features::SSE);
    let is_whole = match length {
        1 => size <= 8 && abi.convention != Convention::Wasm32,
        _ => length.is_power_of_two() && (features::SSE..=widest).contains(&size),
    };
    if is_whole { Ok(()) } else { not_implemented(abi, ty) }
}

/// The alignment of a scalar on a target whose `va_list` is a pointer.
fn portable_align(abi: Abi, ty: TypeId, pass: &Pass) -> Result<u64, String> {
    let (target, layout) = (abi.env.target, abi.layout(ty)?);
    let is_vector = matches!(abi.env.context[ty], Type::Vector { .. });
    let is_plain = matches!(pass, Pass::Direct(_)) && !is_vector;
    match (target.arch, target.os) {
        (Arch::X86, _) if is_plain => Ok(1),
        (Arch::LoongArch64 | Arch::Wasm64, _) if is_plain => Ok(layout.align),
        (Arch::RiscV32 | Arch::PowerPc64, _) | (_, Os::Windows) if is_plain && layout.size <= 8 => {
            Ok(layout.align)
        }
        _ => not_implemented(abi, ty),
    }
}

fn not_implemented<T>(abi: Abi, ty: TypeId) -> Result<T, String> {
    let (name, target) = (abi.env.context.show(ty), abi.target_name());
    Err(format!("reading a variadic `{name}` is not implemented for {target}"))
}
