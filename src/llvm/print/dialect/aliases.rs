//! The aliases that let the LLVM dialect write each struct, TBAA node and location once.

use rustc_hash::{FxHashMap, FxHashSet};

use super::types::Fields;
use super::unfold::{Unfolded, unfold};
use super::{W, debug};
use crate::ir::split_kind;
use crate::llvm::Ty;
use crate::llvm::print::Index;
use crate::llvm::print::writer::{Commas, Comment, Quoted, put};

/// Names without their sigils, by position in the module.
pub struct Aliases {
    pub structs: Vec<String>,
    nodes: Vec<String>,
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

/// Call this last, when it is known which structs the text mentions.
pub fn define(w: &mut W) {
    for (id, definition) in w.index.structs_in_use() {
        put!(w, definition.comment.as_deref().map(|text| Comment("// ", text)));
        put!(w, &Ty::Struct(id), " = !llvm.struct<");
        match (&definition.name, &definition.body) {
            (Some(name), Some(body)) => put!(w, Quoted(name), ", ", Fields(body)),
            (Some(name), None) => put!(w, Quoted(name), ", opaque"),
            (None, Some(body)) => put!(w, Fields(body)),
            (None, None) => put!(w, "()"),
        }
        put!(w, ">\n");
    }

    let Aliases { nodes, tags, .. } = w.syntax.aliases;
    for (id, node) in w.index.module.tbaa.iter() {
        put!(w, "#", &*nodes[id.index()]);
        if node.members.is_empty() {
            put!(w, " = #llvm.tbaa_root<id = ", Quoted(&node.id), ">\n");
        } else {
            let members =
                node.members.iter().map(|it| ("<#", &*nodes[it.0.index()], ", ", it.1, ">"));
            put!(w, " = #llvm.tbaa_type_desc<id = ", Quoted(&node.id));
            put!(w, ", members = {", Commas(members), "}>\n");
        }
    }
    for (name, tag) in tags.iter().zip(&w.index.tags) {
        put!(w, "#", &**name, " = #llvm.tbaa_tag<base_type = #", &*nodes[tag.base.index()]);
        put!(w, ", access_type = #", &*nodes[tag.access.index()], ", offset = ", tag.offset, ">\n");
    }

    let module = w.index.module;
    for (name, location) in module.locations.iter().flat_map(|it| &it.aliases) {
        put!(w, &**name, " = ", &**location, "\n");
    }
    module.debug.iter().for_each(|info| debug::define(w, info));
}
