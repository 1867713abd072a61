//! The writer of LLVM IR.

use crate::llvm::print::writer::Writer;

/// The syntax of LLVM IR.
#[derive(Clone)]
pub(super) struct Ir;

pub(super) type W<'m> = Writer<'m, Ir>;
