//! Reads and makes the constants that folds compute with.

use std::cmp::Ordering;

use num_traits::ToPrimitive;
use rustc_apfloat::ieee::Quad;
use rustc_apfloat::{Float as _, FloatConvert};

use crate::dialect::schema::Folded;
use crate::ir::{
    AttrId, AttrRef, Constant, Context, Era, FloatFormat, OpRef, Opcode, RecordKind, Type, TypeId,
    ValueRef,
};

/// A bool, or an integer of at most 128 bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Int {
    /// Zero above its width.
    pub raw: u128,
    pub bits: u32,
    pub signed: bool,
}

impl Int {
    /// The low bits of `raw`, as a value of this type.
    pub fn new(context: &Context, ty: TypeId, raw: u128) -> Option<Self> {
        let bits = if ty == TypeId::BOOL { 1 } else { context.types.int_bits(ty)? };
        let mask = u128::MAX.checked_shr(128u32.checked_sub(bits)?)?;
        Some(Self { raw: raw & mask, bits, signed: context.types.is_signed(ty) })
    }

    pub fn read(attr: AttrRef<'_>) -> Option<Self> {
        let (constant, ty) = attr.constant()?;
        let raw = match constant {
            Constant::Int(value) => value.to_u128().or_else(|| Some(value.to_i128()? as u128))?,
            Constant::Zero => 0,
            _ => return None,
        };
        Self::new(attr.context, ty, raw)
    }

    pub fn of(value: ValueRef<'_>) -> Option<Self> {
        Self::read(value.constant()?)
    }

    /// Widened as if it were signed.
    pub fn as_signed(self) -> i128 {
        (self.raw << (128 - self.bits)) as i128 >> (128 - self.bits)
    }

    /// Widened by the sign of its type.
    pub fn widened(self) -> u128 {
        if self.signed { self.as_signed() as u128 } else { self.raw }
    }

    pub fn is_all_ones(self) -> bool {
        self.as_signed() == -1
    }

    pub fn compare(self, other: Self) -> Ordering {
        match self.signed {
            true => self.as_signed().cmp(&other.as_signed()),
            false => self.raw.cmp(&other.raw),
        }
    }
}

/// Evaluates `$body` with `$float` as the type of a format.
macro_rules! in_format {
    ($format:expr, $float:ident => $body:expr) => {
        in_format!($format, $float => $body;
            Half Half, BFloat BFloat, Single Single, Double Double, X87 X87DoubleExtended, Quad Quad)
    };
    ($format:expr, $float:ident => $body:expr; $($variant:ident $ty:ident),*) => {
        match $format {$(
            $crate::ir::FloatFormat::$variant => {
                type $float = rustc_apfloat::ieee::$ty;
                $body
            }
        )*}
    };
}

pub(super) use in_format;

#[derive(Clone, Copy)]
pub struct Float {
    pub raw: u128,
    pub format: FloatFormat,
}

impl Float {
    pub fn read(attr: AttrRef<'_>) -> Option<Self> {
        let (constant, ty) = attr.constant()?;
        let raw = match constant {
            Constant::Float(raw) => *raw,
            Constant::Zero => 0,
            _ => return None,
        };
        Some(Self { raw, format: attr.context.types.float_format(ty)? })
    }

    pub fn of(value: ValueRef<'_>) -> Option<Self> {
        Self::read(value.constant()?)
    }

    /// In the format that holds every other's values. `None` for a subnormal number, which a
    /// machine may be set to take as zero.
    pub fn exact(self) -> Option<Quad> {
        in_format!(self.format, F => {
            let own = F::from_bits(self.raw);
            (!own.is_denormal()).then(|| FloatConvert::<Quad>::convert(own, &mut false).value)
        })
    }

    /// Whether every machine computes the same with it.
    pub fn is_ordinary(self) -> bool {
        self.exact().is_some_and(|it| !it.is_nan())
    }
}

/// `None` if the module's era has no way to write it.
pub fn make(context: &Context, value: Constant, ty: TypeId) -> Option<AttrId> {
    let since = match (&value, &context[ty]) {
        (Constant::Poison, _) => Era::Incubator,
        (Constant::Undef, _) => Era::Year2024,
        (Constant::Elements(_), Type::Vector { .. } | Type::Complex(_)) => Era::Year2024,
        _ => Era::Year2023,
    };
    (context.era >= since).then(|| context.make_constant(value, ty).ok()).flatten()
}

/// The low bits of `raw`, as a constant of an integer type or as a bool.
pub fn make_int(context: &Context, raw: u128, ty: TypeId) -> Option<AttrId> {
    let int = Int::new(context, ty, raw)?;
    let value = if int.signed { int.as_signed().into() } else { int.raw.into() };
    make(context, Constant::Int(value), ty)
}

/// The zero of a type, in the form that front ends write.
pub fn zero(context: &Context, ty: TypeId) -> Option<AttrId> {
    let value = match context[ty] {
        Type::Bool | Type::Int { .. } => Constant::Int(0.into()),
        Type::Float(_) | Type::LongDouble(_) => Constant::Float(0),
        Type::Pointer { .. } => Constant::Pointer(0),
        _ => Constant::Zero,
    };
    make(context, value, ty)
}

/// A constant for what may be any value.
pub fn undefined(context: &Context, ty: TypeId) -> Option<AttrId> {
    make(context, Constant::Undef, ty).or_else(|| zero(context, ty))
}

/// A member of a constant struct, or an element of a constant array, vector or complex number.
pub fn part(whole: AttrRef<'_>, index: usize) -> Option<AttrRef<'_>> {
    let (context, (constant, ty)) = (whole.context, whole.constant()?);
    // A zero-width bit-field has no constant.
    let position = match context.types.as_record(ty).map(|id| &context[id]) {
        Some(record) if record.kind == RecordKind::Union => return None,
        Some(record) => {
            let before = record.body.as_ref()?.members.iter().take(index);
            before.filter(|it| context.types.storage(it.ty).is_some()).count()
        }
        None => index,
    };
    let ty = context.selected(ty, index.try_into().ok()?, false)?;
    let id = match constant {
        Constant::Elements(all) => all.get(position).copied().or_else(|| zero(context, ty)),
        Constant::Bytes(all) => make_int(context, all.get(index).map_or(0, |it| (*it).into()), ty),
        Constant::Integers(all) => {
            make(context, Constant::Int(all.get(index).map_or(0, |it| *it).into()), ty)
        }
        Constant::Zero => zero(context, ty),
        Constant::Undef | Constant::Poison => make(context, constant.clone(), ty),
        _ => None,
    };
    Some(context.attr(id?)).filter(|it| it.constant().is_some_and(|found| found.1 == ty))
}

/// The op's result is this constant.
pub fn gives(op: OpRef<'_>, value: Constant) -> Option<Folded> {
    make(op.context, value, op.result().ty).map(Folded::Constant)
}

/// The op's result is the low bits of `raw`.
pub fn gives_int(op: OpRef<'_>, raw: u128) -> Option<Folded> {
    make_int(op.context, raw, op.result().ty).map(Folded::Constant)
}

/// The op's result is this float, unless machines may differ on it.
pub fn gives_float(op: OpRef<'_>, result: Float) -> Option<Folded> {
    gives(op, Constant::Float(result.is_ordinary().then_some(result.raw)?))
}

/// The op's result is this other value.
pub fn same_as(value: ValueRef<'_>) -> Option<Folded> {
    Some(Folded::Value(value.id))
}

/// For an op whose result is poison if any operand is.
pub fn poisoned(op: OpRef<'_>) -> Option<Folded> {
    let mut constants = op.operands().filter_map(|it| it.constant()?.constant());
    constants.find(|it| *it.0 == Constant::Poison).and_then(|_| gives(op, Constant::Poison))
}

/// The first operands of an op whose shape has that many.
pub fn operands<const N: usize>(op: OpRef<'_>) -> [ValueRef<'_>; N] {
    let mut all = op.operands();
    std::array::from_fn(|_| all.next().expect("the shape has this operand"))
}

/// The op that computes a value, if that is such an op and does nothing else.
pub fn made_by(value: ValueRef<'_>, opcode: Opcode) -> Option<OpRef<'_>> {
    value.defining_op().filter(|op| op.is(opcode) && op.effects() == opcode.effects())
}
