//! What says which era wrote a file, besides the tags of the templates that its ops match.

use crate::dialect::{Template, key};
use crate::ir::{AttrRef, Context, Era, Eras, Module, TermId};

/// The eras that would write this alias's record as it is written. The home spelling is of none.
pub fn of_alias(context: &Context, value: TermId) -> Option<Eras> {
    let record = context.types.as_record(context.meaning(value).ty()?)?;
    let text = context.spelling(value).strip_prefix("!cir.")?;
    let (mnemonic, rest) = text.split_once('<')?;
    let has_link = text.strip_suffix('>')?.trim_end().ends_with(".ast");
    let first = context[record].body.as_ref().and_then(|body| body.members.first());
    let has_braces = text.strip_suffix('>')?.trim_end().ends_with('}');
    let between = |first, last| Eras::since(first).and(Eras::until(last));
    Some(match mnemonic {
        "record" if has_link => Eras::only(Era::Incubator),
        "record" => between(Era::Incubator, Era::Llvm22),
        _ if rest.starts_with("struct") || rest.starts_with("union") => Eras::only(Era::Year2024),
        _ if !has_braces => return None,
        _ if first?.mark.is_some() => Eras::only(Era::Latest),
        "struct" if rest.starts_with("class") => {
            Eras::only(Era::Year2024).or(Eras::only(Era::June2026))
        }
        _ => Eras::only(Era::June2026),
    })
}

/// For each entry of an op's dictionary that some eras write in a place of its own, the others.
pub fn of_dictionary(template: &Template, dictionary: AttrRef<'_>) -> impl Iterator<Item = Eras> {
    dictionary.entries().filter_map(|(name, _)| {
        let places = template.places.iter().filter(|(key, _)| key.name() == name);
        let placed = places.map(|(_, eras)| *eras).reduce(Eras::or)?;
        Era::ALL.into_iter().filter(|era| !placed.has(*era)).map(Eras::only).reduce(Eras::or)
    })
}

/// Whether the first function that is a special member says so by the word `func_info`.
pub fn says_func_info(module: &Module) -> bool {
    let first = module.items().find(|it| it.has(key::FUNC_INFO));
    first.is_some_and(|it| it.fields().iter().any(|it| it.slot.key == Some(key::FUNC_INFO.any())))
}
