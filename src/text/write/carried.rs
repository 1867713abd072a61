//! Writes what the generic form carries in the attributes of its first module, so that it survives
//! tools that do not know CIR: `circlet.aliases = ["!s32i", !s32i], circlet.era = "llvm-22"`.

use std::ops::Range;

use super::aliases::AFTER_OPS;
use super::runs::outermost_ops;
use super::shared::{Carried, Shared};
use crate::dialect::header::{CARRIED_ALIASES, CARRIED_ERA, CARRIED_LAYOUT};
use crate::ir::{Entry, Era, Module, ModuleHeader};
use crate::support::diag::Span;
use crate::text::syntax::{Rule, Tree};

impl<'m> Shared<'m> {
    /// Sets `carried` and `wrapped`, once the aliases are settled.
    pub fn with_carried(mut self, module: &'m Module) -> Self {
        // The canonical form puts a module around anything but one module.
        let is_outermost = self.canonical().is_none() || outermost_ops(module).len() == 1;
        let header = module.headers().next().filter(|_| is_outermost);
        let written = header.and_then(|it| it.attributes).map(|it| self.context.spelling(it));
        if !(self.generic || self.changes_aliases() && written.is_some_and(may_carry)) {
            return self;
        }
        let (mut entries, era) = (String::new(), self.era(false));
        for name in self.alias_names(module) {
            entries += if entries.is_empty() { CARRIED_ALIASES } else { "" };
            let before = if entries.len() == CARRIED_ALIASES.len() { " = [\"" } else { ", \"" };
            entries.extend([before, name, "\", ", name]);
        }
        if entries.is_empty() && (era == Era::Latest || header.is_none()) {
            return self;
        }
        let separator = if entries.is_empty() { "" } else { "], " };
        entries.extend([separator, CARRIED_ERA, " = \"", era.name(), "\""]);
        self.carried = Some(Carried { entries, header });
        let last = module.entries.iter().rposition(|it| matches!(it, Entry::Item(_)));
        if let (None, Some(last), Some(late)) = (header, last, &mut self.late_entries) {
            late.end = late.end.max(last + 1);
            self.wrapped = Some(Range { end: last + 1, ..*late });
        }
        self
    }

    /// Whether a list of aliases that the input carries may no longer be right.
    pub fn changes_aliases(&self) -> bool {
        self.late_entries.is_some() || self.records.is_some()
    }

    /// Those that are defined before the ops, in order and apart from locations.
    fn alias_names(&self, module: &'m Module) -> Vec<&str> {
        if let Some(aliases) = self.aliases {
            let early = aliases.definitions.iter().filter(|it| it.position != AFTER_OPS);
            let named = early.filter(|it| !it.node.is_place());
            return named.map(|it| aliases.definition_of(it.node).0).collect();
        }
        let kept = module.entries.iter().filter_map(|entry| match entry {
            Entry::Alias { name, .. } if self.keeps(module, entry) => Some(&module.context[*name]),
            _ => None,
        });
        let of_records = self.records.iter().flat_map(|it| it.iter().map(|(_, name)| name));
        of_records.chain(kept).chain(self.attr_aliases.fresh().map(|(_, name)| name)).collect()
    }

    /// The text of a module's `attributes`, or none, with the entries that it is to carry.
    pub fn with_carried_entries(&self, header: &ModuleHeader, attributes: String) -> String {
        let attributes = with_layout_hidden(&attributes).unwrap_or(attributes);
        let is_carrier = |it: &&Carried<'_>| {
            it.header.map_or(header.span.is_empty(), |it| std::ptr::eq(it, header))
        };
        match (self.carried.as_ref().filter(is_carrier), attributes.strip_suffix('}')) {
            (None, _) => attributes,
            (Some(carried), None | Some("{")) => format!("{{{}}}", carried.entries),
            (Some(carried), Some(own)) => format!("{own}, {}}}", carried.entries),
        }
    }
}

/// To MLIR without CIR, a type of CIR's is a builtin type that no data layout may have an entry for.
/// Nor does it still take the 32-bit numbers of 2023.
fn with_layout_hidden(dictionary: &str) -> Option<String> {
    let after = &dictionary[dictionary.find("dlti.dl_spec")?..];
    let is_refused = |text: &str| {
        text.split('!').skip(1).any(|it| !it.starts_with("llvm.")) || text.contains("xi32>")
    };
    let whole = Span::new(0, dictionary.len());
    let tree = is_refused(after).then(|| Tree::parse(Rule::dictionary, dictionary, whole))?.ok()?;
    let entry = tree.root().children().find(|it| it.child(0).text() == "dlti.dl_spec")?;
    let layout = entry.children().nth(1).map(|it| it.text()).filter(|it| is_refused(it))?;
    let mut text = dictionary.to_owned();
    text.replace_range(entry.span().range(), &format!("{CARRIED_LAYOUT} = [{layout}]"));
    Some(text)
}

fn may_carry(dictionary: &str) -> bool {
    dictionary.contains(CARRIED_ALIASES) || dictionary.contains(CARRIED_ERA)
}

/// A dictionary without the entries that it carried. Nothing if it had no others.
pub fn without_carried(dictionary: &str) -> String {
    let parse = || Tree::parse(Rule::dictionary, dictionary, Span::new(0, dictionary.len())).ok();
    let Some(tree) = may_carry(dictionary).then(parse).flatten() else { return dictionary.into() };
    let is_own = |key: &str| ![CARRIED_ALIASES, CARRIED_ERA].contains(&key.trim_matches('"'));
    let own = tree.root().children().filter(|entry| is_own(entry.child(0).text()));
    let own: Vec<_> = own.map(|entry| entry.text()).collect();
    if own.is_empty() { String::new() } else { format!("{{{}}}", own.join(", ")) }
}
