//! A whole file.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{AttrId, AttrRef, Body, Context, Era, ItemId, Name, OpRef, TermId, TypeId};
use crate::support::diag::{Diagnostic, Span};

/// CIR: functions and globals, with their types and attributes. It owns the text it was read from.
#[derive(Clone, Default)]
pub struct Module {
    pub(crate) context: Context,
    /// The top level of the file, in order.
    pub(crate) entries: Vec<Entry>,
    /// By [`ItemId`]. `None` for one that has been erased.
    pub(crate) bodies: Vec<Option<Box<Body>>>,
    pub(crate) symbols: SymbolTable,
    /// An item has been added, erased or opened for editing.
    pub(crate) edited: bool,
    /// A record has been added or changed, so the text's definitions no longer hold.
    pub(crate) records_edited: bool,
    /// Each `//` comment, in order.
    pub(crate) comments: Vec<Span>,
    /// Each record type that is written out, other than inside another.
    pub(crate) written_records: Vec<(Span, TypeId)>,
    /// The symbols that constants refer to, each where it first stands.
    pub(crate) symbols_in_constants: Vec<(Name, Span)>,
    /// The constants that name a part of a global, a label or a method.
    pub(crate) linked_constants: Vec<(AttrId, Span)>,
    /// The symbols of items that had syntax errors, so that their uses are not errors too.
    pub(crate) unread_symbols: FxHashSet<Name>,
    /// What the parser found wrong or did not know.
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// Found once, since the header may come after thousands of aliases.
    pub(crate) own_attributes: OnceLock<Option<TermId>>,
}

/// The items of each name, of which some may have been erased. Made when first asked for.
pub type SymbolTable = OnceLock<FxHashMap<Box<str>, smallvec::SmallVec<[ItemId; 1]>>>;

#[derive(Clone, Debug)]
pub enum Entry {
    /// `!name = type` or `#name = attribute`. The name keeps its sigil.
    Alias {
        name: Name,
        value: TermId,
        span: Span,
    },
    /// `#name = loc(...)`
    LocationAlias {
        name: Span,
        location: Span,
    },
    /// Many of those, each on a line as MLIR prints it.
    LocationLines(Span),
    /// The text of a module before its contents.
    ModuleStart(ModuleHeader),
    ModuleEnd {
        span: Span,
        location: Span,
    },
    /// A function, a global or an op that circlet does not know.
    Item(ItemId),
    /// `{-# ... #-}`
    FileMetadata(Span),
}

#[derive(Clone, Debug)]
pub struct ModuleHeader {
    pub span: Span,
    pub form: ModuleForm,
    /// A symbol in the custom form, the `<{...}>` that holds the name in the generic one.
    pub name: Option<TermId>,
    pub attributes: Option<TermId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModuleForm {
    /// `module`
    Short,
    /// `builtin.module`
    Qualified,
    /// `"builtin.module"()`
    Generic,
}

impl Module {
    pub(crate) fn with_context(context: Context) -> Self {
        Self { context, ..Self::default() }
    }

    /// The module's types, attributes and names.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The text that it was read from, which spans and diagnostics point into.
    pub fn source(&self) -> &str {
        &self.context.source
    }

    /// The era that it is spelt in, and in which what is built or changed will be.
    pub fn era(&self) -> Era {
        self.context.era
    }

    /// A function or global, unless it has been erased.
    pub fn item(&self, id: ItemId) -> Option<OpRef<'_>> {
        let body = self.bodies.get(id.index())?.as_deref()?;
        Some(OpRef::new(&self.context, body, body.root()))
    }

    /// The functions and globals, in order.
    pub fn items(&self) -> impl Iterator<Item = OpRef<'_>> {
        self.entries.iter().filter_map(|entry| match entry {
            Entry::Item(id) => self.item(*id),
            _ => None,
        })
    }

    /// Gives a body an id, but no place among the entries.
    pub(crate) fn adopt(&mut self, mut body: Box<Body>) -> ItemId {
        let id = ItemId::from_index(self.bodies.len());
        body.item = Some(id);
        self.bodies.push(Some(body));
        id
    }

    pub(crate) fn headers(&self) -> impl Iterator<Item = &ModuleHeader> {
        self.entries.iter().filter_map(|entry| match entry {
            Entry::ModuleStart(header) => Some(header),
            _ => None,
        })
    }

    /// Each attribute of each module of the file, and where its dictionary is written.
    pub(crate) fn header_entries(&self) -> impl Iterator<Item = (&str, AttrRef<'_>, Span)> {
        self.headers().filter_map(|header| header.attributes).flat_map(move |term| {
            let span = self.context[term].span;
            self.context.meaning(term).entries().map(move |(name, value)| (name, value, span))
        })
    }

    /// The attributes in force at the first item: those of the innermost module around it that has
    /// any. With no item, those of the first module that has any.
    pub(crate) fn attributes(&self) -> Option<(AttrRef<'_>, Span)> {
        let term = *self.own_attributes.get_or_init(|| {
            let mut open = Vec::new();
            for entry in &self.entries {
                match entry {
                    Entry::ModuleStart(header) => open.push(header.attributes),
                    Entry::ModuleEnd { .. } => drop(open.pop()),
                    Entry::Item(_) => return open.into_iter().flatten().next_back(),
                    _ => {}
                }
            }
            self.headers().find_map(|header| header.attributes)
        });
        term.map(|term| (self.context.meaning(term), self.context[term].span))
    }

    /// One of [`Module::all_attributes`].
    pub fn attribute(&self, key: &str) -> Option<AttrRef<'_>> {
        self.attributes()?.0.entry(key)
    }

    /// The module's name. Clang names a module by the path of its source file.
    pub fn name(&self) -> Option<&str> {
        let name = self.context.meaning(self.headers().find_map(|header| header.name)?);
        name.symbol().map(|name| &self.context[name]).or_else(|| name.entry("sym_name")?.string())
    }

    pub(crate) fn is_cxx(&self) -> bool {
        self.attribute("cir.lang").and_then(AttrRef::keyword) == Some("cxx")
    }

    pub(crate) fn text(&self, span: Span) -> &str {
        self.context.text(span)
    }
}

impl std::fmt::Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Module").field("items", &self.items().count()).finish_non_exhaustive()
    }
}

/// The functions and globals of a module, by name.
pub type Symbols<'m> = FxHashMap<&'m str, OpRef<'m>>;

pub fn symbols_of<'m>(items: &[OpRef<'m>]) -> Symbols<'m> {
    let mut symbols = Symbols::default();
    symbols.reserve(items.len());
    symbols.extend(items.iter().filter_map(|item| Some((item.symbol_name()?, *item))));
    symbols
}
