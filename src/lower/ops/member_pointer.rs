//! Lowers pointers to members, by the Itanium C++ ABI. One to data is an offset, and -1 if null.
//! One to a method is a function or a vtable offset, and what to add to `this`.

use super::class::offset;
use super::prelude::*;
use super::shared::{pointer_result, require_itanium};
use crate::dialect::rows::member_pointer::FamilyOp;
use crate::lower::constant;

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::GetRuntimeMember => {
            require_itanium(builder)?;
            let (object, offset) = (builder.operand("addr")?, builder.operand("member")?);
            let address = builder.gep(Ty::I8, Flags::INBOUNDS, object, &[offset]);
            pointer_result(builder, address)
        }
        FamilyOp::GetMethod => lower_get_method(builder, op),
        FamilyOp::BaseDataMember => move_data_member(builder, -offset(op)),
        FamilyOp::DerivedDataMember => move_data_member(builder, offset(op)),
        FamilyOp::BaseMethod => move_method(builder, -offset(op)),
        FamilyOp::DerivedMethod => move_method(builder, offset(op)),
    }
}

fn move_data_member(builder: &mut Builder<'_>, bytes: i128) -> Result<()> {
    require_itanium(builder)?;
    let offset = builder.operand("src")?;
    let (null, moved) =
        (builder.int(builder.type_of(offset), -1), builder.with_constant("add", offset, bytes));
    let is_null = builder.compare("eq", offset, null);
    let result = builder.select(is_null, null, moved);
    builder.result(result)
}

/// A null pointer stays null whatever its adjustment.
fn move_method(builder: &mut Builder<'_>, bytes: i128) -> Result<()> {
    require_itanium(builder)?;
    let method = builder.operand("src")?;
    let [function, adjustment] = [0, 1].map(|field| builder.extract(method, field));
    let shift = u8::from(builder.env.target.marks_virtual_in_adjustment());
    let adjustment = builder.with_constant("add", adjustment, bytes << shift);
    let result = builder.tuple(&[function, adjustment]);
    builder.result(result)
}

/// The lowest bit of one of the two fields says that the method is virtual.
fn lower_get_method<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    constant::slot_size(builder.env).map_err(|why| builder.unsupported(why))?;
    let (method, object) = (builder.operand("method")?, builder.plain_pointer("object")?);
    let [function, adjustment] = [0, 1].map(|field| builder.extract(method, field));
    let (marked, distance, slot_offset) = match builder.env.target.marks_virtual_in_adjustment() {
        true => (adjustment, builder.with_constant("ashr", adjustment, 1), function),
        false => (function, adjustment, builder.with_constant("sub", function, 1)),
    };
    let this = builder.gep(Ty::I8, Flags::INBOUNDS, object, &[distance]);
    let (is_virtual, after) = (builder.cast("trunc", marked, Ty::I1), builder.new_block());
    let looked_up = builder.aside(|builder| {
        let vtable = builder.load_pointer(this);
        let slot = builder.gep(Ty::I8, Flags::empty(), vtable, &[slot_offset]);
        let callee = builder.load_pointer(slot);
        builder.br(after, &[callee]);
    });
    let direct = builder.aside(|builder| {
        let callee = builder.cast("inttoptr", function, Ty::PTR);
        builder.br(after, &[callee]);
    });
    builder.cond_br(is_virtual, looked_up, direct);
    builder.start(after);
    for (result, value) in op.results().zip([builder.add_argument(after, Ty::PTR), this]) {
        let value = builder.cast("addrspacecast", value, builder.ty(result.ty)?);
        builder.bind(result, value);
    }
    Ok(())
}
