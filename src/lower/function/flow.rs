//! Flattens regions, and routes each jump through the cleanups that it leaves.

use indexmap::IndexSet;

use super::Builder;
use super::state::{Cleanup, Destination, Ending, Scope, Values};
use crate::dialect::words::CleanupKind;
use crate::ir::{BlockRef, EdgeRef, RegionRef, TypeId};
use crate::llvm::{Const, Label, Op, Ty, Val};
use crate::support::diag::{Code, Diagnostic, Result};
use crate::support::graph::reverse_postorder;
use crate::support::limits::recurse;

/// A cleanup is lowered twice, for leaving and for unwinding, so each one inside another's
/// cleanup region doubles the code.
const MOST_NESTED_CLEANUPS: usize = 6;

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
        let blocks: Vec<_> = region.blocks().collect();
        for position in order {
            let block = blocks[position];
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

    pub fn block_of(&self, edge: EdgeRef<'_>) -> Label {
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

    pub fn has_pending_cleanups(&self) -> bool {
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

    /// Runs every pending cleanup, and then `build`'s code, which must leave the function.
    pub fn after_cleanups(&mut self, build: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let block = self.new_block();
        self.jump(Self::outermost(block));
        self.start(block);
        let pending = std::mem::take(&mut self.flow.cleanups);
        build(self).map(|()| self.flow.cleanups = pending)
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

    /// Runs a cleanup region when `build`'s code is left in the ways that `kind` names.
    pub fn with_cleanup_region(
        &mut self,
        cleanup: RegionRef<'m>,
        kind: CleanupKind,
        build: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let run = |builder: &mut Self| builder.region(cleanup);
        match kind {
            _ if cleanup.is_empty() => build(self),
            CleanupKind::Normal => self.with_cleanup(run, build),
            CleanupKind::Exception => self.with_unwind_cleanup(run, build),
            CleanupKind::All => self.finally(run, build),
        }
    }

    /// Runs `cleanup` however `build`'s code is left.
    pub fn finally(
        &mut self,
        cleanup: impl Fn(&mut Self) -> Result<()>,
        build: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.with_cleanup(&cleanup, |builder| builder.with_unwind_cleanup(&cleanup, build))
    }

    /// Runs `cleanup` however `build`'s code is left, short of unwinding. All the ways out share
    /// one copy of it, and a switch then sends each on its way.
    pub fn with_cleanup(
        &mut self,
        cleanup: impl FnOnce(&mut Self) -> Result<()>,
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
        let Some(entry) = entry else { return self.as_cleanup(cleanup) };
        self.start(entry);
        self.as_cleanup(cleanup)?;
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

    pub(super) fn as_cleanup(&mut self, build: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.flow.cleanup_depth == MOST_NESTED_CLEANUPS {
            let message =
                format!("cleanup regions are nested more than {MOST_NESTED_CLEANUPS} deep");
            return Err(Diagnostic::new(Code::TooDeep, self.op.span(), message));
        }
        self.flow.cleanup_depth += 1;
        build(self)?;
        self.flow.cleanup_depth -= 1;
        Ok(())
    }

    /// `block`, as a place to jump to that stands at the op in this position.
    pub(super) fn destination_at(&self, block: Label, position: usize) -> Destination {
        let encloses =
            |it: &Cleanup| it.extent.as_ref().is_some_and(|extent| extent.contains(&position));
        Destination { block, cleanups: self.flow.cleanups.partition_point(encloses) }
    }

    /// Whether a jump there would run a cleanup on its way.
    pub fn leaves_cleanups(&self, destination: Destination) -> bool {
        destination.cleanups < self.flow.cleanups.len()
    }
}
