//! Moves variables to the start of their function.

use rustc_hash::FxHashMap;

use super::pass::{FunctionPass, PassContext};
use super::sites::sites;
use super::slots::{hoist, is_fixed_alloca};
use crate::ir::{Editor, Module, OpRef};
use crate::support::diag::Diagnostic;

/// The pass that moves every alloca of fixed size to the entry block. One in a region that is run
/// apart from the function, or in that of an unknown op, goes to the entry of that region.
#[derive(Clone, Copy, Debug, Default)]
pub struct HoistAllocas;

impl FunctionPass for HoistAllocas {
    fn name(&self) -> &str {
        "cir-hoist-allocas"
    }

    fn run(
        &self,
        function: &mut Editor<'_>,
        _: &Module,
        _: &PassContext,
    ) -> Result<(), Diagnostic> {
        let allocas = sites(function.root()).filter(|site| is_fixed_alloca(site.op));
        let strays = allocas.filter(|site| site.op.block().is_some_and(|it| it.id() != site.entry));
        let strays: Vec<_> = strays.map(|site| (site.op.id(), site.entry)).collect();
        let mut firsts = FxHashMap::default();
        for (alloca, entry) in strays {
            let first = function.block(entry)?.ops().next().map(OpRef::id);
            hoist(function, alloca, *firsts.entry(entry).or_insert(first.expect("it has an end")))?;
        }
        Ok(())
    }

    fn keeps_valid(&self) -> bool {
        true
    }

    fn is_step(&self) -> bool {
        true
    }
}
