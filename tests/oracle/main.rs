//! The tests that let LLVM 22 judge. Each is `#[ignore]`d so that plain `cargo test` needs only
//! Rust; `cargo test --test oracle -- --ignored` runs them.

mod calling_convention;
mod cxx_abi;
#[path = "../debug/mod.rs"]
mod debug;
mod debug_info;
#[path = "../support/fixtures.rs"]
mod fixtures;
mod import_accesses;
mod import_records;
mod large_constants;
mod layout;
mod mutants;
#[path = "../suite/mutate.rs"]
mod mutate;
mod programs;
mod random_records;
mod tbaa;
mod tools;
