//! What lowering a function or global adds to the module.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::llvm::{self, Prototype, Symbol};

#[derive(Default)]
pub struct Definitions {
    pub functions: Vec<llvm::Function>,
    pub globals: Vec<llvm::Global>,
    pub aliases: Vec<llvm::Alias>,
    pub constructors: Vec<llvm::Structor>,
    pub destructors: Vec<llvm::Structor>,
    /// Intrinsics and runtime functions, to be declared unless the module has them.
    pub needed: Vec<(Symbol, Arc<Prototype>)>,
    /// Guards and variables of the runtime, likewise added once unless the module has them.
    pub needed_globals: Vec<llvm::Global>,
}

impl Definitions {
    pub fn append(&mut self, mut other: Self) {
        self.functions.append(&mut other.functions);
        self.globals.append(&mut other.globals);
        self.aliases.append(&mut other.aliases);
        self.constructors.append(&mut other.constructors);
        self.destructors.append(&mut other.destructors);
        self.needed.append(&mut other.needed);
        self.needed_globals.append(&mut other.needed_globals);
    }

    /// Of what is needed, keeps the first of each name that `is_missing`.
    pub fn keep_needed(&mut self, is_missing: impl Fn(&str) -> bool) {
        let mut seen = FxHashSet::default();
        let mut is_new = |name: &Symbol| seen.insert(name.clone()) && is_missing(name);
        self.needed_globals.retain(|global| is_new(&global.name));
        self.needed.retain(|(name, _)| is_new(name));
    }
}
