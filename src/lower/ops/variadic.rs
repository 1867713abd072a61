//! Reading variadic arguments. LLVM's own `va_arg` instruction is right for few types and targets,
//! so the `va_list` is walked here, as clang walks it.

use super::prelude::*;
use crate::dialect::rows::variadic::FamilyOp;
use crate::llvm::Access;
use crate::lower::abi::{self, SavedRegister, VaList, VaSlot};

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::VaStart => on_lists(builder, "llvm.va_start", &["arg_list"]),
        FamilyOp::VaEnd => on_lists(builder, "llvm.va_end", &["arg_list"]),
        FamilyOp::VaCopy => on_lists(builder, "llvm.va_copy", &["dst_list", "src_list"]),
        FamilyOp::VaArg => lower_arg(builder, op),
    }
}

fn on_lists(builder: &mut Builder<'_>, intrinsic: &str, parts: &[&str]) -> Result<()> {
    let lists = parts.iter().map(|part| builder.plain_pointer(part)).collect::<Result<Vec<_>>>()?;
    builder.intrinsic(intrinsic, &[Ty::PTR], &lists, Ty::Void);
    Ok(())
}

fn lower_arg<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let ty = op.result().ty;
    let slot = abi::va_slot(builder.env, ty).map_err(|why| builder.unsupported(why))?;
    let list = builder.plain_pointer("arg_list")?;
    let (address, align) = match &slot {
        None => (builder.temporary(ty)?, 1),
        Some(slot) if slot.by_reference => {
            let place = next_argument(builder, list, slot);
            (builder.load_pointer(place), 1)
        }
        Some(slot) if slot.stack_skip > 0 => (next_argument(builder, list, slot), 1),
        Some(slot) => (next_argument(builder, list, slot), slot.stack.align),
    };
    let value = builder.load(ty, address, Access::aligned(align))?;
    builder.result(value)
}

/// The address of the next argument, or of a copy gathered from the saved registers.
fn next_argument(builder: &mut Builder<'_>, list: Val, slot: &VaSlot) -> Val {
    if slot.registers.is_empty() {
        return from_stack(builder, list, slot);
    }
    let banks: Vec<_> = [false, true].into_iter().filter_map(|it| Bank::of(slot, it)).collect();
    let claims: Vec<_> = banks.iter().map(|bank| bank.claim(builder, list, slot)).collect();
    let fits =
        claims[1..].iter().fold(claims[0].fits, |all, it| builder.binary("and", all, it.fits));
    let [in_registers, on_stack, after] = [(); 3].map(|()| builder.new_block());
    builder.cond_br(fits, in_registers, on_stack);

    builder.start(in_registers);
    let copy = builder.alloca(Ty::array(slot.stack.size, Ty::I8), slot.stack.align);
    for (bank, claim) in banks.iter().zip(&claims) {
        bank.take(builder, list, claim, copy);
    }
    builder.br(after, &[copy]);

    builder.start(on_stack);
    // On AArch64 a bank that cannot hold one argument is closed to all that follow.
    if slot.list == VaList::Aapcs64 {
        banks[0].close(builder, list);
    }
    let address = from_stack(builder, list, slot);
    builder.br(after, &[address]);

    builder.start(after);
    builder.add_argument(after, Ty::PTR)
}

fn from_stack(builder: &mut Builder<'_>, list: Val, slot: &VaSlot) -> Val {
    let cursor = builder.offset(list, if slot.list == VaList::SystemV { 8 } else { 0 });
    let mut start = builder.load_pointer(cursor);
    let word = u64::from(builder.env.target.pointer_bits(0) / 8);
    if slot.stack.align > word {
        let number = builder.cast("ptrtoint", start, builder.size_type());
        let rounded = round_up(builder, number, slot.stack.align);
        let gap = builder.binary("sub", rounded, number);
        start = builder.gep(Ty::I8, Flags::empty(), start, &[gap]);
    }
    let end = builder.offset(start, slot.stack.size);
    builder.store_raw(end, cursor, Access::aligned(word));
    builder.offset(start, slot.stack_skip)
}

fn round_up(builder: &mut Builder<'_>, number: Val, align: u64) -> Val {
    let past = builder.with_constant("add", number, align - 1);
    builder.with_constant("and", past, -i128::from(align))
}

/// The general or the vector registers that the function saved on entry, and those of them that an
/// argument needs.
struct Bank {
    /// Where the `va_list` keeps the saved registers' address, and the next one's offset from that.
    area_field: u64,
    offset_field: u64,
    /// The offset of the end.
    limit: i32,
    stride: u64,
    needed: Vec<SavedRegister>,
}

/// The offsets between which an argument's registers would lie, and whether the bank has them.
struct Claim {
    start: Val,
    end: Val,
    fits: Val,
}

impl Bank {
    fn of(slot: &VaSlot, is_vector: bool) -> Option<Self> {
        let (area_field, offset_field, limit, stride) = match (slot.list, is_vector) {
            (VaList::SystemV, false) => (16, 0, 48, 8),
            (VaList::SystemV, true) => (16, 4, 176, 16),
            (VaList::Aapcs64, false) => (8, 24, 0, 8),
            (VaList::Aapcs64, true) => (16, 28, 0, 16),
            (VaList::Pointer, _) => return None,
        };
        let needed = slot.registers.iter().filter(|it| it.is_vector == is_vector);
        let needed: Vec<_> = needed.copied().collect();
        (!needed.is_empty()).then_some(Self { area_field, offset_field, limit, stride, needed })
    }

    fn claim(&self, builder: &mut Builder<'_>, list: Val, slot: &VaSlot) -> Claim {
        let field = builder.offset(list, self.offset_field);
        let mut start = builder.load_raw(Ty::I32, field, Access::aligned(4));
        if slot.list == VaList::Aapcs64 && slot.stack.align > self.stride {
            start = round_up(builder, start, slot.stack.align);
        }
        let end = builder.with_constant("add", start, self.needed.len() as u64 * self.stride);
        let limit = builder.int(Ty::I32, self.limit);
        Claim { start, end, fits: builder.compare("sle", end, limit) }
    }

    fn take(&self, builder: &mut Builder<'_>, list: Val, claim: &Claim, copy: Val) {
        self.move_to(builder, list, claim.end);
        let field = builder.offset(list, self.area_field);
        let area = builder.load_pointer(field);
        let first = builder.gep(Ty::I8, Flags::empty(), area, &[claim.start]);
        for (index, register) in (0..).zip(&self.needed) {
            let from = builder.offset(first, index * self.stride + register.skip);
            let (to, size) = (builder.offset(copy, register.offset), builder.size(register.size));
            builder.transfer("llvm.memcpy", (to, 1), (from, 1), size, false);
        }
    }

    fn close(&self, builder: &mut Builder<'_>, list: Val) {
        let limit = builder.int(Ty::I32, self.limit);
        self.move_to(builder, list, limit);
    }

    fn move_to(&self, builder: &mut Builder<'_>, list: Val, offset: Val) {
        let field = builder.offset(list, self.offset_field);
        builder.store_raw(offset, field, Access::aligned(4));
    }
}
