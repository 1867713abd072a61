//! Writes a record's fields as a CIR body that has the same offsets and size: with access units
//! for bit-fields, and padding or packing where the members alone would lie elsewhere.

use smallvec::{SmallVec, smallvec};

use super::alignment::{allowed_by, likely_align};
use super::attrs::Attrs;
use super::contents::{
    Bitfield, Contents, Declared, Described, Field, FieldKind, Occupancy, Progress,
};
use super::evidence::Bounds;
use super::keys::{Key, Tag};
use super::metadata::Node;
use super::naming::is_declaration;
use super::types::{Converter, invalid};
use crate::ir::{BitfieldDecl, Mark, Member, RecordBody, RecordId, RecordKind, Sign, Type, TypeId};
use crate::query::BASE_SUFFIX;
use crate::support::diag::{Code, Diagnostic, Result, Span};
use crate::target::Layout;

/// In bytes. The width of a unit must fit 32 bits, with room to spare.
const LARGEST_UNIT: u64 = 1 << 20;

/// A member with its place.
struct Slot {
    offset: u64,
    ty: TypeId,
    layout: Layout,
    mark: Mark,
    described: Described,
    declared: Declared,
}

impl<'m> Converter<'m> {
    /// Gives a record its body, unless it has one or is only declared.
    pub fn define(&mut self, id: RecordId) -> Result<()> {
        if is_declaration(self.node_of(id)) { Ok(()) } else { self.define_held(id) }
    }

    /// Gives a body to a record that is held by value. If the files only declare it, the body is
    /// so many bytes; if they do not even give the size, there is none.
    pub fn define_held(&mut self, id: RecordId) -> Result<()> {
        let node = self.node_of(id);
        self.in_file(node.file(), |it| it.define_from(id, node))
    }

    fn define_from(&mut self, id: RecordId, node: Node<'m>) -> Result<()> {
        match self.progress[id.index()] {
            Progress::Defined(_) => return Ok(()),
            Progress::Defining => {
                let message = format!("{} holds itself by value", self.context.describe_record(id));
                return Err(Diagnostic::new(Code::RecordCycle, node.span(), message));
            }
            Progress::Declared => {}
        }
        if is_declaration(node) {
            self.opaque.push((id, node.file()));
            if node.bytes(Key::Size).is_none() {
                return Ok(());
            }
        }
        self.progress[id.index()] = Progress::Defining;
        let contents = match node.tag() {
            Tag::Atomic => self.define_padded_atomic(id, node)?,
            _ => self.define_members(id, node)?,
        };
        self.progress[id.index()] = Progress::Defined(contents.into());
        self.inner_first.push(id);
        Ok(())
    }

    fn define_padded_atomic(&mut self, id: RecordId, node: Node<'m>) -> Result<Contents> {
        let value = self.field(node, FieldKind::Anonymous, None)?;
        let size = value.size.next_power_of_two();
        let origin = &mut self.types.origins[id.index()];
        (origin.align, origin.bounds) = (Some(size), Bounds::exactly(size));
        self.fill(id, &[value], size, false)?;
        Ok(Contents { data_size: size, ..Contents::default() })
    }

    fn define_members(&mut self, id: RecordId, node: Node<'m>) -> Result<Contents> {
        let size = node.bytes(Key::Size).unwrap_or(0);
        let mut contents = self.read_contents(node, size)?;
        let (inherited, most_inherited) = self.virtual_align(&contents);
        let most = contents.bounds.most.max(most_inherited).min(allowed_by(size));
        let mut shown = Bounds { least: 1, most }.and(Bounds { most, ..contents.bounds });
        let placed = self.virtual_fields(id, &contents, node, self.bounds(id, node, shown));
        contents.has_unplaced_bases = placed.is_none();
        contents.virtual_fields = placed.unwrap_or_default();
        let (fields, has_hidden_parts) = self.complete_fields(&contents);

        let mut likely = likely_align(&fields, size).max(inherited.min(allowed_by(size)));
        if is_declaration(node) {
            let of_type = self.struct_type_align(id, size);
            (likely, shown.most) = of_type.map_or((likely, shown.most), |align| (align, align));
        } else if !has_hidden_parts && contents.virtual_bases.is_empty() {
            shown = self.shown_by(&fields, Some(size));
            contents.is_all_in_sight = self.explain_alignment(&fields, size);
        }
        let bounds = self.bounds(id, node, shown);
        let origin = &mut self.types.origins[id.index()];
        (origin.align, origin.bounds) = (Some(likely.clamp(bounds.least, bounds.most)), bounds);
        self.fill(id, &fields, size, has_hidden_parts)?;
        Ok(contents)
    }

    /// The fields of an object that is no base, and whether it has data besides them.
    fn complete_fields(&self, contents: &Contents) -> (Vec<Field>, bool) {
        let mut fields = contents.fields.clone();
        if contents.has_unplaced_bases {
            // They may start in the tail padding of another base.
            fields.iter_mut().for_each(|field| field.size = self.data_end(field) - field.offset);
        } else if !contents.virtual_fields.is_empty() {
            fields.extend_from_slice(&contents.virtual_fields);
            fields.sort_by_key(|field| (field.offset, field.occupancy));
        }
        (fields, contents.has_hidden_parts || contents.has_unplaced_bases)
    }

    /// A copy of a record cut to `size` bytes, as C++ needs where the next field lies in its tail
    /// padding, or where a base leaves its virtual bases out. Like clang's, it is `Name.base`.
    fn cut(&mut self, id: RecordId, size: u64, is_base: bool) -> Result<TypeId> {
        if let Some(ty) = self.cuts.get(&(id, size, is_base)) {
            return Ok(*ty);
        }
        let node = self.node_of(id);
        let copy = self.declare_form(id, node, BASE_SUFFIX, self.context[id].kind);
        let contents = self.contents(id).cloned().unwrap_or_default();
        let (mut fields, has_hidden_parts) = match is_base {
            true => (contents.fields, contents.has_hidden_parts),
            false => self.complete_fields(&contents),
        };
        fields.retain(|field| field.occupancy == Occupancy::Occupied || field.offset <= size);
        self.in_file(node.file(), |it| it.fill(copy, &fields, size, has_hidden_parts))?;
        self.cuts.insert((id, size, is_base), self.context[copy].ty);
        Ok(self.context[copy].ty)
    }

    fn fill(&mut self, id: RecordId, fields: &[Field], size: u64, hidden: bool) -> Result<()> {
        let span = self.context[id].span;
        let is_union = self.context[id].kind == RecordKind::Union;
        let mut slots = Vec::new();
        if is_union {
            for field in fields {
                if field.offset != 0 {
                    return Err(invalid(field.span, "expected a union's member at offset 0"));
                }
                slots.extend(self.slots(std::slice::from_ref(field), size)?);
            }
            if hidden {
                slots.push(self.filler(0, size, true, span)?);
            }
        } else {
            slots = self.slots(fields, size)?;
        }

        let natural = slots.iter().map(|slot| slot.layout.align).max().unwrap_or(1);
        let natural = natural.max(self.target.llvm.aggregate_align());
        let packed = !size.is_multiple_of(natural)
            || slots.iter().any(|slot| !slot.offset.is_multiple_of(slot.layout.align));
        let aligned = |end: u64, align| if packed { end } else { end.next_multiple_of(align) };
        let mut body = RecordBody { packed, ..RecordBody::default() };
        let mut members = Vec::with_capacity(slots.len());
        let mut end = 0;
        for slot in slots {
            if !is_union && is_gap(end, aligned(end, slot.layout.align), slot.offset, hidden) {
                members.push(self.filler(end, slot.offset, hidden, span)?);
            }
            end = end.max(slot.offset + slot.layout.size);
            members.push(slot);
        }
        if is_union && aligned(end, natural) != size {
            let storage = members.iter().map(|it| (it.layout.align, it.layout.size)).max();
            let stored = storage.map_or(0, |(_, size)| size);
            body.union_padding = Some(self.filler(stored, size, false, span)?.ty);
        } else if !is_union && is_gap(end, aligned(end, natural), size, hidden) {
            members.push(self.filler(end, size, hidden, span)?);
        }

        // Without marks, a body can have the home spelling.
        let is_marked = packed
            || body.union_padding.is_some()
            || members.iter().any(|slot| slot.mark != Mark::Data);
        let member = |slot: &Slot| Member { ty: slot.ty, mark: is_marked.then_some(slot.mark) };
        body.members = members.iter().map(member).collect();
        self.context.types[id].body = Some(body);
        let said = members.iter().map(|slot| (&slot.described, &slot.declared));
        self.types.origins[id.index()].members = Attrs(&mut self.context).member_lists(said);
        let layout = self.layouts.add(&self.context, self.target, self.context[id].ty);
        layout.map(drop).ok_or_else(|| too_large(span))
    }

    fn filler(&mut self, start: u64, end: u64, holds_data: bool, span: Span) -> Result<Slot> {
        let ty = self.bytes(end - start);
        let mark = if holds_data { Mark::Data } else { Mark::Pad };
        self.slot(start, ty, mark, Described::Nothing, span)
    }

    fn slot(
        &mut self,
        offset: u64,
        ty: TypeId,
        mark: Mark,
        described: Described,
        span: Span,
    ) -> Result<Slot> {
        let layout = self.layout(ty)?.ok_or_else(|| too_large(span))?;
        Ok(Slot { offset, ty, layout, mark, described, declared: Declared::default() })
    }

    /// Members for `fields`, which are in order, that neither overlap nor pass `size`.
    fn slots(&mut self, fields: &[Field], size: u64) -> Result<Vec<Slot>> {
        // For each field, where the first occupied one from there on starts.
        let mut limits = vec![size; fields.len() + 1];
        for (index, field) in fields.iter().enumerate().rev() {
            let is_empty = field.occupancy == Occupancy::Empty;
            limits[index] = limits[index + 1].min(if is_empty { size } else { field.offset });
        }
        let mut slots: Vec<Slot> = Vec::new();
        let mut index = 0;
        while let Some(field) = fields.get(index) {
            let end = slots.last().map_or(0, |slot| slot.offset + slot.layout.size);
            if field.offset < end && field.occupancy == Occupancy::Empty {
                // An empty class in the middle of another member has no place in a CIR body.
                index += 1;
                continue;
            }
            if field.offset < end || field.offset > size {
                return Err(overlap(field.span));
            }
            let run = bitfield_run(&fields[index..]);
            index += run.len().max(1);
            let limit = match (field.occupancy, fields.get(index)) {
                (Occupancy::Empty, Some(next)) => next.offset.min(size),
                // Neither a unit nor a base's tail padding covers a member that has no data.
                (_, Some(next)) if self.data_end(run.last().unwrap_or(field)) <= next.offset => {
                    next.offset.min(size)
                }
                _ => limits[index],
            };
            let room = limit.saturating_sub(field.offset);
            slots.push(match (&field.kind, run) {
                (FieldKind::Unit(known), _) => self.stated_unit(field, known, room)?,
                (_, []) => self.fitted(field, room)?,
                _ => self.chosen_unit(run, room)?,
            });
        }
        Ok(slots)
    }

    fn fitted(&mut self, field: &Field, room: u64) -> Result<Slot> {
        let described = match &field.kind {
            FieldKind::Named(name) => Described::Named(*name),
            FieldKind::Base(name) => Described::Base(*name),
            _ => Described::Anonymous,
        };
        let is_base = matches!(field.kind, FieldKind::Base(_));
        let size = field.size.min(room);
        let is_whole = self.layouts.of(field.ty).is_some_and(|layout| layout.size == size);
        let (ty, mark) = match self.context.types.as_record(field.ty) {
            _ if is_whole => (field.ty, Mark::Data),
            _ if size == 0 && field.occupancy != Occupancy::Occupied => {
                let none = Type::Array { element: field.ty, length: 0 };
                (self.context.types.intern(none), Mark::Empty)
            }
            Some(record) => (self.cut(record, size, is_base)?, Mark::Data),
            None if is_base => (self.bytes(size), Mark::Data),
            None => return Err(overlap(field.span)),
        };
        let slot = self.slot(field.offset, ty, mark, described, field.span)?;
        let types = &self.context.types;
        let record = types.as_record(types.innermost(ty));
        let implied = record.and_then(|id| self.types.origins[id.index()].align);
        let align = field.align.max(field.stated_align.unwrap_or(1));
        let align = (!is_base && align != implied.unwrap_or(slot.layout.align)).then_some(align);
        Ok(Slot { declared: Declared { spellings: smallvec![field.spelling], align }, ..slot })
    }

    /// The access unit of a run of bit-fields: as wide as their declared type if there is room,
    /// else just the bytes they touch.
    fn chosen_unit(&mut self, run: &[Field], room: u64) -> Result<Slot> {
        let Field { offset, span, .. } = run[0];
        let needed = run.iter().map(|field| field.offset + field.size - offset).max().unwrap_or(0);
        if needed > room || needed > LARGEST_UNIT {
            return Err(overlap(span));
        }
        let declared = run.iter().filter_map(|field| Some(self.layouts.of(field.ty)?.size)).max();
        let size = [declared.unwrap_or(1), needed.next_power_of_two()]
            .into_iter()
            .find(|size| (needed..=room).contains(size) && offset.is_multiple_of(*size))
            .unwrap_or(needed);
        let storage = match offset.is_multiple_of(size) {
            true => self.integer(size, Sign::Unsigned),
            false => self.bytes(size),
        };
        self.unit(offset, storage, run, Gaps::Unused, span)
    }

    /// A unit that the file lists as a member. It stays a plain one if CIR cannot hold bit-fields
    /// in its type, or if they overlap, as when several records have become one nameless type.
    fn stated_unit(&mut self, unit: &Field, known: &[Field], room: u64) -> Result<Slot> {
        let Field { offset, ty, span, .. } = *unit;
        if unit.size > room {
            return Err(overlap(span));
        }
        let mut run = known.to_vec();
        run.sort_by_key(|field| field.bits().start);
        let types = &self.context.types;
        let is_storage = match types[ty] {
            Type::Array { element, .. } => types.int_bits(element).is_some(),
            _ => types.int_bits(ty).is_some(),
        };
        let are_apart = run.is_sorted_by(|a, b| a.bits().end <= b.bits().start);
        match is_storage && are_apart && unit.size <= LARGEST_UNIT {
            true => self.unit(offset, ty, &run, Gaps::Unknown, span),
            false => self.slot(offset, ty, Mark::Data, Described::Nothing, span),
        }
    }

    /// `storage` as the unit of a run of bit-fields, which are in order.
    fn unit(
        &mut self,
        offset: u64,
        storage: TypeId,
        run: &[Field],
        gaps: Gaps,
        span: Span,
    ) -> Result<Slot> {
        self.layout(storage)?;
        let unit_bits = self.layouts.unit_bits(&self.context.types, storage);
        let (mut decls, mut described) = (Vec::new(), Vec::new());
        let mut end = 0;
        for field in run {
            let FieldKind::Bitfield { name, bit, width } = &field.kind else { continue };
            let start = bit - offset * 8;
            let gap = start.checked_sub(end).ok_or_else(|| overlap(field.span))?;
            gaps.fill(gap, storage, &mut decls, &mut described);
            decls.push(BitfieldDecl { ty: field.ty, width: *width, named: true });
            end = start + u64::from(*width);
            let after = unit_bits.checked_sub(end).ok_or_else(|| overlap(field.span))?;
            let shift = if self.target.big_endian() { after } else { start };
            described.push(Some(Bitfield { name: *name, shift, width: *width }));
        }
        if gaps == Gaps::Unknown {
            gaps.fill(unit_bits - end, storage, &mut decls, &mut described);
        }
        let unit = Type::Bitfield { storage: Some(storage), fields: decls.into() };
        let ty = self.context.types.intern(unit);
        let mut spellings: SmallVec<_> = run.iter().map(|field| field.spelling).collect();
        if self.target.big_endian() {
            spellings.reverse();
        }
        let slot = self.slot(offset, ty, Mark::Bitfield, Described::Bitfields(described), span)?;
        Ok(Slot { declared: Declared { spellings, align: None }, ..slot })
    }
}

/// What the bits of a unit that no listed bit-field takes are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Gaps {
    Unused,
    /// They may be bit-fields too.
    Unknown,
}

impl Gaps {
    fn fill(
        self,
        bits: u64,
        storage: TypeId,
        decls: &mut Vec<BitfieldDecl>,
        described: &mut Vec<Option<Bitfield>>,
    ) {
        match self {
            Self::Unused => decls.extend((0..bits).step_by(8).map(|start| BitfieldDecl {
                ty: TypeId::U8,
                width: (bits - start).min(8) as u32,
                named: false,
            })),
            Self::Unknown if bits == 0 => {}
            Self::Unknown => {
                decls.push(BitfieldDecl { ty: storage, width: bits as u32, named: true });
                described.push(None);
            }
        }
    }
}

/// Whether the bytes from `end` to `wanted` need a member, when alignment alone leads to `reached`.
fn is_gap(end: u64, reached: u64, wanted: u64, holds_data: bool) -> bool {
    wanted > if holds_data { end } else { reached }
}

/// The bit-fields at the start of `fields` that share bytes, or follow each other within one
/// aligned word of their type.
fn bitfield_run(fields: &[Field]) -> &[Field] {
    let mut end: Option<u64> = None;
    let joins = |field: &&Field| {
        let is_near = end.is_none_or(|end| {
            field.offset < end || (field.offset == end && !end.is_multiple_of(field.align))
        });
        end = Some(field.offset + field.size);
        is_near && matches!(field.kind, FieldKind::Bitfield { .. })
    };
    &fields[..fields.iter().take_while(joins).count()]
}

fn overlap(span: Span) -> Diagnostic {
    invalid(span, "this member overlaps another, or passes the end of its record")
}

fn too_large(span: Span) -> Diagnostic {
    Diagnostic::new(Code::TooLarge, span, "this record is too large for the target")
}
