//! The op table. Each op is one row in its family's file, with its check and its lowering below.
//! spec/adding-an-op.md explains the notation.
//!
//! `attributes`, `clause`, `hints`, `keys`, `linkage` and `shared` have no rows: they hold what
//! families share. `module` has the attributes of a module.

mod arithmetic;
mod array;
mod assembly;
mod atomic;
mod attributes;
mod bitfield;
mod bits;
mod call;
mod cast;
mod catch;
mod class;
mod clause;
mod compare;
mod complex;
mod constant;
mod control;
mod exception;
mod function;
mod global;
mod hint;
mod hints;
mod initialiser;
mod jump;
mod keys;
mod landing;
mod libc;
mod library;
mod linkage;
mod machine;
mod math;
mod member_pointer;
mod memory;
pub mod module;
mod record;
#[cfg(test)]
mod reference;
mod shared;
mod switch;
mod table;
mod unary;
mod variadic;
mod vector;

pub use attributes::{TARGET, assigned_union, has_trait, inline_kind, returns_twice};
pub use hints::may_go_unread;
pub use initialiser::start_up;
pub use jump::returned_variable;
pub use keys::{Unknown, Unknowns};
pub use table::*;

use crate::check::Checker;
use crate::diag::Result;
use crate::emit::{Builder, Definitions, Lowering};
use crate::ir::OpRef;

/// Each family's title and rows.
pub const FAMILIES: &[(&str, &[OpDef])] = &[
    ("Functions", function::OPS),
    ("Globals", global::OPS),
    ("Memory", memory::OPS),
    ("Records", record::OPS),
    ("Bit-fields", bitfield::OPS),
    ("Constants", constant::OPS),
    ("Arithmetic", arithmetic::OPS),
    ("Unary arithmetic", unary::OPS),
    ("Comparisons", compare::OPS),
    ("Casts", cast::OPS),
    ("Structured control flow", control::OPS),
    ("Switches", switch::OPS),
    ("Jumps", jump::OPS),
    ("Calls", call::OPS),
    ("Variadic arguments", variadic::OPS),
    ("Classes", class::OPS),
    ("Pointers to members", member_pointer::OPS),
    ("Arrays of objects", array::OPS),
    ("Static initialisers", initialiser::OPS),
    ("The C++ library", library::OPS),
    ("Exceptions", exception::OPS),
    ("Handlers", catch::OPS),
    ("Flattened exceptions", landing::OPS),
    ("Memory functions", libc::OPS),
    ("Integer builtins", bits::OPS),
    ("Math", math::OPS),
    ("Vectors", vector::OPS),
    ("Complex numbers", complex::OPS),
    ("Atomics", atomic::OPS),
    ("Hints", hint::OPS),
    ("Machine builtins", machine::OPS),
    ("Assembly and intrinsics", assembly::OPS),
];

pub struct OpDef {
    /// In the newest era. The generic form uses it.
    pub name: &'static str,
    #[cfg_attr(not(test), expect(dead_code, reason = "a test writes it into spec/ops.md"))]
    pub doc: &'static str,
    /// Its operands, results, regions and successors, and the rules on their types.
    pub shape: &'static str,
    /// Every way it has been written, newest first.
    pub spellings: &'static [&'static str],
    /// Properties that stand only in a dictionary, as `name: kind`. Any other there is unknown.
    pub properties: &'static [&'static str],
    /// The rules that the shape cannot express. It runs only if the shape's rules hold.
    pub verify: fn(&Checker<'_>, OpRef<'_>) -> Result<()>,
    pub lower: Lower,
}

pub enum Lower {
    With(for<'m> fn(&mut Builder<'m>, OpRef<'m>) -> Result<()>),
    /// A call of this LLVM intrinsic, overloaded on the result's type, with the op's operands.
    Intrinsic(&'static str),
    /// For an op that stands directly in the module.
    Symbol(for<'m> fn(&'m Lowering<'m>, OpRef<'m>) -> Result<Definitions>),
}

/// What every family's file needs.
mod prelude {
    pub(super) use super::shared::*;
    pub(super) use super::{Lower, OpDef};
    pub use crate::check::Checker;
    pub(crate) use crate::diag::{Code, Diagnostic, Result};
    pub use crate::emit::Builder;
    pub use crate::ir::{OpRef, Type, TypeId};
    pub use crate::llvm::{Flags, Op, Ty, Val};
}
