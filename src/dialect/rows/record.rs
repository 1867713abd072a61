//! Reaching the members of records.

use super::folds::parts as fold;
use super::prelude::*;
use crate::dialect::schema::advice::with_result_type;
use crate::ir::{AddressSpace, Context, Member, RecordId, RecordKind, Role, ValueRef};
use crate::support::diag::Span;

ops! { Record:
    GetMember => OpDef {
        name: "cir.get_member",
        doc: "The address of a record's member.",
        shape: "(addr: pointer) -> (result: pointer)",
        spellings: &[
            "@2024.. cir.get_member %addr[$member_index] {...} : !addr -> !result",
            "@2023 cir.struct_element_addr %addr[$member_index] {...} : !addr -> !result",
        ],
        properties: &[key::NAME.any()],
        effects: Effects::None,
        respelling: Respelling { read: Some(read_get_member), write: None },
        verify: check_get_member,
    },
    ExtractMember => OpDef {
        name: "cir.extract_member",
        doc: "A member of a record value.",
        shape: "(record: record) -> (result)",
        spellings: &["cir.extract_member %record[$member_index] {...} : !record -> !result"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| check_member_value(checker, op, op.result()),
    } => fold::extract_member,
    InsertMember => OpDef {
        name: "cir.insert_member",
        doc: "A record value with one member replaced.",
        shape: "(record: record, value) -> (result: =record)",
        spellings: &["@..incubator,june.. cir.insert_member %record[$member_index], %value {...} : !record, !value"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| check_member_value(checker, op, op.operand("value")),
    },
}

fn check_get_member(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let (base, result, context) = (op.operand("addr"), op.result(), checker.context);
    let pointee = checker.pointee(base);
    if matches!(context[pointee], Type::Unknown(_)) {
        return Ok(());
    }
    let Some(record) = context.types.as_record(pointee) else {
        return Err(checker.wrong_type(
            base,
            "expected pointer to a record type",
            "a pointer to a struct, class or union",
        ));
    };
    let members = members(checker, op, base, record)?;
    let index = in_range(checker, op, record, members)?;
    let Some(storage) = context.types.storage(members[index].ty) else {
        let message =
            format!("member owns no storage to point at: member {index} is a zero-width bit-field");
        return Err(with_members(
            Diagnostic::new(Code::MemberIndex, op.span_of(key::MEMBER_INDEX), message),
            context,
            record,
            index,
        ));
    };
    if !checker.agree(storage, checker.pointee(result)) {
        let (record_name, expected) = (context.describe_record(record), context.show(storage));
        let message = format!(
            "member type mismatch: member {index} of {record_name} is `{expected}`, but the result points to `{}`",
            context.show(checker.pointee(result))
        );
        let error = Diagnostic::new(Code::MemberType, result_type_span(op), message)
            .here(format!("expected `!cir.ptr<{expected}>`"));
        let error = match context[base.ty] {
            Type::Pointer { space: AddressSpace::Target(0), .. } => {
                with_result_type(error, op, &format!("!cir.ptr<{expected}>"))
            }
            _ => error,
        };
        return Err(with_members(error, context, record, index));
    }
    checker.require_same_space(base, result)
}

fn members<'m>(
    checker: &Checker<'m>,
    op: OpRef<'_>,
    base: ValueRef<'_>,
    record: RecordId,
) -> Result<&'m [Member]> {
    let definition = &checker.context[record];
    definition.body.as_ref().map(|body| &body.members[..]).ok_or_else(|| {
        let name = checker.context.describe_record(record);
        let message = format!(
            "member index out of bounds: {name} is incomplete, so `{}` can select nothing in it",
            op.name()
        );
        Diagnostic::new(Code::IncompleteRecord, base.span(), message)
            .here("points to an incomplete record")
            .label(definition.span, "declared here, and never given a body")
    })
}

fn result_type_span(op: OpRef<'_>) -> Span {
    let field = op.fields().iter().find(|field| field.slot.role == Role::ResultType);
    field.map_or(op.span(), |field| op.field_span(field))
}

fn in_range(
    checker: &Checker<'_>,
    op: OpRef<'_>,
    record: RecordId,
    members: &[Member],
) -> Result<usize> {
    let index = op.get(key::MEMBER_INDEX).expect("required");
    usize::try_from(index).ok().filter(|it| *it < members.len()).ok_or_else(|| {
        let (name, count) = (checker.context.describe_record(record), members.len());
        let plural = if count == 1 { "" } else { "s" };
        let message = format!("member index out of bounds: {name} has {count} member{plural}, but the index is {index}");
        let error = Diagnostic::new(Code::MemberIndex, op.span_of(key::MEMBER_INDEX), message).here("no such member");
        with_members(error, checker.context, record, count)
    })
}

/// The oldest files name the member, but no record type names its members.
fn read_get_member(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    if op.has(key::MEMBER_INDEX) {
        return Ok(());
    }
    let (context, types) = (op.context, &op.context.types);
    let record = types.pointee(op.operand("addr").ty).and_then(|it| types.as_record(it));
    let members = record.and_then(|it| Some((it, &context[it].body.as_ref()?.members)));
    let index = match (members, types.pointee(op.result().ty)) {
        (Some((record, members)), Some(wanted)) => only_fit(op, record, members, wanted)?,
        // The op's rules say what is wrong with its types.
        _ => 0,
    };
    editor.set(id, key::MEMBER_INDEX, index as u64)
}

/// The one member whose storage is of the type `wanted`.
fn only_fit(op: OpRef<'_>, record: RecordId, members: &[Member], wanted: TypeId) -> Result<usize> {
    let context = op.context;
    let mut fits =
        (0..members.len()).filter(|it| context.types.storage(members[*it].ty) == Some(wanted));
    let (first, others) = (fits.next(), fits.count());
    let is_reported = members.iter().position(|member| member.ty == TypeId::UNDETERMINED);
    if let Some(index) = first.filter(|_| others == 0).or(is_reported) {
        return Ok(index);
    }
    let (name, ty) = (context.describe_record(record), context.show(wanted));
    let found = first.map_or("no member".into(), |_| format!("{} members", others + 1));
    let message = format!(
        "cannot tell which member is meant: no index is given, and {name} has {found} of type `{ty}`"
    );
    let error = Diagnostic::new(Code::MemberIndex, op.span(), message)
        .with_help("add `member_index = N : index`");
    Err(with_members(error, context, record, first.unwrap_or(0)))
}

/// Lists the record's members with their indices, or in a long record those near `around`.
fn with_members(
    error: Diagnostic,
    context: &Context,
    record: RecordId,
    around: usize,
) -> Diagnostic {
    const SHOWN: usize = 12;
    let members = context[record].body.as_ref().map_or(&[][..], |body| &body.members);
    let first = around.saturating_sub(SHOWN / 2).min(members.len().saturating_sub(SHOWN));
    let mut note = format!("the members of {} are:", context.describe_record(record));
    for (index, member) in members.iter().enumerate().skip(first).take(SHOWN) {
        note += &format!("\n[{index}] {}", context.show(member.ty));
    }
    if members.len() > SHOWN {
        note += &format!("\nand {} more", members.len() - SHOWN);
    }
    let error = error.label(context[record].span, "defined here");
    if members.is_empty() { error } else { error.note(note) }
}

fn check_member_value(checker: &Checker<'_>, op: OpRef<'_>, member: ValueRef<'_>) -> Result<()> {
    let base = op.operand("record");
    let record = checker.context.types.as_record(base.ty).expect("the shape requires a record");
    let members = members(checker, op, base, record)?;
    let index = in_range(checker, op, record, members)?;
    let refusal = match checker.context[members[index].ty] {
        _ if checker.context[record].kind == RecordKind::Union => {
            "currently does not support unions"
        }
        Type::Bitfield { .. } => "does not support bit-fields",
        _ => {
            let (ty, is_result) = (members[index].ty, member.defining_op() == Some(op));
            let checked = checker.require_type(member, ty, "member type mismatch");
            return checked.map_err(|error| match is_result {
                true => with_result_type(error, op, &checker.context.show(ty).to_string()),
                false => error,
            });
        }
    };
    Err(Diagnostic::new(Code::MemberType, op.span(), format!("{} {refusal}", op.name())))
}
