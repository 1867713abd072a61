#![allow(dead_code, unused_imports)]

mod diag;
mod emit;
mod graph;
mod ir;
mod layout;
mod limits;
mod llvm;
mod query;
mod text;

pub use diag::{Category, Code, Details, Diagnostic, Diagnostics, Label, Severity, Span};
pub use diag::{
    MessageFormat, Position, Renderer, Source, check_length, decode, match_expectations,
};
pub use emit::tbaa::TbaaMode;
pub use ir::{BlockRef, Module, OpRef, RecordKind, RegionRef, ValueRef};
pub use layout::TargetOptions;
pub use limits::{MAX_INPUT_BYTES, MAX_NESTING};
pub use text::Text;
