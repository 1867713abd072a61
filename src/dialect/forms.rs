//! Shows a person how an op is written in an era, with a placeholder for each part.

use super::schema::{Alternative, Arity, Element, Repetition, Shape, Template};
use super::table::meanings;
use crate::ir::{Era, Form, Opcode, Role};

/// One way to write an op.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpForm {
    /// With only the parts that must be there, such as `%result = cir.load %addr : !addr, !result`.
    pub text: String,
    /// The parts that may be added.
    pub optional: Vec<String>,
}

/// The templates that start with this name: those that `era` writes, else all.
fn templates(name: &str, era: Era) -> Vec<(Opcode, &'static Template)> {
    let template = |&(opcode, index): &(Opcode, u8)| {
        Some((opcode, &opcode.row()?.templates[usize::from(index)]))
    };
    let all: Vec<_> = meanings(name).spellings.iter().filter_map(template).collect();
    let has_own = all.iter().any(|it| it.1.eras.has(era));
    all.into_iter().filter(|it| !has_own || it.1.eras.has(era)).collect()
}

/// The ops that an era writes with this name.
pub fn opcodes_named(name: &str, era: Era) -> Vec<Opcode> {
    let mut all: Vec<_> = templates(name, era).into_iter().map(|it| it.0).collect();
    all.dedup();
    all
}

pub fn is_name_in(name: &str, era: Era) -> bool {
    templates(name, era).iter().any(|it| it.1.eras.has(era))
}

/// How an op of this name is written. Forms that differ only in their first word are one.
pub fn forms(name: &str, era: Era) -> Vec<OpForm> {
    let mut all: Vec<OpForm> = Vec::new();
    for (opcode, template) in templates(name, era) {
        let form = show(opcode, template, era);
        if !all.iter().any(|it| it.text == form.text) {
            all.push(form);
        }
    }
    all
}

fn show(opcode: Opcode, template: &Template, era: Era) -> OpForm {
    let mut shower = Shower { shape: opcode.shape(), era, optional: Vec::new() };
    let results = match &opcode.shape().results[..] {
        all if all.iter().all(|it| it.arity != Arity::One) => String::new(),
        all => all.iter().map(|it| format!("%{}", it.name)).collect::<Vec<_>>().join(", ") + " = ",
    };
    let text = results + &shower.show(&template.elements);
    OpForm { text, optional: shower.optional }
}

/// How an era writes an op, under whatever name.
pub fn form_of(opcode: Opcode, era: Era) -> Option<OpForm> {
    Some(show(opcode, opcode.row()?.templates.iter().find(|it| it.eras.has(era))?, era))
}

/// A sentence for someone whose op, `written` from its name on, has a syntax error.
pub fn how_written(written: &str, era: Era) -> Option<String> {
    const MOST_SHOWN: usize = 3;
    if written.starts_with('"') {
        let form = "%result = \"cir.op\"(%a, %b) <{name = value}> : (!a, !b) -> !result";
        return Some(format!("the generic form is written `{form}`"));
    }
    let name = written.split(|it: char| !it.is_alphanumeric() && !"._".contains(it)).next()?;
    let mut all = forms(name, era);
    // One name may stand for many ops, as `cir.binop` does.
    if all.len() > MOST_SHOWN {
        let agreement = |form: &OpForm| {
            let own = &form.text[form.text.find(name).unwrap_or(0)..];
            std::cmp::Reverse(
                own.bytes().zip(written.bytes()).take_while(|it| it.0 == it.1).count(),
            )
        };
        all = all.into_iter().min_by_key(agreement).into_iter().collect();
    }
    let show = |form: &OpForm| {
        let weighty = form.optional.iter().filter(|it| it.contains('%') || it.contains("{ ... }"));
        let parts: Vec<_> = weighty.map(|it| format!("`{it}`")).collect();
        let lead = if parts.is_empty() { "" } else { ", perhaps with " };
        format!("`{}`{lead}{}", form.text, parts.join(" and "))
    };
    let shown = all.iter().map(show).collect::<Vec<_>>().join(", or ");
    let legend = if shown.contains('!') { ", where each `!name` stands for a type" } else { "" };
    (!all.is_empty()).then(|| format!("the op is written {shown}{legend}"))
}

/// The words that may come first after an op's name, such as the kinds of a cast.
pub fn leading_words(name: &str, era: Era) -> Vec<&'static str> {
    let mut words = Vec::new();
    for (_, template) in templates(name, era) {
        let is_filler = |it: &&Element| match it {
            Element::Literal(literal) => literal.is_punctuation,
            other => matches!(other, Element::Space | Element::Marker(_)),
        };
        match template.elements[1..].iter().find(|it| !is_filler(it)) {
            Some(Element::Property { accepts, .. }) => words.extend(match accepts.form {
                Form::Word(all) if accepts.only.is_empty() => {
                    let variants = all.spellings.chunk_by(|a, b| a.1 == b.1);
                    // An older spelling goes before the newest in the eras that wrote it.
                    variants.filter_map(|it| Some(it.iter().rfind(|it| it.2.has(era))?.0)).collect()
                }
                _ => accepts.words(),
            }),
            Some(Element::Literal(word)) => words.push(word.text),
            _ => {}
        }
    }
    words.sort_unstable();
    words.dedup();
    words
}

struct Shower {
    shape: &'static Shape,
    era: Era,
    optional: Vec<String>,
}

impl Shower {
    fn show(&mut self, elements: &[Element]) -> String {
        let mut text = String::new();
        for element in elements {
            let shown = self.element(element);
            // What follows a word with no space is an attribute's parameters.
            let is_joined =
                text.ends_with(char::is_alphabetic) && shown.starts_with(char::is_alphabetic);
            text += &if is_joined { format!("<{shown}>") } else { shown };
        }
        text.split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .replace(" ,", ",")
            .replace("( ", "(")
            .replace(" )", ")")
    }

    fn add_optional(&mut self, part: &Alternative) {
        let first = self.optional.len();
        let text = self.show(&part.elements);
        // A word's own optional argument is shown with the word.
        let with_word = |it: String| if it.starts_with('(') { text.clone() + &it } else { it };
        let inner: Vec<_> = self.optional.drain(first..).map(with_word).collect();
        self.optional.extend(Some(text).filter(|it| it.len() > 1).into_iter().chain(inner));
    }

    fn element(&mut self, element: &Element) -> String {
        let many = |one: String, list: bool| if list { one + "..." } else { one };
        match element {
            Element::Space | Element::SecondSpace | Element::LineBreak(_) => " ".into(),
            Element::Literal(literal) | Element::Flag(literal, _) => literal.text.into(),
            Element::Marker(_) => String::new(),
            Element::Choice(repetition, alternatives) => {
                let era = self.era;
                let mut written =
                    alternatives.iter().filter(|it| it.eras.is_none_or(|it| it.has(era)));
                if *repetition == Repetition::Once {
                    return written.next().map(|it| self.show(&it.elements)).unwrap_or_default();
                }
                written.for_each(|it| self.add_optional(it));
                String::new()
            }
            Element::Property { slot, accepts, list } => {
                let name = slot.key.map_or("word".into(), |key| key.0.id.to_lowercase());
                let one = match (accepts.form, &accepts.words()[..]) {
                    (_, [only]) => (*only).into(),
                    (_, words @ ([_, _] | [_, _, _])) => words.join("|"),
                    (Form::Symbol, _) => format!("@{name}"),
                    (Form::Text, _) => format!("\"{name}\""),
                    (Form::Type, _) => format!("!{name}"),
                    (Form::Constant, _) => format!("#{name} : !type"),
                    _ => name.to_uppercase(),
                };
                many(one, *list)
            }
            Element::Dictionary(slot) if slot.role == Role::Attributes => String::new(),
            Element::Dictionary(_) => "{...}".into(),
            Element::Operand { part, list } => {
                many(format!("%{}", self.shape.operands[*part].name), *list)
            }
            Element::Types { slot, list, .. } => many(format!("!{}", slot.name), *list),
            Element::ResultTypes(slot) => format!("!{}", slot.name),
            Element::Region { .. } => "{ ... }".into(),
            Element::Successor(part) => format!("^{}", self.shape.successors[*part].name),
            Element::Signature => "(%name: !type, ...) -> !result".into(),
        }
    }
}
