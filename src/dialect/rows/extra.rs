//! The incubator's `extra(...)`, which holds what later eras give properties of their own.

use smallvec::SmallVec;

use super::prelude::*;
use crate::ir::{AnyKey, Attr, AttrRef, Key, PropertyValue};

/// Each entry that is a flag, and the last era that writes it there. No attribute is known for the
/// last two to hold, so they are only read.
const FLAGS: [(Key<bool>, Option<Era>); 6] = [
    (key::NOTHROW, Some(Era::Incubator)),
    (key::OPTNONE, Some(Era::Year2024)),
    (key::HOT, Some(Era::Incubator)),
    (key::CONVERGENT, Some(Era::Incubator)),
    (key::COLD, None),
    (key::NORETURN, None),
];

/// Turns each entry that circlet knows into its property, and keeps the others as a dictionary.
pub fn flatten(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let (op, context) = (editor.op(id)?, editor.context());
    let Some(extra) = op.get(key::EXTRA_ATTRS) else { return Ok(()) };
    let invalid = |message: String| {
        Diagnostic::new(Code::InvalidAttribute, op.span_of(key::EXTRA_ATTRS), message)
    };
    // 2023 wrote the bare dictionary, and later eras `#cir<extra({...})>`.
    let mut layers = std::iter::successors(Some(extra), |it| only_parameter(*it));
    let entries = match layers.find(|it| it.dialect_name().is_none()).map(AttrRef::get) {
        Some(Attr::Dict(entries)) => &entries[..],
        // Among an attribute's parameters, `{}` reads as a list.
        Some(Attr::Array(elements)) if elements.is_empty() => &[],
        Some(Attr::Unknown(_) | Attr::Undetermined) => return Ok(()),
        _ => return Err(invalid("`extra` must hold a dictionary".into())),
    };
    let (mut known, mut unknown) = (SmallVec::<[_; 4]>::new(), Vec::new());
    for &(name, value) in entries {
        let name = &context[name];
        // 2023 gave each key the name of its attribute.
        match property_for(name.trim_start_matches("cir."), context.attr(value)).map_err(invalid)? {
            Some(property) => known.push(property),
            None => unknown.push((name, value)),
        }
    }
    let own_words = [
        (key::INLINE_KIND.any(), op.get(key::INLINE_KIND).map(InlineKind::word)),
        (key::UWTABLE.any(), op.get(key::UWTABLE).map(UnwindTable::word)),
    ];
    for (key, own) in own_words.into_iter().filter_map(|(key, own)| Some((key, own?))) {
        if known.iter().any(|it| it.0 == key && it.1 != PropertyValue::Word(own)) {
            return Err(invalid(format!("`extra` contradicts `{own}`")));
        }
    }
    editor.unset(id, key::EXTRA_ATTRS)?;
    if !unknown.is_empty() {
        editor.set(id, key::EXTRA_ATTRS, dictionary_attr(context, unknown))?;
    }
    known.into_iter().try_for_each(|(key, value)| editor.set_any(id, key, Some(value)))
}

fn only_parameter(attr: AttrRef<'_>) -> Option<AttrRef<'_>> {
    let mut params = attr.params();
    params.next().filter(|_| params.next().is_none()).map(|(_, value)| value)
}

/// `None` for an entry that circlet does not know.
fn property_for(name: &str, value: AttrRef<'_>) -> Result<Option<(AnyKey, PropertyValue)>, String> {
    let word = || value.keyword().or(value.string()).unwrap_or("");
    let (key, found, words) = match name {
        _ if matches!(value.get(), Attr::Unknown(_) | Attr::Undetermined) => return Ok(None),
        "inline" => {
            let found = InlineKind::from_word(word()).map(InlineKind::word);
            (key::INLINE_KIND.any(), found, &INLINE_WORDS[..])
        }
        "uwtable" => {
            let found = UnwindTable::from_word(word()).map(UnwindTable::word);
            (key::UWTABLE.any(), found, UnwindTable::WORDS)
        }
        _ => {
            let is_mark = value.dialect_name().is_some() && value.params().next().is_none();
            let flag = FLAGS.iter().map(|it| it.0.any()).find(|key| key.name() == name);
            return Ok(flag.filter(|_| is_mark || value.is_set()).zip(Some(PropertyValue::Flag)));
        }
    };
    let found = found.ok_or_else(|| format!("`{name}` must be one of `{}`", words.join("`, `")))?;
    Ok(Some((key, PropertyValue::Word(found))))
}

/// What `#cir.inline` calls each [`InlineKind`].
const INLINE_WORDS: [&str; 3] = ["no", "always", "hint"];

/// States in `extra(...)` what the era has there, and the entries that circlet does not know.
pub fn gather(stating: &mut Stating<'_>) {
    let (op, context) = (stating.op, stating.op.context);
    let mut entries = match op.get(key::EXTRA_ATTRS).map(AttrRef::get) {
        Some(Attr::Dict(unknown)) => unknown.iter().map(|it| (&context[it.0], it.1)).collect(),
        Some(_) => return,
        None => Vec::new(),
    };
    // The generic form has a place for every property.
    let era = if stating.generic { Era::Latest } else { stating.era };
    let mut take = |key: AnyKey, last: Era, name: &'static str, word: Option<&str>| {
        if era <= last && stating.remove(key) {
            let word = word.map(|word| word_attr(context, word));
            entries.push((name, dialect_attr(context, &format!("cir.{name}"), word)));
        }
    };
    for (flag, last) in FLAGS.into_iter().filter_map(|(flag, last)| Some((flag.any(), last?))) {
        take(flag, last, flag.name(), None);
    }
    let inline = op.get(key::INLINE_KIND).map(|kind| INLINE_WORDS[kind as usize]);
    take(key::INLINE_KIND.any(), Era::Year2024, "inline", inline);
    take(
        key::UWTABLE.any(),
        Era::Incubator,
        "uwtable",
        op.get(key::UWTABLE).map(UnwindTable::word),
    );
    if entries.is_empty() {
        return;
    }
    let mut extra = dictionary_attr(context, entries);
    if era > Era::Year2023 {
        extra = dialect_attr(context, "cir", Some(dialect_attr(context, "extra", Some(extra))));
    }
    stating.set(key::EXTRA_ATTRS, extra);
}
