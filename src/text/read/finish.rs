//! Turns a matched draft into an op: binds its operands and gives its results their types.

use smallvec::SmallVec;

use super::older_generic::LATER_REGIONS;
use super::reader::{Checkpoint, Forward, Read, Reader, Stop};
use crate::dialect::advice::{convert, with_swap};
use crate::dialect::{Arity, Part, PartIndex, Shape, Traits, key};
use crate::ir::{
    AnyKey, Attr, Blocks, Editor, Field, Op, OpId, OpRef, Opcode, Property, Role, Run, Source,
    Spelling, Successor, TermId, Type, TypeId, Use, Value, ValueId,
};
use crate::support::diag::{Code, Diagnostic, Span};

/// What is known of an op apart from its draft.
pub struct Head<'h> {
    pub opcode: Opcode,
    pub spelling: Spelling,
    pub first_piece: usize,
    pub names: &'h [ResultName],
    /// Its `kind` has selected its row, and is no property.
    pub has_kind: bool,
}

#[derive(Clone, Copy)]
pub struct ResultName {
    pub name: TermId,
    pub at: u32,
    /// The `2` of `%x:2`.
    pub pack: Option<u16>,
}

/// How the generic form shares out operands, which no op needs once it has been read.
static SEGMENTS: &[AnyKey] = &[key::OPERAND_SEGMENTS.any(), key::CASE_SEGMENTS.any()];

impl Reader<'_> {
    pub fn finish_op(&mut self, head: &Head<'_>, start: &Checkpoint) -> Read<OpId> {
        let span = self.span_from(head.first_piece);
        let location = self.location();
        let id = self.body.ops.next_id();
        let errors = self.diagnostics.len();

        let types = self.result_types_of(head, start, span)?;
        let uses = self.bind_operands(id, start, span);
        if self.diagnostics.len() == errors + 2 {
            self.report_swap(uses, start);
        }
        let results = self.define_results(id, head, &types, span);
        let successors = self.bind_successors(start);
        let regions = self.place_regions(head, start);
        let regions = self.body.add_regions(id, regions);
        let fields = Run::append(&mut self.body.fields, self.draft.fields.drain(start.fields..));
        self.truncate_draft(start);

        let spelling = head.spelling;
        let opcode = match spelling {
            Spelling::Generic => self.retired_namesake(head.opcode, regions.len(), fields),
            _ => None,
        };
        let opcode = opcode.unwrap_or(head.opcode);
        let numbers = self.numbers.count;
        let (mut properties, is_sound) = self.read_properties(opcode.row(), fields, head.has_kind);
        if opcode == Opcode::Func && spelling != Spelling::Generic {
            let signature = self.read_signature(fields);
            if self.open_regions.is_empty() {
                self.body.signature = Some(signature);
            } else {
                let bits = self.context.types.add(Type::Function(signature)).index() as u64;
                self.body.properties.push(Property { key: key::FUNCTION_TYPE.any(), bits });
                properties = Run::new(properties.range().start..self.body.properties.len());
            }
        }
        let reported = !is_sound || self.diagnostics.len() > errors;
        let mut op = Op { spelling, reported, in_place: true, ..Op::new(opcode, span, location) };
        op.set_uses(uses).set_results(results).set_properties(properties);
        op.set_regions(regions).set_successors(successors).set_fields(fields);
        self.body.ops.alloc(op);
        let Some(row) = opcode.row() else { return Ok(id) };
        if spelling == Spelling::Generic && !successors.is_empty() {
            self.share_out_arguments(id, self.numbers.count > numbers);
        }
        if self.has_verbatim_op && self.forward.is_empty() && spelling != Spelling::Generic {
            self.infer_unwritten_types(id);
        }
        if !regions.is_empty() && opcode != Opcode::Func {
            self.imply_yields(id);
        }
        let has_segments =
            || properties.of(&self.body.properties).iter().any(|it| SEGMENTS.contains(&it.key));
        if row.def.respelling.read.is_some() || spelling == Spelling::Generic && has_segments() {
            self.to_respell.push(id);
        }
        Ok(id)
    }

    /// The retired row of the same name, if a generic op has regions or properties that only it takes.
    fn retired_namesake(&self, own: Opcode, regions: usize, fields: Run<Field>) -> Option<Opcode> {
        let row = own.row()?;
        let retired = row.retired.filter(|it| *it != own)?;
        let is_retired = |name: &str| {
            row.key_named(name).is_none()
                && retired.row().is_some_and(|it| it.key_named(name).is_some())
        };
        let mut terms = fields.of(&self.body.fields).iter().filter_map(|field| field.term);
        let has_retired = terms.any(|term| match self.context.meaning(term).get() {
            Attr::Dict(entries) => entries.iter().any(|(name, _)| is_retired(&self.context[*name])),
            _ => false,
        });
        (has_retired || !Part::accepts(&row.shape.regions, regions)).then_some(retired)
    }

    /// A region of one block may leave out a closing `cir.yield` that gives nothing.
    fn imply_yields(&mut self, id: OpId) {
        let op = OpRef::new(self.context, &self.body, id);
        let gives = |part: &Part| part.arity == Arity::Many && op.results().len() > 0;
        let is_open = |last: OpRef<'_>| last.is_known() && !last.has_trait(Traits::TERMINATOR);
        let open = op
            .regions()
            .filter(|it| it.blocks().len() == 1 && !op.shape().results.iter().any(gives));
        let open = open.filter_map(|region| {
            let block = region.entry().filter(|it| it.ops().next_back().is_none_or(is_open))?;
            Some((block.id, Span { start: region.data.span.end - 1, ..region.data.span }))
        });
        for (block, brace) in open.collect::<SmallVec<[_; 2]>>() {
            let implied = Op::new(Opcode::Yield, brace, Span::default());
            let implied = self.body.ops.alloc(Op { spelling: Spelling::Implied, ..implied });
            self.body.link_op(implied, block, None);
        }
    }

    /// Has each row make the item's ops canonical, now that all their operands are known.
    pub fn make_canonical(&mut self) {
        let mut editor = Editor::for_parser(self.context, &mut self.body);
        let mut failed = Vec::new();
        for id in self.to_respell.drain(..) {
            let Ok(op) = editor.op(id) else { continue };
            let is_sound = !op.data.reported && op.shape().miscount(op).is_none();
            let read = op.opcode().def().and_then(|def| def.respelling.read).filter(|_| is_sound);
            let done = read.map_or(Ok(()), |read| read(&mut editor, id));
            for key in SEGMENTS {
                if editor
                    .op(id)
                    .is_ok_and(|op| op.data.spelling == Spelling::Generic && op.has(*key))
                {
                    _ = editor.unset(id, *key);
                }
            }
            failed.extend(done.err().map(|error| (id, error)));
        }
        for (id, error) in failed {
            self.body.ops[id].reported = true;
            self.diagnostics.push(error);
        }
        self.body.users.take();
    }

    fn bind_operands(&mut self, op: OpId, start: &Checkpoint, span: Span) -> Run<Use> {
        let first_use = self.body.uses.len();
        let operands = &mut self.draft.operands[start.operands..];
        if !operands.is_sorted_by_key(|operand| operand.part) {
            operands.sort_by_key(|operand| operand.part);
        }
        // The next type to hand out, which moves on while operands stay in one part.
        let (mut part, mut next_type) = (None, start.declared);
        for index in start.operands..self.draft.operands.len() {
            let operand = self.draft.operands[index];
            if part.replace(operand.part) != Some(operand.part) {
                next_type = start.declared;
            }
            let found =
                self.draft.declared[next_type..].iter().enumerate().find_map(|(skipped, it)| {
                    Some((skipped, (it.ty?, it.piece)))
                        .filter(|_| it.part == PartIndex::Operand(operand.part))
                });
            next_type =
                found.map_or(self.draft.declared.len(), |(skipped, _)| next_type + skipped + 1);
            let declared = found.map(|(_, declared)| declared);

            let (name, index) = (operand.name, self.body.uses.len());
            let value = operand.value.or_else(|| self.visible.get(name));
            self.body
                .uses
                .push(Use { value: value.unwrap_or(ValueId::from_index(0)), at: operand.at });
            match value {
                Some(_) => drop(self.check_declared(name, index, declared)),
                None => self.forward.push(Forward { name, index, op, declared }),
            }
        }
        self.check_list_lengths(start, span);
        Run::new(first_use..self.body.uses.len())
    }

    /// Makes one error of the last two, if each of two operands has the type written for the other.
    #[cold]
    fn report_swap(&mut self, uses: Run<Use>, start: &Checkpoint) {
        let declared = self.draft.declared[start.declared..].iter();
        let written =
            declared.filter(|it| matches!(it.part, PartIndex::Operand(_))).filter_map(|it| it.ty);
        let ([a, b], [one, two]) =
            (uses.of(&self.body.uses), &self.draft.operands[start.operands..])
        else {
            return;
        };
        let is_bound = [one, two].iter().all(|it| self.visible.has(it.name));
        if !is_bound || !written.eq([b, a].map(|it| self.body.values[it.value].ty)) {
            return;
        }
        let names = [one, two].map(|it| self.context.spelling(it.name));
        let help =
            format!("the operands are in the wrong order: write `{}, {}`", names[1], names[0]);
        let spans = [one, two].map(|it| self.name_span(it.name, it.at));
        self.diagnostics.pop();
        let first = self.diagnostics.pop().expect("there were two").with_help(help);
        self.diagnostics.push(with_swap(first, self.source, &[spans]));
    }

    fn check_list_lengths(&mut self, start: &Checkpoint, span: Span) {
        let (operands, declared) =
            (&self.draft.operands[start.operands..], &self.draft.declared[start.declared..]);
        let Some(list) =
            declared.iter().find(|it| it.ty.is_none() && matches!(it.part, PartIndex::Operand(_)))
        else {
            return;
        };
        let types = declared.iter().filter(|it| it.part == list.part && it.ty.is_some()).count();
        let values = operands.iter().filter(|it| PartIndex::Operand(it.part) == list.part).count();
        if types != values {
            let message =
                format!("{values} operands present, but expected {types}: each has one type");
            self.diagnostics.push(Diagnostic::new(Code::WrongCount, span, message));
        }
    }

    /// Whether a use agrees with the type written for it.
    pub fn check_declared(
        &mut self,
        name: TermId,
        index: usize,
        declared: Option<(TypeId, usize)>,
    ) -> bool {
        let Use { value, at } = self.body.uses[index];
        let Value { ty: actual, at: defined_at, .. } = self.body.values[value];
        let Some((expected, piece)) = declared else { return true };
        if actual == expected || expected == TypeId::UNDETERMINED {
            return true;
        }
        if actual == TypeId::UNDETERMINED {
            self.infer_type(value, expected);
            return true;
        }
        // Two texts may be one type, as `tuple<i32>` and `tuple<!word>` are.
        if [actual, expected].iter().all(|it| matches!(self.context[*it], Type::Unknown(_))) {
            return true;
        }
        let conversion = convert(self.context, self.context.spelling(name), actual, expected);
        let (text, actual, expected) =
            (self.context.spelling(name), self.context.show(actual), self.context.show(expected));
        let message = format!(
            "use of value `{text}` expects different type than prior uses: it has type `{actual}`, not `{expected}`"
        );
        let error = Diagnostic::new(Code::TypeMismatch, self.name_span(name, at), message)
            .here(format!("has type `{actual}`"))
            .label(self.span_of(piece), "but this is the type written for it")
            .label(self.name_span(name, defined_at), "defined here");
        // One written type may stand for several operands, and a forward use has no draft to tell.
        let is_shared = self
            .draft
            .declared
            .iter()
            .rev()
            .take(8)
            .filter(|it| it.piece == piece && it.ty.is_some())
            .count()
            != 1;
        let rewrite = format!("write `{actual}` as its type");
        let error = match (conversion, is_shared) {
            (Some(conversion), true) => error.with_help(conversion),
            (None, true) => error.with_help(format!("use a value of the type `{expected}`")),
            (conversion, false) => error
                .with_help(conversion.map_or(rewrite.clone(), |it| format!("{rewrite}, or {it}")))
                .with_fix(self.span_of(piece), actual.to_string()),
        };
        self.diagnostics.push(error);
        false
    }

    /// An unknown op in custom form does not say what it gives or defines, so the first use does.
    fn infer_type(&mut self, value: ValueId, ty: TypeId) {
        let is_open = match self.body.values[value].source {
            Source::Result(op) => self
                .body
                .ops
                .get(op)
                .is_some_and(|op| op.spelling == Spelling::Verbatim && !op.reported),
            Source::Unknown => true,
            _ => false,
        };
        if is_open {
            self.body.values[value].ty = ty;
        }
    }

    /// The same for a use that has no type written, where the op's shape allows only one.
    fn infer_unwritten_types(&mut self, id: OpId) {
        let op = OpRef::new(self.context, &self.body, id);
        let type_of = |name: &str| {
            let is_result = op.shape().results.first().is_some_and(|it| it.name == name);
            let value = if is_result { op.results().next() } else { op.operands_of(name).next() };
            Some(value?.ty).filter(|ty| *ty != TypeId::UNDETERMINED)
        };
        let mut inferred: SmallVec<[_; 2]> = SmallVec::new();
        for part in &op.shape().operands {
            for value in op.operands_of(part.name).filter(|it| it.ty == TypeId::UNDETERMINED) {
                inferred
                    .extend(part.implied_type(&self.context.types, type_of).zip(Some(value.id)));
            }
        }
        inferred.into_iter().for_each(|(ty, value)| self.infer_type(value, ty));
    }

    fn result_types_of(
        &mut self,
        head: &Head<'_>,
        start: &Checkpoint,
        span: Span,
    ) -> Read<SmallVec<[TypeId; 2]>> {
        let declared = &self.draft.declared[start.declared..];
        let written = |part| {
            declared
                .iter()
                .filter(move |it| it.part == PartIndex::Result(part))
                .filter_map(|it| it.ty)
        };
        let mut types = SmallVec::new();
        match head.spelling {
            Spelling::Generic => types.extend(written(0)),
            Spelling::Verbatim => types.resize(result_count(head.names), TypeId::UNDETERMINED),
            _ => {
                for (index, part) in head.opcode.shape().results.iter().enumerate() {
                    let before = types.len();
                    types.extend(written(index));
                    if part.arity == Arity::One && types.len() == before {
                        let Some(ty) = self.implied_type(part, head.opcode.shape(), start) else {
                            let message = format!(
                                "the type of `{}`'s result does not follow from its operands",
                                head.opcode.name()
                            );
                            self.diagnostics.push(Diagnostic::new(
                                Code::TypeMismatch,
                                span,
                                message,
                            ));
                            return Err(Stop::Reported);
                        };
                        types.push(ty);
                    }
                }
            }
        }
        // 2023 wrote a call that gives nothing as giving void.
        if types[..] == [TypeId::VOID] && head.names.is_empty() {
            types.clear();
        }
        Ok(types)
    }

    /// The type that a result's first constraint gives it.
    fn implied_type(&self, part: &Part, shape: &Shape, start: &Checkpoint) -> Option<TypeId> {
        let type_of = |name: &str| {
            let Some(index) = shape.operands.iter().position(|part| part.name == name) else {
                let mut fields = self.draft.fields[start.fields..].iter();
                let field =
                    fields.find(|it| it.slot.role == Role::Property && it.slot.name == name)?;
                let constant = self.context.meaning(field.term?).constant();
                return Some(constant.map_or(TypeId::UNDETERMINED, |(_, ty)| ty));
            };
            let mut declared = self.draft.declared[start.declared..].iter();
            declared.find_map(|it| it.ty.filter(|_| it.part == PartIndex::Operand(index))).or_else(
                || {
                    let operand =
                        self.draft.operands[start.operands..].iter().find(|it| it.part == index)?;
                    Some(self.body.values[self.visible.get(operand.name)?].ty)
                },
            )
        };
        part.implied_type(&self.context.types, type_of)
    }

    fn define_results(
        &mut self,
        op: OpId,
        head: &Head<'_>,
        types: &[TypeId],
        span: Span,
    ) -> Run<Value> {
        let (first, named) = (self.body.values.len(), result_count(head.names));
        if named == 0 {
            types.iter().for_each(|ty| self.define_result(op, None, *ty, span));
        } else if named != types.len() {
            self.report_miscount(head, types.len(), span);
        }
        let mut types = types.iter().copied();
        for &name in head.names {
            for index in 0..name.pack.unwrap_or(1) {
                let ty = types.next().unwrap_or(TypeId::UNDETERMINED);
                self.define_result(op, Some((name, index)), ty, span);
            }
        }
        Run::new(first..self.body.values.len())
    }

    /// A name comes with the result's place in its pack. `span` is the op's.
    #[inline]
    pub fn define_result(
        &mut self,
        op: OpId,
        name: Option<(ResultName, u16)>,
        ty: TypeId,
        span: Span,
    ) {
        let value = self.body.values.alloc(Value {
            ty,
            name: name.map(|(it, _)| self.context[it.name].spelling),
            pack_index: name.and_then(|(it, index)| it.pack.map(|_| index)),
            source: Source::Result(op),
            at: name.map_or(span.start, |(it, _)| it.at),
        });
        if let Some((ResultName { name, .. }, index)) = name {
            if index == 0 {
                self.define(name, value);
            }
            self.define_numbered(name, index, value);
        }
    }

    #[cold]
    fn report_miscount(&mut self, head: &Head<'_>, results: usize, span: Span) {
        let named = result_count(head.names);
        let message =
            format!("operation defines {results} results but was provided {named} to bind");
        let error = Diagnostic::new(Code::WrongCount, span, message);
        let sign = (head.first_piece..self.next).find(|it| self.is_punctuation(*it, b'='));
        let names = Span { end: sign.map_or(span.start, |it| self.pieces[it + 1].at), ..span };
        let written = self.source[names.range()].trim_end();
        self.diagnostics.push(match results {
            0 => {
                error.with_help(format!("it gives nothing: remove `{written}`")).with_fix(names, "")
            }
            _ => error.with_help("name each result, as in `%a, %b = ...`"),
        });
    }

    fn bind_successors(&mut self, start: &Checkpoint) -> Run<Successor> {
        let first = self.body.successors.len();
        for index in start.successors..self.draft.successors.len() {
            let (label, at, args) = self.draft.successors[index];
            let block = self.block_named(label, at);
            self.body.successors.push(Successor { block, args, at });
        }
        Run::new(first..self.body.successors.len())
    }

    /// Puts regions in the shape's order, with an empty one for each that was left out.
    fn place_regions(&self, head: &Head<'_>, start: &Checkpoint) -> SmallVec<[(Blocks, Span); 2]> {
        let written = self.draft.regions[start.regions..].iter();
        if !matches!(head.spelling, Spelling::Custom(..)) {
            let mut all: SmallVec<_> = written.map(|(_, region)| *region).collect();
            if let [.., last] = &head.opcode.shape().regions[..]
                && all.len() + 1 == head.opcode.shape().regions.len()
                && last.arity == Arity::One
                && LATER_REGIONS.contains(&last.name)
                && head.opcode.row().is_some_and(|row| row.retired.is_none())
            {
                all.push(Default::default());
            }
            return all;
        }
        let mut all = SmallVec::new();
        for (index, part) in head.opcode.shape().regions.iter().enumerate() {
            let before = all.len();
            all.extend(
                written.clone().filter(|(part, _)| *part == index).map(|(_, region)| *region),
            );
            if part.arity == Arity::One && all.len() == before {
                all.push(Default::default());
            }
        }
        all
    }

    /// The generic form lists the arguments of an op's successors among its operands. The incubator,
    /// which printed numbers and `extra_attrs`, put those of a call before the call's own.
    fn share_out_arguments(&mut self, id: OpId, has_numbers: bool) {
        let op = OpRef::new(self.context, &self.body, id);
        let (total, own_parts) = (op.data.uses().len() as u64, op.shape().operands.len());
        let sizes = |key| op.elements(key).map(|size| size.unsigned().unwrap_or(u64::MAX));
        let mut counts: Vec<u64> = sizes(key::OPERAND_SEGMENTS).skip(own_parts).collect();
        if has_numbers && op.has(key::EXTRA_ATTRS) {
            if sizes(key::OPERAND_SEGMENTS).take(op.data.successors().len()).any(|it| it > 0) {
                let message = "in the incubator's generic form, circlet cannot read a call that \
                               passes values to its blocks";
                self.diagnostics.push(Diagnostic::new(Code::Unsupported, op.span(), message));
                self.body.ops[id].reported = true;
            }
            return;
        }
        if op.has(key::CASE_SEGMENTS) {
            counts.pop();
            counts.extend(sizes(key::CASE_SEGMENTS));
        } else if own_parts == 0 && op.data.successors().len() == 1 {
            counts = vec![total];
        }
        let sum = counts.iter().try_fold(0u64, |sum, count| sum.checked_add(*count));
        if counts.len() > op.data.successors().len() || sum.is_none_or(|sum| sum > total) {
            let message = "the segment sizes do not add up to the op's operands";
            self.diagnostics.push(Diagnostic::new(Code::WrongCount, op.span(), message));
            self.body.ops[id].reported = true;
            return;
        }
        let range = op.data.successors().range();
        for (successor, count) in self.body.successors[range].iter_mut().zip(counts) {
            successor.args = count as u32;
        }
    }
}

fn result_count(names: &[ResultName]) -> usize {
    names.iter().map(|name| usize::from(name.pack.unwrap_or(1))).sum()
}
