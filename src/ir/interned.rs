//! Tables that give each distinct value one index, and that threads can add to while others read.

use std::hash::Hash;
use std::sync::Mutex;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// The values that were added through a shared reference. Their order depends on how the threads
/// ran, so no output may follow it.
#[derive(Debug)]
pub struct Added<T> {
    values: boxcar::Vec<T>,
    positions: Mutex<FxHashMap<T, usize>>,
}

impl<T> Default for Added<T> {
    fn default() -> Self {
        Self { values: boxcar::Vec::new(), positions: Mutex::default() }
    }
}

impl<T: Clone> Clone for Added<T> {
    fn clone(&self) -> Self {
        let positions = self.positions.lock().expect("no thread panics while it holds the lock");
        Self { values: self.values.clone(), positions: Mutex::new(positions.clone()) }
    }
}

impl<T: Clone + Eq + Hash> Added<T> {
    pub fn intern(&self, value: T) -> usize {
        let mut positions =
            self.positions.lock().expect("no thread panics while it holds the lock");
        *positions.entry(value).or_insert_with_key(|value| self.values.push(value.clone()))
    }

    #[cold]
    pub fn get(&self, index: usize) -> &T {
        &self.values[index]
    }

    pub fn len(&self) -> usize {
        self.values.count()
    }

    /// Empties it, and gives the values in order.
    pub fn drain(&mut self) -> impl Iterator<Item = T> + use<T> {
        (self.len() > 0).then(|| std::mem::take(self).values).into_iter().flatten()
    }
}

#[derive(Clone, Debug)]
pub struct Interned<T> {
    settled: IndexSet<T, FxBuildHasher>,
    added: Added<T>,
}

impl<T> Default for Interned<T> {
    fn default() -> Self {
        Self { settled: IndexSet::default(), added: Added::default() }
    }
}

impl<T: Clone + Eq + Hash> Interned<T> {
    /// Quicker than [`Interned::intern`], as it takes no lock.
    pub fn intern_mut(&mut self, value: T) -> usize {
        self.settled.extend(self.added.drain());
        self.settled.insert_full(value).0
    }

    pub fn reserve(&mut self, more: usize) {
        self.settled.reserve(more);
    }

    pub fn intern(&self, value: T) -> usize {
        let settled = self.settled.get_index_of(&value);
        settled.unwrap_or_else(|| self.settled.len() + self.added.intern(value))
    }

    #[inline]
    pub fn get(&self, index: usize) -> &T {
        self.settled.get_index(index).unwrap_or_else(|| self.added.get(index - self.settled.len()))
    }

    pub fn len(&self) -> usize {
        self.settled.len() + self.added.len()
    }
}
