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
    /// Each distinct stretch and entry, where it first stands.
    readings: Vec<(Reading, Span)>,
    /// The numbers of the entries of each [`Reading::Properties`].
    entries: Vec<u32>,
}

#[derive(Clone, Copy)]
enum Reading {
    /// A stretch that pest reads.
    Pieces,
    /// One entry of some `<{...}>`, which pest reads.
    Entry,
    /// A stretch that is put together from such entries.
    Properties(Run<u32>),
}

/// Gives a module that has all its types and attributes but no entries yet. Past the limit of
/// nesting it reads no further.
pub fn read(
    source: &SourceText,
    hindsight: &Hindsight,
) -> Result<(Module, Pieces, Carried, Vec<Batch>)> {
    let cuts = Cuts::new(source, hindsight);
    let finder = memchr::memmem::Finder::new("\n!");
    let long = cuts.readings.iter().map(|it| it.1).filter(|it| it.range().len() > BYTES_AT_ONCE);
    let lines = |it: Span| finder.find_iter(&source.as_bytes()[it.range()]).count();
    let definitions = long.clone().map(lines).sum();
    let runs = |it| syntax::checked_runs(source, it, syntax::RUN_BYTES);
    let runs: Vec<_> = long.filter(|_| !hindsight.is_uncut).flat_map(runs).collect();
    let mut builder = TermBuilder::new(source, [cuts.readings.len(), definitions], hindsight);
    let mut bytes = 0;
    let fits = |(_, span): &(Reading, Span), _: &(Reading, Span)| {
        bytes += span.range().len();
        if bytes >= BYTES_AT_ONCE {
            bytes = 0;
        }
        bytes > 0
    };
    let groups: Vec<_> = cuts.readings.chunk_by(fits).collect();
    let parse = |&group: &&'_ [(Reading, Span)]| {
        let spans = |wanted: fn(&Reading) -> bool| -> Vec<_> {
            group.iter().filter(|it| wanted(&it.0)).map(|it| it.1).collect()
        };
        let stretches = spans(|it| matches!(it, Reading::Pieces));
        // Only the last of a group can be long enough to have runs.
        let last = stretches.last().copied().unwrap_or_default();
        let before = |at| runs.partition_point(|run| run.start < at);
        let own = &runs[before(last.start)..before(last.end)];
        let pieces = Tree::of_stretches(source, &stretches, own)?;
        Ok([pieces, Tree::of_entries(source, &spans(|it| matches!(it, Reading::Entry)))?])
    };
    let mut unbuilt = groups.iter().copied();
    try_in_order(&groups, parse, |trees: Result<[Tree<'_>; 2]>| {
        let trees = trees?;
        let [mut pieces, mut entries] = trees.each_ref().map(Tree::roots);
        for &(reading, span) in unbuilt.next().expect("one for each result") {
            match reading {
                Reading::Pieces => builder.stretch(pieces.next().expect("each has a root"))?,
                Reading::Entry => builder.shared_entry(entries.next().expect("each has a root")),
                Reading::Properties(own) => builder.properties(span, own.of(&cuts.entries))?,
            }
        }
        Ok(())
    })?;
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
            readings: vec![(Reading::Pieces, whole)],
            entries: Vec::new(),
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

        let mut slices = Distinct::with_capacity(source.len() / 800);
        let mut cutter = SliceCutter {
            source,
            cuts: Self::default(),
            stretches: Distinct::with_capacity(source.len() / 1600),
            entries: Distinct::with_capacity(0),
            found: Default::default(),
        };
        let take = |(mut batch, own): (Batch, Vec<Hashed<'s>>)| {
            let known = slices.firsts.len();
            let numbers = own.into_iter().map(|it| slices.number(it)).collect();
            batch.slices.get_mut().expect("no panic").numbers = numbers;
            cutter.cuts.batches.push(batch);
            slices.firsts[known..].iter().for_each(|new| cutter.add_slice(new.span(source)));
        };
        in_order(&spans, |&(span, continues)| cut_batch(source, span, continues), take);
        cutter.cuts
    }
}

/// Cuts each distinct slice, and finds what is new in it.
struct SliceCutter<'s> {
    source: &'s str,
    cuts: Cuts,
    stretches: Distinct<'s>,
    entries: Distinct<'s>,
    /// Room for the stretches of a slice, and for the entries of a stretch.
    found: (Vec<Span>, Vec<Span>),
}

impl SliceCutter<'_> {
    fn add_slice(&mut self, slice: Span) {
        syntax::cut_slice(self.source, slice, &mut self.found.0);
        let first = self.cuts.parts.len();
        for index in 0..self.found.0.len() {
            let (stretch, known) = (self.found.0[index], self.stretches.firsts.len());
            let number = self.stretches.number(Hashed::new(self.source, stretch));
            self.cuts.parts.push(Occurrence { number, at: stretch.start - slice.start });
            if number as usize == known {
                self.add_stretch(stretch);
            }
        }
        self.cuts.slices.push(Run::new(first..self.cuts.parts.len()));
    }

    fn add_stretch(&mut self, stretch: Span) {
        syntax::cut_properties(self.source, stretch, &mut self.found.1);
        // `{word}` is not surely a dictionary, and one entry alone has nothing to share.
        if self.found.1.len() < 2 {
            return self.cuts.readings.push((Reading::Pieces, stretch));
        }
        let numbers = self.found.1.iter().map(|&entry| {
            let known = self.entries.firsts.len();
            let number = self.entries.number(Hashed::new(self.source, entry));
            self.cuts
                .readings
                .extend((number as usize == known).then_some((Reading::Entry, entry)));
            number
        });
        let own = Run::append(&mut self.cuts.entries, numbers);
        self.cuts.readings.push((Reading::Properties(own), stretch));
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
