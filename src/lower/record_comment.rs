//! The comment above a recursive record. LLVM's pointers are opaque, so this shows where they lead.

use std::fmt::Write;

use rayon::prelude::*;
use smallvec::SmallVec;

use super::cycles::on_cycles;
use crate::ir::{Context, FloatFormat, Quoted, RecordId, RecordKind, Type, TypeId};

/// Types can share their parts, so a member shows only this many of them.
const MOST_TYPES_IN_MEMBER: usize = 16;

/// What LLVM calls a record, such as `struct.Node`.
pub fn struct_name(context: &Context, id: RecordId) -> Option<String> {
    let record = &context[id];
    Some([record.kind.keyword(), ".", &context[record.name?]].concat())
}

/// For each of these records, its comment if it has a name and leads back to itself.
pub fn comments(context: &Context, records: &[RecordId]) -> Vec<Option<String>> {
    let types = &context.types;
    let parts = |node| -> SmallVec<[_; 4]> {
        types.parts(TypeId::from_index(node)).iter().map(|part| part.index()).collect()
    };
    let is_on_cycle = on_cycles(types.len(), records.iter().map(|id| types[*id].ty.index()), parts);
    let comment = |&id: &RecordId| {
        (types[id].name.is_some() && is_on_cycle[types[id].ty.index()])
            .then(|| describe(context, id))
    };
    records.par_iter().with_min_len(256).map(comment).collect()
}

/// Such as `struct.S1 = (i32, ptr<struct<"struct.S1">>)`, on one line whatever the names hold.
fn describe(context: &Context, id: RecordId) -> String {
    let name = Quoted(struct_name(context, id).unwrap_or_default().as_bytes()).to_string();
    let mut sketch = Sketch { context, text: format!("{} = (", &name[1..name.len() - 1]), left: 0 };
    let members = context[id].body.iter().flat_map(|body| &body.members);
    for (index, ty) in members.filter_map(|member| context.types.storage(member.ty)).enumerate() {
        if index > 0 {
            sketch.text += if context[id].kind == RecordKind::Union { " | " } else { ", " };
        }
        sketch.left = MOST_TYPES_IN_MEMBER;
        sketch.ty(ty);
    }
    sketch.text + ")"
}

struct Sketch<'c> {
    context: &'c Context,
    text: String,
    left: usize,
}

impl Sketch<'_> {
    fn ty(&mut self, ty: TypeId) {
        let Some(left) = self.left.checked_sub(1) else { return self.text += "..." };
        self.left = left;
        let context = self.context;
        match &context[ty] {
            Type::Void => self.text += "void",
            Type::Bool => self.text += "i8",
            Type::Int { bits, .. } => _ = write!(self.text, "i{bits}"),
            Type::Float(FloatFormat::BFloat) => self.text += "bf16",
            Type::Float(format) | Type::LongDouble(format) => {
                _ = write!(self.text, "f{}", format.bits());
            }
            Type::Pointer { pointee: TypeId::VOID, .. } | Type::VPtr => self.text += "ptr",
            Type::Pointer { pointee, .. } => self.list("ptr<", &[*pointee], ">"),
            Type::Array { element, length } => {
                self.list(&format!("array<{length} x "), &[*element], ">");
            }
            Type::Vector { element, length } => {
                self.list(&format!("vector<{length} x "), &[*element], ">");
            }
            Type::ScalableVector { element, length } => {
                self.list(&format!("vector<[{length}] x "), &[*element], ">");
            }
            Type::Complex(element) => self.list("complex<", &[*element], ">"),
            Type::Function(signature) => {
                self.list("func<", &[signature.result], " ");
                self.list("(", &signature.params, ")>");
            }
            Type::Record(id) => match struct_name(context, *id) {
                Some(name) => _ = write!(self.text, "struct<{}>", Quoted(name.as_bytes())),
                None => {
                    let members = context[*id].body.iter().flat_map(|body| &body.members);
                    let shown: Vec<_> = members.map(|it| it.ty).take(left + 1).collect();
                    self.list("struct<(", &shown, ")>");
                }
            },
            Type::Bitfield { storage, .. } => self.list("", storage.as_slice(), ""),
            Type::DataMember { class, .. } | Type::Method { class, .. } => {
                self.list("member_of<", &[*class], ">");
            }
            Type::Token(_) | Type::Unknown(_) | Type::Undetermined => self.text += "?",
        }
    }

    fn list(&mut self, open: &str, types: &[TypeId], close: &str) {
        self.text += open;
        for (index, ty) in types.iter().enumerate() {
            self.text += if index == 0 { "" } else { ", " };
            let is_last = self.left == 0;
            self.ty(*ty);
            if is_last {
                break;
            }
        }
        self.text += close;
    }
}
