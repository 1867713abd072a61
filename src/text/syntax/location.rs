//! Reads `loc(...)` on demand. Most runs never look inside a location, so the IR keeps only spans.

use rustc_hash::FxHashMap;

use super::grammar::Rule;
use super::spacing::normalised;
use super::tree::{Node, Tree, unescape};
use crate::ir::{Module, OpRef};
use crate::support::diag::Span;
use crate::support::limits::{MAX_NESTING, recurse};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location<'s> {
    Unknown,
    /// With its `#`. [`Module::location_aliases`] has what it stands for.
    Alias(&'s str),
    File(Frame),
    Named(String, Option<Box<Location<'s>>>),
    /// The callee, then the caller.
    CallSite(Box<[Location<'s>; 2]>),
    Fused(Vec<Location<'s>>),
}

/// A position in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub file: String,
    pub line: u32,
    /// 0 if none is given.
    pub column: u32,
    /// The name that wraps it, as in `"f"("a.c":1:2)`.
    pub name: Option<String>,
}

impl<'s> Location<'s> {
    /// Reads the text of a `loc(...)` that the parser has accepted. Empty text is unknown.
    pub fn read(text: &'s str) -> Self {
        // The commonest form by far, which the outline has already checked.
        let alias = text.strip_prefix("loc(").and_then(|rest| rest.strip_suffix(')'));
        if let Some(alias) =
            alias.filter(|it| it.starts_with('#') && !it.contains(char::is_whitespace))
        {
            return Self::Alias(alias);
        }
        let tree = Tree::parse(Rule::location, text, Span::new(0, text.len()));
        tree.map_or(Self::Unknown, |tree| Self::from_node(tree.root().child(0)))
    }

    fn from_node(node: Node<'_, 's>) -> Self {
        let inner = |node| recurse(|| Self::from_node(node));
        let name = || {
            let literal = node.child(0).text();
            unescape(literal).map_or(literal.into(), |it| String::from_utf8_lossy(&it).into_owned())
        };
        let number = |position| {
            node.children().nth(position).and_then(|it| it.text().parse().ok()).unwrap_or(0)
        };
        match node.rule() {
            Rule::location_alias => Self::Alias(node.text()),
            Rule::file_place => {
                Self::File(Frame { file: name(), line: number(1), column: number(2), name: None })
            }
            Rule::named_place => {
                Self::Named(name(), node.children().nth(1).map(inner).map(Box::new))
            }
            Rule::call_site => Self::CallSite(Box::new([0, 1].map(|it| inner(node.child(it))))),
            Rule::fused => {
                let places = node.children().filter(|child| child.rule() != Rule::opaque_body);
                Self::Fused(places.map(inner).collect())
            }
            _ => Self::Unknown,
        }
    }
}

/// The first location of an op that takes more than [`MAX_NESTING`] aliases to write out. In a
/// chain of `callsite` aliases, the call stacks are quadratic in the input or worse.
pub fn overlong_location(module: &Module) -> Option<Span> {
    memchr::memmem::find(module.source().as_bytes(), b"callsite")?;
    let mut counts = FxHashMap::default();
    module.items().flat_map(OpRef::walk).map(|op| op.data.location).find(|span| {
        let location = Location::read(module.text(*span));
        count_aliases(module, location, MAX_NESTING, &mut counts).is_none()
    })
}

/// `None` if there are more than `most`. `counts` remembers the answer for each alias.
fn count_aliases<'s>(
    module: &'s Module,
    location: Location<'s>,
    most: usize,
    counts: &mut FxHashMap<&'s str, usize>,
) -> Option<usize> {
    let mut sum = |parts: Vec<Location<'s>>| {
        parts.into_iter().try_fold(0, |sum, part| {
            Some(sum + recurse(|| count_aliases(module, part, most - sum, counts))?)
        })
    };
    match location {
        Location::Alias(name) => {
            let definition = module.context.location_aliases.get(name).unwrap_or_default();
            let count = match counts.get(name) {
                Some(count) => *count,
                None => {
                    let inner = Location::read(module.text(definition));
                    1 + recurse(|| count_aliases(module, inner, most.checked_sub(1)?, counts))?
                }
            };
            counts.insert(name, count);
            (count <= most).then_some(count)
        }
        Location::Named(_, Some(inner)) => sum(vec![*inner]),
        Location::CallSite(both) => sum(Vec::from(*both)),
        Location::Fused(parts) => sum(parts),
        _ => Some(0),
    }
}

/// The call stack that a location describes, innermost first. A fused location counts as its first
/// part that has a position.
pub fn frames(module: &Module, location: Span) -> Vec<Frame> {
    let mut found = Vec::new();
    // Aliases can double a location at each step, so the walk has a budget.
    let mut steps = 8 * MAX_NESTING;
    collect(module, Location::read(module.text(location)), &mut found, &mut steps);
    found
}

fn collect(module: &Module, location: Location<'_>, found: &mut Vec<Frame>, steps: &mut usize) {
    let Some(left) = steps.checked_sub(1) else { return };
    *steps = left;
    recurse(|| match location {
        Location::Unknown | Location::Named(_, None) => {}
        Location::File(frame) => found.push(frame),
        Location::Named(name, Some(inner)) => {
            let before = found.len();
            collect(module, *inner, found, steps);
            if let Some(frame) = found.get_mut(before) {
                frame.name.get_or_insert(name);
            }
        }
        Location::Alias(name) => {
            if let Some(span) = module.context.location_aliases.get(name) {
                collect(module, Location::read(module.text(span)), found, steps);
            }
        }
        Location::CallSite(both) => {
            both.into_iter().for_each(|it| collect(module, it, found, steps))
        }
        Location::Fused(parts) => {
            let before = found.len();
            for part in parts {
                if found.len() == before {
                    collect(module, part, found, steps);
                }
            }
        }
    });
}

/// The text of each frame of a location, innermost first, however its call sites nest. Aliases are
/// written out: MLIR lets a location use one that is defined later only as its whole text.
pub fn call_stack(module: &Module, location: Span) -> Vec<String> {
    let mut stack = Unfolding { module, frames: Vec::new(), steps: MAX_NESTING };
    stack.read(location, Unfolding::frames_of);
    stack.frames.iter().map(|frame| normalised(frame).into_owned()).collect()
}

struct Unfolding<'m> {
    module: &'m Module,
    frames: Vec<String>,
    /// Aliases can double a location at each step. Past this budget the rest is `unknown`, which
    /// [`overlong_location`] leaves possible only for the later parts of a fused location.
    steps: usize,
}

impl Unfolding<'_> {
    fn read(&mut self, location: Span, visit: fn(&mut Self, Node<'_, '_>)) {
        if let Ok(tree) = Tree::parse(Rule::location, self.module.source(), location) {
            recurse(|| visit(self, tree.root().child(0)));
        }
    }

    fn definition(&mut self, alias: Node<'_, '_>) -> Option<Span> {
        self.steps = self.steps.checked_sub(1)?;
        self.module.context.location_aliases.get(alias.text())
    }

    fn frames_of(&mut self, place: Node<'_, '_>) {
        match place.rule() {
            Rule::call_site => place.children().for_each(|it| recurse(|| self.frames_of(it))),
            Rule::location_alias if let Some(it) = self.definition(place) => {
                self.read(it, Self::frames_of)
            }
            _ => {
                self.frames.push(String::new());
                self.spell_out(place);
            }
        }
    }

    fn spell_out(&mut self, place: Node<'_, '_>) {
        let (text, start) = (place.text(), place.span().start as usize);
        let mut done = 0;
        for alias in [place]
            .into_iter()
            .chain(place.descendants())
            .filter(|it| it.rule() == Rule::location_alias)
        {
            self.write(&text[done..alias.span().start as usize - start]);
            done = alias.span().end as usize - start;
            match self.definition(alias) {
                Some(definition) => self.read(definition, Self::spell_out),
                None => self.write("unknown"),
            }
        }
        self.write(&text[done..]);
    }

    fn write(&mut self, text: &str) {
        self.frames.last_mut().expect("a frame is open").push_str(text);
    }
}
