//! Prints the model as LLVM IR: the module and its symbols.

mod debug;
mod inst;
mod syntax;
mod value;

use self::syntax::{Ir, W};
use super::writer::{
    Comment, Each, Name, Piece, Quoted, Writer, functions, in_batches, put, symbol,
};
use super::{Definition, Index, Link, take_bodies};
use crate::llvm::{
    Alias, Function, FunctionAttr, Global, Linking, Module, ParamAttr, Structor, TlsModel, Ty,
};
use crate::support::text::Text;

/// Text that `clang -x ir` compiles.
pub fn print_ir(module: &mut Module) -> Text {
    let (bodies, module) = (take_bodies(module), &*module);
    let index = Index::new(module, &bodies);
    let writer = || Writer::new(&index, Ir);
    let globals = in_batches(&module.globals, writer, global);
    let functions = functions(&index, bodies, writer, function);

    let mut tail = writer();
    module.aliases.iter().for_each(|it| alias(&mut tail, it));
    structors(&mut tail, "ctors", &module.constructors);
    structors(&mut tail, "dtors", &module.destructors);
    tbaa(&mut tail);

    let mut head = writer();
    header(&mut head);
    let debug = module.debug.as_ref().map(|info| debug::metadata(&index, info)).unwrap_or_default();
    Text::join([head.out.into(), globals, functions, tail.out.into(), debug])
}

fn header(w: &mut W) {
    let module = w.index.module;
    put!(w, "target datalayout = ", Quoted(&module.data_layout), "\n");
    put!(w, module.triple.as_ref().map(|triple| ("target triple = ", Quoted(triple), "\n")));
    put!(w, Each(module.inline_asm.iter().map(|text| ("module asm ", Quoted(text), "\n"))), "\n");
    for (id, definition) in w.index.structs_in_use() {
        put!(w, definition.comment.as_deref().map(|text| Comment("; ", text)));
        put!(w, &Ty::Struct(id), " = type ");
        match &definition.body {
            Some(body) => put!(w, body, "\n"),
            None => put!(w, "opaque\n"),
        }
    }
    put!(w, Each(w.index.comdats().into_iter().map(|name| ("$", Name(name), " = comdat any\n"))));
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
    put!(w, w.index.module.debug_node(&global.name).map(|node| (", !dbg ", node)), "\n");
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

fn alias(w: &mut W, alias: &Alias) {
    put!(w, symbol(&alias.name), " = ");
    linkage(w, &Link::new(&alias.linking, true), &alias.linking);
    let target = w.index.symbols.get(&*alias.target).copied();
    if let Some(Definition::Global(global)) = target {
        put!(w, global.thread_local);
    }
    put!(w, alias.linking.unnamed_addr.then_some("unnamed_addr "), "alias ");
    match target {
        Some(Definition::Function(function)) => put!(w, &*function.prototype),
        Some(Definition::Global(global)) => put!(w, &global.ty),
        None => put!(w, &Ty::I8),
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
        put!(w, debug::subprogram(w, &function.name).map(|node| (" !dbg ", node)), " {\n");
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

/// Metadata is numbered from 0: TBAA nodes, then tags, then debug info.
fn tbaa(w: &mut W) {
    let nodes = &w.index.module.tbaa;
    put!(w, (nodes.len() > 0).then_some("\n"));
    for (id, node) in nodes.iter() {
        put!(w, "!", id.index(), " = !{!", Quoted(&node.id));
        put!(w, Each(node.members.iter().map(|it| (", !", it.0.index(), ", i64 ", it.1))), "}\n");
    }
    for (number, tag) in w.index.tags.iter().enumerate() {
        put!(w, "!", nodes.len() + number, " = !{!", tag.base.index(), ", !", tag.access.index());
        put!(w, ", i64 ", tag.offset, "}\n");
    }
}
