//! Fuzzes parsing, verifying, printing, the passes, moves between eras and lowering.
//! From the top folder, with `cargo install cargo-fuzz`:
//!
//! ```sh
//! mkdir -p tests/fuzz/corpus
//! cargo +nightly fuzz run --fuzz-dir tests/fuzz --sanitizer none every_phase \
//!     tests/fuzz/corpus tests/fixtures -- -dict=tests/fuzz/cir.dict -max_len=4096 -timeout=10
//! ```
//!
//! Keep each finding as a part of `tests/fixtures/findings.txt`.

#![no_main]

#[path = "../suite/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(
    // Coverage is counted for the whole process, so other threads would be noise.
    init: rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap(),
    |bytes: &[u8]| {
        if let Ok(text) = circlet::decode(bytes) {
            exercise::exercise(text);
        }
    }
);
