//! What one access touches: every view of its address goes to the resolver, and the access's size,
//! type, masks and TBAA tag decide between the answers.

use super::catalogue::Sight;
use super::code::Transfer;
use super::tracer::{Extent, Stepped, Tracer, View};
use crate::analysis::MemberRole;
use crate::ir::{RecordId, Type, TypeId};
use crate::query::{AliasTag, Claim, Class, Hit, Moved, Part, Probe, Resolver, Step, prefer};
use crate::support::diag::Result;
use crate::target::Os;

/// The tag of an access that may touch anything: a character, or a member of a union.
const ANY_TYPE: &str = "omnipotent char";

/// What an access touches according to one view.
pub struct Reading {
    pub view: View,
    pub hits: Vec<Hit>,
}

/// A tag with a struct as its base states the source's own member path.
fn states_path(tag: &&AliasTag) -> bool {
    tag.base != tag.access && !tag.base.is_empty()
}

fn is_exact(hit: &Hit, moved: Moved) -> bool {
    hit.bits.is_some() || (hit.inside == 0 && Some(hit.size) == moved.size())
}

impl<'a> Tracer<'a, '_> {
    /// The value that a transfer moves. One of a type with no size here has the size 0.
    pub fn value(&self, transfer: &Transfer, mask: Option<u128>) -> Moved {
        let size = self.machine.access_size(transfer.ty).unwrap_or(0);
        Moved::Value { size, class: Class::of(&self.machine.context[transfer.ty]), mask }
    }

    /// Whether the members of a record are out of this tracer's sight.
    pub fn hides(&self, id: RecordId) -> bool {
        self.file.catalogue.sight(id)
            < if self.borrows { Sight::Elsewhere } else { Sight::Described }
    }

    /// Whether a hit is in what debug info leaves out.
    pub fn is_undescribed(&self, hit: &Hit) -> bool {
        let Resolver { context, names, .. } = self.file.resolver;
        hit.steps.iter().any(|step| match (step.part, context.types.as_record(step.container)) {
            (_, Some(id)) if self.hides(id) => true,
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
        // On a `memset` that was merged from stores, a tag is true of only one of them.
        let tag = self.file.tag(transfer)?.filter(|_| matches!(moved, Moved::Value { .. }));
        let views = self.views(transfer.address)?;
        let mut readings: Vec<_> =
            views.into_iter().filter_map(|view| self.read(view, moved, tag.as_ref())).collect();
        let is_described =
            |reading: &Reading| !reading.hits.iter().any(|hit| self.is_undescribed(hit));
        if let Some(tag) =
            tag.as_ref().filter(states_path).filter(|_| !readings.iter().any(is_described))
            && let Some(id) = self.file.catalogue.of_tag(&tag.base)
        {
            let view = View::new(self.file.resolver.context[id].ty, Extent::Single);
            readings.extend(self.read(
                View { offset: tag.offset.into(), ..view },
                moved,
                Some(tag),
            ));
        }

        prefer(&mut readings, is_described);
        prefer(&mut readings, |reading| reading.hits.iter().any(|hit| is_exact(hit, moved)));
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
        let resolver = self.file.resolver;
        let record = self.record_of(&view);
        if record.is_some_and(|id| self.file.catalogue.sight(id) == Sight::Incomplete) {
            return None;
        }
        let (probe, has_left) = self.probe(&view, moved);
        let is_at_start = probe.offset == 0;
        let mut found = resolver.leaves(view.root, &probe);
        let is_unsure = found.hits.is_empty() || found.hits.iter().any(|hit| hit.is_shifted);
        if view.is_loose && is_unsure && !probe.strides.is_empty() {
            found = resolver.leaves(view.root, &Probe { is_loose: true, ..probe });
        }
        let (mut hits, path) = (found.hits, tag.filter(states_path));
        match path {
            _ if found.is_cut_short => return None,
            Some(tag) if hits.iter().any(|hit| self.confirms(tag, hit)) => {
                hits.retain(|hit| hit.inside < 0 || self.confirms(tag, hit));
            }
            Some(_) => return None,
            // A pointer to a scalar may be moved and used in any way, and stays outside records.
            None if record.is_none() => return Some(Reading { view, hits }),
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
        if path.is_none() {
            let claim = tag.map_or(Claim::of(moved, self.is_optimised), |tag| self.claim(tag));
            resolver.keep_fitting(&mut hits, claim);
        }

        // What follows a record may be the next of an array, a payload, or the rest of its holder.
        let is_in_a_record = match (moved, path) {
            _ if !has_left && view.stepped == Stepped::No => true,
            (_, Some(tag)) => {
                !has_left || record.is_some_and(|id| self.file.catalogue.fits_tag(id, &tag.base))
            }
            (Moved::Bytes(size), _) => {
                !has_left || (is_at_start && size == Some(resolver.size_of(view.root)))
            }
            _ if !has_left && hits.len() > 1 && !resolver.diverge(&hits) => true,
            _ => {
                let (count, are_alternatives) = (hits.len(), resolver.diverge(&hits));
                hits.retain(|hit| self.is_as_a_member(&view, hit, moved, tag, has_left));
                are_alternatives || hits.len() == count
            }
        };
        (is_in_a_record && !hits.is_empty()).then_some(Reading { view, hits })
    }

    /// What the tag of a scalar says of it.
    fn claim(&self, tag: &AliasTag) -> Option<Claim> {
        let target = &self.file.unit.target;
        let (class, size) = match &*tag.access {
            "short" => (Class::Int, Some(2)),
            "int" => (Class::Int, Some(4)),
            "long" if target.os == Os::Windows => (Class::Int, Some(4)),
            "long" => (Class::Int, Some(target.llvm.pointer(0).size)),
            "long long" => (Class::Int, Some(8)),
            "float" => (Class::Float, Some(4)),
            "double" => (Class::Float, Some(8)),
            "long double" => (Class::Float, None),
            // Such as `any pointer`, and `p2 int` for `int **`.
            name if name.ends_with(" pointer") => (Class::Pointer, None),
            name => name
                .strip_prefix('p')?
                .split(' ')
                .next()?
                .parse::<u32>()
                .ok()
                .map(|_| (Class::Pointer, None))?,
        };
        Some(Claim::Typed(class, size))
    }

    /// Whether an access with no member path in its tag is just what clang makes of this member.
    fn is_as_a_member(
        &self,
        view: &View,
        hit: &Hit,
        moved: Moved,
        tag: Option<&AliasTag>,
        has_left: bool,
    ) -> bool {
        let Moved::Value { mask, size, .. } = moved else { return false };
        let resolver = self.file.resolver;
        let is_just_it = match (&hit.bits, mask) {
            (Some(bits), Some(mask)) => i128::from(mask.count_ones()) <= bits.end - bits.start,
            (Some(bits), None) => *bits == (0..i128::from(size) * 8),
            (None, _) => is_exact(hit, moved),
        };
        let is_in_union = hit.steps.iter().any(|step| resolver.is_union(step.container));
        let is_as_clang_writes = match hit.bits {
            // Only what starts the record is reached with no `getelementptr`.
            _ if !self.is_optimised => {
                let is_inside = (0..resolver.size_of(view.root).into()).contains(&view.offset);
                (view.offset == 0 || (is_inside && !view.indexed.is_empty()))
                    && self.ends_at_last_gep(view, hit)
            }
            _ if !has_left => true,
            Some(_) => tag.is_none() && mask.is_some(),
            None => is_in_union && hit.size > 1 && tag.is_some_and(|it| it.access == ANY_TYPE),
        };
        is_just_it && is_as_clang_writes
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
    pub fn is_step_in(&self, step: &Step, ty: TypeId) -> bool {
        let resolver = self.file.resolver;
        match (&resolver.context[step.container], &self.machine.context[ty]) {
            (Type::Record(id), _) => self.file.catalogue.fits_type(*id, ty, self.machine),
            (Type::Array { length, .. }, Type::Array { length: theirs, .. }) => {
                length == theirs && self.machine.size(ty) == Some(resolver.size_of(step.container))
            }
            _ => false,
        }
    }

    /// Unoptimised code has a `getelementptr` for each field and element, but none for a union's
    /// member or a base.
    pub fn has_gep(&self, step: &Step) -> bool {
        let resolver = self.file.resolver;
        match (step.part, resolver.context.types.as_record(step.container)) {
            (Part::Member(index), Some(id)) => {
                !resolver.is_union(step.container)
                    && resolver.names.role(id, index) != MemberRole::Base
            }
            _ => true,
        }
    }

    /// Whether nothing follows the last `getelementptr` that would have one of its own.
    fn ends_at_last_gep(&self, view: &View, hit: &Hit) -> bool {
        let has_gep = |step: &&Step| self.has_gep(step);
        hit.bits.is_some()
            || match (hit.steps.iter().rfind(has_gep), view.indexed.last()) {
                (Some(step), Some(ty)) => self.is_step_in(step, *ty),
                (step, ty) => step.is_none() && ty.is_none(),
            }
    }
}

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
