//! Follows an address back through the ops that computed it.

use super::library::Library;
use crate::ir::{OpRef, RecordId, RecordKind, ValueRef};
use crate::lower::Env;

/// Stops a long run of pointer steps, each with an access, from taking quadratic time.
const LONGEST: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// To a member of a struct or class.
    Member { record: RecordId, index: usize, offset: u64 },
    /// To an element, a base class or a neighbour: a sound pointer, but no longer a member path.
    Shift,
    /// The last step: a variable, or a pointer that the program came by as a value.
    Origin,
    /// The last step: a union, a cast or anything else after which the type proves nothing.
    Pun,
}

/// The steps that lead to the `address` of `access`, from the last backward. With a `library`,
/// memory from one of its allocators is an origin.
pub fn steps<'a>(
    env: &'a Env,
    library: Option<&'a Library>,
    access: OpRef<'a>,
    address: ValueRef<'a>,
) -> impl Iterator<Item = Step> {
    let mut next = Some(address);
    (0..).map_while(move |taken| {
        let value = next.take()?;
        let Some(op) = value.defining_op() else {
            // A block's argument may merge the members of a union.
            return Some(if is_parameter(access, value) { Step::Origin } else { Step::Pun });
        };
        let step = match step(env, op) {
            _ if taken >= LONGEST => Step::Pun,
            Step::Pun if library.is_some_and(|it| it.types_allocation(op)) => Step::Origin,
            step => step,
        };
        if matches!(step, Step::Member { .. } | Step::Shift) {
            next = op.operands().next();
        }
        Some(step)
    })
}

fn step(env: &Env, op: OpRef) -> Step {
    match op.name() {
        "cir.alloca" | "cir.load" | "cir.get_global" | "cir.call" | "cir.try_call"
        | "cir.const" | "cir.va_arg" | "cir.dyn_cast" => Step::Origin,
        "cir.get_element"
        | "cir.ptr_stride"
        | "cir.base_class_addr"
        | "cir.derived_class_addr"
        | "cir.vtable.get_vptr" => Step::Shift,
        "cir.cast" if op.keyword("kind") == Some("array_to_ptrdecay") => Step::Shift,
        _ => member_step(env, op).unwrap_or(Step::Pun),
    }
}

fn member_step(env: &Env, op: OpRef) -> Option<Step> {
    let (record, index) = op.selected_member()?;
    let offset = *env.layouts.record(record)?.offsets.get(index)?;
    (env.context[record].kind != RecordKind::Union).then_some(Step::Member {
        record,
        index,
        offset,
    })
}

fn is_parameter(inner: OpRef, value: ValueRef) -> bool {
    let function = OpRef::new(inner.context, inner.body, inner.body.root());
    let params = function.region("body").entry().map_or(&[][..], |entry| &entry.data.args);
    params.binary_search_by_key(&value.id, |param| param.value).is_ok()
}
