//! Gathers the printed batches into one module.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::batch::{Batch, Printed, Workshop};
use super::callees::Hindsight;
use super::debug::Unit;
use super::{Definitions, Env, unsupported};
use crate::llvm::{Emit, Function, Linking, Module, Page, Structor};
use crate::support::diag::{Diagnostic, Diagnostics};
use crate::support::parallel::in_order;

/// Prints every batch, and completes `module`. Gives the pages of the globals, then those of the
/// functions. An error in the module's header is reported along with those of its items.
pub fn print_all<'m>(
    workshop: &Workshop<'m>,
    batches: &[Batch<'m>],
    module: &mut Module<'m>,
    header_error: Option<Diagnostic>,
) -> Result<Vec<Page>, Diagnostics> {
    let env = &workshop.lowering.env;
    let mut unit = workshop.describer.as_ref().map(Unit::new);
    let mut all: Vec<Printed<'m, Page>> = Vec::with_capacity(batches.len() + 1);
    let (mut definitions, mut errors) = (Definitions::default(), Vec::from_iter(header_error));
    let print = |batch: &Batch<'m>| workshop.print(*batch, None);
    in_order(batches, print, |mut printed| {
        let (section, leftovers) = (&mut printed.functions, &mut printed.leftovers);
        if let Some(unit) = &mut unit {
            section.text.nodes = unit.add(std::mem::take(&mut section.nodes));
        }
        errors.append(&mut leftovers.errors);
        definitions.append(std::mem::take(&mut leftovers.definitions));
        module.shapes.extend(std::mem::take(&mut leftovers.shapes));
        all.push(printed);
    });
    if !errors.is_empty() {
        return Err(errors.into_iter().collect());
    }

    definitions.keep_needed(|name| !env.symbols.contains_key(name));
    module.aliases = definitions.aliases;
    add_structors(&mut module.constructors, definitions.constructors);
    add_structors(&mut module.destructors, definitions.destructors);
    check_structors(workshop, module)?;
    let calls = all.iter().map(|it| &it.leftovers.calls);
    let hindsight = Hindsight::new(module, &definitions.needed, calls);
    correct(workshop, batches, &mut all, &hindsight);

    let declare = |(name, prototype)| Function::declaration(name, Linking::default(), prototype);
    let functions = definitions.needed.into_iter().map(declare).collect();
    let needed =
        Definitions { functions, globals: definitions.needed_globals, ..Default::default() };
    let mut last = workshop.print_needed(needed, &hindsight);
    module.shapes.extend(std::mem::take(&mut last.leftovers.shapes));
    all.push(last);
    module.comdat_table = unused_symbol("__llvm_global_comdat", env, module);
    module.record_holder = unused_symbol("__circlet_records", env, module);

    let (mut globals, functions): (Vec<_>, Vec<_>) =
        all.into_iter().map(|it| (it.globals, it.functions)).unzip();
    if let Some(mut unit) = unit {
        globals.iter_mut().for_each(|it| it.text.nodes = unit.add(std::mem::take(&mut it.nodes)));
        module.debug = Some(unit.finish());
    }
    if let Some(carrier) = &workshop.carrier {
        let mentions =
            [&globals, &functions].map(|all| all.iter().map(|it| &it.mentions).collect());
        module.locations = carrier.finish(&module.aliases, mentions);
    }
    Ok(globals.into_iter().chain(functions).map(|it| it.text).collect())
}

/// Prints again each batch whose functions were printed on a wrong assumption.
fn correct<'m>(
    workshop: &Workshop<'m>,
    batches: &[Batch<'m>],
    all: &mut [Printed<'m, Page>],
    hindsight: &Hindsight,
) {
    let is_wrong = |(batch, printed): &(&Batch<'m>, &mut Printed<'m, Page>)| {
        let items = if let Batch::Items(items) = batch { *items } else { &[] };
        hindsight.corrects(items, &printed.leftovers.calls)
    };
    let wrong: Vec<_> = batches.iter().zip(all).filter(is_wrong).collect();
    wrong.into_par_iter().for_each(|(batch, printed)| {
        let mut page = workshop.print(*batch, Some(hindsight)).functions.text;
        // Its debug nodes are the same as before.
        page.nodes = std::mem::take(&mut printed.functions.text.nodes);
        printed.functions.text = page;
    });
}

/// A function that the module lists also says so itself.
fn add_structors(listed: &mut Vec<Structor>, own: Vec<Structor>) {
    let names: FxHashSet<_> = listed.iter().map(|it| it.function.clone()).collect();
    listed.extend(own.into_iter().filter(|it| !names.contains(&it.function)));
}

fn check_structors(workshop: &Workshop<'_>, module: &Module<'_>) -> Result<(), Diagnostic> {
    let symbols = &workshop.lowering.env.symbols;
    let lists =
        [("llvm.global_ctors", &module.constructors), ("llvm.global_dtors", &module.destructors)];
    for (table, list) in lists.into_iter().filter(|it| !it.1.is_empty()) {
        if let Some(&own) = symbols.get(table) {
            return Err(unsupported(own, "the module's other items need a table of this name"));
        }
        let mut listed = list.iter().filter_map(|it| symbols.get(&*it.function).copied());
        if workshop.emit == Emit::Dialect
            && let Some(function) = listed.find(|it| it.region("body").is_empty())
        {
            let why = "the LLVM dialect runs only a function with a body before or after `main`";
            return Err(unsupported(function, why).with_help("pass `--emit llvm-ir`"));
        }
    }
    Ok(())
}

fn unused_symbol(stem: &str, env: &Env<'_>, module: &Module<'_>) -> String {
    let is_alias = |name: &str| module.aliases.iter().any(|alias| *alias.name == *name);
    let mut name = stem.to_owned();
    while env.symbols.contains_key(&*name) || module.shapes.contains_key(&*name) || is_alias(&name)
    {
        name.push('_');
    }
    name
}
