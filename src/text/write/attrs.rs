//! Writes attributes and constants from their meaning, in an era's spelling.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt::{self, Debug, Display, Formatter};

use rustc_apfloat::{Float, ieee};

use crate::ir::{
    Attr, AttrId, AttrRef, Constant, Context, Era, FloatFormat, Name, Note, Param, Quoted, Sign,
    SymbolName, Type, TypeId, attribute_name_in, commas, is_bare_name, newest_attribute_name,
};
use crate::support::limits::recurse;
use crate::text::syntax::spacing;

/// Where an attribute stands. MLIR's own `true` and `1.5 : f64` mean the same as CIR's constants,
/// so the place decides which is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// As a value of the program.
    Constant,
    /// In a dictionary, where a number has its type.
    Entry,
    /// In an array, where a 64-bit number needs none.
    Element,
    /// Anywhere inside angle brackets, or in a template's own place.
    Parameter,
}

#[derive(Clone, Copy)]
pub struct AttrWriter<'a> {
    pub context: &'a Context,
    pub era: Era,
    pub write_type: &'a dyn Fn(TypeId, &mut Formatter<'_>) -> fmt::Result,
    /// What to write in an attribute's stead.
    pub alias: &'a dyn Fn(AttrId) -> Option<&'a str>,
    /// Writes the text of an attribute that circlet does not know.
    pub write_unknown: &'a dyn Fn(&str, &mut Formatter<'_>) -> fmt::Result,
    /// The entries of dictionaries are sorted, as MLIR keeps them.
    pub sorts: bool,
}

impl<'a> AttrWriter<'a> {
    /// For the newest spelling, with no aliases.
    pub fn new(
        context: &'a Context,
        write_type: &'a dyn Fn(TypeId, &mut Formatter<'_>) -> fmt::Result,
    ) -> Self {
        let write_unknown =
            &|text: &str, f: &mut Formatter<'_>| f.write_str(&spacing::normalised(text));
        Self {
            context,
            era: Era::Latest,
            write_type,
            alias: &|_| None,
            write_unknown,
            sorts: false,
        }
    }

    /// The attribute by its alias, if it has one.
    pub fn show(self, id: AttrId, place: Place) -> impl Display + 'a {
        fmt::from_fn(move |f| {
            let is_builtin = place != Place::Constant && self.builtin(id, place).is_some();
            match (self.alias)(id).filter(|_| !is_builtin) {
                Some(alias) => f.write_str(alias),
                None => recurse(|| self.spell_out(id, place, f)),
            }
        })
    }

    /// The attribute itself, with its parts by their aliases.
    pub fn spell_out(self, id: AttrId, place: Place, f: &mut Formatter<'_>) -> fmt::Result {
        let context = self.context;
        match &context[id] {
            Attr::Unit | Attr::Undetermined => f.write_str("unit"),
            Attr::String(bytes) => Quoted(bytes).write_to(f),
            // Outside angle brackets MLIR has no bare word, but for the type `none` and a loop's id.
            Attr::Keyword(word) if place != Place::Parameter && !is_mlirs_own(&context[*word]) => {
                write!(f, "#circlet.word<{}>", &context[*word])
            }
            Attr::Keyword(word) => f.write_str(&context[*word]),
            Attr::Symbol(name) => SymbolName(&context[*name]).fmt(f),
            Attr::Type(ty) => (self.write_type)(*ty, f),
            Attr::Array(elements) => {
                let inner = if place == Place::Parameter { place } else { Place::Element };
                write!(f, "[{}]", self.list(elements, inner))
            }
            Attr::Dict(entries) => self.dictionary(entries, place, false, f),
            Attr::Constant(value, ty) => match self.builtin(id, place) {
                Some(builtin) => builtin.fmt(f),
                None => self.constant(id, value, *ty, f),
            },
            Attr::Dialect { name, params } => self.dialect(&context[*name], params, f),
            Attr::Unknown(text) => (self.write_unknown)(&context[*text], f),
        }
    }

    /// The value of a property that implies `#cir.mnemonic`, if it has one. In a template's place
    /// upstream leaves out that name, unless it always gives the attribute an alias.
    pub fn property(
        self,
        id: AttrId,
        mnemonic: Option<&str>,
        place: Place,
        f: &mut Formatter<'_>,
    ) -> fmt::Result {
        let context = self.context;
        let is_implied = place == Place::Parameter
            && mnemonic.is_some_and(|it| !["bitfield_info", "dyn_cast_info"].contains(&it));
        // Only these tell a reader that the angle brackets are an attribute's.
        let is_telling = |first: &Param| {
            first.key.is_some() || matches!(context[first.value], Attr::Symbol(_) | Attr::String(_))
        };
        match (&context[id], mnemonic) {
            (Attr::Keyword(word), _) if place == Place::Parameter => f.write_str(&context[*word]),
            (Attr::Keyword(word), Some(mnemonic)) => {
                write!(f, "#cir.{mnemonic}<{}>", &context[*word])
            }
            (Attr::Keyword(_), None) => self.spell_out(id, Place::Entry, f),
            (Attr::Dialect { name, params }, Some(mnemonic)) if context[*name].is_empty() => {
                let name = if is_implied { String::new() } else { format!("#cir.{mnemonic}") };
                write!(f, "{name}<{}>", self.parameters("", params))
            }
            (Attr::Dialect { name, params }, Some(mnemonic))
                if is_implied
                    && newest_attribute_name(&format!("cir.{mnemonic}")) == &context[*name]
                    && params.first().is_some_and(is_telling) =>
            {
                write!(f, "<{}>", self.parameters(&context[*name], params))
            }
            (Attr::Constant(Constant::Label { function, label }, TypeId::VOID_POINTER), _)
                if is_implied =>
            {
                self.label(*function, *label, f)
            }
            _ => self.show(id, place).fmt(f),
        }
    }

    fn ty(self, ty: TypeId) -> impl Display + 'a {
        fmt::from_fn(move |f| (self.write_type)(ty, f))
    }

    fn list(self, elements: &'a [AttrId], place: Place) -> impl Display + 'a {
        commas(elements.iter().map(move |id| self.show(*id, place)))
    }

    fn dictionary(
        self,
        entries: &[(Name, AttrId)],
        place: Place,
        shows_units: bool,
        f: &mut Formatter<'_>,
    ) -> fmt::Result {
        let inner = if place == Place::Parameter { place } else { Place::Entry };
        let mut entries = Cow::Borrowed(entries);
        let name = |entry: &(Name, AttrId)| &self.context[entry.0];
        if self.sorts && !entries.is_sorted_by_key(name) {
            entries.to_mut().sort_by_key(name);
        }
        let entries = entries.iter().map(|&(key, value)| {
            fmt::from_fn(move |f| {
                match &self.context[key] {
                    key if is_bare_name(key) => f.write_str(key)?,
                    key => Quoted(key.as_bytes()).write_to(f)?,
                }
                if value == AttrId::UNIT && !shows_units {
                    return Ok(());
                }
                write!(f, " = {}", self.show(value, inner))
            })
        });
        write!(f, "{{{}}}", commas(entries))
    }

    fn dialect(self, name: &'a str, params: &'a [Param], f: &mut Formatter<'_>) -> fmt::Result {
        let (all, name) = (self.parameters(name, params), attribute_name_in(self.era, name));
        match name {
            "" => write!(f, "<{all}>"),
            _ if name != "cir" && !name.contains('.') => write!(f, "{name}({all})"),
            "cir.global_annotations" => write!(f, "#cir<global_annotations {all}>"),
            "cir.annotation"
                if self.era <= Era::Incubator
                    && let [text, arguments @ ..] = params
                    && arguments.len() <= 1
                    && params.iter().all(|it| it.key.is_none()) =>
            {
                let show = |param: &Param| self.show(param.value, Place::Parameter);
                let arguments = arguments.first().map_or("[]".into(), |it| show(it).to_string());
                write!(f, "#{name}<name = {}, args = {arguments}>", show(text))
            }
            "cir.fenv" | "cir.usual_delete_params" => write!(f, "#{name}<{all}>"),
            _ if params.is_empty() && name.starts_with("cir.") => write!(f, "#{name}"),
            _ => write!(f, "#{name}<{all}>"),
        }
    }

    fn parameters(self, name: &'a str, params: &'a [Param]) -> impl Display + 'a {
        fmt::from_fn(move |f| {
            let context = self.context;
            let mut separator = "";
            for (index, param) in params.iter().enumerate() {
                let (key, value) = (param.key.map(|key| context.attr(key)), param.value);
                f.write_str(separator)?;
                let has_keys =
                    name != "cir.dyn_cast_info" || self.era > Era::Year2024 || params.len() != 5;
                key.iter()
                    .filter(|_| has_keys)
                    .try_for_each(|it| write!(f, "{} = ", self.key_or_entry(it.id)))?;
                match &context[value] {
                    Attr::Array(numbers) if name.starts_with("dlti.") && !numbers.is_empty() => {
                        let subject = key.or((index > 0).then(|| context.attr(params[0].value)));
                        self.dense(numbers, subject, f)?
                    }
                    Attr::Array(members)
                        if name == "cir.tbaa_struct"
                            && key.is_some()
                            && (self.alias)(value).is_none() =>
                    {
                        write!(f, "{{{}}}", self.list(members, Place::Parameter))?
                    }
                    Attr::Dict(entries) if (self.alias)(value).is_none() => {
                        // Here braces that hold only words are a list.
                        let only_words = entries.iter().all(|it| it.1 == AttrId::UNIT);
                        self.dictionary(entries, Place::Parameter, only_words, f)?
                    }
                    _ if ["dlti.dl_spec", "dlti.dl_entry"].contains(&name) => {
                        self.key_or_entry(value).fmt(f)?
                    }
                    _ => self.show(value, Place::Parameter).fmt(f)?,
                }
                separator = match context.attr(value).keyword() {
                    Some("trivial") if key.is_none() => " ",
                    _ if name == "cir.fp_class" => "|",
                    _ => ", ",
                };
            }
            Ok(())
        })
    }

    /// A data layout's keys are MLIR's own types, and its values MLIR's own numbers.
    fn key_or_entry(self, id: AttrId) -> impl Display + 'a {
        fmt::from_fn(move |f| match self.context.attr(id).ty().map(|ty| &self.context[ty]) {
            Some(Type::Float(format)) => f.write_str(format.builtin_name()),
            _ if let Attr::Constant(Constant::Int(value), ty) = &self.context[id]
                && let Type::Int { bits, sign: sign @ (Sign::Signed | Sign::Unsigned), .. } =
                    self.context[*ty] =>
            {
                write!(f, "{value} : {}i{bits}", if sign == Sign::Signed { 's' } else { 'u' })
            }
            _ if let Attr::Keyword(word) = self.context[id] => f.write_str(&self.context[word]),
            _ => self.show(id, Place::Entry).fmt(f),
        })
    }

    /// The sizes and alignments that a data layout gives `subject`. One number stands for them all.
    fn dense(
        self,
        numbers: &'a [AttrId],
        subject: Option<AttrRef<'_>>,
        f: &mut Formatter<'_>,
    ) -> fmt::Result {
        let all = self.list(numbers, Place::Parameter);
        let is_number = |id: &AttrId| self.context.attr(*id).int().is_some();
        let is_pointer = |ty| self.context.show(ty).to_string().contains("ptr");
        match numbers.len() {
            _ if !numbers.iter().all(is_number) => write!(f, "[{all}]"),
            _ if subject.and_then(AttrRef::string).is_some() => write!(f, "array<i32: {all}>"),
            1 if subject.and_then(AttrRef::ty).is_some_and(is_pointer) => {
                write!(f, "dense<{all}> : vector<4xi64>")
            }
            1 => write!(f, "dense<{all}> : vector<2xi64>"),
            length => write!(f, "dense<[{all}]> : vector<{length}xi64>"),
        }
    }

    /// A constant that is written here as one of MLIR's own.
    fn builtin(self, id: AttrId, place: Place) -> Option<impl Display + 'a> {
        let (value, ty) = self.context.attr(id).constant()?;
        let ty = &self.context[ty];
        let is_builtin = match (value, ty) {
            (Constant::Int(_), Type::Int { sign: Sign::Signless, .. }) => true,
            (Constant::Float(_), Type::Float(_)) if self.era == Era::Year2023 => true,
            (Constant::Int(_), Type::Bool) | (Constant::Float(_), Type::Float(_)) => {
                place != Place::Constant
            }
            _ => false,
        };
        let shows_type = matches!(place, Place::Constant | Place::Entry);
        is_builtin.then_some(fmt::from_fn(move |f| match (value, ty) {
            (Constant::Int(value), Type::Int { bits: 64, .. }) if !shows_type => {
                write!(f, "{value}")
            }
            (Constant::Int(value), Type::Int { bits, .. }) => write!(f, "{value} : i{bits}"),
            (Constant::Int(value), _) => write!(f, "{}", value.bits() != 0),
            (Constant::Float(bits), Type::Float(format)) => match (numeral(*bits, *format), format)
            {
                (text, FloatFormat::Double) if !shows_type && text.contains('.') => {
                    f.write_str(&text)
                }
                (text, format) => write!(f, "{text} : {}", format.builtin_name()),
            },
            _ => Ok(()),
        }))
    }

    fn constant(
        self,
        id: AttrId,
        value: &'a Constant,
        ty: TypeId,
        f: &mut Formatter<'_>,
    ) -> fmt::Result {
        let context = self.context;
        let (note, is_latest) = (context.note(id), self.era == Era::Latest);
        let point =
            if note == Some(Note::AddressPoint) && is_latest { ", address_point" } else { "" };
        let symbol = |name: &Name| SymbolName(&context[*name]);
        let zeros = |given: usize| match context[ty] {
            Type::Array { length, .. } if (given as u64) < length => ", trailing_zeros",
            _ => "",
        };
        f.write_str("#cir.")?;
        match value {
            Constant::Int(value) if ty == TypeId::BOOL => write!(f, "bool<{}>", value.bits() != 0),
            Constant::Int(value) => match i64::try_from(value) {
                Ok(small) => write!(f, "int<{small}>"),
                // This is much slower.
                Err(_) => write!(f, "int<{value}>"),
            },
            Constant::Float(bits) => {
                let format = context.types.float_format(ty).unwrap_or(FloatFormat::Quad);
                write!(f, "fp<{}>", numeral(*bits, format))
            }
            Constant::Pointer(0) if self.era == Era::Year2023 => f.write_str("null"),
            Constant::Pointer(0) => f.write_str("ptr<null>"),
            Constant::Pointer(address) => write!(f, "ptr<{address} : i64>"),
            Constant::Zero => f.write_str("zero"),
            Constant::Undef => f.write_str("undef"),
            Constant::Poison => f.write_str("poison"),
            Constant::Bytes(bytes) => {
                let element = self.ty(context.types.element(ty).unwrap_or(TypeId::U8));
                let (text, length, zeros) = (Quoted(bytes), bytes.len(), zeros(bytes.len()));
                write!(f, "const_array<{text} : !cir.array<{element} x {length}>{zeros}>")
            }
            Constant::Integers(all) => {
                let element = self.ty(context.types.element(ty).unwrap_or(ty));
                let (end, mut digits) = (format!("> : {element}"), itoa::Buffer::new());
                for (index, value) in all.iter().enumerate() {
                    f.write_str(if index == 0 { "const_array<[#cir.int<" } else { ", #cir.int<" })?;
                    f.write_str(digits.format(*value))?;
                    f.write_str(&end)?;
                }
                write!(f, "]{}>", zeros(all.len()))
            }
            Constant::Elements(parts) => {
                let all = self.list(parts, Place::Constant);
                match context[ty] {
                    Type::Array { .. } => write!(f, "const_array<[{all}]{}>", zeros(parts.len())),
                    Type::Vector { .. } => write!(f, "const_vector<[{all}]>"),
                    Type::Complex(_) if self.era <= Era::Incubator => write!(f, "complex<{all}>"),
                    Type::Complex(_) => write!(f, "const_complex<{all}>"),
                    _ => match note {
                        Some(Note::VTable { address_points: Some(points) }) if is_latest => {
                            let points = self.show(points, Place::Parameter);
                            write!(f, "vtable<{{{all}}}, address_points = {points}>")
                        }
                        Some(Note::VTable { .. }) => write!(f, "vtable<{{{all}}}>"),
                        Some(Note::TypeInfo) => write!(f, "typeinfo<{{{all}}}>"),
                        _ if self.era <= Era::Year2024 => write!(f, "const_struct<{{{all}}}>"),
                        _ => write!(f, "const_record<{{{all}}}>"),
                    },
                }
            }
            Constant::Address { symbol: name, indices, bytes: 0 } if indices.is_empty() => {
                write!(f, "global_view<{}{point}>", symbol(name))
            }
            Constant::Address { symbol: name, indices, bytes: 0 } => {
                let indices = indices.iter().map(|&index| {
                    let bits = if i32::try_from(index).is_ok() { 32 } else { 64 };
                    fmt::from_fn(move |f| write!(f, "{index} : i{bits}"))
                });
                write!(f, "global_view<{}, [{}]{point}>", symbol(name), commas(indices))
            }
            Constant::Address { symbol: name, bytes, .. } => {
                write!(f, "global_offset<{}, {bytes}>", symbol(name))
            }
            Constant::DataMember(path) => match **path {
                [] => f.write_str("data_member<null>"),
                [index] if self.era < Era::June2026 => write!(f, "data_member<{index}>"),
                _ => write!(f, "data_member<[{}]>", commas(path.iter())),
            },
            Constant::DataMemberOffset(offset) => write!(f, "data_member_offset<{offset}>"),
            Constant::Method(None) => f.write_str("method<null>"),
            Constant::Method(Some(name)) => write!(f, "method<{}>", symbol(name)),
            Constant::VirtualMethod(offset) => write!(f, "method<vtable_offset = {offset}>"),
            Constant::VirtualMethodSlot(slot) => write!(f, "method<vtable_index = {slot}>"),
            Constant::LabelDifference { function, label, base } => {
                let [label, base] = [label, base].map(|it| Quoted(self.context[*it].as_bytes()));
                write!(
                    f,
                    "block_addr_diff<{}, {label}, {base}>",
                    SymbolName(&self.context[*function])
                )
            }
            Constant::Label { function, label } => {
                f.write_str("block_addr_info")?;
                self.label(*function, *label, f)
            }
        }?;
        write!(f, " : {}", self.ty(ty))
    }

    fn label(self, function: Name, label: Name, f: &mut Formatter<'_>) -> fmt::Result {
        let context = self.context;
        write!(f, "<{}, {}>", SymbolName(&context[function]), Quoted(context[label].as_bytes()))
    }
}

fn is_mlirs_own(word: &str) -> bool {
    word == "none" || word.starts_with("distinct[")
}

/// As MLIR writes a float: six decimals if they read back to these bits, else as many as it takes,
/// else the bits.
fn numeral(bits: u128, format: FloatFormat) -> String {
    fn decimal<F: Float>(bits: u128) -> Option<String> {
        let value = Some(F::from_bits(bits)).filter(|it| it.is_finite())?;
        let is_exact = |text: &String| {
            text.contains('.') && text.parse::<F>().is_ok_and(|it| it.to_bits() == bits)
        };
        let short = Some(format!("{value:#padding$.6}", padding = 0)).filter(is_exact);
        short.or_else(|| Some(value.to_string()).filter(is_exact))
    }
    let decimal = match format {
        FloatFormat::Half => decimal::<ieee::Half>(bits),
        FloatFormat::BFloat => decimal::<ieee::BFloat>(bits),
        FloatFormat::Single => decimal::<ieee::Single>(bits),
        FloatFormat::Double => decimal::<ieee::Double>(bits),
        FloatFormat::X87 => decimal::<ieee::X87DoubleExtended>(bits),
        FloatFormat::Quad => decimal::<ieee::Quad>(bits),
    };
    decimal.unwrap_or_else(|| format!("0x{bits:X}"))
}

/// The newest spelling, with types by the module's aliases. Attributes share their parts, so a
/// nested one that comes after a hundred thousand others is cut short to `...`.
impl Display for AttrRef<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (context, left) = (self.context, Cell::new(100_000u32));
        let alias = |id| {
            let nests = context.attr(id).parts().next().is_some();
            (nests && left.replace(left.get().saturating_sub(1)) == 0).then_some("...")
        };
        let write_type = |ty, f: &mut Formatter<'_>| context.show(ty).fmt(f);
        let writer = AttrWriter { alias: &alias, ..AttrWriter::new(context, &write_type) };
        writer.spell_out(self.id, Place::Constant, f)
    }
}

impl Debug for AttrRef<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}
