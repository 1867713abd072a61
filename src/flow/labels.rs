//! Where a function's labels stand, and which of them have their address taken.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::dialect::key;
use crate::ir::{Context, OpRef, Opcode};

#[derive(Default)]
pub struct Labels<'m> {
    /// The position of each `cir.label`, in the order of the text.
    pub places: IndexMap<&'m str, usize, FxBuildHasher>,
    /// Those that a `cir.block_address` or a constant names, in the same order.
    pub addressed: Vec<&'m str>,
}

impl<'m> Labels<'m> {
    pub fn of(item: OpRef<'m>, in_constants: &LabelsInConstants) -> Self {
        let place = |op: OpRef<'m>| Some((op.get(key::LABEL)?, op.position()));
        let places: IndexMap<_, _, _> = item.walk_for(&[Opcode::Label]).filter_map(place).collect();
        if places.is_empty() {
            return Self::default();
        }
        let by_ops = item.scan_item().filter_map(OpRef::addressed_label).map(|(_, label)| label);
        // A constant outlives its last use, so it may name a label that an edit has erased.
        let names = by_ops.chain(in_constants.of(item));
        let mut indices: Vec<_> = names.filter_map(|name| places.get_index_of(name)).collect();
        indices.sort_unstable();
        indices.dedup();
        let names = indices.into_iter().filter_map(|index| Some(*places.get_index(index)?.0));
        Self { addressed: names.collect(), places }
    }
}

/// By function, the labels whose address some constant takes.
#[derive(Default)]
pub struct LabelsInConstants(FxHashMap<Box<str>, Vec<Box<str>>>);

impl LabelsInConstants {
    pub fn of(&self, function: OpRef<'_>) -> impl Iterator<Item = &str> {
        let found = function.symbol_name().and_then(|name| self.0.get(name));
        found.into_iter().flatten().map(|label| &**label)
    }
}

pub fn labels_in_constants(context: &Context) -> LabelsInConstants {
    let mut found: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for attr in context.attrs() {
        let Some((constant, _)) = attr.constant() else { continue };
        for (label, function) in constant.labels().filter_map(|it| Some((it, constant.symbol()?))) {
            found.entry(context[function].into()).or_default().push(context[label].into());
        }
    }
    LabelsInConstants(found)
}
