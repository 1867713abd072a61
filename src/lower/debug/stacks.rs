//! Each op's call stack, from its location or else its position in the input.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::homes::Homes;
use crate::ir::{ItemId, LocationRef, OpRef, Opcode};
use crate::lower::Env;
use crate::lower::helped::Helped;
use crate::support::diag::{Position, Source};

/// A position in a source file. An op with no location has one too, which then takes no allocation.
#[derive(PartialEq, Eq, Hash)]
pub struct Frame<'m> {
    pub file: Cow<'m, str>,
    pub line: u32,
    pub column: u32,
    /// The name that wraps it, as in `"f"("a.c":1:2)`.
    pub name: Option<Box<str>>,
}

impl<'m> Frame<'m> {
    fn all_of(location: LocationRef<'_>) -> impl Iterator<Item = Self> {
        let frames = if location.is_absent() { Vec::new() } else { location.frames() };
        frames.into_iter().map(|it| Self {
            file: it.file.into(),
            line: it.line,
            column: it.column,
            name: it.name.map(Into::into),
        })
    }

    fn in_input(source: &Source<'m>, op: OpRef<'_>) -> Self {
        let Position { line, column } = source.position(op.span().start);
        Self { file: source.name().into(), line: line as u32, column: column as u32, name: None }
    }
}

/// A function or global.
pub struct Item<'m> {
    pub op: OpRef<'m>,
    frames: Vec<Frame<'m>>,
    /// By op, its frames from the innermost. None if the location is unknown, but never the item's.
    stacks: Vec<Range<u32>>,
    pub homes: Homes<'m>,
}

impl<'m> Item<'m> {
    fn new(op: OpRef<'m>, source: &Source<'m>) -> Self {
        let (count, mut read) = (op.body.ops.len(), FxHashMap::default());
        let (mut frames, mut stacks) = (Vec::with_capacity(count), vec![0..0; count]);
        // Where the front end placed the function, `loc(unknown)` means code of no line.
        let mut is_placed = false;
        for inner in [op].into_iter().chain(op.scan_item()) {
            let (location, start) = (inner.location(), frames.len() as u32);
            let mut stack = start..start;
            if !location.is_absent() {
                let add = || {
                    frames.extend(Frame::all_of(location));
                    start..frames.len() as u32
                };
                stack = read.entry(location.text()).or_insert_with(add).clone();
            }
            is_placed |= inner.id == op.id && !stack.is_empty();
            let has_no_line = is_placed && !location.is_absent() || inner.is_on_no_line();
            if stack.is_empty() && !has_no_line {
                frames.push(Frame::in_input(source, inner));
                stack = start..start + 1;
            }
            stacks[inner.id.index()] = stack;
        }
        let item = Self { op, frames, stacks, homes: Homes::default() };
        Self { homes: Homes::new(op, |alloca| item.stack(alloca).len() > 1), ..item }
    }

    pub fn name(&self) -> &'m str {
        self.op.symbol_name().unwrap_or_default()
    }

    pub fn stack(&self, op: OpRef) -> &[Frame<'m>] {
        let Range { start, end } = self.stacks[op.id.index()];
        &self.frames[start as usize..end as usize]
    }

    pub fn has_inlined_ops(&self) -> bool {
        self.stacks.iter().any(|stack| stack.len() > 1)
    }

    /// Where it is declared.
    pub fn frame(&self) -> &Frame<'m> {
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
    pub(super) fn frame_of(&self, item: OpRef<'_>) -> Frame<'m> {
        Frame::all_of(item.location()).next().unwrap_or_else(|| Frame::in_input(self.source, item))
    }

    /// The unit's source file, and the directory that relative names start from. Clang names the
    /// module by its file's absolute path, and locations by the path that it was given.
    pub(super) fn unit_file(&self) -> (Cow<'m, str>, &'m str) {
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
        own.unwrap_or_else(|| (first().unwrap_or_else(|| self.source.name().into()), ""))
    }
}

fn is_definition(op: &OpRef<'_>) -> bool {
    op.is(Opcode::Func) && !op.region("body").is_empty()
}
