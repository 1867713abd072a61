//! Whether an era has a spelling for an op, a type or an attribute, that loses nothing of it.

use super::plan::Plans;
use crate::dialect::{Stating, key};
use crate::ir::{AddressSpace, AttrRef, Constant, Context, Era, Eras, Type, TypeId};

const INCUBATOR: Eras = Eras::until(Era::Incubator);
const LATEST: Eras = Eras::only(Era::Latest);
const SINCE_JUNE: Eras = Eras::since(Era::June2026);
const NOT_22: Eras = INCUBATOR.or(SINCE_JUNE);

/// Answers for the ops of one module. It remembers, so one should be kept for many ops.
pub struct Sayable {
    era: Era,
    plans: Plans,
}

impl Sayable {
    pub fn new(era: Era) -> Self {
        Self { era, plans: Plans::strict() }
    }

    /// Whether one of the era's templates has a place for all that a known op would state. Its
    /// types, its attributes and what goes in its dictionary are not looked at.
    pub fn stating(&mut self, stating: &Stating<'_>) -> bool {
        let has_extra = stating.all.iter().any(|it| it.0 == key::EXTRA_ATTRS.any());
        (INCUBATOR.has(self.era) || !has_extra) && self.plans.find(stating).is_some()
    }
}

/// Looks at the type itself, and not at its parts.
pub fn can_say_type(context: &Context, ty: TypeId, era: Era) -> bool {
    let eras = match &context[ty] {
        Type::Int { bit_precise: true, .. } | Type::Token(_) => SINCE_JUNE,
        Type::Pointer { space: AddressSpace::Language(_), .. } => NOT_22,
        Type::Bitfield { .. } => LATEST,
        Type::Record(id) => {
            let Some(body) = &context[*id].body else { return true };
            let is_latest = era == Era::Latest;
            return body.members.iter().all(|it| it.mark.is_some() == is_latest)
                && !(is_latest && body.padded);
        }
        _ => Eras::ALL,
    };
    eras.has(era)
}

/// Looks at the attribute itself, and not at its parts or its type.
pub fn can_say_attr(attr: AttrRef<'_>, era: Era) -> bool {
    let eras = match (attr.constant().map(|it| it.0), attr.dialect_name()) {
        (Some(Constant::Address { bytes, .. }), _) if *bytes != 0 => LATEST,
        (Some(Constant::DataMemberOffset(_) | Constant::VirtualMethodSlot(_)), _) => LATEST,
        (Some(Constant::DataMember(path)), _) if path.len() > 1 => SINCE_JUNE,
        (Some(Constant::Method(_) | Constant::VirtualMethod(_)), _) => NOT_22,
        (_, Some(name)) => match name.strip_prefix("cir.").unwrap_or(name) {
            "cir" | "signed_overflow_behavior" | "type_size_info" | "tbaa" | "tbaa_vptr" => {
                INCUBATOR
            }
            "annotation" | "cmp3way_info" => NOT_22,
            "record_layout" | "dynamic_init_guard" | "tls_wrapper_init" => SINCE_JUNE,
            "uwtable" => INCUBATOR.or(LATEST),
            name if name.starts_with("tbaa_") => INCUBATOR.or(LATEST),
            name if name.ends_with(".ast") => NOT_22,
            "ptr_spec"
            | "lowering_lang_options"
            | "frame_pointer"
            | "memory_effects"
            | "fenv"
            | "fastmath"
            | "loop_hint"
            | "func_identity"
            | "dynamic_init_info"
            | "eh_filter"
            | "eh_unexpected"
            | "offset_pair" => LATEST,
            _ => Eras::ALL,
        },
        _ => Eras::ALL,
    };
    eras.has(era)
}
