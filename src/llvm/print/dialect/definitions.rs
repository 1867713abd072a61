//! Writes the definitions of the aliases, which open the output.

use super::aliases::Aliases;
use super::debug;
use super::syntax::W;
use super::types::Fields;
use crate::llvm::Ty;
use crate::llvm::print::writer::{Commas, Comment, Quoted, put};

/// Call this last, when it is known which structs the text mentions.
pub fn define(w: &mut W) {
    for (id, definition) in w.index.structs_in_use() {
        put!(w, definition.comment.as_deref().map(|text| Comment("// ", text)));
        put!(w, &Ty::Struct(id), " = !llvm.struct<");
        match (&definition.name, &definition.body) {
            (Some(name), Some(body)) => put!(w, Quoted(name), ", ", Fields(body)),
            (Some(name), None) => put!(w, Quoted(name), ", opaque"),
            (None, Some(body)) => put!(w, Fields(body)),
            (None, None) => put!(w, "()"),
        }
        put!(w, ">\n");
    }

    let Aliases { nodes, tags, .. } = w.syntax.aliases;
    for (id, node) in w.index.module.tbaa.iter() {
        put!(w, "#", &*nodes[id.index()]);
        if node.members.is_empty() {
            put!(w, " = #llvm.tbaa_root<id = ", Quoted(&node.id), ">\n");
        } else {
            let members =
                node.members.iter().map(|it| ("<#", &*nodes[it.0.index()], ", ", it.1, ">"));
            put!(w, " = #llvm.tbaa_type_desc<id = ", Quoted(&node.id));
            put!(w, ", members = {", Commas(members), "}>\n");
        }
    }
    for (name, tag) in tags.iter().zip(&w.index.tags) {
        put!(w, "#", &**name, " = #llvm.tbaa_tag<base_type = #", &*nodes[tag.base.index()]);
        put!(w, ", access_type = #", &*nodes[tag.access.index()], ", offset = ", tag.offset, ">\n");
    }

    let module = w.index.module;
    for (name, location) in module.locations.iter().flat_map(|it| &it.aliases) {
        put!(w, &**name, " = ", &**location, "\n");
    }
    module.debug.iter().for_each(|info| debug::define(w, info));
}
