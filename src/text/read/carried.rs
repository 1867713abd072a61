//! Reads what the generic form carries in a module's attributes: its aliases and its era.
//!
//! A tool that does not know CIR keeps `!cir.ptr<!s32i>` as text, but drops the definition of
//! `!s32i`. It does keep the attribute `circlet.aliases = ["!s32i", !s32i]`, with the definition
//! in the place of the alias, and so the alias can be defined again.

use super::pieces::Carried;
use super::terms::TermBuilder;
use crate::dialect::header::{CARRIED_ALIASES, CARRIED_ERA, CARRIED_LAYOUT};
use crate::ir::{Entry, Era, Module};
use crate::support::diag::{Code, Diagnostic, Span};
use crate::text::syntax::{Node, Rule, Tree, lists_after, names_in, without_comments};

impl Carried {
    /// Puts the restored aliases among those at the top of the file.
    pub fn place_aliases(&self, module: &mut Module) {
        let Some(needed_at) = self.needed_at else { return };
        let stands_before = |entry: &&Entry| match entry {
            Entry::Alias { span, .. } | Entry::LocationLines(span) => span.end <= needed_at,
            Entry::LocationAlias { location, .. } => location.end <= needed_at,
            _ => false,
        };
        let index = module.entries.iter().take_while(stands_before).count();
        let start = module.entries.get(index).map_or(0, |entry| match entry {
            Entry::Alias { span, .. } | Entry::LocationLines(span) => span.start,
            Entry::LocationAlias { name, .. } => name.start,
            Entry::ModuleStart(header) => header.span.start,
            Entry::Item(id) => module.item(*id).map_or(0, |item| item.span().start),
            Entry::ModuleEnd { span, .. } | Entry::FileMetadata(span) => span.start,
        });
        let span = Span { start, end: start };
        let aliases = self.restored.iter().map(|&(name, value)| Entry::Alias { name, value, span });
        module.entries.splice(index..index, aliases);
    }
}

/// The key and value of a dictionary's entry, which for a hidden data layout are those it stands for.
pub fn unhidden<'t, 's>(
    key: &'s str,
    value: Option<Node<'t, 's>>,
) -> (&'s str, Option<Node<'t, 's>>) {
    match value.filter(|it| key == CARRIED_LAYOUT && it.rule() == Rule::array) {
        Some(list) if list.children().count() == 1 => ("dlti.dl_spec", Some(list.child(0))),
        _ => (key, value),
    }
}

impl<'s> TermBuilder<'s> {
    /// Takes in an entry of a dictionary if it is a carried one, which is no part of the meaning.
    pub fn take_carried(&mut self, key: &str, value: Node<'_, 's>) -> bool {
        match key.trim_matches('"') {
            CARRIED_ALIASES => self.restore_aliases(value, value.span().start),
            CARRIED_ERA => {
                let name = value.text().trim_matches('"');
                let era = Era::ALL.into_iter().find(|era| era.name() == name);
                if era.is_none() {
                    let message = format!("unknown era {} is kept but not used", value.text());
                    self.report(Diagnostic::new(Code::Unchecked, value.span(), message));
                }
                self.carried.era = self.carried.era.or(era);
            }
            _ => return false,
        }
        true
    }

    /// Looks through the file for lists of aliases, since one that is used at `at` is not defined.
    /// Answers whether that is the first time.
    pub fn search_for_aliases(&mut self, at: u32) -> bool {
        if std::mem::replace(&mut self.carried.has_searched, true) {
            return false;
        }
        let source = self.source;
        if memchr::memmem::find(source.as_bytes(), CARRIED_ALIASES.as_bytes()).is_some() {
            let code = without_comments(source, Span::new(0, source.len()), |_| {});
            for list in lists_after(&code, CARRIED_ALIASES) {
                // One that is malformed is reported where its dictionary is read.
                if let Ok(tree) = Tree::parse(Rule::array, source, Span::new(list.start, list.end))
                {
                    self.restore_aliases(tree.root(), at);
                }
            }
        }
        true
    }

    fn restore_aliases(&mut self, list: Node<'_, 's>, needed_at: u32) {
        if !self.carried.lists.insert(list.span().start) {
            return;
        }
        let mut items = list.children();
        while let Some(literal) = items.next() {
            let name = literal.text().strip_prefix('"').and_then(|it| it.strip_suffix('"'));
            let name = name.filter(|it| names_in(it, b"!#").next() == Some(it));
            let (Some(name), Some(value), Rule::array) = (name, items.next(), list.rule()) else {
                let message =
                    format!("`{CARRIED_ALIASES}` must list names and what they stand for");
                let error = Diagnostic::new(Code::InvalidAttribute, literal.span(), message);
                return self.report(error.with_help("it is written like `[\"!s32i\", !s32i]`"));
            };
            if self.defined_alias(name).is_none() {
                let definition = self.apart(|it| it.define(name, literal.span(), value));
                self.carried.restored.push(definition);
                self.carried.needed_at.get_or_insert(needed_at);
            }
        }
    }
}
