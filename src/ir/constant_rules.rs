//! Which constants a type can have, whether they are read or built. Each rule answers why not.

use num_bigint::BigInt;
use num_traits::Signed;

use super::type_rules::{Allowed, require};
use super::{
    Attr, AttrId, AttrRef, Constant, Context, Name, RecordId, RecordKind, Sign, Type, TypeId,
};

/// Converting a numeral is quadratic. This is far more than any compiler writes out.
const MOST_BITS: u64 = 66_000;

/// The attributes that spell constants.
#[derive(Clone, Copy, PartialEq)]
pub enum ConstantForm {
    Int,
    Float,
    Bool,
    Null,
    Pointer,
    Zero,
    Undef,
    Poison,
    Array,
    Record,
    VTable,
    Vector,
    Complex,
    View,
    Offset,
    DataMember,
    DataMemberOffset,
    Method,
    Label,
    LabelDifference,
}

impl ConstantForm {
    /// Each constant by every name it has had, without its `#cir.`.
    pub const NAMES: &[(&str, Self)] = &[
        ("int", Self::Int),
        ("fp", Self::Float),
        ("bool", Self::Bool),
        ("null", Self::Null),
        ("ptr", Self::Pointer),
        ("zero", Self::Zero),
        ("undef", Self::Undef),
        ("poison", Self::Poison),
        ("const_array", Self::Array),
        ("cst_array", Self::Array),
        ("const_record", Self::Record),
        ("const_struct", Self::Record),
        ("typeinfo", Self::Record),
        ("vtable", Self::VTable),
        ("const_vector", Self::Vector),
        ("const_complex", Self::Complex),
        ("complex", Self::Complex),
        ("global_view", Self::View),
        ("global_offset", Self::Offset),
        ("data_member", Self::DataMember),
        ("data_member_offset", Self::DataMemberOffset),
        ("method", Self::Method),
        ("block_addr_info", Self::Label),
        ("block_addr_diff", Self::LabelDifference),
    ];

    /// Whether a constant of this form can have the type.
    pub fn fits(self, ty: &Type) -> bool {
        match self {
            Self::Zero | Self::Undef | Self::Poison => ty.is_object(),
            Self::Int | Self::LabelDifference => matches!(ty, Type::Int { .. }),
            Self::Float => matches!(ty, Type::Float(_) | Type::LongDouble(_)),
            Self::Bool => *ty == Type::Bool,
            Self::Null | Self::Pointer | Self::Label => {
                matches!(ty, Type::Pointer { .. } | Type::VPtr)
            }
            Self::View | Self::Offset => {
                matches!(ty, Type::Pointer { .. } | Type::VPtr | Type::Int { .. })
            }
            Self::Array => matches!(ty, Type::Array { .. }),
            Self::Record | Self::VTable => matches!(ty, Type::Record(_)),
            Self::Vector => matches!(ty, Type::Vector { .. }),
            Self::Complex => matches!(ty, Type::Complex(_)),
            Self::DataMember | Self::DataMemberOffset => matches!(ty, Type::DataMember { .. }),
            Self::Method => matches!(ty, Type::Method { .. }),
        }
    }
}

impl Constant {
    /// The function or global that it names.
    pub fn symbol(&self) -> Option<Name> {
        match *self {
            Self::Address { symbol, .. }
            | Self::Label { function: symbol, .. }
            | Self::LabelDifference { function: symbol, .. } => Some(symbol),
            Self::Method(function) => function,
            _ => None,
        }
    }

    /// The labels of [`Constant::symbol`] whose addresses it takes.
    pub fn labels(&self) -> impl Iterator<Item = Name> + use<> {
        match *self {
            Self::Label { label, .. } => [Some(label), None],
            Self::LabelDifference { label, base, .. } => [Some(label), Some(base)],
            _ => [None; 2],
        }
        .into_iter()
        .flatten()
    }

    /// Whether it needs more of its symbol than to exist.
    pub(crate) fn is_linked(&self) -> bool {
        match self {
            Self::Address { indices, .. } => !indices.is_empty(),
            _ => self.symbol().is_some(),
        }
    }

    /// Whether some spelling has a place for its numbers.
    pub(crate) fn can_be_written(&self) -> bool {
        let is_small = |number: &u64| i64::try_from(*number).is_ok();
        match self {
            Self::Address { indices, bytes, .. } => indices.is_empty() || *bytes == 0,
            Self::DataMember(path) => path.iter().all(is_small),
            Self::DataMemberOffset(offset) => *offset >= 0,
            // The lowest bits are the ABI's, and no slot is narrower than this.
            Self::VirtualMethod(offset) => offset % 4 == 0 && is_small(offset),
            Self::VirtualMethodSlot(slot) => is_small(slot),
            _ => true,
        }
    }

    fn form(&self, ty: &Type) -> ConstantForm {
        match (self, ty) {
            (Self::Int(_), Type::Bool) => ConstantForm::Bool,
            (Self::Int(_), _) => ConstantForm::Int,
            (Self::Float(_), _) => ConstantForm::Float,
            (Self::Pointer(_), _) => ConstantForm::Pointer,
            (Self::Zero | Self::Undef | Self::Poison, _) => ConstantForm::Zero,
            (Self::Elements(_), Type::Record(_)) => ConstantForm::Record,
            (Self::Elements(_), Type::Vector { .. }) => ConstantForm::Vector,
            (Self::Elements(_), Type::Complex(_)) => ConstantForm::Complex,
            (Self::Elements(_) | Self::Bytes(_) | Self::Integers(_), _) => ConstantForm::Array,
            (Self::Address { .. }, _) => ConstantForm::View,
            (Self::DataMember(_) | Self::DataMemberOffset(_), _) => ConstantForm::DataMember,
            (Self::Method(_) | Self::VirtualMethod(_) | Self::VirtualMethodSlot(_), _) => {
                ConstantForm::Method
            }
            (Self::Label { .. }, _) => ConstantForm::Label,
            (Self::LabelDifference { .. }, _) => ConstantForm::LabelDifference,
        }
    }
}

pub fn allow_length(found: usize, length: u64, trailing_zeros: bool) -> Allowed {
    require(found as u64 == length || trailing_zeros && (found as u64) < length, || {
        format!(
            "constant array size should match type size: found {found} elements, expected {length}"
        )
    })
}

impl Context {
    /// Every rule at once. The parser applies them one by one, each where its text is.
    pub(super) fn allow_constant(&self, value: &Constant, ty: TypeId) -> Allowed {
        let misfit = || format!("the constant does not fit its type, `{}`", self.show(ty));
        require(value.form(&self[ty]).fits(&self[ty]), misfit)?;
        require(value.can_be_written(), || format!("no constant can be {value:?}"))?;
        match (value, &self[ty]) {
            (Constant::Int(value), Type::Bool) => {
                require(!value.is_negative() && value.bits() <= 1, misfit)
            }
            (Constant::Int(value), _) => self.allow_int(Some(value), ty),
            (Constant::Float(bits), Type::Float(format) | Type::LongDouble(format)) => {
                require(bits.leading_zeros() >= 128 - format.bits(), misfit)
            }
            (Constant::Bytes(all), Type::Array { length, .. }) => {
                allow_length(all.len(), *length, true)
            }
            (Constant::Elements(all), Type::Array { length, .. }) => {
                allow_length(all.len(), *length, true)
            }
            (Constant::Integers(all), Type::Array { element, length }) => {
                self.allow_integers(all, *element)?;
                allow_length(all.len(), *length, true)
            }
            (Constant::Elements(all), Type::Vector { length, .. }) => {
                allow_length(all.len(), *length, false)
            }
            (Constant::Elements(all), Type::Complex(_)) => allow_length(all.len(), 2, false),
            _ => Ok(()),
        }?;
        self.allow_parts(value, ty)
    }

    /// `None` stands for a numeral that is too long to read.
    pub(crate) fn allow_int(&self, value: Option<&BigInt>, ty: TypeId) -> Allowed {
        let fits = |value: &BigInt| match (value.is_negative(), &self[ty]) {
            _ if value.bits() > MOST_BITS => false,
            (true, Type::Int { sign: Sign::Unsigned, .. }) => false,
            (true, &Type::Int { bits, .. }) => (!value).bits() < u64::from(bits),
            (false, &Type::Int { bits, sign: Sign::Signed, .. }) => value.bits() < u64::from(bits),
            (false, &Type::Int { bits, .. }) => value.bits() <= u64::from(bits),
            _ => false,
        };
        require(value.is_some_and(fits), || {
            format!("integer value too large for the given type `{}`", self.show(ty))
        })
    }

    /// The elements of a [`Constant::Integers`].
    pub(crate) fn allow_integers(&self, all: &[i64], element: TypeId) -> Allowed {
        let has_sign =
            matches!(self[element], Type::Int { sign: Sign::Signed | Sign::Unsigned, .. });
        require(has_sign, || format!("a table of integers cannot hold `{}`", self.show(element)))?;
        let mut extremes = [all.iter().min(), all.iter().max()].into_iter().flatten();
        extremes.try_for_each(|it| self.allow_int(Some(&(*it).into()), element))
    }

    /// The one form that a sound array of integers has, by its length.
    pub(crate) fn in_own_form(&self, value: Constant, ty: TypeId) -> Constant {
        let Type::Array { element, .. } = self[ty] else { return value };
        match &value {
            Constant::Elements(all) if all.len() >= Constant::LONG_TABLE => {
                let number = |id: &AttrId| match &self[*id] {
                    Attr::Constant(Constant::Int(it), ty) if *ty == element => it.try_into().ok(),
                    _ => None,
                };
                let all: Option<Box<[i64]>> = all.iter().map(number).collect();
                all.filter(|it| self.allow_integers(it, element).is_ok())
                    .map_or(value, Constant::Integers)
            }
            Constant::Integers(all) if all.len() < Constant::LONG_TABLE => {
                let attr =
                    |it: &i64| self.add_attr(Attr::Constant(Constant::Int((*it).into()), element));
                Constant::Elements(all.iter().map(attr).collect())
            }
            _ => value,
        }
    }

    /// The parts of a constant against the members and elements of its type.
    pub(crate) fn allow_parts(&self, value: &Constant, ty: TypeId) -> Allowed {
        match (value, self.types.as_record(ty), self.types.element(ty)) {
            (Constant::DataMember(path), ..) if !path.is_empty() => allow_path(self, ty, path),
            (Constant::Bytes(_), _, Some(element)) if self.types.int_bits(element) != Some(8) => {
                Err(format!("a string needs 8-bit elements, but found `{}`", self.show(element)))
            }
            (Constant::Elements(parts), Some(record), _) => allow_members(self, parts, record),
            (Constant::Elements(parts), _, Some(element)) => {
                parts.iter().enumerate().try_for_each(|(index, part)| {
                    allow_part(self.attr(*part), index, element, |found| {
                        found == element || stands_for(self, found, element)
                    })
                })
            }
            _ => Ok(()),
        }
    }

    /// A vtable group is one or more arrays, of pointers or of 32-bit relative slots.
    pub(crate) fn allow_tables(&self, tables: &[AttrId]) -> Allowed {
        if tables.is_empty() {
            return Err("`#cir.vtable` needs at least one table".into());
        }
        let is_table = |ty: &TypeId| match self[*ty] {
            Type::Array { element, .. } => {
                matches!(self[element], Type::Pointer { .. } | Type::Int { bits: 32, .. })
            }
            _ => false,
        };
        let mut types = tables.iter().filter_map(|table| Some(self.attr(*table).constant()?.1));
        match types.find(|ty| !is_table(ty)) {
            Some(ty) => Err(format!(
                "expected an array of pointers for a vtable, found `{}`",
                self.show(ty)
            )),
            None => Ok(()),
        }
    }

    /// What a view's index selects in `ty`: a member or an element. On a scalar, as the runtime's
    /// vtables are declared, the first index steps over whole objects.
    pub(crate) fn selected(&self, ty: TypeId, index: i64, is_first: bool) -> Option<TypeId> {
        let Type::Record(id) = self[ty] else {
            return self.types.element(ty).or(is_first.then_some(ty));
        };
        let member = self[id].body.as_ref()?.members.get(usize::try_from(index).ok()?)?;
        self.types.storage(member.ty)
    }
}

fn allow_members(context: &Context, parts: &[AttrId], id: RecordId) -> Allowed {
    let Some(body) = &context[id].body else {
        return Err(format!(
            "{} is incomplete, so it has no constants",
            context.describe_record(id)
        ));
    };
    let members: Vec<_> =
        body.members.iter().filter_map(|it| context.types.storage(it.ty)).collect();
    let parts: Vec<_> = parts.iter().map(|id| context.attr(*id)).collect();
    if context[id].kind == RecordKind::Union {
        let [part] = parts[..] else {
            return Err(format!(
                "union constant must have exactly one element, got {}",
                parts.len()
            ));
        };
        return match part.constant() {
            Some((_, ty))
                if !members.iter().any(|it| {
                    *it == ty || fills(context, ty, *it) || stands_for(context, ty, *it)
                }) && body.union_padding != Some(ty) =>
            {
                Err(format!(
                    "union element type {} is not a member of {}",
                    context.show(ty),
                    context.show(context[id].ty)
                ))
            }
            _ => allow_part(part, 0, TypeId::VOID, |_| true),
        };
    }
    if parts.len() != members.len() {
        let (found, expected) = (parts.len(), members.len());
        return Err(format!("number of elements must match: found {found}, expected {expected}"));
    }
    parts.into_iter().zip(&members).enumerate().try_for_each(|(index, (part, &member))| {
        let fits = |found| {
            found == member
                || stands_for(context, found, member)
                || index + 1 == members.len() && fills(context, found, member)
        };
        allow_part(part, index, member, fits)
    })
}

fn allow_part(
    part: AttrRef<'_>,
    index: usize,
    expected: TypeId,
    fits: impl Fn(TypeId) -> bool,
) -> Allowed {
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

/// Until 2026 a constant of a union, or of a record that holds one or has bit-fields, had a nameless
/// type of its own that says what is in its bytes.
fn stands_for(context: &Context, found: TypeId, expected: TypeId) -> bool {
    let is_named = |ty| context.types.as_record(ty).map(|id| context[id].name.is_some());
    is_named(found) == Some(false) && is_named(expected) == Some(true)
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
fn allow_path(context: &Context, pointer: TypeId, path: &[u64]) -> Allowed {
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
