//! Builds constants, and checks that each can have its type.

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use rayon::prelude::*;
use rustc_apfloat::{Float, ieee};

use super::terms::{TermBuilder, dialect_name, string_bytes};
use crate::dialect::advice::constant_for;
use crate::ir::{
    Attr, AttrId, AttrRef, Constant, ConstantForm as Form, FloatFormat, Module, Name, Note, Type,
    TypeId, allow_length,
};
use crate::support::diag::{Code, Diagnostic, Result, Span};
use crate::text::syntax::{Node, Rule};

fn form(name: &str) -> Option<Form> {
    let name = name.strip_prefix("cir.")?;
    Form::NAMES.iter().find(|it| it.0 == name).map(|it| it.1)
}

fn is_inactive_member(part: Node<'_, '_>) -> bool {
    part.rule() == Rule::dialect_attribute && dialect_name(part) == "cir.inactive_field"
}

/// All that a parameter shows of itself besides its value. A constant is read by matching the whole
/// list of these, so no key, type or further parameter can be passed over.
#[derive(Clone, Copy)]
enum Written<'s> {
    /// `key = number`
    KeyedNumber(&'s str),
    /// `key = anything else`
    Keyed(&'s str),
    Word(&'s str),
    Bare(Rule),
    /// With a type after it.
    Typed(Rule),
}

/// The keys and words that some constant has.
const WORDS: &[&str] = &[
    "true",
    "false",
    "null",
    "trailing_zeros",
    "trailingZeros",
    "address_point",
    "vtable_offset",
    "vtable_index",
    "address_points",
];

impl<'s> Written<'s> {
    fn of(parameter: Node<'_, 's>) -> Self {
        let first = parameter.child(0);
        match (first.rule(), parameter.children().nth(1)) {
            (_, Some(value)) if value.rule() == Rule::number && stated_type(value).is_none() => {
                Self::KeyedNumber(first.text())
            }
            (_, Some(_)) => Self::Keyed(first.text()),
            (Rule::word | Rule::keyword, _) => Self::Word(first.text()),
            (Rule::int_list, _) => Self::Bare(Rule::array),
            (rule, _) if stated_type(first).is_some() => Self::Typed(rule),
            (rule, _) => Self::Bare(rule),
        }
    }
}

/// A key, or a word after the value, that a newer compiler may have written.
fn unknown_word<'s>(params: &[Node<'_, 's>]) -> Option<(&'s str, Span)> {
    params.iter().enumerate().find_map(|(position, param)| {
        let word = match Written::of(*param) {
            Written::KeyedNumber(key) | Written::Keyed(key) => key,
            Written::Word(word) if position > 0 => word,
            _ => return None,
        };
        (!WORDS.contains(&word)).then(|| (word, param.span()))
    })
}

/// The type that follows a number, a string or a list.
fn stated_type<'t, 's>(value: Node<'t, 's>) -> Option<Node<'t, 's>> {
    match value.rule() {
        Rule::number | Rule::typed_string => value.children().nth(1),
        Rule::array => value.find(Rule::list_type).map(|it| it.child(0)),
        _ => None,
    }
}

pub fn invalid(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::InvalidConstant, span, message)
}

impl<'s> TermBuilder<'s> {
    pub fn is_constant(&self, node: Node<'_, 's>) -> bool {
        form(dialect_name(node)).is_some()
    }

    /// Checks the parts of constants, once every record has its body.
    pub fn check_constants(&mut self) {
        let context = &self.module.context;
        let problems = self.unchecked_constants.iter().filter_map(|(id, span)| {
            let (value, ty) = context.attr(*id).constant()?;
            context.allow_parts(value, ty).err().map(|message| invalid(*span, message))
        });
        self.module.diagnostics.extend(problems);
    }

    /// A numeral and perhaps its type.
    pub fn number(&mut self, node: Node<'_, 's>) -> Result<Attr> {
        let numeral = node.child(0);
        let ty = match node.children().nth(1) {
            Some(ty) => self.ty(ty),
            None if numeral.text().contains('.') => TypeId::F64,
            None => TypeId::I64,
        };
        match self.module.context.types.float_format(ty) {
            Some(format) if node.rule() != Rule::int_constant => {
                Ok(Attr::Constant(float(numeral, format)?, ty))
            }
            _ => self.integer_attr(node.span(), numeral.span(), ty),
        }
    }

    fn integer_attr(&mut self, whole: Span, numeral: Span, ty: TypeId) -> Result<Attr> {
        Ok(match self.context()[ty] {
            Type::Undetermined => Attr::Undetermined,
            Type::Unknown(_) => Attr::Unknown(self.kept_text(whole)),
            _ => Attr::Constant(integer(&self.module, numeral, ty)?, ty),
        })
    }

    /// The elements of an `int_list`.
    pub fn integers(&mut self, list: Node<'_, 's>) -> Result<Box<[AttrId]>> {
        let element = |(numeral, alias): (Span, Span)| {
            let whole = Span { start: numeral.start - "#cir.int<".len() as u32, ..alias };
            let ty = self.type_named(alias)?;
            let element = self.integer_attr(whole, numeral, ty).map_err(|error| self.report(error));
            Ok(self.context().intern_attr(element.unwrap_or(Attr::Undetermined)))
        };
        list.integer_runs().into_iter().flatten().map(element).collect()
    }

    /// A list as [`Constant::Integers`], if it is a sound one, with no attribute for each element.
    fn long_table(&self, list: Node<'_, 's>, ty: TypeId) -> Option<Box<[i64]>> {
        let context = &self.module.context;
        let (Rule::int_list, &Type::Array { element, .. }) = (list.rule(), &context[ty]) else {
            return None;
        };
        let alias = context.text(list.integer_runs()[0].next()?.1);
        context.attr(self.defined_alias(alias)?).ty().filter(|it| *it == element)?;
        let number = |(numeral, own)| {
            context.text(numeral).parse().ok().filter(|_| context.text(own) == alias)
        };
        let runs = list.integer_runs().into_par_iter().with_min_len(2);
        let runs: Vec<Vec<_>> = runs.map(|run| run.map(number).collect()).collect::<Option<_>>()?;
        let all: Box<[i64]> = runs.concat().into();
        (all.len() >= Constant::LONG_TABLE && context.allow_integers(&all, element).is_ok())
            .then_some(all)
    }

    /// `None` if the attribute is no constant.
    pub fn constant(&mut self, node: Node<'_, 's>) -> Result<Option<AttrId>> {
        let name = dialect_name(node);
        let Some(form) = form(name) else { return Ok(None) };
        let params: Vec<_> = node.find(Rule::angles).into_iter().flat_map(Node::children).collect();
        let first = params.first().and_then(|param| param.children().last());
        // Older files give an array's type only inside the brackets.
        let inner_type = first
            .filter(|_| matches!(form, Form::Array | Form::Vector | Form::Record))
            .and_then(stated_type);
        let outer_type = node.children().skip(1).find(|child| child.rule() != Rule::angles);
        let ty = match (outer_type.or(inner_type), form) {
            (Some(ty), _) => self.ty(ty),
            (None, Form::Bool) => TypeId::BOOL,
            (None, Form::Label) => TypeId::VOID_POINTER,
            (None, _) => {
                let error = invalid(node.span(), format!("`#{name}` needs a type"));
                return Err(error.with_help("write it after a colon, as in `#cir.int<1> : !s32i`"));
            }
        };
        let attr = match self.module.context[ty] {
            Type::Undetermined => Attr::Undetermined,
            Type::Unknown(_) => Attr::Unknown(self.kept_text(node.span())),
            _ if !form.fits(&self.module.context[ty]) => {
                let shown = self.module.context.show(ty);
                let error =
                    invalid(node.span(), format!("`#{name}` cannot have the type `{shown}`"));
                let numeral = first.filter(|it| it.rule() == Rule::number).map(Node::text);
                let is_plain = numeral.is_some() || matches!(form, Form::Null | Form::Pointer);
                let end = node.find(Rule::angles).unwrap_or(node.child(0)).span().end;
                let place = is_plain.then_some(Span { end, ..node.span() });
                return Err(with_constant(error, &self.module, place, numeral, ty));
            }
            _ => match (self.constant_value(form, ty, &params)?, unknown_word(&params)) {
                (Some(value), _) => Attr::Constant(value, ty),
                // `1e3` reads as a number and a word.
                (None, _)
                    if form == Form::Float
                        && params.windows(2).all(|it| it[0].span().end == it[1].span().start) =>
                {
                    let help =
                        "write one number, with a point before any exponent: `#cir.fp<1.0e3>`";
                    return Err(
                        invalid(node.span(), format!("malformed `#{name}`")).with_help(help)
                    );
                }
                (None, Some((word, span))) => {
                    let message =
                        format!("unknown parameter `{word}` of `#{name}` is kept but not checked");
                    let warning = Diagnostic::new(Code::Unchecked, span, message);
                    self.report(warning.suggest(word, WORDS.iter().copied()));
                    Attr::Unknown(self.kept_text(node.span()))
                }
                (None, None) => return Err(invalid(node.span(), format!("malformed `#{name}`"))),
            },
        };
        let has_parts = matches!(
            attr,
            Attr::Constant(Constant::Elements(_) | Constant::Bytes(_) | Constant::DataMember(_), _)
        );
        let is_linked = matches!(&attr, Attr::Constant(value, _) if value.is_linked());
        let note = matches!(attr, Attr::Constant(..)).then(|| self.note(name, &params)).flatten();
        let plain = self.context().intern_attr(attr);
        let id = self.context().noted(plain, note);
        if is_linked {
            self.module.linked_constants.push((id, node.span()));
        }
        if has_parts {
            self.unchecked_constants.push((id, node.span()));
        }
        Ok(Some(id))
    }

    /// What a well-formed constant of this name says besides its value.
    fn note(&mut self, name: &str, params: &[Node<'_, 's>]) -> Option<Note> {
        let last = *params.last()?;
        match Written::of(last) {
            Written::Word("address_point") => Some(Note::AddressPoint),
            Written::Keyed("address_points") => {
                Some(Note::VTable { address_points: Some(self.attr(last.child(1))) })
            }
            _ if name.ends_with("vtable") => Some(Note::VTable { address_points: None }),
            _ => name.ends_with("typeinfo").then_some(Note::TypeInfo),
        }
    }

    /// `None` if the parameters are not those of the form.
    fn constant_value(
        &mut self,
        form: Form,
        ty: TypeId,
        params: &[Node<'_, 's>],
    ) -> Result<Option<Constant>> {
        use Written::{Bare, Keyed, KeyedNumber, Typed, Word};
        let values: Vec<_> = params.iter().filter_map(|param| param.children().last()).collect();
        let shape: Vec<_> = params.iter().map(|param| Written::of(*param)).collect();
        let context = &self.module.context;
        let small = |node: Node<'_, 's>| int_literal(node.child(0).text())?.to_i64();
        Ok(match (form, &shape[..]) {
            (Form::Zero, []) => Some(Constant::Zero),
            (Form::Undef, []) => Some(Constant::Undef),
            (Form::Poison, []) => Some(Constant::Poison),
            (Form::Int, [Bare(Rule::number)]) => {
                Some(integer(&self.module, values[0].child(0).span(), ty)?)
            }
            (Form::Float, [Bare(Rule::number)]) => {
                let format = context.types.float_format(ty);
                format.map(|format| float(values[0].child(0), format)).transpose()?
            }
            (Form::Bool, [Word(word @ ("true" | "false"))]) => {
                Some(Constant::Int((*word == "true").into()))
            }
            (Form::Null, []) | (Form::Pointer, [Word("null")]) => Some(Constant::Pointer(0)),
            (Form::Pointer, [Bare(Rule::number) | Typed(Rule::number)]) => {
                let address = self.attr(values[0]);
                let context = &self.module.context;
                let address = match &context[address] {
                    Attr::Constant(Constant::Int(address), ty) => {
                        context.types.int_bits(*ty).map(|bits| (address, bits))
                    }
                    Attr::Undetermined => return Ok(Some(Constant::Pointer(0))),
                    _ => None,
                };
                // Its own type says which bit is the sign.
                let extended = |(address, bits): (&BigInt, u32)| {
                    let spare = 64u32.checked_sub(bits)?;
                    Some((address.to_i128()? as i64) << spare >> spare)
                };
                address.and_then(extended).map(Constant::Pointer)
            }
            (Form::Array, [Bare(Rule::typed_string) | Typed(Rule::typed_string), rest @ ..])
                if matches!(rest, [] | [Word("trailing_zeros" | "trailingZeros")]) =>
            {
                let literal = values[0].child(0);
                let bytes = string_bytes(literal.text(), literal.span())?;
                self.check_length(ty, bytes.len(), !rest.is_empty(), values[0])?;
                Some(Constant::Bytes(bytes.into()))
            }
            (Form::Array | Form::Vector, [Bare(Rule::array) | Typed(Rule::array)])
            | (
                Form::Array,
                [Bare(Rule::array) | Typed(Rule::array), Word("trailing_zeros" | "trailingZeros")],
            ) => {
                if let Some(table) = self.long_table(values[0], ty) {
                    self.check_length(ty, table.len(), values.len() == 2, values[0])?;
                    return Ok(Some(Constant::Integers(table)));
                }
                let elements = self.elements(values[0])?;
                self.check_length(ty, elements.len(), values.len() == 2, values[0])?;
                Some(self.module.context.in_own_form(Constant::Elements(elements), ty))
            }
            // `address_points` only says where the tables are entered, as each use of them does too.
            (Form::Record | Form::VTable, [Bare(Rule::braces)])
            | (Form::VTable, [Bare(Rule::braces), Keyed("address_points")])
                if values[0].children().all(|part| part.children().count() == 1) =>
            {
                // For a while the incubator listed the other members of a union too.
                let parts = values[0].children().map(|it| it.child(0));
                let parts = self.attrs(parts.filter(|it| !is_inactive_member(*it)));
                if let Some(points) = values.get(1) {
                    self.check_address_points(*points, &parts)?;
                }
                Some(self.members(form, parts, values[0])?)
            }
            // Until mid-2023 the members stood in a list.
            (Form::Record | Form::VTable, [Bare(Rule::array) | Typed(Rule::array)]) => {
                if stated_type(values[0]).is_some_and(|inner| self.ty(inner) != ty) {
                    return Err(invalid(values[0].span(), "the members are of another record"));
                }
                let parts = self.elements(values[0])?;
                Some(self.members(form, parts, values[0])?)
            }
            (Form::Complex, [Bare(_) | Typed(_), Bare(_) | Typed(_)]) => {
                Some(Constant::Elements(self.attrs(values.into_iter())))
            }
            (Form::View, [Bare(Rule::symbol)]) => {
                let symbol = self.symbol_use(values[0])?;
                Some(Constant::Address { symbol, indices: Box::default(), bytes: 0 })
            }
            // `address_point` only narrows what may be reached through the address.
            (Form::View, [Bare(Rule::symbol), Bare(Rule::array), rest @ ..])
                if matches!(rest, [] | [Word("address_point")]) =>
            {
                let (symbol, indices) = (self.symbol_use(values[0])?, self.elements(values[1])?);
                let indices: Option<Box<_>> =
                    indices.iter().map(|it| self.module.context.attr(*it).int()).collect();
                let indices = indices.filter(|it| rest.is_empty() || it.len() == 2);
                indices.map(|indices| Constant::Address { symbol, indices, bytes: 0 })
            }
            (Form::Offset, [Bare(Rule::symbol), Bare(Rule::number)]) => {
                let symbol = self.symbol_use(values[0])?;
                small(values[1]).map(|bytes| Constant::Address {
                    symbol,
                    indices: Box::default(),
                    bytes,
                })
            }
            (Form::DataMember, [] | [Word("null")]) => Some(Constant::DataMember(Box::default())),
            (Form::DataMember, [Bare(Rule::number | Rule::array)]) => {
                let steps = values[0].children().chain([values[0]]);
                let steps = steps.filter(|it| it.rule() == Rule::number);
                let path: Option<Box<[u64]>> = steps.map(|it| small(it)?.try_into().ok()).collect();
                let written = values[0].children().count();
                let is_whole =
                    |path: &[u64]| values[0].rule() == Rule::number || path.len() == written;
                path.filter(|it| !it.is_empty() && is_whole(it)).map(Constant::DataMember)
            }
            (Form::DataMemberOffset, [Bare(Rule::number)]) => {
                small(values[0]).map(Constant::DataMemberOffset).filter(Constant::can_be_written)
            }
            (Form::Method, [] | [Word("null")]) => Some(Constant::Method(None)),
            (Form::Method, [Bare(Rule::symbol)]) => {
                Some(Constant::Method(Some(self.symbol_use(values[0])?)))
            }
            (Form::Method, [KeyedNumber("vtable_offset")]) => {
                let offset = small(values[0]).and_then(|it| it.try_into().ok());
                offset.map(Constant::VirtualMethod).filter(Constant::can_be_written)
            }
            (Form::Method, [KeyedNumber("vtable_index")]) => {
                small(values[0]).and_then(|it| it.try_into().ok()).map(Constant::VirtualMethodSlot)
            }
            (Form::Label, [Bare(Rule::symbol), Bare(Rule::typed_string)]) => {
                let label = values[1].child(0);
                let label = self.name(label.text(), label.span())?;
                Some(Constant::Label { function: self.symbol_use(values[0])?, label })
            }
            (
                Form::LabelDifference,
                [Bare(Rule::symbol), Bare(Rule::typed_string), Bare(Rule::typed_string)],
            ) => {
                let [label, base] =
                    [1, 2].map(|it| values[it].child(0)).map(|it| self.name(it.text(), it.span()));
                Some(Constant::LabelDifference {
                    function: self.symbol_use(values[0])?,
                    label: label?,
                    base: base?,
                })
            }
            _ => None,
        })
    }

    fn members(
        &mut self,
        form: Form,
        parts: Box<[AttrId]>,
        list: Node<'_, 's>,
    ) -> Result<Constant> {
        if form == Form::VTable {
            self.context().allow_tables(&parts).map_err(|why| invalid(list.span(), why))?;
        }
        Ok(Constant::Elements(parts))
    }

    fn check_address_points(&mut self, list: Node<'_, 's>, tables: &[AttrId]) -> Result<()> {
        let (points, context) = (self.attr(list), &self.module.context);
        let is_inside = |point: AttrRef<'_>| {
            let number = |name, position| point.param_or(name, position)?.unsigned();
            let table = tables.get(usize::try_from(number("index", 0)?).ok()?)?;
            let Type::Array { length, .. } = context[context.attr(*table).constant()?.1] else {
                return None;
            };
            (number("offset", 1)? <= length).then_some(())
        };
        let mut all = context.attr(points).elements();
        if matches!(context[points], Attr::Array(_)) && all.all(|it| is_inside(it).is_some()) {
            return Ok(());
        }
        Err(invalid(
            list.span(),
            "expected a list of `#cir.address_point`s that lie within the tables",
        ))
    }

    fn symbol_use(&mut self, node: Node<'_, 's>) -> Result<Name> {
        let name = self.name(&node.text()[1..], node.span())?;
        self.module.symbols_in_constants.push((name, node.span()));
        Ok(name)
    }

    /// Checks how many elements a list or a string gives, and the type after it if it has one.
    fn check_length(
        &mut self,
        ty: TypeId,
        found: usize,
        trailing_zeros: bool,
        elements: Node<'_, 's>,
    ) -> Result<()> {
        let (span, inner) = (elements.span(), stated_type(elements).map(|it| self.ty(it)));
        let context = &self.module.context;
        let (Type::Array { element, length } | Type::Vector { element, length }) = context[ty]
        else {
            return Ok(());
        };
        // It may leave out the trailing zeros, and a string's sign changes none of its bytes.
        let agrees = |inner: &TypeId| match context[*inner] {
            Type::Array { element: given, length: count } => {
                let is_byte = |ty| context.types.int_bits(ty) == Some(8);
                (given == element || is_byte(given) && is_byte(element))
                    && (count == length || count == found as u64)
            }
            _ => *inner == ty || *inner == TypeId::UNDETERMINED,
        };
        if let Some(inner) = inner.filter(|it| !agrees(it)) {
            let (inner, ty) = (context.show(inner), context.show(ty));
            return Err(invalid(
                span,
                format!("the elements have type `{inner}`, but the constant has `{ty}`"),
            ));
        }
        let Err(message) = allow_length(found, length, trailing_zeros) else { return Ok(()) };
        Err(match (found as u64) < length {
            true => invalid(span, message).with_help("`, trailing_zeros` makes the rest zero"),
            false => invalid(span, message),
        })
    }
}

fn int_literal(text: &str) -> Option<BigInt> {
    if let Ok(small) = text.parse::<i64>() {
        return Some(small.into());
    }
    let (negative, digits) = text.strip_prefix('-').map_or((false, text), |rest| (true, rest));
    let (radix, digits) = digits.strip_prefix("0x").map_or((10, digits), |rest| (16, rest));
    // Converting is quadratic. This allows 65,536 bits, far more than any compiler writes out.
    let magnitude =
        BigInt::parse_bytes(digits.get(..20_000).map_or(digits, |_| "").as_bytes(), radix)?;
    Some(if negative { -magnitude } else { magnitude })
}

/// Advises the constant that `ty` does have, for the one at `place`.
fn with_constant(
    error: Diagnostic,
    module: &Module,
    place: Option<Span>,
    numeral: Option<&str>,
    ty: TypeId,
) -> Diagnostic {
    let (ty, shown) = (&module.context[ty], module.context.show(ty));
    let Some((place, constant)) = place.zip(constant_for(ty, numeral)) else { return error };
    error.with_fix(place, &constant).with_help(match ty {
        Type::Record(_) => format!(
            "a record of zeros is `{constant}`, and a null pointer to one is `#cir.ptr<null> : !cir.ptr<{shown}>`"
        ),
        _ => format!("for this type, write `{constant}`"),
    })
}

fn integer(module: &Module, span: Span, ty: TypeId) -> Result<Constant> {
    let (context, numeral) = (&module.context, module.text(span));
    let shown = context.show(ty);
    if !Form::Int.fits(&context[ty]) {
        let error = invalid(span, format!("an integer cannot have the type `{shown}`"));
        let (before, after) = (&module.source()[..span.start as usize], span.end as usize);
        let start =
            before.strip_suffix("#cir.int<").filter(|_| module.source()[after..].starts_with('>'));
        let place = start.map(|it| Span::new(it.len(), after + 1));
        return Err(with_constant(error, module, place, Some(numeral), ty));
    }
    if numeral.contains('.') {
        return Err(invalid(span, format!("expected an integer for the type `{shown}`")));
    }
    let value = int_literal(numeral);
    context.allow_int(value.as_ref(), ty).map_err(|why| invalid(span, why))?;
    Ok(Constant::Int(value.unwrap_or_default()))
}

/// Decimal, or the value's bits in hexadecimal.
fn float(numeral: Node<'_, '_>, format: FloatFormat) -> Result<Constant> {
    fn parse<F: Float>(text: &str) -> Option<u128> {
        text.parse::<F>().ok().map(F::to_bits)
    }
    let text = numeral.text();
    let bits = match (text.strip_prefix("0x"), format) {
        (Some(digits), _) => u128::from_str_radix(digits, 16)
            .ok()
            .filter(|bits| bits.leading_zeros() >= 128 - format.bits()),
        (_, FloatFormat::Single) => text.parse::<f32>().ok().map(|it| it.to_bits().into()),
        (_, FloatFormat::Double) => text.parse::<f64>().ok().map(|it| it.to_bits().into()),
        _ if text.len() > 20_000 || text.contains('x') => None,
        (_, FloatFormat::Half) => parse::<ieee::Half>(text),
        (_, FloatFormat::BFloat) => parse::<ieee::BFloat>(text),
        (_, FloatFormat::X87) => parse::<ieee::X87DoubleExtended>(text),
        (_, FloatFormat::Quad) => parse::<ieee::Quad>(text),
    };
    let width = format.bits();
    bits.map(Constant::Float)
        .ok_or_else(|| invalid(numeral.span(), format!("this is no {width}-bit float")))
}
