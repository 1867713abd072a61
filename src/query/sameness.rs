//! Which of the records that many files mention are one record, whichever IR the files are in.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;

use crate::support::limits::recurse;

/// One file's definition or declaration of a record.
pub struct Candidate<N> {
    pub name: N,
    /// Its members, with other records by name only. `None` for a declaration.
    pub shape: Option<u64>,
    pub size: Option<u64>,
    /// The candidates that it holds by value.
    pub held: Vec<usize>,
}

/// A part of a shape as one number. Only records of one name are compared, so 64 bits are plenty.
pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// For each candidate, the first definition that is the same record, else the first declaration
/// that says the most.
///
/// Definitions are the same if their names and shapes are, and they hold the same records. What a
/// pointer leads to changes no layout, so cycles need no care. A declaration is the definition of
/// its name, unless there are several that differ.
pub fn representatives<N: Hash + Eq>(candidates: &[Candidate<N>]) -> Vec<usize> {
    let mut numbers = FxHashMap::default();
    let number = |(index, it)| *numbers.entry(it).or_insert(index);
    let names: Vec<usize> = candidates.iter().map(|it| &it.name).enumerate().map(number).collect();
    let mut definitions = vec![Vec::new(); candidates.len()];
    let mut declared_sizes = vec![None; candidates.len()];
    for (index, candidate) in candidates.iter().enumerate() {
        let name = names[index];
        match candidate.shape {
            Some(_) => definitions[name].push(index),
            None => declared_sizes[name] = declared_sizes[name].or(candidate.size),
        }
    }
    let classes = vec![None; candidates.len()];
    let (known, sole) = Default::default();
    let mut sorter =
        Sorter { candidates, names, definitions, declared_sizes, classes, known, sole };
    let classes: Vec<_> = (0..candidates.len()).map(|index| sorter.class(index)).collect();

    let mut first = vec![None; candidates.len()];
    let rank = |index: usize| (candidates[index].shape.is_none(), candidates[index].size.is_none());
    for (index, class) in classes.iter().enumerate() {
        let best = first[*class].get_or_insert(index);
        let is_better = rank(index) < rank(*best) && candidates[*best].shape.is_none();
        *best = if is_better { index } else { *best };
    }
    classes.iter().enumerate().map(|(index, class)| first[*class].unwrap_or(index)).collect()
}

/// A name, a shape, the size that a declaration states, and the classes of what is held.
type Key = (usize, Option<u64>, Option<u64>, Vec<usize>);

/// Sorts candidates into classes, each of which is known by one of its candidates.
struct Sorter<'c, N> {
    candidates: &'c [Candidate<N>],
    /// By candidate: the first that has its name.
    names: Vec<usize>,
    /// By name.
    definitions: Vec<Vec<usize>>,
    /// By name: the first size that a declaration states. One that states none is taken to agree.
    declared_sizes: Vec<Option<u64>>,
    classes: Vec<Option<usize>>,
    known: FxHashMap<Key, usize>,
    /// By name: the class of its definitions, if they have just one.
    sole: FxHashMap<usize, Option<usize>>,
}

impl<N> Sorter<'_, N> {
    fn class(&mut self, index: usize) -> usize {
        if let Some(class) = self.classes[index] {
            return class;
        }
        // This ends a record that holds itself, which is reported when it is laid out.
        self.classes[index] = Some(index);
        let (candidates, name) = (self.candidates, self.names[index]);
        let Candidate { shape, size, held, .. } = &candidates[index];
        let held = held.iter().map(|part| recurse(|| self.class(*part))).collect();
        let defined = if shape.is_none() { self.sole_definition(name) } else { None };
        let fits = |class: &usize| size.is_none() || candidates[*class].size == *size;
        let key =
            (name, *shape, size.or(self.declared_sizes[name]).filter(|_| shape.is_none()), held);
        let class = defined.filter(fits).unwrap_or_else(|| *self.known.entry(key).or_insert(index));
        self.classes[index] = Some(class);
        class
    }

    fn sole_definition(&mut self, name: usize) -> Option<usize> {
        if let Some(class) = self.sole.get(&name) {
            return *class;
        }
        let definitions = std::mem::take(&mut self.definitions[name]);
        let mut classes = definitions.into_iter().map(|index| recurse(|| self.class(index)));
        let first = classes.next();
        let class = first.filter(|first| classes.all(|class| class == *first));
        self.sole.insert(name, class);
        class
    }
}
