//! Locations and debug info in the LLVM dialect.

use super::syntax::{Dialect, W};
use super::unfold::{Form, Instance, Unfolded};
use crate::llvm::print::keywords;
use crate::llvm::print::writer::{Commas, Piece, Quoted, put, symbol};
use crate::llvm::{DebugInfo, DebugType, DebugTypeId, Entity, Node, NodeId, Symbol};

/// The location of an instruction of the current function, by its index in the pool.
#[derive(Clone, Copy)]
pub struct InstLocation(pub u32);

impl Piece<Dialect<'_>> for InstLocation {
    fn put(self, w: &mut W) {
        if let Some(locations) = &w.index.module.locations {
            let text = locations.insts.get(&w.body.insts[self.0 as usize].origin);
            put!(w, text.map(|text| (" ", &**text)));
        } else if let Some(&place) = w.body.places.get(self.0 as usize) {
            put!(w, " loc(", place, place.is_none().then_some("unknown"), ")");
        }
    }
}

pub fn symbol_location(w: &mut W, name: &str) {
    let module = w.index.module;
    let text = module.locations.as_ref().and_then(|it| it.symbols.get(name));
    let is_place = |node: &NodeId| {
        module.debug.iter().any(|info| matches!(info.nodes[node.index()], Node::Place { .. }))
    };
    put!(w, text.map(|text| (" ", &**text)));
    put!(w, module.debug_node(name).filter(is_place).map(|place| (" loc(", place, ")")));
}

pub fn param_location(w: &mut W, function: &Symbol, position: usize) {
    let locations = w.index.module.locations.as_ref();
    let text = locations.and_then(|it| it.params.get(&(function.clone(), position)));
    put!(w, text.map(|text| (" ", &**text)));
}

impl Piece<Dialect<'_>> for NodeId {
    fn put(self, w: &mut W) {
        let node = w.index.module.debug.as_ref().map(|info| &info.nodes[self.index()]);
        let stem = node.map(|node| match node {
            Node::File { .. } => "#di_file",
            Node::Subprogram(_) => "#di_subprogram",
            Node::Global(..) => "#di_global",
            Node::Block { .. } | Node::InFile { .. } => "#di_block",
            Node::Place { .. } => "#loc",
            Node::Variable { .. } => "#di_variable",
        });
        put!(w, stem, self.index());
    }
}

/// A variable, and the expression that leads to it from what is declared for it.
pub struct Declared(pub NodeId);

impl Piece<Dialect<'_>> for Declared {
    fn put(self, w: &mut W) {
        let indirect = w.index.module.debug.iter().any(|info| info.is_indirect(self.0));
        put!(w, self.0, indirect.then_some(" #llvm.di_expression<[DW_OP_deref]>"));
    }
}

fn instance(number: usize) -> (&'static str, usize) {
    ("#di_type", number)
}

impl Piece<Dialect<'_>> for DebugTypeId {
    fn put(self, w: &mut W) {
        put!(w, w.syntax.aliases.debug_types.closed[self.index()].map(instance));
    }
}

/// The aliases of all types and nodes. The unit, records and subprograms share the `distinct` ids.
pub fn define(w: &mut W, info: &DebugInfo) {
    let Unfolded { instances, .. } = &w.syntax.aliases.debug_types;
    let mut nodes = info.nodes.iter().enumerate().map(|(at, it)| (NodeId::from_index(at), it));
    nodes.by_ref().take(1).for_each(|(id, file)| node(w, info, id, file));
    put!(
        w,
        "#di_unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = ",
        info.language
    );
    put!(w, ", file = ", DebugInfo::UNIT_FILE, ", producer = ", Quoted(info.producer));
    put!(w, ", isOptimized = false, emissionKind = ");
    put!(w, if info.lines_only { "LineTablesOnly" } else { "Full" }, ", nameTableKind = None>\n");
    for (number, it) in instances.iter().enumerate() {
        put!(w, instance(number), " = #llvm.");
        debug_type(w, info, it);
        put!(w, ">\n");
    }
    nodes.for_each(|(id, it)| node(w, info, id, it));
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

fn node(w: &mut W, info: &DebugInfo, id: NodeId, node: &Node) {
    put!(w, id, " = ");
    match node {
        Node::File { name, directory } => {
            put!(w, "#llvm.di_file<", Quoted(name), " in ", Quoted(&**directory), ">");
        }
        Node::Subprogram(entity) => {
            put!(
                w,
                "#llvm.di_subprogram<id = distinct[",
                id.index(),
                "]<>, compileUnit = #di_unit"
            );
            put!(w, ", scope = ", entity.at.file, ", ", entity, ", scopeLine = ", entity.at.line);
            let flags = if entity.local { "\"LocalToUnit|Definition\"" } else { "Definition" };
            put!(w, ", subprogramFlags = ", flags, ", type = ", entity.ty, ">");
        }
        Node::Global(entity) => {
            put!(w, GLOBAL, entity);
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
            if let Node::File { name, .. } = &info.nodes[at.file.index()] {
                put!(w, Quoted(name), ":", at.line, ":", at.column);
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
pub fn retain_records(w: &mut W, info: &DebugInfo) {
    let records = info.retained.iter().chain(&w.syntax.aliases.debug_types.declared);
    if records.clone().next().is_none() {
        return;
    }
    let name = w.index.unused_symbol("__circlet_records");
    put!(w, "  llvm.mlir.global private constant ", symbol(&name), "(#llvm.zero) {dbg_exprs = [");
    put!(w, GLOBAL, "name = ", Quoted(&name), ", file = ", DebugInfo::UNIT_FILE);
    put!(w, ", line = 0, type = #llvm.di_subroutine_type<types = #llvm.di_null_type, ");
    put!(w, Commas(records.copied()), ">, isLocalToUnit = true", GLOBAL_END);
    put!(w, "]} : !llvm.array<0 x i8>\n");
}
