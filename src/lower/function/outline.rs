//! Builds a function of its own from code inside the current item.

use std::mem::{replace, swap, take};

use super::Builder;
use crate::flow::{Flow, Labels};
use crate::llvm::{Function, Linking, Prototype, Symbol, Ty};
use crate::support::diag::Result;

impl Builder<'_> {
    /// Adds an internal function that ignores its parameters and gives nothing. Its code may come
    /// from the current op's regions, but cannot see the values around that op, nor have labels.
    pub fn outline(
        &mut self,
        name: Symbol,
        params: &[Ty],
        build: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let used = self.op.walk().flat_map(|op| op.all_operands()).map(|value| value.id.index());
        let hidden: Vec<_> = used.map(|index| (index, self.values[index].take())).collect();
        let mut flow = replace(&mut self.flow, Flow::new(0, Labels::default()));
        swap(&mut flow.blocks, &mut self.flow.blocks);
        let outer = (take(&mut self.body), self.current.take(), take(&mut self.allocas));
        let caches = (take(&mut self.frame), self.personality.take());
        let of_body = (take(&mut self.off_null), take(&mut self.loop_numbers));

        let entry = self.new_block();
        self.start(entry);
        params.iter().for_each(|ty| _ = self.add_argument(entry, ty.clone()));
        build(self)?;
        self.finish_body()?;
        self.definitions.functions.push(Function {
            name,
            linking: Linking { linkage: Some("internal"), ..Linking::default() },
            prototype: Prototype::of_procedure(params.iter().cloned().map(Into::into).collect()),
            attrs: Vec::new(),
            personality: self.personality.take(),
            body: Some(take(&mut self.body)),
        });

        (self.body, self.current, self.allocas) = outer;
        (self.frame, self.personality) = caches;
        (self.off_null, self.loop_numbers) = of_body;
        swap(&mut flow.blocks, &mut self.flow.blocks);
        self.flow = flow;
        hidden.into_iter().rev().for_each(|(index, value)| self.values[index] = value);
        Ok(())
    }
}
