//! The lowered model: a small LLVM-level module, and its two printers. Knows nothing of CIR's ops.

mod call_attrs;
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

pub use call_attrs::move_attrs_off_calls;
pub use debug::*;
pub use float::{STRICT, pin_constrained};
pub use function::*;
pub use linking::Linking;
pub use module::*;
pub use origin::Origin;
pub use print::{print_dialect, print_ir};
pub use tbaa::{TbaaId, TbaaNode, TbaaTag};
pub use types::*;
