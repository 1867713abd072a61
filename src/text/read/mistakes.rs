//! Words a syntax error, from what the reader expected at the furthest piece that it reached.

use super::advice::words;
use super::pieces::Kind;
use super::reader::{Expected, Reader};
use crate::support::diag::{Code, Diagnostic, Span};

impl Reader<'_> {
    /// For what starts at the piece `first`.
    pub fn syntax_error(&self, first: usize) -> Diagnostic {
        let index = self.failed_piece();
        let error = self.malformed_piece(index);
        error.unwrap_or_else(|| self.advise(first, index, self.unexpected_piece(index)))
    }

    /// Reports an error in the op that has just been passed, whose name is the piece `name`.
    pub fn report_in_op(&mut self, error: Diagnostic, name: usize) {
        if name < self.next && self.is_known_name(name) {
            self.misspelt_ops.push((error.primary.span, self.span_from(name)));
        }
        self.diagnostics.push(error);
    }

    /// Something that the grammar could not read whole, and so left in pieces.
    fn malformed_piece(&self, index: usize) -> Option<Diagnostic> {
        let text = self.text_of(index);
        let error = |message: &str| Diagnostic::new(Code::Syntax, self.span_of(index), message);
        let malformed_location = || {
            error("malformed location")
                .with_help("it is written like `loc(\"a.c\":3:7)`, `loc(#name)` or `loc(unknown)`")
        };
        Some(match self.kind_at(index) {
            Kind::Stray(_) if text.starts_with('"') => {
                error("this string is never closed").with_help("end it with `\"` on the same line")
            }
            Kind::Stray(_) if text.contains('<') => {
                let name = text.split('<').next()?;
                error(&format!("the brackets after `{name}` do not match"))
                    .with_help("close each `<` with a `>`")
            }
            Kind::Word(..) if text == "loc" && self.is_punctuation(index + 1, b'(') => {
                malformed_location()
            }
            _ if text == "(" && self.text_of(index.checked_sub(1)?).ends_with("loc") => {
                malformed_location()
            }
            _ if text == "{"
                && matches!(self.kind_at(index + 1), Kind::Word(..))
                && self.is_punctuation(index + 2, b'=') =>
            {
                super::malformed::malformed_dictionary(self.span_of(index))
            }
            _ => return None,
        })
    }

    /// A region that is still open where the input ends or the next item starts.
    pub fn unclosed_region(&self) -> Diagnostic {
        let index = self.next;
        // The brace that is missing is most likely that of the innermost region still open.
        let brace = self.open_regions.last().expect("it is open").brace;
        let message = format!("expected `}}`, found {}", self.describe(index));
        let last = if self.kind_at(index) == Kind::End { index - 1 } else { index };
        let help = match self.peek() {
            Kind::End => "close it, or a region inside it, with `}`",
            _ => "this stands outside any function: move it there, or close the region with `}`",
        };
        Diagnostic::new(Code::Syntax, self.span_of(last), message)
            .label(brace, "this region is still open")
            .with_help(help)
    }

    fn unexpected_piece(&self, index: usize) -> Diagnostic {
        let expected = self.list_expectations();
        let message = format!("expected {expected}, found {}", self.describe(index));
        let (found, previous) = (self.span_of(index), self.span_of(index.saturating_sub(1)));
        let gap = Span { start: previous.end.min(found.start), end: found.start };
        // What is missing at the end of a line is looked for there, not at the start of the next.
        let starts_line = self.source[gap.range()].contains('\n');
        let starts_more = self.op_name(index).is_some()
            || matches!(
                self.kind_at(index),
                Kind::Value(_) | Kind::Alias(_) | Kind::Label(_) | Kind::Punctuation(b'}', _)
            );
        if self.kind_at(index) == Kind::End || starts_line && starts_more {
            return Diagnostic::new(Code::Syntax, previous, message)
                .here("something is missing after this");
        }
        Diagnostic::new(Code::Syntax, found, message)
    }

    fn describe(&self, index: usize) -> String {
        const LONGEST: usize = 40;
        let text = self.text_of(index);
        let shown =
            text.floor_char_boundary(LONGEST).min(text.find(['\r', '\n']).unwrap_or(usize::MAX));
        match text.chars().next() {
            None => "the end of the input".to_owned(),
            Some(odd) if !odd.is_ascii_graphic() => format!("`{odd}` (U+{:04X})", odd as u32),
            Some(_) => {
                format!("`{}{}`", &text[..shown], if shown < text.len() { "..." } else { "" })
            }
        }
    }

    fn list_expectations(&self) -> String {
        let mut options: Vec<String> = Vec::new();
        for expected in self.expectations() {
            let option = match expected {
                Expected::Literal(text) => format!("`{text}`"),
                Expected::Value(kind) => kind.description(),
                Expected::Phrase(phrase) => (*phrase).to_owned(),
            };
            if !options.contains(&option) {
                options.push(option);
            }
        }
        // Optional words are tried first, so of many options the last is the one that matters,
        // unless it is a word too.
        let is_choice_of_words = self.expectations().last().is_some_and(|it| !words(it).is_empty());
        let last = options.pop().unwrap_or_else(|| "something else".into());
        match options.len() {
            0 => last,
            5.. if !is_choice_of_words => last,
            _ => format!("{} or {last}", options.join(", ")),
        }
    }
}
