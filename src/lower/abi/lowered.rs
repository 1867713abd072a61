//! Recognises signatures that clang has already lowered to the x86-64 ABI, as it does since August
//! 2026. They use ordinary types, and most travel the same way under either reading. The
//! exceptions are the types that stand for a record's registers.

use super::passing::{Site, stated_by};
use super::vocabulary::is_composite;
use crate::dialect::key;
use crate::ir::{AttrRef, FloatFormat, Key, OpRef, Opcode, RecordKind, Type, TypeId};
use crate::lower::Env;

const MARKER: Key<bool> = key::REQUIRES_CALL_CONV_LOWERING;

/// Whether `ty` is a short vector that may stand for floats in one vector register.
pub fn is_float_carrier(env: &Env, ty: TypeId) -> bool {
    let Type::Vector { element, length } = env.context[ty] else { return false };
    matches!(
        (env.context.types.float_format(element), length),
        (Some(FloatFormat::Single), 2) | (Some(FloatFormat::Half | FloatFormat::BFloat), 2 | 4)
    )
}

/// The offsets and types of a nameless struct that may stand for two result registers.
pub fn register_pair(env: &Env, ty: TypeId) -> Option<[(u64, TypeId); 2]> {
    let types = &env.context.types;
    let id = types.as_record(ty)?;
    let record = Some(&types[id]).filter(|it| it.name.is_none() && it.kind != RecordKind::Union)?;
    let [low, high] = &record.body.as_ref()?.members[..] else { return None };
    let (layout, parts) = (env.layouts.record(id)?, [low.ty, high.ty]);
    let is_x87 = |ty| types.float_format(ty) == Some(FloatFormat::X87);
    let fits_register = |ty| {
        matches!(types[ty], Type::Int { bits: ..=64, .. } | Type::Pointer { .. })
            || types.float_format(ty).is_some_and(|format| format.bits() <= 64)
            || is_float_carrier(env, ty)
    };
    let offset = layout.offsets[1];
    (parts.into_iter().all(is_x87) || offset == 8 && parts.into_iter().all(fits_register))
        .then_some([(0, low.ty), (offset, high.ty)])
}

/// Whether the types that may stand for registers do so here.
pub fn is_lowered(env: &Env, site: &Site, has_wide_vector: bool) -> Result<bool, String> {
    let returns_pair = register_pair(env, site.result).is_some();
    let sources = || site.args.iter().copied().chain((!returns_pair).then_some(site.result));
    let mut carriers = sources().filter(|ty| is_float_carrier(env, *ty)).peekable();
    if !returns_pair && !has_wide_vector && carriers.peek().is_none()
        || sources().any(|ty| is_composite(env, ty))
        || site.callee.or(site.caller).is_some_and(|function| function.has(MARKER))
    {
        return Ok(false);
    }
    if site.stated.iter().flatten().any(|attrs| comes_from_lowering(*attrs)) {
        return Ok(true);
    }
    if let Some(verdict) = env.abi.lowered.get_or_init(|| verdict_of_module(env)) {
        return Ok(*verdict);
    }
    // Eight bytes of floats take a vector register under both readings.
    match carriers.find(|ty| env.layouts.of(*ty).is_some_and(|layout| layout.size < 8)) {
        Some(ty) => Err(format!(
            "`{}` takes a vector register if clang has already lowered the calling convention and \
             a general one if not, and nothing in the module says which; mark the functions that \
             are not lowered `{}`",
            env.context.show(ty),
            MARKER.any().name()
        )),
        None => Ok(false),
    }
}

fn comes_from_lowering(attrs: AttrRef) -> bool {
    attrs.entries().any(|(key, _)| {
        matches!(key, "llvm.sret" | "llvm.byval" | "llvm.byref" | "llvm.signext" | "llvm.zeroext")
    })
}

/// For the functions that have no marker. `None` if the module gives no sign.
fn verdict_of_module(env: &Env) -> Option<bool> {
    let functions = || env.symbols.values().copied().filter(|item| item.is(Opcode::Func));
    let signatures = || functions().filter_map(OpRef::signature);
    let is_source_type = |ty: &TypeId| {
        is_composite(env, *ty) && env.layouts.of(*ty).is_some() && register_pair(env, *ty).is_none()
    };
    let shows_lowering = |op: OpRef| match op.opcode() {
        Opcode::Alloca => op.get(key::NAME) == Some("coerce"),
        Opcode::Func | Opcode::Call | Opcode::TryCall => {
            stated_by(op).flatten().any(comes_from_lowering)
                || op.results().any(|result| register_pair(env, result.ty).is_some())
        }
        _ => false,
    };
    if functions().any(|function| function.has(MARKER)) {
        Some(true)
    } else if signatures().any(|it| it.params.iter().chain([&it.result]).any(is_source_type)) {
        Some(false)
    } else if signatures().any(|it| register_pair(env, it.result).is_some())
        || env.symbols.values().flat_map(|item| item.walk()).any(shows_lowering)
    {
        Some(true)
    } else {
        // Such a clang always states its triple, and only the incubator wrote `cir.sob`.
        (env.attribute("cir.triple").is_none() || env.attribute("cir.sob").is_some())
            .then_some(false)
    }
}
