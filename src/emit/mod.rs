//! From CIR to the lowered model: the parts that no single op owns. An `Err(String)` here says why
//! something cannot be lowered, and the caller adds the place.

pub mod abi;
pub mod constant;
pub mod debug;
mod function;
mod locations;
mod record_comment;
pub mod tbaa;
mod types;

pub use function::*;
pub use locations::carry_locations;
pub use types::TypeMap;

use crate::ir::{Context, Module, Symbols};
use crate::layout::{Layouts, Target};

/// What lowering knows about the whole module. Threads share it.
pub struct Env<'m> {
    pub module: &'m Module<'m>,
    pub context: &'m Context,
    pub target: &'m Target,
    pub layouts: &'m Layouts,
    pub symbols: Symbols<'m>,
    pub types: TypeMap<'m>,
    abi: abi::Cache,
}

impl<'m> Env<'m> {
    pub fn new(
        module: &'m Module<'m>,
        target: &'m Target,
        layouts: &'m Layouts,
        symbols: Symbols<'m>,
    ) -> Self {
        let context = &module.context;
        let types = TypeMap::new(context, target, layouts);
        Self { module, context, target, layouts, symbols, types, abi: abi::Cache::default() }
    }
}
