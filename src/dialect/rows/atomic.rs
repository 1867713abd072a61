//! Atomic updates and fences. Atomic loads and stores are flags on the plain ops.

use super::memory::{aligned, atomic, atomic_size};
use super::prelude::*;
use crate::llvm::{Access, Atomic, Ordering};

ops! { Atomic:
    AtomicFetch => OpDef {
        name: "cir.atomic.fetch",
        doc: "Combines a value into memory. Gives the new contents, or with `fetch_first` the old.",
        shape: "(ptr: pointer, val: int | float) -> (result: =val)",
        spellings: &[
            "cir.atomic.fetch $fetch_kind $mem_order ?[syncscope($sync_scope)] ?fetch_first %ptr, %val ?volatile=is_volatile : (!ptr, !val) -> !result {...}",
            "cir.atomic.fetch($fetch_kind, %ptr : !ptr, %val : !val, $mem_order) ?volatile=is_volatile ?fetch_first : !result {...}",
        ],
        properties: &[],
        effects: Effects::Memory(&[Touch::Updates("ptr")]),
        respelling: AS_IT_IS,
        verify: check_fetch,
        lower: Lower::With(lower_fetch),
    },
    AtomicXchg => OpDef {
        name: "cir.atomic.xchg",
        doc: "Stores a value and gives the one that was there.",
        shape: "(ptr: pointer, val) -> (result: =val)",
        spellings: &[
            "cir.atomic.xchg $mem_order ?[syncscope($sync_scope)] ?volatile=is_volatile %ptr, %val : (!ptr, !val) -> !result {...}",
            "cir.atomic.xchg(%ptr : !ptr, %val : !val, $mem_order) ?volatile=is_volatile : !result {...}",
        ],
        properties: &[],
        effects: Effects::Memory(&[Touch::Updates("ptr")]),
        respelling: AS_IT_IS,
        verify: check_object,
        lower: Lower::With(|builder, op| {
            let (address, access) = (builder.operand("ptr")?, access(builder, op, "mem_order")?);
            let value = to_bits(builder, op, "val")?;
            let old = builder.inst(
                Op::AtomicRmw("xchg", access.into()),
                &[address, value],
                builder.type_of(value),
            );
            bind_from_bits(builder, op, old)
        }),
    },
    AtomicCmpxchg => OpDef {
        name: "cir.atomic.cmpxchg",
        doc: "Stores a value if memory holds the expected one. Gives what it held, and whether it stored.",
        shape: "(ptr: pointer, expected, desired: =expected) -> (old: =expected, success: bool)",
        spellings: &[
            "cir.atomic.cmpxchg ?weak success($succ_order) failure($fail_order) ?[syncscope($sync_scope)] %ptr, %expected, %desired ?[align($alignment)] ?volatile=is_volatile \
                 : (!ptr, !expected, !desired) -> (!old, !success) {...}",
            "cir.atomic.cmp_xchg(%ptr : !ptr, %expected : !expected, %desired : !desired, success = $succ_order, failure = $fail_order) ?[syncscope($sync_scope)] ?[align($alignment)] ?weak ?volatile=is_volatile : (!old, !success) {...}",
        ],
        properties: &[],
        effects: Effects::Memory(&[Touch::Updates("ptr")]),
        respelling: AS_IT_IS,
        verify: check_object,
        lower: Lower::With(lower_compare_exchange),
    },
    AtomicTestAndSet => OpDef {
        name: "cir.atomic.test_and_set",
        doc: "Sets a flag byte and tells whether it was set already.",
        shape: "(ptr: pointer) -> (result: bool)",
        spellings: &["cir.atomic.test_and_set $mem_order ?[syncscope($sync_scope)] %ptr ?[align($alignment)] ?volatile=is_volatile : !ptr -> !result {...}"],
        properties: &[],
        effects: Effects::Memory(&[Touch::Updates("ptr")]),
        respelling: AS_IT_IS,
        verify: check_flag,
        lower: Lower::With(|builder, op| {
            let (operands, access) = (
                [builder.operand("ptr")?, builder.int(Ty::I8, 1)],
                access(builder, op, "mem_order")?,
            );
            let old = builder.inst(Op::AtomicRmw("xchg", access.into()), &operands, Ty::I8);
            let was_set = builder.is_nonzero(old);
            builder.result(was_set)
        }),
    },
    AtomicClear => OpDef {
        name: "cir.atomic.clear",
        doc: "Clears a flag byte.",
        shape: "(ptr: pointer)",
        spellings: &["cir.atomic.clear $mem_order \
            ?[syncscope($sync_scope)] \
            %ptr ?[align($alignment)] ?volatile=is_volatile : !ptr {...}"],
        properties: &[],
        effects: Effects::Memory(&[Touch::Writes("ptr")]),
        respelling: AS_IT_IS,
        verify: check_flag,
        lower: Lower::With(|builder, op| {
            let (address, zero) = (builder.operand("ptr")?, builder.int(Ty::I8, 0));
            let access = access(builder, op, "mem_order")?;
            builder.store_raw(zero, address, access);
            Ok(())
        }),
    },
    AtomicFence => OpDef {
        name: "cir.atomic.fence",
        doc: "Orders the accesses before and after it.",
        shape: "()",
        spellings: &[
            "cir.atomic.fence ?[syncscope($fence_scope)] $fence_order {...}",
            "cir.atomic.fence $fence_scope $fence_order {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            let ordering = atomic(op, "ordering").expect("required").ordering;
            let single_thread = op.keyword("syncscope") == Some("single_thread");
            if ordering != Ordering::Monotonic {
                builder.effect(Op::Fence(Atomic { ordering, single_thread }), &[]);
            }
            Ok(())
        }),
    },
}

fn check_flag(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let flag = op.operand("ptr");
    if checker.context.types.int_bits(checker.pointee(flag)) != Some(8) {
        return Err(checker.wrong_type(
            flag,
            &operand_mismatch(op),
            "a pointer to an 8-bit integer",
        ));
    }
    checker.require_alignment(op, key::ALIGNMENT)
}

/// Older front ends update a record through an integer of its size.
fn check_object(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let (object, value) =
        (checker.pointee(op.operand("ptr")), op.operands().nth(1).expect("a value"));
    checker.require_alignment(op, key::ALIGNMENT)?;
    checker.require_sized(op, value.ty)?;
    let size = |ty| checker.layouts.of(ty).map(|layout| layout.size);
    if checker.context.types.is_aggregate(object) && size(object) == size(value.ty) {
        return Ok(());
    }
    checker.require_type(
        value,
        object,
        &format!("the value of `{}` must match the pointee", op.name()),
    )
}

/// `atomicrmw`'s operation, and the instruction or intrinsic that computes the same.
fn operation(op: OpRef<'_>) -> Option<(&'static str, &'static str)> {
    let (types, ty) = (&op.context.types, op.result().ty);
    Some(match (op.keyword("binop")?, types.is_float(ty), types.is_signed(ty)) {
        ("xchg", ..) => ("xchg", ""),
        ("add", true, _) => ("fadd", "fadd"),
        ("sub", true, _) => ("fsub", "fsub"),
        ("max", true, _) => ("fmax", "llvm.maxnum"),
        ("min", true, _) => ("fmin", "llvm.minnum"),
        ("maximum", true, _) => ("fmaximum", "llvm.maximum"),
        ("minimum", true, _) => ("fminimum", "llvm.minimum"),
        ("maximum_num", true, _) => ("fmaximumnum", ""),
        ("minimum_num", true, _) => ("fminimumnum", ""),
        (_, true, _) => return None,
        ("max", _, true) => ("max", "llvm.smax"),
        ("min", _, true) => ("min", "llvm.smin"),
        ("max", ..) => ("umax", "llvm.umax"),
        ("min", ..) => ("umin", "llvm.umin"),
        ("nand", ..) => ("nand", "and"),
        ("uinc_wrap", ..) => ("uinc_wrap", ""),
        ("udec_wrap", ..) => ("udec_wrap", ""),
        (kind, ..) => ["add", "sub", "and", "or", "xor"]
            .into_iter()
            .find(|it| *it == kind)
            .map(|it| (it, it))?,
    })
}

fn check_fetch(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    check_object(checker, op)?;
    if operation(op).is_some() {
        return Ok(());
    }
    let value = op.operand("val");
    let expected = if checker.context.types.is_float(value.ty) { "an integer" } else { "a float" };
    let problem = format!("wrong operand for an atomic `{}`", op.keyword("binop").unwrap_or(""));
    Err(checker.wrong_type(value, &problem, expected))
}

/// An atomic object is aligned to its size, unless the op or the path to it says otherwise.
fn access<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, order: &str) -> Result<Access> {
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
    let ((update, repeat), access) =
        (operation(op).expect("verified"), access(builder, op, "mem_order")?);
    let bits =
        op.context.types.int_bits(ty).or(op.context.types.float_format(ty).map(|it| it.bits()));
    if bits.map(u64::from) != Some(8 * builder.layout(ty)?.size) {
        return Err(builder.unsupported("LLVM has no atomic arithmetic on a type with padding"));
    }
    if update != "xchg" && op.context.types.int_bits(ty) > Some(64) {
        return Err(builder.unsupported("MLIR has no atomic arithmetic on more than 64 bits"));
    }
    if update.ends_with("num") {
        return Err(builder.unsupported(format!("LLVM 22 has no `atomicrmw {update}`")));
    }
    let old = builder.inst(
        Op::AtomicRmw(update, access.into()),
        &[address, value],
        builder.type_of(value),
    );
    let result = match update {
        _ if op.has(key::FETCH_FIRST) => old,
        "xchg" => value,
        "uinc_wrap" => {
            let (wraps, next) =
                (builder.compare("uge", old, value), builder.with_constant("add", old, 1));
            let zero = builder.zero(builder.type_of(old));
            builder.select(wraps, zero, next)
        }
        "udec_wrap" => {
            let previous = builder.with_constant("sub", old, 1);
            let wraps = builder.compare("uge", previous, value);
            builder.select(wraps, value, previous)
        }
        "nand" => {
            let both = builder.binary(repeat, old, value);
            builder.with_constant("xor", both, -1)
        }
        _ if repeat.starts_with("llvm.") => like_first(builder, repeat, &[old, value]),
        _ => builder.binary(repeat, old, value),
    };
    builder.result(result)
}

fn lower_compare_exchange<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let access = access(builder, op, "succ_order")?;
    let operands = [
        builder.operand("ptr")?,
        to_bits(builder, op, "expected")?,
        to_bits(builder, op, "desired")?,
    ];
    // A failure stores nothing, so it has nothing to release.
    let failure = match atomic(op, "fail_order").expect("required").ordering {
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
