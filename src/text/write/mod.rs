//! IR to text. It keeps each choice of the author's and normalises only white space, unless it is
//! asked for an era or for the canonical form.

mod aliases;
mod attr_aliases;
pub mod attrs;
mod canonical;
mod carried;
mod custom;
mod definitions;
mod fit;
mod generic;
mod meaning;
mod names;
mod numbering;
mod plan;
mod runs;
mod sayable;
mod shared;
mod show;
mod style;
mod top_level;
mod writer;

use std::borrow::Cow;
use std::fmt;

use derive_setters::Setters;
use rayon::prelude::*;

use self::aliases::Aliases;
use self::attr_aliases::{AttrAliases, is_alias, late_entries};
pub use self::plan::stating;
use self::runs::{runs, start_of};
pub use self::sayable::{Sayable, can_say_attr, can_say_type, is_beyond_older_parsers};
use self::shared::{MovedComments, Shared};
use self::style::Style;
use self::top_level::print_run;
use crate::ir::{Entry, Era, Module, RecordAliases, Term};
use crate::support::diag::{Result, Span};
use crate::support::parallel::try_in_order;
use crate::support::text::{Sink, Text};
use crate::text::syntax::spacing;

/// How [`print`](crate::print) departs from the spelling of the input.
#[derive(Clone, Copy, Debug, Default, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct PrintOptions {
    /// Define each record once, at the top, with `!cir.self` for back-references.
    pub self_refs: bool,
    /// Write ops in MLIR's generic form, which `mlir-opt --allow-unregistered-dialect` reads.
    pub generic: bool,
    /// Spell every op, type and attribute as this era does.
    pub era: Option<Era>,
    /// Write the canonical form, as `cir-opt` does.
    pub canonical: bool,
}

/// A module's options, with the aliases that they call for.
struct Prepared {
    options: PrintOptions,
    aliases: Option<Aliases>,
}

impl Prepared {
    fn new(module: &Module, &options: &PrintOptions) -> Result<Self> {
        let PrintOptions { self_refs, generic, canonical, era } = options;
        let style = |era| Style { era, generic, canonical, self_refs };
        let era = era.or((canonical || module.context.is_moved).then(|| module.era()));
        Ok(Self { options, aliases: era.map(|it| Aliases::new(module, style(it))).transpose()? })
    }

    fn or_with_self_refs(module: &Module, options: &PrintOptions) -> Self {
        let with_self_refs = |_| Self::new(module, &options.with_self_refs(true));
        Self::new(module, options).or_else(with_self_refs).expect("those repeat nothing")
    }

    fn text(&self, module: &Module) -> Text {
        let mut text = Text::default();
        _ = self.write(module, &mut |run| {
            text.push(run);
            Ok(())
        });
        text
    }

    fn promise(self, module: Module) -> Text {
        Text::promised(move |sink| self.write(&module, sink))
    }

    fn write(&self, module: &Module, sink: Sink<'_>) -> fmt::Result {
        let shared = match &self.aliases {
            Some(aliases) => respelling(module, aliases),
            None => keeping(module, &self.options),
        }
        .with_carried(module);
        // Each line is written with the line break before it, so the first break moves to the end.
        let mut has_begun = false;
        let take = |text: String| {
            let text = if has_begun { &text } else { text.trim_start_matches('\n') };
            has_begun |= !text.is_empty();
            sink(text)
        };
        match shared.canonical() {
            Some(aliases) => canonical::write(module, &shared, aliases, take),
            None => try_in_order(&runs(module), |run| print_run(module, &shared, run), take),
        }?;
        sink(if has_begun { "\n" } else { "" })
    }
}

pub fn print(module: &Module, options: &PrintOptions) -> Text {
    Prepared::or_with_self_refs(module, options).text(module)
}

impl Module {
    /// As [`print`](crate::print), but the text is made only as it is written, so that all of it
    /// never has to be in memory.
    pub fn into_text(self, options: &PrintOptions) -> Text {
        Prepared::or_with_self_refs(&self, options).promise(self)
    }

    /// As [`print`](crate::print), but it fails where that would write `!cir.self` unasked, because
    /// an era's own way of writing recursive records would take too much text.
    pub fn try_print(&self, options: &PrintOptions) -> Result<Text> {
        Ok(Prepared::new(self, options)?.text(self))
    }

    /// As [`Module::into_text`], but it fails as [`Module::try_print`] does.
    pub fn try_into_text(self, options: &PrintOptions) -> Result<Text> {
        Ok(Prepared::new(&self, options)?.promise(self))
    }
}

/// For writing everything from its meaning.
fn respelling<'m>(module: &'m Module, aliases: &'m Aliases) -> Shared<'m> {
    let Style { era, generic, canonical, .. } = aliases.table.style;
    Shared {
        comments: if canonical { &[] } else { &module.comments[..] }.into(),
        generic,
        era: Some(era),
        late_entries: Some(late_entries(module)),
        aliases: Some(aliases),
        ..Shared::with_type_cache(&module.context)
    }
}

/// For keeping the spelling of what has one.
fn keeping<'m>(module: &'m Module, options: &PrintOptions) -> Shared<'m> {
    let context = &module.context;
    let afresh = options.self_refs
        || module.records_edited
        || module.edited && context.has_huge_type()
        || (options.generic || module.edited) && !aliases_suffice(module);
    let is_changed = module.edited || module.records_edited;
    let of_records = (is_changed && !options.self_refs).then(|| module.era());
    let records = afresh.then(|| RecordAliases::as_written(context, of_records));
    let terms: Vec<&Term> = context.terms().map(|(_, term)| term).collect();
    let text_of = |term: &&Term| term_text(module, term, records.as_ref());
    let (moved_comments, comments) = match &records {
        Some(records) => definitions::split_comments(module, records),
        None => (MovedComments::default(), module.comments[..].into()),
    };
    let is_rewritten = options.generic || is_changed;
    Shared {
        comments,
        moved_comments,
        generic: options.generic,
        terms: terms.par_iter().with_min_len(2048).map(text_of).collect(),
        records,
        late_entries: is_rewritten.then(|| late_entries(module)),
        attr_aliases: if is_rewritten { AttrAliases::new(module) } else { AttrAliases::default() },
        ..Shared::with_type_cache(context)
    }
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
    let Some(records) = records.filter(|_| !text.is_empty() && inside.clone().next().is_some())
    else {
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
