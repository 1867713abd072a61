//! Flattens CIR into CIR. `flow` decides the blocks, and this builds them with the editor.

mod arrays;
mod emitter;
mod exceptions;
mod flattener;
mod item;
mod ops;
mod returns;
mod survey;
mod throwing;

pub use item::flatten_item;
pub use ops::is_structured;
pub use survey::{Survey, expose_throwing_ops};
pub use throwing::may_throw;
