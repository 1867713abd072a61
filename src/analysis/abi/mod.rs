//! How records are passed, where their types do not say it and the module's code has to.

mod alignments;
mod evidence;
mod identity;
pub mod lowered;
mod marks;
mod members;
mod settled;
mod signs;

pub use alignments::has_unstated_alignments;
pub use evidence::{AbiEvidence, passed_by_value};
pub use identity::Identities;
pub use marks::{MEMBER_MARKS, data_end, data_size, marks_entry};
pub use members::{Doubt, Field, Members, Purpose};
pub use settled::{Seen, Unit};
pub use signs::Signs;
