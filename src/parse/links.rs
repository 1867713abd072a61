//! Checks that each location alias is defined once, and that no use of any alias was left open.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::pieces::{Batch, Pieces};
use super::terms::redefined;
use crate::diag::{Code, Diagnostic, Span};
use crate::ir::{Entry, LocationAliases, Module};
use crate::syntax::{aliases_in, definitions_in};

/// An op may use a location alias that is defined later. Another alias may not, so none is cyclic.
pub fn link_aliases(module: &mut Module<'_>, pieces: &Pieces, batches: &[Batch]) {
    let source = module.source;
    let mut aliases = LocationAliases::new(source);
    let mut broken = Vec::new();
    for entry in &module.entries {
        for (name, location) in locations_defined(source, entry) {
            if let Entry::LocationLines(_) = entry {
                let is_unknown = |used: &Span| aliases.get(&source[used.range()]).is_none();
                broken.extend(aliases_in(source, location).filter(is_unknown));
            }
            if let Some(first) = aliases.insert(&source[name.range()], location) {
                module.diagnostics.push(redefined("alias", &source[name.range()], name, first));
            }
        }
    }

    let is_broken = |span: Span, in_alias| {
        aliases.get(&source[span.range()]).is_none_or(|it| in_alias && it.end > span.start)
    };
    broken.par_extend(batches.par_iter().flat_map_iter(|batch| {
        let uses = batch.locations().flat_map(|location| aliases_in(source, location));
        uses.filter(|used| is_broken(*used, false))
    }));
    let in_slices = pieces.location_uses.iter();
    broken.extend(in_slices.filter(|it| is_broken(it.span, it.in_alias)).map(|it| it.span));
    broken.sort_by_key(|used| used.start);

    // An alias whose definition could not be read has been reported there.
    let unread = module.unread_symbols.iter().map(|name| &module.context[*name]);
    let unread: FxHashSet<String> = unread.map(str::to_owned).collect();
    let mut reported = FxHashSet::default();
    for used in broken {
        let name = &source[used.range()];
        if !unread.contains(name) && reported.insert(name) {
            let error = undefined_alias(module, name, used, reported.len());
            module.diagnostics.push(error);
        }
    }
    module.location_aliases = aliases;
}

/// The name and the location of each.
fn locations_defined(source: &str, entry: &Entry) -> impl Iterator<Item = (Span, Span)> {
    let (one, lines) = match *entry {
        Entry::LocationAlias { name, location } => (Some((name, location)), Span::default()),
        Entry::LocationLines(lines) => (None, lines),
        _ => (None, Span::default()),
    };
    one.into_iter().chain(definitions_in(source, lines))
}

/// `so_far` counts such errors: past a screenful, looking for the intended name is wasted time.
fn undefined_alias(module: &Module<'_>, name: &str, span: Span, so_far: usize) -> Diagnostic {
    let error = Diagnostic::new(Code::UndefinedAlias, span, format!("undefined alias `{name}`"));
    if so_far > 100 {
        return error;
    }
    let others = module.entries.iter().filter_map(|entry| match *entry {
        Entry::Alias { name, span, .. } => Some((&module.context[name], span)),
        _ => None,
    });
    let locations = module.entries.iter().flat_map(|entry| locations_defined(module.source, entry));
    let aliases: Vec<_> =
        others.chain(locations.map(|(name, _)| (module.text(name), name))).collect();
    let known = aliases.iter().map(|(name, _)| *name);
    match aliases.iter().copied().find(|(other, _)| *other == name) {
        Some((_, later)) => error
            .here("not defined yet")
            .label(Span { end: later.start + name.len() as u32, ..later }, "defined here")
            .with_help(if name.starts_with('!') {
                "define an alias before its first use; inside a record body, \
                 `!cir.self<\"name\">` reaches a record that is defined anywhere"
            } else {
                "define an alias before its first use"
            }),
        None => error.suggest(name, known.filter(|other| other[..1] == name[..1])),
    }
}
