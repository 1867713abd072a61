//! What all the functions of a module share: names, types, attributes and their spellings.

use std::ops::Index;

use id_arena::Arena;
use lasso::{Capacity, Key, Rodeo, Spur};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::constant_note::{Note, StoredAttr};
use super::id::{Name, arena_id};
use super::interned::{Added, Interned};
use super::location_aliases::LocationAliases;
use super::source_text::SourceText;
use super::{Attr, AttrId, Era, Eras, Record, RecordId, Type, TypeId, Types};
use crate::support::diag::Span;

arena_id! {
    /// A type or attribute in one particular spelling.
    TermId
}

/// `!s32i` and `!cir.int<s, 32>` are two terms with one meaning. Only printers read the spelling.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub spelling: Name,
    /// A type is an [`Attr::Type`].
    pub meaning: AttrId,
    /// Where it is first written.
    pub span: Span,
}

/// The types, attributes and names of a module, each stored once. More can be added through a shared
/// reference, so passes do that in parallel.
#[derive(Clone)]
pub struct Context {
    /// The era that the module is spelt in.
    pub(crate) era: Era,
    /// The eras that have the spelling of every op in the text.
    pub(crate) spelt_in: Eras,
    /// It has been moved to its era, so no spelling of its text is printed again.
    pub(crate) is_moved: bool,
    pub(crate) types: Types,
    /// The text that the module was read from.
    pub(crate) source: SourceText,
    pub(crate) location_aliases: LocationAliases,
    /// The module has `cir.sob`, which only the incubator wrote. One op's text means something else there.
    pub(crate) has_sob: bool,
    /// It says `func_info` for `special_member`. LLVM 23 does, and is otherwise spelt as June 2026.
    pub(crate) has_func_info: bool,
    /// The globals that may be initialised on first use, as of the last verification.
    pub(crate) lazy_globals: Option<FxHashSet<Box<str>>>,
    names: Rodeo<Spur, FxBuildHasher>,
    added_names: Added<Box<str>>,
    pub(super) attrs: Interned<StoredAttr>,
    terms: Arena<Term, TermId>,
    /// The first alias of each type, with its `!`, so that messages use the author's names.
    type_aliases: FxHashMap<TypeId, Name>,
}

/// A type with its context. Two are equal exactly when they are one type of one module.
#[derive(Clone, Copy)]
pub struct TypeRef<'m> {
    pub(crate) context: &'m Context,
    pub(crate) id: TypeId,
}

impl Default for Context {
    fn default() -> Self {
        Self::new(SourceText::default(), 0)
    }
}

impl Context {
    /// With room for this many names, since growing hashes each again.
    pub(crate) fn new(source: SourceText, names: usize) -> Self {
        let mut attrs = Interned::default();
        [Attr::Unit, Attr::Dict([].into())]
            .into_iter()
            .for_each(|it| _ = attrs.intern_mut(StoredAttr::Plain(it)));
        Self {
            era: Era::Latest,
            spelt_in: Eras::NONE,
            is_moved: false,
            types: Types::default(),
            source,
            location_aliases: LocationAliases::default(),
            has_sob: false,
            has_func_info: false,
            lazy_globals: None,
            names: Rodeo::with_capacity_and_hasher(Capacity::for_strings(names), FxBuildHasher),
            added_names: Added::default(),
            attrs,
            terms: Arena::new(),
            type_aliases: FxHashMap::default(),
        }
    }

    /// Quicker than [`Context::name`], as it takes no lock.
    pub(crate) fn intern_name(&mut self, text: &str) -> Name {
        self.added_names.drain().for_each(|added| _ = self.names.get_or_intern(added));
        Name::from_index(self.names.get_or_intern(text).into_usize())
    }

    /// Interns a string.
    pub fn name(&self, text: &str) -> Name {
        let added = || Name::from_index(self.names.len() + self.added_names.intern(text.into()));
        self.names.get(text).map_or_else(added, |name| Name::from_index(name.into_usize()))
    }

    /// `None` for a name that cannot be this module's.
    pub(crate) fn checked_name(&self, name: Name) -> Option<&str> {
        (name.index() < self.names.len() + self.added_names.len()).then(|| &self[name])
    }

    /// A name that the module's text has.
    pub(crate) fn find_name(&self, text: &str) -> Option<Name> {
        Some(Name::from_index(self.names.get(text)?.into_usize()))
    }

    #[inline]
    fn text_of(&self, name: Name) -> &str {
        let settled = Spur::try_from_usize(name.index()).and_then(|it| self.names.try_resolve(&it));
        settled.unwrap_or_else(|| self.added_names.get(name.index() - self.names.len()))
    }

    pub(crate) fn intern_attr(&mut self, attr: Attr) -> AttrId {
        AttrId::from_index(self.attrs.intern_mut(StoredAttr::Plain(attr)))
    }

    pub(crate) fn reserve_attrs(&mut self, more: usize) {
        self.attrs.reserve(more);
    }

    /// As [`Context::intern_attr`], while other threads read or add.
    pub(crate) fn add_attr(&self, attr: Attr) -> AttrId {
        AttrId::from_index(self.attrs.intern(StoredAttr::Plain(attr)))
    }

    #[inline]
    fn attr_value(&self, mut id: AttrId) -> &Attr {
        loop {
            match self.attrs.get(id.index()) {
                StoredAttr::Plain(attr) => return attr,
                StoredAttr::Noted(plain, _) => id = *plain,
            }
        }
    }

    pub(crate) fn note(&self, id: AttrId) -> Option<Note> {
        match self.attrs.get(id.index()) {
            StoredAttr::Plain(_) => None,
            StoredAttr::Noted(_, note) => Some(*note),
        }
    }

    /// The constant `plain`, which has no note yet, with this one if there is one.
    pub(crate) fn noted(&self, plain: AttrId, note: Option<Note>) -> AttrId {
        let intern = |note| AttrId::from_index(self.attrs.intern(StoredAttr::Noted(plain, note)));
        note.map_or(plain, intern)
    }

    /// Views one of this module's types.
    pub fn type_ref(&self, id: TypeId) -> TypeRef<'_> {
        TypeRef { context: self, id }
    }

    pub(crate) fn text(&self, span: Span) -> &str {
        &self.source[span.range()]
    }

    /// The span of `text`, if the input has it at `at`.
    pub(crate) fn span_if_written(&self, at: u32, text: &str) -> Option<Span> {
        let span = Span { start: at, end: at + text.len() as u32 };
        // What was built has no text, and `memcmp` is very slow on the address that "" has.
        self.source.get(span.range()).filter(|it| text.is_empty() || *it == text).map(|_| span)
    }

    pub(crate) fn add_term(&mut self, term: Term) -> TermId {
        self.terms.alloc(term)
    }

    pub(crate) fn terms(&self) -> impl ExactSizeIterator<Item = (TermId, &Term)> {
        self.terms.iter()
    }

    /// The attributes from this index on were not read from the text.
    pub(crate) fn end_of_read_attrs(&self) -> usize {
        let written = self.terms().map(|it| it.1).filter(|it| !self[it.spelling].is_empty());
        written.map(|it| it.meaning.index() + 1).max().unwrap_or(0)
    }

    pub(crate) fn spelling(&self, term: TermId) -> &str {
        &self[self[term].spelling]
    }

    pub(crate) fn name_type(&mut self, ty: TypeId, alias: Name) {
        self.type_aliases.entry(ty).or_insert(alias);
    }

    /// Orders types by where their aliases are defined. Those that have none come last.
    pub(crate) fn alias_rank(&self, ty: TypeId) -> impl Ord + use<> {
        let alias = self.type_aliases.get(&ty).copied();
        (alias.is_none(), alias)
    }

    pub(crate) fn alias_of(&self, ty: TypeId) -> Option<&str> {
        self.type_aliases.get(&ty).map(|alias| &self[*alias])
    }
}

macro_rules! index_by {
    ($($id:ty => $output:ty, |$context:ident, $key:ident| $lookup:expr;)*) => {$(
        impl Index<$id> for Context {
            type Output = $output;

            #[inline]
            fn index(&self, $key: $id) -> &$output {
                let $context = self;
                $lookup
            }
        }
    )*};
}

index_by! {
    Name => str, |context, name| context.text_of(name);
    TypeId => Type, |context, id| &context.types[id];
    RecordId => Record, |context, id| &context.types[id];
    AttrId => Attr, |context, id| context.attr_value(id);
    TermId => Term, |context, id| &context.terms[id];
}
