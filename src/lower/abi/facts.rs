//! What the conventions ask about each type, worked out once from the innermost type outward.

use std::ops::Index;

use smallvec::SmallVec;

use super::alignment::Alignment;
use super::convention::Convention;
use super::eightbytes::Eightbytes;
use super::homogeneous::Homogeneous;
use super::scalars::{Part, Scalars};
use super::subject::Subject;
use crate::analysis::{Doubt, Field, Members, Purpose};
use crate::analysis::{Seen, Signs};
use crate::ir::{AddressSpace, RecordBody, RecordId, RecordKind, Type, TypeId};
use crate::target::{Layout, RecordLayout};

#[derive(Clone, Default)]
pub struct Facts {
    pub alignment: Alignment,
    /// The source's `alignof` without an alignment that is written on the record itself.
    pub member_align: u64,
    /// It holds no data.
    pub empty: bool,
    /// It holds data, and all of that is pointers.
    pub only_pointers: bool,
    /// It is or holds a record with a flexible array member.
    pub flexible: bool,
    /// It is or holds a record with a member that may or may not be padding.
    pub doubtful: bool,
    pub homogeneous: Option<Homogeneous>,
    pub eightbytes: Eightbytes,
    pub scalars: Scalars,
}

pub struct Table {
    facts: Vec<Facts>,
    /// Whether the module is C++.
    pub cxx: bool,
}

impl Index<TypeId> for Table {
    type Output = Facts;

    fn index(&self, ty: TypeId) -> &Facts {
        &self.facts[ty.index()]
    }
}

impl Table {
    pub fn new(subject: Subject, signs: &[&Signs], doubt: Doubt) -> Self {
        let facts = vec![Facts::default(); subject.context.types.len()];
        let mut table = Self { facts, cxx: subject.module.is_cxx() };
        let reads_units = Convention::of(subject.target).reads_bit_fields();
        let members = Members::new(subject.module, subject.target, subject.layouts, reads_units);
        let seen = Signs::alignments(signs, subject.module, subject.layouts);
        for &ty in subject.layouts.inner_first() {
            let Some(layout) = subject.layouts.of(ty) else { continue };
            table.facts[ty.index()] = match subject.context[ty] {
                Type::Record(id) => {
                    let seen = seen.get(&ty).copied().unwrap_or_default();
                    table.record(subject, id, &members, seen, doubt)
                }
                Type::Array { element, length } => table.repeat(element, length, layout),
                Type::Complex(part) => Facts {
                    scalars: table[part].scalars.complex(layout.size),
                    ..table.repeat(part, 2, layout)
                },
                _ => Self::scalar(subject, ty, layout),
            };
        }
        table
    }

    fn scalar(subject: Subject, ty: TypeId, layout: Layout) -> Facts {
        Facts {
            alignment: Alignment::exactly(layout.align),
            member_align: layout.align,
            only_pointers: matches!(
                subject.context[ty],
                Type::Pointer { space: AddressSpace::Target(0), .. }
            ),
            homogeneous: Homogeneous::scalar(subject, ty, layout.size),
            eightbytes: Eightbytes::scalar(subject, ty, layout.size),
            scalars: Scalars::scalar(subject, ty, layout.size),
            ..Facts::default()
        }
    }

    fn repeat(&self, element: TypeId, length: u64, layout: Layout) -> Facts {
        let element = &self[element];
        Facts {
            member_align: element.alignment.own,
            empty: element.empty || length == 0,
            homogeneous: element.homogeneous.and_then(|it| it.repeated(length)),
            eightbytes: element.eightbytes.repeated(length, layout.size),
            scalars: element.scalars.repeated(length, layout.size, self.cxx),
            ..element.clone()
        }
    }

    fn record(
        &self,
        subject: Subject,
        id: RecordId,
        members: &Members,
        seen: Seen,
        doubt: Doubt,
    ) -> Facts {
        let record = &subject.context[id];
        let (Some(body), Some(layout)) = (&record.body, subject.layouts.record(id)) else {
            return Facts::default();
        };
        let fields = members.of(id, body, layout);
        let is_union = record.kind == RecordKind::Union;
        let holds_data = |field: &Field| match field.purpose {
            _ if layout.stated.empty => false,
            Purpose::Data | Purpose::Bits => true,
            Purpose::Empty | Purpose::Padding => false,
            Purpose::Doubtful => doubt == Doubt::Data,
        };
        let data = || fields.iter().filter(|field| holds_data(field));
        let any = |test: fn(&Facts) -> bool| fields.iter().any(|field| test(&self[field.ty]));

        let (alignment, member_align) =
            self.alignments(subject, body, layout, &fields, seen, doubt);

        let has_no_elements =
            |field: &Field| matches!(subject.context[field.ty], Type::Array { length: 0, .. });
        let ends_open =
            !is_union && fields.len() > 1 && data().next_back().is_some_and(has_no_elements);
        let flexible = ends_open || any(|facts| facts.flexible);
        // In C++ a member of an empty class still takes a byte, and counts.
        let is_empty = |field: &Field| self[field.ty].empty && (!self.cxx || field.size == 0);
        let empty = data().all(is_empty);
        let homogeneous = data()
            .filter(|field| !self[field.ty].empty)
            .map(|field| self[field.ty].homogeneous)
            .reduce(|all, next| all?.joined(next?, is_union))
            .flatten()
            .filter(|all| all.size() == layout.size && !fields.iter().any(has_no_elements));

        let parts = fields.iter().map(|field| Part {
            field,
            scalars: &self[field.ty].scalars,
            holds_data: holds_data(field) && !is_empty(field),
        });
        let scalars = match flexible {
            true => Scalars::default(),
            false => {
                let parts: SmallVec<[_; 8]> = parts.collect();
                Scalars::record(subject, &parts, layout.size, is_union)
            }
        };

        let mut eightbytes = Eightbytes::blank();
        for field in fields.iter().filter(|_| layout.size <= Eightbytes::SIZE) {
            let facts = &self[field.ty];
            if holds_data(field) {
                let align = if field.purpose == Purpose::Bits { 1 } else { facts.alignment.own };
                eightbytes.merge(&facts.eightbytes, field.offset, align);
            }
            if !matches!(field.purpose, Purpose::Padding | Purpose::Empty) {
                eightbytes.carry(&facts.eightbytes, field.offset);
            }
        }

        if layout.size > Eightbytes::SIZE {
            let members = fields.iter().filter(|field| !is_union || holds_data(field));
            let members = members.map(|field| (&self[field.ty].eightbytes, field.size));
            eightbytes = Eightbytes::large(members, layout.size, is_union);
        }

        Facts {
            alignment,
            member_align,
            empty,
            only_pointers: !empty
                && data().all(|field| self[field.ty].only_pointers)
                && fields.iter().all(|field| field.purpose != Purpose::Empty),
            flexible,
            doubtful: any(|facts| facts.doubtful)
                || fields.iter().any(|field| field.purpose == Purpose::Doubtful),
            homogeneous,
            eightbytes: eightbytes.finished(subject, layout.size, flexible),
            scalars,
        }
    }

    /// A record's [`Facts::alignment`] and [`Facts::member_align`].
    fn alignments(
        &self,
        subject: Subject,
        body: &RecordBody,
        layout: &RecordLayout,
        fields: &[Field],
        seen: Seen,
        doubt: Doubt,
    ) -> (Alignment, u64) {
        let convention = Convention::of(subject.target);
        let of_members = fields.iter().map(|field| self[field.ty].alignment);
        let of_members = of_members.fold(Alignment::exactly(1), Alignment::with);
        let declared = alignment_by_bit_fields(subject, body, fields);
        let (mut forced_inside, forced) = alignment_by_padding(fields, layout.size);
        if convention == Convention::Aapcs && doubt == Doubt::Padding {
            // Of two doubtful members, one is not at the end.
            let is_doubtful = fields.iter().any(|field| field.purpose == Purpose::Doubtful);
            forced_inside = if is_doubtful { forced } else { forced_inside };
        }
        let given = |it: Alignment| it.given(seen, layout.size, convention.moving_alignment());
        let alignment = match layout.stated.align {
            Some(stated) => Alignment::exactly(stated),
            None if body.packed => given(Alignment::exactly(forced)),
            None => {
                let declared = Some(declared).filter(|it| layout.size.is_multiple_of(*it));
                given(Alignment::exactly(forced.max(declared.unwrap_or(1))).with(of_members))
            }
        };
        // A bit-field that no op shows may have any type, so it explains any alignment.
        let is_hidden = |field: &Field| field.unit.is_some_and(|unit| !unit.is_whole);
        let implied = match fields.iter().any(is_hidden) {
            true => alignment.own,
            false => of_members.own.max(forced_inside).max(declared).min(alignment.own),
        };
        (alignment, layout.stated.member_align.unwrap_or(implied))
    }
}

/// The most that a bit-field's declared type asks for. Only on ARM does one with no name count.
fn alignment_by_bit_fields(subject: Subject, body: &RecordBody, fields: &[Field]) -> u64 {
    let convention = Convention::of(subject.target);
    if !convention.reads_bit_fields() {
        return 1;
    }
    let listed = body.members.iter().flat_map(|member| match &subject.context[member.ty] {
        Type::Bitfield { fields, .. } => &fields[..],
        _ => &[],
    });
    let all = listed.copied().chain(fields.iter().filter_map(|field| field.unit?.first));
    let all = all.filter(|field| field.named || convention == Convention::Aapcs);
    all.filter_map(|field| Some(subject.layouts.of(field.ty)?.align)).fold(1, u64::max)
}

/// The least alignments that explain the padding between a record's members, and all its padding.
fn alignment_by_padding(fields: &[Field], size: u64) -> (u64, u64) {
    let shown =
        |field: &Field| field.aligns_to().filter(|it| size.is_multiple_of(*it)).unwrap_or(1);
    let with = |purpose| fields.iter().filter(move |field| field.purpose == purpose);
    let inside = with(Purpose::Padding).filter(|field| field.offset + field.size < size);
    // At least one of the doubtful members is padding.
    let least = with(Purpose::Doubtful).map(shown).min().unwrap_or(1);
    (inside.map(shown).fold(1, u64::max), with(Purpose::Padding).map(shown).fold(least, u64::max))
}
