//! Removes every location.

use super::pass::{Pass, PassContext};
use crate::ir::{Editor, Location, Module, OpRef};
use crate::support::diag::{Diagnostics, Result};

/// The pass that removes the location of every op, argument and module.
#[derive(Clone, Copy, Debug, Default)]
pub struct StripDebugInfo;

impl Pass for StripDebugInfo {
    fn name(&self) -> &str {
        "strip-debuginfo"
    }

    fn run(&self, module: &mut Module, _: &PassContext) -> Result<(), Diagnostics> {
        Ok(strip_locations(module)?)
    }

    fn keeps_valid(&self) -> bool {
        true
    }
}

pub fn strip_locations(module: &mut Module) -> Result<()> {
    let items: Vec<_> = module.items().map(OpRef::item_id).collect();
    module.remove_own_locations();
    module.edit_each(&items, |editor, _| strip(editor))?.into_iter().collect()
}

fn strip(editor: &mut Editor<'_>) -> Result<()> {
    let ops: Vec<_> = editor.root().walk().map(OpRef::id).collect();
    let blocks = editor.root().walk().flat_map(OpRef::regions).flat_map(|it| it.blocks());
    let args = blocks.flat_map(|it| it.args()).filter(|it| !it.location().is_absent());
    let args: Vec<_> = args.map(|it| it.id()).collect();
    ops.into_iter().try_for_each(|op| editor.set_location(op, Location::default()))?;
    args.into_iter().try_for_each(|arg| editor.set_argument_location(arg, Location::default()))
}
