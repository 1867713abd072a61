//! Checks a module. It walks the IR and consults the op table, with no case for any one op.

mod built;
mod constants;
mod item;
mod member_names;
mod origin;
mod scopes;
mod sizes;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub use self::origin::note_origins;
pub use self::scopes::{only_scope, symbol_scopes};
use crate::dialect::header::{check_header, unknown_in_headers};
use crate::dialect::rows::initialiser::note_lazy_globals;
use crate::dialect::{Checker, Unknowns, key, tbaa};
use crate::ir::{Module, OpRef, Symbols};
use crate::support::diag::{Code, Diagnostic, Diagnostics};
use crate::target::{Layouts, Target, TargetOptions};

/// A module that has passed every check, with the layout of its types. Lowering and the queries
/// take nothing else.
#[derive(Clone, Debug)]
pub struct Verified {
    pub(crate) module: Module,
    pub(crate) target: Target,
    pub(crate) layouts: Layouts,
    pub(crate) unknowns: Unknowns,
    pub(crate) warnings: Diagnostics,
}

impl Verified {
    /// The module, for printing or for walking its ops.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// Gives the module back for editing. [`verify`](crate::verify) then checks it again.
    pub fn into_module(self) -> Module {
        self.module
    }

    /// What was accepted without being checked.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }

    /// Fails if the file has modules for different targets. Sizes and offsets are worked out for
    /// one target, so those of the other modules would be wrong.
    pub fn require_one_target(&self) -> Result<(), Diagnostics> {
        let Some((name, span)) = scopes::other_layout(&self.module) else { return Ok(()) };
        let message =
            format!("the file's modules differ in `{name}`, and a report is for one target");
        Err(Diagnostic::new(Code::Unsupported, span, message).with_help(scopes::SPLIT).into())
    }
}

/// Whatever the parser managed to read is checked too, so that one run finds every mistake.
pub fn verify(module: Module, options: &TargetOptions) -> Result<Verified, Diagnostics> {
    let target = Target::resolve(&module, options);
    verify_for(module, target)
}

/// For an editor, which has questions about a module with errors too. They are among its warnings.
pub fn verify_regardless(module: Module, options: &TargetOptions) -> Verified {
    let target = Target::resolve(&module, options);
    examine(module, target)
}

pub fn verify_for(
    module: Module,
    target: Result<Target, Diagnostic>,
) -> Result<Verified, Diagnostics> {
    let examined = examine(module, target);
    if examined.warnings.has_errors() { Err(examined.warnings) } else { Ok(examined) }
}

fn examine(mut module: Module, target: Result<Target, Diagnostic>) -> Verified {
    let mut found = std::mem::take(&mut module.diagnostics);
    found.extend(constants::recheck(&mut module));
    note_lazy_globals(&mut module);
    let target = target.unwrap_or_else(|error| {
        found.push(error);
        Target::resolve(&Module::default(), &TargetOptions::default()).expect("the default target")
    });
    let scopes = symbol_scopes(&module);
    let mut clashes = Vec::new();
    let (((layouts, problems), unknowns), tables) = rayon::join(
        || (Layouts::compute(&module, &target), Unknowns::find(&module.context)),
        || scopes.iter().map(|it| symbol_table(&it.items, &mut clashes)).collect::<Vec<_>>(),
    );
    found.extend(problems);
    found.extend(unknown_in_headers(&module, &unknowns).filter_map(|it| item::unchecked(it, "")));
    let mixed = scopes::other_layout(&module);
    found.extend(mixed.iter().map(|(name, span)| {
        let message = format!("this module's `{name}` is kept but not used to check it");
        Diagnostic::new(Code::Unchecked, *span, message).with_help(scopes::SPLIT)
    }));
    found.extend(tbaa::malformed_annotations(&module));
    found.extend(clashes);
    check_items(&module, &layouts, &unknowns, (&scopes, &tables), &mut found);

    let warnings: Diagnostics = note_origins(&module, module.items(), found).into_iter().collect();
    Verified { module, target, layouts, unknowns, warnings }
}

fn check_items<'m>(
    module: &'m Module,
    layouts: &'m Layouts,
    unknowns: &'m Unknowns,
    (scopes, tables): (&[scopes::Scope<'m>], &'m [Symbols<'m>]),
    found: &mut Vec<Diagnostic>,
) {
    let checker = |symbols| Checker {
        module,
        context: &module.context,
        layouts,
        symbols,
        parents: Vec::new(),
        signature: None,
    };
    for (scopes::Scope { attributes, items }, symbols) in scopes.iter().zip(tables) {
        if let Some(term) = *attributes
            && module.unread_symbols.is_empty()
            && let Err(message) = check_header(module.context.meaning(term), symbols)
        {
            found.push(Diagnostic::new(Code::InvalidAttribute, module.context[term].span, message));
        }
        let check = |items| {
            let mut accesses = Vec::new();
            let each = |item| item::check(checker(symbols), unknowns, item, &mut accesses);
            (<[_]>::iter(items).copied().flat_map(each).collect::<Vec<_>>(), accesses)
        };
        let (own, accesses): (Vec<_>, Vec<_>) =
            items.par_chunks(16).with_max_len(4).map(check).unzip();
        found.extend(own.into_iter().flatten());
        found.extend(member_names::check(accesses.iter().flatten().copied()));
    }

    // Constants are shared by the whole file, so any of its modules may define what they name.
    let (mut merged, mut ambiguous) = (Symbols::default(), FxHashSet::default());
    let everywhere = match tables.iter().filter(|it| !it.is_empty()).collect::<Vec<_>>()[..] {
        [only] => only,
        _ => {
            let all = tables.iter().flatten();
            ambiguous.extend(all.filter_map(|(name, op)| merged.insert(name, *op).map(|_| *name)));
            &merged
        }
    };
    let only_definition =
        |name: &str| everywhere.get(name).copied().filter(|_| !ambiguous.contains(name));
    found.extend(constants::check(module, only_definition));
    let checker = Checker { symbols: everywhere, ..checker(&tables[0]) };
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
                item.span_of(key::SYM_NAME),
                message,
            ));
        }
        let first = *symbols.entry(name).or_insert(item);
        if !std::ptr::eq(first.body, item.body) {
            let message = format!("redefinition of symbol named '{}'", name.escape_debug());
            let error = Diagnostic::new(Code::Redefinition, item.span_of(key::SYM_NAME), message)
                .here("defined again here")
                .label(first.span_of(key::SYM_NAME), "first defined here");
            found.push(error);
        }
    }
    // An unknown op defines its `sym_name`, and in custom form may well define its first symbol.
    for &item in items.iter().filter(|item| !item.is_known()) {
        let mut terms = item.fields().iter().filter_map(|field| field.term);
        let defined = |term| match item.context.meaning(term) {
            named if named.symbol().is_some() => named.symbol_name(),
            dictionary => dictionary.entry("sym_name")?.string(),
        };
        if let Some(name) = terms.find_map(defined) {
            symbols.entry(name).or_insert(item);
        }
    }
    symbols
}
