//! Checks constants against the symbols that they name, and after edits against their types again.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dialect::key;
use crate::ir::{Attr, Constant, Module, OpRef, Opcode, Type};
use crate::support::diag::{Code, Diagnostic, Span};
use crate::support::limits::MAX_NESTING;

/// What the parser noted of constants holds only for the text. For a module that has been changed,
/// this notes the constants that are used now, and repeats the parser's checks on them.
pub fn recheck(module: &mut Module) -> Vec<Diagnostic> {
    if !module.edited && !module.records_edited {
        return Vec::new();
    }
    let context = &module.context;
    let (mut symbols, mut linked, mut found) = (Vec::new(), Vec::new(), Vec::new());
    let mut type_depths: Vec<usize> = Vec::with_capacity(context.types.len());
    for (ty, _) in context.types.iter() {
        // A named record is one node however it is reached, so chains of them do not nest.
        let is_named = context.types.as_record(ty).is_some_and(|id| context[id].name.is_some());
        let parts = if is_named { <_>::default() } else { context.types.parts(ty) };
        // A nameless record whose body has been changed may have members that are newer than itself.
        let below = parts.iter().map(|it| type_depths.get(it.index()).map_or(1, |depth| depth + 1));
        type_depths.push(below.max().unwrap_or(0));
    }
    let mut too_deep = type_depths.iter().any(|it| *it > MAX_NESTING).then(Span::default);
    let mut depths = FxHashMap::default();
    for (attr, span) in module.used_attrs() {
        let depth: usize = attr.parts().map(|it| depths[&it.id] + 1).max().unwrap_or(0);
        depths.insert(attr.id, depth);
        too_deep = too_deep.or((depth > MAX_NESTING).then_some(span));
        let Attr::Constant(value, ty) = attr.get() else { continue };
        symbols.extend(value.symbol().map(|name| (name, span)));
        linked.extend(value.is_linked().then_some((attr.id, span)));
        let problem = context.allow_parts(value, *ty).err();
        found.extend(problem.map(|why| Diagnostic::new(Code::InvalidConstant, span, why)));
    }
    found.extend(too_deep.map(|span| Diagnostic::too_deep(span, "types and attributes")));
    (module.symbols_in_constants, module.linked_constants) = (symbols, linked);
    found
}

/// Constants are shared by the whole file, so a name that several of its modules define is left to
/// lowering, which knows the module.
pub fn check<'m>(
    module: &'m Module,
    only_definition: impl Fn(&str) -> Option<OpRef<'m>>,
) -> Vec<Diagnostic> {
    let context = &module.context;
    let mut labels: FxHashMap<&str, FxHashSet<&str>> = FxHashMap::default();
    let problems = module.linked_constants.iter().filter_map(|&(id, span)| {
        let (constant, _) = context.attr(id).constant()?;
        let name = &context[constant.symbol()?];
        let op = only_definition(name).filter(|it| it.is_known() && !it.data.reported)?;
        let shown = name.escape_debug();
        let (code, message) = match constant {
            Constant::Address { indices, .. } if !selects_a_part(op, indices) => (
                Code::InvalidConstant,
                format!("the indices {indices:?} select no part of `@{shown}`"),
            ),
            labelled @ (Constant::Label { .. } | Constant::LabelDifference { .. }) => {
                let own = labels.entry(name).or_insert_with(|| {
                    op.walk()
                        .filter(|it| it.is(Opcode::Label))
                        .filter_map(|it| it.get(key::LABEL))
                        .collect()
                });
                let label =
                    labelled.labels().map(|it| &context[it]).find(|it| !own.contains(it))?;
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
        match symbol.context.selected(ty, index, depth == 0) {
            Some(part) => ty = part,
            None => return false,
        }
    }
    true
}
