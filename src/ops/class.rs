//! Base classes and vtables, by the Itanium C++ ABI.

use super::prelude::*;
use crate::llvm::{Const, ConstValue};

pub const OPS: &[OpDef] = &[
    OpDef {
        name: "cir.base_class_addr",
        doc: "The address of a base, this many bytes into an object. Null stays null.",
        shape: "(addr: pointer) -> (result: pointer)",
        spellings: &[
            "cir.base_class_addr %addr : !addr ?nonnull=assume_not_null [$offset:int] -> !result {...}",
            "cir.base_class_addr ?nonnull=assume_not_null %addr [$offset:int] : !addr -> !result {...}",
            "cir.base_class_addr(%addr : !addr ?nonnull=assume_not_null) [$offset:int] -> !result {...}",
        ],
        properties: &[],
        verify: |checker, op| checker.require_same_space(op.operand("addr"), op.result()),
        lower: Lower::With(|builder, op| adjust(builder, op, 1)),
    },
    OpDef {
        name: "cir.derived_class_addr",
        doc: "The address of the object that holds a base this many bytes in. Null stays null.",
        shape: "(addr: pointer) -> (result: pointer)",
        spellings: &[
            "cir.derived_class_addr %addr : !addr ?nonnull=assume_not_null [$offset:int] -> !result {...}",
            "cir.derived_class_addr ?nonnull=assume_not_null %addr [$offset:int] : !addr -> !result {...}",
            "cir.derived_class_addr(%addr : !addr ?nonnull=assume_not_null) [$offset:int] -> !result {...}",
        ],
        properties: &[],
        verify: |checker, op| checker.require_same_space(op.operand("addr"), op.result()),
        lower: Lower::With(|builder, op| adjust(builder, op, -1)),
    },
    OpDef {
        name: "cir.vtable.address_point",
        doc: "What an object's vtable pointer holds: a slot of one of the tables in a vtable group.",
        shape: "() -> (addr: vptr | pointer)",
        spellings: &[
            "cir.vtable.address_point($name:symbol, address_point = $address_point:any) : !addr {...}",
        ],
        properties: &[],
        verify: |checker, op| checker.symbol(op, "name").map(drop),
        lower: Lower::With(lower_address_point),
    },
    OpDef {
        name: "cir.vtable.get_vptr",
        doc: "The address of an object's vtable pointer.",
        shape: "(src: pointer) -> (result: pointer)",
        spellings: &["cir.vtable.get_vptr %src : !src -> !result {...}"],
        properties: &[],
        verify: |checker, op| checker.require_same_space(op.operand("src"), op.result()),
        lower: Lower::With(|builder, _| {
            builder.operand("src").and_then(|object| builder.result(object))
        }),
    },
    OpDef {
        name: "cir.vtable.get_virtual_fn_addr",
        doc: "The address of a vtable's slot.",
        shape: "(vptr: vptr) -> (result: pointer)",
        spellings: &["cir.vtable.get_virtual_fn_addr %vptr[$index:int] {...} : !vptr -> !result"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            builder.operand("vptr").and_then(|it| slot(builder, it, number(op, "index")))
        }),
    },
    OpDef {
        name: "cir.vtable.get_type_info",
        doc: "The address of the slot that points to a class's type info.",
        shape: "(vptr: vptr) -> (result: pointer)",
        spellings: &["cir.vtable.get_type_info %vptr {...} : !vptr -> !result"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, _| {
            builder.operand("vptr").and_then(|it| slot(builder, it, -1))
        }),
    },
    OpDef {
        name: "cir.vtt.address_point",
        doc: "The address of an entry of a table of vtables, given by name or by pointer.",
        shape: "(table?: pointer) -> (addr: pointer)",
        spellings: &[
            "cir.vtt.address_point &[$name:symbol|%table : !table], offset = $offset:int -> !addr {...}",
        ],
        properties: &[],
        verify: |checker, op| match op.attr("name").is_some() == (op.operands().len() == 0) {
            true => checker.symbol(op, "name").map(drop),
            false => {
                Err(checker.bad_property(op, "name", "give the table either by name or by pointer"))
            }
        },
        lower: Lower::With(|builder, op| {
            let table = match op.symbol("name") {
                Some(name) => builder.address_of(name),
                None => builder.operand("table")?,
            };
            slot(builder, table, number(op, "offset"))
        }),
    },
    OpDef {
        name: "cir.delete.array",
        doc: "The incubator's `delete[]`, which frees the memory and runs no destructor.",
        shape: "(address: pointer)",
        spellings: &["cir.delete.array %address : !address {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, _| {
            let address = builder.operand("address")?;
            builder.call_runtime("_ZdaPv", &[address], Ty::Void);
            Ok(())
        }),
    },
];

fn number(op: OpRef<'_>, property: &str) -> i128 {
    op.attr(property).and_then(|it| it.int()).expect("required").into()
}

fn adjust<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, direction: i128) -> Result<()> {
    let address = builder.operand("addr")?;
    let mut moved = builder.offset(address, direction * number(op, "offset"));
    if moved != address && !op.flag("assume_not_null") {
        let is_object = builder.is_nonzero(address);
        moved = builder.select(is_object, moved, address);
    }
    builder.result(moved)
}

/// Gives the op the address of a slot in a table of pointers.
fn slot(builder: &mut Builder<'_>, table: Val, index: i128) -> Result<()> {
    let address =
        builder.offset(table, index * i128::from(builder.env.target.llvm.pointer(0).size));
    let address = builder.cast("addrspacecast", address, builder.result_type()?);
    builder.result(address)
}

fn lower_address_point<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (env, name) = (builder.env, op.symbol("name").expect("required"));
    let mut numbers = op
        .attr("address_point")
        .into_iter()
        .flat_map(|it| it.params())
        .map(|(_, it)| it.unsigned());
    let (Some(Some(table)), Some(Some(entry))) = (numbers.next(), numbers.next()) else {
        return Err(builder.unsupported("its address point is not an index and an offset"));
    };
    let group = env.symbols[name]
        .global_type()
        .and_then(|ty| env.layouts.record(env.context.types.as_record(ty)?));
    let start = group
        .and_then(|layout| layout.offsets.get(table as usize).copied())
        .or((table == 0).then_some(0));
    let start =
        start.ok_or_else(|| builder.unsupported(format!("`@{name}` has no table {table}")))?;
    let group = builder.constant(Const {
        ty: Ty::PTR,
        value: ConstValue::Address(builder.shared.symbol(name), start as i64),
    });
    slot(builder, group, entry.into())
}
