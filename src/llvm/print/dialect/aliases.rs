//! The names of the aliases that let the LLVM dialect write each struct and TBAA node once. None has
//! its sigil.

use std::borrow::Cow;

use id_arena::Arena;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::ir::split_kind;
use crate::llvm::print::whole::Whole;
use crate::llvm::{Struct, StructId};

pub fn struct_aliases(structs: &Arena<Struct, StructId>) -> Vec<Cow<'_, str>> {
    let mut namer = Namer(IndexMap::with_capacity_and_hasher(structs.len(), FxBuildHasher));
    for (_, definition) in structs.iter() {
        let name = definition.name.as_deref().unwrap_or("anon");
        namer.add(split_kind(name).map_or(name, |(_, bare)| bare).into());
    }
    namer.0.into_keys().collect()
}

/// By position in the module.
pub struct TbaaAliases {
    pub nodes: Vec<String>,
    pub tags: Vec<String>,
}

impl TbaaAliases {
    pub fn new(whole: &Whole) -> Self {
        const PREFIX: &str = "tbaa_";
        let locations = whole.module.locations.definitions.iter().map(|(name, _)| &name[1..]);
        let rivals = locations.filter(|name| name.starts_with(PREFIX));
        let mut namer = Namer(rivals.map(|name| (name.into(), 0)).collect());
        let mut name = |hint: String| namer.add(hint.into()).to_owned();
        let nodes = whole.module.tbaa.iter();
        let nodes = nodes.map(|it| [PREFIX, if it.members.is_empty() { "root" } else { it.name }]);
        let nodes: Vec<_> = nodes.map(|hint| name(hint.concat())).collect();
        let tags = whole.tags.iter().map(|tag| (&nodes[whole.node_number(tag.base)], tag.offset));
        let tags = tags.map(|(base, offset)| name(format!("{base}_at_{offset}"))).collect();
        Self { nodes, tags }
    }
}

/// Makes short, distinct identifiers that resemble the names it is given. It holds them in order, each
/// with the last number that was put after it to make another.
struct Namer<'m>(IndexMap<Cow<'m, str>, u32, FxBuildHasher>);

impl<'m> Namer<'m> {
    fn add(&mut self, hint: Cow<'m, str>) -> &str {
        let count = self.0.len();
        let mut stem = self.0.entry(identifier(hint));
        let first = stem.index();
        while stem.index() < count {
            let (taken, suffix) = self.0.get_index_mut(first).expect("it was just found");
            *suffix += 1;
            let name = format!("{taken}_{suffix}");
            stem = self.0.entry(name.into());
        }
        stem.or_insert(0);
        self.0.get_index(count).expect("it was just added").0
    }
}

fn identifier(hint: Cow<'_, str>) -> Cow<'_, str> {
    const LONGEST: usize = 48;
    let starts_well = |name: &str| name.starts_with(|first: char| !first.is_ascii_digit());
    if hint.len() <= LONGEST
        && starts_well(&hint)
        && hint.bytes().all(|it| it.is_ascii_alphanumeric())
    {
        return hint;
    }
    let mut name = String::with_capacity(hint.len().min(LONGEST));
    for letter in hint.chars().take(LONGEST) {
        if letter.is_ascii_alphanumeric() {
            name.push(letter);
        } else if !name.ends_with('_') {
            name.push('_');
        }
    }
    if !starts_well(&name) {
        name.insert(0, '_');
    }
    name.into()
}
