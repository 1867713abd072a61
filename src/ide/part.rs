//! One module of a document, and how to find what stands at an offset of it.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::analysis::Tags;
use crate::ir::{Entry, ItemId, LocationRef, Module, OpRef, Opcode, RecordId, Source, SourceText};
use crate::support::diag::Span;
use crate::target::TargetOptions;
use crate::text::read::ParseOptions;
use crate::text::syntax::{NameKind, tokens_in};
use crate::text::write::{PrintOptions, print};
use crate::verify::{Verified, verify_regardless};

pub struct Part {
    /// Its `warnings` hold the errors too. An op with an error has become an unknown op, of which
    /// no analysis expects anything.
    pub checked: Verified,
    target: TargetOptions,
    parsing: ParseOptions,
    /// In the order of the text.
    items: Vec<(Span, ItemId)>,
    pub member_names: OnceLock<FxHashMap<(RecordId, usize), String>>,
    pub tags: OnceLock<Tags>,
}

/// All of an op's text, with its regions and its location.
pub fn extent(op: OpRef<'_>) -> Span {
    Span { end: op.data.span.end.max(op.data.location.end), ..op.data.span }
}

impl Part {
    pub fn new(text: SourceText, target: &TargetOptions, parsing: &ParseOptions) -> Self {
        let checked = verify_regardless(Module::parse_with(text, parsing), target);
        let items = checked.module.items().map(|it| (extent(it), it.item_id())).collect();
        let (member_names, tags) = Default::default();
        let (target, parsing) = (target.clone(), *parsing);
        let mut part = Self { checked, target, parsing, items, member_names, tags };
        part.disown_faulty_ops();
        part
    }

    /// Another text, read as this one was.
    pub fn with_text(&self, text: String) -> Self {
        Self::new(text.into(), &self.target, &self.parsing)
    }

    fn disown_faulty_ops(&mut self) {
        let errors = self.checked.warnings.iter().filter(|it| it.is_error());
        let starts: Vec<_> = errors.map(|it| it.primary.span.start).collect();
        if starts.is_empty() {
            return;
        }
        let is_faulty = |op: &OpRef<'_>| {
            let first = starts.get(starts.partition_point(|at| *at < op.span().start));
            op.data.reported
                || op.shape().miscount(*op).is_some()
                || first.is_some_and(|at| *at < op.span().end)
        };
        let ops = self.module().items().flat_map(|item| item.scan_item().chain([item]));
        let faulty: Vec<_> = ops.filter(is_faulty).map(|op| (op.item_id(), op.id)).collect();
        for (item, op) in faulty {
            let body = self.checked.module.bodies[item.index()].as_mut().expect("it has the op");
            body.ops[op].opcode = Opcode::Unknown;
        }
    }

    pub fn module(&self) -> &Module {
        &self.checked.module
    }

    pub fn text(&self, span: Span) -> &str {
        self.module().text(span)
    }

    /// The functions and globals that have text within `span`.
    pub fn items_in(&self, span: Span) -> impl Iterator<Item = OpRef<'_>> {
        let first = self.items.partition_point(|(own, _)| own.end < span.start);
        let within = self.items[first..].iter().take_while(move |(own, _)| own.start <= span.end);
        within.filter_map(|(_, id)| self.module().item(*id))
    }

    pub fn item_at(&self, offset: u32) -> Option<OpRef<'_>> {
        self.items_in(Span { start: offset, end: offset }).last()
    }

    /// The innermost op whose text has this offset.
    pub fn op_at(&self, offset: u32) -> Option<OpRef<'_>> {
        let item = self.item_at(offset)?;
        let around = item
            .scan_item()
            .filter(|op| op.data.in_place && extent(*op).range().contains(&(offset as usize)));
        around.max_by_key(|op| op.data.span.start).or(Some(item))
    }

    /// Without its line break.
    pub fn line_at(&self, offset: u32) -> Span {
        let (bytes, at) = (self.module().source().as_bytes(), offset as usize);
        let start = memchr::memrchr2(b'\n', b'\r', &bytes[..at]).map_or(0, |it| it + 1);
        Span::new(
            start,
            memchr::memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |it| at + it),
        )
    }

    pub fn names(&self, span: Span) -> impl Iterator<Item = (NameKind, Span)> {
        tokens_in(self.module().source(), span)
    }

    /// The name that a cursor is in, or else just after.
    pub fn name_at(&self, offset: u32) -> Option<(NameKind, Span)> {
        let before = self.names(self.line_at(offset)).take_while(|(_, span)| span.start <= offset);
        before.last().filter(|(_, span)| offset <= span.end)
    }

    /// The whole definition of a type's, attribute's or location's alias.
    pub fn alias(&self, name: &str) -> Option<Span> {
        let (module, source) = (self.module(), self.module().source());
        if let Some(location) = module.context.location_aliases.get(name) {
            let start = source[..location.start as usize].rfind(name)?;
            return Some(Span { start: start as u32, ..location });
        }
        let name = module.context.find_name(name)?;
        module.entries.iter().find_map(|entry| match entry {
            Entry::Alias { name: own, span, .. } if *own == name => Some(*span),
            _ => None,
        })
    }

    /// The location that an offset is in, or whose alias is there or is defined on its line.
    pub fn location_at(&self, offset: u32) -> Option<LocationRef<'_>> {
        let context = &self.module().context;
        let aliased = |name: Option<(NameKind, Span)>| {
            Some(context.location_alias(self.text(name?.1))).filter(|it| !it.is_absent())
        };
        let in_op = || {
            let op = self.op_at(offset)?;
            let args = op.regions().flat_map(|it| it.blocks()).flat_map(|it| it.args());
            let mut all = [op.location()].into_iter().chain(args.map(|it| it.location()));
            all.find(|it| it.id().0.range().contains(&(offset as usize)))
        };
        aliased(self.name_at(offset))
            .or_else(in_op)
            .or_else(|| aliased(self.names(self.line_at(offset)).next()))
    }

    pub fn formatted(&self) -> String {
        let source = self.module().source();
        let mut module = Module::parse_with(source, &self.parsing);
        // What stands in for an undefined value has no name of its own.
        let values = module.bodies.iter_mut().flatten().flat_map(|body| body.values.iter_mut());
        for (_, value) in values.filter(|it| it.1.source == Source::Unknown && it.1.name.is_none())
        {
            value.name = self.name_at(value.at).map(|it| module.context.name(self.text(it.1)));
        }
        let formatted = print(&module, &PrintOptions::default()).to_string();
        // A comment may move, so the order of the bytes does not count.
        let visible = |text: &str| {
            let mut counts = [0usize; 256];
            let text =
                text.trim_start_matches('\u{feff}').bytes().filter(|it| !it.is_ascii_whitespace());
            text.for_each(|byte| counts[usize::from(byte)] += 1);
            counts
        };
        if visible(&formatted) == visible(source) { formatted } else { source.to_owned() }
    }
}
