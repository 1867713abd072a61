//! What must be known of all the functions and globals before any of them is printed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ops::linkage::alias_target;
use crate::dialect::key;
use crate::dialect::rows::linkage::address_space;
use crate::ir::{OpRef, Opcode, Symbols};

/// A batch has about this many ops. Its model and text then stay in a core's cache.
const BATCH_OPS: usize = 1500;

/// An item's own line costs as much as this many ops.
const OPS_FOR_ITEM: usize = 4;

#[derive(Default)]
pub struct Survey<'m> {
    /// Neighbouring items that one thread lowers and prints together.
    pub batches: Vec<&'m [OpRef<'m>]>,
    /// The aliases, and the globals that state an address space.
    unusual: Vec<OpRef<'m>>,
    /// Some function says which unwind tables it has.
    pub states_unwind_tables: bool,
}

impl<'m> Survey<'m> {
    pub fn new(items: &'m [OpRef<'m>]) -> Self {
        let (mut survey, mut start, mut ops) = (Self::default(), 0, 0);
        for (position, &item) in items.iter().enumerate() {
            ops += weight(item);
            if ops >= BATCH_OPS || position + 1 == items.len() {
                survey.batches.push(&items[start..=position]);
                (start, ops) = (position + 1, 0);
            }
            survey
                .unusual
                .extend((item.has(key::ALIASEE) || item.has(key::ADDR_SPACE)).then_some(item));
            survey.states_unwind_tables |= item.has(key::UWTABLE);
        }
        survey
    }

    pub fn alias_targets(&self, symbols: &Symbols<'m>) -> FxHashSet<&'m str> {
        let aliases = self.unusual.iter().filter(|it| it.has(key::ALIASEE));
        aliases.filter_map(|alias| alias_target(symbols, *alias)?.symbol_name()).collect()
    }

    /// Of each symbol for which that is not 0.
    pub fn address_spaces(&self, symbols: &Symbols<'m>) -> FxHashMap<&'m str, u32> {
        let entry = |&item: &OpRef<'m>| {
            let storage = if item.has(key::ALIASEE) { alias_target(symbols, item)? } else { item };
            let space =
                address_space(storage).filter(|it| *it != 0 && storage.is(Opcode::Global))?;
            Some((item.symbol_name()?, space))
        };
        self.unusual.iter().filter_map(entry).collect()
    }
}

/// What it takes to lower and print an item, in ops.
pub fn weight(item: OpRef<'_>) -> usize {
    item.body.ops.len() + OPS_FOR_ITEM
}
