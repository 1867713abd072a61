//! Indices and the addresses of elements, as ops of CIR.

use super::flattener::Flattener;
use crate::dialect::rows::array::element;
use crate::dialect::words::{CastKind, Predicate};
use crate::flow::Arrays;
use crate::ir::{BlockId, NewOp, OpRef, Opcode, Sign, Type, TypeId, ValueId};
use crate::support::diag::Result;
use crate::support::integer::wrap;

impl Flattener<'_, '_> {
    fn index_type(&self) -> TypeId {
        self.int_type(self.context.target.pointer_bits(0), Sign::Unsigned)
    }

    fn with_index(&mut self, opcode: Opcode, index: ValueId, number: u64) -> ValueId {
        let number = self.index(number);
        self.compute(NewOp::new(opcode), &[index, number])
    }
}

impl<'m> Arrays<'m> for Flattener<'m, '_> {
    /// The address of the first element.
    type Array = ValueId;

    fn elements(&mut self, op: OpRef<'m>) -> Result<(ValueId, ValueId)> {
        let unknown = || self.unsupported("its elements are of a type that circlet does not know");
        let ((wanted, each), context) = (element(op).ok_or_else(unknown)?, op.context);
        let mut start = self.current(op.operand("addr"));
        while let Type::Pointer { pointee, space } = context[self.type_of(start)]
            && let Some(pointee) = context.types.element(pointee).filter(|_| pointee != wanted)
        {
            let inner = context.make_type(Type::Pointer { pointee, space })?;
            start = self.cast(CastKind::ArrayToPointer, start, inner);
        }
        let Some(count) = op.operands().nth(1) else { return Ok((start, self.index(each))) };
        let count = self.cast(CastKind::Integral, self.current(count), self.index_type());
        Ok((start, if each == 1 { count } else { self.with_index(Opcode::Mul, count, each) }))
    }

    fn element(&mut self, start: &ValueId, index: ValueId) -> ValueId {
        self.compute(NewOp::new(Opcode::PtrStride), &[*start, index])
    }

    fn index(&mut self, number: u64) -> ValueId {
        let number = wrap(&number.into(), self.context.target.pointer_bits(0), false);
        self.constant(self.number(number, self.index_type()))
    }

    fn add_index_argument(&mut self, block: BlockId) -> ValueId {
        self.argument(block, self.index_type())
    }

    fn next_index(&mut self, index: ValueId) -> ValueId {
        self.with_index(Opcode::Add, index, 1)
    }

    fn previous_index(&mut self, index: ValueId) -> ValueId {
        self.with_index(Opcode::Sub, index, 1)
    }

    fn differ(&mut self, one: ValueId, other: ValueId) -> ValueId {
        self.compare(Predicate::NotEqual, one, other)
    }
}
