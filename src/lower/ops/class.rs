//! Lowers base classes, vtables and dynamic casts, by the Itanium C++ ABI.

use super::call::{call_throwing, never_returns};
use super::prelude::*;
use super::shared::{pass_on, pointer_result, require_itanium};
use crate::dialect::rows::class::{CastInfo, FamilyOp, address_point, points_to_pointer};
use crate::dialect::words::DynamicCastKind;
use crate::llvm::{Access, Const, ConstValue};
use crate::lower::{Unwind, constant};

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::BaseClassAddr => adjust(builder, op, 1),
        FamilyOp::DerivedClassAddr => adjust(builder, op, -1),
        FamilyOp::VtableAddressPoint => lower_address_point(builder, op),
        FamilyOp::VtableGetVptr | FamilyOp::Launder => pass_on(builder, op),
        FamilyOp::VtableGetVirtualFnAddr => {
            let table = builder.operand("vptr")?;
            slot(builder, table, op.get(key::SLOT).expect("required").into())
        }
        FamilyOp::VtableGetVirtualFn | FamilyOp::VtableGetEntry | FamilyOp::VtableGetOffset => {
            let table = builder.operand("vptr")?;
            let slot = slot_address(builder, table, op.get(key::SLOT).expect("required").into())?;
            read_slot(builder, op, slot)
        }
        FamilyOp::VtableGetVirtualFnByOffset => {
            let (table, bytes) = (builder.operand("vptr")?, builder.operand("offset")?);
            let bytes = builder.resize(
                bytes,
                builder.size_type(),
                builder.is_signed(op.operand("offset").ty),
            );
            let slot = builder.gep(Ty::I8, Flags::empty(), table, &[bytes]);
            read_slot(builder, op, slot)
        }
        FamilyOp::VtableGetTypeInfo => lower_type_info(builder, op),
        FamilyOp::VttAddressPoint => {
            let table = match op.get(key::SYMBOL) {
                Some(name) => builder.address_of(name),
                None => builder.operand("table")?,
            };
            slot(builder, table, offset(op))
        }
        FamilyOp::DynCast => lower_dynamic_cast(builder, op),
    }
}

/// The offset of an op that must have one, wide enough to be negated and scaled.
pub fn offset(op: OpRef<'_>) -> i128 {
    op.get(key::OFFSET).expect("required").into()
}

fn adjust<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, direction: i128) -> Result<()> {
    let address = builder.operand("addr")?;
    let mut moved = builder.offset(address, direction * offset(op));
    if moved != address && !op.has(key::ASSUME_NOT_NULL) {
        let is_object = builder.is_nonzero(address);
        moved = builder.select(is_object, moved, address);
    }
    builder.result(moved)
}

fn slot_address(builder: &mut Builder<'_>, table: Val, index: i128) -> Result<Val> {
    let size = constant::slot_size(builder.env).map_err(|why| builder.unsupported(why))?;
    Ok(builder.offset(table, index * i128::from(size)))
}

/// Gives the op the address of a slot in a table of pointers.
fn slot(builder: &mut Builder<'_>, table: Val, index: i128) -> Result<()> {
    let address = slot_address(builder, table, index)?;
    pointer_result(builder, address)
}

/// Gives the op what a slot holds: a pointer, or an offset as wide as one.
fn read_slot(builder: &mut Builder<'_>, op: OpRef<'_>, slot: Val) -> Result<()> {
    let size = constant::slot_size(builder.env).map_err(|why| builder.unsupported(why))?;
    let access = Access { invariant: op.has(key::INVARIANT), ..Access::aligned(size) };
    let wanted = builder.result_type()?;
    if let Ty::Ptr(_) = wanted {
        let pointer = builder.load_raw(Ty::PTR, slot, access);
        return pointer_result(builder, pointer);
    }
    let offset = builder.load_raw(builder.size_type(), slot, access);
    let offset = builder.resize(offset, wanted, true);
    builder.result(offset)
}

/// The op gave the slot until late 2026, and has given what the slot holds since.
fn lower_type_info<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let table = builder.operand("vptr")?;
    let slot = slot_address(builder, table, -1)?;
    let result = if points_to_pointer(op) { slot } else { builder.load_pointer(slot) };
    pointer_result(builder, result)
}

fn lower_address_point<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (table, entry) = address_point(op).expect("verified");
    let Some(name) = op.get(key::SYMBOL) else {
        // The incubator once found a virtual function or an offset in a vtable like this.
        let slot_size = builder.layout(builder.pointee(op.operand("table")))?.size;
        let start = builder.operand("table")?;
        let address = builder.offset(start, i128::from(entry) * i128::from(slot_size));
        return pointer_result(builder, address);
    };
    let env = builder.env;
    let group = env.symbols[name].global_type().and_then(|ty| env.context.types.as_record(ty));
    let members = group.and_then(|id| env.context[id].body.as_ref()).map(|it| &it.members);
    let slot_type = members.and_then(|it| env.context.types.element(it.get(table)?.ty));
    if slot_type.is_some_and(|ty| env.context.types.int_bits(ty) == Some(32))
        && env.target.pointer_bits(0) != 32
    {
        return Err(builder.unsupported("circlet does not implement relative vtables"));
    }
    let start =
        group.and_then(|id| env.layouts.record(id)?.offsets.get(table).copied()).unwrap_or(0);
    let group = builder.constant(Const {
        ty: Ty::PTR,
        value: ConstValue::Address(builder.shared.symbol(name), start as i64),
    });
    slot(builder, group, entry.into())
}

fn lower_dynamic_cast<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    require_itanium(builder)?;
    let (object, after) = (builder.plain_pointer("src")?, builder.new_block());
    let result = builder.add_argument(after, Ty::PTR);
    if op.get(key::DYNAMIC_CAST_KIND) == Some(DynamicCastKind::Pointer) {
        let (is_object, cast) = (builder.is_nonzero(object), builder.new_block());
        let keep_null = builder.aside(|builder| builder.br(after, &[object]));
        builder.cond_br(is_object, cast, keep_null);
        builder.start(cast);
    }
    let found = match op.get(key::DYN_CAST_INFO) {
        Some(_) => search_classes(builder, op, object)?,
        None => complete_object(builder, object, op.has(key::RELATIVE_LAYOUT)),
    };
    builder.br(after, &[found]);
    builder.start(after);
    pointer_result(builder, result)
}

/// The distance to it stands two slots before the address point. A relative slot has 32 bits.
fn complete_object(builder: &mut Builder<'_>, object: Val, relative: bool) -> Val {
    let slot_size = if relative { 4 } else { builder.env.target.llvm.pointer(0).size };
    let vtable = builder.load_pointer(object);
    let slot = builder.offset(vtable, -2 * i128::from(slot_size));
    let access = Access::aligned(slot_size);
    let distance = builder.load_raw(Ty::Int(8 * slot_size as u32), slot, access);
    builder.gep(Ty::I8, Flags::INBOUNDS, object, &[distance])
}

fn search_classes(builder: &mut Builder<'_>, op: OpRef<'_>, object: Val) -> Result<Val> {
    let CastInfo { classes, search, fail, hint } = CastInfo::of(op).expect("verified");
    // The runtime knows how its vtables are laid out.
    op.dismiss(&[key::RELATIVE_LAYOUT.any()]);
    let mut arguments = vec![object];
    for class in classes {
        // A target without type infos passes null.
        let class =
            class.map_or(Ok(Const::zero(Ty::PTR)), |it| constant::as_value(builder.env, it));
        let class = class.map_err(|why| builder.unsupported(why))?;
        arguments.push(builder.constant(class));
    }
    arguments.push(builder.size(hint));
    let found = builder.call_runtime(search, &arguments, Ty::PTR);
    if op.get(key::DYNAMIC_CAST_KIND) == Some(DynamicCastKind::Reference) {
        let null = builder.zero(Ty::PTR);
        let failed = builder.compare("eq", found, null);
        builder.when(failed, |builder| {
            call_throwing(builder, fail, &[], never_returns(), Unwind::Outward)
        })?;
    }
    Ok(found)
}
