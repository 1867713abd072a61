//! The module attribute that keeps what code showed of the ABI before a pass changed that code.

use rustc_hash::FxHashMap;

use crate::ir::{Attr, AttrId, AttrRef, BitfieldDecl, Context, Module, TypeId};
use crate::support::diag::Result;

pub const SETTLED_ABI: &str = "circlet.abi";

/// The alignments that a module states for one record type.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Seen {
    /// The least of any slot that the front end made itself. That has its type's alignment, while
    /// a variable may have been given more.
    pub exact: Option<u64>,
    /// The least of any alloca or global.
    pub objects: Option<u64>,
    /// The least of any load or store.
    pub accesses: Option<u64>,
    /// The most of any of those, also for arrays of the type.
    pub largest: u64,
}

/// What is known of the bit-fields that share a member.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Unit {
    /// How many there are at least, and how many of those have names.
    pub count: usize,
    pub named: usize,
    /// The first that has a name, or else the first.
    pub first: Option<BitfieldDecl>,
    /// There are no others.
    pub is_whole: bool,
}

/// The members of a record that some op addresses, with what bit-field ops show of them.
pub type Uses = Vec<(usize, Option<Unit>)>;

/// All that code can show of one record.
#[derive(Clone, PartialEq)]
pub struct Shown {
    pub must_not_move: bool,
    pub seen: Seen,
    /// Given only where they tell data from padding, or show a unit of bit-fields.
    pub uses: Option<Uses>,
}

/// What the attribute says. It takes the place of what the code now shows.
#[derive(Default)]
pub struct Settled {
    pub records: FxHashMap<TypeId, Shown>,
    /// Whether clang has lowered the signatures.
    pub lowered: Option<bool>,
}

impl Settled {
    pub fn read(module: &Module) -> Self {
        let Some(all) = module.attribute(SETTLED_ABI) else { return Self::default() };
        let record = |entry: AttrRef<'_>| {
            let align = |key| entry.entry(key)?.unsigned().filter(|it| it.is_power_of_two());
            let seen = Seen {
                exact: align("exact"),
                objects: align("objects"),
                accesses: align("accesses"),
                largest: align("largest").unwrap_or(0),
            };
            let uses = entry.entry("used").map(|it| it.elements().filter_map(read_use).collect());
            let must_not_move = entry.entry("must_not_move").is_some();
            Some((entry.entry("type")?.ty()?, Shown { must_not_move, seen, uses }))
        };
        let records = all.entry("records").into_iter().flat_map(AttrRef::elements);
        Self {
            records: records.filter_map(record).collect(),
            lowered: all.entry("lowered").map(AttrRef::is_set),
        }
    }
}

/// The attribute for these facts, if there are any.
pub fn attribute(
    context: &Context,
    records: &[(TypeId, Shown)],
    lowered: Option<bool>,
) -> Result<Option<AttrId>> {
    let record = |&(ty, Shown { must_not_move, seen, ref uses }): &(TypeId, Shown)| {
        let list = |uses: &Uses| {
            let all = uses.iter().map(|(index, unit)| write_use(context, *index, *unit));
            context.make_attr(Attr::Array(all.collect::<Result<_>>()?))
        };
        let align = |it: Option<u64>| context.int(it.filter(|it| *it > 0)?, TypeId::I64).ok();
        let entries = [
            ("accesses", align(seen.accesses)),
            ("exact", align(seen.exact)),
            ("largest", align(Some(seen.largest))),
            ("must_not_move", must_not_move.then_some(AttrId::UNIT)),
            ("objects", align(seen.objects)),
            ("type", Some(context.make_attr(Attr::Type(ty))?)),
            ("used", uses.as_ref().map(list).transpose()?),
        ];
        dictionary(context, &entries)
    };
    if records.is_empty() && lowered.is_none() {
        return Ok(None);
    }
    let records = Attr::Array(records.iter().map(record).collect::<Result<_>>()?);
    let lowered = lowered.map(|it| context.bool(it));
    dictionary(context, &[("lowered", lowered), ("records", Some(context.make_attr(records)?))])
        .map(Some)
}

fn read_use(entry: AttrRef<'_>) -> Option<(usize, Option<Unit>)> {
    let number = |key| entry.entry(key)?.unsigned()?.try_into().ok();
    let first = || {
        let width = entry.entry("width")?.unsigned()?.try_into().ok()?;
        Some(BitfieldDecl { ty: entry.entry("first")?.ty()?, width, named: true })
    };
    let is_whole = entry.entry("whole").is_some();
    let unit = || {
        Some(Unit { count: number("count")?, named: number("named")?, first: first(), is_whole })
    };
    Some((number("index")?, unit()))
}

fn write_use(context: &Context, index: usize, unit: Option<Unit>) -> Result<AttrId> {
    let (number, first) =
        (|it: usize| context.int(it, TypeId::I64).ok(), unit.and_then(|it| it.first));
    let entries = [
        ("count", unit.and_then(|it| number(it.count))),
        ("first", first.map(|it| context.make_attr(Attr::Type(it.ty))).transpose()?),
        ("index", number(index)),
        ("named", unit.and_then(|it| number(it.named))),
        ("whole", unit.filter(|it| it.is_whole).map(|_| AttrId::UNIT)),
        ("width", first.and_then(|it| number(it.width as usize))),
    ];
    dictionary(context, &entries)
}

fn dictionary(context: &Context, entries: &[(&str, Option<AttrId>)]) -> Result<AttrId> {
    let present = entries.iter().filter_map(|(key, value)| Some((*key, (*value)?)));
    context.dictionary(&present.collect::<Vec<_>>())
}
