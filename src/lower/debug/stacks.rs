//! Each op's call stack, from its location or else its position in the input.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::homes::Homes;
use crate::ir::{OpRef, Opcode};
use crate::lower::Env;
use crate::support::diag::Source;
use crate::text::location::Frame;

/// A function or global.
pub struct Item<'m> {
    pub op: OpRef<'m>,
    /// By op, innermost frame first. Empty if the location is unknown, but never the item's own.
    stacks: Vec<Arc<[Frame]>>,
    pub homes: Homes<'m>,
}

impl<'m> Item<'m> {
    fn new(op: OpRef<'m>, source: &Source) -> Self {
        let mut read = FxHashMap::default();
        let mut written = |op: OpRef<'m>| -> Arc<[Frame]> {
            let entry = read.entry(op.location().text());
            Arc::clone(entry.or_insert_with(|| op.location().frames().into()))
        };
        // Where the front end placed the function, `loc(unknown)` means code of no line.
        let placed = !written(op).is_empty();
        let stacks = op.walk().map(|op| match written(op) {
            stack if !stack.is_empty() || placed && !op.location().is_absent() => stack,
            stack if op.is_on_no_line() => stack,
            _ => [Frame::in_input(source, op.span().start)].into(),
        });
        let item = Self { op, stacks: stacks.collect(), homes: Homes::default() };
        Self { homes: Homes::new(op, |alloca| item.stack(alloca).len() > 1), ..item }
    }

    pub fn name(&self) -> &'m str {
        self.op.symbol_name().unwrap_or_default()
    }

    pub fn stack(&self, op: OpRef) -> &[Frame] {
        &self.stacks[op.position()]
    }

    pub fn has_inlined_ops(&self) -> bool {
        self.stacks.iter().any(|stack| stack.len() > 1)
    }

    /// Where it is declared.
    pub fn frame(&self) -> &Frame {
        &self.stack(self.op)[0]
    }

    pub fn is_definition(&self) -> bool {
        self.op.is(Opcode::Func) && !self.op.region("body").is_empty()
    }
}

impl PartialEq for Item<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Item<'_> {}

impl Hash for Item<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

pub struct Stacks<'m> {
    env: &'m Env<'m>,
    file_name: &'m str,
    items: Vec<Item<'m>>,
    by_name: FxHashMap<&'m str, usize>,
}

impl<'m> Stacks<'m> {
    pub fn new(env: &'m Env<'m>, source: &Source<'m>) -> Self {
        let ops: Vec<_> = env.module.items().collect();
        let items: Vec<_> = ops.into_par_iter().map(|op| Item::new(op, source)).collect();
        let by_name = items.iter().enumerate().map(|(at, item)| (item.name(), at)).collect();
        Self { env, file_name: source.name(), items, by_name }
    }

    pub fn item(&self, symbol: &str) -> Option<&Item<'m>> {
        self.by_name.get(symbol).map(|at| &self.items[*at])
    }

    pub fn definitions(&self) -> impl Iterator<Item = &Item<'m>> + Clone {
        self.items.iter().filter(|item| item.is_definition())
    }

    /// The item that an op is part of.
    pub fn item_around(&self, op: OpRef) -> Option<&Item<'m>> {
        self.item(op.item().symbol_name()?)
    }

    /// The unit's source file, and the directory that relative names start from. Clang names the
    /// module by its file's absolute path, and locations by the path that it was given.
    pub fn unit_file(&self) -> (&str, &str) {
        let mut files = self.definitions().map(|item| &*item.frame().file);
        let first = files.clone().next().unwrap_or(self.file_name);
        let path = self.env.module.name().unwrap_or_default();
        let own = files.find_map(|file| match path.strip_suffix(file)? {
            "" => Some((file, "")),
            directory => Some((file, directory.strip_suffix('/')?)),
        });
        own.unwrap_or((first, ""))
    }
}
