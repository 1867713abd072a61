//! What both a function and a call say of their behaviour and their arguments.

use super::extra;
use super::prelude::*;
use crate::ir::kinds::{List, Text};
use crate::ir::{Attr, AttrId, AttrRef, Key, Module, is_bare_name};

/// The properties that say which processor a function is for.
pub const TARGET_KEYS: [Key<Text>; 3] = [key::TARGET_CPU, key::TARGET_FEATURES, key::TUNE_CPU];

pub fn never_throws(op: OpRef<'_>) -> bool {
    // No short circuit: lowering refuses a property that it has not read.
    op.has(key::NOTHROW) | op.has(key::NOUNWIND) | op.has(key::SIDE_EFFECT)
}

pub fn returns_twice(op: OpRef<'_>) -> bool {
    op.has(key::RETURNS_TWICE) || is_known_to_return_twice(op)
}

/// clang knows these functions by name, whether or not the file says so.
pub fn is_known_to_return_twice(op: OpRef<'_>) -> bool {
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
    op.symbol_name().is_some_and(|name| NAMES.contains(&name))
}

/// A program may replace `operator new` and `operator delete`, so only a call that is marked
/// `builtin` may be optimised away.
pub fn is_replaceable(op: OpRef<'_>) -> bool {
    let is_operator =
        |name: &str| ["_Znw", "_Zna", "_Zdl", "_Zda"].iter().any(|it| name.starts_with(it));
    op.symbol_name().is_some_and(is_operator)
}

/// Whether lowering may call or use this symbol though no op names it.
pub fn is_of_runtime(name: &str) -> bool {
    const NAMES: &[&str] = &[
        "_ZdaPv",
        "_ZSt9terminatev",
        "__dso_handle",
        "__gcc_personality_v0",
        "__gxx_personality_v0",
        "_setjmp",
        "memchr",
    ];
    let is_complex =
        (name.starts_with("__mul") || name.starts_with("__div")) && name.ends_with("c3");
    NAMES.contains(&name) || name.starts_with("__cxa_") || is_complex
}

/// The function that unwinds the frames of one that names none.
pub fn default_personality(module: &Module) -> &'static str {
    let is_c = module.attribute("cir.lang").and_then(AttrRef::keyword) == Some("c");
    if is_c { "__gcc_personality_v0" } else { "__gxx_personality_v0" }
}

/// What is never optimised is never inlined either.
pub fn inlining_asked(op: OpRef<'_>) -> Option<InlineKind> {
    let stated = op.get(key::INLINE_KIND);
    if op.has(key::OPTNONE) { Some(InlineKind::Never) } else { stated }
}

/// The name or number of the calling convention, unless it is C's.
pub fn calling_convention(op: OpRef<'_>) -> Option<String> {
    let stated = op.get(key::CALLING_CONV).filter(|it| !is_c(*it))?;
    let name = stated.keyword().or(stated.string()).map(str::to_owned);
    Some(name.or_else(|| Some(stated.int()?.to_string())).unwrap_or_else(|| "?".into()))
}

/// The incubator numbers C's as 1. Elsewhere that is a GPU's, which no CPU's module has.
fn is_c(convention: AttrRef<'_>) -> bool {
    convention.keyword().or(convention.string()) == Some("c")
        || matches!(convention.int(), Some(0 | 1))
}

/// Makes canonical what a function or a call with this many arguments states.
pub fn read_attributes(editor: &mut Editor<'_>, id: OpId, arguments: usize) -> Result<()> {
    read_convention(editor, id)?;
    read_dictionaries(editor, id, key::ARG_ATTRS, arguments)?;
    read_dictionaries(editor, id, key::RES_ATTRS, 1)?;
    extra::flatten(editor, id)
}

fn read_convention(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let Some(stated) = editor.op(id)?.get(key::CALLING_CONV) else { return Ok(()) };
    if is_c(stated) {
        return editor.unset(id, key::CALLING_CONV);
    }
    let name = stated.keyword().or(stated.string()).filter(|it| is_bare_name(it));
    let word = name.map(|name| word_attr(stated.context, name));
    word.map_or(Ok(()), |word| editor.set(id, key::CALLING_CONV, word))
}

/// Text may leave out the empty dictionaries at the end of a list, or write a list of nothing else.
fn read_dictionaries(
    editor: &mut Editor<'_>,
    id: OpId,
    key: Key<List>,
    count: usize,
) -> Result<()> {
    let Some(stated) = editor.op(id)?.get(key).map(|it| it.ids()) else { return Ok(()) };
    match stated.iter().rposition(|it| *it != AttrId::EMPTY_DICTIONARY) {
        None => editor.unset(id, key),
        Some(last) if last < count && stated.len() != count => {
            let mut all = stated.to_vec();
            all.resize(count, AttrId::EMPTY_DICTIONARY);
            editor.set(id, key, &all)
        }
        Some(_) => Ok(()),
    }
}

/// Requires a dictionary for each argument and result, if any is given.
pub fn check_dictionaries(
    checker: &Checker<'_>,
    op: OpRef<'_>,
    arguments: usize,
    results: usize,
) -> Result<()> {
    let lists = [(key::ARG_ATTRS, arguments, "argument"), (key::RES_ATTRS, results, "result")];
    for (key, count, noun) in lists {
        let is_dictionary = |it: AttrRef<'_>| matches!(it.get(), Attr::Dict(_) | Attr::Unknown(_));
        if op.get(key).is_some_and(|mut all| all.len() != count || !all.all(is_dictionary)) {
            let message =
                format!("`{}` must have one dictionary for each {noun}", key.any().name());
            return Err(checker.bad_property(op, key, message));
        }
    }
    Ok(())
}

/// The rules of the attributes that say how a function or a call behaves.
pub fn check_attributes(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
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
