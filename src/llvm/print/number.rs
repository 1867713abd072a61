//! Numbers as both syntaxes spell them.

use std::fmt::{Debug, Write};

use num_bigint::BigInt;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};

use super::writer::{Piece, Writer, put};
use crate::ir::FloatFormat;
use crate::llvm::{Const, ConstValue, Ty};

/// An integer constant, or the lane of a splat, as a signed number of its width. `i1` is 0 or 1.
pub struct Integer<'a>(pub &'a Const);

impl<S> Piece<S> for Integer<'_> {
    fn put(self, w: &mut Writer<'_, S>) {
        match (&self.0.value, self.0.ty.lane()) {
            (ConstValue::Int(value), Ty::Int(1)) => put!(w, value & 1),
            (ConstValue::Int(value), Ty::Int(width @ ..=64)) => {
                put!(w, signed(*value, *width) as i64)
            }
            (ConstValue::Int(value), Ty::Int(width)) => put!(w, signed(*value, *width)),
            (ConstValue::WideInt(value), Ty::Int(width)) => {
                let half = BigInt::from(1) << (width - 1);
                let mask = (BigInt::from(1) << *width) - 1;
                let wrapped: BigInt = ((&**value + &half) & mask) - half;
                w.out.push_str(&wrapped.to_string());
            }
            _ => put!(w, "0"),
        }
    }
}

pub fn signed(value: i128, width: u32) -> i128 {
    let unused = 128 - width.clamp(1, 128);
    value << unused >> unused
}

/// The number as a double, if it is finite and a double holds it exactly. Both parsers read a
/// decimal literal as a double first.
pub fn exact_double(format: FloatFormat, bits: u128) -> Option<f64> {
    fn convert<F: FloatConvert<Double>>(bits: u128) -> Option<f64>
    where
        Double: FloatConvert<F>,
    {
        let double: Double = F::from_bits(bits).convert(&mut false).value;
        let back: F = double.convert(&mut false).value;
        (back.to_bits() == bits).then(|| f64::from_bits(double.to_bits() as u64))
    }
    let double = match format {
        FloatFormat::Single => Some(f32::from_bits(bits as u32).into()),
        FloatFormat::Double => Some(f64::from_bits(bits as u64)),
        FloatFormat::Half => convert::<Half>(bits),
        FloatFormat::BFloat => convert::<BFloat>(bits),
        FloatFormat::X87 => convert::<X87DoubleExtended>(bits),
        FloatFormat::Quad => convert::<Quad>(bits),
    };
    double.filter(|double| double.is_finite())
}

/// The shortest decimal that reads back as this finite number, with the point that both lexers want.
pub struct Decimal<F>(pub F);

impl<S, F: Debug> Piece<S> for Decimal<F> {
    fn put(self, w: &mut Writer<'_, S>) {
        let start = w.out.len();
        let _ = write!(w.out, "{:?}", self.0);
        let text = &w.out[start..];
        if let (None, Some(exponent)) = (text.find('.'), text.find('e')) {
            w.out.insert_str(start + exponent, ".0");
        }
    }
}

/// This many hexadecimal digits.
pub struct Hex(pub u128, pub u32);

impl<S> Piece<S> for Hex {
    fn put(self, w: &mut Writer<'_, S>) {
        let _ = write!(w.out, "{:01$X}", self.0, self.1 as usize);
    }
}
