//! Writes the type aliases afresh at the top of the file, each with the comments that were its own.

use std::borrow::Cow;

use super::shared::{MovedComments, OldAlias};
use super::writer::Writer;
use crate::ir::{Entry, Module, RecordAliases, TypeId};
use crate::support::diag::Span;
use crate::text::syntax::spacing::{line_breaks_before, normalised};
use crate::text::syntax::{Rule, Tree};

/// The type of an alias, if `records` defines that alias anew.
pub fn rewritten_type(module: &Module, records: &RecordAliases, entry: &Entry) -> Option<TypeId> {
    let Entry::Alias { name, value, .. } = entry else { return None };
    let ty = module.context.meaning(*value).ty()?;
    (records.alias(ty) == Some(&module.context[*name])).then_some(ty)
}

/// The comments that move with an alias, and the others. An alias takes those inside it, the one
/// that ends its line and, unless they open the file, those on the lines above.
pub fn split_comments<'m>(
    module: &'m Module,
    records: &RecordAliases<'_>,
) -> (MovedComments<'m>, Cow<'m, [Span]>) {
    let (mut moved, mut staying) = (MovedComments::default(), Vec::new());
    let mut rest = &module.comments[..];
    let adjoin =
        |end, start| module.text(Span { start: end, end: start }).trim_ascii_start().is_empty();
    let is_alone = |comment: &Span| line_breaks_before(module.source(), comment.start) > 0;
    for (index, entry) in module.entries.iter().enumerate() {
        let (Entry::Alias { span, value, .. }, Some(ty)) =
            (entry, rewritten_type(module, records, entry))
        else {
            continue;
        };
        let [mut first, mut end] =
            [span.start, span.end].map(|at| rest.partition_point(|it| it.start < at));
        let mut top = span.start;
        while let Some(above) = rest[..first].last()
            && index > 0
            && is_alone(above)
            && adjoin(above.end, top)
        {
            (first, top) = (first - 1, above.start);
        }
        end += usize::from(
            rest.get(end).is_some_and(|it| adjoin(span.end, it.start) && !is_alone(it)),
        );
        staying.extend(&rest[..first]);
        let value = module.context[*value].span;
        moved.insert(ty, OldAlias { start: span.start, value, comments: &rest[first..end] });
        rest = &rest[end..];
    }
    staying.extend(rest);
    (moved, staying.into())
}

/// The `#cir.record.decl.ast` that may end a record's text, and is no part of its type.
fn declaration(module: &Module, ty: TypeId) -> Option<&str> {
    let span = module.context[module.context.types.as_record(ty)?].span;
    module.text(span).find('#')?;
    let tree = Tree::parse(Rule::record_type, module.source(), span).ok()?;
    Some(tree.root().find(Rule::declaration)?.text())
}

impl Writer<'_> {
    pub fn definitions(&mut self, module: &Module, records: &RecordAliases<'_>) {
        let (shared, staying, run) = (self.shared, self.comments, self.item);
        let all = records.to_string();
        let mut rest = &*all;
        let mut aliases = records.iter().peekable();
        while let Some((ty, alias)) = aliases.next() {
            // A type that circlet does not know is shown by its text, which may take many lines.
            let next = aliases.peek().and_then(|(_, alias)| rest.find(&format!("\n{alias} = ")));
            let text;
            (text, rest) = rest.split_at(next.unwrap_or(rest.len()));
            let mut text = normalised(&text.trim()[alias.len() + " = ".len()..]).into_owned();
            if let Some(declaration) = declaration(module, ty).filter(|_| !text.ends_with(".ast>"))
            {
                text.insert_str(text.len() - 1, &format!(" {}", normalised(declaration)));
            }
            let old = shared.moved_comments.get(&ty).copied().unwrap_or_default();
            (self.comments, self.item) = (old.comments, old.value);
            self.comments_before(old.start);
            self.comments_above(old.value.start);
            if !self.can_keep_comments(old.value, &text) {
                self.comments_above(old.value.end);
            }
            self.new_line();
            self.push_all([alias, " = "]);
            self.in_place_of(old.value, &text);
            self.comments_before(u32::MAX);
        }
        (self.comments, self.item) = (staying, run);
    }
}
