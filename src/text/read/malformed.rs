//! The errors for text that starts like a known type or a dictionary, but is none.

use crate::support::diag::{Code, Diagnostic, Span};

/// The types that take parameters, each with an example for when they are malformed.
pub const EXAMPLES: &[(&str, &str)] = &[
    ("cir.int", "!cir.int<s, 32>"),
    ("cir.ptr", "!cir.ptr<!s32i>"),
    ("cir.array", "!cir.array<!s32i x 4>"),
    ("cir.vector", "!cir.vector<4 x !s32i>"),
    ("cir.complex", "!cir.complex<!cir.double>"),
    ("cir.long_double", "!cir.long_double<!cir.f80>"),
    ("cir.func", "!cir.func<(!s32i, ...) -> !s32i>"),
    ("cir.struct", "!cir.struct<\"Name\", !s32i, !s32i>"),
    ("cir.record", "!cir.record<struct \"Name\" {!s32i, !s32i}>"),
    ("cir.union", "!cir.union<\"Name\" {!s32i, !cir.float}>"),
    ("cir.self", "!cir.self<\"Name\">"),
    ("cir.bitfield", "!cir.bitfield<!u8i, [#cir.bitfield_decl<!u32i, 3>]>"),
    ("cir.data_member", "!cir.data_member<!s32i in !rec_Class>"),
    ("cir.method", "!cir.method<!cir.func<(!s32i)> in !rec_Class>"),
];

/// The error for text that starts like a known type but is none. `None` if the name is unknown.
pub fn malformed(name: &str, span: Span) -> Option<Diagnostic> {
    let (_, example) = EXAMPLES.iter().find(|(known, _)| *known == name)?;
    let error = Diagnostic::new(Code::Syntax, span, format!("malformed `!{name}`"));
    Some(error.with_help(format!("it is written like `{example}`")))
}

pub fn malformed_dictionary(span: Span) -> Diagnostic {
    Diagnostic::new(Code::Syntax, span, "malformed attribute dictionary")
        .with_help("it is written like `{name = value, flag}`")
}
