//! Tells where in the C or C++ source a faulty op came from.

use std::cell::LazyCell;

use crate::ir::{ItemId, Module, OpId, OpRef};
use crate::support::diag::Diagnostic;
use crate::text::location::Frame;

/// A longer call stack than this is no longer read by anyone.
const MOST_FRAMES: usize = 64;

impl Diagnostic {
    /// Says which op it is about, so that its note gives that op's location even if the op was built
    /// or copied. It has no effect if it points at other text than the op's, or names an op already.
    pub fn about(self, op: OpRef<'_>) -> Self {
        let (own, at) = (op.span(), self.primary.span);
        match op.body.item.filter(|_| own.contains(at)) {
            Some(item) => self.with_subject([item.index(), op.id.index()]),
            None => self,
        }
    }
}

/// Adds the `loc(...)` of the op that each diagnostic is about, as a note. If it names none, that is
/// the op of `items` whose text it points into.
pub fn note_origins<'m>(
    module: &'m Module,
    items: impl Iterator<Item = OpRef<'m>>,
    diagnostics: Vec<Diagnostic>,
) -> Vec<Diagnostic> {
    let written = LazyCell::new(|| {
        let mut ops: Vec<_> = items.flat_map(OpRef::walk).filter(|op| op.data.in_place).collect();
        ops.sort_by_key(|op| op.data.span.start);
        ops
    });
    let written_at = |at: u32| {
        let op = *written[..written.partition_point(|op| op.data.span.start <= at)].last()?;
        (at < op.data.span.end).then_some(op)
    };
    let named = |[item, op]: [usize; 2]| {
        let (item, op) = (module.item(ItemId::from_index(item))?, OpId::from_index(op));
        item.body.ops.get(op).map(|_| item.at(op))
    };
    let noted = diagnostics.into_iter().map(|mut diagnostic| {
        let op = match diagnostic.take_subject() {
            Some(subject) => named(subject),
            None => written_at(diagnostic.primary.span.start),
        };
        match op.and_then(|op| describe(&op.location().frames())) {
            Some(note) => diagnostic.note(note),
            None => diagnostic,
        }
    });
    noted.collect()
}

fn describe(stack: &[Frame]) -> Option<String> {
    let place = |frame: &Frame| {
        let file = frame.file.replace('\n', "\\n");
        match frame.column {
            0 => format!("{file}:{}", frame.line),
            column => format!("{file}:{}:{column}", frame.line),
        }
    };
    let (innermost, callers) = stack.split_first()?;
    let mut note = format!("the op comes from {}", place(innermost));
    for caller in callers.iter().take(MOST_FRAMES) {
        note += &format!("\ninlined at {}", place(caller));
    }
    if callers.len() > MOST_FRAMES {
        note += &format!("\nand {} more", callers.len() - MOST_FRAMES);
    }
    Some(note)
}
