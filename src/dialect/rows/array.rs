//! The ops that construct, destroy and delete arrays of C++ objects.

use super::prelude::*;
use crate::ir::{AttrRef, Context, RegionRef};

ops! { Array:
    ArrayCtor => OpDef {
        name: "cir.array.ctor",
        doc: "Runs its body on each element, first to last. If that throws, `partial_dtor` runs on those that are done.",
        shape: "(addr: pointer, num_elements?: int) {body} {partial_dtor}",
        spellings: &[
            "@llvm22.. cir.array.ctor %addr?[@june.. , %num_elements] : !addr?[, !num_elements] {body} ?[@june.. partial_dtor {partial_dtor}] {...}",
            "@..incubator cir.array.ctor(%addr : !addr) {body} {...}",
        ],
        properties: &[],
        effects: Effects::OfRegions,
        respelling: AS_IT_IS,
        verify: check_regions,
    },
    ArrayDtor => OpDef {
        name: "cir.array.dtor",
        doc: "Runs its body on each element, last to first. With `dtor_may_throw`, a throw does not spare the rest.",
        shape: "(addr: pointer, num_elements?: int) {body}",
        spellings: &[
            "@llvm22.. cir.array.dtor %addr?[@june.. , %num_elements] : !addr?[, !num_elements] ?[@june.. dtor_may_throw=dtor_may_throw] {body} {...}",
            "@..incubator cir.array.dtor(%addr : !addr) {body} {...}",
        ],
        properties: &[],
        effects: Effects::OfRegions,
        respelling: AS_IT_IS,
        verify: check_regions,
    },
    DeleteArray => OpDef {
        name: "cir.delete_array",
        doc: "`delete[]`. The count before the array says how many to destroy and how much to free.",
        shape: "(address: pointer)",
        spellings: &[
            "@latest cir.delete_array %address : !address delete_fn($delete_fn) \
             ?[delete_params$delete_params] ?[element_dtor($element_dtor)] \
             ?[@june.. dtor_may_throw=dtor_may_throw] element_align($element_align) {...}",
            "@june cir.delete_array %address : !address ?[@june.. dtor_may_throw=dtor_may_throw] {...}",
        ],
        properties: &[
            key::DELETE_FN.any(),
            key::DELETE_PARAMS.any(),
            key::ELEMENT_DTOR.any(),
            key::ELEMENT_ALIGN.any(),
        ],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_delete,
    },
    PlainDeleteArray => OpDef {
        name: "cir.delete.array",
        doc: "The incubator's `delete[]`, which frees the memory and runs no destructor.",
        shape: "(address: pointer)",
        spellings: &["@..incubator cir.delete.array %address : !<address> {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
}

/// A type, its element, that one's element and so on, each with how many of it the first holds.
pub fn levels(context: &Context, ty: TypeId) -> impl Iterator<Item = (TypeId, u64)> {
    std::iter::successors(Some((ty, 1u64)), |&(ty, count)| match context[ty] {
        Type::Array { element, length } => Some((element, count.saturating_mul(length))),
        _ => None,
    })
}

/// The type that the body works on, and how many of it `addr`'s pointee holds.
pub fn element(op: OpRef<'_>) -> Option<(TypeId, u64)> {
    let types = &op.context.types;
    let wanted = types.pointee(op.region("body").entry()?.args().next()?.ty)?;
    let whole = types.pointee(op.operand("addr").ty)?;
    let is_counted = op.operands().len() == 2;
    levels(op.context, whole).skip(usize::from(!is_counted)).find(|(ty, _)| *ty == wanted)
}

fn check_regions(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let parameter = op.region("body").entry().and_then(|entry| entry.args().next());
    let (Some((element, _)), Some(parameter)) = (element(op), parameter) else {
        let message = format!("the body of `{}` must take a pointer to an element", op.name());
        return Err(Diagnostic::new(Code::TypeMismatch, op.span(), message)
            .with_help("without a count, the address is that of an array"));
    };
    checker.require_same_space(op.operand("addr"), parameter)?;
    for entry in op.regions().filter_map(RegionRef::entry) {
        let expected = [parameter.ty].into_iter();
        checker.require_types(op.span(), entry.args(), expected, "block argument", op.span())?;
    }
    checker.require_sized(op, element)
}

/// What `operator delete[]` takes besides the address.
pub struct DeleteParams {
    pub size: bool,
    /// It was a flag before it was a number, so 1 says only that there is such a parameter.
    pub alignment: Option<u64>,
    /// It is type-aware or destroying.
    pub is_unusual: bool,
}

impl DeleteParams {
    pub fn of(op: OpRef<'_>) -> Self {
        let stated = |name| op.get(key::DELETE_PARAMS)?.param(name).filter(|it| it.is_set());
        Self {
            size: stated("size").is_some(),
            alignment: stated("alignment").and_then(AttrRef::unsigned),
            is_unusual: stated("type_aware_delete").or(stated("destroying_delete")).is_some(),
        }
    }
}

fn check_delete(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    if !op.has(key::DELETE_FN) {
        let message = "`cir.delete_array` requires attribute `delete_fn`";
        return Err(checker.bad_property(op, key::DELETE_FN, message));
    }
    if op.has(key::DTOR_MAY_THROW) && !op.has(key::ELEMENT_DTOR) {
        return Err(checker.bad_property(
            op,
            key::DTOR_MAY_THROW,
            "`dtor_may_throw` needs an `element_dtor`",
        ));
    }
    checker.require_alignment(op, key::ELEMENT_ALIGN)?;
    let is_right = |(_, value): (_, AttrRef<'_>)| {
        value.unsigned().is_some_and(|it| it == 0 || it.is_power_of_two() && it <= 1 << 31)
    };
    if !op.get(key::DELETE_PARAMS).iter().flat_map(|it| it.params()).all(is_right) {
        let message = "expected `true`, `false` or an alignment for each of the `delete_params`";
        return Err(checker.bad_property(op, key::DELETE_PARAMS, message));
    }
    let takes = DeleteParams::of(op);
    let extras = usize::from(takes.size) + usize::from(takes.alignment.is_some());
    for (property, expected) in [(key::DELETE_FN, 1 + extras), (key::ELEMENT_DTOR, 1)] {
        let signature = checker.function(op, property)?.and_then(OpRef::signature);
        let found = signature.map_or(expected, |it| it.params.len());
        if found != expected && !takes.is_unusual {
            let message = format!(
                "wrong number of parameters of `{}`: expected {expected}, found {found}",
                property.any().name()
            );
            return Err(Diagnostic::new(Code::WrongCount, op.span_of(property), message));
        }
    }
    Ok(())
}
