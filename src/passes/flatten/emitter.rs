//! Blocks, branches, cleanups and landing pads, as ops of CIR.

use std::fmt::Display;
use std::mem::replace;

use num_bigint::BigInt;
use smallvec::smallvec;

use super::flattener::{End, Flattener, Returned, Target, has_loop_hints};
use crate::dialect::key;
use crate::dialect::words::{CastKind, Predicate};
use crate::flow::{Emitter, FlowOf, Guard, Handler, Switches};
use crate::ir::{
    BlockId, BlockRef, Module, NewOp, OpRef, Opcode, RegionRef, Sign, TokenKind, Type, TypeId,
    ValueId, ValueRef,
};
use crate::support::diag::{Diagnostic, Result};

impl Flattener<'_, '_> {
    pub fn token_type(&self, kind: TokenKind) -> TypeId {
        self.editor.context().make_type(Type::Token(kind)).expect("every module can have tokens")
    }

    pub fn first_argument(&self, block: BlockId) -> ValueId {
        self.editor.block(block).ok().and_then(|it| it.args().next()).expect("it was given one").id
    }

    pub fn compare(&mut self, kind: Predicate, one: ValueId, other: ValueId) -> ValueId {
        let compare = NewOp::new(Opcode::Cmp).with(key::PREDICATE, kind).results([TypeId::BOOL]);
        self.compute(compare, &[one, other])
    }
}

impl<'m> Emitter<'m> for Flattener<'m, '_> {
    type Block = BlockId;
    type Value = ValueId;
    type Target = Target<'m>;

    const FOLLOWS_UPSTREAM: bool = true;

    fn flow(&mut self) -> &mut FlowOf<'m, Self> {
        &mut self.flow
    }

    fn module(&self) -> &'m Module {
        self.module
    }

    fn current_op(&mut self) -> &mut OpRef<'m> {
        &mut self.op
    }

    fn emit(&mut self, op: OpRef<'m>) -> Result<()> {
        (self.emit)(self, op)
    }

    fn refuse(&self, why: impl Display) -> Diagnostic {
        self.unsupported(why)
    }

    fn value(&mut self, value: ValueRef<'m>) -> Result<ValueId> {
        Ok(self.current(value))
    }

    fn bind(&mut self, value: ValueRef<'m>, to: ValueId) {
        self.stand_in(value, to);
    }

    /// No block is open to pass it on, so nothing comes to use it.
    fn absent(&mut self, ty: TypeId) -> Result<ValueId> {
        self.editor.add_argument(self.scrap, ty)
    }

    fn new_block(&mut self) -> BlockId {
        self.fresh_block()
    }

    fn new_join(&mut self) -> BlockId {
        let block = self.fresh_block();
        self.joins.insert(block, Vec::new());
        block
    }

    fn add_argument(&mut self, block: BlockId, ty: TypeId) -> Result<ValueId> {
        self.editor.add_argument(block, ty)
    }

    fn place(&mut self, block: BlockId) {
        self.place_after(block, self.last);
        self.last = block;
    }

    fn start(&mut self, block: BlockId) {
        match self.joins.remove(&block) {
            Some(waiting) => self.open.extend(waiting),
            None => self.begin(block),
        }
    }

    fn start_for(&mut self, block: BlockId, original: BlockRef<'m>) -> Result<()> {
        self.begin(block);
        let arguments: Vec<_> = self.editor.block(block)?.args().map(|it| it.id).collect();
        original.args().zip(arguments).try_for_each(|(old, new)| {
            self.stand_in(old, new);
            self.editor.set_argument_location(new, old.location().id())
        })
    }

    /// An op that moves keeps its values, and what is replaced is mended at the end. A copy needs
    /// its operands at once.
    fn keeps_order(&mut self, region: RegionRef<'m>) -> bool {
        self.built.insert(region.id)
    }

    fn is_open(&self) -> bool {
        !self.open.is_empty()
    }

    fn suspend(&mut self) -> BlockId {
        let block = self.block();
        self.open.clear();
        block
    }

    fn within<T>(&mut self, block: BlockId, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = replace(&mut self.open, smallvec![End { block, yielded: None }]);
        let built = build(self);
        self.open = outer;
        built
    }

    fn br(&mut self, target: BlockId, arguments: &[ValueId]) {
        self.branch(target, arguments);
    }

    fn cond_br(&mut self, condition: ValueId, yes: BlockId, no: BlockId) {
        // An op in a block that nothing reaches still leads to its regions.
        self.block();
        let branch = NewOp::new(Opcode::Brcond).operands([condition]);
        self.terminate(branch.successor(yes, []).successor(no, []));
    }

    fn switch(&mut self, on: ValueId, cases: Vec<(BigInt, BlockId)>, default: BlockId) {
        // Upstream reads no `cir.switch.flat` without cases.
        if cases.is_empty() {
            return self.branch(default, &[]);
        }
        let (mut switch, ty) = (NewOp::new(Opcode::SwitchFlat).operands([on]), self.type_of(on));
        let mut values = Vec::with_capacity(cases.len());
        switch = switch.successor(default, []);
        for (number, block) in cases {
            values.push(self.number(number, ty));
            switch = switch.successor(block, []);
        }
        self.terminate(switch.with(key::CASE_VALUES, &values));
    }

    fn unreachable(&mut self) {
        self.terminate(NewOp::new(Opcode::Unreachable));
    }

    fn arrive(&mut self, target: Target<'m>) {
        let result = match target {
            _ if self.open.is_empty() => return,
            Target::Block(block) => return self.branch(block, &[]),
            Target::Label(name) => {
                return self.terminate(NewOp::new(Opcode::Goto).with(key::LABEL, name));
            }
            Target::Return(Returned::Nothing) => None,
            Target::Return(Returned::Constant(value)) => Some(self.constant(value)),
            Target::Return(Returned::Variable(address)) => Some(self.load(address)),
        };
        self.terminate(NewOp::new(Opcode::Return).operands(result));
    }

    fn repeats_at(&mut self, block: BlockId) {
        self.loops.extend(has_loop_hints(self.op).then_some((block, self.op)));
    }

    fn enter_cleanup(&mut self, entry: BlockId, way: Option<usize>) {
        if let Some(way) = way {
            let way = self.number(way, self.int_type(32, Sign::Signed));
            let (slot, way) = (self.way_slot(), self.constant(way));
            self.store(way, slot);
        }
        self.branch(entry, &[]);
    }

    fn way_out(&mut self, _: BlockId) -> ValueId {
        let slot = self.way_slot();
        self.load(slot)
    }

    fn new_dispatch(&mut self) -> BlockId {
        let block = self.fresh_block();
        self.argument(block, self.token_type(TokenKind::Exception));
        block
    }

    fn new_pad(&mut self, _: BlockId) -> Result<BlockId> {
        Ok(self.fresh_block())
    }

    fn receive(
        &mut self,
        guard: &Guard<BlockId, ValueId>,
        dispatch: BlockId,
    ) -> (BlockId, ValueId) {
        if let Some(pad) = guard.pad {
            let only_cleans = !guard.is_caught
                && match guard.handler {
                    Handler::Cleanup => true,
                    Handler::Terminate => false,
                    Handler::Catch { .. } => self.op.has(key::CLEANUP),
                };
            let initiate = NewOp::new(Opcode::EhInitiate).with(key::CLEANUP, only_cleans);
            let initiate = initiate.results([self.token_type(TokenKind::Exception)]);
            self.place(pad);
            let exception = self.within(pad, |this| this.compute(initiate, &[]));
            self.note_new_pad(exception, guard);
            if matches!(guard.handler, Handler::Terminate) && !guard.is_resumed {
                return (pad, exception);
            }
            self.within(pad, |this| this.branch(dispatch, &[exception]));
        }
        self.place(dispatch);
        (dispatch, self.first_argument(dispatch))
    }

    fn while_unwinding(
        &mut self,
        exception: ValueId,
        build: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let begin = NewOp::new(Opcode::BeginCleanup).results([self.token_type(TokenKind::Cleanup)]);
        let token = self.compute(begin, &[exception]);
        build(self)?;
        if self.is_open() {
            self.build(NewOp::new(Opcode::EndCleanup).operands([token]));
        }
        Ok(())
    }

    fn unwind_to_caller(&mut self, exception: ValueId) {
        self.terminate(NewOp::new(Opcode::Resume).operands([exception]));
    }

    fn give_up(&mut self, exception: ValueId) {
        self.terminate(NewOp::new(Opcode::EhTerminate).operands([exception]));
    }
}

impl<'m> Switches<'m> for Flattener<'m, '_> {
    fn test_range(
        &mut self,
        value: ValueId,
        (low, span): (&BigInt, &BigInt),
        inside: BlockId,
        (otherwise, is_placed): (BlockId, bool),
    ) -> Result<BlockId> {
        let (block, ty) = (self.fresh_block(), self.type_of(value));
        let unsigned = match self.editor.context()[ty] {
            Type::Int { bits, bit_precise, .. } => {
                Type::Int { bits, sign: Sign::Unsigned, bit_precise }
            }
            _ => return Err(self.unsupported("its value is of a type that circlet does not know")),
        };
        let unsigned = self.editor.context().make_type(unsigned)?;
        if is_placed {
            self.place_after(block, otherwise);
            self.place_after(otherwise, block);
        } else {
            self.place(block);
        }
        self.within(block, |this| {
            let low = this.constant(this.number(low.clone(), ty));
            let distance = this.compute(NewOp::new(Opcode::Sub), &[value, low]);
            let distance = this.cast(CastKind::Integral, distance, unsigned);
            let span = this.constant(this.number(span.clone(), unsigned));
            let is_inside = this.compare(Predicate::LessOrEqual, distance, span);
            this.cond_br(is_inside, inside, otherwise);
        });
        Ok(block)
    }
}
