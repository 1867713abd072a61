//! Where the lowered code came from: debug info, or the input's own locations.

use std::sync::Arc;

use id_arena::Arena;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{Origin, Symbol};
use crate::ir::{RecordKind, arena_id};

/// MLIR locations as text, for the LLVM dialect to carry.
#[derive(Debug, Default)]
pub struct Locations {
    /// Each `#name` and its `loc(...)`, after the aliases that it mentions.
    pub aliases: Vec<(String, String)>,
    pub module: Option<String>,
    pub symbols: FxHashMap<Symbol, String>,
    /// By function and position.
    pub params: FxHashMap<(Symbol, usize), String>,
    pub insts: FxHashMap<Origin, String>,
}

arena_id! {
    /// An entry of [`DebugInfo::nodes`].
    NodeId
}

arena_id! {
    /// An entry of [`DebugInfo::types`].
    DebugTypeId
}

/// One compile unit.
#[derive(Debug)]
pub struct DebugInfo {
    /// There are no variables, blocks or types.
    pub lines_only: bool,
    /// Such as `DW_LANG_C11`.
    pub language: &'static str,
    pub producer: &'static str,
    /// Each after the nodes that it refers to. The first is the unit's file.
    pub nodes: IndexSet<Node, FxBuildHasher>,
    /// A graph, in which every cycle passes through a record.
    pub types: Arena<DebugType, DebugTypeId>,
    /// The records that no node leads to.
    pub retained: Vec<DebugTypeId>,
    /// A function's [`Node::Place`], whose scope is its subprogram, or a global's [`Node::Global`].
    pub symbols: FxHashMap<Symbol, NodeId>,
}

impl DebugInfo {
    pub const UNIT_FILE: NodeId = NodeId::from_index(0);

    pub fn is_indirect(&self, variable: NodeId) -> bool {
        matches!(self.nodes[variable.index()], Node::Variable { indirect: true, .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Point {
    pub file: NodeId,
    /// 0 for code that belongs to no line.
    pub line: u32,
    pub column: u16,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    File {
        name: String,
        directory: Arc<str>,
    },
    Subprogram(Entity),
    /// Always in the unit's scope: LLVM 22 and 23 accept no common form of a static local.
    Global(Entity),
    Block {
        scope: NodeId,
        at: Point,
    },
    /// The part of a scope that is written in another file.
    InFile {
        scope: NodeId,
        file: NodeId,
    },
    /// `at` is in the file of `scope`.
    Place {
        scope: NodeId,
        at: Point,
        inlined_at: Option<NodeId>,
    },
    Variable {
        scope: NodeId,
        name: Arc<str>,
        at: Point,
        ty: DebugTypeId,
        /// The first parameter is 1, and a local is 0.
        arg: u16,
        /// What is declared for it holds only its address.
        indirect: bool,
    },
}

/// The definition of a function or global.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Entity {
    pub name: Arc<str>,
    /// The name is a C++ symbol, for the debugger to demangle.
    pub mangled: bool,
    pub at: Point,
    pub ty: DebugTypeId,
    pub local: bool,
}

/// Sizes and offsets are in bits. A type that is `None` is `void`.
#[derive(Clone, Debug)]
pub enum DebugType {
    Basic {
        name: String,
        size: u64,
        /// Such as `DW_ATE_signed`.
        encoding: &'static str,
    },
    Pointer {
        pointee: Option<DebugTypeId>,
        size: u64,
    },
    Array {
        element: DebugTypeId,
        /// -1 if it is known only at run time.
        count: i64,
        size: u64,
        vector: bool,
    },
    /// The result, the parameters, and then `None` if it is variadic.
    Function(Vec<Option<DebugTypeId>>),
    Record {
        kind: RecordKind,
        name: String,
        size: u64,
        /// `None` if it is incomplete.
        members: Option<Vec<DebugTypeId>>,
    },
    Member {
        name: String,
        ty: DebugTypeId,
        offset: u64,
        size: u64,
        /// For a bit-field, the offset of the unit that it lies in, which is a member too.
        unit: Option<u64>,
    },
}

impl DebugType {
    /// The types that this one is written in terms of.
    pub fn parts(&self) -> SmallVec<[DebugTypeId; 2]> {
        match self {
            Self::Basic { .. } => SmallVec::new(),
            Self::Pointer { pointee, .. } => pointee.iter().copied().collect(),
            Self::Array { element: part, .. } | Self::Member { ty: part, .. } => [*part][..].into(),
            Self::Function(types) => types.iter().flatten().copied().collect(),
            Self::Record { members, .. } => members.iter().flatten().copied().collect(),
        }
    }

    pub fn is_record(&self) -> bool {
        matches!(self, Self::Record { .. })
    }
}
