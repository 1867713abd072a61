//! What all the functions of a module share: names, types, attributes and their spellings.

use std::ops::Index;

use id_arena::Arena;
use indexmap::IndexSet;
use lasso::{Capacity, Rodeo};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::id::arena_id;
use super::{Attr, AttrId, AttrRef, Record, RecordId, Type, TypeId, Types};
use crate::diag::Span;

/// An interned string.
pub type Name = lasso::Spur;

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

pub struct Context {
    pub types: Types,
    names: Rodeo<Name, FxBuildHasher>,
    attrs: IndexSet<Attr, FxBuildHasher>,
    terms: Arena<Term, TermId>,
    /// The first alias of each type, with its `!`, so that messages use the author's names.
    type_aliases: FxHashMap<TypeId, Name>,
}

impl Default for Context {
    fn default() -> Self {
        Self {
            types: Types::default(),
            names: Rodeo::with_hasher(FxBuildHasher),
            attrs: IndexSet::from_iter([Attr::Unit]),
            terms: Arena::new(),
            type_aliases: FxHashMap::default(),
        }
    }
}

impl Context {
    /// With room for this many names, since growing hashes each again.
    pub fn with_capacity(names: usize) -> Self {
        let names = Rodeo::with_capacity_and_hasher(Capacity::for_strings(names), FxBuildHasher);
        Self { names, ..Self::default() }
    }

    pub fn intern_name(&mut self, text: &str) -> Name {
        self.names.get_or_intern(text)
    }

    pub fn find_name(&self, text: &str) -> Option<Name> {
        self.names.get(text)
    }

    pub fn intern_attr(&mut self, attr: Attr) -> AttrId {
        AttrId::from_index(self.attrs.insert_full(attr).0)
    }

    pub fn attr(&self, id: AttrId) -> AttrRef<'_> {
        AttrRef { context: self, id }
    }

    pub fn unit(&self) -> AttrRef<'_> {
        self.attr(AttrId::from_index(0))
    }

    /// Every attribute. The parts of one come before it.
    pub fn attrs(&self) -> impl ExactSizeIterator<Item = AttrRef<'_>> {
        (0..self.attrs.len()).map(|index| self.attr(AttrId::from_index(index)))
    }

    pub fn add_term(&mut self, term: Term) -> TermId {
        self.terms.alloc(term)
    }

    pub fn terms(&self) -> impl ExactSizeIterator<Item = (TermId, &Term)> {
        self.terms.iter()
    }

    pub fn spelling(&self, term: TermId) -> &str {
        &self[self[term].spelling]
    }

    pub fn meaning(&self, term: TermId) -> AttrRef<'_> {
        self.attr(self[term].meaning)
    }

    pub fn name_type(&mut self, ty: TypeId, alias: Name) {
        self.type_aliases.entry(ty).or_insert(alias);
    }

    /// Orders types by where their aliases are defined. Those that have none come last.
    pub fn alias_rank(&self, ty: TypeId) -> impl Ord + use<> {
        let alias = self.type_aliases.get(&ty).copied();
        (alias.is_none(), alias)
    }

    pub fn alias_of(&self, ty: TypeId) -> Option<&str> {
        self.type_aliases.get(&ty).map(|alias| &self[*alias])
    }
}

macro_rules! index_by {
    ($($id:ty => $output:ty, |$context:ident, $key:ident| $lookup:expr;)*) => {$(
        impl Index<$id> for Context {
            type Output = $output;

            fn index(&self, $key: $id) -> &$output {
                let $context = self;
                $lookup
            }
        }
    )*};
}

index_by! {
    Name => str, |context, name| context.names.resolve(&name);
    TypeId => Type, |context, id| &context.types[id];
    RecordId => Record, |context, id| &context.types[id];
    AttrId => Attr, |context, id| &context.attrs[id.index()];
    TermId => Term, |context, id| &context.terms[id];
}
