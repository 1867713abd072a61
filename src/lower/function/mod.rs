//! Builds one function of the lowered model from CIR. An op's lowering calls into this; regions
//! come back out through one callback, so nothing here knows the op table.
//!
//! A CIR value of record or array type is held as the address of memory that nothing else writes.
//! LLVM's own aggregate values would lose whatever a union keeps in another member's padding.

mod alignment;
mod builder;
mod call;
mod definitions;
mod flow;
mod instructions;
mod labels;
mod memory;
mod outline;
mod repair;
mod shown;
mod unwind;

pub use self::builder::{Builder, LowerOp, Lowering, unsupported};
pub use self::call::{CallSite, Convention, Unwind};
pub use self::definitions::Definitions;
pub use self::unwind::EXCEPTION_POINTER;
