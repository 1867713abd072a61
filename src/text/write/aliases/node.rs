//! What an alias can stand for, and tables that have an entry for each such thing.

use crate::ir::{Attr, AttrId, Context, TermId, Type, TypeId, arena_id};

arena_id! {
    /// A location, by what it says.
    PlaceId
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Type(TypeId),
    Attr(AttrId),
    /// Text that is kept as it is, apart from the aliases and records in it.
    Term(TermId),
    Place(PlaceId),
}

impl Node {
    pub fn of_attr(context: &Context, id: AttrId) -> Self {
        context.attr(id).ty().map_or(Self::Attr(id), Self::Type)
    }

    /// The meaning of MLIR's own syntax leaves out what other dialects need, such as whether a list
    /// is `dense`, so there the text counts.
    pub fn of_term(context: &Context, term: TermId) -> Self {
        let meaning = context.meaning(term);
        let is_unknown = match meaning.get() {
            Attr::Type(ty) => matches!(context[*ty], Type::Unknown(_)),
            other => matches!(other, Attr::Unknown(_)),
        };
        match is_unknown || context.spelling(term).starts_with(['!', '#']) {
            true => Self::of_attr(context, meaning.id),
            false => Self::Term(term),
        }
    }

    pub fn is_place(self) -> bool {
        matches!(self, Self::Place(_))
    }

    fn slot(self) -> (usize, usize) {
        match self {
            Self::Type(ty) => (0, ty.index()),
            Self::Attr(id) => (1, id.index()),
            Self::Term(term) => (2, term.index()),
            Self::Place(place) => (3, place.index()),
        }
    }
}

pub struct NodeMap<T>([Vec<Option<T>>; 4]);

impl<T> Default for NodeMap<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T: Copy> NodeMap<T> {
    #[inline]
    pub fn get(&self, node: Node) -> Option<T> {
        let (kind, index) = node.slot();
        *self.0[kind].get(index)?
    }

    /// Gives what was there.
    #[inline]
    pub fn insert(&mut self, node: Node, value: T) -> Option<T> {
        let (kind, index) = node.slot();
        if self.0[kind].len() <= index {
            self.0[kind].resize(2 * index + 1, None);
        }
        self.0[kind][index].replace(value)
    }
}
