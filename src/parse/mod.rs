//! Text to IR. It consults the op table and has no case for any one op.
//!
//! The input is split into batches of top-level items. In parallel each is outlined; the distinct
//! slices of all batches are read once; then, in parallel again, each batch's ops are matched.

mod attrs;
mod constants;
mod finish;
mod matcher;
mod mistakes;
mod pieces;
mod reader;
mod records;
mod regions;
mod terms;
mod top_level;
mod types;
mod verbatim;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::diag::{Code, Diagnostic, check_length, foreign_text};
use crate::ir::{Entry, Module, ModuleForm};
use pieces::{LocationUse, Pieces};
use top_level::TopLevel;

/// Reads as much as it can. What it could not read is in [`Module::diagnostics`].
pub fn parse(source: &str) -> Module<'_> {
    let refused = |error| Module { diagnostics: vec![error], ..Module::new(source) };
    let (pieces, mut module) =
        match check_length(source.len() as u64).and_then(|()| Pieces::read(source)) {
            Ok(read) => read,
            Err(limit) => return refused(limit),
        };

    let read = |batches| top_level::read(&module, &pieces, batches);
    let mut parts: Vec<TopLevel> = pieces.batches.par_chunks(1).map(read).collect();
    if parts.len() > 1 && parts.iter().any(|part| part.cut_short) {
        // Some op runs on into the next batch, which only a mistake or an unknown op can do.
        parts = vec![read(&pieces.batches)];
    }
    assemble(&mut module, parts);
    link_locations(&mut module, &pieces);
    if module.items().all(|item| !item.is_known())
        && module.diagnostics.iter().any(Diagnostic::is_error)
        && let Some(error) = foreign_text(source)
    {
        return refused(error);
    }
    module
}

/// Joins the batches and pairs each module's start with its end.
fn assemble(module: &mut Module<'_>, parts: Vec<TopLevel>) {
    let intact = parts.iter().all(|part| part.intact);
    let mut unbalanced = Vec::new();
    let mut open = Vec::new();
    module.entries.reserve(parts.iter().map(|part| part.entries.len()).sum());
    for part in parts {
        let mut endings = part.endings.into_iter();
        for entry in part.entries {
            match entry {
                Entry::ModuleStart(_) => open.push(module.entries.len()),
                Entry::ModuleEnd { span, .. } => {
                    let ending = endings.next().expect("one for each end");
                    match open.pop().map(|start| &mut module.entries[start]) {
                        Some(Entry::ModuleStart(header))
                            if ending.generic == (header.form == ModuleForm::Generic) =>
                        {
                            header.attributes = header.attributes.or(ending.attributes);
                        }
                        _ => unbalanced.push((span, "this `}` closes nothing")),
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
    for start in open {
        if let Entry::ModuleStart(header) = &module.entries[start] {
            unbalanced.push((header.span, "this module's `{` is never closed"));
        }
    }
    // Skipping a broken function may have skipped a brace as well.
    if let Some((span, message)) = unbalanced.first().filter(|_| intact) {
        module.diagnostics.push(Diagnostic::new(Code::Syntax, *span, *message));
    }
}

/// An op may use a location alias that is defined later. Another alias may not, so none is cyclic.
fn link_locations(module: &mut Module<'_>, pieces: &Pieces) {
    let source = module.source;
    let mut aliases = FxHashMap::default();
    aliases.reserve(module.entries.len());
    for entry in &module.entries {
        if let Entry::LocationAlias { name, location } = *entry
            && let Some(first) = aliases.insert(&source[name.range()], location)
        {
            module.diagnostics.push(terms::redefined("alias", &source[name.range()], name, first));
        }
    }

    let is_broken = |used: &&LocationUse| match aliases.get(&source[used.span.range()]) {
        Some(definition) => used.in_alias && definition.end > used.span.start,
        None => true,
    };
    let lists = pieces.batches.par_iter().map(|batch| &batch.location_uses);
    let mut broken: Vec<_> = lists.flat_map_iter(|uses| uses.iter().filter(is_broken)).collect();
    broken.extend(pieces.location_uses.iter().filter(is_broken));

    // An alias whose definition could not be read has been reported there.
    let unread = module.unread_symbols.iter().map(|name| &module.context[*name]);
    let unread: FxHashSet<String> = unread.map(str::to_owned).collect();
    let mut reported = FxHashSet::default();
    for used in broken {
        let name = &source[used.span.range()];
        if !unread.contains(name) && reported.insert(name) {
            let error = terms::undefined_alias(module, name, used.span, reported.len());
            module.diagnostics.push(error);
        }
    }
    module.location_aliases = aliases;
}
