//! Copies types and attributes from one module to another.

use rustc_hash::FxHashMap;

use super::make::refuse;
use super::type_rules::require;
use super::{
    AddressSpace, Attr, AttrId, AttrRef, Constant, Context, Module, Name, Note, PropertyValue,
    RecordBody, RecordId, Type, TypeId, TypeRef,
};
use crate::support::diag::{Code, Result};
use crate::support::limits::recurse;

/// Copies types and attributes of one module to one other, each only once. A named record comes with
/// its body, and it is an error if the other module has a different body for that name.
pub struct Copier<'m> {
    from: &'m Context,
    types: FxHashMap<TypeId, TypeId>,
    attrs: FxHashMap<AttrId, AttrId>,
    /// Named records that are declared, and whose bodies are still to be copied.
    pending: Vec<(RecordId, TypeId)>,
}

impl Module {
    /// Copies a type of another module. For many, a [`Copier`] is quicker.
    pub fn copy_type(&mut self, ty: TypeRef<'_>) -> Result<TypeId> {
        Copier::new(ty.context).ty(self, ty.id)
    }

    /// Copies a constant or attribute of another module. For many, a [`Copier`] is quicker.
    pub fn copy_attr(&mut self, attr: AttrRef<'_>) -> Result<AttrId> {
        Copier::new(attr.context).attr(self, attr.id)
    }
}

impl<'m> Copier<'m> {
    /// Copies from the module that has this context.
    pub fn new(from: &'m Context) -> Self {
        Self { from, types: <_>::default(), attrs: <_>::default(), pending: Vec::new() }
    }

    /// The type that `ty` is in `to`.
    pub fn ty(&mut self, to: &mut Module, ty: TypeId) -> Result<TypeId> {
        let copy = self.structure(to, ty).and_then(|copy| self.bodies(to).map(|()| copy));
        // What was copied on the way may lead to the record that failed.
        copy.inspect_err(|_| *self = Self::new(self.from))
    }

    /// Takes `copy` to be what `ty` is in the other module, whatever their names and bodies.
    pub(crate) fn assume(&mut self, ty: TypeId, copy: TypeId) {
        self.types.insert(ty, copy);
    }

    /// Stops at named records, so that a chain of them does not nest.
    fn structure(&mut self, to: &mut Module, ty: TypeId) -> Result<TypeId> {
        if let Some(copy) = self.types.get(&ty) {
            return Ok(*copy);
        }
        let from = self.from;
        from.require_type(ty)?;
        let mut kind = from[ty].clone();
        let copy = match &mut kind {
            Type::Record(id) => match (from[*id].name, &from[*id].body) {
                (None, Some(body)) => {
                    let body = recurse(|| self.body(to, body))?;
                    to.nameless_record(from[*id].kind, body)?
                }
                (name, _) => {
                    let copy =
                        to.declare_record(from[*id].kind, name.map_or("", |it| &from[it]))?;
                    self.pending.push((*id, copy));
                    copy
                }
            },
            Type::Unknown(text) => {
                let text = self.unknown_text(to, *text)?;
                to.context.types.intern(Type::Unknown(text))
            }
            other => {
                if let Type::Pointer { space: AddressSpace::Language(name), .. } = other {
                    *name = to.context.intern_name(&from[*name]);
                }
                for part in other.parts_mut() {
                    *part = recurse(|| self.structure(to, *part))?;
                }
                to.context.types.intern(kind)
            }
        };
        self.types.insert(ty, copy);
        Ok(copy)
    }

    pub(crate) fn body(&mut self, to: &mut Module, body: &RecordBody) -> Result<RecordBody> {
        let mut copy = body.clone();
        for ty in copy.members.iter_mut().map(|it| &mut it.ty).chain(&mut copy.union_padding) {
            *ty = self.structure(to, *ty)?;
        }
        Ok(copy)
    }

    fn bodies(&mut self, to: &mut Module) -> Result<()> {
        while let Some((id, copy)) = self.pending.pop() {
            let Some(body) = &self.from[id].body else { continue };
            let body = self.body(to, body)?;
            match to.context.type_ref(copy).record().and_then(|it| it.body()) {
                None => to.set_record_body(copy, body)?,
                Some(own) => {
                    let record = || self.from.describe_record(id);
                    let why = || format!("{} has a different body in each module", record());
                    refuse(Code::RecordRedefinition, require(own.agrees_with(&body), why))?
                }
            }
        }
        Ok(())
    }

    /// Text that circlet does not know is copied as it is, so it must not depend on its file.
    fn unknown_text(&self, to: &mut Module, text: Name) -> Result<Name> {
        let text = &self.from[text];
        let unescaped = text.replace("\\\\", "").replace("\\\"", "");
        let mut unquoted = unescaped.split('"').step_by(2);
        let is_in_name = |it: char| it.is_ascii_alphanumeric() || "_$-".contains(it);
        let is_alias = |rest: &str| !rest.trim_start_matches(is_in_name).starts_with(['.', '<']);
        let uses_alias = unquoted.any(|part| part.split(['!', '#']).skip(1).any(is_alias));
        let why = || format!("`{text}` cannot be copied: it is unknown, and uses an alias");
        refuse(Code::Unsupported, require(!uses_alias, why))?;
        Ok(to.context.intern_name(text))
    }

    /// The attribute that `id` is in `to`. The symbols that it names are not copied.
    pub fn attr(&mut self, to: &mut Module, id: AttrId) -> Result<AttrId> {
        if let Some(copy) = self.attrs.get(&id) {
            return Ok(*copy);
        }
        let from = self.from;
        from.require_attr(id)?;
        let mut attr = from[id].clone();
        let mut rename = |name: &mut Name| *name = to.context.intern_name(&from[*name]);
        match &mut attr {
            Attr::Keyword(name)
            | Attr::Symbol(name)
            | Attr::Dialect { name, .. }
            | Attr::Constant(Constant::Address { symbol: name, .. }, _)
            | Attr::Constant(Constant::Method(Some(name)), _) => rename(name),
            Attr::Constant(Constant::Label { function, label }, _) => {
                [function, label].into_iter().for_each(rename)
            }
            Attr::Constant(Constant::LabelDifference { function, label, base }, _) => {
                [function, label, base].into_iter().for_each(rename)
            }
            Attr::Dict(entries) => entries.iter_mut().for_each(|(key, _)| rename(key)),
            Attr::Unknown(text) => *text = self.unknown_text(to, *text)?,
            _ => {}
        }
        if let Attr::Type(ty) | Attr::Constant(_, ty) = &mut attr {
            *ty = self.ty(to, *ty)?;
        }
        for part in attr.parts_mut() {
            *part = recurse(|| self.attr(to, *part))?;
        }
        let mut note = from.note(id);
        if let Some(Note::VTable { address_points: Some(points) }) = &mut note {
            *points = self.attr(to, *points)?;
        }
        let copy = to.context.intern_attr(attr);
        let copy = to.context.noted(copy, note);
        self.attrs.insert(id, copy);
        Ok(copy)
    }

    /// The value that a property of an op is in `to`.
    pub fn property(&mut self, to: &mut Module, value: PropertyValue) -> Result<PropertyValue> {
        Ok(match value {
            PropertyValue::Type(ty) => PropertyValue::Type(self.ty(to, ty)?),
            PropertyValue::Attr(id) => PropertyValue::Attr(self.attr(to, id)?),
            PropertyValue::List(ids) => {
                PropertyValue::List(ids.iter().map(|id| self.attr(to, *id)).collect::<Result<_>>()?)
            }
            other => other,
        })
    }
}
