//! The functions of `<math.h>`.

use super::prelude::*;

pub const OPS: &[OpDef] = &[
    OpDef {
        name: "cir.fabs",
        doc: "The magnitude.",
        shape: "(src: floats) -> (result: =src)",
        spellings: &["cir.fabs %src : !src {...}"],
        properties: &["fastmath: any"],
        verify: shape_suffices,
        lower: Lower::Intrinsic("llvm.fabs"),
    },
    OpDef {
        name: "cir.ceil",
        doc: "Rounded up.",
        shape: "(src: floats) -> (result: =src)",
        spellings: &["cir.ceil %src : !src {...}"],
        properties: &["fastmath: any"],
        verify: shape_suffices,
        lower: Lower::Intrinsic("llvm.ceil"),
    },
    OpDef {
        name: "cir.floor",
        doc: "Rounded down.",
        shape: "(src: floats) -> (result: =src)",
        spellings: &["cir.floor %src : !src {...}"],
        properties: &["fastmath: any"],
        verify: shape_suffices,
        lower: Lower::Intrinsic("llvm.floor"),
    },
];
