//! How records are passed, where their types do not say it and the module's code has to.

mod alignments;
mod evidence;
mod identity;
pub mod lowered;
mod settled;

pub use alignments::seen_alignments;
pub use evidence::AbiEvidence;
pub use identity::Identities;
pub use settled::Seen;
