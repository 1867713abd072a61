//! Calls that unwind to a block, and the handlers of a `cir.try`.

use std::vec::IntoIter;

use super::flattener::Flattener;
use super::throwing::{end_of_catch, may_throw};
use crate::analysis::Landings;
use crate::dialect::key;
use crate::dialect::words::CastKind;
use crate::flow::{Emitter, Guard, Handler, Handlers, Unwinding, caught_object};
use crate::ir::{BlockId, NewOp, OpId, OpRef, Opcode, TokenKind, TypeId, ValueId};
use crate::passes::catches::Sorter;
use crate::support::diag::Result;

impl<'m> Handlers<'m> for Flattener<'m, '_> {
    /// The blocks that the `cir.eh.dispatch` leads to.
    type Sorting = IntoIter<BlockId>;

    fn clauses(&mut self, _: OpRef<'m>) -> Result<Vec<ValueId>> {
        Ok(Vec::new())
    }

    fn begin_sorting(&mut self, op: OpRef<'m>, exception: ValueId) -> Result<Self::Sorting> {
        let sorter = Sorter::of(op);
        let blocks: Vec<_> = sorter.entries.iter().map(|_| self.new_dispatch()).collect();
        self.try_build(sorter.dispatch(exception, blocks.iter().copied()))?;
        self.open.clear();
        Ok(blocks.into_iter())
    }

    fn next_handler(&mut self, blocks: &mut Self::Sorting) -> Option<ValueId> {
        let block = blocks.next()?;
        self.start(block);
        Some(self.first_argument(block))
    }

    fn begin_catch(&mut self, exception: ValueId) -> (ValueId, ValueId) {
        let results = [self.token_type(TokenKind::Catch), TypeId::VOID_POINTER];
        let begin =
            self.build(NewOp::new(Opcode::BeginCatch).operands([exception]).results(results));
        (self.result_of(begin, 0), self.result_of(begin, 1))
    }

    fn end_catch(&mut self, catch: ValueId) -> Result<()> {
        match end_of_catch(self.module).filter(|_| self.flow.is_guarded()) {
            Some(name) => self.unwinding(NewOp::new(Opcode::TryCall).with(key::CALLEE, name)),
            None => self.try_build(NewOp::new(Opcode::EndCatch).operands([catch])),
        }
        .map(drop)
    }
}

/// What a guard catches. `op` is any op of the item.
fn sorter_of(guard: &Guard<BlockId, ValueId>, op: OpRef<'_>) -> Option<Sorter> {
    match guard.handler {
        Handler::Cleanup => None,
        Handler::Terminate => Some(Sorter::of_everything(op)),
        Handler::Catch { .. } => Some(Sorter::of(op.at(guard.op))).filter(Sorter::catches_any),
    }
}

impl Flattener<'_, '_> {
    /// Notes that the pad which gives `exception` catches `sorters`, and what the open guards do.
    fn note_pad(&mut self, exception: ValueId, mut sorters: Vec<Sorter>) {
        let mut outer = self.flow.guards.iter().rev().filter_map(|it| sorter_of(it, self.op));
        while !sorters.last().is_some_and(|it| it.catches_all)
            && let Some(sorter) = outer.next()
        {
            sorters.push(sorter);
        }
        let pad = self.editor.value(exception).ok().and_then(|it| it.defining_op());
        self.catches.add(pad.expect("it has just been built").id, sorters);
    }

    /// For the pad of a guard that has ended.
    pub fn note_new_pad(&mut self, exception: ValueId, guard: &Guard<BlockId, ValueId>) {
        // Nothing stands between a pad and the handlers of its own guard.
        if self.flow.is_guarded() {
            self.note_pad(exception, Vec::from_iter(sorter_of(guard, self.op)));
        }
    }

    /// For the current op, which is a pad of code that was flat already.
    pub fn note_kept_pad(&mut self) {
        let landings = self.landings.get_or_insert_with(|| Landings::of(self.op.item()));
        let sorters = Sorter::after(self.op, landings);
        self.note_pad(self.current(self.op.result()), sorters);
    }

    /// Builds an op that unwinds to the innermost guard, and goes on where it returns to.
    fn unwinding(&mut self, new: NewOp) -> Result<OpId> {
        let (pad, normal) = (self.current_pad()?.expect("there is a guard"), self.new_block());
        let op = self.try_build(new.successor(normal, []).successor(pad, []))?;
        self.open.clear();
        self.start(normal);
        Ok(op)
    }

    /// Keeps the current op. If it may throw under a guard, it gets a block to unwind to.
    pub fn keep_unwinding(&mut self) -> Result<()> {
        let op = self.op;
        let is_caught = self.flow.is_guarded() && may_throw(op, self.module);
        let opcode = match op.opcode() {
            _ if op.has(key::MUSTTAIL) && (is_caught || self.flow.has_pending_cleanups()) => {
                return Err(
                    self.unsupported("it is `musttail`, but a handler or cleanup encloses it")
                );
            }
            Opcode::Call if is_caught => Opcode::TryCall,
            Opcode::Throw if is_caught => Opcode::TryThrow,
            _ if is_caught => {
                return Err(
                    self.unsupported("it may throw, and no flat op says where it unwinds to")
                );
            }
            Opcode::Call if !op.region("cleanup").is_empty() => Opcode::Call,
            _ => return self.keep(),
        };
        // `exception` says that a call is to become a `cir.try_call`.
        let properties = op.properties().filter(|(key, _)| *key != key::EXCEPTION.any());
        let new = NewOp::new(opcode).properties(properties).results(op.results().map(|it| it.ty));
        let new = new.operands(op.operands().map(|it| self.current(it)));
        let new = if is_caught { self.unwinding(new) } else { self.try_build(new) }?;
        self.stand_in_for_results(new);
        Ok(())
    }

    /// A `cir.catch_param` of a handler that takes no token.
    pub fn catch_param(&mut self) -> Result<()> {
        let (object, types) = (caught_object(self)?, &self.op.context.types);
        for result in self.op.results() {
            let pointee = types.pointee(result.ty);
            let pointee = pointee.ok_or_else(|| self.unsupported("its type is unknown"))?;
            let plain = self.cast(CastKind::Bitcast, object, self.op.context.pointer_to(pointee)?);
            let object = self.cast(CastKind::AddressSpace, plain, result.ty);
            self.stand_in(result, object);
        }
        Ok(())
    }
}
