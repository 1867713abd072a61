//! Gives a matched op its meaning: typed properties from its fields and dictionaries, and a
//! function's signature from its header.

use smallvec::SmallVec;

use super::builtin::kept_entries;
use super::reader::Reader;
use crate::dialect::{Accepts, Row, key, slots};
use crate::ir::{
    AnyKey, Attr, AttrId, AttrRef, Field, Form, Name, Property, Role, Run, Signature, TypeId,
};
use crate::support::diag::{Code, Diagnostic, Span};

/// The properties of one op so far.
#[derive(Default)]
struct Found<'a> {
    /// Each with the field that first gave it. The bits of a list index `lists`.
    all: SmallVec<[(Property, &'a Field); 8]>,
    lists: SmallVec<[Vec<AttrId>; 2]>,
    /// The unknown entries of `<{...}>`, and of `{...}`.
    others: [Vec<(Name, AttrId)>; 2],
    /// Something in it has been reported already.
    is_spoilt: bool,
    /// The entry `kind` is no property.
    has_kind: bool,
}

impl Reader<'_> {
    /// Stores the properties that the fields state. Also answers whether they are all sound.
    pub fn read_properties(
        &mut self,
        row: Option<&Row>,
        fields: Run<Field>,
        has_kind: bool,
    ) -> (Run<Property>, bool) {
        // Many ops state nothing but types.
        let is_type = |it: &Field| {
            matches!(it.slot.role, Role::OperandType | Role::ResultType | Role::Syntax)
        };
        let own = fields.of(&self.body.fields);
        if row.is_some() && own.iter().all(is_type) {
            let mut terms = own.iter().filter_map(|it| it.term);
            let end = self.body.properties.len();
            return (Run::new(end..end), !terms.any(|it| is_reported(self.context.meaning(it))));
        }
        let all_fields = std::mem::take(&mut self.body.fields);
        let (fields, mut found) = (fields.of(&all_fields), Found { has_kind, ..Found::default() });
        let mut dictionary = None;
        for field in fields {
            let meaning = || field.term.map(|term| self.context.meaning(term));
            match field.slot.role {
                Role::Property | Role::Element if let Some(key) = field.slot.key => {
                    self.in_place(&mut found, key, field)
                }
                Role::Properties | Role::Attributes => {
                    if field.slot.role == Role::Attributes
                        && let Some(first) = dictionary.replace(field)
                    {
                        self.given_twice("attributes", field, first);
                    }
                    self.in_dictionary(&mut found, row, field);
                }
                Role::ResultAttrs => self.add_list(
                    &mut found,
                    key::RES_ATTRS.any(),
                    meaning().map(|it| it.id),
                    field,
                ),
                _ => found.is_spoilt |= meaning().is_some_and(is_reported),
            }
        }
        self.argument_attrs(&mut found, fields);

        let (first, context) = (self.body.properties.len(), self.context);
        for &(property, _) in found.all.iter().filter(|(it, _)| !it.is_default()) {
            self.body.properties.push(match property.key.0.form {
                Form::List(_) => {
                    let list = std::mem::take(&mut found.lists[property.bits as usize]);
                    Property::of_list(property.key, Run::append(&mut self.body.lists, list))
                }
                _ => property,
            });
        }
        for (entries, key) in
            found.others.iter().zip([key::OTHER_PROPERTIES, key::OTHER_ATTRIBUTES])
        {
            if !entries.is_empty() {
                let bits = context.add_attr(Attr::Dict(entries[..].into())).index() as u64;
                self.body.properties.push(Property { key: key.any(), bits });
            }
        }
        if let (None, Some(term)) = (row, fields.first().and_then(|name| name.term)) {
            let bits = context.name(context.spelling(term).trim_matches('"')).index() as u64;
            self.body.properties.push(Property { key: key::OP_NAME.any(), bits });
        }
        let is_sound = !found.is_spoilt;
        drop(found);
        self.body.fields = all_fields;
        (Run::new(first..self.body.properties.len()), is_sound)
    }

    fn in_place<'f>(&mut self, found: &mut Found<'f>, key: AnyKey, field: &'f Field) {
        let context = self.context;
        let value = match (field.slot.word, field.term) {
            (Some(word), _) => context.attr(context.add_attr(Attr::Keyword(context.name(word)))),
            (None, Some(term)) => context.meaning(term),
            (None, None) => context.unit(),
        };
        if field.slot.role == Role::Property {
            return self.add(found, key, value, field);
        }
        found.is_spoilt |= is_reported(value);
        let is_same_list =
            |(it, first): &&(Property, &Field)| it.key == key && first.slot.role == Role::Element;
        match found.all.iter().find(is_same_list) {
            Some((list, _)) => found.lists[list.bits as usize].push(value.id),
            None => self.add_list(found, key, [value.id], field),
        }
    }

    fn in_dictionary<'f>(&mut self, found: &mut Found<'f>, row: Option<&Row>, field: &'f Field) {
        let context = self.context;
        let dictionary = field.term.map(|term| (term, context.meaning(term).get()));
        let Some((term, Attr::Dict(entries))) = dictionary else {
            found.is_spoilt = true;
            return;
        };
        for (index, &(name, value)) in entries.iter().enumerate() {
            let (name, value) = (&context[name], context.attr(value));
            if found.has_kind && row.is_some() && name == "kind" {
                continue;
            }
            let key = row.and_then(|row| row.key_named(name));
            match (row.and_then(|row| self.older_entry(row, (name, key), value, field)), key) {
                (Some(all), _) => {
                    all.into_iter().for_each(|it| self.add(found, it.0, context.attr(it.1), field))
                }
                (None, Some(key)) => self.add(found, key, value, field),
                (None, None) => {
                    let kept = self.kept_entries.entry(term);
                    let entry = kept.or_insert_with(|| kept_entries(context, term))[index];
                    found.others[usize::from(field.slot.role == Role::Attributes)].push(entry);
                }
            }
        }
    }

    fn add<'f>(
        &mut self,
        found: &mut Found<'f>,
        key: AnyKey,
        value: AttrRef<'_>,
        field: &'f Field,
    ) {
        let value = key.0.mnemonic.map_or(value, |it| value.context.implied(value, it));
        let form = key.0.form;
        let fits = |element: &Form| {
            value.elements().all(|it| is_reported(it) || Property::bits_of(*element, it).is_some())
        };
        match (form, Property::bits_of(form, value)) {
            _ if is_reported(value) => found.is_spoilt = true,
            (_, Some(bits)) => self.add_once(found, Property { key, bits }, field),
            (Form::List(element), _) if matches!(value.get(), Attr::Array(_)) && fits(element) => {
                found.is_spoilt |= value.elements().any(is_reported);
                self.add_list(found, key, value.elements().map(|it| it.id), field);
            }
            _ => {
                let expected = Accepts { form, only: Vec::new(), quoted: false }.description();
                let message = format!("`{}` must be {expected}", key.name());
                let error =
                    Diagnostic::new(Code::InvalidAttribute, self.span_of_field(field), message);
                self.diagnostics.push(error);
            }
        }
    }

    fn add_list<'f>(
        &mut self,
        found: &mut Found<'f>,
        key: AnyKey,
        elements: impl IntoIterator<Item = AttrId>,
        field: &'f Field,
    ) {
        self.add_once(found, Property { key, bits: found.lists.len() as u64 }, field);
        found.lists.push(elements.into_iter().collect());
    }

    fn add_once<'f>(&mut self, found: &mut Found<'f>, property: Property, field: &'f Field) {
        match found.all.iter().find(|(other, _)| other.key == property.key) {
            Some((_, first)) => self.given_twice(property.key.name(), field, first),
            None => found.all.push((property, field)),
        }
    }

    fn given_twice(&mut self, name: &str, again: &Field, first: &Field) {
        let message = format!("`{name}` is given twice");
        let error = Diagnostic::new(Code::InvalidAttribute, self.span_of_field(again), message);
        self.diagnostics.push(error.label(self.span_of_field(first), "first given here"));
    }

    pub fn span_of_field(&self, field: &Field) -> Span {
        let length = field.term.map_or(1, |term| self.context.spelling(term).len());
        Span { start: field.at, end: field.at + length as u32 }
    }

    /// Gathers the dictionaries that follow types into a list with one for each of those types.
    fn argument_attrs<'f>(&mut self, found: &mut Found<'f>, fields: &'f [Field]) {
        let Some(first) = fields.iter().find(|it| it.slot.role == Role::ArgAttrs) else { return };
        let mut all = Vec::new();
        for field in fields {
            match (field.slot.role, field.term, all.last_mut()) {
                (Role::ParamType | Role::OperandType, ..) => all.push(AttrId::EMPTY_DICTIONARY),
                (Role::ArgAttrs, Some(term), Some(last)) => *last = self.context[term].meaning,
                _ => {}
            }
        }
        self.add_list(found, key::ARG_ATTRS.any(), all, first);
    }

    /// The signature that a function's header spells.
    pub fn read_signature(&self, fields: Run<Field>) -> Signature {
        let fields = fields.of(&self.body.fields);
        let types = |role| {
            let terms =
                fields.iter().filter(move |it| it.slot.role == role).filter_map(|it| it.term);
            terms.map(|term| self.type_of(term))
        };
        Signature {
            params: types(Role::ParamType).collect(),
            result: types(Role::ReturnType).next().unwrap_or(TypeId::VOID),
            variadic: fields.iter().any(|it| it.slot.is(&slots::ELLIPSIS)),
        }
    }
}

fn is_reported(value: AttrRef<'_>) -> bool {
    matches!(value.get(), Attr::Undetermined | Attr::Type(TypeId::UNDETERMINED))
}
