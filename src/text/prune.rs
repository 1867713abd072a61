//! Takes out of a module's text what it no longer needs: unused aliases, and orphaned comments.

use rustc_hash::FxHashMap;

use super::read::parse;
use super::syntax::{definitions_in, names_in, without_comments};
use super::write::{PrintOptions, print};
use crate::ir::{Entry, Module, TypeId};
use crate::support::diag::Span;

/// The lines of `span` and the comments directly above them, unless other code starts its line.
pub fn with_its_comments(source: &str, span: Span) -> Span {
    const BLANK: [char; 3] = [' ', '\t', '\u{feff}'];
    const BREAKS: [char; 2] = ['\n', '\r'];
    let before = source[..span.start as usize].trim_end_matches(BLANK);
    let starts_line = before.is_empty() || before.ends_with(BREAKS);
    let mut start = if starts_line { before.len() } else { span.start as usize };
    while starts_line && start > 0 {
        let end = start - 1 - usize::from(source[..start].ends_with("\r\n"));
        let above = source[..end].rfind(BREAKS).map_or(0, |it| it + 1);
        if !source[above..end].trim_start().starts_with("//") {
            break;
        }
        start = above;
    }
    // Of the many spans that one line may hold, only the first is followed to its end.
    if !starts_line && !source[span.range()].contains(BREAKS) {
        return span;
    }
    let end = source[span.end as usize..].find(BREAKS);
    Span::new(start, end.map_or(source.len(), |it| span.end as usize + it + 1))
}

/// An alias in printed text, where each has lines of its own.
struct Alias<'m> {
    name: &'m str,
    span: Span,
    ty: Option<TypeId>,
    is_used: bool,
}

/// The same module, read again from a text that has only the aliases that it uses.
pub fn without_unused_aliases(module: &Module) -> Module {
    let whole = parse(print(module, &PrintOptions::default()).to_string().into());
    let mut pruner = Pruner::new(&whole);
    pruner.use_named_in(pruner.text_outside(|_| true).as_str());
    let only_named = pruner.pruned_text();
    // `!cir.self` and a record's short form reach a body without naming the alias that holds it.
    if pruner.use_bodies() {
        let pruned = only_named.map(|text| parse(text.into()));
        let is_whole = |it: &Module| !it.diagnostics.iter().any(|it| it.is_error()) && *it == whole;
        if let Some(pruned) = pruned.filter(is_whole) {
            return pruned;
        }
        while pruner.use_bodies() {}
        return pruner.pruned_text().map_or(whole, |text| parse(text.into()));
    }
    only_named.map_or(whole, |text| parse(text.into()))
}

struct Pruner<'m> {
    module: &'m Module,
    /// In the order of the text.
    aliases: Vec<Alias<'m>>,
    positions: FxHashMap<&'m str, usize>,
}

impl<'m> Pruner<'m> {
    fn new(module: &'m Module) -> Self {
        let mut aliases = Vec::new();
        let location = |(name, location): (Span, Span)| {
            let span = Span { end: location.end, ..name };
            Alias { name: module.text(name), span, ty: None, is_used: false }
        };
        for entry in &module.entries {
            match *entry {
                Entry::Alias { name, value, span } => {
                    let (name, ty) = (&module.context[name], module.context.meaning(value).ty());
                    aliases.push(Alias { name, span, ty, is_used: false });
                }
                Entry::LocationAlias { name, location: it } => aliases.push(location((name, it))),
                Entry::LocationLines(lines) => {
                    aliases.extend(definitions_in(module.source(), lines).map(location))
                }
                _ => {}
            }
        }
        let positions = aliases.iter().map(|it| it.name).zip(0..).collect();
        Self { module, aliases, positions }
    }

    /// The text without the unused aliases, if there are any.
    fn pruned_text(&self) -> Option<String> {
        self.aliases.iter().any(|it| !it.is_used).then(|| self.text_outside(|it| !it.is_used))
    }

    /// The text without some aliases.
    fn text_outside(&self, is_left_out: impl Fn(&Alias<'_>) -> bool) -> String {
        let (source, mut text, mut done) = (self.module.source(), String::new(), 0);
        for alias in self.aliases.iter().filter(|it| is_left_out(it)) {
            // A comment that opens the file is about the file.
            let lines = Some(with_its_comments(source, alias.span)).filter(|it| it.start > 0);
            let lines = lines.unwrap_or_else(|| Span {
                start: alias.span.start,
                ..with_its_comments(source, alias.span)
            });
            text += source.get(done..lines.start as usize).unwrap_or_default();
            done = lines.end as usize;
        }
        text + &source[done..]
    }

    fn use_named_in(&mut self, text: &str) {
        let positions = |text: &str, span: Span| -> Vec<usize> {
            let code = without_comments(text, span, |_| {});
            names_in(&code, b"!#").filter_map(|name| self.positions.get(name).copied()).collect()
        };
        let mut pending = positions(text, Span::new(0, text.len()));
        while let Some(position) = pending.pop() {
            let alias = &mut self.aliases[position];
            if !std::mem::replace(&mut alias.is_used, true) {
                pending.extend(positions(self.module.source(), alias.span));
            }
        }
    }

    /// Uses the aliases that hold the bodies of the records in use, and says whether any is new.
    fn use_bodies(&mut self) -> bool {
        let named = self.aliases.iter().filter(|it| it.is_used).filter_map(|it| it.ty);
        let used = self.module.used_types(named);
        let records = self.module.context.types.records().filter(|(_, it)| used[it.ty.index()]);
        let holder = |body: Span| {
            let after = self.aliases.partition_point(|it| it.span.start <= body.start);
            self.aliases[..after].last().filter(|it| it.span.contains(body) && !it.is_used)
        };
        let names: Vec<_> = records.filter_map(|(_, it)| Some(holder(it.span)?.name)).collect();
        self.use_named_in(&names.join(" "));
        !names.is_empty()
    }
}
