//! Lines, comments, regions and blocks: the layout that every form of op shares.

use std::collections::hash_map::Entry;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::names::{Names, ValueName};
use super::numbering::{self, Counters, Edge};
use super::plan::{Plans, is_plain_yield};
use super::shared::Shared;
use super::style::has_known_types;
use crate::dialect::key;
use crate::dialect::rows::step::is_misread;
use crate::ir::{
    AnyKey, AttrId, BlockRef, Field, Location, OpRef, Opcode, RegionRef, Spelling, TermId, Use,
    ValueRef,
};
use crate::support::diag::Span;
use crate::support::limits::recurse;
use crate::text::syntax::{spacing, value_end};

/// Deeper lines are indented no further, which keeps the output linear in the input.
const DEEPEST_INDENT: &str = concat!(
    "                                                                                                ",
    "                                                                                                ",
);

pub struct Writer<'m> {
    pub shared: &'m Shared<'m>,
    pub text: String,
    pub depth: usize,
    /// The comments still to be printed. Each is printed from here, once and in order.
    pub comments: &'m [Span],
    /// The line ends in a comment, so nothing more fits on it.
    line_is_closed: bool,
    /// The item being printed. Copied ops lie outside it, and bring no comments with them.
    pub item: Span,
    names: Names,
    pub plans: Plans,
    /// Where `text` has each property's value that was written from its meaning, as most repeat.
    written: FxHashMap<(AnyKey, AttrId, bool), Range<usize>>,
    /// Nothing has been written since a module started.
    pub module_is_empty: bool,
}

impl<'m> Writer<'m> {
    pub fn new(shared: &'m Shared<'m>, span: Span, depth: usize) -> Self {
        let all = &shared.comments;
        let comments = &all[all.partition_point(|comment| comment.start < span.start)..];
        let text = String::with_capacity(span.range().len() + span.range().len() / 8);
        Self {
            shared,
            text,
            depth,
            comments,
            line_is_closed: true,
            item: if shared.canonical().is_some() { Span::default() } else { span },
            names: Names::default(),
            plans: shared.plans().take(),
            written: FxHashMap::default(),
            module_is_empty: false,
        }
    }

    pub fn finish(self) -> String {
        self.shared.plans().put_back(self.plans);
        self.text
    }

    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub fn push_all<const N: usize>(&mut self, texts: [&str; N]) {
        texts.into_iter().for_each(|text| self.push(text));
    }

    pub fn commas<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.push(", ");
            }
            write(self, item);
        }
    }

    pub fn new_line(&mut self) {
        self.text.push('\n');
        self.text.push_str(DEEPEST_INDENT.get(..2 * self.depth).unwrap_or(DEEPEST_INDENT));
        self.line_is_closed = false;
    }

    fn line_breaks_before(&self, at: u32) -> usize {
        spacing::line_breaks_before(&self.shared.context.source, at)
    }

    /// Starts the line for what stood at `at`, after its comments and any blank line.
    pub fn start_line(&mut self, at: u32) {
        if (self.item.start..self.item.end).contains(&at) {
            self.comments_before(at);
            if self.line_breaks_before(at) == 2 {
                self.text.push('\n');
            }
        }
        self.new_line();
    }

    pub fn comments_before(&mut self, at: u32) {
        while let Some(comment) = self.comments.first().filter(|comment| comment.start < at) {
            self.comments = &self.comments[1..];
            match self.line_breaks_before(comment.start) {
                0 if !self.line_is_closed => {
                    self.push(if self.text.ends_with(':') { "  " } else { " " })
                }
                breaks => {
                    self.push(if breaks == 2 { "\n" } else { "" });
                    self.new_line();
                }
            }
            self.push(self.shared.context.text(*comment));
            self.line_is_closed = true;
        }
    }

    /// Writes the comments before `at` on lines of their own, wherever they stood.
    pub fn comments_above(&mut self, at: u32) {
        for comment in self.take_comments(at) {
            self.new_line();
            self.push(self.shared.context.text(*comment));
            self.line_is_closed = true;
        }
    }

    /// Takes the comments before `at` from those still to be printed.
    pub fn take_comments(&mut self, at: u32) -> &'m [Span] {
        let taken;
        (taken, self.comments) =
            self.comments.split_at(self.comments.partition_point(|it| it.start < at));
        taken
    }

    /// Whether `written` holds the next comments to be printed, and apart from them is `text`. To
    /// a tool that reads the generic form, they would be part of a type.
    pub fn can_keep_comments(&self, written: Span, text: &str) -> bool {
        self.comments.first().is_some_and(|next| written.contains(*next))
            && self.item.contains(written)
            && !self.shared.generic
            && spacing::normalised(self.shared.context.text(written)) == text
    }

    /// Writes the `text` for a type, attribute or location. Comments inside it keep their places
    /// if they can, and otherwise follow the line.
    pub fn in_place_of(&mut self, written: Span, text: &str) {
        if self.can_keep_comments(written, text) {
            self.take_comments(written.end);
            self.push(&spacing::with_comments(self.shared.context.text(written)));
        } else {
            self.push(text);
        }
    }

    /// Writes `before`, and then a term that is written only once.
    pub fn term_after(&mut self, before: &str, term: TermId) {
        self.push(before);
        self.in_place_of(self.shared.context[term].span, self.shared.term(term));
    }

    /// As [`Shared::write_property`].
    pub fn property(&mut self, key: AnyKey, id: AttrId, in_place: bool) {
        let start = self.text.len();
        match self.written.entry((key, id, in_place)) {
            Entry::Occupied(first) => self.text.extend_from_within(first.get().clone()),
            Entry::Vacant(place) => {
                self.shared.write_property(&mut self.text, key, id, in_place);
                place.insert(start..self.text.len());
            }
        }
    }

    pub fn close_brace(&mut self, at: u32) {
        if (self.item.start..self.item.end).contains(&at) {
            self.comments_before(at);
        }
        self.depth -= 1;
        self.new_line();
        self.push("}");
    }

    /// An op's, with the space before it. Nothing for an empty span.
    pub fn location(&mut self, location: Span) {
        self.any_location(Location(location), false);
    }

    /// MLIR writes an argument's without an alias of its own.
    pub fn argument_location(&mut self, location: Span) {
        self.any_location(Location(location), true);
    }

    fn any_location(&mut self, location: Location, in_full: bool) {
        if location.is_absent() {
            return;
        }
        let context = self.shared.context;
        self.push(" ");
        if let Some(aliases) = self.shared.canonical() {
            return aliases.table.write_location(&mut self.text, context, location, in_full);
        }
        let text = spacing::normalised(context.location_text(location));
        self.in_place_of(location.written().unwrap_or_default(), &text);
    }

    /// Gives the value's place in its pack, if it is in one.
    fn value_name(&mut self, value: ValueRef<'_>) -> Option<u32> {
        let mut digits = itoa::Buffer::new();
        match self.names.value(value) {
            Some(ValueName::Number(number)) => self.push_all(["%", digits.format(number)]),
            Some(ValueName::Argument(number)) => self.push_all(["%arg", digits.format(number)]),
            Some(ValueName::InPack(number, index)) => {
                self.push_all(["%", digits.format(number)]);
                return Some(index);
            }
            Some(ValueName::OfShape(suffix)) => {
                self.push_all(["%", numbering::name_in_shape(value)]);
                suffix.into_iter().for_each(|it| self.push_all(["_", digits.format(it)]));
            }
            None => {
                self.push(value.name());
                return value.data().pack_index.map(u32::from);
            }
        }
        None
    }

    pub fn value(&mut self, value: ValueRef<'_>) {
        let index = self.value_name(value);
        self.pack_index(index);
    }

    /// `%x` and `%x#0` are one value, so an operand keeps whichever its author wrote.
    pub fn operand(&mut self, op: OpRef<'_>, used: &Use) {
        let value = op.value(used.value);
        let in_pack = self.value_name(value);
        let (source, start) = (op.context.source.as_bytes(), used.at as usize);
        let suffix = start + value.name().len();
        if in_pack.is_none() && source.get(suffix) != Some(&b'#') {
            return;
        }
        let index = in_pack.unwrap_or(0);
        // An edit may have put another value in the place of the one that was written.
        let written = value_end(source, start)
            .and_then(|end| op.context.source.get(start..end)?.strip_prefix(value.name()))
            .filter(|it| {
                it.strip_prefix('#')
                    .map_or(it.is_empty() && index == 0, |it| it.parse() == Ok(index))
            })
            .filter(|_| self.names.value(value).is_none());
        match written {
            Some(suffix) => self.push(suffix),
            None => self.pack_index(in_pack),
        }
    }

    fn pack_index(&mut self, index: Option<u32>) {
        if let Some(index) = index {
            self.push_all(["#", itoa::Buffer::new().format(index)]);
        }
    }

    pub fn label(&mut self, block: BlockRef<'_>) {
        match self.names.block(block) {
            Some(number) => self.push_all(["^bb", itoa::Buffer::new().format(number)]),
            None => self.push(block.label().unwrap_or("^bb0")),
        }
    }

    /// One op of any depth, with the names that its values have in its function.
    pub fn op_alone(&mut self, op: OpRef<'m>) {
        self.names = Names::of(op.item(), !self.keeps_retired(op));
        self.op(op);
    }

    /// A function or global in the canonical form, whose numbers start at `first`.
    pub fn numbered_item(&mut self, op: OpRef<'m>, first: Counters) {
        let names = numbering::names(op, first, self.shared.generic).map(|it| it.0);
        (self.names, self.module_is_empty) = (names.unwrap_or_else(|| Names::of(op, true)), false);
        self.op(op);
    }

    pub fn item(&mut self, op: OpRef<'m>) {
        let text = if op.data.in_place { op.data.span } else { Span::default() };
        let run = std::mem::replace(&mut self.item, text);
        (self.names, self.module_is_empty) = (Names::of(op, !self.keeps_retired(op)), false);
        self.op(op);
        self.item = run;
    }

    /// Whether the ops that the parser made of a retired one are printed as that one.
    fn keeps_retired(&self, op: OpRef<'_>) -> bool {
        !op.body.edited && !self.shared.generic && self.shared.era.is_none()
    }

    fn op(&mut self, op: OpRef<'m>) {
        let op = match op.data.spelling {
            Spelling::Retired if self.keeps_retired(op) => op.at(op.body.retired[&op.id]),
            _ => op,
        };
        match op.data.in_place && !self.item.is_empty() {
            true => self.start_line(op.data.span.start),
            false => self.new_line(),
        }
        self.result_names(op);
        let is_new_in_generic = op.data.spelling == Spelling::None
            && self.shared.aliases.is_none()
            && op.body.root.is_some_and(|root| op.body.ops[root].spelling == Spelling::Generic);
        let is_generic = (self.shared.generic || is_new_in_generic) && has_known_types(op);
        // A change to its index can make the text of an untouched step mean something else, and a
        // move that of a yield.
        let is_stale = || op.body.edited && (is_misread(op) || falls_out_of_place(op));
        let is_afresh = op.is_known()
            && (is_generic || (self.shared.era.is_some() || is_stale()) && has_known_types(op));
        match op.data.spelling {
            Spelling::Verbatim => self.op_as_written(op),
            Spelling::Generic | Spelling::Custom(..) if !is_afresh => self.op_as_written(op),
            _ if is_generic || !self.op_from_meaning(op) => self.generic_op(op),
            _ => {}
        }
        self.location(op.data.location);
    }

    pub fn result_names(&mut self, op: OpRef<'_>) {
        let is_named =
            |it: ValueRef<'_>| it.data().name.is_some() || self.names.value(it).is_some();
        let named = if op.results().any(is_named) { op.results().len() } else { 0 };
        let mut results = op.results().take(named).peekable();
        while let Some(result) = results.next() {
            if self.value_name(result).is_some() {
                let continues = |it: &ValueRef<'_>| match self.names.value(*it) {
                    Some(name) => matches!(name, ValueName::InPack(..)),
                    None => it.data().pack_index > Some(0),
                };
                let rest = std::iter::from_fn(|| results.next_if(continues)).count();
                self.push_all([":", itoa::Buffer::new().format(1 + rest)]);
            }
            self.push(if results.peek().is_some() { ", " } else { " = " });
        }
    }

    /// `omits_yield` says whether a closing `cir.yield` that gives nothing is left out. With `None`,
    /// one is if the text left it out.
    pub fn open_region(
        &mut self,
        region: RegionRef<'m>,
        arguments_shown: bool,
        omits_yield: Option<bool>,
    ) {
        self.push("{");
        self.depth += 1;
        self.blocks(region, arguments_shown, omits_yield);
    }

    pub fn blocks(
        &mut self,
        region: RegionRef<'m>,
        arguments_shown: bool,
        omits_yield: Option<bool>,
    ) {
        let is_left_out = |out: &Self, op: OpRef<'_>| {
            let is_implied = op.data.spelling == Spelling::Implied;
            // Only where a template says so is a region with nothing in its braces read as a block.
            let omits = || omits_yield.unwrap_or_else(|| is_implied && op.previous().is_some());
            match out.shared.aliases {
                Some(aliases) => omits() && aliases.table.style.may_omit(op, region),
                None if is_implied && omits_yield != Some(false) && out.keeps_retired(op) => true,
                None => omits() && !out.shared.generic && is_plain_yield(op, region),
            }
        };
        let edges = self.names.is_canonical.then(|| numbering::edges(region, &self.names));
        let mut edges = edges.as_deref();
        for (index, block) in region.blocks().enumerate() {
            let incoming = edges.as_mut().map(|rest| {
                let count = rest.partition_point(|edge| edge.to as usize == index);
                rest.split_off(..count).unwrap_or_default()
            });
            let needs_label = match incoming {
                // In the generic form, only its label shows an empty block.
                Some(incoming) => {
                    !incoming.is_empty()
                        || block.ops().len() == 0
                            && (self.shared.generic || region.blocks().len() > 1)
                }
                None => block.label().is_some(),
            };
            if index > 0 || !arguments_shown && (needs_label || block.args().len() > 0) {
                self.block_label(region, block);
                incoming.into_iter().for_each(|it| self.predecessors(it, index == 0));
            }
            recurse(|| {
                for op in block.ops() {
                    if !is_left_out(self, op) {
                        self.op(op);
                    }
                }
            });
        }
    }

    fn predecessors(&mut self, incoming: &[Edge], is_entry: bool) {
        let mut digits = itoa::Buffer::new();
        match incoming.len() {
            0 if is_entry => {}
            0 => self.push("  // no predecessors"),
            1 => self.push("  // pred: "),
            count => self.push_all(["  // ", digits.format(count), " preds: "]),
        }
        self.commas(incoming, |out, edge| out.push_all(["^bb", digits.format(edge.from)]));
    }

    pub fn close_region(&mut self, region: RegionRef<'_>) {
        self.close_brace(region.data.span.end.saturating_sub(1));
    }

    fn block_label(&mut self, region: RegionRef<'_>, block: BlockRef<'_>) {
        if block.label().is_some() && self.item.contains(block.data.span) {
            self.comments_before(block.data.span.start);
        }
        self.depth -= 1;
        match block.label() {
            _ if self.names.block(block).is_some() => {
                self.new_line();
                self.label(block);
            }
            Some(label) => {
                self.start_line(block.data.span.start);
                self.push(label);
            }
            None => {
                let taken: rustc_hash::FxHashSet<_> =
                    region.blocks().filter_map(BlockRef::label).collect();
                let fresh = (0..)
                    .map(|number| format!("^bb{number}"))
                    .find(|it| !taken.contains(it.as_str()));
                self.new_line();
                self.push(&fresh.expect("the numbers do not run out"));
            }
        }
        self.depth += 1;
        if block.args().len() > 0 {
            self.arguments(Some(block));
        }
        self.push(":");
    }

    pub fn arguments(&mut self, block: Option<BlockRef<'_>>) {
        let shared = self.shared;
        let is_of_known_op = block.and_then(BlockRef::region).is_some_and(|it| it.op().is_known());
        self.push("(");
        self.commas(
            block.iter().flat_map(|block| block.args().zip(&block.data.args)),
            |out, (value, argument)| {
                let is_kept = shared.aliases.is_none() || !is_of_known_op;
                let ty = match argument.ty.filter(|_| is_kept && !shared.generic) {
                    Some(term) => shared.term(term),
                    None => shared.type_text(value.ty),
                };
                out.value_name(value);
                out.push_all([": ", ty]);
                out.argument_location(argument.location);
            },
        );
        self.push(")");
    }
}

/// Whether it is written as a `fallthrough`, but no longer ends a case.
fn falls_out_of_place(op: OpRef<'_>) -> bool {
    let says_so = |field: &Field| {
        let is_entry =
            |term| op.context.meaning(term).entry(key::FALLTHROUGH.any().name()).is_some();
        field.slot.key == Some(key::FALLTHROUGH.any()) || field.term.is_some_and(is_entry)
    };
    op.is(Opcode::Yield)
        && op.fields().iter().any(says_so)
        && !op.parent().is_some_and(|it| it.is(Opcode::Case))
}
