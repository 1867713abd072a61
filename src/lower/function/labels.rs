//! The blocks of a function's labels, and the jumps that go by their addresses.

use super::Builder;
use crate::flow::{Cleanups, Emitter};
use crate::ir::Opcode;
use crate::llvm::{Const, ConstValue, Label, Op, Ty, Val};
use crate::support::diag::Result;

impl<'m> Builder<'m> {
    /// The block that a label starts.
    pub fn label(&mut self, name: &str) -> Result<Label> {
        let Some(index) = self.flow.labels.places.get_index_of(name) else {
            let name = name.escape_debug();
            return Err(self.unsupported(format!("the function has no label \"{name}\"")));
        };
        let block = self.frame.labels.get(&index).copied().unwrap_or_else(|| self.new_block());
        self.frame.labels.insert(index, block);
        Ok(block)
    }

    pub fn label_address(&mut self, name: &str) -> Result<Val> {
        let function = self.item.symbol_name().filter(|_| self.item.is(Opcode::Func));
        let function = function.ok_or_else(|| self.unsupported("it is not in a function"))?;
        let value = ConstValue::BlockAddress(self.shared.symbol(function), self.tag(name)?);
        Ok(self.constant(Const { ty: Ty::PTR, value }))
    }

    /// Marks the label's block as one whose address is taken.
    fn tag(&mut self, name: &str) -> Result<u32> {
        let block = self.label(name)?;
        let tag =
            self.env.label_tag(self.item.symbol_name().unwrap_or(""), name).expect("found above");
        Ok(*self.body.blocks[block].address_tag.insert(tag))
    }

    /// The tagged block of each label whose address is taken.
    fn addressed_blocks(&mut self) -> Result<Box<[Label]>> {
        let names = self.flow.labels.addressed.clone();
        names.into_iter().map(|name| self.tag(name).and_then(|_| self.label(name))).collect()
    }

    /// Jumps to one of the labels whose address is taken.
    pub fn jump_to_address(&mut self, address: Val) -> Result<()> {
        self.allow_computed_jump()?;
        let block = self.frame.computed_jump.map_or_else(|| self.computed_jump(), Ok)?;
        self.frame.computed_jump = Some(block);
        self.br(block, &[address]);
        Ok(())
    }

    fn computed_jump(&mut self) -> Result<Label> {
        let (targets, block) = (self.addressed_blocks()?, self.new_block());
        let address = self.add_argument(block, Ty::PTR);
        self.place(block);
        self.within(block, |builder| match targets.is_empty() {
            true => builder.unreachable(),
            false => builder.terminate(Op::IndirectBr(targets), &[address]),
        });
        Ok(block)
    }

    /// Gives a block to each label that is named but stands in code that was left out, such as a
    /// handler for a body that cannot throw.
    pub(super) fn finish_labels(&mut self) -> Result<()> {
        self.addressed_blocks()?;
        for block in std::mem::take(&mut self.frame.labels).into_values() {
            if self.body.blocks[block].insts.is_empty() {
                self.start(block);
                self.unreachable();
            }
        }
        Ok(())
    }
}
