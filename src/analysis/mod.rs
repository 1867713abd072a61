//! Facts that are worked out from the IR, for passes, lowering and the reports.

mod abi_identity;
mod member_names;

pub use abi_identity::{Identities, shows_how_its_class_is_passed};
pub use member_names::*;
