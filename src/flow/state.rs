//! What is remembered on the way through a function: open scopes, pending cleanups and guards.
//! `B`, `V` and `T` are an emitter's blocks, values and targets of jumps.

use std::ops::RangeInclusive;

use indexmap::IndexSet;
use num_bigint::BigInt;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::labels::Labels;
use crate::ir::{OpId, OpRef};

pub type Values<V> = SmallVec<[V; 4]>;

pub struct Flow<'m, B, V, T> {
    pub(super) scopes: Vec<Scope<B, V, T>>,
    pub(super) cleanups: Vec<Cleanup<'m, B, T>>,
    /// Outermost first.
    pub guards: Vec<Guard<B, V>>,
    pub(super) endings: Vec<Ending<B, V>>,
    /// By CIR block.
    pub blocks: Vec<Option<B>>,
    pub labels: Labels<'m>,
    /// How many cleanup regions enclose the current op.
    pub cleanup_depth: usize,
    /// Some block is entered other than through the ops before it, so a value may not dominate its
    /// uses.
    pub irregular: bool,
}

impl<'m, B: Copy, V, T> Flow<'m, B, V, T> {
    /// For the code of an item that has up to this many blocks.
    pub fn new(blocks: usize, labels: Labels<'m>) -> Self {
        let (scopes, cleanups, guards, endings) = Default::default();
        let blocks = vec![None; blocks];
        Self {
            scopes,
            cleanups,
            guards,
            endings,
            blocks,
            labels,
            cleanup_depth: 0,
            irregular: false,
        }
    }

    pub fn has_pending_cleanups(&self) -> bool {
        !self.cleanups.is_empty()
    }

    /// Whether anything in the function cares about an exception that is thrown here.
    pub fn is_guarded(&self) -> bool {
        !self.guards.is_empty()
    }

    /// Whether the current op stands in a region that goes on somewhere when it yields.
    pub fn is_nested(&self) -> bool {
        !self.endings.is_empty()
    }
}

/// Where a jump goes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Destination<T> {
    pub target: T,
    /// How many cleanups are still pending there.
    pub(super) cleanups: usize,
}

impl<T> Destination<T> {
    /// A place outside every cleanup's scope.
    pub fn outermost(target: T) -> Self {
        Self { target, cleanups: 0 }
    }
}

/// What an op offers the ops inside it.
pub enum Scope<B, V, T> {
    Loop {
        on_break: Destination<T>,
        on_continue: Destination<T>,
        /// Where `cir.condition` goes: into the body, or out.
        on_condition: (B, B),
    },
    Switch {
        on_break: Destination<T>,
        cases: Cases<B>,
    },
    Handler {
        exception: V,
        /// The thrown object, if the handler leaves it to the flattener to begin the catch.
        caught: Option<V>,
    },
}

/// The cases that a switch has met so far.
pub struct Cases<B> {
    pub count: usize,
    pub values: Vec<(BigInt, B)>,
    pub ranges: Vec<(BigInt, BigInt, B)>,
    pub default: Option<B>,
}

/// A cleanup that runs when its scope is left normally.
pub struct Cleanup<'m, B, T> {
    /// The positions of the ops inside its scope. Only a function with labels needs them.
    pub extent: Option<RangeInclusive<usize>>,
    /// Made by the first jump to it.
    pub entry: Option<B>,
    /// Where it may go on to, besides the end of its scope.
    pub exits: IndexSet<Destination<T>, FxBuildHasher>,
    pub jumps: Vec<Jump<'m, B>>,
}

/// A jump to a cleanup. Upstream numbers the ways out only if there are several, so the block stays
/// open until all are known.
pub struct Jump<'m, B> {
    pub op: OpRef<'m>,
    pub from: B,
    /// Among [`Cleanup::exits`].
    pub exit: usize,
}

/// How the current region ends.
pub enum Ending<B, V> {
    /// It has one block, so what follows it goes on in the same one.
    InPlace(Values<V>),
    Branch(B),
}

/// What a scope does with an exception that reaches it.
pub enum Handler<V> {
    Cleanup,
    Terminate,
    /// Tries the handlers of a `cir.try`. `clauses` are what its emitter's landing pads list.
    Catch {
        clauses: Vec<V>,
        catches_all: bool,
    },
}

/// A scope that an exception does not leave unnoticed.
pub struct Guard<B, V> {
    /// The op that it is built for.
    pub op: OpId,
    pub handler: Handler<V>,
    /// It, or a `cir.try` around it, catches everything.
    pub is_caught: bool,
    /// Where calls unwind to while this is the innermost guard.
    pub pad: Option<B>,
    /// Takes the exception, from the pad or from an inner guard.
    pub dispatch: Option<B>,
    /// An inner guard hands exceptions to it.
    pub is_resumed: bool,
}
