//! The tests that need only Rust. One binary, because each more would be linked separately.

mod calling_convention;
#[path = "../debug/mod.rs"]
mod debug;
mod debug_info;
mod lowered;
mod tbaa;
#[path = "../support/fixtures.rs"]
mod fixtures;
mod round_trip;
