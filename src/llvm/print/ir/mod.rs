//! Prints the model as LLVM IR: the module and its symbols.

mod debug;
mod inst;
mod syntax;
mod value;

use self::syntax::{Ir, W};
use super::draft::{Draft, Gap};
use super::index::Index;
use super::link::Link;
use super::pages::{Around, Fillings};
use super::whole::Whole;
use super::writer::{Comment, Each, Name, NodeNumber, Piece, Quoted, Rest, put, symbol};
use crate::llvm::{
    Alias, Function, FunctionAttr, Global, Linking, Module, ParamAttr, Shape, SourceInfo, StructId,
    Structor, TlsModel, Ty,
};

pub fn add_function(index: &Index, it: &Function, source: &SourceInfo, draft: &mut Draft) {
    draft.write(index, Ir::default(), (it.body.as_ref(), source), |w| function(w, it));
}

pub fn add_global(index: &Index, it: &Global, source: &SourceInfo, draft: &mut Draft) {
    draft.write(index, Ir::default(), (None, source), |w| global(w, it));
}

/// The rest of a text that `clang -x ir` compiles.
pub fn around(
    index: &Index,
    whole: &Whole,
    comments: impl FnOnce(&[StructId]) -> Vec<Option<String>>,
) -> Around {
    let module = whole.module;
    let first_loop = module.tbaa.len() + whole.tags.len();
    let mut syntax = Ir { unit: first_loop + whole.loops, first_node: 0 };
    syntax.first_node = syntax.first_type() + module.debug.as_ref().map_or(0, |it| it.types.len());
    let rest = Rest { index, syntax: || syntax };

    let mut tail = rest.write(|w| {
        module.aliases.iter().for_each(|it| alias(w, it, &module.shapes[&it.target]));
        structors(w, "ctors", &module.constructors);
        structors(w, "dtors", &module.destructors);
        tbaa(w, whole);
    });
    tail.extend(module.debug.iter().flat_map(|info| debug::metadata(&rest, info)));

    let mut head = rest.write(|w| header(w, module));
    let structs = index.structs_in_use();
    let comments = comments(&structs);
    head.extend(rest.write_each(structs.len(), |w, at| {
        put!(w, comments[at].as_deref().map(|text| Comment("; ", text)));
        put!(w, &Ty::Struct(structs[at]), " = type ");
        let body = index.structs[structs[at]].body.as_ref();
        put!(w, body, body.is_none().then_some("opaque"), "\n");
    }));
    head.extend(rest.write_each(whole.comdats.len(), |w, at| {
        put!(w, "$", Name(whole.comdats[at]), " = comdat any\n");
    }));

    let numbers = whole.gaps.iter().map(|gap| match gap {
        Gap::Tag(tag) => module.tbaa.len() + whole.tag_number(*tag),
        Gap::Loop(number) => first_loop + number,
        Gap::Block(function, tag) => whole.tagged_blocks[&(function.clone(), *tag)].index(),
        Gap::ComdatTable => unreachable!("only the dialect has one"),
    });
    let texts = numbers.map(|number| number.to_string()).collect();
    Around { head, tail, fillings: Fillings { texts, first_node: syntax.first_node } }
}

fn header(w: &mut W, module: &Module) {
    put!(w, "target datalayout = ", Quoted(module.data_layout), "\n");
    put!(w, module.triple.map(|triple| ("target triple = ", Quoted(triple), "\n")));
    put!(w, Each(module.inline_asm.iter().map(|text| ("module asm ", Quoted(text), "\n"))), "\n");
}

/// What stands between `=` or `define` and the rest of a symbol.
fn linkage(w: &mut W, link: &Link, linking: &Linking) {
    put!(w, link.linkage.map(|it| (it, " ")), linking.dso_local.then_some("dso_local "));
    put!(w, link.visibility.map(|it| (it, " ")));
}

/// The section, comdat and alignment, each after `separator`.
fn placement(w: &mut W, link: &Link, linking: &Linking, separator: &str) {
    put!(w, linking.section.as_ref().map(|name| (separator, "section ", Quoted(name))));
    put!(w, link.comdat.map(|name| (separator, "comdat($", Name(name), ")")));
    put!(w, linking.align.map(|align| (separator, "align ", align)));
}

fn global(w: &mut W, global: &Global) {
    let link = Link::of_global(global);
    let external = global.initializer.is_none() && link.linkage.is_none();
    put!(w, symbol(&global.name), " = ", external.then_some("external "));
    linkage(w, &link, &global.linking);
    put!(w, global.thread_local, global.linking.unnamed_addr.then_some("unnamed_addr "));
    put!(w, (global.address_space != 0).then_some(("addrspace(", global.address_space, ") ")));
    put!(w, if global.constant { "constant " } else { "global " }, &global.ty);
    put!(w, global.initializer.as_ref().map(|value| (" ", value)));
    placement(w, &link, &global.linking, ", ");
    put!(w, w.source.node.map(|node| (", !dbg !", NodeNumber(node))), "\n");
}

impl Piece<Ir> for TlsModel {
    fn put(self, w: &mut W) {
        let model = match self {
            Self::GeneralDynamic => "",
            Self::LocalDynamic => "(localdynamic)",
            Self::InitialExec => "(initialexec)",
            Self::LocalExec => "(localexec)",
        };
        put!(w, "thread_local", model, " ");
    }
}

fn alias(w: &mut W, alias: &Alias, target: &Shape) {
    put!(w, symbol(&alias.name), " = ");
    linkage(w, &Link::new(&alias.linking, true), &alias.linking);
    if let Shape::Global(_, thread_local) = target {
        put!(w, *thread_local);
    }
    put!(w, alias.linking.unnamed_addr.then_some("unnamed_addr "), "alias ");
    match target {
        Shape::Function(prototype) => put!(w, &**prototype),
        Shape::Global(ty, _) => put!(w, ty),
    }
    put!(w, ", ", &Ty::Ptr(w.index.address_space(&alias.target)), " ", symbol(&alias.target), "\n");
}

fn structors(w: &mut W, kind: &str, list: &[Structor]) {
    if list.is_empty() {
        return;
    }
    put!(w, "@llvm.global_", kind, " = appending global [", list.len(), " x { i32, ptr, ptr }] [");
    w.commas(list, |w, entry| {
        put!(w, "{ i32, ptr, ptr } { i32 ", entry.priority as i32);
        put!(w, ", ptr ", symbol(&entry.function), ", ptr ");
        put!(w, entry.key.as_deref().map(symbol), entry.key.is_none().then_some("null"), " }");
    });
    put!(w, "]\n");
}

fn function(w: &mut W, function: &Function) {
    let (link, prototype) = (Link::of_function(function), &*function.prototype);
    put!(w, if function.body.is_some() { "\ndefine " } else { "\ndeclare " });
    linkage(w, &link, &function.linking);
    put!(w, prototype.convention.map(|it| (it, " ")));
    put!(w, Each(prototype.result.attrs.iter().map(|attr| (attr, " "))), &prototype.result.ty);
    put!(w, " ", symbol(&function.name), "(");
    let args = w.body.params();
    w.commas(prototype.params.iter().enumerate(), |w, (position, param)| {
        put!(w, &param.ty, &*param.attrs, args.get(position).map(|arg| (" ", *arg)));
    });
    put!(w, prototype.ellipsis(), ")", function.linking.unnamed_addr.then_some(" unnamed_addr"));
    put!(w, &*function.attrs);
    placement(w, &link, &function.linking, " ");
    if function.body.is_some() {
        put!(w, function.personality.as_ref().map(|name| (" personality ptr ", symbol(name))));
        put!(w, w.source.subprogram.map(|node| (" !dbg !", NodeNumber(node))), " {\n");
        inst::blocks(w);
        put!(w, "}");
        inst::loop_metadata(w);
    }
    put!(w, "\n");
}

impl Piece<Ir> for &ParamAttr {
    fn put(self, w: &mut W) {
        match self {
            ParamAttr::Flag(name) => put!(w, *name),
            ParamAttr::Number("align", bytes) => put!(w, "align ", *bytes),
            ParamAttr::Number(name, number) => put!(w, *name, "(", *number, ")"),
            ParamAttr::Typed(name, ty) => put!(w, *name, "(", ty, ")"),
        }
    }
}

impl Piece<Ir> for &[ParamAttr] {
    fn put(self, w: &mut W) {
        put!(w, Each(self.iter().map(|attr| (" ", attr))));
    }
}

impl Piece<Ir> for &[FunctionAttr] {
    fn put(self, w: &mut W) {
        for attr in self {
            match attr {
                FunctionAttr::Flag(name) => put!(w, " ", *name),
                FunctionAttr::Text(key, text) => put!(w, " ", Quoted(key), "=", Quoted(&**text)),
            }
        }
    }
}

fn tbaa(w: &mut W, whole: &Whole) {
    let (nodes, node) = (&whole.module.tbaa, |id| ("!", whole.node_number(id)));
    put!(w, (!nodes.is_empty()).then_some("\n"));
    for (number, it) in nodes.iter().enumerate() {
        put!(w, "!", number, " = !{!", Quoted(it.name));
        put!(w, Each(it.members.iter().map(|it| (", ", node(it.0), ", i64 ", it.1))), "}\n");
    }
    for (number, tag) in (nodes.len()..).zip(&whole.tags) {
        put!(w, "!", number, " = !{", node(tag.base), ", ", node(tag.access));
        put!(w, ", i64 ", tag.offset, "}\n");
    }
}
