//! Walks a function's ops to give each a place in a scope, and each alloca and shown value its
//! variable.

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::builder::{Builder, Detail};
use super::hoisted::Hoisted;
use super::homes::variable_name;
use super::owners::{InlinedOwners, Owner, Owners};
use super::stacks::Item;
use super::unit::WantedType;
use super::values::given_name;
use crate::ir::{OpRef, Opcode, ValueId, ValueRef};
use crate::llvm::{DebugTypeId, Node, NodeId, Origin, Point, Val};
use crate::support::limits::recurse;

#[derive(Clone, Copy)]
pub struct Described {
    pub place: NodeId,
    pub variable: Option<NodeId>,
}

pub struct Descriptions {
    /// By op.
    ops: Vec<Option<Described>>,
    /// By the alloca that holds the value's copy.
    pub values: FxHashMap<Val, Described>,
}

impl Descriptions {
    pub fn of(&self, origin: Origin) -> Option<&Described> {
        self.ops[origin.id()?.index()].as_ref()
    }
}

/// A function's own code, or one inlined copy of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Instance<'m> {
    owner: Owner<'m>,
    subprogram: NodeId,
    inlined_at: Option<NodeId>,
}

struct Walk<'b, 't, 'm> {
    builder: &'b mut Builder<'t, 'm>,
    item: &'m Item<'m>,
    own: Instance<'m>,
    /// Empty if nothing is inlined.
    owners: InlinedOwners<'m>,
    hoisted: Hoisted<'m>,
    /// The innermost lexical block of each instance that is in one.
    open: FxHashMap<Instance<'m>, NodeId>,
    declared: FxHashSet<(NodeId, Option<NodeId>)>,
    value_slots: &'b FxHashMap<ValueId, Val>,
    described: Descriptions,
}

impl<'m> Builder<'_, 'm> {
    /// `all_owners` is given if the item has inlined ops.
    pub(super) fn describe_ops(
        &mut self,
        item: &'m Item<'m>,
        subprogram: NodeId,
        all_owners: Option<&Owners<'m>>,
        value_slots: &FxHashMap<ValueId, Val>,
    ) -> Descriptions {
        let own = Instance { owner: Owner::Item(item), subprogram, inlined_at: None };
        let at = self.point(item.frame());
        let inlined = all_owners.map(|all| (all.of_inlined(item), Hoisted::new(item)));
        let ((owners, hoisted), (open, declared)) =
            (inlined.unwrap_or_default(), Default::default());
        let values = FxHashMap::with_capacity_and_hasher(value_slots.len(), FxBuildHasher);
        let described = Descriptions { ops: vec![None; item.op.body.ops.len()], values };
        let mut walk = Walk {
            builder: self,
            item,
            own,
            owners,
            hoisted,
            open,
            declared,
            value_slots,
            described,
        };
        walk.op(item.op, (own, at));
        walk.described
    }
}

impl<'m> Walk<'_, '_, 'm> {
    fn op(&mut self, op: OpRef<'m>, (parent, around): (Instance<'m>, Point)) {
        let no_line = (parent, Point { line: 0, column: 0, ..around });
        let is_root = op.id == self.item.op.id;
        let (instance, at) =
            if is_root { (parent, around) } else { self.locate(op).unwrap_or(no_line) };
        let described = Described {
            place: self.place(instance, at),
            variable: self.variable(op, instance, at),
        };
        self.described.ops[op.id.index()] = Some(described);
        for value in self.shown_at(op) {
            let variable = self.value_variable(value, instance, at);
            self.described
                .values
                .insert(self.value_slots[&value.id], Described { variable, ..described });
        }

        for region in op.regions() {
            let mut ops = self.hoisted.ops_of(region);
            ops.retain(|op| !op.is_on_no_line());
            // A region is a lexical block if it has variables. Those of an inlined callee do not
            // count: the callee's subprogram is their scope.
            let full = !is_root && self.builder.detail == Detail::Full;
            let first = ops.iter().take_while(|_| full).find_map(|&op| {
                let declares = variable_name(op).is_some() || !self.shown_at(op).is_empty();
                declares.then(|| self.locate(op))?.filter(|it| it.0 == instance)
            });
            let outer = self.scope(instance);
            if let Some((_, at)) = first {
                self.open.insert(instance, self.builder.add(Node::Block { scope: outer, at }));
            }
            recurse(|| ops.into_iter().for_each(|op| self.op(op, (instance, at))));
            if first.is_some() {
                self.open.insert(instance, outer);
            }
        }
    }

    /// The shown values that are declared with an op. A block's arguments go with its first op but
    /// for allocas, which may be an inlined callee's.
    fn shown_at(&self, op: OpRef<'m>) -> SmallVec<[ValueRef<'m>; 2]> {
        if self.value_slots.is_empty() {
            return SmallVec::new();
        }
        let mut before = std::iter::successors(op.previous(), |it| it.previous());
        let is_first = !op.is(Opcode::Alloca) && before.all(|it| it.is(Opcode::Alloca));
        let arguments = op.block().filter(|_| is_first).into_iter().flat_map(|block| block.args());
        arguments.chain(op.results()).filter(|it| self.value_slots.contains_key(&it.id)).collect()
    }

    /// The op's innermost frame, unless its location is unknown.
    fn locate(&mut self, op: OpRef<'m>) -> Option<(Instance<'m>, Point)> {
        let (outermost, inner) = self.item.stack(op).split_last()?;
        let (mut instance, mut at) = (self.own, self.builder.point(outermost));
        for (depth, frame) in inner.iter().rev().enumerate() {
            let inlined_at = Some(self.place(instance, at));
            let owner = self.owners[op.position()][depth];
            instance = Instance { owner, subprogram: self.builder.subprogram(owner), inlined_at };
            at = self.builder.point(frame);
        }
        Some((instance, at))
    }

    fn scope(&self, instance: Instance<'m>) -> NodeId {
        self.open.get(&instance).copied().unwrap_or(instance.subprogram)
    }

    /// LLVM takes a line's file from its scope, so a line in another file needs a scope of its own.
    fn place(&mut self, instance: Instance<'m>, at: Point) -> NodeId {
        let mut scope = self.scope(instance);
        let scope_file = match &self.builder.table.nodes[scope.index()] {
            Node::Subprogram(entity) => Some(entity.at.file),
            Node::Block { at, .. } => Some(at.file),
            _ => None,
        };
        if scope_file != Some(at.file) {
            scope = self.builder.add(Node::InFile { scope, file: at.file });
        }
        self.builder.add(Node::Place { scope, at, inlined_at: instance.inlined_at })
    }

    fn variable(&mut self, op: OpRef<'m>, instance: Instance<'m>, at: Point) -> Option<NodeId> {
        if self.builder.detail != Detail::Full || !op.is(Opcode::Alloca) {
            return None;
        }
        let scope = self.scope(instance);
        let position = match instance.owner {
            Owner::Item(owner) if scope == instance.subprogram => {
                owner.homes.position(op, instance.inlined_at.is_some())
            }
            _ => None,
        };
        // An unnamed parameter is still part of the function's type.
        let name = variable_name(op).or(position.map(|_| ""))?;
        let mut ty = self.builder.type_of(op.context.types.pointee(op.result().ty)?)?;
        if op.operands().len() > 0 {
            ty = self.builder.table.add_type(WantedType::VariableArray(ty));
        }
        self.declare(name, ty, position.map_or(0, argument_number), instance, at)
    }

    fn value_variable(
        &mut self,
        value: ValueRef<'m>,
        instance: Instance<'m>,
        at: Point,
    ) -> Option<NodeId> {
        let ty = self.builder.type_of(value.ty)?;
        self.declare(given_name(value)?, ty, 0, instance, at)
    }

    fn declare(
        &mut self,
        name: &str,
        ty: DebugTypeId,
        arg: u16,
        instance: Instance<'m>,
        at: Point,
    ) -> Option<NodeId> {
        let scope = self.scope(instance);
        let variable = self.builder.add(Node::Variable { scope, name: name.into(), at, ty, arg });
        // A macro can declare two variables at one position, and LLVM wants one address for each.
        self.declared.insert((variable, instance.inlined_at)).then_some(variable)
    }
}

/// LLVM has 16 bits for it, so later parameters are described as locals.
pub fn argument_number(position: usize) -> u16 {
    (position + 1).try_into().unwrap_or(0)
}
