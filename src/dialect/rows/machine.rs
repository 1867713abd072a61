//! Builtins that look beneath the language: frames, code, the bits of pointers and padding.

use super::prelude::*;
use crate::llvm::Access;

ops! { Machine:
    ReturnAddress => OpDef {
        name: "cir.return_address",
        doc: "Where the function returns to, or at a higher level one of its callers.",
        shape: "(level: u32) -> (result: void_pointer) frame_bound",
        spellings: &["cir.return_address(%level) {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, op| of_frame(builder, op, "llvm.returnaddress", &[])),
    },
    FrameAddress => OpDef {
        name: "cir.frame_address",
        doc: "The function's stack frame, or at a higher level that of one of its callers.",
        shape: "(level: u32) -> (result: void_pointer | pointer) frame_bound",
        spellings: &["cir.frame_address(%level) {...} ?[: !result]"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, op| of_frame(builder, op, "llvm.frameaddress", &[Ty::PTR])),
    },
    AddressOfReturnAddress => OpDef {
        name: "cir.address_of_return_address",
        doc: "Where the function's return address is kept.",
        shape: "() -> (result: pointer) frame_bound",
        spellings: &["cir.address_of_return_address {...} : !result"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::Intrinsic("llvm.addressofreturnaddress"),
    },
    ClearCache => OpDef {
        name: "cir.clear_cache",
        doc: "Makes code that was just written to memory ready to run.",
        shape: "(begin: void_pointer, end: =begin)",
        spellings: &[
            "cir.clear_cache %begin, %end : !begin=end {...}",
            "cir.clear_cache %begin : !begin=end, %end, {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            let range = builder.values(op.operands())?;
            builder.intrinsic("llvm.clear_cache", &[], &range, Ty::Void);
            Ok(())
        }),
    },
    PtrMask => OpDef {
        name: "cir.ptr_mask",
        doc: "A pointer with only the mask's bits of its address kept.",
        shape: "(ptr: pointer, mask: int) -> (result: =ptr)",
        spellings: &[
            "cir.ptr_mask %ptr, %mask : (!ptr, !mask) -> !result {...}",
            "cir.ptr_mask(%ptr, %mask : !mask) : !ptr {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(lower_mask),
    },
    ClearPadding => OpDef {
        name: "cir.clear_padding",
        doc: "Zeroes these ranges of an object's bits.",
        shape: "(arg: pointer)",
        spellings: &[
            "cir.clear_padding(align($alignment) %arg, [$padding*]) : !arg -> () {...}",
        ],
        properties: &[],
        effects: Effects::Memory(&[Touch::Updates("arg")]),
        respelling: AS_IT_IS,
        verify: |checker, op| {
            checker.require_alignment(op, key::ALIGNMENT)?;
            let message =
                "expected `#cir.offset_pair<start, end>`s, each with its start before its end";
            bit_ranges(op).map(drop).ok_or_else(|| checker.bad_property(op, key::PADDING, message))
        },
        lower: Lower::With(lower_clear_padding),
    },
}

fn of_frame<'m>(
    builder: &mut Builder<'m>,
    op: OpRef<'m>,
    intrinsic: &str,
    overloads: &[Ty],
) -> Result<()> {
    let level =
        op.operand("level").constant().and_then(|level| u32::try_from(level.unsigned()?).ok());
    let level = level.ok_or_else(|| builder.unsupported("its level is not a constant"))?;
    let level = builder.int(Ty::I32, level);
    let address = builder.intrinsic(intrinsic, overloads, &[level], Ty::PTR);
    pointer_result(builder, address)
}

fn lower_mask<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (pointer, mask, ty) =
        (builder.operand("ptr")?, builder.operand("mask")?, builder.result_type()?);
    let Ty::Ptr(space) = ty else { unreachable!("the shape wants a pointer") };
    let index = Ty::Int(builder.env.target.llvm.index_bits(space));
    let mask = builder.resize(mask, index.clone(), builder.is_signed(op.operand("mask").ty));
    let masked = builder.intrinsic("llvm.ptrmask", &[ty.clone(), index], &[pointer, mask], ty);
    builder.result(masked)
}

fn bit_ranges(op: OpRef<'_>) -> Option<Vec<(u64, u64)>> {
    let range = |pair: crate::ir::AttrRef<'_>| {
        let (start, end) =
            (pair.param_or("start", 0)?.unsigned()?, pair.param_or("end", 1)?.unsigned()?);
        (start < end && pair.dialect_name() == Some("cir.offset_pair")).then_some((start, end))
    };
    op.list("padding").map(range).collect()
}

fn lower_clear_padding<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    // It writes single bytes, which need none.
    op.dismiss_named(&["alignment"]);
    let object = builder.operand("arg")?;
    for (start, end) in bit_ranges(op).expect("verified") {
        let whole = start.div_ceil(8)..end / 8;
        if !whole.is_empty() {
            let (address, zero) = (builder.offset(object, whole.start), builder.int(Ty::I8, 0));
            let size = builder.size(whole.end - whole.start);
            builder.transfer("llvm.memset", (address, 1), (zero, 1), size, false);
        }
        let (first, last) = (start / 8, (end - 1) / 8);
        for byte in [first]
            .into_iter()
            .chain((last != first).then_some(last))
            .filter(|it| !whole.contains(it))
        {
            let cleared = (0..8)
                .filter(|bit| (start..end).contains(&(8 * byte + bit)))
                .fold(0u8, |mask, bit| mask | 1 << bit);
            let cleared =
                if builder.env.target.big_endian() { cleared.reverse_bits() } else { cleared };
            let address = builder.offset(object, byte);
            let old = builder.load_raw(Ty::I8, address, Access::aligned(1));
            let new = builder.with_constant("and", old, !cleared);
            builder.store_raw(new, address, Access::aligned(1));
        }
    }
    Ok(())
}
