//! Puts the blocks of a region in line with the code around it.

use rustc_hash::FxHashMap;

use super::emitter::Emitter;
use super::state::{Ending, Scope, Values};
use crate::ir::{BlockRef, EdgeRef, OpRef, RegionRef, TypeId};
use crate::support::diag::Result;
use crate::support::graph::{left_out, reverse_postorder};
use crate::support::limits::recurse;

type ScopeOf<'m, E> =
    Scope<<E as Emitter<'m>>::Block, <E as Emitter<'m>>::Value, <E as Emitter<'m>>::Target>;

pub trait Regions<'m>: Emitter<'m> {
    /// Builds a region at the current place, and goes on where it yields.
    fn region(&mut self, region: RegionRef<'m>) -> Result<()> {
        self.region_with(region, &[], &[]).map(drop)
    }

    /// As [`Regions::region`], for one that takes arguments or yields values of the types `yields`.
    fn region_with(
        &mut self,
        region: RegionRef<'m>,
        arguments: &[Self::Value],
        yields: &[TypeId],
    ) -> Result<Values<Self::Value>> {
        let Some(entry) = region.entry() else { return absent(self, yields) };
        if entry.args().len() > arguments.len() {
            return Err(self.refuse("nothing gives values to the arguments of its region"));
        }
        entry.args().zip(arguments).for_each(|(it, argument)| self.bind(it, *argument));
        let outer = *self.current_op();
        let values = recurse(|| match region.blocks().len() {
            1 => single_block(self, entry, yields),
            _ => several_blocks(self, region, yields),
        })?;
        *self.current_op() = outer;
        Ok(values)
    }

    /// Builds each block of a region. The entry's ops go in the current block.
    fn blocks(&mut self, region: RegionRef<'m>) -> Result<()> {
        for block in region.blocks().skip(1) {
            let new = self.new_block();
            self.flow().blocks[block.id.index()] = Some(new);
            block.args().try_for_each(|it| self.add_argument(new, it.ty).map(drop))?;
        }
        let blocks: Vec<_> = region.blocks().collect();
        let order = match self.keeps_order(region) {
            true => (0..blocks.len()).collect(),
            false => definitions_first(region, &blocks),
        };
        for block in order.into_iter().map(|position| blocks[position]) {
            if let Some(new) = self.flow().blocks[block.id.index()] {
                self.start_for(new, block)?;
            }
            ops(self, block)?;
        }
        Ok(())
    }

    /// The block that a CIR edge leads to.
    fn block_of(&mut self, edge: EdgeRef<'_>) -> Self::Block {
        self.flow().blocks[edge.block.id.index()].expect("no edge leads to an entry block")
    }
}

impl<'m, E: Emitter<'m>> Regions<'m> for E {}

fn absent<'m, E: Emitter<'m>>(out: &mut E, types: &[TypeId]) -> Result<Values<E::Value>> {
    types.iter().map(|ty| out.absent(*ty)).collect()
}

fn single_block<'m, E: Emitter<'m>>(
    out: &mut E,
    block: BlockRef<'m>,
    yields: &[TypeId],
) -> Result<Values<E::Value>> {
    out.flow().endings.push(Ending::InPlace(Values::new()));
    ops(out, block)?;
    match out.flow().endings.pop() {
        Some(Ending::InPlace(values)) if values.len() == yields.len() => Ok(values),
        _ => absent(out, yields),
    }
}

fn several_blocks<'m, E: Emitter<'m>>(
    out: &mut E,
    region: RegionRef<'m>,
    yields: &[TypeId],
) -> Result<Values<E::Value>> {
    let exit = if yields.is_empty() { out.new_join() } else { out.new_block() };
    let values = yields.iter().map(|ty| out.add_argument(exit, *ty)).collect::<Result<_>>()?;
    out.flow().endings.push(Ending::Branch(exit));
    out.blocks(region)?;
    out.flow().endings.pop();
    out.start(exit);
    Ok(values)
}

/// The positions of a region's blocks. Last come those that only a label leads to.
fn definitions_first(region: RegionRef<'_>, blocks: &[BlockRef<'_>]) -> Vec<usize> {
    let mut order = reverse_postorder(&region.successors());
    let unreached = left_out(&order, blocks.len());
    if !unreached.is_empty() {
        order.extend(by_values(blocks, unreached));
    }
    order
}

/// Moves a block up only if one before it uses its values. Branches cannot tell, since a jump may
/// enter such code anywhere.
fn by_values(blocks: &[BlockRef<'_>], unreached: Vec<usize>) -> impl Iterator<Item = usize> {
    let positions: FxHashMap<_, _> = unreached.iter().map(|it| (blocks[*it].id, *it)).collect();
    let mut needs = vec![Vec::new(); blocks.len()];
    for &position in &unreached {
        let used = blocks[position].ops().flat_map(OpRef::walk).flat_map(OpRef::all_operands);
        needs[position].extend(used.filter_map(|it| positions.get(&it.block()?.id).copied()));
    }
    needs[0].extend(unreached.into_iter().rev());
    reverse_postorder(&needs).into_iter().skip(1).rev()
}

fn ops<'m>(out: &mut impl Emitter<'m>, block: BlockRef<'m>) -> Result<()> {
    block.ops().try_for_each(|op| {
        *out.current_op() = op;
        out.emit(op)
    })
}

/// Builds a region inside a scope, and gives that back with what the ops have added to it.
pub fn scoped<'m, E: Emitter<'m>>(
    out: &mut E,
    scope: ScopeOf<'m, E>,
    region: RegionRef<'m>,
    arguments: &[E::Value],
) -> Result<ScopeOf<'m, E>> {
    out.flow().scopes.push(scope);
    out.region_with(region, arguments, &[])?;
    Ok(out.flow().scopes.pop().expect("pushed above"))
}

/// What `pick` makes of the innermost scope that it accepts.
pub fn find_in_scope<'m, E: Emitter<'m>, T>(
    out: &mut E,
    pick: impl FnMut(&mut ScopeOf<'m, E>) -> Option<T>,
) -> Result<T> {
    let found = out.flow().scopes.iter_mut().rev().find_map(pick);
    found.ok_or_else(|| out.refuse("nothing around it gives it a meaning"))
}
