//! The member behind each read and write of CIR, found by following the ops that made its address.

use rayon::prelude::*;

use super::access::{Access, AccessKind, Accesses, AliasTag, Resolution, SourceLocation};
use super::conclude::{Class, Moved};
use super::path::{Part, Step};
use super::resolve::{Hit, Probe, Resolver};
use crate::dialect::key;
use crate::ir::Opcode;
use crate::ir::{AttrRef, Module, OpRef, RecordId, TypeId, ValueRef};
use crate::support::limits::{MAX_NESTING, recurse};
use crate::text::syntax::{Frame, frames};
use crate::verify::Verified;

/// The source member behind each read and write of a module.
pub fn accesses(verified: &Verified) -> Accesses {
    let (module, resolver) = (&verified.module, Resolver::new(verified));
    let items: Vec<_> = module.items().collect();
    let of_item = |item: &OpRef| {
        let mut tracer = Tracer { resolver: &resolver, places: vec![None; item.body.values.len()] };
        let function = item.symbol_name().unwrap_or_default();
        let all = item.walk().flat_map(|op| effects(op).iter().map(move |effect| (op, *effect)));
        all.filter_map(|(op, effect)| tracer.access(module, function, op, effect))
            .collect::<Vec<_>>()
    };
    Accesses::new(module.source(), items.par_iter().flat_map_iter(of_item).collect())
}

/// The ops that the report does not name, since the kind of access says it all.
const PLAIN_OPS: &[&str] = &["cir.load", "cir.store", "cir.get_bitfield", "cir.set_bitfield"];

/// A read or write, and the operand that is its address.
type Effect = (AccessKind, &'static str);

fn effects(op: OpRef) -> &'static [Effect] {
    use AccessKind::{Load, Store};
    match op.name() {
        "cir.load" | "cir.get_bitfield" => &[(Load, "addr")],
        "cir.store" | "cir.set_bitfield" => &[(Store, "addr")],
        "cir.copy" | "cir.libc.memcpy" | "cir.libc.memmove" | "cir.memcpy_inline" => {
            &[(Load, "src"), (Store, "dst")]
        }
        "cir.libc.memset" | "cir.memset_inline" => &[(Store, "dst")],
        "cir.atomic.fetch"
        | "cir.atomic.xchg"
        | "cir.atomic.cmpxchg"
        | "cir.atomic.test_and_set" => &[(Load, "ptr"), (Store, "ptr")],
        "cir.atomic.clear" => &[(Store, "ptr")],
        _ => &[],
    }
}

/// How many bytes an op moves, if it counts them rather than going by its address's type.
fn counted_bytes(op: OpRef) -> Option<Moved> {
    let length = match op.name() {
        "cir.memcpy_inline" | "cir.memset_inline" => op.get(key::LEN),
        _ => known_int(op.operands_of("len").next()?).and_then(|len| len.try_into().ok()),
    };
    Some(Moved::Bytes(length))
}

/// An integer constant, perhaps after a conversion that keeps its value.
fn known_int(value: ValueRef) -> Option<i64> {
    let Some(cast) = value.defining_op().filter(|op| op.is(Opcode::Cast)) else {
        return value.constant()?.int();
    };
    let source =
        cast.operand("src").constant().filter(|_| cast.keyword("kind") == Some("integral"));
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
    variable: Option<&'m str>,
}

impl<'m> Place<'m> {
    fn new(ty: TypeId) -> Self {
        Self { record: None, steps: Vec::new(), ty, astray: None, variable: None }
    }
}

struct Tracer<'a, 'm> {
    resolver: &'a Resolver<'m>,
    /// By value.
    places: Vec<Option<Place<'m>>>,
}

impl<'m> Tracer<'_, 'm> {
    fn access(
        &mut self,
        module: &Module,
        function: &str,
        op: OpRef<'m>,
        (kind, operand): Effect,
    ) -> Option<Access> {
        let Resolver { context, layouts, .. } = self.resolver;
        let (address, counted) = (op.operand(operand), counted_bytes(op));
        let ty = if counted.is_some() { TypeId::U8 } else { context.types.pointee(address.ty)? };
        let (size, class) = (self.resolver.size_of(ty), Class::of(&context[ty]));
        let moved = counted.unwrap_or(Moved::Value { size, class, mask: None });

        let mut access = Access::new(function, kind, context.show(ty).to_string(), op.span());
        access.op = (!PLAIN_OPS.contains(&op.name())).then(|| op.name().to_owned());
        access.size = layouts.of(ty).and(moved.size());
        let frame = frames(module, op.data.location).into_iter().next();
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
            return Some(access);
        };
        match self.bitfield(&place, op).map_or_else(|| self.hits(place, moved), |it| Ok(vec![it])) {
            Ok(hits) => self.resolver.conclude(&mut access, record, &hits, moved.size()),
            Err(reason) => {
                access.record = Some(self.resolver.record_name(record));
                access.reason = Some(reason);
            }
        }
        Some(access)
    }

    /// The members that are moved at a place, or why they are not known.
    fn hits(&self, place: Place, moved: Moved) -> Result<Vec<Hit>, &'static str> {
        let resolver = self.resolver;
        let Place { mut steps, mut ty, astray, .. } = place;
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
        let mut hits = found.hits.into_iter().map(|hit| hit.behind(&steps)).collect();
        resolver.narrow(&mut hits, moved);
        Ok(hits)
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
            return place.clone();
        }
        let pointee = self.resolver.context.types.pointee(pointer.ty);
        let origin = Place::new(pointee.unwrap_or(TypeId::UNDETERMINED));
        // In code that cannot be reached, an address may be computed from itself.
        self.places[pointer.id.index()] = Some(origin.clone());
        let followed = pointer.defining_op().and_then(|op| recurse(|| self.follow(op, origin.ty)));
        let place = followed.filter(|place| place.steps.len() <= MAX_NESTING).unwrap_or(origin);
        self.places[pointer.id.index()] = Some(place.clone());
        place
    }

    /// Where `op`'s result, a pointer to `ty`, points. `None` if only that type is known.
    fn follow(&mut self, op: OpRef<'m>, ty: TypeId) -> Option<Place<'m>> {
        let types = &self.resolver.context.types;
        let index = || known_int(op.operands().nth(1)?);
        match op.name() {
            "cir.alloca" => Some(Place { variable: op.get(key::NAME), ..Place::new(ty) }),
            "cir.get_global" => Some(Place { variable: op.get(key::SYMBOL), ..Place::new(ty) }),
            "cir.get_member" => {
                let (record, member) = op.selected_member()?;
                let offset = *self.resolver.layouts.record(record)?.offsets.get(member)?;
                let step = Step { container: types[record].ty, part: Part::Member(member), offset };
                let mut place = self.base(op)?;
                place.record.get_or_insert(record);
                place.steps.push(step);
                Some(Place { ty, ..place })
            }
            "cir.get_element" => {
                let place = self.base(op)?;
                Some(self.element(place, ty, index()))
            }
            "cir.cast" if op.keyword("kind") == Some("array_to_ptrdecay") => {
                let place = self.base(op)?;
                Some(self.element(place, ty, Some(0)))
            }
            "cir.cast" if matches!(op.keyword("kind"), Some("bitcast" | "address_space")) => {
                let place = self.place(op.operands().next()?);
                let astray = place.astray.or((place.ty != ty).then_some(Some(0)));
                let is_back = astray == Some(Some(0)) && place.ty == ty;
                Some(Place { astray: astray.filter(|_| !is_back), ..place })
            }
            "cir.ptr_stride" => {
                let place = self.place(op.operands().next()?);
                Some(self.stride(place, ty, index()))
            }
            "cir.base_class_addr" => {
                let mut place = self.base(op)?;
                let name = self.resolver.class_name(types.as_record(ty)?)?;
                let is_base = |id| self.resolver.class_name(id) == Some(name);
                let probe = Probe::at(op.unsigned("offset")?.into(), 1);
                let hit = self.resolver.records_at(place.ty, &probe, &is_base).pop()?;
                place.record.get_or_insert(types.as_record(place.ty)?);
                place.steps.extend(hit.steps.into_iter().map(|step| match step.part {
                    Part::Member(index) => Step { part: Part::Base(index), ..step },
                    _ => step,
                }));
                Some(Place { ty, ..place })
            }
            "cir.complex.real_ptr" | "cir.complex.imag_ptr" | "cir.vtable.get_vptr" => {
                let is_imaginary = op.is(Opcode::ComplexImagPtr);
                let bytes = if is_imaginary { self.resolver.size_of(ty) } else { 0 };
                Some(Place { astray: Some(Some(bytes.into())), ..self.base(op)? })
            }
            _ => None,
        }
    }

    /// The place of an op's first operand. After a cast, a path starts again at the new type.
    fn base(&mut self, op: OpRef<'m>) -> Option<Place<'m>> {
        let operand = op.operands().next()?;
        let place = self.place(operand);
        if place.astray.is_none() {
            return Some(place);
        }
        let ty = self.resolver.context.types.pointee(operand.ty)?;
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
            (None, None) => {}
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
    let name = |node: AttrRef| match node.dialect_name()? {
        "cir.tbaa_omnipotent_char" => Some("omnipotent char".to_owned()),
        "cir.tbaa_vptr" => Some("vtable pointer".to_owned()),
        _ => node.param_or("id", 0)?.string().map(str::to_owned),
    };
    if annotation.dialect_name()? != "cir.tbaa_tag" {
        return Some(AliasTag { base: name(annotation)?, access: name(annotation)?, offset: 0 });
    }
    Some(AliasTag {
        base: name(annotation.param_or("base", 0)?)?,
        access: name(annotation.param_or("access", 1)?)?,
        offset: annotation.param_or("offset", 2)?.unsigned()?,
    })
}
