//! The names of a module's aliases, and the text that goes by them.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use super::graph::kept_text;
use super::node::{Node, NodeMap, PlaceId};
use super::places::{Places, Shape};
use super::written::{Reference, WrittenAliases};
use crate::ir::{Aliased, AttrId, Context, Location, Module, Nesting, TermId, TypeId};
use crate::support::limits::recurse;
use crate::text::syntax::spacing::normalised;
use crate::text::write::attrs::{AttrWriter, Place};
use crate::text::write::style::Style;

pub struct Table {
    pub style: Style,
    pub written: WrittenAliases,
    pub places: Places,
    /// For a location the number after its `#loc`, and for anything else an index into `names`.
    pub numbers: NodeMap<u32>,
    /// With their sigils, in the order of their definitions.
    pub names: Vec<String>,
}

impl Table {
    /// For text that comes after all definitions.
    pub fn speller<'a>(&'a self, context: &'a Context) -> Speller<'a> {
        let nesting = Nesting::new(context, Some(self.style.era), self.style.self_refs);
        Speller { table: self, context, defined: u32::MAX, nesting }
    }

    /// Writes a location as an op has it, or with `in_full` as an argument does.
    pub fn write_location(
        &self,
        out: &mut String,
        context: &Context,
        location: Location,
        in_full: bool,
    ) {
        match self.places.of(context, location) {
            Some(place) if in_full => self.write_place(out, context, place),
            Some(place) => {
                out.push_str("loc(");
                self.write_place_name(out, place);
                out.push(')');
            }
            None => out.push_str(&context.location(location).to_string()),
        }
    }

    pub fn write_place_name(&self, out: &mut String, place: PlaceId) {
        out.push_str("#loc");
        if let Some(number @ 1..) = self.numbers.get(Node::Place(place)) {
            out.push_str(itoa::Buffer::new().format(number));
        }
    }

    /// `loc(...)`, with its parts by their aliases.
    pub fn write_place(&self, out: &mut String, context: &Context, place: PlaceId) {
        let shape = self.places.shape(place);
        let (open, separator, close) = match shape {
            Shape::Leaf(location) => return out.push_str(context.location_text(*location)),
            Shape::Named(name, _) => (["loc(", &context[*name], "("], "", "))"),
            Shape::CallSite(_) => (["loc(callsite(", "", ""], " at ", "))"),
            Shape::Fused(None, _) => (["loc(fused[", "", ""], ", ", "])"),
            Shape::Fused(Some(metadata), _) => {
                let speller = self.speller(context);
                let text = fmt::from_fn(|f| speller.kept(&context[*metadata], f));
                out.push_str(&format!("loc(fused{text}"));
                (["[", "", ""], ", ", "])")
            }
        };
        out.extend(open);
        for (index, part) in shape.parts().iter().enumerate() {
            out.push_str(if index > 0 { separator } else { "" });
            self.write_place_name(out, *part);
        }
        out.push_str(close);
    }
}

/// Writes types and attributes at one point of the file.
pub struct Speller<'a> {
    table: &'a Table,
    context: &'a Context,
    /// How many of the table's names are defined.
    pub defined: u32,
    nesting: Nesting<'a>,
}

impl Aliased for Speller<'_> {
    fn nesting(&self) -> &Nesting<'_> {
        &self.nesting
    }

    fn type_alias(&self, ty: TypeId) -> Option<(&str, bool)> {
        let number = self.table.numbers.get(Node::Type(ty))?;
        Some((&self.table.names[number as usize], number < self.defined))
    }

    fn unknown_type(&self, text: &str, f: &mut Formatter<'_>) -> fmt::Result {
        self.kept(text, f)
    }
}

impl<'a> Speller<'a> {
    fn name(&self, node: Node) -> Option<&'a str> {
        let number = self.table.numbers.get(node).filter(|it| *it < self.defined)?;
        Some(&self.table.names[number as usize])
    }

    /// The value of a node's alias. It fails if records nest too deeply to be read again.
    pub fn definition(&self, module: &Module, node: Node, f: &mut Formatter<'_>) -> fmt::Result {
        match node {
            Node::Type(ty) => self.whole_type(ty, f),
            Node::Attr(id) => self.with_attr_writer(|it| it.spell_out(id, Place::Constant, f)),
            Node::Term(term) => self.term(module, term, f),
            Node::Place(_) => unreachable!("`write_place` writes those"),
        }
    }

    pub fn with_attr_writer<R>(&self, write: impl FnOnce(AttrWriter<'_>) -> R) -> R {
        write(AttrWriter {
            context: self.context,
            era: self.table.style.era,
            write_type: &|ty, f| self.ty(ty, f),
            alias: &|id: AttrId| self.name(Node::Attr(id)),
            write_unknown: &|text, f| self.kept(text, f),
            sorts: self.table.style.canonical,
        })
    }

    /// A term as it is written, but for its aliases and its records.
    fn term(&self, module: &Module, term: TermId, f: &mut Formatter<'_>) -> fmt::Result {
        let (text, mut done) = (self.context.spelling(term), 0);
        // The letters stand for what is on either side, so that the spaces there are kept.
        let between = |range: Range<usize>, f: &mut Formatter<'_>| {
            let framed = format!("x{}x", &text[range]);
            let spaced = normalised(&framed);
            self.renamed(spaced.get(1..spaced.len() - 1).unwrap_or_default(), f)
        };
        for (range, node) in self.table.written.respelt_parts(module, term) {
            between(std::mem::replace(&mut done, range.end)..range.start, f)?;
            self.node(node, f)?;
        }
        if done == 0 { self.kept(text, f) } else { between(done..text.len(), f) }
    }

    /// Text that circlet does not read.
    fn kept(&self, text: &str, f: &mut Formatter<'_>) -> fmt::Result {
        self.renamed(&normalised(text), f)
    }

    /// The text with each alias in it as that is now written.
    fn renamed(&self, text: &str, f: &mut Formatter<'_>) -> fmt::Result {
        let mut done = 0;
        for (range, reference) in self.table.written.references(self.context, text) {
            f.write_str(&text[std::mem::replace(&mut done, range.end)..range.start])?;
            match reference {
                Reference::Node(node) => self.node(node, f)?,
                Reference::Location(name) => match self.table.places.of_alias(self.context, name) {
                    Some(place) if self.table.style.canonical => {
                        let mut name = String::new();
                        self.table.write_place_name(&mut name, place);
                        f.write_str(&name)?
                    }
                    _ => f.write_str(name)?,
                },
            }
        }
        f.write_str(&text[done..])
    }

    fn node(&self, node: Node, f: &mut Formatter<'_>) -> fmt::Result {
        match (self.name(node), node) {
            (Some(name), _) => f.write_str(name),
            (None, Node::Type(ty)) => self.ty(ty, f),
            (None, Node::Attr(id)) => {
                self.with_attr_writer(|it| it.show(id, Place::Constant).fmt(f))
            }
            (None, _) => recurse(|| self.kept(kept_text(self.context, node).unwrap_or(""), f)),
        }
    }
}
