//! From CIR to the lowered model: the parts that no single op owns. An `Err(String)` here says why
//! something cannot be lowered, and the caller adds the place.

pub mod abi;
mod batch;
mod callees;
pub mod constant;
mod cycles;
pub mod debug;
pub mod driver;
mod env;
mod function;
mod gather;
mod header;
mod helped;
mod item;
mod locations;
pub mod ops;
mod record_comment;
mod survey;
pub mod tbaa;
mod types;

pub use env::Env;
pub use function::*;
