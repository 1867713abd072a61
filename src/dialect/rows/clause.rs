//! The lists of handlers that `cir.try` and `cir.eh.dispatch` have.
//!
//! Each entry of `handler_types` is the address of a type info, or one of the words `all`, `unwind`,
//! `filter` and `unexpected`. What a filter lets out is in `permitted_types`.

use super::prelude::*;
use crate::ir::kinds::List;
use crate::ir::{Attr, AttrId, AttrRef, Constant, Key};

/// What an entry of a list of handlers is for.
#[derive(Clone, Copy, PartialEq)]
pub enum HandlerKind {
    Type,
    All,
    Unwind,
    Filter,
    Unexpected,
}

/// Each kind that is no type, with its word and the other one that it has been written as.
const WORDS: [(HandlerKind, &str, Option<&str>); 4] = [
    (HandlerKind::All, "all", Some("catch_all")),
    (HandlerKind::Unwind, "unwind", None),
    (HandlerKind::Filter, "filter", Some("eh_filter")),
    (HandlerKind::Unexpected, "unexpected", Some("eh_unexpected")),
];

impl HandlerKind {
    /// The entry for a kind that is no type.
    pub fn entry(self, op: OpRef<'_>) -> Option<AttrId> {
        let (_, word, _) = WORDS.iter().find(|it| it.0 == self)?;
        Some(word_attr(op.context, word))
    }
}

/// An op's handlers in the order that they are tried, each with its entry.
pub fn handlers(op: OpRef<'_>) -> impl Iterator<Item = (HandlerKind, AttrRef<'_>)> {
    op.elements(key::HANDLER_TYPES).map(|entry| {
        let found = WORDS.iter().find(|it| Some(it.1) == entry.keyword());
        (found.map_or(HandlerKind::Type, |it| it.0), entry)
    })
}

/// The word of an entry that is written as a word, a string or an attribute.
fn written_word(entry: AttrRef<'_>) -> Option<&str> {
    let word = entry.dialect_name().or(entry.keyword()).or(entry.string())?;
    Some(word.trim_start_matches("cir."))
}

/// Gives the entries their one form, however they are written.
pub fn read_handlers(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    let (mut entries, mut permitted) = (Vec::new(), Vec::new());
    for entry in op.elements(key::HANDLER_TYPES) {
        let is_it = |word| WORDS.iter().find(|it| it.1 == word || it.2 == Some(word));
        let kind = written_word(entry).and_then(is_it).map_or(HandlerKind::Type, |it| it.0);
        entries.push(kind.entry(op).unwrap_or(entry.id));
        for (_, list) in entry.params().filter(|_| kind == HandlerKind::Filter) {
            let is_constant =
                |it: AttrRef<'_>| matches!(it.get(), Attr::Constant(..) | Attr::Unknown(_));
            if !matches!(list.get(), Attr::Array(_)) || !list.elements().all(is_constant) {
                let (span, message) =
                    (op.span_of(key::HANDLER_TYPES), "a filter holds a list of type infos");
                return Err(Diagnostic::new(Code::InvalidAttribute, span, message));
            }
            permitted.extend(list.elements().map(|it| it.id));
        }
    }
    permitted.extend(op.elements(key::PERMITTED_TYPES).ids());
    set_list(editor, id, key::HANDLER_TYPES, &entries)?;
    set_list(editor, id, key::PERMITTED_TYPES, &permitted)
}

/// An empty list is held as none.
pub fn set_list(editor: &mut Editor<'_>, id: OpId, key: Key<List>, list: &[AttrId]) -> Result<()> {
    if list.is_empty() { editor.unset(id, key) } else { editor.set(id, key, list) }
}

/// The kinds of an op's handlers, once their types are found to be type infos.
pub fn checked_kinds(checker: &Checker<'_>, op: OpRef<'_>) -> Result<Vec<HandlerKind>> {
    let kinds: Vec<_> = handlers(op).map(|(kind, _)| kind).collect();
    let mut typed = handlers(op).filter(|(kind, _)| *kind == HandlerKind::Type);
    typed.try_for_each(|(_, info)| require_type_info(checker, op, info))?;
    let mut permitted = op.elements(key::PERMITTED_TYPES);
    if permitted.len() > 0 && !kinds.contains(&HandlerKind::Filter) {
        return Err(checker.bad_property(op, key::PERMITTED_TYPES, "only a filter permits types"));
    }
    permitted.try_for_each(|info| require_type_info(checker, op, info)).map(|()| kinds)
}

pub fn require_type_info(checker: &Checker<'_>, op: OpRef<'_>, info: AttrRef<'_>) -> Result<()> {
    let context = checker.context;
    let found = match info.get() {
        Attr::Unknown(_) | Attr::Undetermined => return Ok(()),
        Attr::Constant(Constant::Address { symbol, indices, bytes: 0 }, ty)
            if indices.is_empty() =>
        {
            let name = &context[*symbol];
            if checker.symbols.get(name).is_some_and(|it| it.is(Opcode::Func)) {
                format!("the function `@{}`", name.escape_debug())
            } else if context.types.pointee(*ty).and_then(|it| context.types.int_bits(it))
                != Some(8)
            {
                format!("a `{}`", context.show(*ty))
            } else {
                return Ok(());
            }
        }
        _ => written_word(info)
            .map_or("something else".into(), |it| format!("`{}`", it.escape_debug())),
    };
    let message = format!("expected the address of a type info, found {found}");
    Err(Diagnostic::new(Code::InvalidAttribute, op.span(), message)
        .with_help("it is written like `#cir.global_view<@_ZTIi> : !cir.ptr<!u8i>`"))
}
