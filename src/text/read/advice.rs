//! Says what to write instead, for the syntax errors that people often make.

use super::pieces::Kind;
use super::reader::{Expected, Reader};
use super::standard::type_called;
use crate::dialect::advice::{compute_first, constant_for};
use crate::dialect::words::CastKind;
use crate::dialect::{self, cast_between};
use crate::ir::TypeId;
use crate::support::diag::{Diagnostic, Span};

/// How far a faulty op is searched for its values and types.
const LONGEST_OP: usize = 64;

/// C's operators, and what stands for each.
const OPERATORS: &[(&str, &str)] = &[
    ("+", "cir.add"),
    ("-", "cir.sub"),
    ("*", "cir.mul"),
    ("/", "cir.div"),
    ("<", "cir.cmp"),
    (">", "cir.cmp"),
];

impl Reader<'_> {
    /// `first` is the op's first piece, and `index` the one that does not fit.
    pub fn advise(&self, first: usize, index: usize, error: Diagnostic) -> Diagnostic {
        let (text, previous) = (self.text_of(index), self.text_of(index.saturating_sub(1)));
        let span = self.span_of(index);
        match self.kind_at(index) {
            _ if let Some(kind) = self.cast_meant(first, index) => {
                let error =
                    error.with_help(format!("did you mean `{kind}`? It casts between these types"));
                match self.kind_at(index) {
                    Kind::Word(..) => error.with_fix(span, kind),
                    _ => error.with_fix(Span { end: span.start, ..span }, format!("{kind} ")),
                }
            }
            _ if self.wants_literal("=") && self.is_known_name(index) => error
                .with_help("add `=` between the result and the op")
                .with_fix(Span { end: span.start, ..span }, "= "),
            Kind::Word(..) if self.wants("an op") && self.is_punctuation(index + 1, b'=') => {
                self.with_sigil(error, index, "a value", '%')
            }
            Kind::Word(..) if self.wants("an op") => match format!("cir.{text}") {
                name if dialect::meanings(&name).spellings.is_empty() => error
                    .with_help("an op's name starts with its dialect, as `cir.load` does")
                    .suggest(&name, dialect::names()),
                name => error.meaning(text, &name),
            },
            Kind::Word(..) if self.wants("a type") && self.is_type_without_sigil(text) => {
                self.with_sigil(error, index, "a type", '!')
            }
            Kind::Word(..)
                if self.wants("a type")
                    && let Some(ty) = type_called(text) =>
            {
                error.meaning(text, ty)
            }
            Kind::Word(..) if self.wants("a value") && self.is_name('%', text) => {
                self.with_sigil(error, index, "a value", '%')
            }
            Kind::Word(..) if self.wants("a block") && self.is_name('^', text) => {
                self.with_sigil(error, index, "a block", '^')
            }
            _ if self.wants("a value")
                && let Some(constant) = self.constant_meant(first, index) =>
            {
                let op = format!("cir.const {constant}");
                let error = error.note("an operand is always a value, and `cir.const` makes one");
                match constant.ends_with("!type") {
                    true => error.with_help(format!("write `%constant = {op}` first")),
                    false => {
                        let place = (self.span_of(first).start, span);
                        compute_first(error, self.context, place, ("constant", &op))
                    }
                }
            }
            Kind::Word(..) => error.suggest(text, self.expectations().iter().flat_map(words)),
            Kind::Value(_) | Kind::Term(_) if self.wants("an op") && previous == "=" => {
                let next = (index + 1 < self.pieces.len()).then(|| self.text_of(index + 1));
                error.with_help(match OPERATORS.iter().find(|it| Some(it.0) == next) {
                    Some((sign, op)) => format!("CIR has no operators: for `{sign}`, use `{op}`"),
                    None => {
                        "only an op defines a value: `cir.const` gives a constant, and a value \
                             needs no copy"
                            .to_owned()
                    }
                })
            }
            _ if text == "/" || text == "#" => error.with_help("a comment starts with `//`"),
            _ if text == ";" => error
                .with_help("an op needs no terminator, and a comment starts with `//`")
                .with_fix(span, ""),
            _ if text == ":" && is_numeral(previous) && self.wants("the end of the op") => {
                let fitting = self
                    .type_at(index + 1)
                    .and_then(|ty| constant_for(&self.context[ty], Some(previous)));
                let constant = fitting.unwrap_or_else(|| untyped_constant(previous));
                error
                    .with_help(format!("a constant is written `{constant}`"))
                    .with_fix(self.span_of(index - 1), constant)
            }
            _ => error,
        }
    }

    fn wants_literal(&self, text: &str) -> bool {
        self.expectations().iter().any(|it| matches!(it, Expected::Literal(it) if *it == text))
    }

    fn is_name(&self, sigil: char, word: &str) -> bool {
        self.context.find_name(&format!("{sigil}{word}")).is_some()
    }

    fn is_type_without_sigil(&self, word: &str) -> bool {
        word.starts_with("cir.") && dialect::meanings(word).spellings.is_empty()
            || self.is_name('!', word)
    }

    fn with_sigil(&self, error: Diagnostic, index: usize, what: &str, sigil: char) -> Diagnostic {
        let name = format!("{sigil}{}", self.text_of(index));
        error
            .with_help(format!("{what} starts with `{sigil}`: write `{name}`"))
            .with_fix(self.span_of(index), name)
    }

    /// The types that are written in the faulty op from the piece `index` on.
    fn types_from(&self, index: usize) -> Vec<TypeId> {
        let is_own = |it: &usize| {
            let is_brace = b"{}".iter().any(|brace| self.is_punctuation(*it, *brace));
            !(is_brace || self.is_known_name(*it) || self.kind_at(*it).ends_item())
        };
        (index..index + LONGEST_OP).take_while(is_own).filter_map(|it| self.type_at(it)).collect()
    }

    /// The kind of cast that the op's types call for, if a kind is what it lacks.
    fn cast_meant(&self, first: usize, index: usize) -> Option<&'static str> {
        let is_kind = |it: &Expected| words(it).contains(&CastKind::Bitcast.word());
        self.expectations().iter().find(|it| index > first && is_kind(it))?;
        let [from, to] = self.types_from(index)[..] else { return None };
        Some(cast_between(&self.context.types, from, to)?.word())
    }

    /// The constant, with its type, that a literal stands for.
    fn constant_meant(&self, first: usize, index: usize) -> Option<String> {
        let text = self.text_of(index);
        if let Kind::Term(term) = self.kind_at(index)
            && text.starts_with('#')
        {
            return self.context.meaning(term).constant().map(|_| text.to_owned());
        }
        let (numeral, own_type) = match text {
            "true" => ("1", Some(TypeId::BOOL)),
            "false" => ("0", Some(TypeId::BOOL)),
            "null" | "nullptr" | "NULL" => ("0", None),
            _ => (Some(text).filter(|it| is_numeral(it))?, None),
        };
        // The types of operands are written in their order, or once for all, or each by its own.
        let types = self.types_from(index);
        let is_own = b"])".iter().any(|it| self.is_punctuation(index + 3, *it))
            && self.type_at(index + 2).is_some();
        let is_operand = |it: &usize| matches!(self.kind_at(*it), Kind::Value(_)) && *it > first;
        let position = if is_own { 0 } else { (first..index).filter(is_operand).count() };
        let ty = own_type.or(types.get(position).or(types.first()).copied());
        let typed = ty.and_then(|ty| {
            let constant = constant_for(&self.context[ty], Some(numeral))?;
            Some(format!("{constant} : {}", self.context.show(ty)))
        });
        Some(typed.unwrap_or_else(|| format!("{} : !type", untyped_constant(numeral))))
    }
}

fn is_numeral(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    digits.starts_with(|it: char| it.is_ascii_digit()) && !digits.contains(':')
}

fn untyped_constant(numeral: &str) -> String {
    format!("#cir.{}<{numeral}>", if numeral.contains('.') { "fp" } else { "int" })
}

/// The keywords that would have met an expectation.
pub fn words(expected: &Expected) -> Vec<&'static str> {
    match expected {
        Expected::Literal(text) if text.starts_with(char::is_alphabetic) => vec![text],
        Expected::Value(accepts) => accepts.words(),
        _ => Vec::new(),
    }
}
