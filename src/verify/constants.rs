//! Checks the constants that name a part of a global, a label or a method against that symbol.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dialect::key;
use crate::ir::Opcode;
use crate::ir::{Constant, Module, OpRef, Symbols, Type};
use crate::lower::constant::selected;
use crate::support::diag::{Code, Diagnostic};

/// Constants are shared by the whole file, so a name that several of its modules define is left to
/// lowering, which knows the module.
pub fn check(module: &Module, tables: &[Symbols<'_>]) -> Vec<Diagnostic> {
    if module.linked_constants.is_empty() {
        return Vec::new();
    }
    let context = &module.context;
    let mut definitions: FxHashMap<&str, Option<OpRef<'_>>> = FxHashMap::default();
    for (name, op) in tables.iter().flatten() {
        definitions.entry(name).and_modify(|only| *only = None).or_insert(Some(*op));
    }
    let mut labels: FxHashMap<&str, FxHashSet<&str>> = FxHashMap::default();
    let problems = module.linked_constants.iter().filter_map(|&(id, span)| {
        let (constant, _) = context.attr(id).constant()?;
        let (Constant::Address { symbol, .. }
        | Constant::Label { function: symbol, .. }
        | Constant::Method(Some(symbol))) = constant
        else {
            return None;
        };
        let name = &context[*symbol];
        let op = definitions.get(name)?.filter(|it| it.is_known() && !it.data.reported)?;
        let shown = name.escape_debug();
        let (code, message) = match constant {
            Constant::Address { indices, .. } if !selects_a_part(op, indices) => (
                Code::InvalidConstant,
                format!("the indices {indices:?} select no part of `@{shown}`"),
            ),
            Constant::Label { label, .. } => {
                let own = labels.entry(name).or_insert_with(|| {
                    op.walk()
                        .filter(|it| it.is(Opcode::Label))
                        .filter_map(|it| it.get(key::LABEL))
                        .collect()
                });
                let label = Some(&context[*label]).filter(|it| !own.contains(it))?;
                (
                    Code::UndefinedLabel,
                    format!("`@{shown}` has no label \"{}\"", label.escape_debug()),
                )
            }
            Constant::Method(_) if !op.is(Opcode::Func) => {
                (Code::UndefinedSymbol, format!("expected a method, found the global `@{shown}`"))
            }
            _ => return None,
        };
        Some(Diagnostic::new(code, span, message).label(op.span_of(key::SYM_NAME), "defined here"))
    });
    problems.collect()
}

fn selects_a_part(symbol: OpRef<'_>, indices: &[i64]) -> bool {
    let Some(mut ty) = symbol.global_type() else { return symbol.is(Opcode::Global) };
    for (depth, &index) in indices.iter().enumerate() {
        if matches!(symbol.context[ty], Type::Unknown(_) | Type::Undetermined) {
            return true;
        }
        match selected(symbol.context, ty, index, depth == 0) {
            Some(part) => ty = part,
            None => return false,
        }
    }
    true
}
