//! The aggregates that ARM and AArch64 pass in vector registers.

use super::passing::Pass;
use super::subject::Subject;
use crate::ir::{Type, TypeId};
use crate::llvm::Ty;
use crate::target::Arch;

/// One to four floats, or short vectors, of one size and with nothing between them. Each takes a
/// vector register.
#[derive(Clone, Copy)]
pub struct Homogeneous {
    /// The first member, also of a union.
    pub base: TypeId,
    /// The first `count` of these.
    members: [TypeId; 4],
    base_size: u64,
    vectors: bool,
    pub count: u64,
}

impl Homogeneous {
    pub fn scalar(subject: Subject, ty: TypeId, size: u64) -> Option<Self> {
        let vectors = match subject.context[ty] {
            Type::Float(_) if size < 4 && subject.target.arch == Arch::Arm => return None,
            Type::Float(_) | Type::LongDouble(_) => false,
            Type::Vector { .. } if matches!(size, 8 | 16) => true,
            _ => return None,
        };
        Some(Self { base: ty, members: [ty; 4], base_size: size, vectors, count: 1 })
    }

    pub fn repeated(self, times: u64) -> Option<Self> {
        let members = std::array::from_fn(|at| self.members[at % self.count as usize]);
        Self { members, ..self }.counting(self.count.checked_mul(times)?)
    }

    /// With the next member of a struct, or another member of a union.
    pub fn joined(self, next: Self, overlapping: bool) -> Option<Self> {
        let count = if overlapping { self.count.max(next.count) } else { self.count + next.count };
        let alike = (self.base_size, self.vectors) == (next.base_size, next.vectors);
        let mut members = self.members;
        let start = if overlapping { 0 } else { self.count as usize };
        if count > self.count {
            members[start..].copy_from_slice(&next.members[..4 - start]);
        }
        Self { members, ..self }.counting(count).filter(|_| alike)
    }

    /// Of a union, those of its largest member.
    pub fn members(self) -> impl Iterator<Item = TypeId> {
        self.members.into_iter().take(self.count as usize)
    }

    /// As a result, with a register of each of these types.
    pub fn in_pieces(self, registers: impl IntoIterator<Item = Ty>) -> Pass {
        let offsets = (0..self.count).map(|index| index * self.base_size);
        Pass::Pieces(offsets.zip(registers.into_iter().map(Into::into)).collect())
    }

    pub fn size(self) -> u64 {
        self.base_size * self.count
    }

    fn counting(self, count: u64) -> Option<Self> {
        (1..=4).contains(&count).then_some(Self { count, ..self })
    }
}
