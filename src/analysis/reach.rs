//! Which functions and globals of a module some others need, directly or not.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::call_graph::symbols_in;
use crate::dialect::header::{Role, role, symbol_list};
use crate::dialect::rows::initialiser::{Tls, guard_name, tls_name};
use crate::dialect::rows::linkage::comdat;
use crate::ir::{AttrRef, OpRef, Opcode};

/// The items of one module that have been reached so far.
pub struct Reach<'m> {
    items: &'m [OpRef<'m>],
    positions: FxHashMap<&'m str, usize>,
    needs: Vec<Vec<usize>>,
    is_reached: Vec<bool>,
}

impl<'m> Reach<'m> {
    pub fn new(items: &'m [OpRef<'m>]) -> Self {
        let named = (0..).zip(items).filter_map(|(index, it)| Some((it.symbol_name()?, index)));
        let positions: FxHashMap<_, _> = named.collect();
        let needed = |item: &OpRef<'m>| {
            let mut needs = Vec::new();
            each_need(*item, |name| needs.extend(positions.get(name)));
            needs
        };
        let mut needs: Vec<Vec<usize>> = items.par_iter().map(needed).collect();
        // The linker keeps or drops a comdat whole, so its members need each other.
        let mut first_members = FxHashMap::default();
        for (index, name) in (0..).zip(items).filter_map(|(index, it)| Some((index, comdat(*it)?)))
        {
            let first = *first_members.entry(name).or_insert(index);
            needs[first].push(index);
            needs[index].push(first);
        }
        Self { items, positions, needs, is_reached: vec![false; items.len()] }
    }

    /// Reaches the item at this position, and all that it needs.
    pub fn add(&mut self, position: usize) {
        let mut pending = vec![position];
        while let Some(next) = pending.pop() {
            if !std::mem::replace(&mut self.is_reached[next], true) {
                pending.extend(&self.needs[next]);
            }
        }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    pub fn unreached(&self) -> impl Iterator<Item = OpRef<'m>> {
        self.items.iter().zip(&self.is_reached).filter(|it| !it.1).map(|it| *it.0)
    }
}

/// Reports each symbol that an item names, also where only a string or the ABI's rule names it.
pub fn each_need(item: OpRef<'_>, mut report: impl FnMut(&str)) {
    item.scan_item().chain([item]).flat_map(OpRef::symbols).for_each(&mut report);
    if item.is(Opcode::Global) {
        let parts = [Tls::Wrapper, Tls::Initialiser].map(|part| tls_name(item, part));
        parts.into_iter().flatten().chain(guard_name(item).as_deref()).for_each(report);
    }
}

/// The symbols that one attribute of a module names.
pub fn named_by_attribute<'m>(name: &str, value: AttrRef<'m>) -> Vec<&'m str> {
    match role(name) {
        Some(Role::Constructors | Role::Destructors | Role::Annotations) => {
            symbol_list(value).elements().flat_map(named_by_entry).collect()
        }
        _ => named_inside(value).collect(),
    }
}

/// The same for one of a module's constructors, destructors or annotations, each of which starts
/// with its symbol as a string.
pub fn named_by_entry(entry: AttrRef<'_>) -> Vec<&str> {
    let first = entry.param_or("name", 0).or(entry.elements().next());
    first.and_then(AttrRef::string).into_iter().chain(named_inside(entry)).collect()
}

fn named_inside(value: AttrRef<'_>) -> impl Iterator<Item = &str> {
    symbols_in([value].into_iter()).into_iter().map(move |name| &value.context[name])
}
