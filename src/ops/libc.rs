//! The memory functions of `<string.h>`.

use super::prelude::*;
use crate::ir::Sign;

pub const OPS: &[OpDef] = &[
    OpDef {
        name: "cir.libc.memcpy",
        doc: "Copies bytes between objects that do not overlap.",
        shape: "(dst: pointer, src: pointer, len: int)",
        spellings: &["cir.libc.memcpy %len bytes from %src ?[align($src_alignment:int)] \
            to %dst ?[align($dst_alignment:int)] {...} : !len, !src -> !dst"],
        properties: &[],
        verify: check_transfer,
        lower: Lower::With(|builder, op| transfer(builder, op, "llvm.memcpy")),
    },
    OpDef {
        name: "cir.libc.memmove",
        doc: "Copies bytes that may overlap.",
        shape: "(dst: pointer, src: pointer, len: int)",
        spellings: &["cir.libc.memmove %len bytes from %src ?[align($src_alignment:int)] \
            to %dst ?[align($dst_alignment:int)] {...} : !dst=src, !len"],
        properties: &[],
        verify: check_transfer,
        lower: Lower::With(|builder, op| transfer(builder, op, "llvm.memmove")),
    },
    OpDef {
        name: "cir.libc.memset",
        doc: "Fills memory with a byte.",
        shape: "(dst: pointer, src: int, len: int)",
        spellings: &[
            "cir.libc.memset %len bytes at %dst ?[align($alignment:int)] to %src {...} : !dst, !src, !len",
            "cir.libc.memset %len bytes from %dst set to %src {...} : !dst, !src, !len",
        ],
        properties: &[],
        verify: check_transfer,
        lower: Lower::With(|builder, op| transfer(builder, op, "llvm.memset")),
    },
    OpDef {
        name: "cir.libc.memchr",
        doc: "The first of some bytes that has a value, or null.",
        shape: "(src: void_pointer, pattern: int, len: int) -> (result: void_pointer)",
        spellings: &["cir.libc.memchr(%src, %pattern, %len) {...} ?[: !src, !pattern, !len]"],
        properties: &[],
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
    OpDef {
        name: "cir.memcpy_inline",
        doc: "Copies a fixed number of bytes without calling any function.",
        shape: "(dst: pointer, src: pointer)",
        spellings: &["cir.memcpy_inline $len:int bytes from %src to %dst {...} : !src -> !dst"],
        properties: &[],
        verify: check_length,
        lower: Lower::With(|builder, op| transfer(builder, op, "llvm.memcpy.inline")),
    },
    OpDef {
        name: "cir.memset_inline",
        doc: "Fills a fixed number of bytes without calling any function.",
        shape: "(dst: pointer, src: int)",
        spellings: &["cir.memset_inline $len:int bytes from %dst set to %src {...} : !dst, !src"],
        properties: &[],
        verify: check_length,
        lower: Lower::With(|builder, op| transfer(builder, op, "llvm.memset.inline")),
    },
];

fn check_length(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let negative = || checker.bad_property(op, "len", "a length cannot be negative");
    op.unsigned("len").map(drop).ok_or_else(negative)
}

fn check_transfer(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    require_untyped(checker, op, "dst")?;
    if op.context.types.pointee(op.operand("src").ty).is_some() {
        require_untyped(checker, op, "src")?;
    }
    require_sign(checker, op, "len", Sign::Unsigned)?;
    checker.require_alignment(op, "alignment")?;
    checker.require_alignment(op, "src_alignment")?;
    checker.require_alignment(op, "dst_alignment")
}

fn transfer<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, intrinsic: &str) -> Result<()> {
    let (to, mut from) = (builder.operand("dst")?, builder.operand("src")?);
    let length = match op.operands_of("len").next() {
        Some(length) => builder.value(length)?,
        None => builder.size(op.unsigned("len").expect("verified")),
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
