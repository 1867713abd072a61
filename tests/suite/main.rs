//! The tests that need only Rust. One binary, because each more would be linked separately.
