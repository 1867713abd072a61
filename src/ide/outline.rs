//! The structure of a document: what it defines, and what can be folded away.

use super::part::{Part, extent};
use crate::dialect::key;
use crate::ir::{Entry, OpRef, Opcode};
use crate::support::diag::Span;

/// Something that a document defines at its top level.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol {
    /// With its sigil.
    pub name: String,
    /// What it is.
    pub kind: SymbolKind,
    /// All of its definition.
    pub span: Span,
    /// The part of that which names it.
    pub name_span: Span,
}

/// What a [`Symbol`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SymbolKind {
    /// The alias of a record.
    Record,
    /// A function.
    Function,
    /// A global.
    Global,
}

impl Part {
    pub fn symbols(&self) -> Vec<Symbol> {
        let (module, context) = (self.module(), &self.module().context);
        let symbol = |entry: &Entry| match *entry {
            Entry::Alias { name, value, span } => {
                context.types.as_record(context.meaning(value).ty()?)?;
                let name_span = Span::new(0, context[name].len()).shifted(span.start);
                Some(Symbol {
                    name: context[name].into(),
                    kind: SymbolKind::Record,
                    span,
                    name_span,
                })
            }
            Entry::Item(id) => {
                let item = module.item(id)?;
                let kind = if item.signature().is_some() || item.name() == Opcode::Func.name() {
                    SymbolKind::Function
                } else {
                    SymbolKind::Global
                };
                let name = format!("@{}", item.symbol_name()?.escape_debug());
                Some(Symbol {
                    name,
                    kind,
                    span: extent(item),
                    name_span: item.span_of(key::SYM_NAME),
                })
            }
            _ => None,
        };
        module.entries.iter().filter_map(symbol).collect()
    }

    pub fn folds(&self) -> Vec<Span> {
        let regions = self.module().items().flat_map(OpRef::walk).flat_map(OpRef::regions);
        let mut all: Vec<_> = regions.map(|it| it.data.span).filter(|it| !it.is_empty()).collect();
        let (mut open, mut aliases) = (Vec::new(), None::<Span>);
        for entry in &self.module().entries {
            let alias = match entry {
                Entry::Alias { span, .. } | Entry::LocationLines(span) => Some(*span),
                Entry::LocationAlias { name, location } => {
                    Some(Span { end: location.end, ..*name })
                }
                _ => None,
            };
            match (entry, alias) {
                (_, Some(span)) => aliases.get_or_insert(span).end = span.end,
                (Entry::ModuleStart(header), _) => open.push(header.span),
                (Entry::ModuleEnd { span, .. }, _) => {
                    all.extend(open.pop().map(|it| Span { end: span.end, ..it }))
                }
                _ => {}
            }
            all.extend(aliases.take_if(|_| alias.is_none()));
        }
        all.extend(aliases);
        all.sort_unstable();
        all
    }
}
