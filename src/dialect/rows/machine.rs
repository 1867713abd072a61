//! Builtins that look beneath the language: frames, code, the bits of pointers and padding.

use super::prelude::*;
use crate::ir::AttrRef;

ops! { Machine:
    ReturnAddress => OpDef {
        name: "cir.return_address",
        doc: "Where the function returns to, or at a higher level one of its callers.",
        shape: "(level: u32) -> (result: void_pointer) frame_bound",
        spellings: &[
            "cir.return_address(%level) {...}",
            "@never cir.func_addr_builtin(return_address, %level) {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    FrameAddress => OpDef {
        name: "cir.frame_address",
        doc: "The function's stack frame, or at a higher level that of one of its callers.",
        shape: "(level: u32) -> (result: void_pointer | pointer) frame_bound",
        spellings: &[
            "@llvm22.. cir.frame_address(%level) {...} : !result",
            "@..incubator cir.frame_address(%level) {...}",
            "@never cir.func_addr_builtin(frame_address, %level) {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    AddressOfReturnAddress => OpDef {
        name: "cir.address_of_return_address",
        doc: "Where the function's return address is kept.",
        shape: "() -> (result: pointer) frame_bound",
        spellings: &["@llvm22.. cir.address_of_return_address {...} : !result"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    ClearCache => OpDef {
        name: "cir.clear_cache",
        doc: "Makes code that was just written to memory ready to run.",
        shape: "(begin: void_pointer, end: =begin)",
        spellings: &[
            "@june.. cir.clear_cache %begin, %end : !begin=end {...}",
            "@..incubator cir.clear_cache %begin : !begin=end, %end, {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    PtrMask => OpDef {
        name: "cir.ptr_mask",
        doc: "A pointer with only the mask's bits of its address kept.",
        shape: "(ptr: pointer, mask: int) -> (result: =ptr)",
        spellings: &[
            "@latest cir.ptr_mask %ptr, %mask : (!ptr, !mask) -> !result {...}",
            "@..incubator cir.ptr_mask(%ptr, %mask : !mask) : !ptr {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    ClearPadding => OpDef {
        name: "cir.clear_padding",
        doc: "Zeroes these ranges of an object's bits.",
        shape: "(arg: pointer) partial_access",
        spellings: &[
            "@latest cir.clear_padding(align($alignment) %arg, [$padding*]) : !<arg> -> () {...}",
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
    },
}

/// The start and end of each range of padding. `None` if one is malformed.
pub fn bit_ranges(op: OpRef<'_>) -> Option<Vec<(u64, u64)>> {
    let range = |pair: AttrRef<'_>| {
        let (start, end) =
            (pair.param_or("start", 0)?.unsigned()?, pair.param_or("end", 1)?.unsigned()?);
        (start < end && pair.dialect_name() == Some("cir.offset_pair")).then_some((start, end))
    };
    op.elements(key::PADDING).map(range).collect()
}
