//! The one or two scalars that a small record comes down to, which some conventions pass in its
//! place.

use smallvec::{SmallVec, smallvec};

use super::subject::Subject;
use crate::analysis::{Field, Purpose, Unit};
use crate::ir::{Type, TypeId};
use crate::llvm::Ty;

#[derive(Clone, Default)]
pub struct Scalars {
    /// The scalar that fills it, if it holds nothing else.
    pub single: Option<Single>,
    /// `None` if RISC-V does not take it apart.
    pub flat: Option<Flat>,
    /// It and all that it holds have 1, 2, 4 or 8 bytes, as the BSDs ask of a result on i386.
    pub is_register_sized: bool,
    /// It holds no scalar with a name. Unlike an empty C++ record, it may have empty members.
    is_hollow: bool,
}

#[derive(Clone, Copy)]
pub struct Single {
    pub ty: TypeId,
    /// It is a bit-field that may have another type, or others beside it.
    pub is_unsure: bool,
}

/// At most two integers or floats, and two integers only if they are a complex number.
#[derive(Clone, Default)]
pub struct Flat {
    /// With their offsets.
    pub leaves: SmallVec<[(u64, Ty); 2]>,
    /// One is a bit-field that may have others beside it.
    pub is_unsure: bool,
    /// How many leaves there are up to the last member that follows a zero-width bit-field of its
    /// own record. There may not be two.
    after_zero_width: Option<usize>,
}

/// A member of a record.
pub struct Part<'a> {
    pub field: &'a Field,
    pub scalars: &'a Scalars,
    /// It counts when asking whether the record is empty.
    pub holds_data: bool,
}

fn is_register_size(size: u64) -> bool {
    matches!(size, 1 | 2 | 4 | 8)
}

impl Scalars {
    pub fn scalar(subject: Subject, ty: TypeId, size: u64) -> Self {
        let is_method = matches!(subject.context[ty], Type::Method { .. });
        let suits_register = match subject.context[ty] {
            Type::Int { bit_precise, .. } => !bit_precise,
            Type::Vector { .. } => size < 8,
            _ => true,
        };
        Self {
            single: (!is_method).then_some(Single { ty, is_unsure: false }),
            flat: Flat::scalar(subject, ty).filter(|_| size <= 8),
            is_register_sized: suits_register && is_register_size(size),
            is_hollow: false,
        }
    }

    /// A complex number with these parts, which takes `size` bytes.
    pub fn complex(&self, size: u64) -> Self {
        let both = |part: &Flat| {
            let halves =
                part.leaves.iter().flat_map(|(_, ty)| [0, size / 2].map(|at| (at, ty.clone())));
            Flat { leaves: halves.collect(), ..Flat::default() }
        };
        let flat = self.flat.as_ref().filter(|part| part.leaves.len() == 1).map(both);
        Self { flat, is_register_sized: is_register_size(size), ..Self::default() }
    }

    /// `length` of this type in a row, which take `size` bytes.
    pub fn repeated(&self, length: u64, size: u64, is_cxx: bool) -> Self {
        let element = self.flat.as_ref().filter(|_| !(is_cxx && self.is_hollow));
        // A third element that has leaves is already too many.
        let flat = (0..length.min(3))
            .try_fold(Flat::default(), |all, index| all.then(element?, index * (size / length)));
        Self {
            single: self.single.filter(|_| length == 1),
            flat,
            is_register_sized: self.is_register_sized && is_register_size(size),
            is_hollow: self.is_hollow || length == 0,
        }
    }

    /// A record that has no flexible array member.
    pub fn record(subject: Subject, parts: &[Part], size: u64, is_union: bool) -> Self {
        let data = || parts.iter().filter(|part| part.holds_data);
        let is_hollow = data().all(|part| part.scalars.is_hollow);
        let single = data().next().filter(|_| data().count() == 1);
        let flat = match is_hollow {
            true => Some(Flat::default()),
            false if is_union => None,
            false => parts.iter().try_fold(Flat::default(), |all, part| all.with(subject, part)),
        };
        let is_register_sized = is_register_size(size)
            && data().all(|part| part.field.unit.is_some() || part.scalars.is_register_sized);
        let single = single.and_then(|part| Single::filling(subject, part, size));
        Self { single, flat, is_register_sized, is_hollow }
    }
}

impl Single {
    fn filling(subject: Subject, part: &Part, size: u64) -> Option<Self> {
        let fills = |ty| subject.layouts.of(ty).is_some_and(|layout| layout.size == size);
        match part.field.unit {
            None => part.scalars.single.filter(|_| part.field.size == size),
            Some(Unit { named: 2.., .. }) => None,
            Some(Unit { first: Some(first), is_whole, .. }) => {
                fills(first.ty).then_some(Self { ty: first.ty, is_unsure: !is_whole })
            }
            Some(_) => {
                is_register_size(size).then_some(Self { ty: part.field.ty, is_unsure: true })
            }
        }
    }
}

impl Flat {
    fn of(leaf: Ty) -> Self {
        Self { leaves: smallvec![(0, leaf)], ..Self::default() }
    }

    fn scalar(subject: Subject, ty: TypeId) -> Option<Self> {
        match subject.context[ty] {
            Type::Bool => Some(Self::of(Ty::I1)),
            Type::Int { bits, .. } => Some(Self::of(Ty::Int(bits.min(64)))),
            Type::Float(format) | Type::LongDouble(format) => Some(Self::of(Ty::Float(format))),
            _ => None,
        }
    }

    /// A bit-field counts as an integer of its declared type, with a name or without.
    fn unit(subject: Subject, unit: Unit) -> Option<Self> {
        let flat = match unit.first {
            _ if unit.count > 1 => None,
            Some(first) => Self::scalar(subject, first.ty).filter(|_| first.width <= 64),
            None => Some(Self::of(Ty::I8)),
        };
        Some(Self { is_unsure: !unit.is_whole, ..flat? })
    }

    /// With the next member of a struct.
    fn with(self, subject: Subject, &Part { field, scalars, holds_data }: &Part) -> Option<Self> {
        let is_array = matches!(subject.context[field.ty], Type::Array { .. });
        let mut all = match field.unit {
            Some(unit) => self.then(&Self::unit(subject, unit)?, field.offset)?,
            None if holds_data || is_array && scalars.is_hollow => {
                self.then(scalars.flat.as_ref()?, field.offset)?
            }
            None => self,
        };
        if field.follows_zero_width && field.purpose != Purpose::Padding {
            all.after_zero_width = Some(all.leaves.len());
        }
        (all.after_zero_width < Some(2)).then_some(all)
    }

    fn then(mut self, next: &Self, offset: u64) -> Option<Self> {
        let before = self.leaves.len();
        self.leaves.extend(next.leaves.iter().map(|(at, ty)| (offset + at, ty.clone())));
        self.is_unsure |= next.is_unsure;
        self.after_zero_width =
            next.after_zero_width.map(|it| before + it).or(self.after_zero_width);
        let joins_integers =
            before == 1 && matches!(self.leaves[..], [(_, Ty::Int(_)), (_, Ty::Int(_))]);
        (self.leaves.len() <= 2 && !joins_integers && self.after_zero_width < Some(2))
            .then_some(self)
    }
}
