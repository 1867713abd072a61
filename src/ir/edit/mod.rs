//! Changes one function or global. Every change keeps its parents and use lists true, and one that
//! would break the structure is an error. Whether the result is valid CIR is for `verify` to say.

mod blocks;
mod copy;
mod new_op;
mod ops;

pub use self::copy::Mapping;
pub use self::new_op::NewOp;
use super::body::{BlockId, Body, OpId, RegionId, Source, ValueId};
use super::context::Context;
use super::location::Location;
use super::spelling::Spelling;
use super::types::TypeId;
use super::view::{BlockRef, OpRef, RegionRef, ValueRef};
use crate::support::diag::{Code, Diagnostic, Result, Span};

/// Changes one function or global, and builds ops at a cursor. [`Module::edit`](crate::Module::edit)
/// gives one. Ids stay valid through every change, until what they name is erased.
pub struct Editor<'m> {
    context: &'m Context,
    body: &'m mut Body,
    cursor: Option<Position>,
    /// What new ops get.
    span: Span,
    location: Span,
    /// The parser is turning what the text says into its meaning, so spellings stay.
    is_reading: bool,
    /// The module's table of names, which is dropped if the item may have been renamed.
    pub(super) symbols: Option<&'m mut super::module::SymbolTable>,
}

/// A function or global as it once was. It can be read while the item itself is being changed, and
/// its ids name the same things.
#[derive(Clone, Debug)]
pub struct Snapshot(Body);

impl Snapshot {
    /// The function or global itself. `context` is that of its module.
    pub fn root<'m>(&'m self, context: &'m Context) -> OpRef<'m> {
        OpRef::new(context, &self.0, self.0.root())
    }
}

/// A place for an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum At {
    /// Just before this op.
    Before(OpId),
    /// Just after this op.
    After(OpId),
    /// Before every op of this block.
    Start(BlockId),
    /// After every op of this block.
    End(BlockId),
}

/// A place in a form that inserting there does not move.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Before(OpId),
    End(BlockId),
}

impl<'m> Editor<'m> {
    pub(crate) fn new(context: &'m Context, body: &'m mut Body) -> Self {
        let (span, location) = Default::default();
        Self { context, body, cursor: None, span, location, is_reading: false, symbols: None }
    }

    pub(crate) fn for_parser(context: &'m Context, body: &'m mut Body) -> Self {
        Self { is_reading: true, ..Self::new(context, body) }
    }

    /// The module's types, attributes and names. It can add more.
    pub fn context(&self) -> &'m Context {
        self.context
    }

    /// The function or global itself.
    pub fn root(&self) -> OpRef<'_> {
        OpRef::new(self.context, self.body, self.body.root())
    }

    /// A copy of the function or global as it is now.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot(self.body.clone())
    }

    /// Views an op, unless it has been erased.
    pub fn op(&self, id: OpId) -> Result<OpRef<'_>> {
        let is_live = |op: &super::body::Op| op.parent.is_some() || self.body.root == Some(id);
        match self.body.ops.get(id).is_some_and(is_live) {
            true => Ok(OpRef::new(self.context, self.body, id)),
            false => Err(self.gone("op")),
        }
    }

    /// Views a value, unless it has been erased.
    pub fn value(&self, id: ValueId) -> Result<ValueRef<'_>> {
        match self.body.values.get(id).is_some_and(|value| value.source != Source::Erased) {
            true => Ok(ValueRef::new(self.context, self.body, id)),
            false => Err(self.gone("value")),
        }
    }

    /// Views a block, unless it has been erased.
    pub fn block(&self, id: BlockId) -> Result<BlockRef<'_>> {
        match self.body.blocks.get(id).is_some_and(|block| block.parent.is_some()) {
            true => Ok(BlockRef::new(self.context, self.body, id)),
            false => Err(self.gone("block")),
        }
    }

    /// Views a region, unless its op has been erased.
    pub fn region(&self, id: RegionId) -> Result<RegionRef<'_>> {
        match self.body.regions.get(id).is_some_and(|region| self.op(region.parent).is_ok()) {
            true => Ok(RegionRef::new(self.context, self.body, id)),
            false => Err(self.gone("region")),
        }
    }

    /// Moves the cursor. Ops are then built there, in order. Beside an op they take its location.
    pub fn at(&mut self, at: At) -> Result<&mut Self> {
        self.cursor = Some(self.position(at)?);
        let (beside, located) = match at {
            At::Before(op) | At::After(op) => (op, true),
            At::Start(block) | At::End(block) => (self.owner(block), false),
        };
        let op = &self.body.ops[beside];
        self.span = OpRef::new(self.context, self.body, beside).span();
        self.location = if located { op.location } else { self.location };
        Ok(self)
    }

    /// Sets the location of the ops that are built next.
    pub fn located_at(&mut self, location: Location) -> &mut Self {
        self.location = location.0;
        self
    }

    /// Has the ops that are built next stand for an op of this module: they take its location, and
    /// diagnostics about them point at its text.
    pub fn in_place_of(&mut self, op: OpRef<'_>) -> &mut Self {
        (self.span, self.location) = (op.span(), op.data.location);
        self
    }

    /// Changes an op's location.
    pub fn set_location(&mut self, op: OpId, location: Location) -> Result<()> {
        self.op(op)?;
        self.require_location(location)?;
        self.body.ops[op].location = location.0;
        Ok(())
    }

    /// Changes the location of a block's argument.
    pub fn set_argument_location(&mut self, argument: ValueId, location: Location) -> Result<()> {
        let Source::Argument(block) = self.value(argument)?.data().source else {
            return Err(self.misuse("a result has the location of its op"));
        };
        self.require_location(location)?;
        let position = self.position_among_arguments(argument, block);
        self.body.blocks[block].args[position].location = location.0;
        self.respell_header(block);
        Ok(())
    }

    fn position(&self, at: At) -> Result<Position> {
        let block_of = |op| {
            let outside = || self.misuse("nothing can stand beside a function or global");
            self.op(op)?.data.parent.ok_or_else(outside)
        };
        let (block, next) = match at {
            At::Before(op) => (block_of(op)?, Some(op)),
            At::After(op) => (block_of(op)?, self.body.ops[op].links.next),
            At::Start(block) => (block, self.block(block)?.data.ops.first),
            At::End(block) => (self.block(block)?.id, None),
        };
        Ok(next.map_or(Position::End(block), Position::Before))
    }

    /// The block of a position, and the op after it.
    fn resolve(&self, position: Position) -> Result<(BlockId, Option<OpId>)> {
        match position {
            Position::Before(op) => {
                Ok((self.op(op)?.data.parent.expect("it is no root"), Some(op)))
            }
            Position::End(block) => Ok((self.block(block)?.id, None)),
        }
    }

    fn cursor(&self) -> Result<(BlockId, Option<OpId>)> {
        self.resolve(self.cursor.ok_or_else(|| self.misuse("the cursor has not been placed"))?)
    }

    /// Takes an op out of its block, and keeps the cursor where it was.
    fn unlink(&mut self, op: OpId) {
        if self.cursor == Some(Position::Before(op)) {
            self.cursor = self.position(At::After(op)).ok();
        }
        self.body.unlink_op(op);
        self.body.edited |= !self.is_reading;
    }

    /// The op whose region holds a live block.
    fn owner(&self, block: BlockId) -> OpId {
        self.body.regions[self.body.blocks[block].parent.expect("the block is live")].parent
    }

    /// Whether `inner` is `outer` or stands inside it.
    fn is_within(&self, inner: OpId, outer: OpId) -> bool {
        std::iter::successors(Some(inner), |op| self.body.parent_op(*op)).any(|op| op == outer)
    }

    /// Notes that an op's text no longer says what it means.
    fn respell(&mut self, op: OpId) {
        if self.is_reading {
            return;
        }
        self.body.edited = true;
        // The text is all that there is of an unknown op in custom form.
        if self.body.ops[op].spelling != Spelling::Verbatim {
            self.body.ops[op].spelling = Spelling::None;
        }
    }

    fn require_type(&self, ty: TypeId) -> Result<()> {
        match ty.index() < self.context.types.len() && ty != TypeId::UNDETERMINED {
            true => Ok(()),
            false => Err(self.misuse("the type is not one of this module's")),
        }
    }

    fn require_location(&self, location: Location) -> Result<()> {
        let text = self.context.location_text(location);
        match location.is_absent() || text.starts_with("loc") && text.ends_with(')') {
            true => Ok(()),
            false => Err(self.misuse("the location is not one of this module's")),
        }
    }

    fn gone(&self, what: &str) -> Diagnostic {
        self.misuse(format!("the {what} has been erased, or is another function's"))
    }

    pub(crate) fn misuse(&self, why: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::new(Code::InvalidEdit, self.span, format!("invalid edit: {why}"))
    }
}
