//! The builder as what flattening builds with, and CIR's own branches.

use std::fmt::Display;

use num_bigint::BigInt;
use smallvec::SmallVec;

use super::Builder;
use super::builder::exception_type;
use crate::flow::{Emitter, FlowOf, Guard, Regions};
use crate::ir::{BlockRef, EdgeRef, Module, OpRef, TypeId, ValueRef};
use crate::llvm::{Const, Label, Op, Ty, Val};
use crate::lower::constant::int;
use crate::support::diag::{Diagnostic, Result};
use crate::support::integer::wrap;

impl<'m> Emitter<'m> for Builder<'m> {
    type Block = Label;
    type Value = Val;
    type Target = Label;

    const FOLLOWS_UPSTREAM: bool = false;

    fn flow(&mut self) -> &mut FlowOf<'m, Self> {
        &mut self.flow
    }

    fn module(&self) -> &'m Module {
        self.env.module
    }

    fn current_op(&mut self) -> &mut OpRef<'m> {
        &mut self.op
    }

    fn emit(&mut self, op: OpRef<'m>) -> Result<()> {
        let first = self.body.insts.len();
        (self.shared.lower_op)(self, op)?;
        self.show_results(op, first);
        Ok(())
    }

    fn refuse(&self, why: impl Display) -> Diagnostic {
        self.unsupported(why)
    }

    fn value(&mut self, value: ValueRef<'m>) -> Result<Val> {
        Builder::value(self, value)
    }

    fn bind(&mut self, value: ValueRef<'m>, to: Val) {
        Builder::bind(self, value, to);
        self.show_argument(value);
    }

    fn absent(&mut self, ty: TypeId) -> Result<Val> {
        Ok(self.poison(self.ty(ty)?))
    }

    fn new_block(&mut self) -> Label {
        Builder::new_block(self)
    }

    fn add_argument(&mut self, block: Label, ty: TypeId) -> Result<Val> {
        Ok(Builder::add_argument(self, block, self.ty(ty)?))
    }

    fn place(&mut self, block: Label) {
        self.body.order.push(block);
    }

    fn start(&mut self, block: Label) {
        Builder::start(self, block);
    }

    fn start_for(&mut self, block: Label, original: BlockRef<'m>) -> Result<()> {
        self.start(block);
        for (index, argument) in original.args().enumerate() {
            let own = self.duplicate(argument.ty, self.argument(block, index))?;
            Emitter::bind(self, argument, own);
        }
        Ok(())
    }

    fn is_open(&self) -> bool {
        self.current.is_some()
    }

    fn suspend(&mut self) -> Label {
        let block = self.block();
        self.current = None;
        block
    }

    fn within<T>(&mut self, block: Label, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.current.replace(block);
        let built = build(self);
        self.current = outer;
        built
    }

    fn br(&mut self, target: Label, arguments: &[Val]) {
        Builder::br(self, target, arguments);
    }

    fn cond_br(&mut self, condition: Val, yes: Label, no: Label) {
        Builder::cond_br(self, condition, yes, no);
    }

    fn switch(&mut self, on: Val, cases: Vec<(BigInt, Label)>, default: Label) {
        let cases = cases.iter().map(|(number, block)| (self.number_like(on, number), *block));
        self.terminate(Op::Switch { default, cases: cases.collect() }, &[on]);
    }

    fn unreachable(&mut self) {
        self.terminate(Op::Unreachable, &[]);
    }

    fn arrive(&mut self, target: Label) {
        self.br(target, &[]);
    }

    fn enter_cleanup(&mut self, entry: Label, way: Option<usize>) {
        if self.body.blocks[entry].args.is_empty() {
            self.add_argument(entry, Ty::I32);
        }
        let way = self.int(Ty::I32, way.unwrap_or_default() as u64);
        self.br(entry, &[way]);
    }

    fn way_out(&mut self, entry: Label) -> Val {
        self.argument(entry, 0)
    }

    fn new_dispatch(&mut self) -> Label {
        let block = self.new_block();
        self.add_argument(block, exception_type());
        block
    }

    fn new_pad(&mut self, dispatch: Label) -> Result<Label> {
        self.landing_pad(Vec::new(), |builder, exception| {
            builder.br(dispatch, &[exception]);
            Ok(())
        })
    }

    fn receive(&mut self, _: &Guard<Label, Val>, dispatch: Label) -> (Label, Val) {
        self.place(dispatch);
        (dispatch, self.argument(dispatch, 0))
    }

    fn unwind_to_caller(&mut self, exception: Val) {
        self.use_personality();
        self.terminate(Op::Resume, &[exception]);
    }

    fn give_up(&mut self, exception: Val) {
        self.call_terminate(exception);
    }
}

impl<'m> Builder<'m> {
    /// A constant of the type of an integer value.
    pub fn number_like(&self, value: Val, number: &BigInt) -> Const {
        let ty = self.type_of(value);
        let Ty::Int(bits) = ty else { unreachable!("the shape requires an integer") };
        Const { ty, value: int(&wrap(number, bits, true)) }
    }

    /// Branches along a CIR edge.
    pub fn follow(&mut self, edge: EdgeRef<'m>) -> Result<()> {
        // Copied here as well as on arrival, since a block may pass its own arguments back swapped.
        let copy =
            |argument| self.value(argument).and_then(|value| self.duplicate(argument.ty, value));
        let arguments: SmallVec<[Val; 4]> = edge.args().map(copy).collect::<Result<_>>()?;
        let block = self.block_of(edge);
        self.br(block, &arguments);
        Ok(())
    }

    /// A block without arguments that leads along a CIR edge.
    pub fn edge(&mut self, edge: EdgeRef<'m>) -> Result<Label> {
        if edge.args().len() == 0 {
            return Ok(self.block_of(edge));
        }
        let mut followed = Ok(());
        let block = self.aside(|builder| followed = builder.follow(edge));
        followed.map(|()| block)
    }
}
