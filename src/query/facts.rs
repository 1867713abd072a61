//! What the module attributes that `import` writes say of records in the source's own words.

use rustc_hash::FxHashMap;

use super::step::{Part, Step};
use crate::ir::{AttrRef, Module, RecordId};

/// By record name, the spelling of each member's type. A unit of bit-fields has a list of them.
pub const MEMBER_TYPES: &str = "circlet.member_types";

/// By record name: `at`, where it is declared; its `typedefs`; and `aligns`, the alignment of each
/// member, or 0 where its type implies that.
pub const DECLARATIONS: &str = "circlet.declarations";

/// The names of the records whose alignment is only the likeliest one.
pub const UNKNOWN_ALIGNMENTS: &str = "circlet.unknown_alignments";

#[derive(Clone, Default)]
pub struct RecordFacts<'m> {
    pub place: Option<&'m str>,
    pub typedefs: Vec<&'m str>,
    pub is_align_unknown: bool,
    types: Vec<Vec<&'m str>>,
    aligns: Vec<u64>,
}

#[derive(Default)]
pub struct SourceFacts<'m> {
    records: FxHashMap<RecordId, RecordFacts<'m>>,
    none: RecordFacts<'m>,
}

impl<'m> SourceFacts<'m> {
    pub fn new(module: &'m Module) -> Self {
        let mut records = FxHashMap::<_, RecordFacts>::default();
        let named = |name| module.find_record(name).map(|record| record.id);
        let table = |key| {
            let entries = module.attribute(key).into_iter().flat_map(AttrRef::entries);
            entries.filter_map(|(name, value)| Some((named(name)?, value)))
        };
        let strings =
            |list: AttrRef<'m>| list.elements().map(|it| it.string().unwrap_or("")).collect();
        for (id, types) in table(MEMBER_TYPES) {
            let each =
                types.elements().map(|it| it.string().map_or_else(|| strings(it), |it| vec![it]));
            records.entry(id).or_default().types = each.collect();
        }
        for (id, stated) in table(DECLARATIONS) {
            let facts = records.entry(id).or_default();
            facts.place = stated.entry("at").and_then(AttrRef::string);
            facts.typedefs = stated.entry("typedefs").map(strings).unwrap_or_default();
            let aligns = stated.entry("aligns").into_iter().flat_map(AttrRef::elements);
            facts.aligns = aligns.map(|it| it.unsigned().unwrap_or(0)).collect();
        }
        let unknown = module.attribute(UNKNOWN_ALIGNMENTS).into_iter().flat_map(AttrRef::elements);
        for id in unknown.filter_map(|name| named(name.string()?)) {
            records.entry(id).or_default().is_align_unknown = true;
        }
        Self { records, none: RecordFacts::default() }
    }

    /// Takes in what another module says. `merged` gives each of its records' ids here.
    pub fn absorb(&mut self, other: Self, merged: &[RecordId]) {
        for (id, facts) in other.records {
            self.records.entry(merged[id.index()]).or_insert(facts);
        }
    }

    pub fn of(&self, id: RecordId) -> &RecordFacts<'m> {
        self.records.get(&id).unwrap_or(&self.none)
    }

    /// The spelling of the type that `steps` lead to. `record_of` gives the record that a step is in.
    pub fn type_at(
        &self,
        steps: &[Step],
        record_of: impl Fn(&Step) -> Option<RecordId>,
    ) -> Option<String> {
        let last = steps.iter().rposition(|step| !matches!(step.part, Part::Element(_)))?;
        let (member, nth) = match steps[last].part {
            Part::Bitfield { member, nth } => (member, nth),
            Part::Member(member) => (member, 0),
            _ => return None,
        };
        let whole = self.of(record_of(&steps[last])?).spelling(member, nth)?;
        steps[last + 1..].iter().try_fold(whole.to_owned(), |array, _| element_of(&array))
    }
}

impl<'m> RecordFacts<'m> {
    /// Of a member's type, or of that of the `nth` known bit-field in it.
    pub fn spelling(&self, member: usize, nth: usize) -> Option<&'m str> {
        self.types.get(member)?.get(nth).copied().filter(|it| !it.is_empty())
    }

    /// A member's alignment, if its type does not imply it.
    pub fn align(&self, member: usize) -> Option<u64> {
        self.aligns.get(member).copied().filter(|align| align.is_power_of_two())
    }
}

/// An array's spelling without its first bound. `None` if a typedef hides that.
fn element_of(array: &str) -> Option<String> {
    let mut depth = 0isize;
    let start = array.find(|it| {
        depth += isize::from(it == '<') - isize::from(it == '>');
        it == '[' && depth == 0
    })?;
    let end = start + array[start..].find(']')?;
    Some([&array[..start], &array[end + 1..]].concat())
}
