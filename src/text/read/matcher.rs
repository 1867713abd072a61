//! Reads one op by matching the templates that its name selects.

use smallvec::SmallVec;

use super::era_evidence;
use super::finish::{Head, ResultName};
use super::pieces::Kind;
use super::reader::{
    Declared, Expected, NamedArgument, Operand, Read, Reader, SUCCESSOR_PART, Stop,
};
use crate::dialect;
use crate::dialect::{Accepts, Alternative, Element, PartIndex, Repetition, Template, slots};
use crate::ir::{Block, Eras, OpId, Opcode, Role, Slot, Spelling, TermId};
use crate::support::diag::Span;

impl Reader<'_> {
    pub fn op(&mut self) -> Read<OpId> {
        let first_piece = self.next;
        self.recent_votes.clear();
        let names = self.result_names()?;
        let short = || self.is_short_name(self.next, true).then(|| dialect::meanings(""));
        let Some(name) = self.op_name(self.next).or_else(short) else {
            return Err(self.mismatch(Expected::Phrase("an op")));
        };
        let (start, mut has_kind) = (self.checkpoint(), false);
        let (opcode, spelling) = match self.peek() {
            Kind::Term(term) if !(name.spellings.is_empty() && self.has_odd_properties()) => {
                self.push_field(&slots::OP_NAME, (term, self.at()));
                self.next += 1;
                let known = name.generic();
                self.unknown_depth += usize::from(known == Opcode::Unknown);
                let matched = self.whole_op(&dialect::GENERIC.elements);
                self.unknown_depth -= usize::from(known == Opcode::Unknown);
                matched?;
                if let Some(row) = known.row().filter(|_| self.draft.regions.len() > start.regions)
                    && row.templates[0].always_implies_yield(0)
                {
                    self.imply_block(start.regions);
                }
                has_kind = known == Opcode::Unknown && !name.spellings.is_empty();
                let selected = has_kind.then(|| self.row_of_kind(name, &start)).flatten();
                (selected.unwrap_or(known), Spelling::Generic)
            }
            _ if name.spellings.is_empty() => {
                self.verbatim_op()?;
                (Opcode::Unknown, Spelling::Verbatim)
            }
            _ => 'found: {
                for &(opcode, index) in &name.spellings {
                    let template =
                        &opcode.row().expect("it is known").templates[usize::from(index)];
                    // The first element is the name.
                    let elements = &template.elements[1..];
                    let read = |reader: &mut Self| {
                        reader.next += 1;
                        reader.whole_op(elements)
                    };
                    if self.attempt(read)? {
                        self.vote(template.eras);
                        if name.is_symbol {
                            self.vote_by_dictionary(template, start.fields);
                        }
                        break 'found (opcode, Spelling::Custom(opcode, index));
                    }
                }
                return Err(Stop::Failed);
            }
        };
        if opcode == Opcode::Unknown {
            let name = &self.source[self.span_of(start.next).range()];
            self.has_foreign_op |= !name.trim_start_matches('"').starts_with("cir.");
        }
        self.finish_op(&Head { opcode, spelling, first_piece, names: &names, has_kind }, &start)
    }

    /// Where a closing `cir.yield` may be left out, `{}` is a block that has only that.
    fn imply_block(&mut self, region: usize) {
        let (blocks, span) = &mut self.draft.regions[region].1;
        if blocks.first.is_none() {
            let span = Span { start: span.end - 1, end: span.end - 1 };
            let block = self.body.blocks.alloc(Block { span, ..Block::default() });
            blocks.insert(&mut self.body.blocks, block, None);
        }
    }

    fn vote_by_dictionary(&mut self, template: &Template, first_field: usize) {
        for index in first_field..self.draft.fields.len() {
            let field = self.draft.fields[index];
            if let Some(term) = field.term.filter(|_| field.slot.role == Role::Attributes) {
                let votes = era_evidence::of_dictionary(template, self.context.meaning(term));
                votes.for_each(|eras| self.vote(eras));
            }
        }
    }

    /// `%a, %b:2 =`, or nothing.
    fn result_names(&mut self) -> Read<SmallVec<[ResultName; 2]>> {
        let mut names = SmallVec::new();
        if !matches!(self.peek(), Kind::Value(_)) {
            return Ok(names);
        }
        loop {
            let (name, at) = self.value_name()?;
            let mut pack = None;
            if self.is_punctuation(self.next, b':') {
                self.next += 1;
                let count = |it: crate::ir::AttrRef<'_>| {
                    u16::try_from(it.unsigned()?).ok().filter(|n| *n > 0)
                };
                let (term, _) =
                    self.term(Expected::Phrase("a number of results"), |it| count(it).is_some())?;
                pack = count(self.context.meaning(term));
            }
            names.push(ResultName { name, at, pack });
            if !self.is_punctuation(self.next, b',') {
                return self.expect("=").map(|()| names);
            }
            self.next += 1;
        }
    }

    fn whole_op(&mut self, elements: &'static [Element]) -> Read {
        self.elements(elements)?;
        if self.at_op_boundary() {
            Ok(())
        } else {
            Err(self.mismatch(Expected::Phrase("the end of the op")))
        }
    }

    fn elements(&mut self, elements: &'static [Element]) -> Read {
        for element in elements {
            match element {
                Element::Space | Element::SecondSpace | Element::LineBreak(_) => {}
                Element::Literal(literal) => self.literal(*literal)?,
                Element::Flag(literal, slot) => {
                    self.push_marker(slot, self.at());
                    self.literal(*literal)?;
                }
                Element::Marker(slot) => self.push_marker(slot, self.at()),
                Element::Choice(repetition, alternatives) => {
                    self.choice(*repetition, alternatives)?
                }
                Element::Property { slot, accepts, list: false } => self.property(slot, accepts)?,
                Element::Property { slot, accepts, list: true } => {
                    self.list(|it| it.property(slot, accepts))?
                }
                Element::Dictionary(slot) => match self.dictionary() {
                    Some(dictionary) => self.push_field(slot, dictionary),
                    None if slot.role == Role::Attributes => {}
                    None => return Err(self.mismatch(Expected::Phrase("a dictionary"))),
                },
                Element::Operand { part, list: false } => self.operand(*part)?,
                Element::Operand { part, list: true } => self.list(|it| it.operand(*part))?,
                Element::Types { slot, parts, list: false, .. } => self.declare(slot, parts)?,
                Element::Types { slot, parts, list: true, .. } => {
                    self.declare_list(slot, parts[0], &slots::ARG_ATTRS)?;
                }
                Element::ResultTypes(slot) => self.result_types(slot)?,
                Element::Region { part, arguments, omits_yield } => {
                    if *arguments && self.accept("(") {
                        self.push_marker(&slots::REGION_ARGUMENTS, self.at());
                        self.arguments()?;
                    }
                    let region = self.region()?;
                    self.draft.regions.push((*part, region));
                    if *omits_yield {
                        self.imply_block(self.draft.regions.len() - 1);
                    }
                }
                Element::Successor(_) => self.successor()?,
                Element::Signature => self.signature()?,
            }
        }
        Ok(())
    }

    fn choice(&mut self, repetition: Repetition, alternatives: &'static [Alternative]) -> Read {
        'again: loop {
            for alternative in alternatives {
                // Most alternatives start with a word that is not there.
                if let Some(first) = alternative.first.filter(|first| !self.is_literal(*first)) {
                    self.mismatch(Expected::Literal(first.text));
                } else if self.attempt(|reader| reader.elements(&alternative.elements))? {
                    // One that no era writes may only be an earlier place for what they all write.
                    let eras = alternative.eras.filter(|eras| *eras != Eras::NONE);
                    eras.into_iter().for_each(|eras| self.vote(eras));
                    match repetition {
                        Repetition::Any => continue 'again,
                        _ => return Ok(()),
                    }
                }
            }
            return if repetition == Repetition::Once { Err(Stop::Mismatch) } else { Ok(()) };
        }
    }

    fn property(&mut self, slot: &'static Slot, accepts: &'static Accepts) -> Read {
        let term = self.term(Expected::Value(accepts), |it| accepts.accepts(it))?;
        self.push_field(slot, term);
        Ok(())
    }

    fn operand(&mut self, part: usize) -> Read {
        let (name, at) = self.value_name()?;
        self.draft.operands.push(Operand { part, name, at, value: None });
        Ok(())
    }

    fn declare(&mut self, slot: &'static Slot, parts: &[PartIndex]) -> Read {
        self.type_term().map(|ty| self.note_type(slot, parts, ty))
    }

    fn note_type(&mut self, slot: &'static Slot, parts: &[PartIndex], (term, at): (TermId, u32)) {
        self.push_field(slot, (term, at));
        let (ty, piece) = (Some(self.type_of(term)), self.next - 1);
        self.draft.declared.extend(parts.iter().map(|&part| Declared { part, ty, piece }));
    }

    /// A type in parentheses, where a further `(` can only start a function type.
    fn enclosed_type(&mut self) -> Read<(TermId, u32)> {
        let (Kind::Punctuation(b'(', open), first) = (self.peek(), self.next) else {
            return self.type_term();
        };
        let arrow = self.after_parentheses(first).filter(|it| self.is_punctuation(*it, b'-'));
        let end = arrow.and_then(|arrow| match self.kind_at(arrow + 1) {
            Kind::Punctuation(b'(', _) => self.after_parentheses(arrow + 1),
            Kind::Term(_) | Kind::Word(..) => Some(arrow + 2),
            _ => None,
        });
        // A first reading only notes the place, so that the next can have a term for it.
        let terms = self.shared.function_types.as_ref();
        let term = terms.map_or(Some(open), |terms| terms.get(&self.at()).copied());
        let (Some(end), Some(term)) = (end, term) else { return self.type_term() };
        self.next = end;
        self.function_types.push(self.span_from(first));
        Ok((term, self.pieces[first].at))
    }

    /// Types, each perhaps with a dictionary when they stand in parentheses.
    fn declare_list(&mut self, slot: &'static Slot, part: PartIndex, attrs: &'static Slot) -> Read {
        self.draft.declared.push(Declared { part, ty: None, piece: self.next - 1 });
        let in_parentheses = self.is_punctuation(self.next - 1, b'(');
        self.list(|reader| {
            if !in_parentheses {
                return reader.declare(slot, &[part]);
            }
            let ty = reader.enclosed_type()?;
            reader.note_type(slot, &[part], ty);
            reader.optional_dictionary(attrs);
            Ok(())
        })
    }

    fn optional_dictionary(&mut self, slot: &'static Slot) {
        if let Some(dictionary) = self.dictionary() {
            self.push_field(slot, dictionary);
        }
    }

    fn result_types(&mut self, slot: &'static Slot) -> Read {
        let part = PartIndex::Result(0);
        if !self.accept("(") {
            return self.declare(slot, &[part]);
        }
        self.push_marker(&slots::PARENTHESES, self.at());
        self.declare_list(slot, part, &slots::RESULT_ATTRS)?;
        self.expect(")")
    }

    /// `^block` or `^block(%a, %b : T, U)`
    fn successor(&mut self) -> Read {
        let (label, at) = self.label()?;
        let before = self.draft.operands.len();
        if self.is_punctuation(self.next, b'(')
            && matches!(self.kind_at(self.next + 1), Kind::Value(_))
        {
            self.next += 1;
            self.list(|reader| reader.operand(SUCCESSOR_PART))?;
            self.expect(":")?;
            for index in before..self.draft.operands.len() {
                if index > before {
                    self.expect(",")?;
                }
                self.declare(&slots::SUCCESSOR_TYPE, &[PartIndex::Operand(SUCCESSOR_PART)])?;
            }
            self.expect(")")?;
        }
        self.draft.successors.push((label, at, (self.draft.operands.len() - before) as u32));
        Ok(())
    }

    /// `%a: T loc(...), %b: U)`, for the block that comes next.
    pub fn arguments(&mut self) -> Read {
        self.list(|reader| {
            let (name, at) = reader.value_name()?;
            reader.expect(":")?;
            let (ty, _) = reader.enclosed_type()?;
            let location = reader.location();
            reader.draft.arguments.push(NamedArgument { name, at, ty, location });
            Ok(())
        })?;
        self.expect(")")
    }

    /// `(%a: T {attrs} loc(...), ...) -> (R {attrs})`. A declaration may leave out the names.
    fn signature(&mut self) -> Read {
        self.expect("(")?;
        let named = matches!(self.peek(), Kind::Value(_));
        let mut variadic = false;
        self.list(|reader| {
            if variadic {
                return Err(Stop::Mismatch);
            }
            variadic = reader.accept("...");
            if variadic {
                reader.push_marker(&slots::ELLIPSIS, reader.at());
                return Ok(());
            }
            reader.parameter(named)
        })?;
        self.expect(")")?;
        if !self.accept("->") {
            return Ok(());
        }
        self.push_marker(&slots::ARROW, self.at());
        let in_parentheses = self.accept("(");
        if in_parentheses {
            self.push_marker(&slots::PARENTHESES, self.at());
            if self.accept(")") {
                return Ok(());
            }
        }
        let result = self.type_term()?;
        self.push_field(&slots::RETURN_TYPE, result);
        if in_parentheses {
            self.optional_dictionary(&slots::RESULT_ATTRS);
            self.expect(")")?;
        }
        Ok(())
    }

    fn parameter(&mut self, named: bool) -> Read {
        let name = named.then(|| self.value_name()).transpose()?;
        if let Some(name) = name {
            self.push_field(&slots::PARAM_NAME, name);
            self.expect(":")?;
        }
        let ty = self.enclosed_type()?;
        self.push_field(&slots::PARAM_TYPE, ty);
        self.optional_dictionary(&slots::ARG_ATTRS);
        let location = self.location();
        if !location.is_empty() {
            self.push_marker(&slots::PARAM_LOCATION, location.start);
            self.push_marker(&slots::PARAM_LOCATION, location.end);
        }
        let argument = name.map(|(name, at)| NamedArgument { name, at, ty: ty.0, location });
        self.draft.arguments.extend(argument);
        Ok(())
    }
}
