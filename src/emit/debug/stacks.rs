//! Each op's call stack, and the function that each frame of it belongs to.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::params::Homes;
use crate::diag::Source;
use crate::emit::Env;
use crate::ir::OpRef;
use crate::syntax::{Frame, frames};

/// A function or global.
pub struct Item<'m> {
    pub op: OpRef<'m>,
    /// By op, innermost frame first. Empty if the location is unknown, but never the item's own.
    stacks: Vec<Arc<[Frame]>>,
    homes: OnceLock<Homes<'m>>,
}

impl<'m> Item<'m> {
    fn new(env: &Env<'m>, op: OpRef<'m>, file_name: &str, source: &Source) -> Self {
        let mut read = FxHashMap::default();
        let mut written = |op: OpRef| -> Arc<[Frame]> {
            let entry = read.entry(env.module.text(op.data.location));
            Arc::clone(entry.or_insert_with(|| frames(env.module, op.data.location).into()))
        };
        // Where the front end placed the function, `loc(unknown)` means code of no line.
        let placed = !written(op).is_empty();
        let stacks = op.walk().map(|op| match written(op) {
            stack if !stack.is_empty() || (placed && !op.data.location.is_empty()) => stack,
            _ => {
                let at = source.position(op.span().start);
                let (line, column) = (at.line as u32, at.column as u32);
                [Frame { file: file_name.to_owned(), line, column, name: None }].into()
            }
        });
        Self { op, stacks: stacks.collect(), homes: OnceLock::new() }
    }

    pub fn name(&self) -> &'m str {
        self.op.symbol_name().unwrap_or_default()
    }

    pub fn stack(&self, op: OpRef) -> &[Frame] {
        &self.stacks[op.id.index()]
    }

    /// Where it is declared.
    pub fn frame(&self) -> &Frame {
        &self.stack(self.op)[0]
    }

    pub fn is_definition(&self) -> bool {
        self.op.is("cir.func") && !self.op.region("body").is_empty()
    }

    pub fn homes(&self) -> &Homes<'m> {
        self.homes.get_or_init(|| Homes::new(self))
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

/// The function that an inlined frame is in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner<'m> {
    Item(&'m Item<'m>),
    /// One that the module no longer holds, with the name that the location gives it.
    Absent {
        name: Option<&'m str>,
        file: &'m str,
    },
}

pub struct Stacks<'m> {
    env: &'m Env<'m>,
    file_name: &'m str,
    items: Vec<Item<'m>>,
    by_name: FxHashMap<&'m str, usize>,
    owners: OnceLock<Owners>,
}

/// The outermost frames of each function's ops. Functions are named by their positions in `items`.
#[derive(Default)]
struct Owners {
    /// The instances of a template share their frames, but not the offsets of their ops, which a
    /// copy of an op keeps.
    by_frame: FxHashMap<Frame, (usize, FxHashMap<u32, usize>)>,
    /// By file and first line: the last line, and the function.
    by_lines: BTreeMap<(String, u32), (u32, usize)>,
}

impl<'m> Stacks<'m> {
    pub fn new(env: &'m Env<'m>, file_name: &'m str) -> Self {
        let source = Source::new(file_name, env.module.source);
        let ops: Vec<_> = env.module.items().collect();
        let items: Vec<_> =
            ops.into_par_iter().map(|op| Item::new(env, op, file_name, &source)).collect();
        let by_name = items.iter().enumerate().map(|(at, item)| (item.name(), at)).collect();
        Self { env, file_name, items, by_name, owners: OnceLock::new() }
    }

    pub fn item(&self, symbol: &str) -> Option<&Item<'m>> {
        self.by_name.get(symbol).map(|at| &self.items[*at])
    }

    /// The item whose text holds this offset.
    pub fn item_around(&self, offset: u32) -> Option<&Item<'m>> {
        let item =
            self.items.get(self.items.partition_point(|it| it.op.data.span.end <= offset))?;
        (item.op.data.span.start <= offset).then_some(item)
    }

    /// The unit's source file, and the directory that relative names start from. Clang names the
    /// module by its file's absolute path, and locations by the path that it was given.
    pub fn unit_file(&self) -> (&str, &str) {
        let definitions = self.items.iter().filter(|item| item.is_definition());
        let mut files = definitions.map(|item| &*item.frame().file);
        let first = files.clone().next().unwrap_or(self.file_name);
        let path = self.env.module.name().unwrap_or_default();
        let own = files.find_map(|file| match path.strip_suffix(file)? {
            "" => Some((file, "")),
            directory => Some((file, directory.strip_suffix('/')?)),
        });
        own.unwrap_or((first, ""))
    }

    /// The function whose own code is at this frame of an inlined op.
    pub fn owner(&'m self, op: OpRef, frame: &'m Frame) -> Owner<'m> {
        let owners = self.owners.get_or_init(|| self.find_owners());
        let exact = owners
            .by_frame
            .get(frame)
            .map(|(first, others)| others.get(&op.span().start).unwrap_or(first));
        let named = || {
            self.by_name.get(frame.name.as_deref()?).filter(|at| self.items[**at].is_definition())
        };
        let around = || {
            let before = owners.by_lines.range(..=(frame.file.clone(), frame.line)).next_back();
            let ((file, _), (last, item)) = before.filter(|_| frame.name.is_none())?;
            (*file == frame.file && frame.line <= *last).then_some(item)
        };
        match exact.or_else(named).or_else(around) {
            Some(item) => Owner::Item(&self.items[*item]),
            None => Owner::Absent { name: frame.name.as_deref(), file: &frame.file },
        }
    }

    fn find_owners(&self) -> Owners {
        let mut owners = Owners::default();
        for (at, item) in self.items.iter().enumerate().filter(|it| it.1.is_definition()) {
            let start = item.frame();
            let mut last = start.line;
            for (op, frame) in item.op.walk().filter_map(|op| Some((op, item.stack(op).last()?))) {
                match owners.by_frame.get_mut(frame) {
                    Some((first, others)) if *first != at => {
                        _ = others.entry(op.span().start).or_insert(at)
                    }
                    Some(_) => {}
                    None => _ = owners.by_frame.insert(frame.clone(), (at, FxHashMap::default())),
                }
                if frame.file == start.file {
                    last = last.max(frame.line);
                }
            }
            owners.by_lines.entry((start.file.clone(), start.line)).or_insert((last, at));
        }
        owners
    }
}
