//! Lowers atomic updates and fences.

use super::memory::{aligned, atomic, atomic_size};
use super::prelude::*;
use super::shared::like_first;
use crate::dialect::rows::atomic::FamilyOp;
use crate::dialect::rows::shared::lanes;
use crate::dialect::words::{FetchKind, MemoryOrder};
use crate::ir::{Key, Types};
use crate::llvm::{Access, Ordering};

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::AtomicFetch => lower_fetch(builder, op),
        FamilyOp::AtomicXchg => lower_xchg(builder, op),
        FamilyOp::AtomicCmpxchg => lower_compare_exchange(builder, op),
        FamilyOp::AtomicTestAndSet => lower_test_and_set(builder, op),
        FamilyOp::AtomicClear => lower_clear(builder, op),
        FamilyOp::AtomicFence => lower_fence(builder, op),
    }
}

fn lower_xchg<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (address, access) = (builder.operand("ptr")?, access(builder, op, key::MEM_ORDER)?);
    let value = to_bits(builder, op, "val")?;
    let old = builder.inst(
        Op::AtomicRmw("xchg", access.into()),
        &[address, value],
        builder.type_of(value),
    );
    bind_from_bits(builder, op, old)
}

fn lower_test_and_set<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (operands, access) =
        ([builder.operand("ptr")?, builder.int(Ty::I8, 1)], access(builder, op, key::MEM_ORDER)?);
    let old = builder.inst(Op::AtomicRmw("xchg", access.into()), &operands, Ty::I8);
    let was_set = builder.is_nonzero(old);
    builder.result(was_set)
}

fn lower_clear<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (address, zero) = (builder.operand("ptr")?, builder.int(Ty::I8, 0));
    let access = access(builder, op, key::MEM_ORDER)?;
    builder.store_raw(zero, address, access);
    Ok(())
}

fn lower_fence(builder: &mut Builder<'_>, op: OpRef<'_>) -> Result<()> {
    let fence = atomic(op, key::MEM_ORDER).expect("required");
    if fence.ordering != Ordering::Monotonic {
        builder.effect(Op::Fence(fence), &[]);
    }
    Ok(())
}

/// `atomicrmw`'s operation, and the instruction or intrinsic that computes the same, if one does.
fn operation(kind: FetchKind, types: &Types, ty: TypeId) -> (&'static str, &'static str) {
    match (kind, types.is_float(ty), types.is_signed(ty)) {
        (FetchKind::Exchange, ..) => ("xchg", ""),
        (FetchKind::Add, true, _) => ("fadd", "fadd"),
        (FetchKind::Sub, true, _) => ("fsub", "fsub"),
        (FetchKind::Max, true, _) => ("fmax", "llvm.maxnum"),
        (FetchKind::Min, true, _) => ("fmin", "llvm.minnum"),
        (FetchKind::Maximum, ..) => ("fmaximum", "llvm.maximum"),
        (FetchKind::Minimum, ..) => ("fminimum", "llvm.minimum"),
        (FetchKind::MaximumNum, ..) => ("fmaximumnum", ""),
        (FetchKind::MinimumNum, ..) => ("fminimumnum", ""),
        (FetchKind::Max, _, true) => ("max", "llvm.smax"),
        (FetchKind::Min, _, true) => ("min", "llvm.smin"),
        (FetchKind::Max, ..) => ("umax", "llvm.umax"),
        (FetchKind::Min, ..) => ("umin", "llvm.umin"),
        (FetchKind::Nand, ..) => ("nand", "and"),
        (FetchKind::IncrementWrap, ..) => ("uinc_wrap", ""),
        (FetchKind::DecrementWrap, ..) => ("udec_wrap", ""),
        (FetchKind::Add, ..) => ("add", "add"),
        (FetchKind::Sub, ..) => ("sub", "sub"),
        (FetchKind::And, ..) => ("and", "and"),
        (FetchKind::Or, ..) => ("or", "or"),
        (FetchKind::Xor, ..) => ("xor", "xor"),
    }
}

/// An atomic object is aligned to its size, unless the op or the path to it says otherwise.
fn access<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, order: Key<MemoryOrder>) -> Result<Access> {
    let size = op.operands().nth(1).map_or(Ok(1), |value| atomic_size(builder, value.ty))?;
    let (volatile, atomic) = (op.has(key::IS_VOLATILE), atomic(op, order));
    Ok(aligned(builder, op.operand("ptr"), Access { volatile, atomic, ..Access::aligned(size) }))
}

/// LLVM exchanges only pointers and whole integers, so any other value passes through memory.
fn to_bits<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, part: &str) -> Result<Val> {
    let (value, ty) = (builder.operand(part)?, op.operand(part).ty);
    let bits = Ty::Int(8 * builder.layout(ty)?.size as u32);
    if builder.memory_type(ty).is_ok_and(|it| matches!(it, Ty::Ptr(_)))
        || builder.type_of(value) == bits
    {
        return Ok(value);
    }
    // Padding takes part in a comparison, so it starts out as zero.
    let (temporary, plain, zero) =
        (builder.temporary(ty)?, builder.access(ty)?, builder.zero(bits.clone()));
    builder.store_raw(zero, temporary, plain);
    builder.store(ty, value, temporary, plain)?;
    Ok(builder.load_raw(bits, temporary, plain))
}

fn bind_from_bits(builder: &mut Builder<'_>, op: OpRef<'_>, bits: Val) -> Result<()> {
    let ty = op.result().ty;
    if builder.type_of(bits) == builder.result_type()? {
        return builder.result(bits);
    }
    let (temporary, plain) = (builder.temporary(ty)?, builder.access(ty)?);
    builder.store_raw(bits, temporary, plain);
    let value = builder.load(ty, temporary, plain)?;
    builder.result(value)
}

fn lower_fetch<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (address, value, ty) = (builder.operand("ptr")?, builder.operand("val")?, op.result().ty);
    let kind = op.get(key::FETCH_KIND).expect("required");
    let ((update, repeat), access) =
        (operation(kind, &op.context.types, ty), access(builder, op, key::MEM_ORDER)?);
    let (types, lanes) = (&op.context.types, lanes(op.context, op.result()).unwrap_or(1));
    let bits = types.int_bits(ty).or(types.float_format(types.lane(ty)).map(|it| it.bits()));
    if bits.map(|bits| u64::from(bits) * lanes) != Some(8 * builder.layout(ty)?.size) {
        return Err(builder.unsupported("LLVM has no atomic arithmetic on a type with padding"));
    }
    if kind != FetchKind::Exchange && op.context.types.int_bits(ty) > Some(64) {
        return Err(builder.unsupported("MLIR has no atomic arithmetic on more than 64 bits"));
    }
    if matches!(kind, FetchKind::MaximumNum | FetchKind::MinimumNum) {
        return Err(builder.unsupported(format!("LLVM 22 has no `atomicrmw {update}`")));
    }
    let old = builder.inst(
        Op::AtomicRmw(update, access.into()),
        &[address, value],
        builder.type_of(value),
    );
    let result = match kind {
        _ if op.has(key::FETCH_FIRST) => old,
        FetchKind::Exchange => value,
        FetchKind::IncrementWrap => {
            let (wraps, next) =
                (builder.compare("uge", old, value), builder.with_constant("add", old, 1));
            let zero = builder.zero(builder.type_of(old));
            builder.select(wraps, zero, next)
        }
        FetchKind::DecrementWrap => {
            let previous = builder.with_constant("sub", old, 1);
            let wraps = builder.compare("uge", previous, value);
            builder.select(wraps, value, previous)
        }
        FetchKind::Nand => {
            let both = builder.binary(repeat, old, value);
            builder.with_constant("xor", both, -1)
        }
        _ if repeat.starts_with("llvm.") => like_first(builder, repeat, &[old, value]),
        _ => builder.binary(repeat, old, value),
    };
    builder.result(result)
}

fn lower_compare_exchange<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let access = access(builder, op, key::SUCC_ORDER)?;
    let operands = [
        builder.operand("ptr")?,
        to_bits(builder, op, "expected")?,
        to_bits(builder, op, "desired")?,
    ];
    // A failure stores nothing, so it has nothing to release.
    let failure = match atomic(op, key::FAIL_ORDER).expect("required").ordering {
        Ordering::Release => Ordering::Monotonic,
        Ordering::AcqRel => Ordering::Acquire,
        other => other,
    };
    let ty = Ty::tuple([builder.type_of(operands[1]), Ty::I1]);
    let outcome = builder.inst(
        Op::CmpXchg { access: access.into(), failure, weak: op.has(key::WEAK) },
        &operands,
        ty,
    );
    let [old, success] = [0, 1].map(|index| builder.extract(outcome, index));
    builder.bind(op.results().nth(1).expect("the shape has two results"), success);
    bind_from_bits(builder, op, old)
}
