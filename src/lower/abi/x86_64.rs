//! The x86-64 System V ABI.

use super::eightbytes::{Class, Classes, Eightbytes, IN_MEMORY, ONE_VECTOR};
use super::passing::{Pass, Passing, Site, coerced};
use super::vocabulary::Abi;
use super::{features, lowered};
use crate::analysis::lowered::{is_float_carrier, register_pair};
use crate::ir::{AttrRef, FloatFormat, Type, TypeId};
use crate::llvm::Ty;

/// Hands out the registers and the stack, one argument after another.
struct Places<'a> {
    abi: Abi<'a>,
    general: usize,
    vector: usize,
    /// The bytes of stack that are taken if each record has its least possible alignment, and its most.
    stack: [u64; 2],
    /// The bytes of a vector register.
    width: u64,
    /// Short float vectors stand for records' registers.
    is_lowered: bool,
}

pub(super) fn classify(abi: Abi, site: &Site) -> Result<Passing, String> {
    let env = abi.env;
    let types = || site.args.iter().copied().chain([site.result]);
    let size = |ty| env.layouts.of(ty).map_or(0, |layout| layout.size);
    let depends_on_features = types().any(|ty| {
        size(ty) > Eightbytes::SIZE
            && (abi.facts(ty).eightbytes.wide || matches!(env.context[ty], Type::Vector { .. }))
    });
    let width_of = |function: Option<_>| {
        features::vector_width(env, function.filter(|_| depends_on_features)?)
    };
    let (mut callers, mut places) = (width_of(site.caller), Places::new(abi));
    places.is_lowered = lowered::is_lowered(env, site, depends_on_features)?;
    if depends_on_features {
        match features::common_vector_width(env) {
            Some(common) => places.width = width_of(site.callee).or(callers).unwrap_or(common),
            // Clang would have put the vector in memory, had it no register for it.
            None if places.is_lowered => (places.width, callers) = (features::AVX_512, None),
            None => {}
        }
    }

    let (result, width) = (places.result(site.result)?, places.width);
    let mut args = Vec::with_capacity(site.args.len());
    for (index, &ty) in site.args.iter().enumerate() {
        if index == site.fixed {
            places.width = features::SSE;
        }
        let stated = site.stated.get(index + 1).copied().flatten();
        args.push(places.argument(ty, stated)?);
    }

    let is_split_otherwise = |(ty, pass): &(TypeId, &Pass)| {
        is_wide(pass) && callers.is_some_and(|it| it.min(size(*ty)) != width.min(size(*ty)))
    };
    if let Some((ty, _)) = types().zip(args.iter().chain([&result])).find(is_split_otherwise) {
        return Err(format!(
            "the caller's and the callee's target features give them different registers for \
             `{}`; give both the same AVX features",
            env.context.show(ty)
        ));
    }
    Ok(Passing { result, args, depends_on_features })
}

/// How a variadic argument travels while every register is free.
pub(super) fn variadic_argument(abi: Abi, ty: TypeId) -> Result<Pass, String> {
    Places::new(abi).argument(ty, None)
}

/// Whether a value travels as a vector that needs AVX to fit one register.
pub(super) fn is_wide(pass: &Pass) -> bool {
    let ty = match pass {
        Pass::Direct(param) => &param.ty,
        Pass::Pieces(pieces) => &pieces[0].1.ty,
        Pass::Ignore | Pass::Indirect(_) => return false,
    };
    let Ty::Vector(vector) = ty else { return false };
    let lane = match vector.1 {
        Ty::Int(bits) => bits,
        Ty::Float(format) => format.bits(),
        _ => 64,
    };
    vector.0 * u64::from(lane) > 8 * features::SSE
}

/// The class of a scalar that LLVM places by itself, in a register or on the stack.
fn simple_class(abi: Abi, ty: TypeId) -> Option<Class> {
    match abi.env.context[ty] {
        Type::Int { bits: 65.., .. } | Type::Vector { .. } => None,
        Type::Float(FloatFormat::X87) | Type::LongDouble(FloatFormat::X87) => Some(Class::X87),
        Type::Float(_) | Type::LongDouble(_) => Some(Class::Sse),
        _ => (!abi.is_composite(ty)).then_some(Class::Integer),
    }
}

impl<'a> Places<'a> {
    fn new(abi: Abi<'a>) -> Self {
        Self { abi, general: 6, vector: 8, stack: [0; 2], width: features::SSE, is_lowered: false }
    }

    /// An argument gets all the registers that it needs, or none.
    fn take(&mut self, classes: Classes) -> bool {
        let count = |class| classes.iter().filter(|it| **it == class).count();
        let (general, vector) = (count(Class::Integer), count(Class::Sse));
        let fits = count(Class::Memory) + count(Class::X87) == 0
            && general <= self.general
            && vector <= self.vector;
        if fits {
            self.general -= general;
            self.vector -= vector;
        }
        fits
    }

    /// Takes room on the stack. `false` if its place depends on which alignment is the true one.
    fn push(&mut self, size: u64, aligns: [u64; 2]) -> bool {
        let starts = [0, 1].map(|end| self.stack[end].next_multiple_of(aligns[end]));
        self.stack = starts.map(|start| start + size.next_multiple_of(8));
        starts[0] == starts[1]
    }

    /// One register of the class, or else a slot on the stack.
    fn take_one(&mut self, class: Class, size: u64) {
        if !self.take([class, Class::None]) {
            self.push(size, [size.max(8); 2]);
        }
    }

    fn fits_avx(&self, ty: TypeId, size: u64) -> bool {
        self.abi.facts(ty).eightbytes.wide && size <= self.width
    }

    fn result(&mut self, ty: TypeId) -> Result<Pass, String> {
        let (abi, env) = (self.abi, self.abi.env);
        if ty == TypeId::VOID {
            return Ok(Pass::Ignore);
        }
        if simple_class(abi, ty).is_some() || self.is_lowered && is_float_carrier(env.context, ty) {
            return abi.direct(ty);
        }
        if let Some(pair) = register_pair(env.context, env.layouts, ty).filter(|_| self.is_lowered)
        {
            let piece = |(offset, ty)| Ok((offset, env.types.value(ty)?.into()));
            return pair.into_iter().map(piece).collect::<Result<_, _>>().map(Pass::Pieces);
        }
        let types = &env.context.types;
        let (size, facts) = (abi.layout(ty)?.size, abi.facts(ty));
        let in_memory = abi.has_identity(ty) || facts.eightbytes.classes[0] == IN_MEMORY;
        match types[ty] {
            Type::Complex(part) if types.float_format(part) == Some(FloatFormat::X87) => {
                abi.direct(ty)
            }
            Type::Vector { .. } if in_memory => abi.direct(ty),
            _ if !abi.has_identity(ty) && self.fits_avx(ty, size) => in_avx_register(abi, ty, size),
            _ if in_memory => {
                self.general -= 1;
                abi.returned_in_memory(ty)
            }
            _ => in_registers(abi, ty, size),
        }
    }

    fn argument(&mut self, ty: TypeId, stated: Option<AttrRef>) -> Result<Pass, String> {
        let (abi, env) = (self.abi, self.abi.env);
        if let Some(class) = simple_class(abi, ty) {
            let attr = |key| stated.and_then(|attrs| attrs.entry(key));
            let size = |ty| env.layouts.of(ty).map_or(8, |layout| layout.size);
            if let Some(copied) = attr("llvm.byval").and_then(AttrRef::ty) {
                let natural = env.layouts.of(copied).map_or(8, |layout| layout.align);
                let align = attr("llvm.align").and_then(AttrRef::unsigned).unwrap_or(natural);
                self.push(size(copied).min(1 << 32), [align.clamp(8, 1 << 32); 2]);
            } else if attr("llvm.nest").is_none() {
                self.take_one(class, size(ty));
            }
            return abi.direct(ty);
        }
        let (layout, facts) = (abi.layout(ty)?, abi.facts(ty));
        if abi.has_identity(ty) {
            self.take_one(Class::Integer, 8);
            return abi.by_reference(ty);
        }
        if self.is_lowered && is_float_carrier(env.context, ty) && self.take(ONE_VECTOR) {
            return abi.direct(ty);
        }
        let fits_avx = self.fits_avx(ty, layout.size);
        if fits_avx && self.take(ONE_VECTOR) {
            return in_avx_register(abi, ty, layout.size);
        }
        if self.take(facts.eightbytes.classes[0]) {
            return in_registers(abi, ty, layout.size);
        }
        let aligns = facts.alignment.of_slot();
        if !self.push(layout.size, aligns) {
            return abi.unsure_of_alignment(ty);
        }
        match env.context[ty] {
            Type::Int { bits: 128, bit_precise: false, .. } => abi.direct(ty),
            Type::Vector { .. } if fits_avx || is_full_vector(abi, ty, layout.size) => {
                abi.direct(ty)
            }
            // With no register left to land in, an integer takes the same stack slot.
            _ if self.general == 0 && (1..=8).contains(&layout.size) && layout.align <= 8 => {
                Ok(coerced(Ty::Int(layout.size as u32 * 8)))
            }
            _ => abi.on_stack(ty, aligns[1]),
        }
    }
}

fn in_avx_register(abi: Abi, ty: TypeId, size: u64) -> Result<Pass, String> {
    match abi.env.context[ty] {
        Type::Vector { .. } => abi.direct(ty),
        _ => Ok(coerced(Ty::vector(size / 8, Ty::Float(FloatFormat::Double)))),
    }
}

/// Whether LLVM gives this vector one whole register.
fn is_full_vector(abi: Abi, ty: TypeId, size: u64) -> bool {
    let types = &abi.env.context.types;
    size == 16 && types.int_bits(types.lane(ty)) != Some(128)
}

fn in_registers(abi: Abi, ty: TypeId, size: u64) -> Result<Pass, String> {
    match abi.env.context[ty] {
        Type::Int { .. } => abi.direct(ty),
        Type::Vector { .. } if is_full_vector(abi, ty, size) => abi.direct(ty),
        _ => {
            let pieces = abi.facts(ty).eightbytes.pieces(size);
            Ok(if pieces.is_empty() { Pass::Ignore } else { Pass::Pieces(pieces) })
        }
    }
}
