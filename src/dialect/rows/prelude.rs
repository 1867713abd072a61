//! What every family's file needs.

pub(super) use super::shared::*;
pub(crate) use crate::dialect::schema::ops;
pub use crate::dialect::schema::words::*;
pub use crate::dialect::schema::{
    AS_IT_IS, Checker, Effects, Family, OpDef, Respelling, Stating, Touch, Traits, key,
};
pub use crate::ir::{Editor, Era, OpId, OpRef, Opcode, Type, TypeId};
pub(crate) use crate::support::diag::{Code, Diagnostic, Result};
