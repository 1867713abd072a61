//! Takes the accesses of one top-level item, and keeps what the report that was asked for needs.

use derive_setters::Setters;
use rustc_hash::FxHashSet;

use super::access::{Access, AccessKind, Resolution};
use super::access_table::Listing;
use super::functions::FunctionName;
use super::names::{BASE_SUFFIX, whole_of};
use super::pieces::in_pieces;
use super::resolve::{Hit, Resolver};
use super::step::{Part, Step};
use crate::ir::{RecordId, TypeId};
use crate::support::diag::{Code, Diagnostic, Result, Source, Span};
use crate::support::text::Text;

/// Which accesses a report is about.
#[derive(Clone, Debug, Default, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct AccessOptions {
    /// Only those in this record, also where another holds it. It is named as for a layout.
    pub record: Option<String>,
    /// Only those that this function makes: its symbol, or its name in the source.
    pub function: Option<String>,
}

/// What is kept of the accesses.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    List,
    /// The text that the list displays as, which is several times smaller.
    Tables,
    /// Only what each access uses.
    Summary,
}

#[derive(Default)]
pub struct Request<'a> {
    pub records: Option<FxHashSet<RecordId>>,
    pub function: Option<&'a str>,
    pub form: Form,
}

/// Where the records of a file are among those of all the files.
#[derive(Clone, Copy)]
pub struct Merged<'a> {
    pub resolver: &'a Resolver<'a>,
    pub ids: &'a [RecordId],
}

/// What an access touches.
#[derive(Default)]
pub struct Touched {
    pub record: Option<RecordId>,
    pub hits: Vec<Hit>,
    /// It loads a unit only to store the other bit-fields back.
    pub only_keeps: bool,
}

/// A part of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    Whole(RecordId),
    Member(RecordId, usize),
    /// By its member and its shift.
    Bitfield(RecordId, usize, u64),
}

#[derive(Clone, Copy, Debug)]
pub enum Use {
    Certain(AccessKind),
    Possible(AccessKind),
    Address,
    /// Something in the record is touched, but what is not known.
    Unresolved,
}

#[derive(Default)]
pub struct Collected {
    pub accesses: Vec<Access>,
    pub tables: Vec<Text>,
    pub uses: Vec<(Target, Use)>,
    pub functions: usize,
    pub count: u64,
    pub unresolved: u64,
    pub open_ended: u64,
}

impl FromIterator<Self> for Collected {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        parts.into_iter().reduce(Self::followed_by).unwrap_or_default()
    }
}

impl Collected {
    fn followed_by(mut self, mut next: Self) -> Self {
        self.accesses.append(&mut next.accesses);
        self.tables.append(&mut next.tables);
        self.uses.append(&mut next.uses);
        self.functions += next.functions;
        self.count += next.count;
        self.unresolved += next.unresolved;
        self.open_ended += next.open_ended;
        self
    }
}

impl<'a> Request<'a> {
    pub fn new(resolver: &Resolver, options: &'a AccessOptions, form: Form) -> Result<Self> {
        let records = options.record.as_deref().map(|it| resolver.records_named(it)).transpose()?;
        let records = records.map(|named| {
            let mut records: FxHashSet<_> = named.into_iter().collect();
            for (id, _) in resolver.context.types.records() {
                let whole = whole_of(resolver.context, id, BASE_SUFFIX);
                records.extend(whole.is_some_and(|it| records.contains(&it)).then_some(id));
            }
            records
        });
        Ok(Self { records, function: options.function.as_deref(), form })
    }

    pub fn require_function(&self, collected: &Collected) -> Result<()> {
        let Some(name) = self.function.filter(|_| collected.functions == 0) else { return Ok(()) };
        let message = format!("no function named {name:?} is defined");
        Err(Diagnostic::new(Code::UndefinedSymbol, Span::default(), message))
    }
}

pub struct Collector<'a> {
    resolver: &'a Resolver<'a>,
    request: &'a Request<'a>,
    merged: Option<Merged<'a>>,
    source: &'a Source<'a>,
    /// The one that is being visited.
    function: FunctionName,
    listing: Listing,
    collected: Collected,
}

impl<'a> Collector<'a> {
    pub fn new(
        resolver: &'a Resolver<'a>,
        request: &'a Request<'a>,
        merged: Option<Merged<'a>>,
        source: &'a Source<'a>,
    ) -> Self {
        let (function, listing, collected) = Default::default();
        Self { resolver, request, merged, source, function, listing, collected }
    }

    /// Starts on a function. `false` if the request is not about it.
    pub fn enter(&mut self, function: FunctionName) -> bool {
        let is_wanted = self.request.function.is_none_or(|name| function.is(name));
        self.collected.functions += usize::from(is_wanted);
        self.function = function;
        is_wanted
    }

    /// With the accesses in the order of the input.
    pub fn finish(self) -> Collected {
        let Self { mut collected, mut listing, .. } = self;
        if !collected.accesses.is_sorted_by_key(|access| access.span.start) {
            collected.accesses.sort_by_cached_key(|access| access.span.start);
        }
        collected.accesses.shrink_to_fit();
        if !listing.is_empty() {
            listing.sort();
            collected.tables = vec![in_pieces(listing)];
        }
        collected
    }

    pub fn wants_addresses(&self) -> bool {
        self.request.form == Form::Summary
    }

    /// The address of the member that `steps` lead to goes where it is not followed.
    pub fn address(&mut self, steps: &[Step]) {
        let targets: Vec<_> = self.members(steps).map(|it| (it, Use::Address)).collect();
        self.collected.uses.extend(targets);
    }

    pub fn access(&mut self, mut access: Access, touched: &Touched) {
        let record = touched.record.map(|id| self.merge(id));
        if self.request.form == Form::Summary {
            return self.count(&access, touched);
        }
        let inner =
            touched.hits.iter().flat_map(|hit| self.targets(hit)).map(|target| match target {
                Target::Whole(id) | Target::Member(id, _) | Target::Bitfield(id, ..) => id,
            });
        let wanted = self.request.records.as_ref();
        if wanted.is_none_or(|it| record.into_iter().chain(inner).any(|id| it.contains(&id))) {
            if let Some((merged, id)) = self.merged.zip(record) {
                access.record = Some(merged.resolver.record_name(id));
            }
            self.keep(access);
        }
    }

    fn keep(&mut self, mut access: Access) {
        let (form, function) = (self.request.form, &self.function);
        // A table shows a line only for want of a location, and the first line is slow to find.
        if form == Form::List || access.location.is_none() {
            access.line = self.source.line_at(access.span.start) as u32;
        }
        if form == Form::Tables {
            return self.listing.add(&function.symbol, function.demangled(), &access);
        }
        access.function = function.symbol.clone();
        access.demangled = function.demangled().map(str::to_owned);
        self.collected.accesses.push(access);
    }

    fn count(&mut self, access: &Access, touched: &Touched) {
        let is_unresolved = access.resolution == Resolution::Unresolved;
        self.collected.count += 1;
        self.collected.unresolved += u64::from(is_unresolved);
        let is_open = access.resolution == Resolution::Several && access.size.is_none();
        self.collected.open_ended += u64::from(is_open);
        if is_unresolved || touched.only_keeps {
            let record = touched.record.filter(|_| is_unresolved).map(|id| self.merge(id));
            return self
                .collected
                .uses
                .extend(record.map(|id| (Target::Whole(id), Use::Unresolved)));
        }
        let mut targets: Vec<_> = touched.hits.iter().flat_map(|hit| self.targets(hit)).collect();
        targets.sort_unstable();
        for same in targets.chunk_by(|a, b| a == b) {
            let is_certain =
                access.resolution != Resolution::Ambiguous || same.len() == touched.hits.len();
            let how = if is_certain { Use::Certain } else { Use::Possible };
            self.collected.uses.push((same[0], how(access.kind)));
        }
    }

    fn merge(&self, id: RecordId) -> RecordId {
        self.merged.map_or(id, |merged| merged.ids[id.index()])
    }

    /// Each member on the way to a hit, and the record that it is all of.
    fn targets(&self, hit: &Hit) -> impl Iterator<Item = Target> {
        let whole = self.record_of(self.resolver.context.types.innermost(hit.ty));
        self.members(&hit.steps).chain(whole.map(|id| Target::Whole(self.merge(id))))
    }

    fn members(&self, steps: &[Step]) -> impl Iterator<Item = Target> {
        steps.iter().filter_map(|step| {
            let id = self.record_of(step.container)?;
            match step.part {
                Part::Member(index) | Part::Base(index) => {
                    Some(Target::Member(self.merge(id), index))
                }
                Part::Bitfield { member, nth } => {
                    let shift = self.resolver.names.bitfields(id, member)[nth].shift;
                    Some(Target::Bitfield(self.merge(id), member, shift))
                }
                Part::Element(_) => None,
            }
        })
    }

    fn record_of(&self, ty: TypeId) -> Option<RecordId> {
        self.resolver.context.types.as_record(ty)
    }
}
