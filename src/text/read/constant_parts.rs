//! Checks the parts of a constant against the members and elements of its type.

use super::constants::invalid;
use super::terms::TermBuilder;
use crate::ir::{Attr, AttrId, AttrRef, Constant, Context, RecordId, RecordKind, Type, TypeId};

impl TermBuilder<'_> {
    pub fn check_constants(&mut self) {
        let context = &self.module.context;
        let problems = self.unchecked_constants.iter().filter_map(|(id, span)| {
            check_parts(context.attr(*id)).err().map(|message| invalid(*span, message))
        });
        self.module.diagnostics.extend(problems);
    }
}

fn check_parts(constant: AttrRef<'_>) -> Result<(), String> {
    let context = constant.context;
    let Some((value, ty)) = constant.constant() else { return Ok(()) };
    match (value, context.types.as_record(ty), context.types.element(ty)) {
        (Constant::DataMember(path), ..) if !path.is_empty() => check_path(context, ty, path),
        (Constant::Bytes(_), _, Some(element)) if context.types.int_bits(element) != Some(8) => {
            Err(format!("a string needs 8-bit elements, but found `{}`", context.show(element)))
        }
        (_, Some(record), _) => check_members(constant, record),
        (_, _, Some(element)) => (constant.elements().enumerate()).try_for_each(|(index, part)| {
            check_part(part, index, element, |found| found == element)
        }),
        _ => Ok(()),
    }
}

fn check_members(constant: AttrRef<'_>, id: RecordId) -> Result<(), String> {
    let context = constant.context;
    let Some(body) = &context[id].body else {
        return Err(format!(
            "{} is incomplete, so it has no constants",
            context.describe_record(id)
        ));
    };
    let members: Vec<_> =
        body.members.iter().filter_map(|it| context.types.storage(it.ty)).collect();
    let parts: Vec<_> = constant.elements().collect();
    if context[id].kind == RecordKind::Union {
        let [part] = parts[..] else {
            return Err(format!(
                "union constant must have exactly one element, got {}",
                parts.len()
            ));
        };
        return match part.constant() {
            Some((_, ty))
                if !members.iter().any(|it| *it == ty || fills(context, ty, *it))
                    && body.union_padding != Some(ty) =>
            {
                Err(format!(
                    "union element type {} is not a member of {}",
                    context.show(ty),
                    context.show(context[id].ty)
                ))
            }
            _ => check_part(part, 0, TypeId::VOID, |_| true),
        };
    }
    if parts.len() != members.len() {
        let (found, expected) = (parts.len(), members.len());
        return Err(format!("number of elements must match: found {found}, expected {expected}"));
    }
    parts.into_iter().zip(&members).enumerate().try_for_each(|(index, (part, &member))| {
        let fits =
            |found| found == member || index + 1 == members.len() && fills(context, found, member);
        check_part(part, index, member, fits)
    })
}

fn check_part(
    part: AttrRef<'_>,
    index: usize,
    expected: TypeId,
    fits: impl Fn(TypeId) -> bool,
) -> Result<(), String> {
    match *part.get() {
        Attr::Constant(_, found) if !fits(found) && expected != TypeId::UNDETERMINED => {
            Err(format!(
                "element at index {index} has type {} but the expected type for this element is {}",
                part.context.show(found),
                part.context.show(expected)
            ))
        }
        Attr::Constant(..) | Attr::Unknown(_) | Attr::Undetermined => Ok(()),
        _ => Err(format!("element at index {index} is not a constant")),
    }
}

/// A flexible array may be given any length.
fn fills(context: &Context, found: TypeId, member: TypeId) -> bool {
    match (&context[member], &context[found]) {
        (Type::Array { element, length: 0 }, Type::Array { element: given, .. }) => {
            element == given
        }
        _ => false,
    }
}

/// The indices of a pointer to a data member must lead to a member of its type.
fn check_path(context: &Context, pointer: TypeId, path: &[u64]) -> Result<(), String> {
    let Type::DataMember { member, class } = context[pointer] else { return Ok(()) };
    let mut found = class;
    for &index in path {
        let members = match context[found] {
            Type::Record(id) => context[id].body.as_ref().map(|body| &body.members[..]),
            Type::Unknown(_) | Type::Undetermined => None,
            _ => Some(&[][..]),
        };
        let Some(members) = members else { return Ok(()) };
        let missing = || format!("`{}` has no member at index {index}", context.show(found));
        found = members.get(index as usize).ok_or_else(missing)?.ty;
    }
    if found == member || found == TypeId::UNDETERMINED {
        return Ok(());
    }
    let (member, found) = (context.show(member), context.show(found));
    Err(format!("expected the index of a member of type `{member}`, found one of type `{found}`"))
}

/// A vtable group is one or more arrays, of pointers or of 32-bit relative slots.
pub fn check_tables(context: &Context, tables: &[AttrId]) -> Result<(), String> {
    if tables.is_empty() {
        return Err("`#cir.vtable` needs at least one table".into());
    }
    let is_table = |ty: &TypeId| match context[*ty] {
        Type::Array { element, .. } => {
            matches!(context[element], Type::Pointer { .. } | Type::Int { bits: 32, .. })
        }
        _ => false,
    };
    let mut types = tables.iter().filter_map(|table| Some(context.attr(*table).constant()?.1));
    match types.find(|ty| !is_table(ty)) {
        Some(ty) => {
            Err(format!("expected an array of pointers for a vtable, found `{}`", context.show(ty)))
        }
        None => Ok(()),
    }
}
