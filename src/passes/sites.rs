//! Lists the ops of a body, each with what its surroundings mean for code that is put there.

use crate::analysis::is_outlined;
use crate::dialect::key;
use crate::ir::{BlockId, OpRef, Opcode, RegionRef};

#[derive(Clone, Copy)]
pub struct Site<'m> {
    pub op: OpRef<'m>,
    /// 1 directly in the body.
    pub nesting: usize,
    /// The entry of the function that the op will be lowered into, or of an unknown op's region.
    pub entry: BlockId,
    /// That function is not one of the module's: lowering makes it of a region.
    pub is_outlined: bool,
    pub in_cleanup: bool,
    /// An exception from here may meet a cleanup or a handler of the same function.
    pub is_guarded: bool,
    pub in_unknown_op: bool,
}

/// The ops inside `outer`, in the order of the text.
pub fn sites(outer: OpRef<'_>) -> impl Iterator<Item = Site<'_>> {
    // The next op of each block that has been entered or is yet to be.
    let mut pending = Vec::new();
    push_inner(outer, None, &mut pending);
    std::iter::from_fn(move || {
        let site = pending.pop()?;
        pending.extend(site.op.next().map(|op| Site { op, ..site }));
        if site.op.regions().len() > 0 {
            push_inner(site.op, Some(site), &mut pending);
        }
        Some(site)
    })
}

/// Whether a region may run while an exception unwinds, and so be built a second time. If one
/// element's destructor throws, the same region destroys the rest.
fn is_cleanup(region: RegionRef<'_>) -> bool {
    matches!(region.name(), "cleanup" | "partial_dtor") || region.op().has(key::DTOR_MAY_THROW)
}

pub fn has_cleanup(op: OpRef<'_>) -> bool {
    op.regions().any(|region| !region.is_empty() && is_cleanup(region))
}

fn push_inner<'m>(op: OpRef<'m>, around: Option<Site<'m>>, pending: &mut Vec<Site<'m>>) {
    let is_guarded =
        around.is_some_and(|it| it.is_guarded) || op.is(Opcode::Try) || has_cleanup(op);
    for region in op.regions().rev() {
        let Some(entry) = region.entry() else { continue };
        let is_outlined = is_outlined(region);
        let same_function = around.filter(|_| !is_outlined);
        let site = Site {
            op,
            nesting: around.map_or(1, |it| it.nesting + 1),
            entry: same_function.filter(|_| op.is_known()).map_or(entry.id(), |it| it.entry),
            is_outlined: same_function.map_or(is_outlined, |it| it.is_outlined),
            in_cleanup: is_cleanup(region) || around.is_some_and(|it| it.in_cleanup),
            is_guarded,
            in_unknown_op: !op.is_known() || around.is_some_and(|it| it.in_unknown_op),
        };
        let ops = region.blocks().rev().filter_map(|block| block.ops().next());
        pending.extend(ops.map(|op| Site { op, ..site }));
    }
}
