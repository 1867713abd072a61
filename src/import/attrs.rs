//! Makes the attributes of a module of imported records.

use super::contents::{Bitfield, Described};
use crate::ir::{Attr, AttrId, Constant, Context, Param, TypeId};

pub struct Attrs<'c>(pub &'c mut Context);

impl Attrs<'_> {
    pub fn array(&mut self, elements: Vec<AttrId>) -> AttrId {
        self.0.intern_attr(Attr::Array(elements.into()))
    }

    pub fn string(&mut self, text: &str) -> AttrId {
        self.0.intern_attr(Attr::String(text.as_bytes().into()))
    }

    pub fn number(&mut self, value: u64) -> AttrId {
        self.0.intern_attr(Attr::Constant(Constant::Int(value.into()), TypeId::I64))
    }

    pub fn dict(&mut self, entries: &[(&str, AttrId)]) -> AttrId {
        let entries =
            entries.iter().map(|(key, value)| (self.0.intern_name(key), *value)).collect();
        self.0.intern_attr(Attr::Dict(entries))
    }

    pub fn dialect(&mut self, name: &str, params: &[(&str, AttrId)]) -> AttrId {
        let param = |&(key, value): &(&str, AttrId)| {
            let key = Attr::Keyword(self.0.intern_name(key));
            Param { key: Some(self.0.intern_attr(key)), value }
        };
        let params = params.iter().map(param).collect();
        let name = self.0.intern_name(name);
        self.0.intern_attr(Attr::Dialect { name, params })
    }

    /// The inverse of what [`crate::ir::MemberNames`] reads.
    pub fn member(&mut self, member: &Described) -> AttrId {
        match member {
            Described::Nothing => self.string(""),
            Described::Named(name) => self.string(name),
            Described::Anonymous => self.dict(&[("anonymous", self.0.unit().id)]),
            Described::Base(name) => {
                let name = self.string(name);
                self.dict(&[("base", name)])
            }
            Described::Bitfields(fields) => {
                let field = |field: &Option<Bitfield>| {
                    let Some(Bitfield { name, shift, width }) = field else {
                        return self.string("");
                    };
                    let (name, offset) = (self.string(name), self.number(*shift));
                    let size = self.number(u64::from(*width));
                    self.dict(&[("name", name), ("offset", offset), ("size", size)])
                };
                let fields = fields.iter().map(field).collect();
                self.array(fields)
            }
        }
    }
}
