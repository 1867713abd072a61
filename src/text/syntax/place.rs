//! What a `loc(...)` says. Most runs never look inside one, so the IR keeps only its text.

use super::flat_locations::{aliases_in, flat_location_end};
use super::grammar::Rule;
use super::tokens::closed_string_end;
use super::tree::{Node, Tree};
use crate::support::diag::Span;
use crate::support::limits::recurse;

/// A location or a part of one. Strings keep their quotes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place<'s> {
    Unknown,
    /// With its `#`.
    Alias(&'s str),
    /// `text` is all of it, with the end of its range if it has one.
    File {
        text: &'s str,
        file: &'s str,
        line: u32,
        column: u32,
    },
    Named(&'s str, Option<Box<Place<'s>>>),
    /// The callee, then the caller.
    CallSite(Box<[Place<'s>; 2]>),
    /// Its `<...>` or nothing, and its parts.
    Fused(&'s str, Vec<Place<'s>>),
}

impl<'s> Place<'s> {
    /// Reads the text of a `loc(...)` that the parser has accepted. Empty text is unknown.
    pub fn read(text: &'s str) -> Self {
        match text {
            "" => Self::Unknown,
            _ => Self::flat(text).unwrap_or_else(|| Self::by_grammar(text)),
        }
    }

    /// One that the cutter takes whole, and whose form so fixes where its parts are.
    pub(super) fn flat(text: &'s str) -> Option<Self> {
        flat_location_end(text.as_bytes(), 0).filter(|end| *end == text.len())?;
        let inside = &text["loc(".len()..text.len() - 1];
        let mut aliases =
            aliases_in(text, Span::new(0, text.len())).map(|it| Self::Alias(&text[it.range()]));
        Some(match inside.as_bytes()[0] {
            b'#' => Self::Alias(inside),
            b'f' => Self::Fused("", aliases.collect()),
            b'c' => Self::CallSite(Box::new([aliases.next()?, aliases.next()?])),
            b'"' => {
                let (rest, column) = inside.rsplit_once([':'])?;
                let (file, line) = rest.rsplit_once([':'])?;
                Self::File {
                    text: inside,
                    file,
                    line: line.parse().ok()?,
                    column: column.parse().ok()?,
                }
            }
            _ => Self::Unknown,
        })
    }

    pub(super) fn by_grammar(text: &'s str) -> Self {
        let tree = Tree::parse(Rule::location, text, Span::new(0, text.len()));
        tree.map_or(Self::Unknown, |tree| Self::from_node(tree.root().child(0)))
    }

    fn from_node(node: Node<'_, 's>) -> Self {
        let inner = |node| recurse(|| Self::from_node(node));
        let number = |position| {
            node.children().nth(position).and_then(|it| it.text().parse().ok()).unwrap_or(0)
        };
        match node.rule() {
            Rule::location_alias => Self::Alias(node.text()),
            Rule::file_place => {
                let (text, file) = (node.text(), node.child(0).text());
                Self::File { text, file, line: number(1), column: number(2) }
            }
            Rule::named_place => {
                Self::Named(node.child(0).text(), node.children().nth(1).map(inner).map(Box::new))
            }
            Rule::call_site => Self::CallSite(Box::new([0, 1].map(|it| inner(node.child(it))))),
            Rule::fused => {
                let mut parts = node.children().peekable();
                let metadata = parts.next_if(|it| it.rule() == Rule::opaque_body);
                Self::Fused(metadata.map_or("", |it| it.text()), parts.map(inner).collect())
            }
            _ => Self::Unknown,
        }
    }

    /// It and every place inside it, in the order of the text.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let place = pending.pop()?;
            match place {
                Self::Named(_, inner) => pending.extend(inner.as_deref()),
                Self::CallSite(both) => pending.extend(both.iter().rev()),
                Self::Fused(_, parts) => pending.extend(parts.iter().rev()),
                Self::Unknown | Self::Alias(_) | Self::File { .. } => {}
            }
            Some(place)
        })
    }

    /// The aliases that it names itself, in order.
    pub fn aliases(&self) -> Vec<&'s str> {
        let name = |place: &Self| if let Self::Alias(name) = place { Some(*name) } else { None };
        self.parts().filter_map(name).collect()
    }

    /// Whether it is a `fused<...>` that holds more than a string.
    pub fn has_metadata_but_string(&self) -> bool {
        let Self::Fused(metadata, _) = self else { return false };
        let inside = metadata.strip_prefix('<').and_then(|it| it.strip_suffix('>')).map(str::trim);
        inside.is_some_and(|it| {
            !it.starts_with('"') || closed_string_end(it.as_bytes(), 0) != Some(it.len())
        })
    }
}
