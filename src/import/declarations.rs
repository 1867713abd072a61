//! The module attributes that keep what the source says of records and CIR cannot: the names of
//! members, the spellings of types, typedefs, places, and which alignments are in doubt.

use super::attrs::Attrs;
use super::census::Census;
use super::types::Origin;
use crate::analysis::MEMBER_NAMES;
use crate::ir::{Attr, AttrId, Context, RecordId};
use crate::query::{DECLARATIONS, MEMBER_TYPES, UNKNOWN_ALIGNMENTS};

/// Those that have something to say. `origins` are by record.
pub fn attributes(
    context: &mut Context,
    census: &Census,
    origins: &[Origin],
) -> Vec<(&'static str, AttrId)> {
    let [mut names, mut types, mut declarations] = [const { Vec::new() }; 3];
    let (mut attrs, mut unknown) = (Attrs(context), Vec::new());
    for (index, origin) in origins.iter().enumerate() {
        let record = &attrs.0[RecordId::from_index(index)];
        let (Some(name), has_body) = (record.name, record.body.is_some()) else { continue };
        names.extend(origin.members.names.map(|list| (name, list)));
        types.extend(origin.members.spellings.map(|list| (name, list)));
        let entries = declaration(&mut attrs, census, index, origin);
        declarations.extend((!entries.is_empty()).then(|| (name, attrs.dict(&entries))));
        let whole = &origins[origin.whole.index()];
        if has_body
            && whole.align.is_some()
            && !whole.bounds.is_exact()
            && !origin.bounds.is_exact()
        {
            unknown.push(attrs.0.intern_attr(Attr::String(attrs.0[name].as_bytes().into())));
        }
    }
    let tables = [(MEMBER_NAMES, names), (MEMBER_TYPES, types), (DECLARATIONS, declarations)];
    let tables = tables.into_iter().filter(|it| !it.1.is_empty());
    let mut found: Vec<_> =
        tables.map(|(key, table)| (key, attrs.0.intern_attr(Attr::Dict(table.into())))).collect();
    found.extend((!unknown.is_empty()).then(|| (UNKNOWN_ALIGNMENTS, attrs.array(unknown))));
    found
}

fn declaration(
    attrs: &mut Attrs,
    census: &Census,
    index: usize,
    origin: &Origin,
) -> Vec<(&'static str, AttrId)> {
    let mut entries = Vec::new();
    let Some(record) = census.records.get(index) else { return entries };
    if let Some((file, line)) = &census.first(index).place {
        entries.push(("at", attrs.string(&format!("{file}:{line}"))));
    }
    if !record.typedefs.is_empty() {
        let each = record.typedefs.iter().map(|name| attrs.string(name)).collect();
        entries.push(("typedefs", attrs.array(each)));
    }
    entries.extend(origin.members.aligns.map(|list| ("aligns", list)));
    entries
}
