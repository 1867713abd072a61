//! The ops, blocks, regions and values of one top-level op. Each has arenas of its own, so that
//! functions can be built, checked and lowered on different threads.

use id_arena::Arena;

use super::id::{Run, arena_id, exact_arena, exact_vec};
use super::{Name, NameFilter, Shape, Slot, TermId, TypeId};
use crate::diag::Span;

arena_id! {
    /// An op of a [`Body`].
    OpId
}

arena_id! {
    /// A block of a [`Body`].
    BlockId
}

arena_id! {
    /// An op's result or a block's argument.
    ValueId
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    /// An op comes after the ops in its regions, so the top-level op is the last.
    pub ops: Arena<Op, OpId>,
    pub blocks: Arena<Block, BlockId>,
    pub values: Arena<Value, ValueId>,
    pub uses: Vec<Use>,
    pub fields: Vec<Field>,
    pub regions: Vec<Region>,
    pub successors: Vec<Successor>,
    /// The pool of each block's ops.
    pub op_lists: Vec<OpId>,
    /// The pool of each region's blocks.
    pub block_lists: Vec<BlockId>,
}

impl Body {
    /// Moves the contents into a body with no spare room.
    pub fn take_compact(&mut self) -> Self {
        Self {
            ops: exact_arena(&mut self.ops),
            blocks: exact_arena(&mut self.blocks),
            values: exact_arena(&mut self.values),
            uses: exact_vec(&mut self.uses),
            fields: exact_vec(&mut self.fields),
            regions: exact_vec(&mut self.regions),
            successors: exact_vec(&mut self.successors),
            op_lists: exact_vec(&mut self.op_lists),
            block_lists: exact_vec(&mut self.block_lists),
        }
    }

    pub fn root(&self) -> OpId {
        OpId::from_index(self.ops.len() - 1)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Op {
    pub shape: &'static Shape,
    /// Which way it was written. Only the printer asks.
    pub spelling: Spelling,
    /// The parser has reported it, so the verifier stays quiet.
    pub reported: bool,
    /// Its text in the input, for diagnostics.
    pub span: Span,
    /// Covers the names of its properties, in whichever fields they stand.
    pub properties: NameFilter,
    /// The text of its `loc(...)`, or an empty span.
    pub location: Span,
    /// The op's own operands, then the arguments of each successor.
    pub uses: Run<Use>,
    /// Indexes [`Body::values`].
    pub results: Run<Value>,
    /// In the order they were written.
    pub fields: Run<Field>,
    /// In the order of the shape.
    pub regions: Run<Region>,
    pub successors: Run<Successor>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// An index into the spellings of the op's row.
    Custom(u8),
    /// MLIR's generic form.
    Generic,
    /// The custom form of an op that circlet does not know.
    Verbatim,
}

/// One part of an op's text that is neither fixed by its spelling nor a value, block or region.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub slot: &'static Slot,
    /// `None` where the field only records that an optional part is present.
    pub term: Option<TermId>,
    /// The offset of its text in the input.
    pub at: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub value: ValueId,
    /// The offset of its text in the input.
    pub at: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub ty: TypeId,
    /// With its `%`. A result may be left unnamed.
    pub name: Option<Name>,
    /// Its place among the results that share a name, as in `%x:2`.
    pub pack_index: Option<u16>,
    /// The op that it is a result of, or `None` for a block's argument.
    pub op: Option<OpId>,
    /// The offset of its name in the input.
    pub at: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// With its `^`. An entry block needs none.
    pub label: Option<Name>,
    /// The label, or where the block starts.
    pub span: Span,
    pub args: Vec<Argument>,
    pub ops: Run<OpId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub value: ValueId,
    pub ty: TermId,
    /// The text of its `loc(...)`, or an empty span.
    pub location: Span,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Region {
    /// None if the region is empty or was left out.
    pub blocks: Run<BlockId>,
    /// From brace to brace.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Successor {
    pub block: BlockId,
    /// How many of the op's uses it passes to the block.
    pub args: u32,
    /// The offset of its text in the input.
    pub at: u32,
}
