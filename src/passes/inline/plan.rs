//! Decides which calls to inline, callees before their callers, within a budget for the module.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::obstacles::{Facts, Obstacle, may_pass_vectors};
use crate::analysis::CallGraph;
use crate::dialect::words::InlineKind;
use crate::dialect::{inlining_asked, key};
use crate::ir::{BlockId, ItemId, Module, OpId, OpRef, Opcode, symbols_of};
use crate::passes::pass::PassContext;
use crate::passes::sites::{Site, has_cleanup, sites};
use crate::support::limits::MAX_NESTING;
use crate::verify::symbol_scopes;

/// The most ops that a callee may have, with its own calls inlined, unless it is `always_inline`.
const SMALL: usize = 48;
/// Inlining adds at most this many ops for each that the module has, and [`SPARE_OPS`] more.
const GROWTH: usize = 8;
const SPARE_OPS: usize = 10_000;
/// How many bytes of allocas a function may gain unasked. A recursive one has them many times over.
const MOST_STACK: u64 = 256 << 10;
const MOST_RECURSIVE_STACK: u64 = 1 << 10;
/// The longest chain of calls that is inlined into one function.
const MOST_FRAMES: usize = 16;

/// A call to inline.
pub struct Call {
    pub op: OpId,
    pub callee: ItemId,
    /// Where the callee's allocas go, since the call may be in a loop.
    pub entry: BlockId,
}

/// Callers with their calls. Each callee is finished in an earlier level.
pub type Level = Vec<(ItemId, Vec<Call>)>;

/// A function as it will be once its own calls are inlined.
#[derive(Clone, Copy, Default)]
struct Summary {
    ops: usize,
    nesting: usize,
    frames: usize,
    /// The bytes of its allocas.
    stack: u64,
    /// It has labels, or a return that will need one.
    has_labels: bool,
    has_cleanups: bool,
    has_tokenless_pads: bool,
    has_vectors: bool,
}

struct Planner<'m> {
    facts: Facts<'m>,
    /// How many more ops inlining may add.
    budget: usize,
    summaries: FxHashMap<ItemId, Result<Summary, Obstacle>>,
}

pub fn plan(module: &Module, context: &PassContext) -> Vec<Level> {
    let mut levels: Vec<Level> = Vec::new();
    for scope in symbol_scopes(module) {
        let facts = Facts { context, symbols: symbols_of(&scope.items) };
        let surveys: FxHashMap<_, _> =
            scope.items.par_iter().map(|item| (item.item_id(), survey(*item, context))).collect();
        let budget = SPARE_OPS + GROWTH * surveys.values().map(|it| it.0.ops).sum::<usize>();
        let graph = CallGraph::among(scope.items.clone());
        let callees = scope.items.par_iter().filter(|item| graph.callers(**item).next().is_some());
        let movable: FxHashMap<_, _> =
            callees.map(|it| (it.item_id(), facts.can_move(*it))).collect();
        let mut planner = Planner { facts, budget, summaries: FxHashMap::default() };
        for cycle in graph.bottom_up() {
            let is_recursive = cycle.len() > 1 || graph.callees(cycle[0]).any(|it| it == cycle[0]);
            let room = if is_recursive { MOST_RECURSIVE_STACK } else { MOST_STACK };
            if is_recursive {
                let recursive = |item: &OpRef<'_>| (item.item_id(), Err("it is recursive"));
                planner.summaries.extend(cycle.iter().map(recursive));
            }
            for caller in cycle {
                let (summary, calls) = planner.choose(&surveys[&caller.item_id()], room);
                if let Some(movable) = movable.get(&caller.item_id()) {
                    planner.summaries.entry(caller.item_id()).or_insert(movable.map(|()| summary));
                }
                if !calls.is_empty() {
                    levels.resize_with(levels.len().max(summary.frames), Vec::new);
                    levels[summary.frames - 1].push((caller.item_id(), calls));
                }
            }
        }
    }
    levels
}

/// A function or global as it is, and the calls in it.
fn survey<'m>(item: OpRef<'m>, context: &PassContext) -> (Summary, Vec<Site<'m>>) {
    let (mut summary, mut calls) = (Summary { ops: 1, ..Summary::default() }, Vec::new());
    for site @ Site { op, nesting, .. } in sites(item) {
        summary.ops += 1;
        summary.nesting = summary.nesting.max(nesting);
        if op.is(Opcode::Alloca) {
            let size = op.result().ty().pointee().and_then(|it| context.size_of(it.id()));
            summary.stack = summary.stack.saturating_add(size.unwrap_or(0));
        }
        summary.has_labels |= op.is(Opcode::Label) || op.is(Opcode::Return) && nesting > 1;
        summary.has_cleanups |= has_cleanup(op);
        summary.has_tokenless_pads |=
            op.is(Opcode::EhInflightException) || op.is(Opcode::ResumeFlat);
        summary.has_vectors |= may_pass_vectors(op);
        calls.extend((op.callee().is_some() || inlining_asked(op).is_some()).then_some(site));
    }
    (summary, calls)
}

impl<'m> Planner<'m> {
    /// `room` is how many bytes of stack the caller may gain.
    fn choose(
        &mut self,
        (summary, sites): &(Summary, Vec<Site<'m>>),
        mut room: u64,
    ) -> (Summary, Vec<Call>) {
        let (mut summary, mut calls) = (*summary, Vec::new());
        for site @ Site { op, nesting, entry, .. } in sites.iter().copied() {
            let callee = op.callee().and_then(|name| self.facts.symbols.get(name)).copied();
            let asked = inlining_asked(op).or_else(|| inlining_asked(callee?));
            let is_always = asked == Some(InlineKind::Always);
            let decided = callee.ok_or("the call is through a pointer").and_then(|callee| {
                Ok((callee.item_id(), self.decide(site, callee, is_always, room)?))
            });
            match decided {
                Ok((callee, inner)) => {
                    calls.push(Call { op: op.id(), callee, entry });
                    self.budget -= inner.ops;
                    summary.ops += inner.ops;
                    summary.stack = summary.stack.saturating_add(inner.stack);
                    room = room.saturating_sub(inner.stack);
                    summary.nesting = summary.nesting.max(nesting + inner.nesting);
                    summary.frames = summary.frames.max(inner.frames + 1);
                    summary.has_labels |= inner.has_labels;
                    summary.has_cleanups |= inner.has_cleanups;
                    summary.has_tokenless_pads |= inner.has_tokenless_pads;
                    summary.has_vectors |= inner.has_vectors;
                }
                Err(why) if is_always => {
                    let name = op.callee().map(|it| format!(" `@{}`", it.escape_debug()));
                    let name = name.unwrap_or_default();
                    let message = format!("the `always_inline` callee{name} is not inlined: {why}");
                    self.facts.context.warn(op, message);
                }
                Err(_) => {}
            }
        }
        (summary, calls)
    }

    /// Gives the callee's summary if the call is to be inlined.
    fn decide(
        &self,
        site: Site<'m>,
        callee: OpRef<'m>,
        is_always: bool,
        room: u64,
    ) -> Result<Summary, Obstacle> {
        let (inner, caller) = (self.summaries[&callee.item_id()]?, site.op.item());
        let is_wanted =
            is_always || inner.ops <= SMALL && inner.stack <= room && !caller.has(key::OPTNONE);
        Err(match () {
            _ if !is_wanted => "it is not worth it",
            _ if inner.ops > self.budget => "the module has grown as much as it may",
            _ if inner.frames >= MOST_FRAMES => "the chain of inlined calls would be too long",
            _ if site.nesting + inner.nesting >= MAX_NESTING => "regions would nest too deeply",
            // A cleanup is lowered twice, which a label in it cannot be.
            _ if site.in_cleanup && (inner.has_labels || inner.has_cleanups) => {
                "it has labels, cleanups or an early return, and the call is in a cleanup"
            }
            // Flattening could not hand the exception on from one.
            _ if site.is_guarded && inner.has_tokenless_pads => {
                "it has a landing pad with no token, and the call is under a cleanup or handler"
            }
            _ if site.is_outlined && inner.has_labels => {
                "it has labels or an early return, and the call is in an initialiser or destructor"
            }
            _ => return self.facts.can_replace(site, callee, inner.has_vectors).map(|()| inner),
        })
    }
}
