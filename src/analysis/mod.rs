//! Facts that are worked out from the IR, for passes, lowering and the reports.

mod abi;
mod address;
mod call_graph;
mod dominance;
mod member_names;
mod reach;
mod tbaa;

pub use abi::*;
pub use address::{AddressStep, Derivation, derivation};
pub use call_graph::*;
pub use dominance::*;
pub use member_names::*;
pub use reach::*;
pub use tbaa::{Tags, TbaaMode};
