//! Reads a module once, for what has to be added to it before its functions can be flattened.

use rayon::prelude::*;

use super::throwing::{call_instead, calls_thrower, declare_end_of_catch, may_throw};
use crate::dialect::key;
use crate::ir::{ItemId, Module, OpId, OpRef, Opcode};
use crate::passes::pass::PassContext;
use crate::support::diag::Result;
use crate::verify::only_scope;

#[derive(Default)]
pub struct Survey {
    /// The ops under a cleanup or handler that may throw, and are no call or throw.
    hidden: Vec<(ItemId, Vec<OpId>)>,
    /// The functions that initialise a static local.
    pub with_statics: Vec<ItemId>,
    /// Some function has a landing pad, or may get one.
    pub may_land: bool,
    catches: bool,
    /// An object is thrown whose destructor may throw in turn.
    throws_fragile: bool,
}

impl Survey {
    pub fn of(module: &Module) -> Self {
        let add = |survey: Self, item| survey.with(item, module);
        module.par_items().fold(Self::default, add).reduce(Self::default, Self::merge)
    }

    fn with(mut self, item: OpRef<'_>, module: &Module) -> Self {
        let (mut has_guards, mut has_statics) = (false, false);
        for op in item.scan_item() {
            has_guards |= guards(op);
            match op.opcode() {
                Opcode::Try => self.catches = true,
                Opcode::LocalInit => has_statics = true,
                Opcode::EhInitiate => self.may_land = true,
                Opcode::Throw | Opcode::TryThrow => {
                    self.throws_fragile |= calls_thrower(op, key::DTOR, module);
                }
                _ => {}
            }
        }
        self.with_statics.extend((has_statics && item.is(Opcode::Func)).then(|| item.item_id()));
        if has_guards {
            let hidden = hidden_throwers(item, module);
            self.hidden.extend((!hidden.is_empty()).then(|| (item.item_id(), hidden)));
            self.may_land = true;
        }
        self
    }

    fn merge(mut self, later: Self) -> Self {
        self.hidden.extend(later.hidden);
        self.with_statics.extend(later.with_statics);
        self.may_land |= later.may_land;
        self.catches |= later.catches;
        self.throws_fragile |= later.throws_fragile;
        self
    }

    /// Turns into a call each op under a cleanup or handler that may throw and is no call or throw.
    pub fn expose_throwing_ops(&self, module: &mut Module, context: &PassContext) -> Result<()> {
        // In a C++ program, any other module may throw such an object too.
        let ends_may_throw = self.catches && (self.throws_fragile || module.is_cxx());
        // What is added goes in the last module of a file.
        if !ends_may_throw && self.hidden.is_empty() || only_scope(module).is_err() {
            return Ok(());
        }
        if ends_may_throw {
            declare_end_of_catch(module)?;
        }
        self.hidden.iter().try_for_each(|(item, ops)| call_instead(module, *item, ops, context))
    }
}

/// As [`Survey::expose_throwing_ops`].
pub fn expose_throwing_ops(module: &mut Module, context: &PassContext) -> Result<()> {
    Survey::of(module).expose_throwing_ops(module, context)
}

/// Whether an op may care about an exception inside it.
fn guards(op: OpRef<'_>) -> bool {
    op.regions().len() > 0
        && (matches!(
            op.opcode(),
            Opcode::Try | Opcode::ArrayCtor | Opcode::ArrayDtor | Opcode::LocalInit
        ) || !op.region("cleanup").is_empty())
}

/// In the order of the text.
fn hidden_throwers(item: OpRef<'_>, module: &Module) -> Vec<OpId> {
    let is_hidden = |op: &OpRef<'_>| {
        !matches!(op.opcode(), Opcode::Call | Opcode::Throw | Opcode::TryThrow)
            && may_throw(*op, module)
            && op.ancestors().any(guards)
    };
    let mut ops: Vec<_> = item.scan_item().filter(is_hidden).collect();
    ops.sort_by_key(|op| op.position());
    ops.into_iter().map(OpRef::id).collect()
}
