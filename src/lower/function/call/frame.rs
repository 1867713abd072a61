//! What the function being built keeps for its whole length.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::convention::Convention;
use super::users::Users;
use crate::ir::{AttrId, ValueId};
use crate::llvm::{Label, Val};

#[derive(Default)]
pub struct Frame {
    pub(super) convention: Option<Arc<Convention>>,
    /// Where the result goes: the caller's memory, or a slot that keeps it while cleanups run.
    pub(super) result: Option<Val>,
    /// Where returns go once their cleanups have run.
    pub(super) exit: Option<Label>,
    /// The allocas that are the caller's memory.
    pub(super) in_place: FxHashMap<ValueId, Val>,
    pub(super) users: OnceCell<Users>,
    pub constants: FxHashMap<AttrId, Val>,
    pub exception: Option<Val>,
    /// The blocks of labels, by their order in the text.
    pub labels: BTreeMap<usize, Label>,
    /// Takes the address of every computed jump, so that the edges stay few.
    pub computed_jump: Option<Label>,
}
