//! The lowered model: a small LLVM-level module, and its two printers. Knows nothing of CIR's ops.

mod debug;
mod function;
mod module;
mod print;
mod types;

pub use debug::*;
pub use function::*;
pub use module::*;
pub use print::{print_dialect, print_ir};
pub use types::*;
