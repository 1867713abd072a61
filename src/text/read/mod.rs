//! Text to IR. It consults the op table and has no case for any one op.
//!
//! The input is split into batches of top-level items. In parallel each is cut; the distinct
//! stretches of all batches are read once; then, in parallel again, each batch's ops are matched.

mod advice;
mod attrs;
mod boundary;
mod builtin;
mod carried;
mod constants;
mod cutting;
mod distinct;
mod entries;
mod era_evidence;
mod finish;
mod hindsight;
mod links;
mod malformed;
mod matcher;
mod mistakes;
mod numbering;
mod older_generic;
mod pieces;
mod precedents;
mod properties;
mod reader;
mod records;
mod recovery;
mod regions;
mod scope;
mod self_references;
mod standard;
mod terms;
#[cfg(test)]
mod tests;
mod top_level;
mod types;
mod verbatim;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dialect;
use crate::ir::{Context, Entry, Era, EraVotes, Eras, Module, ModuleForm, SourceText, Spelling};
use crate::support::diag::{Code, Diagnostic, Result, Span, check_length, foreign_text};
use crate::support::parallel::Pool;
use hindsight::Hindsight;
pub use hindsight::ParseOptions;
use links::Links;
use pieces::Batch;
use reader::Numbers;
use top_level::TopLevel;

/// Reads as much as it can. What it could not read is in [`Module::diagnostics`].
pub fn parse(text: SourceText) -> Module {
    Module::parse_with(text, &ParseOptions::default())
}

impl Module {
    /// Reads as much of the text as it can, as [`parse_partial`](crate::parse_partial) does.
    /// [`verify`](crate::verify) then reports its mistakes.
    pub fn parse_with(text: impl Into<SourceText>, options: &ParseOptions) -> Self {
        let hindsight = Hindsight { eras: options.era.map(Eras::only), ..Hindsight::default() };
        read(&text.into(), options, hindsight)
    }
}

fn read(text: &SourceText, options: &ParseOptions, mut hindsight: Hindsight) -> Module {
    // Each part of the hindsight changes at most once.
    loop {
        let before = hindsight.clone();
        let module = read_once(text, options, &mut hindsight).unwrap_or_else(|error| Module {
            diagnostics: vec![error],
            ..Module::with_context(Context::new(text.clone(), 0))
        });
        if hindsight == before {
            return module;
        }
    }
}

/// The module is of no use if this adds to the hindsight.
fn read_once(
    text: &SourceText,
    options: &ParseOptions,
    hindsight: &mut Hindsight,
) -> Result<Module> {
    let source = &**text;
    check_length(source.len() as u64)?;
    let (mut module, mut pieces, carried, batches) = cutting::read(text, hindsight)?;
    if pieces.has_cut_body && !std::mem::replace(&mut hindsight.is_uncut, true) {
        return Ok(module);
    }
    if let Some(kinds) = pieces.record_kinds.take() {
        hindsight.record_kinds = Some(kinds);
        return Ok(module);
    }
    // A constant's type is read before the elements that are written ahead of it.
    module.written_records.sort_by_key(|(span, _)| span.start);
    module.context.has_sob = module.context.has_entry("cir.sob");

    let workspaces = Pool::default();
    let read =
        |batches: &[Batch]| workspaces.with(|it| top_level::read(&module, &pieces, batches, it));
    let wholes: Vec<_> = batches.chunk_by(|_, next| next.continues).collect();
    let read_each = || wholes.into_par_iter().with_max_len(1).map(read).collect::<Vec<_>>();
    let (links, mut parts) = rayon::join(|| Links::of_batches(source, &batches), read_each);
    if parts.len() > 1 && parts.iter().any(|part| part.ran_out) {
        // Some op runs on into the next batch, which only a mistake or an unknown op can do.
        let batches = cutting::Cuts::new(source, hindsight).batches;
        parts = vec![read(&batches)];
    }
    drop(workspaces);
    let numbers = parts.iter().map(|part| part.numbers).fold(Numbers::default(), Numbers::merge);
    let mut votes = EraVotes::default();
    parts.iter().for_each(|part| votes.merge(&part.votes));
    module.context.era = era_of(&module, &votes, numbers, options.era.or(carried.era));
    // The generic form has the newest names, so only what it carries tells its era.
    let mut bodies = parts.iter().flat_map(|part| &part.bodies);
    if let Some(era) = carried.era.filter(|_| options.era.is_none())
        && bodies.all(|body| body.ops[body.root()].spelling == Spelling::Generic)
    {
        module.context.era = era;
    }
    module.context.spelt_in = votes.unanimous();
    hindsight.note_types(&parts, pieces.has_respelt_type, module.era());
    hindsight.note_numbers(numbers, options);
    parts.iter_mut().for_each(|part| show_forms(part, source, module.era()));
    assemble(&mut module, parts);
    if era_evidence::says_func_info(&module) {
        module.context.has_func_info = true;
        module.context.spelt_in = module.context.spelt_in.and(Eras::only(Era::Latest));
    }
    carried.place_aliases(&mut module);
    links.finish(&mut module, &pieces, &batches);
    if module.items().all(|item| !item.is_known())
        && module.diagnostics.iter().any(Diagnostic::is_error)
        && let Some(error) = foreign_text(source)
    {
        return Err(error);
    }
    Ok(module)
}

/// The era that a module is spelt in. Where its ops fit several, that is the `stated` one.
fn era_of(module: &Module, votes: &EraVotes, numbers: Numbers, stated: Option<Era>) -> Era {
    let newest = if module.context.has_sob { Era::Incubator } else { Era::Latest };
    let possible = [numbers.eras.and(Eras::until(newest)), Eras::until(newest)];
    let winner = votes.winner(possible[usize::from(possible[0] == Eras::NONE)]);
    stated.filter(|era| votes.of(*era) >= votes.of(winner)).unwrap_or(winner)
}

/// Has each syntax error in a known op say how that is written, now that the era is known.
fn show_forms(part: &mut TopLevel, source: &str, era: Era) {
    let ops: FxHashMap<_, _> = part.misspelt_ops.drain(..).collect();
    for error in part.diagnostics.iter_mut().filter(|it| it.code == Code::Syntax) {
        let op = ops.get(&error.primary.span);
        if let Some(form) = op.and_then(|op| dialect::how_written(&source[op.range()], era)) {
            let plain = error.clone();
            *error = if plain.help.is_some() { plain.note(form) } else { plain.with_help(form) };
        }
    }
}

/// Joins the batches and pairs each module's start with its end.
fn assemble(module: &mut Module, parts: Vec<TopLevel>) {
    let intact = parts.iter().all(|part| part.intact);
    let mut unbalanced = Vec::new();
    let mut open = Vec::new();
    let outer: FxHashSet<_> = parts.iter().flat_map(|part| &part.outer_values).copied().collect();
    module.entries.reserve(parts.iter().map(|part| part.entries.len()).sum());
    for part in parts {
        let (mut endings, mut bodies) = (part.endings.into_iter(), part.bodies.into_iter());
        for mut entry in part.entries {
            match entry {
                Entry::Item(_) => {
                    entry = Entry::Item(module.adopt(bodies.next().expect("one for each item")))
                }
                Entry::ModuleStart(_) => open.push(module.entries.len()),
                Entry::ModuleEnd { span, .. } => {
                    let ending = endings.next().expect("one for each end");
                    match open.pop().map(|start| &mut module.entries[start]) {
                        Some(Entry::ModuleStart(header))
                            if ending.generic == (header.form == ModuleForm::Generic) =>
                        {
                            header.attributes = header.attributes.or(ending.attributes);
                        }
                        start => {
                            unbalanced.push((span, "this `}` closes nothing"));
                            if start.is_none() {
                                continue;
                            }
                        }
                    }
                }
                _ => {}
            }
            module.entries.push(entry);
        }
        module.comments.extend(part.comments);
        module.diagnostics.extend(part.diagnostics);
        module.unread_symbols.extend(part.unread_symbols);
        let undefined = part.outer_uses.into_iter().filter(|(name, _)| !outer.contains(name));
        module.diagnostics.extend(undefined.map(|(_, error)| error));
    }
    for start in open {
        if let Entry::ModuleStart(header) = &module.entries[start] {
            unbalanced.push((header.span, "this module's `{` is never closed"));
        }
        let end = Span::new(module.source().len(), module.source().len());
        module.entries.push(Entry::ModuleEnd { span: end, location: Span::default() });
    }
    // Skipping a broken function may have skipped a brace as well.
    if let Some((span, message)) = unbalanced.first().filter(|_| intact) {
        module.diagnostics.push(Diagnostic::new(Code::Syntax, *span, *message));
    }
}
