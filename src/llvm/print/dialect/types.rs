//! Types in the LLVM dialect.

use super::syntax::{Dialect, W};
use crate::ir::FloatFormat;
use crate::llvm::print::writer::{Commas, Piece, put};
use crate::llvm::{Prototype, StructBody, Ty};
use crate::support::limits::recurse;

impl Piece<Dialect<'_>> for &Ty {
    #[inline]
    fn put(self, w: &mut W) {
        // These are most of the types in any text.
        match self {
            Ty::Ptr(0) => return put!(w, "!llvm.ptr"),
            Ty::Int(width) => return put!(w, "i", *width),
            _ => {}
        }
        let is_llvm = matches!(self, Ty::Void | Ty::Ptr(_) | Ty::Array(_) | Ty::Literal(_));
        put!(w, is_llvm.then_some("!llvm."), Nested(self));
    }
}

/// A type inside one of the dialect's own, where `!llvm.` is understood.
struct Nested<'a>(&'a Ty);

impl Piece<Dialect<'_>> for Nested<'_> {
    fn put(self, w: &mut W) {
        match self.0 {
            Ty::Void => put!(w, "void"),
            Ty::Int(width) => put!(w, "i", *width),
            Ty::Float(FloatFormat::BFloat) => put!(w, "bf16"),
            Ty::Float(format) => put!(w, "f", format.bits()),
            Ty::Ptr(0) => put!(w, "ptr"),
            Ty::Ptr(space) => put!(w, "ptr<", *space, ">"),
            Ty::Array(array) => {
                recurse(|| put!(w, "array<", array.0, " x ", Nested(&array.1), ">"))
            }
            Ty::Scalable(vector) => put!(w, "vector<[", vector.0, "]x", &vector.1, ">"),
            Ty::Vector(vector) => put!(w, "vector<", vector.0, "x", &vector.1, ">"),
            Ty::Literal(body) => recurse(|| put!(w, "struct<", Fields(body), ">")),
            Ty::Struct(id) => {
                w.index.mention(*id);
                put!(w, "!", &*w.index.struct_aliases[id.index()]);
            }
        }
    }
}

pub struct Fields<'a>(pub &'a StructBody);

impl Piece<Dialect<'_>> for Fields<'_> {
    fn put(self, w: &mut W) {
        let fields = Commas(self.0.fields.iter().map(Nested));
        put!(w, self.0.packed.then_some("packed "), "(", fields, ")");
    }
}

impl Piece<Dialect<'_>> for &Prototype {
    fn put(self, w: &mut W) {
        let params = Commas(self.params.iter().map(|param| Nested(&param.ty)));
        put!(w, "!llvm.func<", Nested(&self.result.ty), " (", params, self.ellipsis(), ")>");
    }
}
