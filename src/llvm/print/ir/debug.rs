//! Debug info in LLVM IR. Metadata may be cyclic, so each type is written once.

use super::syntax::{Ir, W};
use crate::llvm::print::writer::{Commas, Piece, Quoted, Writer, in_batches, put};
use crate::llvm::print::{Index, keywords};
use crate::llvm::{DebugInfo, DebugType, DebugTypeId, Entity, Node, NodeId};
use crate::support::text::Text;

/// The compile unit's number. TBAA comes before it; the module flag, types and nodes after it.
fn unit(w: &W) -> usize {
    first_loop(w) + w.index.module.hinted_loops
}

impl Piece<Ir> for DebugTypeId {
    fn put(self, w: &mut W) {
        put!(w, "!", unit(w) + 2 + self.index());
    }
}

impl Piece<Ir> for NodeId {
    fn put(self, w: &mut W) {
        let types = w.index.module.debug.as_ref().map_or(0, |info| info.types.len());
        put!(w, "!", unit(w) + 2 + types + self.index());
    }
}

/// A variable, and the expression that leads to it from what is declared for it.
pub struct Declared(pub NodeId);

impl Piece<Ir> for Declared {
    fn put(self, w: &mut W) {
        let indirect = w.index.module.debug.iter().any(|info| info.is_indirect(self.0));
        put!(w, self.0, ", !DIExpression(", indirect.then_some("DW_OP_deref"), ")");
    }
}

/// The subprogram of a function, if it has one.
pub fn subprogram(w: &W, function: &str) -> Option<NodeId> {
    let info = w.index.module.debug.as_ref()?;
    match info.nodes[info.symbols.get(function)?.index()] {
        Node::Place { scope, .. } => Some(scope),
        _ => None,
    }
}

pub(super) fn metadata<'m>(index: &'m Index<'m>, info: &DebugInfo) -> Text {
    let writer = || Writer::new(index, Ir);
    let nodes = info.nodes.iter().enumerate().map(|(at, node)| (NodeId::from_index(at), node));
    let (nodes, types): (Vec<_>, Vec<_>) = (nodes.collect(), info.types.iter().collect());

    let mut head = writer();
    let w = &mut head;
    put!(w, "\n!llvm.dbg.cu = !{!", unit(w), "}\n!llvm.module.flags = !{!", unit(w) + 1, "}\n");
    put!(w, "!", unit(w), " = distinct !DICompileUnit(language: ", info.language);
    put!(w, ", file: ", DebugInfo::UNIT_FILE, ", producer: ", Quoted(info.producer));
    put!(w, ", emissionKind: ", if info.lines_only { "LineTablesOnly" } else { "FullDebug" });
    put!(w, ", retainedTypes: !{", Commas(info.retained.iter().copied()), "}, globals: !{");
    put!(w, Commas(nodes.iter().filter(|it| matches!(it.1, Node::Global(..))).map(|it| it.0)));
    put!(w, "}, nameTableKind: None)\n");
    put!(w, "!", unit(w) + 1, " = !{i32 2, !\"Debug Info Version\", i32 3}\n");

    let types = in_batches(types, writer, |w, it| put!(w, it.0, " = ", it.1, ")\n"));
    let nodes = in_batches(nodes, writer, |w, it| put!(w, it.0, " = ", it.1, ")\n"));
    Text::join([head.out.into(), types, nodes])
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
impl Piece<Ir> for &Node {
    fn put(self, w: &mut W) {
        match self {
            Node::File { name, directory } => {
                put!(w, "!DIFile(filename: ", Quoted(name), ", directory: ", Quoted(&**directory));
            }
            Node::Subprogram(entity) => {
                put!(w, "distinct !DISubprogram(", entity, ", scope: ", entity.at.file);
                put!(w, ", scopeLine: ", entity.at.line, ", flags: DIFlagPrototyped, spFlags: ");
                put!(w, entity.local.then_some("DISPFlagLocalToUnit | "), "DISPFlagDefinition");
                put!(w, ", unit: !", unit(w));
            }
            Node::Global(entity) => {
                put!(w, "!DIGlobalVariableExpression(var: !DIGlobalVariable(", entity);
                put!(w, ", scope: !", unit(w));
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
                put!(
                    w,
                    "!DILocation(line: ",
                    at.line,
                    ", column: ",
                    at.column,
                    ", scope: ",
                    *scope
                );
                put!(w, inlined_at.map(|call| (", inlinedAt: ", call)));
            }
            Node::Variable { scope, name, at, ty, arg, .. } => {
                put!(w, "!DILocalVariable(name: ", Quoted(&**name));
                put!(w, (*arg > 0).then_some((", arg: ", *arg)), ", scope: ", *scope);
                put!(w, ", file: ", at.file, ", line: ", at.line, ", type: ", *ty);
            }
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

/// The number of the metadata of the module's first loop with hints.
pub fn first_loop(w: &W) -> usize {
    w.index.module.tbaa.len() + w.index.tags.len()
}
