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

use self::aliases::TbaaAliases;
pub use self::aliases::struct_aliases;
use self::attrs::{Convention, ParamAttrs};
use self::debug::Written;
use self::syntax::{Dialect, W};
use super::draft::{Draft, Gap};
use super::index::Index;
use super::link::Link;
use super::pages::{Around, Fillings};
use super::whole::Whole;
use super::writer::{Commas, NodeNumber, Quoted, Rest, put, symbol};
use crate::llvm::{
    Alias, Const, Function, Global, Linking, Module, Shape, SourceInfo, StructId, Structor, Ty,
};

pub fn add_function(index: &Index, it: &Function, source: &SourceInfo, draft: &mut Draft) {
    draft.write(index, Dialect::default(), (it.body.as_ref(), source), |w| function(w, it));
}

pub fn add_global(index: &Index, it: &Global, source: &SourceInfo, draft: &mut Draft) {
    draft.write(index, Dialect::default(), (None, source), |w| global(w, it));
}

/// The rest of a text that `mlir-translate --mlir-to-llvmir` accepts.
pub fn around(
    index: &Index,
    whole: &Whole,
    comments: impl FnOnce(&[StructId]) -> Vec<Option<String>>,
) -> Around {
    let module = whole.module;
    let unfolded = module.debug.as_ref().map(unfold::unfold);
    let debug = module.debug.as_ref().zip(unfolded.as_ref());
    let rest = Rest { index, syntax: || Dialect { debug, ..Dialect::default() } };
    let tail = rest.write(|w| footer(w, module));

    let structs = index.structs_in_use();
    let comments = comments(&structs);
    let mut head = rest.write_each(structs.len(), |w, at| {
        definitions::of_struct(w, structs[at], comments[at].as_deref());
    });
    let (tbaa, locations) = (TbaaAliases::new(whole), &module.locations.definitions);
    head.extend(rest.write(|w| definitions::of_tbaa(w, whole, &tbaa)));
    head.extend(rest.write_each(locations.len(), |w, at| {
        put!(w, locations[at].0, " =", Written(&locations[at].1), "\n");
    }));
    head.extend(debug.into_iter().flat_map(|it| debug::define(&rest, it)));
    head.extend(rest.write(|w| header(w, module)));
    head.extend(rest.write_each(whole.comdats.len(), |w, at| {
        put!(w, (at == 0).then(|| ("  llvm.comdat ", symbol(&module.comdat_table), " {\n")));
        put!(w, "    llvm.comdat_selector ", symbol(whole.comdats[at]), " any\n");
        put!(w, (at + 1 == whole.comdats.len()).then_some("  }\n"));
    }));

    let texts = whole.gaps.iter().map(|gap| match gap {
        Gap::Tag(tag) => tbaa.tags[whole.tag_number(*tag)].clone(),
        Gap::ComdatTable => module.comdat_table.clone(),
        Gap::Loop(_) | Gap::Block(..) => unreachable!("only LLVM IR numbers those"),
    });
    Around { head, tail, fillings: Fillings { texts: texts.collect(), first_node: 0 } }
}

fn header(w: &mut W, module: &Module) {
    put!(w, "module attributes {llvm.data_layout = ", Quoted(module.data_layout));
    if !module.inline_asm.is_empty() {
        put!(w, ", llvm.module_asm = [", Commas(module.inline_asm.iter().map(Quoted)), "]");
    }
    put!(w, module.triple.map(|it| (", llvm.target_triple = ", Quoted(it))), "} {\n");
}

fn footer(w: &mut W, module: &Module) {
    for (position, it) in module.aliases.iter().enumerate() {
        alias(w, it, &module.shapes[&it.target]);
        let location = module.locations.aliases.get(position).and_then(Option::as_deref);
        put!(w, location.map(Written), "\n");
    }
    structors(w, "ctors", &module.constructors);
    structors(w, "dtors", &module.destructors);
    debug::retain_records(w, &module.record_holder);
    put!(w, "}", module.locations.module.as_deref().map(Written), "\n");
}

fn linkage(w: &mut W, link: &Link) {
    put!(w, link.linkage.map(|it| (" ", it)), link.visibility.map(|it| (" ", it)));
}

fn comdat(w: &mut W, link: &Link) {
    put!(w, link.comdat.map(|name| (" comdat(@", Gap::ComdatTable, "::", symbol(name), ")")));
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
        put!(w, w.source.node.map(|it| ("dbg_exprs = [#di_global", NodeNumber(it), "], ")));
    });
    match built {
        Some(value) => {
            // The linker joins appending globals as arrays, so they must keep their type.
            let may_change = link.linkage != Some("appending");
            let regrouped = may_change.then(|| constant::regroup(w.index, value)).flatten();
            let value = regrouped.as_ref().unwrap_or(value);
            put!(w, " : ", &value.ty);
            initializer_region(w, value);
        }
        None => put!(w, " : ", &global.ty),
    }
    debug::symbol_location(w);
    put!(w, "\n");
}

fn initializer_region(w: &mut W, value: &Const) {
    put!(w, " {\n");
    w.with_constants(|w| put!(w, "    llvm.return ", value, " : ", &value.ty, "\n  }"));
}

fn alias(w: &mut W, alias: &Alias, target: &Shape) {
    let link = Link::new(&alias.linking, true);
    put!(w, "  llvm.mlir.alias", link.linkage.is_none().then_some(" external"));
    linkage(w, &link);
    put!(w, matches!(target, Shape::Global(_, Some(_))).then_some(" thread_local"));
    put!(w, alias.linking.unnamed_addr.then_some(" unnamed_addr"), " ", symbol(&alias.name));
    put!(w, alias.linking.dso_local.then_some(" {dso_local}"), " : ");
    match target {
        Shape::Function(prototype) => put!(w, &**prototype),
        Shape::Global(ty, _) => put!(w, ty),
    }
    let ty = Ty::Ptr(w.index.address_space(&alias.target));
    initializer_region(w, &Const { ty, ..Const::address(alias.target.clone()) });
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
        put!(w, w.source.params.get(position).and_then(Option::as_deref).map(Written));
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
    debug::symbol_location(w);
    put!(w, "\n");
}
