//! Builds constants and checks that each fits its type.

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};
use rustc_apfloat::{Float, ieee};

use super::terms::{TermBuilder, string_bytes};
use crate::diag::{Code, Diagnostic, Result, Span};
use crate::ir::{
    Attr, AttrId, AttrRef, Constant, FloatFormat, Module, Name, RecordId, RecordKind, Sign, Type,
    TypeId,
};
use crate::syntax::{Node, Rule};

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Int,
    Float,
    Bool,
    Pointer,
    Zero,
    Undef,
    Poison,
    Array,
    Record,
    Vector,
    Complex,
    View,
    Offset,
    DataMember,
    DataMemberOffset,
    Method,
    Label,
}

/// Each constant by every name it has had.
fn form(name: &str) -> Option<Form> {
    Some(match name.strip_prefix("cir.")? {
        "int" => Form::Int,
        "fp" => Form::Float,
        "bool" => Form::Bool,
        "ptr" | "null" => Form::Pointer,
        "zero" => Form::Zero,
        "undef" => Form::Undef,
        "poison" => Form::Poison,
        "const_array" | "cst_array" => Form::Array,
        "const_record" | "const_struct" | "vtable" | "typeinfo" => Form::Record,
        "const_vector" => Form::Vector,
        "const_complex" | "complex" => Form::Complex,
        "global_view" => Form::View,
        "global_offset" => Form::Offset,
        "data_member" => Form::DataMember,
        "data_member_offset" => Form::DataMemberOffset,
        "method" => Form::Method,
        "block_addr_info" => Form::Label,
        _ => return None,
    })
}

fn invalid(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::InvalidConstant, span, message)
}

impl<'s> TermBuilder<'s> {
    pub fn is_constant(&self, node: Node<'_, 's>) -> bool {
        form(node.child(0).text()).is_some()
    }

    /// A numeral and perhaps its type.
    pub fn number(&mut self, node: Node<'_, 's>) -> Result<Attr> {
        let numeral = node.children().next().unwrap_or(node);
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
        let source = self.module.source;
        Ok(match self.context()[ty] {
            Type::Undetermined => Attr::Undetermined,
            Type::Unknown(_) => Attr::Unknown(self.context().intern_name(&source[whole.range()])),
            _ => Attr::Constant(integer(&self.module, numeral, ty)?, ty),
        })
    }

    /// The elements of an `int_list`, in which the only `<` and `>` are those around each numeral.
    pub fn integers(&mut self, list: Node<'_, 's>) -> Box<[AttrId]> {
        let (alias, ty) = (list.child(0).text(), self.ty(list.child(0)));
        let mut brackets = memchr::memchr2_iter(b'<', b'>', list.text().as_bytes());
        let elements = std::iter::from_fn(|| {
            let (open, close) = (brackets.next()?, brackets.next()?);
            let whole = Span::new(open - "#cir.int".len(), close + "> : ".len() + alias.len());
            let [whole, numeral] =
                [whole, Span::new(open + 1, close)].map(|it| it.shifted(list.span().start));
            let element = self.integer_attr(whole, numeral, ty).map_err(|error| self.report(error));
            Some(self.context().intern_attr(element.unwrap_or(Attr::Undetermined)))
        });
        elements.collect()
    }

    /// `None` if the attribute is no constant.
    pub fn constant(&mut self, node: Node<'_, 's>) -> Result<Option<AttrId>> {
        let name = node.child(0).text();
        let Some(form) = form(name) else { return Ok(None) };
        let params: Vec<_> = node.find(Rule::angles).into_iter().flat_map(Node::children).collect();
        let first = params.first().and_then(|param| param.children().last());
        // Older files give an array's type only inside the brackets.
        let inner_type = first.and_then(|first| match first.rule() {
            Rule::typed_string => first.children().nth(1),
            _ => first.find(Rule::list_type).map(|it| it.child(0)),
        });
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
            Type::Unknown(_) => Attr::Unknown(self.context().intern_name(node.text())),
            _ if !holds(&self.module.context[ty], form) => {
                let ty = self.module.context.show(ty);
                return Err(invalid(node.span(), format!("`#{name}` cannot have the type `{ty}`")));
            }
            _ => {
                let value = self.constant_value(form, ty, &params)?;
                let malformed = || invalid(node.span(), format!("malformed `#{name}`"));
                Attr::Constant(value.ok_or_else(malformed)?, ty)
            }
        };
        let has_parts =
            matches!(attr, Attr::Constant(Constant::Elements(_) | Constant::Bytes(_), _));
        let id = self.context().intern_attr(attr);
        if has_parts {
            self.unchecked_constants.push((id, node.span()));
        }
        Ok(Some(id))
    }

    /// `None` if the parameters are not those of the form.
    fn constant_value(
        &mut self,
        form: Form,
        ty: TypeId,
        params: &[Node<'_, 's>],
    ) -> Result<Option<Constant>> {
        let values: Vec<_> = params.iter().filter_map(|param| param.children().last()).collect();
        let shape: Vec<_> = values.iter().map(|value| (value.rule(), value.text())).collect();
        let context = &self.module.context;
        let small = |node: Node<'_, 's>| int_literal(node.child(0).text())?.to_i64();
        Ok(match (form, &shape[..]) {
            (Form::Zero, []) => Some(Constant::Zero),
            (Form::Undef, []) => Some(Constant::Undef),
            (Form::Poison, []) => Some(Constant::Poison),
            (Form::Int, [(Rule::number, _)]) => {
                Some(integer(&self.module, values[0].child(0).span(), ty)?)
            }
            (Form::Float, [(Rule::number, _)]) => {
                let format = context.types.float_format(ty);
                format.map(|format| float(values[0].child(0), format)).transpose()?
            }
            (Form::Bool, [(_, word @ ("true" | "false"))]) => {
                Some(Constant::Int((*word == "true").into()))
            }
            (Form::Pointer, [] | [(_, "null")]) => Some(Constant::Pointer(0)),
            (Form::Pointer, [(Rule::number, _)]) => {
                let address = int_literal(values[0].child(0).text());
                let wrapped = |it: BigInt| it.to_i64().or(it.to_u64().map(u64::cast_signed));
                address.and_then(wrapped).map(Constant::Pointer)
            }
            (
                Form::Array,
                [(Rule::typed_string, _)] | [(Rule::typed_string, _), (_, "trailing_zeros")],
            ) => {
                let literal = values[0].child(0);
                let bytes = string_bytes(literal.text(), literal.span())?;
                self.check_length(ty, bytes.len(), values.len() == 2, values[0].span())?;
                Some(Constant::Bytes(bytes.into()))
            }
            (Form::Array | Form::Vector, [(Rule::array | Rule::int_list, _)])
            | (Form::Array, [(Rule::array | Rule::int_list, _), (_, "trailing_zeros")]) => {
                let elements = self.elements(values[0]);
                self.check_length(ty, elements.len(), values.len() == 2, values[0].span())?;
                Some(Constant::Elements(elements))
            }
            (Form::Record, [(Rule::braces, _)]) => {
                Some(Constant::Elements(self.attrs(values[0].children().map(|it| it.child(0)))))
            }
            (Form::Complex, [_, _]) => Some(Constant::Elements(self.attrs(values.into_iter()))),
            (Form::View, [(Rule::symbol, _), rest @ ..]) => {
                let symbol = self.symbol_use(values[0])?;
                let indices = match rest {
                    [] | [(_, "address_point")] => Some(Box::default()),
                    [(Rule::array | Rule::int_list, _)]
                    | [(Rule::array | Rule::int_list, _), (_, "address_point")] => {
                        let indices = self.elements(values[1]);
                        indices.iter().map(|it| self.module.context.attr(*it).int()).collect()
                    }
                    _ => None,
                };
                indices.map(|indices| Constant::Address { symbol, indices, bytes: 0 })
            }
            (Form::Offset, [(Rule::symbol, _), (Rule::number, _)]) => {
                let symbol = self.symbol_use(values[0])?;
                small(values[1]).map(|bytes| Constant::Address {
                    symbol,
                    indices: Box::default(),
                    bytes,
                })
            }
            (Form::DataMember, [] | [(_, "null")]) => Some(Constant::DataMember(Box::default())),
            (Form::DataMember, [(Rule::number | Rule::array, _)]) => {
                let steps = values[0].children().chain([values[0]]);
                let steps = steps.filter(|it| it.rule() == Rule::number);
                let path: Option<Box<[u64]>> = steps.map(|it| small(it)?.try_into().ok()).collect();
                let written = values[0].children().count();
                let is_whole = |path: &[u64]| shape[0].0 == Rule::number || path.len() == written;
                path.filter(|it| !it.is_empty() && is_whole(it)).map(Constant::DataMember)
            }
            (Form::DataMemberOffset, [(Rule::number, _)]) => {
                small(values[0]).map(Constant::DataMemberOffset)
            }
            (Form::Method, [] | [(_, "null")]) => Some(Constant::Method(None)),
            (Form::Method, [(Rule::symbol, _)]) => {
                Some(Constant::Method(Some(self.symbol_use(values[0])?)))
            }
            (Form::Method, [(Rule::number, _)]) => {
                small(values[0]).and_then(|it| it.try_into().ok()).map(Constant::VirtualMethod)
            }
            (Form::Label, [(Rule::symbol, _), (Rule::typed_string, _)]) => {
                let label = values[1].child(0);
                let label = self.name(label.text(), label.span())?;
                Some(Constant::Label { function: self.symbol_use(values[0])?, label })
            }
            _ => None,
        })
    }

    fn symbol_use(&mut self, node: Node<'_, 's>) -> Result<Name> {
        let name = self.name(&node.text()[1..], node.span())?;
        self.module.symbols_in_constants.push((name, node.span()));
        Ok(name)
    }

    fn check_length(
        &self,
        ty: TypeId,
        found: usize,
        trailing_zeros: bool,
        span: Span,
    ) -> Result<()> {
        let (Type::Array { length, .. } | Type::Vector { length, .. }) = self.module.context[ty]
        else {
            return Ok(());
        };
        if found as u64 == length || trailing_zeros && (found as u64) < length {
            return Ok(());
        }
        let message = format!(
            "constant array size should match type size: found {found} elements, expected {length}"
        );
        Err(match (found as u64) < length {
            true => invalid(span, message).with_help("`, trailing_zeros` makes the rest zero"),
            false => invalid(span, message),
        })
    }

    pub fn check_constants(&mut self) {
        let context = &self.module.context;
        let problems = self.unchecked_constants.iter().filter_map(|(id, span)| {
            check_parts(context.attr(*id)).err().map(|message| invalid(*span, message))
        });
        self.module.diagnostics.extend(problems);
    }
}

/// Whether a constant of this form can have the type.
fn holds(ty: &Type, form: Form) -> bool {
    match form {
        Form::Zero | Form::Undef | Form::Poison => super::types::is_object(ty),
        Form::Int => matches!(ty, Type::Int { .. }),
        Form::Float => matches!(ty, Type::Float(_) | Type::LongDouble(_)),
        Form::Bool => *ty == Type::Bool,
        Form::Pointer | Form::Label => matches!(ty, Type::Pointer { .. } | Type::VPtr),
        Form::View | Form::Offset => {
            matches!(ty, Type::Pointer { .. } | Type::VPtr | Type::Int { .. })
        }
        Form::Array => matches!(ty, Type::Array { .. }),
        Form::Record => matches!(ty, Type::Record(_)),
        Form::Vector => matches!(ty, Type::Vector { .. }),
        Form::Complex => matches!(ty, Type::Complex(_)),
        Form::DataMember | Form::DataMemberOffset => matches!(ty, Type::DataMember { .. }),
        Form::Method => matches!(ty, Type::Method { .. }),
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

fn integer(module: &Module<'_>, span: Span, ty: TypeId) -> Result<Constant> {
    let (context, numeral) = (&module.context, module.text(span));
    let shown = context.show(ty);
    let Type::Int { bits, sign, .. } = context[ty] else {
        return Err(invalid(span, format!("an integer cannot have the type `{shown}`")));
    };
    if numeral.contains('.') {
        return Err(invalid(span, format!("expected an integer for the type `{shown}`")));
    }
    let fits = |value: &BigInt| match (value.is_negative(), sign) {
        (true, Sign::Unsigned) => false,
        (true, _) => (!value).bits() < u64::from(bits),
        (false, Sign::Signed) => value.bits() < u64::from(bits),
        (false, _) => value.bits() <= u64::from(bits),
    };
    int_literal(numeral).filter(fits).map(Constant::Int).ok_or_else(|| {
        invalid(span, format!("integer value too large for the given type `{shown}`"))
    })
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

fn check_parts(constant: AttrRef<'_>) -> Result<(), String> {
    let context = constant.context;
    let Some((value, ty)) = constant.constant() else { return Ok(()) };
    match (value, context.types.as_record(ty), context.types.element(ty)) {
        (Constant::Bytes(_), _, Some(element)) if context.types.int_bits(element) != Some(8) => {
            Err(format!("a string needs 8-bit elements, but found `{}`", context.show(element)))
        }
        (_, Some(record), _) => check_members(constant, record),
        (_, _, Some(element)) => (constant.elements().enumerate()).try_for_each(|(index, part)| {
            check_part(part, index, element, |found| found == element)
        }),
        _ => Ok(()),
    }
}

fn check_members(constant: AttrRef<'_>, id: RecordId) -> Result<(), String> {
    let context = constant.context;
    let Some(body) = &context[id].body else {
        return Err(format!(
            "{} is incomplete, so it has no constants",
            context.describe_record(id)
        ));
    };
    let members: Vec<_> =
        body.members.iter().filter_map(|it| context.types.storage(it.ty)).collect();
    let parts: Vec<_> = constant.elements().collect();
    if context[id].kind == RecordKind::Union {
        let [part] = parts[..] else {
            return Err(format!(
                "union constant must have exactly one element, got {}",
                parts.len()
            ));
        };
        return match part.constant() {
            Some((_, ty)) if !members.contains(&ty) && body.union_padding != Some(ty) => {
                Err(format!(
                    "union element type {} is not a member of {}",
                    context.show(ty),
                    context.show(context[id].ty)
                ))
            }
            _ => check_part(part, 0, TypeId::VOID, |_| true),
        };
    }
    if parts.len() != members.len() {
        let (found, expected) = (parts.len(), members.len());
        return Err(format!("number of elements must match: found {found}, expected {expected}"));
    }
    parts.into_iter().zip(&members).enumerate().try_for_each(|(index, (part, &member))| {
        // A flexible array at the end may be given any length.
        let is_flexible = |found: TypeId| match (&context[member], &context[found]) {
            (Type::Array { element, length: 0 }, Type::Array { element: given, .. }) => {
                element == given
            }
            _ => false,
        };
        let fits = |found| found == member || index + 1 == members.len() && is_flexible(found);
        check_part(part, index, member, fits)
    })
}

fn check_part(
    part: AttrRef<'_>,
    index: usize,
    expected: TypeId,
    fits: impl Fn(TypeId) -> bool,
) -> Result<(), String> {
    match *part.get() {
        Attr::Constant(_, found) if !fits(found) && expected != TypeId::UNDETERMINED => {
            Err(format!(
                "element at index {index} has type {} but the expected type for this element is {}",
                part.context.show(found),
                part.context.show(expected)
            ))
        }
        Attr::Constant(..) | Attr::Unknown(_) | Attr::Undetermined => Ok(()),
        _ => Err(format!("element at index {index} is not a constant")),
    }
}
