//! What a name at some place means, where it is defined, and where else it is mentioned.

use std::borrow::Cow;

use super::part::{Part, extent};
use crate::dialect::key;
use crate::ir::{OpRef, RecordRef, RegionRef, Source, ValueRef};
use crate::support::diag::Span;
use crate::text::syntax::{NameKind, unescape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Value,
    Block,
    Symbol,
    Alias,
    Record,
}

/// A name, at one place in the text.
pub struct Mention<'m> {
    pub space: Space,
    pub span: Span,
    /// A value's, block's or alias's has its sigil. A symbol's or record's is unescaped.
    pub name: Cow<'m, str>,
    /// What stands before a record's name inside its quotes, such as `struct.`.
    pub prefix: &'static str,
}

/// A value or block, and the text in which its name means it.
#[derive(Clone, Copy)]
pub struct Local<'m> {
    pub name: Span,
    pub scope: Span,
    pub value: Option<ValueRef<'m>>,
}

/// The text that a word or a string stands for.
fn plain(text: &str) -> Option<Cow<'_, str>> {
    if !text.starts_with('"') {
        return Some(text.into());
    }
    match unescape(Some(text).filter(|it| it.len() > 1 && it.ends_with('"'))?)? {
        Cow::Borrowed(bytes) => str::from_utf8(bytes).ok().map(Cow::from),
        Cow::Owned(bytes) => String::from_utf8(bytes).ok().map(Cow::from),
    }
}

/// `text` without one of these endings, nor the white space after that.
fn before<'t>(text: &'t str, endings: &[&str]) -> Option<&'t str> {
    endings.iter().find_map(|ending| text.trim_end().strip_suffix(ending))
}

/// A region that the parser made has no text of its own.
fn written_span(region: RegionRef<'_>) -> Span {
    let mut around = std::iter::successors(Some(region), |it| it.op().block()?.region());
    around.find(|it| !it.data.span.is_empty()).map_or(extent(region.op().item()), |it| it.data.span)
}

impl Part {
    pub fn mention_at(&self, offset: u32) -> Option<Mention<'_>> {
        self.name_at(offset).and_then(|(kind, span)| self.mention(kind, span))
    }

    fn mention(&self, kind: NameKind, span: Span) -> Option<Mention<'_>> {
        let (text, mut prefix) = (self.text(span), "");
        let (space, mut name) = match kind {
            _ if text.len() < 2 && kind != NameKind::Word => return None,
            NameKind::Value => (Space::Value, text.into()),
            NameKind::Block => (Space::Block, text.into()),
            NameKind::Alias => (Space::Alias, text.into()),
            NameKind::Symbol => (Space::Symbol, plain(&text[1..])?),
            NameKind::String | NameKind::Word => (self.space_by_context(kind, span)?, plain(text)?),
            NameKind::Comment => return None,
        };
        if space == Space::Record && self.module().find_record(&name).is_none() {
            prefix = ["struct.", "class.", "union."]
                .into_iter()
                .find(|it| name.starts_with(it))
                .unwrap_or("");
            name = name[prefix.len()..].to_owned().into();
        }
        Some(Mention { space, span, name, prefix })
    }

    /// Records, and in some places symbols, are named by a plain string or word.
    fn space_by_context(&self, kind: NameKind, span: Span) -> Option<Space> {
        let source = self.module().source();
        let (left, right) = (&source[..span.start as usize], &source[span.end as usize..]);
        let in_header = self.module().attributes().is_some_and(|(_, header)| header.contains(span));
        if in_header && before(left, &["{", ","]).is_some() {
            let value = right.trim_start().strip_prefix('=')?.trim_start();
            let is_of_record = value.starts_with("#cir.record_layout") || value.starts_with('[');
            return self
                .module()
                .find_record(&plain(self.text(span))?)
                .filter(|_| is_of_record)
                .map(|_| Space::Record);
        }
        let opened = before(before(left, &["struct", "class", "union"]).unwrap_or(left), &["<"]);
        let is_after = |names: &[&str]| opened.and_then(|it| before(it, names)).is_some();
        match () {
            _ if kind != NameKind::String => None,
            _ if is_after(&["!cir.struct", "!cir.record", "!cir.union", "!cir.self"]) => {
                Some(Space::Record)
            }
            _ if is_after(&["#cir.global_ctor", "#cir.global_dtor"]) => Some(Space::Symbol),
            _ if before(left, &["="]).and_then(|it| before(it, &["sym_name"])).is_some() => {
                Some(Space::Symbol)
            }
            _ => None,
        }
    }

    /// The values, or the blocks, that a function names.
    pub fn locals<'m>(&'m self, item: OpRef<'m>, space: Space) -> Vec<Local<'m>> {
        let spanning = |start: u32, name: &str| Span::new(0, name.len()).shifted(start);
        let value = |(id, _)| {
            let value = item.value(id);
            let scope = match value.data().source {
                Source::Unknown => Span { start: value.data().at, ..extent(item) },
                _ => written_span(value.block()?.region()?),
            };
            Some(Local { name: spanning(value.data().at, value.name()), scope, value: Some(value) })
        };
        let blocks = item
            .walk()
            .flat_map(OpRef::regions)
            .flat_map(|region| region.blocks().map(move |it| (region, it)));
        let mut all: Vec<_> = match space {
            Space::Value => item.body.values.iter().filter_map(value).collect(),
            _ => blocks
                .filter_map(|(region, block)| {
                    let name = spanning(block.data.span.start, block.label()?);
                    Some(Local { name, scope: written_span(region), value: None })
                })
                .collect(),
        };
        all.retain(|it| {
            !it.name.is_empty() && self.module().source().get(it.name.range()).is_some()
        });
        all
    }

    /// Those that a mention may mean.
    fn namesakes(&self, mention: &Mention<'_>) -> Vec<Local<'_>> {
        let all = self.item_at(mention.span.start).map(|item| self.locals(item, mention.space));
        all.into_iter().flatten().filter(|it| self.text(it.name) == mention.name).collect()
    }

    pub fn local(&self, mention: &Mention<'_>) -> Option<Local<'_>> {
        let mut all = self.namesakes(mention);
        // `%x#1` is the second of the results that share a name.
        let rest = self.module().source()[mention.span.end as usize..].strip_prefix('#');
        let number =
            rest.and_then(|it| it.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok());
        all.retain(|it| {
            it.value.and_then(|it| it.data().pack_index).is_none_or(|it| it == number.unwrap_or(0))
        });
        resolve(&all, mention.span)
    }

    pub fn record(&self, mention: &Mention<'_>) -> Option<RecordRef<'_>> {
        self.module().find_record(&mention.name)
    }

    pub fn definition(&self, mention: &Mention<'_>) -> Option<Span> {
        let first_in = |span: Span| {
            let mut all = self.names(span).filter_map(|(kind, span)| self.mention(kind, span));
            all.find(|it| it.space == mention.space && it.name == mention.name).map(|it| it.span)
        };
        match mention.space {
            Space::Value | Space::Block => Some(self.local(mention)?.name),
            Space::Alias => first_in(self.alias(&mention.name)?),
            Space::Record => first_in(self.module().context[self.record(mention)?.id()].span),
            Space::Symbol => {
                // A function with a mistake in its header may have no name but in its text.
                let item = self.module().symbol(&mention.name).map(|it| it.span_of(key::SYM_NAME));
                let mut unread = self.module().items().filter(|it| it.symbol_name().is_none());
                let first_symbol =
                    |it: OpRef<'_>| self.names(it.span()).find(|it| it.0 == NameKind::Symbol);
                item.and_then(first_in)
                    .or_else(|| unread.find_map(|it| first_in(first_symbol(it)?.1)))
            }
        }
    }

    /// In the order of the text.
    pub fn mentions(&self, mention: &Mention<'_>) -> Vec<Mention<'_>> {
        let is_local = matches!(mention.space, Space::Value | Space::Block);
        let within = match self.item_at(mention.span.start) {
            Some(item) if is_local => extent(item),
            _ if is_local => return Vec::new(),
            _ => Span::new(0, self.module().source().len()),
        };
        let same = |(kind, span)| {
            self.mention(kind, span)
                .filter(|it| it.space == mention.space && it.name == mention.name)
        };
        let mut all: Vec<_> = self.names(within).filter_map(same).collect();
        if is_local {
            let mut namesakes = self.namesakes(mention);
            let Some(own) = resolve(&namesakes, mention.span) else { return all };
            namesakes.retain(|it| own.scope.contains(it.scope));
            all.retain(|it| {
                (own.scope.contains(it.span) || it.span == own.name)
                    && resolve(&namesakes, it.span).is_some_and(|it| it.name == own.name)
            });
        }
        all
    }
}

/// The innermost of the namesakes that are in scope at `at`.
fn resolve<'m>(namesakes: &[Local<'m>], at: Span) -> Option<Local<'m>> {
    let in_scope = namesakes.iter().filter(|it| it.name == at || it.scope.contains(at));
    in_scope.max_by_key(|it| (it.name == at, it.scope.start)).copied()
}
