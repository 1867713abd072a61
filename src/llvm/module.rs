//! The top level of the lowered model.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Const, DebugInfo, Linking, Locations, Prototype, Symbol, TbaaNode, Ty};

/// All of a module but its functions and globals, which are printed one by one.
#[derive(Debug, Default)]
pub struct Module<'m> {
    pub data_layout: &'m str,
    /// `None` when only a layout was given.
    pub triple: Option<&'m str>,
    pub inline_asm: Vec<&'m str>,
    /// The nodes that the tags reach, in the order of their ids.
    pub tbaa: Vec<TbaaNode<'m>>,
    pub aliases: Vec<Alias>,
    /// The target of each alias, among other symbols.
    pub shapes: FxHashMap<Symbol, Shape>,
    pub constructors: Vec<Structor>,
    pub destructors: Vec<Structor>,
    /// Names that no symbol has, for the dialect's op that holds the comdats and for the global
    /// that holds the debug types of unused records.
    pub comdat_table: String,
    pub record_holder: String,
    pub debug: Option<DebugInfo>,
    /// Empty if there is `debug`, whose places are the dialect's locations.
    pub locations: Locations<'m>,
}

/// What is kept of a function or global that has been printed.
#[derive(Debug)]
pub enum Shape {
    Function(Arc<Prototype>),
    Global(Ty, Option<TlsModel>),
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
