//! CIR as text: what pest reads of it, the reader that builds the IR, and the writer.

pub mod location;
pub mod prune;
pub mod read;
pub mod syntax;
pub mod write;
