//! Locations and debug info in the LLVM dialect.

use super::syntax::{Dialect, W};
use super::unfold::{Form, Instance, Unfolded};
use crate::llvm::print::draft::GAP_START;
use crate::llvm::print::keywords;
use crate::llvm::print::store::Stored;
use crate::llvm::print::writer::{Commas, NodeNumber, Piece, Quoted, Rest, put, symbol};
use crate::llvm::{DebugInfo, DebugType, DebugTypeId, Entity, Node, NodeId};

/// A space and a location as the input wrote it.
pub struct Written<'a>(pub &'a str);

impl Piece<Dialect<'_>> for Written<'_> {
    fn put(self, w: &mut W) {
        match self.0.contains(GAP_START) {
            true => put!(w, " ", &*self.0.replace(GAP_START, "\\01")),
            false => put!(w, " ", self.0),
        }
    }
}

/// The location of an instruction of the current function, by its index in the pool.
#[derive(Clone, Copy)]
pub struct InstLocation(pub u32);

impl Piece<Dialect<'_>> for InstLocation {
    fn put(self, w: &mut W) {
        let index = self.0 as usize;
        match w.body.places.get(index) {
            Some(Some(place)) => put!(w, " loc(#loc", NodeNumber(*place), ")"),
            Some(None) => put!(w, " loc(unknown)"),
            None => put!(w, w.source.insts.get(index).map(|text| Written(text))),
        }
    }
}

/// That of the current function or global.
pub fn symbol_location(w: &mut W) {
    let place = w.source.node.filter(|_| w.source.subprogram.is_some());
    put!(w, w.source.location.as_deref().map(Written));
    put!(w, place.map(|place| (" loc(#loc", NodeNumber(place), ")")));
}

impl Piece<Dialect<'_>> for NodeId {
    fn put(self, w: &mut W) {
        let node = w.syntax.debug.map(|(info, _)| &info.nodes[self.index()]);
        let stem = node.map(|node| match node {
            Node::File(_) => "#di_file",
            Node::Subprogram(_) => "#di_subprogram",
            Node::Global(..) => "#di_global",
            Node::Block { .. } | Node::InFile { .. } => "#di_block",
            Node::Place { .. } => "#loc",
            Node::Variable { .. } => "#di_variable",
        });
        put!(w, stem, self.index());
    }
}

fn instance(number: usize) -> (&'static str, usize) {
    ("#di_type", number)
}

impl Piece<Dialect<'_>> for DebugTypeId {
    fn put(self, w: &mut W) {
        put!(w, w.syntax.debug.and_then(|(_, types)| types.closed[self.index()]).map(instance));
    }
}

/// The aliases of all types and nodes. The unit, records and subprograms share the `distinct` ids.
pub fn define<'d>(
    rest: &Rest<'_, impl Fn() -> Dialect<'d> + Sync>,
    (info, Unfolded { instances, .. }): (&DebugInfo, &Unfolded),
) -> Vec<Stored> {
    let mut text = rest.write(|w| {
        node(w, info, DebugInfo::UNIT_FILE);
        put!(w, "#di_unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = ");
        put!(w, info.language, ", file = ", DebugInfo::UNIT_FILE);
        put!(w, ", producer = ", Quoted(info.producer), ", isOptimized = false, emissionKind = ");
        put!(w, if info.lines_only { "LineTablesOnly" } else { "Full" });
        put!(w, ", nameTableKind = None>\n");
    });
    text.extend(rest.write_each(instances.len(), |w, number| {
        put!(w, instance(number), " = #llvm.");
        debug_type(w, info, &instances[number]);
        put!(w, ">\n");
    }));
    let others = info.nodes.len() - 1;
    text.extend(rest.write_each(others, |w, at| node(w, info, NodeId::from_index(at + 1))));
    text
}

fn debug_type(w: &mut W, info: &DebugInfo, Instance { ty, form, .. }: &Instance) {
    let recursive_id = |id: usize| ("recId = distinct[", info.nodes.len() + id, "]<>, ");
    let (parts, id) = match form {
        Form::Definition { parts, id } => (Some(parts), *id),
        Form::Declaration => (None, None),
        Form::BackReference(id) => {
            return put!(w, "di_composite_type<", recursive_id(*id), "isRecSelf = true");
        }
    };
    let mut next = parts.into_iter().flatten().copied().map(instance);
    match &info.types[*ty] {
        DebugType::Basic { name, size, encoding } => {
            put!(w, "di_basic_type<tag = DW_TAG_base_type, name = ", Quoted(name));
            put!(w, ", sizeInBits = ", *size, ", encoding = ", *encoding);
        }
        DebugType::Pointer { size, .. } => {
            put!(w, "di_derived_type<tag = DW_TAG_pointer_type");
            put!(w, next.next().map(|it| (", baseType = ", it)), ", sizeInBits = ", *size);
        }
        DebugType::Array { count, size, vector, .. } => {
            put!(w, "di_composite_type<tag = DW_TAG_array_type, baseType = ", next.next());
            put!(w, vector.then_some(", flags = Vector"), ", sizeInBits = ", *size);
            put!(w, ", elements = #llvm.di_subrange<count = ", *count, " : i64>");
        }
        DebugType::Function(types) => {
            put!(w, "di_subroutine_type<types = ");
            w.commas(types, |w, ty| match ty {
                Some(_) => put!(w, next.next()),
                None => put!(w, "#llvm.di_null_type"),
            });
        }
        DebugType::Record { kind, name, size, members } => {
            put!(w, "di_composite_type<", id.map(recursive_id));
            put!(w, "tag = ", keywords::record_tag(*kind), ", name = ", Quoted(name));
            put!(w, ", file = ", DebugInfo::UNIT_FILE);
            match parts.filter(|_| members.is_some()) {
                Some(parts) => {
                    put!(w, ", sizeInBits = ", *size);
                    put!(w, (!parts.is_empty()).then_some((", elements = ", Commas(next))));
                }
                None => put!(w, ", flags = FwdDecl"),
            }
        }
        DebugType::Member { name, offset, size, .. } => {
            put!(w, "di_derived_type<tag = DW_TAG_member, name = ", Quoted(name));
            put!(w, ", baseType = ", next.next(), ", sizeInBits = ", *size);
            put!(w, ", offsetInBits = ", *offset);
        }
    }
}

fn node(w: &mut W, info: &DebugInfo, id: NodeId) {
    put!(w, id, " = ");
    match &info.nodes[id.index()] {
        Node::File(name) => {
            put!(w, "#llvm.di_file<", Quoted(&**name), " in ", Quoted(&info.directory), ">");
        }
        Node::Subprogram(entity) => {
            put!(
                w,
                "#llvm.di_subprogram<id = distinct[",
                id.index(),
                "]<>, compileUnit = #di_unit"
            );
            put!(
                w,
                ", scope = ",
                entity.at.file,
                ", ",
                &**entity,
                ", scopeLine = ",
                entity.at.line
            );
            let flags = if entity.local { "\"LocalToUnit|Definition\"" } else { "Definition" };
            put!(w, ", subprogramFlags = ", flags, ", type = ", entity.ty, ">");
        }
        Node::Global(entity) => {
            put!(w, GLOBAL, &**entity);
            put!(w, ", type = ", entity.ty, entity.local.then_some(", isLocalToUnit = true"));
            put!(w, GLOBAL_END);
        }
        Node::Block { scope, at } => {
            put!(w, "#llvm.di_lexical_block<scope = ", *scope, ", file = ", at.file);
            put!(w, ", line = ", at.line, ", column = ", at.column, ">");
        }
        Node::InFile { scope, file } => {
            put!(w, "#llvm.di_lexical_block_file<scope = ", *scope, ", file = ", *file);
            put!(w, ", discriminator = 0>");
        }
        Node::Place { scope, at, inlined_at } => {
            put!(w, "loc(", inlined_at.map(|_| "callsite("), "fused<", *scope, ">[");
            if let Node::File(name) = &info.nodes[at.file.index()] {
                put!(w, Quoted(&**name), ":", at.line, ":", at.column);
            }
            put!(w, "]", inlined_at.map(|call| (" at ", call, ")")), ")");
        }
        Node::Variable { scope, name, at, ty, arg, .. } => {
            put!(w, "#llvm.di_local_variable<scope = ", *scope, ", name = ", Quoted(&**name));
            put!(w, ", file = ", at.file, ", line = ", at.line);
            put!(w, (*arg > 0).then_some((", arg = ", *arg)), ", type = ", *ty, ">");
        }
    }
    put!(w, "\n");
}

const GLOBAL: &str = "#llvm.di_global_variable_expression<var = <scope = #di_unit, ";
const GLOBAL_END: &str = ", isDefined = true>, expr = <>>";

impl Piece<Dialect<'_>> for &Entity {
    fn put(self, w: &mut W) {
        put!(w, "name = ", Quoted(&*self.name));
        put!(w, self.mangled.then_some((", linkageName = ", Quoted(&*self.name))));
        put!(w, ", file = ", self.at.file, ", line = ", self.at.line);
    }
}

/// The dialect's compile unit has no list of retained types. So the definitions that nothing else
/// leads to are the parameters in the type of an empty global.
pub fn retain_records(w: &mut W, name: &str) {
    let Some((info, types)) = w.syntax.debug else { return };
    let records = info.retained.iter().chain(&types.declared);
    if records.clone().next().is_none() {
        return;
    }
    put!(w, "  llvm.mlir.global private constant ", symbol(name), "(#llvm.zero) {dbg_exprs = [");
    put!(w, GLOBAL, "name = ", Quoted(name), ", file = ", DebugInfo::UNIT_FILE);
    put!(w, ", line = 0, type = #llvm.di_subroutine_type<types = #llvm.di_null_type, ");
    put!(w, Commas(records.copied()), ">, isLocalToUnit = true", GLOBAL_END);
    put!(w, "]} : !llvm.array<0 x i8>\n");
}
