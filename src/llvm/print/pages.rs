//! Puts finished drafts together as one text, and fills their gaps.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use rayon::prelude::*;

use super::draft::{Draft, GAP_START, Gap, NODE, Notes};
use super::store::{Store, Stored};
use crate::llvm::{NodeId, TbaaTag};
use crate::support::parallel::try_in_order;
use crate::support::text::{Sink, Text};

/// A finished draft.
pub struct Page {
    text: Vec<Stored>,
    pub(super) notes: Notes,
    /// Which of the module's debug nodes each of the draft's own has become.
    pub nodes: Vec<NodeId>,
}

impl Page {
    pub(super) fn new(Draft { mut stored, text, notes }: Draft, store: &Store) -> Self {
        stored.extend(store.keep(text));
        Self { text: stored, notes, nodes: Vec::new() }
    }

    /// The alias tags that its text has.
    pub fn tags(&self) -> impl Iterator<Item = TbaaTag> {
        self.notes.gaps.iter().filter_map(Gap::tag)
    }
}

/// What a syntax adds to the pages.
pub struct Around {
    pub head: Vec<Stored>,
    pub tail: Vec<Stored>,
    pub fillings: Fillings,
}

pub struct Fillings {
    /// For each of the module's gaps.
    pub texts: Vec<String>,
    /// The number that the first debug node is printed with.
    pub first_node: usize,
}

/// The module's gap or node that each of a page's own is.
#[derive(Default)]
struct Numbering {
    gaps: Vec<u32>,
    nodes: Vec<NodeId>,
}

/// All that it takes to write the text.
struct Book {
    store: Arc<Store>,
    numberings: Vec<Numbering>,
    fillings: Fillings,
}

/// Some text, and the number of its page.
type Piece = (Stored, usize);

/// Each page comes with the place of each of its gaps among [`Fillings::texts`].
pub fn bind(
    pages: impl Iterator<Item = (Page, Vec<u32>)>,
    Around { head, tail, fillings }: Around,
    store: Arc<Store>,
) -> Text {
    let [head, tail] = [head, tail].map(|text| (text, Numbering::default()));
    let pages = pages.map(|(Page { text, nodes, .. }, gaps)| (text, Numbering { gaps, nodes }));
    let (mut pieces, mut numberings) = (Vec::new(), Vec::new());
    for (text, numbering) in [head].into_iter().chain(pages).chain([tail]) {
        pieces.extend(text.into_iter().map(|stored| (stored, numberings.len())));
        numberings.push(numbering);
    }
    let book = Book { store, numberings, fillings };
    if book.store.has_spool() {
        return Text::promised(move |sink| book.pour(&pieces, sink));
    }
    let filled = pieces.into_par_iter().with_min_len(8).map(|piece| match piece {
        (Stored::InMemory(text), _) if !text.contains(GAP_START) => text.into(),
        piece => {
            let mut text = book.text_of(&piece).expect("it is in memory").into_owned();
            text.shrink_to_fit();
            text.into()
        }
    });
    Text::join(filled.collect::<Vec<_>>())
}

impl Book {
    /// Other threads read pieces back while this one writes, but only so far ahead.
    fn pour(&self, pieces: &[Piece], sink: Sink<'_>) -> fmt::Result {
        const AHEAD: usize = 16;
        pieces.chunks(AHEAD).try_for_each(|pieces| {
            try_in_order(pieces, |it| self.text_of(it), |text| sink(&text.ok_or(fmt::Error)?))
        })
    }

    /// `None` if the spool does not give back what it took.
    fn text_of<'p>(&self, (stored, page): &'p Piece) -> Option<Cow<'p, str>> {
        let text = self.store.read(stored).ok()?;
        let (mut filled, mut done, mut digits) = (String::new(), 0, itoa::Buffer::new());
        for start in memchr::memchr_iter(GAP_START.as_bytes()[0], text.as_bytes()) {
            if done == 0 {
                filled.reserve(text.len() + text.len() / 4);
            }
            let gap = &text[start + GAP_START.len()..];
            let (filling, rest) = self.numberings[*page].fill(gap, &self.fillings, &mut digits)?;
            filled.extend([text.get(done..start)?, filling]);
            done = text.len() - rest.len();
        }
        Some(if done == 0 { text } else { (filled + &text[done..]).into() })
    }
}

impl Numbering {
    /// What stands for the gap whose number `text` starts with, and the text after the gap.
    fn fill<'f, 't>(
        &self,
        text: &'t str,
        fillings: &'f Fillings,
        digits: &'f mut itoa::Buffer,
    ) -> Option<(&'f str, &'t str)> {
        let (number, rest) = text.split_at(text.bytes().position(|it| !it.is_ascii_digit())?);
        let (number, (kind, rest)) = (number.parse::<usize>().ok()?, rest.split_at_checked(1)?);
        let filling = match kind {
            NODE => digits.format(fillings.first_node + self.nodes.get(number)?.index()),
            _ => &fillings.texts[*self.gaps.get(number)? as usize],
        };
        Some((filling, rest))
    }
}
