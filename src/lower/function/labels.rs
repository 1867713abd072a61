//! The labels of a function, and the jumps that go by their addresses.

use super::Builder;
use super::state::{Computed, Destination};
use crate::ir::Opcode;
use crate::llvm::{Const, ConstValue, Op, Ty, Val};
use crate::support::diag::Result;

impl<'m> Builder<'m> {
    /// The place that a label names, as seen from the current op.
    pub fn label(&mut self, name: &str) -> Result<Destination> {
        let Some(&(position, block)) = self.flow.labels.places.get(name) else {
            let name = name.escape_debug();
            return Err(self.unsupported(format!("the function has no label \"{name}\"")));
        };
        let block = block.unwrap_or_else(|| self.new_block());
        self.flow.labels.places[name].1 = Some(block);
        Ok(self.destination_at(block, position))
    }

    pub fn place_label(&mut self, name: &str) -> Result<()> {
        if self.flow.cleanup_depth > 0 {
            return Err(self.unsupported("it stands in a cleanup region"));
        }
        let block = self.label(name)?.block;
        self.start(block);
        Ok(())
    }

    pub fn label_address(&mut self, name: &str) -> Result<Val> {
        let function = self.item.symbol_name().filter(|_| self.item.is(Opcode::Func));
        let function = function.ok_or_else(|| self.unsupported("it is not in a function"))?;
        let value = ConstValue::BlockAddress(self.shared.symbol(function), self.tag(name)?);
        Ok(self.constant(Const { ty: Ty::PTR, value }))
    }

    /// Marks the label's block as one whose address is taken.
    fn tag(&mut self, name: &str) -> Result<u32> {
        let block = self.label(name)?.block;
        let tag =
            self.env.label_tag(self.item.symbol_name().unwrap_or(""), name).expect("found above");
        Ok(*self.body.blocks[block].address_tag.insert(tag))
    }

    /// A constant outlives its last use, so it may name a label that an edit has erased.
    fn labels_in_constants(&self) -> Vec<&'m str> {
        let found = self.item.symbol_name().and_then(|it| self.shared.labels_in_constants.get(it));
        let is_placed = |name: &&str| self.flow.labels.places.contains_key(name);
        found.into_iter().flatten().copied().filter(is_placed).collect()
    }

    /// Jumps to one of the labels whose address is taken.
    pub fn jump_to_address(&mut self, address: Val) -> Result<()> {
        let computed = match self.flow.labels.computed {
            Some(computed) => computed,
            None => self.computed_jump()?,
        };
        self.flow.labels.computed = Some(computed);
        for name in computed.bounds.into_iter().flatten() {
            let destination = self.label(name)?;
            if self.leaves_cleanups(destination) {
                let name = name.escape_debug();
                return Err(self.unsupported(format!("a jump to \"{name}\" would skip a cleanup")));
            }
        }
        self.br(computed.block, &[address]);
        Ok(())
    }

    fn computed_jump(&mut self) -> Result<Computed<'m>> {
        let mut names = self.labels_in_constants();
        names.extend(&self.flow.labels.addressed);
        names.sort_by_key(|name| self.flow.labels.places.get_index_of(name));
        names.dedup();
        let targets =
            names.iter().map(|name| self.tag(name).and(self.label(name)).map(|it| it.block));
        let targets: Box<_> = targets.collect::<Result<_>>()?;
        let block = self.new_block();
        let address = self.add_argument(block, Ty::PTR);
        self.body.order.push(block);
        self.within(block, |builder| match targets.is_empty() {
            true => builder.terminate(Op::Unreachable, &[]),
            false => builder.terminate(Op::IndirectBr(targets), &[address]),
        });
        Ok(Computed { block, bounds: [names.first().copied(), names.last().copied()] })
    }

    /// Gives a block to each label that is named but stands in code that was left out, such as a
    /// handler for a body that cannot throw.
    pub(super) fn finish_labels(&mut self) -> Result<()> {
        if self.op.id == self.item.id {
            self.labels_in_constants().iter().try_for_each(|name| self.tag(name).map(drop))?;
        }
        let blocks: Vec<_> = self.flow.labels.places.values().filter_map(|it| it.1).collect();
        for block in blocks {
            if self.body.blocks[block].insts.is_empty() {
                self.start(block);
                self.terminate(Op::Unreachable, &[]);
            }
        }
        Ok(())
    }
}
