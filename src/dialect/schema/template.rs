//! Spelling templates. The parser matches one against pieces, and the printer runs it the other way:
//! over an op's fields to replay its text, or over its properties to write it afresh.

use super::key;
use super::notation::{Pair, Rule, read};
use super::shape::{Part, Shape};
use crate::ir::{AnyKey, Attr, AttrRef, Era, Eras, Form, Property, Role, Slot};

#[derive(Debug)]
pub enum Element {
    /// Only the printer looks at white space.
    Space,
    /// Upstream leaves two spaces here, which only text that is written afresh follows.
    SecondSpace,
    /// Starts a line, indented this much more than the op.
    LineBreak(usize),
    Literal(Literal),
    /// A word whose presence is a property.
    Flag(Literal, &'static Slot),
    /// Has no text. It records that an alternative was taken, or gives a property its slot's word.
    Marker(&'static Slot),
    Choice(Repetition, Vec<Alternative>),
    Property {
        slot: &'static Slot,
        accepts: Accepts,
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
        /// An operand's pointer type is written without its `!cir.ptr`.
        is_bare: bool,
    },
    /// `()`, one type, or types in parentheses.
    ResultTypes(&'static Slot),
    Region {
        part: usize,
        /// The entry block's arguments stand before it in parentheses.
        arguments: bool,
        /// A closing `cir.yield` that gives nothing is not written.
        omits_yield: bool,
    },
    /// A block of this part.
    Successor(usize),
    /// A function's parameters and result.
    Signature,
}

#[derive(Clone, Copy, Debug)]
pub struct Literal {
    pub text: &'static str,
    pub is_punctuation: bool,
    /// The first byte of punctuation, or a word's [`word_hash`].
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
    /// The eras that write it, if it says. All of them read it.
    pub eras: Option<Eras>,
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

/// What may stand in the place of a property.
#[derive(Debug)]
pub struct Accepts {
    pub form: Form,
    /// If there are any, only these words.
    pub only: Vec<&'static str>,
    /// The word is written as a string.
    pub quoted: bool,
}

#[derive(Debug)]
pub struct Template {
    /// The first is the op's name.
    pub elements: Vec<Element>,
    /// The eras that write it. All of them read it.
    pub eras: Eras,
    /// Each property that it has a place for, and whether it must be filled.
    pub keys: Vec<(AnyKey, bool)>,
    /// Each such place, with the eras that write it.
    pub places: Vec<(AnyKey, Eras)>,
}

/// Slots that belong to no one template.
pub mod slots {
    use crate::dialect::schema::key;
    use crate::ir::{Role, Slot};

    macro_rules! slots {
        ($($(#[$doc:meta])* $slot:ident $name:literal $role:ident,)*) => {$(
            $(#[$doc])*
            pub static $slot: Slot = Slot::new($name, Role::$role, None, None);
        )*};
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
        RAW_VALUE "value" Syntax,
        RAW_REGION "region" Syntax,
        RAW_SPACE "space" Syntax,
        /// Its field has no term, and its `at` and that of the next one bound any other text.
        RAW_TEXT "text" Syntax,
        /// The last field of an op that has a syntax error.
        MISTAKE "mistake" Syntax,
    }

    /// The name of a function or global that has a syntax error.
    pub static RAW_SYMBOL: Slot =
        Slot::new("sym_name", Role::Property, Some(key::SYM_NAME.any()), None);
}

impl Template {
    /// Templates last as long as the program, and ops point into them.
    pub fn compile(text: &'static str, shape: &Shape) -> Self {
        let mut compiler =
            Compiler { shape, keys: Vec::new(), places: Vec::new(), eras: Eras::ALL, depth: 0 };
        let sequence = read(Rule::spelling, text).into_inner().next().expect("a sequence");
        let eras = eras_of(&sequence).unwrap_or(Eras::ALL);
        let elements = compiler.sequence(sequence);
        Self { elements, eras, keys: compiler.keys, places: compiler.places }
    }

    /// Whether it always writes this region, and leaves out a plain closing `cir.yield` there.
    pub fn always_implies_yield(&self, region: usize) -> bool {
        self.elements.iter().any(
            |it| matches!(it, Element::Region { part, omits_yield: true, .. } if *part == region),
        )
    }

    /// The op name that a spelling starts with.
    pub fn name_in(text: &str) -> &str {
        let text = text.strip_prefix('@').and_then(|it| it.split_once(' ')).map_or(text, |it| it.1);
        text.split([' ', '(', '?', '*', '&']).next().unwrap_or(text)
    }
}

/// The `@..2024,llvm22` that a sequence starts with.
fn eras_of(sequence: &Pair) -> Option<Eras> {
    const NAMES: [&str; 6] = ["2023", "2024", "incubator", "llvm22", "june", "latest"];
    let tag = sequence.clone().into_inner().find(|pair| pair.as_rule() == Rule::eras)?;
    let era = |name: &str, open: Era| match NAMES.iter().position(|it| *it == name) {
        Some(index) => Era::ALL[index],
        None if name.is_empty() => open,
        None => panic!("malformed row: no era `{name}`"),
    };
    let ranges = tag.as_str().trim()[1..].split(',').filter(|it| *it != "never").map(|range| {
        let (first, last) = range.split_once("..").unwrap_or((range, range));
        Eras::since(era(first, Era::Year2023)).and(Eras::until(era(last, Era::Latest)))
    });
    Some(ranges.fold(Eras::NONE, Eras::or))
}

struct Compiler<'a> {
    shape: &'a Shape,
    keys: Vec<(AnyKey, bool)>,
    places: Vec<(AnyKey, Eras)>,
    /// The eras that write the current element.
    eras: Eras,
    /// How many choices enclose the current element.
    depth: usize,
}

impl Compiler<'_> {
    fn sequence(&mut self, pair: Pair) -> Vec<Element> {
        let mut elements = Vec::new();
        let literal = |text| Element::Literal(Literal::new(text));
        for pair in pair.into_inner() {
            match pair.as_rule() {
                Rule::eras => {}
                Rule::brackets => {
                    elements.push(literal("["));
                    elements.extend(pair.into_inner().flat_map(|inner| self.sequence(inner)));
                    elements.push(literal("]"));
                }
                Rule::properties => {
                    let inside = Element::Dictionary(slot("", Role::Properties));
                    elements.extend([literal("<"), inside, literal(">")]);
                }
                _ => elements.push(self.element(pair)),
            }
        }
        elements
    }

    fn element(&mut self, pair: Pair) -> Element {
        let inner: Vec<Pair> = pair.clone().into_inner().collect();
        let find = |rule| inner.iter().find(|pair| pair.as_rule() == rule);
        let has = |rule| find(rule).is_some();
        let name = inner.first().map_or("", Pair::as_str);
        match pair.as_rule() {
            Rule::space => Element::Space,
            Rule::second_space => Element::SecondSpace,
            Rule::line_break => Element::LineBreak(pair.as_str().len() - 1),
            Rule::token | Rule::quoted => Element::Literal(Literal::new(pair.as_str())),
            Rule::flag => self.flag(&inner),
            Rule::optional_flag => {
                let alternative = self.alternative(None, |compiler| vec![compiler.flag(&inner)]);
                Element::Choice(Repetition::Optional, vec![alternative])
            }
            Rule::choice => {
                let repetition = match name {
                    "?" => Repetition::Optional,
                    "*" => Repetition::Any,
                    _ => Repetition::Once,
                };
                let each =
                    |pair: &Pair| self.alternative(eras_of(pair), |it| it.sequence(pair.clone()));
                Element::Choice(repetition, inner[1..].iter().map(each).collect())
            }
            Rule::operand => Element::Operand {
                part: position(&self.shape.operands, name),
                list: has(Rule::list),
            },
            rule @ (Rule::types | Rule::bare_type) => {
                let names = inner.iter().filter(|pair| pair.as_rule() == Rule::name);
                let parts: Vec<_> = names.map(|pair| self.part(pair.as_str())).collect();
                let role = match parts[0] {
                    PartIndex::Operand(_) => Role::OperandType,
                    PartIndex::Result(_) => Role::ResultType,
                };
                Element::Types {
                    slot: slot(name, role),
                    parts,
                    list: has(Rule::list),
                    is_bare: rule == Rule::bare_type,
                }
            }
            Rule::result_types => Element::ResultTypes(slot(name, Role::ResultType)),
            Rule::property => {
                let name = find(Rule::name).expect("the grammar requires one").as_str();
                let implied = find(Rule::implied).map(|it| &it.as_str()[1..]);
                let slot = self.property(name, implied);
                let form = match slot.key.map(|key| key.0.form) {
                    _ if implied.is_some() => return Element::Marker(slot),
                    Some(Form::List(element)) => *element,
                    form => form.unwrap_or(Form::Type),
                };
                let only = find(Rule::words).cloned().into_iter().flat_map(Pair::into_inner);
                let only = only.map(|word| word.as_str()).collect();
                let accepts = Accepts { form, only, quoted: has(Rule::in_quotes) };
                Element::Property { slot, accepts, list: has(Rule::list) }
            }
            Rule::attributes => Element::Dictionary(slot("", Role::Attributes)),
            Rule::region => Element::Region {
                part: position(&self.shape.regions, name),
                arguments: has(Rule::with_arguments),
                omits_yield: has(Rule::omits_yield),
            },
            Rule::successor => Element::Successor(position(&self.shape.successors, name)),
            Rule::header => Element::Signature,
            other => unreachable!("{other:?} is not an element"),
        }
    }

    fn flag(&mut self, inner: &[Pair]) -> Element {
        let name = inner.last().expect("a word").as_str();
        Element::Flag(Literal::new(inner[0].as_str()), self.property(name, None))
    }

    fn alternative(
        &mut self,
        eras: Option<Eras>,
        elements: impl FnOnce(&mut Self) -> Vec<Element>,
    ) -> Alternative {
        self.depth += 1;
        let outer = self.eras;
        self.eras = outer.and(eras.unwrap_or(outer));
        let mut elements = elements(self);
        self.eras = outer;
        self.depth -= 1;
        let mut visible = elements.iter().filter(|it| {
            !matches!(it, Element::Space | Element::SecondSpace | Element::LineBreak(_))
        });
        let first = match visible.clone().find(|it| !matches!(it, Element::Marker(_))) {
            Some(Element::Literal(first) | Element::Flag(first, _)) => Some(*first),
            _ => None,
        };
        let first_slot = match visible.find(|it| !matches!(it, Element::Literal(_))) {
            Some(
                Element::Flag(_, slot)
                | Element::Marker(slot)
                | Element::Property { slot, list: false, .. },
            ) => *slot,
            _ => {
                let marker = slot("", Role::Syntax);
                elements.insert(0, Element::Marker(marker));
                marker
            }
        };
        Alternative { elements, eras, first, first_slot }
    }

    /// A property named `_` is part of the spelling and means nothing.
    fn property(&mut self, id: &'static str, word: Option<&'static str>) -> &'static Slot {
        if id == "_" {
            return slot(id, Role::Syntax);
        }
        let key = key::all().find(|key| key.0.id.eq_ignore_ascii_case(id));
        let key = key.unwrap_or_else(|| panic!("malformed row: no key `{id}`"));
        let may_be_absent = matches!(key.0.form, Form::Flag | Form::List(_))
            || key.words().is_some_and(|words| words.default.is_some());
        self.keys.push((key, self.depth == 0 && !may_be_absent));
        self.places.push((key, self.eras));
        let role = if let Form::List(_) = key.0.form { Role::Element } else { Role::Property };
        Box::leak(Box::new(Slot::new(key.name(), role, Some(key), word)))
    }

    fn part(&self, name: &str) -> PartIndex {
        match self.shape.operands.iter().position(|part| part.name == name) {
            Some(index) => PartIndex::Operand(index),
            None => PartIndex::Result(position(&self.shape.results, name)),
        }
    }
}

fn slot(name: &'static str, role: Role) -> &'static Slot {
    Box::leak(Box::new(Slot::new(name, role, None, None)))
}

fn position(parts: &[Part], name: &str) -> usize {
    let found = parts.iter().position(|part| part.name == name);
    found.unwrap_or_else(|| panic!("malformed row: the shape has no part `{name}`"))
}

/// A byte that tells most short words apart. For a literal word the compiler works it out.
#[inline(always)]
pub const fn word_hash(word: &str) -> u8 {
    let (bytes, length) = (word.as_bytes(), word.len());
    if length == 0 {
        return 0;
    }
    let letters =
        3 * bytes[0] as usize + 5 * bytes[length / 2] as usize + bytes[length - 1] as usize;
    (letters + 7 * length) as u8
}

impl Literal {
    #[inline]
    pub fn new(text: &'static str) -> Self {
        let first = text.as_bytes()[0];
        let is_punctuation = first.is_ascii_punctuation() && first != b'_';
        Self { text, is_punctuation, hash: if is_punctuation { first } else { word_hash(text) } }
    }
}

impl Accepts {
    /// Whether a custom spelling may have this here.
    pub fn accepts(&self, value: AttrRef<'_>) -> bool {
        // A string in the place of a word or symbol is the generic form's liberty.
        let is_name = matches!(self.form, Form::Word(_) | Form::Symbol);
        match value.get() {
            Attr::Undetermined => true,
            attr if is_name && matches!(attr, Attr::String(_)) != self.quoted => false,
            _ if !self.only.is_empty() => value.keyword().is_some_and(|it| self.only.contains(&it)),
            // A number that is out of range is a mistake in the op, not in its syntax.
            _ if matches!(self.form, Form::Unsigned | Form::Signed) => value.big_int().is_some(),
            _ => Property::bits_of(self.form, value).is_some(),
        }
    }

    /// The words that it accepts, if it accepts only words.
    pub fn words(&self) -> Vec<&'static str> {
        match self.form {
            _ if !self.only.is_empty() => self.only.clone(),
            Form::Word(words) => words.spellings.iter().map(|it| it.0).collect(),
            _ => Vec::new(),
        }
    }

    /// What a message calls it.
    pub fn description(&self) -> String {
        let words = self.words();
        match self.form {
            _ if !words.is_empty() => format!("one of `{}`", words.join("`, `")),
            Form::Flag => "a unit attribute or a boolean".into(),
            Form::Unsigned => "an integer that is not negative".into(),
            Form::Signed => "an integer".into(),
            Form::Text => "a string".into(),
            Form::Symbol => "a symbol such as `@name`".into(),
            Form::Type => "a type".into(),
            Form::Constant => "a constant".into(),
            Form::List(element) => {
                let each = Self { form: *element, only: Vec::new(), quoted: false };
                format!("an array, each element {}", each.description())
            }
            _ => "an attribute".into(),
        }
    }
}
