//! Numbers the distinct texts among many.

use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::support::diag::Span;

/// Some text of the input with its hash, which is worked out once for all the tables that it enters.
#[derive(Clone, Copy)]
pub struct Hashed<'s> {
    bytes: &'s [u8],
    hash: u64,
}

/// Text up to this long is its own hash, so there is no need to compare it.
const SHORT: usize = size_of::<u64>();

impl<'s> Hashed<'s> {
    #[inline]
    pub fn new(source: &'s str, span: Span) -> Self {
        let bytes = &source.as_bytes()[span.range()];
        let hash = match bytes.len() {
            ..=SHORT => bytes.iter().fold(0, |hash, byte| hash << 8 | u64::from(*byte)),
            _ => FxBuildHasher.hash_one(bytes),
        };
        Self { bytes, hash }
    }

    /// Its place in the `source` that it was made from.
    pub fn span(self, source: &str) -> Span {
        let start = self.bytes.as_ptr().addr() - source.as_ptr().addr();
        Span::new(start, start + self.bytes.len())
    }
}

impl PartialEq for Hashed<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.hash, self.bytes.len()) == (other.hash, other.bytes.len())
            && (self.bytes.len() <= SHORT || self.bytes == other.bytes)
    }
}

impl Eq for Hashed<'_> {}

impl Hash for Hashed<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

pub struct Distinct<'s> {
    numbers: FxHashMap<Hashed<'s>, u32>,
    /// The first occurrence of each, by number.
    pub firsts: Vec<Hashed<'s>>,
}

impl<'s> Distinct<'s> {
    pub fn with_capacity(capacity: usize) -> Self {
        let numbers = FxHashMap::with_capacity_and_hasher(capacity, FxBuildHasher);
        Self { numbers, firsts: Vec::with_capacity(capacity) }
    }

    #[inline]
    pub fn number(&mut self, text: Hashed<'s>) -> u32 {
        *self.numbers.entry(text).or_insert_with(|| {
            self.firsts.push(text);
            self.firsts.len() as u32 - 1
        })
    }
}
