//! Flattens regions, and routes each jump through the cleanups that it leaves.

use std::ops::RangeInclusive;

use indexmap::IndexSet;
use num_bigint::BigInt;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::Builder;
use super::unwind::Guard;
use crate::diag::{Code, Diagnostic, Result};
use crate::emit::constant::label_tag;
use crate::graph::reverse_postorder;
use crate::ir::{BlockRef, EdgeRef, OpRef, RegionRef, TypeId};
use crate::limits::recurse;
use crate::llvm::{Const, ConstValue, Label, Op, Ty, Val};

type Values = SmallVec<[Val; 4]>;

/// A cleanup is lowered twice, for leaving and for unwinding, so each one inside another's
/// cleanup region doubles the code.
const MOST_NESTED_CLEANUPS: usize = 6;

/// Where a jump goes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Destination {
    pub block: Label,
    /// How many cleanups are still pending there.
    cleanups: usize,
}

/// What an op offers the ops inside it.
#[derive(Default)]
pub struct Scope {
    pub on_break: Option<Destination>,
    pub on_continue: Option<Destination>,
    /// Where `cir.condition` goes: into the loop, or out.
    pub on_condition: Option<(Label, Label)>,
    pub cases: Option<Cases>,
}

/// The cases that a switch has met so far.
#[derive(Default)]
pub struct Cases {
    pub values: Vec<(BigInt, Label)>,
    pub ranges: Vec<(BigInt, BigInt, Label)>,
    pub defaults: Vec<Label>,
}

/// A cleanup that runs when its scope is left normally.
struct Cleanup {
    /// The ops inside its scope.
    extent: Option<RangeInclusive<usize>>,
    /// Takes the number of the exit to go on to. 0 is the end of the scope.
    entry: Option<Label>,
    exits: IndexSet<Destination, FxBuildHasher>,
}

/// How the region being lowered ends.
enum Ending {
    /// It has one block, so what follows it goes on in the same one.
    InPlace(Values),
    Branch(Label),
}

#[derive(Default)]
pub struct Flow<'m> {
    scopes: Vec<Scope>,
    cleanups: Vec<Cleanup>,
    pub guards: Vec<Guard>,
    endings: Vec<Ending>,
    /// By CIR block.
    blocks: Vec<Option<Label>>,
    /// The index of each `cir.label`, and its block once it has one.
    labels: FxHashMap<&'m str, (usize, Option<Label>)>,
    /// The block that every computed `goto` goes through.
    dispatch: Option<Label>,
    /// How many cleanup regions enclose the current op.
    cleanup_depth: usize,
    /// Some jump enters a region from the side, so a value may not dominate its uses.
    pub irregular: bool,
}

impl<'m> Flow<'m> {
    pub fn new(item: OpRef<'m>) -> Self {
        let labels = item.walk().filter(|op| op.is("cir.label"));
        let labels: FxHashMap<_, _> =
            labels.filter_map(|op| Some((op.string("label")?, (op.id.index(), None)))).collect();
        Self {
            blocks: vec![None; item.body.blocks.len()],
            irregular: !labels.is_empty(),
            labels,
            ..Self::default()
        }
    }
}

impl<'m> Builder<'m> {
    /// Lowers a region at the current place, and goes on where it yields.
    pub fn region(&mut self, region: RegionRef<'m>) -> Result<()> {
        self.region_with(region, &[], &[]).map(drop)
    }

    /// As [`Builder::region`], for one that takes arguments or yields values of the types `yields`.
    pub fn region_with(
        &mut self,
        region: RegionRef<'m>,
        arguments: &[Val],
        yields: &[TypeId],
    ) -> Result<Values> {
        let Some(entry) = region.entry() else { return self.poisons(yields) };
        if entry.args().len() > arguments.len() {
            return Err(self.unsupported("nothing gives values to the arguments of its region"));
        }
        entry
            .args()
            .zip(arguments)
            .for_each(|(parameter, argument)| self.bind(parameter, *argument));
        let outer = self.op;
        let values = recurse(|| match region.blocks().len() {
            1 => self.single_block(entry, yields),
            _ => self.several_blocks(region, yields),
        })?;
        self.op = outer;
        Ok(values)
    }

    fn poisons(&mut self, types: &[TypeId]) -> Result<Values> {
        types.iter().map(|ty| Ok(self.poison(self.ty(*ty)?))).collect()
    }

    fn single_block(&mut self, block: BlockRef<'m>, yields: &[TypeId]) -> Result<Values> {
        self.flow.endings.push(Ending::InPlace(Values::new()));
        self.ops(block)?;
        match self.flow.endings.pop() {
            Some(Ending::InPlace(values)) if values.len() == yields.len() => Ok(values),
            _ => self.poisons(yields),
        }
    }

    fn several_blocks(&mut self, region: RegionRef<'m>, yields: &[TypeId]) -> Result<Values> {
        let exit = self.new_block();
        let values = yields
            .iter()
            .map(|ty| Ok(self.add_argument(exit, self.ty(*ty)?)))
            .collect::<Result<_>>()?;
        for block in region.blocks().skip(1) {
            let label = self.new_block();
            self.flow.blocks[block.id.index()] = Some(label);
            for argument in block.args() {
                self.add_argument(label, self.ty(argument.ty)?);
            }
        }
        // Definitions come before their uses in this order. Only a label leads to the other blocks.
        let mut order = reverse_postorder(&region.successors());
        let mut reached = vec![false; region.blocks().len()];
        order.iter().for_each(|position| reached[*position] = true);
        order.extend((0..reached.len()).filter(|position| !reached[*position]));

        self.flow.endings.push(Ending::Branch(exit));
        for position in order {
            let block = region.block_at(position);
            if let Some(label) = self.flow.blocks[block.id.index()] {
                self.start(label);
                for (index, argument) in block.args().enumerate() {
                    let own = self.duplicate(argument.ty, self.argument(label, index))?;
                    self.bind(argument, own);
                }
            }
            self.ops(block)?;
        }
        self.flow.endings.pop();
        self.start(exit);
        Ok(values)
    }

    fn ops(&mut self, block: BlockRef<'m>) -> Result<()> {
        block.ops().try_for_each(|op| {
            self.op = op;
            (self.shared.lower_op)(self, op)
        })
    }

    pub fn yield_values(&mut self, values: Values) {
        match self.flow.endings.last_mut().expect("ops stand in regions") {
            Ending::InPlace(slot) => *slot = values,
            &mut Ending::Branch(exit) => self.br(exit, &values),
        }
    }

    /// Branches along a CIR edge.
    pub fn follow(&mut self, edge: EdgeRef<'m>) -> Result<()> {
        // Copied here as well as on arrival, since a block may pass its own arguments back swapped.
        let copy =
            |argument| self.value(argument).and_then(|value| self.duplicate(argument.ty, value));
        let arguments: Values = edge.args().map(copy).collect::<Result<_>>()?;
        self.br(self.block_of(edge), &arguments);
        Ok(())
    }

    fn block_of(&self, edge: EdgeRef<'_>) -> Label {
        self.flow.blocks[edge.block.id.index()].expect("no edge leads to an entry block")
    }

    /// A block without arguments that leads along a CIR edge.
    pub fn edge(&mut self, edge: EdgeRef<'m>) -> Result<Label> {
        if edge.args().len() == 0 {
            return Ok(self.block_of(edge));
        }
        let mut followed = Ok(());
        let block = self.aside(|builder| followed = builder.follow(edge));
        followed.map(|()| block)
    }

    /// `block`, as a place to jump to from inside the current op.
    pub fn destination(&self, block: Label) -> Destination {
        Destination { block, cleanups: self.flow.cleanups.len() }
    }

    pub(super) fn outermost(block: Label) -> Destination {
        Destination { block, cleanups: 0 }
    }

    pub(super) fn has_pending_cleanups(&self) -> bool {
        !self.flow.cleanups.is_empty()
    }

    pub fn scoped(
        &mut self,
        scope: Scope,
        build: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Scope> {
        self.flow.scopes.push(scope);
        build(self)?;
        Ok(self.flow.scopes.pop().expect("pushed above"))
    }

    /// What the innermost scope that offers it offers.
    pub fn find_in_scope<'b, T>(
        &'b mut self,
        pick: impl FnMut(&'b mut Scope) -> Option<T>,
    ) -> Result<T> {
        let op = self.op;
        let found = self.flow.scopes.iter_mut().rev().find_map(pick);
        found.ok_or_else(|| super::unsupported(op, "nothing around it gives it a meaning"))
    }

    /// Says that some block is entered other than through the ops before it.
    pub fn mark_irregular(&mut self) {
        self.flow.irregular = true;
    }

    pub fn jump(&mut self, destination: Destination) {
        if self.flow.cleanups.len() <= destination.cleanups {
            return self.br(destination.block, &[]);
        }
        if self.is_open() {
            let cleanup = self.flow.cleanups.last_mut().expect("more than none");
            let exit = cleanup.exits.insert_full(destination).0 + 1;
            self.enter_cleanup(exit);
        }
    }

    fn enter_cleanup(&mut self, exit: usize) {
        let last = self.flow.cleanups.len() - 1;
        let entry = self.flow.cleanups[last].entry.unwrap_or_else(|| {
            let entry = self.new_block();
            self.add_argument(entry, Ty::I32);
            entry
        });
        self.flow.cleanups[last].entry = Some(entry);
        let exit = self.int(Ty::I32, exit as u64);
        self.br(entry, &[exit]);
    }

    /// Runs a cleanup region when `build`'s code is left in the ways that `kind` names: `normal`,
    /// `eh` or `all`.
    pub fn with_cleanups(
        &mut self,
        cleanup: RegionRef<'m>,
        kind: &str,
        build: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        match kind {
            _ if cleanup.is_empty() => build(self),
            "normal" => self.with_cleanup(cleanup, build),
            "eh" => self.with_unwind_cleanup(cleanup, build),
            _ => self.with_cleanup(cleanup, |builder| builder.with_unwind_cleanup(cleanup, build)),
        }
    }

    /// Runs `cleanup` however `build`'s code is left, short of unwinding. All the ways out share
    /// one copy of it, and a switch then sends each on its way.
    pub fn with_cleanup(
        &mut self,
        cleanup: RegionRef<'m>,
        build: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let extent = (!self.flow.labels.is_empty()).then(|| self.op.extent());
        self.flow.cleanups.push(Cleanup { extent, entry: None, exits: IndexSet::default() });
        build(self)?;
        let falls_through = self.is_open();
        if falls_through && self.flow.cleanups.last().is_some_and(|it| it.entry.is_some()) {
            self.enter_cleanup(0);
        }
        let Cleanup { entry, exits, .. } = self.flow.cleanups.pop().expect("pushed above");
        let Some(entry) = entry else { return self.cleanup_region(cleanup) };
        self.start(entry);
        self.cleanup_region(cleanup)?;
        if !falls_through && exits.len() == 1 {
            self.jump(exits[0]);
            return Ok(());
        }
        let ways = exits
            .into_iter()
            .zip(1..)
            .map(|(exit, number)| (Const::int(Ty::I32, number), self.aside(|it| it.jump(exit))));
        let mut cases: Vec<_> = ways.collect();
        let after = self.new_block();
        let default =
            if falls_through { after } else { cases.pop().expect("some jump made the entry").1 };
        self.terminate(Op::Switch { default, cases: cases.into() }, &[self.argument(entry, 0)]);
        self.start(after);
        Ok(())
    }

    pub(super) fn cleanup_region(&mut self, region: RegionRef<'m>) -> Result<()> {
        if self.flow.cleanup_depth == MOST_NESTED_CLEANUPS {
            let message =
                format!("cleanup regions are nested more than {MOST_NESTED_CLEANUPS} deep");
            return Err(Diagnostic::new(Code::TooDeep, self.op.span(), message));
        }
        self.flow.cleanup_depth += 1;
        self.region(region)?;
        self.flow.cleanup_depth -= 1;
        Ok(())
    }

    /// The place that a label names, as seen from the current op.
    pub fn label(&mut self, name: &str) -> Result<Destination> {
        let Some(&(index, block)) = self.flow.labels.get(name) else {
            return Err(
                self.unsupported(format!("the function has no label \"{}\"", name.escape_debug()))
            );
        };
        let block = block.unwrap_or_else(|| self.new_block());
        self.flow.labels.get_mut(name).expect("found above").1 = Some(block);
        let encloses =
            |it: &Cleanup| it.extent.as_ref().is_some_and(|extent| extent.contains(&index));
        Ok(Destination { block, cleanups: self.flow.cleanups.partition_point(encloses) })
    }

    pub fn place_label(&mut self, name: &str) -> Result<()> {
        if self.flow.cleanup_depth > 0 {
            return Err(self.unsupported("it stands in a cleanup region"));
        }
        if self.shared.addressed_labels.contains(&(self.item.symbol_name().unwrap_or(""), name)) {
            self.label_address(name)?;
        }
        let block = self.label(name)?.block;
        self.start(block);
        Ok(())
    }

    /// The label's address, as a constant.
    pub fn label_address(&mut self, name: &str) -> Result<Val> {
        let block = self.label(name)?.block;
        // A label that no constant names takes a number past all of theirs.
        let own = (1 << 30) + self.flow.labels[name].0 as u32;
        let tag = self.env.context.find_name(name).map_or(own, label_tag);
        self.body.blocks[block].address_tag = Some(tag);
        let function = self.shared.symbol(self.item.symbol_name().unwrap_or(""));
        Ok(self.constant(Const { ty: Ty::PTR, value: ConstValue::BlockAddress(function, tag) }))
    }

    /// A computed `goto`, which may not leave a cleanup's scope. They all share one `indirectbr`.
    pub fn jump_to_address(&mut self, address: Val) -> Result<()> {
        if self.flow.dispatch.is_none() {
            let mut names: Vec<_> =
                self.flow.labels.iter().map(|(name, it)| (it.0, *name)).collect();
            names.sort_unstable();
            let targets = names.iter().map(|(_, name)| Ok(self.label(name)?.block));
            let targets = targets.collect::<Result<_>>()?;
            let block = self.aside(|_| {});
            let argument = self.add_argument(block, Ty::PTR);
            self.within(block, |builder| builder.terminate(Op::IndirectBr(targets), &[argument]));
            self.flow.dispatch = Some(block);
        }
        let address = self.cast("addrspacecast", address, Ty::PTR);
        self.br(self.flow.dispatch.expect("built above"), &[address]);
        Ok(())
    }

    /// Whether a jump there would run a cleanup on its way.
    pub fn leaves_cleanups(&self, destination: Destination) -> bool {
        destination.cleanups < self.flow.cleanups.len()
    }
}
