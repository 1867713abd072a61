//! Text to IR. It consults the op table and has no case for any one op.
//!
//! The input is split into batches of top-level items. In parallel each is cut; the distinct
//! slices of all batches are read once; then, in parallel again, each batch's ops are matched.

mod attrs;
mod constants;
mod cutting;
mod finish;
mod links;
mod malformed;
mod matcher;
mod mistakes;
mod pieces;
mod properties;
mod reader;
mod records;
mod regions;
mod terms;
mod top_level;
mod types;
mod verbatim;

use rayon::prelude::*;

use crate::ir::{Context, Entry, Era, EraVotes, Eras, Module, ModuleForm, SourceText};
use crate::support::diag::{Code, Diagnostic, Span, check_length, foreign_text};
use links::Links;
use top_level::TopLevel;

/// Reads as much as it can. What it could not read is in [`Module::diagnostics`].
pub fn parse(text: SourceText) -> Module {
    let source = &*text;
    let refused = |error| Module {
        diagnostics: vec![error],
        ..Module::with_context(Context::new(text.clone(), 0))
    };
    let (mut module, pieces, batches) =
        match check_length(source.len() as u64).and_then(|()| cutting::read(&text)) {
            Ok(read) => read,
            Err(limit) => return refused(limit),
        };
    // A constant's type is read before the elements that are written ahead of it.
    module.written_records.sort_by_key(|(span, _)| span.start);
    module.context.has_sob = module.context.has_entry("cir.sob");

    let read = |batches| top_level::read(&module, &pieces, batches);
    let wholes: Vec<_> = batches.chunk_by(|_, next| next.continues).collect();
    let read_each = || wholes.into_par_iter().with_max_len(1).map(read).collect::<Vec<_>>();
    let (links, mut parts) = rayon::join(|| Links::of_batches(source, &batches), read_each);
    if parts.len() > 1 && parts.iter().any(|part| part.cut_short) {
        // Some op runs on into the next batch, which only a mistake or an unknown op can do.
        parts = vec![top_level::read(&module, &pieces, &cutting::cut_all(source).0)];
    }
    assemble(&mut module, parts);
    links.finish(&mut module, &pieces, &batches);
    if module.items().all(|item| !item.is_known())
        && module.diagnostics.iter().any(Diagnostic::is_error)
        && let Some(error) = foreign_text(source)
    {
        return refused(error);
    }
    module
}

/// Joins the batches and pairs each module's start with its end.
fn assemble(module: &mut Module, parts: Vec<TopLevel>) {
    let intact = parts.iter().all(|part| part.intact);
    let mut unbalanced = Vec::new();
    let (mut open, mut votes) = (Vec::new(), EraVotes::default());
    module.entries.reserve(parts.iter().map(|part| part.entries.len()).sum());
    for part in parts {
        let (mut endings, mut bodies) = (part.endings.into_iter(), part.bodies.into_iter());
        votes.merge(&part.votes);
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
    }
    let newest = if module.context.has_sob { Era::Incubator } else { Era::Latest };
    module.context.era = votes.winner(Eras::until(newest));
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
