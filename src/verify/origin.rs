//! Tells where in the C or C++ source a faulty op came from.

use crate::ir::{Module, OpRef};
use crate::support::diag::Diagnostic;
use crate::text::syntax::{Frame, frames};

/// A longer call stack than this is no longer read by anyone.
const MOST_FRAMES: usize = 64;

/// Adds the `loc(...)` of the op that each diagnostic points into, as a note.
pub fn note_origins<'m>(
    module: &Module,
    items: impl Iterator<Item = OpRef<'m>>,
    diagnostics: Vec<Diagnostic>,
) -> Vec<Diagnostic> {
    if diagnostics.is_empty() {
        return diagnostics;
    }
    let mut ops: Vec<_> = items.flat_map(OpRef::walk).map(|op| op.data).collect();
    ops.sort_by_key(|op| op.span.start);
    let origin = |diagnostic: &Diagnostic| {
        let at = diagnostic.primary.span.start;
        let op = ops[..ops.partition_point(|op| op.span.start <= at)].last()?;
        describe(&frames(module, Some(op.location).filter(|_| at < op.span.end)?))
    };
    let noted = diagnostics.into_iter().map(|diagnostic| match origin(&diagnostic) {
        Some(note) => diagnostic.note(note),
        None => diagnostic,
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
