//! Carries the input's locations into the LLVM dialect, as they were written.

use rustc_hash::FxHashSet;

use super::Env;
use super::debug::llvm_params;
use crate::ir::{Entry, Location, LocationRef, OpRef};
use crate::llvm::{self, Locations};
use crate::support::diag::Source;
use crate::support::limits::recurse;
use crate::text::location::{Frame, chain};
use crate::text::syntax::Place;

/// An op with no location takes its position in `source`.
pub fn carry_locations(env: &Env, lowered: &mut llvm::Module, source: Source) {
    let mut carrier = Carrier { source, defined: FxHashSet::default(), aliases: Vec::new() };
    let mut found = Locations::default();
    let functions = lowered.functions.iter().map(|it| &it.name);
    let others =
        lowered.globals.iter().map(|it| &it.name).chain(lowered.aliases.iter().map(|it| &it.name));
    for name in others.chain(functions) {
        if let Some(op) = env.symbols.get(&**name) {
            found.symbols.insert(name.clone(), carrier.of_op(*op));
        }
    }
    for function in &lowered.functions {
        let Some(body) = &function.body else { continue };
        let params = env.symbols.get(&*function.name).map(|op| llvm_params(env, *op, body));
        for param in params.into_iter().flatten() {
            let (location, at) = (env.context.location(param.location), param.value.span().start);
            for position in param.positions {
                found.params.insert((function.name.clone(), position), carrier.text(location, at));
            }
        }
        for inst in &body.insts {
            found.insts.entry(inst.origin).or_insert_with(|| match inst.origin.op(env.module) {
                Some(op) => carrier.of_op(op),
                None => carrier.position(0),
            });
        }
    }
    found.module = env.module.entries.iter().rev().find_map(|entry| match entry {
        Entry::ModuleEnd { location, .. } if !location.is_empty() => {
            Some(carrier.stated(env.context.location(Location(*location))))
        }
        _ => None,
    });
    lowered.locations = Some(Locations { aliases: carrier.aliases, ..found });
}

struct Carrier<'m> {
    source: Source<'m>,
    defined: FxHashSet<&'m str>,
    aliases: Vec<(String, String)>,
}

impl<'m> Carrier<'m> {
    fn of_op(&mut self, op: OpRef<'m>) -> String {
        self.text(op.location(), op.span().start)
    }

    fn text(&mut self, location: LocationRef<'m>, at: u32) -> String {
        if location.is_absent() { self.position(at) } else { self.stated(location) }
    }

    fn position(&self, at: u32) -> String {
        chain(&[Frame::in_input(&self.source, at).place()])
    }

    /// Also defines the aliases that the location needs.
    fn stated(&mut self, location: LocationRef<'m>) -> String {
        let text = location.text();
        if location.is_absent() || has_foreign_metadata(text) {
            return chain(&location.frames().iter().map(Frame::place).collect::<Vec<_>>());
        }
        let aliases = if text.contains('#') { Place::read(text).aliases() } else { Vec::new() };
        for name in aliases {
            if self.defined.insert(name) {
                let definition = recurse(|| self.stated(location.context.location_alias(name)));
                self.aliases.push((name.to_owned(), definition));
            }
        }
        text.to_owned()
    }
}

/// Whether a `fused<...>` holds more than a string. That may name the input's own attributes and
/// types, which the output does not have.
fn has_foreign_metadata(location: &str) -> bool {
    location.split("fused").skip(1).any(|rest| {
        rest.trim_start().strip_prefix('<').is_some_and(|it| !it.trim_start().starts_with('"'))
    })
}
