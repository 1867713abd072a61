//! Facts that are worked out from the IR, for passes, lowering and the reports.

mod abi;
mod address;
mod call_graph;
mod dominance;
mod flow;
mod landing;
mod member_names;
mod reach;
mod reaching;
mod table;
mod tbaa;

pub use abi::*;
pub use address::{AddressStep, Derivation, derivation};
pub use call_graph::*;
pub use dominance::*;
pub use flow::*;
pub use landing::{Landings, may_catch};
pub use member_names::*;
pub use reach::*;
pub use reaching::*;
pub use table::Table;
pub use tbaa::{COMPILER_OUTPUT, Tags, TbaaMode, is_compiler_output};
