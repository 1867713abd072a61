//! A view for reading attributes.

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use rustc_apfloat::{Float, FloatConvert, ieee};

use super::{Attr, AttrId, Constant, Context, FloatFormat, Name, Param, TermId, TypeId};

impl Context {
    /// Views one of this module's attributes.
    pub fn attr(&self, id: AttrId) -> AttrRef<'_> {
        AttrRef { context: self, id }
    }

    /// `None` for an id that cannot be this module's.
    pub(crate) fn checked_attr(&self, id: AttrId) -> Option<AttrRef<'_>> {
        (id.index() < self.attrs.len()).then(|| self.attr(id))
    }

    pub(crate) fn unit(&self) -> AttrRef<'_> {
        self.attr(AttrId::UNIT)
    }

    /// Every attribute. The parts of one come before it.
    pub(crate) fn attrs(&self) -> impl ExactSizeIterator<Item = AttrRef<'_>> {
        (0..self.attrs.len()).map(|index| self.attr(AttrId::from_index(index)))
    }

    pub(crate) fn meaning(&self, term: TermId) -> AttrRef<'_> {
        self.attr(self[term].meaning)
    }

    /// Whether some dictionary of the text has an entry of this name.
    pub(crate) fn has_entry(&self, name: &str) -> bool {
        let has = |attr: AttrRef<'_>, name| matches!(attr.get(), Attr::Dict(entries) if entries.iter().any(|it| it.0 == name));
        self.find_name(name).is_some_and(|name| self.attrs().any(|attr| has(attr, name)))
    }
}

/// An attribute with its context. Each getter answers `None`, or nothing, for another kind.
#[derive(Clone, Copy)]
pub struct AttrRef<'m> {
    pub(crate) context: &'m Context,
    pub(crate) id: AttrId,
}

impl<'m> AttrRef<'m> {
    /// What names it to its module.
    pub fn id(self) -> AttrId {
        self.id
    }

    /// The types, attributes and names of its module.
    pub fn context(self) -> &'m Context {
        self.context
    }

    /// What it is, with its parts by their ids.
    pub fn get(self) -> &'m Attr {
        &self.context[self.id]
    }

    fn at(self, id: AttrId) -> Self {
        Self { id, ..self }
    }

    /// The value and the type of a constant.
    pub fn constant(self) -> Option<(&'m Constant, TypeId)> {
        match self.get() {
            Attr::Constant(value, ty) => Some((value, *ty)),
            _ => None,
        }
    }

    /// An integer or a bool.
    pub fn big_int(self) -> Option<&'m BigInt> {
        match self.constant()? {
            (Constant::Int(value), _) => Some(value),
            _ => None,
        }
    }

    /// An integer that fits an `i64`.
    pub fn int(self) -> Option<i64> {
        self.big_int()?.to_i64()
    }

    /// An integer that fits a `u64`.
    pub fn unsigned(self) -> Option<u64> {
        self.big_int()?.to_u64()
    }

    /// The `f64` that is nearest to a floating-point constant.
    pub fn float(self) -> Option<f64> {
        fn nearest<F: FloatConvert<ieee::Double>>(bits: u128) -> u128 {
            F::from_bits(bits).convert(&mut false).value.to_bits()
        }
        let (&Constant::Float(bits), ty) = self.constant()? else { return None };
        let bits = match self.context.types.float_format(ty)? {
            FloatFormat::Half => nearest::<ieee::Half>(bits),
            FloatFormat::BFloat => nearest::<ieee::BFloat>(bits),
            FloatFormat::Single => nearest::<ieee::Single>(bits),
            FloatFormat::Double => bits,
            FloatFormat::X87 => nearest::<ieee::X87DoubleExtended>(bits),
            FloatFormat::Quad => nearest::<ieee::Quad>(bits),
        };
        Some(f64::from_bits(bits as u64))
    }

    /// Whether this is a unit attribute, `true` or a number other than zero.
    pub fn is_set(self) -> bool {
        *self.get() == Attr::Unit || self.int().is_some_and(|value| value != 0)
    }

    /// The bytes of a string.
    pub fn bytes(self) -> Option<&'m [u8]> {
        match self.get() {
            Attr::String(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// A string that is UTF-8.
    pub fn string(self) -> Option<&'m str> {
        str::from_utf8(self.bytes()?).ok()
    }

    /// A bare word, or the one word in an attribute such as `#cir.lang<c>`.
    pub fn keyword(self) -> Option<&'m str> {
        match self.get() {
            Attr::Keyword(word) => Some(&self.context[*word]),
            Attr::Dialect { params, .. } => match **params {
                // As in `#cir.fcmp<true>`, a word may have been read as a bool.
                [Param { key: None, value }] => match self.at(value).constant() {
                    Some((Constant::Int(_), TypeId::BOOL)) => {
                        Some(if self.at(value).unsigned() == Some(0) { "false" } else { "true" })
                    }
                    _ => self.at(value).keyword(),
                },
                _ => None,
            },
            _ => None,
        }
    }

    /// `@name`
    pub fn symbol(self) -> Option<Name> {
        match self.get() {
            Attr::Symbol(name) => Some(*name),
            _ => None,
        }
    }

    /// A symbol's name, which the generic form may write as a string.
    pub fn symbol_name(self) -> Option<&'m str> {
        self.symbol().map(|name| &self.context[name]).or(self.string())
    }

    /// The type that it is. That of a constant comes from [`AttrRef::constant`].
    pub fn ty(self) -> Option<TypeId> {
        match self.get() {
            Attr::Type(ty) => Some(*ty),
            _ => None,
        }
    }

    /// The elements of an array, or the parts of a [`Constant::Elements`].
    pub fn elements(self) -> impl Iterator<Item = Self> {
        let elements: &[AttrId] = match self.get() {
            Attr::Array(elements) | Attr::Constant(Constant::Elements(elements), _) => elements,
            _ => &[],
        };
        elements.iter().map(move |id| self.at(*id))
    }

    /// The attributes that this one is made of: elements, values of entries, keys and parameters.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        let params = self.params().flat_map(|(key, value)| key.into_iter().chain([value]));
        self.elements().chain(self.entries().map(|(_, value)| value)).chain(params)
    }

    /// The entries of a dictionary.
    pub fn entries(self) -> impl Iterator<Item = (&'m str, Self)> {
        let entries: &[(Name, AttrId)] = match self.get() {
            Attr::Dict(entries) => entries,
            _ => &[],
        };
        entries.iter().map(move |(key, value)| (&self.context[*key], self.at(*value)))
    }

    /// One entry of a dictionary.
    pub fn entry(self, key: &str) -> Option<Self> {
        self.entries().find(|(found, _)| *found == key).map(|(_, value)| value)
    }

    /// The name of a dialect attribute, such as `cir.tbaa_tag`.
    pub fn dialect_name(self) -> Option<&'m str> {
        match self.get() {
            Attr::Dialect { name, .. } => Some(&self.context[*name]),
            _ => None,
        }
    }

    /// A dialect attribute's keys and values.
    pub fn params(self) -> impl Iterator<Item = (Option<Self>, Self)> {
        let params: &[Param] = match self.get() {
            Attr::Dialect { params, .. } => params,
            _ => &[],
        };
        params.iter().map(move |param| (param.key.map(|key| self.at(key)), self.at(param.value)))
    }

    /// The parameter written `key = value`.
    pub fn param(self, key: &str) -> Option<Self> {
        self.params()
            .find(|(found, _)| found.is_some_and(|it| it.keyword().or(it.string()) == Some(key)))
            .map(|(_, value)| value)
    }

    /// The parameter written `key = value`, else the one at `position` if that has no key.
    pub fn param_or(self, key: &str, position: usize) -> Option<Self> {
        self.param(key).or_else(|| match self.params().nth(position)? {
            (None, value) => Some(value),
            _ => None,
        })
    }
}
