//! Facts that are worked out from the IR, for passes, lowering and the reports.

mod member_names;

pub use member_names::*;
