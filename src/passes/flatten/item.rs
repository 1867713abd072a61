//! Flattens one function or global, and clears away what it was.

use smallvec::smallvec;

use super::flattener::{End, Flattener};
use super::ops::{flatten_op, is_structured};
use crate::flow::{Emitter, Flow, Labels, Regions};
use crate::ir::{At, BlockId, Editor, Module, OpRef, Opcode, RegionRef};
use crate::passes::pass::PassContext;
use crate::passes::slots::mend_dominance;
use crate::support::diag::Result;

/// Leaves no op with a region in a function, or in the regions of a global. Exceptions come out as
/// the ops that pass tokens, in any era.
pub fn flatten_item(editor: &mut Editor<'_>, module: &Module, context: &PassContext) -> Result<()> {
    let snapshot = editor.snapshot();
    let item = snapshot.root(editor.context());
    let mut is_irregular = false;
    for region in item.regions() {
        if region.blocks().flat_map(|block| block.ops()).any(is_structured) {
            is_irregular |= flatten_region(editor, module, context, region)?;
        }
    }
    if is_irregular { mend_dominance(editor, context) } else { Ok(()) }
}

/// Says whether a value may no longer dominate its uses.
fn flatten_region<'m>(
    editor: &'m mut Editor<'_>,
    module: &'m Module,
    context: &'m PassContext,
    region: RegionRef<'m>,
) -> Result<bool> {
    let (item, entry) = (region.op(), region.entry().expect("it has ops").id);
    let scrap = editor.add_block_after(entry, &[])?;
    let mut out = Flattener {
        editor,
        module,
        context,
        emit: flatten_op,
        flow: Flow::new(item.body.blocks.len(), labels(item, context)),
        op: item,
        region: region.id,
        entry,
        scrap,
        last: entry,
        open: smallvec![End { block: entry, yielded: None }],
        joins: Default::default(),
        loops: Default::default(),
        is_moved: vec![false; item.body.ops.len()],
        built: Default::default(),
        values: vec![None; item.body.values.len()],
        replaced: Vec::new(),
        way_slots: Default::default(),
        returns: Default::default(),
        catches: Default::default(),
        landings: None,
    };
    out.blocks(region)?;
    keep_what_is_named(&mut out, item)?;
    clear_away(&mut out, region)?;
    out.catches.restore(out.editor)?;
    Ok(out.flow.irregular)
}

/// Finding the labels that constants name takes a pass over the module, which few need.
fn labels<'m>(item: OpRef<'m>, context: &PassContext) -> Labels<'m> {
    match item.scan_item().any(|op| op.is(Opcode::Label)) {
        true => Labels::of(item, context.labels_in_constants(item.context)),
        false => Labels::default(),
    }
}

/// Some code is left out, such as a handler for a body that cannot throw. A label there may have its
/// address taken, and a variable may have come to hold the result.
fn keep_what_is_named<'m>(out: &mut Flattener<'m, '_>, item: OpRef<'m>) -> Result<()> {
    let is_kept = |op: OpRef<'_>| out.is_moved[op.id.index()];
    let named = item.walk_for(&[Opcode::Label]).chain(out.returns.borrowed.map(|id| item.at(id)));
    let lost: Vec<_> = named.filter(|it| !is_kept(*it) && !it.ancestors().any(is_kept)).collect();
    for op in lost {
        out.op = op;
        out.keep()?;
        out.unreachable();
    }
    Ok(())
}

fn clear_away(out: &mut Flattener<'_, '_>, region: RegionRef<'_>) -> Result<()> {
    let editor = &mut *out.editor;
    let in_entry = region.entry().into_iter().flat_map(|block| block.ops());
    for op in in_entry.filter(|op| !out.is_moved[op.id.index()]) {
        editor.move_op(op.id, At::End(out.scrap))?;
    }
    for &(old, new) in &out.replaced {
        editor.replace_uses(old, new)?;
    }
    let blocks = editor.region(region.id)?.blocks().map(|block| block.id);
    let old: Vec<BlockId> = blocks.skip_while(|block| *block != out.scrap).collect();
    editor.erase_blocks(&old)?;
    for &op in &out.returns.outdated {
        if editor.op(op).is_ok_and(|op| op.results().all(|it| it.uses().len() == 0)) {
            editor.erase(op)?;
        }
    }
    Ok(())
}
