//! What printing a call in the dialect must know of its callee, and what the callee must know of it.
//!
//! A batch is printed before all of that is known. It assumes that no call asks anything of its
//! functions, and that a function which lowering adds has the type that the batch first calls it
//! with. The rare batch that was wrong is lowered again, with hindsight.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Lowering;
use super::ops::function::has_type;
use crate::dialect::key;
use crate::ir::OpRef;
use crate::llvm::{Callees, Function, FunctionAttr, Module, Prototype, Shape, Symbol};

/// What the calls of one batch have assumed and asked for.
#[derive(Default)]
pub struct CallNotes {
    assumed: FxHashMap<Symbol, Arc<Prototype>>,
    required: Vec<(Symbol, &'static str)>,
}

pub struct Hindsight {
    /// The functions that lowering has added, among others.
    prototypes: FxHashMap<Symbol, Arc<Prototype>>,
    /// What calls ask of each function.
    flags: FxHashMap<Symbol, Vec<&'static str>>,
}

impl Hindsight {
    /// `needed` are the declarations that `module` is yet to get.
    pub fn new<'n>(
        module: &Module<'_>,
        needed: &[(Symbol, Arc<Prototype>)],
        calls: impl Iterator<Item = &'n CallNotes>,
    ) -> Self {
        let printed = module.shapes.iter().filter_map(|(name, shape)| match shape {
            Shape::Function(prototype) => Some((name.clone(), prototype.clone())),
            Shape::Global(..) => None,
        });
        let mut flags: FxHashMap<Symbol, Vec<_>> = FxHashMap::default();
        for (callee, flag) in calls.flat_map(|it| &it.required) {
            let all = flags.entry(callee.clone()).or_default();
            all.extend((!all.contains(flag)).then_some(*flag));
        }
        for alias in &module.aliases {
            if let Some(asked) = flags.remove(&alias.name) {
                flags.entry(alias.target.clone()).or_default().extend(asked);
            }
        }
        Self { prototypes: printed.chain(needed.iter().cloned()).collect(), flags }
    }

    /// Whether the batch of these items, whose calls made these notes, has to be printed again.
    pub fn corrects(&self, items: &[OpRef<'_>], calls: &CallNotes) -> bool {
        let is_asked = |item: &OpRef<'_>| {
            item.get(key::SYM_NAME).is_some_and(|name| self.flags.contains_key(name))
        };
        calls.assumed.iter().any(|(name, prototype)| !self.has_type(name, prototype))
            || !self.flags.is_empty() && items.iter().any(is_asked)
    }

    pub fn add_flags(&self, function: &mut Function) {
        for flag in self.flags.get(&function.name).into_iter().flatten() {
            function.add_attr(FunctionAttr::Flag(flag));
        }
    }

    fn has_type(&self, function: &str, prototype: &Prototype) -> bool {
        self.prototypes.get(function).is_some_and(|it| it.has_type_of(prototype))
    }
}

/// The callees as one batch sees them.
pub struct BatchCallees<'b, 'm> {
    pub lowering: &'m Lowering<'m>,
    pub hindsight: Option<&'b Hindsight>,
    pub notes: &'b mut CallNotes,
}

impl Callees for BatchCallees<'_, '_> {
    fn has_type(&mut self, symbol: &Symbol, prototype: &Arc<Prototype>) -> bool {
        match (self.lowering.env.symbols.get(&**symbol), self.hindsight) {
            (Some(item), _) => has_type(self.lowering, *item, prototype),
            (None, Some(hindsight)) => hindsight.has_type(symbol, prototype),
            (None, None) => {
                let first = self.notes.assumed.entry(symbol.clone());
                first.or_insert_with(|| prototype.clone()).has_type_of(prototype)
            }
        }
    }

    fn require(&mut self, symbol: &Symbol, flag: &'static str) {
        self.notes.required.push((symbol.clone(), flag));
    }
}
