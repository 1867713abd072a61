//! Puts other types and attributes in the place of some, throughout a module.

use rayon::prelude::*;

use crate::ir::{
    Attr, AttrId, AttrRef, Body, Context, Entry, Era, Form, Module, RecordId, Term, Type, TypeId,
};
use crate::support::diag::Span;

/// What stands for each type and each attribute, by its id.
pub struct Substitution {
    types: Vec<TypeId>,
    attrs: Vec<AttrId>,
}

impl Substitution {
    /// Each rule may change a type or attribute whose parts have been replaced already. That of
    /// attributes also gets the original. A record stays the same type.
    pub fn new(
        context: &Context,
        type_rule: impl Fn(&mut Type),
        attr_rule: impl Fn(AttrRef<'_>, &mut Attr),
    ) -> Self {
        let (mut types, mut attrs) = (Vec::<TypeId>::new(), Vec::<AttrId>::new());
        for (id, old) in context.types.iter() {
            let mut new = old.clone();
            new.parts_mut().into_iter().for_each(|part| *part = types[part.index()]);
            type_rule(&mut new);
            types.push(if new == *old { id } else { context.types.add(new) });
        }
        for old in context.attrs() {
            let mut new = old.get().clone();
            if let Attr::Type(ty) | Attr::Constant(_, ty) = &mut new {
                *ty = types[ty.index()];
            }
            new.parts_mut().into_iter().for_each(|part| *part = attrs[part.index()]);
            attr_rule(old, &mut new);
            attrs.push(match new == *old.get() {
                true => old.id,
                false => context.noted(context.add_attr(new), context.note(old.id)),
            });
        }
        Self { types, attrs }
    }

    /// What has been made since stands for itself.
    fn ty(&self, old: TypeId) -> TypeId {
        self.types.get(old.index()).copied().unwrap_or(old)
    }

    fn attr(&self, old: AttrId) -> AttrId {
        self.attrs.get(old.index()).copied().unwrap_or(old)
    }

    fn is_idle(&self) -> bool {
        self.types.iter().enumerate().all(|(index, it)| it.index() == index)
            && self.attrs.iter().enumerate().all(|(index, it)| it.index() == index)
    }

    fn of_body(&self, body: &mut Body) {
        let retype = |ty: &mut TypeId| *ty = self.ty(*ty);
        body.values.iter_mut().for_each(|(_, value)| retype(&mut value.ty));
        if let Some(signature) = &mut body.signature {
            signature.params.iter_mut().chain([&mut signature.result]).for_each(retype);
        }
        let old_lists = body.lists.clone();
        body.lists.iter_mut().for_each(|it| *it = self.attr(*it));
        // Plain numbers stay MLIR's, whatever becomes of its integers as values.
        for numbers in body.properties.iter().filter_map(|it| it.numbers()) {
            body.lists[numbers.range()].copy_from_slice(numbers.of(&old_lists));
        }
        for property in &mut body.properties {
            let old = property.bits as usize;
            property.bits = match property.key.0.form {
                Form::Type => self.ty(TypeId::from_index(old)).index() as u64,
                Form::Constant | Form::Dialect | Form::Any => {
                    self.attr(AttrId::from_index(old)).index() as u64
                }
                _ => continue,
            };
        }
    }
}

impl Module {
    /// Aliases keep their names. The ops' spellings go stale, so it must then be printed in an era.
    pub(crate) fn substitute(&mut self, by: &Substitution) {
        if by.is_idle() {
            return;
        }
        self.edited = true;
        self.bodies.par_iter_mut().flatten().for_each(|body| by.of_body(body));
        let records: Vec<RecordId> = self.context.types.records().map(|it| it.0).collect();
        for id in records {
            let Some(mut body) = self.context[id].body.clone() else { continue };
            body.members.iter_mut().for_each(|it| it.ty = by.ty(it.ty));
            self.context.types.change_body(id, body);
        }
        self.change_headers(|_, all, _| by.attr(all.id));
        for entry in &mut self.entries {
            let Entry::Alias { name, value, .. } = entry else { continue };
            let meaning = by.attr(self.context[*value].meaning);
            if meaning != self.context[*value].meaning {
                *value = self.context.add_term(Term { meaning, ..self.context[*value] });
            }
            if let Some(ty) = self.context.attr(meaning).ty() {
                self.context.name_type(ty, *name);
            }
        }
    }

    /// Gives each module of the file the attributes that `change` makes of its own and their place.
    pub(crate) fn change_headers(
        &mut self,
        mut change: impl FnMut(&Context, AttrRef<'_>, Span) -> AttrId,
    ) {
        for entry in &mut self.entries {
            let Entry::ModuleStart(header) = entry else { continue };
            let Some(old) = header.attributes else { continue };
            let new = change(&self.context, self.context.meaning(old), self.context[old].span);
            if new != self.context[old].meaning {
                let (spelling, span) = (self.context.intern_name(""), self.context[old].span);
                let term = self.context.add_term(Term { spelling, meaning: new, span });
                header.attributes = Some(term).filter(|_| new != AttrId::EMPTY_DICTIONARY);
                self.edited = true;
            }
        }
        self.own_attributes.take();
    }

    /// Whether each op of the text that it was read from is spelt as this era spells it.
    pub fn is_spelt_in(&self, era: Era) -> bool {
        self.context.spelt_in.has(era)
    }

    /// Has every op, type and attribute printed in this era from now on.
    pub(crate) fn set_era(&mut self, era: Era) {
        let has_sob = self.header_entries().any(|it| it.0 == "cir.sob");
        (self.context.era, self.context.has_sob, self.context.is_moved) = (era, has_sob, true);
    }

    /// Removes the aliases of the types and attributes that `is_gone` picks. Nothing may use those.
    pub(crate) fn remove_aliases(&mut self, is_gone: impl Fn(AttrRef<'_>) -> bool) {
        let context = &self.context;
        self.entries.retain(|entry| match entry {
            Entry::Alias { value, .. } => !is_gone(context.meaning(*value)),
            _ => true,
        });
    }
}
