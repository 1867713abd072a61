//! Finds where an op starts. MLIR has no terminator, so that is also where the one before it ends.

use super::pieces::Kind;
use super::reader::Reader;
use crate::dialect;

impl Reader<'_> {
    /// The name of the op that starts at this piece: a dotted word, or a string before `(`.
    #[inline]
    pub fn op_name(&self, index: usize) -> Option<&'static dialect::Meanings> {
        match self.kind_at(index) {
            Kind::Word(_, word) => self.shared.op_names[word.index()],
            Kind::Term(term) if self.is_punctuation(index + 1, b'(') => {
                self.shared.op_names[term.index()]
            }
            _ => None,
        }
    }

    /// Whether this piece is an op's name without its dialect, which MLIR allows for the builtin
    /// ops, and inside an op such as `func.func` for those of its own dialect. `is_due` says that
    /// nothing but an op's name is likely here.
    pub fn is_short_name(&self, index: usize, is_due: bool) -> bool {
        let Kind::Word(_, word) = self.kind_at(index) else { return false };
        match self.context.spelling(word) {
            "module" | "unrealized_conversion_cast" => !self.is_punctuation(index + 1, b'('),
            // `affine.for %i = max ...`
            "max" | "min" => false,
            _ if self.unknown_depth == 0 => false,
            "assign" | "call" | "call_indirect" | "call_opaque" | "return" | "verbatim"
            | "yield" => true,
            "for" | "if" | "switch" if matches!(self.kind_at(index + 1), Kind::Value(_)) => true,
            _ => is_due,
        }
    }

    pub fn at_op_boundary(&self) -> bool {
        let is_boundary = match self.peek() {
            Kind::Location(_) | Kind::Punctuation(b'}', _) | Kind::FileMetadata(_) => true,
            Kind::Value(_) => self.starts_results(self.next),
            Kind::Label(_) => self.label_end(self.next).is_some(),
            kind => {
                kind.ends_item()
                    || self.op_name(self.next).is_some()
                    || self.is_short_name(self.next, false)
            }
        };
        is_boundary || self.recovery.known_end == Some(self.next)
    }

    pub fn is_known_name(&self, index: usize) -> bool {
        self.op_name(index).is_some_and(|name| !name.spellings.is_empty())
    }

    /// Whether the label at this piece starts a block, where an op might also name one. A type
    /// follows the last block of `llvm.invoke @f() to ^a unwind ^b : () -> ()`.
    pub fn starts_block(&self, label: usize) -> bool {
        self.label_end(label).is_some_and(|after| match self.kind_at(after) {
            Kind::Term(term) => self.context.meaning(term).ty().is_none(),
            _ => !self.is_punctuation(after, b'('),
        })
    }

    /// Whether the value at `first` starts `%a, %b:2 = name`.
    pub fn starts_results(&self, first: usize) -> bool {
        let is_in_list = |index: &usize| match self.kind_at(*index) {
            Kind::Value(_) => *index == first || !matches!(self.kind_at(index - 1), Kind::Value(_)),
            Kind::Punctuation(b',' | b':', _) => true,
            Kind::Term(count) => self.context.meaning(count).int().is_some(),
            _ => false,
        };
        let end = (first..).find(|index| !is_in_list(index)).unwrap_or(first);
        self.is_punctuation(end, b'=')
            && (self.op_name(end + 1).is_some() || self.is_short_name(end + 1, true))
    }

    /// The piece after the colon, if the label at this piece has one.
    fn label_end(&self, label: usize) -> Option<usize> {
        let colon = match self.is_punctuation(label + 1, b'(') {
            true => self.after_parentheses(label + 1)?,
            false => label + 1,
        };
        self.is_punctuation(colon, b':').then_some(colon + 1)
    }

    /// The piece after the `)` that closes the one at `open`. Only values and types stand in them.
    pub fn after_parentheses(&self, open: usize) -> Option<usize> {
        let mut depth = 0usize;
        for index in open.. {
            match self.kind_at(index) {
                Kind::Punctuation(b'(', _) => depth += 1,
                Kind::Punctuation(b')', _) if depth <= 1 => return Some(index + 1),
                Kind::Punctuation(b')', _) => depth -= 1,
                Kind::End | Kind::Label(_) => break,
                _ if self.op_name(index).is_some() => break,
                _ => {}
            }
        }
        None
    }
}
