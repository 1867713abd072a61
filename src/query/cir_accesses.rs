//! The member behind each read and write of CIR, found by following the ops that made its address.

use rayon::prelude::*;

use super::access::{Access, AccessKind, Accesses, AliasTag, Resolution, SourceLocation};
use super::collect::{Collected, Collector, Merged, Request, Touched};
use super::conclude::{Claim, Class, Moved, NO_FIT, OUTSIDE_THE_RECORD};
use super::functions::FunctionName;
use super::resolve::{Hit, Probe, Resolver};
use super::step::{Part, Step};
use crate::analysis::{AddressStep, Derivation, derivation};
use crate::dialect::tbaa::stated_path;
use crate::dialect::words::CastKind;
use crate::dialect::{Effects, Touch, Traits, key};
use crate::ir::{AttrRef, OpRef, Opcode, RecordId, Type, TypeId, ValueRef};
use crate::support::diag::Source;
use crate::support::limits::{MAX_NESTING, recurse};
use crate::text::location::Frame;
use crate::verify::Verified;

/// The source member behind each read and write of a module.
pub fn accesses(verified: &Verified) -> Accesses {
    let collected = collect(verified, &Resolver::new(verified), &Request::default(), None);
    Accesses { accesses: collected.accesses }
}

/// What `request` needs of the accesses of a module.
pub fn collect(
    verified: &Verified,
    resolver: &Resolver,
    request: &Request,
    merged: Option<Merged>,
) -> Collected {
    let source = Source::new("", verified.module.source());
    let of_item = |item: &OpRef| -> Collected {
        let mut tracer = Tracer { resolver, places: vec![None; item.body.values.len()] };
        // Another dialect's module is one item, with functions inside it.
        let inner =
            (!item.is_known()).then(|| item.walk().filter(|op| op != item && is_function(*op)));
        let functions = inner.into_iter().flatten().chain([*item]).filter(|op| has_code(*op));
        let mut collector = Collector::new(resolver, request, merged, &source);
        for function in functions {
            let name = FunctionName::new(defined_name(function).unwrap_or_default().to_owned());
            match (collector.enter(name), item.is_known()) {
                (false, _) => {}
                (true, true) => function.walk().for_each(|op| tracer.visit(op, &mut collector)),
                (true, false) => tracer.visit_own_ops(function, &mut collector),
            }
        }
        drop(tracer);
        collector.finish()
    };
    let items: Vec<_> = verified.module.items().filter(|item| has_code(*item)).collect();
    items.par_iter().map(of_item).collect::<Vec<_>>().into_iter().collect()
}

fn has_code(op: OpRef) -> bool {
    op.regions().any(|region| !region.is_empty())
}

fn is_function(op: OpRef) -> bool {
    has_code(op) && defined_name(op).is_some()
}

/// An unknown op is taken to define its `sym_name`, or else the first symbol that it names.
fn defined_name(op: OpRef<'_>) -> Option<&str> {
    if op.is_known() {
        return op.symbol_name();
    }
    let mut terms = op.fields().iter().filter_map(|field| Some(op.context.meaning(field.term?)));
    let stated = terms.clone().find_map(|term| term.entry("sym_name")?.string());
    stated.or_else(|| terms.find_map(|term| Some(&op.context[term.symbol()?])))
}

/// A read or write, and the operand that is its address.
type Effect = (AccessKind, &'static str);

fn effects(op: OpRef) -> impl Iterator<Item = Effect> {
    use AccessKind::{Load, Store};
    let touches = match op.opcode().effects() {
        Effects::Memory(touches) if !op.has_trait(Traits::PARTIAL_ACCESS) => touches,
        _ => &[],
    };
    let effects = touches.iter().flat_map(|touch| match *touch {
        Touch::Reads(operand) => [Some((Load, operand)), None],
        Touch::Writes(operand) => [Some((Store, operand)), None],
        Touch::Updates(operand) => [Some((Load, operand)), Some((Store, operand))],
    });
    effects.flatten()
}

/// How many bytes an op moves, if it counts them rather than going by its address's type.
fn counted_bytes(op: OpRef) -> Option<Moved> {
    let length = match op.operands_of("len").next() {
        Some(length) => known_int(length).and_then(|length| length.try_into().ok()),
        None => Some(op.get(key::LEN)?),
    };
    Some(Moved::Bytes(length))
}

/// An integer constant, perhaps after a conversion that keeps its value.
fn known_int(value: ValueRef) -> Option<i64> {
    let Some(cast) = value.defining_op().filter(|op| op.is(Opcode::Cast)) else {
        return value.constant()?.int();
    };
    let source = cast
        .operand("src")
        .constant()
        .filter(|_| cast.get(key::CAST_KIND) == Some(CastKind::Integral));
    let (number, bits) = (source?.int()?, cast.context.types.int_bits(value.ty)?);
    (number >= 0 && number.unbounded_shr(bits - 1) == 0).then_some(number)
}

/// What a pointer points to.
#[derive(Clone)]
struct Place<'m> {
    /// The outermost record, and the way from there.
    record: Option<RecordId>,
    steps: Vec<Step>,
    /// Where the steps lead.
    ty: TypeId,
    /// Set once the pointer has left the type: how many bytes past the end of the steps it is, if
    /// that is known.
    astray: Option<Option<i128>>,
    /// How many whole records it has been stepped on, if that is known. Until an op selects a member
    /// there, what lies there may be anything, such as the payload after a header.
    stepped: Option<i64>,
    variable: Option<&'m str>,
}

impl<'m> Place<'m> {
    fn new(ty: TypeId) -> Self {
        Self { record: None, steps: Vec::new(), ty, astray: None, stepped: Some(0), variable: None }
    }
}

struct Tracer<'a, 'm> {
    resolver: &'a Resolver<'m>,
    /// By value.
    places: Vec<Option<Box<Place<'m>>>>,
}

impl<'m> Tracer<'_, 'm> {
    /// Visits the ops inside `parent`, but not those of the functions there.
    fn visit_own_ops(&mut self, parent: OpRef<'m>, collector: &mut Collector) {
        let ops = parent.regions().flat_map(|region| region.blocks()).flat_map(|block| block.ops());
        for op in ops.filter(|op| !is_function(*op)) {
            recurse(|| self.visit_own_ops(op, collector));
            self.visit(op, collector);
        }
    }

    fn visit(&mut self, op: OpRef<'m>, collector: &mut Collector) {
        for effect in effects(op) {
            if let Some((access, touched)) = self.access(op, effect) {
                collector.access(access, &touched);
            }
        }
        if collector.wants_addresses() {
            self.lost_addresses(op).iter().for_each(|steps| collector.address(steps));
        }
    }

    fn access(&mut self, op: OpRef<'m>, (kind, operand): Effect) -> Option<(Access, Touched)> {
        let Resolver { context, layouts, .. } = self.resolver;
        let (address, counted) = (op.operand(operand), counted_bytes(op));
        let ty = if counted.is_some() { TypeId::U8 } else { context.types.pointee(address.ty)? };
        let (size, class) = (self.resolver.size_of(ty), Class::of(&context[ty]));
        let moved = counted.unwrap_or(Moved::Value { size, class, mask: None });

        let mut access = Access::new(kind, context.show(ty).to_string(), op.span());
        // The kind of access says all there is to say of a plain one.
        let is_plain = op.is(Opcode::Load) || op.is(Opcode::Store) || op.has(key::BITFIELD_INFO);
        access.op = (!is_plain).then(|| op.name().to_owned());
        access.size = layouts.of(ty).and(moved.size());
        let frame = op.location().frames().into_iter().next();
        access.location =
            frame.map(|Frame { file, line, column, .. }| SourceLocation { file, line, column });
        access.tbaa = op.get(key::TBAA).and_then(alias_tag);

        let mut place = self.place(address);
        access.variable = place.variable.map(str::to_owned);
        if place.record.is_none() && context.types.as_record(place.ty).is_none() {
            place = Place::new(ty);
        }
        let Some(record) = place.record.or(context.types.as_record(place.ty)) else {
            access.resolution = Resolution::Scalar;
            return Some((access, Touched::default()));
        };
        let mut touched = Touched { record: Some(record), ..Touched::default() };
        match self.bitfield(&place, op).map_or_else(|| self.hits(place, moved), |it| Ok(vec![it])) {
            Ok(hits) => {
                self.resolver.conclude(&mut access, record, &hits, moved.size());
                touched.hits = hits;
            }
            Err(reason) => {
                access.record = Some(self.resolver.record_name(record));
                access.reason = Some(reason);
            }
        }
        Some((access, touched))
    }

    /// The way to each member whose address `op` takes, and neither accesses nor leads further.
    fn lost_addresses(&mut self, op: OpRef<'m>) -> Vec<Vec<Step>> {
        let derived =
            op.results().next().filter(|_| derivation(op).is_some()).map(|it| self.place(it));
        let mut lost = Vec::new();
        for value in op.all_operands() {
            let is_accessed = effects(op).any(|(_, operand)| op.operand(operand) == value);
            if !is_accessed && op.context.types.pointee(value.ty).is_some() {
                let Place { record, steps, .. } = self.place(value);
                let is_followed = derived
                    .as_ref()
                    .is_some_and(|it| it.record == record && it.steps.len() >= steps.len());
                lost.extend((!is_followed && !steps.is_empty()).then_some(steps));
            }
        }
        lost
    }

    /// The members that are moved at a place, or why they are not known.
    fn hits(&self, place: Place, moved: Moved) -> Result<Vec<Hit>, &'static str> {
        let resolver = self.resolver;
        let Place { mut steps, mut ty, mut astray, stepped, .. } = place;
        // C lets an array of 0 or 1 run on.
        let is_past = |step: &Step| match (step.part, &resolver.context[step.container]) {
            (Part::Element(Some(index)), &Type::Array { length: length @ 2.., .. }) => {
                index >= length
            }
            _ => false,
        };
        if steps.iter().any(is_past) {
            return Err("its index is past the end of the array");
        }
        let each = resolver.size_of(ty);
        let is_as_records = match moved {
            Moved::Value { .. } => astray.is_none(),
            Moved::Bytes(size) => {
                astray.is_none_or(|it| it == Some(0)) && (size == Some(each) || stepped.is_none())
            }
        };
        if stepped != Some(0) && !is_as_records {
            // Only a flexible array reaches there.
            let bytes = stepped.zip(astray.unwrap_or(Some(0))).ok_or(OUTSIDE_THE_RECORD)?;
            astray = Some(Some(i128::from(bytes.0) * i128::from(each) + bytes.1));
        }
        let mut at = match (astray, moved) {
            (None, Moved::Value { .. } | Moved::Bytes(None))
            | (Some(Some(0)), Moved::Bytes(None)) => {
                let size = resolver.size_of(ty);
                return Ok(vec![Hit { steps, ty, size, inside: 0, bits: None, is_shifted: false }]);
            }
            (None, Moved::Bytes(Some(_))) => 0,
            (Some(Some(bytes)), _) => bytes,
            (Some(None), _) => {
                return Err("pointer arithmetic leaves the member by a run-time distance");
            }
        };
        // Go out only as far as the bytes reach, so that the union alternatives on the way stay
        // chosen. Past a run-time index there is no telling where they lie.
        let size = i128::from(moved.size().unwrap_or(1));
        while (at < 0 || at + size > resolver.size_of(ty).into())
            && let Some(step) = steps.pop_if(|step| step.part != Part::Element(None))
        {
            (ty, at) = (step.container, at + i128::from(step.offset));
        }
        let found = resolver.leaves(ty, &moved.probe(at));
        if found.is_cut_short {
            return Err("it may touch more members than can be listed");
        }
        let mut hits: Vec<_> = found.hits.into_iter().map(|hit| hit.behind(&steps)).collect();
        if hits.is_empty() {
            let is_inside = (0..resolver.size_of(ty).into()).contains(&at);
            return if is_inside || !steps.is_empty() { Ok(hits) } else { Err(OUTSIDE_THE_RECORD) };
        }
        resolver.narrow(&mut hits, moved);
        resolver.keep_fitting(&mut hits, Claim::of(moved, false));
        if hits.is_empty() { Err(NO_FIT) } else { Ok(hits) }
    }

    /// The bit-field that `op` reads or writes, if it is such an op.
    fn bitfield(&self, place: &Place, op: OpRef) -> Option<Hit> {
        let resolver = self.resolver;
        let name = op.get(key::BITFIELD_INFO)?.param("name")?.string()?;
        let mut steps = place.steps.clone();
        // Older front ends reach a record's first unit by casting the record's own address.
        let unit = match resolver.context.types.as_record(place.ty) {
            Some(_) => Step { container: place.ty, part: Part::Member(0), offset: 0 },
            None => steps.pop()?,
        };
        let (Part::Member(member), id) =
            (unit.part, resolver.context.types.as_record(unit.container)?)
        else {
            return None;
        };
        let nth = resolver.names.bitfields(id, member).iter().position(|it| it.name == name)?;
        Some(resolver.bitfield_hit(unit, nth, 0)?.behind(&steps))
    }

    fn place(&mut self, pointer: ValueRef<'m>) -> Place<'m> {
        if let Some(place) = &self.places[pointer.id.index()] {
            return Place::clone(place);
        }
        let pointee = self.resolver.context.types.pointee(pointer.ty);
        let origin = Place::new(pointee.unwrap_or(TypeId::UNDETERMINED));
        // In code that cannot be reached, an address may be computed from itself.
        self.places[pointer.id.index()] = Some(origin.clone().into());
        let followed = pointer.defining_op().and_then(|op| recurse(|| self.follow(op, origin.ty)));
        let place = followed.filter(|place| place.steps.len() <= MAX_NESTING).unwrap_or(origin);
        self.places[pointer.id.index()] = Some(place.clone().into());
        place
    }

    /// Where `op`'s result, a pointer to `ty`, points. `None` if only that type is known.
    fn follow(&mut self, op: OpRef<'m>, ty: TypeId) -> Option<Place<'m>> {
        let types = &self.resolver.context.types;
        let Some(Derivation { from, step }) = derivation(op) else {
            let variable = match op.opcode() {
                Opcode::Alloca => op.get(key::NAME),
                Opcode::GetGlobal => op.get(key::SYMBOL),
                _ => return None,
            };
            return Some(Place { variable, ..Place::new(ty) });
        };
        match step {
            AddressStep::Member { record, index: member } => {
                let offset = *self.resolver.layouts.record(record)?.offsets.get(member)?;
                let step = Step { container: types[record].ty, part: Part::Member(member), offset };
                let mut place = self.base(from)?;
                place.record.get_or_insert(record);
                place.steps.push(step);
                Some(Place { ty, ..place })
            }
            AddressStep::Element(index) => {
                let place = self.base(from)?;
                Some(self.element(place, ty, index.value().and_then(known_int)))
            }
            AddressStep::Decay => {
                let place = self.base(from)?;
                Some(self.element(place, ty, Some(0)))
            }
            AddressStep::Bitcast | AddressStep::AddressSpace => {
                let place = self.place(from);
                let astray = place.astray.or((place.ty != ty).then_some(Some(0)));
                let is_back = astray == Some(Some(0)) && place.ty == ty;
                Some(Place { astray: astray.filter(|_| !is_back), ..place })
            }
            AddressStep::Stride(index) => {
                let place = self.place(from);
                Some(self.stride(place, ty, index.value().and_then(known_int)))
            }
            AddressStep::BaseClass(offset) => {
                let mut place = self.base(from)?;
                let name = self.resolver.class_name(types.as_record(ty)?)?;
                let is_base = |id| self.resolver.class_name(id) == Some(name);
                let probe = Probe::at(u64::try_from(offset).ok()?.into(), 1);
                let hit = self.resolver.records_at(place.ty, &probe, &is_base).pop()?;
                place.record.get_or_insert(types.as_record(place.ty)?);
                place.steps.extend(hit.steps.into_iter().map(|step| match step.part {
                    Part::Member(index) => Step { part: Part::Base(index), ..step },
                    _ => step,
                }));
                Some(Place { ty, ..place })
            }
            AddressStep::RealPart | AddressStep::ImaginaryPart | AddressStep::VtablePointer => {
                let is_imaginary = matches!(step, AddressStep::ImaginaryPart);
                let bytes = if is_imaginary { self.resolver.size_of(ty) } else { 0 };
                Some(Place { astray: Some(Some(bytes.into())), ..self.base(from)? })
            }
            AddressStep::RuntimeMember
            | AddressStep::DerivedClass(_)
            | AddressStep::Mask(_)
            | AddressStep::Same => None,
        }
    }

    /// The place that a step starts from. After a cast, a path starts again at the new type.
    fn base(&mut self, from: ValueRef<'m>) -> Option<Place<'m>> {
        let place = self.place(from);
        if place.astray.is_none() {
            return Some(Place { stepped: Some(0), ..place });
        }
        let ty = self.resolver.context.types.pointee(from.ty)?;
        Some(Place { variable: place.variable, ..Place::new(ty) })
    }

    fn element(&self, mut place: Place<'m>, ty: TypeId, index: Option<i64>) -> Place<'m> {
        if place.record.is_some() {
            place.steps.push(self.element_step(place.ty, index));
        }
        Place { ty, ..place }
    }

    fn element_step(&self, array: TypeId, index: Option<i64>) -> Step {
        let index = index.and_then(|index| u64::try_from(index).ok());
        let each = self.resolver.context.types.element(array).map(|it| self.resolver.size_of(it));
        let offset = index.zip(each).map_or(0, |(index, each)| index.saturating_mul(each));
        Step { container: array, part: Part::Element(index), offset }
    }

    fn stride(&self, mut place: Place<'m>, ty: TypeId, count: Option<i64>) -> Place<'m> {
        match (place.astray, place.steps.last_mut()) {
            (None, None) => {
                place.stepped =
                    place.stepped.zip(count).and_then(|(far, count)| far.checked_add(count));
            }
            (None, Some(step @ &mut Step { part: Part::Element(index), container, .. })) => {
                let index = index.and_then(|index| i64::try_from(index).ok());
                let moved = index.zip(count).and_then(|(index, count)| index.checked_add(count));
                *step = self.element_step(container, moved);
            }
            _ if count == Some(0) => {}
            (astray, _) => {
                let each = i128::from(self.resolver.size_of(ty));
                let bytes = astray.unwrap_or(Some(0)).zip(count);
                let bytes = bytes.map(|(bytes, count)| bytes + i128::from(count) * each);
                place.astray = Some(bytes.filter(|bytes| i64::try_from(*bytes).is_ok()));
            }
        }
        place
    }
}

fn alias_tag(annotation: AttrRef) -> Option<AliasTag> {
    let (base, access, offset) = stated_path(annotation)?;
    Some(AliasTag { base: base.to_owned(), access: access.to_owned(), offset })
}
