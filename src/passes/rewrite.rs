//! The small edits that several passes make.

use smallvec::SmallVec;

use super::pass::PassContext;
use crate::analysis::Table;
use crate::dialect::{Effects, Folded, Traits, key, returned_variable};
use crate::ir::{At, AttrId, BlockId, Editor, NewOp, OpId, OpRef, Opcode, ValueId, ValueRef};
use crate::support::diag::Result;

pub type Values = SmallVec<[ValueId; 2]>;

pub fn ids<'m>(values: impl Iterator<Item = ValueRef<'m>>) -> Values {
    values.map(ValueRef::id).collect()
}

/// Builds a constant at the cursor.
pub fn constant(editor: &mut Editor<'_>, value: AttrId) -> Result<ValueId> {
    editor.insert_value(NewOp::new(Opcode::Const).with(key::VALUE, value))
}

/// Replaces an op by a value or a new constant, and gives that. It may move the cursor.
pub fn replace_by(editor: &mut Editor<'_>, op: OpId, folded: Folded) -> Result<ValueId> {
    let value = match folded {
        Folded::Value(value) => value,
        Folded::Constant(value) => constant(editor.at(At::Before(op))?, value)?,
    };
    editor.replace_op(op, &[value]).map(|()| value)
}

/// Moves the ops of a [plain block](crate::analysis::plain_block) in front of the op that holds
/// it, and gives what the block yields.
pub fn lift(editor: &mut Editor<'_>, block: BlockId, op: OpId) -> Result<Values> {
    let last = editor.block(block)?.ops().next_back().expect("it ends in a yield");
    let (last, yielded) = (last.id(), ids(last.operands()));
    editor.erase(last)?;
    editor.move_ops(block, At::Before(op)).map(|()| yielded)
}

/// Replaces an op by the ops of one of its plain blocks.
pub fn dissolve(editor: &mut Editor<'_>, block: BlockId, op: OpId) -> Result<()> {
    let yielded = lift(editor, block, op)?;
    editor.replace_op(op, &yielded)
}

/// Makes branches stop passing values to some arguments, which are yet to be erased.
pub fn stop_passing(
    editor: &mut Editor<'_>,
    branches: &[OpId],
    is_dropped: impl Fn(ValueId) -> bool,
) -> Result<()> {
    for &branch in branches {
        let op = editor.op(branch)?;
        if !op.successors().flat_map(|it| it.block().args()).any(|it| is_dropped(it.id())) {
            continue;
        }
        let kept = op.successors().map(|edge| {
            let pairs = edge.args().zip(edge.block().args()).filter(|it| !is_dropped(it.1.id()));
            (edge.block().id(), pairs.map(|it| it.0.id()).collect())
        });
        editor.set_successors(branch, &kept.collect::<Vec<_>>())?;
    }
    Ok(())
}

/// What the edges to a block give one of its arguments, other than itself.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Incoming {
    #[default]
    Nothing,
    Only(ValueId),
    Several,
}

impl Incoming {
    /// Notes what an op passes along its edges to the blocks that are `wanted`.
    pub fn note(all: &mut Table<ValueId, Self>, op: OpRef<'_>, wanted: impl Fn(BlockId) -> bool) {
        let is_branch = op.has_trait(Traits::BRANCH);
        if is_branch && op.all_operands().len() == op.operands().len() {
            return;
        }
        for edge in op.successors().filter(|edge| wanted(edge.block().id())) {
            let mut given = edge.args().map(ValueRef::id);
            for argument in edge.block().args().map(ValueRef::id) {
                all[argument] = match (given.next().filter(|_| is_branch), all[argument]) {
                    (Some(value), known) if value == argument => known,
                    (Some(value), Self::Nothing) => Self::Only(value),
                    (Some(value), Self::Only(known)) if value == known => Self::Only(value),
                    _ => Self::Several,
                };
            }
        }
    }
}

/// Values that are to stand for others, where one replacement may itself be replaced.
#[derive(Default)]
pub struct Replacements(Table<ValueId, Option<ValueId>>);

impl Replacements {
    /// With room for this many values, which spares it growing.
    pub fn with_room(count: usize) -> Self {
        Self(Table::with_room(count))
    }

    /// Refuses to close a cycle, which only code that never runs can ask for.
    pub fn insert(&mut self, old: ValueId, new: ValueId) -> bool {
        let new = self.last(new);
        new != old && self.0[old].replace(new).is_none()
    }

    /// What stands for a value in the end.
    pub fn last(&mut self, value: ValueId) -> ValueId {
        let chain = std::iter::successors(Some(value), |it| self.0[*it]);
        let (last, mut next) = (chain.last().unwrap_or(value), value);
        while next != last {
            next = self.0[next].replace(last).unwrap_or(last);
        }
        last
    }
}

/// Whether an alloca is one object that a pass may take apart or remove.
pub fn is_plain_slot(op: OpRef<'_>, context: &PassContext) -> bool {
    op.is(Opcode::Alloca)
        && op.operands().len() == 0
        && op.effects() == Effects::Fresh
        && !op.has(key::ANNOTATIONS)
        && op.result().ty().pointee().is_some_and(|it| context.layout_of(it).is_some())
}

/// Whether an op loads the result, which is done only after the cleanups that its `cir.return` leaves.
pub fn is_read_late(op: OpRef<'_>) -> bool {
    let returns_it = |last: OpRef<'_>| {
        last.is(Opcode::Return)
            && last.operands().next() == Some(op.result())
            && returned_variable(last).is_some()
    };
    op.is(Opcode::Load)
        && op.block().and_then(|it| it.ops().next_back()).is_some_and(returns_it)
        && op.ancestors().any(|outer| !outer.region("cleanup").is_empty())
}

/// Whether a load, store or the like only moves bytes, when it says so. An object that must not
/// move is passed in its place.
pub fn is_plain_access(op: OpRef<'_>, address: ValueRef<'_>, context: &PassContext) -> bool {
    matches!(op.effects(), Effects::Memory(_))
        && address.ty().pointee().is_some_and(|it| !context.must_not_move(it.id()))
        && !is_read_late(op)
}

/// Whether an op only marks where a variable's life starts or ends.
pub fn is_lifetime_marker(op: OpRef<'_>) -> bool {
    op.is(Opcode::LifetimeStart) || op.is(Opcode::LifetimeEnd)
}
