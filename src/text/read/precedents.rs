//! Most ops differ from an earlier one only in the names of their values and blocks, and in their
//! location. Such an op is made from what that *precedent* became, and no template is matched again.

use rustc_hash::FxHashMap;

use super::finish::ResultName;
use super::pieces::{Kind, Piece};
use super::reader::{Read, Reader};
use crate::ir::{
    AttrId, Eras, Field, Op, OpId, Opcode, Property, Run, Spelling, Successor, TermId, TypeId, Use,
    ValueId,
};

/// With more they would not stay in cache, so all are forgotten.
const MOST_PRECEDENTS: usize = 2048;

/// An op of more pieces is not likely to come again.
const MOST_PIECES: usize = 64;

/// One piece of an op, with what may differ left out.
#[derive(Clone, Copy, PartialEq)]
enum Outline {
    Term(TermId),
    Value,
    Label,
    Location,
}

/// Its runs lie in the pools of [`Precedents`]. A *position* counts pieces from the op's first.
#[derive(Clone, Copy)]
struct Precedent {
    /// Its pieces, and the one after them, which may be what made its template stop.
    outline: Run<Outline>,
    opcode: Opcode,
    spelling: Spelling,
    is_respelt: bool,
    votes: Run<Eras>,
    /// The position of each, and the type that it had.
    operands: Run<(u32, TypeId)>,
    results: Run<TypeId>,
    /// The position of each, and how many arguments it has.
    successors: Run<(u32, u32)>,
    /// With a position in place of each offset.
    fields: Run<Field>,
    properties: Run<Property>,
}

/// What one thread remembers. That depends on which batches it got, so it must change no result.
#[derive(Default)]
pub struct Precedents {
    /// By the hash of the outline.
    all: FxHashMap<u64, Precedent>,
    /// How many have been set, including those that another has replaced.
    count: usize,
    /// That of the op being read.
    outline: Vec<Outline>,
    outlines: Vec<Outline>,
    votes: Vec<Eras>,
    operands: Vec<(u32, TypeId)>,
    results: Vec<TypeId>,
    successors: Vec<(u32, u32)>,
    fields: Vec<Field>,
    properties: Vec<Property>,
    lists: Vec<AttrId>,
}

impl Precedents {
    fn clear(&mut self) {
        self.count = 0;
        self.all.clear();
        self.outlines.clear();
        self.votes.clear();
        self.operands.clear();
        self.results.clear();
        self.successors.clear();
        self.fields.clear();
        self.properties.clear();
        self.lists.clear();
    }
}

impl Reader<'_> {
    /// As [`Reader::op`].
    pub fn op_by_precedent(&mut self) -> Read<OpId> {
        let Some(hash) = self.outline() else { return self.op() };
        let known = &self.precedents;
        let precedent = known.all.get(&hash).copied();
        let precedent = precedent.filter(|it| it.outline.of(&known.outlines) == known.outline);
        let op = match precedent.and_then(|it| self.follow(&it)) {
            Some(op) => op,
            None => self.set_precedent(hash)?,
        };
        // What a template has tried beyond the op's end is not expected of the next.
        self.forget_expectations();
        Ok(op)
    }

    /// Notes the outline of the next op, and gives its hash. `None` if the op may have a region, or
    /// its end is not plain to see.
    fn outline(&mut self) -> Option<u64> {
        let (first, mut hash) = (self.next, 0u64);
        let name = first + if matches!(self.peek(), Kind::Value(_)) { 2 } else { 0 };
        self.precedents.outline.clear();
        for (index, piece) in (first..first + MOST_PIECES).zip(&self.pieces[first..]) {
            let (outline, is_next) = match piece.kind {
                Kind::Punctuation(b'{', _) => return None,
                Kind::Punctuation(byte, term) => (Outline::Term(term), byte == b'}'),
                Kind::Word(_, term) | Kind::Term(term) => {
                    (Outline::Term(term), index > name && self.op_name(index).is_some())
                }
                Kind::Value(_) if index > name && self.is_punctuation(index + 1, b'=') => {
                    (Outline::Value, self.op_name(index + 2).map(|_| true)?)
                }
                Kind::Value(_) => (Outline::Value, false),
                Kind::Label(_) => (Outline::Label, self.starts_block(index)),
                Kind::Location(_) => (Outline::Location, true),
                _ => return None,
            };
            self.precedents.outline.push(outline);
            let number = if let Outline::Term(term) = outline { term.index() } else { 0 };
            hash = hash.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(number as u64);
            if is_next {
                return Some(hash);
            }
        }
        None
    }

    /// `None` unless each operand is in scope, with the type that it had in the precedent.
    fn follow(&mut self, precedent: &Precedent) -> Option<OpId> {
        let (first, id) = (self.next, self.body.ops.next_id());
        let pieces = &self.pieces[first..];
        let first_use = self.body.uses.len();
        for &(position, ty) in precedent.operands.of(&self.precedents.operands) {
            let Piece { kind, at } = pieces[position as usize];
            let value = kind.name().and_then(|name| self.visible.get(name));
            let Some(value) = value.filter(|it| self.body.values[*it].ty == ty) else {
                self.body.uses.truncate(first_use);
                return None;
            };
            self.body.uses.push(Use { value, at });
        }
        self.next += precedent.outline.len() - 1;
        let (span, errors) = (self.span_from(first), self.diagnostics.len());
        let mut op = Op::new(precedent.opcode, span, self.location());
        op.set_uses(Run::new(first_use..self.body.uses.len()));

        let first_value = self.body.values.len();
        let name =
            pieces[0].kind.name().map(|name| ResultName { name, at: span.start, pack: None });
        for index in precedent.results.range() {
            self.define_result(id, name.map(|it| (it, 0)), self.precedents.results[index], span);
        }
        op.set_results(Run::new(first_value..self.body.values.len()));

        let first_successor = self.body.successors.len();
        for index in precedent.successors.range() {
            let (position, args) = self.precedents.successors[index];
            let Piece { kind, at } = pieces[position as usize];
            let block = self.block_named(kind.name().expect("the outline has a label here"), at);
            self.body.successors.push(Successor { block, args, at });
        }
        op.set_successors(Run::new(first_successor..self.body.successors.len()));

        let (known, body) = (&self.precedents, &mut self.body);
        let fields = precedent.fields.of(&known.fields).iter();
        let fields = fields.map(|it| Field { at: pieces[it.at as usize].at, ..*it });
        op.set_fields(Run::append(&mut body.fields, fields));
        let properties = precedent.properties.of(&known.properties).iter();
        let properties = properties.map(|it| it.copied_to(&known.lists, &mut body.lists));
        op.set_properties(Run::append(&mut body.properties, properties));

        precedent.votes.of(&known.votes).iter().for_each(|eras| self.votes.add(*eras));
        self.to_respell.extend(precedent.is_respelt.then_some(id));
        let (spelling, reported) = (precedent.spelling, self.diagnostics.len() > errors);
        Some(body.ops.alloc(Op { spelling, reported, in_place: true, ..op }))
    }

    /// Reads an op by its templates, and remembers it unless reading it did more than make it.
    fn set_precedent(&mut self, hash: u64) -> Read<OpId> {
        let effects = |it: &Self| {
            [it.diagnostics.len(), it.forward.len(), it.function_types.len(), it.numbers.count]
        };
        let (before, first) = (effects(self), self.next);
        let pieces = &self.pieces[first..first + self.precedents.outline.len()];
        let has_one_name = pieces[0].kind.name().is_none() || self.is_punctuation(first + 1, b'=');
        let id = self.op()?;

        let (op, body) = (&self.body.ops[id], &self.body);
        let end = self.next - usize::from(!op.location.is_empty());
        let position = |at: u32| pieces.partition_point(|piece| piece.at < at) as u32;
        let uses = op.uses().of(&body.uses).iter();
        let operands = uses.map(|it| (position(it.at), body.values[it.value].ty));
        let results = op.results().range().map(|it| body.values[ValueId::from_index(it)].ty);
        let is_plain = effects(self) == before
            && end + 1 == first + pieces.len()
            && has_one_name
            && op.opcode != Opcode::Unknown
            && op.regions().is_empty()
            && !op.reported
            && operands
                .clone()
                .map(|it| it.1)
                .chain(results.clone())
                .all(|it| it != TypeId::UNDETERMINED);
        if !is_plain {
            return Ok(id);
        }
        let known = &mut *self.precedents;
        if known.count == MOST_PRECEDENTS {
            known.clear();
        }
        let successors = op.successors().of(&body.successors).iter();
        let fields = op.fields().of(&body.fields).iter();
        let properties = op.properties().of(&body.properties).iter();
        let precedent = Precedent {
            outline: Run::append(&mut known.outlines, known.outline.iter().copied()),
            opcode: op.opcode,
            spelling: op.spelling,
            is_respelt: self.to_respell.last() == Some(&id),
            votes: Run::append(&mut known.votes, self.recent_votes.iter().copied()),
            operands: Run::append(&mut known.operands, operands),
            results: Run::append(&mut known.results, results),
            successors: Run::append(
                &mut known.successors,
                successors.map(|it| (position(it.at), it.args)),
            ),
            fields: Run::append(
                &mut known.fields,
                fields.map(|it| Field { at: position(it.at), ..*it }),
            ),
            properties: Run::append(
                &mut known.properties,
                properties.map(|it| it.copied_to(&body.lists, &mut known.lists)),
            ),
        };
        known.count += 1;
        known.all.insert(hash, precedent);
        Ok(id)
    }
}
