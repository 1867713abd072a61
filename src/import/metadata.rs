//! The numbered metadata nodes of a file. Each is parsed when it is first needed.

use std::borrow::Cow;
use std::sync::OnceLock;

use rayon::prelude::*;
use smallvec::SmallVec;

use super::by_node::{NodeId, PAGE};
use super::cutter::{leading, lines, node_items, span_in, unquote};
use super::keys::{Key, Tag};
use crate::support::diag::{Code, Diagnostic, Result, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Tuple,
    BasicType,
    DerivedType,
    CompositeType,
    SubroutineType,
    Namespace,
    Subprogram,
    LexicalBlock,
    CompileUnit,
    Other,
}

impl Kind {
    /// Of the node that `text` starts with.
    fn of(text: &str) -> Self {
        match text.strip_prefix("!DI").map(|it| leading(it, u8::is_ascii_alphabetic).0) {
            Some("BasicType") => Self::BasicType,
            Some("DerivedType") => Self::DerivedType,
            Some("CompositeType") => Self::CompositeType,
            Some("SubroutineType") => Self::SubroutineType,
            Some("Namespace") => Self::Namespace,
            Some("Subprogram") => Self::Subprogram,
            Some("LexicalBlock" | "LexicalBlockFile") => Self::LexicalBlock,
            Some("CompileUnit") => Self::CompileUnit,
            None if text.starts_with("!{") => Self::Tuple,
            _ => Self::Other,
        }
    }
}

/// Where a numbered node is defined. A large file has millions.
pub struct NodeDefinition {
    number: u32,
    kind: Kind,
    /// Of its first line.
    start: u32,
    /// Where the next node starts, which bounds the reading of a malformed one.
    end: u32,
}

/// The number that a text which starts with `!12 = ` defines, and the text from the node on.
#[inline]
fn after_head(text: &str) -> Option<(&str, &str)> {
    let (digits, rest) = leading(text.strip_prefix('!')?, u8::is_ascii_digit);
    let node = rest.trim_ascii_start().strip_prefix('=')?.trim_ascii_start();
    let node = node.strip_prefix("distinct").unwrap_or(node).trim_ascii_start();
    (!digits.is_empty()).then_some((digits, node))
}

impl NodeDefinition {
    /// `None` unless `line`, a slice of `source`, starts one.
    pub fn read(source: &str, line: &str) -> Option<Self> {
        let (digits, node) = after_head(line)?;
        let (start, end) = (span_in(source, line).start, source.len() as u32);
        Some(Self { number: digits.parse().unwrap_or(u32::MAX), kind: Kind::of(node), start, end })
    }

    /// Its `!12 = `.
    fn head(&self, source: &str) -> Span {
        let line = self.line(source);
        let node = after_head(line).map_or("", |(_, node)| node);
        span_in(source, &line[..line.len() - node.len()])
    }

    fn line<'s>(&self, source: &'s str) -> &'s str {
        let line = lines(&source[self.start as usize..]).next().unwrap_or_default();
        line.strip_suffix('\r').unwrap_or(line)
    }

    /// `None` if the node is malformed.
    fn fields(&self, source: &str) -> Option<Box<[Field]>> {
        let (_, node) = after_head(&source[self.start as usize..self.end as usize])?;
        let mut fields = SmallVec::<[Field; 16]>::new();
        for item in node_items(node)? {
            let field =
                if self.kind == Kind::Tuple { Some((Key::Item, item)) } else { keyed(item) };
            if let Some((key, value)) = field {
                fields.push(Field { key, value: span_in(source, value) });
            }
        }
        Some(fields[..].into())
    }
}

#[derive(Clone, Copy)]
struct Field {
    key: Key,
    value: Span,
}

/// The two sides of `key: value`.
#[inline]
fn keyed(item: &str) -> Option<(Key, &str)> {
    let (name, rest) = leading(item, u8::is_ascii_alphabetic);
    let value = rest.strip_prefix(':')?.trim_ascii_start();
    let key = if name == "tag" { Key::Tag(Tag::named(value)?) } else { Key::named(name)? };
    Some((key, value))
}

/// The fields of some neighbouring nodes, once they are read.
type Page = [OnceLock<Option<Box<[Field]>>>; PAGE];

pub struct Metadata<'s> {
    /// Its file's place among those of the run.
    file: usize,
    source: &'s str,
    /// By number.
    definitions: Vec<NodeDefinition>,
    pages: Vec<OnceLock<Box<Page>>>,
}

/// A node of any file: the file's index, and the node's id there.
pub type NodeKey = (usize, NodeId);

/// A node that has been read. The getters answer `None` for a field that is left out.
#[derive(Clone, Copy)]
pub struct Node<'m> {
    all: &'m Metadata<'m>,
    pub id: NodeId,
    pub kind: Kind,
    fields: &'m [Field],
}

impl<'s> Metadata<'s> {
    /// `definitions` are in the order of the text.
    pub fn new(file: usize, source: &'s str, mut definitions: Vec<NodeDefinition>) -> Result<Self> {
        for index in 1..definitions.len() {
            definitions[index - 1].end = definitions[index].start;
        }
        definitions.sort_unstable_by_key(|it| (it.number, it.start));
        if let Some([first, again]) =
            definitions.array_windows().find(|[a, b]| a.number == b.number)
        {
            let message = format!("`!{}` is defined twice", first.number);
            return Err(Diagnostic::new(Code::Redefinition, again.head(source), message)
                .label(first.head(source), "first defined here"));
        }
        let pages = definitions.chunks(PAGE).map(|_| OnceLock::new()).collect();
        Ok(Self { file, source, definitions, pages })
    }

    /// The node that comes last by number.
    pub fn last(&self) -> Result<Option<Node<'_>>> {
        self.definitions.len().checked_sub(1).map(|id| self.node(id as NodeId)).transpose()
    }

    pub fn count(&self, kind: Kind) -> usize {
        self.definitions.iter().filter(|it| it.kind == kind).count()
    }

    /// Every node of one kind, in order.
    pub fn all(&self, kind: Kind) -> impl Iterator<Item = Result<Node<'_>>> {
        let all = self.definitions.iter().zip(0..).filter(move |(it, _)| it.kind == kind);
        all.map(|(_, id)| self.node(id))
    }

    /// Reads the nodes of these kinds in parallel. A malformed one is reported when it is needed.
    pub fn read_ahead(&self, kinds: &[Kind]) {
        const WORTH_A_THREAD: usize = 4096;
        let all = self.definitions.par_iter().enumerate().with_min_len(WORTH_A_THREAD);
        let wanted = all.filter(|(_, it)| kinds.contains(&it.kind));
        wanted.for_each(|(id, _)| _ = self.fields(id));
    }

    fn fields(&self, index: usize) -> Option<&[Field]> {
        let page = self.pages[index / PAGE].get_or_init(Box::default);
        page[index % PAGE].get_or_init(|| self.definitions[index].fields(self.source)).as_deref()
    }

    pub fn node(&self, id: NodeId) -> Result<Node<'_>> {
        let definition @ NodeDefinition { number, kind, .. } = &self.definitions[id as usize];
        let Some(fields) = self.fields(id as usize) else {
            let message = format!("expected `!{number}` to be a whole `!Name(...)` or `!{{...}}`");
            let line = span_in(self.source, definition.line(self.source));
            return Err(Diagnostic::new(Code::Syntax, line, message));
        };
        Ok(Node { all: self, id, kind: *kind, fields })
    }

    /// The node that `reference`, a slice of the source such as `!12`, names.
    pub fn find(&self, reference: &str) -> Result<NodeId> {
        let span = span_in(self.source, reference);
        let Some(number) = reference.strip_prefix('!').and_then(|it| it.parse::<u32>().ok()) else {
            let message = "expected a reference to a numbered node, such as `!12`";
            return Err(Diagnostic::new(Code::Syntax, span, message));
        };
        if self.definitions.get(number as usize).is_some_and(|it| it.number == number) {
            return Ok(number);
        }
        let found = self.definitions.binary_search_by_key(&number, |it| it.number);
        found.map(|index| index as NodeId).map_err(|_| {
            Diagnostic::new(Code::UndefinedAlias, span, format!("`{reference}` is not defined"))
                .with_help("the file may have been cut short")
        })
    }

    pub fn get(&self, reference: &str) -> Result<Node<'_>> {
        self.node(self.find(reference)?)
    }

    /// As [`Metadata::get`], where `null` is allowed.
    pub fn get_or_null(&self, reference: &str) -> Result<Option<Node<'_>>> {
        (!matches!(reference, "null" | "!{}")).then(|| self.get(reference)).transpose()
    }

    /// A field of a node that is either referred to or written in place, as subranges and global
    /// variables may be.
    pub fn field<'m>(&'m self, node: &'m str, key: Key) -> Result<Option<&'m str>> {
        Ok(match items_in_place(node) {
            Some(items) => {
                items.into_iter().filter_map(keyed).find(|it| it.0 == key).map(|it| it.1)
            }
            None => self.get(node)?.text(key),
        })
    }

    pub fn kind(&self, id: NodeId) -> Kind {
        self.definitions[id as usize].kind
    }
}

impl<'m> Node<'m> {
    /// The nodes of its file.
    pub fn metadata(self) -> &'m Metadata<'m> {
        self.all
    }

    pub fn file(self) -> usize {
        self.all.file
    }

    pub fn key(self) -> NodeKey {
        (self.file(), self.id)
    }

    /// Its first line.
    pub fn span(self) -> Span {
        let Metadata { source, definitions, .. } = self.all;
        span_in(source, definitions[self.id as usize].line(source))
    }

    /// The text of each item of a tuple.
    pub fn items(self) -> impl ExactSizeIterator<Item = &'m str> {
        self.fields.iter().map(|field| &self.all.source[field.value.range()])
    }

    pub fn text(self, key: Key) -> Option<&'m str> {
        let field = self.fields.iter().find(|field| field.key == key)?;
        Some(&self.all.source[field.value.range()])
    }

    pub fn tag(self) -> Tag {
        let tag = |field: &Field| if let Key::Tag(tag) = field.key { Some(tag) } else { None };
        self.fields.iter().find_map(tag).unwrap_or(Tag::Other)
    }

    pub fn number(self, key: Key) -> Option<u64> {
        self.text(key)?.parse().ok()
    }

    /// A field that counts bits, in whole bytes.
    pub fn bytes(self, key: Key) -> Option<u64> {
        self.number(key).map(|bits| bits.div_ceil(8))
    }

    pub fn string(self, key: Key) -> Option<Cow<'m, str>> {
        self.text(key).map(unquote).filter(|text| !text.is_empty())
    }

    pub fn has_flag(self, flag: &str) -> bool {
        let flags = self.text(if flag.starts_with("DISP") { Key::SpFlags } else { Key::Flags });
        flags.is_some_and(|flags| {
            flags.as_bytes().split(|it| *it == b'|').any(|it| it.trim_ascii() == flag.as_bytes())
        })
    }

    /// The node that a field refers to.
    pub fn link(self, key: Key) -> Result<Option<Node<'m>>> {
        self.text(key).map_or(Ok(None), |reference| self.all.get_or_null(reference))
    }

    /// The items of the tuple that a field refers to, or holds in place.
    pub fn list(self, key: Key) -> Result<impl Iterator<Item = &'m str> + use<'m>> {
        let in_place =
            self.text(key).filter(|text| text.starts_with("!{")).and_then(items_in_place);
        let linked = if in_place.is_some() { None } else { self.link(key)? };
        Ok(in_place.into_iter().flatten().chain(linked.into_iter().flat_map(Node::items)))
    }
}

/// `None` if `node` is only a reference, such as `!12`.
fn items_in_place(node: &str) -> Option<SmallVec<[&str; 16]>> {
    let is_reference = node.as_bytes().get(1).is_some_and(u8::is_ascii_digit);
    if is_reference { None } else { node_items(node) }
}
