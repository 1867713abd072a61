//! Lowers variables, loads and stores, and addresses other than those of members.

use super::initialiser::before_use;
use super::prelude::*;
use super::record::data_size;
use super::shared::{intrinsic, like_first, pointer_result};
use crate::dialect::rows::linkage::address_space;
use crate::dialect::rows::memory::{FamilyOp, element_of};
use crate::dialect::rows::step::{Widening, negated};
use crate::dialect::words::{MemoryOrder, SyncScope};
use crate::ir::{Key, ValueRef};
use crate::llvm::{Access, Atomic, Const, Ordering};

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::Alloca => lower_alloca(builder, op),
        FamilyOp::Load => lower_load(builder, op),
        FamilyOp::Store => lower_store(builder, op),
        FamilyOp::Copy => lower_copy(builder, op),
        FamilyOp::GetGlobal => lower_get_global(builder, op),
        FamilyOp::GetElement => step(builder, op, "index"),
        FamilyOp::PtrStride => step(builder, op, "stride"),
        FamilyOp::PtrDiff => lower_difference(builder, op),
        FamilyOp::Stacksave => intrinsic(builder, op, "llvm.stacksave"),
        FamilyOp::Stackrestore => lower_stackrestore(builder),
    }
}

fn lower_stackrestore(builder: &mut Builder<'_>) -> Result<()> {
    let height = builder.operand("ptr")?;
    builder.intrinsic("llvm.stackrestore", &[builder.type_of(height)], &[height], Ty::Void);
    Ok(())
}

fn lower_alloca<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let pointee = builder.pointee(op.result());
    let ty = builder.memory_type(pointee)?;
    let align = op.get(key::ALIGNMENT).map_or_else(|| builder.alignment(pointee), Ok)?;
    let slot = match op.operands().next() {
        Some(size) => {
            let count = builder.value(size)?;
            builder.inst(Op::Alloca { ty, align }, &[count], Ty::PTR)
        }
        None => builder.memory_in_place(op.result()).unwrap_or_else(|| builder.alloca(ty, align)),
    };
    pointer_result(builder, slot)
}

/// The ordering that a property names, with the op's `sync_scope`, which means nothing without one.
pub fn atomic(op: OpRef<'_>, order: Key<MemoryOrder>) -> Option<Atomic> {
    let single_thread = op.get(key::SYNC_SCOPE) == Some(SyncScope::SingleThread);
    let ordering = match op.get(order)? {
        MemoryOrder::Relaxed => Ordering::Monotonic,
        MemoryOrder::Consume | MemoryOrder::Acquire => Ordering::Acquire,
        MemoryOrder::Release => Ordering::Release,
        MemoryOrder::AcquireRelease => Ordering::AcqRel,
        MemoryOrder::SequentiallyConsistent => Ordering::SeqCst,
    };
    Some(Atomic { ordering, single_thread })
}

/// The size of a type, if LLVM has atomic accesses that wide.
pub fn atomic_size(builder: &Builder<'_>, ty: TypeId) -> Result<u64> {
    match builder.layout(ty)?.size {
        size if size.is_power_of_two() && size <= 1 << 16 => Ok(size),
        size => Err(builder.unsupported(format!("an atomic access cannot be {size} bytes wide"))),
    }
}

/// Gives an access the op's alignment. If the op states none, the access keeps as much of its own
/// as the path to the address bears out.
pub fn aligned<'m>(builder: &mut Builder<'m>, address: ValueRef<'m>, access: Access) -> Access {
    match builder.op.get(key::ALIGNMENT) {
        Some(stated) => Access { align: Access::aligned(stated).align, ..access },
        None => builder.along_path(address, access),
    }
}

fn access<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, address: ValueRef<'m>) -> Result<Access> {
    let access = Access {
        volatile: op.has(key::IS_VOLATILE),
        nontemporal: op.has(key::IS_NONTEMPORAL),
        invariant: op.has(key::INVARIANT),
        atomic: atomic(op, key::MEM_ORDER),
        tbaa: builder.shared.tbaa.tag(builder.env, op, address)?,
        ..builder.access(builder.pointee(address))?
    };
    let other_way = if op.is(Opcode::Load) { Ordering::Release } else { Ordering::Acquire };
    if access.atomic.is_some_and(|it| it.ordering == other_way || it.ordering == Ordering::AcqRel) {
        return Err(builder.unsupported("a load cannot release, nor a store acquire"));
    }
    Ok(aligned(builder, address, access))
}

/// LLVM's atomic accesses move only scalars. Anything else moves as an integer, through a temporary.
fn atomic_carrier(
    builder: &mut Builder<'_>,
    ty: TypeId,
    access: Access,
) -> Result<Option<(Ty, Val)>> {
    if access.atomic.is_none() {
        return Ok(None);
    }
    let size = atomic_size(builder, ty)?;
    Ok(match builder.env.types.access(ty) {
        Ok(Ty::Ptr(_)) => None,
        Ok(Ty::Int(bits)) if u64::from(bits) == 8 * size => None,
        Ok(Ty::Float(format)) if u64::from(format.bits()) == 8 * size => None,
        _ => Some((Ty::Int(8 * size as u32), builder.temporary(ty)?)),
    })
}

fn lower_load<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (pointer, ty) = (op.operand("addr"), op.result().ty);
    let (mut address, mut access) = (builder.value(pointer)?, access(builder, op, pointer)?);
    if let Some((carrier, temporary)) = atomic_carrier(builder, ty, access)? {
        let bits = builder.load_raw(carrier, address, access);
        (address, access) = (temporary, builder.access(ty)?);
        builder.store_raw(bits, address, access);
    }
    let value = builder.load(ty, address, access)?;
    builder.result(value)
}

fn lower_store<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (stored, pointer) = (op.operand("value"), op.operand("addr"));
    let (address, access) = (builder.value(pointer)?, access(builder, op, pointer)?);
    if let Some((carrier, temporary)) = atomic_carrier(builder, stored.ty, access)? {
        let (value, plain) = (builder.value(stored)?, builder.access(stored.ty)?);
        builder.store(stored.ty, value, temporary, plain)?;
        let bits = builder.load_raw(carrier, temporary, plain);
        builder.store_raw(bits, address, access);
        return Ok(());
    }
    if builder.env.context.types.is_aggregate(stored.ty)
        && let Some(constant) = stored.constant()
    {
        return builder.initialise(
            address,
            access.align.into(),
            constant,
            stored.ty,
            access.volatile,
        );
    }
    let value = builder.value(stored)?;
    builder.store(stored.ty, value, address, access)
}

/// Without a stated alignment none is claimed: the object may be a member of a packed record.
fn lower_copy<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let ty = builder.pointee(op.operand("dst"));
    let size = if op.has(key::SKIP_TAIL_PADDING) {
        data_size(builder, ty)?
    } else {
        builder.layout(ty)?.size
    };
    let to = (builder.operand("dst")?, op.get(key::DST_ALIGNMENT).unwrap_or(1));
    let from = (builder.operand("src")?, op.get(key::SRC_ALIGNMENT).unwrap_or(1));
    let size = builder.size(size);
    builder.transfer("llvm.memcpy", to, from, size, op.has(key::IS_VOLATILE));
    Ok(())
}

fn lower_get_global<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let name = op.get(key::SYMBOL).unwrap_or("");
    let symbol = builder.env.symbols[name];
    before_use(builder, symbol)?;
    let ty = Ty::Ptr(address_space(symbol).unwrap_or(0));
    let mut address =
        builder.constant(Const { ty, ..Const::address(builder.shared.symbol_of(symbol)) });
    if symbol.has(key::TLS_MODEL) && !symbol.has(key::ALIASEE) {
        address = like_first(builder, "llvm.threadlocal.address", &[address]);
    }
    pointer_result(builder, address)
}

/// Moves the base by a number of the result's pointees.
fn step<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, count: &str) -> Result<()> {
    let (base, count) = (builder.operand("base")?, op.operand(count));
    let element = builder.memory_type(element_of(builder.env.context, op.result()))?;
    let Ty::Ptr(space) = builder.type_of(base) else {
        unreachable!("the shape requires a pointer")
    };
    let index = index(builder, op, count, builder.env.target.llvm.index_bits(space))?;
    let flags =
        [(key::INBOUNDS, Flags::INBOUNDS), (key::NUSW, Flags::NUSW), (key::NUW, Flags::NUW)];
    let flags = flags.into_iter().filter(|(key, _)| op.has(*key)).map(|(_, flag)| flag).collect();
    // In GNU C `(char *)0 + n` is the pointer whose address is `n`. Nothing can be read through a
    // step from null.
    let address = match element == Ty::I8 && builder.is_null(base) {
        true => builder.cast("inttoptr", index, Ty::Ptr(space)),
        false => builder.gep(element, flags, base, &[index]),
    };
    builder.result(address)
}

/// A count of elements, `bits` wide.
fn index<'m>(
    builder: &mut Builder<'m>,
    op: OpRef<'m>,
    count: ValueRef<'m>,
    bits: u32,
) -> Result<Val> {
    let (wide, signed, widening) = (Ty::Int(bits), builder.is_signed(count.ty), Widening::of(op));
    let is_narrow = op.context.types.int_bits(count.ty).is_some_and(|width| width < bits);
    if widening != Widening::Negated || !is_narrow {
        let count = builder.value(count)?;
        return Ok(builder.resize(count, wide, signed || widening == Widening::Signed));
    }
    let magnitude = match negated(count) {
        Some(magnitude) => builder.value(magnitude)?,
        None => {
            let count = builder.value(count)?;
            let zero = builder.zero(builder.type_of(count));
            builder.binary("sub", zero, count)
        }
    };
    let magnitude = builder.resize(magnitude, wide.clone(), signed);
    let zero = builder.zero(wide);
    Ok(builder.binary("sub", zero, magnitude))
}

fn lower_difference<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let size = builder.layout(element_of(builder.env.context, op.operand("lhs")))?.size;
    let [lhs, rhs] = [builder.operand("lhs")?, builder.operand("rhs")?]
        .map(|it| builder.cast("ptrtoint", it, builder.size_type()));
    let mut difference = builder.binary("sub", lhs, rhs);
    if size > 1 {
        let size = builder.size(size);
        difference = builder.flagged("sdiv", Flags::EXACT, difference, size);
    }
    let difference = builder.resize(difference, builder.result_type()?, true);
    builder.result(difference)
}
