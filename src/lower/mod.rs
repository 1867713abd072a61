//! From CIR to the lowered model: the parts that no single op owns. An `Err(String)` here says why
//! something cannot be lowered, and the caller adds the place.

pub mod abi;
pub mod constant;
pub mod debug;
pub mod driver;
mod env;
mod function;
mod header;
mod locations;
pub mod ops;
mod record_comment;
pub mod tbaa;
mod types;

pub use env::Env;
pub use function::*;
pub use locations::carry_locations;
