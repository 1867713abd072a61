//! The modules of a file. Each has its own symbols, but all share one table of types and one layout.

use crate::dialect::header::decides_layout;
use crate::ir::{Entry, Module, OpRef, TermId};
use crate::support::diag::{Code, Diagnostic, Result, Span};

pub const SPLIT: &str = "put `// -----` between the modules and pass `--split-input-file`";

/// One module, without those inside it.
#[derive(Default)]
pub struct Scope<'m> {
    pub attributes: Option<TermId>,
    pub items: Vec<OpRef<'m>>,
}

/// The first scope holds the items outside any module.
pub fn symbol_scopes<'m>(module: &'m Module) -> Vec<Scope<'m>> {
    let (mut scopes, mut open) = (vec![Scope::default()], Vec::new());
    for entry in &module.entries {
        match entry {
            Entry::ModuleStart(header) => {
                open.push(scopes.len());
                scopes.push(Scope { attributes: header.attributes, items: Vec::new() });
            }
            Entry::ModuleEnd { .. } => drop(open.pop()),
            Entry::Item(id) => {
                let scope = open.last().copied().unwrap_or(0);
                scopes[scope].items.extend(module.item(*id));
            }
            _ => {}
        }
    }
    scopes
}

/// The attributes that some module states and that are not those in force.
fn passed_over(module: &Module) -> impl Iterator<Item = (&str, Span)> {
    let own = module.attributes();
    let others = module.header_entries().filter(move |it| Some(it.2) != own.map(|own| own.1));
    let own: rustc_hash::FxHashMap<_, _> =
        own.into_iter().flat_map(|own| own.0.entries()).map(|(name, it)| (name, it.id)).collect();
    others
        .filter(move |(name, value, _)| own.get(name) != Some(&value.id) && *name != "sym_name")
        .map(|(name, _, span)| (name, span))
}

/// An attribute by which some module should have another layout than the file is given.
pub fn other_layout(module: &Module) -> Option<(&str, Span)> {
    passed_over(module).find(|(name, _)| decides_layout(name))
}

/// The items of a file that can become one LLVM module.
pub fn only_scope<'m>(module: &'m Module) -> Result<Vec<OpRef<'m>>> {
    let mut filled = symbol_scopes(module).into_iter().filter(|scope| !scope.items.is_empty());
    let items = filled.next().unwrap_or_default().items;
    let error = match (filled.next(), passed_over(module).next()) {
        (Some(other), _) => {
            let (op, why) = (other.items[0], "it is in a second module, and the output is one");
            let message = format!("cannot lower `{}`: {why}", op.name());
            Diagnostic::new(Code::Unsupported, op.span(), message)
        }
        (None, Some((name, span))) => {
            let message = format!(
                "cannot lower the file: this module has a `{name}` of its own, and the output is \
                 one module"
            );
            Diagnostic::new(Code::Unsupported, span, message)
        }
        (None, None) => return Ok(items),
    };
    Err(error.with_help(SPLIT))
}
