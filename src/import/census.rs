//! The records of all the files: which debug nodes are one record, and what each is called.

use std::borrow::Cow;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::by_node::{ByNode, NodeId};
use super::evidence::{Bounds, alignments};
use super::keys::{Key, Tag};
use super::metadata::{Kind, Node};
use super::naming::{
    Qualified, TypedefNames, UNNAMED_NAMESPACE, beneath, is_declaration, place_of, qualified_name,
    record_kind, scope_of,
};
use super::shapes::{Shape, Shapes};
use super::unit::Unit;
use crate::ir::RecordKind;
use crate::query::{Candidate, FileDiagnostics, each_file, representatives};
use crate::support::diag::Result;

/// One file's description or declaration of a record.
pub struct Mention<'m> {
    pub node: Node<'m>,
    pub kind: RecordKind,
    /// See [`Qualified::name`].
    pub name: Cow<'m, str>,
    /// If it has no tag, what this file alone would call it.
    pub own_name: Option<Box<str>>,
    pub place: Option<(Cow<'m, str>, u64)>,
    /// The language promises that its name means one record in all the program.
    pub is_global: bool,
    /// Its index in [`Census::records`].
    pub record: usize,
    shape: Shape,
    /// Its name alone does not say which record it is.
    needs_place: bool,
}

/// A struct, class or union of the program.
pub struct SourceRecord<'m> {
    /// Into [`Census::mentions`]. The first stands for them all, and is a definition if any is.
    pub mentions: SmallVec<[usize; 2]>,
    pub typedefs: Vec<Cow<'m, str>>,
    /// What the code of the files shows of its alignment.
    pub evidence: Bounds,
}

pub struct Census<'m> {
    /// By file, and then in the order of the file.
    pub mentions: Vec<Mention<'m>>,
    pub records: Vec<SourceRecord<'m>>,
    /// By file: the index of each node's mention.
    by_node: Vec<ByNode<u32>>,
}

/// What one file says.
struct Survey<'m> {
    mentions: Vec<Mention<'m>>,
    typedef_names: TypedefNames<'m>,
    /// The qualified name of each typedef of a record.
    typedefs: Vec<(NodeId, Cow<'m, str>)>,
    evidence: Vec<(NodeId, Bounds)>,
}

impl Mention<'_> {
    /// Include paths differ from file to file, so only the last part of one counts.
    fn short_place(&self) -> Option<(&str, u64)> {
        let (file, line) = self.place.as_ref()?;
        Some((file.rsplit(['/', '\\']).next()?, *line))
    }
}

impl<'m> Census<'m> {
    pub fn new(units: &'m [Unit<'m>]) -> Result<Self, FileDiagnostics> {
        let mut surveys = each_file(units.par_iter().map(Survey::new))?;
        share_typedef_names(&mut surveys);
        each_file(surveys.par_iter_mut().map(Survey::name_records))?;

        let mut census = Self { mentions: Vec::new(), records: Vec::new(), by_node: Vec::new() };
        for survey in &mut surveys {
            census.add_file(std::mem::take(&mut survey.mentions));
        }
        census.sort_into_records();
        let mut known_typedefs = FxHashSet::default();
        for (file, survey) in surveys.into_iter().enumerate() {
            for (node, name) in survey.typedefs {
                if let Some(record) = census.record_of(file, node)
                    && known_typedefs.insert((record, name.clone()))
                {
                    census.records[record].typedefs.push(name);
                }
            }
            for (node, bounds) in survey.evidence {
                if let Some(record) = census.record_of(file, node) {
                    let evidence = &mut census.records[record].evidence;
                    *evidence = evidence.and(bounds);
                }
            }
        }
        Ok(census)
    }

    fn add_file(&mut self, mut mentions: Vec<Mention<'m>>) {
        let mut by_node = ByNode::default();
        for (mention, index) in mentions.iter().zip(self.mentions.len() as u32..) {
            by_node.insert(mention.node.id, index);
        }
        self.by_node.push(by_node);
        match self.mentions.is_empty() {
            true => self.mentions = mentions,
            false => self.mentions.append(&mut mentions),
        }
    }

    fn sort_into_records(&mut self) {
        let candidates = self.mentions.par_iter().map(|it| {
            let held = it.shape.held.iter().filter_map(|id| self.mention_of(it.node.file(), *id));
            let place = it.short_place().filter(|_| it.needs_place);
            Candidate {
                name: (&it.name, it.kind == RecordKind::Union, place),
                shape: (!is_declaration(it.node)).then_some(it.shape.hash),
                size: it.node.number(Key::Size),
                held: held.collect(),
            }
        });
        let first = representatives(&candidates.collect::<Vec<_>>());
        let Self { mentions, records, .. } = self;
        let firsts = (0..mentions.len()).filter(|index| first[*index] == *index);
        records.reserve_exact(firsts.clone().count());
        for index in firsts {
            mentions[index].record = records.len();
            let (typedefs, evidence) = (Vec::new(), Bounds::ANY);
            records.push(SourceRecord { mentions: smallvec![index], typedefs, evidence });
        }
        for index in (0..mentions.len()).filter(|index| first[*index] != *index) {
            mentions[index].record = mentions[first[index]].record;
            records[mentions[index].record].mentions.push(index);
        }
    }

    fn mention_of(&self, file: usize, node: NodeId) -> Option<usize> {
        self.by_node[file].get(node).map(|index| *index as usize)
    }

    fn record_of(&self, file: usize, node: NodeId) -> Option<usize> {
        self.mention_of(file, node).map(|index| self.mentions[index].record)
    }

    /// The mention that stands for a record.
    pub fn first(&self, record: usize) -> &Mention<'m> {
        &self.mentions[self.records[record].mentions[0]]
    }

    /// For each pointer in a mention: the record that it leads to in the mention that stands for
    /// this one, and the record that it leads to here. They differ if a name has several meanings.
    pub fn pointees<'a>(
        &'a self,
        mention: &'a Mention<'m>,
    ) -> impl Iterator<Item = (usize, usize)> {
        let of = |mention: &'a Mention| {
            mention.shape.pointees.iter().filter_map(|id| self.record_of(mention.node.file(), *id))
        };
        of(self.first(mention.record)).zip(of(mention)).filter(|_| !is_declaration(mention.node))
    }
}

impl<'m> Survey<'m> {
    fn new(unit: &'m Unit<'m>) -> Result<Self> {
        let metadata = &unit.metadata;
        metadata.read_ahead(&[Kind::DerivedType, Kind::CompositeType]);
        let is_typedef =
            |node: &Result<Node>| node.as_ref().map_or(true, |it| it.tag() == Tag::Typedef);
        let typedefs =
            metadata.all(Kind::DerivedType).filter(is_typedef).collect::<Result<Vec<_>>>()?;
        let mut typedef_names = TypedefNames::default();
        for node in &typedefs {
            if let Some((base, name)) = node.link(Key::BaseType)?.zip(node.string(Key::Name))
                && base.text(Key::Name).is_none()
            {
                typedef_names.entry(base.id).or_insert(name);
            }
        }
        let mut named = Vec::new();
        for &node in &typedefs {
            // A template's own typedefs, such as `value_type`, are no names to know a record by.
            if let Some(record) = beneath(node)?.filter(|it| record_kind(*it).is_some())
                && !is_in_template(node)?
            {
                named.push((record.id, qualified_name(node, &typedef_names)?.name));
            }
        }

        let mut mentions = Vec::with_capacity(metadata.count(Kind::CompositeType));
        let mut shapes = Shapes::default();
        for node in metadata.all(Kind::CompositeType) {
            let node = node?;
            let Some(kind) = record_kind(node) else { continue };
            let own_name =
                typedef_names.contains_key(&node.id).then(|| qualified_name(node, &typedef_names));
            mentions.push(Mention {
                node,
                kind,
                name: Cow::default(),
                own_name: own_name.transpose()?.map(|it| it.name.into()),
                place: place_of(node)?,
                is_global: false,
                record: 0,
                shape: shapes.of_record(node)?,
                needs_place: false,
            });
        }
        Ok(Self { mentions, typedef_names, typedefs: named, evidence: alignments(unit)? })
    }

    fn name_records(&mut self) -> Result<()> {
        for mention in &mut self.mentions {
            let node = mention.node;
            let Qualified { name, is_local } = qualified_name(node, &self.typedef_names)?;
            let has_name =
                node.text(Key::Name).is_some() || self.typedef_names.contains_key(&node.id);
            mention.needs_place = is_local || !has_name || name.split(':').any(|it| it == "anon");
            mention.is_global = !mention.needs_place && !name.contains(UNNAMED_NAMESPACE);
            mention.name = name;
        }
        Ok(())
    }
}

fn is_in_template(node: Node) -> Result<bool> {
    let Some((Kind::CompositeType, id)) = scope_of(node)? else { return Ok(false) };
    Ok(qualified_name(node.metadata().node(id)?, &TypedefNames::default())?.name.contains('<'))
}

/// A file has only the typedefs that it uses, so files would give a record with no tag different
/// names. All take the first, unless one file shows that its line declares several records.
fn share_typedef_names<'m>(surveys: &mut [Survey<'m>]) {
    let mut names: FxHashMap<_, Option<&Cow<'m, str>>> = FxHashMap::default();
    fn key<'a>(it: &'a Mention) -> Option<((&'a str, u64), u64)> {
        it.short_place().filter(|_| it.node.text(Key::Name).is_none()).zip(Some(it.shape.hash))
    }
    for survey in surveys.iter() {
        let mut in_file = FxHashMap::default();
        for (key, mention) in survey.mentions.iter().filter_map(|it| Some((key(it)?, it))) {
            let Some(name) = survey.typedef_names.get(&mention.node.id) else { continue };
            if *in_file.entry(key).or_insert(name) == name {
                names.entry(key).or_insert(Some(name));
            } else {
                names.insert(key, None);
            }
        }
    }
    let shared = |survey: &Survey| -> Vec<_> {
        let name = |it: &Mention| Some((it.node.id, (*names.get(&key(it)?)?)?.clone()));
        survey.mentions.iter().filter_map(name).collect()
    };
    let shared: Vec<_> = surveys.iter().map(shared).collect();
    surveys.iter_mut().zip(shared).for_each(|(survey, names)| survey.typedef_names.extend(names));
}
