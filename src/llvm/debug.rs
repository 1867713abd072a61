//! Where the lowered code came from: debug info, or the input's own locations.

use std::borrow::Cow;

use id_arena::Arena;
use smallvec::SmallVec;

use crate::ir::{RecordKind, arena_id};

/// An MLIR location as text, for the LLVM dialect to carry.
pub type Carried<'m> = Cow<'m, str>;

/// Where one function or global came from. It has debug nodes or carried locations, never both.
#[derive(Default)]
pub struct SourceInfo<'m> {
    /// A function's [`Node::Place`], or a global's [`Node::Global`].
    pub node: Option<NodeId>,
    /// The scope of that place.
    pub subprogram: Option<NodeId>,
    pub location: Option<Carried<'m>>,
    /// By position. It may end early.
    pub params: Vec<Option<Carried<'m>>>,
    /// For each instruction of the pool.
    pub insts: Vec<Carried<'m>>,
}

/// The carried locations that belong to no function or global.
#[derive(Debug, Default)]
pub struct Locations<'m> {
    /// Each `#name` and what it stands for, after the names that this mentions.
    pub definitions: Vec<(&'m str, Carried<'m>)>,
    pub module: Option<Carried<'m>>,
    /// For each of the module's aliases.
    pub aliases: Vec<Option<Carried<'m>>>,
}

arena_id! {
    /// An entry of [`DebugInfo::nodes`]. In a function or global, it counts the nodes of its draft.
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
    /// Where the front end ran, if that is known. The names of files may start from there.
    pub directory: String,
    /// Each after the nodes that it refers to. The first is the unit's file.
    pub nodes: Vec<Node>,
    /// A graph, in which every cycle passes through a record.
    pub types: Arena<DebugType, DebugTypeId>,
    /// The records that no node leads to.
    pub retained: Vec<DebugTypeId>,
}

impl DebugInfo {
    pub const UNIT_FILE: NodeId = NodeId::from_index(0);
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
    File(Box<str>),
    Subprogram(Box<Entity>),
    /// Always in the unit's scope: LLVM 22 and 23 accept no common form of a static local.
    Global(Box<Entity>),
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
        name: Box<str>,
        at: Point,
        ty: DebugTypeId,
        /// The first parameter is 1, and a local is 0.
        arg: u16,
    },
}

impl Node {
    /// Replaces the id of each node and type that it refers to.
    pub fn renumber(
        &mut self,
        node: impl Fn(NodeId) -> NodeId,
        debug_type: impl Fn(DebugTypeId) -> DebugTypeId,
    ) {
        let (nodes, ty) = match self {
            Self::File(_) => return,
            Self::Subprogram(entity) | Self::Global(entity) => {
                ([Some(&mut entity.at.file), None, None], Some(&mut entity.ty))
            }
            Self::Block { scope, at } => ([Some(scope), Some(&mut at.file), None], None),
            Self::InFile { scope, file } => ([Some(scope), Some(file), None], None),
            Self::Place { scope, at, inlined_at } => {
                ([Some(scope), Some(&mut at.file), inlined_at.as_mut()], None)
            }
            Self::Variable { scope, at, ty, .. } => {
                ([Some(scope), Some(&mut at.file), None], Some(ty))
            }
        };
        nodes.into_iter().flatten().for_each(|id| *id = node(*id));
        ty.into_iter().for_each(|id| *id = debug_type(*id));
    }
}

/// The definition of a function or global.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Entity {
    pub name: Box<str>,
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
