//! The state in which the addresses of a function are followed.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::catalogue::Catalogue;
use super::code::Body;
use super::machine::MachineTypes;
use super::metadata::Metadata;
use super::types::DebugTypes;
use crate::ir::TypeId;
use crate::query::{Resolver, Strides};
use crate::support::diag::Span;

/// What the functions of a file share.
pub struct File<'a> {
    pub source: &'a str,
    pub metadata: &'a Metadata<'a>,
    pub types: &'a DebugTypes,
    pub resolver: Resolver<'a>,
    pub catalogue: Catalogue<'a>,
    /// The `!dbg` attachments of each global and function.
    pub symbols: FxHashMap<&'a str, Vec<&'a str>>,
}

/// Follows the addresses of one function.
pub struct Tracer<'a, 's> {
    pub file: &'a File<'a>,
    pub machine: &'a MachineTypes<'s>,
    pub body: &'a Body<'a>,
    pub is_optimised: bool,
    pub known: FxHashMap<&'a str, Views>,
}

/// One reading of a pointer. Casts and inlining can give a pointer several.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    /// Never an array: which element of a variable is meant does not matter.
    pub root: TypeId,
    pub extent: Extent,
    pub offset: i128,
    pub strides: Strides,
    /// See [`Probe::is_loose`](crate::query::Probe::is_loose).
    pub is_loose: bool,
    /// The last few LLVM types that were indexed on the way.
    pub indexed: SmallVec<[TypeId; 4]>,
    /// Every step from the root was an instruction. Steps from a global fold into constants, and
    /// those that add nothing then vanish.
    pub is_literal: bool,
    /// The quoted name of the variable that is the root.
    pub variable: Option<Span>,
}

/// Whether more of the root's type lie around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Single,
    Array,
    Unknown,
}

/// Empty if nothing is known.
pub type Views = Vec<View>;
