//! From the members that an access touches to what the report says of it.

use super::access::{Access, Resolution};
use super::resolve::{Hit, Probe, Resolver};
use super::step::{Part, offset_of};
use crate::ir::{RecordId, Type};

/// Why an access whose address has left its record is unresolved.
pub const OUTSIDE_THE_RECORD: &str =
    "its address leaves the record, and nothing shows that another like it lies there";

/// Why one that does not fit the member at its address is.
pub const NO_FIT: &str = "its size, type or tag does not fit the member at its address";

/// The kinds of value that tell a union's alternatives of one size apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Int,
    Float,
    Pointer,
    Other,
}

impl Class {
    pub fn of(ty: &Type) -> Self {
        match ty {
            Type::Int { .. } | Type::Bool | Type::DataMember { .. } => Self::Int,
            Type::Float(_) | Type::LongDouble(_) => Self::Float,
            Type::Pointer { .. } | Type::VPtr => Self::Pointer,
            _ => Self::Other,
        }
    }
}

/// What is read or written.
#[derive(Clone, Copy, Debug)]
pub enum Moved {
    Value {
        size: u64,
        class: Class,
        /// The bits of an integer that are used or changed, if that is not all of them.
        mask: Option<u128>,
    },
    /// Bytes of no type, as `memcpy` moves. `None` if their number is known only at run time.
    Bytes(Option<u64>),
}

impl Moved {
    /// For asking only what starts at an address.
    pub const FIRST_BYTE: Self = Self::Bytes(None);

    pub fn size(self) -> Option<u64> {
        match self {
            Self::Value { size, .. } => Some(size),
            Self::Bytes(size) => size,
        }
    }

    /// Of bytes whose number is not known, only the first is certain.
    pub fn probe(self, offset: i128) -> Probe {
        let takes_whole = matches!(self, Self::Bytes(Some(_)));
        Probe { takes_whole, ..Probe::at(offset, self.size().unwrap_or(1)) }
    }
}

/// What an access says of the object that it touches.
#[derive(Clone, Copy, Debug)]
pub enum Claim {
    /// It is of this class, and if that is given, of this size.
    Typed(Class, Option<u64>),
    /// It is no larger than this. An integer may stand for the bits of anything, as when a record is
    /// passed in registers.
    Whole(u64),
}

impl Claim {
    /// From the value that is moved. An optimiser may use a part of an integer where the source
    /// has all of it, and a byte may be taken of anything.
    pub fn of(moved: Moved, is_optimised: bool) -> Option<Self> {
        match moved {
            Moved::Value { class: class @ (Class::Float | Class::Pointer), size, .. } => {
                Some(Self::Typed(class, Some(size)))
            }
            Moved::Value { class: Class::Int, size: size @ 2.., .. } if !is_optimised => {
                Some(Self::Whole(size))
            }
            _ => None,
        }
    }
}

impl Resolver<'_> {
    /// Keeps the alternatives that a claim fits. Neighbours must all fit it.
    pub(crate) fn keep_fitting(&self, hits: &mut Vec<Hit>, claim: Option<Claim>) {
        // Calling conventions pass anything larger in pieces.
        const REGISTER: u64 = 8;
        let fits = |hit: &Hit| match (Class::of(&self.context[hit.ty]), claim) {
            // An array of bytes may be the storage of anything.
            _ if hit.size == 1
                && hit.steps.last().is_some_and(|it| matches!(it.part, Part::Element(_))) =>
            {
                true
            }
            (Class::Other, _) | (_, None) => true,
            (own, Some(Claim::Typed(class, size))) => {
                hit.bits.is_none() && own == class && size.is_none_or(|size| size == hit.size)
            }
            (_, Some(Claim::Whole(size))) => {
                hit.bits.is_some() || hit.size <= size || hit.size > REGISTER
            }
        };
        if self.diverge(hits) {
            hits.retain(fits);
        } else if !hits.iter().all(fits) {
            hits.clear();
        }
    }

    /// Of the members that an access touches, keeps those that fit it best.
    pub(crate) fn narrow(&self, hits: &mut Vec<Hit>, moved: Moved) {
        let Moved::Value { size, class, mask } = moved else { return };
        let is_exact = |hit: &Hit| match &hit.bits {
            Some(bits) if mask.is_none() => *bits == (0..i128::from(size) * 8),
            Some(_) => true,
            None => hit.inside == 0 && hit.size == size,
        };
        if let Some(mask) = mask {
            let width = i128::from(size) * 8;
            let is_set =
                |bit| mask >> (if self.big_endian { width - 1 - bit } else { bit }) & 1 == 1;
            prefer(hits, |hit| {
                let bits = hit
                    .bits
                    .clone()
                    .unwrap_or_else(|| -hit.inside * 8..(i128::from(hit.size) - hit.inside) * 8);
                (bits.start.max(0)..bits.end.min(width)).any(is_set)
            });
        }
        // A bit-field that fills its unit is no better a fit than the bytes beside it.
        if hits.iter().any(|hit| hit.bits.is_none() && is_exact(hit)) || self.diverge(hits) {
            prefer(hits, is_exact);
        }
        if self.diverge(hits) {
            prefer(hits, |hit| Class::of(&self.context[hit.ty]) == class);
        }
    }

    /// Whether some of the hits are alternatives to each other, and not neighbours.
    pub(crate) fn diverge(&self, hits: &[Hit]) -> bool {
        hits.windows(2).any(|pair| {
            let mut steps = pair[0].steps.iter().zip(&pair[1].steps);
            let fork = steps.find(|(a, b)| a != b);
            // Neighbours lie one after the other; the readings of a loose index do not.
            let distance =
                i128::from(offset_of(&pair[1].steps)) - i128::from(offset_of(&pair[0].steps));
            fork.is_none_or(|(step, _)| self.is_union(step.container))
                || distance != pair[0].inside - pair[1].inside
        })
    }

    /// Records that an access of `size` bytes, if that is known, touches `hits`, which start inside `record`.
    pub(crate) fn conclude(
        &self,
        access: &mut Access,
        record: RecordId,
        hits: &[Hit],
        size: Option<u64>,
    ) {
        access.record = Some(self.record_name(record));
        let start = |hit: &Hit| u64::try_from(i128::from(offset_of(&hit.steps)) + hit.inside).ok();
        let whole = size.and_then(|size| self.whole_aggregate(hits, size));
        match whole.as_ref().map_or(hits, std::slice::from_ref) {
            [] => access.reason = Some("no member of the record lies at this address"),
            [hit] => {
                let member = self.describe(hit);
                access.offset = if hit.bits.is_some() { Some(member.offset) } else { start(hit) };
                access.resolution = Resolution::Member;
                let overruns =
                    |size| hit.bits.is_none() && hit.inside + i128::from(size) > hit.size.into();
                if size.is_none_or(overruns) {
                    access.resolution = Resolution::Several;
                    access.members = vec![member];
                } else {
                    (access.path, access.ty) = (Some(member.path), member.ty);
                    access.source_type = member.source_type;
                }
            }
            [first, rest @ ..] => {
                access.offset =
                    start(first).filter(|_| rest.iter().all(|it| start(it) == start(first)));
                access.members = hits.iter().map(|hit| self.describe(hit)).collect();
                access.resolution =
                    if self.diverge(hits) { Resolution::Ambiguous } else { Resolution::Several };
            }
        }
    }

    /// The record or array that holds all the hits, if the access covers just that.
    fn whole_aggregate(&self, hits: &[Hit], size: u64) -> Option<Hit> {
        let (first, rest) = hits.split_first()?;
        let shared =
            |hit: &Hit| first.steps.iter().zip(&hit.steps).take_while(|(a, b)| a == b).count();
        let depth = rest.iter().map(shared).min().unwrap_or(first.steps.len().checked_sub(1)?);
        let (steps, below) = first.steps.split_at(depth);
        let ty = below.first()?.container;
        let covers = first.inside + i128::from(offset_of(below)) == 0 && self.size_of(ty) == size;
        let is_piecemeal = hits.iter().any(|hit| hit.bits.is_some() || hit.size >= size);
        (covers && !is_piecemeal).then(|| Hit {
            steps: steps.to_vec(),
            ty,
            size,
            inside: 0,
            bits: None,
            is_shifted: false,
        })
    }
}

/// Keeps the items that pass, unless none does.
pub fn prefer<T>(items: &mut Vec<T>, passes: impl Fn(&T) -> bool) {
    if items.iter().any(&passes) {
        items.retain(passes);
    }
}
