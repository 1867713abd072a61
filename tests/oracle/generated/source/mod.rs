//! Seeded programs without undefined behaviour, written as C and as CIR. This needs no LLVM.
//!
//! `Program::new(seed)` makes one. [`c_text`] and [`cir_text`] write any number of them as one file
//! whose `main` runs each in turn. Every symbol of a program starts with `p<seed>_`.

mod c;
mod cir;
mod layout;
mod make;
mod model;

pub use c::c_text;
pub use cir::{Era, Habits, cir_text};
pub use model::Program;
