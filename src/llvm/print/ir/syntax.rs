//! The writer of LLVM IR.

use crate::llvm::print::writer::Writer;

/// The syntax of LLVM IR. Metadata is numbered from 0: TBAA nodes, tags, loops, the compile unit, the
/// module flag, debug types and debug nodes. The numbers are known only outside the drafts.
#[derive(Clone, Copy, Default)]
pub(super) struct Ir {
    pub unit: usize,
    pub first_node: usize,
}

impl Ir {
    pub fn first_type(self) -> usize {
        self.unit + 2
    }
}

pub(super) type W<'m> = Writer<'m, Ir>;
