//! The diagnostics for types that cannot be laid out.

use super::Target;
use crate::ir::{AttrId, Context, RecordId, Type, TypeId};
use crate::support::diag::{Code, Diagnostic, Span};

/// A longer chain is cut short in the middle.
const SHOWN_LINKS: usize = 8;

/// `path` is each type on a by-value cycle, with the index of the part that leads to the next.
pub fn cycle(context: &Context, path: &[(TypeId, usize)]) -> Diagnostic {
    let mut links: Vec<(RecordId, usize)> = path
        .iter()
        .filter_map(|(ty, index)| Some((context.types.as_record(*ty)?, *index)))
        .collect();
    let place = |at: &usize| (context[links[*at].0].name.is_none(), context[links[*at].0].span);
    let first = (0..links.len()).min_by_key(place).expect("only a record can close a cycle");
    links.rotate_left(first);

    let record = |at: usize| links[at % links.len()].0;
    let mut chain: Vec<String> =
        (0..links.len().min(SHOWN_LINKS)).map(|at| context.describe_record(record(at))).collect();
    if links.len() > SHOWN_LINKS {
        chain.push(format!("({} more)", links.len() - SHOWN_LINKS));
    }
    let name = context.describe_record(record(0));
    let message = format!("{name} contains itself by value: {} -> {name}", chain.join(" -> "));
    let holds = |at: usize| {
        format!("member {} holds {}", links[at].1, context.describe_record(record(at + 1)))
    };
    let start = Diagnostic::new(Code::RecordCycle, context[record(0)].span, message).here(holds(0));
    (1..links.len().min(SHOWN_LINKS))
        .fold(start, |diagnostic, at| diagnostic.label(context[record(at)].span, holds(at)))
        .with_help("its size would be infinite; hold one of these through a `!cir.ptr<...>`")
}

/// For each record, the first member that is, or is an array of, something without a size.
pub fn unsized_members(context: &Context) -> impl Iterator<Item = Diagnostic> {
    let mut innermost: Vec<TypeId> = Vec::with_capacity(context.types.len());
    for (ty, _) in context.types.iter() {
        innermost.push(context.types.element(ty).map_or(ty, |element| innermost[element.index()]));
    }
    context.types.records().filter_map(move |(id, record)| {
        let mut members = record.body.as_ref()?.members.iter().enumerate();
        members.find_map(|(index, member)| {
            unsized_member(context, id, index, member.ty, innermost[member.ty.index()])
        })
    })
}

fn unsized_member(
    context: &Context,
    holder: RecordId,
    index: usize,
    member: TypeId,
    innermost: TypeId,
) -> Option<Diagnostic> {
    let span = context[holder].span;
    let what = match context[innermost] {
        Type::Record(inner) if context[inner].body.is_none() => {
            let (outer, name) = (context.describe_record(holder), context.describe_record(inner));
            let array = if member == innermost { "" } else { "an array of " };
            let message = format!(
                "{outer} holds an incomplete record by value: {outer} -> member {index} -> {array}{name}"
            );
            return Some(
                Diagnostic::new(Code::IncompleteRecord, span, message)
                    .here(format!("member {index} is `{}`", context.show(member)))
                    .label(context[inner].span, "never given a body")
                    .with_help(format!("give {name} a body, or hold it through a `!cir.ptr<...>`")),
            );
        }
        Type::Void => "void",
        Type::Function(_) => "a function",
        Type::Token(_) => "a token",
        _ => return None,
    };
    let message = format!("record member at index {index} cannot be {what}, which has no size");
    let here = format!("member {index} is `{}`", context.show(member));
    Some(Diagnostic::new(Code::InvalidType, span, message).here(here))
}

pub fn too_large(context: &Context, target: &Target, types: &[TypeId]) -> Vec<Diagnostic> {
    if types.is_empty() {
        return Vec::new();
    }
    let mentions = first_mentions(context);
    let report = |&ty: &TypeId| {
        let name = match context.types.as_record(ty) {
            Some(id) => context.describe_record(id),
            None => format!("`{}`", context.show(ty)),
        };
        let limit = target.max_size();
        let message = format!("{name} is too large for the target, whose limit is {limit} bytes");
        Diagnostic::new(Code::TooLarge, mentions[ty.index()].unwrap_or_default(), message)
    };
    types.iter().map(report).collect()
}

/// Where each type is first written, alone or as a part of something else.
fn first_mentions(context: &Context) -> Vec<Option<Span>> {
    enum Part {
        Type(TypeId),
        Attr(AttrId),
    }
    let records = context.types.records().map(|(_, record)| (record.span, Part::Type(record.ty)));
    let terms = context.terms().map(|(_, term)| (term.span, Part::Attr(term.meaning)));
    let mut roots: Vec<_> = records.chain(terms).collect();
    roots.sort_by_key(|(span, _)| span.start);

    let mut mentions = vec![None; context.types.len()];
    let mut seen_attrs = vec![false; context.attrs().len()];
    for (span, root) in roots {
        let mut pending = vec![root];
        while let Some(part) = pending.pop() {
            match part {
                Part::Type(ty) if mentions[ty.index()].is_none() => {
                    let record = context.types.as_record(ty).map(|id| context[id].span);
                    // A record's members are written where its body is.
                    if record.is_none_or(|body| body.start <= span.start) {
                        mentions[ty.index()] = Some(record.unwrap_or(span));
                        pending.extend(context.types.parts(ty).into_iter().map(Part::Type));
                    }
                }
                Part::Attr(id) if !std::mem::replace(&mut seen_attrs[id.index()], true) => {
                    let attr = context.attr(id);
                    pending.extend(attr.ty().or(attr.constant().map(|it| it.1)).map(Part::Type));
                    let inner = (attr.elements())
                        .chain(attr.entries().map(|(_, value)| value))
                        .chain(attr.params().map(|(_, value)| value));
                    pending.extend(inner.map(|inner| Part::Attr(inner.id)));
                }
                _ => {}
            }
        }
    }
    mentions
}
