//! The numbered metadata nodes of a file. Each is parsed when it is first needed.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::outline::{Outline, Rule, read_parts, span_in, unquote};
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

const KINDS: &[(&str, Kind)] = &[
    ("!{", Kind::Tuple),
    ("!DIDerivedType(", Kind::DerivedType),
    ("!DISubprogram(", Kind::Subprogram),
    ("!DISubroutineType(", Kind::SubroutineType),
    ("!DICompositeType(", Kind::CompositeType),
    ("!DILexicalBlock", Kind::LexicalBlock),
    ("!DIBasicType(", Kind::BasicType),
    ("!DINamespace(", Kind::Namespace),
    ("!DICompileUnit(", Kind::CompileUnit),
];

struct Entry {
    number: u32,
    kind: Kind,
    /// `!12 = `
    head: Span,
    /// Where the next node starts, which bounds the reading of a malformed one.
    end: u32,
    /// `None` if the node is malformed.
    fields: OnceLock<Option<Box<[Span]>>>,
}

pub struct Metadata<'s> {
    /// Its file's place among those of the run.
    file: usize,
    source: &'s str,
    /// By number.
    entries: Vec<Entry>,
}

/// A node's place among the nodes of its file.
pub type NodeId = u32;

/// A node of any file: the file's index, and the node's id there.
pub type NodeKey = (usize, NodeId);

/// A node that has been read. The getters answer `None` for a field that is left out.
#[derive(Clone, Copy)]
pub struct Node<'m> {
    all: &'m Metadata<'m>,
    pub id: NodeId,
    pub kind: Kind,
    fields: &'m [Span],
}

impl<'s> Metadata<'s> {
    pub fn new(file: usize, outline: &Outline<'s>) -> Result<Self> {
        let source = outline.source;
        let entry = |(index, &head): (usize, &Span)| {
            let next = outline.node_heads.get(index + 1);
            let digits = source[head.range()][1..].split([' ', '\t', '=']).next();
            let node = &source[head.range().end..];
            let kind = KINDS.iter().find(|(start, _)| node.starts_with(start));
            Entry {
                number: digits.and_then(|digits| digits.parse().ok()).unwrap_or(u32::MAX),
                kind: kind.map_or(Kind::Other, |(_, kind)| *kind),
                head,
                end: next.map_or(source.len() as u32, |next| next.start),
                fields: OnceLock::new(),
            }
        };
        let mut entries: Vec<_> = outline.node_heads.par_iter().enumerate().map(entry).collect();
        entries.sort_by_key(|entry| entry.number);
        if let Some(pair) = entries.windows(2).find(|pair| pair[0].number == pair[1].number) {
            let message = format!("`!{}` is defined twice", pair[0].number);
            return Err(Diagnostic::new(Code::Redefinition, pair[1].head, message)
                .label(pair[0].head, "first defined here"));
        }
        Ok(Self { file, source, entries })
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Every node of one kind, in order, read in parallel.
    pub fn all(&self, kind: Kind) -> Result<Vec<Node<'_>>> {
        let ids: Vec<_> =
            (0..self.len()).filter(|index| self.entries[*index].kind == kind).collect();
        let nodes: Vec<_> = ids.into_par_iter().map(|id| self.node(id as NodeId)).collect();
        nodes.into_iter().collect()
    }

    pub fn node(&self, id: NodeId) -> Result<Node<'_>> {
        let Entry { number, kind, head, end, fields } = &self.entries[id as usize];
        let fields = fields.get_or_init(|| {
            let fields = read_parts(Rule::node, &self.source[head.range().end..*end as usize])?;
            Some(fields.map(|field| span_in(self.source, field.as_str().trim_end())).collect())
        });
        let Some(fields) = fields else {
            let message = format!("expected `!{number}` to be a whole `!Name(...)` or `!{{...}}`");
            return Err(Diagnostic::new(Code::Syntax, self.line(*head), message));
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
        if self.entries.get(number as usize).is_some_and(|entry| entry.number == number) {
            return Ok(number);
        }
        let found = self.entries.binary_search_by_key(&number, |entry| entry.number);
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
    pub fn field<'m>(&'m self, node: &'m str, key: &str) -> Result<Option<&'m str>> {
        Ok(match items_in_place(node) {
            Some(items) => value_of(items, key),
            None => self.get(node)?.text(key),
        })
    }

    pub fn kind(&self, id: NodeId) -> Kind {
        self.entries[id as usize].kind
    }

    fn line(&self, head: Span) -> Span {
        span_in(self.source, self.source[head.range().start..].lines().next().unwrap_or_default())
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
        self.all.line(self.all.entries[self.id as usize].head)
    }

    /// The text of each field, or of each item of a tuple.
    pub fn items(self) -> impl ExactSizeIterator<Item = &'m str> {
        self.fields.iter().map(|span| &self.all.source[span.range()])
    }

    pub fn text(self, key: &str) -> Option<&'m str> {
        value_of(self.items(), key)
    }

    /// Without its `DW_TAG_`.
    pub fn tag(self) -> &'m str {
        self.text("tag").and_then(|tag| tag.strip_prefix("DW_TAG_")).unwrap_or_default()
    }

    pub fn number(self, key: &str) -> Option<u64> {
        self.text(key)?.parse().ok()
    }

    /// A field that counts bits, in whole bytes.
    pub fn bytes(self, key: &str) -> Option<u64> {
        self.number(key).map(|bits| bits.div_ceil(8))
    }

    pub fn string(self, key: &str) -> Option<String> {
        self.text(key).map(unquote).filter(|text| !text.is_empty())
    }

    pub fn has_flag(self, flag: &str) -> bool {
        let flags = self.text(if flag.starts_with("DISP") { "spFlags" } else { "flags" });
        flags.is_some_and(|flags| flags.split('|').any(|it| it.trim() == flag))
    }

    /// The node that a field refers to.
    pub fn link(self, key: &str) -> Result<Option<Node<'m>>> {
        self.text(key).map_or(Ok(None), |reference| self.all.get_or_null(reference))
    }

    /// The items of the tuple that a field refers to, or holds in place.
    pub fn list(self, key: &str) -> Result<impl Iterator<Item = &'m str> + use<'m>> {
        let in_place =
            self.text(key).filter(|text| text.starts_with("!{")).and_then(items_in_place);
        let linked = if in_place.is_some() { None } else { self.link(key)? };
        Ok(in_place.into_iter().flatten().chain(linked.into_iter().flat_map(Node::items)))
    }
}

/// `None` if `node` is only a reference, such as `!12`.
fn items_in_place(node: &str) -> Option<impl Iterator<Item = &str>> {
    let is_reference = node.as_bytes().get(1).is_some_and(u8::is_ascii_digit);
    let items = if is_reference { None } else { read_parts(Rule::node, node) };
    Some(items?.map(|item| item.as_str().trim_end()))
}

fn value_of<'m>(mut fields: impl Iterator<Item = &'m str>, key: &str) -> Option<&'m str> {
    fields.find_map(|field| field.strip_prefix(key)?.strip_prefix(':')).map(str::trim_start)
}
