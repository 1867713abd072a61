//! The member behind each read and write of LLVM IR: every view of its address goes to the
//! resolver, and the access's size, type, masks and TBAA tag decide between the answers.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::bits::masks;
use super::catalogue::Catalogue;
use super::code::{Body, Op, Operand, Transfer};
use super::machine::MachineTypes;
use super::metadata::Metadata;
use super::outline::{Function, Outline, Symbol, span_in, unquote};
use super::tracer::{Extent, File, Tracer, View};
use super::types::DebugTypes;
use crate::analysis::MemberRole;
use crate::ir::{Type, TypeId};
use crate::query::{
    Access, AccessKind, Accesses, AliasTag, Class, Hit, Moved, Part, Probe, Resolution, Resolver,
    SourceLocation, Step, prefer,
};
use crate::support::diag::Result;
use crate::verify::Verified;

/// What an access touches according to one view.
pub struct Reading {
    view: View,
    pub hits: Vec<Hit>,
}

pub fn accesses(
    outline: &Outline,
    metadata: &Metadata,
    types: &DebugTypes,
    verified: &Verified,
) -> Result<Accesses> {
    let headers = outline.functions.par_iter().map(|function| &function.header);
    let symbols = outline.globals.par_iter().chain(headers).filter_map(|line| Symbol::read(line));
    let file = File {
        source: outline.source,
        metadata,
        types,
        resolver: Resolver::new(verified),
        catalogue: Catalogue::new(verified, types, metadata)?,
        symbols: symbols.map(|symbol| (symbol.name, symbol.debug)).collect(),
    };
    let machine = || MachineTypes::new(&verified.target, &outline.struct_types);
    let each =
        outline.functions.par_iter().map_init(machine, |machine, it| file.function(it, machine));
    let all: Result<Vec<_>> = each.collect::<Vec<_>>().into_iter().collect();
    Ok(Accesses::new(outline.source, all?.into_iter().flatten().collect()))
}

impl File<'_> {
    fn function<'s>(
        &self,
        function: &Function<'s>,
        machine: &mut MachineTypes<'s>,
    ) -> Result<Vec<Access>> {
        let Some(text) = function.body else { return Ok(Vec::new()) };
        let symbol = Symbol::read(function.header);
        let name = symbol.as_ref().map_or(String::new(), |symbol| unquote(&symbol.name[1..]));
        let subprogram = symbol.and_then(|symbol| symbol.debug.first().copied());
        let subprogram = subprogram.map(|it| self.metadata.get(it)).transpose()?;
        let body = Body::read(self.source, text, machine)?;
        let is_optimised = body.has_promoted_variables
            || subprogram.is_none_or(|node| node.has_flag("DISPFlagOptimized"));
        let known = FxHashMap::default();
        let mut tracer = Tracer { file: self, machine, body: &body, is_optimised, known };

        let mut accesses = Vec::new();
        for (instruction, mask) in body.instructions.iter().zip(masks(&body, machine)) {
            let (transfers, op, length) = match &instruction.op {
                Op::Transfer(transfer) => (std::slice::from_ref(transfer), None, None),
                Op::Compound(it) => (&it.transfers[..], Some(it.name), it.length),
                _ => continue,
            };
            for transfer in transfers {
                let moved = match length {
                    Some(Operand::Int(bytes)) => Moved::Bytes(bytes.try_into().ok()),
                    Some(_) => Moved::Bytes(None),
                    None => tracer.value(transfer, mask),
                };
                let kind =
                    if transfer.stored.is_some() { AccessKind::Store } else { AccessKind::Load };
                let span = span_in(self.source, instruction.text);
                let mut access = Access::new(&name, kind, transfer.ty_text.to_owned(), span);
                access.op = op.map(str::to_owned);
                access.size = machine.size(transfer.ty).and(moved.size());
                access.location =
                    transfer.location.map(|it| self.location(it)).transpose()?.flatten();
                access.tbaa = self.tag(transfer)?;
                tracer.resolve(&mut access, transfer, moved)?;
                accesses.push(access);
            }
        }
        Ok(accesses)
    }

    fn location(&self, reference: &str) -> Result<Option<SourceLocation>> {
        let node = self.metadata.get(reference)?;
        let number = |key| node.number(key).and_then(|it| u32::try_from(it).ok()).unwrap_or(0);
        let file = node.link("scope")?.map(|scope| scope.link("file")).transpose()?.flatten();
        // Line 0 marks code that was merged from several places.
        let file = file.and_then(|file| file.string("filename")).filter(|_| number("line") != 0);
        Ok(file.map(|file| SourceLocation { file, line: number("line"), column: number("column") }))
    }

    fn tag(&self, transfer: &Transfer) -> Result<Option<AliasTag>> {
        let Some(reference) = transfer.tbaa else { return Ok(None) };
        let parts: Vec<_> = self.metadata.get(reference)?.items().take(3).collect();
        let [base, access, offset] = parts[..] else { return Ok(None) };
        let Some(offset) = offset.rsplit(' ').next().and_then(|it| it.parse().ok()) else {
            return Ok(None);
        };
        let name = |reference| -> Result<String> {
            let name = self.metadata.get(reference)?.items().find(|item| item.starts_with("!\""));
            Ok(name.map_or(String::new(), |name| unquote(&name[1..])))
        };
        Ok(Some(AliasTag { base: name(base)?, access: name(access)?, offset }))
    }
}

impl<'a> Tracer<'a, '_> {
    /// The value that a transfer moves. One of a type with no size here has the size 0.
    pub fn value(&self, transfer: &Transfer, mask: Option<u128>) -> Moved {
        let size = self.machine.access_size(transfer.ty).unwrap_or(0);
        Moved::Value { size, class: Class::of(&self.machine.context[transfer.ty]), mask }
    }

    fn resolve(
        &mut self,
        access: &mut Access,
        transfer: &Transfer<'a>,
        moved: Moved,
    ) -> Result<()> {
        let readings = self.readings(transfer, moved)?;
        let (records, scalars): (Vec<_>, Vec<_>) =
            readings.iter().partition(|reading| self.record_of(&reading.view).is_some());
        let reading = match (&records[..], scalars.first()) {
            ([reading], _) | ([], Some(reading)) => reading,
            ([], None) => {
                access.reason = Some(self.why_unresolved(transfer)?);
                return Ok(());
            }
            _ => {
                access.reason = Some("its address has several types, which disagree");
                return Ok(());
            }
        };
        access.variable =
            reading.view.variable.map(|name| unquote(&self.file.source[name.range()]));
        match self.record_of(&reading.view) {
            Some(record) if reading.hits.iter().any(|hit| self.is_undescribed(hit)) => {
                access.record = Some(self.file.resolver.record_name(record));
                access.reason = Some(UNDESCRIBED);
            }
            Some(record) => {
                self.file.resolver.conclude(access, record, &reading.hits, moved.size())
            }
            None => access.resolution = Resolution::Scalar,
        }
        Ok(())
    }

    fn why_unresolved(&mut self, transfer: &Transfer<'a>) -> Result<&'static str> {
        let views = self.views(transfer.address)?;
        let is_incomplete = |view: &View| {
            self.record_of(view).is_some_and(|id| self.file.resolver.layouts.record(id).is_none())
        };
        Ok(if views.is_empty() {
            "its address leads back to no debug type"
        } else if views.iter().any(is_incomplete) {
            UNDESCRIBED
        } else if views.iter().any(|view| self.probe(view, Moved::FIRST_BYTE).1) {
            "its address leaves the record, for the next one in an array or for one around it"
        } else {
            "its address is in no member of the type it leads back to"
        })
    }

    /// Whether a hit is in the bytes that stand for what debug info leaves out.
    fn is_undescribed(&self, hit: &Hit) -> bool {
        let Resolver { context, names, .. } = &self.file.resolver;
        hit.steps.iter().any(|step| match (step.part, context.types.as_record(step.container)) {
            (Part::Member(index), Some(id)) => {
                names.name(id, index).is_none() && names.role(id, index) == MemberRole::Field
            }
            _ => false,
        })
    }

    /// The distinct answers that survive all the evidence. More than one means a conflict.
    pub fn readings(&mut self, transfer: &Transfer<'a>, moved: Moved) -> Result<Vec<Reading>> {
        if moved.size() == Some(0) {
            return Ok(Vec::new());
        }
        // A tag with a struct as its base states the source's own member path. On a `memset` that was
        // merged from stores, it is true of only one of them.
        let tag = self.file.tag(transfer)?.filter(|_| matches!(moved, Moved::Value { .. }));
        let tag = tag.filter(|it| it.base != it.access && !it.base.is_empty());
        let views = self.views(transfer.address)?;
        let mut readings: Vec<_> =
            views.into_iter().filter_map(|view| self.read(view, moved, tag.as_ref())).collect();
        if let Some(tag) = tag.as_ref().filter(|_| readings.is_empty())
            && let Some(id) = self.file.catalogue.of_tag(&tag.base)
        {
            let view = View::new(self.file.resolver.context[id].ty, Extent::Single);
            readings.extend(self.read(
                View { offset: tag.offset.into(), ..view },
                moved,
                Some(tag),
            ));
        }

        let is_exact =
            |hit: &Hit| hit.bits.is_some() || (hit.inside == 0 && Some(hit.size) == moved.size());
        prefer(&mut readings, |reading| reading.hits.iter().any(is_exact));
        prefer(&mut readings, |reading| reading.hits.len() == 1);
        let mut distinct: Vec<Reading> = Vec::new();
        for reading in readings {
            if !distinct.iter().any(|earlier| agree(&earlier.hits, &reading.hits)) {
                distinct.push(reading);
            }
        }
        Ok(distinct)
    }

    fn read(&self, view: View, moved: Moved, tag: Option<&AliasTag>) -> Option<Reading> {
        let resolver = &self.file.resolver;
        let (probe, is_doubtful) = self.probe(&view, moved);
        let mut found = resolver.leaves(view.root, &probe);
        let is_unsure = found.hits.is_empty() || found.hits.iter().any(|hit| hit.is_shifted);
        if view.is_loose && is_unsure && !probe.strides.is_empty() {
            found = resolver.leaves(view.root, &Probe { is_loose: true, ..probe });
        }
        let mut hits = found.hits;
        match tag {
            _ if found.is_cut_short => return None,
            Some(tag) if hits.iter().any(|hit| self.confirms(tag, hit)) => {
                hits.retain(|hit| hit.inside < 0 || self.confirms(tag, hit));
            }
            Some(_) => return None,
            None if is_doubtful => return None,
            // A pointer to a scalar may be moved and used in any way, and stays outside records.
            None if self.record_of(&view).is_none() => return Some(Reading { view, hits }),
            None => {}
        }
        // Bytes run on into the neighbours of what was indexed, so only alternatives are in doubt.
        let is_value = matches!(moved, Moved::Value { .. });
        if hits.len() > 1 && (is_value || resolver.diverge(&hits)) {
            for &ty in &view.indexed {
                prefer(&mut hits, |hit| hit.steps.iter().any(|step| self.is_step_in(step, ty)));
            }
            resolver.narrow(&mut hits, moved);
            if !self.is_optimised && resolver.diverge(&hits) && view.is_literal {
                prefer(&mut hits, |hit| self.ends_at_last_gep(&view, hit));
            }
        }
        (!hits.is_empty()).then_some(Reading { view, hits })
    }

    /// Whether a hit ends in the member path that a tag states.
    fn confirms(&self, tag: &AliasTag, hit: &Hit) -> bool {
        let mut offset = 0u64;
        hit.inside == 0
            && hit.steps.iter().rev().any(|step| {
                offset = offset.saturating_add(step.offset);
                let record = self.file.resolver.context.types.as_record(step.container);
                offset == tag.offset
                    && record.is_some_and(|id| self.file.catalogue.fits_tag(id, &tag.base))
            })
    }

    /// Whether a step could have been taken in the LLVM type `ty`.
    fn is_step_in(&self, step: &Step, ty: TypeId) -> bool {
        let resolver = &self.file.resolver;
        match (&resolver.context[step.container], &self.machine.context[ty]) {
            (Type::Record(id), _) => self.file.catalogue.fits_type(*id, ty, self.machine),
            (Type::Array { length, .. }, Type::Array { length: theirs, .. }) => {
                length == theirs && self.machine.size(ty) == Some(resolver.size_of(step.container))
            }
            _ => false,
        }
    }

    /// Unoptimised code has a `getelementptr` for each field and element, but none for a union's
    /// member or a base. So nothing else can follow the last one.
    fn ends_at_last_gep(&self, view: &View, hit: &Hit) -> bool {
        let resolver = &self.file.resolver;
        let has_gep =
            |step: &&Step| match (step.part, resolver.context.types.as_record(step.container)) {
                (Part::Member(index), Some(id)) => {
                    !resolver.is_union(step.container)
                        && resolver.names.role(id, index) != MemberRole::Base
                }
                _ => true,
            };
        hit.bits.is_some()
            || match (hit.steps.iter().rfind(has_gep), view.indexed.last()) {
                (Some(step), Some(ty)) => self.is_step_in(step, *ty),
                (step, ty) => step.is_none() && ty.is_none(),
            }
    }
}

const UNDESCRIBED: &str = "debug info leaves out this record's members: use -fstandalone-debug";

/// Whether two readings name the same members, one perhaps from further out.
fn agree(some: &[Hit], others: &[Hit]) -> bool {
    let same = |a: &Step, b: &Step| match (a.part, b.part) {
        (Part::Element(_), Part::Element(_)) => a.container == b.container,
        _ => a == b,
    };
    some.len() == others.len()
        && some.iter().zip(others).all(|(a, b)| {
            a.ty == b.ty && a.steps.iter().rev().zip(b.steps.iter().rev()).all(|(a, b)| same(a, b))
        })
}
