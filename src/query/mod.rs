//! Questions about a verified module: where members lie, and what each access touches.

mod access;
mod at;
mod cir_accesses;
mod columns;
mod conclude;
pub mod layout;
mod names;
mod path;
mod resolve;
mod step;
mod tags;

pub use access::{Access, AccessKind, Accesses, AliasTag, Resolution, SourceLocation};
pub use at::{AtByte, ByteStatus};
pub use cir_accesses::accesses;
pub use conclude::{Class, Moved, prefer};
pub use path::MemberPath;
pub use resolve::{Hit, Probe, Resolver, Stride, Strides};
pub use step::{Part, Step};
pub use tags::AliasTags;
