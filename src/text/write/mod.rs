//! IR to text. It keeps each choice of the author's and normalises only white space.

mod attr_aliases;
pub mod attrs;
mod custom;
mod definitions;
mod fit;
mod generic;
mod meaning;
mod names;
mod show;
mod writer;

use std::borrow::Cow;
use std::fmt::{self, Formatter, Write};
use std::sync::OnceLock;

use rayon::prelude::*;

use self::attr_aliases::{AttrAliases, is_alias};
use self::attrs::{AttrWriter, Place};
use self::definitions::MovedComments;
use crate::ir::{
    AttrId, Context, Entry, Era, Module, ModuleForm, ModuleHeader, OpRef, Quoted, RecordAliases,
    Term, TermId, TypeId,
};
use crate::support::diag::Span;
use crate::support::text::Text;
use crate::text::syntax::{definitions_in, spacing};
use writer::Writer;

/// How [`print`](crate::print) departs from the spelling of the input.
#[derive(Clone, Copy, Debug, Default)]
pub struct PrintOptions {
    /// Define each record once, at the top, with `!cir.self` for back-references.
    pub self_refs: bool,
    /// Write ops in MLIR's generic form, which `mlir-opt --allow-unregistered-dialect` reads.
    pub generic: bool,
}

/// What the threads that print a module share.
struct Shared<'m> {
    context: &'m Context,
    generic: bool,
    /// Every op is written from its meaning, in this era.
    era: Option<Era>,
    /// The comments that stay where they are.
    comments: Cow<'m, [Span]>,
    moved_comments: MovedComments<'m>,
    /// The text of each term, without its comments.
    terms: Vec<Cow<'m, str>>,
    /// Set when the type aliases are written afresh.
    records: Option<RecordAliases<'m>>,
    /// The text of each type that has been needed where no term spells it.
    types: Vec<OnceLock<String>>,
    /// The same, for a type that a row has made while printing.
    late_types: boxcar::Vec<OnceLock<String>>,
    /// Set when ops may be written from their meaning, and so need every alias to come first.
    is_rewritten: bool,
    attr_aliases: AttrAliases,
}

/// Entries that one thread prints.
struct Run<'m> {
    entries: &'m [Entry],
    /// The position of the first of them.
    first: usize,
    /// The modules open at its start.
    open: Vec<&'m ModuleHeader>,
    /// It prints the comments that start in here.
    span: Span,
}

pub fn print(module: &Module, options: &PrintOptions) -> Text {
    write(module, options, None)
}

/// Writes every op from its meaning, in an era's spelling.
#[cfg(test)]
pub fn print_in(module: &Module, era: Era) -> Text {
    write(module, &PrintOptions::default(), Some(era))
}

fn write(module: &Module, options: &PrintOptions, era: Option<Era>) -> Text {
    let context = &module.context;
    let afresh = options.self_refs
        || module.records_edited
        || (options.generic || module.edited || era.is_some()) && !aliases_suffice(module);
    let records = afresh.then(|| RecordAliases::as_written(context));
    let terms: Vec<&Term> = context.terms().map(|(_, term)| term).collect();
    let text_of = |term: &&Term| term_text(module, term, records.as_ref());
    let (moved_comments, comments) = match &records {
        Some(records) => definitions::split_comments(module, records),
        None => (MovedComments::default(), module.comments[..].into()),
    };
    let is_rewritten = options.generic || era.is_some() || module.edited || module.records_edited;
    let shared = Shared {
        comments,
        moved_comments,
        generic: options.generic,
        era,
        terms: terms.par_iter().with_min_len(2048).map(text_of).collect(),
        types: std::iter::repeat_with(OnceLock::new).take(context.types.len()).collect(),
        records,
        is_rewritten,
        attr_aliases: is_rewritten.then(|| AttrAliases::new(module)).unwrap_or_default(),
        ..Shared::new(context)
    };
    let runs: Vec<_> = runs(module)
        .into_par_iter()
        .with_max_len(1)
        .map(|run| print_run(module, &shared, run))
        .collect();
    let mut text = Text::join(runs);
    // Each line is written with the line break before it.
    text.end_lines();
    text
}

/// The generic form writes types by their aliases, which must then come before all ops and hold
/// every record's body.
fn aliases_suffice(module: &Module) -> bool {
    let mut rest = module.entries.iter().skip_while(|it| is_alias(it)).peekable();
    let end = rest.peek().map_or(u32::MAX, |entry| start_of(module, entry));
    !rest.any(|entry| matches!(entry, Entry::Alias { .. }))
        && module.context.types.records().all(|(_, record)| record.span.end <= end)
}

fn term_text<'m>(
    module: &'m Module,
    term: &Term,
    records: Option<&RecordAliases<'_>>,
) -> Cow<'m, str> {
    let text = &module.context[term.spelling];
    let first = module.written_records.partition_point(|(span, _)| span.start < term.span.start);
    let inside =
        module.written_records[first..].iter().take_while(|(span, _)| term.span.contains(*span));
    let Some(records) = records.filter(|_| inside.clone().next().is_some()) else {
        return spacing::normalised(text);
    };
    let (mut rewritten, mut done) = (String::new(), term.span.start);
    for (span, ty) in inside {
        rewritten += module.text(Span { start: done, end: span.start });
        rewritten += records.alias(*ty).expect("every record has an alias");
        done = span.end;
    }
    rewritten += module.text(Span { start: done, ..term.span });
    spacing::normalised(&rewritten).into_owned().into()
}

/// An item that was built has no text, and so starts at 0.
fn start_of(module: &Module, entry: &Entry) -> u32 {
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

fn runs<'m>(module: &'m Module) -> Vec<Run<'m>> {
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

fn print_run(
    module: &Module,
    shared: &Shared<'_>,
    Run { entries, first, mut open, span }: Run<'_>,
) -> Text {
    let mut out = Writer::new(shared, span, open.len());
    if let (Some(records), 0, Some(first)) = (&shared.records, span.start, entries.first()) {
        out.comments_before(start_of(module, first));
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
    Text::in_pieces(&out.text)
}

impl<'m> Shared<'m> {
    /// For ops alone, as they are spelt and without comments.
    fn new(context: &'m Context) -> Self {
        Self {
            context,
            generic: false,
            era: None,
            comments: Cow::default(),
            moved_comments: MovedComments::default(),
            terms: Vec::new(),
            records: None,
            types: Vec::new(),
            late_types: boxcar::Vec::new(),
            is_rewritten: false,
            attr_aliases: AttrAliases::default(),
        }
    }

    /// The generic form has the newest names.
    fn era(&self, generic: bool) -> Era {
        if generic { Era::Latest } else { self.era.unwrap_or(self.context.era) }
    }

    /// Whether an alias is written as its author wrote it.
    fn keeps(&self, module: &Module, alias: &Entry) -> bool {
        let records = self.records.as_ref();
        let Entry::Alias { value, .. } = alias else { return true };
        records.and_then(|it| definitions::rewritten_type(module, it, alias)).is_none()
            && !(self.attr_aliases.is_stale(module.context[*value].meaning))
    }

    fn with_attr_writer(
        &self,
        out: &mut String,
        write: impl Fn(AttrWriter<'_>, &mut Formatter<'_>) -> fmt::Result,
    ) {
        let writer = AttrWriter {
            context: self.context,
            era: self.era(self.generic),
            write_type: &|ty, f| f.write_str(self.type_text(ty)),
            alias: &|id| self.attr_aliases.of(id),
        };
        _ = write!(out, "{}", fmt::from_fn(|f| write(writer, f)));
    }

    /// `in_place` is for a template's own place, where a number has no type.
    fn write_attr(&self, out: &mut String, id: AttrId, in_place: bool) {
        let place = match self.context.attr(id).constant() {
            Some((_, TypeId::I64)) if in_place => Place::Parameter,
            Some(_) => Place::Constant,
            None => Place::Entry,
        };
        self.with_attr_writer(out, |writer, f| write!(f, "{}", writer.show(id, place)));
    }

    fn term(&self, term: TermId) -> &str {
        self.terms.get(term.index()).map_or_else(|| self.context.spelling(term), |text| text)
    }

    fn type_text(&self, ty: TypeId) -> &str {
        let late = || &self.late_types[self.late_types.push(OnceLock::new())];
        self.types.get(ty.index()).unwrap_or_else(late).get_or_init(|| {
            let text = match &self.records {
                Some(records) => records.show(ty).to_string(),
                None => self.context.show(ty).to_string(),
            };
            // A type that circlet does not know is shown by its text, which may hold comments.
            if text.contains(['\n', '\r']) { spacing::normalised(&text).into_owned() } else { text }
        })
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
            header.name.into_iter().for_each(|name| self.term_after(" ", name));
            header.attributes.into_iter().for_each(|it| self.term_after(" attributes ", it));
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
            header.attributes.into_iter().for_each(|it| self.term_after(" ", it));
            self.push(" : () -> ()");
        }
    }
}
