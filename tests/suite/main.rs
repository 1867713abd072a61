//! The tests that need only Rust. One binary, because each more would be linked separately.

#[path = "../debug/mod.rs"]
mod debug;
mod debug_info;
