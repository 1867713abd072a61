//! Moves the types, constants and attributes that an era lacks, and refuses the ops that still use one.

use super::findings::Findings;
use super::records::Renumbering;
use super::step::Move;
use super::substitute::Substitution;
use super::tbaa;
use crate::dialect::key;
use crate::ir::{
    Attr, AttrId, AttrRef, Constant, Context, Era, Module, Note, OpRef, PropertyValue, Type, TypeId,
};
use crate::support::diag::Span;
use crate::text::write::{can_say_attr, can_say_type};

/// Up to this width a `_BitInt` is laid out as any other integer.
const WIDEST_PLAIN_BIT_INT: u32 = 64;

pub fn substitution(module: &Module, step: Move<'_>, renumbering: &Renumbering) -> Substitution {
    let of_type = |ty: &mut Type| {
        if let Type::Int { bits: ..=WIDEST_PLAIN_BIT_INT, bit_precise, .. } = ty {
            *bit_precise &= step.to >= Era::June2026;
        }
    };
    let of_attr = |old: AttrRef<'_>, new: &mut Attr| match (old.constant(), &mut *new) {
        (Some((_, ty)), Attr::Constant(value, _)) => {
            move_constant(module, step, value, ty);
            renumbering.apply(module, value, ty);
        }
        _ => tbaa::to_upstream(old, new, step),
    };
    Substitution::new(&module.context, of_type, of_attr)
}

fn move_constant(module: &Module, step: Move<'_>, value: &mut Constant, ty: TypeId) {
    let slot_size = u64::from(step.pass.target.pointer_bits(0) / 8);
    let is_latest = step.to == Era::Latest;
    let moved = match *value {
        Constant::VirtualMethod(offset) if is_latest && offset.is_multiple_of(slot_size) => {
            Some(Constant::VirtualMethodSlot(offset / slot_size))
        }
        Constant::VirtualMethodSlot(slot) if !is_latest => {
            slot.checked_mul(slot_size).map(Constant::VirtualMethod)
        }
        Constant::Address { symbol, bytes, .. } if bytes != 0 && !is_latest => {
            let ty = module.symbol(&module.context[symbol]).and_then(OpRef::global_type);
            let indices = ty.and_then(|ty| step.pass.layouts.path_to(&module.context, ty, bytes));
            indices.map(|it| Constant::Address { symbol, indices: it.into(), bytes: 0 })
        }
        Constant::Bytes(ref bytes) if step.to < Era::June2026 && step.from != step.to => {
            whole_string(&module.context, bytes, ty)
        }
        Constant::Zero => match module.context[ty] {
            Type::Int { .. } | Type::Bool => Some(Constant::Int(0.into())),
            Type::Float(_) | Type::LongDouble(_) => Some(Constant::Float(0)),
            Type::Pointer { .. } => Some(Constant::Pointer(0)),
            _ => None,
        },
        _ => None,
    };
    moved.into_iter().for_each(|it| *value = it);
}

/// Older parsers take a string's own length for that of its array, so they misread one that is
/// followed by zeros. A list of elements may leave them out.
fn whole_string(context: &Context, bytes: &[u8], ty: TypeId) -> Option<Constant> {
    const MOST_ZEROS: u64 = 1024;
    let Type::Array { element, length } = context[ty] else { return None };
    let zeros = length.checked_sub(bytes.len() as u64).filter(|it| *it > 0)?;
    if zeros <= MOST_ZEROS {
        return Some(Constant::Bytes([bytes, &vec![0; zeros as usize]].concat().into()));
    }
    let is_signed = context.types.is_signed(element);
    let number = |byte: &u8| if is_signed { i64::from(*byte as i8) } else { i64::from(*byte) };
    Some(context.in_own_form(Constant::Integers(bytes.iter().map(number).collect()), ty))
}

/// For each type and attribute, the part of it that the era cannot say, if there is one.
struct Lacks {
    types: Vec<Option<Lack>>,
    attrs: Vec<Option<Lack>>,
}

#[derive(Clone, Copy)]
enum Lack {
    Type(TypeId),
    Attr(AttrId),
}

impl Lack {
    fn describe(self, context: &Context) -> String {
        let attr = match self {
            Self::Type(ty) => {
                return format!("`{}`", context.spell_out(ty, &|_, f| Some(f.write_str("..."))));
            }
            Self::Attr(id) => context.attr(id),
        };
        match attr.get() {
            Attr::Unknown(text) => {
                format!(
                    "`{}` that circlet knows of",
                    context[*text].split('<').next().unwrap_or_default()
                )
            }
            Attr::Constant(_, ty) => format!("such constant of `{}`", context.show(*ty)),
            _ => format!("such `#{}`", attr.dialect_name().unwrap_or_default()),
        }
    }
}

impl Lacks {
    fn find(context: &Context, step: Move<'_>) -> Self {
        let may_have = |text: &str| {
            step.keeps_unknown || !text.starts_with("!cir.") && !text.starts_with("#cir.")
        };
        let (mut types, mut attrs) = (Vec::new(), Vec::new());
        for (id, ty) in context.types.iter() {
            let is_named = context.types.as_record(id).is_some_and(|it| context[it].name.is_some());
            let parts = if is_named { <_>::default() } else { context.types.parts(id) };
            let is_said = match *ty {
                Type::Unknown(text) => may_have(&context[text]),
                Type::Record(_) => true,
                _ => can_say_type(context, id, step.to),
            };
            let own = (!is_said).then_some(Lack::Type(id));
            types.push(own.or_else(|| parts.iter().find_map(|it| *types.get(it.index())?)));
        }
        for attr in context.attrs() {
            let (is_said, ty) = match attr.get() {
                Attr::Unknown(text) => (may_have(&context[*text]), None),
                Attr::Type(ty) | Attr::Constant(_, ty) => (can_say_attr(attr, step.to), Some(*ty)),
                _ => (can_say_attr(attr, step.to) && tbaa::is_of_era(attr, step.to), None),
            };
            let own = (!is_said).then_some(Lack::Attr(attr.id)).or_else(|| types[ty?.index()]);
            attrs.push(own.or_else(|| attr.parts().find_map(|it| attrs[it.id.index()])));
        }
        Self { types, attrs }
    }

    fn of(&self, op: OpRef<'_>) -> Option<Lack> {
        let arguments = op.regions().flat_map(|it| it.blocks()).flat_map(|it| it.args());
        let signature =
            op.signature().into_iter().flat_map(|it| it.params.iter().chain([&it.result]));
        let stated = op.properties().filter_map(|(_, value)| match value {
            PropertyValue::Type(ty) => Some(ty),
            _ => None,
        });
        let values = op.results().chain(arguments).map(|it| it.ty);
        // Every era has this op, though not all have its label as a constant.
        let mut attrs = op.attrs().filter(|_| !op.has(key::BLOCK_ADDR_INFO));
        (values.chain(signature.copied()).chain(stated).find_map(|it| self.types[it.index()]))
            .or_else(|| attrs.find_map(|it| self.attrs[it.id.index()]))
    }
}

/// Only the newest era says in a constant where a vtable is entered.
pub fn report_address_points(module: &Module, step: Move<'_>, findings: &mut Findings) {
    let context = &module.context;
    let has_points = |attr: AttrRef<'_>| {
        let note = context.note(attr.id);
        matches!(note, Some(Note::AddressPoint | Note::VTable { address_points: Some(_) }))
    };
    if step.to < Era::Latest && context.attrs().any(has_points) {
        findings.left_out(Span::default(), "`address_point` in a constant");
    }
}

pub fn refuse_what_is_left(module: &mut Module, step: Move<'_>, findings: &mut Findings) {
    let lacks = Lacks::find(&module.context, step);
    if lacks.types.iter().chain(&lacks.attrs).all(Option::is_none) {
        return;
    }
    let is_refused = findings.has_errors();
    let mut is_used = false;
    for op in module.items().flat_map(OpRef::walk) {
        let Some(what) = lacks.of(op) else { continue };
        is_used = true;
        // Tokens stay only for an op that has been refused already.
        if !(is_refused
            && matches!(what, Lack::Type(ty) if matches!(op.context[ty], Type::Token(_))))
        {
            findings.refuse(op, &what.describe(op.context));
        }
    }
    for record in module.records().filter(|it| it.name().is_some()) {
        if let Some(what) = record.members().find_map(|it| lacks.types[it.id.index()]) {
            is_used = true;
            let span = module.context[record.id].span;
            findings.refuse_at(
                span,
                &record.to_string(),
                &format!("has no {}", what.describe(&module.context)),
            );
        }
    }
    if !is_used {
        module.remove_aliases(|it| lacks.attrs[it.id.index()].is_some() && !is_label(it));
    }
}

fn is_label(attr: AttrRef<'_>) -> bool {
    matches!(attr.constant(), Some((Constant::Label { .. }, _)))
}
