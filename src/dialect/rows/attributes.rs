//! What a function or a call says of its behaviour, in whichever era's place for it.

use super::prelude::*;
use crate::ir::AttrRef;
use crate::llvm::FunctionAttr;

/// Flags of functions and calls that LLVM has under the same name.
const FLAGS: &[&str] = &[
    "cold",
    "convergent",
    "hot",
    "mustprogress",
    "nocallback",
    "noduplicate",
    "norecurse",
    "noreturn",
    "willreturn",
];

/// The properties that say which processor a function is for.
pub const TARGET: [&str; 3] = ["cir.target-cpu", "cir.target-features", "cir.tune-cpu"];

pub const UNWIND_TABLES: &[&str] = &["none", "sync", "async"];
pub const FRAME_POINTERS: &[&str] = &["none", "non_leaf", "all", "reserved", "non_leaf_no_reserve"];
const INLINE_KINDS: &[&str] =
    &["no_inline", "never", "no", "always_inline", "always", "inline_hint", "hint"];

/// The entries of the incubator's `extra(...)`.
fn extra_entries(extra: AttrRef<'_>) -> impl Iterator<Item = (&str, AttrRef<'_>)> {
    // 2023 wrote the bare dictionary.
    let wrapped = extra.params().flat_map(|(_, inner)| inner.params()).map(|(_, entries)| entries);
    std::iter::once(extra).chain(wrapped).flat_map(AttrRef::entries)
}

pub fn unknown_extra(extra: AttrRef<'_>) -> Option<&str> {
    const KNOWN: &[&str] =
        &["nothrow", "inline", "optnone", "uwtable", "hot", "cold", "convergent", "noreturn"];
    extra_entries(extra).map(|(key, _)| key).find(|key| !KNOWN.contains(key))
}

fn in_extra<'m>(op: OpRef<'m>, name: &str) -> Option<AttrRef<'m>> {
    extra_entries(op.get(key::EXTRA_ATTRS)?).find(|(key, _)| *key == name).map(|(_, value)| value)
}

/// A property of a function or call, in any era's place for it.
pub fn stated<'m>(op: OpRef<'m>, name: &str) -> Option<AttrRef<'m>> {
    op.attr(name).or_else(|| in_extra(op, name))
}

#[inline]
pub fn has_trait(op: OpRef<'_>, name: &str) -> bool {
    op.flag(name) || in_extra(op, name).is_some()
}

pub fn never_throws(op: OpRef<'_>) -> bool {
    has_trait(op, "nothrow")
        | op.has(key::NOUNWIND)
        | matches!(op.keyword("side_effect"), Some("pure" | "const"))
}

/// clang knows these functions by name, whether or not the file says so.
pub fn returns_twice(op: OpRef<'_>) -> bool {
    const NAMES: &[&str] = &[
        "setjmp",
        "_setjmp",
        "_setjmp3",
        "_setjmpex",
        "sigsetjmp",
        "__sigsetjmp",
        "savectx",
        "vfork",
        "getcontext",
    ];
    has_trait(op, "returns_twice") || op.symbol_name().is_some_and(|name| NAMES.contains(&name))
}

/// A program may replace `operator new` and `operator delete`, so only a call that is marked
/// `builtin` may be optimised away.
fn is_replaceable(op: OpRef<'_>) -> bool {
    let is_operator =
        |name: &str| ["_Znw", "_Zna", "_Zdl", "_Zda"].iter().any(|it| name.starts_with(it));
    op.symbol_name().is_some_and(is_operator)
}

/// `noinline`, `alwaysinline` or `inlinehint`, of a function or a call.
pub fn inline_kind(op: OpRef<'_>) -> Option<&'static str> {
    match op.keyword("inline_kind").or_else(|| in_extra(op, "inline")?.keyword()) {
        _ if has_trait(op, "optnone") => Some("noinline"),
        Some("no_inline" | "never" | "no") => Some("noinline"),
        Some("always_inline" | "always") => Some("alwaysinline"),
        Some(_) => Some("inlinehint"),
        None => None,
    }
}

pub fn unwind_table(kind: &str) -> Option<FunctionAttr> {
    let name = if kind == "sync" { "uwtable(sync)" } else { "uwtable" };
    (kind != "none").then_some(FunctionAttr::Flag(name))
}

pub fn frame_pointer(kind: &str) -> Option<FunctionAttr> {
    (kind != "none").then(|| FunctionAttr::Text("frame-pointer", kind.replace('_', "-").into()))
}

/// The rules of what this file reads, for a function or a call.
pub fn check_attributes(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let words = [
        ("uwtable", stated(op, "uwtable"), UNWIND_TABLES),
        ("frame_pointer", op.attr("frame_pointer"), FRAME_POINTERS),
        ("inline_kind", op.attr("inline_kind"), INLINE_KINDS),
        ("inline", in_extra(op, "inline"), INLINE_KINDS),
    ];
    for (name, value, words) in words {
        if value
            .is_some_and(|it| it.keyword().or(it.string()).is_none_or(|it| !words.contains(&it)))
        {
            let message = format!("`{name}` must be one of `{}`", words.join("`, `"));
            return Err(checker.bad_property(op, key::EXTRA_ATTRS, message));
        }
    }
    if op.get(key::MEMORY_EFFECTS).is_some_and(|it| it.dialect_name() != Some("cir.memory_effects"))
    {
        let message = "`memory_effects` must be a `#cir.memory_effects` attribute";
        return Err(checker.bad_property(op, key::MEMORY_EFFECTS, message));
    }
    let is_feature = |it: &str| it.len() > 1 && it.starts_with(['+', '-']);
    match op.get(key::TARGET_FEATURES) {
        Some(list) if !list.is_empty() && !list.split(',').all(is_feature) => Err(checker
            .bad_property(
                op,
                key::TARGET_FEATURES,
                "each target feature must start with `+` or `-`",
            )),
        _ => Ok(()),
    }
}

/// What both a function and a call may say.
pub fn behaviour(op: OpRef<'_>) -> Result<Vec<FunctionAttr>> {
    let is_optimised = !has_trait(op, "optnone");
    let decided = [
        never_throws(op).then_some("nounwind"),
        returns_twice(op).then_some("returns_twice"),
        (op.has(key::NOBUILTIN) || is_replaceable(op)).then_some("nobuiltin"),
        (op.has(key::OPTSIZE) && is_optimised).then_some("optsize"),
        (op.has(key::MINSIZE) && is_optimised).then_some("minsize"),
        inline_kind(op),
    ];
    let flags = FLAGS.iter().copied().filter(|name| has_trait(op, name));
    let mut attrs: Vec<_> =
        decided.into_iter().flatten().chain(flags).map(FunctionAttr::Flag).collect();
    // Whichever library functions it names, LLVM must neither recognise nor bring in calls of them.
    attrs.extend(op.get(key::NOBUILTINS).map(|_| FunctionAttr::Text("no-builtins", "".into())));
    Ok(attrs)
}

pub fn function_attrs(op: OpRef<'_>, defined: bool) -> Result<Vec<FunctionAttr>> {
    let mut attrs = behaviour(op)?;
    if !defined {
        // These say how to compile a body.
        op.dismiss_named(&[
            "uwtable",
            "frame_pointer",
            "personality",
            "coroutine",
            "flattened_coroutine",
        ]);
        op.dismiss_named(&TARGET);
        return Ok(attrs);
    }
    let word = |name| stated(op, name).and_then(|it| it.keyword().or(it.string()));
    attrs.extend(has_trait(op, "optnone").then_some(FunctionAttr::Flag("optnone")));
    attrs.extend(word("uwtable").and_then(unwind_table));
    attrs.extend(word("frame_pointer").and_then(frame_pointer));
    attrs.extend(target_attrs(op));
    Ok(attrs)
}

pub fn target_attrs(function: OpRef<'_>) -> impl Iterator<Item = FunctionAttr> {
    TARGET.into_iter().filter_map(move |key| {
        let value = function.string(key).filter(|it| !it.is_empty())?;
        Some(FunctionAttr::Text(&key["cir.".len()..], value.into()))
    })
}
