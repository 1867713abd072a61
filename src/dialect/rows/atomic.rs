//! Atomic updates and fences. Atomic loads and stores are flags on the plain ops.

use super::prelude::*;

/// The spelling of a compare-and-exchange that gives each operand its type in one list.
macro_rules! listed_exchange {
    ($start:literal) => {
        concat!(
            $start,
            "(%ptr : !ptr, %expected : !expected, %desired : !desired, \
             success = $succ_order, failure = $fail_order) ?[syncscope($sync_scope)] \
             ?[align($alignment)] ?weak ?volatile=is_volatile : (!old, !success) {...}"
        )
    };
}

ops! { Atomic:
    AtomicFetch => OpDef {
        name: "cir.atomic.fetch",
        doc: "Combines a value into memory. Gives the new contents, or with `fetch_first` the old.",
        shape: "(ptr: pointer, val: int | floats) -> (result: =val)",
        spellings: &[
            "@llvm22.. cir.atomic.fetch $fetch_kind $mem_order ?[@june.. syncscope($sync_scope)] ?fetch_first \
             %ptr, %val ?[@latest align($alignment)] ?volatile=is_volatile : (!ptr, !val) -> !result {...}",
            "@..incubator cir.atomic.fetch($fetch_kind, %ptr : !ptr, %val : !val, $mem_order) ?volatile=is_volatile ?fetch_first : !result {...}",
        ],
        properties: &[],
        effects: Effects::Memory(&[Touch::Updates("ptr")]),
        respelling: SCOPED,
        verify: check_fetch,
    },
    AtomicXchg => OpDef {
        name: "cir.atomic.xchg",
        doc: "Stores a value and gives the one that was there.",
        shape: "(ptr: pointer, val) -> (result: =val)",
        spellings: &[
            "@llvm22.. cir.atomic.xchg $mem_order ?[@june.. syncscope($sync_scope)] ?volatile=is_volatile \
             %ptr, %val ?[@latest align($alignment)] : (!ptr, !val) -> !result {...}",
            "@never cir.atomic.xchg $mem_order ?volatile=is_volatile %ptr, %val : !ptr -> !val=result {...}",
            "@..incubator cir.atomic.xchg(%ptr : !ptr, %val : !val, $mem_order) ?volatile=is_volatile : !result {...}",
        ],
        properties: &[],
        effects: Effects::Memory(&[Touch::Updates("ptr")]),
        respelling: SCOPED,
        verify: check_object,
    },
    AtomicCmpxchg => OpDef {
        name: "cir.atomic.cmpxchg",
        doc: "Stores a value if memory holds the expected one. Gives what it held, and whether it stored.",
        shape: "(ptr: pointer, expected, desired: =expected) -> (old: =expected, success: bool)",
        spellings: &[
            "@llvm22.. cir.atomic.cmpxchg ?weak success($succ_order) failure($fail_order) ?[@june.. syncscope($sync_scope)] %ptr, %expected, %desired ?[align($alignment)] ?volatile=is_volatile \
                 : (!ptr, !expected, !desired) -> (!old, !success) {...}",
            listed_exchange!("@..incubator cir.atomic.cmp_xchg"),
            listed_exchange!("@never cir.atomic.cmpxchg"),
        ],
        properties: &[],
        effects: Effects::Memory(&[Touch::Updates("ptr")]),
        respelling: SCOPED,
        verify: check_object,
    },
    AtomicTestAndSet => OpDef {
        name: "cir.atomic.test_and_set",
        doc: "Sets a flag byte and tells whether it was set already.",
        shape: "(ptr: pointer) -> (result: bool)",
        spellings: &["cir.atomic.test_and_set $mem_order ?[@never syncscope($sync_scope)] %ptr ?[@latest align($alignment)] ?volatile=is_volatile : !ptr -> !result {...}"],
        properties: &[key::ALIGNMENT.any(), key::SYNC_SCOPE.any()],
        effects: Effects::Memory(&[Touch::Updates("ptr")]),
        respelling: AS_IT_IS,
        verify: check_flag,
    },
    AtomicClear => OpDef {
        name: "cir.atomic.clear",
        doc: "Clears a flag byte.",
        shape: "(ptr: pointer)",
        spellings: &["cir.atomic.clear $mem_order ?[@never syncscope($sync_scope)] \
             %ptr ?[@latest align($alignment)] ?volatile=is_volatile : !ptr {...}"],
        properties: &[key::ALIGNMENT.any(), key::SYNC_SCOPE.any()],
        effects: Effects::Memory(&[Touch::Writes("ptr")]),
        respelling: AS_IT_IS,
        verify: check_flag,
    },
    AtomicFence => OpDef {
        name: "cir.atomic.fence",
        doc: "Orders the accesses before and after it.",
        shape: "()",
        spellings: &[
            "@incubator.. cir.atomic.fence ?[syncscope($sync_scope)] $mem_order {...}",
            "@..2024 cir.atomic.fence $sync_scope $mem_order {...}",
        ],
        properties: &[key::FENCE_ORDER.any(), key::FENCE_SCOPE.any()],
        effects: Effects::Anything,
        respelling: Respelling { read: Some(read_fence), write: Some(write_fence) },
        verify: shape_suffices,
    },
}

const SCOPED: Respelling =
    Respelling { read: None, write: Some(|stating| state_scope(stating, Era::June2026)) };

/// From the era `since` on, compilers write the scope even if it is the whole system.
pub fn state_scope(stating: &mut Stating<'_>, since: Era) {
    if stating.era >= since && !stating.op.has(key::SYNC_SCOPE) {
        stating.set(key::SYNC_SCOPE, SyncScope::System);
    }
}

/// The generic form has names of its own for a fence's ordering and scope.
fn read_fence(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    let (order, scope) = (op.get(key::FENCE_ORDER), op.get(key::FENCE_SCOPE));
    require_once(op, key::FENCE_ORDER.any(), key::MEM_ORDER.any())?;
    require_once(op, key::FENCE_SCOPE.any(), key::SYNC_SCOPE.any())?;
    order.into_iter().try_for_each(|order| editor.set(id, key::MEM_ORDER, order))?;
    scope.into_iter().try_for_each(|scope| editor.set(id, key::SYNC_SCOPE, scope))?;
    editor.unset(id, key::FENCE_ORDER)?;
    editor.unset(id, key::FENCE_SCOPE)
}

fn write_fence(stating: &mut Stating<'_>) {
    let op = stating.op;
    if !stating.generic {
        return state_scope(stating, Era::Year2023);
    }
    stating.remove(key::MEM_ORDER);
    stating.remove(key::SYNC_SCOPE);
    op.get(key::MEM_ORDER).into_iter().for_each(|order| stating.set(key::FENCE_ORDER, order));
    stating.set(key::FENCE_SCOPE, op.get(key::SYNC_SCOPE).unwrap_or(SyncScope::System));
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

fn check_fetch(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    use FetchKind::*;
    check_object(checker, op)?;
    let (kind, value) = (op.get(key::FETCH_KIND).expect("required"), op.operand("val"));
    let expected = match (kind, checker.context.types.is_float(value.ty)) {
        (And | Or | Xor | Nand | IncrementWrap | DecrementWrap, true) => "an integer",
        (Maximum | Minimum | MaximumNum | MinimumNum, false) => "a float",
        _ => return Ok(()),
    };
    Err(checker.wrong_type(
        value,
        &format!("wrong operand for an atomic `{}`", kind.word()),
        expected,
    ))
}
