//! The memory functions of `<string.h>`.

use super::prelude::*;
use crate::ir::Sign;

ops! { Libc:
    LibcMemcpy => OpDef {
        name: "cir.libc.memcpy",
        doc: "Copies bytes between objects that do not overlap.",
        shape: "(dst: pointer, src: pointer, len: int)",
        spellings: &["@..incubator,june.. cir.libc.memcpy %len bytes from %src ?[@latest align($src_alignment)] \
            to %dst ?[@latest align($dst_alignment)] {...} : !len, !src -> !dst"],
        properties: &[],
        effects: Effects::Memory(&[Touch::Reads("src"), Touch::Writes("dst")]),
        respelling: AS_IT_IS,
        verify: check_transfer,
    },
    LibcMemmove => OpDef {
        name: "cir.libc.memmove",
        doc: "Copies bytes that may overlap.",
        shape: "(dst: pointer, src: pointer, len: int)",
        spellings: &["@..incubator,june.. cir.libc.memmove %len bytes from %src ?[@latest align($src_alignment)] \
            to %dst ?[@latest align($dst_alignment)] {...} : !dst=src, !len"],
        properties: &[],
        effects: Effects::Memory(&[Touch::Reads("src"), Touch::Writes("dst")]),
        respelling: AS_IT_IS,
        verify: check_transfer,
    },
    LibcMemset => OpDef {
        name: "cir.libc.memset",
        doc: "Fills memory with a byte.",
        shape: "(dst: pointer, src: int, len: int)",
        spellings: &[
            "@june.. cir.libc.memset %len bytes at %dst ?[align($dst_alignment)] to %src {...} : !dst, !src, !len",
            "@..incubator cir.libc.memset %len bytes from %dst set to %src {...} : !dst, !src, !len",
        ],
        properties: &[key::FILL_ALIGNMENT.any()],
        effects: Effects::Memory(&[Touch::Writes("dst")]),
        respelling: Respelling { read: Some(read_fill), write: Some(write_fill) },
        verify: check_transfer,
    },
    LibcMemchr => OpDef {
        name: "cir.libc.memchr",
        doc: "The first of some bytes that has a value, or null.",
        shape: "(src: void_pointer, pattern: int, len: int) -> (result: void_pointer) partial_access",
        spellings: &["@..incubator,june.. cir.libc.memchr(%src, %pattern, %len) {...} ?[@latest : !src, !pattern, !len]"],
        properties: &[],
        effects: Effects::Memory(&[Touch::Reads("src")]),
        respelling: AS_IT_IS,
        verify: |checker, op| {
            require_sign(checker, op, "pattern", Sign::Signed)?;
            require_sign(checker, op, "len", Sign::Unsigned)
        },
    },
    MemcpyInline => OpDef {
        name: "cir.memcpy_inline",
        doc: "Copies a fixed number of bytes without calling any function.",
        shape: "(dst: pointer, src: pointer)",
        spellings: &["@..incubator cir.memcpy_inline $len bytes from %src to %dst {...} : !src -> !dst"],
        properties: &[],
        effects: Effects::Memory(&[Touch::Reads("src"), Touch::Writes("dst")]),
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    MemsetInline => OpDef {
        name: "cir.memset_inline",
        doc: "Fills a fixed number of bytes without calling any function.",
        shape: "(dst: pointer, src: int)",
        spellings: &["@..incubator cir.memset_inline $len bytes from %dst set to %src {...} : !dst, !src"],
        properties: &[],
        effects: Effects::Memory(&[Touch::Writes("dst")]),
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
}

fn check_transfer(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    require_untyped(checker, op, "dst")?;
    if op.context.types.pointee(op.operand("src").ty).is_some() {
        require_untyped(checker, op, "src")?;
    }
    require_sign(checker, op, "len", Sign::Unsigned)?;
    checker.require_alignment(op, key::SRC_ALIGNMENT)?;
    checker.require_alignment(op, key::DST_ALIGNMENT)
}

/// The generic form has a name of its own for the alignment of what is filled.
fn read_fill(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    let Some(alignment) = op.get(key::FILL_ALIGNMENT) else { return Ok(()) };
    require_once(op, key::FILL_ALIGNMENT.any(), key::DST_ALIGNMENT.any())?;
    editor.set(id, key::DST_ALIGNMENT, alignment)?;
    editor.unset(id, key::FILL_ALIGNMENT)
}

fn write_fill(stating: &mut Stating<'_>) {
    if let Some(alignment) = stating.op.get(key::DST_ALIGNMENT).filter(|_| stating.generic) {
        stating.remove(key::DST_ALIGNMENT);
        stating.set(key::FILL_ALIGNMENT, alignment);
    }
}
