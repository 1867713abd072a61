//! The member behind each load and store of CIR, found by following the ops that made its address.

use rayon::prelude::*;

use super::access::{
    Access, AccessKind, Accesses, AliasTag, Class, Moved, Resolution, SourceLocation,
};
use super::path::{Part, Step, offset_of};
use super::resolve::{Hit, Probe, Resolver};
use crate::ir::{AttrRef, Module, OpRef, RecordId, TypeId, ValueRef};
use crate::limits::{MAX_NESTING, recurse};
use crate::syntax::{Frame, frames};
use crate::verify::Verified;

/// The source member behind each load and store of a module.
pub fn accesses(verified: &Verified<'_>) -> Accesses {
    let (module, resolver) = (&verified.module, Resolver::new(verified));
    let items: Vec<_> = module.items().collect();
    let of_item = |item: &OpRef| {
        let mut tracer = Tracer { resolver: &resolver, places: vec![None; item.body.values.len()] };
        let function = item.symbol_name().unwrap_or_default();
        item.walk().filter_map(|op| tracer.access(module, function, op)).collect::<Vec<_>>()
    };
    Accesses::new(module.source, items.par_iter().flat_map_iter(of_item).collect())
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
    fn access(&mut self, module: &Module, function: &str, op: OpRef<'m>) -> Option<Access> {
        let kind = match op.name() {
            "cir.load" | "cir.get_bitfield" => AccessKind::Load,
            "cir.store" | "cir.set_bitfield" => AccessKind::Store,
            _ => return None,
        };
        let Resolver { context, .. } = self.resolver;
        let address = op.operand("addr");
        let ty = context.types.pointee(address.ty)?;
        let mut access = Access::new(function, kind, context.show(ty).to_string(), op.span());
        let frame = frames(module, op.data.location).into_iter().next();
        access.location =
            frame.map(|Frame { file, line, column, .. }| SourceLocation { file, line, column });
        access.tbaa = op.attr("tbaa").and_then(alias_tag);

        let place = self.place(address);
        access.variable = place.variable.map(str::to_owned);
        let Some(record) = place.record.or(context.types.as_record(place.ty)) else {
            match context.types.as_record(ty) {
                Some(record) => self.conclude(&mut access, record, Place::new(ty), op, ty),
                None => access.resolution = Resolution::Scalar,
            }
            return Some(access);
        };
        self.conclude(&mut access, record, place, op, ty);
        Some(access)
    }

    fn conclude(&self, access: &mut Access, record: RecordId, place: Place, op: OpRef, ty: TypeId) {
        let resolver = self.resolver;
        let size = resolver.size_of(ty);
        let hits = match (self.bitfield(&place, op), place.astray) {
            (Some(hit), _) => vec![hit],
            (None, None) => {
                let steps = place.steps;
                vec![Hit { steps, ty, size, inside: 0, bits: None, is_shifted: false }]
            }
            (None, Some(None)) => {
                access.record = Some(resolver.record_name(record));
                access.reason = Some("pointer arithmetic leaves the member by a run-time distance");
                return;
            }
            (None, Some(Some(bytes))) => {
                // Within the member, its union alternatives stay chosen.
                let is_within =
                    bytes >= 0 && bytes + i128::from(size) <= resolver.size_of(place.ty).into();
                let is_static = place.steps.iter().all(|step| step.part != Part::Element(None));
                let (prefix, within, at) = match is_within || !is_static {
                    true => (&place.steps[..], place.ty, bytes),
                    false => {
                        let at = bytes + i128::from(offset_of(&place.steps));
                        (&[][..], resolver.context[record].ty, at)
                    }
                };
                let hits = resolver.leaves(within, &Probe::at(at, size)).hits.into_iter();
                let mut hits = hits.map(|hit| hit.behind(prefix)).collect();
                let class = Class::of(&resolver.context[ty]);
                resolver.narrow(&mut hits, Moved { size, class, mask: None });
                hits
            }
        };
        resolver.conclude(access, record, &hits, size);
    }

    /// The bit-field that `op` reads or writes, if it is such an op.
    fn bitfield(&self, place: &Place, op: OpRef) -> Option<Hit> {
        let resolver = self.resolver;
        let name = op.attr("bitfield_info")?.param("name")?.string()?;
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
        let index = || op.operands().nth(1)?.constant()?.int();
        match op.name() {
            "cir.alloca" => Some(Place { variable: op.string("name"), ..Place::new(ty) }),
            "cir.get_global" => Some(Place { variable: op.symbol("name"), ..Place::new(ty) }),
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
                let is_imaginary = op.is("cir.complex.imag_ptr");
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
