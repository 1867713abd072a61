//! Puts finished drafts together as one text, and fills their gaps.

use std::fmt;

use rayon::prelude::*;

use super::draft::{Draft, GAP_START, Gap, NODE, Notes};
use super::store::{Store, Stored};
use crate::llvm::{NodeId, TbaaTag};
use crate::support::text::{Sink, Text};

/// A finished draft.
pub struct Page {
    text: Vec<Stored>,
    pub(super) notes: Notes,
    /// Which of the module's debug nodes each of the draft's own has become.
    pub nodes: Vec<NodeId>,
}

impl Page {
    pub fn new(draft: Draft, store: &Store) -> Self {
        Self { text: store.keep(draft.text), notes: draft.notes, nodes: Vec::new() }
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

/// Text, with the module's gap or node that each of its own is.
#[derive(Default)]
struct Bound {
    text: Vec<Stored>,
    gaps: Vec<u32>,
    nodes: Vec<NodeId>,
}

/// Each page comes with the place of each of its gaps among [`Fillings::texts`].
pub fn bind(pages: impl Iterator<Item = (Page, Vec<u32>)>, around: Around, store: Store) -> Text {
    let Around { head, tail, fillings } = around;
    let [head, tail] = [head, tail].map(|text| Bound { text, ..Bound::default() });
    let pages = pages.map(|(Page { text, nodes, .. }, gaps)| Bound { text, gaps, nodes });
    let all: Vec<_> = [head].into_iter().chain(pages).chain([tail]).collect();
    if store.has_spool() {
        return Text::promised(move |sink| {
            let mut buffer = Vec::new();
            all.iter().try_for_each(|page| page.pour(&store, &mut buffer, &fillings, sink))
        });
    }
    let filled = all.into_par_iter().with_min_len(8).map(|page| page.into_text(&store, &fillings));
    Text::join(filled.collect::<Vec<_>>())
}

impl Bound {
    fn into_text(mut self, store: &Store, fillings: &Fillings) -> Text {
        let length = match &mut self.text[..] {
            [Stored::InMemory(text)] if self.gaps.is_empty() && self.nodes.is_empty() => {
                return std::mem::take(text).into();
            }
            [Stored::InMemory(text)] => text.len(),
            _ => 0,
        };
        let mut filled = String::with_capacity(length);
        let mut add = |text: &str| fmt::Write::write_str(&mut filled, text);
        self.pour(store, &mut Vec::new(), fillings, &mut add).expect("it is all in memory");
        filled.shrink_to_fit();
        filled.into()
    }

    /// Fails if the sink does, or if the spool does not give back what it took.
    fn pour(
        &self,
        store: &Store,
        buffer: &mut Vec<u8>,
        fillings: &Fillings,
        sink: Sink<'_>,
    ) -> fmt::Result {
        for stored in &self.text {
            let mut rest = store.read(stored, buffer).or(Err(fmt::Error))?;
            while let Some(start) = memchr::memchr(GAP_START.as_bytes()[0], rest.as_bytes()) {
                sink(&rest[..start])?;
                let mut digits = itoa::Buffer::new();
                let filled = self.fill(&rest[start + GAP_START.len()..], fillings, &mut digits);
                let filling;
                (filling, rest) = filled.ok_or(fmt::Error)?;
                sink(filling)?;
            }
            sink(rest)?;
        }
        Ok(())
    }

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
