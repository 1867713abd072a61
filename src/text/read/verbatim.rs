//! Reads an unknown op in custom form. With no template to go by, it keeps every piece.

use super::pieces::Kind;
use super::reader::{Expected, Operand, Read, Reader};
use crate::dialect::slots;
use crate::ir::{Source, TypeId, Value};

impl Reader<'_> {
    pub fn verbatim_op(&mut self) -> Read {
        let scope = self.defined.len();
        self.unknown_depth += 1;
        let result = self.verbatim_pieces();
        self.unknown_depth -= 1;
        self.close_scope(scope);
        result
    }

    fn verbatim_pieces(&mut self) -> Read {
        let first = self.next;
        let mut depth = 0usize;
        // After a comma a value is an operand. Not looking ahead there keeps long lists linear.
        while self.next == first
            || depth > 0
            || self.is_punctuation(self.next - 1, b',') && matches!(self.peek(), Kind::Value(_))
            || !self.at_op_boundary()
        {
            let at = self.at();
            if self.next > first && self.span_of(self.next - 1).end < at {
                self.push_marker(&slots::RAW_SPACE, at);
            }
            match self.peek() {
                Kind::Braces(_)
                    if self.op_name(self.next + 1).is_none_or(|it| it.spellings.is_empty()) =>
                {
                    let dictionary = self.dictionary().expect("braces are one");
                    self.push_field(&slots::RAW_TERM, dictionary);
                    continue;
                }
                Kind::Braces(_) | Kind::Punctuation(b'{', _) => {
                    let region = self.region()?;
                    self.push_marker(&slots::RAW_REGION, at);
                    self.draft.regions.push((0, region));
                    continue;
                }
                Kind::Punctuation(byte, term) if byte != b'}' => {
                    match byte {
                        b'(' | b'[' => depth += 1,
                        b')' | b']' if depth == 0 => {
                            return Err(self.mismatch(Expected::Phrase("the end of the op")));
                        }
                        b')' | b']' => depth -= 1,
                        _ => {}
                    }
                    self.push_field(&slots::RAW_TERM, (term, at));
                }
                // The op may be defining this value for its regions.
                Kind::Value(term) => {
                    if !self.visible.contains_key(&term) {
                        let name = Some(self.context[term].spelling);
                        let value = Value {
                            ty: TypeId::UNDETERMINED,
                            name,
                            pack_index: None,
                            source: Source::Unknown,
                            at,
                        };
                        let value = self.body.values.alloc(value);
                        self.define(term, value);
                    }
                    let value = self.visible.get(&term).copied();
                    self.draft.operands.push(Operand { part: 0, name: term, at, value });
                    self.push_field(&slots::RAW_VALUE, (term, at));
                }
                Kind::Word(_, term) | Kind::Term(term) | Kind::Label(term) => {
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
}
