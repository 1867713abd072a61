//! Prints the model in MLIR's LLVM dialect: the module and its symbols.

mod aliases;
mod attrs;
mod constant;
mod debug;
mod definitions;
mod inst;
mod syntax;
mod types;
mod unfold;

use self::aliases::Aliases;
use self::attrs::{Convention, ParamAttrs};
use self::syntax::{Dialect, W};
use super::writer::{Commas, Each, Quoted, Writer, functions, in_batches, put, symbol};
use super::{Definition, Index, Link, take_bodies};
use crate::llvm::{Alias, Const, Function, Global, Linking, Module, Structor, Ty};
use crate::support::text::Text;

/// Text that `mlir-translate --mlir-to-llvmir` accepts.
pub fn print_dialect(module: &mut Module) -> Text {
    let (bodies, module) = (take_bodies(module), &*module);
    let index = Index::new(module, &bodies);
    let aliases = Aliases::new(&index);
    let writer = || {
        let (prologue, constants) = Default::default();
        Writer::new(&index, Dialect { aliases: &aliases, prologue, constants, next_constant: 0 })
    };
    let globals = in_batches(&module.globals, writer, global);
    let functions = functions(&index, bodies, writer, function);

    let mut tail = writer();
    module.aliases.iter().for_each(|it| alias(&mut tail, it));
    structors(&mut tail, "ctors", &module.constructors);
    structors(&mut tail, "dtors", &module.destructors);
    module.debug.iter().for_each(|info| debug::retain_records(&mut tail, info));
    let location = module.locations.as_ref().and_then(|it| it.module.as_deref());
    put!(&mut tail, "}", location.map(|text| (" ", text)), "\n");

    let mut head = writer();
    definitions::define(&mut head);
    header(&mut head);
    Text::join([head.out.into(), globals, functions, tail.out.into()])
}

fn header(w: &mut W) {
    let module = w.index.module;
    put!(w, "module attributes {llvm.data_layout = ", Quoted(&module.data_layout));
    if !module.inline_asm.is_empty() {
        put!(w, ", llvm.module_asm = [", Commas(module.inline_asm.iter().map(Quoted)), "]");
    }
    put!(w, module.triple.as_ref().map(|it| (", llvm.target_triple = ", Quoted(it))), "} {\n");
    let comdats = w.index.comdats();
    if !comdats.is_empty() {
        put!(w, "  llvm.comdat ", symbol(&w.syntax.aliases.comdats), " {\n");
        put!(w, Each(comdats.iter().map(|it| ("    llvm.comdat_selector ", symbol(it), " any\n"))));
        put!(w, "  }\n");
    }
}

fn linkage(w: &mut W, link: &Link) {
    put!(w, link.linkage.map(|it| (" ", it)), link.visibility.map(|it| (" ", it)));
}

fn comdat(w: &mut W, link: &Link) {
    let table = &w.syntax.aliases.comdats;
    put!(w, link.comdat.map(|name| (" comdat(", symbol(table), "::", symbol(name), ")")));
}

/// Entries of a dictionary: the alignment, section and `dso_local`.
fn placement(w: &mut W, linking: &Linking) {
    put!(w, linking.align.map(|align| ("alignment = ", align, " : i64, ")));
    put!(w, linking.dso_local.then_some("dso_local, "));
    put!(w, linking.section.as_ref().map(|name| ("section = ", Quoted(name), ", ")));
}

/// The dialect has no TLS models. Its one, general dynamic, is right wherever another is.
fn global(w: &mut W, global: &Global) {
    let link = Link::of_global(global);
    put!(w, "  llvm.mlir.global", link.linkage.is_none().then_some(" external"));
    linkage(w, &link);
    put!(w, global.thread_local.map(|_| " thread_local"));
    put!(w, global.linking.unnamed_addr.then_some(" unnamed_addr"));
    put!(w, global.constant.then_some(" constant"), " ", symbol(&global.name), "(");
    let initializer = global.initializer.as_ref();
    let (attribute, built) = match initializer {
        // MLIR's check that a common symbol is zero does not know `#llvm.zero`.
        _ if link.linkage == Some("common") => (None, initializer),
        Some(value) if constant::is_attribute(value) => (initializer, None),
        _ => (None, initializer),
    };
    put!(w, attribute.map(constant::Attribute), ")");
    comdat(w, &link);
    w.dictionary(" {", |w| {
        let space = global.address_space;
        put!(w, (space != 0).then_some(("addr_space = ", space, " : i32, ")));
        placement(w, &global.linking);
        put!(w, w.index.module.debug_node(&global.name).map(|it| ("dbg_exprs = [", it, "], ")));
    });
    match built {
        Some(value) => {
            let regrouped = constant::regroup(w.index.module, value);
            let value = regrouped.as_ref().unwrap_or(value);
            put!(w, " : ", &value.ty);
            initializer_region(w, value);
        }
        None => put!(w, " : ", &global.ty),
    }
    debug::symbol_location(w, &global.name);
    put!(w, "\n");
}

fn initializer_region(w: &mut W, value: &Const) {
    put!(w, " {\n");
    w.with_constants(|w| put!(w, "    llvm.return ", value, " : ", &value.ty, "\n  }"));
}

fn alias(w: &mut W, alias: &Alias) {
    let link = Link::new(&alias.linking, true);
    let target = w.index.symbols.get(&*alias.target).copied();
    put!(w, "  llvm.mlir.alias", link.linkage.is_none().then_some(" external"));
    linkage(w, &link);
    if let Some(Definition::Global(global)) = target {
        put!(w, global.thread_local.map(|_| " thread_local"));
    }
    put!(w, alias.linking.unnamed_addr.then_some(" unnamed_addr"), " ", symbol(&alias.name));
    put!(w, alias.linking.dso_local.then_some(" {dso_local}"), " : ");
    match target {
        Some(Definition::Function(function)) => put!(w, &*function.prototype),
        Some(Definition::Global(global)) => put!(w, &global.ty),
        None => put!(w, &Ty::I8),
    }
    let ty = Ty::Ptr(w.index.address_space(&alias.target));
    initializer_region(w, &Const { ty, ..Const::address(alias.target.clone()) });
    debug::symbol_location(w, &alias.name);
    put!(w, "\n");
}

fn structors(w: &mut W, kind: &str, list: &[Structor]) {
    if list.is_empty() {
        return;
    }
    put!(w, "  llvm.mlir.global_", kind, " ", kind, " = [");
    put!(w, Commas(list.iter().map(|entry| symbol(&entry.function))), "], priorities = [");
    put!(w, Commas(list.iter().map(|entry| (entry.priority as i32, " : i32"))), "], data = [");
    w.commas(list, |w, entry| match &entry.key {
        Some(key) => put!(w, symbol(key)),
        None => put!(w, "#llvm.zero"),
    });
    put!(w, "]\n");
}

fn function(w: &mut W, function: &Function) {
    let (link, prototype) = (Link::of_function(function), &*function.prototype);
    put!(w, "  llvm.func");
    linkage(w, &link);
    put!(w, function.linking.unnamed_addr.then_some(" unnamed_addr"));
    put!(w, prototype.convention.map(Convention), " ", symbol(&function.name), "(");
    let args = w.body.params();
    w.commas(prototype.params.iter().enumerate(), |w, (position, param)| {
        put!(w, args.get(position).map(|arg| (*arg, ": ")), &param.ty, ParamAttrs(&param.attrs));
        debug::param_location(w, &function.name, position);
    });
    put!(w, prototype.ellipsis(), ")");
    put!(w, (prototype.result.ty != Ty::Void).then_some((" -> ", &prototype.result)));
    comdat(w, &link);
    w.dictionary(" attributes {", |w| {
        placement(w, &function.linking);
        attrs::of_function(w, &function.attrs);
        let personality = function.personality.as_ref().filter(|_| function.body.is_some());
        put!(w, personality.map(|name| ("personality = ", symbol(name), ", ")));
    });
    if function.body.is_some() {
        put!(w, " {\n");
        w.with_constants(inst::blocks);
        put!(w, "  }");
    }
    debug::symbol_location(w, &function.name);
    put!(w, "\n");
}
