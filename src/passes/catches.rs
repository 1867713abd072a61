//! Keeps what each landing pad catches while the code after it changes.
//!
//! The unwinder asks a pad what it catches before any of its code runs. In flat code only the path
//! from the pad to the handlers says that, and a cleanup that never ends has no such path.

use crate::analysis::{Landings, may_catch};
use crate::dialect::key;
use crate::dialect::rows::clause::{HandlerKind, handlers};
use crate::ir::{At, AttrId, BlockId, Editor, NewOp, OpId, OpRef, Opcode, ValueId};
use crate::support::diag::Result;

/// The handlers of one `cir.try` or `cir.eh.dispatch`, as the latter lists them.
pub struct Sorter {
    /// The last is for the exceptions that no other is for.
    pub entries: Vec<AttrId>,
    permitted: Vec<AttrId>,
    pub catches_all: bool,
}

impl Sorter {
    pub fn of(op: OpRef<'_>) -> Self {
        let is_test = |kind| matches!(kind, HandlerKind::Type | HandlerKind::Filter);
        let tests = handlers(op).take_while(|(kind, _)| is_test(*kind)).map(|(_, entry)| entry.id);
        let catches_all = handlers(op).any(|(kind, _)| kind == HandlerKind::All);
        let last = if catches_all { HandlerKind::All } else { HandlerKind::Unwind };
        let permitted = op.elements(key::PERMITTED_TYPES).ids().to_vec();
        Self { entries: tests.chain(last.entry(op)).collect(), permitted, catches_all }
    }

    /// `catch (...)` alone, in the module of `op`.
    pub fn of_everything(op: OpRef<'_>) -> Self {
        let entries = Vec::from_iter(HandlerKind::All.entry(op));
        Self { entries, permitted: Vec::new(), catches_all: true }
    }

    /// Those that the code after a landing pad shows.
    pub fn after<'m>(pad: OpRef<'m>, landings: &Landings<'m>) -> Vec<Self> {
        let (dispatches, ends_in_catch) = landings.dispatches(pad.block().expect("it is no item"));
        let last = ends_in_catch.then(|| Self::of_everything(pad));
        dispatches.into_iter().map(Self::of).chain(last).filter(Self::catches_any).collect()
    }

    pub fn catches_any(&self) -> bool {
        self.catches_all || self.entries.len() > 1
    }

    /// The `cir.eh.dispatch`, given a block for each entry.
    pub fn dispatch(&self, exception: ValueId, blocks: impl Iterator<Item = BlockId>) -> NewOp {
        let mut new = NewOp::new(Opcode::EhDispatch).operands([exception]);
        if !self.permitted.is_empty() {
            new = new.with(key::PERMITTED_TYPES, &self.permitted);
        }
        let new = new.with(key::HANDLER_TYPES, &self.entries);
        blocks.fold(new, |new, block| new.successor(block, []))
    }
}

/// Some landing pads of an item, each with what it has to catch.
#[derive(Default)]
pub struct Catches(Vec<(OpId, Vec<Sorter>)>);

pub fn is_landing_pad(op: OpRef<'_>) -> bool {
    op.is(Opcode::EhInitiate) || op.is(Opcode::EhInflightException)
}

impl Catches {
    /// What the item's pads catch now.
    pub fn of(item: OpRef<'_>) -> Self {
        let pads = || item.scan_item().filter(|op| is_landing_pad(*op));
        let mut all = Self::default();
        if pads().next().is_some() && item.scan_item().any(may_catch) {
            let landings = Landings::of(item);
            pads().for_each(|pad| all.add(pad.id, Sorter::after(pad, &landings)));
        }
        all
    }

    pub fn add(&mut self, pad: OpId, sorters: Vec<Sorter>) {
        self.0.extend((!sorters.is_empty()).then_some((pad, sorters)));
    }

    /// Has each pad whose code has come to show less say at once what it catches.
    pub fn restore(mut self, editor: &mut Editor<'_>) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let landings = Landings::of(editor.root());
        self.0.retain(|(pad, wanted)| {
            editor.op(*pad).is_ok_and(|pad| Sorter::after(pad, &landings).len() < wanted.len())
        });
        self.0.into_iter().try_for_each(|(pad, wanted)| state(editor, pad, &wanted))
    }
}

/// A dispatch whose blocks are all one says what is caught, and does nothing.
fn state(editor: &mut Editor<'_>, id: OpId, sorters: &[Sorter]) -> Result<()> {
    let pad = editor.op(id)?;
    // Such a pad lists its types itself, so only a `catch (...)` can be lost.
    if pad.is(Opcode::EhInflightException) {
        editor.unset(id, key::CLEANUP)?;
        return editor.set(id, key::CATCH_ALL, true);
    }
    let (token, ty) = (pad.result().id, pad.result().ty);
    for sorter in sorters.iter().rev() {
        let rest = editor.split_block(editor.op(id)?.next().expect("it is no terminator").id)?;
        editor.add_argument(rest, ty)?;
        let dispatch = sorter.dispatch(token, sorter.entries.iter().map(|_| rest));
        editor.at(At::After(id))?.insert(dispatch)?;
    }
    Ok(())
}
