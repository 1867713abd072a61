//! Puts the generic form's `<{...}>` together from its entries, each of which pest has read only once.

use smallvec::SmallVec;

use super::terms::TermBuilder;
use crate::ir::{Attr, AttrId, Name};
use crate::support::diag::{Result, Span};
use crate::text::syntax::{Node, Rule, Tree};

impl<'s> TermBuilder<'s> {
    /// Reads the next distinct entry.
    pub fn shared_entry(&mut self, stretch: Node<'_, 's>) {
        let before = (self.module.diagnostics.len(), self.module.written_records.len());
        let entry = stretch.children().next();
        let entry = entry.filter(|it| {
            it.rule() == Rule::entry && it.span() == stretch.span() && it.text().is_ascii()
        });
        let meaning = entry.and_then(|entry| {
            self.nested(entry, |builder| {
                let name = builder.entry_name(entry)?;
                Ok(builder.entry_value(entry, name).map(|value| (name, value)))
            })?
        });
        // A mistake is told, and a record's text rewritten, in each place that has it.
        let is_plain = before == (self.module.diagnostics.len(), self.module.written_records.len());
        self.module.diagnostics.truncate(before.0);
        self.module.written_records.truncate(before.1);
        self.shared_entries.push(meaning.filter(|_| is_plain));
    }

    /// Reads the next distinct stretch, which has these entries.
    pub fn properties(&mut self, stretch: Span, entries: &[u32]) -> Result<()> {
        let all = entries.iter().map(|number| self.shared_entries[*number as usize]);
        match all.collect::<Option<Box<[_]>>>().filter(|all| has_distinct_names(all)) {
            Some(all) => self.in_angles(stretch, Attr::Dict(all)),
            None => self.stretch(Tree::of_stretches(self.source, &[stretch], &[])?.root())?,
        }
        Ok(())
    }
}

fn has_distinct_names(entries: &[(Name, AttrId)]) -> bool {
    let mut names: SmallVec<[Name; 16]> = entries.iter().map(|(name, _)| *name).collect();
    names.sort_unstable();
    names.is_sorted_by(|a, b| a < b)
}
