//! What some functions and globals show of the ABI. Lowering has its own threads read a module in
//! such parts, since it asks from where it cannot use rayon.

use rustc_hash::FxHashMap;

use super::alignments::{note_alignments, of_unstated};
use super::identity::{Identities, Specials};
use super::settled::Seen;
use crate::ir::{Module, OpRef, TypeId};
use crate::target::Layouts;

#[derive(Default)]
pub struct Signs {
    alignments: FxHashMap<TypeId, Seen>,
    specials: Specials,
}

impl Signs {
    /// How many items make a part.
    pub const ITEMS: usize = 128;

    /// Reading the alignments takes longest, and only a module with
    /// [`unstated`](super::has_unstated_alignments) ones needs it.
    pub fn of(items: &[OpRef<'_>], with_alignments: bool) -> Self {
        let mut signs = Self::default();
        for &item in items {
            signs.specials.add(item);
            if with_alignments {
                note_alignments(item, &mut signs.alignments);
            }
        }
        signs
    }

    pub fn identities(parts: &[&Self], module: &Module, layouts: &Layouts) -> Identities {
        Identities::given(module, layouts, &Vec::from_iter(parts.iter().map(|it| &it.specials)))
    }

    /// Of the records whose alignment the module does not state.
    pub fn alignments(
        parts: &[&Self],
        module: &Module,
        layouts: &Layouts,
    ) -> FxHashMap<TypeId, Seen> {
        of_unstated(module, layouts, parts.iter().map(|it| &it.alignments))
    }
}
