//! Makes equal computations one.

use indexmap::IndexMap;
use indexmap::map::Entry;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::pass::{FunctionPass, PassContext};
use super::rewrite::{ids, is_read_late};
use crate::analysis::{Flow, Frontiers, Node, PlainScopes, Reaching, Start, Table};
use crate::dialect::{Effects, Traits, key};
use crate::ir::{BlockId, Editor, Form, Module, OpId, OpRef, Opcode};
use crate::support::diag::Result;

/// The pass that replaces an op by an equal one that has always run before it. That holds for ops
/// with no effects, and for those that only read memory where nothing between them may write any.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cse;

/// However long a function is, few have more computations than this on the way to any one op.
const USUAL_ROOM: usize = 256;

/// How an op bears on memory.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Kind {
    Pure,
    Reads,
    Writes,
    /// It writes nothing, but no other op can stand for it.
    #[default]
    Other,
}

fn kind(op: OpRef<'_>) -> Kind {
    match op.effects() {
        Effects::None => Kind::Pure,
        _ if is_read_late(op) => Kind::Other,
        effects if effects.only_reads() => Kind::Reads,
        Effects::Fresh | Effects::Control | Effects::OfRegions => Kind::Other,
        Effects::Memory(_) | Effects::Anything => Kind::Writes,
    }
}

/// Two ops are equal if these are.
#[derive(PartialEq, Eq, Hash)]
struct Computation {
    opcode: Opcode,
    frame: BlockId,
    /// For an op that reads memory, the last write.
    memory: Reaching<OpId>,
    /// Its operands, the types of its results, and its properties.
    parts: SmallVec<[u64; 6]>,
}

impl FunctionPass for Cse {
    fn name(&self) -> &str {
        "cse"
    }

    fn run(&self, function: &mut Editor<'_>, _: &Module, context: &PassContext) -> Result<()> {
        let (root, mut kinds) = (function.root(), Table::with_room(function.root().body.ops.len()));
        let flow = Flow::new(root, PlainScopes::Kept);
        let (mut candidates, mut reads) = (0, 0);
        for &op in flow.nodes().flat_map(|node| flow.ops(node)) {
            kinds[op] = kind(root.at(op));
            candidates += usize::from(kinds[op] == Kind::Pure);
            reads += usize::from(kinds[op] == Kind::Reads);
        }
        let memory =
            (reads > 1).then(|| Frontiers::new(&flow).variable(&last_writes(&flow, &kinds)));
        // It holds only the ops that dominate the one at hand, outermost first.
        let room = (candidates + reads).min(USUAL_ROOM);
        let mut seen = IndexMap::with_capacity_and_hasher(room, FxBuildHasher);
        for node in flow.dominators().preorder() {
            let is_past = |op: &OpId| !flow.dominators().dominates(flow.node_of(*op), node);
            while seen.last().is_some_and(|(_, op)| is_past(op)) {
                seen.pop();
            }
            let mut last_write = memory.as_ref().map_or(Reaching::Unset, |it| it.at_start(node));
            for &id in flow.ops(node) {
                let memory = match kinds[id] {
                    Kind::Pure => Reaching::Unset,
                    Kind::Reads => last_write,
                    Kind::Writes => {
                        last_write = Reaching::Set(id);
                        continue;
                    }
                    Kind::Other => continue,
                };
                let op = function.op(id)?;
                let Some(parts) = parts(op, context) else { continue };
                match seen.entry(Computation {
                    opcode: op.opcode(),
                    frame: flow.frame(node),
                    memory,
                    parts,
                }) {
                    Entry::Occupied(it) => {
                        function.replace_op(id, &ids(op.at(*it.get()).results()))?
                    }
                    Entry::Vacant(it) => _ = it.insert(id),
                }
            }
        }
        Ok(())
    }

    fn keeps_valid(&self) -> bool {
        true
    }

    fn is_step(&self) -> bool {
        true
    }
}

/// An op that writes may also do so between its regions.
fn last_writes(flow: &Flow, kinds: &Table<OpId, Kind>) -> Vec<(Node, OpId)> {
    let last = |node: Node| {
        let hub = if let Start::Hub(op) = flow.start(node) { Some(op) } else { None };
        let mut ops = flow.ops(node).iter().copied().chain(hub);
        Some((node, ops.rfind(|op| kinds[*op] == Kind::Writes)?))
    };
    flow.nodes().filter_map(last).collect()
}

/// `None` for an op that must stay. A value of a type that must not move is its very object.
fn parts(op: OpRef<'_>, context: &PassContext) -> Option<SmallVec<[u64; 6]>> {
    let is_object = |ty| op.context().types.is_aggregate(ty) && context.must_not_move(ty);
    if op.results().len() == 0 || op.regions().len() > 0 || op.results().any(|it| is_object(it.ty))
    {
        return None;
    }
    let mut parts: SmallVec<_> = op.operands().map(|it| it.id().index() as u64).collect();
    if op.has_trait(Traits::COMMUTATIVE) {
        parts.sort_unstable();
    }
    parts.extend(op.results().map(|it| !(it.ty.index() as u64)));
    // The earlier op's own claims hold where it stands, and these change no result.
    let ignored = [key::NAME.any(), key::IS_DEREF.any(), key::ALIGNMENT.any(), key::TBAA.any()];
    let mut properties: SmallVec<[_; 4]> =
        op.stored().map(|it| it.1).filter(|it| !ignored.contains(&it.key)).collect();
    properties.sort_unstable_by_key(|it| std::ptr::from_ref(it.key.0));
    for property in properties {
        parts.push(std::ptr::from_ref(property.key.0).addr() as u64);
        match property.key.0.form {
            Form::List(_) => {
                parts.extend(property.attrs(op.store()).map(|it| it.id().index() as u64))
            }
            _ => parts.push(property.bits),
        }
    }
    Some(parts)
}
