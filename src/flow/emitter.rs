//! What flattening needs of the code that it builds.

use std::fmt::Display;
use std::hash::Hash;

use num_bigint::BigInt;

use super::state::{Flow, Guard};
use crate::ir::{BlockRef, Module, OpRef, RegionRef, TypeId, ValueRef};
use crate::support::diag::{Diagnostic, Result};

pub type FlowOf<'m, E> =
    Flow<'m, <E as Emitter<'m>>::Block, <E as Emitter<'m>>::Value, <E as Emitter<'m>>::Target>;

/// Builds a function from blocks. It adds to a *current* block, which is *open* until it gets a
/// terminator. A terminator where no block is open is left out.
pub trait Emitter<'m>: Sized {
    type Block: Copy;
    type Value: Copy;
    /// What a jump can go to.
    type Target: Copy + Eq + Hash + From<Self::Block>;

    /// Whether the blocks are to be those of upstream's pass, in its order, which lit tests check.
    /// Otherwise they are fewer, and mean the same.
    const FOLLOWS_UPSTREAM: bool;

    fn flow(&mut self) -> &mut FlowOf<'m, Self>;
    fn module(&self) -> &'m Module;
    /// The op that code is being built for.
    fn current_op(&mut self) -> &mut OpRef<'m>;
    /// Builds the code of the current op.
    fn emit(&mut self, op: OpRef<'m>) -> Result<()>;
    /// Refuses the current op.
    fn refuse(&self, why: impl Display) -> Diagnostic;

    fn value(&mut self, value: ValueRef<'m>) -> Result<Self::Value>;
    fn bind(&mut self, value: ValueRef<'m>, to: Self::Value);
    /// Stands for what a region that never yields would have yielded.
    fn absent(&mut self, ty: TypeId) -> Result<Self::Value>;

    /// A block that has no place in the function yet.
    fn new_block(&mut self) -> Self::Block;
    /// A block that only gathers some branches. It may be left out, and they left open.
    fn new_join(&mut self) -> Self::Block {
        self.new_block()
    }
    fn add_argument(&mut self, block: Self::Block, ty: TypeId) -> Result<Self::Value>;
    /// Puts a block after those that have a place.
    fn place(&mut self, block: Self::Block);
    /// Places a block and goes on in it. If the current block is open, it falls into it.
    fn start(&mut self, block: Self::Block);
    /// Starts the block that stands for one of CIR's, and binds the arguments.
    fn start_for(&mut self, block: Self::Block, original: BlockRef<'m>) -> Result<()>;
    /// Whether a region's blocks may be built as they are written, so that a value may be used
    /// before it is bound.
    fn keeps_order(&mut self, _: RegionRef<'m>) -> bool {
        false
    }
    fn is_open(&self) -> bool;
    /// Leaves the current block open, for [`Emitter::within`] to finish.
    fn suspend(&mut self) -> Self::Block;
    /// Builds in an open block, and then comes back.
    fn within<T>(&mut self, block: Self::Block, build: impl FnOnce(&mut Self) -> T) -> T;

    fn br(&mut self, target: Self::Block, arguments: &[Self::Value]);
    fn cond_br(&mut self, condition: Self::Value, yes: Self::Block, no: Self::Block);
    fn switch(&mut self, on: Self::Value, cases: Vec<(BigInt, Self::Block)>, default: Self::Block);
    fn unreachable(&mut self);
    /// Ends a jump that has no cleanup left to run.
    fn arrive(&mut self, target: Self::Target);
    /// Says that each later branch to this block starts another turn of the current op.
    fn repeats_at(&mut self, _: Self::Block) {}

    /// Branches to a cleanup. If it has several ways out, `way` is the number of the one to take.
    fn enter_cleanup(&mut self, entry: Self::Block, way: Option<usize>);
    /// That number, after the cleanup.
    fn way_out(&mut self, entry: Self::Block) -> Self::Value;

    /// A block that takes an exception in flight.
    fn new_dispatch(&mut self) -> Self::Block;
    /// Where calls unwind to under the innermost guard, whose dispatch block this is.
    fn new_pad(&mut self, dispatch: Self::Block) -> Result<Self::Block>;
    /// Places the blocks of a guard that has ended. Gives the open one, and the exception there.
    fn receive(
        &mut self,
        guard: &Guard<Self::Block, Self::Value>,
        dispatch: Self::Block,
    ) -> (Self::Block, Self::Value);
    /// Builds the code of a cleanup that runs while `exception` unwinds.
    fn while_unwinding(
        &mut self,
        _exception: Self::Value,
        build: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        build(self)
    }
    fn unwind_to_caller(&mut self, exception: Self::Value);
    /// Calls `std::terminate`.
    fn give_up(&mut self, exception: Self::Value);

    /// Builds a new block apart from the current one.
    fn aside(&mut self, build: impl FnOnce(&mut Self)) -> Self::Block {
        let block = self.new_block();
        self.place(block);
        self.within(block, build);
        block
    }

    /// `if condition { build() }`
    fn when<E>(
        &mut self,
        condition: Self::Value,
        build: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let (then, after) = (self.new_block(), self.new_block());
        self.cond_br(condition, then, after);
        self.start(then);
        build(self)?;
        self.start(after);
        Ok(())
    }

    /// A place where upstream's pass starts a block, though nothing needs one.
    fn seam(&mut self) {
        if Self::FOLLOWS_UPSTREAM {
            let block = self.new_block();
            self.start(block);
        }
    }
}
