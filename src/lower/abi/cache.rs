//! What is known of the whole module, each part worked out when it is first needed.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::facts::Table;
use crate::analysis::Identities;

#[derive(Default)]
pub struct Cache {
    pub(super) tables: [OnceLock<Table>; 2],
    pub(super) identities: OnceLock<Identities>,
    pub(super) lowered: OnceLock<Option<bool>>,
    pub(super) vector_width: OnceLock<Option<u64>>,
    pub(super) features: OnceLock<FxHashMap<String, bool>>,
}
