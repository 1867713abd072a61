//! Walks from what is mentioned to its parts, and decides which get aliases. An alias's *depth* is
//! MLIR's: one more than that of its deepest part, where what has no alias in it has none.

use super::mentions::Mention;
use super::node::{Node, NodeMap};
use super::places::{PlaceInterner, Shape};
use super::stems::upstream_stem;
use super::written::{Reference, WrittenAliases};
use crate::ir::{Attr, AttrRef, Constant, Context, Era, Module, TermId, Type, TypeId};
use crate::text::write::style::Style;

/// With more parts than this, text that may repeat gets an alias, which keeps the output linear.
const MOST_PARTS_IN_PLACE: u32 = 1024;

const PREFETCHED_AT_ONCE: usize = 256;

#[derive(Clone, Copy)]
struct Seen {
    depth: u32,
    /// About how many parts its text has where it is used.
    weight: u32,
    /// An op needs it, other than as its own location.
    is_early: bool,
}

/// A node that gets an alias.
pub struct Named {
    pub node: Node,
    pub depth: u32,
    /// Its place in MLIR's order, once that is known.
    pub rank: u32,
    /// With its sigil. Empty for a location, and for one that keeps the input's name.
    pub stem: String,
}

struct Frame {
    node: Node,
    stem: Option<String>,
    /// Where its parts start in [`Graph::pending`].
    base: usize,
    parts: u32,
    deepest: u32,
    weight: u32,
}

pub struct Graph<'m> {
    module: &'m Module,
    style: Style,
    written: &'m WrittenAliases,
    pub places: PlaceInterner<'m>,
    seen: NodeMap<Seen>,
    /// The attributes from this index on were built.
    end_of_read: usize,
    /// The parts still to be visited, last first.
    pending: Vec<Node>,
    /// Each after those of its parts that are not on a cycle with it.
    pub named: Vec<Named>,
    /// The terms that are written as they are.
    pub terms: Vec<TermId>,
}

impl<'m> Graph<'m> {
    pub fn new(module: &'m Module, style: Style, written: &'m WrittenAliases) -> Self {
        Self {
            module,
            style,
            written,
            places: PlaceInterner::new(&module.context),
            seen: NodeMap::default(),
            end_of_read: module.context.end_of_read_attrs(),
            pending: Vec::new(),
            named: Vec::new(),
            terms: Vec::new(),
        }
    }

    pub fn mention_all(&mut self, mentions: &[Mention]) {
        for some in mentions.chunks(PREFETCHED_AT_ONCE) {
            self.places.prefetch(some.iter().filter_map(|it| match it {
                Mention::Location(location) | Mention::EarlyLocation(location) => Some(*location),
                Mention::Node(_) => None,
            }));
            some.iter().for_each(|it| self.mention(*it));
        }
    }

    pub fn mention(&mut self, mention: Mention) {
        let (node, is_early) = match mention {
            Mention::Node(node) => (node, true),
            Mention::Location(location) => (Node::Place(self.places.location(location)), false),
            Mention::EarlyLocation(location) => (Node::Place(self.places.location(location)), true),
        };
        match self.seen.get(node) {
            Some(_) if is_early => self.make_early(node),
            Some(_) => {}
            None => self.visit(node, is_early),
        }
    }

    pub fn has(&self, node: Node) -> bool {
        self.seen.get(node).is_some()
    }

    pub fn is_early(&self, node: Node) -> bool {
        self.seen.get(node).is_some_and(|it| it.is_early)
    }

    fn make_early(&mut self, root: Node) {
        let base = self.pending.len();
        self.pending.push(root);
        while let Some(node) = self.next_pending(base) {
            if let Some(seen) = self.seen.get(node).filter(|it| !it.is_early) {
                self.seen.insert(node, Seen { is_early: true, ..seen });
                self.add_parts(node);
            }
        }
    }

    fn next_pending(&mut self, base: usize) -> Option<Node> {
        if self.pending.len() > base { self.pending.pop() } else { None }
    }

    fn visit(&mut self, root: Node, is_early: bool) {
        let (mut frame, mut outer) = (self.enter(root, is_early), Vec::new());
        loop {
            let done = match self.next_pending(frame.base).map(|it| (it, self.seen.get(it))) {
                Some((part, None)) => {
                    outer.push(std::mem::replace(&mut frame, self.enter(part, is_early)));
                    continue;
                }
                Some((part, Some(seen))) => {
                    if is_early && !seen.is_early {
                        self.make_early(part);
                    }
                    seen
                }
                None => {
                    let done = self.leave(frame, is_early);
                    let Some(parent) = outer.pop() else { return };
                    frame = parent;
                    done
                }
            };
            frame.deepest = frame.deepest.max(done.depth);
            frame.weight = frame.weight.saturating_add(done.weight);
        }
    }

    fn enter(&mut self, node: Node, is_early: bool) -> Frame {
        let (stem, base) = (self.stem(node), self.pending.len());
        // This is what its own parts see of it, if they lead back to it.
        self.seen.insert(node, Seen { depth: stem.is_some().into(), weight: 1, is_early });
        self.add_parts(node);
        self.pending[base..].reverse();
        let parts = (self.pending.len() - base) as u32;
        let weight = 1 + (own_bytes(&self.module.context, node) / 16) as u32;
        Frame { node, stem, base, parts, deepest: 0, weight }
    }

    fn leave(&mut self, frame: Frame, is_early: bool) -> Seen {
        let Frame { node, deepest, weight, .. } = frame;
        let stem = frame.stem.or_else(|| self.stem_if_heavy(node, weight, frame.parts));
        let context = &self.module.context;
        let levels = match node {
            // Upstream's lists of parameters are no attributes, and its bit-fields' declarations are.
            Node::Attr(id) if stem.is_none() && matches!(context[id], Attr::Array(_)) => 0,
            Node::Type(ty) if matches!(context[ty], Type::Bitfield { .. }) => 2,
            _ => 1,
        };
        let depth = if deepest > 0 { deepest + levels } else { stem.is_some().into() };
        let seen = Seen { depth, weight: if stem.is_some() { 1 } else { weight }, is_early };
        self.seen.insert(node, seen);
        if let Node::Term(term) = node {
            self.terms.push(term);
        }
        self.named.extend(stem.map(|stem| Named { node, depth, rank: 0, stem }));
        seen
    }

    fn stem(&self, node: Node) -> Option<String> {
        let (context, Style { era, canonical, .. }) = (&self.module.context, self.style);
        if node.is_place() {
            return canonical.then(String::new);
        }
        let upstream = || Some([sigil(node), &upstream_stem(context, node, era)?].concat());
        match node {
            // There is no telling what upstream calls these.
            _ if canonical && kept_text(context, node).is_some() => self.written_name(node),
            _ if canonical => upstream(),
            _ if self.written.name_of(node).is_some() => Some(String::new()),
            Node::Type(ty) if context.types.as_record(ty).is_some() => upstream(),
            Node::Attr(id) if id.index() >= self.end_of_read => upstream(),
            _ => None,
        }
    }

    fn written_name(&self, node: Node) -> Option<String> {
        self.written.name_of(node).map(|name| self.module.context[name].to_owned())
    }

    /// What the input wrote out at each use may be written so again.
    fn stem_if_heavy(&self, node: Node, weight: u32, parts: u32) -> Option<String> {
        (weight > MOST_PARTS_IN_PLACE).then_some(())?;
        let shares_parts = (weight - MOST_PARTS_IN_PLACE) / 48 > parts && parts > 0;
        self.written_name(node).or_else(|| match node {
            Node::Type(_) if shares_parts => Some("!type".to_owned()),
            Node::Attr(id)
                if self.written.has_meaning(id)
                    || shares_parts && id.index() >= self.end_of_read =>
            {
                let is_nameless = |name: &str| !name.contains('.');
                let name = self.module.context.attr(id).dialect_name();
                (!name.is_some_and(is_nameless)).then(|| "#shared".to_owned())
            }
            _ => None,
        })
    }

    fn add_parts(&mut self, node: Node) {
        let mut pending = std::mem::take(&mut self.pending);
        self.parts(node, &mut pending);
        self.pending = pending;
    }

    /// Adds what a node's text mentions, in order.
    pub fn parts(&mut self, node: Node, parts: &mut Vec<Node>) {
        let context = &self.module.context;
        let metadata = match node {
            Node::Place(place) => match self.places.places.shape(place) {
                Shape::Fused(metadata, _) => metadata.map(|text| &context[text]),
                _ => None,
            },
            _ => None,
        };
        let text = kept_text(context, node).or(metadata);
        let references = text.map(|it| self.written.references(context, it)).unwrap_or_default();
        parts.extend(references.into_iter().map(|(_, reference)| match reference {
            Reference::Node(node) => node,
            Reference::Location(name) => Node::Place(self.places.alias(name)),
        }));
        match node {
            Node::Type(ty) => {
                let mut all = context.types.parts(ty);
                if context.types.signature(ty).is_some_and(|it| it.result == TypeId::VOID)
                    && self.style.era > Era::Year2024
                {
                    all.pop();
                }
                parts.extend(all.into_iter().map(Node::Type))
            }
            Node::Attr(id) => add_attr_parts(context.attr(id), parts),
            Node::Term(term) => parts
                .extend(self.written.respelt_parts(self.module, term).into_iter().map(|it| it.1)),
            Node::Place(place) => parts
                .extend(self.places.places.shape(place).parts().iter().copied().map(Node::Place)),
        }
    }
}

fn add_attr_parts(attr: AttrRef<'_>, parts: &mut Vec<Node>) {
    if let Some((_, ty)) = attr.constant() {
        parts.extend(attr.elements().map(|it| Node::Attr(it.id)).chain([Node::Type(ty)]));
        return;
    }
    // Outside a constant, a bool is MLIR's own.
    let own = attr.parts().filter(|it| !matches!(it.constant(), Some((_, TypeId::BOOL))));
    parts.extend(own.map(|it| Node::of_attr(attr.context, it.id)));
}

fn sigil(node: Node) -> &'static str {
    if let Node::Type(_) = node { "!" } else { "#" }
}

/// The text of what is not written from its meaning.
pub fn kept_text(context: &Context, node: Node) -> Option<&str> {
    match node {
        Node::Type(ty) if let Type::Unknown(text) = context[ty] => Some(&context[text]),
        Node::Attr(id) if let Attr::Unknown(text) = context[id] => Some(&context[text]),
        Node::Term(term) => Some(context.spelling(term)),
        _ => None,
    }
}

fn own_bytes(context: &Context, node: Node) -> usize {
    match node {
        Node::Attr(id) if let Attr::Constant(Constant::Bytes(bytes), _) = &context[id] => {
            bytes.len()
        }
        _ => 0,
    }
}
