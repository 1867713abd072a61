//! The aliases by which attributes are written from their meaning: the module's own, moved up
//! before its first item, and fresh ones that keep the text of what was built linear.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Attr, AttrId, AttrRef, Constant, Entry, Module};

/// A built attribute with more parts than this gets an alias if others share it.
const MOST_PARTS_IN_PLACE: usize = 48;

#[derive(Default)]
pub struct AttrAliases {
    /// With the `#`.
    names: FxHashMap<AttrId, String>,
    fresh: Vec<AttrId>,
    /// Constants that nothing uses since an edit, and whose symbols or records may be gone.
    stale: FxHashSet<AttrId>,
}

pub fn is_alias(entry: &Entry) -> bool {
    matches!(entry, Entry::Alias { .. } | Entry::LocationAlias { .. } | Entry::LocationLines(_))
}

/// From the first entry that is no alias, to the last alias that is moved up before it.
pub fn late_entries(module: &Module) -> Range<usize> {
    let entries = &module.entries;
    let first = entries.iter().position(|it| !is_alias(it)).unwrap_or(entries.len());
    // An edit may have put a `module` around the items, and so around the aliases among them.
    let is_last = |entry: &Entry| match entry {
        Entry::Item(_) => module.edited,
        _ => matches!(entry, Entry::Alias { .. }),
    };
    first..entries.iter().rposition(is_last).map_or(0, |it| it + 1).max(first)
}

impl AttrAliases {
    pub fn new(module: &Module) -> Self {
        let (context, mut all) = (&module.context, Self::default());
        if module.edited || module.records_edited {
            all.survey(module);
        }
        for entry in &module.entries[..late_entries(module).end] {
            let Entry::Alias { name, value, .. } = entry else { continue };
            let (name, attr) = (&context[*name], context.meaning(*value));
            // A word or a name is written as it is, since a template's place may take nothing else.
            let is_plain = matches!(
                attr.get(),
                Attr::Unit | Attr::Keyword(_) | Attr::Symbol(_) | Attr::String(_) | Attr::Type(_)
            );
            if !is_plain && attr.id != AttrId::EMPTY_DICTIONARY && !all.is_stale(attr.id) {
                all.names.entry(attr.id).or_insert_with(|| name.to_owned());
            }
        }
        all
    }

    /// Those that have fresh names, each after its parts.
    pub fn fresh(&self) -> impl Iterator<Item = (AttrId, &str)> {
        self.fresh.iter().map(|id| (*id, &*self.names[id]))
    }

    /// Finds what edits have left unused, and names what they have built and shared.
    fn survey(&mut self, module: &Module) {
        let context = &module.context;
        let used = module.used_attrs();
        let mut parents: FxHashMap<AttrId, u32> = FxHashMap::default();
        for (attr, _) in &used {
            parents.entry(attr.id).or_default();
            attr.parts().for_each(|part| *parents.entry(part.id).or_default() += 1);
        }
        for attr in context.attrs().filter(|it| !parents.contains_key(&it.id)) {
            if refers_outside(attr) || attr.parts().any(|part| self.is_stale(part.id)) {
                self.stale.insert(attr.id);
            }
        }

        let mut weights: FxHashMap<AttrId, usize> = FxHashMap::default();
        let mut numbers = 0..;
        let end_of_read = context.end_of_read_attrs();
        for (attr, _) in used.into_iter().filter(|it| it.0.id.index() >= end_of_read) {
            let weight_of = |part: AttrRef<'_>| weights.get(&part.id).copied().unwrap_or(1);
            let weight = 1 + attr.parts().map(weight_of).sum::<usize>();
            let is_nameless = attr.dialect_name().is_some_and(|name| !name.contains('.'));
            if weight <= MOST_PARTS_IN_PLACE || parents[&attr.id] < 2 || is_nameless {
                weights.insert(attr.id, weight.min(MOST_PARTS_IN_PLACE));
                continue;
            }
            let mut names = numbers.by_ref().map(|number: u64| format!("#shared{number}"));
            self.names
                .extend(names.find(|it| context.find_name(it).is_none()).map(|it| (attr.id, it)));
            self.fresh.push(attr.id);
        }
    }

    pub fn of(&self, attr: AttrId) -> Option<&str> {
        self.names.get(&attr).map(String::as_str)
    }

    pub fn is_stale(&self, attr: AttrId) -> bool {
        self.stale.contains(&attr)
    }
}

/// Whether a constant can be made wrong by a change to a record or a symbol.
fn refers_outside(attr: AttrRef<'_>) -> bool {
    matches!(
        attr.constant(),
        Some((
            Constant::Elements(_)
                | Constant::Address { .. }
                | Constant::DataMember(_)
                | Constant::Method(Some(_))
                | Constant::Label { .. }
                | Constant::LabelDifference { .. },
            _
        ))
    )
}
