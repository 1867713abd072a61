//! The input as a sequence of pieces, in which each distinct slice of text is stored once.

use std::sync::{Mutex, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dialect::Meanings;
use crate::ir::{Era, Eras, Name, RecordKind, Run, TermId};
use crate::support::diag::Span;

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
    /// By its first byte. The operators of other dialects are all `+`, since `-` is the arrow.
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
    /// The name of a value or a label.
    #[inline]
    pub fn name(self) -> Option<TermId> {
        match self {
            Self::Value(name) | Self::Label(name) => Some(name),
            _ => None,
        }
    }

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

/// Some top-level items, cut up.
pub struct Batch {
    /// Taken when its ops are read, so that they can have the memory.
    pub slices: Mutex<BatchSlices>,
    /// The pieces between the slices.
    pub cuts: Box<[Piece]>,
    pub end: u32,
    /// It starts inside a long function, so its ops are read together with those of the one before.
    pub continues: bool,
}

#[derive(Default)]
pub struct BatchSlices {
    /// They are numbered among the batch's own distinct slices.
    pub occurrences: Box<[Occurrence]>,
    /// The number of each of those among the file's.
    pub numbers: Box<[u32]>,
}

#[derive(Clone, Copy)]
pub struct Occurrence {
    /// Which of the distinct slices, or stretches, it is.
    pub number: u32,
    pub at: u32,
}

#[derive(Clone, Copy)]
pub struct Slice {
    pub pieces: Run<Piece>,
    pub comments: Run<Span>,
}

/// What has been taken so far from the attributes that the generic form carries.
#[derive(Default)]
pub struct Carried {
    pub era: Option<Era>,
    /// The aliases that the file no longer defined.
    pub restored: Vec<(Name, TermId)>,
    /// Where the first of them was needed.
    pub needed_at: Option<u32>,
    /// Where each list that has been read starts.
    pub lists: FxHashSet<u32>,
    pub has_searched: bool,
}

/// The kind of every record that a file names, by its name and whether it is a union.
pub type RecordKinds = FxHashMap<(Box<str>, bool), RecordKind>;

/// What the batches share.
#[derive(Default)]
pub struct Pieces {
    /// Each distinct slice, or until they are joined each stretch. The two pools count from its start.
    pub slices: Vec<Slice>,
    pub pool: Vec<Piece>,
    pub comments: Vec<Span>,
    pub aliases: Vec<AliasDefinition>,
    /// Those that the cutter left inside slices.
    pub location_uses: Vec<LocationUse>,
    /// The term of each `%x#1`, by name and number.
    pub numbered_values: FxHashMap<(Name, u16), TermId>,
    /// By term, for the dotted words and the strings.
    pub op_names: Vec<Option<&'static Meanings>>,
    /// Once an earlier reading has found them: the term of each function type, by its offset.
    pub function_types: Option<FxHashMap<u32, TermId>>,
    /// The eras that may have printed the text. Found when a number first needs them.
    pub eras: OnceLock<Eras>,
    /// A `<` is closed only after the end of its stretch.
    pub has_cut_body: bool,
    /// Set if a `!cir.self` was taken for the wrong record.
    pub record_kinds: Option<RecordKinds>,
    /// One of MLIR's types was read as one of CIR's.
    pub has_respelt_type: bool,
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
    /// Replaces the stretches with the slices that are made of them.
    pub fn join_stretches<'p>(&mut self, slices: impl Iterator<Item = &'p [Occurrence]> + Clone) {
        let parts = slices.clone().flatten();
        let count = parts.map(|it| self.slices[it.number as usize].pieces.len()).sum();
        let (mut pool, mut comments) = (Vec::with_capacity(count), Vec::new());
        let join = |parts: &[Occurrence]| {
            let (piece, comment) = (pool.len(), comments.len());
            for part in parts {
                self.append(self.slices[part.number as usize], part.at, &mut pool, &mut comments);
            }
            Slice {
                pieces: Run::new(piece..pool.len()),
                comments: Run::new(comment..comments.len()),
            }
        };
        self.slices = slices.map(join).collect();
        (self.pool, self.comments) = (pool, comments);
    }

    #[inline(always)]
    fn append(&self, slice: Slice, at: u32, pieces: &mut Vec<Piece>, comments: &mut Vec<Span>) {
        for piece in slice.pieces.of(&self.pool) {
            pieces.push(Piece { at: at + piece.at, ..*piece });
        }
        if !slice.comments.is_empty() {
            comments.extend(slice.comments.of(&self.comments).iter().map(|it| it.shifted(at)));
        }
    }

    /// Fills `pieces` with those of consecutive batches, then [`Kind::End`]. Comments are set aside.
    /// A batch can be expanded only once.
    pub fn expand(&self, batches: &[Batch], pieces: &mut Vec<Piece>, comments: &mut Vec<Span>) {
        let take = |batch: &Batch| {
            let own = std::mem::take(&mut *batch.slices.lock().expect("no panic"));
            let distinct: Vec<_> = own.numbers.iter().map(|it| self.slices[*it as usize]).collect();
            (own.occurrences, distinct)
        };
        let slices: Vec<_> = batches.iter().map(take).collect();
        pieces.clear();
        // A long function's pieces are too many to be given spare room.
        if batches.len() > 1 {
            let own = slices.iter().flat_map(|(all, distinct)| {
                all.iter().map(|it| distinct[it.number as usize].pieces.len())
            });
            pieces.reserve_exact(
                own.chain(batches.iter().map(|it| it.cuts.len())).sum::<usize>() + 1,
            );
        }
        for (batch, (occurrences, distinct)) in batches.iter().zip(slices) {
            let mut cuts = &batch.cuts[..];
            for Occurrence { number, at } in occurrences {
                while let [cut, later @ ..] = cuts
                    && cut.at < at
                {
                    pieces.push(*cut);
                    cuts = later;
                }
                self.append(distinct[number as usize], at, pieces, comments);
            }
            pieces.extend(cuts);
        }
        pieces.push(Piece { kind: Kind::End, at: batches.last().map_or(0, |batch| batch.end) });
    }
}
