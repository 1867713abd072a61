//! The target, and the size, alignment and member offsets of every type on it. Knows nothing of ops.

mod data_layout;
mod dlti;
mod machine;
mod paths;
mod problems;
mod sizes;
mod stated;
mod triple;

pub use data_layout::{DataLayout, Layout};
pub use machine::{Target, TargetOptions};
pub use sizes::{Layouts, RecordLayout};
pub use stated::PLAIN_LAYOUTS;
pub use triple::{Arch, Os};
