//! The text of some functions or globals, with gaps for what depends on the whole module.
//!
//! In the text a gap is [`GAP_START`], a number, and a letter that says what the number stands for.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::link::Link;
use super::store::Stored;
use crate::llvm::{Function, Global, Label, Symbol, TbaaTag};

/// No other text has this character, since strings escape it.
pub const GAP_START: &str = "\u{1}";
/// The number is a position in [`Notes::gaps`].
pub const LISTED: &str = "g";
/// The number is that of one of the draft's own debug nodes.
pub const NODE: &str = "n";
pub const LONGEST_GAP: usize = 24;

/// This much of one function's text is stored without waiting for the rest.
pub const LONG_TEXT: usize = 96 << 10;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Gap {
    /// Its alias in the dialect, and its number in LLVM IR.
    Tag(TbaaTag),
    /// The number of a loop's metadata, given how many loops with hints come before it.
    Loop(usize),
    /// The number of the block to which a function gives this address tag.
    Block(Symbol, u32),
    /// The name of the dialect's op that holds the comdats.
    ComdatTable,
}

impl Gap {
    pub fn tag(&self) -> Option<TbaaTag> {
        if let Self::Tag(tag) = self { Some(*tag) } else { None }
    }
}

#[derive(Default)]
pub struct Draft {
    /// The start of the text, if that has grown long.
    pub(super) stored: Vec<Stored>,
    pub(super) text: String,
    pub(super) notes: Notes,
}

impl Draft {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { text: String::with_capacity(bytes.min(2 * LONG_TEXT)), ..Self::default() }
    }
}

/// What the rest of the module must know of a draft.
#[derive(Default)]
pub struct Notes {
    pub gaps: IndexSet<Gap, FxBuildHasher>,
    /// How many of its loops have hints.
    pub loops: usize,
    pub tagged_blocks: Vec<((Symbol, u32), Label)>,
    pub comdats: Vec<Symbol>,
}

impl Notes {
    pub fn add_function(&mut self, function: &Function) {
        self.comdats.extend(Link::of_function(function).comdat.cloned());
        let Some(body) = &function.body else { return };
        self.loops += body.loops.as_ref().map_or(0, |loops| loops.hints.len());
        for (label, block) in body.blocks.iter() {
            let entry = |tag| ((function.name.clone(), tag), label);
            self.tagged_blocks.extend(block.address_tag.map(entry));
        }
    }

    pub fn add_global(&mut self, global: &Global) {
        self.comdats.extend(Link::of_global(global).comdat.cloned());
    }
}
