//! IR to text. It keeps each choice of the author's and normalises only white space.

mod attr_aliases;
pub mod attrs;
mod custom;
mod definitions;
mod fit;
mod generic;
mod meaning;
mod names;
mod shared;
mod show;
mod top_level;
mod writer;

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

use derive_setters::Setters;
use rayon::prelude::*;

use self::attr_aliases::{AttrAliases, is_alias};
use self::shared::{MovedComments, Shared};
use self::top_level::{print_run, runs, start_of};
use crate::ir::{Entry, Era, Module, RecordAliases, Term};
use crate::support::diag::Span;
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

pub fn print(module: &Module, options: &PrintOptions) -> Text {
    let mut text = Text::default();
    _ = write(module, options, &mut |run| {
        text.push(run);
        Ok(())
    });
    text
}

impl Module {
    /// As [`print`](crate::print), but the text is made only as it is written, so that all of it
    /// never has to be in memory.
    pub fn into_text(self, options: &PrintOptions) -> Text {
        let options = *options;
        Text::promised(move |sink| write(&self, &options, sink))
    }
}

fn write(module: &Module, options: &PrintOptions, sink: Sink<'_>) -> fmt::Result {
    let era = options.era.or(options.canonical.then(|| module.era()));
    let context = &module.context;
    let afresh = options.self_refs
        || module.records_edited
        || module.edited && context.has_huge_type()
        || (options.generic || module.edited || era.is_some()) && !aliases_suffice(module);
    let is_changed = module.edited || module.records_edited;
    let of_records = era.or(is_changed.then(|| module.era())).filter(|_| !options.self_refs);
    let records = afresh.then(|| RecordAliases::as_written(context, of_records));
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
        attr_aliases: if is_rewritten { AttrAliases::new(module) } else { AttrAliases::default() },
        ..Shared::new(context)
    };
    // Each line is written with the line break before it, so the first break moves to the end.
    let mut has_begun = false;
    try_in_order(
        &runs(module),
        |run| print_run(module, &shared, run),
        |text| {
            let text = if has_begun { &text } else { text.trim_start_matches('\n') };
            has_begun |= !text.is_empty();
            sink(text)
        },
    )?;
    sink(if has_begun { "\n" } else { "" })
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
