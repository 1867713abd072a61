//! Both sides of a call: moves arguments and results as the target's ABI has classified them.

mod attributes;
mod convention;
mod frame;
mod objects;
mod users;

use std::sync::Arc;

use smallvec::SmallVec;

pub use self::convention::{Convention, Conventions};
pub use self::frame::Frame;
use super::{Builder, Lowering};
use crate::flow::{Cleanups, Destination, Unwinding};
use crate::ir::{OpRef, TypeId, ValueId};
use crate::llvm::{Access, Call, FunctionAttr, Label, Op, Param, ParamAttr, Prototype, Ty, Val};
use crate::lower::abi::{self, Pass};
use crate::support::diag::Result;

pub struct CallSite<'c> {
    pub callee: Val,
    pub convention: &'c Convention,
    pub attrs: Vec<FunctionAttr>,
    pub unwind: Unwind,
    /// The CIR value that the call defines, so that an object can be made where it will be stored.
    pub result: Option<ValueId>,
}

#[derive(Clone, Copy)]
pub enum Unwind {
    Never,
    /// To the guards around the call, if there are any.
    Outward,
    To(Label),
}

impl<'m> Lowering<'m> {
    /// How a function of the module is called.
    pub fn convention(&self, function: OpRef<'m>) -> Result<&Arc<Convention>, String> {
        let classify = || self.conventions.of(&self.env, function);
        self.known(function).convention.get_or_init(classify).as_ref().map_err(String::clone)
    }
}

impl<'m> Builder<'m> {
    /// Gives the function its parameters, and answers with their CIR values.
    pub fn enter(&mut self, convention: Arc<Convention>) -> Result<SmallVec<[Val; 8]>> {
        let entry = self.body.order[0];
        let params: SmallVec<[Val; 8]> = convention
            .prototype
            .params
            .iter()
            .map(|it| self.add_argument(entry, it.ty.clone()))
            .collect();
        let mut params = params.into_iter();
        if let Pass::Indirect(_) = convention.passing.result {
            self.frame.result = params.next();
        }
        let mut arguments = SmallVec::new();
        for (pass, &ty) in convention.passing.args.iter().zip(&convention.signature.params) {
            let pieces: SmallVec<[Val; 2]> = params.by_ref().take(pass.count()).collect();
            let mut argument = self.receive(pass, ty, &pieces)?;
            if self.env.context.types.is_aggregate(ty) {
                // A record's value has its members' alignment, which `#pragma pack` may not give it.
                let access = self.access_through(pass, ty)?;
                if access.align < self.access(ty)?.align {
                    argument = self.load(ty, argument, access)?;
                }
            }
            arguments.push(argument);
        }
        self.place_objects(&convention, &arguments);
        self.frame.convention = Some(convention);
        Ok(arguments)
    }

    /// A CIR value from what the ABI delivered.
    fn receive(&mut self, pass: &Pass, ty: TypeId, delivered: &[Val]) -> Result<Val> {
        let memory = match pass {
            Pass::Direct(_) => return Ok(delivered[0]),
            Pass::Indirect(_) => delivered[0],
            Pass::Ignore => self.temporary(ty)?,
            Pass::Pieces(pieces) => {
                let (memory, align) = self.room_for(ty, pieces)?;
                for (&(offset, _), &piece) in pieces.iter().zip(delivered) {
                    let address = self.offset(memory, offset);
                    self.store_raw(piece, address, piece_access(align, offset));
                }
                memory
            }
        };
        if self.env.context.types.is_aggregate(ty) {
            Ok(memory)
        } else {
            self.load(ty, memory, self.access_through(pass, ty)?)
        }
    }

    /// Adds what the ABI passes for a CIR value to `out`.
    fn send(
        &mut self,
        pass: &Pass,
        ty: TypeId,
        value: Val,
        out: &mut SmallVec<[Val; 8]>,
    ) -> Result<()> {
        match pass {
            Pass::Ignore => {}
            Pass::Direct(_) => out.push(value),
            Pass::Indirect(pointer) => {
                let by_value =
                    pointer.attrs.iter().any(|attr| matches!(attr, ParamAttr::Typed("byval", _)));
                let (align, natural) = (alignment_of(pointer), self.layout(ty)?.align);
                let is_aggregate = self.env.context.types.is_aggregate(ty);
                if abi::has_identity(self.env, ty) || by_value && is_aggregate && align <= natural {
                    out.push(value);
                } else {
                    let copy = match by_value {
                        true => self.alloca(self.memory_type(ty)?, self.alignment(ty)?.max(align)),
                        false => self.temporary_to_lend(ty, align)?,
                    };
                    self.store(ty, value, copy, self.access(ty)?)?;
                    out.push(copy);
                }
            }
            Pass::Pieces(pieces) => {
                let (memory, align) = self.room_for(ty, pieces)?;
                self.store(ty, value, memory, self.access(ty)?)?;
                for (offset, piece) in pieces {
                    let address = self.offset(memory, *offset);
                    out.push(self.load_raw(
                        piece.ty.clone(),
                        address,
                        piece_access(align, *offset),
                    ));
                }
            }
        }
        Ok(())
    }

    /// A temporary that holds both the value and its pieces, which may reach past its end.
    fn room_for(&mut self, ty: TypeId, pieces: &[(u64, Param)]) -> Result<(Val, u64)> {
        let (size, align) = (self.layout(ty)?.size, self.alignment(ty)?.max(8));
        let end =
            pieces.iter().map(|(offset, piece)| offset + piece_size(&piece.ty)).max().unwrap_or(0);
        let room = if end <= size { self.memory_type(ty)? } else { Ty::array(end, Ty::I8) };
        Ok((self.alloca(room, align), align))
    }

    /// `None` if the call gives nothing.
    pub fn call(&mut self, site: CallSite<'_>, arguments: &[Val]) -> Result<Option<Val>> {
        let Convention { signature, passing, called: prototype, extra_params, .. } =
            site.convention;
        let mut passed = SmallVec::new();
        if let Pass::Indirect(_) = passing.result {
            passed.push(self.result_memory(signature.result, site.result)?);
        }
        for ((pass, ty), argument) in passing.args.iter().zip(&signature.params).zip(arguments) {
            self.send(pass, *ty, *argument, &mut passed)?;
        }
        let extra_params = extra_params.clone();
        let call = Call { extra_params, ..Call::new(prototype.clone(), site.attrs) };
        let returned = self.invoke(site.callee, call, &passed, site.unwind)?;
        let delivered: SmallVec<[Val; 2]> = match (&passing.result, passing.result.count()) {
            _ if signature.result == TypeId::VOID => return Ok(None),
            (Pass::Indirect(_), _) => passed[..1].into(),
            (_, 1) => [returned].into_iter().collect(),
            (_, count) => (0..count as u32).map(|index| self.extract(returned, index)).collect(),
        };
        self.receive(&passing.result, signature.result, &delivered).map(Some)
    }

    /// A call that takes the place of the function's frame, and returns what the callee returns.
    pub fn tail_call(&mut self, site: CallSite<'_>, arguments: &[Val]) -> Result<()> {
        let Convention { signature, passing, called: prototype, .. } = site.convention;
        let own = self.frame.convention.as_ref().map(|it| &it.prototype);
        let in_memory = |pass: &Pass| matches!(pass, Pass::Indirect(_));
        let obstacle = match site.unwind {
            _ if self.flow.has_pending_cleanups() => Some("a cleanup must run after it"),
            Unwind::To(_) => Some("it has a block to unwind to"),
            Unwind::Outward if self.flow.is_guarded() => Some("a handler or cleanup encloses it"),
            _ if prototype.variadic => Some("the callee is variadic"),
            _ if passing.args.iter().any(in_memory) => Some("it passes an argument in memory"),
            _ if !own.is_some_and(|own| are_passed_alike(own, prototype)) => {
                Some("the callee's signature is not the caller's")
            }
            _ => None,
        };
        if let Some(obstacle) = obstacle {
            return Err(self.unsupported(format!("it is `musttail`, but {obstacle}")));
        }
        // LLVM makes no tail call unless the callee extends its result as the caller must.
        let result = own.map_or(&prototype.result, |own| &own.result).clone();
        let mut passed: SmallVec<_> =
            self.frame.result.filter(|_| in_memory(&passing.result)).into_iter().collect();
        for ((pass, ty), argument) in passing.args.iter().zip(&signature.params).zip(arguments) {
            self.send(pass, *ty, *argument, &mut passed)?;
        }
        let called = Arc::new(Prototype { result, ..Prototype::clone(prototype) });
        let call = Call { must_tail: true, ..Call::new(called, site.attrs) };
        let returned = self.emit_call(site.callee, call, &passed);
        let returned = (prototype.result.ty != Ty::Void).then_some(returned);
        self.terminate(Op::Ret, returned.as_slice());
        Ok(())
    }

    /// A call that becomes an `invoke` where it may unwind to something in this function.
    pub fn invoke(
        &mut self,
        callee: Val,
        mut call: Call,
        arguments: &[Val],
        unwind: Unwind,
    ) -> Result<Val> {
        let pad = match unwind {
            Unwind::Never => None,
            Unwind::Outward => self.current_pad()?,
            Unwind::To(pad) => Some(pad),
        };
        call.unwind = pad.map(|pad| (self.new_block(), pad));
        Ok(self.emit_call(callee, call, arguments))
    }

    /// A temporary that the callee uses, and of which it may assume more than the module shows.
    fn temporary_to_lend(&mut self, ty: TypeId, at_least: u64) -> Result<Val> {
        let align = self.alignment(ty)?.max(abi::alignment_to_lend(self.env, ty));
        Ok(self.alloca(self.memory_type(ty)?, align.max(at_least)))
    }

    /// An access to a value in memory, with no more alignment than the caller's memory has.
    fn access_through(&self, pass: &Pass, ty: TypeId) -> Result<Access> {
        let natural = self.layout(ty)?.align;
        Ok(Access::aligned(match pass {
            Pass::Indirect(pointer) => {
                let pointer = abi::as_received(self.env, ty, pointer.clone());
                natural.min(alignment_of(&pointer))
            }
            _ => natural,
        }))
    }

    /// Returns, after any pending cleanups.
    pub fn ret(&mut self, value: Option<Val>) -> Result<()> {
        let convention = self.frame.convention.clone();
        let result = convention.as_ref().map(|it| (&it.passing.result, it.signature.result));
        let waits = self.flow.has_pending_cleanups();
        let mut returned = SmallVec::new();
        match (value, result) {
            (Some(value), Some((pass, ty))) if waits || matches!(pass, Pass::Indirect(_)) => {
                let slot = self.frame.result.map_or_else(|| self.temporary(ty), Ok)?;
                self.frame.result = Some(slot);
                self.store(ty, value, slot, self.access_through(pass, ty)?)?;
            }
            (Some(value), Some((pass, ty))) => self.send(pass, ty, value, &mut returned)?,
            (None, Some((_, ty))) if ty != TypeId::VOID => self.terminate(Op::Unreachable, &[]),
            _ => {}
        }
        if waits {
            let exit = self.frame.exit.unwrap_or_else(|| self.new_block());
            self.frame.exit = Some(exit);
            self.jump(Destination::outermost(exit));
        } else if returned.len() > 1 {
            let tuple = self.tuple(&returned);
            self.terminate(Op::Ret, &[tuple]);
        } else {
            self.terminate(Op::Ret, &returned);
        }
        Ok(())
    }

    /// Builds the block that returns go to after their cleanups.
    pub(super) fn finish_return(&mut self) -> Result<()> {
        let Some(exit) = self.frame.exit else { return Ok(()) };
        self.start(exit);
        let ty = self.frame.convention.as_ref().map_or(TypeId::VOID, |it| it.signature.result);
        let value = match self.frame.result {
            Some(slot) if !self.env.context.types.is_aggregate(ty) => {
                Some(self.load(ty, slot, self.access(ty)?)?)
            }
            slot => slot,
        };
        self.ret(value)
    }
}

impl Pass {
    /// How many LLVM values it travels as.
    pub fn count(&self) -> usize {
        match self {
            Self::Ignore => 0,
            Self::Direct(_) | Self::Indirect(_) => 1,
            Self::Pieces(pieces) => pieces.len(),
        }
    }
}

fn are_passed_alike(a: &Prototype, b: &Prototype) -> bool {
    let alike = |(a, b): (&Param, &Param)| {
        let binds = |it: &&ParamAttr| attributes::says_where(it);
        a.ty == b.ty && a.attrs.iter().filter(binds).eq(b.attrs.iter().filter(binds))
    };
    (a.variadic, a.params.len(), &a.result.ty) == (b.variadic, b.params.len(), &b.result.ty)
        && a.params.iter().zip(&b.params).all(alike)
}

fn alignment_of(pointer: &Param) -> u64 {
    let stated = pointer.attrs.iter().find_map(|attr| match attr {
        ParamAttr::Number("align", align) => Some(*align),
        _ => None,
    });
    stated.unwrap_or(1)
}

fn piece_access(align: u64, offset: u64) -> Access {
    Access::aligned(1 << (align | offset).trailing_zeros())
}

/// At least the bytes that a load or store of a register's worth touches.
fn piece_size(ty: &Ty) -> u64 {
    match ty {
        Ty::Int(bits) => u64::from(bits.div_ceil(8)),
        Ty::Float(format) => u64::from(format.bits() / 8),
        Ty::Array(parts) | Ty::Vector(parts) => parts.0 * piece_size(&parts.1),
        Ty::Literal(body) => {
            body.fields.iter().map(|field| piece_size(field).next_multiple_of(16)).sum()
        }
        _ => 8,
    }
}
