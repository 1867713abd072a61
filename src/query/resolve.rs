//! The one resolver from bytes of a type to the members that lie there.

use std::ops::Range;

use smallvec::SmallVec;

use super::facts::SourceFacts;
use super::step::{Part, Step};
use crate::analysis::MemberNames;
use crate::ir::{Context, Mark, RecordId, RecordKind, Type, TypeId};
use crate::support::limits::recurse;
use crate::target::Layouts;
use crate::verify::Verified;

/// Finds the members at an offset. Build it once to ask many questions of one module.
pub struct Resolver<'m> {
    pub(crate) context: &'m Context,
    pub(crate) layouts: &'m Layouts,
    pub(crate) names: MemberNames<'m>,
    pub(crate) facts: SourceFacts<'m>,
    pub(crate) big_endian: bool,
}

/// An index that is known only at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stride {
    /// How far one step moves the address.
    pub bytes: u64,
    /// The size of the array that it indexes, if that is known.
    pub array_size: Option<u64>,
}

pub type Strides = SmallVec<[Stride; 2]>;

/// Some bytes of a type.
#[derive(Clone, Debug)]
pub struct Probe {
    pub offset: i128,
    pub size: u64,
    pub strides: Strides,
    /// A constant may have been moved out of a run-time index, so that `offset` need not lie in the
    /// array that is indexed.
    pub is_loose: bool,
    /// A record or array that is covered is one hit, and so is an array of which several elements are.
    pub takes_whole: bool,
}

impl Probe {
    pub fn at(offset: i128, size: u64) -> Self {
        Self { offset, size, strides: Strides::new(), is_loose: false, takes_whole: false }
    }
}

/// A member that a probe touches.
#[derive(Clone, Debug)]
pub struct Hit {
    pub steps: Vec<Step>,
    pub ty: TypeId,
    pub size: u64,
    /// How far into the member the probe starts. Negative if it starts earlier.
    pub inside: i128,
    /// A bit-field's bits, counted in memory order from the start of the probe.
    pub bits: Option<Range<i128>>,
    /// A run-time index on the way has a constant part.
    pub is_shifted: bool,
}

impl Hit {
    /// The same hit, with the way to its container in front.
    pub fn behind(mut self, steps: &[Step]) -> Self {
        self.steps.splice(..0, steps.iter().copied());
        self
    }
}

#[derive(Default)]
pub struct Findings {
    /// In the order of the members.
    pub hits: Vec<Hit>,
    /// The way to the member that the first padding met follows. Empty if none precedes it.
    pub before_padding: Option<Vec<Step>>,
    /// The search was given up: unions of unions can have exponentially many alternatives.
    pub is_cut_short: bool,
}

const MOST_HITS: usize = 1024;
const MOST_WORK: usize = 1 << 20;

impl<'m> Resolver<'m> {
    /// A resolver for the records of `verified`, with the member names that it knows.
    pub fn new(verified: &'m Verified) -> Self {
        Self {
            context: &verified.module.context,
            layouts: &verified.layouts,
            names: MemberNames::new(&verified.module),
            facts: SourceFacts::new(&verified.module),
            big_endian: verified.target.big_endian(),
        }
    }

    /// Takes in what another module knows. `merged` gives each of its records' ids here.
    pub(crate) fn absorb(&mut self, other: Self, merged: &[RecordId]) {
        self.names.absorb(other.names, merged);
        self.facts.absorb(other.facts, merged);
    }

    /// A record's alignment, unless that is only the likeliest one.
    pub(crate) fn known_align(&self, id: RecordId) -> Option<u64> {
        Some(self.layouts.record(id)?.source_align).filter(|_| !self.facts.of(id).is_align_unknown)
    }

    /// The scalars and bit-fields of `ty` that `probe` touches, in every alternative of a union.
    pub(crate) fn leaves(&self, ty: TypeId, probe: &Probe) -> Findings {
        self.search(ty, probe, &|_| false)
    }

    /// The records in `ty`, itself included, that are `wanted` and start where `probe` does.
    pub(crate) fn records_at(
        &self,
        ty: TypeId,
        probe: &Probe,
        wanted: &dyn Fn(RecordId) -> bool,
    ) -> Vec<Hit> {
        let mut hits = self.search(ty, probe, wanted).hits;
        hits.retain(|hit| self.context.types.as_record(hit.ty).is_some());
        hits
    }

    fn search(&self, ty: TypeId, probe: &Probe, stops_at: &dyn Fn(RecordId) -> bool) -> Findings {
        let (steps, findings) = Default::default();
        let mut search = Search { resolver: self, probe, stops_at, steps, findings, work: 0 };
        let cursor = Cursor { at: probe.offset, is_open: true, is_shifted: false };
        search.visit(ty, cursor, &probe.strides);
        search.findings
    }

    pub(crate) fn size_of(&self, ty: TypeId) -> u64 {
        self.layouts.of(ty).map_or(0, |layout| layout.size)
    }

    /// The index of a record's last member that is not padding.
    pub(crate) fn last_member(&self, id: RecordId) -> Option<usize> {
        let members = &self.context[id].body.as_ref()?.members;
        members.iter().rposition(|member| !matches!(member.mark, Some(Mark::Pad | Mark::Empty)))
    }
}

#[derive(Clone, Copy)]
struct Cursor {
    /// Where the probe starts, from the start of the type being visited.
    at: i128,
    /// Nothing follows this type, so an array of length 0 in it is flexible.
    is_open: bool,
    is_shifted: bool,
}

struct Search<'a, 'm> {
    resolver: &'a Resolver<'m>,
    probe: &'a Probe,
    stops_at: &'a dyn Fn(RecordId) -> bool,
    steps: Vec<Step>,
    findings: Findings,
    work: usize,
}

impl Search<'_, '_> {
    fn visit(&mut self, ty: TypeId, cursor: Cursor, strides: &[Stride]) {
        self.work += 1;
        let size = self.resolver.size_of(ty);
        match self.resolver.context[ty] {
            _ if self.probe.takes_whole && strides.is_empty() && self.covers(cursor, size) => {
                self.hit(ty, size, cursor)
            }
            Type::Record(id) if cursor.at == 0 && strides.is_empty() && (self.stops_at)(id) => {
                self.hit(ty, size, cursor)
            }
            Type::Record(id) => self.record(id, cursor, strides),
            Type::Array { element, length } => self.array(ty, element, length, cursor, strides),
            _ if strides.is_empty() && self.touches(cursor, size) => self.hit(ty, size, cursor),
            _ => {}
        }
    }

    fn enter(&mut self, step: Step, ty: TypeId, cursor: Cursor, strides: &[Stride]) {
        self.steps.push(step);
        recurse(|| self.visit(ty, cursor, strides));
        self.steps.pop();
    }

    fn touches(&self, cursor: Cursor, size: u64) -> bool {
        size > 0 && cursor.at < size.into() && cursor.at + i128::from(self.probe.size) > 0
    }

    fn covers(&self, cursor: Cursor, size: u64) -> bool {
        size > 0 && cursor.at <= 0 && cursor.at + i128::from(self.probe.size) >= size.into()
    }

    fn hit(&mut self, ty: TypeId, size: u64, cursor: Cursor) {
        self.work += self.steps.len();
        let (steps, is_shifted) = (self.steps.clone(), cursor.is_shifted);
        self.findings.hits.push(Hit { steps, ty, size, inside: cursor.at, bits: None, is_shifted });
    }

    fn must_stop(&mut self) -> bool {
        self.findings.is_cut_short |=
            self.findings.hits.len() >= MOST_HITS || self.work >= MOST_WORK;
        self.findings.is_cut_short
    }

    fn record(&mut self, id: RecordId, cursor: Cursor, strides: &[Stride]) {
        let Resolver { context, layouts, .. } = self.resolver;
        let (Some(body), Some(layout)) = (&context[id].body, layouts.record(id)) else { return };
        let Some(last) = self.resolver.last_member(id) else { return };
        let offsets = &layout.offsets[..=last];
        let is_union = context[id].kind == RecordKind::Union;
        let is_loose = self.probe.is_loose && !strides.is_empty();
        let starting_before = |at| offsets.partition_point(|offset| i128::from(*offset) < at);
        let near = match is_union || is_loose {
            true => 0..offsets.len(),
            false => {
                starting_before(cursor.at + 1).saturating_sub(1)
                    ..starting_before(cursor.at + i128::from(self.probe.size))
            }
        };
        let hits_before = self.findings.hits.len();
        for index in near.clone() {
            let (member, offset) = (body.members[index], offsets[index]);
            if self.must_stop() {
                return;
            }
            let is_open = cursor.is_open && (is_union || index == last);
            let inner = Cursor { at: cursor.at - i128::from(offset), is_open, ..cursor };
            let is_reached =
                is_loose || is_open || self.touches(inner, self.resolver.size_of(member.ty));
            if !is_reached || member.mark == Some(Mark::Pad) {
                continue;
            }
            let step = Step { container: context[id].ty, part: Part::Member(index), offset };
            if !strides.is_empty() || !self.bitfields(id, index, step, inner) {
                self.enter(step, member.ty, inner, strides);
            }
        }
        let is_inside = (0..layout.size.into()).contains(&cursor.at);
        if self.findings.hits.len() == hits_before && is_inside && !is_union {
            let is_data = |index: &usize| body.members[*index].mark != Some(Mark::Pad);
            let previous = (0..near.end).rev().find(is_data).map(|index| Step {
                container: context[id].ty,
                part: Part::Member(index),
                offset: offsets[index],
            });
            let steps = || self.steps.iter().copied().chain(previous).collect();
            self.findings.before_padding.get_or_insert_with(steps);
        }
    }

    /// Visits the bit-fields of a member. `false` if the member itself should stand for them: it
    /// is no unit, or the probe may touch bit-fields whose names are not known.
    fn bitfields(&mut self, id: RecordId, member: usize, step: Step, cursor: Cursor) -> bool {
        let resolver = self.resolver;
        let known = resolver.names.bitfields(id, member);
        let hits_before = self.findings.hits.len();
        let probed = cursor.at * 8..(cursor.at + i128::from(self.probe.size)) * 8;
        for nth in 0..known.len() {
            let bits = resolver.bitfield_bits(id, member, nth);
            let is_probed = probed.end > bits.start.into() && probed.start < bits.end.into();
            if is_probed && !self.must_stop() {
                self.work += self.steps.len();
                let hit =
                    resolver.bitfield_hit(step, nth, cursor.at).map(|it| it.behind(&self.steps));
                self.findings
                    .hits
                    .extend(hit.map(|hit| Hit { is_shifted: cursor.is_shifted, ..hit }));
            }
        }
        self.findings.hits.len() > hits_before || resolver.knows_all_bitfields(id, member)
    }

    fn array(
        &mut self,
        ty: TypeId,
        element: TypeId,
        length: u64,
        cursor: Cursor,
        strides: &[Stride],
    ) {
        let each = self.resolver.size_of(element);
        if each == 0 {
            return;
        }
        let step = |index: Option<u64>| {
            let offset = index.unwrap_or(0).saturating_mul(each);
            Step { container: ty, part: Part::Element(index), offset }
        };
        let is_flexible = cursor.is_open && length == 0;
        let end = if is_flexible { u64::MAX / each } else { length };
        let first = cursor.at.div_euclid(each.into());
        let is_loose = self.probe.is_loose && !strides.is_empty();
        let is_own = |stride: &Stride| {
            stride.bytes.is_multiple_of(each)
                && stride.array_size.is_none_or(|size| size == self.resolver.size_of(ty))
        };
        let (own, rest): (Strides, Strides) = strides.iter().copied().partition(is_own);
        if own.is_empty() && !is_loose {
            let last = (cursor.at + i128::from(self.probe.size) - 1).div_euclid(each.into());
            let (first, last) = (first.max(0), last.min(i128::from(end) - 1));
            if self.probe.takes_whole && strides.is_empty() && first < last {
                let length = if is_flexible { last as u64 + 1 } else { length };
                return self.hit(ty, length * each, cursor);
            }
            for index in first..=last {
                if self.must_stop() {
                    return;
                }
                let at = cursor.at - index * i128::from(each);
                let inner = Cursor { at, is_open: false, ..cursor };
                self.enter(step(Some(index as u64)), element, inner, strides);
            }
            return;
        }
        // A stride that leaves the array at the first step belongs to some other.
        let fits = own.iter().all(|stride| stride.bytes == each || stride.bytes / each < end);
        if fits && (is_loose || (0..end.into()).contains(&first)) {
            let at = cursor.at.rem_euclid(each.into());
            let inner = Cursor { at, is_open: false, is_shifted: cursor.is_shifted || first != 0 };
            self.enter(step(None), element, inner, &rest);
        }
    }
}
