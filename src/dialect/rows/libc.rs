//! The memory functions of `<string.h>`.

use super::prelude::*;
use crate::ir::Sign;

ops! { Libc:
    LibcMemcpy => OpDef {
        name: "cir.libc.memcpy",
        doc: "Copies bytes between objects that do not overlap.",
        shape: "(dst: pointer, src: pointer, len: int)",
        spellings: &["cir.libc.memcpy %len bytes from %src ?[align($src_alignment)] \
            to %dst ?[align($dst_alignment)] {...} : !len, !src -> !dst"],
        properties: &[],
        effects: Effects::Memory(&[Touch::Reads("src"), Touch::Writes("dst")]),
        respelling: AS_IT_IS,
        verify: check_transfer,
        lower: Lower::With(|builder, op| transfer(builder, op, "llvm.memcpy")),
    },
    LibcMemmove => OpDef {
        name: "cir.libc.memmove",
        doc: "Copies bytes that may overlap.",
        shape: "(dst: pointer, src: pointer, len: int)",
        spellings: &["cir.libc.memmove %len bytes from %src ?[align($src_alignment)] \
            to %dst ?[align($dst_alignment)] {...} : !dst=src, !len"],
        properties: &[],
        effects: Effects::Memory(&[Touch::Reads("src"), Touch::Writes("dst")]),
        respelling: AS_IT_IS,
        verify: check_transfer,
        lower: Lower::With(|builder, op| transfer(builder, op, "llvm.memmove")),
    },
    LibcMemset => OpDef {
        name: "cir.libc.memset",
        doc: "Fills memory with a byte.",
        shape: "(dst: pointer, src: int, len: int)",
        spellings: &[
            "cir.libc.memset %len bytes at %dst ?[align($alignment)] to %src {...} : !dst, !src, !len",
            "cir.libc.memset %len bytes from %dst set to %src {...} : !dst, !src, !len",
        ],
        properties: &[],
        effects: Effects::Memory(&[Touch::Writes("dst")]),
        respelling: AS_IT_IS,
        verify: check_transfer,
        lower: Lower::With(|builder, op| transfer(builder, op, "llvm.memset")),
    },
    LibcMemchr => OpDef {
        name: "cir.libc.memchr",
        doc: "The first of some bytes that has a value, or null.",
        shape: "(src: void_pointer, pattern: int, len: int) -> (result: void_pointer)",
        spellings: &["cir.libc.memchr(%src, %pattern, %len) {...} ?[: !src, !pattern, !len]"],
        properties: &[],
        effects: Effects::Memory(&[Touch::Reads("src")]),
        respelling: AS_IT_IS,
        verify: |checker, op| {
            require_sign(checker, op, "pattern", Sign::Signed)?;
            require_sign(checker, op, "len", Sign::Unsigned)
        },
        lower: Lower::With(|builder, op| {
            let mut arguments = builder.values(op.operands())?;
            arguments[1] = builder.resize(arguments[1], Ty::I32, true);
            arguments[2] = builder.resize(arguments[2], builder.size_type(), false);
            let found = builder.call_runtime("memchr", &arguments, Ty::PTR);
            builder.result(found)
        }),
    },
    MemcpyInline => OpDef {
        name: "cir.memcpy_inline",
        doc: "Copies a fixed number of bytes without calling any function.",
        shape: "(dst: pointer, src: pointer)",
        spellings: &["cir.memcpy_inline $len bytes from %src to %dst {...} : !src -> !dst"],
        properties: &[],
        effects: Effects::Memory(&[Touch::Reads("src"), Touch::Writes("dst")]),
        respelling: AS_IT_IS,
        verify: check_length,
        lower: Lower::With(|builder, op| transfer(builder, op, "llvm.memcpy.inline")),
    },
    MemsetInline => OpDef {
        name: "cir.memset_inline",
        doc: "Fills a fixed number of bytes without calling any function.",
        shape: "(dst: pointer, src: int)",
        spellings: &["cir.memset_inline $len bytes from %dst set to %src {...} : !dst, !src"],
        properties: &[],
        effects: Effects::Memory(&[Touch::Writes("dst")]),
        respelling: AS_IT_IS,
        verify: check_length,
        lower: Lower::With(|builder, op| transfer(builder, op, "llvm.memset.inline")),
    },
}

fn check_length(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let negative = || checker.bad_property(op, key::LEN, "a length cannot be negative");
    op.get(key::LEN).map(drop).ok_or_else(negative)
}

fn check_transfer(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    require_untyped(checker, op, "dst")?;
    if op.context.types.pointee(op.operand("src").ty).is_some() {
        require_untyped(checker, op, "src")?;
    }
    require_sign(checker, op, "len", Sign::Unsigned)?;
    checker.require_alignment(op, key::ALIGNMENT)?;
    checker.require_alignment(op, key::SRC_ALIGNMENT)?;
    checker.require_alignment(op, key::DST_ALIGNMENT)
}

fn transfer<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, intrinsic: &str) -> Result<()> {
    let (to, mut from) = (builder.operand("dst")?, builder.operand("src")?);
    let length = match op.operands_of("len").next() {
        Some(length) => builder.value(length)?,
        None => builder.size(op.get(key::LEN).expect("verified")),
    };
    if let Ty::Int(_) = builder.type_of(from) {
        from = builder.resize(from, Ty::I8, false);
    }
    let length = builder.resize(length, builder.size_type(), false);
    let align = |property| op.unsigned(property).unwrap_or(1);
    builder.transfer(
        intrinsic,
        (to, align("dst_alignment").max(align("alignment"))),
        (from, align("src_alignment")),
        length,
        false,
    );
    Ok(())
}
