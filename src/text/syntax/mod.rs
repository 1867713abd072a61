//! Text as syntax. The cutter finds the stretches of a file that repeat, and pest reads each once.
//! Builds no IR and knows no op.

mod brackets;
mod comments;
mod flat_locations;
mod grammar;
mod names;
mod opaque;
mod place;
mod slices;
pub mod spacing;
mod stretches;
mod tables;
mod tokens;
mod tree;

pub use brackets::closing;
pub use comments::without_comments;
pub use flat_locations::{aliases_in, definitions_in, flat_location_end};
pub use grammar::Rule;
pub use names::{NameKind, tokens_in};
pub use opaque::{lists_after, names_in, places_of_names};
pub use place::Place;
pub use slices::{Cut, cut, split_before, starts_alias, starts_value};
pub use stretches::{cut_properties, cut_slice};
pub use tables::{RUN_BYTES, checked_runs};
pub use tokens::value_end;
pub use tree::{Node, Tree, unescape};
