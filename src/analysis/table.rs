//! A side table for the ids of one function, which passes may add to as they go.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use id_arena::ArenaBehavior;

/// Holds the default for every id until that is written to.
pub struct Table<I, T> {
    entries: Vec<T>,
    default: T,
    ids: PhantomData<I>,
}

impl<I, T: Default> Default for Table<I, T> {
    fn default() -> Self {
        Self { entries: Vec::new(), default: T::default(), ids: PhantomData }
    }
}

impl<I, T: Clone + Default> Table<I, T> {
    /// With room for this many ids, which spares it growing.
    pub fn with_room(count: usize) -> Self {
        Self { entries: vec![T::default(); count], ..Self::default() }
    }
}

impl<I: ArenaBehavior<Id = I>, T> Index<I> for Table<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        self.entries.get(I::index(id)).unwrap_or(&self.default)
    }
}

impl<I: ArenaBehavior<Id = I>, T: Clone> IndexMut<I> for Table<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        let index = I::index(id);
        if index >= self.entries.len() {
            self.entries.resize((2 * index).max(64), self.default.clone());
        }
        &mut self.entries[index]
    }
}
