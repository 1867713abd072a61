//! Constants in the LLVM dialect: one attribute where MLIR takes one, else ops that build them.
//!
//! `mlir-translate` copies the whole aggregate at each `llvm.insertvalue`, so a long chain of them
//! is quadratic. Only addresses need one, and [`regroup`] keeps those chains short.

use std::sync::Arc;

use super::syntax::{Dialect, W};
use crate::ir::FloatFormat;
use crate::llvm::ConstValue::*;
use crate::llvm::print::index::Index;
use crate::llvm::print::number::{Decimal, Hex, Integer, exact_double};
use crate::llvm::print::writer::{Commas, Piece, Quoted, put, symbol};
use crate::llvm::{Const, StructBody, Ty, Val};
use crate::support::limits::recurse;

/// The line that defines a number is seldom longer.
const BYTES_FOR_CONSTANT: usize = 56;

impl W<'_, '_> {
    /// Writes a region's blocks, preceded by the constants that they use.
    pub(super) fn with_constants(&mut self, blocks: impl FnOnce(&mut Self)) {
        if self.is_long() {
            self.store();
        }
        let (start, pieces, count) = (self.out.len(), self.stored.len(), self.body.constants.len());
        self.syntax.numbers = vec![None; count];
        self.syntax.prologue.reserve(count * BYTES_FOR_CONSTANT);
        blocks(self);
        let fresh = Dialect { debug: self.syntax.debug, ..Dialect::default() };
        let prologue = std::mem::replace(&mut self.syntax, fresh).prologue;
        if self.is_long() {
            self.stored.splice(pieces..pieces, self.index.store.keep(prologue));
        } else {
            self.out.insert_str(start, &prologue);
        }
    }

    /// Adds an op to the prologue. Its operands must be there already.
    fn define(&mut self, op: impl FnOnce(&mut Self)) -> Made {
        let made = Made(self.syntax.next_constant);
        self.syntax.next_constant += 1;
        std::mem::swap(&mut self.out, &mut self.syntax.prologue);
        put!(self, "    ", made, " = llvm.");
        op(self);
        put!(self, "\n");
        std::mem::swap(&mut self.out, &mut self.syntax.prologue);
        made
    }
}

/// The result of an op in the prologue.
#[derive(Clone, Copy)]
struct Made(u32);

impl Piece<Dialect<'_>> for Made {
    fn put(self, w: &mut W) {
        put!(w, "%c", self.0);
    }
}

/// As an operand.
impl Piece<Dialect<'_>> for &Const {
    fn put(self, w: &mut W) {
        put!(w, materialize(w, self));
    }
}

impl Piece<Dialect<'_>> for Val {
    #[inline]
    fn put(self, w: &mut W) {
        match w.body.values[self].constant {
            Some(position) => put!(w, of_function(w, position as usize)),
            None => put!(w, "%", self.index()),
        }
    }
}

/// Hashing an aggregate at every level would cost more than sharing saves.
fn is_shared(constant: &Const) -> bool {
    !matches!(constant.value, Elements(_) | Numbers(_))
}

/// One of the function's constants, by its position.
fn of_function(w: &mut W, position: usize) -> Made {
    w.syntax.numbers[position].map(Made).unwrap_or_else(|| {
        let (constant, _) = w.body.constants.get_index(position).expect("a value names it");
        let made = build(w, constant);
        w.syntax.numbers[position] = is_shared(constant).then_some(made.0);
        made
    })
}

fn materialize(w: &mut W, constant: &Const) -> Made {
    if !is_shared(constant) {
        return recurse(|| build(w, constant));
    }
    if let Some(position) = w.body.constants.get_index_of(constant) {
        return of_function(w, position);
    }
    if let Some(number) = w.syntax.parts.get(constant) {
        return Made(*number);
    }
    let made = build(w, constant);
    w.syntax.parts.insert(constant.clone(), made.0);
    made
}

fn build(w: &mut W, constant: &Const) -> Made {
    let ty = &constant.ty;
    match &constant.value {
        Zero if !is_number(ty) => w.define(|w| put!(w, "mlir.zero : ", ty)),
        Undef => w.define(|w| put!(w, "mlir.undef : ", ty)),
        Poison => w.define(|w| put!(w, "mlir.poison : ", ty)),
        Elements(parts) if !is_dense(constant) && !is_table(constant) => insert_each(w, ty, parts),
        Address(name, offset) => {
            let own = Ty::Ptr(w.index.address_space(name));
            let mut made = w.define(|w| put!(w, "mlir.addressof ", symbol(name), " : ", &own));
            if *offset != 0 {
                let offset = materialize(w, &Const::int(Ty::I64, *offset));
                made = w.define(|w| {
                    put!(w, "getelementptr ", made, "[", offset, "] : (", &own, ", i64) -> ");
                    put!(w, &own, ", i8");
                });
            }
            match own.conversion_of_address(ty) {
                Some(cast) => w.define(|w| put!(w, cast, " ", made, " : ", &own, " to ", ty)),
                None => made,
            }
        }
        IntToPtr(value) => {
            let value = materialize(w, &Const::int(Ty::I64, *value));
            w.define(|w| put!(w, "inttoptr ", value, " : i64 to ", ty))
        }
        BlockDistance(name, tags) => {
            let [label, base] = tags.map(|tag| {
                let address =
                    materialize(w, &Const { ty: Ty::PTR, value: BlockAddress(name.clone(), tag) });
                w.define(|w| put!(w, "ptrtoint ", address, " : !llvm.ptr to ", ty))
            });
            w.define(|w| put!(w, "sub ", label, ", ", base, " : ", ty))
        }
        BlockAddress(name, tag) => w.define(|w| {
            put!(w, "blockaddress <function = ", symbol(name), ", tag = <id = ", *tag, ">> : ", ty);
        }),
        _ => w.define(|w| put!(w, "mlir.constant(", Attribute(constant), ") : ", ty)),
    }
}

fn insert_each(w: &mut W, ty: &Ty, parts: &[Const]) -> Made {
    let mut whole = materialize(w, &Const::zero(ty.clone()));
    for (position, part) in parts.iter().enumerate().filter(|(_, part)| part.value != Zero) {
        let part = materialize(w, part);
        whole = if let Ty::Vector(_) = ty {
            let lane = materialize(w, &Const::int(Ty::I32, position as u64));
            w.define(|w| put!(w, "insertelement ", part, ", ", whole, "[", lane, " : i32] : ", ty))
        } else {
            w.define(|w| put!(w, "insertvalue ", part, ", ", whole, "[", position, "] : ", ty))
        };
    }
    whole
}

/// Splits each long aggregate that would be built part by part into a tree of short ones with the
/// same layout. This changes the type, which only a global can afford: its uses see just a pointer.
/// `None` if nothing needs to change.
pub fn regroup(index: &Index, constant: &Const) -> Option<Const> {
    const LONGEST_CHAIN: usize = 512;
    const GROUP: usize = 64;
    let Elements(parts) = &constant.value else { return None };
    if matches!(constant.ty, Ty::Vector(_)) || is_dense(constant) || is_table(constant) {
        return None;
    }
    let (is_array, packed) = (matches!(constant.ty, Ty::Array(_)), index.is_packed(&constant.ty));
    // Grouping the fields of an unpacked struct would move its padding.
    let split = parts.len() > LONGEST_CHAIN && (is_array || packed);
    let changed: Vec<_> = recurse(|| parts.iter().map(|part| regroup(index, part)).collect());
    if !split && changed.iter().all(Option::is_none) {
        return None;
    }

    let group = |parts: &[Const]| {
        let ty = if is_array && parts.iter().all(|part| part.ty == parts[0].ty) {
            Ty::array(parts.len() as u64, parts[0].ty.clone())
        } else {
            let fields = parts.iter().map(|part| part.ty.clone()).collect();
            Ty::Literal(Arc::new(StructBody { fields, packed }))
        };
        Const { ty, value: Elements(parts.into()) }
    };
    let parts = changed.into_iter().zip(parts.iter());
    let mut parts: Vec<_> = parts.map(|(new, old)| new.unwrap_or_else(|| old.clone())).collect();
    while split && parts.len() > GROUP {
        parts = parts.chunks(GROUP).map(group).collect();
    }
    Some(group(&parts))
}

fn is_number(ty: &Ty) -> bool {
    matches!(ty, Ty::Int(_) | Ty::Float(_))
}

/// Whether a global can take this as its attribute: it holds no address.
pub fn is_attribute(constant: &Const) -> bool {
    match &constant.value {
        Address(..) | IntToPtr(_) | BlockAddress(..) | BlockDistance(..) => false,
        Elements(_) if matches!(constant.ty, Ty::Vector(_)) => is_dense(constant),
        Elements(parts) => recurse(|| parts.iter().all(is_attribute)),
        _ => true,
    }
}

/// Whether this is an array or vector, of any rank, with each number given.
fn is_dense(constant: &Const) -> bool {
    let (Ty::Array(shape) | Ty::Vector(shape), Elements(parts)) = (&constant.ty, &constant.value)
    else {
        return matches!(constant.value, Numbers(_));
    };
    match &shape.1 {
        _ if parts.is_empty() => false,
        Ty::Array(_) => recurse(|| parts.iter().all(is_dense)),
        element => is_number(element) && parts.iter().all(is_attribute),
    }
}

/// Whether this is an array of structs that `llvm.mlir.constant` takes as one attribute.
fn is_table(constant: &Const) -> bool {
    matches!(&constant.ty, Ty::Array(array) if array.0 > 0 && matches!(array.1, Ty::Struct(_) | Ty::Literal(_)))
        && is_attribute(constant)
}

/// A constant that [`is_attribute`].
pub struct Attribute<'a>(pub &'a Const);

impl Piece<Dialect<'_>> for Attribute<'_> {
    fn put(self, w: &mut W) {
        let Self(constant @ Const { ty, value }) = self;
        match value {
            Undef | Poison => put!(w, "#llvm.undef"),
            _ if is_number(ty) => put!(w, Number(constant), " : ", ty),
            Int(_) | WideInt(_) | Float(_) => put!(w, "dense<", Number(constant), "> : ", ty),
            Bytes(bytes) => put!(w, Quoted(bytes)),
            Elements(_) | Numbers(_) if is_dense(constant) => {
                put!(w, "dense<", Number(constant), "> : ");
                dense_type(w, ty);
            }
            Elements(parts) if !parts.is_empty() => {
                recurse(|| put!(w, "[", Commas(parts.iter().map(Attribute)), "]"));
            }
            _ => put!(w, "#llvm.zero"),
        }
    }
}

fn dense_type(w: &mut W, mut ty: &Ty) {
    put!(w, if let Ty::Vector(_) = ty { "vector<" } else { "tensor<" });
    while let Ty::Array(shape) | Ty::Vector(shape) = ty {
        put!(w, shape.0, "x");
        ty = &shape.1;
    }
    put!(w, ty, ">");
}

/// A number without its type, or nested lists of them. An undefined one is zero.
struct Number<'a>(&'a Const);

impl Piece<Dialect<'_>> for Number<'_> {
    fn put(self, w: &mut W) {
        match (&self.0.value, self.0.ty.lane()) {
            (Elements(parts), _) => recurse(|| put!(w, "[", Commas(parts.iter().map(Number)), "]")),
            (Numbers(_), _) => {
                put!(w, "[");
                w.commas(self.0.numbers(), |w, number| put!(w, Number(&number)));
                put!(w, "]");
            }
            (Float(bits), Ty::Float(format)) => float(w, *format, *bits),
            (_, Ty::Float(_)) => put!(w, "0.0"),
            _ => put!(w, Integer(self.0)),
        }
    }
}

fn float(w: &mut W, format: FloatFormat, bits: u128) {
    // MLIR rounds a literal to a double and then to the type, which now and then goes astray.
    let survives =
        |single: f32| single.to_string().parse().is_ok_and(|it: f64| it as f32 == single);
    match exact_double(format, bits) {
        Some(double) if format == FloatFormat::Single && survives(double as f32) => {
            put!(w, Decimal(double as f32));
        }
        Some(double) => put!(w, Decimal(double)),
        None => put!(w, "0x", Hex(bits, format.bits() / 4)),
    }
}
