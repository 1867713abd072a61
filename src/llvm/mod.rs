//! The lowered model: a small LLVM-level module, and its two printers. Knows nothing of CIR's ops.

mod call_attrs;
mod debug;
mod function;
mod module;
mod print;
mod types;

pub use call_attrs::move_attrs_off_calls;
pub use debug::*;
pub use function::*;
pub use module::*;
pub use print::{print_dialect, print_ir};
pub use types::*;
