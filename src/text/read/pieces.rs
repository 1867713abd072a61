//! The input as a sequence of pieces, with each distinct slice of text read only once.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::terms::TermBuilder;
use crate::dialect::{self, Meanings};
use crate::ir::{Module, Name, Run, TermId};
use crate::support::diag::{Result, Span};
use crate::support::parallel::{in_order, try_in_order};
use crate::text::syntax::{self, Cut, Tree};

#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub kind: Kind,
    /// Its offset in the input or, in the pool, in its slice.
    pub at: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// By its [`name_hash`](crate::ir::name_hash).
    Word(u8, TermId),
    /// By its first byte.
    Punctuation(u8, TermId),
    /// A type, attribute, string, number, symbol or dictionary.
    Term(TermId),
    /// The `{` of `{}` or `{word}`, with the dictionary that the whole may be.
    Braces(TermId),
    Value(TermId),
    Label(TermId),
    /// An index into [`Pieces::aliases`].
    Alias(u32),
    // The rest hold their length.
    Location(u32),
    /// `#name` in `#name = loc(...)`.
    LocationName(u32),
    LocationLines(u32),
    FileMetadata(u32),
    /// Text that is no piece.
    Stray(u32),
    End,
}

impl Kind {
    /// Whether no function or global can hold it.
    pub fn ends_item(self) -> bool {
        matches!(self, Self::End | Self::Alias(_) | Self::LocationName(_) | Self::LocationLines(_))
    }
}

pub struct AliasDefinition {
    pub name: Name,
    pub value: TermId,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub struct LocationUse {
    pub span: Span,
    /// It stands in the definition of another alias.
    pub in_alias: bool,
}

/// Some top-level items, outlined.
pub struct Batch {
    slices: Box<[Occurrence]>,
    /// The pieces between the slices.
    cuts: Box<[Piece]>,
    end: u32,
    /// It starts inside a long function, so its ops are read together with those of the one before.
    pub continues: bool,
}

#[derive(Clone, Copy)]
struct Occurrence {
    /// Among the distinct slices.
    number: u32,
    at: u32,
}

#[derive(Clone, Copy)]
pub struct Slice {
    pub pieces: Run<Piece>,
    pub comments: Run<Span>,
}

/// What the batches share.
#[derive(Default)]
pub struct Pieces {
    /// Each distinct slice. The two pools count from the start of the slice.
    pub slices: Vec<Slice>,
    pub pool: Vec<Piece>,
    pub comments: Vec<Span>,
    pub aliases: Vec<AliasDefinition>,
    /// Those that the outline left inside slices.
    pub location_uses: Vec<LocationUse>,
    /// The term of each `%x#1`, by name and number.
    pub numbered_values: FxHashMap<(Name, u16), TermId>,
    /// By term, for the dotted words and the strings.
    pub op_names: Vec<Option<&'static Meanings>>,
}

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
pub fn read(source: &crate::ir::SourceText) -> Result<(Module, Pieces, Vec<Batch>)> {
    let (batches, slices) = outline_all(source);
    let mut builder = TermBuilder::new(source, slices.len());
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
    let (module, pieces) = builder.finish();
    Ok((module, pieces, batches))
}

/// The batches, and the first place of each distinct slice.
fn outline_all(source: &str) -> (Vec<Batch>, Vec<Span>) {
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
        |&(span, continues)| outline(source, span, continues),
        |(mut batch, own)| {
            let numbers: Vec<_> = own.0.into_iter().map(|it| distinct.number(it.0, it.1)).collect();
            batch.slices.iter_mut().for_each(|it| it.number = numbers[it.number as usize]);
            batches.push(batch);
        },
    );
    let places = distinct.0.into_iter().map(|(text, at)| Span::new(0, text.len()).shifted(at));
    (batches, places.collect())
}

/// Numbers the batch's slices by its own table.
fn outline(source: &str, span: Span, continues: bool) -> (Batch, Distinct<'_>) {
    let mut slices = Vec::with_capacity(span.range().len() / 16);
    let mut cuts = Vec::with_capacity(span.range().len() / 64);
    let mut distinct = Distinct(IndexMap::with_capacity_and_hasher(800, FxBuildHasher));
    syntax::outline(source, span, |cut| match cut {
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
    (Batch { slices: slices[..].into(), cuts: cuts[..].into(), end: span.end, continues }, distinct)
}

impl Batch {
    pub fn locations(&self) -> impl Iterator<Item = Span> {
        self.cuts.iter().filter_map(|&Piece { kind, at }| match kind {
            Kind::Location(length) => Some(Span { start: at, end: at + length }),
            _ => None,
        })
    }

    pub fn location_lines(&self) -> impl Iterator<Item = Span> {
        self.cuts.iter().filter_map(|&Piece { kind, at }| match kind {
            Kind::LocationLines(length) => Some(Span { start: at, end: at + length }),
            _ => None,
        })
    }
}

impl Pieces {
    /// The pieces of consecutive batches, then [`Kind::End`]. Comments are set aside.
    pub fn expand(&self, batches: &[Batch], comments: &mut Vec<Span>) -> Vec<Piece> {
        let count = |batch: &Batch| {
            let slices = batch.slices.iter().map(|it| self.slices[it.number as usize].pieces.len());
            slices.sum::<usize>() + batch.cuts.len()
        };
        let mut pieces = Vec::with_capacity(batches.iter().map(count).sum::<usize>() + 1);
        for batch in batches {
            let mut cuts = batch.cuts.iter().peekable();
            for &Occurrence { number, at } in &batch.slices {
                pieces.extend(std::iter::from_fn(|| cuts.next_if(|cut| cut.at < at)));
                let slice = self.slices[number as usize];
                let own = slice.pieces.of(&self.pool).iter();
                pieces.extend(own.map(|piece| Piece { at: at + piece.at, ..*piece }));
                comments.extend(slice.comments.of(&self.comments).iter().map(|it| it.shifted(at)));
            }
            pieces.extend(cuts);
        }
        pieces.push(Piece { kind: Kind::End, at: batches.last().map_or(0, |batch| batch.end) });
        pieces
    }
}
