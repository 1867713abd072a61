//! The values that are in scope, by their names.

use crate::ir::{TermId, ValueId};

#[derive(Default)]
pub struct Scope {
    /// By the term of the name. It may end early.
    values: Vec<Option<ValueId>>,
    /// In the order of their definitions.
    names: Vec<TermId>,
}

impl Scope {
    #[inline]
    pub fn get(&self, name: TermId) -> Option<ValueId> {
        *self.values.get(name.index())?
    }

    pub fn has(&self, name: TermId) -> bool {
        self.get(name).is_some()
    }

    /// Gives the value that had the name until now.
    #[inline]
    pub fn define(&mut self, name: TermId, value: ValueId) -> Option<ValueId> {
        if name.index() >= self.values.len() {
            self.values.resize(name.index() + 1, None);
        }
        let first = self.values[name.index()].replace(value);
        self.names.extend(first.is_none().then_some(name));
        first
    }

    pub fn names(&self) -> &[TermId] {
        &self.names
    }

    /// Forgets all but the first `count` names.
    pub fn truncate(&mut self, count: usize) {
        self.names.drain(count..).for_each(|name| self.values[name.index()] = None);
    }
}
