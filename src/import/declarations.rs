//! The module attributes that keep what the source says of records and CIR cannot: the spellings of
//! types, typedefs, places, and which alignments are in doubt.

use super::attrs::Attrs;
use super::contents::{Declared, Described};
use super::types::{Converter, Origin};
use crate::ir::{Attr, AttrId, Context, RecordId};
use crate::query::{DECLARATIONS, MEMBER_TYPES, UNKNOWN_ALIGNMENTS};

/// Those that have something to say.
pub fn attributes(context: &mut Context, converter: &Converter) -> Vec<(&'static str, AttrId)> {
    let (mut types, mut declarations, mut unknown) = (Vec::new(), Vec::new(), Vec::new());
    let mut attrs = Attrs(context);
    for (index, origin) in converter.types.origins.iter().enumerate() {
        let Some(name) = attrs.0[RecordId::from_index(index)].name else { continue };
        if origin.declared.iter().any(|it| it.spellings.iter().any(Option::is_some)) {
            let each = origin
                .members
                .iter()
                .zip(&origin.declared)
                .map(|(member, declared)| spellings(&mut attrs, member, declared));
            let each = each.collect();
            types.push((name, attrs.array(each)));
        }
        let entries = declaration(&mut attrs, converter, index, origin);
        declarations.extend((!entries.is_empty()).then(|| (name, attrs.dict(&entries))));
        let whole = &converter.types.origins[origin.whole.index()];
        if whole.align.is_some()
            && !whole.bounds.is_exact()
            && !origin.bounds.is_exact()
            && attrs.0[RecordId::from_index(index)].body.is_some()
        {
            let name = attrs.0[name].to_owned();
            unknown.push(attrs.string(&name));
        }
    }
    let tables = [(MEMBER_TYPES, types), (DECLARATIONS, declarations)]
        .into_iter()
        .filter(|it| !it.1.is_empty());
    let mut found: Vec<_> =
        tables.map(|(key, table)| (key, attrs.0.intern_attr(Attr::Dict(table.into())))).collect();
    found.extend((!unknown.is_empty()).then(|| (UNKNOWN_ALIGNMENTS, attrs.array(unknown))));
    found
}

fn spellings(attrs: &mut Attrs, member: &Described, declared: &Declared) -> AttrId {
    let each = declared.spellings.iter().map(|it| attrs.string(it.as_deref().unwrap_or("")));
    match (member, each.collect::<Vec<_>>()) {
        (Described::Bitfields(_), all) => attrs.array(all),
        (_, all) => all.first().copied().unwrap_or_else(|| attrs.string("")),
    }
}

fn declaration(
    attrs: &mut Attrs,
    converter: &Converter,
    index: usize,
    origin: &Origin,
) -> Vec<(&'static str, AttrId)> {
    let mut entries = Vec::new();
    let Some(record) = converter.census.records.get(index) else { return entries };
    if let Some((file, line)) = &converter.census.first(index).place {
        entries.push(("at", attrs.string(&format!("{file}:{line}"))));
    }
    if !record.typedefs.is_empty() {
        let each = record.typedefs.iter().map(|name| attrs.string(name)).collect();
        entries.push(("typedefs", attrs.array(each)));
    }
    if origin.declared.iter().any(|it| it.align.is_some()) {
        let each = origin.declared.iter().map(|it| attrs.number(it.align.unwrap_or(0))).collect();
        entries.push(("aligns", attrs.array(each)));
    }
    entries
}
