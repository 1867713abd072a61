//! Resolves `!cir.self`, which may name a record that the file has only further on.
//!
//! Such a record is guessed to be a struct or a class. If the end of the file shows that it is not,
//! the file is read again, with the kinds of all its records known.

use super::pieces::RecordKinds;
use super::terms::TermBuilder;
use crate::ir::{Name, RecordId, RecordKind, TypeId};
use crate::support::diag::{Code, Diagnostic, MOST_SUGGESTIONS, Result};
use crate::text::syntax::Node;

#[derive(Default)]
pub struct SelfReferences<'s> {
    /// From an earlier reading.
    known: Option<&'s RecordKinds>,
    /// By record, the kind that it was last written with. `None` if only a guess has named it.
    written: Vec<Option<RecordKind>>,
    /// The unions that were taken because no struct had their name so far.
    unions: Vec<Name>,
}

impl<'s> SelfReferences<'s> {
    pub fn new(known: Option<&'s RecordKinds>) -> Self {
        Self { known, ..Self::default() }
    }

    pub fn note_record(&mut self, id: RecordId, kind: RecordKind) {
        self.written.resize(self.written.len().max(id.index() + 1), None);
        self.written[id.index()] = Some(kind);
    }
}

impl<'s> TermBuilder<'s> {
    /// `!cir.self<"name">` is the nearest enclosing record of that name, else the file's.
    pub fn self_reference(&mut self, node: Node<'_, 's>) -> Result<TypeId> {
        let literal = node.child(0);
        let written = self.name(literal.text(), literal.span())?;
        let (prefix, name) =
            self.strip_kind(written).map_or((None, written), |it| (Some(it.0), it.1));
        let is_union = |kind| kind == RecordKind::Union;
        let fits = |kind| prefix.is_none_or(|prefix| is_union(prefix) == is_union(kind));

        let context = &self.module.context;
        let mut enclosing = self.enclosing.iter().rev().flatten().map(|id| &context[*id]);
        if let Some(record) = enclosing.find(|it| it.name == Some(name) && fits(it.kind)) {
            return Ok(record.ty);
        }
        let mut kinds = [RecordKind::Struct, RecordKind::Union].into_iter().filter(|it| fits(*it));
        let kind = match self.selves.known {
            Some(known) => kinds
                .find_map(|kind| known.get(&(context[name].into(), is_union(kind))).copied())
                .ok_or_else(|| self.no_such_record(literal, name, known))?,
            None => kinds
                .find(|kind| context.types.find_record(name, *kind).is_some())
                .unwrap_or(prefix.unwrap_or(RecordKind::Struct)),
        };
        self.selves.unions.extend((prefix.is_none() && is_union(kind)).then_some(name));
        let id = self.context().types.declare_record(name, kind, node.span());
        let ty = self.context()[id].ty;
        if self.enclosing.is_empty() {
            let resolved = self.module.context.show(ty).to_string();
            let message = "`!cir.self` stands outside a record body";
            let error = Diagnostic::new(Code::SelfOutsideRecord, node.span(), message)
                .with_help(format!("an op sees the resolved type, so write `{resolved}`"))
                .with_fix(node.span(), resolved);
            self.report(error);
        }
        self.selves.written.resize(self.selves.written.len().max(id.index() + 1), None);
        Ok(ty)
    }

    /// What the next reading must know, if this one has guessed wrongly.
    pub fn kinds_if_misjudged(&self) -> Option<RecordKinds> {
        let (context, SelfReferences { known, written, unions }) =
            (&self.module.context, &self.selves);
        let records = context.types.records().map(|it| it.1).zip(written);
        let mut named = records.filter_map(|(record, kind)| Some((record, record.name?, *kind)));
        let all = named.clone();
        // A body has given its record the right kind.
        let is_wrong = named.any(|(record, _, kind)| {
            record.body.is_none()
                && kind != Some(record.kind)
                && context.text(record.span).starts_with("!cir.self")
        });
        let has_struct =
            |name: &Name| context.types.find_record(*name, RecordKind::Struct).is_some();
        (known.is_none() && (is_wrong || unions.iter().any(has_struct))).then(|| {
            let entry = |(_, name, kind): (_, Name, Option<RecordKind>)| {
                Some(((context[name].into(), kind? == RecordKind::Union), kind?))
            };
            all.filter_map(entry).collect()
        })
    }

    fn no_such_record(&self, literal: Node<'_, 's>, name: Name, known: &RecordKinds) -> Diagnostic {
        let known = known.keys().map(|(name, _)| &**name);
        let known = known.take_while(|_| self.module.diagnostics.len() < MOST_SUGGESTIONS);
        let message = format!("no record named {}", literal.text());
        Diagnostic::new(Code::UndefinedRecord, literal.span(), message)
            .suggest(&self.module.context[name], known)
    }
}
