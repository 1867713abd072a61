//! Questions about a verified module: where members lie, and what each access touches.

mod access;
mod access_table;
mod at;
mod cir_accesses;
mod collect;
mod columns;
mod conclude;
mod facts;
mod files;
mod functions;
pub mod layout;
mod names;
mod path;
mod resolve;
mod rivals;
mod sameness;
mod step;
mod summary;
mod tags;

pub use access::{Access, AccessKind, Accesses, AliasTag, Resolution, SourceLocation};
pub use access_table::file_heading;
pub use at::{AtByte, ByteStatus};
pub use cir_accesses::{accesses, collect};
pub use collect::{AccessOptions, Collected, Collector, Form, Merged, Request, Touched};
pub use conclude::{Claim, Class, Moved, NO_FIT, OUTSIDE_THE_RECORD, prefer};
pub use facts::{DECLARATIONS, MEMBER_TYPES, UNKNOWN_ALIGNMENTS};
pub use files::{FileDiagnostics, each_file, require_one_target};
pub use functions::FunctionName;
pub use names::{ATOMIC_SUFFIX, BASE_SUFFIX};
pub use path::MemberPath;
pub use resolve::{Hit, Probe, Resolver, Stride, Strides};
pub use rivals::{Definition, warn_of_rivals};
pub use sameness::{Candidate, hash, representatives};
pub use step::{Part, Step};
pub use summary::{MemberUse, RecordUse, Summary, UseCounts};
pub use tags::AliasTags;
