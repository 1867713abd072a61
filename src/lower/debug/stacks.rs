//! Each op's call stack, from its location or else its position in the input.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::homes::Homes;
use crate::ir::{ItemId, OpRef, Opcode};
use crate::lower::Env;
use crate::lower::helped::Helped;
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
}

impl PartialEq for Item<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.op == other.op
    }
}

impl Eq for Item<'_> {}

impl Hash for Item<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.op.hash(state);
    }
}

/// Reads the locations of an item when they are needed. Only inlined code needs those of all at once.
pub struct Stacks<'m> {
    pub(super) env: &'m Env<'m>,
    source: &'m Source<'m>,
    /// By the item's id. Only function definitions are kept.
    kept: Helped<Option<Arc<Item<'m>>>>,
}

impl<'m> Stacks<'m> {
    /// An op with no location takes its position in `source`.
    pub fn new(env: &'m Env<'m>, source: &'m Source<'m>) -> Self {
        Self { env, source, kept: Helped::new(env.module.bodies.len()) }
    }

    pub(super) fn item(&self, op: OpRef<'m>) -> Arc<Item<'m>> {
        let kept = self.kept.get(op.item_id().index()).cloned().flatten();
        kept.unwrap_or_else(|| Arc::new(Item::new(op, self.source)))
    }

    /// Every function that the module defines, in order.
    pub(super) fn definitions(&self) -> impl Iterator<Item = &Item<'m>> {
        let all = self.kept.all(|index| {
            let op = self.env.module.item(ItemId::from_index(index)).filter(is_definition)?;
            Some(Arc::new(Item::new(op, self.source)))
        });
        self.env.items.iter().filter_map(move |op| all[op.item_id().index()].as_deref())
    }

    /// Where a function or global is declared.
    pub(super) fn frame_of(&self, item: OpRef<'_>) -> Frame {
        let stated = item.location().frames().into_iter().next();
        stated.unwrap_or_else(|| Frame::in_input(self.source, item.span().start))
    }

    /// The unit's source file, and the directory that relative names start from. Clang names the
    /// module by its file's absolute path, and locations by the path that it was given.
    pub(super) fn unit_file(&self) -> (String, &'m str) {
        let file = |op: OpRef<'m>| is_definition(&op).then(|| self.frame_of(op).file);
        let own = self.env.module.name().and_then(|path| {
            self.env.items.par_iter().copied().filter_map(file).find_map_first(|file| {
                match path.strip_suffix(&*file)? {
                    "" => Some((file, "")),
                    directory => Some((file, directory.strip_suffix('/')?)),
                }
            })
        });
        let first = || self.env.items.iter().copied().find_map(file);
        own.unwrap_or_else(|| (first().unwrap_or_else(|| self.source.name().to_owned()), ""))
    }
}

fn is_definition(op: &OpRef<'_>) -> bool {
    op.is(Opcode::Func) && !op.region("body").is_empty()
}
