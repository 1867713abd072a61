//! Names the values and blocks of a function or global that has been changed. Each keeps its own
//! name if it has one that is free where it now stands, and any other gets the next number.

use rustc_hash::FxHashSet;

use crate::ir::{BlockRef, Name, OpRef, RegionRef, Source, ValueRef};
use crate::support::limits::recurse;

/// What each value and block is called that does not keep its name. Empty for an unchanged item.
#[derive(Default)]
pub struct Names {
    pub values: Vec<Option<ValueName>>,
    pub blocks: Vec<Option<u32>>,
    /// Every block has its position in its region.
    pub is_canonical: bool,
}

#[derive(Clone, Copy)]
pub enum ValueName {
    /// `%4`
    Number(u32),
    /// `%arg4`
    Argument(u32),
    /// `%4#1`
    InPack(u32, u32),
    /// `%exn_ptr` or `%exn_ptr_4`, by the name of this result in its op's shape.
    OfShape(Option<u32>),
}

struct Namer {
    names: Names,
    /// The names of the values in scope.
    taken: FxHashSet<Name>,
    next_value: u32,
    next_block: u32,
}

/// One more than the highest number that follows `prefix` in these names.
fn after_all<'n>(names: impl Iterator<Item = &'n str>, prefix: &str) -> u32 {
    let numbers = names.filter_map(|name| name.strip_prefix(prefix)?.parse::<u32>().ok());
    // A number so high that counting on from it would overflow is never reached by counting.
    numbers.filter(|number| *number < u32::MAX / 2).max().map_or(0, |highest| highest + 1)
}

impl Names {
    /// With `shows_implied`, the ops that the parser made of a retired one are printed too.
    pub fn of(item: OpRef<'_>, shows_implied: bool) -> Self {
        let (body, context) = (item.body, item.context);
        if !(body.edited || shows_implied && body.has_implied_values()) {
            return Self::default();
        }
        let values = body.values.iter().filter_map(|(_, value)| Some(&context[value.name?]));
        let labels = body.blocks.iter().filter_map(|(_, block)| Some(&context[block.label?]));
        let mut namer = Namer {
            names: Self {
                values: vec![None; body.values.len()],
                blocks: vec![None; body.blocks.len()],
                is_canonical: false,
            },
            taken: FxHashSet::default(),
            next_value: after_all(values, "%"),
            next_block: after_all(labels, "^bb").max(1),
        };
        item.regions().for_each(|region| namer.region(region));
        // What an unknown op defines for its regions is in no list of results or arguments.
        for (id, value) in body.values.iter() {
            if value.source == Source::Unknown && value.name.is_none() {
                namer.number(id.index());
            }
        }
        namer.names
    }

    #[inline]
    pub fn value(&self, value: ValueRef<'_>) -> Option<ValueName> {
        *self.values.get(value.id.index())?
    }

    pub fn block(&self, block: BlockRef<'_>) -> Option<u32> {
        *self.blocks.get(block.id.index())?
    }
}

impl Namer {
    fn number(&mut self, value: usize) {
        self.names.values[value] = Some(ValueName::Number(self.next_value));
        self.next_value += 1;
    }

    fn region(&mut self, region: RegionRef<'_>) {
        let (mut claimed, mut labels) = (Vec::new(), FxHashSet::default());
        for (index, block) in region.blocks().enumerate() {
            let is_free = block.data.label.is_some_and(|label| labels.insert(label));
            if !is_free && (index > 0 || block.data.label.is_some()) {
                self.names.blocks[block.id.index()] = Some(self.next_block);
                self.next_block += 1;
            }
            block.args().for_each(|argument| self.group([argument].into_iter(), &mut claimed));
            block.ops().for_each(|op| self.group(op.results(), &mut claimed));
        }
        for op in region.blocks().flat_map(BlockRef::ops) {
            op.regions().for_each(|inner| recurse(|| self.region(inner)));
        }
        claimed.iter().for_each(|name| _ = self.taken.remove(name));
    }

    /// An op's results keep their names all or none, since several may share one.
    fn group<'m>(
        &mut self,
        values: impl Iterator<Item = ValueRef<'m>> + Clone,
        claimed: &mut Vec<Name>,
    ) {
        let names = values.clone().map(|value| value.data().name);
        if names.clone().all(|name| name.is_some_and(|name| !self.taken.contains(&name))) {
            claimed.extend(names.clone().flatten());
            self.taken.extend(names.flatten());
        } else {
            values.for_each(|value| self.number(value.id.index()));
        }
    }
}
