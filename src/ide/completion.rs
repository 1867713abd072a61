//! Lists what may be typed at the cursor. It goes by the text before the cursor, since the op that is
//! being typed can seldom be read.

use super::hover::shortened;
use super::members::record_of;
use super::names::Space;
use super::part::Part;
use crate::dialect::{self, Traits, forms, is_name_in, leading_words, opcodes_named};
use crate::ir::{Entry, Quoted, SymbolName, ValueRef};
use crate::support::diag::Span;
use crate::text::syntax::NameKind;

/// Something that may be typed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Completion {
    /// All of it, with its sigil.
    pub text: String,
    /// What it is.
    pub kind: CompletionKind,
    /// Its type, form or definition.
    pub detail: String,
    /// An op's description.
    pub description: &'static str,
}

/// What a [`Completion`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CompletionKind {
    /// The name of an op.
    Op,
    /// A word of an op, such as the kind of a cast.
    Word,
    /// A value that is in scope.
    Value,
    /// A block of the region.
    Block,
    /// A function or global.
    Symbol,
    /// The alias of a type or attribute.
    Alias,
    /// The name of a record.
    Record,
    /// The index of a member.
    Member,
}

fn completion(kind: CompletionKind, text: impl ToString, detail: &str) -> Completion {
    Completion { text: text.to_string(), kind, detail: shortened(detail), description: "" }
}

impl Part {
    pub fn completions(&self, offset: u32) -> (Span, Vec<Completion>) {
        let mut before: Vec<_> = self.names(Span { end: offset, ..self.line_at(offset) }).collect();
        let nothing = (NameKind::Word, Span { start: offset, end: offset });
        let (kind, mut typed) = before.pop_if(|it| it.1.end == offset).unwrap_or(nothing);
        let left = self.module().source()[..typed.start as usize].trim_end();
        let all = match kind {
            NameKind::Value => self.local_completions(typed, Space::Value),
            NameKind::Block => self.local_completions(typed, Space::Block),
            NameKind::Symbol => self.symbol_completions(),
            NameKind::Alias => self.alias_completions(self.text(typed)),
            NameKind::String if left.ends_with("!cir.self<") => {
                // An editor may have closed the string already.
                typed.end += u32::from(self.module().source()[offset as usize..].starts_with('"'));
                let names = self.module().records().filter_map(|it| it.name());
                names
                    .map(|it| completion(CompletionKind::Record, Quoted(it.as_bytes()), ""))
                    .collect()
            }
            NameKind::String | NameKind::Comment => Vec::new(),
            NameKind::Word if left.ends_with('[') || left.ends_with("member_index =") => {
                self.member_completions(&before).unwrap_or_default()
            }
            NameKind::Word => {
                let op = before.last().filter(|it| {
                    left[it.1.end as usize..].trim().len() <= 1 && !left.ends_with(['=', '{'])
                });
                match op.map(|it| self.text(it.1)) {
                    Some(op) => {
                        let words = leading_words(op, self.module().era()).into_iter();
                        words.map(|word| completion(CompletionKind::Word, word, "")).collect()
                    }
                    None if before.iter().any(|it| self.text(it.1).starts_with("cir."))
                        && !left.ends_with(['=', '{']) =>
                    {
                        Vec::new()
                    }
                    None => self.op_completions(offset),
                }
            }
        };
        (typed, all)
    }

    fn local_completions(&self, typed: Span, space: Space) -> Vec<Completion> {
        let all =
            self.item_at(typed.start).map(|item| self.locals(item, space)).unwrap_or_default();
        let own_op = self.op_at(typed.start);
        let visible = all.into_iter().filter(|it| {
            let is_ready = |value: ValueRef<'_>| {
                it.name.end < typed.start
                    && value
                        .defining_op()
                        .is_none_or(|op| Some(op) != own_op && op.data.span.end <= typed.start)
            };
            it.scope.contains(typed)
                && it.name.start != typed.start
                && it.value.is_none_or(is_ready)
        });
        let mut all: Vec<_> = visible
            .map(|it| match it.value {
                Some(value) => {
                    let number =
                        value.data().pack_index.map(|it| format!("#{it}")).unwrap_or_default();
                    completion(
                        CompletionKind::Value,
                        format!("{}{number}", value.name()),
                        &value.type_name(),
                    )
                }
                None => completion(CompletionKind::Block, self.text(it.name), ""),
            })
            .collect();
        // The latest value is the likeliest.
        all.reverse();
        all
    }

    fn symbol_completions(&self) -> Vec<Completion> {
        let named = self.module().items().filter_map(|item| Some((item.symbol_name()?, item)));
        named
            .map(|(name, item)| {
                completion(CompletionKind::Symbol, SymbolName(name), self.text(item.span()))
            })
            .collect()
    }

    fn alias_completions(&self, typed: &str) -> Vec<Completion> {
        let context = &self.module().context;
        let alias = |entry: &Entry| match *entry {
            Entry::Alias { name, value, .. } if context[name].starts_with(&typed[..1]) => {
                Some(completion(CompletionKind::Alias, &context[name], context.spelling(value)))
            }
            _ => None,
        };
        self.module().entries.iter().filter_map(alias).collect()
    }

    /// Of the record that the last value before the cursor is or points to.
    fn member_completions(&self, before: &[(NameKind, Span)]) -> Option<Vec<Completion>> {
        let (_, base) = before.iter().rfind(|it| it.0 == NameKind::Value)?;
        let record = record_of(self.local(&self.mention_at(base.start)?)?.value?.ty())?;
        let member = |index| {
            let member = self.member(record, index)?;
            let name = member.name.map(|it| format!("{}: ", it.escape_debug())).unwrap_or_default();
            Some(completion(CompletionKind::Member, index, &(name + &member.type_and_offset())))
        };
        Some((0..record.members().len()).filter_map(member).collect())
    }

    fn op_completions(&self, offset: u32) -> Vec<Completion> {
        let era = self.module().era();
        let is_inside = self.item_at(offset).is_some_and(|item| item.span().end < offset);
        let op = |name: &'static str| {
            let opcode = *opcodes_named(name, era).first()?;
            let form = forms(name, era).into_iter().next()?;
            (is_name_in(name, era) && opcode.traits().contains(Traits::SYMBOL) != is_inside).then(
                || Completion {
                    description: opcode.description(),
                    ..completion(CompletionKind::Op, name, &form.text)
                },
            )
        };
        let mut all: Vec<_> = dialect::names().filter_map(op).collect();
        all.sort_by(|a, b| a.text.cmp(&b.text));
        all
    }
}
