//! The errors for text that starts like a known type, a dictionary or a name, but is none.

use crate::support::diag::{Code, Diagnostic, Span};
use crate::text::syntax::{Node, Rule, tokens_in};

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

/// MLIR's names are ASCII, unless they are quoted.
pub fn name_outside_ascii(node: Node<'_, '_>) -> Option<Diagnostic> {
    let help = match node.rule() {
        Rule::symbol => "put the name in quotes, as in `@\"name\"`",
        Rule::type_alias | Rule::attribute_alias | Rule::location_alias | Rule::label => {
            "rename it"
        }
        Rule::dialect_name | Rule::name_alone | Rule::name_with_body | Rule::word_with_body => {
            "rename it"
        }
        Rule::word | Rule::keyword | Rule::mark | Rule::record_kind => {
            "a dictionary's key may be put in quotes"
        }
        Rule::declaration => "remove it",
        _ => return None,
    };
    // A declaration's body may be any text.
    let is_body = |it: char| it == '<' && node.rule() == Rule::declaration;
    let text = node.text().split(is_body).next()?;
    let tokens = tokens_in(text, Span::new(0, text.len())).map(|(_, span)| span.range());
    let mut done = 0;
    // A token is ASCII unless it is quoted or a comment, so the rest lies between tokens.
    let mut gaps = tokens
        .chain(std::iter::once(text.len()..text.len()))
        .map(|token| std::mem::replace(&mut done, token.end)..token.start);
    let (at, odd) = gaps.find_map(|gap| {
        let (at, odd) = text[gap.clone()].char_indices().find(|it| !it.1.is_ascii())?;
        Some((gap.start + at, odd))
    })?;
    let message = format!("a name cannot hold `{odd}` (U+{:04X})", odd as u32);
    let span = Span::new(at, at + odd.len_utf8()).shifted(node.span().start);
    Some(Diagnostic::new(Code::Syntax, span, message).with_help(help))
}
