//! Which record a user means.

use crate::ir::{Context, RecordId};
use crate::support::diag::{Code, Diagnostic, Result, Span};

/// The records called `name`, which is written as `Node`, `struct Node`, `struct.Node` or an alias
/// such as `!rec_Node`. A bare name may fit both a struct and a union.
pub fn records_named(context: &Context, name: &str) -> Result<Vec<RecordId>> {
    let records = || context.types.records();
    let own_name = |id: RecordId| context[id].name.map(|name| &context[name]);
    let mut found: Vec<_> =
        records().map(|(id, _)| id).filter(|id| own_name(*id) == Some(name)).collect();
    if found.is_empty() {
        let spelt_otherwise = records().filter(|(id, record)| {
            let rest = name.strip_prefix(record.kind.keyword());
            let bare = rest.and_then(|rest| rest.strip_prefix([' ', '.']));
            (bare.is_some() && bare == own_name(*id)) || context.alias_of(record.ty) == Some(name)
        });
        found.extend(spelt_otherwise.map(|(id, _)| id));
    }
    if found.is_empty() {
        let message = format!("no record named {name:?}");
        let missing = Diagnostic::new(Code::UndefinedRecord, Span::default(), message);
        return Err(missing.suggest(name, records().filter_map(|(id, _)| own_name(id))));
    }
    Ok(found)
}
