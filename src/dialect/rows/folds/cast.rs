//! Folds conversions. A pointer that is cast to another type and back stays so, since that is how a
//! module shows which types reach the same bytes.

use rustc_apfloat::{Float as _, FloatConvert, Status};

use super::constants::*;
use crate::dialect::schema::words::CastKind::{self, *};
use crate::dialect::schema::{Folded, key};
use crate::ir::{AddressSpace, Constant, OpRef, Opcode, Type, ValueRef};

/// Keeps a long run of casts from taking quadratic time.
const LONGEST_CHAIN: usize = 8;

pub fn cast(op: OpRef<'_>) -> Option<Folded> {
    let ([source], to, kind) = (operands(op), op.result().ty, op.get(key::CAST_KIND)?);
    if source.ty == to && kind != ArrayToPointer {
        return same_as(source);
    }
    if source.constant().is_some() {
        return poisoned(op).or_else(|| convert(op, kind, source));
    }
    match kind {
        IntToBool => {
            let chain = std::iter::successors(Some(source), |it| before(*it, Integral));
            same_as(chain.take(LONGEST_CHAIN).find_map(|it| before(it, BoolToInt))?)
        }
        Integral => {
            let first = before(source, Integral).filter(|it| it.ty == to)?;
            let keeps_all = source.ty().int_bits()? >= first.ty().int_bits()?;
            same_as(first).filter(|_| keeps_all)
        }
        _ => None,
    }
}

/// What `value` is a cast of, if it is one of this kind.
fn before(value: ValueRef<'_>, kind: CastKind) -> Option<ValueRef<'_>> {
    let op = made_by(value, Opcode::Cast).filter(|op| op.get(key::CAST_KIND) == Some(kind))?;
    op.operands().next()
}

fn convert(op: OpRef<'_>, kind: CastKind, source: ValueRef<'_>) -> Option<Folded> {
    let to = op.result().ty();
    let is_null = matches!(source.constant()?.constant()?.0, Constant::Pointer(0));
    let null = || {
        let is_plain = matches!(to.kind(), Type::Pointer { space: AddressSpace::Target(0), .. });
        is_plain.then(|| gives(op, Constant::Pointer(0))).flatten()
    };
    match kind {
        Integral | BoolToInt => gives_int(op, Int::of(source)?.widened()),
        IntToBool => gives_int(op, (Int::of(source)?.raw != 0).into()),
        FloatToBool => gives_int(op, (!Float::of(source)?.exact()?.is_zero()).into()),
        PointerToBool if is_null => gives_int(op, 0),
        IntToPointer if Int::of(source)?.raw == 0 => null(),
        Bitcast if is_null => null(),
        IntToFloat | BoolToFloat => {
            let (int, format) = (Int::of(source)?, to.float_format()?);
            let raw = in_format!(format, F => match int.signed {
                true => F::from_i128(int.as_signed()).value.to_bits(),
                false => F::from_u128(int.raw).value.to_bits(),
            });
            gives_float(op, Float { raw, format })
        }
        Floating => {
            let (exact, format) = (Float::of(source)?.exact()?, to.float_format()?);
            let raw = in_format!(format, F => FloatConvert::<F>::convert(exact, &mut false).value.to_bits());
            gives_float(op, Float { raw, format })
        }
        FloatToInt => {
            let (exact, int) = (Float::of(source)?.exact()?, Int::new(op.context, to.id, 0)?);
            let whole = match int.signed {
                true => exact.to_i128(int.bits as usize).map(|it| it as u128),
                false => exact.to_u128(int.bits as usize),
            };
            gives_int(op, whole.value).filter(|_| !whole.status.contains(Status::INVALID_OP))
        }
        _ => None,
    }
}
