//! The writer of the LLVM dialect.

use rustc_hash::FxHashMap;

use super::unfold::Unfolded;
use crate::llvm::print::writer::Writer;
use crate::llvm::{Const, DebugInfo};

/// The syntax of the LLVM dialect, in which a constant is an op.
#[derive(Default)]
pub(super) struct Dialect<'d> {
    /// Known only outside the drafts.
    pub debug: Option<(&'d DebugInfo, &'d Unfolded)>,
    /// The ops that make the constants of the current function, which open its entry block.
    pub prologue: String,
    /// The number in the prologue of each of the function's constants.
    pub numbers: Vec<Option<u32>>,
    /// The same for the other constants that those are built from.
    pub parts: FxHashMap<Const, u32>,
    pub next_constant: u32,
}

pub(super) type W<'m, 'd> = Writer<'m, Dialect<'d>>;
