//! Carries the input's locations into the LLVM dialect, as they were written.

use rustc_hash::FxHashSet;

use super::Env;
use super::debug::llvm_params;
use crate::ir::{Entry, Quoted};
use crate::llvm::{self, Locations, Origin};
use crate::support::diag::{Source, Span};
use crate::support::limits::recurse;
use crate::text::syntax::{Frame, Location, frames};

/// An op with no location takes its position in `source`.
pub fn carry_locations(env: &Env, lowered: &mut llvm::Module, source: Source) {
    let mut carrier = Carrier { env, source, defined: FxHashSet::default(), aliases: Vec::new() };
    let mut found = Locations::default();
    let functions = lowered.functions.iter().map(|it| &it.name);
    let others =
        lowered.globals.iter().map(|it| &it.name).chain(lowered.aliases.iter().map(|it| &it.name));
    for name in others.chain(functions) {
        if let Some(op) = env.symbols.get(&**name) {
            found.symbols.insert(name.clone(), carrier.text(Origin::of(*op)));
        }
    }
    for function in &lowered.functions {
        let Some(body) = &function.body else { continue };
        let params = env.symbols.get(&*function.name).map(|op| llvm_params(env, *op, body));
        for param in params.into_iter().flatten() {
            let origin = Origin { at: param.value.span().start, location: param.location };
            for position in param.positions {
                found.params.insert((function.name.clone(), position), carrier.text(origin));
            }
        }
        for inst in &body.insts {
            found.insts.entry(inst.origin).or_insert_with(|| carrier.text(inst.origin));
        }
    }
    found.module = env.module.entries.iter().rev().find_map(|entry| match entry {
        Entry::ModuleEnd { location, .. } if !location.is_empty() => {
            Some(carrier.written(*location))
        }
        _ => None,
    });
    lowered.locations = Some(Locations { aliases: carrier.aliases, ..found });
}

struct Carrier<'m> {
    env: &'m Env<'m>,
    source: Source<'m>,
    defined: FxHashSet<&'m str>,
    aliases: Vec<(String, String)>,
}

impl<'m> Carrier<'m> {
    fn text(&mut self, origin: Origin) -> String {
        if !origin.location.is_empty() {
            return self.written(origin.location);
        }
        let at = self.source.position(origin.at);
        format!("loc({}:{}:{})", Quoted(self.source.name().as_bytes()), at.line, at.column)
    }

    /// Also defines the aliases that the location needs.
    fn written(&mut self, location: Span) -> String {
        let text = self.env.module.text(location);
        if has_foreign_metadata(text) {
            return chain(&frames(self.env.module, location));
        }
        if text.contains('#') {
            self.define_aliases(Location::read(text));
        }
        text.to_owned()
    }

    fn define_aliases(&mut self, location: Location<'m>) {
        recurse(|| match location {
            Location::Alias(name) if self.defined.insert(name) => {
                let span = self.env.module.context.location_aliases.get(name);
                let text = span.map_or_else(|| chain(&[]), |span| self.written(span));
                self.aliases.push((name.to_owned(), text));
            }
            Location::Named(_, Some(inner)) => self.define_aliases(*inner),
            Location::CallSite(both) => both.into_iter().for_each(|it| self.define_aliases(it)),
            Location::Fused(parts) => parts.into_iter().for_each(|it| self.define_aliases(it)),
            _ => {}
        });
    }
}

/// Whether a `fused<...>` holds more than a string. That may name the input's own attributes and
/// types, which the output does not have.
fn has_foreign_metadata(location: &str) -> bool {
    location.split("fused").skip(1).any(|rest| {
        rest.trim_start().strip_prefix('<').is_some_and(|it| !it.trim_start().starts_with('"'))
    })
}

fn chain(frames: &[Frame]) -> String {
    let place = |it: &Frame| format!("{}:{}:{}", Quoted(it.file.as_bytes()), it.line, it.column);
    let Some((outermost, inner)) = frames.split_last() else { return "loc(unknown)".to_owned() };
    let open: String = inner.iter().map(|frame| format!("callsite({} at ", place(frame))).collect();
    format!("loc({open}{}{})", place(outermost), ")".repeat(inner.len()))
}
