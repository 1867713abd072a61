//! Stack slots, and moving CIR values to and from memory.

use super::Builder;
use crate::ir::{AttrRef, Constant, Type, TypeId};
use crate::llvm::{Access, Const, Global, Linking, Op, Param, ParamAttr, Ty, Val};
use crate::lower::{abi, constant};
use crate::support::diag::Result;

impl Access {
    pub fn aligned(align: u64) -> Self {
        Self { align: align.min(1 << 31) as u32, ..Self::default() }
    }
}

impl<'m> Builder<'m> {
    /// A slot that lasts as long as the function.
    pub fn alloca(&mut self, ty: Ty, align: u64) -> Val {
        let (one, slot) = (self.int(Ty::I32, 1), self.body.add_value(Ty::PTR));
        let inst = self.add_inst(Op::Alloca { ty, align }, &[one], Some(slot));
        self.allocas.push(inst);
        slot
    }

    /// The alignment that an object of this type has in the source.
    pub fn alignment(&self, ty: TypeId) -> Result<u64> {
        Ok(self.natural_alignment(ty)?.max(abi::alignment(self.env, ty)))
    }

    /// A scalable vector has no layout, and is only known to be aligned as its lanes are.
    fn natural_alignment(&self, ty: TypeId) -> Result<u64> {
        match self.env.context[ty] {
            Type::ScalableVector { element, .. } => Ok(self.layout(element)?.align),
            _ => Ok(self.layout(ty)?.align),
        }
    }

    pub fn temporary(&mut self, ty: TypeId) -> Result<Val> {
        Ok(self.alloca(self.memory_type(ty)?, self.alignment(ty)?))
    }

    /// A plain access with the type's own alignment.
    pub fn access(&self, ty: TypeId) -> Result<Access> {
        Ok(Access::aligned(self.natural_alignment(ty)?))
    }

    pub fn load_raw(&mut self, ty: Ty, address: Val, access: Access) -> Val {
        self.inst(Op::Load(access), &[address], ty)
    }

    pub fn store_raw(&mut self, value: Val, address: Val, access: Access) {
        self.effect(Op::Store(access), &[value, address]);
    }

    pub fn load_pointer(&mut self, address: Val) -> Val {
        self.load_raw(Ty::PTR, address, Access::aligned(self.env.target.llvm.pointer(0).align))
    }

    pub fn load(&mut self, ty: TypeId, address: Val, access: Access) -> Result<Val> {
        if !self.env.context.types.is_aggregate(ty) {
            let stored = self.env.types.access(ty).map_err(|why| self.unsupported(why))?;
            let (loaded, value_type) = (self.load_raw(stored, address, access), self.ty(ty)?);
            return Ok(self.cast("trunc", loaded, value_type));
        }
        if self.stays_in_place(ty) && self.type_of(address) == Ty::PTR {
            return Ok(address);
        }
        let copy = self.temporary(ty)?;
        self.copy(
            ty,
            (copy, self.layout(ty)?.align),
            (address, access.align.into()),
            access.volatile,
        )?;
        Ok(copy)
    }

    pub fn store(&mut self, ty: TypeId, value: Val, address: Val, access: Access) -> Result<()> {
        if !self.env.context.types.is_aggregate(ty) {
            let stored = self.env.types.access(ty).map_err(|why| self.unsupported(why))?;
            let value = self.cast(if self.is_signed(ty) { "sext" } else { "zext" }, value, stored);
            self.store_raw(value, address, access);
        } else if value != address {
            self.copy(
                ty,
                (address, access.align.into()),
                (value, self.layout(ty)?.align),
                access.volatile,
            )?;
        }
        Ok(())
    }

    /// A private copy of a record or array. Any other value is its own copy.
    pub fn duplicate(&mut self, ty: TypeId, value: Val) -> Result<Val> {
        match self.env.context.types.is_aggregate(ty) {
            true => self.load(ty, value, self.access(ty)?),
            false => Ok(value),
        }
    }

    /// Each address comes with its alignment.
    pub fn copy(
        &mut self,
        ty: TypeId,
        to: (Val, u64),
        from: (Val, u64),
        volatile: bool,
    ) -> Result<()> {
        let size = self.layout(ty)?.size;
        let size = self.size(size);
        self.transfer("llvm.memcpy", to, from, size, volatile);
        Ok(())
    }

    /// `llvm.memcpy`, `llvm.memmove` or, with a byte in the place of `from`, `llvm.memset`.
    pub fn transfer(
        &mut self,
        intrinsic: &str,
        to: (Val, u64),
        from: (Val, u64),
        size: Val,
        volatile: bool,
    ) {
        let volatile = self.int(Ty::I1, volatile);
        let params = [to, from, (size, 1), (volatile, 1)].map(|(value, align)| Param {
            ty: self.type_of(value),
            attrs: (align > 1).then_some(ParamAttr::Number("align", align)).into_iter().collect(),
        });
        let is_overloaded =
            |(index, param): &(usize, &Param)| *index != 1 || matches!(param.ty, Ty::Ptr(_));
        let overloads: smallvec::SmallVec<[_; 3]> = params[..3]
            .iter()
            .enumerate()
            .filter(is_overloaded)
            .map(|it| it.1.ty.clone())
            .collect();
        self.intrinsic_with(
            intrinsic,
            &overloads,
            params.into(),
            &[to.0, from.0, size, volatile],
            Ty::Void,
        );
    }

    /// Stores a constant record or array.
    pub fn initialise(
        &mut self,
        address: Val,
        align: u64,
        value: AttrRef<'m>,
        ty: TypeId,
        volatile: bool,
    ) -> Result<()> {
        let layout = self.layout(ty)?;
        match value.constant() {
            Some((Constant::Undef | Constant::Poison, _)) => {}
            Some((Constant::Zero, _)) => {
                let (zero, size) = (self.int(Ty::I8, 0), self.size(layout.size));
                self.transfer("llvm.memset", (address, align), (zero, 1), size, volatile);
            }
            _ => {
                let source = self.constant_in_memory(value, ty)?;
                self.copy(ty, (address, align), (source, layout.align), volatile)?;
            }
        }
        Ok(())
    }

    /// The address of a private global that holds the constant.
    pub(super) fn constant_in_memory(&mut self, value: AttrRef<'m>, ty: TypeId) -> Result<Val> {
        if let Some(address) = self.frame.constants.get(&value.id) {
            return Ok(*address);
        }
        let initializer =
            constant::in_memory(self.env, value).map_err(|why| self.unsupported(why))?;
        let name = self
            .shared
            .fresh_symbol(&format!("const.{}", self.definitions.globals.len()), self.item);
        let align = Some(self.alignment(ty)?);
        self.definitions.globals.push(Global {
            name: name.clone(),
            linking: Linking {
                linkage: Some("private"),
                unnamed_addr: true,
                align,
                ..Linking::default()
            },
            ty: initializer.ty.clone(),
            initializer: Some(initializer),
            constant: true,
            thread_local: None,
            address_space: 0,
        });
        let address = self.constant(Const::address(name));
        self.frame.constants.insert(value.id, address);
        Ok(address)
    }
}
