//! Makes the attributes of a module of imported records.

use super::contents::{Bitfield, Declared, Described};
use crate::ir::{Attr, AttrId, Constant, Context, Param, TypeId};

/// What the module's attributes say of the members of one record. Each is a list with an entry for
/// every member, or `None` if there is nothing to say of any.
#[derive(Clone, Copy, Default)]
pub struct MemberLists {
    pub names: Option<AttrId>,
    pub spellings: Option<AttrId>,
    pub aligns: Option<AttrId>,
}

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

    pub fn member_lists<'a>(
        &mut self,
        members: impl Iterator<Item = (&'a Described, &'a Declared)> + Clone,
    ) -> MemberLists {
        let mut list =
            |is_telling: fn(&Described, &Declared) -> bool,
             entry: fn(&mut Self, &Described, &Declared) -> AttrId| {
                members.clone().any(|it| is_telling(it.0, it.1)).then(|| {
                    let each = members.clone().map(|it| entry(self, it.0, it.1)).collect();
                    self.array(each)
                })
            };
        MemberLists {
            names: list(|it, _| !matches!(it, Described::Nothing), |attrs, it, _| attrs.member(it)),
            spellings: list(|_, it| it.spellings.iter().any(Option::is_some), Self::spellings),
            aligns: list(
                |_, it| it.align.is_some(),
                |attrs, _, it| attrs.number(it.align.unwrap_or(0)),
            ),
        }
    }

    fn spellings(&mut self, member: &Described, declared: &Declared) -> AttrId {
        let mut spelt = |it: Option<AttrId>| it.unwrap_or_else(|| self.string(""));
        match member {
            Described::Bitfields(_) => {
                let each = declared.spellings.iter().copied().map(spelt).collect();
                self.array(each)
            }
            _ => spelt(declared.spellings.first().copied().flatten()),
        }
    }

    /// The inverse of what [`crate::analysis::MemberNames`] reads.
    fn member(&mut self, member: &Described) -> AttrId {
        match member {
            Described::Nothing => self.string(""),
            Described::Named(name) => *name,
            Described::Anonymous => self.dict(&[("anonymous", self.0.unit().id)]),
            Described::Base(name) => self.dict(&[("base", *name)]),
            Described::Bitfields(fields) => {
                let field = |field: &Option<Bitfield>| {
                    let Some(Bitfield { name, shift, width }) = field else {
                        return self.string("");
                    };
                    let (offset, size) = (self.number(*shift), self.number(u64::from(*width)));
                    self.dict(&[("name", *name), ("offset", offset), ("size", size)])
                };
                let fields = fields.iter().map(field).collect();
                self.array(fields)
            }
        }
    }
}
