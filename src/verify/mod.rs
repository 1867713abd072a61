//! Checks a module. It walks the IR and consults the op table, with no case for any one op.

mod item;

use rayon::prelude::*;

use crate::check::{Checker, note_origins};
use crate::diag::{Code, Diagnostic, Diagnostics};
use crate::emit::tbaa;
use crate::ir::{Entry, Module, OpRef, Symbols};
use crate::layout::{Layouts, Target, TargetOptions};

/// A module that has passed every check, with the layout of its types. Lowering and the queries
/// take nothing else.
#[derive(Debug)]
pub struct Verified<'s> {
    pub(crate) module: Module<'s>,
    pub(crate) target: Target,
    pub(crate) layouts: Layouts,
    pub(crate) warnings: Diagnostics,
}

impl<'s> Verified<'s> {
    /// The module, for printing or for walking its ops.
    pub fn module(&self) -> &Module<'s> {
        &self.module
    }

    /// What was accepted without being checked.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }
}

/// Module attributes that lowering honours or that have no bearing on it.
const MODULE_ATTRIBUTES: &[&str] = &[
    "cir.lang",
    "cir.sob",
    "cir.triple",
    "cir.module_asm",
    "cir.opt_info",
    "cir.type_size_info",
    "cir.uwtable",
    "cir.frame_pointer",
    "cir.record_layouts",
    "cir.global_ctors",
    "cir.global_dtors",
    "cir.global_annotations",
    "cir.lowering_lang_options",
    "cir.lowering_options",
    "cir.size_type_width",
    "cir.int_type_width",
    "cir.default_tls_model",
    "cir.sdk_version",
    "cir.ptr_spec",
    "dlti.dl_spec",
    "llvm.data_layout",
    "llvm.target_triple",
    "llvm.ident",
    "sym_name",
    "sym_visibility",
];

/// Whatever the parser managed to read is checked too, so that one run finds every mistake.
pub fn verify<'s>(
    module: Module<'s>,
    options: &TargetOptions,
) -> Result<Verified<'s>, Diagnostics> {
    let target = Target::resolve(&module, options);
    verify_for(module, target)
}

pub fn verify_for(
    mut module: Module<'_>,
    target: Result<Target, Diagnostic>,
) -> Result<Verified<'_>, Diagnostics> {
    let mut found = std::mem::take(&mut module.diagnostics);
    let target = target.unwrap_or_else(|error| {
        found.push(error);
        Target::resolve(&Module::default(), &TargetOptions::default()).expect("the default target")
    });
    let (layouts, problems) = Layouts::compute(&module, &target);
    found.extend(problems);
    found.extend(unknown_module_attributes(&module).map(|(name, span)| {
        Diagnostic::new(
            Code::Unchecked,
            span,
            format!("unknown attribute `{name}` is kept but not checked"),
        )
    }));
    found.extend(tbaa::malformed_annotations(&module));
    check_items(&module, &layouts, &mut found);

    let warnings: Diagnostics = note_origins(&module, module.items(), found).into_iter().collect();
    if warnings.has_errors() {
        Err(warnings)
    } else {
        Ok(Verified { module, target, layouts, warnings })
    }
}

pub fn unknown_module_attributes<'m>(
    module: &'m Module<'_>,
) -> impl Iterator<Item = (&'m str, crate::diag::Span)> {
    let context = &module.context;
    let entries = module.headers().filter_map(|header| header.attributes).flat_map(move |term| {
        context.meaning(term).entries().map(move |(name, _)| (name, context[term].span))
    });
    entries.filter(|(name, _)| !MODULE_ATTRIBUTES.contains(name) && !name.starts_with("circlet."))
}

/// The items of each module of the file, since each has its own symbols. The first list holds
/// those outside any module.
pub fn symbol_scopes<'m>(module: &'m Module<'_>) -> Vec<Vec<OpRef<'m>>> {
    let (mut scopes, mut open) = (vec![Vec::new()], Vec::new());
    for entry in &module.entries {
        match entry {
            Entry::ModuleStart(_) => {
                open.push(scopes.len());
                scopes.push(Vec::new());
            }
            Entry::ModuleEnd { .. } => drop(open.pop()),
            Entry::Item(body) => {
                let scope = open.last().copied().unwrap_or(0);
                scopes[scope].push(OpRef::new(&module.context, body, body.root()));
            }
            _ => {}
        }
    }
    scopes
}

fn check_items(module: &Module<'_>, layouts: &Layouts, found: &mut Vec<Diagnostic>) {
    let checker = |symbols| Checker {
        module,
        context: &module.context,
        layouts,
        symbols,
        parents: Vec::new(),
        signature: None,
    };
    let scopes = symbol_scopes(module);
    let tables: Vec<_> = scopes.iter().map(|items| symbol_table(items, found)).collect();
    for (items, symbols) in scopes.iter().zip(&tables) {
        let check = |item: &OpRef<'_>| item::check(checker(symbols), *item);
        found.par_extend(
            items
                .par_chunks(16)
                .with_max_len(4)
                .flat_map_iter(|items| items.iter().flat_map(check)),
        );
    }

    // Constants are shared by the whole file, so any of its modules may define what they name.
    let everywhere: Symbols<'_> = match &tables[..] {
        _ if module.symbols_in_constants.is_empty() => return,
        _ => tables.iter().flatten().map(|(name, op)| (*name, *op)).collect(),
    };
    let checker = checker(&everywhere);
    for (name, span) in &module.symbols_in_constants {
        found.extend(checker.lookup(&module.context[*name], *span, "function or global").err());
    }
}

fn symbol_table<'m>(items: &[OpRef<'m>], found: &mut Vec<Diagnostic>) -> Symbols<'m> {
    let mut symbols = Symbols::default();
    symbols.reserve(items.len());
    for &item in items {
        let Some(name) = item.symbol_name() else { continue };
        if name.contains('\0') {
            let message = "a symbol's name cannot hold a NUL character";
            found.push(Diagnostic::new(
                Code::InvalidAttribute,
                item.attr_span("sym_name"),
                message,
            ));
        }
        let first = *symbols.entry(name).or_insert(item);
        if !std::ptr::eq(first.body, item.body) {
            let message = format!("redefinition of symbol named '{}'", name.escape_debug());
            let error = Diagnostic::new(Code::Redefinition, item.attr_span("sym_name"), message)
                .here("defined again here")
                .label(first.attr_span("sym_name"), "first defined here");
            found.push(error);
        }
    }
    // An unknown op in custom form may well define the first symbol that it names.
    for &item in items.iter().filter(|item| !item.is_known()) {
        let mut terms = item.fields().iter().filter_map(|field| field.term);
        if let Some(name) = terms.find_map(|term| item.context.meaning(term).symbol()) {
            symbols.entry(&item.context[name]).or_insert(item);
        }
    }
    symbols
}
