//! Everything that pest reads: the outline of a file, its slices, and locations.
//! Builds no IR and knows no op.

mod comments;
mod flat_locations;
mod grammar;
mod nesting;
mod outline;
mod place;
pub mod spacing;
mod tree;

pub use flat_locations::{aliases_in, definitions_in};
pub use grammar::Rule;
pub use outline::{Cut, outline, split_before, starts_alias, starts_value};
pub use place::Place;
pub use tree::{Node, Tree, unescape};
