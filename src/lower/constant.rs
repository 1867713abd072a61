//! CIR constants as LLVM constants.
//!
//! An initialiser does not always fit the LLVM type of its CIR type: it may set a union's other
//! member, fill a flexible array or end in many zeros. It then gets a packed type of its own, as
//! does whatever holds it, so its user must state the alignment.

use std::sync::Arc;

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use rustc_hash::FxHashMap;

use super::Env;
use super::types::{bytes, with_padding};
use crate::ir::{Attr, AttrId, AttrRef, Constant, Name, RecordId, RecordKind, Type, TypeId};
use crate::llvm::{Const, ConstValue, StructBody, Ty};
use crate::support::integer::wrap;
use crate::support::limits::recurse;

/// An array that ends in more zeros than this does not spell them out.
const MOST_TRAILING_ZEROS: u64 = 16;

/// Aliases let a short text describe a huge constant, and LLVM has no aliases. A constant may have
/// this many parts more than the input has bytes, or than it was built from.
const MOST_EXTRA_PARTS: u64 = 1 << 22;

/// An initialiser.
pub fn in_memory(env: &Env, attr: AttrRef) -> Result<Const, String> {
    Ok(Initializer { env, aggregates: FxHashMap::default(), own_parts: 0 }.piece(attr)?.constant)
}

/// An SSA constant that is no record or array.
pub fn as_value(env: &Env, attr: AttrRef) -> Result<Const, String> {
    let (constant, ty) = constant_of(attr)?;
    let ty = env.context.types.storage(ty).unwrap_or(ty);
    let lowered = env.types.value(ty)?;
    if matches!(env.context[ty], Type::DataMember { .. } | Type::Method { .. }) {
        require_itanium(env)?;
    }
    let value = match (constant, &env.context[ty], &lowered) {
        (_, Type::Void, _) => return Err(misfit(env, ty)),
        (Constant::Zero, ..) | (Constant::Pointer(0), _, Ty::Ptr(_)) => ConstValue::Zero,
        (Constant::Undef, ..) => ConstValue::Undef,
        (Constant::Poison, ..) => ConstValue::Poison,
        (Constant::Int(value), ..) if matches!(lowered.lane(), Ty::Int(_)) => int(value),
        (Constant::Float(bits), _, Ty::Float(_)) => ConstValue::Float(*bits),
        (Constant::Pointer(address), _, Ty::Ptr(_)) => ConstValue::IntToPtr(*address),
        (Constant::Elements(_), Type::Vector { element, .. } | Type::Complex(element), _) => {
            let count = if let Ty::Vector(vector) = &lowered { vector.0 } else { 2 };
            let fits = |part: AttrRef| part.constant().is_some_and(|(_, ty)| ty == *element);
            if attr.elements().count() as u64 != count || !attr.elements().all(fits) {
                return Err(misfit(env, ty));
            }
            let parts = attr.elements().map(|part| as_value(env, part));
            ConstValue::Elements(parts.collect::<Result<_, _>>()?)
        }
        (Constant::Address { symbol, indices, bytes }, _, Ty::Ptr(_) | Ty::Int(_)) => {
            let offset = offset_in_symbol(env, *symbol, indices)?;
            ConstValue::Address(env.context[*symbol].into(), offset.wrapping_add(*bytes))
        }
        (Constant::Label { function, label }, _, Ty::Ptr(_)) => {
            ConstValue::BlockAddress(env.context[*function].into(), tag(env, *function, *label)?)
        }
        (Constant::LabelDifference { function, label, base }, _, Ty::Int(bits)) => {
            if *bits > env.target.pointer_bits(0) {
                return Err("a difference of labels cannot be wider than a pointer".into());
            }
            let tags = [tag(env, *function, *label)?, tag(env, *function, *base)?];
            ConstValue::BlockDistance(env.context[*function].into(), tags)
        }
        // The first member has offset 0, so null is -1.
        (Constant::DataMember(path), Type::DataMember { .. }, _) if path.is_empty() => {
            ConstValue::Int(-1)
        }
        (Constant::DataMember(path), Type::DataMember { class, .. }, _) => {
            let step = |(ty, offset): (TypeId, u64), index: &u64| {
                let (id, index) = (env.context.types.as_record(ty)?, *index as usize);
                let member = env.context[id].body.as_ref()?.members.get(index)?;
                Some((member.ty, offset + env.layouts.record(id)?.offsets[index]))
            };
            let missing = || format!("`{}` has no member {path:?}", env.context.show(*class));
            ConstValue::Int(path.iter().try_fold((*class, 0), step).ok_or_else(missing)?.1.into())
        }
        (Constant::DataMemberOffset(offset), _, Ty::Int(_)) => ConstValue::Int((*offset).into()),
        (Constant::Method(None), Type::Method { .. }, _) => ConstValue::Zero,
        (Constant::Method(Some(function)), Type::Method { .. }, _) => {
            method(env, ConstValue::Address(env.context[*function].into(), 0), 0)
        }
        (Constant::VirtualMethod(offset), Type::Method { .. }, _) => {
            virtual_method(env, (*offset).into())
        }
        (Constant::VirtualMethodSlot(slot), Type::Method { .. }, _) => {
            virtual_method(env, i128::from(*slot) * i128::from(slot_size(env)?))
        }
        _ => return Err(misfit(env, ty)),
    };
    Ok(Const { ty: lowered, value })
}

fn tag(env: &Env, function: Name, label: Name) -> Result<u32, &'static str> {
    env.label_tag(&env.context[function], &env.context[label])
        .ok_or("it names a label that is not there")
}

fn constant_of<'m>(attr: AttrRef<'m>) -> Result<(&'m Constant, TypeId), String> {
    attr.constant().ok_or_else(|| match (attr.get(), attr.dialect_name()) {
        (Attr::Unknown(text), _) => {
            let name = attr.context[*text].split('<').next().unwrap_or_default();
            format!("`{name}` is an attribute that circlet does not know, as it is written here")
        }
        (_, Some(name)) => format!("`#{name}` is not a constant that circlet can lower"),
        _ => "the attribute is not a constant".to_owned(),
    })
}

fn misfit(env: &Env, ty: TypeId) -> String {
    format!("the constant does not fit its type, `{}`", env.context.show(ty))
}

pub fn int(value: &BigInt) -> ConstValue {
    value.to_i128().map_or_else(|| ConstValue::WideInt(Arc::new(value.clone())), ConstValue::Int)
}

/// The Itanium ABI's pair: a function or vtable offset, and what to add to `this`.
fn method(env: &Env, function: ConstValue, adjustment: i128) -> ConstValue {
    let ty = Ty::Int(env.target.pointer_bits(0));
    ConstValue::Elements(
        [Const { ty: ty.clone(), value: function }, Const::int(ty, adjustment)].into(),
    )
}

fn virtual_method(env: &Env, offset: i128) -> ConstValue {
    let adjustment = env.target.marks_virtual_in_adjustment().into();
    method(env, ConstValue::Int(offset + 1 - adjustment), adjustment)
}

/// Refuses what Microsoft's ABI does in another way.
pub fn require_itanium(env: &Env) -> Result<(), String> {
    match env.target.is_microsoft() {
        true => Err("circlet does not implement Microsoft's C++ ABI".into()),
        false => Ok(()),
    }
}

/// The size of a vtable's slot, on a target where that holds a pointer.
pub fn slot_size(env: &Env) -> Result<u64, String> {
    require_itanium(env)?;
    match env.target.triple.as_ref().is_some_and(|it| it.contains("fuchsia")) {
        true => Err("Fuchsia has relative vtables, which circlet does not implement".into()),
        false => Ok(env.target.llvm.pointer(0).size),
    }
}

fn offset_in_symbol(env: &Env, symbol: Name, indices: &[i64]) -> Result<i64, String> {
    let (context, name) = (env.context, &env.context[symbol]);
    let op = env.symbols.get(name).ok_or_else(|| format!("`@{name}` is not defined"))?;
    if indices.is_empty() {
        return Ok(0);
    }
    let offset = op.global_type().and_then(|ty| env.layouts.offset_of(context, ty, indices));
    offset.ok_or_else(|| format!("the indices {indices:?} select no part of `@{name}`"))
}

/// A constant in memory.
#[derive(Clone)]
struct Piece {
    constant: Const,
    /// In bytes. A filled flexible array makes it more than the size of the CIR type.
    size: u64,
    /// How many constants its text shows.
    parts: u64,
}

impl Piece {
    /// An element may say only what is at its start, as that of a union does.
    fn padded_to(self, size: u64) -> Self {
        match size.checked_sub(self.size) {
            Some(rest @ 1..) => Self {
                constant: packed(vec![self.constant, Const::zero(bytes(rest))]),
                size,
                ..self
            },
            _ => self,
        }
    }
}

struct Initializer<'e> {
    env: &'e Env<'e>,
    aggregates: FxHashMap<AttrId, Piece>,
    /// How many parts they have, with each aggregate counted once.
    own_parts: u64,
}

impl Initializer<'_> {
    fn piece(&mut self, attr: AttrRef) -> Result<Piece, String> {
        let env = self.env;
        let (constant, ty) = constant_of(attr)?;
        let ty = env.context.types.storage(ty).unwrap_or(ty);
        let memory = env.types.memory(ty)?;
        let incomplete = || format!("`{}` is incomplete", env.context.show(ty));
        let size = env.layouts.of(ty).ok_or_else(incomplete)?.size;
        let value = match (constant, &env.context[ty]) {
            (Constant::Zero, _) => ConstValue::Zero,
            (Constant::Undef, _) => ConstValue::Undef,
            (Constant::Poison, _) => ConstValue::Poison,
            (_, Type::Array { .. } | Type::Record(_)) => {
                if let Some(known) = self.aggregates.get(&attr.id) {
                    return Ok(known.clone());
                }
                let piece = recurse(|| self.aggregate(attr, ty, memory, size))?;
                self.own_parts += match constant {
                    Constant::Bytes(bytes) => bytes.len(),
                    Constant::Integers(values) => values.len(),
                    _ => attr.elements().count(),
                } as u64;
                let stated = self.own_parts.max(env.module.source().len() as u64);
                if piece.parts > MOST_EXTRA_PARTS + stated {
                    return Err(format!("the constant expands to over {MOST_EXTRA_PARTS} parts"));
                }
                self.aggregates.insert(attr.id, piece.clone());
                return Ok(piece);
            }
            (Constant::Int(value), Type::Bool) => ConstValue::Int((*value != BigInt::ZERO).into()),
            (Constant::Int(value), Type::Int { .. }) => self.stored_int(value, ty, &memory, size),
            _ => match as_value(env, attr)? {
                constant if constant.ty == memory => constant.value,
                _ => return Err(format!("LLVM cannot initialise a `{}`", env.context.show(ty))),
            },
        };
        Ok(Piece { constant: Const { ty: memory, value }, size, parts: 1 })
    }

    /// An integer of type `ty` as the `memory` of `size` bytes holds it. A `_BitInt` fills them all.
    fn stored_int(&self, value: &BigInt, ty: TypeId, memory: &Ty, size: u64) -> ConstValue {
        let Type::Int { bits, bit_precise: true, .. } = self.env.context[ty] else {
            return int(value);
        };
        let value = &wrap(value, bits, self.env.context.types.is_signed(ty));
        if let Ty::Int(_) = memory {
            return int(value);
        }
        let mut bytes = value.to_signed_bytes_le();
        bytes.resize(size as usize, if *value < BigInt::ZERO { 0xff } else { 0 });
        if self.env.target.big_endian() {
            bytes.reverse();
        }
        ConstValue::Bytes(bytes.into())
    }

    fn aggregate(
        &mut self,
        attr: AttrRef,
        ty: TypeId,
        memory: Ty,
        size: u64,
    ) -> Result<Piece, String> {
        let env = self.env;
        if let Ty::Array(shape) = &memory
            && let Some(mut bits) = plain_numbers(attr, ty, &shape.1)
        {
            let parts = 1 + bits.len() as u64;
            let spell = |length| {
                bits.resize(length as usize, 0);
                Const {
                    ty: Ty::array(length, shape.1.clone()),
                    value: ConstValue::Numbers(bits.into()),
                }
            };
            let constant =
                ending_in_zeros(parts - 1, shape, spell).ok_or_else(|| misfit(env, ty))?;
            return Ok(Piece { constant, size, parts });
        }
        let given = self.parts(attr, ty, &memory, size)?;
        let parts = 1 + given.iter().map(|piece| piece.parts).sum::<u64>();
        let built = match (constant_of(attr)?.0, &env.context[ty], &memory) {
            (Constant::Bytes(text), _, Ty::Array(array)) if array.1 == Ty::I8 => {
                let parts = 1 + text.len() as u64;
                string(text, array).map(|constant| Piece { constant, size, parts })
            }
            (Constant::Elements(_) | Constant::Integers(_), _, Ty::Array(shape)) => {
                let given =
                    given.into_iter().map(|it| it.padded_to(size / shape.0.max(1))).collect();
                array(given, shape, size).map(|constant| Piece { constant, size, parts })
            }
            (Constant::Elements(_), Type::Record(id), _) => {
                let record = self.record(given, *id, memory);
                record.map(|(constant, size)| Piece { constant, size, parts })
            }
            _ => None,
        };
        built.ok_or_else(|| misfit(env, ty))
    }

    fn parts(
        &mut self,
        attr: AttrRef,
        ty: TypeId,
        memory: &Ty,
        size: u64,
    ) -> Result<Vec<Piece>, String> {
        let (Constant::Integers(values), Some(element), Ty::Array(shape)) =
            (constant_of(attr)?.0, self.env.context.types.element(ty), memory)
        else {
            return attr.elements().map(|it| self.piece(it)).collect();
        };
        let (memory, size) = (&shape.1, size / shape.0.max(1));
        let piece = |value: &i64| {
            let value = self.stored_int(&BigInt::from(*value), element, memory, size);
            Piece { constant: Const { ty: memory.clone(), value }, size, parts: 1 }
        };
        Ok(values.iter().map(piece).collect())
    }

    /// The constant and its size.
    fn record(&self, given: Vec<Piece>, id: RecordId, memory: Ty) -> Option<(Const, u64)> {
        let Env { context, layouts, types, .. } = self.env;
        let layout = layouts.record(id)?;
        // The offset of each piece, and its field. A union has one piece, and perhaps its padding.
        let places: Vec<(u64, Option<u32>)> = if context[id].kind == RecordKind::Union {
            vec![(0, Some(0)), (given.first().map_or(0, |first| first.size), Some(1))]
        } else {
            let fields = (0..layout.offsets.len()).map(|member| types.field_index(id, member));
            layout.offsets.iter().copied().zip(fields).filter(|place| place.1.is_some()).collect()
        };
        let placed = || given.iter().zip(&places);
        let ends = placed().map(|(piece, place)| place.0 + piece.size);
        let overlap = ends.zip(placed().skip(1)).any(|(end, (_, next))| end > next.0);
        if given.len() > places.len() || overlap {
            return None;
        }

        let mut fields: Vec<_> =
            types.body(&memory)?.fields.iter().cloned().map(Const::zero).collect();
        let fits = placed().all(|(piece, (_, index))| {
            let field = index.and_then(|index| fields.get_mut(index as usize));
            let field = field.filter(|field| field.ty == piece.constant.ty);
            field.map(|field| *field = piece.constant.clone()).is_some()
        });
        if fits {
            let value = ConstValue::Elements(fields.into());
            return Some((Const { ty: memory, value }, layout.size));
        }
        let parts = placed().map(|(piece, place)| (place.0, piece.size, piece.constant.clone()));
        let (fields, size) = with_padding(parts, layout.size, |size| Const::zero(bytes(size)));
        Some((packed(fields), size))
    }
}

/// The bits of an array's elements, if those are all numbers that LLVM stores as they are. A table
/// may have millions, and each would otherwise be a constant with a type of its own.
fn plain_numbers(attr: AttrRef, array: TypeId, lowered: &Ty) -> Option<Vec<u64>> {
    let element = attr.context.types.element(array)?;
    let is_plain = match (&attr.context[element], lowered) {
        (Type::Int { bit_precise: false, .. }, Ty::Int(bits)) => *bits <= 64,
        (_, Ty::Float(format)) => format.bits() <= 64,
        _ => false,
    };
    let bits = |part: AttrRef| match part.constant().filter(|(_, ty)| *ty == element)?.0 {
        Constant::Int(value) if matches!(lowered, Ty::Int(_)) => Some(value.to_i128()? as u64),
        Constant::Float(bits) if matches!(lowered, Ty::Float(_)) => u64::try_from(*bits).ok(),
        _ => None,
    };
    let parts = match attr.constant().filter(|_| is_plain)?.0 {
        Constant::Integers(values) => return Some(values.iter().map(|it| *it as u64).collect()),
        _ => attr.elements(),
    };
    let mut all = Vec::with_capacity(parts.size_hint().0);
    parts.into_iter().try_for_each(|part| bits(part).map(|it| all.push(it)))?;
    (!all.is_empty()).then_some(all)
}

/// An array of which `given` elements are stated. `spell` makes one of those and of the zeros up to
/// some length.
fn ending_in_zeros(
    given: u64,
    (length, element): &(u64, Ty),
    spell: impl FnOnce(u64) -> Const,
) -> Option<Const> {
    Some(match length.checked_sub(given)? {
        _ if given == 0 => Const::zero(Ty::array(*length, element.clone())),
        ..=MOST_TRAILING_ZEROS => spell(*length),
        zeros => packed(vec![spell(given), Const::zero(Ty::array(zeros, element.clone()))]),
    })
}

fn string(text: &[u8], shape: &(u64, Ty)) -> Option<Const> {
    ending_in_zeros(text.len() as u64, shape, |length| {
        let bytes =
            text.iter().copied().chain(std::iter::repeat_n(0, length as usize - text.len()));
        Const { ty: Ty::array(length, Ty::I8), value: ConstValue::Bytes(bytes.collect()) }
    })
}

fn array(given: Vec<Piece>, shape @ (length, element): &(u64, Ty), size: u64) -> Option<Const> {
    let zeros = length.checked_sub(given.len() as u64)?;
    if given.iter().any(|piece| piece.size != size / length) {
        return None;
    }
    let mut elements: Vec<_> = given.into_iter().map(|piece| piece.constant).collect();
    let first = elements.first().map_or(element, |it| &it.ty).clone();
    let is_uniform = elements.iter().all(|it| it.ty == first);
    let spell = |mut elements: Vec<Const>, length: u64| {
        elements.resize(length as usize, Const::zero(first.clone()));
        Const { ty: Ty::array(length, first.clone()), value: ConstValue::Elements(elements.into()) }
    };
    let count = elements.len() as u64;
    if is_uniform && (zeros == 0 || first == *element) {
        return ending_in_zeros(count, shape, |length| spell(elements, length));
    }
    if is_uniform {
        elements = vec![spell(elements, count)];
    }
    elements.extend((zeros > 0).then(|| Const::zero(Ty::array(zeros, element.clone()))));
    Some(packed(elements))
}

fn packed(fields: Vec<Const>) -> Const {
    let body = StructBody { fields: fields.iter().map(|it| it.ty.clone()).collect(), packed: true };
    Const { ty: Ty::Literal(Arc::new(body)), value: ConstValue::Elements(fields.into()) }
}
