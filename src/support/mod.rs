//! What every layer uses and that knows nothing of CIR.

pub mod diag;
pub mod graph;
pub mod integer;
pub mod limits;
pub mod parallel;
pub mod parts;
pub mod text;
