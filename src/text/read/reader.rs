//! A cursor over pieces that remembers what it expected, and the state of the op being read.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::pieces::{Kind, Piece, Pieces};
use super::precedents::Precedents;
use super::scope::Scope;
use crate::dialect::{Accepts, Literal, PartIndex};
use crate::ir::{
    Attr, AttrId, AttrRef, BlockId, Blocks, Body, Context, EraVotes, Eras, Field, Module, Name,
    OpId, Slot, TermId, Type, TypeId, ValueId,
};
use crate::support::diag::{Diagnostic, Span};

pub enum Stop {
    /// The pieces are not what was tried. Something else may fit.
    Mismatch,
    /// They fit nothing. [`Reader::syntax_error`] says why.
    Failed,
    /// They have a mistake that has been reported.
    Reported,
}

pub type Read<T = ()> = Result<T, Stop>;

#[derive(Clone, Copy)]
pub enum Expected {
    Literal(&'static str),
    Value(&'static Accepts),
    /// Such as "a type".
    Phrase(&'static str),
}

/// What a thread keeps from one batch to the next.
#[derive(Default)]
pub struct Workspace {
    pub pieces: Vec<Piece>,
    visible: Scope,
    precedents: Precedents,
}

pub struct Reader<'a> {
    pub context: &'a Context,
    pub source: &'a str,
    pub shared: &'a Pieces,
    pub pieces: &'a [Piece],
    /// The index of the next piece.
    pub next: usize,
    /// The furthest piece that failed to match, and everything that would have matched there.
    furthest: usize,
    expected: SmallVec<[Expected; 16]>,
    pub diagnostics: Vec<Diagnostic>,

    /// The top-level op being built.
    pub body: Body,
    /// The parts of the ops being matched. An inner op's lie above those of the op around it.
    pub draft: Draft,
    pub visible: &'a mut Scope,
    pub precedents: &'a mut Precedents,
    pub forward: Vec<Forward>,
    pub open_regions: Vec<OpenRegion>,
    /// The ops of the item whose rows have a `read`, inner ones first.
    pub to_respell: Vec<OpId>,
    pub votes: EraVotes,
    /// Those of the op that may become a precedent.
    pub recent_votes: Vec<Eras>,
    /// How many unknown ops enclose the current one.
    pub unknown_depth: usize,
    /// An op of another dialect has been read.
    pub has_foreign_op: bool,
    pub has_verbatim_op: bool,
    /// Where values have function types.
    pub function_types: Vec<Span>,
    pub numbers: Numbers,
    /// The results of the ops that stand directly in a module.
    pub outer_values: Vec<TermId>,
    /// The values that unknown items use and do not define, each with the error if none of those is it.
    pub outer_uses: Vec<(TermId, Diagnostic)>,
    /// The entries of each dictionary that has had one which its op's row does not know.
    pub kept_entries: FxHashMap<TermId, Vec<(Name, AttrId)>>,
    pub recovery: Recovery<'a>,
    /// The pieces ran out in the middle of an op.
    pub ran_out: bool,
    /// Where each syntax error in a known op is, and the op's text from its name on.
    pub misspelt_ops: Vec<(Span, Span)>,
}

/// What the mistakes in the current item have left to remember. Each index is a piece's.
#[derive(Default)]
pub struct Recovery<'a> {
    pub has_mistake: bool,
    /// The words of spoilt ops, which may have been meant to define values of those names.
    pub excused: FxHashSet<&'a str>,
    /// The op that is being read ends here, though no sound op follows.
    pub known_end: Option<usize>,
    /// Where the last spoilt op ends, if it has left a bracket open.
    pub open_brackets_at: Option<usize>,
    /// Where the regions that were still open have been closed.
    pub cut_off_at: Option<usize>,
    /// A mistake that has been reported may be why the braces do not match.
    pub doubts_braces: bool,
    /// The end of the input has been reported.
    pub has_met_end: bool,
    /// No `}` before this is one too many.
    pub balanced_until: usize,
}

#[derive(Default)]
pub struct OpenRegion {
    /// Its `{`.
    pub brace: Span,
    pub blocks: Blocks,
    /// Each block that has been named, and where it was first named.
    pub labels: FxHashMap<TermId, (BlockId, u32)>,
    /// The blocks that no branch is held against: their labels are undefined, repeated or malformed.
    pub faulty: FxHashSet<BlockId>,
}

/// What the numbered enumerations of a text have shown.
#[derive(Clone, Copy)]
pub struct Numbers {
    /// How many there were.
    pub count: usize,
    /// The possible eras that have them all.
    pub eras: Eras,
    /// Those eras disagreed on one.
    pub is_unsure: bool,
}

impl Default for Numbers {
    fn default() -> Self {
        Self { count: 0, eras: Eras::ALL, is_unsure: false }
    }
}

impl Numbers {
    pub fn merge(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            eras: self.eras.and(other.eras),
            is_unsure: self.is_unsure || other.is_unsure,
        }
    }
}

/// A use of a value that is not defined yet.
pub struct Forward {
    pub name: TermId,
    /// Indexes the body's uses.
    pub index: usize,
    pub op: OpId,
    /// The type written for it, and the index of that piece.
    pub declared: Option<(TypeId, usize)>,
}

#[derive(Default)]
pub struct Draft {
    pub operands: Vec<Operand>,
    pub declared: Vec<Declared>,
    pub fields: Vec<Field>,
    /// The label, where it is, and how many arguments follow it.
    pub successors: Vec<(TermId, u32, u32)>,
    /// Each with its part.
    pub regions: Vec<(usize, (Blocks, Span))>,
    /// Arguments written before their region.
    pub arguments: Vec<NamedArgument>,
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub part: usize,
    pub name: TermId,
    pub at: u32,
    /// Set where the name will be out of scope by the end of the op.
    pub value: Option<ValueId>,
}

/// The part that the arguments of all successors share. It sorts after the op's own.
pub const SUCCESSOR_PART: usize = usize::MAX;

/// A type written for a part. A list also leaves one with no type, so that an empty one counts.
#[derive(Clone, Copy)]
pub struct Declared {
    pub part: PartIndex,
    pub ty: Option<TypeId>,
    /// The index of its piece.
    pub piece: usize,
}

#[derive(Clone, Copy)]
pub struct NamedArgument {
    pub name: TermId,
    pub at: u32,
    pub ty: TermId,
    pub location: Span,
}

/// How far the cursor and the draft had got.
#[derive(Clone, Copy)]
pub struct Checkpoint {
    pub next: usize,
    pub operands: usize,
    pub declared: usize,
    pub fields: usize,
    pub successors: usize,
    pub regions: usize,
    pub arguments: usize,
}

/// `none` is a word of CIR's, and only in the place of a type is it MLIR's type.
fn is_none(attr: AttrRef<'_>) -> bool {
    matches!(attr.get(), Attr::Keyword(word) if &attr.context[*word] == "none")
}

impl<'a> Reader<'a> {
    pub fn new(module: &'a Module, shared: &'a Pieces, workspace: &'a mut Workspace) -> Self {
        let Workspace { pieces, visible, precedents } = workspace;
        Self {
            context: &module.context,
            source: module.source(),
            shared,
            pieces,
            next: 0,
            furthest: 0,
            expected: SmallVec::new(),
            diagnostics: Vec::new(),
            body: Body::default(),
            draft: Draft::default(),
            visible,
            precedents,
            forward: Vec::new(),
            open_regions: Vec::new(),
            to_respell: Vec::new(),
            votes: EraVotes::default(),
            recent_votes: Vec::new(),
            unknown_depth: 0,
            has_foreign_op: false,
            has_verbatim_op: false,
            function_types: Vec::new(),
            numbers: Numbers::default(),
            outer_values: Vec::new(),
            outer_uses: Vec::new(),
            kept_entries: FxHashMap::default(),
            recovery: Recovery::default(),
            ran_out: false,
            misspelt_ops: Vec::new(),
        }
    }

    /// Counts a spelling that these eras have.
    pub fn vote(&mut self, eras: Eras) {
        self.votes.add(eras);
        self.recent_votes.push(eras);
    }

    pub fn checkpoint(&self) -> Checkpoint {
        let draft = &self.draft;
        Checkpoint {
            next: self.next,
            operands: draft.operands.len(),
            declared: draft.declared.len(),
            fields: draft.fields.len(),
            successors: draft.successors.len(),
            regions: draft.regions.len(),
            arguments: draft.arguments.len(),
        }
    }

    pub fn truncate_draft(&mut self, to: &Checkpoint) {
        let draft = &mut self.draft;
        draft.operands.truncate(to.operands);
        draft.declared.truncate(to.declared);
        draft.fields.truncate(to.fields);
        draft.successors.truncate(to.successors);
        draft.regions.truncate(to.regions);
        draft.arguments.truncate(to.arguments);
    }

    /// Tries `read`, and undoes it if it does not match. Once it has read a region there is no way
    /// back: reading nested regions twice at each level would take exponential time.
    pub fn attempt(&mut self, read: impl FnOnce(&mut Self) -> Read) -> Read<bool> {
        let start = self.checkpoint();
        match read(self) {
            Ok(()) => Ok(true),
            Err(Stop::Mismatch) if self.draft.regions.len() > start.regions => Err(Stop::Failed),
            Err(Stop::Mismatch) => {
                self.next = start.next;
                self.truncate_draft(&start);
                Ok(false)
            }
            Err(stop) => Err(stop),
        }
    }

    pub fn peek(&self) -> Kind {
        self.pieces[self.next].kind
    }

    pub fn kind_at(&self, index: usize) -> Kind {
        self.pieces.get(index).map_or(Kind::End, |piece| piece.kind)
    }

    pub fn at(&self) -> u32 {
        self.pieces[self.next].at
    }

    pub fn span_of(&self, index: usize) -> Span {
        let Piece { kind, at } = self.pieces[index];
        let length = match kind {
            Kind::Word(_, term)
            | Kind::Punctuation(_, term)
            | Kind::Term(term)
            | Kind::Value(term)
            | Kind::Label(term) => self.context.spelling(term).len() as u32,
            Kind::Location(length)
            | Kind::LocationName(length)
            | Kind::LocationLines(length)
            | Kind::FileMetadata(length)
            | Kind::Stray(length) => length,
            Kind::Alias(alias) => self.shared.aliases[alias as usize].span.range().len() as u32,
            Kind::Braces(_) => 1,
            Kind::End => 0,
        };
        Span { start: at, end: at + length }
    }

    /// From the piece `first` to the last one read.
    pub fn span_from(&self, first: usize) -> Span {
        Span { start: self.pieces[first].at, end: self.span_of(self.next - 1).end }
    }

    pub fn mismatch(&mut self, expected: Expected) -> Stop {
        if self.next > self.furthest {
            self.furthest = self.next;
            self.expected.clear();
        }
        if self.next == self.furthest {
            self.expected.push(expected);
        }
        Stop::Mismatch
    }

    pub fn is_punctuation(&self, index: usize, byte: u8) -> bool {
        match self.kind_at(index) {
            Kind::Punctuation(found, _) => found == byte,
            Kind::Braces(_) => byte == b'{',
            _ => false,
        }
    }

    #[inline]
    pub fn is_literal(&self, literal: Literal) -> bool {
        match self.peek() {
            _ if literal.is_punctuation => self.is_punctuation(self.next, literal.hash),
            Kind::Word(hash, word) => {
                hash == literal.hash && self.context.spelling(word) == literal.text
            }
            _ => false,
        }
    }

    /// Takes a word or punctuation if it is next.
    #[inline]
    pub fn accept(&mut self, text: &'static str) -> bool {
        self.expect(text).is_ok()
    }

    #[inline]
    pub fn expect(&mut self, text: &'static str) -> Read {
        self.literal(Literal::new(text))
    }

    #[inline]
    pub fn literal(&mut self, literal: Literal) -> Read {
        if !self.is_literal(literal) {
            return Err(self.mismatch(Expected::Literal(literal.text)));
        }
        self.next += 1;
        Ok(())
    }

    /// Takes the next piece if `pick` finds a term in it.
    pub fn take(
        &mut self,
        expected: Expected,
        pick: impl FnOnce(Kind) -> Option<TermId>,
    ) -> Read<(TermId, u32)> {
        let Piece { kind, at } = self.pieces[self.next];
        let term = pick(kind).ok_or_else(|| self.mismatch(expected))?;
        self.next += 1;
        Ok((term, at))
    }

    pub fn value_name(&mut self) -> Read<(TermId, u32)> {
        self.take(Expected::Phrase("a value"), |kind| match kind {
            Kind::Value(name) => Some(name),
            _ => None,
        })
    }

    pub fn label(&mut self) -> Read<(TermId, u32)> {
        self.take(Expected::Phrase("a block"), |kind| match kind {
            Kind::Label(name) => Some(name),
            _ => None,
        })
    }

    /// Takes a term whose meaning passes `test`.
    pub fn term(
        &mut self,
        expected: Expected,
        test: impl FnOnce(AttrRef<'a>) -> bool,
    ) -> Read<(TermId, u32)> {
        let context = self.context;
        self.take(expected, |kind| match kind {
            Kind::Term(term) | Kind::Word(_, term) => {
                Some(term).filter(|it| test(context.meaning(*it)))
            }
            _ => None,
        })
    }

    pub fn type_term(&mut self) -> Read<(TermId, u32)> {
        self.term(Expected::Phrase("a type"), |it| {
            matches!(it.get(), Attr::Type(_) | Attr::Undetermined) || is_none(it)
        })
    }

    pub fn type_of(&self, term: TermId) -> TypeId {
        let meaning = self.context.meaning(term);
        meaning.ty().unwrap_or_else(|| match is_none(meaning) {
            true => self.context.types.add(Type::Unknown(self.context[term].spelling)),
            false => TypeId::UNDETERMINED,
        })
    }

    pub fn dictionary(&mut self) -> Option<(TermId, u32)> {
        let Piece { kind, at } = self.pieces[self.next];
        let (term, pieces) = match kind {
            Kind::Term(term) if self.context.spelling(term).starts_with('{') => (term, 1),
            Kind::Braces(term) => (term, 2 + self.context.meaning(term).entries().count()),
            _ => return None,
        };
        self.next += pieces;
        Some((term, at))
    }

    /// A `loc(...)`, or an empty span.
    pub fn location(&mut self) -> Span {
        let Kind::Location(_) = self.peek() else { return Span::default() };
        self.next += 1;
        self.span_of(self.next - 1)
    }

    pub fn push_field(&mut self, slot: &'static Slot, (term, at): (TermId, u32)) {
        self.draft.fields.push(Field { slot: slot.short(), term: Some(term), at });
    }

    pub fn push_marker(&mut self, slot: &'static Slot, at: u32) {
        self.draft.fields.push(Field { slot: slot.short(), term: None, at });
    }

    /// Items separated by commas, or none.
    pub fn list(&mut self, mut item: impl FnMut(&mut Self) -> Read) -> Read {
        if self.attempt(&mut item)? {
            while self.attempt(|reader| reader.expect(",").and_then(|()| item(reader)))? {}
        }
        Ok(())
    }

    /// The furthest piece that failed to match.
    pub fn failed_piece(&self) -> usize {
        self.furthest
    }

    pub fn forget_expectations(&mut self) {
        self.furthest = self.next;
        self.expected.clear();
    }

    /// Everything that would have matched at [`Reader::failed_piece`].
    pub fn expectations(&self) -> &[Expected] {
        &self.expected
    }

    /// Whether this phrase is among them.
    pub fn wants(&self, phrase: &str) -> bool {
        self.expected.iter().any(|it| matches!(it, Expected::Phrase(it) if *it == phrase))
    }

    pub fn text_of(&self, index: usize) -> &'a str {
        &self.source[self.span_of(index).range()]
    }
}
