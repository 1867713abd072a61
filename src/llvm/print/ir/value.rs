//! Types, constants and operands in LLVM IR.

use super::syntax::{Ir, W};
use crate::ir::FloatFormat;
use crate::llvm::print::draft::Gap;
use crate::llvm::print::number::{Decimal, Hex, Integer, exact_double};
use crate::llvm::print::writer::{Commas, Name, Piece, Quoted, put, symbol};
use crate::llvm::{Const, ConstValue, Label, Prototype, StructBody, Ty, Val};
use crate::support::limits::recurse;

impl Piece<Ir> for &Ty {
    fn put(self, w: &mut W) {
        match self {
            Ty::Void => put!(w, "void"),
            Ty::Int(width) => put!(w, "i", *width),
            Ty::Float(FloatFormat::Half) => put!(w, "half"),
            Ty::Float(FloatFormat::BFloat) => put!(w, "bfloat"),
            Ty::Float(FloatFormat::Single) => put!(w, "float"),
            Ty::Float(FloatFormat::Double) => put!(w, "double"),
            Ty::Float(FloatFormat::X87) => put!(w, "x86_fp80"),
            Ty::Float(FloatFormat::Quad) => put!(w, "fp128"),
            Ty::Ptr(0) => put!(w, "ptr"),
            Ty::Ptr(space) => put!(w, "ptr addrspace(", *space, ")"),
            Ty::Array(array) => recurse(|| put!(w, "[", array.0, " x ", &array.1, "]")),
            Ty::Scalable(vector) => put!(w, "<vscale x ", vector.0, " x ", &vector.1, ">"),
            Ty::Vector(vector) => put!(w, "<", vector.0, " x ", &vector.1, ">"),
            Ty::Literal(body) => recurse(|| put!(w, &**body)),
            Ty::Struct(id) => {
                w.index.mention(*id);
                // One without a name gets a number: written in place, nested ones would double.
                match &w.index.structs[*id].name {
                    Some(name) => put!(w, "%", Name(name)),
                    None => put!(w, "%", id.index()),
                }
            }
        }
    }
}

impl Piece<Ir> for &StructBody {
    fn put(self, w: &mut W) {
        let (open, close) = braces(self.packed);
        put!(w, open, Commas(&self.fields), close);
    }
}

fn braces(packed: bool) -> (&'static str, &'static str) {
    if packed { ("<{ ", " }>") } else { ("{ ", " }") }
}

impl Piece<Ir> for &Prototype {
    fn put(self, w: &mut W) {
        let params = Commas(self.params.iter().map(|param| &param.ty));
        put!(w, &self.result.ty, " (", params, self.ellipsis(), ")");
    }
}

impl Piece<Ir> for Label {
    fn put(self, w: &mut W) {
        put!(w, "%bb", self.index());
    }
}

impl Piece<Ir> for Val {
    fn put(self, w: &mut W) {
        match w.body.constant(self) {
            Some(constant) => put!(w, constant),
            None => put!(w, "%v", self.index()),
        }
    }
}

/// A value after its type.
pub struct Typed(pub Val);

impl Piece<Ir> for Typed {
    fn put(self, w: &mut W) {
        put!(w, w.type_of(self.0), " ", self.0);
    }
}

/// Without its type.
impl Piece<Ir> for &Const {
    fn put(self, w: &mut W) {
        use ConstValue::*;
        match (&self.value, &self.ty) {
            (Int(_) | WideInt(_) | Float(_), Ty::Vector(vector) | Ty::Scalable(vector)) => {
                let lane = Const { ty: vector.1.clone(), value: self.value.clone() };
                put!(w, "splat (", &lane.ty, " ", &lane, ")");
            }
            (Int(_) | WideInt(_), _) | (Zero, Ty::Int(_)) => put!(w, Integer(self)),
            (Float(bits), Ty::Float(format)) => float(w, *format, *bits),
            (Zero, Ty::Float(format)) => float(w, *format, 0),
            (Zero, Ty::Ptr(_)) => put!(w, "null"),
            (Zero | Float(_), _) => put!(w, "zeroinitializer"),
            (Undef, _) => put!(w, "undef"),
            (Poison, _) => put!(w, "poison"),
            (Bytes(bytes), _) => put!(w, "c", Quoted(bytes)),
            (Numbers(_), _) => {
                put!(w, "[");
                w.commas(self.numbers(), |w, number| put!(w, &number.ty, " ", &number));
                put!(w, "]");
            }
            (Elements(parts), _) if parts.is_empty() => put!(w, "zeroinitializer"),
            (Elements(parts), ty) => {
                let (open, close) = match ty {
                    Ty::Array(_) => ("[", "]"),
                    Ty::Vector(_) => ("<", ">"),
                    _ => braces(w.index.is_packed(ty)),
                };
                let parts = Commas(parts.iter().map(|part| (&part.ty, " ", part)));
                recurse(|| put!(w, open, parts, close));
            }
            (Address(name, offset), ty) => address(w, name, *offset, ty),
            (IntToPtr(value), ty) => put!(w, "inttoptr (i64 ", *value, " to ", ty, ")"),
            (BlockDistance(name, tags), ty) => {
                put!(w, "sub (");
                w.commas(tags, |w, tag| {
                    let address = Const { ty: Ty::PTR, value: BlockAddress(name.clone(), *tag) };
                    put!(w, ty, " ptrtoint (ptr ", &address, " to ", ty, ")");
                });
                put!(w, ")");
            }
            (BlockAddress(name, tag), _) => {
                put!(
                    w,
                    "blockaddress(",
                    symbol(name),
                    ", %bb",
                    Gap::Block(name.clone(), *tag),
                    ")"
                );
            }
        }
    }
}

fn float(w: &mut W, format: FloatFormat, bits: u128) {
    match (format, exact_double(format, bits)) {
        (FloatFormat::X87, _) => put!(w, "0xK", Hex(bits, 20)),
        (FloatFormat::Quad, _) => put!(w, "0xL", Hex(bits.rotate_left(64), 32)),
        (_, Some(double)) => put!(w, Decimal(double)),
        (FloatFormat::Half, None) => put!(w, "0xH", Hex(bits, 4)),
        (FloatFormat::BFloat, None) => put!(w, "0xR", Hex(bits, 4)),
        (FloatFormat::Double, None) => put!(w, "0x", Hex(bits, 16)),
        // Written as a double. The processor's conversion would quieten a signalling NaN.
        (FloatFormat::Single, None) => {
            put!(w, "0x", Hex(bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7F_FFFF) << 29, 16));
        }
    }
}

fn address(w: &mut W, name: &str, offset: i64, wanted: &Ty) {
    let own = Ty::Ptr(w.index.address_space(name));
    let cast = own.conversion_of_address(wanted);
    put!(w, cast.map(|cast| (cast, " (", &own, " ")));
    match offset {
        0 => put!(w, symbol(name)),
        _ => put!(w, "getelementptr (i8, ", &own, " ", symbol(name), ", i64 ", offset, ")"),
    }
    put!(w, cast.map(|_| (" to ", wanted, ")")));
}
