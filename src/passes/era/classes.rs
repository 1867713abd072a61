//! Rewrites the ops of vtables, and `delete[]`.

use super::mover::Mover;
use crate::dialect::key;
use crate::dialect::rows::array::DeleteParams;
use crate::dialect::rows::class::{address_point, points_to_pointer};
use crate::ir::{Era, NewOp, OpId, OpRef, Opcode, Type, TypeId};
use crate::support::diag::Result;

const ANY: TypeId = TypeId::VOID_POINTER;

impl Mover<'_, '_> {
    pub(super) fn rewrite_class(&mut self, id: OpId) -> Result<bool> {
        let (op, context) = (self.editor.op(id)?, self.editor.context());
        let (operands, ty) = (self.operands(id)?, self.result_type(id)?);
        let value = match op.opcode() {
            Opcode::DeleteArray => return self.complete_delete(id),
            Opcode::VtableGetVirtualFnAddr => return self.fuse_with_loads(id),
            Opcode::VtableGetVirtualFn => {
                let slot = op.get(key::SLOT).expect("required");
                let slot = NewOp::new(Opcode::VtableGetVirtualFnAddr).with(key::SLOT, slot);
                let slot = self.typed(slot, &operands, self.pointer_to(ty)?)?;
                self.value(Opcode::Load, &[slot])?
            }
            Opcode::VtableGetOffset | Opcode::VtableGetEntry => {
                let slot = self.step_by(operands[0], ANY, op.get(key::SLOT).expect("required"))?;
                self.load_as(slot, ty)?
            }
            Opcode::VtableGetVirtualFnByOffset => {
                let table = self.step_by(operands[0], TypeId::U8, 0)?;
                let slot = self.value(Opcode::PtrStride, &[table, operands[1]])?;
                self.load_as(slot, ty)?
            }
            Opcode::VtableGetTypeInfo => {
                let gives_slot = points_to_pointer(op);
                let slot = self.step_by(operands[0], ANY, -1)?;
                if gives_slot { slot } else { self.value(Opcode::Load, &[slot])? }
            }
            Opcode::VtableAddressPoint if operands.is_empty() => {
                let point = NewOp::new(Opcode::VtableAddressPoint).properties(op.properties());
                self.typed(point, &[], context.make_type(Type::VPtr)?)?
            }
            Opcode::VtableAddressPoint => {
                let (_, entry) = address_point(op).expect("verified");
                let slot = context.types.pointee(op.operand("table").ty).expect("verified");
                self.step_by(operands[0], slot, entry)?
            }
            _ => return Ok(false),
        };
        let value = self.convert(value, ty)?;
        self.replace(id, &[value])
    }

    /// With no count before the array, `delete[]` is a call. The newest era's op states an alignment.
    fn complete_delete(&mut self, id: OpId) -> Result<bool> {
        let op = self.editor.op(id)?;
        let takes = DeleteParams::of(op);
        let is_plain = !(takes.size || takes.is_unusual || op.has(key::ELEMENT_DTOR));
        if is_plain && takes.alignment.is_none() {
            let name = op.get(key::DELETE_FN).expect("verified").to_owned();
            let signature = self.module.symbol(&name).and_then(OpRef::signature);
            let Some(&[param]) = signature.map(|it| &*it.params) else { return Ok(false) };
            let address = self.convert(self.operands(id)?[0], param)?;
            let result = signature.map(|it| it.result).filter(|it| *it != TypeId::VOID);
            let call = NewOp::new(Opcode::Call).with(key::CALLEE, &name).operands([address]);
            self.editor.insert(call.results(result))?;
            return self.replace(id, &[]);
        }
        let align = takes.alignment.filter(|it| *it > 1).or_else(|| self.element_alignment(op));
        let is_wanted = self.step.to == Era::Latest && !op.has(key::ELEMENT_ALIGN);
        let Some(align) = align.filter(|_| is_wanted) else { return Ok(false) };
        self.editor.set(id, key::ELEMENT_ALIGN, align).map(|()| true)
    }

    /// The newest era has an op for what a slot holds, and none for its address.
    fn fuse_with_loads(&mut self, id: OpId) -> Result<bool> {
        let op = self.editor.op(id)?;
        let (table, slot) = (op.operand("vptr").id, op.get(key::SLOT).expect("required"));
        let is_plain = |user: &OpRef<'_>| {
            let pointee = op.context.types.pointee(op.context.types.pointee(op.result().ty)?)?;
            let is_bare =
                user.stored().all(|(_, it)| it.key.is_hint() || it.key == key::ALIGNMENT.any());
            op.context.types.signature(pointee).filter(|_| user.is(Opcode::Load) && is_bare)
        };
        let users = op.result().uses().map(|it| it.op);
        let mut loads: Vec<_> = users.filter(|it| is_plain(it).is_some()).map(OpRef::id).collect();
        let has_others = loads.len() < op.result().uses().len();
        loads.sort_unstable();
        for load in loads {
            self.before(load)?;
            let function = NewOp::new(Opcode::VtableGetVirtualFn).with(key::SLOT, slot);
            let function = self.typed(function, &[table], self.result_type(load)?)?;
            self.replace(load, &[function])?;
        }
        if !has_others {
            return self.editor.erase(id).map(|()| true);
        }
        self.before(id)?;
        let address = self.step_by(table, ANY, slot)?;
        let address = self.convert(address, self.result_type(id)?)?;
        self.replace(id, &[address])
    }
}
