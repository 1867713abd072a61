//! Lowers the memory functions of `<string.h>`.

use super::prelude::*;
use crate::dialect::rows::libc::FamilyOp;

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::LibcMemcpy => transfer(builder, op, "llvm.memcpy"),
        FamilyOp::LibcMemmove => transfer(builder, op, "llvm.memmove"),
        FamilyOp::LibcMemset => transfer(builder, op, "llvm.memset"),
        FamilyOp::LibcMemchr => lower_memchr(builder, op),
        FamilyOp::MemcpyInline => transfer(builder, op, "llvm.memcpy.inline"),
        FamilyOp::MemsetInline => transfer(builder, op, "llvm.memset.inline"),
    }
}

fn lower_memchr<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let mut arguments = builder.values(op.operands())?;
    arguments[1] = builder.resize(arguments[1], Ty::I32, true);
    arguments[2] = builder.resize(arguments[2], builder.size_type(), false);
    let found = builder.call_runtime("memchr", &arguments, Ty::PTR);
    builder.result(found)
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
    let align = |key| op.get(key).unwrap_or(1);
    builder.transfer(
        intrinsic,
        (to, align(key::DST_ALIGNMENT)),
        (from, align(key::SRC_ALIGNMENT)),
        length,
        false,
    );
    Ok(())
}
