//! What every family's file needs.

pub use crate::dialect::key;
pub use crate::flow::{Cleanups, Emitter, Regions, Unwinding};
pub use crate::ir::{OpRef, Opcode, Type, TypeId};
pub use crate::llvm::{Flags, Op, Ty, Val};
pub use crate::lower::Builder;
pub(crate) use crate::support::diag::Result;
