//! The aliases that let the LLVM dialect write each struct, TBAA node and location once.

use rustc_hash::{FxHashMap, FxHashSet};

use super::unfold::{Unfolded, unfold};
use crate::ir::split_kind;
use crate::llvm::print::Index;

/// Names without their sigils, by position in the module.
pub struct Aliases {
    pub structs: Vec<String>,
    pub nodes: Vec<String>,
    pub tags: Vec<String>,
    /// The symbol of the op that holds the comdats.
    pub comdats: String,
    pub debug_types: Unfolded,
}

impl Aliases {
    pub(super) fn new(index: &Index) -> Self {
        let module = index.module;
        let mut types = Namer::default();
        let structs = module.structs.iter().map(|(_, definition)| {
            let name = definition.name.as_deref().unwrap_or("anon");
            types.name(split_kind(name).map_or(name, |(_, bare)| bare))
        });
        let mut attrs = Namer::default();
        let locations = module.locations.iter().flat_map(|it| &it.aliases);
        attrs.taken.extend(locations.map(|(name, _)| name.trim_start_matches('#').to_owned()));
        let mut node_name = |id: &str| attrs.name(&format!("tbaa_{id}"));
        let nodes = module.tbaa.iter();
        let nodes: Vec<_> = nodes
            .map(|(_, it)| node_name(if it.members.is_empty() { "root" } else { &it.id }))
            .collect();
        let tags = index.tags.iter();
        let tags = tags
            .map(|tag| attrs.name(&format!("{}_at_{}", nodes[tag.base.index()], { tag.offset })));
        let comdats = index.unused_symbol("__llvm_global_comdat");
        let debug_types = module.debug.as_ref().map(unfold).unwrap_or_default();
        Self { structs: structs.collect(), tags: tags.collect(), nodes, comdats, debug_types }
    }
}

/// Makes short, distinct identifiers that resemble the names it is given.
#[derive(Default)]
struct Namer {
    taken: FxHashSet<String>,
    last_suffix: FxHashMap<String, u32>,
}

impl Namer {
    fn name(&mut self, hint: &str) -> String {
        const MAX_STEM: usize = 48;
        let mut stem = String::new();
        for letter in hint.chars().take(MAX_STEM) {
            if letter.is_ascii_alphanumeric() {
                stem.push(letter);
            } else if !stem.ends_with('_') {
                stem.push('_');
            }
        }
        if !stem.starts_with(|first: char| !first.is_ascii_digit()) {
            stem.insert(0, '_');
        }
        let mut name = stem.clone();
        while !self.taken.insert(name.clone()) {
            let suffix = self.last_suffix.entry(stem.clone()).or_default();
            *suffix += 1;
            name = format!("{stem}_{suffix}");
        }
        name
    }
}
