//! Where an op's parts are in the pools of its body. Ops take most of a module's memory, and nearly
//! all have few parts of each kind, so a length is kept in a byte where it fits.

use std::ops::Range;

#[derive(Clone, Debug)]
pub enum Parts<const KINDS: usize> {
    Few { lengths: [u8; KINDS], starts: [u32; KINDS] },
    Many(Box<[Range<usize>; KINDS]>),
}

impl<const KINDS: usize> Parts<KINDS> {
    pub const NONE: Self = Self::Few { lengths: [0; KINDS], starts: [0; KINDS] };

    #[inline]
    pub fn get(&self, kind: usize) -> Range<usize> {
        match self {
            Self::Few { lengths, starts } => {
                let start = starts[kind] as usize;
                start..start + usize::from(lengths[kind])
            }
            Self::Many(ranges) => ranges[kind].clone(),
        }
    }

    #[inline]
    pub fn set(&mut self, kind: usize, range: Range<usize>) {
        match (&mut *self, u8::try_from(range.len())) {
            (Self::Few { lengths, starts }, Ok(length)) => {
                (lengths[kind], starts[kind]) = (length, range.start as u32)
            }
            _ => self.set_among_many(kind, range),
        }
    }

    #[cold]
    fn set_among_many(&mut self, kind: usize, range: Range<usize>) {
        let mut ranges = std::array::from_fn(|kind| self.get(kind));
        ranges[kind] = range;
        *self = Self::Many(Box::new(ranges));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_the_others() {
        let mut parts = Parts::<3>::NONE;
        parts.set(0, 7..262);
        parts.set(1, 5..261);
        parts.set(2, 1..2);
        assert_eq!([0, 1, 2].map(|kind| parts.get(kind)), [7..262, 5..261, 1..2]);
    }
}
