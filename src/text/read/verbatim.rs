//! Reads an unknown op in custom form. With no template to go by, it keeps every piece.

use smallvec::SmallVec;

use super::pieces::Kind;
use super::reader::{Expected, Operand, Read, Reader};
use crate::dialect::slots;
use crate::ir::{Source, TermId, TypeId, Value, ValueId};

/// How the name of an op ends that is all there is in a region, as in `{ scf.yield }`.
const TERMINATORS: &[&str] = &["reduce", "return", "terminator", "unreachable", "yield"];

impl Reader<'_> {
    pub fn verbatim_op(&mut self) -> Read {
        self.has_verbatim_op = true;
        self.unknown_depth += 1;
        let result = self.verbatim_pieces();
        self.unknown_depth -= 1;
        result
    }

    /// Whether the generic op that comes next has properties that are no dictionary, as MLIR allows
    /// an unknown op. Such an op is kept as one in custom form is.
    pub fn has_odd_properties(&self) -> bool {
        self.after_parentheses(self.next + 1).is_some_and(|mut open| {
            if self.is_punctuation(open, b'[') {
                let is_in_list = |index: &usize| {
                    matches!(self.kind_at(*index), Kind::Label(_) | Kind::Punctuation(b',', _))
                };
                open += 2 + (open + 1..).take_while(is_in_list).count();
            }
            let starts = |index, first| self.source[self.span_of(index).range()].starts_with(first);
            open + 1 < self.pieces.len() && starts(open, '<') && !starts(open + 1, '{')
        })
    }

    fn verbatim_pieces(&mut self) -> Read {
        // The operands from `fresh` on were written since the last region.
        let (first, mut fresh) = (self.next, self.draft.operands.len());
        if self.is_key(first) {
            self.next += 1;
            return Err(self.mismatch(Expected::Phrase("the rest of the op")));
        }
        let mut closers: SmallVec<[u8; 8]> = SmallVec::new();
        while self.next == first || !closers.is_empty() || !self.ends_verbatim_op(first) {
            let at = self.at();
            if self.next > first && self.span_of(self.next - 1).end < at {
                self.push_marker(&slots::RAW_SPACE, at);
            }
            match self.peek() {
                _ if self.starts_region() => {
                    self.verbatim_region(fresh)?;
                    fresh = self.draft.operands.len();
                    continue;
                }
                Kind::Braces(_) => {
                    let dictionary = self.dictionary().expect("braces are one");
                    self.push_field(&slots::RAW_TERM, dictionary);
                    continue;
                }
                Kind::Punctuation(byte, term) => {
                    match byte {
                        b'(' => closers.push(b')'),
                        b'[' => closers.push(b']'),
                        b'{' => closers.push(b'}'),
                        b')' | b']' | b'}' if closers.pop() != Some(byte) => {
                            return Err(self.mismatch(Expected::Phrase("the rest of the op")));
                        }
                        _ => {}
                    }
                    self.push_field(&slots::RAW_TERM, (term, at));
                }
                Kind::Value(name) => {
                    let value = self.visible.get(name);
                    self.draft.operands.push(Operand { part: 0, name, at, value });
                    self.push_field(&slots::RAW_VALUE, (name, at));
                }
                // What it passes to the block is among its own operands.
                Kind::Label(label) => {
                    self.draft.successors.push((label, at, 0));
                    self.push_field(&slots::RAW_TERM, (label, at));
                }
                // A bracket was never closed, and the next op has begun.
                Kind::Word(..) if !closers.is_empty() && self.is_known_name(self.next) => {
                    return Err(self.mismatch(Expected::Phrase("a closing bracket")));
                }
                Kind::Word(_, term) | Kind::Term(term) => {
                    self.push_field(&slots::RAW_TERM, (term, at));
                }
                Kind::Location(length) => {
                    self.push_marker(&slots::PARAM_LOCATION, at);
                    self.push_marker(&slots::PARAM_LOCATION, at + length);
                }
                _ => return Err(self.mismatch(Expected::Phrase("the rest of the op"))),
            }
            self.next += 1;
        }
        Ok(())
    }

    /// The op is taken to define, for this region, each name before it that is not in scope.
    fn verbatim_region(&mut self, fresh: usize) -> Read {
        let (scope, at) = (self.visible.names().len(), self.at());
        for index in fresh..self.draft.operands.len() {
            let Operand { name, at, .. } = self.draft.operands[index];
            if !self.visible.has(name) {
                let value = self.unexplained_value(name, at);
                self.define(name, value);
            }
            self.draft.operands[index].value = self.visible.get(name);
        }
        let region = self.region()?;
        self.visible.truncate(scope);
        self.push_marker(&slots::RAW_REGION, at);
        self.draft.regions.push((0, region));
        Ok(())
    }

    /// A value that only an unknown op can have defined.
    pub fn unexplained_value(&mut self, name: TermId, at: u32) -> ValueId {
        let (ty, name) = (TypeId::UNDETERMINED, Some(self.context[name].spelling));
        self.body.values.alloc(Value { ty, name, pack_index: None, source: Source::Unknown, at })
    }

    /// Braces may also hold a dictionary or, as in `num_gangs({%n : i32})`, operands.
    fn starts_region(&self) -> bool {
        let first = self.next + 1;
        match (self.peek(), self.kind_at(first)) {
            (Kind::Braces(_), Kind::Word(_, word)) => {
                let end = self.context.spelling(word).rsplit('.').next().unwrap_or_default();
                TERMINATORS.contains(&end) || self.is_known_name(first)
            }
            (Kind::Punctuation(b'{', _), Kind::Label(_)) => true,
            (Kind::Punctuation(b'{', _), Kind::Value(_)) => self.starts_results(first),
            (Kind::Punctuation(b'{', _), Kind::Word(..)) => {
                !b"=:,".iter().any(|it| self.is_punctuation(first + 1, *it))
            }
            (Kind::Punctuation(b'{', _), _) => self.op_name(first).is_some(),
            _ => false,
        }
    }

    /// Whether `=` or `,` follows this piece. An op that started so would make a region that holds
    /// nothing else read as a dictionary.
    fn is_key(&self, index: usize) -> bool {
        b"=,".iter().any(|it| self.is_punctuation(index + 1, *it))
    }

    /// Whether the op whose name is the piece `first` ends before the next piece.
    fn ends_verbatim_op(&self, first: usize) -> bool {
        match (self.kind_at(self.next - 1), self.peek()) {
            // Not looking ahead after a comma also keeps long lists linear.
            (Kind::Punctuation(b',' | b':' | b'=' | b'-', _), _) => false,
            // `llvm.call_intrinsic "llvm.smin"(%a, %b)` is one op.
            (_, Kind::Term(_)) if self.next == first + 1 => self.is_known_name(self.next),
            (_, Kind::Word(..)) if self.is_key(self.next) => self.is_known_name(self.next),
            (_, Kind::Label(_)) => self.starts_block(self.next),
            _ => self.at_op_boundary(),
        }
    }
}
