//! Spelling templates. The parser matches one against pieces; the printer runs it the other way.

use super::notation::{Pair, Rule, read};
use crate::ir::{Part, Role, Shape, Slot, name_hash};

#[derive(Debug)]
pub enum Element {
    /// Only the printer looks at white space.
    Space,
    /// Starts a line, indented this much more than the op.
    LineBreak(usize),
    Literal(Literal),
    /// A word whose presence is a property.
    Flag(Literal, &'static Slot),
    /// Records that an alternative with no other field was taken.
    Marker(&'static Slot),
    Choice(Repetition, Vec<Alternative>),
    Property {
        slot: &'static Slot,
        kind: ValueKind,
        list: bool,
    },
    /// `{...}`, which may be absent, or the inside of `<{...}>`.
    Dictionary(&'static Slot),
    Operand {
        part: usize,
        list: bool,
    },
    /// Declares the types of these parts.
    Types {
        slot: &'static Slot,
        parts: Vec<PartIndex>,
        list: bool,
    },
    /// `()`, one type, or types in parentheses.
    ResultTypes(&'static Slot),
    /// With `arguments`, those of the entry block may stand before it in parentheses.
    Region {
        part: usize,
        arguments: bool,
    },
    Successor,
    /// A function's parameters and result.
    Signature,
}

#[derive(Clone, Copy, Debug)]
pub struct Literal {
    pub text: &'static str,
    pub is_punctuation: bool,
    /// The first byte of punctuation, or a word's [`name_hash`].
    pub hash: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repetition {
    Once,
    Optional,
    Any,
}

#[derive(Debug)]
pub struct Alternative {
    pub elements: Vec<Element>,
    /// The word or punctuation that it must start with, if any.
    pub first: Option<Literal>,
    /// The slot of the first field it leaves, by which the printer tells that it was taken.
    pub first_slot: &'static Slot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartIndex {
    Operand(usize),
    Result(usize),
}

/// What a property may hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Flag,
    Int,
    String,
    Symbol,
    Type,
    /// A constant that has a type.
    Constant,
    /// `#dialect.name<...>`, or just its angle brackets.
    Attribute,
    Any,
    /// One of these words.
    Word(Vec<&'static str>),
}

/// A property as the spellings of an op describe it.
#[derive(Clone, Debug)]
pub struct Property {
    pub name: &'static str,
    pub kind: ValueKind,
    pub list: bool,
    pub required: bool,
    /// The generic form writes a word as `#cir.mnemonic<word>`, or without one as a string.
    pub mnemonic: Option<&'static str>,
}

#[derive(Debug)]
pub struct Template {
    pub elements: Vec<Element>,
    pub properties: Vec<Property>,
}

/// Slots that belong to no one template.
pub mod slots {
    use crate::ir::{Role, Slot};

    macro_rules! slots {
        ($($(#[$doc:meta])* $slot:ident $name:literal $role:ident,)*) => {
            $($(#[$doc])* pub static $slot: Slot = Slot { name: $name, role: Role::$role };)*
        };
    }

    slots! {
        /// The name of an op that is generic or unknown.
        OP_NAME "name" Syntax,
        PARAM_TYPE "parameter" ParamType,
        /// Stands before a parameter that has a name.
        PARAM_NAME "parameter name" Syntax,
        /// Its field has no term, and its `at` and that of the next one bound a `loc(...)`.
        PARAM_LOCATION "parameter location" Syntax,
        ELLIPSIS "..." Syntax,
        ARROW "->" Syntax,
        RETURN_TYPE "result" ReturnType,
        ARG_ATTRS "arg_attrs" ArgAttrs,
        RESULT_ATTRS "res_attrs" ResultAttrs,
        /// Result types were written in parentheses.
        PARENTHESES "()" Syntax,
        SUCCESSOR_TYPE "successor argument" Syntax,
        /// The entry block's arguments were written before the region.
        REGION_ARGUMENTS "region arguments" Syntax,
        /// The parts of an unknown op in custom form.
        RAW_TERM "term" Syntax,
        RAW_REGION "region" Syntax,
        RAW_SPACE "space" Syntax,
    }
}

impl Template {
    /// Templates last as long as the program, and ops point into them.
    pub fn compile(text: &'static str, shape: &Shape) -> Self {
        let mut compiler = Compiler { shape, properties: Vec::new(), depth: 0 };
        let sequence = read(Rule::spelling, text).into_inner().next().expect("a sequence");
        Self { elements: compiler.sequence(sequence), properties: compiler.properties }
    }
}

struct Compiler<'a> {
    shape: &'a Shape,
    properties: Vec<Property>,
    /// How many choices enclose the current element.
    depth: usize,
}

impl Compiler<'_> {
    fn sequence(&mut self, pair: Pair) -> Vec<Element> {
        let mut elements = Vec::new();
        for pair in pair.into_inner() {
            if pair.as_rule() == Rule::brackets {
                elements.push(Element::Literal(Literal::new("[")));
                elements.extend(pair.into_inner().flat_map(|inner| self.sequence(inner)));
                elements.push(Element::Literal(Literal::new("]")));
            } else if pair.as_rule() == Rule::properties {
                let inside = Element::Dictionary(slot("", Role::Properties));
                let [open, close] = ["<", ">"].map(|text| Element::Literal(Literal::new(text)));
                elements.extend([open, inside, close]);
            } else {
                elements.push(self.element(pair));
            }
        }
        elements
    }

    fn element(&mut self, pair: Pair) -> Element {
        let inner: Vec<Pair> = pair.clone().into_inner().collect();
        let has = |rule| inner.iter().any(|pair| pair.as_rule() == rule);
        let name = inner.first().map_or("", Pair::as_str);
        match pair.as_rule() {
            Rule::space => Element::Space,
            Rule::line_break => Element::LineBreak(pair.as_str().len() - 1),
            Rule::token | Rule::quoted => Element::Literal(Literal::new(pair.as_str())),
            Rule::flag => self.flag(&inner),
            Rule::optional_flag => {
                let alternative = self.alternative(|compiler| vec![compiler.flag(&inner)]);
                Element::Choice(Repetition::Optional, vec![alternative])
            }
            Rule::choice => {
                let repetition = match name {
                    "?" => Repetition::Optional,
                    "*" => Repetition::Any,
                    _ => Repetition::Once,
                };
                let each = |pair: &Pair| self.alternative(|it| it.sequence(pair.clone()));
                Element::Choice(repetition, inner[1..].iter().map(each).collect())
            }
            Rule::operand => Element::Operand {
                part: position(&self.shape.operands, name),
                list: has(Rule::list),
            },
            Rule::types => {
                let names = inner.iter().filter(|pair| pair.as_rule() == Rule::name);
                let parts: Vec<_> = names.map(|pair| self.part(pair.as_str())).collect();
                let role = match parts[0] {
                    PartIndex::Operand(_) => Role::OperandType,
                    PartIndex::Result(_) => Role::ResultType,
                };
                Element::Types { slot: slot(name, role), parts, list: has(Rule::list) }
            }
            Rule::result_types => Element::ResultTypes(slot(name, Role::ResultType)),
            Rule::property => {
                let kind = value_kind(&inner[1..]);
                let list = has(Rule::list);
                let slot = self.property(name, kind.clone(), list || has(Rule::one_of_list));
                if let Some(mnemonic) = inner.iter().find(|pair| pair.as_rule() == Rule::mnemonic) {
                    self.properties.last_mut().expect("just added").mnemonic =
                        Some(mnemonic.as_str());
                }
                Element::Property { slot, kind, list }
            }
            Rule::attributes => Element::Dictionary(slot("", Role::Attributes)),
            Rule::region => Element::Region {
                part: position(&self.shape.regions, name),
                arguments: has(Rule::with_arguments),
            },
            Rule::successor => Element::Successor,
            Rule::header => Element::Signature,
            other => unreachable!("{other:?} is not an element"),
        }
    }

    fn flag(&mut self, inner: &[Pair]) -> Element {
        let name = inner.last().expect("a word").as_str();
        Element::Flag(Literal::new(inner[0].as_str()), self.property(name, ValueKind::Flag, false))
    }

    fn alternative(&mut self, elements: impl FnOnce(&mut Self) -> Vec<Element>) -> Alternative {
        self.depth += 1;
        let mut elements = elements(self);
        self.depth -= 1;
        let mut visible =
            elements.iter().filter(|it| !matches!(it, Element::Space | Element::LineBreak(_)));
        let first = match visible.clone().next() {
            Some(Element::Literal(first) | Element::Flag(first, _)) => Some(*first),
            _ => None,
        };
        let first_slot = match visible.find(|it| !matches!(it, Element::Literal(_))) {
            Some(Element::Flag(_, slot) | Element::Property { slot, list: false, .. }) => *slot,
            _ => {
                let marker = slot("", Role::Syntax);
                elements.insert(0, Element::Marker(marker));
                marker
            }
        };
        Alternative { elements, first, first_slot }
    }

    /// A property named `_` is part of the spelling and means nothing.
    fn property(&mut self, name: &'static str, kind: ValueKind, list: bool) -> &'static Slot {
        if name == "_" {
            return slot(name, Role::Syntax);
        }
        let required = self.depth == 0 && !list && kind != ValueKind::Flag;
        self.properties.push(Property { name, kind, list, required, mnemonic: None });
        slot(name, if list { Role::Element } else { Role::Property })
    }

    fn part(&self, name: &str) -> PartIndex {
        match self.shape.operands.iter().position(|part| part.name == name) {
            Some(index) => PartIndex::Operand(index),
            None => PartIndex::Result(position(&self.shape.results, name)),
        }
    }
}

fn slot(name: &'static str, role: Role) -> &'static Slot {
    Box::leak(Box::new(Slot { name, role }))
}

fn position(parts: &[Part], name: &str) -> usize {
    let found = parts.iter().position(|part| part.name == name);
    found.unwrap_or_else(|| panic!("malformed row: the shape has no part `{name}`"))
}

impl Literal {
    #[inline]
    pub fn new(text: &'static str) -> Self {
        let first = text.as_bytes()[0];
        let is_punctuation = first.is_ascii_punctuation() && first != b'_';
        Self { text, is_punctuation, hash: if is_punctuation { first } else { name_hash(text) } }
    }
}

fn value_kind(pairs: &[Pair]) -> ValueKind {
    let kind = pairs.iter().find(|pair| matches!(pair.as_rule(), Rule::words | Rule::name));
    match kind.expect("the grammar requires one").clone() {
        words if words.as_rule() == Rule::words => {
            ValueKind::Word(words.into_inner().map(|word| word.as_str()).collect())
        }
        name => ValueKind::named(name.as_str()),
    }
}

impl ValueKind {
    pub fn named(name: &str) -> Self {
        match name {
            "flag" => Self::Flag,
            "int" => Self::Int,
            "string" => Self::String,
            "symbol" => Self::Symbol,
            "type" => Self::Type,
            "constant" => Self::Constant,
            "attribute" => Self::Attribute,
            "any" => Self::Any,
            other => panic!("malformed row: no kind of property `{other}`"),
        }
    }

    /// Whether an attribute is of this kind. The generic form may write words and symbols as strings.
    pub fn accepts(&self, value: crate::ir::AttrRef<'_>) -> bool {
        use crate::ir::Attr;
        match self {
            _ if matches!(value.get(), Attr::Undetermined) => true,
            Self::Flag => matches!(value.get(), Attr::Unit) || value.int().is_some(),
            Self::Int => value.int().is_some(),
            Self::String => value.bytes().is_some(),
            Self::Symbol => value.symbol().is_some() || value.string().is_some(),
            Self::Type => value.ty().is_some(),
            Self::Constant => matches!(value.get(), Attr::Constant(..) | Attr::Unknown(_)),
            Self::Attribute => matches!(value.get(), Attr::Dialect { .. } | Attr::Unknown(_)),
            Self::Any => true,
            Self::Word(words) => {
                value.keyword().or(value.string()).is_some_and(|word| words.contains(&word))
            }
        }
    }

    /// What a message calls it.
    pub fn description(&self) -> String {
        match self {
            Self::Flag => "a unit attribute or a boolean".into(),
            Self::Int => "an integer".into(),
            Self::String => "a string".into(),
            Self::Symbol => "a symbol such as `@name`".into(),
            Self::Type => "a type".into(),
            Self::Constant => "a constant".into(),
            Self::Attribute | Self::Any => "an attribute".into(),
            Self::Word(words) => format!("one of `{}`", words.join("`, `")),
        }
    }
}
