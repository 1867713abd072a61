//! Lowers builtins that look beneath the language.

use super::prelude::*;
use super::shared::{intrinsic, pointer_result};
use crate::dialect::rows::machine::{FamilyOp, bit_ranges};
use crate::llvm::Access;

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::ReturnAddress => of_frame(builder, op, "llvm.returnaddress", &[]),
        FamilyOp::FrameAddress => of_frame(builder, op, "llvm.frameaddress", &[Ty::PTR]),
        FamilyOp::AddressOfReturnAddress => intrinsic(builder, op, "llvm.addressofreturnaddress"),
        FamilyOp::ClearCache => lower_clear_cache(builder, op),
        FamilyOp::PtrMask => lower_mask(builder, op),
        FamilyOp::ClearPadding => lower_clear_padding(builder, op),
    }
}

fn lower_clear_cache<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let range = builder.values(op.operands())?;
    builder.intrinsic("llvm.clear_cache", &[], &range, Ty::Void);
    Ok(())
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

fn lower_clear_padding<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    // It writes single bytes, which need none.
    op.dismiss(&[key::ALIGNMENT.any()]);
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
