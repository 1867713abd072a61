//! The IR. An op holds one meaning, whichever era spelt it, and its spelling beside that. Nothing
//! here knows the syntax of text, any particular op, or LLVM.

mod aliased;
mod attr_rules;
mod attr_view;
mod attrs;
mod body;
mod constant_note;
mod constant_rules;
mod context;
mod copier;
mod edit;
mod equality;
mod era;
mod id;
mod interned;
mod list;
mod location;
mod location_aliases;
mod make;
mod module;
mod module_edit;
mod module_header;
mod module_records;
mod parts;
mod prefetch;
mod property;
mod reads;
mod record_aliases;
mod records;
mod show;
mod source_text;
mod spelling;
mod structured;
mod type_order;
mod type_rules;
mod type_table;
mod type_view;
mod types;
mod used_attrs;
mod used_types;
mod view;

pub use aliased::*;
pub use attr_view::AttrRef;
pub use attrs::*;
pub use body::*;
pub use constant_note::Note;
pub use constant_rules::{ConstantForm, allow_length};
pub use context::*;
pub use copier::Copier;
pub use edit::*;
pub use era::*;
pub(crate) use id::arena_id;
pub use id::{Name, Run};
pub use location::*;
pub use location_aliases::*;
pub use make::allow_name;
pub use module::*;
pub use property::{
    AnyKey, Attrs, Bearing, Form, Key, KeyInfo, Kind, Property, PropertyValue, Store, Words,
};
pub use record_aliases::*;
pub use records::*;
pub use show::*;
pub use source_text::SourceText;
pub use spelling::*;
pub use structured::*;
pub use type_table::Types;
pub use type_view::RecordRef;
pub use types::*;
pub use view::*;

/// The kinds of property that are not plain Rust types.
pub mod kinds {
    pub use super::property::{Attribute, Bytes, List, Symbol, Text};
}

/// The blocks of a region that is being read.
pub type Blocks = list::List<BlockId>;
