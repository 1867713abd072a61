//! The way back from an instruction to CIR.

use crate::ir::{ItemId, Module, OpId, OpRef};

/// The CIR op that an instruction came from, if any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin(Option<(ItemId, OpId)>);

impl Origin {
    pub fn of(op: OpRef) -> Self {
        Self(Some((op.item_id(), op.id)))
    }

    /// The op within its function or global.
    pub fn id(self) -> Option<OpId> {
        Some(self.0?.1)
    }

    pub fn op(self, module: &Module) -> Option<OpRef<'_>> {
        let (item, op) = self.0?;
        Some(module.item(item)?.at(op))
    }
}
