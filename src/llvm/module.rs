//! The top level of the lowered model.

use id_arena::Arena;

use super::{Const, DebugInfo, Function, Locations, NodeId, Struct, StructId, Symbol, Ty};
use crate::ir::arena_id;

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

/// How a function, global or alias links.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Linking {
    /// LLVM's keyword, such as `linkonce_odr`. `None` is external.
    pub linkage: Option<&'static str>,
    /// `hidden` or `protected`.
    pub visibility: Option<&'static str>,
    pub dso_local: bool,
    pub unnamed_addr: bool,
    /// The name of a comdat of the kind `any`.
    pub comdat: Option<Symbol>,
    pub section: Option<String>,
    pub align: Option<u64>,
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
    /// The priority of one that states none.
    pub const LAST: u32 = 65535;

    pub fn new(function: Symbol, priority: u32) -> Self {
        Self { function, priority, key: None }
    }
}

arena_id! {
    /// An entry of [`Module::tbaa`].
    TbaaId
}

/// A TBAA root, which has no members, or a type descriptor. A scalar's one member is its parent.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TbaaNode {
    pub id: String,
    pub members: Vec<(TbaaId, u64)>,
}

/// Packed, since its size decides that of every instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(Rust, packed(4))]
pub struct TbaaTag {
    pub base: TbaaId,
    pub access: TbaaId,
    pub offset: u64,
}
