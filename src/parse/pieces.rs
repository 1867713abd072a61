//! The input as a sequence of pieces, with each distinct slice of text read only once.

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::terms::TermBuilder;
use crate::diag::{Result, Span};
use crate::ir::{Module, Name, Run, TermId};
use crate::ops;
use crate::syntax::{self, Cut, CutKind, Tree};

#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub kind: Kind,
    /// Its offset in the input or, in the pool, in its slice.
    pub at: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word(TermId),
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
    LocationName(u32),
    FileMetadata(u32),
    Comment(u32),
    /// Text that is no piece.
    Stray(u32),
    End,
}

pub struct AliasDefinition {
    pub name: Name,
    pub value: TermId,
    pub span: Span,
}

pub struct LocationUse {
    pub span: Span,
    /// It stands in the definition of another alias.
    pub in_alias: bool,
}

/// Some top-level items, outlined.
#[derive(Default)]
pub struct Batch {
    marks: Vec<Mark>,
    /// For each of the batch's own slice numbers, its pieces in the pool.
    slices: Vec<Run<Piece>>,
    end: u32,
    pub location_uses: Vec<LocationUse>,
}

enum Mark {
    Slice { number: u32, at: u32 },
    Piece(Piece),
}

pub struct Pieces {
    pub batches: Vec<Batch>,
    pool: Vec<Piece>,
    pub aliases: Vec<AliasDefinition>,
    /// Those that the outline left inside slices.
    pub location_uses: Vec<LocationUse>,
    /// The term of each `%x#1`, by name and number.
    pub numbered_values: FxHashMap<(Name, u16), TermId>,
}

/// Each distinct slice, and where it first occurs.
type Distinct<'s> = IndexMap<&'s str, u32, FxBuildHasher>;

/// Enough to be worth starting pest for, and few enough that its tokens stay in cache.
const SLICES_AT_ONCE: usize = 64;

impl Pieces {
    /// Also gives a module that has all its types and attributes but no entries yet.
    /// Past the limit of nesting it reads no further.
    pub fn read(source: &str) -> Result<(Self, Module<'_>)> {
        // Not by the number of threads, which must not change the result.
        let size = (source.len() / 16).clamp(64 << 10, 1 << 20);
        let starts_item = |line: &str| ops::starts_symbol_op(line) || syntax::starts_alias(line);
        let spans: Vec<Span> =
            syntax::split_before(source, Span::new(0, source.len()), size, starts_item).collect();
        let (mut batches, local): (Vec<_>, Vec<_>) =
            spans.into_par_iter().map(|span| outline(source, span)).unzip();

        let mut distinct = Distinct::default();
        let mut number = |(text, at)| {
            let entry = distinct.entry(text);
            let index = entry.index();
            entry.or_insert(at);
            index
        };
        let numbers: Vec<Vec<usize>> =
            local.into_iter().map(|slices| slices.into_iter().map(&mut number).collect()).collect();

        let spans = distinct.into_iter().map(|(text, at)| Span::new(0, text.len()).shifted(at));
        let spans: Vec<Span> = spans.collect();
        let parse = |slices| Tree::of_slices(source, slices);
        let trees: Vec<_> = spans.par_chunks(SLICES_AT_ONCE).map(parse).collect();
        let trees: Vec<_> = trees.into_iter().collect::<Result<_>>()?;

        let mut builder = TermBuilder::new(source, &trees);
        let runs: Vec<_> = trees
            .iter()
            .flat_map(Tree::roots)
            .map(|it| builder.slice(it))
            .collect::<Result<_>>()?;
        for (batch, numbers) in batches.iter_mut().zip(numbers) {
            batch.slices = numbers.into_iter().map(|number| runs[number]).collect();
        }
        builder.check_constants();
        let TermBuilder {
            module, pool, definitions: aliases, location_uses, numbered_values, ..
        } = builder;
        Ok((Self { batches, pool, aliases, location_uses, numbered_values }, module))
    }

    /// The pieces of consecutive batches, then [`Kind::End`]. Comments are set aside.
    pub fn expand(&self, batches: &[Batch], comments: &mut Vec<Span>) -> Vec<Piece> {
        let mut pieces = Vec::with_capacity(batches.iter().map(|it| 3 * it.marks.len()).sum());
        for batch in batches {
            for mark in &batch.marks {
                match *mark {
                    Mark::Piece(piece) => pieces.push(piece),
                    Mark::Slice { number, at } => {
                        for piece in batch.slices[number as usize].of(&self.pool) {
                            let start = at + piece.at;
                            match piece.kind {
                                Kind::Comment(length) => {
                                    comments.push(Span { start, end: start + length });
                                }
                                kind => pieces.push(Piece { kind, at: start }),
                            }
                        }
                    }
                }
            }
        }
        pieces.push(Piece { kind: Kind::End, at: batches.last().map_or(0, |batch| batch.end) });
        pieces
    }
}

fn outline(source: &str, span: Span) -> (Batch, Distinct<'_>) {
    let mut batch = Batch { end: span.end, ..Batch::default() };
    let mut distinct = Distinct::default();
    let mut in_alias = false;
    syntax::outline(source, span, |Cut { kind, span }| {
        let (at, length) = (span.start, span.end - span.start);
        let mark = match kind {
            CutKind::Text => {
                // Without its indentation, a slice is the same at every depth.
                let text = source[span.range()].trim_ascii_start();
                let (at, text) = (span.end - text.len() as u32, text.trim_ascii_end());
                if text.is_empty() {
                    return;
                }
                let entry = distinct.entry(text);
                let number = entry.index() as u32;
                entry.or_insert(at);
                Mark::Slice { number, at }
            }
            CutKind::Location => {
                in_alias = false;
                Mark::Piece(Piece { kind: Kind::Location(length), at })
            }
            CutKind::LocationName => {
                in_alias = true;
                Mark::Piece(Piece { kind: Kind::LocationName(length), at })
            }
            CutKind::LocationUse => {
                return batch.location_uses.push(LocationUse { span, in_alias });
            }
        };
        batch.marks.push(mark);
    });

    (batch, distinct)
}
