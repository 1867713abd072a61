//! Base classes, vtables and dynamic casts.

use super::clause::require_type_info;
use super::initialiser::require_global;
use super::old_base;
use super::prelude::*;
use crate::ir::{Attr, AttrRef, Constant, Param};

ops! { Class:
    BaseClassAddr => OpDef {
        name: "cir.base_class_addr",
        doc: "The address of a base, this many bytes into an object. Null stays null.",
        shape: "(addr: pointer) -> (result: pointer)",
        spellings: &[
            "@latest cir.base_class_addr ?nonnull=assume_not_null %addr [$offset] : !addr -> !result {...}",
            "@incubator..june cir.base_class_addr %addr : !addr ?nonnull=assume_not_null [$offset] -> !result {...}",
            "@..2024 cir.base_class_addr(%addr : !addr ?nonnull=assume_not_null) [$offset] -> !result {...}",
            "@never cir.base_class_addr(%addr : !addr) -> !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: Respelling { read: Some(old_base::read), write: None },
        verify: |checker, op| match op.has(key::OFFSET) {
            true => checker.require_same_space(op.operand("addr"), op.result()),
            // The oldest text has none, but reading it supplies one.
            false => Err(checker.bad_property(op, key::OFFSET, "a base needs its offset")),
        },
    },
    DerivedClassAddr => OpDef {
        name: "cir.derived_class_addr",
        doc: "The address of the object that holds a base this many bytes in. Null stays null.",
        shape: "(addr: pointer) -> (result: pointer)",
        spellings: &[
            "@latest cir.derived_class_addr ?nonnull=assume_not_null %addr [$offset] : !addr -> !result {...}",
            "@incubator..june cir.derived_class_addr %addr : !addr ?nonnull=assume_not_null [$offset] -> !result {...}",
            "@..2024 cir.derived_class_addr(%addr : !addr ?nonnull=assume_not_null) [$offset] -> !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| checker.require_same_space(op.operand("addr"), op.result()),
    },
    VtableAddressPoint => OpDef {
        name: "cir.vtable.address_point",
        doc: "What an object's vtable pointer holds: a slot of one of the tables in a vtable group.",
        shape: "(table?: pointer) -> (addr: vptr | pointer)",
        spellings: &[
            "@incubator.. cir.vtable.address_point(&[$symbol| %table : !table], address_point = $address_point) : !addr {...}",
            "@..2024 cir.vtable.address_point(&[$symbol| %table : !table], vtable_index = $vtable_index, \
             address_point_index = $address_point_index) : !addr {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: Respelling { read: Some(read_address_point), write: Some(write_address_point) },
        verify: check_address_point,
    },
    VtableGetVptr => OpDef {
        name: "cir.vtable.get_vptr",
        doc: "The address of an object's vtable pointer.",
        shape: "(src: pointer) -> (result: pointer)",
        spellings: &["@incubator.. cir.vtable.get_vptr %src : !src -> !result {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| {
            checker.require_same_space(op.operand("src"), op.result())?;
            require_slot(checker, op)
        },
    },
    VtableGetVirtualFnAddr => OpDef {
        name: "cir.vtable.get_virtual_fn_addr",
        doc: "The address of a vtable's slot.",
        shape: "(vptr: vptr) -> (result: pointer)",
        spellings: &["@incubator..june cir.vtable.get_virtual_fn_addr %vptr[$slot] {...} : !vptr -> !result"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: require_slot,
    },
    VtableGetVirtualFn => OpDef {
        name: "cir.vtable.get_virtual_fn",
        doc: "The function in a vtable's slot.",
        shape: "(vptr: vptr) -> (result: pointer)",
        spellings: &["@latest cir.vtable.get_virtual_fn %vptr[$slot] ?invariant {...} : !vptr -> !result"],
        properties: &[],
        effects: Effects::Memory(&[Touch::Reads("vptr")]),
        respelling: AS_IT_IS,
        verify: require_function,
    },
    VtableGetVirtualFnByOffset => OpDef {
        name: "cir.vtable.get_virtual_fn_by_offset",
        doc: "The function that lies this many bytes after a vtable's address point.",
        shape: "(vptr: vptr, offset: int) -> (result: pointer)",
        spellings: &["@latest cir.vtable.get_virtual_fn_by_offset %vptr[%offset : !offset] {...} : !vptr -> !result"],
        properties: &[],
        effects: Effects::Memory(&[Touch::Reads("vptr")]),
        respelling: AS_IT_IS,
        verify: require_function,
    },
    VtableGetOffset => OpDef {
        name: "cir.vtable.get_offset",
        doc: "The number of bytes that a vtable's slot holds, such as the distance to a virtual base.",
        shape: "(vptr: vptr) -> (result: int)",
        spellings: &["@latest cir.vtable.get_offset %vptr[$slot] {...} : !vptr -> !result"],
        properties: &[],
        effects: Effects::Memory(&[Touch::Reads("vptr")]),
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    VtableGetEntry => OpDef {
        name: "cir.vtable.get_entry",
        doc: "The pointer in a vtable's slot.",
        shape: "(vptr: vptr) -> (result: pointer)",
        spellings: &["@latest cir.vtable.get_entry %vptr[$slot] {...} : !vptr -> !result"],
        properties: &[],
        effects: Effects::Memory(&[Touch::Reads("vptr")]),
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    VtableGetTypeInfo => OpDef {
        name: "cir.vtable.get_type_info",
        doc: "A class's type info. If the result points to a pointer, it is the slot that holds that address.",
        shape: "(vptr: vptr) -> (result: pointer)",
        spellings: &["@june.. cir.vtable.get_type_info %vptr {...} : !vptr -> !result"],
        properties: &[],
        effects: Effects::Memory(&[Touch::Reads("vptr")]),
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    VttAddressPoint => OpDef {
        name: "cir.vtt.address_point",
        doc: "The address of an entry of a table of vtables, given by name or by pointer.",
        shape: "(table?: pointer) -> (addr: pointer)",
        spellings: &[
            "@2024.. cir.vtt.address_point &[$symbol|%table : !table], offset = $offset -> !addr {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_vtt_entry,
    },
    DynCast => OpDef {
        name: "cir.dyn_cast",
        doc: "`dynamic_cast`. Without type infos, it gives the complete object.",
        shape: "(src: pointer) -> (result: pointer) typed_origin",
        spellings: &[
            "@incubator.. cir.dyn_cast $dynamic_cast_kind ?[@..june relative_layout=relative_layout] %src : !src -> !result ?[$dyn_cast_info] {...}",
            "@..2024 cir.dyn_cast($dynamic_cast_kind, %src : !src?[, $dyn_cast_info] ?relative_layout) -> !result {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_dynamic_cast,
    },
    Launder => OpDef {
        name: "cir.launder",
        doc: "The same pointer. It only limits assumptions about constant members, and circlet makes none.",
        shape: "(arg: pointer) -> (result: =arg)",
        spellings: &[
            "@june.. cir.launder %arg : !arg {...}",
            "@..incubator cir.invariant_group %arg : !arg {...}",
        ],
        properties: &[],
        // Another compiler does make them, so one such op cannot stand for another.
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
}

pub fn points_to_pointer(op: OpRef<'_>) -> bool {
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

fn require_function(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    match checker.context[checker.pointee(op.result())] {
        Type::Function(_) | Type::Unknown(_) => Ok(()),
        _ => Err(checker.wrong_type(
            op.result(),
            "the result is a virtual function",
            "a pointer to a function",
        )),
    }
}

/// The type of the table, if the op names it and the module gives it an initialiser.
fn defined_table(checker: &Checker<'_>, op: OpRef<'_>) -> Result<Option<TypeId>> {
    if op.has(key::SYMBOL) != (op.operands().len() == 0) {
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

const ONE_ADDRESS_POINT: &str = "expected one address point, as in `<index = 0, offset = 2>`";

/// The parameters of `#cir.address_point`.
const ADDRESS_POINT_PARAMS: [&str; 2] = ["index", "offset"];

fn read_address_point(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    let Some(point) = op.get(key::ADDRESS_POINT) else { return Ok(()) };
    let [table, slot] = [0, 1].map(|it| point.param_or(ADDRESS_POINT_PARAMS[it], it));
    let numbers = table.and_then(AttrRef::unsigned).zip(slot.and_then(AttrRef::int));
    let is_alone = !op.has(key::VTABLE_INDEX) && !op.has(key::ADDRESS_POINT_INDEX);
    let Some((table, slot)) = numbers.filter(|_| is_alone) else {
        let span = op.span_of(key::ADDRESS_POINT);
        return Err(Diagnostic::new(Code::InvalidAttribute, span, ONE_ADDRESS_POINT));
    };
    editor.unset(id, key::ADDRESS_POINT)?;
    editor.set(id, key::VTABLE_INDEX, table)?;
    editor.set(id, key::ADDRESS_POINT_INDEX, slot)
}

fn write_address_point(stating: &mut Stating<'_>) {
    let (context, is_one_attribute) =
        (stating.op.context, stating.generic || stating.era >= Era::Incubator);
    let Some((table, slot)) = address_point(stating.op).filter(|_| is_one_attribute) else {
        return;
    };
    let numbers =
        [table.into(), slot.into()].map(|it| Attr::Constant(Constant::Int(it), TypeId::I64));
    let params = ADDRESS_POINT_PARAMS.into_iter().zip(numbers).map(|(name, number)| Param {
        key: Some(word_attr(context, name)),
        value: context.add_attr(number),
    });
    let point = Attr::Dialect { name: context.name("cir.address_point"), params: params.collect() };
    stating.remove(key::VTABLE_INDEX);
    stating.remove(key::ADDRESS_POINT_INDEX);
    stating.set(key::ADDRESS_POINT, context.add_attr(point));
}

/// Which table of the group, and which slot of that.
pub fn address_point(op: OpRef<'_>) -> Option<(usize, i64)> {
    op.get(key::VTABLE_INDEX)?.try_into().ok().zip(op.get(key::ADDRESS_POINT_INDEX))
}

fn check_address_point(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let types = &checker.context.types;
    if let Some(ty) = defined_table(checker, op)?.filter(|ty| types.as_record(*ty).is_none()) {
        return Err(wrong_table(checker, op, "a `#cir.vtable`", ty));
    }
    let Some((table, _)) = address_point(op) else {
        return Err(checker.bad_property(op, key::ADDRESS_POINT, ONE_ADDRESS_POINT));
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

/// What `#cir.dyn_cast_info` says.
pub struct CastInfo<'m> {
    /// The type infos of the source and the destination.
    pub classes: [Option<AttrRef<'m>>; 2],
    pub search: &'m str,
    pub fail: &'m str,
    pub hint: i64,
}

impl<'m> CastInfo<'m> {
    pub fn of(op: OpRef<'m>) -> Option<Self> {
        let info = op.get(key::DYN_CAST_INFO)?;
        let part = |name, position| info.param_or(name, position);
        Some(Self {
            classes: [part("src_rtti", 0), part("dest_rtti", 1)],
            search: part("runtime_func", 2)?.symbol_name()?,
            fail: part("bad_cast_func", 3)?.symbol_name()?,
            hint: part("offset_hint", 4)?.int()?,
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
                match checker.lookup(name, op.span_of(key::DYN_CAST_INFO), "function")? {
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
        None if op.has(key::DYN_CAST_INFO) => Err(checker.bad_property(
            op,
            key::DYN_CAST_INFO,
            "`#cir.dyn_cast_info` needs two functions and a hint",
        )),
        None if op.get(key::DYNAMIC_CAST_KIND) == Some(DynamicCastKind::Reference) => Err(checker
            .bad_property(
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
