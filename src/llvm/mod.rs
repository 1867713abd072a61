//! The lowered model: a small LLVM-level module, and its two printers. Knows nothing of CIR's ops.

mod calls;
mod debug;
mod float;
mod function;
mod linking;
mod loops;
mod module;
mod origin;
mod print;
mod tbaa;
mod types;

pub use calls::Callees;
pub use debug::*;
pub use function::*;
pub use linking::Linking;
pub use module::*;
pub use origin::Origin;
pub use print::{Draft, Emit, Page, Printer, Spool};
pub use tbaa::{TbaaId, TbaaNode, TbaaTag};
pub use types::*;
