//! Writes an op as it was spelt, by running its template over its fields.

use smallvec::SmallVec;

use super::writer::Writer;
use crate::dialect;
use crate::dialect::{Element, Part, Repetition, slots};
use crate::ir::{BlockRef, Field, OpRef, Role, Slot, Spelling};
use crate::support::diag::Span;

/// What is left to print of one op.
struct Rest<'m> {
    op: OpRef<'m>,
    fields: &'m [Field],
    /// For each part, the indices of its operands or regions.
    operands: SmallVec<[std::ops::Range<usize>; 4]>,
    regions: SmallVec<[std::ops::Range<usize>; 4]>,
    successor: usize,
    /// The index among the op's uses of the next successor's first argument.
    successor_argument: usize,
    /// A space is due if anything more is written.
    space: bool,
    /// A signature has named the arguments of the region that follows.
    arguments_shown: bool,
}

impl<'m> Rest<'m> {
    fn take(&mut self, slot: &Slot) -> Option<&'m Field> {
        let (first, rest) = self.fields.split_first().filter(|(it, _)| it.slot.is(slot))?;
        self.fields = rest;
        Some(first)
    }
}

impl<'m> Writer<'m> {
    pub fn op_as_written(&mut self, op: OpRef<'m>) {
        let (shape, own) = match op.data.spelling {
            Spelling::Custom(row, _) => (row.shape(), op.operands().len()),
            _ => (&*dialect::UNKNOWN, op.data.uses().len()),
        };
        let ranges = |parts: &[Part], total| {
            (0..parts.len()).map(|it| Part::range(parts, it, total)).collect()
        };
        let mut rest = Rest {
            op,
            fields: op.fields(),
            operands: ranges(&shape.operands, own),
            regions: ranges(&shape.regions, op.data.regions().len()),
            successor: 0,
            successor_argument: own,
            space: false,
            arguments_shown: false,
        };
        match op.data.spelling {
            Spelling::Custom(row, index) => {
                let row = row.row().expect("it is known");
                self.elements(&row.templates[usize::from(index)].elements, &mut rest)
            }
            Spelling::Generic => {
                self.term_of(&slots::OP_NAME, &mut rest);
                self.elements(&dialect::GENERIC.elements, &mut rest);
            }
            _ => self.verbatim(&mut rest),
        }
    }

    fn space_before(&mut self, text: &str, rest: &mut Rest<'_>) {
        if std::mem::take(&mut rest.space) && !matches!(text, "," | ")") {
            self.text.push(' ');
        }
    }

    fn token(&mut self, text: &str, rest: &mut Rest<'_>) {
        self.space_before(text, rest);
        self.push(text);
    }

    /// Whether the next comment may lie in a term that stands at `at`, and first stood at `first`.
    fn has_comment_within(&self, at: u32, first: Span) -> bool {
        let is_within =
            |next: &Span| next.start.checked_sub(at).is_some_and(|it| it < first.end - first.start);
        self.comments.first().is_some_and(is_within)
    }

    /// Writes the next field if it is in `slot`.
    fn term_of(&mut self, slot: &Slot, rest: &mut Rest<'_>) -> bool {
        let Some(field @ &Field { term: Some(term), .. }) = rest.take(slot) else { return false };
        let (shared, text) = (self.shared, self.shared.term(term));
        match (slot.role, shared.generic.then(|| shared.context.meaning(term).ty()).flatten()) {
            // MLIR compares types that it does not know by their text.
            (Role::OperandType | Role::ResultType, Some(ty)) => {
                self.token(shared.type_text(ty), rest)
            }
            _ if !self.has_comment_within(field.at, shared.context[term].span) => {
                self.token(text, rest)
            }
            _ => {
                self.space_before(text, rest);
                self.in_place_of(rest.op.field_span(field), text);
            }
        }
        true
    }

    /// Writes the next fields while they are in `slot`, each perhaps with a dictionary.
    fn terms_of(&mut self, slot: &Slot, attrs: &Slot, rest: &mut Rest<'_>) {
        while self.term_of(slot, rest) {
            self.spaced_term_of(attrs, rest);
            if rest.fields.first().is_some_and(|next| next.slot.is(slot)) {
                self.push(", ");
            }
        }
    }

    fn spaced_term_of(&mut self, slot: &Slot, rest: &mut Rest<'_>) {
        rest.space = true;
        self.term_of(slot, rest);
        rest.space = false;
    }

    fn operands(&mut self, indices: std::ops::Range<usize>, rest: &mut Rest<'_>) {
        if !indices.is_empty() {
            self.token("", rest);
            let op = rest.op;
            let uses = &op.data.uses().of(&op.body.uses)[indices];
            self.commas(uses, |out, used| out.operand(op, used));
        }
    }

    fn elements(&mut self, elements: &[Element], rest: &mut Rest<'m>) {
        for element in elements {
            match element {
                Element::Space | Element::SecondSpace => rest.space = true,
                Element::LineBreak(indent) => {
                    self.new_line();
                    self.text.extend(std::iter::repeat_n(' ', *indent));
                    rest.space = false;
                }
                Element::Literal(literal) => self.token(literal.text, rest),
                Element::Flag(literal, slot) => {
                    rest.take(slot);
                    self.token(literal.text, rest);
                }
                Element::Marker(slot) => _ = rest.take(slot),
                Element::Choice(repetition, alternatives) => {
                    while let Some(next) = rest.fields.first()
                        && let Some(taken) =
                            alternatives.iter().find(|it| next.slot.is(it.first_slot))
                    {
                        self.elements(&taken.elements, rest);
                        if *repetition != Repetition::Any {
                            break;
                        }
                    }
                }
                Element::Property { slot, list: false, .. }
                | Element::Types { slot, list: false, .. }
                | Element::Dictionary(slot) => _ = self.term_of(slot, rest),
                Element::Property { slot, list: true, .. }
                | Element::Types { slot, list: true, .. } => {
                    self.terms_of(slot, &slots::ARG_ATTRS, rest);
                }
                Element::Operand { part, list } => {
                    let left = &mut rest.operands[*part];
                    let taken =
                        left.start..if *list { left.end } else { left.end.min(left.start + 1) };
                    left.start = taken.end;
                    self.operands(taken, rest);
                }
                Element::ResultTypes(slot) => self.result_types(slot, rest),
                Element::Region { part, omits_yield, .. } => {
                    self.next_region(*part, *omits_yield, rest)
                }
                Element::Successor(_) => self.successor(rest),
                Element::Signature => self.signature(rest),
            }
        }
    }

    fn result_types(&mut self, slot: &Slot, rest: &mut Rest<'_>) {
        let in_parentheses = rest.take(&slots::PARENTHESES).is_some();
        self.token(if in_parentheses { "(" } else { "" }, rest);
        self.terms_of(slot, &slots::RESULT_ATTRS, rest);
        self.push(if in_parentheses { ")" } else { "" });
    }

    fn next_region(&mut self, part: usize, omits_yield: bool, rest: &mut Rest<'m>) {
        let index = rest.regions[part].next().expect("the parser read this region");
        let region = rest.op.region_at(index);
        self.token("", rest);
        if rest.take(&slots::REGION_ARGUMENTS).is_some() {
            self.arguments(region.entry());
            self.push(" ");
            rest.arguments_shown = true;
        }
        let last = || region.entry()?.ops().next_back();
        let is_implied =
            omits_yield && last().is_some_and(|it| it.data.spelling == Spelling::Implied);
        self.open_region(
            region,
            std::mem::take(&mut rest.arguments_shown),
            is_implied.then_some(true),
        );
        self.close_region(region);
    }

    fn successor(&mut self, rest: &mut Rest<'_>) {
        let op = rest.op;
        let successor = op.data.successors().of(&op.body.successors)[rest.successor];
        rest.successor += 1;
        self.token("", rest);
        self.label(BlockRef::new(op.context, op.body, successor.block));
        if successor.args > 0 && op.data.spelling != Spelling::Generic {
            let first = rest.successor_argument;
            rest.successor_argument += successor.args as usize;
            self.push("(");
            self.operands(first..rest.successor_argument, rest);
            self.push(" : ");
            self.commas(0..successor.args, |out, _| _ = out.term_of(&slots::SUCCESSOR_TYPE, rest));
            self.push(")");
        }
    }

    fn signature(&mut self, rest: &mut Rest<'_>) {
        self.token("(", rest);
        loop {
            if self.term_of(&slots::PARAM_NAME, rest) {
                self.push(": ");
                rest.arguments_shown = true;
            }
            if rest.take(&slots::ELLIPSIS).is_some() {
                self.push("...");
            } else if self.term_of(&slots::PARAM_TYPE, rest) {
                self.spaced_term_of(&slots::ARG_ATTRS, rest);
                self.inner_location(rest);
            }
            let parameter_slots = [&slots::PARAM_NAME, &slots::PARAM_TYPE, &slots::ELLIPSIS];
            if !rest
                .fields
                .first()
                .is_some_and(|next| parameter_slots.iter().any(|it| next.slot.is(it)))
            {
                break;
            }
            self.push(", ");
        }
        self.push(")");
        if rest.take(&slots::ARROW).is_some() {
            self.push(" -> ");
            self.result_types(&slots::RETURN_TYPE, rest);
        }
    }

    fn inner_location(&mut self, rest: &mut Rest<'_>) -> bool {
        let Some(start) = rest.take(&slots::PARAM_LOCATION) else { return false };
        let end = rest.take(&slots::PARAM_LOCATION).expect("they come in pairs");
        self.argument_location(Span { start: start.at, end: end.at });
        true
    }

    fn verbatim(&mut self, rest: &mut Rest<'m>) {
        while !rest.fields.is_empty() {
            if rest.take(&slots::RAW_SPACE).is_some() {
                rest.space = true;
            } else if rest.take(&slots::RAW_REGION).is_some() {
                self.next_region(0, false, rest);
            } else if rest.take(&slots::RAW_VALUE).is_some() {
                let index = rest.operands[0].next().expect("each is an operand");
                self.token("", rest);
                self.operand(rest.op, &rest.op.own_uses()[index]);
            } else if let Some(start) = rest.take(&slots::RAW_TEXT) {
                let end = rest.take(&slots::RAW_TEXT).expect("they come in pairs");
                self.token(rest.op.context.text(Span { start: start.at, end: end.at }), rest);
            } else if rest.take(&slots::MISTAKE).is_some() || self.term_of(&slots::RAW_SYMBOL, rest)
            {
                continue;
            } else if self.inner_location(rest) {
                rest.space = false;
            } else if let Some(term) = rest.fields[0].term
                && self.shared.context.spelling(term).starts_with('^')
            {
                rest.take(&slots::RAW_TERM);
                self.successor(rest);
            } else {
                self.term_of(&slots::RAW_TERM, rest);
            }
        }
    }
}
