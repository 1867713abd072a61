//! Makes a module smaller: `extract` keeps the symbols that are asked for, and `reduce` whatever a
//! test needs. Unlike a pass, neither keeps the program whole.

mod cuts;
mod extract;
mod reduce;
mod symbols;

pub use extract::{ExtractOptions, extract};
pub use reduce::{Judge, reduce};
