//! Which function an inlined frame is in. A frame is only a position, but an inliner leaves its
//! callees in the module, so their own ops tell.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::stacks::{Frame, Item};
use crate::dialect::key;
use crate::ir::OpRef;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner<'m> {
    Item(&'m Item<'m>),
    /// A function that the module no longer holds, with the name that the location gives it.
    Absent {
        name: Option<&'m str>,
        file: &'m str,
    },
}

/// The functions, by the outermost frames of their ops.
pub struct Owners<'m> {
    by_name: FxHashMap<&'m str, &'m Item<'m>>,
    by_frame: FxHashMap<&'m Frame<'m>, &'m Item<'m>>,
    /// The instances of a template share their frames, but differ in types and callees.
    by_fingerprint: FxHashMap<(&'m Frame<'m>, u64), Candidates<'m>>,
    /// By file and first line, each with its last line.
    by_lines: BTreeMap<(&'m str, u32), (u32, &'m Item<'m>)>,
}

#[derive(Clone, Copy)]
struct Candidates<'m> {
    last: &'m Item<'m>,
    count: usize,
}

/// For each op of one function, the owner of each frame but the outermost, from the outside in.
pub type InlinedOwners<'m> = Vec<Vec<Owner<'m>>>;

impl<'m> Owners<'m> {
    pub fn new(functions: impl Iterator<Item = &'m Item<'m>>) -> Self {
        let (by_name, by_frame, by_fingerprint, by_lines) = Default::default();
        let mut owners = Self { by_name, by_frame, by_fingerprint, by_lines };
        for item in functions {
            owners.by_name.insert(item.name(), item);
            let start = item.frame();
            let mut last_line = start.line;
            for (op, frame) in item.op.walk().filter_map(|op| Some((op, item.stack(op).last()?))) {
                owners.by_frame.entry(frame).or_insert(item);
                let entry = owners.by_fingerprint.entry((frame, fingerprint(op)));
                let found = entry.or_insert(Candidates { last: item, count: 1 });
                if found.last != item {
                    *found = Candidates { last: item, count: found.count + 1 };
                }
                if frame.file == start.file {
                    last_line = last_line.max(frame.line);
                }
            }
            owners.by_lines.entry((&start.file, start.line)).or_insert((last_line, item));
        }
        owners
    }

    /// All the ops that one call brought in must agree on their owner. Among the instances of a
    /// template, the op that the fewest of them share decides.
    #[expect(clippy::mutable_key_type, reason = "no key is hashed by what can change")]
    pub fn of_inlined(&self, function: &'m Item<'m>) -> InlinedOwners<'m> {
        // Each inlined copy, by the copy that it is in, its call, and its callee's position.
        let mut copies = FxHashMap::default();
        let mut choices: Vec<(usize, Owner)> = Vec::new();
        let mut copies_of = |op: OpRef<'m>| -> Vec<usize> {
            let (fingerprint, mut outer) = (fingerprint(op), None);
            let frames = function.stack(op).windows(2).rev().map(|pair| {
                let (frame, call) = (&pair[0], &pair[1]);
                let owner = self.of_frame(frame);
                let callee = match owner {
                    Owner::Item(item) => Ok(item.frame()),
                    absent => Err(absent),
                };
                let copy = *copies.entry((outer, call, callee)).or_insert_with(|| {
                    choices.push((usize::MAX, owner));
                    choices.len() - 1
                });
                if let Some(found) = self.by_fingerprint.get(&(frame, fingerprint))
                    && found.count < choices[copy].0
                {
                    choices[copy] = (found.count, Owner::Item(found.last));
                }
                *outer.insert(copy)
            });
            frames.collect()
        };
        let by_op: Vec<_> = function.op.walk().map(&mut copies_of).collect();
        by_op.iter().map(|copies| copies.iter().map(|it| choices[*it].1).collect()).collect()
    }

    fn of_frame(&self, frame: &'m Frame<'m>) -> Owner<'m> {
        let name = frame.name.as_deref();
        let named = || self.by_name.get(name?).copied();
        let around = || {
            let before = self.by_lines.range(..=(&*frame.file, frame.line)).next_back();
            let ((file, _), (last_line, item)) = before.filter(|_| name.is_none())?;
            (*file == frame.file && frame.line <= *last_line).then_some(*item)
        };
        let item = self.by_frame.get(frame).copied().or_else(named).or_else(around);
        item.map_or(Owner::Absent { name, file: &frame.file }, Owner::Item)
    }
}

/// What an op has in common with a copy of it.
fn fingerprint(op: OpRef) -> u64 {
    let types: smallvec::SmallVec<[_; 4]> =
        op.operands().chain(op.results()).map(|it| it.ty).collect();
    FxBuildHasher.hash_one((
        op.opcode(),
        types,
        op.get(key::CALLEE),
        op.get(key::VALUE).map(|it| it.id),
    ))
}
