//! Writes a file's aliases, modules and items, in runs that threads share out.

use std::ops::Range;

use super::aliases::{Aliases, BEFORE_OPS, Definition};
use super::attr_aliases::is_alias;
use super::attrs::Place;
use super::carried::without_carried;
use super::definitions;
use super::runs::{Run, start_of};
use super::shared::Shared;
use super::writer::Writer;
use crate::ir::{
    AttrId, Entry, Module, ModuleForm, ModuleHeader, Quoted, SymbolName, Term, TermId,
};
use crate::support::diag::Span;
use crate::text::syntax::{definitions_in, spacing};

/// The module that MLIR puts around anything but one module.
pub const IMPLIED: ModuleHeader = ModuleHeader {
    span: Span { start: 0, end: 0 },
    form: ModuleForm::Short,
    name: None,
    attributes: None,
};

pub fn print_run(
    module: &Module,
    shared: &Shared<'_>,
    &Run { entries, first, ref open, span }: &Run<'_>,
) -> String {
    let mut open = open.clone();
    let wrapped = shared.wrapped.clone().unwrap_or_default();
    let is_wrapped = wrapped.start < first && first < wrapped.end;
    let mut out = Writer::new(shared, span, open.len() + usize::from(is_wrapped));
    if let (Some(records), 0) = (&shared.records, first) {
        out.comments_before(entries.first().map_or(0, |first| start_of(module, first)));
        out.definitions(module, records);
    }
    let late = &shared.late_entries;
    for (position, entry) in (first..).zip(entries) {
        if let Some(late) = late.as_ref().filter(|late| late.start == position) {
            out.late_aliases(module, late.clone());
        }
        if position == wrapped.start && !wrapped.is_empty() {
            out.comments_before(start_of(module, entry));
            out.module_start(&IMPLIED);
        }
        match entry {
            _ if is_alias(entry) && late.as_ref().is_some_and(|it| it.contains(&position)) => {}
            Entry::Alias { value, span, .. } if let Some(aliases) = shared.aliases => {
                // The last is the entry's own, after those that it has come to need.
                if let Some((own, needed)) = aliases.at(position).split_last() {
                    out.define(aliases, needed);
                    out.start_line(span.start);
                    let (name, text) = aliases.definition_of(own.node);
                    out.push_all([name, " = "]);
                    out.in_place_of(module.context[*value].span, text);
                }
            }
            Entry::Alias { name, value, span } => {
                if shared.keeps(module, entry) {
                    out.start_line(span.start);
                    out.push(&module.context[*name]);
                    out.term_after(" = ", *value);
                }
            }
            Entry::LocationAlias { name, location } => {
                out.start_line(name.start);
                out.push_all([module.text(*name), " ="]);
                out.location(*location);
            }
            Entry::LocationLines(lines) => {
                out.start_line(lines.start);
                let text = module.text(*lines).trim_ascii_end();
                // The cutter takes only lines that have no comment and no odd space.
                if out.depth == 0 && memchr::memchr(b'\r', text.as_bytes()).is_none() {
                    out.push(text);
                } else {
                    for (index, line) in text.lines().enumerate() {
                        if index > 0 {
                            out.new_line();
                        }
                        out.push(line);
                    }
                }
            }
            Entry::FileMetadata(span) => out.file_metadata(*span),
            Entry::Item(id) => module.item(*id).into_iter().for_each(|item| out.item(item)),
            Entry::ModuleStart(_) | Entry::ModuleEnd { .. } => out.module_bracket(entry, &mut open),
        }
        if position + 1 == wrapped.end {
            out.module_end(&IMPLIED, Span::default());
        }
    }
    out.comments_before(span.end);
    out.finish()
}

impl Shared<'_> {
    /// Whether an alias is written as its author wrote it.
    pub fn keeps(&self, module: &Module, alias: &Entry) -> bool {
        let records = self.records.as_ref();
        let Entry::Alias { value, .. } = alias else { return true };
        records.and_then(|it| definitions::rewritten_type(module, it, alias)).is_none()
            && !(self.attr_aliases.is_stale(module.context[*value].meaning))
    }
}

impl Writer<'_> {
    fn is_generic(&self, header: &ModuleHeader) -> bool {
        self.shared.generic || header.form == ModuleForm::Generic && self.shared.aliases.is_none()
    }

    /// The label of a module's one block, if it is written and kept.
    fn label_of(&self, header: &ModuleHeader) -> Option<Span> {
        let (source, is_kept) = (&self.shared.context.source, self.shared.aliases.is_none());
        let start = spacing::gap_end(source.as_bytes(), header.span.end as usize);
        let name = source[start..].strip_prefix('^').filter(|_| is_kept)?;
        let length = name.find(|it: char| it.is_whitespace() || ":/".contains(it))?;
        Some(Span::new(start, start + 1 + length))
    }

    /// A term that an edit has made has no spelling.
    fn keeps_spelling(&self, term: TermId) -> bool {
        !self.shared.context.spelling(term).is_empty() && self.shared.aliases.is_none()
    }

    fn header_term(&mut self, before: &str, term: TermId) {
        let context = self.shared.context;
        let Term { meaning, span, .. } = context[term];
        if self.keeps_spelling(term) {
            self.term_after(before, term);
        } else if meaning != AttrId::EMPTY_DICTIONARY {
            let mut text = String::new();
            self.shared.write_attr(&mut text, meaning, false);
            self.push(before);
            self.in_place_of(span, &text);
        }
    }

    /// A module's attributes. What they carried is out of date once the aliases have changed.
    fn module_attributes(&mut self, before: &str, header: &ModuleHeader) {
        let (shared, context, mut text) = (self.shared, self.shared.context, String::new());
        match header.attributes {
            Some(term) if !shared.changes_aliases() => return self.header_term(before, term),
            Some(term) if self.keeps_spelling(term) => text = without_carried(shared.term(term)),
            Some(term) if context[term].meaning != AttrId::EMPTY_DICTIONARY => {
                shared.write_attr(&mut text, context[term].meaning, false)
            }
            _ => {}
        }
        if self.is_generic(header) {
            text = shared.with_carried_entries(header, text);
        }
        if !text.is_empty() {
            self.push(before);
            let written = header.attributes.map(|term| context[term].span);
            self.in_place_of(written.unwrap_or_default(), &text);
        }
    }

    /// Writes the start or the end of a module, if the entry is one.
    pub fn module_bracket<'e>(&mut self, entry: &'e Entry, open: &mut Vec<&'e ModuleHeader>) {
        match entry {
            Entry::ModuleStart(header) => {
                self.module_start(header);
                open.push(header);
            }
            Entry::ModuleEnd { span, location } => {
                self.module_end(open.pop().expect("the parser pairs them"), *span);
                self.location(*location);
            }
            _ => {}
        }
    }

    pub fn module_start(&mut self, header: &ModuleHeader) {
        let context = self.shared.context;
        self.start_line(header.span.start);
        if self.is_generic(header) {
            self.push("\"builtin.module\"()");
            match header.name.map(|term| (term, context.meaning(term).symbol())) {
                Some((_, Some(name))) => {
                    self.push(&format!(" <{{sym_name = {}}}>", Quoted(context[name].as_bytes())));
                }
                Some((properties, None)) => {
                    self.header_term(" <", properties);
                    self.push(">");
                }
                None => {}
            }
            self.push(" ({");
        } else {
            let is_qualified =
                header.form == ModuleForm::Qualified && self.shared.canonical().is_none();
            self.push(if is_qualified { "builtin.module" } else { "module" });
            match header.name.map(|term| (term, context.meaning(term).entry("sym_name"))) {
                Some((_, Some(name))) => {
                    self.push(&format!(" {}", SymbolName(name.symbol_name().unwrap_or_default())))
                }
                Some((name, None)) => self.header_term(" ", name),
                None => {}
            }
            self.module_attributes(" attributes ", header);
            self.push(" {");
        }
        if let Some(label) = self.label_of(header) {
            self.start_line(label.start);
            self.push_all([context.text(label), ":"]);
        }
        self.depth += 1;
        self.module_is_empty = true;
    }

    pub fn module_end(&mut self, header: &ModuleHeader, span: Span) {
        let is_empty = self.module_is_empty;
        self.module_is_empty = false;
        let shared = self.shared;
        // MLIR wants a block in a module, and an empty one shows only by its label.
        if shared.generic && is_empty && self.label_of(header).is_none() {
            self.depth -= 1;
            self.new_line();
            self.push("^bb0:");
            self.depth += 1;
        }
        self.close_brace(span.start);
        if self.is_generic(header) {
            self.push(")");
            self.module_attributes(" ", header);
            self.push(" : () -> ()");
        }
    }

    fn definition(&mut self, name: &str, value: &str) {
        self.new_line();
        self.push_all([name, " = ", value]);
    }

    pub fn define(&mut self, aliases: &Aliases, definitions: &[Definition]) {
        for definition in definitions {
            self.new_line();
            aliases.write_definition(&mut self.text, self.shared.context, definition.node);
        }
    }

    /// Defines the aliases that are moved up or fresh. The comments around them stay behind.
    fn late_aliases(&mut self, module: &Module, late: Range<usize>) {
        let shared = self.shared;
        for (position, entry) in late.clone().zip(&module.entries[late]) {
            match entry {
                Entry::Alias { .. } if let Some(aliases) = shared.aliases => {
                    self.define(aliases, aliases.at(position))
                }
                Entry::Alias { name, value, .. } if shared.keeps(module, entry) => {
                    self.definition(&module.context[*name], shared.term(*value))
                }
                Entry::LocationAlias { name, location } => self
                    .definition(module.text(*name), &spacing::normalised(module.text(*location))),
                Entry::LocationLines(lines) => {
                    for (name, location) in definitions_in(module.source(), *lines) {
                        self.definition(module.text(name), module.text(location));
                    }
                }
                _ => {}
            }
        }
        shared.aliases.into_iter().for_each(|it| self.define(it, it.at(BEFORE_OPS)));
        for (id, name) in shared.attr_aliases.fresh() {
            let mut value = String::new();
            shared.with_attr_writer(&mut value, |it, f| it.spell_out(id, Place::Constant, f));
            self.definition(name, &value);
        }
    }

    /// `{-# ... #-}`, which keeps its lines.
    pub fn file_metadata(&mut self, span: Span) {
        self.start_line(span.start);
        self.take_comments(span.end);
        self.push(&self.shared.context.text(span).replace("\r\n", "\n").replace('\r', "\n"));
    }
}
