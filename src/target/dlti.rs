//! Reads MLIR's `#dlti.dl_spec`, in both of its spellings, as the fields of an LLVM layout string.

use indexmap::IndexMap;

use super::DataLayout;
use crate::ir::{AddressSpace, AttrRef, Type};

/// `base` with the entries of `spec` laid over it. dlti cannot say all that a string can, such as
/// the alignment of vectors, so the rest comes from `base`. Also names the first entry that bears
/// on something that a string has no place for.
pub fn overlay(base: &str, spec: AttrRef) -> Result<(DataLayout, Option<String>), String> {
    if spec.dialect_name() != Some("dlti.dl_spec") {
        return Err("`dlti.dl_spec` must be a `#dlti.dl_spec<...>`".into());
    }
    let mut fields: Vec<String> = base.split_terminator('-').map(str::to_owned).collect();
    let mut lost = None;
    for (position, (key, value)) in spec.params().enumerate() {
        let malformed = || format!("entry {} of `dlti.dl_spec` is malformed", position + 1);
        let (key, value) = match key {
            Some(key) => (key, value),
            None => {
                value.param_or("key", 0).zip(value.param_or("value", 1)).ok_or_else(malformed)?
            }
        };
        match field(key, value).ok_or_else(malformed)? {
            Some(field) => fields.push(field),
            None if lost.is_some() || says_nothing(key, value) => {}
            None => {
                lost = key
                    .string()
                    .map(Into::into)
                    .or(key.ty().map(|ty| key.context.show(ty).to_string()))
            }
        }
    }
    let latest: IndexMap<_, _> = fields.iter().map(|field| (subject(field), &**field)).collect();
    Ok((DataLayout::parse(&latest.into_values().collect::<Vec<_>>().join("-"))?, lost))
}

/// Whether an entry that gives no field states a default, or is about a type that CIR never uses.
fn says_nothing(key: AttrRef, value: AttrRef) -> bool {
    match key.string() {
        Some(
            "dlti.legal_int_widths" | "dlti.function_pointer_alignment" | "dlti.stack_alignment",
        ) => true,
        Some(key) => {
            key.starts_with("dlti.")
                && key.ends_with("_memory_space")
                && value.unsigned() == Some(0)
        }
        None if is_cap(value) => true,
        None => key.ty().is_none_or(|ty| matches!(key.context[ty], Type::Unknown(_))),
    }
}

/// The entries that limit the alignment of `_BitInt`s and of vectors, which the triple settles.
const CAPS: [&str; 2] = ["cir.bitint_spec", "cir.vector_spec"];

fn is_cap(value: AttrRef) -> bool {
    value.dialect_name().is_some_and(|name| CAPS.contains(&name))
}

/// Names the first such entry that differs from the limit, in bytes, that the target has for it.
pub fn other_cap(spec: AttrRef, limits: [u64; 2]) -> Option<&'static str> {
    let stated = |name| {
        let entry = spec.params().map(|it| it.1).find(|it| it.dialect_name() == Some(name))?;
        entry.param_or("max_align", 0)?.unsigned()
    };
    let differs = |(name, limit): &(_, u64)| stated(*name).is_some_and(|bits| bits / 8 != *limit);
    CAPS.into_iter().zip(limits).find(differs).map(|it| it.0)
}

/// What a field is about, so that a later one replaces an earlier one.
fn subject(field: &str) -> &str {
    match field.as_bytes() {
        [b'e' | b'E'] => "e",
        [b'p' | b'i' | b'f' | b'v', ..] | [b'n', b'i', ..] => {
            field.split_once(':').map_or(field, |(subject, _)| subject)
        }
        _ => field.get(..1).unwrap_or(field),
    }
}

/// `None` if the entry is malformed, and `Some(None)` if a layout string has no place for it.
fn field(key: AttrRef, value: AttrRef) -> Option<Option<String>> {
    let Some(ty) = key.ty() else {
        // The width of MLIR's `index`.
        if key.keyword() == Some("index") {
            return Some(None);
        }
        return named_field(key.string()?, value);
    };
    Some(Some(match &key.context[ty] {
        _ if is_cap(value) => return value.param_or("max_align", 0)?.unsigned().map(|_| None),
        Type::Int { bits, .. } => format!("i{bits}:{}", joined(value)?),
        Type::Float(format) => format!("f{}:{}", format.bits(), joined(value)?),
        Type::Pointer { space: AddressSpace::Target(space), .. } => pointer(*space, value)?,
        Type::Unknown(text) => match key.context[*text].strip_prefix("!llvm.") {
            Some("ptr") => pointer(0, value)?,
            Some(name) if name.starts_with("ptr") => {
                let space = name.strip_prefix("ptr<")?.strip_suffix('>')?;
                // Typed pointers, `ptr<i8>` or `ptr<i8, 1>`, are older than opaque ones.
                pointer(space.rsplit(',').next()?.trim().parse().unwrap_or(0), value)?
            }
            Some(name) if name.starts_with("struct") => format!("a:{}", joined(value)?),
            _ => return Some(None),
        },
        _ => return Some(None),
    }))
}

fn named_field(key: &str, value: AttrRef) -> Option<Option<String>> {
    let unless_zero = |letter| {
        let number = value.unsigned()?;
        Some((number != 0).then(|| format!("{letter}{number}")))
    };
    Some(Some(match key {
        "dlti.endianness" => match value.string()? {
            "little" => "e".into(),
            "big" => "E".into(),
            _ => return None,
        },
        "dlti.mangling_mode" => format!("m:{}", value.string()?),
        "dlti.legal_int_widths" if value.elements().next().is_some() => {
            format!("n{}", joined(value)?)
        }
        "dlti.function_pointer_alignment" => {
            let dependent = value.param("function_dependent").is_some_and(AttrRef::is_set);
            match value.param_or("alignment", 0)?.unsigned()? {
                0 => return Some(None),
                bits => format!("F{}{bits}", if dependent { 'n' } else { 'i' }),
            }
        }
        "dlti.stack_alignment" => return unless_zero('S'),
        "dlti.alloca_memory_space" => return unless_zero('A'),
        "dlti.global_memory_space" => return unless_zero('G'),
        "dlti.program_memory_space" => return unless_zero('P'),
        _ => return Some(None),
    }))
}

fn pointer(space: u32, value: AttrRef) -> Option<String> {
    let numbers = match value.elements().count() {
        0 => {
            let names = ["size", "abi", "preferred", "index"].into_iter().enumerate();
            let given = names.map_while(|(position, name)| value.param_or(name, position));
            join(given)?
        }
        // A splat: the size is the alignment too.
        1 => format!("{0}:{0}", joined(value)?),
        _ => joined(value)?,
    };
    Some(if space == 0 { format!("p:{numbers}") } else { format!("p{space}:{numbers}") })
}

fn joined(array: AttrRef) -> Option<String> {
    join(array.elements())
}

fn join<'m>(numbers: impl Iterator<Item = AttrRef<'m>>) -> Option<String> {
    let texts: Option<Vec<_>> = numbers.map(|it| Some(it.unsigned()?.to_string())).collect();
    Some(texts.filter(|texts| !texts.is_empty())?.join(":"))
}
