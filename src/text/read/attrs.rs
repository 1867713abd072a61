//! Builds attributes other than constants.

use std::mem::take;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::builtin::{as_text, is_respelt};
use super::carried::unhidden;
use super::terms::{TermBuilder, dialect_name, redefined, string_bytes};
use super::types::SIMPLE_TYPES;
use crate::dialect::header::is_foreign;
use crate::ir::{
    Attr, AttrId, Constant, KNOWN_ATTRIBUTES, Name, Param, Type, TypeId, is_known_attribute,
};
use crate::support::diag::{Code, Diagnostic, Result};
use crate::text::syntax::{Node, Rule, names_in};

/// The word of `#circlet.word<word>`. That is how a bare word is written where MLIR wants an attribute.
fn spelt_word<'s>(attribute: Node<'_, 's>) -> Option<&'s str> {
    let inside = attribute.text().strip_prefix("#circlet.word<")?.strip_suffix('>')?;
    let word = attribute.descendants().last().filter(|_| attribute.descendants().count() == 4)?;
    (inside.contains(word.text()) && crate::ir::is_bare_name(word.text())).then(|| word.text())
}

impl<'s> TermBuilder<'s> {
    /// [`Attr::Undetermined`] if it has a mistake.
    pub fn attr(&mut self, node: Node<'_, 's>) -> AttrId {
        let built = self.nested(node, |builder| builder.try_attr(node));
        built.unwrap_or_else(|| self.context().intern_attr(Attr::Undetermined))
    }

    pub fn try_attr(&mut self, node: Node<'_, 's>) -> Result<AttrId> {
        let (text, span) = (node.text(), node.span());
        let attr = match node.rule() {
            Rule::attribute_alias => match self.alias(span)? {
                Some(meaning) => return Ok(meaning),
                None => self.unknown(node),
            },
            Rule::word | Rule::keyword => match text {
                "true" | "false" => {
                    Attr::Constant(Constant::Int((text == "true").into()), TypeId::BOOL)
                }
                "unit" => Attr::Unit,
                _ => Attr::Keyword(self.context().intern_name(text)),
            },
            // CIR has no use for MLIR's type of this name, and several for the word.
            Rule::builtin_type if text == "none" => Attr::Keyword(self.context().intern_name(text)),
            Rule::string => Attr::String(string_bytes(text, span)?.into()),
            Rule::typed_string => Attr::String(string_bytes(node.child(0).text(), span)?.into()),
            Rule::symbol if text.contains("::") && names_in(text, b"@").count() > 1 => {
                self.unknown(node)
            }
            Rule::symbol => Attr::Symbol(self.name(&text[1..], span)?),
            Rule::number | Rule::plain_number => {
                // CIR's own properties are numbers of MLIR's types.
                let before = (take(&mut self.distinct), self.pieces.has_respelt_type);
                let number = self.number(node);
                (self.distinct, self.pieces.has_respelt_type) = before;
                number?
            }
            Rule::int_constant => self.number(node)?,
            Rule::array | Rule::int_list => Attr::Array(self.elements(node)?),
            Rule::number_list if text.starts_with("dense") && !self.in_data_layout => {
                self.warn_unknown(node, "dense")
            }
            Rule::number_list => {
                let items =
                    node.children().filter(|it| matches!(it.rule(), Rule::number | Rule::word));
                Attr::Array(self.attrs(items))
            }
            Rule::dictionary => self.dictionary(node)?,
            Rule::braces if node.children().any(|it| it.children().count() == 2) => {
                self.dictionary(node)?
            }
            Rule::braces => Attr::Array(self.attrs(node.children().map(|it| it.child(0)))),
            Rule::angles => self.dialect("", node.children()),
            Rule::call => self.dialect(node.child(0).text(), node.children().skip(1)),
            Rule::dialect_attribute if let Some(word) = spelt_word(node) => {
                Attr::Keyword(self.context().intern_name(word))
            }
            Rule::dialect_attribute => match self.constant(node)? {
                Some(constant) => return Ok(constant),
                None => self.dialect_attribute(node),
            },
            Rule::opaque_attribute
                if is_known_attribute(dialect_name(node)) || self.is_constant(node) =>
            {
                let message = format!("malformed `#{}`", dialect_name(node));
                return Err(Diagnostic::new(Code::Syntax, span, message));
            }
            Rule::opaque_attribute => self.warn_unknown(node, dialect_name(node)),
            // An identity with nothing in it, as a loop has.
            Rule::builtin_attribute if text.starts_with("distinct") && text.ends_with("]<>") => {
                self.unknown(node)
            }
            Rule::builtin_attribute | Rule::other_attribute => {
                self.warn_unknown(node, text.split(['<', '[', ' ']).next().unwrap_or(text))
            }
            Rule::other_function_type => {
                let text = self.kept_text(span);
                Attr::Type(self.context().types.intern(Type::Unknown(text)))
            }
            Rule::location => self.unknown(node),
            _ => Attr::Type(self.try_type(node)?),
        };
        Ok(self.context().intern_attr(attr))
    }

    /// The elements of an `array` or an `int_list`.
    pub fn elements(&mut self, list: Node<'_, 's>) -> Result<Box<[AttrId]>> {
        match list.rule() {
            Rule::int_list => self.integers(list),
            _ => Ok(self.attrs(list.children())),
        }
    }

    /// A type after a list, as 2023 wrote in `#cir.const_array`, is no element.
    pub fn attrs<'t>(&mut self, nodes: impl Iterator<Item = Node<'t, 's>>) -> Box<[AttrId]>
    where
        's: 't,
    {
        nodes.filter(|node| node.rule() != Rule::list_type).map(|node| self.attr(node)).collect()
    }

    /// A `builtin_type` or `builtin_function_type` by its text, if it is none of CIR's.
    pub fn distinct_type(&mut self, node: Node<'_, 's>) -> Option<Type> {
        let (text, distinct) = (node.text(), self.distinct);
        let width = text.split_once('i').and_then(|(_, digits)| digits.parse::<u32>().ok());
        let is_distinct = match text.as_bytes() {
            [b'i', b'0'] | [b's' | b'u', b'i', b'0'] => true,
            // MLIR's integers may be twice as wide as LLVM's.
            _ if width.is_some_and(|it| (1 << 23) < it && it < 1 << 24) => true,
            b"index" if self.in_data_layout => true,
            _ if self.in_data_layout || !is_respelt(node) => return None,
            [b'f' | b'b' | b'(', ..] => distinct.floats,
            _ => distinct.integers,
        };
        self.pieces.has_respelt_type |= !is_distinct;
        is_distinct.then(|| Type::Unknown(self.kept_text(node.span())))
    }

    fn unknown(&mut self, node: Node<'_, 's>) -> Attr {
        Attr::Unknown(self.kept_text(node.span()))
    }

    fn warn_unknown(&mut self, node: Node<'_, 's>, name: &str) -> Attr {
        let message = format!("unknown attribute `{name}` is kept but not checked");
        let mnemonic = name.strip_prefix("cir.").unwrap_or_default();
        let known = KNOWN_ATTRIBUTES.iter().copied().chain([
            "int",
            "bool",
            "zero",
            "const_array",
            "const_record",
        ]);
        let warning = Diagnostic::new(Code::Unchecked, node.span(), message);
        self.report(match self.constant_meant(node).filter(|_| !mnemonic.is_empty()) {
            Some(meant) => warning.meaning(&format!("#{name}"), meant),
            None => warning.suggest_as("#cir.", mnemonic, known),
        });
        self.unknown(node)
    }

    /// The constant that has an unknown attribute's one parameter and its type. The type is not
    /// read, since nothing in such an attribute is.
    fn constant_meant(&self, node: Node<'_, 's>) -> Option<&'static str> {
        let (angles, written) = (node.find(Rule::angles)?, node.children().nth(2)?.text());
        let only = angles.children().next().filter(|_| angles.children().count() == 1)?;
        let context = &self.module.context;
        let aliased = || Some(context[context.attr(self.defined_alias(written)?).ty()?].clone());
        Some(
            match (
                only.child(0).rule(),
                SIMPLE_TYPES
                    .iter()
                    .find(|it| it.0 == written)
                    .map(|it| it.1.clone())
                    .or_else(aliased)?,
            ) {
                (Rule::number, Type::Int { .. }) => "#cir.int",
                (Rule::number, Type::Float(_) | Type::LongDouble(_)) => "#cir.fp",
                (_, Type::Bool) => "#cir.bool",
                (Rule::array | Rule::int_list | Rule::typed_string, Type::Array { .. }) => {
                    "#cir.const_array"
                }
                (Rule::braces, Type::Record(_)) => "#cir.const_record",
                _ => return None,
            },
        )
    }

    fn dictionary(&mut self, node: Node<'_, 's>) -> Result<Attr> {
        let mut entries = Vec::with_capacity(node.children().count());
        let mut seen = FxHashMap::with_capacity_and_hasher(entries.capacity(), FxBuildHasher);
        for entry in node.children() {
            let (name, key) = (self.entry_name(entry)?, entry.child(0));
            if let Some(first) = seen.insert(name, key.span()) {
                return Err(redefined("dictionary key", key.text(), key.span(), first));
            }
            entries.extend(self.entry_value(entry, name).map(|value| (name, value)));
        }
        Ok(Attr::Dict(entries.into()))
    }

    pub fn entry_name(&mut self, entry: Node<'_, 's>) -> Result<Name> {
        let key = entry.child(0);
        let is_name = match key.rule() {
            Rule::word | Rule::keyword | Rule::builtin_type | Rule::string => true,
            rule => rule == Rule::typed_string && key.children().count() == 1,
        };
        if !is_name {
            return Err(Diagnostic::new(Code::Syntax, key.span(), "expected an attribute's name"));
        }
        self.name(unhidden(key.text(), entry.children().nth(1)).0, key.span())
    }

    /// `None` if the entry is only carried by its dictionary.
    pub fn entry_value(&mut self, entry: Node<'_, 's>, name: Name) -> Option<AttrId> {
        let key = entry.child(0).text();
        Some(match unhidden(key, entry.children().nth(1)).1 {
            Some(value) if self.depth == 1 && self.take_carried(key, value) => return None,
            Some(value) if is_foreign(&self.module.context[name]) && is_respelt(value) => {
                self.attr(value);
                as_text(self.context(), value)
            }
            Some(value) => self.attr(value),
            None => AttrId::UNIT,
        })
    }

    fn dialect_attribute(&mut self, node: Node<'_, 's>) -> Attr {
        let name = dialect_name(node);
        let params = node.find(Rule::angles).into_iter().flat_map(Node::children);
        // `#cir<linkage internal>` is the older way to write `#cir.linkage<internal>`.
        let mnemonics = usize::from(name == "cir" && params.clone().count() == 2);
        let newer = (mnemonics > 0).then(|| params.clone().next()).flatten();
        let newer = newer.map(|mnemonic| format!("cir.{}", mnemonic.text()));
        let name = newer.as_deref().unwrap_or(name);
        if !is_known_attribute(name) {
            return self.warn_unknown(node, name);
        }
        let was_in_data_layout = self.in_data_layout;
        self.in_data_layout |= name.starts_with("dlti.");
        let attr = self.dialect(name, params.skip(mnemonics));
        self.in_data_layout = was_in_data_layout;
        attr
    }

    fn dialect<'t>(&mut self, name: &str, params: impl Iterator<Item = Node<'t, 's>>) -> Attr
    where
        's: 't,
    {
        let params = params.map(|param| {
            let first = param.child(0);
            match param.children().nth(1) {
                // `index` is a key here, whatever else it is in MLIR.
                Some(value) if first.text() == "index" => {
                    let key = Attr::Keyword(self.context().intern_name("index"));
                    Param { key: Some(self.context().intern_attr(key)), value: self.attr(value) }
                }
                Some(value) => Param { key: Some(self.attr(first)), value: self.attr(value) },
                None => Param { key: None, value: self.attr(first) },
            }
        });
        let params = params.collect();
        self.context().canonical(name, params)
    }
}
