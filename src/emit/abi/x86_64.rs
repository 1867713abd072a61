//! The x86-64 System V ABI, without AVX.

use super::{Abi, Pass, Passing, coerced};
use crate::emit::Env;
use crate::ir::{FloatFormat, Type, TypeId};
use crate::layout::Os;
use crate::llvm::{Param, Ty};

/// Where eight bytes of a value go.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    None,
    Integer,
    Sse,
    /// The upper half of the same vector register.
    SseUp,
    X87,
    X87Up,
    Memory,
}

type Classes = [Class; 2];

const IN_MEMORY: Classes = [Class::Memory; 2];

impl Class {
    fn merged(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::None, only) | (only, Self::None) => only,
            (Self::Memory, _) | (_, Self::Memory) => Self::Memory,
            (Self::Integer, _) | (_, Self::Integer) => Self::Integer,
            (Self::X87 | Self::X87Up, _) | (_, Self::X87 | Self::X87Up) => Self::Memory,
            _ => Self::Sse,
        }
    }
}

/// How a type classifies, and what its bytes hold, as masks with a bit for each.
#[derive(Clone)]
pub struct Eightbytes {
    /// By the offset at which the type lies in the value that is passed.
    classes: [Classes; Self::SIZE as usize],
    data: u16,
    pointers: u16,
    floats: u16,
}

impl Default for Eightbytes {
    fn default() -> Self {
        Self { classes: [IN_MEMORY; _], ..Self::blank() }
    }
}

impl Eightbytes {
    /// Anything larger goes in memory.
    pub const SIZE: u64 = 16;

    pub fn blank() -> Self {
        Self { classes: [[Class::None; 2]; _], data: 0, pointers: 0, floats: 0 }
    }

    pub fn scalar(env: &Env, ty: TypeId, size: u64) -> Self {
        if size > Self::SIZE {
            return Self::default();
        }
        let types = &env.context.types;
        let (low, high) = match types[ty] {
            Type::Vector { element, .. } => match size {
                ..8 => (Class::Integer, Class::Integer),
                // These two follow GCC and old versions of clang rather than the document.
                8 if types.float_format(element) == Some(FloatFormat::Double) => {
                    return Self::default();
                }
                8 if types.int_bits(element) == Some(64) && env.target.os == Os::Darwin => {
                    (Class::Integer, Class::Integer)
                }
                _ => (Class::Sse, Class::SseUp),
            },
            _ => match types.float_format(ty) {
                Some(FloatFormat::X87) => (Class::X87, Class::X87Up),
                Some(_) => (Class::Sse, Class::SseUp),
                None => (Class::Integer, Class::Integer),
            },
        };
        let data = ((1u32 << size) - 1) as u16;
        Self {
            classes: std::array::from_fn(|at| match at as u64 {
                8.. => [Class::None, low],
                at if at + size > 8 => [low, high],
                _ => [low, Class::None],
            }),
            data,
            pointers: if matches!(types[ty], Type::Pointer { .. }) { data } else { 0 },
            floats: if types[ty] == Type::Float(FloatFormat::Single) { data } else { 0 },
        }
    }

    /// `length` of this type in a row, which take `size` bytes.
    pub fn repeated(&self, length: u64, size: u64) -> Self {
        if size > Self::SIZE {
            return Self::default();
        }
        let mut all = Self::blank();
        for index in 0..length.min(size) {
            all.merge(self, index * (size / length), 1);
            all.carry(self, index * (size / length));
        }
        all
    }

    /// Takes in the classes of a member, which forces memory wherever it would be misaligned.
    pub fn merge(&mut self, member: &Self, offset: u64, align: u64) {
        for (classes, at) in self.classes.iter_mut().zip(offset..) {
            let own = match member.classes.get(at as usize) {
                _ if !at.is_multiple_of(align) => IN_MEMORY,
                Some(own) => *own,
                None => continue,
            };
            *classes = [classes[0].merged(own[0]), classes[1].merged(own[1])];
        }
    }

    /// Takes in the bytes of a member.
    pub fn carry(&mut self, member: &Self, offset: u64) {
        let moved = |mask: u16| mask.unbounded_shl(offset as u32);
        self.data |= moved(member.data);
        self.pointers |= moved(member.pointers);
        self.floats |= moved(member.floats);
    }

    /// The ABI's clean-up after the last member of a record.
    pub fn finished(mut self, env: &Env, size: u64, flexible: bool) -> Self {
        if size > Self::SIZE || flexible {
            return Self::default();
        }
        for classes in &mut self.classes {
            *classes = match *classes {
                [Class::Memory, _] | [_, Class::Memory] => IN_MEMORY,
                [Class::X87, Class::X87Up] | [Class::Sse, Class::SseUp] => continue,
                [_, Class::X87Up] if env.target.os != Os::Darwin => IN_MEMORY,
                [low, Class::SseUp | Class::X87Up] => [low, Class::Sse],
                _ => continue,
            };
        }
        self
    }

    /// For each register that an argument of `size` bytes asks for: whether it is a vector
    /// register, and the offset and size of what it holds.
    pub fn registers(&self, size: u64) -> Vec<(bool, u64, u64)> {
        let classes = self.classes[0];
        let width = if classes[1] == Class::SseUp { 16 } else { 8 };
        (classes.into_iter().zip([0, 8]))
            .filter(|(class, _)| matches!(class, Class::Integer | Class::Sse))
            .filter(|_| classes[0] != Class::X87)
            .map(|(class, offset)| (class == Class::Sse, offset, (size - offset).min(width)))
            .collect()
    }

    /// The LLVM types of the registers that hold a value of `size` bytes, each with its offset.
    fn pieces(&self, size: u64) -> Vec<(u64, Param)> {
        let classes = self.classes[0];
        let piece = |(class, offset): (Class, u64)| {
            let part = |mask: u16| (mask >> offset) as u8;
            let used = 8 - part(self.data).leading_zeros();
            let ty = match class {
                Class::Integer if part(self.pointers) == u8::MAX => Ty::PTR,
                Class::Integer if used.is_power_of_two() => Ty::Int(used * 8),
                Class::Integer => Ty::Int((size - offset).min(8) as u32 * 8),
                Class::Sse if classes[1] == Class::SseUp => {
                    Ty::vector(2, Ty::Float(FloatFormat::Double))
                }
                Class::Sse if used <= 4 => Ty::Float(FloatFormat::Single),
                Class::Sse if part(self.floats) == u8::MAX => {
                    Ty::vector(2, Ty::Float(FloatFormat::Single))
                }
                Class::Sse => Ty::Float(FloatFormat::Double),
                Class::X87 => Ty::Float(FloatFormat::X87),
                Class::None | Class::SseUp | Class::X87Up | Class::Memory => return None,
            };
            Some((offset, ty.into()))
        };
        classes.into_iter().zip([0, 8]).filter_map(piece).collect()
    }
}

/// The argument registers that are still free.
struct Registers {
    general: usize,
    vector: usize,
}

impl Registers {
    const ALL: Self = Self { general: 6, vector: 8 };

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
}

pub(super) fn classify(abi: Abi, args: &[TypeId], returned: TypeId) -> Result<Passing, String> {
    let result = result(abi, returned)?;
    let mut free = Registers::ALL;
    free.general -= usize::from(matches!(result, Pass::Indirect(_)));
    let mut passes = Vec::with_capacity(args.len());
    for ty in args {
        passes.push(argument(abi, *ty, &mut free)?);
    }
    Ok(Passing { result, args: passes })
}

/// How an argument travels while every register is free.
pub(super) fn first_argument(abi: Abi, ty: TypeId) -> Result<Pass, String> {
    argument(abi, ty, &mut { Registers::ALL })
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

fn result(abi: Abi, ty: TypeId) -> Result<Pass, String> {
    if ty == TypeId::VOID {
        return Ok(Pass::Ignore);
    }
    if simple_class(abi, ty).is_some() {
        return abi.direct(ty);
    }
    let types = &abi.env.context.types;
    let (size, facts) = (abi.layout(ty)?.size, abi.facts(ty));
    let in_memory = facts.identity || facts.eightbytes.classes[0] == IN_MEMORY;
    match types[ty] {
        Type::Complex(part) if types.float_format(part) == Some(FloatFormat::X87) => abi.direct(ty),
        Type::Vector { .. } if in_memory => abi.direct(ty),
        _ if in_memory => abi.returned_in_memory(ty),
        _ => in_registers(abi, ty, size),
    }
}

fn argument(abi: Abi, ty: TypeId, free: &mut Registers) -> Result<Pass, String> {
    if let Some(class) = simple_class(abi, ty) {
        free.take([class, Class::None]);
        return abi.direct(ty);
    }
    let (layout, facts) = (abi.layout(ty)?, abi.facts(ty));
    if facts.identity {
        free.take([Class::Integer, Class::None]);
        return abi.by_reference(ty);
    }
    if free.take(facts.eightbytes.classes[0]) {
        return in_registers(abi, ty, layout.size);
    }
    let types = &abi.env.context.types;
    match types[ty] {
        Type::Int { bits: 128, bit_precise: false, .. } => abi.direct(ty),
        Type::Vector { .. } if is_full_vector(abi, ty, layout.size) => abi.direct(ty),
        // With no register left to land in, an integer takes the same stack slot.
        _ if free.general == 0 && (1..=8).contains(&layout.size) && layout.align <= 8 => {
            Ok(coerced(Ty::Int(layout.size as u32 * 8)))
        }
        _ => abi.on_stack(ty, layout.align.max(8)),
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
