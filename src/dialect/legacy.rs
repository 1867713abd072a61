//! Reads properties by name from an op's spelling, for the code that has no keys yet.

use super::key;
use crate::ir::{AttrRef, Field, OpRef, Role};
use crate::lower::{Builder, Definitions, Lowering};
use crate::support::diag::{Result, Span};

pub enum Lower {
    With(for<'m> fn(&mut Builder<'m>, OpRef<'m>) -> Result<()>),
    /// A call of this LLVM intrinsic, overloaded on the result's type, with the op's operands.
    Intrinsic(&'static str),
    /// For an op that stands directly in the module.
    Symbol(for<'m> fn(&'m Lowering<'m>, OpRef<'m>) -> Result<Definitions>),
    /// Its family has a file under `lower/ops`.
    Moved,
}

impl<'m> OpRef<'m> {
    pub(crate) fn is_named(self, name: &str) -> bool {
        self.opcode().name() == name
    }

    fn meaning(self, field: &Field) -> AttrRef<'m> {
        field.term.map_or(self.context.unit(), |term| self.context.meaning(term))
    }

    pub(crate) fn dismiss_named(self, names: &[&str]) {
        let named = self.stored().filter(|it| it.1.key.0.names.iter().any(|it| names.contains(it)));
        named.for_each(|(index, _)| self.body.note_read(index));
    }

    fn find(self, name: &str) -> Option<(&'m Field, AttrRef<'m>)> {
        self.dismiss_named(&[name]);
        self.fields().iter().find_map(|field| match field.slot.role {
            Role::Property if field.slot.name == name => Some((field, self.meaning(field))),
            Role::Properties | Role::Attributes => Some((field, self.meaning(field).entry(name)?)),
            _ => None,
        })
    }

    pub(crate) fn attr(self, name: &str) -> Option<AttrRef<'m>> {
        Some(self.find(name)?.1)
    }

    pub(crate) fn attr_span(self, name: &str) -> Span {
        self.find(name).map_or(self.span(), |(field, _)| self.field_span(field))
    }

    pub(crate) fn list(self, name: &str) -> impl Iterator<Item = AttrRef<'m>> {
        let in_place = (self.fields().iter())
            .filter(move |field| field.slot.role == Role::Element && field.slot.name == name);
        let in_array = self.attr(name).into_iter().flat_map(AttrRef::elements);
        in_place.map(move |field| self.meaning(field)).chain(in_array)
    }

    pub(crate) fn flag(self, name: &str) -> bool {
        self.attr(name).is_some_and(AttrRef::is_set)
    }

    pub(crate) fn keyword(self, name: &str) -> Option<&'m str> {
        let value = self.attr(name)?;
        value.keyword().or(value.string())
    }

    pub(crate) fn unsigned(self, name: &str) -> Option<u64> {
        self.attr(name)?.unsigned()
    }

    pub(crate) fn string(self, name: &str) -> Option<&'m str> {
        self.attr(name)?.string()
    }

    pub(crate) fn symbol(self, name: &str) -> Option<&'m str> {
        self.attr(name)?.symbol_name()
    }

    pub(crate) fn arg_attrs(self) -> Vec<Option<AttrRef<'m>>> {
        let mut all: Vec<_> = self.elements(key::ARG_ATTRS).map(Some).collect();
        let in_place = self.fields().iter().any(|field| field.slot.role == Role::ArgAttrs);
        if in_place && self.signature().is_none() && self.callee().is_none() {
            all.remove(0);
        }
        all
    }

    pub(crate) fn result_attrs(self) -> Option<AttrRef<'m>> {
        self.elements(key::RES_ATTRS).next()
    }

    pub(crate) fn member_index(self) -> Option<AttrRef<'m>> {
        self.attr("index_attr").or_else(|| self.attr("member_index"))
    }
}
