//! Carries the input's locations into the LLVM dialect, as they were written.

use rustc_hash::FxHashSet;

use super::Env;
use super::debug::llvm_params;
use crate::ir::{Entry, Location, LocationRef, OpRef};
use crate::llvm::{Alias, Carried, Function, Locations, Origin, SourceInfo};
use crate::support::diag::Source;
use crate::support::limits::recurse;
use crate::text::location::{Frame, chain};
use crate::text::syntax::Place;

pub struct Carrier<'m> {
    pub env: &'m Env<'m>,
    /// An op with no location takes its position here.
    pub source: &'m Source<'m>,
}

/// The aliases that some carried locations name.
#[derive(Default)]
pub struct Mentions<'m> {
    by_symbols: Vec<&'m str>,
    in_bodies: Vec<&'m str>,
}

impl<'m> Carrier<'m> {
    pub fn global(&self, item: OpRef<'m>, mentions: &mut Mentions<'m>) -> SourceInfo<'m> {
        let location = Some(self.of_op(item, &mut mentions.by_symbols));
        SourceInfo { location, ..SourceInfo::default() }
    }

    /// `item` is what defines the function, unless lowering has added it.
    pub fn function(
        &self,
        function: &Function,
        item: Option<OpRef<'m>>,
        mentions: &mut Mentions<'m>,
    ) -> SourceInfo<'m> {
        let mut info = item.map(|it| self.global(it, mentions)).unwrap_or_default();
        let (Some(body), named) = (&function.body, &mut mentions.in_bodies) else { return info };
        for param in item.into_iter().flat_map(|it| llvm_params(self.env, it, body)) {
            let (location, at) =
                (self.env.context.location(param.location), param.value.span().start);
            if !param.positions.is_empty() {
                info.params.resize(param.positions.start, None);
                info.params.resize(param.positions.end, Some(self.text(location, at, named)));
            }
        }
        let of_origin = |origin: Origin, named: &mut _| match origin.op(self.env.module) {
            Some(op) => self.of_op(op, named),
            None => self.position(0),
        };
        for run in body.insts.chunk_by(|a, b| a.origin == b.origin) {
            info.insts.extend(std::iter::repeat_n(of_origin(run[0].origin, named), run.len()));
        }
        info
    }

    /// The module's other locations, given what its globals and its functions have named.
    pub fn finish(
        &self,
        aliases: &[Alias],
        [globals, functions]: [Vec<&Mentions<'m>>; 2],
    ) -> Locations<'m> {
        let (env, mut by_aliases, mut by_module) = (self.env, Vec::new(), Vec::new());
        let of_alias = |it: &Alias| Some(self.of_op(*env.symbols.get(&*it.name)?, &mut by_aliases));
        let aliases = aliases.iter().map(of_alias).collect();
        let module = env.module.entries.iter().rev().find_map(|entry| match entry {
            Entry::ModuleEnd { location, .. } if !location.is_empty() => {
                Some(stated(env.context.location(Location(*location)), &mut by_module))
            }
            _ => None,
        });
        let named = (globals.iter().map(|it| &it.by_symbols).chain([&by_aliases]))
            .chain(functions.iter().map(|it| &it.by_symbols))
            .chain(functions.iter().map(|it| &it.in_bodies))
            .chain([&by_module]);
        let (mut defined, mut definitions) = (FxHashSet::default(), Vec::new());
        named.flatten().for_each(|name| self.define(name, &mut defined, &mut definitions));
        Locations { definitions, module, aliases }
    }

    /// Adds the definition of an alias, after those that it needs.
    fn define(
        &self,
        name: &'m str,
        defined: &mut FxHashSet<&'m str>,
        definitions: &mut Vec<(&'m str, Carried<'m>)>,
    ) {
        if defined.insert(name) {
            let mut inner = Vec::new();
            let text = stated(self.env.context.location_alias(name), &mut inner);
            inner.into_iter().for_each(|it| recurse(|| self.define(it, defined, definitions)));
            definitions.push((name, text));
        }
    }

    fn of_op(&self, op: OpRef<'m>, named: &mut Vec<&'m str>) -> Carried<'m> {
        self.text(op.location(), op.span().start, named)
    }

    fn text(&self, location: LocationRef<'m>, at: u32, named: &mut Vec<&'m str>) -> Carried<'m> {
        if location.is_absent() { self.position(at) } else { stated(location, named) }
    }

    fn position(&self, at: u32) -> Carried<'m> {
        chain(&[Frame::in_input(self.source, at).place()]).into()
    }
}

/// Adds the aliases that the text names to `named`.
fn stated<'m>(location: LocationRef<'m>, named: &mut Vec<&'m str>) -> Carried<'m> {
    let text = location.text();
    if location.is_absent() || cannot_be_copied(text) {
        return chain(&location.frames().iter().map(Frame::place).collect::<Vec<_>>()).into();
    }
    if text.contains('#') {
        named.extend(Place::read(text).aliases());
    }
    text.into()
}

/// Metadata may name the input's own attributes and types, which the output does not have. And MLIR
/// takes less as white space than circlet does.
fn cannot_be_copied(location: &str) -> bool {
    location.contains(['\x0b', '\x0c'])
        || location.contains('<')
            && Place::read(location).parts().any(Place::has_metadata_but_string)
}
