//! The target, and the size, alignment and member offsets of every type on it. Knows nothing of ops.

mod data_layout;
mod dlti;
mod problems;
mod sizes;
mod stated;
mod target;
mod triple;

pub use data_layout::{DataLayout, Layout};
pub use sizes::{Layouts, RecordLayout};
pub use target::{Target, TargetOptions};
pub use triple::{Arch, Os};
