//! Lists, finds, declares and changes the records of a module.

use super::make::{allow_name, refuse};
use super::type_rules::require;
use super::{Module, RecordBody, RecordKind, RecordRef, TypeId};
use crate::support::diag::{Code, Result, Span};

impl Module {
    /// Every record, in the order in which they were first mentioned or made.
    pub fn records(&self) -> impl ExactSizeIterator<Item = RecordRef<'_>> {
        self.context.types.records().map(|(id, _)| RecordRef { context: &self.context, id })
    }

    /// The struct or class of this name, else the union.
    pub fn find_record(&self, name: &str) -> Option<RecordRef<'_>> {
        let (context, name) = (&self.context, self.context.find_name(name)?);
        let mut kinds = [RecordKind::Struct, RecordKind::Union].into_iter();
        kinds
            .find_map(|kind| context.types.find_record(name, kind))
            .map(|id| RecordRef { context, id })
    }

    /// The record of this name, which is incomplete if it is new. A member of its body may then point
    /// to it. A struct and a class of one name are one record.
    pub fn declare_record(&mut self, kind: RecordKind, name: &str) -> Result<TypeId> {
        let empty = || "identified records cannot have an empty name".into();
        refuse(Code::InvalidType, require(!name.is_empty(), empty).and(allow_name(name)))?;
        let name = self.context.intern_name(name);
        self.records_edited |= self.context.types.find_record(name, kind).is_none();
        let id = self.context.types.declare_record(name, kind, Span::default());
        Ok(self.context[id].ty)
    }

    /// Gives a named record a body, or another one. The ops and constants that depend on the old
    /// body are the caller's to mend, and [`verify`](crate::verify) reports those that no longer fit.
    pub fn set_record_body(&mut self, record: TypeId, body: RecordBody) -> Result<()> {
        let context = &self.context;
        context.require_type(record)?;
        let Some(id) = context.types.as_record(record).filter(|id| context[*id].name.is_some())
        else {
            let found = context.show(record);
            let why =
                format!("invalid edit: only a named record can be given a body, not `{found}`");
            return refuse(Code::InvalidEdit, Err(why));
        };
        self.require_body(context[id].kind, &body)?;
        self.records_edited |= context[id].body.as_ref() != Some(&body);
        self.context.types[id].body = Some(body);
        Ok(())
    }

    /// The record that has no name and this body.
    pub fn nameless_record(&mut self, kind: RecordKind, body: RecordBody) -> Result<TypeId> {
        self.require_body(kind, &body)?;
        let before = self.records().len();
        let id = self.context.types.nameless_record(kind, body, Span::default());
        self.records_edited |= self.context.types.records().len() > before;
        Ok(self.context[id].ty)
    }

    fn require_body(&self, kind: RecordKind, body: &RecordBody) -> Result<()> {
        body.types().try_for_each(|ty| self.context.require_type(ty))?;
        refuse(Code::InvalidType, self.context.allow_body(kind, body))
    }
}
