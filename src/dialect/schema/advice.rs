//! What a diagnostic can advise from the types at hand, and the edits that follow that advice.

use super::casts::{Class, cast_between};
use crate::ir::{Context, Era, OpRef, Role, Type, TypeId};
use crate::support::diag::{Diagnostic, Span};

/// The op, without its result, that makes a `to` of the value `name`.
pub fn conversion(context: &Context, name: &str, from: TypeId, to: TypeId) -> Option<String> {
    let (types, source, result) = (&context.types, context.show(from), context.show(to));
    let class = |ty| Class::of(types, ty);
    let is_held = |it: &TypeId| *it == to || class(*it) == class(to) && class(to) != Class::Pointer;
    if let Some(pointee) = types.pointee(from).filter(is_held) {
        return Some(format!("cir.load {name} : {source}, {}", context.show(pointee)));
    }
    // Whoever has a number where an address is due has seldom just left out a cast.
    if class(to) == Class::Pointer && class(from) != Class::Pointer {
        return None;
    }
    let kind = cast_between(types, from, to)?.word();
    Some(match context.era <= Era::Year2024 {
        true => format!("cir.cast({kind}, {name} : {source}), {result}"),
        false => format!("cir.cast {kind} {name} : {source} -> {result}"),
    })
}

/// Help that gives [`conversion`], if there is one.
pub fn convert(context: &Context, name: &str, from: TypeId, to: TypeId) -> Option<String> {
    Some(format!("use the result of `{}`", conversion(context, name, from, to)?))
}

/// Has `op` computed before the op at `start`, and its result used in the place of `operand`.
pub fn compute_first(
    error: Diagnostic,
    context: &Context,
    (start, operand): (u32, Span),
    (stem, op): (&str, &str),
) -> Diagnostic {
    const MOST_NUMBERS: usize = 100;
    let numbered = (1..MOST_NUMBERS).map(|number| format!("%{stem}{number}"));
    let mut names = std::iter::once(format!("%{stem}")).chain(numbered);
    let fresh = names.find(|it| context.find_name(it).is_none());
    let name = fresh.as_deref().unwrap_or("%value");
    let error = error.with_help(format!("write `{name} = {op}` first, and use `{name}` here"));
    let source = &*context.source;
    let Some(before) =
        source.get(start as usize..operand.start as usize).filter(|_| fresh.is_some())
    else {
        return error;
    };
    let above = source[..start as usize].trim_end_matches([' ', '\t']);
    let indent = &source[above.len()..start as usize];
    let line_break = if above.ends_with("\r\n") { "\r\n" } else { "\n" };
    error.with_fix(
        Span { start, ..operand },
        format!("{name} = {op}{line_break}{indent}{before}{name}"),
    )
}

/// The edit that has the two texts of each pair change places. All are in the order of the text.
pub fn with_swap(error: Diagnostic, source: &str, pairs: &[[Span; 2]]) -> Diagnostic {
    let edit = || {
        let start = pairs.first()?[0].start;
        let (mut text, mut done) = (String::new(), start);
        for (old, new) in pairs.iter().flat_map(|&[a, b]| [(a, b), (b, a)]) {
            text += source.get(done as usize..old.start as usize)?;
            text += source.get(new.range())?;
            done = old.end;
        }
        Some((Span { start, end: done }, text))
    };
    match edit() {
        Some((span, text)) => error.with_fix(span, text),
        None => error,
    }
}

/// Where the types of this role are written.
pub fn written_types(op: OpRef<'_>, role: Role) -> Vec<Span> {
    op.fields().iter().filter(|it| it.slot.role == role).map(|it| op.field_span(it)).collect()
}

/// Advises another type for an op's one result.
pub fn with_result_type(error: Diagnostic, op: OpRef<'_>, ty: &str) -> Diagnostic {
    let error = error.with_help(format!("write `{ty}` as the result's type"));
    match written_types(op, Role::ResultType)[..] {
        [span] => error.with_fix(span, ty),
        _ => error,
    }
}

/// The constant of this type, without the type, that is `numeral`, or with none is all zeros.
pub fn constant_for(ty: &Type, numeral: Option<&str>) -> Option<String> {
    let number = numeral.unwrap_or("0");
    let (is_whole, is_zero) = (!number.contains('.'), number.parse() == Ok(0.0));
    Some(match ty {
        Type::Int { .. } if is_whole => format!("#cir.int<{number}>"),
        Type::Float(_) | Type::LongDouble(_) if !number.contains('x') => {
            format!("#cir.fp<{number}{}>", if is_whole { ".0" } else { "" })
        }
        Type::Bool => format!("#cir.bool<{}>", !is_zero),
        Type::Pointer { .. } if is_zero => "#cir.ptr<null>".to_owned(),
        Type::Record(_) | Type::Array { .. } | Type::Vector { .. } | Type::Complex(_)
            if is_zero =>
        {
            "#cir.zero".to_owned()
        }
        _ => return None,
    })
}

/// Such as `%a, %b : !s32i, !cir.bool`.
pub fn values_of(context: &Context, types: impl Iterator<Item = TypeId>) -> String {
    let types: Vec<_> = types.map(|ty| context.show(ty).to_string()).collect();
    let names: Vec<_> = match types.len() {
        1 => vec!["%value".to_owned()],
        count => (1..=count).map(|number| format!("%value{number}")).collect(),
    };
    format!("{} : {}", names.join(", "), types.join(", "))
}
