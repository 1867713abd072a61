//! Where text has a place for an attribute. `<...>` and `name(...)` are only parts of others.

use rustc_hash::FxHashSet;

use super::type_rules::{Allowed, require};
use super::{Attr, AttrRef};

/// As a parameter, or in a dictionary that is one.
pub fn allow_parameter(attr: AttrRef<'_>) -> Allowed {
    let is_type = |word: &str| {
        let width = ["i", "si", "ui"].iter().find_map(|it| word.strip_prefix(it));
        width.is_some_and(|it| !it.is_empty() && it.bytes().all(|it| it.is_ascii_digit()))
            || ["f16", "bf16", "f32", "f64", "f80", "f128", "index"].contains(&word)
    };
    match attr.get() {
        Attr::Keyword(word) if is_type(&attr.context[*word]) => {
            Err(format!("the word `{}` would be read as a type", &attr.context[*word]))
        }
        _ => require(attr.dialect_name() != Some("loc"), || "`loc(...)` is a location".into()),
    }
}

/// In an array.
pub fn allow_element(attr: AttrRef<'_>) -> Allowed {
    if attr.dialect_name() == Some("") { Ok(()) } else { allow_whole(attr) }
}

/// As a property of an op, or an attribute of a module.
pub fn allow_whole(attr: AttrRef<'_>) -> Allowed {
    let (mut next, mut pending, mut seen) = (Some(attr), Vec::new(), FxHashSet::default());
    while let Some(attr) = next {
        allow_parameter(attr)?;
        if let Some(name) = attr.dialect_name().filter(|it| *it != "cir" && !it.contains('.')) {
            let shown = if name.is_empty() { "<...>".into() } else { format!("{name}(...)") };
            return Err(format!("`{shown}` can only be a parameter of another attribute"));
        }
        pending.extend(attr.entries().map(|it| it.1).filter(|it| seen.insert(it.id)));
        next = pending.pop();
    }
    Ok(())
}
