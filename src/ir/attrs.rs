//! Interned attributes, and a view for reading them.

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use rustc_apfloat::{Float, FloatConvert, ieee};

use super::id::arena_id;
use super::{Context, FloatFormat, Name, TypeId};

arena_id! {
    /// An interned attribute.
    AttrId
}

/// [`Context::default`] interns these in this order.
impl AttrId {
    /// The value of a dictionary's entry that has none.
    pub const UNIT: Self = Self::from_index(0);
    /// `{}`
    pub const EMPTY_DICTIONARY: Self = Self::from_index(1);
}
/// What an attribute is. [`Context::make_attr`](crate::Context::make_attr) gives its id.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Attr {
    /// No value: an entry of a dictionary that is only there.
    Unit,
    /// With its escapes resolved, so not always UTF-8.
    String(Box<[u8]>),
    /// A bare word, such as `internal`. `#cir.cast<integral>` reads as one too.
    Keyword(Name),
    /// `@name`
    Symbol(Name),
    /// A type.
    Type(TypeId),
    /// `[a, b]`, and also `array<i32: 1, 2>` and `dense<[1, 2]>`. A splat has one element.
    Array(Box<[AttrId]>),
    /// `{key = value, flag}`
    Dict(Box<[(Name, AttrId)]>),
    /// A value of the program with its type. MLIR's own numbers, `true` and `false` are such too.
    Constant(Constant, TypeId),
    /// `#name<params>`, for the attributes that are not constants. Inside the brackets, `{a, b}`
    /// is an [`Attr::Array`], while `<a, b>` and `word(a, b)` are `Dialect`s named "" and "word".
    Dialect {
        /// Such as `cir.bitfield_info`.
        name: Name,
        /// For an attribute that circlet knows, in the newest order and with the newest keys.
        params: Box<[Param]>,
    },
    /// An attribute that circlet does not know, by its text.
    Unknown(Name),
    /// Stands for an attribute that was already reported. It passes every check.
    Undetermined,
}

/// `value` or `key = value`. A key is a keyword, a string or, in a data layout, a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    /// `None` for one that is known by its position.
    pub key: Option<AttrId>,
    /// Its value.
    pub value: AttrId,
}
/// The value of a constant. [`Context::make_constant`](crate::Context::make_constant) gives it a type.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Constant {
    /// An integer or a bool.
    Int(BigInt),
    /// The bits, in the format of the type.
    Float(u128),
    /// A pointer with this address. 0 is null.
    Pointer(i64),
    /// Every byte is zero.
    Zero,
    /// Any value.
    Undef,
    /// A value that it is a mistake to depend on.
    Poison,
    /// A string as an array. Elements past the end are zero.
    Bytes(Box<[u8]>),
    /// The parts of an array, record, vector or complex number, each an [`Attr::Constant`].
    /// An array's elements past the end are zero.
    Elements(Box<[AttrId]>),
    /// The address of a symbol, stepped through its type by `indices`, then moved by `bytes`.
    Address {
        /// The function or global.
        symbol: Name,
        /// Each selects a member or an element.
        indices: Box<[i64]>,
        /// Zero if there are indices.
        bytes: i64,
    },
    /// A pointer to the data member that these indices lead to, through bases. None is null.
    DataMember(Box<[u64]>),
    /// A pointer to a data member at this byte offset.
    DataMemberOffset(i64),
    /// A pointer to a function member that is not virtual, or null.
    Method(Option<Name>),
    /// A pointer to the virtual function member at this byte offset in the vtable.
    VirtualMethod(u64),
    /// The same, by the number of its slot.
    VirtualMethodSlot(u64),
    /// The address of a label.
    Label {
        /// The function that has the label.
        function: Name,
        /// Its name.
        label: Name,
    },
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
                [Param { key: None, value }] => self.at(value).keyword(),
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

    /// The elements of an array, or the parts of a constant.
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
