//! The writer of the LLVM dialect.

use rustc_hash::FxHashMap;

use super::aliases::Aliases;
use crate::llvm::Const;
use crate::llvm::print::writer::Writer;

/// The syntax of the LLVM dialect, in which a constant is an op.
#[derive(Clone)]
pub(super) struct Dialect<'d> {
    pub aliases: &'d Aliases,
    /// The ops that make the constants of the current function, which open its entry block.
    pub prologue: String,
    /// The number of each constant in the prologue.
    pub constants: FxHashMap<Const, u32>,
    pub next_constant: u32,
}

pub(super) type W<'m, 'd> = Writer<'m, Dialect<'d>>;
