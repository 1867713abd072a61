//! Classes of addresses that may be equal, and what follows when one class is seen as two types.
//! This is Steensgaard's unification, in which each member of a record type has a class of its own.

use std::mem::take;

use rustc_hash::FxHashMap;

use super::scalars::scalar_name;
use crate::ir::{RecordId, Type, TypeId, Types};

pub type Class = usize;

/// Addresses that have passed where they cannot be followed: through punned memory, an integer or
/// a function that the module does not define.
pub const ANYWHERE: Class = 0;

/// What every type that may alias anything counts as.
pub const BYTE: TypeId = TypeId::U8;

#[derive(Default)]
struct Facts {
    /// A type that the memory is seen as.
    view: Option<TypeId>,
    /// It is seen as another type too.
    mixed: bool,
    /// Some of the addresses are stepped from others.
    strided: bool,
    /// The addresses that the memory holds.
    contents: Option<Class>,
    /// A function leads to the slot for its result, and each slot to that of the next argument.
    next: Option<Class>,
    /// The records that the addresses are members of, and those in which they are arrays.
    member_of: Vec<RecordId>,
    array_of: Vec<RecordId>,
}

enum Consequence {
    Equal(Class, Class),
    /// The record's bytes are reached as something else.
    Overlaid(RecordId),
    /// Addresses of this class have left the member of this record that they started in.
    Left(Class, RecordId),
    /// They may have left the record too.
    Overrun(RecordId),
}

#[derive(Clone, Default)]
struct RecordFacts {
    /// The class of its first member. The others follow.
    members: Option<Class>,
    /// The records that it has been reached as a member of.
    holders: Vec<RecordId>,
    overlaid: bool,
    overrun: bool,
}

pub struct Classes<'m> {
    types: &'m Types,
    /// For each type, the one that stands for all with its tag. An array counts as its element.
    kinds: Vec<Option<TypeId>>,
    classes: Partition,
    facts: Vec<Facts>,
    records: Vec<RecordFacts>,
    pending: Vec<Consequence>,
    /// Of kinds.
    aliasing: Partition,
    /// Addresses that have become integers. That matters only if something can turn them back.
    exposed: Vec<Class>,
    is_anywhere_used: bool,
}

impl<'m> Classes<'m> {
    pub fn new(types: &'m Types) -> Self {
        let (mut kinds, mut by_name) = (Vec::with_capacity(types.len()), FxHashMap::default());
        for (id, ty) in types.iter() {
            let inner = types.element(id).or(types.storage(id).filter(|it| *it != id));
            kinds.push(match (ty, inner) {
                (_, Some(inner)) => kinds[inner.index()],
                (Type::Void | Type::Function(_), _) => None,
                (Type::Record(_), _) => Some(id),
                _ => Some(scalar_name(ty).map_or(BYTE, |name| *by_name.entry(name).or_insert(id))),
            });
        }
        Self {
            types,
            kinds,
            classes: Partition::new(1),
            facts: vec![Facts { strided: true, ..Facts::default() }],
            records: vec![RecordFacts::default(); types.records().len()],
            pending: Vec::new(),
            aliasing: Partition::new(types.len()),
            exposed: Vec::new(),
            is_anywhere_used: false,
        }
    }

    pub fn kind(&self, ty: TypeId) -> Option<TypeId> {
        self.kinds[ty.index()]
    }

    pub fn fresh(&mut self) -> Class {
        self.facts.push(Facts::default());
        self.classes.add()
    }

    fn facts(&mut self, class: Class) -> &mut Facts {
        &mut self.facts[self.classes.find(class)]
    }

    pub fn contents(&mut self, class: Class) -> Class {
        self.link(class, |facts| &mut facts.contents)
    }

    pub fn next(&mut self, class: Class) -> Class {
        self.link(class, |facts| &mut facts.next)
    }

    fn link(&mut self, class: Class, link: fn(&mut Facts) -> &mut Option<Class>) -> Class {
        let linked = link(self.facts(class)).unwrap_or_else(|| self.fresh());
        *link(self.facts(class)).insert(linked)
    }

    /// The addresses of this member in all objects of the record's type.
    pub fn member(&mut self, record: RecordId, index: usize) -> Class {
        if self.records[record.index()].members.is_none() {
            self.records[record.index()].members = Some(self.facts.len());
            for ty in self.member_types(record) {
                let class = self.fresh();
                self.facts[class].view = self.kind(ty);
            }
        }
        self.records[record.index()].members.unwrap_or_default() + index
    }

    /// The program holds the address of a member of type `ty`, and so could move or cast it.
    pub fn enclose(&mut self, class: Class, record: RecordId, ty: TypeId) {
        let is_array = self.types.element(ty).is_some();
        let facts = self.facts(class);
        let list = if is_array { &mut facts.array_of } else { &mut facts.member_of };
        if list.last() != Some(&record) {
            list.push(record);
        }
        if let Some(inner) = self.kind(ty).and_then(|kind| self.types.as_record(kind)) {
            self.records[inner.index()].holders.push(record);
        }
        self.leave_members(class);
    }

    fn member_types(&self, record: RecordId) -> impl Iterator<Item = TypeId> + use<'m> {
        self.types[record].body.iter().flat_map(|body| &body.members).map(|member| member.ty)
    }

    /// The memory at these addresses is seen as a `ty`.
    pub fn view(&mut self, class: Class, ty: TypeId) {
        let Some(kind) = self.kind(ty) else { return };
        let other = *self.facts(class).view.get_or_insert(kind);
        if other != kind {
            self.facts(class).view = Some(if kind == BYTE { other } else { kind });
            self.alias(kind, other);
            self.mix(class);
            let records = [kind, other].into_iter().filter_map(|it| self.types.as_record(it));
            self.pending.extend(records.map(Consequence::Overlaid));
        }
    }

    /// The addresses are held as a `pointer`. A `char *` is a view only once it is used: until then
    /// it may just be an old `void *`.
    pub fn view_through(&mut self, class: Class, pointer: TypeId) {
        let pointee = self.types.pointee(pointer).filter(|it| self.kind(*it) != Some(BYTE));
        pointee.into_iter().for_each(|pointee| self.view(class, pointee));
    }

    /// The addresses may be those of anything beside or in what they point to.
    pub fn mix(&mut self, class: Class) {
        if !std::mem::replace(&mut self.facts(class).mixed, true) {
            let contents = self.contents(class);
            self.pending.push(Consequence::Equal(contents, ANYWHERE));
            self.leave_members(class);
        }
    }

    fn alias(&mut self, one: TypeId, other: TypeId) {
        if one != BYTE && other != BYTE {
            self.aliasing.join(one.index(), other.index());
        }
    }

    pub fn stride(&mut self, class: Class) {
        self.facts(class).strided = true;
        self.leave_members(class);
    }

    /// An index is trusted to stay in its array, but any other step or view may leave a member.
    fn leave_members(&mut self, class: Class) {
        let facts = self.facts(class);
        let members =
            if facts.mixed || facts.strided { take(&mut facts.member_of) } else { vec![] };
        let arrays = if facts.mixed { take(&mut facts.array_of) } else { vec![] };
        let left = members.into_iter().chain(arrays);
        self.pending.extend(left.map(|record| Consequence::Left(class, record)));
    }

    /// All the members of the record share their bytes.
    pub fn overlay(&mut self, record: RecordId) {
        self.pending.push(Consequence::Overlaid(record));
    }

    pub fn expose(&mut self, class: Class) {
        self.exposed.push(class);
    }

    pub fn unify(&mut self, one: Class, other: Class) {
        self.is_anywhere_used |= one == ANYWHERE || other == ANYWHERE;
        let Some((kept, gone)) = self.classes.join(one, other) else { return };
        let gone = take(&mut self.facts[gone]);
        let facts = &mut self.facts[kept];
        facts.strided |= gone.strided;
        facts.member_of.extend(gone.member_of);
        facts.array_of.extend(gone.array_of);
        for (link, other) in [(&mut facts.contents, gone.contents), (&mut facts.next, gone.next)] {
            match (*link, other) {
                (Some(one), Some(other)) => self.pending.push(Consequence::Equal(one, other)),
                _ => *link = link.or(other),
            }
        }
        facts.mixed |= gone.mixed;
        gone.view.into_iter().for_each(|view| self.view(kept, view));
        self.leave_members(kept);
    }

    fn settle(&mut self) {
        while let Some(consequence) = self.pending.pop() {
            match consequence {
                Consequence::Equal(one, other) => self.unify(one, other),
                Consequence::Overlaid(record) => self.overlay_members(record),
                Consequence::Left(class, record) => {
                    self.view(class, self.types[record].ty);
                    self.pending.push(Consequence::Overrun(record));
                }
                Consequence::Overrun(record) => self.overrun(record),
            }
        }
    }

    fn overlay_members(&mut self, record: RecordId) {
        if std::mem::replace(&mut self.records[record.index()].overlaid, true) {
            return;
        }
        for (index, ty) in self.member_types(record).enumerate() {
            let kind = self.kind(ty).unwrap_or(BYTE);
            self.alias(self.types[record].ty, kind);
            let member = self.member(record, index);
            let contents = self.contents(member);
            self.unify(contents, ANYWHERE);
            self.view_through(ANYWHERE, self.types.innermost(ty));
            self.pending.extend(self.types.as_record(kind).map(Consequence::Overlaid));
        }
    }

    fn overrun(&mut self, record: RecordId) {
        let facts = &mut self.records[record.index()];
        if !std::mem::replace(&mut facts.overrun, true) {
            self.pending.extend(take(&mut facts.holders).into_iter().map(Consequence::Overrun));
            self.overlay(record);
        }
    }

    pub fn finish(mut self) -> Puns {
        self.settle();
        if self.is_anywhere_used {
            take(&mut self.exposed).into_iter().for_each(|class| self.unify(class, ANYWHERE));
            self.settle();
        }
        let group = |kind: &Option<TypeId>| self.aliasing.find(kind.unwrap_or(BYTE).index());
        Puns {
            groups: self.kinds.iter().map(group).collect(),
            overlaid: self.records.iter().map(|record| record.overlaid).collect(),
        }
    }
}

/// Which types a module lets reach the same bytes.
pub struct Puns {
    groups: Vec<usize>,
    overlaid: Vec<bool>,
}

impl Puns {
    /// A number that scalar types share if they may alias.
    pub fn group(&self, ty: TypeId) -> usize {
        self.groups[ty.index()]
    }

    /// Whether the bytes of the record's members are also reached some other way.
    pub fn is_overlaid(&self, record: RecordId) -> bool {
        self.overlaid[record.index()]
    }
}

/// Union-find.
struct Partition {
    parents: Vec<usize>,
    sizes: Vec<usize>,
}

impl Partition {
    fn new(count: usize) -> Self {
        Self { parents: (0..count).collect(), sizes: vec![1; count] }
    }

    fn add(&mut self) -> usize {
        self.parents.push(self.sizes.len());
        self.sizes.push(1);
        self.sizes.len() - 1
    }

    fn find(&mut self, mut at: usize) -> usize {
        while self.parents[at] != at {
            self.parents[at] = self.parents[self.parents[at]];
            at = self.parents[at];
        }
        at
    }

    /// The root that remains and the one that was put under it, unless they were one already.
    fn join(&mut self, one: usize, other: usize) -> Option<(usize, usize)> {
        let mut roots = [self.find(one), self.find(other)];
        roots.sort_by_key(|root| self.sizes[*root]);
        let [gone, kept] = roots;
        (gone != kept).then(|| {
            self.parents[gone] = kept;
            self.sizes[kept] += self.sizes[gone];
            (kept, gone)
        })
    }
}
