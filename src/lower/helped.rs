//! Work that is done when it is first needed, by all the threads that need it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A value in parts. A thread that would wait for it makes parts instead. Rayon cannot do this: a
/// thread that waits there may be given a job that needs the very value.
pub struct Helped<T> {
    parts: Vec<OnceLock<T>>,
    /// How many parts some thread has begun.
    claimed: AtomicUsize,
}

impl<T> Helped<T> {
    pub fn new(parts: usize) -> Self {
        Self { parts: (0..parts).map(|_| OnceLock::new()).collect(), claimed: AtomicUsize::new(0) }
    }

    /// A part, if it has been made.
    pub fn get(&self, part: usize) -> Option<&T> {
        self.parts[part].get()
    }

    pub fn all(&self, make: impl Fn(usize) -> T) -> Vec<&T> {
        let get = |part: usize| self.parts[part].get_or_init(|| make(part));
        let unclaimed = std::iter::repeat_with(|| self.claimed.fetch_add(1, Relaxed));
        unclaimed.take_while(|part| *part < self.parts.len()).for_each(|part| _ = get(part));
        (0..self.parts.len()).map(get).collect()
    }
}
