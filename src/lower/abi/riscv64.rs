//! The conventions of RISC-V 64: lp64d, and lp64f and lp64 where float registers are narrow or absent.

use super::features;
use super::passing::{Pass, Passing, Site, coerced};
use super::vocabulary::{Abi, passed_as};
use crate::ir::{Type, TypeId};
use crate::llvm::Ty;

/// The registers that are still free.
struct Registers<'a> {
    abi: Abi<'a>,
    general: usize,
    float: usize,
    /// The bytes of a float register.
    width: u64,
}

pub(super) fn classify(abi: Abi, site: &Site) -> Result<Passing, String> {
    let width = float_width(abi);
    let result = match site.result {
        TypeId::VOID => Pass::Ignore,
        // A result travels as a first argument would, even that of a transparent union.
        ty => {
            let member = passed_as(abi.env, ty)?;
            match (Registers { abi, general: 2, float: 2, width }).take(member)? {
                Pass::Indirect(_) => abi.returned_in_memory(ty)?,
                Pass::Direct(param) if member != ty => coerced(param),
                pass => pass,
            }
        }
    };
    let general = 8 - usize::from(matches!(result, Pass::Indirect(_)));
    let mut free = Registers { abi, general, float: 8, width };
    let mut args = Vec::with_capacity(site.args.len());
    for (index, &ty) in site.args.iter().enumerate() {
        let is_variadic = index >= site.fixed;
        if is_variadic {
            free.width = 0;
        }
        let is_aligned = is_variadic || free.general == 0;
        let pass = free.take(ty)?;
        if is_aligned && pass.count() == 1 && matches!(pass, Pass::Pieces(_)) {
            alignment(abi, ty)?;
        }
        args.push(pass);
    }
    Ok(Passing { result, args, depends_on_features: false })
}

/// Clang picks the widest that the processor has, and assumes none for bare metal.
fn float_width(abi: Abi) -> u64 {
    let has = |feature| features::of_module(abi.env, feature);
    match (has("d"), has("f")) {
        (Some(true), _) => 8,
        (_, Some(false)) => 0,
        (Some(false), _) => 4,
        (None, single) if abi.env.target.is_bare_metal() => single.map_or(0, |_| 4),
        (None, _) => 8,
    }
}

impl Registers<'_> {
    fn take(&mut self, ty: TypeId) -> Result<Pass, String> {
        if let Some(pass) = self.take_floats(ty)? {
            return Ok(pass);
        }
        let pass = in_general_registers(self.abi, ty)?;
        let needed = match pass {
            Pass::Indirect(_) => 1,
            _ => self.abi.layout(ty)?.size.div_ceil(8),
        };
        self.general = self.general.saturating_sub(needed as usize);
        Ok(pass)
    }

    /// A float, or a record of two scalars at most, gets a register for each if all are free.
    fn take_floats(&mut self, ty: TypeId) -> Result<Option<Pass>, String> {
        let abi = self.abi;
        abi.layout(ty)?;
        let Some(flat) = abi.facts(ty).scalars.flat.as_ref().filter(|_| !abi.has_identity(ty))
        else {
            return Ok(None);
        };
        let floats = flat.leaves.iter().filter_map(|(_, leaf)| match leaf {
            Ty::Float(format) => Some(u64::from(format.bits() / 8)),
            _ => None,
        });
        let (float, widest) = (floats.clone().count(), floats.max().unwrap_or(1));
        let general = flat.leaves.len() - float;
        // Clang also splits a record that is only a complex integer.
        let qualifies =
            float > 0 || general == 2 && !matches!(abi.env.context[ty], Type::Complex(_));
        if !qualifies || widest > self.width || float > self.float || general > self.general {
            return Ok(None);
        }
        if flat.is_unsure {
            return abi.unsure_of_bit_fields(ty);
        }
        (self.float, self.general) = (self.float - float, self.general - general);
        if !abi.is_composite(ty) {
            return abi.direct(ty).map(Some);
        }
        // Where a bit-field's declared type covers the float after it, clang carries those bytes in
        // the integer, and what follows them in the float.
        let mut end = 0;
        let pieces = flat.leaves.iter().map(|(offset, leaf)| {
            let start = end.max(*offset);
            end = start + if let Ty::Int(bits) = leaf { u64::from(bits.div_ceil(8)) } else { 0 };
            (start, leaf.clone().into())
        });
        Ok(Some(Pass::Pieces(pieces.collect())))
    }
}

/// How a value travels that gets no float register, as no variadic one does.
pub(super) fn in_general_registers(abi: Abi, ty: TypeId) -> Result<Pass, String> {
    let layout = abi.layout(ty)?;
    let is_scalar = !abi.is_composite(ty) && !matches!(abi.env.context[ty], Type::Vector { .. });
    Ok(match layout.size {
        size if size > 16 || abi.has_identity(ty) => return abi.by_reference(ty),
        _ if is_scalar => return abi.direct(ty),
        0 if abi.is_empty(ty) => Pass::Ignore,
        ..=8 => coerced(Ty::I64),
        _ if layout.align == 16 => coerced(Ty::Int(128)),
        _ => coerced(Ty::array(2, Ty::I64)),
    })
}

/// That of a value on the stack, or among the registers of variadic arguments.
pub(super) fn alignment(abi: Abi, ty: TypeId) -> Result<u64, String> {
    match abi.env.context[ty] {
        _ if abi.layout(ty)?.size != 16 => Ok(8),
        Type::Int { .. } => Ok(16),
        _ => abi.slot_alignment(ty),
    }
}
