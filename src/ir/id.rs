//! Four-byte arena ids, and runs of entries in a shared pool.

use std::marker::PhantomData;
use std::ops::Range;

use id_arena::{Arena, ArenaBehavior};

/// Declares an id type and the arena that it indexes. id-arena's stock id is sixteen bytes.
macro_rules! arena_id {
    ($(#[$doc:meta])* $id:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(std::num::NonZeroU32);

        impl $id {
            /// The position in the arena, for indexing side tables.
            pub fn index(self) -> usize {
                self.0.get() as usize - 1
            }

            #[inline]
            pub(crate) const fn from_index(index: usize) -> Self {
                Self(std::num::NonZeroU32::MIN.saturating_add(index as u32))
            }
        }

        impl id_arena::ArenaBehavior for $id {
            type Id = Self;

            fn new_id(_arena: u32, index: usize) -> Self {
                Self::from_index(index)
            }

            fn arena_id(_id: Self) -> u32 {
                0
            }

            fn index(id: Self) -> usize {
                id.index()
            }

            fn new_arena_id() -> u32 {
                0
            }
        }

        const _: () = assert!(size_of::<Option<$id>>() == 4);
    };
}

pub(crate) use arena_id;

arena_id! {
    /// An interned string. Index a [`Context`](crate::Context) with it for its text.
    Name
}

/// Copying a large pool to trim it would need twice its memory, and its spare room is untouched.
const WORTH_TRIMMING: usize = 4096;

/// Takes the entries into a vector with no spare room. `shrink_to_fit` would leave that to the
/// allocator, which keeps a block that is at least half used.
pub fn exact_vec<T>(pool: &mut Vec<T>) -> Vec<T> {
    if pool.len() > WORTH_TRIMMING {
        return std::mem::take(pool);
    }
    let mut exact = Vec::with_capacity(pool.len());
    exact.append(pool);
    exact
}

/// As [`exact_vec`], for an arena.
pub fn exact_arena<T, A: ArenaBehavior>(arena: &mut Arena<T, A>) -> Arena<T, A> {
    let arena = std::mem::take(arena);
    if arena.len() > WORTH_TRIMMING {
        return arena;
    }
    let mut exact = Arena::with_capacity(arena.len());
    arena.into_iter().for_each(|(_, entry)| _ = exact.alloc(entry));
    exact
}

/// Consecutive entries of a `Vec<T>` that many ops share, in place of a `Vec` in each op.
#[derive(Debug)]
pub struct Run<T> {
    start: u32,
    end: u32,
    pool: PhantomData<fn() -> T>,
}

impl<T> Run<T> {
    pub fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32, pool: PhantomData }
    }

    /// Appends `entries` to `pool`.
    pub fn append(pool: &mut Vec<T>, entries: impl IntoIterator<Item = T>) -> Self {
        let start = pool.len();
        pool.extend(entries);
        Self::new(start..pool.len())
    }

    /// Replaces its entries: where they are if the new ones fit, else at the end of the pool.
    #[must_use]
    pub fn overwrite(mut self, pool: &mut Vec<T>, entries: impl IntoIterator<Item = T>) -> Self
    where
        T: Copy,
    {
        let new = Self::append(pool, entries);
        if new.len() > self.len() && self.end != new.start {
            return new;
        }
        pool.copy_within(new.range(), self.start as usize);
        self.end = self.start + new.len() as u32;
        pool.truncate(new.start.max(self.end) as usize);
        self
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn of(self, pool: &[T]) -> &[T] {
        &pool[self.range()]
    }

    pub fn len(self) -> usize {
        self.range().len()
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

impl<T> Default for Run<T> {
    fn default() -> Self {
        Self::new(0..0)
    }
}

impl<T> Clone for Run<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Run<T> {}
