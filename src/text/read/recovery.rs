//! Reads on after a mistake inside a function. The op that has it becomes a *spoilt* op: an unknown
//! one that keeps its text and its regions, and whose results have the undetermined type.

use super::finish::{Head, ResultName};
use super::pieces::Kind;
use super::reader::{Checkpoint, Expected, Read, Reader, Stop};
use crate::dialect::{self, Arity, Meanings, Shape, slots};
use crate::ir::{Blocks, OpId, Opcode, Spelling, TypeId};
use crate::support::diag::{Code, Diagnostic, Span};

/// How many pieces the names of a sound op's results are taken to span at most.
const LONGEST_RESULTS: usize = 16;

/// An op that is being kept as text.
struct Spoilt {
    /// Its first piece after the names of its results.
    start: usize,
    name: Option<&'static Meanings>,
    /// The regions that have been read already, last first.
    regions: Vec<(Blocks, Span)>,
    /// It does not end before this piece.
    least_end: usize,
    /// What went wrong was that a `{` is missing.
    lacks_brace: bool,
    /// A region is not what should come next.
    is_complete: bool,
    /// It is a function or global, so the values before its region are parameters.
    is_item: bool,
    open_braces: usize,
    open_brackets: usize,
}

impl Spoilt {
    fn may_have_region(&self) -> bool {
        self.name.is_some_and(|it| it.spellings.is_empty() || any_shape(it, has_regions))
    }
}

fn any_shape(name: &Meanings, test: impl Fn(&Shape) -> bool) -> bool {
    name.spellings.iter().any(|(opcode, _)| test(opcode.shape()))
}

fn has_regions(shape: &Shape) -> bool {
    !shape.regions.is_empty()
}

impl Reader<'_> {
    /// Makes an op of the pieces from `start` on, which `stop` has kept from being one.
    #[cold]
    pub fn recover_op(&mut self, start: &Checkpoint, stop: Stop) -> Read<OpId> {
        if self.diagnostics.last().is_some_and(|it| it.code == Code::TooDeep) {
            return Err(Stop::Reported);
        }
        let (failed, is_new) = (self.failed_piece(), !matches!(stop, Stop::Reported));
        let is_complete = is_new && self.wants("the end of the op");
        let is_next_at_fault = is_complete && self.starts_faulty_op(failed);
        let mut regions: Vec<_> =
            self.draft.regions.drain(start.regions..).map(|it| it.1).collect();
        regions.reverse();
        let is_news = is_new && !is_next_at_fault && !self.follows_from_earlier(start.next, failed);
        let error = is_news.then(|| self.syntax_error(start.next));
        let lacks_brace = matches!(self.expectations().last(), Some(Expected::Literal("{")));
        self.ran_out |= is_new && self.kind_at(failed) == Kind::End;
        self.truncate_draft(start);
        self.next = start.next;
        self.forget_expectations();

        if is_next_at_fault && regions.is_empty() {
            self.recovery.known_end = Some(failed);
            let op = self.op();
            self.recovery.known_end = None;
            return op.or_else(|_| self.recover_op(start, Stop::Reported));
        }
        // Several results stay text, and their names are excused.
        let result = match self.peek() {
            Kind::Value(name) if self.is_punctuation(self.next + 1, b'=') => {
                Some(ResultName { name, at: self.at(), pack: None })
            }
            _ => None,
        };
        self.next += if result.is_some() { 2 } else { 0 };
        let name = self.op_name(self.next);
        // An unknown op has no end of its own, so what it has passed is not searched again.
        let is_unknown = name.is_some_and(|it| it.spellings.is_empty());
        let passed = if is_unknown && is_new { failed.saturating_sub(2) } else { 0 };
        let mut spoilt = Spoilt {
            start: self.next,
            name,
            regions,
            least_end: passed.max(start.next + 1),
            lacks_brace,
            is_complete,
            is_item: self.open_regions.is_empty(),
            open_braces: 0,
            open_brackets: 0,
        };
        self.unknown_depth += usize::from(is_unknown);
        let kept = self.keep_pieces(&mut spoilt, is_next_at_fault.then_some(failed));
        self.unknown_depth -= usize::from(is_unknown);
        kept?;
        if let Some(error) = error {
            let is_unfinished = self.next < failed && self.kind_at(failed) != Kind::End;
            let error = if is_unfinished { self.unfinished_op() } else { error };
            self.report_in_op(error, spoilt.start);
        }
        self.finish_spoilt(start, result.as_slice())
    }

    /// Keeps what is left of a block's header, from `start` on, as the block's first op.
    #[cold]
    pub fn recover_header(&mut self, start: &Checkpoint) -> Read<Option<OpId>> {
        let error = self.syntax_error(start.next);
        self.diagnostics
            .push(error.note("a block starts with `^name:` or `^name(%value: !type):`"));
        self.truncate_draft(start);
        self.next = start.next;
        let mut spoilt = Spoilt {
            start: self.next,
            name: None,
            regions: Vec::new(),
            least_end: self.next,
            lacks_brace: false,
            is_complete: false,
            is_item: false,
            open_braces: 0,
            open_brackets: 0,
        };
        self.keep_pieces(&mut spoilt, None)?;
        (self.next > start.next).then(|| self.finish_spoilt(start, &[])).transpose()
    }

    fn finish_spoilt(&mut self, start: &Checkpoint, names: &[ResultName]) -> Read<OpId> {
        self.push_marker(&slots::MISTAKE, self.at());
        let (opcode, spelling) = (Opcode::Unknown, Spelling::Verbatim);
        let head = Head { opcode, spelling, first_piece: start.next, names, has_kind: false };
        let id = self.finish_op(&head, start)?;
        self.body.ops[id].reported = true;
        self.recovery.has_mistake = true;
        self.forget_expectations();
        Ok(id)
    }

    /// Closes the regions that are open where the input ends or the next item starts.
    #[cold]
    pub fn cut_off(&mut self) {
        self.ran_out |= self.peek() == Kind::End;
        let is_first = self.recovery.cut_off_at.replace(self.next).is_none();
        if is_first && !self.recovery.doubts_braces && !self.recovery.has_met_end {
            self.diagnostics.push(self.unclosed_region());
        }
        (self.recovery.has_mistake, self.body.is_misshapen) = (true, true);
    }

    /// Whether the op at `first` fails at `failed` only for a mistake that has been reported.
    fn follows_from_earlier(&mut self, first: usize, failed: usize) -> bool {
        // An op was written inside another's brackets.
        let closes = b"),]".iter().any(|it| self.is_punctuation(failed, *it));
        self.recovery.has_met_end |= self.kind_at(failed) == Kind::End;
        self.recovery.cut_off_at == Some(failed)
            || closes && self.recovery.open_brackets_at == Some(first)
    }

    /// Whether a piece that follows a complete op is more likely the start of the next.
    fn starts_faulty_op(&self, index: usize) -> bool {
        let is_assigned = self.is_punctuation(index + 1, b'=');
        match self.kind_at(index) {
            _ if self.open_regions.is_empty() => false,
            Kind::Value(_) => is_assigned || !self.wants("a value"),
            Kind::Stray(_) => self.text_of(index) == "%" && !self.wants("a value"),
            Kind::Label(_) => !self.wants("a block"),
            Kind::Word(..) if self.unknown_depth == 0 => is_assigned || self.is_bare_name(index),
            _ => false,
        }
    }

    /// Whether a word is an op's name without its `cir.`, or is only that.
    fn is_bare_name(&self, index: usize) -> bool {
        let text = self.text_of(index);
        text == "cir" || !dialect::meanings(&format!("cir.{text}")).spellings.is_empty()
    }

    fn keep_pieces(&mut self, op: &mut Spoilt, end: Option<usize>) -> Read {
        let (mut has_region, mut has_symbol) = (false, false);
        let has_read_body = !op.regions.is_empty();
        loop {
            if op.regions.is_empty() && (end == Some(self.next) || self.ends_spoilt_op(op)) {
                if has_region && op.is_item || !self.starts_region_without_brace(op) {
                    break;
                }
                op.lacks_brace = false;
                let end = self.span_of(self.next - 1).end;
                self.keep_region(op, Span { start: end, end })?;
                has_region = true;
                continue;
            }
            let (span, kind) = (self.span_of(self.next), self.peek());
            if self.next > op.start && self.span_of(self.next - 1).end < span.start {
                self.push_marker(&slots::RAW_SPACE, span.start);
            }
            if let Some(region) = op.regions.pop_if(|it| it.1.start == span.start) {
                self.next = self.pieces.partition_point(|it| it.at < region.1.end);
                self.push_marker(&slots::RAW_REGION, span.start);
                self.draft.regions.push((0, region));
                has_region = true;
                continue;
            }
            if op.regions.is_empty() && self.starts_spoilt_region(op) {
                self.next += 1;
                self.keep_region(op, span)?;
                has_region = true;
                continue;
            }
            match kind {
                Kind::Punctuation(byte, term) => {
                    match byte {
                        b'{' => op.open_braces += 1,
                        b'}' => op.open_braces = op.open_braces.saturating_sub(1),
                        b'(' | b'[' => op.open_brackets += 1,
                        b')' | b']' => op.open_brackets = op.open_brackets.saturating_sub(1),
                        _ => {}
                    }
                    self.push_field(&slots::RAW_TERM, (term, span.start));
                }
                Kind::Term(term) if op.is_item && !has_symbol && self.is_symbol(kind) => {
                    has_symbol = true;
                    self.push_field(&slots::RAW_SYMBOL, (term, span.start));
                }
                Kind::Word(_, term) | Kind::Term(term) => {
                    self.recovery.excused.insert(self.context.spelling(term));
                    self.push_field(&slots::RAW_TERM, (term, span.start));
                }
                Kind::Value(name) => {
                    self.recovery.excused.insert(&self.context.spelling(name)[1..]);
                    if op.is_item && !has_read_body && !self.visible.has(name) {
                        let value = self.unexplained_value(name, span.start);
                        self.body.values[value].ty = self.type_after(self.next);
                        self.define(name, value);
                    }
                    self.keep_text(span);
                }
                // It runs to the end of its line, and so may have taken a brace with it.
                Kind::Stray(_) => {
                    let text = &self.source[span.range()];
                    let code = text.split("//").next().unwrap_or(text).trim_end();
                    let before = code.strip_suffix('{').filter(|_| op.may_have_region());
                    if let Some(before) = before.filter(|_| op.regions.is_empty()) {
                        let brace = span.start + before.len() as u32;
                        self.keep_text(Span { end: brace, ..span });
                        self.next += 1;
                        self.keep_region(op, Span { start: brace, end: brace + 1 })?;
                        has_region = true;
                        continue;
                    }
                    self.recovery.doubts_braces |= text.contains('}');
                    self.keep_text(span);
                }
                _ => {
                    op.open_braces += usize::from(matches!(kind, Kind::Braces(_)));
                    self.keep_text(span);
                }
            }
            self.next += 1;
        }
        self.recovery.open_brackets_at = (op.open_brackets > 0).then_some(self.next);
        Ok(())
    }

    fn keep_text(&mut self, span: Span) {
        self.push_marker(&slots::RAW_TEXT, span.start);
        self.push_marker(&slots::RAW_TEXT, span.end);
    }

    fn keep_region(&mut self, op: &Spoilt, brace: Span) -> Read {
        // It may well be the `else {` of a region that was never closed.
        self.recovery.doubts_braces |= !op.is_item && (op.is_complete || !op.may_have_region());
        self.forget_expectations();
        let region = self.region_after(brace)?;
        self.push_marker(&slots::RAW_REGION, brace.start);
        self.draft.regions.push((0, region));
        Ok(())
    }

    fn is_symbol(&self, kind: Kind) -> bool {
        matches!(kind, Kind::Term(term) if self.context.meaning(term).symbol().is_some())
    }

    /// The type that stands at this piece.
    pub fn type_at(&self, index: usize) -> Option<TypeId> {
        let Kind::Term(term) = self.kind_at(index) else { return None };
        self.context.meaning(term).ty()
    }

    /// The `T` of `%name: T`.
    fn type_after(&self, name: usize) -> TypeId {
        let ty = self.type_at(name + 2).filter(|_| self.is_punctuation(name + 1, b':'));
        ty.unwrap_or(TypeId::UNDETERMINED)
    }

    fn starts_spoilt_region(&self, op: &Spoilt) -> bool {
        if !self.is_punctuation(self.next, b'{') {
            return false;
        }
        let first = self.next + 1;
        let starts_code = matches!(self.kind_at(first), Kind::Label(_) | Kind::Value(_))
            || self.op_name(first).is_some() && !self.is_punctuation(first + 1, b'=');
        let starts_entry = matches!(self.peek(), Kind::Braces(_))
            || b"=:,".iter().any(|it| self.is_punctuation(first + 1, *it));
        starts_code || !starts_entry && (op.may_have_region() || self.is_bare_name(first))
    }

    /// Whether code comes next that belongs to the op, since a `}` that nothing has opened ends it.
    fn starts_region_without_brace(&mut self, op: &Spoilt) -> bool {
        if op.is_item {
            let is_function = op.name.is_some_and(|it| it.generic() == Opcode::Func);
            return is_function && self.starts_code(self.next);
        }
        if !op.lacks_brace || self.next < self.recovery.balanced_until {
            return false;
        }
        let (mut index, mut depth) = (self.next, self.open_regions.len());
        while depth > 0 && !self.starts_item(index) {
            depth += usize::from(self.is_punctuation(index, b'{'));
            depth -= usize::from(self.is_punctuation(index, b'}'));
            index += 1;
        }
        index += usize::from(matches!(self.kind_at(index), Kind::Location(_)));
        let goes_on = matches!(self.kind_at(index), Kind::Word(..))
            && self.op_name(index).is_none()
            && !self.is_short_name(index, false);
        let has_surplus = depth == 0 && (goes_on || self.starts_code(index));
        self.recovery.balanced_until = if has_surplus { 0 } else { index };
        has_surplus
    }

    fn starts_item(&self, index: usize) -> bool {
        self.kind_at(index).ends_item() || self.op_name(index).is_some_and(|it| it.is_symbol)
    }

    /// Whether what starts at this piece can stand only inside a function.
    pub fn starts_code(&self, index: usize) -> bool {
        match self.kind_at(index) {
            Kind::Label(_) | Kind::Value(_) => true,
            _ => self.is_known_name(index) && !self.starts_item(index),
        }
    }

    fn ends_spoilt_op(&self, op: &Spoilt) -> bool {
        let (index, kind) = (self.next, self.peek());
        if kind.ends_item() {
            return true;
        }
        match kind {
            _ if index < op.least_end => false,
            Kind::Location(_) => self.starts_next_op(op, index + 1),
            _ => self.starts_next_op(op, index),
        }
    }

    /// Unlike [`Reader::at_op_boundary`], this holds where the op before is cut short.
    fn starts_next_op(&self, op: &Spoilt, index: usize) -> bool {
        let follows = |all: &[u8]| all.iter().any(|it| self.is_punctuation(index - 1, *it));
        let is_assigned = self.is_punctuation(index + 1, b'=');
        match self.kind_at(index) {
            Kind::Punctuation(b'}', _) => op.open_braces == 0,
            Kind::FileMetadata(_) => true,
            // It is the last of this op's own results.
            Kind::Value(_)
                if op.name.is_none() && follows(b",") && self.starts_own_results(op, index) =>
            {
                false
            }
            Kind::Value(_) if is_assigned => {
                matches!(self.kind_at(index + 2), Kind::Word(..))
                    || self.op_name(index + 2).is_some()
                    || !follows(b"(,") && !matches!(self.kind_at(index - 1), Kind::Word(..))
            }
            Kind::Value(name) => {
                !self.visible.has(name)
                    && (index..index + LONGEST_RESULTS).any(|it| self.is_punctuation(it, b'='))
                    && self.starts_results(index)
            }
            Kind::Label(_) => self.starts_block(index),
            Kind::Term(_) if op.is_item && is_assigned => self.alias_name(index).is_some(),
            _ if self.starts_item(index) => true,
            _ if index == op.start => false,
            _ if self.is_known_name(index) => {
                // The `=` is missing.
                let is_named = index == op.start + 1
                    && matches!(self.kind_at(op.start), Kind::Value(_))
                    && self.op_name(index).is_some_and(|name| {
                        any_shape(name, |it| it.results.iter().any(|it| it.arity == Arity::One))
                    });
                !is_named && !follows(b"=")
            }
            _ if self.op_name(index).is_some() => !follows(b",:=([<-{"),
            Kind::Word(..) if op.is_item => self.text_of(index) == "module",
            Kind::Word(..) => self.type_at(index - 1).is_some() && self.is_bare_name(index),
            _ => false,
        }
    }

    fn starts_own_results(&self, op: &Spoilt, index: usize) -> bool {
        let is_in_list =
            |it| matches!(self.kind_at(it), Kind::Value(_) | Kind::Punctuation(b',', _));
        index < op.start + LONGEST_RESULTS && (op.start..index).all(is_in_list)
    }

    /// For an op whose template has gone on into the next op.
    fn unfinished_op(&self) -> Diagnostic {
        Diagnostic::new(Code::Syntax, self.span_of(self.next - 1), "this op is not finished")
            .here("something is missing after this")
    }
}
