//! The aggregates that AArch64 passes in vector registers.

use super::subject::Subject;
use crate::ir::{Type, TypeId};

/// One to four floats, or short vectors, of one size and with nothing between them. Each takes a
/// vector register.
#[derive(Clone, Copy)]
pub struct Homogeneous {
    pub base: TypeId,
    pub base_size: u64,
    vectors: bool,
    pub count: u64,
}

impl Homogeneous {
    pub fn scalar(subject: Subject, ty: TypeId, size: u64) -> Option<Self> {
        let vectors = match subject.context[ty] {
            Type::Float(_) | Type::LongDouble(_) => false,
            Type::Vector { .. } if matches!(size, 8 | 16) => true,
            _ => return None,
        };
        Some(Self { base: ty, base_size: size, vectors, count: 1 })
    }

    pub fn repeated(self, times: u64) -> Option<Self> {
        self.counting(self.count.checked_mul(times)?)
    }

    /// With the next member of a struct, or another member of a union.
    pub fn joined(self, next: Self, overlapping: bool) -> Option<Self> {
        let count = if overlapping { self.count.max(next.count) } else { self.count + next.count };
        let alike = (self.base_size, self.vectors) == (next.base_size, next.vectors);
        self.counting(count).filter(|_| alike)
    }

    pub fn size(self) -> u64 {
        self.base_size * self.count
    }

    fn counting(self, count: u64) -> Option<Self> {
        (1..=4).contains(&count).then_some(Self { count, ..self })
    }
}
