//! What clang calls the TBAA node of each scalar type.

use std::borrow::Cow;

use crate::dialect::tbaa::VPTR_NAME;
use crate::ir::{FloatFormat, Type};

/// `None` for the types that clang treats as char.
pub fn scalar_name(ty: &Type) -> Option<Cow<'static, str>> {
    Some(Cow::Borrowed(match *ty {
        Type::Bool => "bool",
        Type::Int { bits, bit_precise, .. } => match (bits, bit_precise) {
            (8, false) => return None,
            (16, false) => "short",
            (32, false) => "int",
            (64, false) => "long",
            (128, false) => "__int128",
            _ => return Some(format!("_BitInt({bits})").into()),
        },
        Type::Float(FloatFormat::Half) => "_Float16",
        Type::Float(FloatFormat::BFloat) => "__bf16",
        Type::Float(FloatFormat::Single) => "float",
        Type::Float(FloatFormat::Double) => "double",
        Type::Float(FloatFormat::Quad) => "__float128",
        Type::Float(FloatFormat::X87) | Type::LongDouble(_) => "long double",
        Type::Pointer { .. } => "any pointer",
        // Under char, unlike clang's: front ends also reach a vptr through casts of their own.
        Type::VPtr => VPTR_NAME,
        _ => return None,
    }))
}
