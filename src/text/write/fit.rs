//! Runs a template over an op's meaning, to find the tokens that spell the op in an era. A template
//! declines if it has no place for some part of the op, or needs one that the op lacks.

use std::cell::Cell;
use std::ops::Range;

use smallvec::SmallVec;

use crate::dialect::{
    Accepts, Alternative, Arity, Element, Part, PartIndex, Repetition, Row, Stated, Stating, key,
};
use crate::ir::{AnyKey, AttrId, Eras, Form, Role, Slot, TypeId, Words};

/// A piece of an op's text.
#[derive(Clone, Debug)]
pub enum Token {
    Space,
    Literal(&'static str),
    /// A comma between the elements of a list.
    Comma,
    /// The properties that have found no other place. Nothing, if there are none.
    Dictionary,
    Step(Step),
}

/// A piece of text by where the op has it, so that it serves for many ops. A position is among the
/// stated properties, and an index among the op's operands, results, regions or successors.
#[derive(Clone, Debug)]
pub enum Step {
    Text(String),
    LineBreak(usize),
    /// A property that is no list and no word.
    Property(usize),
    Element {
        position: usize,
        index: usize,
    },
    /// An element that holds the attributes of an argument or result.
    Attributes {
        position: usize,
        index: usize,
    },
    /// The properties at these positions.
    Dictionary(Box<[usize]>),
    Operand(usize),
    OperandType(usize),
    /// A pointer type without its `!cir.ptr`.
    BareOperandType(usize),
    ResultType(usize),
    Region {
        index: usize,
        arguments: bool,
        omits_yield: bool,
    },
    Successor(usize),
    Signature,
}

/// How much of the op the tokens so far have said.
#[derive(Clone)]
struct Progress {
    tokens: usize,
    /// Grows with everything of the op's that is said, so that a choice can tell if it was of use.
    said: usize,
    /// For each stated property, how many of its elements are said. One that is no list has one.
    properties: SmallVec<[u32; 8]>,
    /// For each part, what is left of its values, their types, its regions or its blocks.
    operands: Left,
    operand_types: Left,
    result_types: Left,
    regions: Left,
    successors: Left,
}

type Left = SmallVec<[Range<u32>; 3]>;

pub struct Fit<'s, 'm> {
    stating: &'s Stating<'m>,
    row: &'static Row,
    /// Only what the era itself writes will do.
    strictly: bool,
    /// What the era has no place for may go where another era has one.
    borrows: bool,
    /// Such a place is tried in its turn, lest a later one of the era's own take what is not for it.
    in_turn: bool,
    pub tokens: Vec<Token>,
    /// Which types or attributes the op has was looked at, and not only how many.
    is_particular: &'s Cell<bool>,
    progress: Progress,
    /// The separator after the last repetition, which is to be taken back if no other follows.
    separator: Option<usize>,
}

fn all_of(parts: &[Part], total: usize) -> Left {
    let ranges = (0..parts.len()).map(|index| Part::range(parts, index, total));
    ranges.map(|range| range.start as u32..range.end as u32).collect()
}

impl<'s, 'm> Fit<'s, 'm> {
    /// Tries the era's templates, and unless `strictly`, then the others. Sets `is_particular` if
    /// the answer may be another for an op that differs only in its types and attributes.
    pub fn find(
        stating: &'s Stating<'m>,
        strictly: bool,
        is_particular: &'s Cell<bool>,
    ) -> Option<Self> {
        let (op, row) = (stating.op, stating.op.opcode().row()?);
        let shape = &row.shape;
        let counts = [
            (&shape.operands, op.operands().len()),
            (&shape.results, op.results().len()),
            (&shape.regions, op.regions().len()),
            (&shape.successors, op.successors().len()),
        ];
        counts.iter().all(|(parts, total)| Part::accepts(parts, *total)).then_some(())?;
        let [operands, result_types, regions, successors] = counts.map(|it| all_of(it.0, it.1));
        let start = Progress {
            tokens: 0,
            said: 0,
            properties: SmallVec::from_elem(0, stating.all.len()),
            operand_types: operands.clone(),
            operands,
            result_types,
            regions,
            successors,
        };
        let tokens = Vec::with_capacity(24);
        let progress = start.clone();
        let mut fit = Self {
            stating,
            row,
            strictly,
            borrows: false,
            in_turn: false,
            tokens,
            is_particular,
            progress,
            separator: None,
        };
        let own = row.templates.iter().filter(|it| it.eras.has(stating.era));
        let others = row.templates.iter().filter(|it| !strictly && !it.eras.has(stating.era));
        let all = own.chain(others);
        let ways = [(false, false), (true, false), (true, true)];
        let ways = ways.into_iter().take(if strictly { 1 } else { ways.len() });
        for (template, way) in ways.flat_map(|way| all.clone().map(move |it| (it, way))) {
            (fit.borrows, fit.in_turn) = way;
            if fit.elements(&template.elements).is_some() && fit.is_complete() {
                return Some(fit);
            }
            fit.go_back(start.clone());
        }
        None
    }

    /// The properties that go in the dictionary, each with its position.
    pub fn leftovers(&self) -> impl Iterator<Item = (AnyKey, usize)> {
        let all = self.stating.all.iter().zip(&self.progress.properties).enumerate();
        let is_empty =
            |stated: &Stated<'_>| matches!(stated, Stated::List(list) if list.is_empty());
        let has_place =
            |key: &AnyKey| !self.row.def.properties.contains(key) && self.row.keys.contains(key);
        all.filter(move |(_, ((key, stated), said))| {
            **said == 0 && !(is_empty(stated) && has_place(key))
        })
        .map(|(position, ((key, _), _))| (*key, position))
    }

    fn belongs_in_dictionary(&self, key: AnyKey) -> bool {
        self.row.def.properties.contains(&key)
            || key == key::AST.any()
            || key == key::OTHER_ATTRIBUTES.any()
    }

    fn is_complete(&self) -> bool {
        let (Progress { operands, result_types, regions, successors, properties, .. }, op) =
            (&self.progress, self.stating.op);
        let is_whole = |((_, stated), said): (&(_, Stated<'_>), &u32)| match stated {
            Stated::List(list) => *said == 0 || *said as usize == list.len(),
            _ => true,
        };
        let has_dictionary = self.tokens.iter().any(|token| matches!(token, Token::Dictionary));
        let may_be_left = |(key, _): (AnyKey, _)| has_dictionary && self.belongs_in_dictionary(key);
        // The parser puts back a region that is required and empty.
        let is_missed = |(part, left): (&Part, &Range<u32>)| {
            part.arity != Arity::One && !left.is_empty()
                || left.clone().any(|it| !op.region_at(it as usize).is_empty())
        };
        let is_implied = |(part, left): (&Part, &Range<u32>)| {
            let type_of = |name: &str| match op.operands_of(name).next() {
                Some(operand) => Some(operand.ty),
                None => Some(op.get(key::VALUE)?.constant()?.1),
            };
            let implied = || {
                self.is_particular.set(true);
                part.implied_type(&op.context.types, type_of).filter(|_| part.arity == Arity::One)
            };
            left.clone().all(|index| op.results().nth(index as usize).map(|it| it.ty) == implied())
        };
        operands.iter().chain(successors).all(Range::is_empty)
            && self.stating.all.iter().zip(properties).all(is_whole)
            && self.leftovers().all(may_be_left)
            && !self.row.shape.regions.iter().zip(regions).any(is_missed)
            && self.row.shape.results.iter().zip(result_types).all(is_implied)
    }

    fn go_back(&mut self, to: Progress) {
        self.tokens.truncate(to.tokens);
        self.progress = to;
    }

    fn say(&mut self, step: Step) {
        self.tokens.push(Token::Step(step));
        self.progress.said += 1;
    }

    fn elements(&mut self, elements: &'static [Element]) -> Option<()> {
        elements.iter().try_for_each(|element| self.element(element))
    }

    fn element(&mut self, element: &'static Element) -> Option<()> {
        match element {
            Element::Space => self.tokens.push(Token::Space),
            Element::SecondSpace => self.tokens.push(Token::Literal(" ")),
            Element::LineBreak(indent) => self.tokens.push(Token::Step(Step::LineBreak(*indent))),
            Element::Literal(literal) => self.tokens.push(Token::Literal(literal.text)),
            Element::Flag(literal, slot) => {
                if let Some(key) = slot.key {
                    self.take(key)?;
                    self.progress.said += 1;
                }
                self.tokens.push(Token::Literal(literal.text));
            }
            Element::Marker(Slot { key: Some(key), word: Some(word), .. }) => {
                self.implied(*key, word)?
            }
            Element::Marker(_) => {}
            Element::Choice(repetition, alternatives) => self.choice(*repetition, alternatives)?,
            Element::Property { slot, accepts, list: false } => {
                self.property(slot.key?, accepts)?
            }
            Element::Property { slot, accepts, list: true } => {
                self.list(|fit| fit.property(slot.key?, accepts));
            }
            Element::Dictionary(slot) if slot.role == Role::Properties => return None,
            Element::Dictionary(_)
                if self.tokens.iter().any(|it| matches!(it, Token::Dictionary)) => {}
            Element::Dictionary(_) => {
                let is_used = self.leftovers().any(|(key, _)| self.belongs_in_dictionary(key));
                self.tokens.push(Token::Dictionary);
                self.progress.said += usize::from(is_used);
            }
            Element::Operand { part, list: false } => self.operand(*part)?,
            Element::Operand { part, list: true } => self.list(|fit| fit.operand(*part)),
            Element::Types { parts, list: false, is_bare, .. } => {
                self.one_type(parts)?;
                if let (true, Some(Token::Step(step))) = (is_bare, self.tokens.last_mut())
                    && let Step::OperandType(index) = *step
                {
                    *step = Step::BareOperandType(index);
                }
            }
            Element::Types { parts, list: true, .. } => self.types(parts[0], key::ARG_ATTRS.any()),
            Element::ResultTypes(_) => {
                let has_attrs = self.position(key::RES_ATTRS.any()).is_some();
                let is_bare = self.progress.result_types[0].len() == 1 && !has_attrs;
                self.tokens.extend((!is_bare).then_some(Token::Literal("(")));
                self.types(PartIndex::Result(0), key::RES_ATTRS.any());
                self.tokens.extend((!is_bare).then_some(Token::Literal(")")));
            }
            &Element::Region { part, arguments, omits_yield } => {
                let index = self.progress.regions[part].next()? as usize;
                let is_there = !self.stating.op.region_at(index).is_empty()
                    || self.row.shape.regions[part].arity != Arity::One;
                self.tokens.push(Token::Step(Step::Region { index, arguments, omits_yield }));
                self.progress.said += usize::from(is_there);
            }
            Element::Successor(part) => {
                let index = self.progress.successors[*part].next()?;
                self.say(Step::Successor(index as usize));
            }
            Element::Signature => {
                self.stating.op.signature()?;
                for key in [key::ARG_ATTRS, key::RES_ATTRS] {
                    while self.take(key.any()).is_some() {}
                }
                self.say(Step::Signature);
            }
        }
        Some(())
    }

    /// An alternative that is optional is written if it says something, or names the era and has no
    /// region, which would be empty.
    fn choice(
        &mut self,
        repetition: Repetition,
        alternatives: &'static [Alternative],
    ) -> Option<()> {
        if let ([only], Repetition::Optional) = (alternatives, repetition)
            && is_separator(only)
        {
            self.separator = Some(self.tokens.len());
            return self.elements(&only.elements);
        }
        let (era, mut last_separator) = (self.stating.era, None);
        'again: loop {
            let is_own = |it: &&Alternative| it.eras.is_none_or(|eras| eras.has(era));
            let (borrows, in_turn) = (self.borrows, self.in_turn);
            let is_borrowed =
                |it: &&Alternative| borrows && !is_own(it) && it.eras != Some(Eras::NONE);
            let first = alternatives.iter().filter(|it| is_own(it) || in_turn && is_borrowed(it));
            let last = alternatives.iter().filter(|it| !in_turn && is_borrowed(it));
            for alternative in first.chain(last) {
                // Most alternatives are for a property that the op does not have.
                if alternative.first_slot.key.is_some_and(|key| self.is_hopeless(key)) {
                    continue;
                }
                let start = Progress { tokens: self.tokens.len(), ..self.progress.clone() };
                let outer = self.separator.take();
                let fits = self.elements(&alternative.elements).is_some();
                let separator = std::mem::replace(&mut self.separator, outer);
                let is_wanted = self.progress.said > start.said
                    || repetition == Repetition::Once
                    || repetition == Repetition::Optional
                        && alternative.eras.is_some_and(|it| it.has(era))
                        && !alternative
                            .elements
                            .iter()
                            .any(|it| matches!(it, Element::Region { .. }));
                match (fits && is_wanted, repetition) {
                    (true, Repetition::Any) => {
                        last_separator = separator;
                        continue 'again;
                    }
                    (true, _) => return Some(()),
                    (false, _) => self.go_back(start),
                }
            }
            last_separator.into_iter().for_each(|at| self.tokens.truncate(at));
            return (repetition != Repetition::Once).then_some(());
        }
    }

    /// Items separated by commas, or none.
    fn list(&mut self, mut item: impl FnMut(&mut Self) -> Option<()>) {
        let start = self.tokens.len();
        while item(self).is_some() {
            self.tokens.push(Token::Comma);
        }
        self.tokens.truncate(start.max(self.tokens.len() - 1));
    }

    fn position(&self, key: AnyKey) -> Option<usize> {
        self.stating.all.iter().position(|(other, _)| *other == key)
    }

    fn is_hopeless(&self, key: AnyKey) -> bool {
        self.next(key).is_none() && key.words().is_none_or(|words| words.default.is_none())
    }

    /// The bits of a property that is not said yet, or the id of a list's next element.
    fn next(&self, key: AnyKey) -> Option<u64> {
        let position = self.position(key)?;
        match (&self.stating.all[position].1, self.progress.properties[position]) {
            (Stated::Bits(bits), said) => (said == 0).then_some(*bits),
            (Stated::Signature(_), _) => None,
            (Stated::List(list), said) => Some(list.get(said as usize)?.index() as u64),
        }
    }

    fn take(&mut self, key: AnyKey) -> Option<u64> {
        let (next, position) = (self.next(key)?, self.position(key)?);
        self.progress.properties[position] += 1;
        Some(next)
    }

    /// Whether the next of a property is one of these words.
    fn is_next_among(&self, key: AnyKey, bits: u64, among: &[&str]) -> bool {
        match key.0.form {
            Form::Word(words) => words.of(bits as u8).any(|(word, _)| among.contains(&word)),
            _ => {
                self.is_particular.set(true);
                let attr = self.stating.op.context.attr(AttrId::from_index(bits as usize));
                attr.keyword().is_some_and(|word| among.contains(&word))
            }
        }
    }

    fn implied(&mut self, key: AnyKey, word: &str) -> Option<()> {
        self.is_next_among(key, self.next(key)?, &[word]).then_some(())?;
        self.take(key)?;
        self.progress.said += 1;
        Some(())
    }

    fn property(&mut self, key: AnyKey, accepts: &'static Accepts) -> Option<()> {
        let position = self.position(key);
        // Where a template must have a word, it has the default one.
        let default = key.words().and_then(|it| it.default).filter(|_| position.is_none());
        let bits = self.next(key).or(default.map(u64::from))?;
        if !accepts.only.is_empty() && !self.is_next_among(key, bits, &accepts.only) {
            return None;
        }
        let step = match key.0.form {
            Form::Word(words) => Step::Text(self.word(words, bits as u8, accepts)?),
            Form::List(_) => {
                self.is_particular.set(true);
                let element = self.stating.op.context.attr(AttrId::from_index(bits as usize));
                let position = position.filter(|_| accepts.accepts(element))?;
                Step::Element { position, index: self.progress.properties[position] as usize }
            }
            _ => Step::Property(position?),
        };
        self.tokens.push(Token::Step(step));
        self.progress.said += usize::from(self.take(key).is_some());
        Some(())
    }

    /// The era's word for a variant, else the newest.
    fn word(&self, words: &Words, variant: u8, accepts: &Accepts) -> Option<String> {
        let era = self.stating.era;
        let allowed =
            words.of(variant).filter(|it| accepts.only.is_empty() || accepts.only.contains(&it.0));
        let (word, eras) =
            allowed.reduce(|newer, older| if older.1.has(era) { older } else { newer })?;
        let quote = if accepts.quoted { "\"" } else { "" };
        (eras.has(era) || !self.strictly).then(|| [quote, word, quote].concat())
    }

    fn operand(&mut self, part: usize) -> Option<()> {
        let index = self.progress.operands[part].next()?;
        self.say(Step::Operand(index as usize));
        Some(())
    }

    fn next_type(&mut self, part: PartIndex) -> Option<(Step, TypeId)> {
        let op = self.stating.op;
        Some(match part {
            PartIndex::Operand(part) => {
                let index = self.progress.operand_types[part].next()? as usize;
                (Step::OperandType(index), op.value(op.own_uses()[index].value).ty)
            }
            PartIndex::Result(part) => {
                let index = self.progress.result_types[part].next()? as usize;
                (Step::ResultType(index), op.results().nth(index)?.ty)
            }
        })
    }

    /// One type for all of these parts.
    fn one_type(&mut self, parts: &[PartIndex]) -> Option<()> {
        let (step, ty) = self.next_type(parts[0])?;
        self.is_particular.update(|it| it || parts.len() > 1);
        parts[1..]
            .iter()
            .all(|part| self.next_type(*part).is_some_and(|it| it.1 == ty))
            .then(|| self.say(step))
    }

    /// The types of a part, each with its dictionary from `attrs` if they stand in parentheses.
    fn types(&mut self, part: PartIndex, attrs: AnyKey) {
        let in_parentheses = matches!(self.tokens.last(), Some(Token::Literal("(")));
        let position = self.position(attrs).filter(|_| in_parentheses);
        self.list(|fit| {
            fit.one_type(&[part])?;
            if let Some(position) = position
                && fit.take(attrs).is_some()
            {
                let index = fit.progress.properties[position] as usize - 1;
                fit.tokens.push(Token::Step(Step::Attributes { position, index }));
            }
            Some(())
        });
    }
}

/// `?[,]` or ``?[`|`]``, at the end of what is repeated.
fn is_separator(alternative: &Alternative) -> bool {
    let is_part_of_one = |element: &Element| match element {
        Element::Literal(literal) => matches!(literal.text, "," | "|"),
        other => matches!(other, Element::Space | Element::Marker(Slot { key: None, .. })),
    };
    alternative.elements.iter().all(is_part_of_one)
}
