//! Cuts the input into pieces, reading each distinct slice of text only once.

use std::sync::Mutex;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::hindsight::Hindsight;
use super::pieces::{Batch, Carried, Kind, Occurrence, Piece, Pieces};
use super::terms::TermBuilder;
use crate::dialect;
use crate::ir::{Module, SourceText};
use crate::support::diag::{Result, Span};
use crate::support::parallel::{in_order, try_in_order};
use crate::text::syntax::{self, Cut, Tree};

/// Each distinct slice, and where it first occurs.
#[derive(Default)]
struct Distinct<'s>(IndexMap<&'s str, u32, FxBuildHasher>);

impl<'s> Distinct<'s> {
    fn number(&mut self, text: &'s str, at: u32) -> u32 {
        let entry = self.0.entry(text);
        let number = entry.index() as u32;
        entry.or_insert(at);
        number
    }
}

/// Not by the number of threads, which must not change the result.
const BATCH_BYTES: usize = 128 << 10;

/// Enough to be worth starting pest for, and few enough that its tokens stay in cache.
const SLICE_BYTES_AT_ONCE: usize = 8 << 10;

/// Gives a module that has all its types and attributes but no entries yet. Past the limit of
/// nesting it reads no further.
pub fn read(
    source: &SourceText,
    hindsight: &Hindsight,
) -> Result<(Module, Pieces, Carried, Vec<Batch>)> {
    let (batches, slices) = cut_all(source, hindsight.whole_bodies);
    let mut builder = TermBuilder::new(source, slices.len(), hindsight.distinct, hindsight.eras);
    // A `!cir.self` may name a record from further on, so with one the records are noted first.
    let looks_ahead = memchr::memmem::find(source.as_bytes(), b"!cir.self<").is_some();
    let mut waiting = Vec::new();
    let mut bytes = 0;
    let fits = |slice: &Span, _: &Span| {
        bytes += slice.range().len();
        if bytes >= SLICE_BYTES_AT_ONCE {
            bytes = 0;
        }
        bytes > 0
    };
    let groups: Vec<_> = slices.chunk_by(fits).collect();
    try_in_order(
        &groups,
        |slices| Tree::of_slices(source, slices),
        |tree| match tree? {
            tree if looks_ahead => {
                builder.note_records(&tree);
                waiting.push(tree);
                Ok(())
            }
            tree => builder.slices(&tree),
        },
    )?;
    waiting.into_iter().try_for_each(|tree| builder.slices(&tree))?;
    hindsight.function_types.iter().try_for_each(|span| builder.function_type(*span))?;
    let (module, pieces, carried) = builder.finish();
    Ok((module, pieces, carried, batches))
}

/// The batches, and the first place of each distinct slice.
pub fn cut_all(source: &str, whole_bodies: bool) -> (Vec<Batch>, Vec<Span>) {
    let starts_item = |line: &str| dialect::starts_symbol_op(line) || syntax::starts_alias(line);
    let whole = Span::new(0, source.len());
    let parts_of = |items| {
        let parts = syntax::split_before(source, items, 2 * BATCH_BYTES, syntax::starts_value);
        parts.map(move |part| (part, part.start > items.start))
    };
    let spans: Vec<_> =
        syntax::split_before(source, whole, BATCH_BYTES, starts_item).flat_map(parts_of).collect();
    let (mut batches, mut distinct) = (Vec::new(), Distinct::default());
    in_order(
        &spans,
        |&(span, continues)| cut_batch(source, span, continues, whole_bodies),
        |(mut batch, own)| {
            let numbers: Vec<_> = own.0.into_iter().map(|it| distinct.number(it.0, it.1)).collect();
            let slices = batch.slices.get_mut().expect("no panic");
            slices.iter_mut().for_each(|it| it.number = numbers[it.number as usize]);
            batches.push(batch);
        },
    );
    let places = distinct.0.into_iter().map(|(text, at)| Span::new(0, text.len()).shifted(at));
    (batches, places.collect())
}

/// Numbers the batch's slices by its own table.
fn cut_batch(
    source: &str,
    span: Span,
    continues: bool,
    whole_bodies: bool,
) -> (Batch, Distinct<'_>) {
    let mut slices = Vec::with_capacity(span.range().len() / 16);
    let mut cuts = Vec::with_capacity(span.range().len() / 64);
    let mut distinct = Distinct(IndexMap::with_capacity_and_hasher(800, FxBuildHasher));
    syntax::cut(source, span, whole_bodies, |cut| match cut {
        Cut::Text(span) => {
            // Without its indentation, a slice is the same at every depth.
            let text = source[span.range()].trim_ascii_start();
            let (at, text) = (span.end - text.len() as u32, text.trim_ascii_end());
            if !text.is_empty() {
                slices.push(Occurrence { number: distinct.number(text, at), at });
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
    (
        Batch {
            slices: Mutex::new(slices[..].into()),
            cuts: cuts[..].into(),
            end: span.end,
            continues,
        },
        distinct,
    )
}
