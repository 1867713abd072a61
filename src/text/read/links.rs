//! Checks that each location alias is defined once, and that no use of any alias was left open.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::pieces::{Batch, LocationUse, Pieces};
use super::standard::{type_called, usual_definition};
use super::terms::redefined;
use crate::ir::{Entry, LocationAliases, Module, Quoted};
use crate::support::diag::{Code, Diagnostic, MOST_SUGGESTIONS, Span};
use crate::text::syntax::{aliases_in, definitions_in, spacing};

pub struct Links<'s> {
    source: &'s str,
    aliases: LocationAliases,
    redefinitions: Vec<Diagnostic>,
    /// The aliases that a definition used before they were defined, unless a slice defines them.
    early: Vec<Span>,
}

impl<'s> Links<'s> {
    /// Starts with the definitions that the cutter took, which need not wait for the ops.
    pub fn of_batches(source: &'s str, batches: &[Batch]) -> Self {
        let aliases = LocationAliases::new(source);
        let mut links = Self { source, aliases, redefinitions: Vec::new(), early: Vec::new() };
        for lines in batches.iter().flat_map(Batch::location_lines) {
            for (name, location) in definitions_in(source, lines) {
                let is_early = |used: &Span| links.aliases.get(&source[used.range()]).is_none();
                links.early.extend(aliases_in(source, location).filter(is_early));
                links.define(name, location);
            }
        }
        links
    }

    fn define(&mut self, name: Span, location: Span) {
        let text = &self.source[name.range()];
        if let Some(other) = self.aliases.insert(text, location) {
            // Those that the cutter took were defined first, wherever they stand.
            let its_name = || {
                Span::new(0, text.len()).shifted(other.start - (text.len() + " = ".len()) as u32)
            };
            let (again, first) =
                if other.start < name.start { (name, other) } else { (its_name(), location) };
            self.redefinitions.push(redefined("alias", text, again, first));
        }
    }

    /// An op may use a location alias that is defined later. Another alias may not, so none is cyclic.
    pub fn finish(mut self, module: &mut Module, pieces: &Pieces, batches: &[Batch]) {
        for entry in &module.entries {
            if let Entry::LocationAlias { name, location } = *entry {
                self.define(name, location);
            }
        }
        let Self { source, aliases, redefinitions, early } = self;
        module.diagnostics.extend(redefinitions);

        let is_broken = |used: &LocationUse| {
            let definition = aliases.get(&source[used.span.range()]);
            definition.is_none_or(|it| used.in_alias && it.end > used.span.start)
        };
        let early = early.into_iter().map(|span| LocationUse { span, in_alias: true });
        let mut broken: Vec<_> =
            early.chain(pieces.location_uses.iter().copied()).filter(is_broken).collect();
        broken.par_extend(batches.par_iter().flat_map_iter(|batch| {
            let uses = batch.locations().flat_map(|location| aliases_in(source, location));
            uses.map(|span| LocationUse { span, in_alias: false }).filter(is_broken)
        }));
        broken.sort_by_key(|used| used.span.start);

        // An alias whose definition could not be read has been reported there.
        let unread = module.unread_symbols.iter().map(|name| &module.context[*name]);
        let unread: FxHashSet<String> = unread.map(str::to_owned).collect();
        let mut reported = FxHashSet::default();
        for LocationUse { span, .. } in broken {
            let name = &source[span.range()];
            if !unread.contains(name) && reported.insert(name) {
                let error = undefined_alias(module, name, span, reported.len());
                module.diagnostics.push(error);
            }
        }
        module.context.location_aliases = aliases;
    }
}

/// `so_far` counts such errors.
fn undefined_alias(module: &Module, name: &str, span: Span, so_far: usize) -> Diagnostic {
    let error = Diagnostic::new(Code::UndefinedAlias, span, format!("undefined alias `{name}`"));
    if so_far > MOST_SUGGESTIONS {
        return error;
    }
    let mut aliases = Vec::new();
    for entry in &module.entries {
        let named = |name| (module.text(name), name);
        match *entry {
            Entry::Alias { name, span, .. } => aliases.push((&module.context[name], span)),
            Entry::LocationAlias { name, .. } => aliases.push(named(name)),
            Entry::LocationLines(lines) => {
                aliases.extend(definitions_in(module.source(), lines).map(|it| named(it.0)))
            }
            _ => {}
        }
    }
    let known = aliases.iter().map(|(name, _)| *name);
    match aliases.iter().copied().find(|(other, _)| *other == name) {
        Some((_, later)) => {
            let error = error
                .here("not defined yet")
                .label(Span { end: later.start + name.len() as u32, ..later }, "defined here");
            match self_reference(module, name, span) {
                Some(ty) => error
                    .with_help(format!("inside a record body, write `{ty}`"))
                    .with_fix(span, ty),
                None => error.with_help("define an alias before its first use"),
            }
        }
        None if let Some(value) = usual_definition(name) => {
            let source = module.source();
            let mark = source.len() - source.trim_start_matches('\u{feff}').len();
            let top = spacing::gap_end(source.as_bytes(), mark);
            let line_break = if source.contains("\r\n") { "\r\n" } else { "\n" };
            error
                .with_help(format!("define it at the top of the file: `{name} = {value}`"))
                .with_fix(Span::new(top, top), format!("{name} = {value}{line_break}"))
        }
        None if let Some(ty) = name.strip_prefix('!').and_then(type_called) => {
            error.meaning(name, ty)
        }
        None => error
            .with_help(format!("define it before its first use, with `{name} = ...`"))
            .suggest(name, known.filter(|other| other[..1] == name[..1])),
    }
}

/// What to write for a record's alias that is used, before its definition, in a record's body.
fn self_reference(module: &Module, alias: &str, used: Span) -> Option<String> {
    let context = &module.context;
    module.written_records.iter().find(|(body, _)| body.contains(used))?;
    let ty = module.entries.iter().find_map(|entry| match entry {
        Entry::Alias { name, value, .. } if context[*name] == *alias => {
            context.meaning(*value).ty()
        }
        _ => None,
    });
    let name = context[context.types.as_record(ty?)?].name?;
    Some(format!("!cir.self<{}>", Quoted(context[name].as_bytes())))
}
