//! The tests that need only Rust. One binary, because each more would be linked separately.

mod calling_convention;
mod cli;
mod command;
mod cxx;
#[path = "../debug/mod.rs"]
mod debug;
mod debug_info;
mod diagnostics;
mod encodings;
mod examples;
mod exercise;
#[path = "../support/fixtures.rs"]
mod fixtures;
mod inlining;
mod layout;
mod limits;
mod lowered;
mod members;
mod mutate;
mod recursive_records;
mod reimport;
mod robustness;
mod round_trip;
mod tbaa;
mod unknown;
