//! Finds and edits the functions of a module, in parallel.

use rayon::prelude::*;

use crate::ir::{Editor, ItemId, Module, OpRef, Opcode};
use crate::support::diag::{Diagnostics, Result};

/// The functions and globals that are `wanted`, in order.
pub fn items(module: &Module, wanted: impl Fn(OpRef<'_>) -> bool + Sync) -> Vec<ItemId> {
    module.par_items().filter(|it| wanted(*it)).map(OpRef::item_id).collect()
}

/// The functions that have a body and are `wanted`.
pub fn functions(module: &Module, wanted: impl Fn(OpRef<'_>) -> bool + Sync) -> Vec<ItemId> {
    items(module, |item| item.is(Opcode::Func) && !item.region("body").is_empty() && wanted(item))
}

/// The functions that have an op which is `wanted`.
pub fn functions_with(module: &Module, wanted: impl Fn(OpRef<'_>) -> bool + Sync) -> Vec<ItemId> {
    functions(module, |function| function.scan_item().any(&wanted))
}

/// Edits these functions, and reports each that fails.
pub fn edit_functions(
    module: &mut Module,
    functions: &[ItemId],
    edit: impl Fn(&mut Editor<'_>, &Module) -> Result<()> + Sync,
) -> Result<(), Diagnostics> {
    let results = module.edit_each(functions, |function, module| edit(function, module).err())?;
    let errors: Diagnostics = results.into_iter().flatten().collect();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}
