//! Whether an era has a spelling for an op, a type or an attribute, that loses nothing of it.

use super::plan::Plans;
use crate::dialect::{Stating, key};
use crate::ir::{AddressSpace, AttrRef, Constant, Context, Era, Eras, Type, TypeId};

/// LLVM 22 and the incubator have no wider integer.
const WIDEST_OLDER_INT: u32 = 128;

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
        (Eras::INCUBATOR.has(self.era) || !has_extra) && self.plans.find(stating).is_some()
    }
}

/// Looks at the type itself, and not at its parts.
pub fn can_say_type(context: &Context, ty: TypeId, era: Era) -> bool {
    let eras = match &context[ty] {
        Type::Int { bit_precise: true, .. } | Type::Token(_) => Eras::SINCE_JUNE,
        Type::Pointer { space: AddressSpace::Language(_), .. } => Eras::NOT_22,
        Type::Int { bits, .. } if *bits > WIDEST_OLDER_INT => Eras::SINCE_JUNE,
        Type::ScalableVector { .. } => Eras::since(Era::Llvm22),
        Type::Bitfield { .. } => Eras::LATEST,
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
        (Some(Constant::Address { bytes, .. }), _) if *bytes != 0 => Eras::LATEST,
        (Some(Constant::DataMemberOffset(_) | Constant::VirtualMethodSlot(_)), _) => Eras::LATEST,
        (Some(Constant::LabelDifference { .. }), _) => Eras::LATEST,
        (Some(Constant::Label { .. }), _) => Eras::SINCE_JUNE,
        (Some(Constant::DataMember(path)), _) if path.len() > 1 => Eras::SINCE_JUNE,
        (Some(Constant::Method(_) | Constant::VirtualMethod(_)), _) => Eras::NOT_22,
        (Some(_), _) if is_beyond_older_parsers(attr) => Eras::SINCE_JUNE,
        (_, Some(name)) => match name.strip_prefix("cir.").unwrap_or(name) {
            "cir"
            | "global_annotations"
            | "signed_overflow_behavior"
            | "type_size_info"
            | "tbaa"
            | "tbaa_vptr" => Eras::INCUBATOR,
            "annotation" | "cmp3way_info" => Eras::NOT_22,
            "record_layout" | "dynamic_init_guard" | "tls_wrapper_init" => Eras::SINCE_JUNE,
            "uwtable" => Eras::INCUBATOR.or(Eras::LATEST),
            name if name.starts_with("tbaa_") => Eras::INCUBATOR.or(Eras::LATEST),
            name if name.ends_with(".ast") => Eras::NOT_22,
            "ptr_spec"
            | "bitint_spec"
            | "vector_spec"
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
            | "offset_pair" => Eras::LATEST,
            _ => Eras::ALL,
        },
        _ => Eras::ALL,
    };
    eras.has(era)
}

/// Before June 2026 they read a number into 64 bits, and want each member of a record as it is declared, even of a
/// union or where the last is a flexible array.
pub fn is_beyond_older_parsers(attr: AttrRef<'_>) -> bool {
    let (types, Some((value, ty))) = (&attr.context.types, attr.constant()) else { return false };
    match (value, types.as_record(ty)) {
        (Constant::Int(_), _) if types.int_bits(ty) <= Some(64) => false,
        (Constant::Int(number), _) if types.is_signed(ty) => i64::try_from(number).is_err(),
        (Constant::Int(number), _) => u64::try_from(number).is_err(),
        (Constant::Elements(parts), Some(_)) => {
            let members = types.parts(ty);
            let last = parts.last().and_then(|it| attr.context.attr(*it).constant());
            parts.len() != members.len()
                || last.zip(members.last()).is_some_and(|((_, given), declared)| {
                    given != *declared && types.element(given).is_some()
                })
        }
        _ => false,
    }
}
