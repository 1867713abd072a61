//! The top level of the lowered model.

use id_arena::Arena;

use super::{
    Const, DebugInfo, Function, Linking, Locations, NodeId, Struct, StructId, Symbol, TbaaId,
    TbaaNode, Ty,
};

#[derive(Debug, Default)]
pub struct Module {
    pub data_layout: String,
    /// `None` when only a layout was given.
    pub triple: Option<String>,
    pub inline_asm: Vec<String>,
    pub structs: Arena<Struct, StructId>,
    /// Any node among a node's members has a lower id.
    pub tbaa: Arena<TbaaNode, TbaaId>,
    pub globals: Vec<Global>,
    pub aliases: Vec<Alias>,
    /// Definitions and declarations, those of intrinsics and runtime functions included.
    pub functions: Vec<Function>,
    pub constructors: Vec<Structor>,
    pub destructors: Vec<Structor>,
    /// How many loops have hints.
    pub hinted_loops: usize,
    pub debug: Option<DebugInfo>,
    /// Never together with `debug`, whose places are the dialect's locations.
    pub locations: Option<Locations>,
}

impl Module {
    /// See [`DebugInfo::symbols`].
    pub fn debug_node(&self, symbol: &str) -> Option<NodeId> {
        self.debug.as_ref()?.symbols.get(symbol).copied()
    }
}

#[derive(Debug)]
pub struct Global {
    pub name: Symbol,
    pub linking: Linking,
    /// The type of the initialiser, if there is one.
    pub ty: Ty,
    pub initializer: Option<Const>,
    pub constant: bool,
    pub thread_local: Option<TlsModel>,
    pub address_space: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TlsModel {
    GeneralDynamic,
    LocalDynamic,
    InitialExec,
    LocalExec,
}

#[derive(Debug)]
pub struct Alias {
    pub name: Symbol,
    pub linking: Linking,
    /// A function or global that this module defines.
    pub target: Symbol,
}

/// A function that runs before or after `main`.
#[derive(Debug)]
pub struct Structor {
    pub function: Symbol,
    pub priority: u32,
    /// It runs only if the linker keeps this module's definition of that symbol.
    pub key: Option<Symbol>,
}

impl Structor {
    pub fn new(function: Symbol, priority: u32) -> Self {
        Self { function, priority, key: None }
    }
}
