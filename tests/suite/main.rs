//! The tests that need only Rust. One binary, because each more would be linked separately.

mod addresses;
mod alignment;
mod attributes;
mod building;
mod calling_convention;
mod cli;
mod command;
mod comments;
mod control_spellings;
mod cxx;
mod debug_info;
mod diagnostics;
mod encodings;
mod examples;
mod exercise;
mod inlining;
mod layers;
mod layout;
mod library;
mod limits;
mod locations;
mod members;
mod passes;
mod rebuild;
mod recursive_records;
mod reimport;
mod robustness;
mod round_trip;
mod shortcuts;
#[path = "../support/mod.rs"]
mod support;
mod symbol_meaning;
mod tbaa;
mod unknown;
mod value_meaning;
mod value_properties;
