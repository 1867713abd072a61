//! Finds the era of a module whose ops' names and syntax leave it open.

use crate::ir::{Era, Eras, Module, OpRef, Spelling};
use crate::text::write::{PrintOptions, print};
use crate::verify::Verified;

const READ_ONLY: Eras = Eras::until(Era::Year2024);

/// Only a small module is likely to have no op that tells its era, and a large one takes long to print.
const MOST_BYTES: usize = 1 << 20;

impl Verified {
    /// Where the ops' spellings fit several eras, takes the newest that would write all of the
    /// module just as it is written, types and attributes too. With none, or in a
    /// module of over 1 MiB, the era stays.
    ///
    /// Reading alone takes the newest era that fits the ops. This costs a few printings more, and
    /// makes the canonical form of a canonical form the same text.
    pub fn settle_era(&mut self) {
        let module = &mut self.module;
        let candidates = candidates(module);
        if candidates.iter().all(|it| *it == module.era()) {
            return;
        }
        let text = |era| print(module, &PrintOptions::default().with_era(era)).to_string();
        let written = text(None);
        // Upstream's stray spaces are kept only in what is written afresh.
        let is_as_written =
            |era: &Era| text(Some(*era)).split_whitespace().eq(written.split_whitespace());
        if let Some(era) = candidates.into_iter().find(is_as_written) {
            module.context.era = era;
        }
    }
}

/// Newest first. An era that is only read borrows the spelling of each op that it lacks, so its
/// text may seem to mix eras.
fn candidates(module: &Module) -> Vec<Era> {
    let is_generic = |item: OpRef<'_>| item.data.spelling == Spelling::Generic;
    if module.source().len() > MOST_BYTES || module.edited || module.items().any(is_generic) {
        return Vec::new();
    }
    let is_old = |op: OpRef<'_>| op.template().is_some_and(|it| it.eras.and(READ_ONLY) == it.eras);
    let is_mixed = !module.is_spelt_in(module.era());
    let may_be_old =
        READ_ONLY.has(module.era()) || is_mixed && module.items().flat_map(OpRef::walk).any(is_old);
    let fits = |era: &Era| module.is_spelt_in(*era) || may_be_old && READ_ONLY.has(*era);
    Era::ALL.into_iter().rev().filter(|it| *it <= module.era()).filter(fits).collect()
}
