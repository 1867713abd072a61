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
    /// Those that are not 0.
    pub address_spaces: FxHashMap<&'m str, u32>,
    pub alias_targets: FxHashSet<&'m str>,
    /// Some function says which unwind tables it has.
    pub states_unwind_tables: bool,
}

impl<'m> Survey<'m> {
    pub fn new(items: &'m [OpRef<'m>], symbols: &Symbols<'m>) -> Self {
        let (mut survey, mut start, mut ops) = (Self::default(), 0, 0);
        for (position, &item) in items.iter().enumerate() {
            ops += weight(item);
            if ops >= BATCH_OPS || position + 1 == items.len() {
                survey.batches.push(&items[start..=position]);
                (start, ops) = (position + 1, 0);
            }
            let target = item.has(key::ALIASEE).then(|| alias_target(symbols, item)).flatten();
            survey.alias_targets.extend(target.and_then(OpRef::symbol_name));
            let storage = Some(target.unwrap_or(item)).filter(|it| it.is(Opcode::Global));
            if let Some(space @ 1..) = storage.and_then(address_space) {
                survey.address_spaces.extend(item.symbol_name().map(|name| (name, space)));
            }
            survey.states_unwind_tables |= item.has(key::UWTABLE);
        }
        survey
    }
}

/// What it takes to lower and print an item, in ops.
pub fn weight(item: OpRef<'_>) -> usize {
    item.body.ops.len() + OPS_FOR_ITEM
}
