//! Follows an exception through flattened code, from where it lands to what sorts or catches it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dialect::key;
use crate::dialect::rows::clause::{HandlerKind, handlers};
use crate::dialect::words::{CatchEdge, Predicate};
use crate::ir::{BlockId, BlockRef, OpRef, Opcode, RegionRef};

/// For each block of an item, the next op that sorts, catches or passes on an exception.
pub struct Landings<'m>(FxHashMap<BlockId, OpRef<'m>>);

impl<'m> Landings<'m> {
    pub fn of(item: OpRef<'m>) -> Self {
        let decides = |op: &OpRef<'_>| {
            matches!(op.opcode(), Opcode::Resume | Opcode::ResumeFlat) || may_catch(*op)
        };
        let (mut found, mut pending) = (FxHashMap::default(), Vec::new());
        let mut sources: FxHashMap<BlockId, Vec<BlockId>> = FxHashMap::default();
        for block in item.walk().flat_map(OpRef::regions).flat_map(RegionRef::blocks) {
            if let Some(decider) = block.ops().find(decides) {
                found.insert(block.id, decider);
                pending.push((block.id, decider));
            } else if let Some(last) = block.ops().next_back() {
                let onward = onward_edges(last);
                for edge in last.successors().take(onward.end).skip(onward.start) {
                    sources.entry(edge.block.id).or_default().push(block.id);
                }
            }
        }
        while let Some((block, decider)) = pending.pop() {
            for source in sources.remove(&block).unwrap_or_default() {
                found.entry(source).or_insert_with(|| {
                    pending.push((source, decider));
                    decider
                });
            }
        }
        Self(found)
    }

    pub fn decider(&self, block: BlockRef<'_>) -> Option<OpRef<'m>> {
        self.0.get(&block.id).copied()
    }

    /// Whether an exception of no listed type is caught after this block, with no dispatch between.
    pub fn ends_in_catch(&self, block: BlockRef<'_>) -> bool {
        self.decider(block).is_some_and(begins_catch)
    }

    /// Each `cir.eh.dispatch` on the way from this block, and whether a catch begins after them all.
    pub fn dispatches(&self, mut block: BlockRef<'m>) -> (Vec<OpRef<'m>>, bool) {
        let (mut all, mut seen) = (Vec::new(), FxHashSet::default());
        loop {
            match self.decider(block).filter(|op| seen.insert(op.id)) {
                Some(dispatch) if dispatch.is(Opcode::EhDispatch) => {
                    all.push(dispatch);
                    match handlers(dispatch).last().zip(dispatch.successors().last()) {
                        Some(((HandlerKind::Unwind, _), onward)) => block = onward.block,
                        _ => return (all, false),
                    }
                }
                other => return (all, other.is_some_and(begins_catch)),
            }
        }
    }
}

/// Whether an op sorts an exception or begins to catch it.
pub fn may_catch(op: OpRef<'_>) -> bool {
    op.is(Opcode::EhDispatch) || begins_catch(op)
}

fn begins_catch(op: OpRef<'_>) -> bool {
    match op.opcode() {
        Opcode::BeginCatch | Opcode::EhTerminate => true,
        Opcode::CatchParam => op.get(key::CATCH_EDGE) == Some(CatchEdge::Begin),
        Opcode::Call => {
            matches!(op.get(key::CALLEE), Some("__cxa_begin_catch" | "__clang_call_terminate"))
        }
        _ => false,
    }
}

/// Which of a terminator's edges an exception of no listed type may go along.
fn onward_edges(last: OpRef<'_>) -> std::ops::Range<usize> {
    let compares_types = |test: &OpRef<'_>| {
        let mut sides = test.operands().filter_map(|side| side.defining_op());
        test.is(Opcode::Cmp) && sides.any(|side| side.is(Opcode::EhTypeid))
    };
    match last.opcode() {
        // What unwinds from a cleanup is another exception.
        Opcode::TryCall | Opcode::TryThrow => 0..1,
        Opcode::Brcond => match last.operand("condition").defining_op().filter(compares_types) {
            Some(test) if test.get(key::PREDICATE) == Some(Predicate::NotEqual) => 0..1,
            Some(_) => 1..2,
            None => 0..2,
        },
        _ => 0..usize::MAX,
    }
}
