//! The aliases that the input has, and where text that is kept as it is refers to them.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::node::Node;
use crate::ir::{AttrId, Context, Entry, Module, Name, TermId};
use crate::support::diag::Span;
use crate::text::syntax::{places_of_names, without_comments};

#[derive(Default)]
pub struct WrittenAliases {
    nodes: FxHashMap<Name, Node>,
    /// The first name of each, with its sigil.
    names: FxHashMap<Node, Name>,
    /// What they mean, also those that are kept as text.
    meanings: FxHashSet<AttrId>,
}

pub enum Reference<'t> {
    Node(Node),
    /// The name of a location.
    Location(&'t str),
}

impl WrittenAliases {
    pub fn new(module: &Module) -> Self {
        let (context, mut all) = (&module.context, Self::default());
        for entry in &module.entries {
            let Entry::Alias { name, value, .. } = entry else { continue };
            let node = all.node_of(context, *value);
            all.nodes.insert(*name, node);
            all.meanings.insert(context[*value].meaning);
            if !matches!(node, Node::Type(_)) || context[*name].starts_with('!') {
                all.names.entry(node).or_insert(*name);
            }
        }
        all
    }

    /// What a term stands for, also if it is only an alias.
    pub fn node_of(&self, context: &Context, term: TermId) -> Node {
        let named = self.nodes.get(&context[term].spelling).copied();
        named.unwrap_or_else(|| Node::of_term(context, term))
    }

    pub fn name_of(&self, node: Node) -> Option<Name> {
        self.names.get(&node).copied()
    }

    pub fn has_meaning(&self, id: AttrId) -> bool {
        self.meanings.contains(&id)
    }

    pub fn has(&self, context: &Context, name: &str) -> bool {
        context.find_name(name).is_some_and(|name| self.nodes.contains_key(&name))
            || !context.location_alias(name).is_absent()
    }

    /// Each alias in `text`, outside its strings and comments.
    pub fn references<'t>(
        &self,
        context: &Context,
        text: &'t str,
    ) -> Vec<(Range<usize>, Reference<'t>)> {
        let code = without_comments(text, Span::new(0, text.len()), |_| {});
        let reference = |place: Range<usize>| {
            let name = &text[place.clone()];
            let node = context.find_name(name).and_then(|name| self.nodes.get(&name));
            let location = || (!context.location_alias(name).is_absent()).then_some(name);
            let reference =
                node.map(|it| Reference::Node(*it)).or_else(|| location().map(Reference::Location));
            Some((place, reference?))
        };
        places_of_names(&code, b"!#").filter_map(reference).collect()
    }

    /// The parts of a term's text that are written from their meaning: all of it, or its records.
    pub fn respelt_parts(&self, module: &Module, term: TermId) -> Vec<(Range<usize>, Node)> {
        let (context, span) = (&module.context, module.context[term].span);
        let (node, length) = (self.node_of(context, term), context.spelling(term).len());
        if node != Node::Term(term) {
            return vec![(0..length, node)];
        }
        let records = &module.written_records;
        let first = records.partition_point(|(record, _)| record.start < span.start);
        let inside = records[first..].iter().take_while(|(record, _)| span.contains(*record));
        let parts = inside.map(|(record, ty)| {
            let [start, end] = [record.start, record.end].map(|at| (at - span.start) as usize);
            (start..end, Node::Type(*ty))
        });
        parts.filter(|(range, _)| range.end <= length).collect()
    }
}
