//! Recognises signatures that clang has already lowered to the x86-64 ABI, as it does since August
//! 2026. They use ordinary types, and most travel the same way under either reading. The
//! exceptions are the types that stand for a record's registers.

use super::settled::Settled;
use crate::dialect::key;
use crate::ir::{
    AttrRef, Context, FloatFormat, Key, Module, OpRef, Opcode, RecordKind, Type, TypeId,
};
use crate::target::Layouts;

/// On a function whose signature is not lowered, in a module where others are.
pub const MARKER: Key<bool> = key::REQUIRES_CALL_CONV_LOWERING;

/// Whether `ty` is a short vector that may stand for floats in one vector register.
pub fn is_float_carrier(context: &Context, ty: TypeId) -> bool {
    let Type::Vector { element, length } = context[ty] else { return false };
    matches!(
        (context.types.float_format(element), length),
        (Some(FloatFormat::Single), 2) | (Some(FloatFormat::Half | FloatFormat::BFloat), 2 | 4)
    )
}

/// The offsets and types of a nameless struct that may stand for two result registers.
pub fn register_pair(
    context: &Context,
    layouts: &Layouts,
    ty: TypeId,
) -> Option<[(u64, TypeId); 2]> {
    let types = &context.types;
    let id = types.as_record(ty)?;
    let record = Some(&types[id]).filter(|it| it.name.is_none() && it.kind != RecordKind::Union)?;
    let [low, high] = &record.body.as_ref()?.members[..] else { return None };
    let (layout, parts) = (layouts.record(id)?, [low.ty, high.ty]);
    let is_x87 = |ty| types.float_format(ty) == Some(FloatFormat::X87);
    let fits_register = |ty| {
        matches!(types[ty], Type::Int { bits: ..=64, .. } | Type::Pointer { .. })
            || types.float_format(ty).is_some_and(|format| format.bits() <= 64)
            || is_float_carrier(context, ty)
    };
    let offset = layout.offsets[1];
    (parts.into_iter().all(is_x87) || offset == 8 && parts.into_iter().all(fits_register))
        .then_some([(0, low.ty), (offset, high.ty)])
}

/// Whether C passes `ty` as a record.
pub fn is_composite(context: &Context, ty: TypeId) -> bool {
    matches!(
        context[ty],
        Type::Record(_) | Type::Array { .. } | Type::Complex(_) | Type::Method { .. }
    )
}

/// Of the dictionary of a parameter or result.
pub fn comes_from_lowering(attrs: AttrRef) -> bool {
    attrs.entries().any(|(key, _)| {
        matches!(key, "llvm.sret" | "llvm.byval" | "llvm.byref" | "llvm.signext" | "llvm.zeroext")
    })
}

/// For the functions that have no marker. `None` if the module gives no sign.
pub fn verdict(module: &Module, layouts: &Layouts) -> Option<bool> {
    let context = &module.context;
    let functions = || module.items().filter(|item| item.is(Opcode::Func));
    let signatures = || functions().filter_map(OpRef::signature);
    let is_source_type = |ty: &TypeId| {
        is_composite(context, *ty)
            && layouts.of(*ty).is_some()
            && register_pair(context, layouts, *ty).is_none()
    };
    let shows_lowering = |op: OpRef| match op.opcode() {
        Opcode::Alloca => op.get(key::NAME) == Some("coerce"),
        Opcode::Func | Opcode::Call | Opcode::TryCall => {
            op.elements(key::RES_ATTRS).chain(op.elements(key::ARG_ATTRS)).any(comes_from_lowering)
                || op.results().any(|result| register_pair(context, layouts, result.ty).is_some())
        }
        _ => false,
    };
    if let Some(settled) = Settled::read(module).lowered {
        Some(settled)
    } else if functions().any(|function| function.has(MARKER)) {
        Some(true)
    } else if signatures().any(|it| it.params.iter().chain([&it.result]).any(is_source_type)) {
        Some(false)
    } else if signatures().any(|it| register_pair(context, layouts, it.result).is_some())
        || module.items().flat_map(|item| item.scan_item().chain([item])).any(shows_lowering)
    {
        Some(true)
    } else {
        // Such a clang always states its triple, and only the incubator wrote `cir.sob`.
        (module.attribute("cir.triple").is_none() || module.attribute("cir.sob").is_some())
            .then_some(false)
    }
}
