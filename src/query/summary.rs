//! How often each member is read and written: `accesses --summary`.

use std::fmt::{self, Display, Formatter};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::access::AccessKind;
use super::collect::{Collected, Request, Target, Use};
use super::columns::{Table, counted, printable, write_rows};
use super::names::{BASE_SUFFIX, whole_of};
use super::resolve::Resolver;
use crate::analysis::MemberRole;
use crate::ir::{Mark, RecordId, RecordKind, TypeId};
use crate::support::limits::recurse;

/// The reads and writes of each member. Displays as the text report, and serialises as the JSON one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The records that were asked for, or else those that something touches.
    pub records: Vec<RecordUse>,
    /// The names of the other records. No member of them is read or written.
    pub untouched: Vec<String>,
    /// How many reads and writes there are in all.
    pub accesses: u64,
    /// How many of them are [unresolved](crate::Resolution::Unresolved), and so may touch any member.
    pub unresolved: u64,
    /// How many have a length that is known only at run time. They count where they start.
    pub open_ended: u64,
}

/// One record of a [`Summary`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RecordUse {
    /// As [`Access::record`](crate::Access::record) has it.
    pub name: String,
    /// Whether it is a struct, class or union.
    pub kind: RecordKind,
    /// With those of its anonymous structs and unions. A base class is a record of its own.
    pub members: Vec<MemberUse>,
    /// How many of the unresolved accesses are known to start from this record.
    pub unresolved: u64,
}

/// One member or bit-field of a [`RecordUse`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MemberUse {
    /// Its name, or `#` and its index.
    pub name: String,
    /// In bytes from the start of the record.
    pub offset: u64,
    /// What is done to it.
    #[serde(flatten)]
    pub counts: UseCounts,
    /// No access reads it or may read it, and its address goes nowhere.
    pub never_read: bool,
}

/// How many places in the code use a member, a part of it, or a whole record that holds it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct UseCounts {
    /// Those that read it.
    pub reads: u64,
    /// Those that write it.
    pub writes: u64,
    /// The [ambiguous](crate::Resolution::Ambiguous) reads that may be of it.
    pub possible_reads: u64,
    /// The ambiguous writes that may be to it.
    pub possible_writes: u64,
    /// Those that store its address or pass it on. What is then done with it is not counted.
    pub addresses: u64,
}

impl UseCounts {
    fn plus(self, other: Self) -> Self {
        Self {
            reads: self.reads.saturating_add(other.reads),
            writes: self.writes.saturating_add(other.writes),
            possible_reads: self.possible_reads.saturating_add(other.possible_reads),
            possible_writes: self.possible_writes.saturating_add(other.possible_writes),
            addresses: self.addresses.saturating_add(other.addresses),
        }
    }
}

struct Tally<'a, 'm> {
    resolver: &'a Resolver<'m>,
    counts: FxHashMap<Target, UseCounts>,
    unresolved: FxHashMap<RecordId, u64>,
    /// The anonymous records that have been listed inside their holders.
    flattened: FxHashSet<RecordId>,
}

impl Summary {
    pub(crate) fn new(resolver: &Resolver, request: &Request, collected: Collected) -> Self {
        let (counts, unresolved, flattened) = Default::default();
        let mut tally = Tally { resolver, counts, unresolved, flattened };
        collected.uses.into_iter().for_each(|(target, how)| tally.add(target, how));
        let types = &resolver.context.types;
        let outer_first =
            resolver.layouts.inner_first().iter().rev().filter_map(|ty| types.as_record(*ty));
        let outer_first: Vec<_> =
            outer_first.filter(|id| resolver.layouts.record(*id).is_some()).collect();
        outer_first.iter().for_each(|id| tally.pass_inwards(*id));
        outer_first.iter().for_each(|id| tally.fold_into_whole(*id));

        let mut listed = Vec::new();
        for id in outer_first.into_iter().filter(|id| !resolver.is_form(*id)) {
            let is_wanted = request.records.as_ref().map(|wanted| wanted.contains(&id));
            if is_wanted.unwrap_or(!tally.flattened.contains(&id)) {
                listed.push((id, tally.record(id)));
            }
        }
        listed.sort_by_key(|(id, _)| *id);
        let is_shown = |record: &RecordUse| {
            let is_used = record.members.iter().any(|it| it.counts != UseCounts::default());
            is_used || record.unresolved > 0 || request.records.is_some()
        };
        let (records, others): (Vec<_>, Vec<_>) =
            listed.into_iter().map(|it| it.1).partition(is_shown);
        let untouched =
            others.into_iter().filter(|it| !it.members.is_empty()).map(|it| it.name).collect();
        let Collected { count, unresolved, open_ended, .. } = collected;
        Self { records, untouched, accesses: count, unresolved, open_ended }
    }
}

impl Tally<'_, '_> {
    fn add(&mut self, target: Target, how: Use) {
        let counts = self.counts.entry(target).or_default();
        *match (how, target) {
            (Use::Certain(AccessKind::Load), _) => &mut counts.reads,
            (Use::Certain(AccessKind::Store), _) => &mut counts.writes,
            (Use::Possible(AccessKind::Load), _) => &mut counts.possible_reads,
            (Use::Possible(AccessKind::Store), _) => &mut counts.possible_writes,
            (Use::Unresolved, Target::Whole(id)) => self.unresolved.entry(id).or_default(),
            (Use::Address | Use::Unresolved, _) => &mut counts.addresses,
        } += 1;
    }

    fn of(&self, target: Target) -> UseCounts {
        self.counts.get(&target).copied().unwrap_or_default()
    }

    fn increase(&mut self, target: Target, by: UseCounts) {
        if by != UseCounts::default() {
            self.counts.insert(target, self.of(target).plus(by));
        }
    }

    fn member_count(&self, id: RecordId) -> usize {
        self.resolver.layouts.record(id).map_or(0, |layout| layout.offsets.len())
    }

    fn held(&self, id: RecordId, index: usize) -> Option<RecordId> {
        let types = &self.resolver.context.types;
        types.as_record(types.innermost(self.resolver.member_type(id, index)))
    }

    /// What is done to all of a record is done to all of each record in it.
    fn pass_inwards(&mut self, id: RecordId) {
        let whole = self.of(Target::Whole(id));
        for index in 0..self.member_count(id) {
            self.held(id, index).into_iter().for_each(|it| self.increase(Target::Whole(it), whole));
        }
    }

    /// Counts the uses of a class as a base with those of the class itself.
    fn fold_into_whole(&mut self, form: RecordId) {
        let Resolver { context, layouts, names, .. } = self.resolver;
        let Some(id) = whole_of(context, form, BASE_SUFFIX) else { return };
        let (Some(own), Some(other)) = (layouts.record(form), layouts.record(id)) else { return };
        self.increase(Target::Whole(id), self.of(Target::Whole(form)));
        for (index, offset) in own.offsets.iter().enumerate() {
            // One of the two may have padding that the other lacks, so indices can differ.
            let first = other.offsets.partition_point(|it| it < offset);
            let there = (first..other.offsets.len()).take_while(|it| other.offsets[*it] == *offset);
            let is_same = |it: &usize| {
                self.resolver.member_type(id, *it) == self.resolver.member_type(form, index)
            };
            let Some(same) = there.clone().find(is_same).or(there.last()) else {
                continue;
            };
            self.increase(Target::Member(id, same), self.of(Target::Member(form, index)));
            for shift in names.bitfields(form, index).iter().map(|it| it.shift) {
                self.increase(
                    Target::Bitfield(id, same, shift),
                    self.of(Target::Bitfield(form, index, shift)),
                );
            }
        }
    }

    fn record(&mut self, id: RecordId) -> RecordUse {
        let mut members = Vec::new();
        self.list(id, 0, &mut members);
        let unresolved = self.unresolved.get(&id).copied().unwrap_or(0);
        let (name, kind) = (self.resolver.record_name(id), self.resolver.context[id].kind);
        RecordUse { name, kind, members, unresolved }
    }

    fn list(&mut self, id: RecordId, start: u64, members: &mut Vec<MemberUse>) {
        let Resolver { context, layouts, names, facts, .. } = self.resolver;
        let (Some(body), Some(layout)) = (&context[id].body, layouts.record(id)) else { return };
        let is_imported =
            (0..body.members.len()).any(|index| facts.of(id).spelling(index, 0).is_some());
        for (index, (member, offset)) in body.members.iter().zip(&layout.offsets).enumerate() {
            let (role, bitfields) = (names.role(id, index), names.bitfields(id, index));
            let inner = self.held(id, index).filter(|_| role == MemberRole::Anonymous);
            if let Some(inner) = inner.filter(|inner| self.flattened.insert(*inner)) {
                recurse(|| self.list(inner, start + offset, members));
                continue;
            }
            let counts = self.of(Target::Whole(id)).plus(self.of(Target::Member(id, index)));
            let mut push = |name, offset, counts: UseCounts| {
                let never_read = [counts.reads, counts.possible_reads, counts.addresses] == [0; 3];
                members.push(MemberUse { name, offset: start + offset, counts, never_read });
            };
            for (nth, field) in bitfields.iter().enumerate() {
                let byte = self.resolver.bitfield_bits(id, index, nth).start / 8;
                let own = self.of(Target::Bitfield(id, index, field.shift));
                push(field.name.to_owned(), offset.saturating_add(byte), counts.plus(own));
            }
            let name = names.name(id, index);
            // Some spellings say only that a record has filler, which is bytes that nothing names.
            let may_be_filler =
                is_imported || (body.padded && context.types.innermost(member.ty) == TypeId::U8);
            let is_filler = matches!(member.mark, Some(Mark::Pad | Mark::Empty))
                || (may_be_filler && name.is_none());
            if bitfields.is_empty() && role != MemberRole::Base && !is_filler {
                push(name.map_or_else(|| format!("#{index}"), str::to_owned), *offset, counts);
            }
        }
    }
}

impl MemberUse {
    fn add_to(&self, table: &mut Table<5>) {
        let UseCounts { reads, writes, possible_reads, possible_writes, addresses } = self.counts;
        let notes = [
            self.never_read.then(|| {
                if writes + possible_writes == 0 { "never read or written" } else { "never read" }
                    .to_owned()
            }),
            (possible_reads > 0).then(|| counted(possible_reads, "possible read")),
            (possible_writes > 0).then(|| counted(possible_writes, "possible write")),
            (addresses > 0).then(|| format!("address taken {}", counted(addresses, "time"))),
        ];
        let notes: Vec<_> = notes.into_iter().flatten().collect();
        table.push([
            &format_args!("{:>6}", self.offset),
            &format_args!("{reads:>5}"),
            &format_args!("{writes:>6}"),
            &self.name,
            &notes.join(", "),
        ]);
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for record in &self.records {
            write!(f, "{} {}", record.kind.keyword(), printable(&record.name))?;
            match record.unresolved {
                0 => writeln!(f)?,
                count => writeln!(f, ": {count} unresolved")?,
            }
            let mut table = Table::default();
            table.push([&"offset", &"reads", &"writes", &"name", &""]);
            record.members.iter().for_each(|member| member.add_to(&mut table));
            write_rows(f, table.rows())?;
            writeln!(f)?;
        }
        let members = || self.records.iter().flat_map(|record| &record.members);
        let (all, unread) =
            (members().count() as u64, members().filter(|it| it.never_read).count());
        writeln!(f, "never read: {unread} of {}", counted(all, "member"))?;
        if !self.untouched.is_empty() {
            writeln!(
                f,
                "not shown: {} that nothing touches",
                counted(self.untouched.len() as u64, "record")
            )?;
        }
        let Self { accesses, unresolved, open_ended, .. } = *self;
        write!(f, "unresolved: {unresolved} of {accesses} accesses")?;
        writeln!(f, "{}", if unresolved > 0 { ", which may touch any member" } else { "" })?;
        if open_ended > 0 {
            writeln!(f, "of a run-time length: {open_ended}, counted only where they start")?;
        }
        Ok(())
    }
}
