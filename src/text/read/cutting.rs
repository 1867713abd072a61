//! Turns the input into pieces, reading each distinct stretch of text only once.

use std::sync::Mutex;

use super::distinct::{Distinct, Hashed};
use super::hindsight::Hindsight;
use super::pieces::{Batch, BatchSlices, Carried, Kind, Occurrence, Piece, Pieces};
use super::terms::TermBuilder;
use crate::dialect;
use crate::ir::{Module, Run, SourceText};
use crate::support::diag::{Result, Span};
use crate::support::parallel::{in_order, try_in_order};
use crate::text::syntax::{self, Cut, Tree};

/// Not by the number of threads, which must not change the result.
const BATCH_BYTES: usize = 128 << 10;

/// Enough to be worth starting pest for, and few enough that its tokens stay in cache.
const BYTES_AT_ONCE: usize = 8 << 10;

/// A file is made of batches, a batch of slices, and a slice of stretches.
#[derive(Default)]
pub struct Cuts {
    pub batches: Vec<Batch>,
    /// For each distinct slice, its stretches, which count from the start of the slice.
    slices: Vec<Run<Occurrence>>,
    parts: Vec<Occurrence>,
    /// Where each distinct stretch first stands.
    stretches: Vec<Span>,
}

/// Gives a module that has all its types and attributes but no entries yet. Past the limit of
/// nesting it reads no further.
pub fn read(
    source: &SourceText,
    hindsight: &Hindsight,
) -> Result<(Module, Pieces, Carried, Vec<Batch>)> {
    let cuts = Cuts::new(source, hindsight);
    let finder = memchr::memmem::Finder::new("\n!");
    let long = cuts.stretches.iter().filter(|it| it.range().len() > BYTES_AT_ONCE);
    let definitions = long.map(|it| finder.find_iter(&source.as_bytes()[it.range()]).count()).sum();
    let mut builder = TermBuilder::new(source, [cuts.stretches.len(), definitions], hindsight);
    let mut bytes = 0;
    let fits = |stretch: &Span, _: &Span| {
        bytes += stretch.range().len();
        if bytes >= BYTES_AT_ONCE {
            bytes = 0;
        }
        bytes > 0
    };
    let groups: Vec<_> = cuts.stretches.chunk_by(fits).collect();
    let read = |stretches: &&[Span]| Tree::of_stretches(source, stretches);
    try_in_order(&groups, read, |tree| builder.stretches(&tree?))?;
    hindsight.function_types.iter().try_for_each(|span| builder.function_type(*span))?;
    let (module, mut pieces, carried) = builder.finish();
    pieces.join_stretches(cuts.slices.iter().map(|slice| slice.of(&cuts.parts)));
    Ok((module, pieces, carried, cuts.batches))
}

impl Cuts {
    pub fn new(source: &str, hindsight: &Hindsight) -> Self {
        let whole = Span::new(0, source.len());
        if hindsight.is_uncut { Self::none(whole) } else { Self::all(source, whole) }
    }

    fn none(whole: Span) -> Self {
        let only = Occurrence { number: 0, at: 0 };
        let slices = Mutex::new(BatchSlices { occurrences: [only].into(), numbers: [0].into() });
        Self {
            batches: vec![Batch { slices, cuts: [].into(), end: whole.end, continues: false }],
            slices: vec![Run::new(0..1)],
            parts: vec![only],
            stretches: vec![whole],
        }
    }

    fn all<'s>(source: &'s str, whole: Span) -> Self {
        let starts_item =
            |line: &str| dialect::starts_symbol_op(line) || syntax::starts_alias(line);
        let parts_of = |items| {
            let parts = syntax::split_before(source, items, 2 * BATCH_BYTES, syntax::starts_value);
            parts.map(move |part| (part, part.start > items.start))
        };
        let items = syntax::split_before(source, whole, BATCH_BYTES, starts_item);
        let spans: Vec<_> = items.flat_map(parts_of).collect();

        let expecting = Distinct::with_capacity;
        let (mut cuts, mut found) = (Self::default(), Vec::new());
        let (mut slices, mut stretches) =
            (expecting(source.len() / 800), expecting(source.len() / 1600));
        let take = |(mut batch, own): (Batch, Vec<Hashed<'s>>)| {
            let numbers = own.into_iter().map(|it| slices.number(it)).collect();
            batch.slices.get_mut().expect("no panic").numbers = numbers;
            cuts.batches.push(batch);
            for new in slices.firsts[cuts.slices.len()..].iter().map(|it| it.span(source)) {
                syntax::cut_slice(source, new, &mut found);
                let parts = found.iter().map(|stretch| Occurrence {
                    number: stretches.number(Hashed::new(source, *stretch)),
                    at: stretch.start - new.start,
                });
                cuts.slices.push(Run::append(&mut cuts.parts, parts));
            }
        };
        in_order(&spans, |&(span, continues)| cut_batch(source, span, continues), take);
        Self { stretches: stretches.firsts.iter().map(|it| it.span(source)).collect(), ..cuts }
    }
}

/// Numbers the batch's slices by a table of its own, which stays in cache, and gives that too.
fn cut_batch(source: &str, span: Span, continues: bool) -> (Batch, Vec<Hashed<'_>>) {
    let mut slices = Vec::with_capacity(span.range().len() / 16);
    let mut cuts = Vec::with_capacity(span.range().len() / 64);
    let mut distinct = Distinct::with_capacity(span.range().len().min(BATCH_BYTES) / 160);
    syntax::cut(source, span, |cut| match cut {
        Cut::Slice(span) => {
            // Without its indentation, a slice is the same at every depth.
            let text = source.as_bytes()[span.range()].trim_ascii_start();
            let (at, length) = (span.end - text.len() as u32, text.trim_ascii_end().len() as u32);
            if length > 0 {
                let text = Hashed::new(source, Span { start: at, end: at + length });
                slices.push(Occurrence { number: distinct.number(text), at });
            }
        }
        Cut::Location(it) => {
            cuts.push(Piece { kind: Kind::Location(it.end - it.start), at: it.start })
        }
        Cut::LocationLines(it) => {
            cuts.push(Piece { kind: Kind::LocationLines(it.end - it.start), at: it.start })
        }
    });
    // Every batch is kept until its ops are read, so it is copied to leave no spare room.
    let slices = Mutex::new(BatchSlices { occurrences: slices[..].into(), numbers: [].into() });
    (Batch { slices, cuts: cuts[..].into(), end: span.end, continues }, distinct.firsts)
}
