//! Text as syntax: the cutter finds the slices of a file, and pest reads those and locations.
//! Builds no IR and knows no op.

mod comments;
mod cutter;
mod flat_locations;
mod grammar;
mod names;
mod nesting;
mod opaque;
mod place;
pub mod spacing;
mod tokens;
mod tree;

pub use comments::without_comments;
pub use cutter::{Cut, cut, split_before, starts_alias, starts_value};
pub use flat_locations::{aliases_in, definitions_in, flat_location_end};
pub use grammar::Rule;
pub use names::{NameKind, tokens_in};
pub use opaque::{is_read, lists_after, names_in};
pub use place::Place;
pub use tokens::{alias_end, string_end};
pub use tree::{Node, Tree, unescape};
