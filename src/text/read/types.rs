//! Builds types other than records.

use std::str::FromStr;

use smallvec::SmallVec;

use super::malformed::{EXAMPLES, malformed};
use super::terms::TermBuilder;
use crate::ir::{
    AddressSpace, BitfieldDecl, FloatFormat, Sign, Signature, TokenKind, Type, TypeId,
};
use crate::support::diag::{Code, Diagnostic, Result, Span};
use crate::text::syntax::{Node, Rule};

/// The types that take no parameters, by every name they have had.
pub const SIMPLE_TYPES: &[(&str, Type)] = &[
    ("!cir.void", Type::Void),
    ("!cir.bool", Type::Bool),
    ("!cir.f16", Type::Float(FloatFormat::Half)),
    ("f16", Type::Float(FloatFormat::Half)),
    ("!cir.bf16", Type::Float(FloatFormat::BFloat)),
    ("bf16", Type::Float(FloatFormat::BFloat)),
    ("!cir.float", Type::Float(FloatFormat::Single)),
    ("f32", Type::Float(FloatFormat::Single)),
    ("!cir.double", Type::Float(FloatFormat::Double)),
    ("f64", Type::Float(FloatFormat::Double)),
    ("!cir.f80", Type::Float(FloatFormat::X87)),
    ("f80", Type::Float(FloatFormat::X87)),
    ("!cir.f128", Type::Float(FloatFormat::Quad)),
    ("f128", Type::Float(FloatFormat::Quad)),
    ("!cir.vptr", Type::VPtr),
    ("!cir.eh_token", Type::Token(TokenKind::Exception)),
    ("!cir.cleanup_token", Type::Token(TokenKind::Cleanup)),
    ("!cir.catch_token", Type::Token(TokenKind::Catch)),
    ("index", Type::Int { bits: 64, sign: Sign::Signless, bit_precise: false }),
];

pub fn invalid_type(node: Node<'_, '_>, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::InvalidType, node.span(), message)
}

fn count<T: FromStr>(node: Node<'_, '_>) -> Result<T> {
    let too_large = |_| Diagnostic::new(Code::TooLarge, node.span(), "this number is too large");
    node.text().parse().map_err(too_large)
}

impl<'s> TermBuilder<'s> {
    /// [`TypeId::UNDETERMINED`] if it, or any part of it outside a record, has a mistake.
    pub fn ty(&mut self, node: Node<'_, 's>) -> TypeId {
        self.nested(node, |builder| builder.try_type(node)).unwrap_or(TypeId::UNDETERMINED)
    }

    /// What the alias at `span` stands for.
    pub fn type_named(&mut self, span: Span) -> Result<TypeId> {
        let ty = self.alias(span)?.and_then(|it| self.context().attr(it).ty());
        Ok(ty.unwrap_or(TypeId::UNDETERMINED))
    }

    pub fn try_type(&mut self, node: Node<'_, 's>) -> Result<TypeId> {
        let ty = match node.rule() {
            Rule::type_alias => return self.type_named(node.span()),
            Rule::record_type => return self.record(node),
            Rule::self_type => return self.self_reference(node),
            Rule::builtin_type | Rule::builtin_function_type
                if let Some(ty) = self.distinct_type(node) =>
            {
                ty
            }
            Rule::int_type
            | Rule::bare_int_type
            | Rule::builtin_type
            | Rule::dialect_type
            | Rule::other_builtin_type => self.leaf_type(node)?,
            _ => {
                let is_type = |child: &Node<'_, '_>| {
                    !matches!(
                        child.rule(),
                        Rule::count
                            | Rule::scaled_count
                            | Rule::word
                            | Rule::address_space
                            | Rule::ellipsis
                            | Rule::bitfield_decl
                    )
                };
                // A function's parameters come first, whichever side its result is written on.
                let parameters = node.find(Rule::parameters).into_iter().flat_map(Node::children);
                let others = node.children().filter(|child| child.rule() != Rule::parameters);
                let parts: SmallVec<[_; 4]> =
                    parameters.chain(others).filter(is_type).map(|part| self.ty(part)).collect();
                if parts.contains(&TypeId::UNDETERMINED) {
                    return Ok(TypeId::UNDETERMINED);
                }
                self.compound_type(node, parts)?
            }
        };
        self.context().allow_type(&ty).map_err(|why| invalid_type(node, why))?;
        Ok(self.context().types.intern(ty))
    }

    fn leaf_type(&mut self, node: Node<'_, 's>) -> Result<Type> {
        let text = node.text();
        if let Some((_, ty)) = SIMPLE_TYPES.iter().find(|it| it.0 == text) {
            return Ok(ty.clone());
        }
        let (sign, width, bit_precise) = match node.rule() {
            Rule::int_type | Rule::bare_int_type => {
                (node.child(0).text(), node.child(1).text(), node.children().nth(2).map(Node::text))
            }
            Rule::builtin_type if text != "none" => {
                let (sign, width) = text.split_once('i').expect("the grammar allows only these");
                (sign, width, None)
            }
            _ => return self.unknown_type(node),
        };
        let sign = match sign {
            "s" => Sign::Signed,
            "u" => Sign::Unsigned,
            "" => Sign::Signless,
            _ => return Err(invalid_type(node.child(0), "expected `s` or `u`")),
        };
        if bit_precise.is_some_and(|word| word != "bitint") {
            return Err(invalid_type(node.child(2), "expected `bitint`"));
        }
        let bits = width.parse().unwrap_or(u32::MAX);
        Ok(Type::Int { bits, sign, bit_precise: bit_precise.is_some() })
    }

    fn unknown_type(&mut self, node: Node<'_, 's>) -> Result<Type> {
        let name = node.find(Rule::dialect_name).map_or(node.text(), Node::text);
        malformed(name, node.span()).map_or(Ok(()), Err)?;
        let text = self.kept_text(node.span());
        if !self.in_data_layout {
            let known = EXAMPLES.iter().map(|(name, _)| *name);
            let simple = ["cir.void", "cir.bool", "cir.float", "cir.double", "cir.vptr"];
            let message = format!("unknown type `{name}` is kept but not checked");
            let warning = Diagnostic::new(Code::Unchecked, node.span(), message);
            self.report(warning.suggest(name, known.chain(simple)));
        }
        Ok(Type::Unknown(text))
    }

    fn compound_type(
        &mut self,
        node: Node<'_, 's>,
        mut parts: SmallVec<[TypeId; 4]>,
    ) -> Result<Type> {
        let first = parts.first().copied().unwrap_or(TypeId::VOID);
        let length = || count(node.find(Rule::count).expect("the grammar requires a length"));
        Ok(match node.rule() {
            Rule::pointer_type | Rule::bare_pointer_type => {
                Type::Pointer { pointee: first, space: self.address_space(node)? }
            }
            Rule::array_type => Type::Array { element: first, length: length()? },
            Rule::vector_type | Rule::bare_vector_type => match node.find(Rule::scaled_count) {
                Some(scaled) => {
                    Type::ScalableVector { element: first, length: count(scaled.child(0))? }
                }
                None => Type::Vector { element: first, length: length()? },
            },
            Rule::complex_type => Type::Complex(first),
            Rule::long_double_type => {
                self.context().long_double_of(first).map_err(|why| invalid_type(node, why))?
            }
            Rule::member_pointer_type if node.text().starts_with("!cir.method") => {
                Type::Method { function: first, class: parts[1] }
            }
            Rule::member_pointer_type => Type::DataMember { member: first, class: parts[1] },
            Rule::bitfield_type => self.bitfield_unit(node, parts.first().copied())?,
            _ => {
                let parameters = node.find(Rule::parameters).expect("only functions are left");
                let variadic = parameters.find(Rule::ellipsis).is_some();
                let count = parameters.children().count() - usize::from(variadic);
                let result = if parts.len() > count { parts.pop() } else { None };
                let result = result.unwrap_or(TypeId::VOID);
                Type::Function(Signature { params: parts[..].into(), result, variadic })
            }
        })
    }

    fn address_space(&mut self, pointer: Node<'_, 's>) -> Result<AddressSpace> {
        let Some(space) = pointer.find(Rule::address_space) else {
            return Ok(AddressSpace::Target(0));
        };
        let value = space.child(1);
        if !matches!(
            (space.child(0).text(), value.rule()),
            ("addrspace", _)
                | ("target_address_space", Rule::count)
                | ("lang_address_space", Rule::word)
        ) {
            return Err(invalid_type(
                space,
                "expected `target_address_space(N)` or `lang_address_space(name)`",
            ));
        }
        let space = match value.rule() {
            Rule::count => AddressSpace::Target(count(value)?),
            _ if value.text() == "default" => AddressSpace::Target(0),
            _ => AddressSpace::Language(self.context().intern_name(value.text())),
        };
        self.context().allow_space(space).map_err(|why| invalid_type(value, why))?;
        Ok(space)
    }

    fn bitfield_unit(&mut self, node: Node<'_, 's>, storage: Option<TypeId>) -> Result<Type> {
        let mut fields = Vec::new();
        for field in node.children().filter(|child| child.rule() == Rule::bitfield_decl) {
            let (ty, width) = (self.ty(field.child(0)), count(field.child(1))?);
            let word = field.find(Rule::word);
            if let Some(word) = word.filter(|it| it.text() != "unnamed") {
                return Err(invalid_type(
                    word,
                    format!("expected `unnamed`, found `{}`", word.text()),
                ));
            }
            let declared = BitfieldDecl { ty, width, named: word.is_none() };
            self.context().allow_bitfield(declared).map_err(|why| invalid_type(field, why))?;
            fields.push(declared);
        }
        Ok(Type::Bitfield { storage, fields: fields.into() })
    }
}

#[cfg(test)]
mod tests {
    use super::{EXAMPLES, SIMPLE_TYPES};

    #[test]
    fn the_reference_lists_every_type() {
        let page = include_str!("../../../spec/constants.md");
        let table = page.split("\n## ").find(|it| it.starts_with("Types")).unwrap();
        let simple = SIMPLE_TYPES.iter().map(|it| format!("`{}`", it.0));
        for name in simple.chain(EXAMPLES.iter().map(|it| format!("!{}<", it.0))) {
            assert!(table.contains(&name), "spec/constants.md lacks {name}");
        }
    }
}
