//! The arena IR. Every era's spelling reads into these structures, which know nothing of text
//! syntax, of any particular op's rules, or of LLVM.

mod attrs;
mod body;
mod context;
mod id;
mod location_aliases;
mod member_names;
mod module;
mod reads;
mod record_aliases;
mod shape;
mod show;
mod types;
mod view;

pub use attrs::*;
pub use body::*;
pub use context::*;
pub(crate) use id::arena_id;
pub use id::{Run, exact_arena, exact_vec};
pub use location_aliases::*;
pub use member_names::*;
pub use module::*;
pub use record_aliases::*;
pub use shape::*;
pub use show::*;
pub use types::*;
pub use view::*;
