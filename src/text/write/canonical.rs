//! Writes a file in the canonical form: the aliases that ops need, one module, and the locations.

use std::fmt;

use rayon::prelude::*;

use super::aliases::{AFTER_OPS, Aliases, BEFORE_OPS, Definition};
use super::attr_aliases::is_alias;
use super::numbering::{self, Counters};
use super::runs::{Run, outermost_ops, runs};
use super::shared::Shared;
use super::top_level::IMPLIED;
use super::writer::Writer;
use crate::ir::{Entry, Module};
use crate::support::diag::Span;
use crate::support::parallel::try_in_order;

const DEFINITIONS_IN_A_JOB: usize = 512;

/// What one thread writes.
enum Job<'m> {
    Definitions(&'m [Definition]),
    ImpliedStart,
    Entries(Run<'m>),
    ImpliedEnd { is_empty: bool },
    FileMetadata(Span),
}

pub fn write(
    module: &Module,
    shared: &Shared<'_>,
    aliases: &Aliases,
    take: impl FnMut(String) -> fmt::Result,
) -> fmt::Result {
    let definitions =
        |position| aliases.at(position).chunks(DEFINITIONS_IN_A_JOB).map(Job::Definitions);
    let outermost = outermost_ops(module);
    let is_implied = !matches!(outermost[..], [Entry::ModuleStart(_)]);
    let mut jobs: Vec<_> = definitions(BEFORE_OPS).collect();
    jobs.extend(is_implied.then_some(Job::ImpliedStart));
    let has_ops = |run: &Run<'_>| !run.entries.iter().all(is_alias);
    jobs.extend(runs(module).into_iter().filter(has_ops).map(Job::Entries));
    jobs.extend(is_implied.then_some(Job::ImpliedEnd { is_empty: outermost.is_empty() }));
    jobs.extend(definitions(AFTER_OPS));
    jobs.extend(module.entries.iter().filter_map(|entry| match entry {
        Entry::FileMetadata(span) => Some(Job::FileMetadata(*span)),
        _ => None,
    }));

    let firsts = if shared.generic { first_numbers(module) } else { Vec::new() };
    let make = |job: &Job<'_>| {
        let (span, depth) = match job {
            Job::Entries(run) => (run.span, run.open.len() + usize::from(is_implied)),
            _ => (Span::default(), usize::from(matches!(job, Job::ImpliedEnd { .. }))),
        };
        let mut out = Writer::new(shared, span, depth);
        match job {
            Job::Definitions(definitions) => out.define(aliases, definitions),
            Job::ImpliedStart => out.module_start(&IMPLIED),
            Job::Entries(run) => entries(&mut out, module, run, &firsts),
            Job::ImpliedEnd { is_empty } => {
                out.module_is_empty = *is_empty;
                out.module_end(&IMPLIED, Span::default());
            }
            Job::FileMetadata(span) => {
                out.push("\n");
                out.file_metadata(*span);
            }
        }
        out.finish()
    };
    try_in_order(&jobs, make, take)
}

/// By entry. The generic form numbers the whole module in one sequence, from its last item.
fn first_numbers(module: &Module) -> Vec<Counters> {
    let count = |entry: &Entry| {
        let Entry::Item(id) = entry else { return None };
        Some(numbering::names(module.item(*id)?, Counters::default(), true)?.1)
    };
    let mut all: Vec<_> =
        module.entries.par_iter().map(|it| count(it).unwrap_or_default()).collect();
    let mut next = Counters::default();
    for first in all.iter_mut().rev() {
        let own = std::mem::replace(first, next);
        next += own;
    }
    all
}

fn entries<'m>(out: &mut Writer<'m>, module: &'m Module, run: &Run<'_>, firsts: &[Counters]) {
    let mut open = run.open.clone();
    for (position, entry) in (run.first..).zip(run.entries) {
        match entry {
            Entry::Item(id) => {
                let first = firsts.get(position).copied().unwrap_or_default();
                let Some(item) = module.item(*id) else { continue };
                item.body.prefetch();
                item.prefetch_locations();
                out.numbered_item(item, first);
            }
            _ => out.module_bracket(entry, &mut open),
        }
    }
}
