//! What a function or a call says of its behaviour, in whichever era's place for it.

use super::prelude::*;
use crate::emit::unsupported;
use crate::ir::{AttrRef, RecordKind};
use crate::llvm::FunctionAttr;

/// The entries of the incubator's `extra(...)`.
fn extra_attrs(op: OpRef<'_>) -> impl Iterator<Item = (&str, AttrRef<'_>)> {
    // 2023 wrote the bare dictionary.
    let stated = op.attr("extra_attrs").into_iter();
    let wrapped = stated.clone().flat_map(AttrRef::params).flat_map(|(_, extra)| extra.params());
    stated.chain(wrapped.map(|(_, entries)| entries)).flat_map(AttrRef::entries)
}

/// Whether a function or call has a property, in any era's place for it.
#[inline]
pub fn has_trait(op: OpRef<'_>, name: &str) -> bool {
    op.flag(name) || op.attr("extra_attrs").is_some() && extra_attrs(op).any(|(key, _)| key == name)
}

pub fn never_throws(op: OpRef<'_>) -> bool {
    has_trait(op, "nothrow")
        || op.flag("nounwind")
        || matches!(op.keyword("side_effect"), Some("pure" | "const"))
}

/// `noinline`, `alwaysinline` or `inlinehint`.
pub fn inline_kind(function: OpRef<'_>) -> Option<&'static str> {
    let in_extra = || extra_attrs(function).find(|(key, _)| *key == "inline")?.1.keyword();
    match function.keyword("inline_kind").or_else(in_extra) {
        _ if has_trait(function, "optnone") => Some("noinline"),
        Some("no_inline" | "never" | "no") => Some("noinline"),
        Some("always_inline" | "always") => Some("alwaysinline"),
        Some(_) => Some("inlinehint"),
        None => None,
    }
}

/// What a function or a call says about how control leaves it.
pub fn behaviour(op: OpRef<'_>) -> Result<Vec<FunctionAttr>> {
    const IN_EXTRA: &[&str] =
        &["nothrow", "inline", "optnone", "uwtable", "hot", "cold", "convergent", "noreturn"];
    if let Some((key, _)) = extra_attrs(op).find(|(key, _)| !IN_EXTRA.contains(key)) {
        return Err(unsupported(op, format!("`{key}` is an attribute that circlet does not know")));
    }
    let flags = ["noreturn", "returns_twice", "cold", "convergent", "noduplicate"];
    let flags = flags.into_iter().filter(|name| has_trait(op, name));
    Ok(never_throws(op)
        .then_some("nounwind")
        .into_iter()
        .chain(flags)
        .map(FunctionAttr::Flag)
        .collect())
}

pub fn function_attrs(op: OpRef<'_>, defined: bool) -> Result<Vec<FunctionAttr>> {
    let mut attrs = behaviour(op)?;
    attrs.extend(op.flag("nobuiltin").then_some(FunctionAttr::Flag("nobuiltin")));
    if defined {
        // Whichever library functions it names, LLVM must not bring in calls of them.
        attrs.extend(op.attr("nobuiltins").map(|_| FunctionAttr::Text("no-builtins", "".into())));
        let optnone = has_trait(op, "optnone").then_some("optnone");
        attrs.extend(inline_kind(op).into_iter().chain(optnone).map(FunctionAttr::Flag));
        for key in ["cir.target-cpu", "cir.target-features", "cir.tune-cpu"] {
            let value = op.string(key).filter(|it| !it.is_empty());
            let is_features =
                |list: &str| list.split(',').all(|it| it.len() > 1 && it.starts_with(['+', '-']));
            if key.ends_with("features") && value.is_some_and(|list| !is_features(list)) {
                return Err(unsupported(op, "each target feature must start with `+` or `-`"));
            }
            attrs.extend(value.map(|value| FunctionAttr::Text(&key["cir.".len()..], value.into())));
        }
    }
    Ok(attrs)
}

/// The union that a function is the trivial assignment of. That copies its bytes, which only the
/// attribute says: the front end writes a body that copies each member, and for a union none.
pub fn assigned_union(function: OpRef<'_>) -> Option<TypeId> {
    let info = function.attr("cxx_special_member").or_else(|| function.attr("func_info"))?;
    let types = &function.context.types;
    let union = info.params().next()?.1.ty()?;
    let mut words = info.params().skip_while(|(_, word)| word.keyword() != Some("trivial"));
    let points_to_it = |ty: &TypeId| types.pointee(*ty) == Some(union);
    (info.dialect_name() == Some("cir.cxx_assign")
        && types[types.as_record(union)?].kind == RecordKind::Union
        && words.nth(1)?.1.is_set()
        && matches!(&*function.signature()?.params, [to, from] if points_to_it(to) && points_to_it(from)))
    .then_some(union)
}
