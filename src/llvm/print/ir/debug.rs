//! Debug info in LLVM IR. Metadata may be cyclic, so each type is written once.

use super::syntax::{Ir, W};
use crate::llvm::print::keywords;
use crate::llvm::print::store::Stored;
use crate::llvm::print::writer::{Commas, Piece, Quoted, Rest, put};
use crate::llvm::{DebugInfo, DebugType, DebugTypeId, Entity, Node, NodeId};

impl Piece<Ir> for DebugTypeId {
    fn put(self, w: &mut W) {
        put!(w, "!", w.syntax.first_type() + self.index());
    }
}

impl Piece<Ir> for NodeId {
    fn put(self, w: &mut W) {
        put!(w, "!", w.syntax.first_node + self.index());
    }
}

pub(super) fn metadata(rest: &Rest<'_, impl Fn() -> Ir + Sync>, info: &DebugInfo) -> Vec<Stored> {
    let mut text = rest.write(|w| compile_unit(w, info));
    text.extend(rest.write_each(info.types.len(), |w, index| {
        let id = DebugTypeId::from_index(index);
        put!(w, id, " = ", &info.types[id], ")\n");
    }));
    text.extend(rest.write_each(info.nodes.len(), |w, index| {
        put!(w, NodeId::from_index(index), " = ");
        node(w, info, &info.nodes[index]);
        put!(w, ")\n");
    }));
    text
}

fn compile_unit(w: &mut W, info: &DebugInfo) {
    let unit = w.syntax.unit;
    let globals = info.nodes.iter().enumerate().filter(|(_, it)| matches!(it, Node::Global(_)));
    put!(w, "\n!llvm.dbg.cu = !{!", unit, "}\n!llvm.module.flags = !{!", unit + 1, "}\n");
    put!(w, "!", unit, " = distinct !DICompileUnit(language: ", info.language);
    put!(w, ", file: ", DebugInfo::UNIT_FILE, ", producer: ", Quoted(info.producer));
    put!(w, ", emissionKind: ", if info.lines_only { "LineTablesOnly" } else { "FullDebug" });
    put!(w, ", retainedTypes: !{", Commas(info.retained.iter().copied()), "}, globals: !{");
    put!(w, Commas(globals.map(|(index, _)| NodeId::from_index(index))));
    put!(w, "}, nameTableKind: None)\n");
    put!(w, "!", unit + 1, " = !{i32 2, !\"Debug Info Version\", i32 3}\n");
}

/// Without the closing parenthesis.
impl Piece<Ir> for &DebugType {
    fn put(self, w: &mut W) {
        match self {
            DebugType::Basic { name, size, encoding } => {
                put!(w, "!DIBasicType(name: ", Quoted(name), ", size: ", *size);
                put!(w, ", encoding: ", *encoding);
            }
            DebugType::Pointer { pointee, size } => {
                put!(w, "!DIDerivedType(tag: DW_TAG_pointer_type, baseType: ");
                or_null(w, *pointee);
                put!(w, ", size: ", *size);
            }
            DebugType::Array { element, count, size, vector } => {
                put!(w, "!DICompositeType(tag: DW_TAG_array_type, baseType: ", *element);
                put!(w, ", size: ", *size, vector.then_some(", flags: DIFlagVector"));
                put!(w, ", elements: !{!DISubrange(count: ", *count, ")}");
            }
            DebugType::Function(types) => {
                put!(w, "!DISubroutineType(types: !{");
                w.commas(types.iter().copied(), or_null);
                put!(w, "}");
            }
            DebugType::Record { kind, name, size, members } => {
                put!(w, "distinct !DICompositeType(tag: ", keywords::record_tag(*kind));
                put!(w, ", name: ", Quoted(name), ", file: ", DebugInfo::UNIT_FILE);
                match members {
                    Some(members) => {
                        let members = Commas(members.iter().copied());
                        put!(w, ", size: ", *size, ", elements: !{", members, "}");
                    }
                    None => put!(w, ", flags: DIFlagFwdDecl"),
                }
            }
            DebugType::Member { name, ty, offset, size, unit } => {
                put!(w, "!DIDerivedType(tag: DW_TAG_member, name: ", Quoted(name));
                put!(w, ", baseType: ", *ty, ", size: ", *size, ", offset: ", *offset);
                put!(w, unit.map(|unit| (", flags: DIFlagBitField, extraData: i64 ", unit)));
            }
        }
    }
}

fn or_null(w: &mut W, ty: Option<DebugTypeId>) {
    put!(w, ty, ty.is_none().then_some("null"));
}

/// Without the closing parenthesis.
fn node(w: &mut W, info: &DebugInfo, node: &Node) {
    match node {
        Node::File(name) => {
            put!(w, "!DIFile(filename: ", Quoted(&**name));
            put!(w, ", directory: ", Quoted(&info.directory));
        }
        Node::Subprogram(entity) => {
            put!(w, "distinct !DISubprogram(", &**entity, ", scope: ", entity.at.file);
            put!(w, ", scopeLine: ", entity.at.line, ", flags: DIFlagPrototyped, spFlags: ");
            put!(w, entity.local.then_some("DISPFlagLocalToUnit | "), "DISPFlagDefinition");
            put!(w, ", unit: !", w.syntax.unit);
        }
        Node::Global(entity) => {
            put!(w, "!DIGlobalVariableExpression(var: !DIGlobalVariable(", &**entity);
            put!(w, ", scope: !", w.syntax.unit);
            put!(w, entity.local.then_some(", isLocal: true"), "), expr: !DIExpression()");
        }
        Node::Block { scope, at } => {
            put!(w, "distinct !DILexicalBlock(scope: ", *scope, ", file: ", at.file);
            put!(w, ", line: ", at.line, ", column: ", at.column);
        }
        Node::InFile { scope, file } => {
            put!(w, "!DILexicalBlockFile(scope: ", *scope, ", file: ", *file);
            put!(w, ", discriminator: 0");
        }
        Node::Place { scope, at, inlined_at } => {
            put!(w, "!DILocation(line: ", at.line, ", column: ", at.column);
            put!(w, ", scope: ", *scope);
            put!(w, inlined_at.map(|call| (", inlinedAt: ", call)));
        }
        Node::Variable { scope, name, at, ty, arg, .. } => {
            put!(w, "!DILocalVariable(name: ", Quoted(&**name));
            put!(w, (*arg > 0).then_some((", arg: ", *arg)), ", scope: ", *scope);
            put!(w, ", file: ", at.file, ", line: ", at.line, ", type: ", *ty);
        }
    }
}

impl Piece<Ir> for &Entity {
    fn put(self, w: &mut W) {
        put!(w, "name: ", Quoted(&*self.name));
        put!(w, self.mangled.then_some((", linkageName: ", Quoted(&*self.name))));
        put!(w, ", file: ", self.at.file, ", line: ", self.at.line, ", type: ", self.ty);
    }
}
