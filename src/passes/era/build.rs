//! Short ways to build the ops that rewrites are made of. All build at the editor's cursor.

use num_bigint::BigInt;

use super::mover::Mover;
use crate::dialect::key;
use crate::dialect::words::{CastKind, CleanupKind, Predicate};
use crate::ir::{At, BlockId, NewOp, OpId, Opcode, RegionId, Sign, Type, TypeId, ValueId};
use crate::support::diag::Result;

impl Mover<'_, '_> {
    pub(super) fn before(&mut self, id: OpId) -> Result<()> {
        if id == self.editor.root().id { Ok(()) } else { self.editor.at(At::Before(id)).map(drop) }
    }

    pub(super) fn operands(&self, id: OpId) -> Result<Vec<ValueId>> {
        Ok(self.editor.op(id)?.operands().map(|it| it.id).collect())
    }

    pub(super) fn result_type(&self, id: OpId) -> Result<TypeId> {
        Ok(self.editor.op(id)?.results().next().map_or(TypeId::VOID, |it| it.ty))
    }

    pub(super) fn type_of(&self, value: ValueId) -> Result<TypeId> {
        Ok(self.editor.value(value)?.ty)
    }

    pub(super) fn region(&self, id: OpId, name: &str) -> Result<RegionId> {
        Ok(self.editor.op(id)?.region(name).id)
    }

    pub(super) fn pointer_to(&self, ty: TypeId) -> Result<TypeId> {
        self.editor.context().pointer_to(ty)
    }

    pub(super) fn size_type(&self) -> Result<TypeId> {
        self.editor.context().int_type(self.step.pass.target.pointer_bits(0), Sign::Unsigned)
    }

    pub(super) fn c_int(&self) -> Result<TypeId> {
        self.editor.context().int_type(32, Sign::Signed)
    }

    /// Erases an op, whose results these values stand for. New ones take over the names.
    pub(super) fn replace(&mut self, id: OpId, values: &[ValueId]) -> Result<bool> {
        let results: Vec<_> = self.editor.op(id)?.results().map(|it| it.id).collect();
        results.iter().zip(values).for_each(|(old, new)| self.editor.pass_name(*old, *new));
        self.editor.replace_op(id, &values[..results.len()]).map(|()| true)
    }

    pub(super) fn value(&mut self, opcode: Opcode, operands: &[ValueId]) -> Result<ValueId> {
        self.editor.insert_value(NewOp::new(opcode).operands(operands.iter().copied()))
    }

    pub(super) fn typed(
        &mut self,
        new: NewOp,
        operands: &[ValueId],
        ty: TypeId,
    ) -> Result<ValueId> {
        self.editor.insert_value(new.operands(operands.iter().copied()).results([ty]))
    }

    pub(super) fn effect(&mut self, opcode: Opcode, operands: &[ValueId]) -> Result<OpId> {
        self.editor.insert(NewOp::new(opcode).operands(operands.iter().copied()))
    }

    /// A whole number as an integer or a float, or in each lane of a vector.
    pub(super) fn number(&mut self, number: impl Into<i128>, ty: TypeId) -> Result<ValueId> {
        let (context, number) = (self.editor.context(), number.into());
        let lane = context.types.lane(ty);
        let constant = match context.types.is_float(lane) {
            true => context.float(number as f64, lane)?,
            false => context.int(BigInt::from(number), lane)?,
        };
        let scalar =
            self.editor.insert_value(NewOp::new(Opcode::Const).with(key::VALUE, constant))?;
        if lane == ty {
            Ok(scalar)
        } else {
            self.typed(NewOp::new(Opcode::VecSplat), &[scalar], ty)
        }
    }

    pub(super) fn truth(&mut self, holds: bool) -> Result<ValueId> {
        let holds = self.editor.context().bool(holds);
        self.editor.insert_value(NewOp::new(Opcode::Const).with(key::VALUE, holds))
    }

    pub(super) fn null(&mut self, pointer: TypeId) -> Result<ValueId> {
        let null = self.editor.context().null(pointer)?;
        self.editor.insert_value(NewOp::new(Opcode::Const).with(key::VALUE, null))
    }

    pub(super) fn cast(&mut self, kind: CastKind, value: ValueId, ty: TypeId) -> Result<ValueId> {
        self.typed(NewOp::new(Opcode::Cast).with(key::CAST_KIND, kind), &[value], ty)
    }

    /// An integer as another integer, or a pointer as another pointer.
    pub(super) fn convert(&mut self, value: ValueId, ty: TypeId) -> Result<ValueId> {
        let (context, own) = (self.editor.context(), self.type_of(value)?);
        match (&context[own], &context[ty]) {
            _ if own == ty => Ok(value),
            (Type::Int { .. }, _) => self.cast(CastKind::Integral, value, ty),
            (&Type::Pointer { pointee, space: from }, &Type::Pointer { space, .. })
                if from != space =>
            {
                let there = context.make_type(Type::Pointer { pointee, space })?;
                let there = self.cast(CastKind::AddressSpace, value, there)?;
                self.convert(there, ty)
            }
            _ => self.cast(CastKind::Bitcast, value, ty),
        }
    }

    pub(super) fn compare(&mut self, kind: Predicate, a: ValueId, b: ValueId) -> Result<ValueId> {
        self.typed(NewOp::new(Opcode::Cmp).with(key::PREDICATE, kind), &[a, b], TypeId::BOOL)
    }

    /// The address `count` objects of the type `unit` on from `pointer`.
    pub(super) fn step_by(
        &mut self,
        pointer: ValueId,
        unit: TypeId,
        count: i64,
    ) -> Result<ValueId> {
        let start = self.convert(pointer, self.pointer_to(unit)?)?;
        if count == 0 {
            return Ok(start);
        }
        let count = self.number(count, self.editor.context().int_type(64, Sign::Signed)?)?;
        self.value(Opcode::PtrStride, &[start, count])
    }

    pub(super) fn load_as(&mut self, address: ValueId, ty: TypeId) -> Result<ValueId> {
        let address = self.convert(address, self.pointer_to(ty)?)?;
        self.value(Opcode::Load, &[address])
    }

    /// As much as anything in the module may count on for a variable of this type.
    pub(super) fn slot_alignment(&self, ty: TypeId) -> Option<u64> {
        let (context, pass) = (self.editor.context(), self.step.pass);
        let inner = context.types.innermost(ty);
        let stated = context.types.as_record(inner).and_then(|it| pass.layouts.record(it));
        let most = [stated.map(|it| it.source_align), Some(pass.evidence.largest_alignment(inner))];
        Some(most.into_iter().flatten().fold(pass.align_of(ty)?, u64::max))
    }

    /// Memory for a value, at the start of the function or of the global's region.
    pub(super) fn temporary(&mut self, ty: TypeId, name: &str, user: OpId) -> Result<ValueId> {
        let op = self.editor.op(user)?;
        let outermost =
            std::iter::once(op).chain(op.ancestors()).filter_map(|it| it.block()).last();
        let entry = outermost.and_then(|it| it.region()?.entry()).expect("it is in a region").id;
        let align = self.slot_alignment(ty);
        let alloca = NewOp::new(Opcode::Alloca).with(key::NAME, name);
        let alloca = align.into_iter().fold(alloca, |new, it| new.with(key::ALIGNMENT, it));
        self.editor.at(At::Start(entry))?;
        let slot = self.typed(alloca, &[], self.pointer_to(ty)?)?;
        self.before(user).map(|()| slot)
    }

    /// Gives an empty region one block, which holds what `build` makes and then yields. The cursor
    /// ends up after the region's op.
    pub(super) fn fill(
        &mut self,
        region: RegionId,
        build: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let block = self.editor.add_block(region, &[])?;
        self.editor.at(At::End(block))?;
        let end = self.effect(Opcode::Yield, &[])?;
        self.before(end)?;
        build(self)?;
        let owner = self.editor.region(region)?.op().id;
        self.editor.at(At::After(owner)).map(drop)
    }

    pub(super) fn when(
        &mut self,
        condition: ValueId,
        build: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let branch = self.effect(Opcode::If, &[condition])?;
        self.fill(self.region(branch, "then")?, build)
    }

    /// A `cir.scope` of the blocks of another region.
    pub(super) fn scope_of(&mut self, region: RegionId) -> Result<()> {
        let scope = self.effect(Opcode::Scope, &[])?;
        self.editor.move_blocks(region, self.region(scope, "body")?)
    }

    /// A `cir.cleanup.scope` that is yet to be filled, as its body and its cleanup.
    pub(super) fn cleanup_scope(&mut self, kind: CleanupKind) -> Result<[RegionId; 2]> {
        let new = NewOp::new(Opcode::CleanupScope).with(key::CLEANUP_KIND, kind);
        let scope = self.editor.insert(new)?;
        Ok([self.region(scope, "body")?, self.region(scope, "cleanup")?])
    }

    /// Makes an op the first of a new block, and a block between the two halves for what is thrown.
    /// Gives both, and leaves the cursor at the end of the first half.
    pub(super) fn split_for_throw(&mut self, id: OpId) -> Result<[BlockId; 2]> {
        let first = self.editor.op(id)?.block().expect("it is no item").id;
        let rest = self.editor.split_block(id)?;
        let landing = self.editor.add_block_after(first, &[])?;
        self.editor.at(At::End(first)).map(|_| [rest, landing])
    }
}
