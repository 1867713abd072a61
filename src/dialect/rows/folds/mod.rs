//! What an op's result is, where its operands show that. A row names its fold after a second `=>`.
//!
//! A fold gives what the lowered op would. It leaves alone what would trap, and a result that
//! depends on the machine, such as the bits of a NaN.

pub mod arithmetic;
pub mod bits;
pub mod cast;
pub mod compare;
pub mod constants;
pub mod parts;
pub mod unary;
pub mod vector;
