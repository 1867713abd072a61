//! What the builder remembers of control flow: open scopes, pending cleanups, guards and labels.

use std::ops::RangeInclusive;

use indexmap::{IndexMap, IndexSet};
use num_bigint::BigInt;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::dialect::key;
use crate::ir::{Constant, Context, OpRef, Opcode};
use crate::llvm::{Label, Ty, Val};

pub type Values = SmallVec<[Val; 4]>;

/// Where a jump goes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Destination {
    pub block: Label,
    /// How many cleanups are still pending there.
    pub(super) cleanups: usize,
}

/// What an op offers the ops inside it.
#[derive(Default)]
pub struct Scope {
    pub on_break: Option<Destination>,
    pub on_continue: Option<Destination>,
    /// Where `cir.condition` goes: into the loop, or out.
    pub on_condition: Option<(Label, Label)>,
    pub cases: Option<Cases>,
    /// In a handler that takes no token: the exception, and the object if it has been caught.
    pub exception: Option<Val>,
    pub caught: Option<Val>,
}

/// The cases that a switch has met so far.
#[derive(Default)]
pub struct Cases {
    pub values: Vec<(BigInt, Label)>,
    pub ranges: Vec<(BigInt, BigInt, Label)>,
    pub defaults: Vec<Label>,
}

/// A cleanup that runs when its scope is left normally.
pub struct Cleanup {
    /// The ops inside its scope.
    pub(super) extent: Option<RangeInclusive<usize>>,
    /// Takes the number of the exit to go on to. 0 is the end of the scope.
    pub(super) entry: Option<Label>,
    pub(super) exits: IndexSet<Destination, FxBuildHasher>,
}

/// How the region being lowered ends.
pub enum Ending {
    /// It has one block, so what follows it goes on in the same one.
    InPlace(Values),
    Branch(Label),
}

#[derive(Default)]
pub struct Flow<'m> {
    pub(super) scopes: Vec<Scope>,
    pub(super) cleanups: Vec<Cleanup>,
    pub guards: Vec<Guard>,
    pub(super) endings: Vec<Ending>,
    /// By CIR block.
    pub(super) blocks: Vec<Option<Label>>,
    pub(super) labels: Labels<'m>,
    /// How many cleanup regions enclose the current op.
    pub(super) cleanup_depth: usize,
    /// Some jump enters a region from the side, so a value may not dominate its uses.
    pub irregular: bool,
}

impl<'m> Flow<'m> {
    pub fn new(item: OpRef<'m>) -> Self {
        let labels = Labels::of(item);
        Self {
            blocks: vec![None; item.body.blocks.len()],
            irregular: !labels.is_empty(),
            labels,
            ..Self::default()
        }
    }
}

/// The field of an exception in flight that points to it. The other is the selector.
pub const EXCEPTION_POINTER: u32 = 0;

pub fn exception_type() -> Ty {
    Ty::tuple([Ty::PTR, Ty::I32])
}

/// What a scope does with an exception that reaches it.
pub enum Handler {
    Cleanup,
    /// Catches these type infos. A null one catches everything, and an array of them catches
    /// whatever is not in it.
    Catch(Vec<Val>),
}

pub struct Guard {
    pub(super) handler: Handler,
    /// Where calls unwind to while this is the innermost guard.
    pub(super) pad: Option<Label>,
    /// Takes the exception, from the pad or from an inner guard.
    pub(super) dispatch: Option<Label>,
}

#[derive(Default)]
pub struct Labels<'m> {
    /// The position of each `cir.label`, and its block once it has one. In the order of the text.
    pub(super) places: IndexMap<&'m str, (usize, Option<Label>), FxBuildHasher>,
    /// Those that a `cir.block_address` names.
    pub(super) addressed: Vec<&'m str>,
    pub(super) computed: Option<Computed<'m>>,
}

/// What all the computed jumps of a function share, so that its edges stay few.
#[derive(Clone, Copy)]
pub struct Computed<'m> {
    /// Takes the address.
    pub(super) block: Label,
    /// The first and the last label that it may go to.
    pub(super) bounds: [Option<&'m str>; 2],
}

impl<'m> Labels<'m> {
    pub fn of(item: OpRef<'m>) -> Self {
        let place = |op: OpRef<'m>| Some((op.get(key::LABEL)?, (op.position(), None)));
        let addressed = item.scan_item().chain([item]).filter_map(OpRef::addressed_label);
        Self {
            places: item.walk_for(&[Opcode::Label]).filter_map(place).collect(),
            addressed: addressed.map(|(_, label)| label).collect(),
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }
}

/// By function, the labels whose address some constant takes.
pub fn labels_in_constants(context: &Context) -> FxHashMap<&str, Vec<&str>> {
    let mut found: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for attr in context.attrs() {
        if let Some((Constant::Label { function, label }, _)) = attr.constant() {
            found.entry(&context[*function]).or_default().push(&context[*label]);
        }
    }
    found
}
