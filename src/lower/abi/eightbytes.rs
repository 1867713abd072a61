//! How x86-64 classifies each eight bytes of a type.

use super::subject::Subject;
use crate::ir::{FloatFormat, Type, TypeId};
use crate::llvm::{Param, Ty};
use crate::target::Os;

/// Where eight bytes of a value go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    None,
    Integer,
    Sse,
    /// The upper half of the same vector register.
    SseUp,
    X87,
    X87Up,
    Memory,
}

pub type Classes = [Class; 2];

pub const IN_MEMORY: Classes = [Class::Memory; 2];
pub const ONE_VECTOR: Classes = [Class::Sse, Class::SseUp];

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
    pub classes: [Classes; Self::SIZE as usize],
    data: u16,
    pointers: u16,
    floats: u16,
    /// It is too large for the classes, but one AVX register holds it if that is wide enough.
    pub wide: bool,
}

impl Default for Eightbytes {
    fn default() -> Self {
        Self { classes: [IN_MEMORY; _], ..Self::blank() }
    }
}

impl Eightbytes {
    /// Without AVX, anything larger goes in memory.
    pub const SIZE: u64 = 16;

    pub fn blank() -> Self {
        Self { classes: [[Class::None; 2]; _], data: 0, pointers: 0, floats: 0, wide: false }
    }

    pub fn scalar(subject: Subject, ty: TypeId, size: u64) -> Self {
        let types = &subject.context.types;
        if size > Self::SIZE {
            // Linux follows GCC, which has no vectors of `__int128`.
            let is_excepted =
                types.int_bits(types.lane(ty)) == Some(128) && subject.target.os == Os::Linux;
            let wide = matches!(types[ty], Type::Vector { .. }) && size <= 64 && !is_excepted;
            return Self { wide, ..Self::default() };
        }
        let (low, high) = match types[ty] {
            Type::Vector { element, .. } => match size {
                ..8 => (Class::Integer, Class::Integer),
                // These two follow GCC and old versions of clang rather than the document.
                8 if types.float_format(element) == Some(FloatFormat::Double) => {
                    return Self::default();
                }
                8 if types.int_bits(element) == Some(64) && subject.target.os == Os::Darwin => {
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
            wide: false,
        }
    }

    /// `length` of this type in a row, which take `size` bytes.
    pub fn repeated(&self, length: u64, size: u64) -> Self {
        if size > Self::SIZE {
            return Self { wide: self.wide && length == 1, ..Self::default() };
        }
        let mut all = Self::blank();
        for index in 0..length.min(size) {
            all.merge(self, index * (size / length), 1);
            all.carry(self, index * (size / length));
        }
        all
    }

    /// A record too large for the classes, from its members and their sizes.
    pub fn large<'a>(
        members: impl Iterator<Item = (&'a Self, u64)>,
        size: u64,
        is_union: bool,
    ) -> Self {
        let mut all = [Class::None; 2];
        for (member, own_size) in members {
            let own = match member.wide {
                _ if !is_union && own_size != size => IN_MEMORY,
                true => ONE_VECTOR,
                false => member.classes[0],
            };
            all = [all[0].merged(own[0]), all[1].merged(own[1])];
        }
        Self { wide: all == ONE_VECTOR && matches!(size, 32 | 64), ..Self::default() }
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
    pub fn finished(mut self, subject: Subject, size: u64, flexible: bool) -> Self {
        if size > Self::SIZE || flexible {
            return Self { wide: self.wide && !flexible, ..Self::default() };
        }
        for classes in &mut self.classes {
            *classes = match *classes {
                [Class::Memory, _] | [_, Class::Memory] => IN_MEMORY,
                [Class::X87, Class::X87Up] | [Class::Sse, Class::SseUp] => continue,
                [_, Class::X87Up] if subject.target.os != Os::Darwin => IN_MEMORY,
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
    pub fn pieces(&self, size: u64) -> Vec<(u64, Param)> {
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
