//! Writes the definitions of the aliases, which open the output.

use super::aliases::TbaaAliases;
use super::syntax::W;
use super::types::Fields;
use crate::llvm::print::whole::Whole;
use crate::llvm::print::writer::{Commas, Comment, Quoted, put};
use crate::llvm::{StructId, Ty};

pub fn of_struct(w: &mut W, id: StructId, comment: Option<&str>) {
    let definition = &w.index.structs[id];
    put!(w, comment.map(|text| Comment("// ", text)), &Ty::Struct(id), " = !llvm.struct<");
    match (&definition.name, &definition.body) {
        (Some(name), Some(body)) => put!(w, Quoted(name), ", ", Fields(body)),
        (Some(name), None) => put!(w, Quoted(name), ", opaque"),
        (None, Some(body)) => put!(w, Fields(body)),
        (None, None) => put!(w, "()"),
    }
    put!(w, ">\n");
}

pub fn of_tbaa(w: &mut W, whole: &Whole, aliases: &TbaaAliases) {
    let alias = |id| ("#", &*aliases.nodes[whole.node_number(id)]);
    for node in &whole.module.tbaa {
        if node.members.is_empty() {
            put!(w, alias(node.id), " = #llvm.tbaa_root<id = ", Quoted(node.name), ">\n");
        } else {
            let members = node.members.iter().map(|it| ("<", alias(it.0), ", ", it.1, ">"));
            put!(w, alias(node.id), " = #llvm.tbaa_type_desc<id = ", Quoted(node.name));
            put!(w, ", members = {", Commas(members), "}>\n");
        }
    }
    for (name, tag) in aliases.tags.iter().zip(&whole.tags) {
        put!(w, "#", &**name, " = #llvm.tbaa_tag<base_type = ", alias(tag.base));
        put!(w, ", access_type = ", alias(tag.access), ", offset = ", tag.offset, ">\n");
    }
}
