//! What the facts about types are worked out from.

use crate::ir::{Context, Module};
use crate::target::{Layouts, Target};

/// A module, laid out for its target.
#[derive(Clone, Copy)]
pub struct Subject<'m> {
    pub module: &'m Module,
    pub context: &'m Context,
    pub target: &'m Target,
    pub layouts: &'m Layouts,
}
