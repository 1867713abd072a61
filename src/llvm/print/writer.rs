//! Appends text without `fmt`'s machinery. A value is a [`Piece`] of one syntax or of both, and
//! `put!` writes pieces in turn.

use std::sync::LazyLock;

use super::draft::{Draft, GAP_START, Gap, LISTED, LONG_TEXT, NODE, Notes};
use super::index::Index;
use super::store::Stored;
use crate::llvm::{Atomic, FunctionBody, NodeId, SourceInfo, Ty, Val};
use crate::support::parallel::in_order;

/// One thread's output. `S` is the syntax, and holds whatever state that needs.
pub struct Writer<'m, S> {
    pub out: String,
    /// The text before `out`.
    pub stored: &'m mut Vec<Stored>,
    pub notes: &'m mut Notes,
    pub index: &'m Index<'m>,
    /// Of the function or global being printed.
    pub body: &'m FunctionBody,
    pub source: &'m SourceInfo<'m>,
    pub syntax: S,
}

impl Draft {
    /// Adds a function, which may have a body, or a global.
    pub(super) fn write<S>(
        &mut self,
        index: &Index<'_>,
        syntax: S,
        (body, source): (Option<&FunctionBody>, &SourceInfo<'_>),
        write: impl FnOnce(&mut Writer<'_, S>),
    ) {
        static NO_BODY: LazyLock<FunctionBody> = LazyLock::new(FunctionBody::default);
        let (out, body) = (std::mem::take(&mut self.text), body.unwrap_or_else(|| &NO_BODY));
        let (stored, notes) = (&mut self.stored, &mut self.notes);
        let mut writer = Writer { out, stored, notes, index, body, source, syntax };
        write(&mut writer);
        self.text = writer.out;
    }
}

/// Prints text that has no gaps, and is part of no function or global.
pub struct Rest<'m, F> {
    pub index: &'m Index<'m>,
    pub syntax: F,
}

impl<S, F: Fn() -> S + Sync> Rest<'_, F> {
    pub fn write(&self, write: impl FnOnce(&mut Writer<'_, S>)) -> Vec<Stored> {
        let mut draft = Draft::default();
        draft.write(self.index, (self.syntax)(), (None, &SourceInfo::default()), write);
        draft.stored.extend(self.index.store.keep(draft.text));
        draft.stored
    }

    /// Writes something for each number below `count`, in parallel.
    pub fn write_each(
        &self,
        count: usize,
        write: impl Fn(&mut Writer<'_, S>, usize) + Sync,
    ) -> Vec<Stored> {
        const BATCH: usize = 1024;
        let (starts, mut all) = (Vec::from_iter((0..count).step_by(BATCH)), Vec::new());
        let write_batch = |&start: &usize| {
            self.write(|w| (start..count.min(start + BATCH)).for_each(|it| write(w, it)))
        };
        in_order(&starts, write_batch, |text| all.extend(text));
        all
    }
}

impl<'m, S> Writer<'m, S> {
    /// Whether the function's text is stored as it is written.
    pub fn is_long(&self) -> bool {
        self.body.insts.len() > 4096
    }

    /// Stores the text so far. Nothing can then be put inside it.
    pub fn store(&mut self) {
        let text = std::mem::replace(&mut self.out, String::with_capacity(LONG_TEXT + 1024));
        self.stored.extend(self.index.store.keep(text));
    }

    /// Call this after the line of each instruction.
    #[inline]
    pub fn end_instruction(&mut self) {
        if self.out.len() >= LONG_TEXT && self.is_long() {
            self.store();
        }
    }

    pub fn type_of(&self, value: Val) -> &'m Ty {
        self.body.type_of(value)
    }

    /// The keyword before an operand of a landing pad.
    pub fn clause_kind(&self, clause: Val) -> &'static str {
        if matches!(self.type_of(clause), Ty::Array(_)) { "filter" } else { "catch" }
    }

    /// Writes each item with `write`, with commas between.
    pub fn commas<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        for (position, item) in items.into_iter().enumerate() {
            if position > 0 {
                self.out.push_str(", ");
            }
            write(self, item);
        }
    }
}

pub trait Piece<S> {
    fn put(self, w: &mut Writer<'_, S>);
}

macro_rules! put {
    ($w:expr, $($piece:expr),+ $(,)?) => {{
        $(
            let piece = $piece;
            $crate::llvm::print::writer::Piece::put(piece, $w);
        )+
    }};
}

pub(super) use put;

impl<S> Piece<S> for &str {
    #[inline]
    fn put(self, w: &mut Writer<'_, S>) {
        w.out.push_str(self);
    }
}

macro_rules! integer_pieces {
    ($($int:ty),*) => {$(
        impl<S> Piece<S> for $int {
            fn put(self, w: &mut Writer<'_, S>) {
                // Most numbers are short, and copying a string of unknown length takes a call.
                let digit = |value: $int| char::from(b'0' + value as u8 % 10);
                if (0..100).contains(&self) {
                    if self >= 10 {
                        w.out.push(digit(self / 10));
                    }
                    return w.out.push(digit(self));
                }
                w.out.push_str(itoa::Buffer::new().format(self));
            }
        }
    )*};
}

integer_pieces!(i32, i64, i128, u16, u32, u64, usize);

impl<S, P: Piece<S>> Piece<S> for Option<P> {
    #[inline]
    fn put(self, w: &mut Writer<'_, S>) {
        if let Some(piece) = self {
            piece.put(w);
        }
    }
}

macro_rules! tuple_pieces {
    ($(($($part:ident $position:tt),*))*) => {$(
        impl<S, $($part: Piece<S>),*> Piece<S> for ($($part,)*) {
            #[inline]
            fn put(self, w: &mut Writer<'_, S>) {
                $(self.$position.put(w);)*
            }
        }
    )*};
}

tuple_pieces!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4));

/// Pieces with commas between.
pub struct Commas<I>(pub I);

impl<S, I: IntoIterator<Item: Piece<S>>> Piece<S> for Commas<I> {
    fn put(self, w: &mut Writer<'_, S>) {
        w.commas(self.0, |w, piece| piece.put(w));
    }
}

/// Pieces with nothing between.
pub struct Each<I>(pub I);

impl<S, I: IntoIterator<Item: Piece<S>>> Piece<S> for Each<I> {
    fn put(self, w: &mut Writer<'_, S>) {
        self.0.into_iter().for_each(|piece| piece.put(w));
    }
}

/// A string literal, with escapes that LLVM and MLIR read alike.
pub struct Quoted<T>(pub T);

impl<S, T: AsRef<[u8]>> Piece<S> for Quoted<T> {
    fn put(self, w: &mut Writer<'_, S>) {
        let _ = crate::ir::Quoted(self.0.as_ref()).write_to(&mut w.out);
    }
}

/// A name after its sigil, quoted unless both syntaxes take it bare.
pub struct Name<'a>(pub &'a str);

impl<S> Piece<S> for Name<'_> {
    fn put(self, w: &mut Writer<'_, S>) {
        let bare = self.0.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            // With no early exit the compiler tests many bytes at once, which pays for mangled names.
            && self.0.bytes().fold(true, |all, it| {
                all & (it.is_ascii_alphanumeric() | (it == b'_') | (it == b'.'))
            });
        if bare { put!(w, self.0) } else { put!(w, Quoted(self.0)) }
    }
}

pub fn symbol(name: &str) -> (&'static str, Name<'_>) {
    ("@", Name(name))
}

/// Lines of comment, each after this marker.
pub struct Comment<'a>(pub &'static str, pub &'a str);

impl<S> Piece<S> for Comment<'_> {
    fn put(self, w: &mut Writer<'_, S>) {
        for line in self.1.split(char::is_control) {
            put!(w, self.0, line, "\n");
        }
    }
}

impl<S> Piece<S> for Gap {
    fn put(self, w: &mut Writer<'_, S>) {
        put!(w, (GAP_START, w.notes.gaps.insert_full(self).0, LISTED));
    }
}

/// The number that one of the draft's debug nodes will have in the module.
pub struct NodeNumber(pub NodeId);

impl<S> Piece<S> for NodeNumber {
    fn put(self, w: &mut Writer<'_, S>) {
        put!(w, GAP_START, self.0.index(), NODE);
    }
}

impl<S> Piece<S> for Atomic {
    fn put(self, w: &mut Writer<'_, S>) {
        let scope = self.single_thread.then_some(" syncscope(\"singlethread\")");
        put!(w, scope, " ", self.ordering.keyword());
    }
}
