//! Shares out a file's entries among threads.

use crate::ir::{Entry, Module, ModuleHeader};
use crate::support::diag::Span;

/// Entries that one thread prints.
pub struct Run<'m> {
    pub entries: &'m [Entry],
    /// The position of the first of them.
    pub first: usize,
    /// The modules open at its start.
    pub open: Vec<&'m ModuleHeader>,
    /// It prints the comments that start in here.
    pub span: Span,
}

/// An item that was built has no text, and so starts at 0.
pub fn start_of(module: &Module, entry: &Entry) -> u32 {
    match entry {
        Entry::Alias { span, .. }
        | Entry::ModuleEnd { span, .. }
        | Entry::LocationLines(span)
        | Entry::FileMetadata(span) => span.start,
        Entry::LocationAlias { name, .. } => name.start,
        Entry::ModuleStart(header) => header.span.start,
        Entry::Item(id) => {
            module.item(*id).filter(|it| it.data.in_place).map_or(0, |it| it.data.span.start)
        }
    }
}

pub fn runs<'m>(module: &'m Module) -> Vec<Run<'m>> {
    const RUN_BYTES: u32 = 64 << 10;
    let mut runs = vec![Run {
        entries: &module.entries,
        first: 0,
        open: Vec::new(),
        span: Span::new(0, module.source().len()),
    }];
    let (mut open, mut first) = (Vec::new(), 0);
    for (index, entry) in module.entries.iter().enumerate() {
        let (run, start) = (runs.last_mut().expect("never empty"), start_of(module, entry));
        let ends_empty = matches!(entry, Entry::ModuleEnd { .. });
        if index > 0 && !ends_empty && start.saturating_sub(run.span.start) > RUN_BYTES {
            let span = Span { start, ..run.span };
            (run.entries, run.span.end) = (&module.entries[first..index], start);
            runs.push(Run {
                entries: &module.entries[index..],
                first: index,
                open: open.clone(),
                span,
            });
            first = index;
        }
        match entry {
            Entry::ModuleStart(header) => open.push(header),
            Entry::ModuleEnd { .. } => drop(open.pop()),
            _ => {}
        }
    }
    runs
}

/// The first two modules or items that are in no module.
pub fn outermost_ops(module: &Module) -> Vec<&Entry> {
    let mut depth = 0;
    let is_outermost = |entry: &&Entry| match entry {
        Entry::ModuleStart(_) => {
            depth += 1;
            depth == 1
        }
        Entry::ModuleEnd { .. } => {
            depth -= 1;
            false
        }
        Entry::Item(id) => depth == 0 && module.item(*id).is_some(),
        _ => false,
    };
    module.entries.iter().filter(is_outermost).take(2).collect()
}
