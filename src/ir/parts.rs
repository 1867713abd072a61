//! Where an op's parts are in the pools of its body. Ops take most of a module's memory, so this is
//! packed for an op to fill one cache line: nearly all have few parts of each kind, and do not have
//! both regions and successors.

use std::fmt;
use std::ops::Range;

const KINDS: usize = 6;

/// The last two kinds, regions and successors, have one start between them.
const SHARED: usize = KINDS - 2;

#[derive(Clone, Debug)]
pub enum Parts {
    Few { lengths: [u8; KINDS], starts: [u32; SHARED + 1] },
    Many(Ranges),
}

/// Aligned as a pointer is, it would leave holes in every op.
#[repr(Rust, packed(4))]
pub struct Ranges(Box<[Range<usize>; KINDS]>);

impl Clone for Ranges {
    fn clone(&self) -> Self {
        Self(Box::new((*self.0).clone()))
    }
}

impl fmt::Debug for Ranges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (*self.0).fmt(f)
    }
}

impl Parts {
    pub const NONE: Self = Self::Few { lengths: [0; _], starts: [0; _] };

    #[inline]
    pub fn get(&self, kind: usize) -> Range<usize> {
        match self {
            Self::Few { lengths, .. } if kind >= SHARED && lengths[kind] == 0 => 0..0,
            Self::Few { lengths, starts } => {
                let start = starts[kind.min(SHARED)] as usize;
                start..start + usize::from(lengths[kind])
            }
            Self::Many(ranges) => (*ranges.0)[kind].clone(),
        }
    }

    #[inline]
    pub fn set(&mut self, kind: usize, range: Range<usize>) {
        match (&mut *self, u8::try_from(range.len())) {
            (Self::Few { lengths, .. }, Ok(0)) if kind >= SHARED => lengths[kind] = 0,
            (Self::Few { lengths, starts }, Ok(length))
                if kind < SHARED || lengths[kind ^ 1] == 0 =>
            {
                (lengths[kind], starts[kind.min(SHARED)]) = (length, range.start as u32)
            }
            _ => self.set_among_many(kind, range),
        }
    }

    #[cold]
    fn set_among_many(&mut self, kind: usize, range: Range<usize>) {
        let mut ranges = std::array::from_fn(|kind| self.get(kind));
        ranges[kind] = range;
        *self = Self::Many(Ranges(Box::new(ranges)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_run_keeps_the_others() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1_000 {
            let (mut parts, mut expected) = (Parts::NONE, [const { 0..0 }; KINDS]);
            for _ in 0..8 {
                let (kind, start) = (random.usize(..KINDS), random.usize(..1000));
                expected[kind] = start..start + [0, 0, 1, 2, 255, 256][random.usize(..6)];
                parts.set(kind, expected[kind].clone());
                assert!((0..KINDS).all(|kind| parts.get(kind).eq(expected[kind].clone())));
            }
        }
    }
}
