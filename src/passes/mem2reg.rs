//! Turns the variables whose address does not escape into SSA values.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::pass::{FunctionPass, PassContext};
use super::rewrite::{self, Replacements, is_lifetime_marker, is_plain_access, is_plain_slot};
use crate::analysis::{Flow, Frontiers, Node, PlainScopes, Reaching, Start, Table, plain_scope};
use crate::dialect::rows::folds::constants::undefined;
use crate::ir::{At, BlockId, Editor, Module, NewOp, OpId, OpRef, Opcode, TypeId, ValueId};
use crate::support::diag::Result;

/// Promoting a pointer may free the variable that it points to. This bounds how often that goes on.
pub(super) const MOST_ROUNDS: usize = 8;

/// The pass that replaces each variable that is only loaded and stored by the values stored in it.
///
/// Where different values meet, a block gets an argument, or a scope, `if` or ternary gets a result.
/// A variable stays in memory if they meet anywhere else, as in a loop that is not flattened.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mem2Reg;

impl FunctionPass for Mem2Reg {
    fn name(&self) -> &str {
        "mem2reg"
    }

    fn run(&self, function: &mut Editor<'_>, _: &Module, context: &PassContext) -> Result<()> {
        let Some(mut allocas) = allocas(function.root(), context) else { return Ok(()) };
        for _ in 0..MOST_ROUNDS {
            if !promote(function, &allocas, context)? {
                break;
            }
            allocas.retain(|it| function.op(*it).is_ok());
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

/// `None` for a function that calls `setjmp` or the like. Control may come back there from any
/// later call, and expect to find the variables as they then were.
pub(super) fn allocas(function: OpRef<'_>, context: &PassContext) -> Option<Vec<OpId>> {
    let mut all = Vec::new();
    for op in function.walk() {
        match op.opcode() {
            Opcode::Alloca => all.push(op.id()),
            Opcode::EhSetjmp => return None,
            Opcode::Call | Opcode::TryCall if context.may_return_twice(op) => return None,
            _ => {}
        }
    }
    Some(all)
}

/// Promotes those of the allocas that can be. Tells whether one of them held another's address.
pub(super) fn promote(
    editor: &mut Editor<'_>,
    allocas: &[OpId],
    context: &PassContext,
) -> Result<bool> {
    let view = |id: &OpId| editor.op(*id).ok();
    let slots = allocas.iter().filter_map(view).filter(|it| is_only_accessed(*it, context));
    let mut slots = slots.peekable();
    if slots.peek().is_none() {
        return Ok(false);
    }
    let flow = Flow::new(editor.root(), PlainScopes::Dissolved);
    let mut planner = Planner::new(&flow);
    planner.plan.reserve(allocas.len());
    slots.for_each(|slot| planner.add(slot));
    let frees_address = planner.plan.frees_address;
    planner.plan.carry_out(editor, &flow).map(|()| frees_address)
}

fn is_only_accessed(alloca: OpRef<'_>, context: &PassContext) -> bool {
    let address = alloca.result();
    is_plain_slot(alloca, context)
        && address.uses().all(|it| match (it.op.opcode(), it.index) {
            (Opcode::Load, 0) | (Opcode::Store, 1) => is_plain_access(it.op, address, context),
            _ => is_lifetime_marker(it.op),
        })
}

/// What a variable holds. It is set to nothing where its life starts.
type Held = Reaching<Option<ValueId>>;

struct Slot {
    alloca: OpId,
    ty: TypeId,
}

/// The edits for all the slots. Each list has the index of a slot first.
#[derive(Default)]
struct Plan {
    slots: Vec<Slot>,
    loads: Vec<(usize, OpId, Held)>,
    joins: Vec<(usize, Node)>,
    /// A join, the op that ends a node before it, and what the slot holds there.
    inputs: Vec<(usize, Node, OpId, Held)>,
    /// The stores and the markers.
    others: Vec<OpId>,
    /// The plain scopes that a value may have to leave, each with the block that it is to reach.
    scopes: FxHashMap<OpId, BlockId>,
    frees_address: bool,
}

struct Planner<'f, 'm> {
    flow: &'f Flow,
    plan: Plan,
    /// Made for the first slot that needs them, with each node's predecessors.
    graph: Option<(Frontiers<'f>, Vec<SmallVec<[Node; 2]>>)>,
    /// By node, the last slot that was found to need a value there.
    needed_by: Vec<Option<OpId>>,
    /// The ops whose one result is taken.
    carriers: Table<OpId, bool>,
    /// Those of the slot at hand, in order.
    accesses: Vec<OpRef<'m>>,
}

impl<'f, 'm> Planner<'f, 'm> {
    fn new(flow: &'f Flow) -> Self {
        let (plan, carriers, accesses) = Default::default();
        Self { flow, plan, graph: None, needed_by: Vec::new(), carriers, accesses }
    }

    /// Adds a slot to the plan, if all its values can be carried to its loads.
    fn add(&mut self, alloca: OpRef<'m>) {
        let flow = self.flow;
        self.accesses.clear();
        self.accesses.extend(alloca.result().uses().map(|it| it.op).chain([alloca]));
        self.accesses.sort_unstable_by_key(|op| flow.position(op.id()));
        let frame = |op: &OpRef<'_>| flow.frame(flow.node_of(op.id()));
        if self.accesses.iter().any(|op| frame(op) != frame(&alloca)) {
            return;
        }
        let (loads, joins, inputs) =
            (self.plan.loads.len(), self.plan.joins.len(), self.plan.inputs.len());
        if self.follow(alloca).is_none() {
            self.plan.loads.truncate(loads);
            self.plan.joins.truncate(joins);
            return self.plan.inputs.truncate(inputs);
        }
        let (plan, home) = (&mut self.plan, alloca.block().expect("it is in a function").id());
        for index in joins..plan.joins.len() {
            if let Start::After(op) = flow.start(plan.joins[index].1) {
                self.carriers[op] = true;
                plan.open_scopes(alloca.at(op), home, flow);
            }
        }
        for &op in self.accesses.iter().filter(|op| !op.is(Opcode::Load) && **op != alloca) {
            plan.others.push(op.id());
            if let Some(value) = op.operands().next().filter(|_| op.is(Opcode::Store)) {
                plan.frees_address |= value.defining_op().is_some_and(|it| it.is(Opcode::Alloca));
                plan.open_scopes(op, home, flow);
            }
        }
        let ty = alloca.result().ty().pointee().expect("it is a pointer").id();
        plan.slots.push(Slot { alloca: alloca.id(), ty });
    }

    /// Plans the slot's loads and joins. `None` if one of the joins can take no value.
    fn follow(&mut self, alloca: OpRef<'m>) -> Option<()> {
        let (flow, slot, first) = (self.flow, self.plan.slots.len(), self.plan.loads.len());
        let mut settings = SmallVec::<[(Node, Option<ValueId>); 4]>::new();
        let (mut stores, mut last_store) = (0, None);
        for op in self.accesses.iter().filter(|op| !op.is(Opcode::LifetimeEnd)) {
            let node = flow.node_of(op.id());
            let own = settings.last().filter(|it| it.0 == node).map(|it| it.1);
            if op.is(Opcode::Load) {
                // Until the joins are known, this stands for what the node starts with.
                self.plan.loads.push((
                    slot,
                    op.id(),
                    own.map_or(Reaching::Join(node), Reaching::Set),
                ));
                continue;
            }
            let value = op.operands().next().filter(|_| op.is(Opcode::Store)).map(|it| it.id());
            if value.is_some() {
                (stores, last_store) = (stores + 1, Some((node, value)));
            }
            settings.truncate(settings.len() - usize::from(own.is_some()));
            settings.push((node, value));
        }
        let open = || self.plan.loads[first..].iter().filter_map(|it| join(it.2));
        let dominates_all =
            |store: Node| open().all(|it| it != store && flow.dominators().dominates(store, it));
        let only = match last_store {
            Some((node, value)) => (stores == 1 && dominates_all(node)).then_some(value),
            None => Some(None),
        };
        if only.is_some() || open().next().is_none() {
            for load in &mut self.plan.loads[first..] {
                if let Reaching::Join(node) = load.2 {
                    let is_reached = flow.dominators().subtree(node).is_some();
                    load.2 = Reaching::Set(only.flatten().filter(|_| is_reached));
                }
            }
            return Some(());
        }
        self.follow_joins(alloca, &settings, first)
    }

    /// Only the joins that a load needs are given values.
    fn follow_joins(
        &mut self,
        alloca: OpRef<'m>,
        settings: &[(Node, Option<ValueId>)],
        first: usize,
    ) -> Option<()> {
        let (flow, slot) = (self.flow, self.plan.slots.len());
        let (frontiers, predecessors) =
            self.graph.get_or_insert_with(|| (Frontiers::new(flow), flow.predecessors()));
        self.needed_by.resize(flow.nodes().len(), None);
        let variable = frontiers.variable(settings);
        let mut pending = Vec::new();
        for load in &mut self.plan.loads[first..] {
            load.2 = join(load.2).map_or(load.2, |node| variable.at_start(node));
            pending.extend(join(load.2));
        }
        while let Some(node) = pending.pop() {
            if self.needed_by[node].replace(alloca.id()) == Some(alloca.id()) {
                continue;
            }
            let skips_regions = match flow.start(node) {
                Start::Block(_) => false,
                Start::After(op) if !self.carriers[op] && can_carry(alloca.at(op)) => {
                    alloca.at(op).is(Opcode::If) && alloca.at(op).regions().any(|it| it.is_empty())
                }
                _ => return None,
            };
            self.plan.joins.push((slot, node));
            for &from in &predecessors[node] {
                let last = *flow.ops(from).last()?;
                if skips_regions || flow.start(node) != Start::After(last) {
                    let held = variable.at_end(from);
                    pending.extend(join(held));
                    self.plan.inputs.push((slot, node, last, held));
                }
            }
        }
        Some(())
    }
}

fn join(held: Held) -> Option<Node> {
    if let Reaching::Join(node) = held { Some(node) } else { None }
}

/// Upstream's scopes and ternaries have one result at most, and its flattening expects a yield at
/// the end of each of their regions.
fn can_carry(op: OpRef<'_>) -> bool {
    let mut endings = op.regions().filter_map(|it| it.blocks().next_back()?.ops().next_back());
    op.results().len() == 0 && endings.all(|last| last.is(Opcode::Yield))
}

impl Plan {
    fn reserve(&mut self, slots: usize) {
        self.slots.reserve(slots);
        self.loads.reserve(2 * slots);
        self.others.reserve(2 * slots);
    }

    /// Notes the plain scopes that stand directly between `op` and the block of its slot.
    fn open_scopes(&mut self, op: OpRef<'_>, home: BlockId, flow: &Flow) {
        let mut inner = op;
        while inner.block().is_some_and(|block| block.id() != home)
            && let Some(scope) = inner.parent()
            && flow.is_dissolved(scope.id())
            && self.scopes.insert(scope.id(), home) != Some(home)
        {
            inner = scope;
        }
    }

    fn carry_out(self, editor: &mut Editor<'_>, flow: &Flow) -> Result<()> {
        let mut values = Values {
            flow,
            slots: &self.slots,
            joins: FxHashMap::default(),
            undefined: FxHashMap::default(),
        };
        for &(slot, node) in &self.joins {
            let Slot { alloca, ty } = self.slots[slot];
            let value = match flow.start(node) {
                Start::Block(block) => {
                    let argument = editor.add_argument(block, ty)?;
                    editor.set_argument_location(argument, editor.op(alloca)?.location().id())?;
                    argument
                }
                Start::After(op) => editor.add_result(op, ty)?,
                Start::Hub(_) | Start::Other => unreachable!("such a slot is not in the plan"),
            };
            values.joins.insert((slot, node), value);
        }
        let mut passed = Vec::with_capacity(self.inputs.len());
        for &(slot, join, op, held) in &self.inputs {
            passed.push(Passed { op, join, value: values.of(editor, slot, held)? });
        }
        passed.sort_by_key(|it| (it.op, it.join));
        passed.chunk_by(|a, b| a.op == b.op).try_for_each(|it| pass_on(editor, flow, it))?;

        let mut replacements = Replacements::with_room(editor.root().body.values.len());
        for &(slot, load, held) in &self.loads {
            let loaded = editor.op(load)?.result().id();
            if !replacements.insert(loaded, values.of(editor, slot, held)?) {
                replacements.insert(loaded, values.of(editor, slot, Reaching::Unset)?);
            }
        }
        self.others.iter().try_for_each(|op| editor.erase(*op))?;
        for &(_, load, _) in &self.loads {
            editor.replace_op(load, &[replacements.last(editor.op(load)?.result().id())])?;
        }
        self.slots.iter().try_for_each(|slot| editor.erase(slot.alloca))?;

        // From the outside in, so that each op moves once.
        let mut scopes: Vec<_> = self.scopes.into_keys().collect();
        scopes.sort_unstable_by_key(|op| flow.position(*op));
        scopes.into_iter().try_for_each(|scope| {
            let block = plain_scope(editor.op(scope)?).expect("it is still plain").id();
            rewrite::dissolve(editor, block, scope)
        })
    }
}

/// The SSA value for each thing that a slot may hold.
struct Values<'p> {
    flow: &'p Flow,
    slots: &'p [Slot],
    joins: FxHashMap<(usize, Node), ValueId>,
    undefined: FxHashMap<(BlockId, TypeId), ValueId>,
}

impl Values<'_> {
    fn of(&mut self, editor: &mut Editor<'_>, slot: usize, held: Held) -> Result<ValueId> {
        match held {
            Reaching::Set(Some(value)) => return Ok(value),
            Reaching::Join(node) => return Ok(self.joins[&(slot, node)]),
            Reaching::Set(None) | Reaching::Unset => {}
        }
        let Slot { alloca, ty } = self.slots[slot];
        let frame = self.flow.frame(self.flow.node_of(alloca));
        if let Some(value) = self.undefined.get(&(frame, ty)) {
            return Ok(*value);
        }
        let location = editor.op(alloca)?.location().id();
        let any = undefined(editor.context(), ty).expect("a type with a size has a zero");
        let value = rewrite::constant(editor.at(At::Start(frame))?.located_at(location), any)?;
        self.undefined.insert((frame, ty), value);
        Ok(value)
    }
}

/// A value that an op is to give to a join that it leads to.
struct Passed {
    op: OpId,
    join: Node,
    value: ValueId,
}

/// `values` are those of one op, in the order of their joins and then of their slots.
fn pass_on(editor: &mut Editor<'_>, flow: &Flow, values: &[Passed]) -> Result<()> {
    let id = values[0].op;
    let op = editor.op(id)?;
    if op.is(Opcode::Yield) {
        let parent = op.parent().expect("it ends a region");
        if parent.is(Opcode::If) {
            editor.set_opcode(parent.id(), Opcode::Ternary)?;
        }
        return editor.set_operands(id, &[values[0].value]);
    }
    let empty = op.regions().find(|it| it.is_empty()).map(|it| it.id());
    if let Some(empty) = empty {
        let location = op.location().id();
        let block = editor.add_block(empty, &[])?;
        let exit = NewOp::new(Opcode::Yield).operands([values[0].value]);
        return editor.at(At::End(block))?.located_at(location).insert(exit).map(drop);
    }
    let mut edges = op.edges();
    for (block, arguments) in &mut edges {
        let node = flow.start_of(*block);
        let own = values[values.partition_point(|it| it.join < node)..].iter();
        arguments.extend(own.take_while(|it| it.join == node).map(|it| it.value));
    }
    editor.set_successors(id, &edges)
}
