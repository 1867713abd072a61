//! Lowers access to the members of records.

use super::prelude::*;
use crate::analysis;
use crate::dialect::rows::record::FamilyOp;
use crate::ir::RecordId;
use crate::llvm::Access;

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::GetMember => lower_get_member(builder, op),
        FamilyOp::ExtractMember => lower_extract_member(builder, op),
        FamilyOp::InsertMember => lower_insert_member(builder, op),
    }
}

fn lower_extract_member<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let record = builder.operand("record")?;
    let (address, access) = member_of_value(builder, op, record)?;
    let member = builder.load(op.result().ty, address, access)?;
    builder.result(member)
}

fn lower_insert_member<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (ty, old, value) = (op.result().ty, builder.operand("record")?, builder.operand("value")?);
    let new = builder.temporary(ty)?;
    builder.store(ty, old, new, builder.access(ty)?)?;
    let (address, access) = member_of_value(builder, op, new)?;
    builder.store(op.operand("value").ty, value, address, access)?;
    builder.result(new)
}

fn lower_get_member<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (base, record_type) =
        (builder.operand("addr")?, builder.memory_type(builder.pointee(op.operand("addr")))?);
    let (record, index) = op.selected_member().expect("verified");
    let address = match builder.env.types.field_index(record, index) {
        Some(field) => {
            let indices = [builder.int(Ty::I32, 0), builder.int(Ty::I32, field)];
            builder.gep(record_type, Flags::INBOUNDS | Flags::NUW, base, &indices)
        }
        None => builder.offset(base, offsets(builder, record)?[index]),
    };
    builder.result(address)
}

fn offsets<'m>(builder: &Builder<'m>, record: RecordId) -> Result<&'m [u64]> {
    builder.layout(builder.env.context[record].ty)?;
    Ok(builder.env.layouts.record(record).map_or(&[], |layout| &layout.offsets))
}

fn member_of_value<'m>(
    builder: &mut Builder<'m>,
    op: OpRef<'m>,
    memory: Val,
) -> Result<(Val, Access)> {
    let ty = op.operand("record").ty;
    let record = builder.env.context.types.as_record(ty).expect("verified");
    let offset = offsets(builder, record)?[op.get(key::MEMBER_INDEX).expect("verified") as usize];
    let align = 1 << (builder.layout(ty)?.align | offset).trailing_zeros();
    Ok((builder.offset(memory, offset), Access::aligned(align)))
}

/// A record's size without the padding at its end, where a derived class may keep its own members.
pub fn data_size(builder: &Builder<'_>, ty: TypeId) -> Result<u64> {
    let whole = builder.layout(ty)?.size;
    Ok(analysis::data_size(builder.env.context, builder.env.layouts, ty).unwrap_or(whole))
}
