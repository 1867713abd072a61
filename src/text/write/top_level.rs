//! Writes a file's aliases, modules and items, in runs that threads share out.

use super::attr_aliases::is_alias;
use super::attrs::Place;
use super::definitions;
use super::shared::Shared;
use super::writer::Writer;
use crate::ir::{Context, Entry, Module, ModuleForm, ModuleHeader, Quoted, TermId};
use crate::support::diag::Span;
use crate::text::syntax::{definitions_in, spacing};

/// Entries that one thread prints.
pub struct Run<'m> {
    entries: &'m [Entry],
    /// The position of the first of them.
    first: usize,
    /// The modules open at its start.
    open: Vec<&'m ModuleHeader>,
    /// It prints the comments that start in here.
    span: Span,
}

/// An item that was built has no text, and so starts at 0.
pub fn start_of(module: &Module, entry: &Entry) -> u32 {
    match entry {
        Entry::Alias { span, .. }
        | Entry::ModuleEnd { span, .. }
        | Entry::LocationLines(span)
        | Entry::FileMetadata(span) => span.start,
        Entry::LocationAlias { name, .. } => name.start,
        Entry::ModuleStart(header) => header.span.start,
        Entry::Item(id) => {
            module.item(*id).filter(|it| it.data.in_place).map_or(0, |it| it.data.span.start)
        }
    }
}

pub fn runs<'m>(module: &'m Module) -> Vec<Run<'m>> {
    const RUN_BYTES: u32 = 64 << 10;
    let mut runs = vec![Run {
        entries: &module.entries,
        first: 0,
        open: Vec::new(),
        span: Span::new(0, module.source().len()),
    }];
    let (mut open, mut first) = (Vec::new(), 0);
    for (index, entry) in module.entries.iter().enumerate() {
        let (run, start) = (runs.last_mut().expect("never empty"), start_of(module, entry));
        let ends_empty = matches!(entry, Entry::ModuleEnd { .. });
        if index > 0 && !ends_empty && start.saturating_sub(run.span.start) > RUN_BYTES {
            let span = Span { start, ..run.span };
            (run.entries, run.span.end) = (&module.entries[first..index], start);
            runs.push(Run {
                entries: &module.entries[index..],
                first: index,
                open: open.clone(),
                span,
            });
            first = index;
        }
        match entry {
            Entry::ModuleStart(header) => open.push(header),
            Entry::ModuleEnd { .. } => drop(open.pop()),
            _ => {}
        }
    }
    runs
}

pub fn print_run(
    module: &Module,
    shared: &Shared<'_>,
    &Run { entries, first, ref open, span }: &Run<'_>,
) -> String {
    let mut open = open.clone();
    let mut out = Writer::new(shared, span, open.len());
    if let (Some(records), 0) = (&shared.records, first) {
        out.comments_before(entries.first().map_or(0, |first| start_of(module, first)));
        out.definitions(module, records);
    }
    let late = (shared.is_rewritten.then_some(&shared.attr_aliases))
        .map(|aliases| aliases.first_late..aliases.end_of_late);
    for (position, entry) in (first..).zip(entries) {
        if late.as_ref().is_some_and(|late| late.start == position) {
            out.late_aliases(module);
        }
        match entry {
            _ if is_alias(entry) && late.as_ref().is_some_and(|it| it.contains(&position)) => {}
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
                for (name, location) in definitions_in(module.source(), *lines) {
                    out.start_line(name.start);
                    out.push_all([module.text(name), " = ", module.text(location)]);
                }
            }
            Entry::FileMetadata(span) => {
                out.start_line(span.start);
                out.take_comments(span.end);
                out.push(&module.text(*span).replace("\r\n", "\n").replace('\r', "\n"));
            }
            Entry::Item(id) => module.item(*id).into_iter().for_each(|item| out.item(item)),
            Entry::ModuleStart(header) => {
                out.module_start(header);
                open.push(header);
            }
            Entry::ModuleEnd { span, location } => {
                out.module_end(open.pop().expect("the parser pairs them"), *span);
                out.location(*location);
            }
        }
    }
    out.comments_before(span.end);
    out.text
}

impl Shared<'_> {
    /// Whether an alias is written as its author wrote it.
    fn keeps(&self, module: &Module, alias: &Entry) -> bool {
        let records = self.records.as_ref();
        let Entry::Alias { value, .. } = alias else { return true };
        records.and_then(|it| definitions::rewritten_type(module, it, alias)).is_none()
            && !(self.attr_aliases.is_stale(module.context[*value].meaning))
    }
}

/// The label of a module's one block, if it is written.
fn label_of(context: &Context, header: &ModuleHeader) -> Option<Span> {
    let start = spacing::gap_end(context.source.as_bytes(), header.span.end as usize);
    let name = context.source[start..].strip_prefix('^')?;
    let length = name.find(|it: char| it.is_whitespace() || ":/".contains(it))?;
    Some(Span::new(start, start + 1 + length))
}

impl Writer<'_> {
    fn is_generic(&self, header: &ModuleHeader) -> bool {
        self.shared.generic || header.form == ModuleForm::Generic
    }

    /// A term that an edit has made has no spelling.
    fn header_term(&mut self, before: &str, term: TermId) {
        let context = self.shared.context;
        if !context.spelling(term).is_empty() {
            return self.term_after(before, term);
        }
        self.push(before);
        self.shared.write_attr(&mut self.text, context[term].meaning, false);
    }

    fn module_start(&mut self, header: &ModuleHeader) {
        let context = self.shared.context;
        self.start_line(header.span.start);
        if self.is_generic(header) {
            self.push("\"builtin.module\"()");
            match header.name.map(|term| (term, context.meaning(term).symbol())) {
                Some((_, Some(name))) => {
                    self.push(&format!(" <{{sym_name = {}}}>", Quoted(context[name].as_bytes())));
                }
                Some((properties, None)) => {
                    self.term_after(" <", properties);
                    self.push(">");
                }
                None => {}
            }
            self.push(" ({");
        } else {
            self.push(if header.form == ModuleForm::Short { "module" } else { "builtin.module" });
            header.name.into_iter().for_each(|name| self.header_term(" ", name));
            header.attributes.into_iter().for_each(|it| self.header_term(" attributes ", it));
            self.push(" {");
        }
        if let Some(label) = label_of(context, header) {
            self.start_line(label.start);
            self.push_all([context.text(label), ":"]);
        }
        self.depth += 1;
        self.module_is_empty = true;
    }

    fn module_end(&mut self, header: &ModuleHeader, span: Span) {
        let is_empty = self.module_is_empty;
        self.module_is_empty = false;
        let shared = self.shared;
        // MLIR wants a block in a module, and an empty one shows only by its label.
        if shared.generic && is_empty && label_of(shared.context, header).is_none() {
            self.depth -= 1;
            self.new_line();
            self.push("^bb0:");
            self.depth += 1;
        }
        self.close_brace(span.start);
        if self.is_generic(header) {
            self.push(")");
            header.attributes.into_iter().for_each(|it| self.header_term(" ", it));
            self.push(" : () -> ()");
        }
    }

    /// Defines the aliases that are moved up or fresh. The comments around them stay behind.
    fn late_aliases(&mut self, module: &Module) {
        let (shared, aliases) = (self.shared, &self.shared.attr_aliases);
        let mut define = |name: &str, value: &str| {
            self.new_line();
            self.push_all([name, " = ", value]);
        };
        for entry in &module.entries[aliases.first_late..aliases.end_of_late] {
            match entry {
                Entry::Alias { name, value, .. } if shared.keeps(module, entry) => {
                    define(&module.context[*name], shared.term(*value))
                }
                Entry::LocationAlias { name, location } => {
                    define(module.text(*name), &spacing::normalised(module.text(*location)))
                }
                Entry::LocationLines(lines) => definitions_in(module.source(), *lines)
                    .for_each(|(name, location)| define(module.text(name), module.text(location))),
                _ => {}
            }
        }
        for (id, name) in aliases.fresh() {
            let mut value = String::new();
            shared.with_attr_writer(&mut value, |it, f| it.spell_out(id, Place::Constant, f));
            define(name, &value);
        }
    }
}
