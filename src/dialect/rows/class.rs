//! Base classes, vtables and dynamic casts, by the Itanium C++ ABI.

use super::call::{call_throwing, never_returns};
use super::exception::require_type_info;
use super::initialiser::require_global;
use super::prelude::*;
use crate::ir::{AttrRef, Constant};
use crate::llvm::{Const, ConstValue};
use crate::lower::{Unwind, constant};

ops! { Class:
    BaseClassAddr => OpDef {
        name: "cir.base_class_addr",
        doc: "The address of a base, this many bytes into an object. Null stays null.",
        shape: "(addr: pointer) -> (result: pointer)",
        spellings: &[
            "cir.base_class_addr ?nonnull=assume_not_null %addr [$offset] : !addr -> !result {...}",
            "cir.base_class_addr %addr : !addr ?nonnull=assume_not_null [$offset] -> !result {...}",
            "cir.base_class_addr(%addr : !addr ?nonnull=assume_not_null) [$offset] -> !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| checker.require_same_space(op.operand("addr"), op.result()),
        lower: Lower::With(|builder, op| adjust(builder, op, 1)),
    },
    DerivedClassAddr => OpDef {
        name: "cir.derived_class_addr",
        doc: "The address of the object that holds a base this many bytes in. Null stays null.",
        shape: "(addr: pointer) -> (result: pointer)",
        spellings: &[
            "cir.derived_class_addr ?nonnull=assume_not_null %addr [$offset] : !addr -> !result {...}",
            "cir.derived_class_addr %addr : !addr ?nonnull=assume_not_null [$offset] -> !result {...}",
            "cir.derived_class_addr(%addr : !addr ?nonnull=assume_not_null) [$offset] -> !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| checker.require_same_space(op.operand("addr"), op.result()),
        lower: Lower::With(|builder, op| adjust(builder, op, -1)),
    },
    VtableAddressPoint => OpDef {
        name: "cir.vtable.address_point",
        doc: "What an object's vtable pointer holds: a slot of one of the tables in a vtable group.",
        shape: "(table?: pointer) -> (addr: vptr | pointer)",
        spellings: &[
            "cir.vtable.address_point(&[$symbol| %table : !table], address_point = $address_point) : !addr {...}",
            "cir.vtable.address_point(&[$symbol| %table : !table], vtable_index = $vtable_index, \
             address_point_index = $address_point_index) : !addr {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_address_point,
        lower: Lower::With(lower_address_point),
    },
    VtableGetVptr => OpDef {
        name: "cir.vtable.get_vptr",
        doc: "The address of an object's vtable pointer.",
        shape: "(src: pointer) -> (result: pointer)",
        spellings: &["cir.vtable.get_vptr %src : !src -> !result {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| {
            checker.require_same_space(op.operand("src"), op.result())?;
            require_slot(checker, op)
        },
        lower: Lower::With(pass_on),
    },
    VtableGetVirtualFnAddr => OpDef {
        name: "cir.vtable.get_virtual_fn_addr",
        doc: "The address of a vtable's slot.",
        shape: "(vptr: vptr) -> (result: pointer)",
        spellings: &["cir.vtable.get_virtual_fn_addr %vptr[$slot] {...} : !vptr -> !result"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: require_slot,
        lower: Lower::With(|builder, op| {
            builder.operand("vptr").and_then(|it| slot(builder, it, number(op, "index")))
        }),
    },
    VtableGetTypeInfo => OpDef {
        name: "cir.vtable.get_type_info",
        doc: "A class's type info. If the result points to a pointer, it is the slot that holds that address.",
        shape: "(vptr: vptr) -> (result: pointer)",
        spellings: &["cir.vtable.get_type_info %vptr {...} : !vptr -> !result"],
        properties: &[],
        effects: Effects::Memory(&[Touch::Reads("vptr")]),
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(lower_type_info),
    },
    VttAddressPoint => OpDef {
        name: "cir.vtt.address_point",
        doc: "The address of an entry of a table of vtables, given by name or by pointer.",
        shape: "(table?: pointer) -> (addr: pointer)",
        spellings: &[
            "cir.vtt.address_point &[$symbol|%table : !table], offset = $offset -> !addr {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_vtt_entry,
        lower: Lower::With(|builder, op| {
            let table = match op.get(key::SYMBOL) {
                Some(name) => builder.address_of(name),
                None => builder.operand("table")?,
            };
            slot(builder, table, number(op, "offset"))
        }),
    },
    DynCast => OpDef {
        name: "cir.dyn_cast",
        doc: "`dynamic_cast`. Without type infos, it gives the complete object.",
        shape: "(src: pointer) -> (result: pointer)",
        spellings: &[
            "cir.dyn_cast $dynamic_cast_kind ?relative_layout %src : !src -> !result ?[$dyn_cast_info] {...}",
            "cir.dyn_cast($dynamic_cast_kind, %src : !src?[, $dyn_cast_info] ?relative_layout) -> !result {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_dynamic_cast,
        lower: Lower::With(lower_dynamic_cast),
    },
    Launder => OpDef {
        name: "cir.launder",
        doc: "The same pointer. It only limits assumptions about constant members, and circlet makes none.",
        shape: "(arg: pointer) -> (result: =arg)",
        spellings: &["cir.launder %arg : !arg {...}", "cir.invariant_group %arg : !arg {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(pass_on),
    },
}

fn points_to_pointer(op: OpRef<'_>) -> bool {
    let types = &op.context.types;
    types
        .pointee(op.result().ty)
        .is_some_and(|it| matches!(types[it], Type::Pointer { .. } | Type::VPtr))
}

fn require_slot(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    match points_to_pointer(op)
        || matches!(checker.context[checker.pointee(op.result())], Type::Unknown(_))
    {
        true => Ok(()),
        false => Err(checker.wrong_type(
            op.result(),
            "the result is a slot's address",
            "a pointer to a pointer",
        )),
    }
}

/// The type of the table, if the op names it and the module gives it an initialiser.
fn defined_table(checker: &Checker<'_>, op: OpRef<'_>) -> Result<Option<TypeId>> {
    if op.attr("name").is_some() != (op.operands().len() == 0) {
        return Err(checker.bad_property(
            op,
            key::SYMBOL,
            "give the table either by name or by pointer",
        ));
    }
    let initial = require_global(checker, op, key::SYMBOL)?
        .and_then(|it| it.get(key::INITIAL_VALUE)?.constant());
    Ok(initial.filter(|(value, _)| **value != Constant::Zero).map(|(_, ty)| ty))
}

fn wrong_table(checker: &Checker<'_>, op: OpRef<'_>, expected: &str, found: TypeId) -> Diagnostic {
    let found = checker.context.show(found);
    checker.bad_property(
        op,
        key::SYMBOL,
        format!("expected a global that holds {expected}, found `{found}`"),
    )
}

fn check_vtt_entry(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    match defined_table(checker, op)? {
        Some(ty) if !matches!(checker.context[ty], Type::Array { .. }) => {
            Err(wrong_table(checker, op, "an array of address points", ty))
        }
        _ if op.operands().len() == 0 => require_slot(checker, op),
        _ => Ok(()),
    }
}

/// Which table of the group, and which slot of that.
fn address_point(op: OpRef<'_>) -> Option<(usize, i64)> {
    let part = |key, position, older| {
        let stated = op.get(key::ADDRESS_POINT).and_then(|it| it.param_or(key, position));
        stated.xor(op.attr(older))?.int()
    };
    let table = part("index", 0, "vtable_index")?.try_into().ok()?;
    Some((table, part("offset", 1, "address_point_index")?))
}

fn check_address_point(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let types = &checker.context.types;
    if let Some(ty) = defined_table(checker, op)?.filter(|ty| types.as_record(*ty).is_none()) {
        return Err(wrong_table(checker, op, "a `#cir.vtable`", ty));
    }
    let Some((table, _)) = address_point(op) else {
        let message = "expected one address point, as in `<index = 0, offset = 2>`";
        return Err(checker.bad_property(op, key::ADDRESS_POINT, message));
    };
    let count = match require_global(checker, op, key::SYMBOL)?.map(OpRef::global_type) {
        Some(Some(ty)) => types
            .as_record(ty)
            .and_then(|id| types[id].body.as_ref())
            .map_or(1, |it| it.members.len()),
        None if op.operands().len() == 1 => 1,
        _ => return Ok(()),
    };
    if table < count {
        return Ok(());
    }
    let message = format!("vtable index out of bounds: expected less than {count}, found {table}");
    Err(checker.bad_property(op, key::ADDRESS_POINT, message))
}

fn adjust<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, direction: i128) -> Result<()> {
    let address = builder.operand("addr")?;
    let mut moved = builder.offset(address, direction * number(op, "offset"));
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

/// What `#cir.dyn_cast_info` says.
struct CastInfo<'m> {
    /// The type infos of the source and the destination.
    classes: [Option<AttrRef<'m>>; 2],
    search: &'m str,
    fail: &'m str,
    hint: i64,
}

impl<'m> CastInfo<'m> {
    fn of(op: OpRef<'m>) -> Option<Self> {
        let info = op.attr("info")?;
        let part = |name, older, position| info.param(older).or(info.param_or(name, position));
        Some(Self {
            classes: [part("src_rtti", "srcRtti", 0), part("dest_rtti", "destRtti", 1)],
            search: part("runtime_func", "runtimeFunc", 2)?.symbol_name()?,
            fail: part("bad_cast_func", "badCastFunc", 3)?.symbol_name()?,
            hint: part("offset_hint", "offsetHint", 4)?.int()?,
        })
    }
}

fn check_dynamic_cast(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    match CastInfo::of(op) {
        Some(CastInfo { classes: [Some(_), None] | [None, Some(_)], .. }) => Err(checker
            .bad_property(
                op,
                key::DYN_CAST_INFO,
                "`#cir.dyn_cast_info` has both type infos or neither",
            )),
        Some(info) => {
            info.classes
                .into_iter()
                .flatten()
                .try_for_each(|it| require_type_info(checker, op, it))?;
            [info.search, info.fail].into_iter().try_for_each(|name| {
                match checker.lookup(name, op.attr_span("info"), "function")? {
                    Some(global) if global.is(Opcode::Global) => {
                        let message = format!(
                            "expected a function, found the global `@{}`",
                            name.escape_debug()
                        );
                        Err(checker.bad_property(op, key::DYN_CAST_INFO, message))
                    }
                    _ => Ok(()),
                }
            })
        }
        None if op.attr("info").is_some() => Err(checker.bad_property(
            op,
            key::DYN_CAST_INFO,
            "`#cir.dyn_cast_info` needs two functions and a hint",
        )),
        None if op.keyword("kind") == Some("ref") => Err(checker.bad_property(
            op,
            key::DYNAMIC_CAST_KIND,
            "a cast of a reference needs `#cir.dyn_cast_info`",
        )),
        None if checker.pointee(op.result()) == TypeId::VOID => Ok(()),
        None => Err(checker.wrong_type(
            op.result(),
            "a `cir.dyn_cast` without `#cir.dyn_cast_info` gives the complete object",
            "a pointer to void",
        )),
    }
}

fn lower_dynamic_cast<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    require_itanium(builder)?;
    let (object, after) = (builder.plain_pointer("src")?, builder.new_block());
    let result = builder.add_argument(after, Ty::PTR);
    if op.keyword("kind") == Some("ptr") {
        let (is_object, cast) = (builder.is_nonzero(object), builder.new_block());
        let keep_null = builder.aside(|builder| builder.br(after, &[object]));
        builder.cond_br(is_object, cast, keep_null);
        builder.start(cast);
    }
    let found = match op.attr("info") {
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
    let access = crate::llvm::Access::aligned(slot_size);
    let distance = builder.load_raw(Ty::Int(8 * slot_size as u32), slot, access);
    builder.gep(Ty::I8, Flags::INBOUNDS, object, &[distance])
}

fn search_classes(builder: &mut Builder<'_>, op: OpRef<'_>, object: Val) -> Result<Val> {
    let CastInfo { classes, search, fail, hint } = CastInfo::of(op).expect("verified");
    // The runtime knows how its vtables are laid out.
    op.dismiss_named(&["relative_layout"]);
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
    if op.keyword("kind") == Some("ref") {
        let null = builder.zero(Ty::PTR);
        let failed = builder.compare("eq", found, null);
        builder.when(failed, |builder| {
            call_throwing(builder, fail, &[], never_returns(), Unwind::Outward)
        })?;
    }
    Ok(found)
}
