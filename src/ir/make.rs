//! Makes types, constants and attributes with no text, and refuses those that cannot exist.

use num_bigint::BigInt;
use rustc_apfloat::{Float, FloatConvert, ieee};
use rustc_hash::FxHashSet;

use super::attr_rules::{allow_element, allow_parameter};
use super::structured::is_known_attribute;
use super::type_rules::{Allowed, require};
use super::{
    AddressSpace, Attr, AttrId, Constant, Context, FloatFormat, Name, Param, Sign, Signature, Type,
    TypeId, is_bare_name,
};
use crate::support::diag::{Code, Diagnostic, Result, Span};

pub(super) fn refuse(code: Code, verdict: Allowed) -> Result<()> {
    verdict.map_err(|why| Diagnostic::new(code, Span::default(), why))
}

fn require_own(is_own: bool, what: &str) -> Result<()> {
    let why = || format!("invalid edit: the {what} is not one of this module's");
    refuse(Code::InvalidEdit, require(is_own, why))
}

/// Ids are plain numbers, so one of another module is caught only if this module has no such id.
/// [`Copier`](crate::Copier) brings types and attributes over.
impl Context {
    pub(super) fn require_type(&self, ty: TypeId) -> Result<()> {
        require_own(ty.index() < self.types.len() && ty != TypeId::UNDETERMINED, "type")
    }

    pub(super) fn require_attr(&self, id: AttrId) -> Result<()> {
        let attr = self.checked_attr(id).filter(|it| *it.get() != Attr::Undetermined);
        require_own(attr.is_some(), "attribute")
    }

    pub(super) fn require_name(&self, name: Name) -> Result<()> {
        require_own(self.checked_name(name).is_some(), "name")?;
        refuse(Code::InvalidAttribute, allow_name(&self[name]))
    }

    /// Any type. A new record comes from [`Module::declare_record`](crate::Module::declare_record).
    pub fn make_type(&self, ty: Type) -> Result<TypeId> {
        match ty {
            Type::Record(id) => require_own(id.index() < self.types.records().len(), "record")?,
            Type::Pointer { space: AddressSpace::Language(name), .. } => self.require_name(name)?,
            Type::Unknown(_) | Type::Undetermined => {
                refuse(Code::InvalidType, Err("only a type that circlet knows can be made".into()))?
            }
            _ => {}
        }
        ty.parts().into_iter().try_for_each(|part| self.require_type(part))?;
        // Checking a `long double` adds its format, which must count as made.
        if let Type::LongDouble(format) = ty {
            self.float_type(format);
        }
        refuse(Code::InvalidType, self.allow_type(&ty))?;
        Ok(self.types.make(ty))
    }

    /// An integer type, such as `!s32i`.
    pub fn int_type(&self, bits: u32, sign: Sign) -> Result<TypeId> {
        self.make_type(Type::Int { bits, sign, bit_precise: false })
    }

    /// A floating-point type.
    pub fn float_type(&self, format: FloatFormat) -> TypeId {
        self.types.make(Type::Float(format))
    }

    /// A pointer in the default address space.
    pub fn pointer_to(&self, pointee: TypeId) -> Result<TypeId> {
        self.make_type(Type::Pointer { pointee, space: AddressSpace::Target(0) })
    }

    /// An array.
    pub fn array_of(&self, element: TypeId, length: u64) -> Result<TypeId> {
        self.make_type(Type::Array { element, length })
    }

    /// The type of a function.
    pub fn function_type(&self, signature: Signature) -> Result<TypeId> {
        self.make_type(Type::Function(signature))
    }

    /// Any constant. A record must have its body first. The symbols that it names are looked up by
    /// [`verify`](crate::verify).
    pub fn make_constant(&self, value: Constant, ty: TypeId) -> Result<AttrId> {
        self.require_type(ty)?;
        if let Constant::Elements(parts) = &value {
            parts.iter().try_for_each(|it| self.require_attr(*it))?;
        }
        value
            .symbol()
            .into_iter()
            .chain(value.labels())
            .try_for_each(|name| self.require_name(name))?;
        refuse(Code::InvalidConstant, self.allow_constant(&value, ty))?;
        Ok(self.add_attr(Attr::Constant(self.in_own_form(value, ty), ty)))
    }

    /// An integer, which must be in the range of its type.
    pub fn int(&self, value: impl Into<BigInt>, ty: TypeId) -> Result<AttrId> {
        self.make_constant(Constant::Int(value.into()), ty)
    }

    /// `true` or `false`.
    pub fn bool(&self, value: bool) -> AttrId {
        self.add_attr(Attr::Constant(Constant::Int(value.into()), TypeId::BOOL))
    }

    /// The value of a floating-point type that is nearest to `value`.
    pub fn float(&self, value: f64, ty: TypeId) -> Result<AttrId> {
        fn nearest<F: Float>(value: f64) -> u128
        where
            ieee::Double: FloatConvert<F>,
        {
            ieee::Double::from_bits(value.to_bits().into()).convert(&mut false).value.to_bits()
        }
        self.require_type(ty)?;
        let bits = match self.types.float_format(ty) {
            Some(FloatFormat::Half) => nearest::<ieee::Half>(value),
            Some(FloatFormat::BFloat) => nearest::<ieee::BFloat>(value),
            Some(FloatFormat::Single) => nearest::<ieee::Single>(value),
            Some(FloatFormat::X87) => nearest::<ieee::X87DoubleExtended>(value),
            Some(FloatFormat::Quad) => nearest::<ieee::Quad>(value),
            Some(FloatFormat::Double) | None => value.to_bits().into(),
        };
        self.make_constant(Constant::Float(bits), ty)
    }

    /// The value of a type that has every byte zero.
    pub fn zero(&self, ty: TypeId) -> Result<AttrId> {
        self.make_constant(Constant::Zero, ty)
    }

    /// The null value of a pointer type.
    pub fn null(&self, pointer: TypeId) -> Result<AttrId> {
        self.make_constant(Constant::Pointer(0), pointer)
    }

    /// The address of a function or global, as a pointer of this type.
    pub fn address_of(&self, symbol: &str, pointer: TypeId) -> Result<AttrId> {
        let symbol = self.name(symbol);
        self.make_constant(Constant::Address { symbol, indices: [].into(), bytes: 0 }, pointer)
    }

    /// An array, record, vector or complex number with these parts.
    pub fn aggregate(&self, parts: &[AttrId], ty: TypeId) -> Result<AttrId> {
        self.make_constant(Constant::Elements(parts.into()), ty)
    }

    /// Any attribute. A `#cir.name<...>` gets its newest name, keys and order, as it would if read.
    pub fn make_attr(&self, attr: Attr) -> Result<AttrId> {
        let invalid = |verdict| refuse(Code::InvalidAttribute, verdict);
        match attr {
            Attr::Constant(value, ty) => return self.make_constant(value, ty),
            Attr::Unit | Attr::String(_) => {}
            Attr::Type(ty) => self.require_type(ty)?,
            Attr::Symbol(name) => self.require_name(name)?,
            Attr::Keyword(word) => {
                self.require_name(word)?;
                let word = &self[word];
                let is_word = is_bare_name(word) && !["true", "false", "unit"].contains(&word);
                invalid(require(is_word, || format!("{word:?} cannot be a keyword")))?
            }
            Attr::Array(ref all) => {
                all.iter().try_for_each(|it| self.require_attr(*it))?;
                invalid(all.iter().try_for_each(|it| allow_element(self.attr(*it))))?
            }
            Attr::Dict(ref entries) => {
                let mut seen = FxHashSet::default();
                for &(key, value) in entries {
                    self.require_name(key).and(self.require_attr(value))?;
                    invalid(allow_parameter(self.attr(value)))?;
                    let twice = || format!("redefinition of dictionary key `{}`", &self[key]);
                    invalid(require(seen.insert(key), twice))?;
                }
            }
            Attr::Dialect { name, params } => {
                self.require_name(name)?;
                let mut parts = params.iter().flat_map(|it| it.key.into_iter().chain([it.value]));
                parts.try_for_each(|part| self.require_attr(part))?;
                invalid(params.iter().try_for_each(|it| allow_parameter(self.attr(it.value))))?;
                let name = &self[name];
                let is_inner = name.is_empty() || is_bare_name(name) && !name.contains('.');
                let unknown = || format!("`#{name}` is no attribute that circlet knows");
                invalid(require(is_inner || is_known_attribute(name), unknown))?;
                return Ok(self.add_attr(self.canonical(name, params)));
            }
            Attr::Unknown(_) | Attr::Undetermined => {
                invalid(Err("only an attribute that circlet knows can be made".into()))?
            }
        }
        Ok(self.add_attr(attr))
    }

    /// A string, as an attribute and not as a value of the program.
    pub fn string(&self, text: impl AsRef<[u8]>) -> AttrId {
        self.add_attr(Attr::String(text.as_ref().into()))
    }

    /// A bare word.
    pub fn keyword(&self, word: &str) -> Result<AttrId> {
        self.make_attr(Attr::Keyword(self.name(word)))
    }

    /// `{key = value, ...}`
    pub fn dictionary(&self, entries: &[(&str, AttrId)]) -> Result<AttrId> {
        self.make_attr(Attr::Dict(entries.iter().map(|it| (self.name(it.0), it.1)).collect()))
    }

    /// `#name<key = value, ...>`, with a name such as `cir.bitfield_info`. An empty key is none.
    pub fn structured(&self, name: &str, params: &[(&str, AttrId)]) -> Result<AttrId> {
        let param = |&(key, value): &(&str, AttrId)| {
            Ok(Param { key: (!key.is_empty()).then(|| self.keyword(key)).transpose()?, value })
        };
        let params = params.iter().map(param).collect::<Result<_>>()?;
        self.make_attr(Attr::Dialect { name: self.name(name), params })
    }
}

pub fn allow_name(name: &str) -> Allowed {
    require(!name.contains('\0'), || "a name cannot hold a NUL character".into())
}
