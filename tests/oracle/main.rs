//! The tests that let LLVM 22 judge. Each is `#[ignore]`d so that plain `cargo test` needs only
//! Rust; `cargo test --test oracle -- --ignored` runs them.

mod calling_convention;
mod canonical;
mod cxx_abi;
mod debug_info;
mod eras;
mod flat_exceptions;
mod generated;
mod import_accesses;
mod import_records;
mod large_constants;
mod layout;
mod mlir_tools;
mod mutants;
mod programs;
mod random_records;
mod scalar_passes;
#[path = "../support/mod.rs"]
mod support;
mod tbaa;
mod tools;
