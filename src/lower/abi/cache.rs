//! What is known of the whole module, each part worked out when it is first needed.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::facts::Table;
use crate::analysis::{Identities, Signs, has_unstated_alignments};
use crate::ir::{Module, OpRef};
use crate::lower::helped::Helped;
use crate::target::Layouts;

#[derive(Default)]
pub struct Cache {
    /// With whether they are to tell of alignments.
    signs: OnceLock<(Helped<Signs>, bool)>,
    pub(super) tables: [OnceLock<Table>; 2],
    pub(super) identities: OnceLock<Identities>,
    pub(super) lowered: OnceLock<Option<bool>>,
    pub(super) vector_width: OnceLock<Option<u64>>,
    pub(super) features: OnceLock<FxHashMap<String, bool>>,
}

impl Cache {
    pub(super) fn signs(&self, module: &Module, layouts: &Layouts, items: &[OpRef]) -> Vec<&Signs> {
        let parts = || items.chunks(Signs::ITEMS);
        let start = || (Helped::new(parts().len()), has_unstated_alignments(module, layouts));
        let (signs, with_alignments) = self.signs.get_or_init(start);
        signs.all(|part| Signs::of(parts().nth(part).unwrap_or_default(), *with_alignments))
    }
}
