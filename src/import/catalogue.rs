//! Joins the three names that a record has in one file of LLVM IR: its debug type's, its struct
//! type's and its TBAA node's. Only what the file itself mentions counts, so that no other file
//! makes a name ambiguous.

use std::borrow::Cow;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::by_node::NodeId;
use super::census::{Census, Mention};
use super::keys::Key;
use super::machine::{ClassName, MachineTypes};
use super::metadata::NodeKey;
use super::naming::{is_declaration, own_name};
use super::types::DebugTypes;
use super::unit::Unit;
use crate::ir::{RecordId, Type, TypeId};
use crate::query::{Class, Resolver};
use crate::support::diag::Result;

/// A pointer with more meanings than it can have views is left with none, so more need not be kept.
const MOST_MEANINGS: usize = 16;

/// What is kept of a [`Census`] for following addresses.
pub struct Roster {
    /// By record: the node that stands for it.
    nodes: Vec<NodeKey>,
    files: Vec<FileRoster>,
}

struct FileRoster {
    /// Each with the name that this file alone would give it, if it has no tag.
    mentions: Vec<(NodeId, RecordId, Option<Box<str>>)>,
    /// What this file means by the pointers in its records, for each that another file's copy of
    /// the record leads elsewhere.
    pointees: FxHashMap<RecordId, SmallVec<[RecordId; 1]>>,
}

impl FileRoster {
    fn new<'m>(census: &Census<'m>, mentions: &[Mention<'m>]) -> Self {
        let each = mentions
            .iter()
            .map(|it| (it.node.id, RecordId::from_index(it.record), it.own_name.clone()));
        let all = || mentions.iter().flat_map(|it| census.pointees(it));
        let all = || all().map(|(stated, meant)| [stated, meant].map(RecordId::from_index));
        let differing = all().filter(|[stated, meant]| stated != meant);
        let mut pointees: FxHashMap<_, _> =
            differing.map(|[stated, _]| (stated, SmallVec::new())).collect();
        for [stated, meant] in all() {
            if let Some(known) = pointees
                .get_mut(&stated)
                .filter(|it| it.len() < MOST_MEANINGS && !it.contains(&meant))
            {
                known.push(meant);
            }
        }
        Self { mentions: each.collect(), pointees }
    }
}

impl Roster {
    pub fn new(census: &Census, files: usize) -> Self {
        let of_file = |file: usize| {
            let start = |file| census.mentions.partition_point(|it| it.node.file() < file);
            FileRoster::new(census, &census.mentions[start(file)..start(file + 1)])
        };
        let files = (0..files).into_par_iter().map(of_file).collect();
        let nodes = (0..census.records.len()).map(|index| census.first(index).node.key()).collect();
        Self { nodes, files }
    }

    pub fn identities<'a>(
        &self,
        units: &'a [Unit],
        types: &'a DebugTypes,
    ) -> Result<Vec<Identity<'a>>> {
        let identities = self.nodes.iter().zip(&types.origins).map(|(&(file, id), origin)| {
            let node = units[file].metadata.node(id)?;
            // circlet's own debug info has CIR's names, which are numbered as LLVM's types are.
            let name = ClassName::of(&origin.name).qualified;
            let (has_tag, mangled) = (node.text(Key::Name).is_some(), node.string(Key::Identifier));
            Ok(Identity {
                name,
                simple_name: simple_name(name),
                has_tag,
                mangled,
                size: node.bytes(Key::Size),
            })
        });
        identities.collect()
    }
}

pub struct Identity<'a> {
    /// With scopes and template arguments.
    name: &'a str,
    /// Without scopes or template arguments.
    simple_name: &'a str,
    has_tag: bool,
    /// C++'s mangled name, which classes with a key function or internal linkage lack.
    mangled: Option<Cow<'a, str>>,
    /// Of a complete object.
    size: Option<u64>,
}

/// How much of a record a file shows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sight {
    /// The source only declares it, so no code here can name a member of it.
    Incomplete,
    /// Its description is left to another file.
    Elsewhere,
    Described,
}

pub struct Catalogue<'a> {
    /// By record of the source.
    identities: &'a [Identity<'a>],
    types: &'a DebugTypes,
    resolver: &'a Resolver<'a>,
    roster: &'a FileRoster,
    /// Only in a linked file: its records by their sizes.
    by_size: FxHashMap<u64, Vec<RecordId>>,
    sights: FxHashMap<RecordId, Sight>,
    /// By qualified or mangled name. `None` if several records have it.
    by_name: FxHashMap<String, Option<RecordId>>,
    /// The mangled name that this file gives a record, or `None` if it gives none or several.
    mangled: FxHashMap<RecordId, Option<Cow<'a, str>>>,
}

fn simple_name(qualified: &str) -> &str {
    &qualified[own_name(qualified)]
}

impl<'a> Catalogue<'a> {
    pub fn new(
        (file, unit): (usize, &'a Unit),
        roster: &'a Roster,
        identities: &'a [Identity<'a>],
        types: &'a DebugTypes,
        resolver: &'a Resolver<'a>,
    ) -> Result<Self> {
        let (roster, (by_size, sights, by_name, mangled)) =
            (&roster.files[file], Default::default());
        let mut catalogue =
            Self { identities, types, resolver, roster, by_size, sights, by_name, mangled };
        for (node, id, own_name) in &roster.mentions {
            let node = unit.metadata.node(*node)?;
            let sight = match node.text(Key::Size) {
                _ if !is_declaration(node) => Sight::Described,
                Some(_) => Sight::Elsewhere,
                None => Sight::Incomplete,
            };
            if unit.is_linked && !catalogue.sights.contains_key(id) {
                let size = resolver.size_of(resolver.context[*id].ty);
                catalogue.by_size.entry(size).or_default().push(*id);
            }
            let best = catalogue.sights.entry(*id).or_insert(sight);
            *best = sight.max(*best);
            let mangled = node.string(Key::Identifier);
            for name in [mangled.as_deref(), own_name.as_deref(), Some(identities[id.index()].name)]
                .into_iter()
                .flatten()
            {
                let known = catalogue.by_name.entry(name.to_owned()).or_insert(Some(*id));
                *known = known.filter(|known| known == id);
            }
            let known = catalogue.mangled.entry(*id).or_insert_with(|| mangled.clone());
            known.take_if(|known| mangled.is_some_and(|it| it != *known));
        }
        Ok(catalogue)
    }

    /// The record of the source that `id` is, or is a form of.
    fn whole(&self, id: RecordId) -> RecordId {
        self.types.origins[id.index()].whole
    }

    pub fn sight(&self, id: RecordId) -> Sight {
        self.sights.get(&self.whole(id)).copied().unwrap_or(Sight::Elsewhere)
    }

    /// The records that this file may mean, where a member is said to point to `id`, if not just that.
    pub fn meanings(&self, id: RecordId) -> Option<&[RecordId]> {
        self.roster.pointees.get(&id).map(|meant| &meant[..])
    }

    /// Whether clang could have made the struct type `ty` for this record.
    pub fn fits_type(&self, id: RecordId, ty: TypeId, machine: &MachineTypes) -> bool {
        let identity = &self.identities[self.whole(id).index()];
        machine.class_name(ty).is_some_and(|name| {
            // A record with no tag may go by any of its typedefs.
            let is_free =
                || self.by_name.get(name.qualified).is_none_or(|it| *it == Some(self.whole(id)));
            let is_named = simple_name(name.qualified) == identity.simple_name
                || (!identity.has_tag && is_free());
            let is_sized = machine.size(ty) == Some(identity.size.unwrap_or(0));
            match is_named {
                true => name.is_base || is_sized,
                false => !self.by_size.is_empty() && self.has_structure(id, ty, machine),
            }
        })
    }

    /// Whether a struct type has the size and the members of a record. A union's has only one.
    fn has_structure(&self, id: RecordId, ty: TypeId, machine: &MachineTypes) -> bool {
        let resolver = self.resolver;
        let layout = resolver.layouts.record(id).filter(|it| Some(it.size) == machine.size(ty));
        let Some(offsets) = layout.map(|it| &it.offsets) else { return false };
        let is_padding =
            |ty| machine.context.types.element(ty).is_some_and(|it| machine.size(it) == Some(1));
        let members = || machine.members(ty).filter(|(ty, _)| !is_padding(*ty));
        let needs_member = |own: &TypeId| {
            let bytes = resolver.context.types.element(*own).map(|it| resolver.size_of(it));
            resolver.size_of(*own) > 0 && bytes != Some(1)
        };
        let own = (0..offsets.len()).map(|index| resolver.member_type(id, index));
        let is_union = resolver.is_union(resolver.context[id].ty);
        let has_all = is_union || own.filter(needs_member).count() <= members().count();
        has_all
            && members().all(|(theirs, offset)| {
                let there = offsets.partition_point(|it| *it < offset)
                    ..offsets.partition_point(|it| *it <= offset);
                there.map(|index| resolver.member_type(id, index)).any(|own| {
                    matches!(resolver.context[own], Type::Bitfield { .. })
                        || (Some(resolver.size_of(own)) == machine.size(theirs)
                            && Class::of(&resolver.context[own])
                                == Class::of(&machine.context[theirs]))
                })
            })
    }

    /// The only record that the struct type `ty` can stand for.
    pub fn of_type(&self, ty: TypeId, machine: &MachineTypes) -> Option<RecordId> {
        let name = machine.class_name(ty)?.qualified;
        let id = (*self.by_name.get(name)?).filter(|_| simple_name(name) != "anon");
        // Comparing it with ever more records would be quadratic.
        const MOST_ALIKE: usize = 256;
        let alike = self.by_size.get(&machine.size(ty)?).map_or(&[][..], Vec::as_slice);
        let is_rival =
            |other: &RecordId| Some(*other) != id && self.has_structure(*other, ty, machine);
        id.filter(|id| {
            self.fits_type(*id, ty, machine)
                && alike.len() <= MOST_ALIKE
                && !alike.iter().any(is_rival)
        })
    }

    /// Whether a TBAA struct node of this name could describe this record.
    pub fn fits_tag(&self, id: RecordId, name: &str) -> bool {
        let id = self.whole(id);
        let Identity { name: whole_name, simple_name, mangled, has_tag, .. } =
            &self.identities[id.index()];
        match self.mangled.get(&id).unwrap_or(mangled) {
            Some(mangled) => mangled == name,
            None if name.starts_with("_ZTS") || name.starts_with(".?A") => {
                !has_tag || name.contains(simple_name)
            }
            None => name == *simple_name || name == *whole_name,
        }
    }

    /// The only record that a TBAA struct node of this name can describe.
    pub fn of_tag(&self, name: &str) -> Option<RecordId> {
        *self.by_name.get(name)?
    }
}
