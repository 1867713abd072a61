//! CIR itself: a row for each op, with its shape, spellings, properties, effects and rules.

mod build;
mod forms;
pub mod header;
pub mod options;
pub mod rows;
mod schema;
mod special_member;
mod suggestions;
mod table;
mod unknown;
mod view;

pub use forms::{forms, how_written, is_name_in, leading_words, opcodes_named};
pub use rows::attributes::{
    TARGET_KEYS, calling_convention, default_personality, inlining_asked, is_of_runtime,
    never_throws, returns_twice,
};
pub use rows::jump::returned_variable;
pub use schema::*;
pub use special_member::{SpecialKind, SpecialMember, assigned_union};
pub use suggestions::suggest_op;
pub use table::*;
pub use unknown::{Unknown, Unknowns};
