//! Which record or function a user means.

use super::resolve::Resolver;
use crate::ir::{Context, RecordId, RecordKind};
use crate::support::diag::{Code, Diagnostic, Result, Span};

/// Ends the name of a class without its tail padding and virtual bases.
pub const BASE_SUFFIX: &str = ".base";

/// Ends the name of a record with the padding that `_Atomic` gives it.
pub const ATOMIC_SUFFIX: &str = ".atomic";

/// The standard libraries' inline namespaces, which the source does not write.
const UNWRITTEN_SCOPES: [&str; 2] = ["__cxx11::", "__1::"];

/// Whether `name` is a qualified name with some of its leading scopes left out, and perhaps also
/// its template arguments.
pub fn is_short_for(name: &str, qualified: &str) -> bool {
    let ends_in_it = |whole: &str| match name.strip_prefix("::") {
        Some(absolute) => whole == absolute,
        None => whole.strip_suffix(name).is_some_and(|it| it.is_empty() || it.ends_with("::")),
    };
    let mut depth = 0usize;
    let is_outside_brackets = |it: &char| {
        depth += usize::from(matches!(it, '<' | '['));
        let is_outside = depth == 0;
        depth = depth.saturating_sub(matches!(it, '>' | ']').into());
        is_outside
    };
    let written =
        UNWRITTEN_SCOPES.iter().fold(qualified.to_owned(), |it, scope| it.replace(scope, ""));
    ends_in_it(qualified)
        || ends_in_it(&written)
        || ends_in_it(&written.chars().filter(is_outside_brackets).collect::<String>())
}

/// The record that `id` is another form of, by a name that ends in `suffix` and perhaps a number.
pub fn whole_of(context: &Context, id: RecordId, suffix: &str) -> Option<RecordId> {
    let (name, rest) = context[context[id].name?].rsplit_once(suffix)?;
    let is_number = rest.is_empty() || rest.strip_prefix('.')?.parse::<u32>().is_ok();
    let name = context.find_name(name).filter(|_| is_number)?;
    let kinds = [context[id].kind, RecordKind::Union];
    kinds.into_iter().find_map(|kind| context.types.find_record(name, kind))
}

impl Resolver<'_> {
    /// Whether a record is only another form of one that the source declares.
    pub(crate) fn is_form(&self, id: RecordId) -> bool {
        [BASE_SUFFIX, ATOMIC_SUFFIX].iter().any(|it| whole_of(self.context, id, it).is_some())
    }

    /// The records that `name` fits best. In that order, it may be a record's own name, an alias such
    /// as `!rec_Node`, a typedef, or one of those names without its scopes. `struct`, `class` or
    /// `union` may come first.
    pub(crate) fn records_named(&self, name: &str) -> Result<Vec<RecordId>> {
        let context = self.context;
        let all = || context.types.records().map(|(id, _)| id);
        let own_name = |id: RecordId| context[id].name.map(|name| &context[name]);
        let typedefs = |id| self.facts.of(id).typedefs.iter().copied();
        let bare =
            |id: RecordId| name.strip_prefix(context[id].kind.keyword())?.strip_prefix([' ', '.']);
        let tests: [&dyn Fn(RecordId) -> bool; 5] = [
            &|id| own_name(id) == Some(name),
            &|id| {
                (bare(id).is_some() && bare(id) == own_name(id))
                    || context.alias_of(context[id].ty) == Some(name)
            },
            &|id| typedefs(id).any(|it| it == name),
            &|id| own_name(id).is_some_and(|it| is_short_for(bare(id).unwrap_or(name), it)),
            &|id| typedefs(id).any(|it| is_short_for(name, it)),
        ];
        let mut found = tests.iter().map(|fits| all().filter(|id| fits(*id)).collect::<Vec<_>>());
        found.find(|found| !found.is_empty()).ok_or_else(|| {
            let message = format!("no record named {name:?}");
            let known = all().flat_map(|id| own_name(id).into_iter().chain(typedefs(id)));
            Diagnostic::new(Code::UndefinedRecord, Span::default(), message).suggest(name, known)
        })
    }
}
