//! Where virtual bases lie. Debug info leaves their offsets to the vtable. A class's LLVM type shows
//! them if the file has one. Otherwise they are placed by the Itanium C++ ABI, in every way that
//! unseen packing allows, and count as known only if all the ways that fit the class agree.

use rustc_hash::FxHashSet;
use thin_vec::ThinVec;

use super::alignment::allowed_by;
use super::contents::{Contents, Field, FieldKind, Occupancy};
use super::evidence::Bounds;
use super::keys::Key;
use super::metadata::Node;
use super::naming::own_name;
use super::types::Converter;
use crate::ir::{RecordId, Type};
use crate::support::limits::recurse;
use crate::target::Os;

/// How many parts are visited for one class, and how many placements are tried, before giving up.
const MOST_WORK: usize = 4096;

/// Empty classes with their offsets. Two of one class may not share an address.
type Empties = Vec<(RecordId, u64)>;

/// A virtual base that is yet to be placed.
struct Unplaced {
    field: Field,
    /// Its alignment in this class.
    bounds: Bounds,
    /// The most and the least room that it may take.
    sizes: [u64; 2],
    empties: Empties,
    /// Where the LLVM type has it.
    seen_at: Option<u64>,
}

/// One way to place the first few virtual bases.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Placement {
    offsets: Vec<u64>,
    /// Of the data, which an empty base does not move.
    end: u64,
    /// Of everything.
    reach: u64,
    align: u64,
}

impl Converter<'_> {
    /// A class with virtual bases and nothing at offset 0 shares the vtable pointer of one that
    /// has no data. That base then counts as a field.
    pub fn share_vptr(&self, contents: &mut Contents, node: Node) {
        let is_first = |field: &Field| field.offset == 0 && field.occupancy == Occupancy::Occupied;
        // Microsoft's ABI shares nothing, and has a pointer to the bases that debug info leaves out.
        if contents.virtual_bases.is_empty()
            || self.target.os == Os::Windows
            || contents.fields.iter().any(is_first)
        {
            return;
        }
        let pointer = self.target.llvm.pointer(0).size;
        let is_only_vptr = |id: &RecordId| {
            self.contents(*id).is_some_and(|base| base.is_dynamic && base.data_size == pointer)
        };
        let candidates = contents.virtual_bases.iter().copied().filter(is_only_vptr);
        let chosen = candidates.min_by_key(|id| contents.shared_bases.contains(id));
        match chosen.and_then(|id| self.virtual_field(id, node)) {
            Some(field) => contents.fields.push(Field { size: pointer, ..field }),
            // Its own vtable pointer is not listed unless it has a virtual function.
            None => contents.has_hidden_parts = true,
        }
        contents.shared_bases.extend(chosen);
    }

    /// The other virtual bases of a complete object, without any empty one whose place is in doubt.
    /// `None` if the place of one that holds data is.
    pub fn virtual_fields(
        &mut self,
        id: RecordId,
        contents: &Contents,
        node: Node,
        bounds: Bounds,
    ) -> Option<ThinVec<Field>> {
        if contents.virtual_bases.is_empty() {
            return Some(ThinVec::new());
        }
        if self.target.os == Os::Windows || contents.has_hidden_parts {
            return None;
        }
        let size = node.bytes(Key::Size).unwrap_or(0);
        let (mut work, mut own_empties) = (MOST_WORK, Empties::new());
        self.empties(&contents.fields, 0, &mut own_empties, &mut work)?;
        let bases = self.unplaced(id, contents, node, bounds, &mut work)?;

        let has_data = |field: &&Field| {
            field.occupancy != Occupancy::Empty || !matches!(field.kind, FieldKind::Base(_))
        };
        let end = contents.fields.iter().filter(has_data).map(|it| self.data_end(it)).max()?;
        let start = |end| Placement {
            offsets: Vec::new(),
            end,
            reach: contents.data_size - contents.slack,
            align: 1,
        };
        let mut ways: FxHashSet<_> =
            [end, end.saturating_sub(contents.slack)].map(start).into_iter().collect();
        for (index, base) in bases.iter().enumerate() {
            let next = ways.iter().flat_map(|way| {
                let placed = bases.iter().zip(&way.offsets).flat_map(|(base, offset)| {
                    base.empties.iter().map(move |(class, at)| (*class, at + offset))
                });
                way.with(base, &placed.chain(own_empties.iter().copied()).collect(), size)
            });
            ways = next.collect();
            work = work.checked_sub(ways.len() * (index + 1))?;
        }
        ways.retain(|way| {
            let fits = |align| align >= way.align && way.reach.next_multiple_of(align) == size;
            bounds.each().any(fits)
        });

        let any = ways.iter().next()?;
        let mut fields = ThinVec::new();
        for (index, Unplaced { field, .. }) in bases.into_iter().enumerate() {
            let offset = any.offsets[index];
            if ways.iter().all(|way| way.offsets[index] == offset) {
                fields.push(Field { offset, ..field });
            } else if field.occupancy != Occupancy::Empty {
                return None;
            }
        }
        Some(fields)
    }

    fn unplaced(
        &mut self,
        id: RecordId,
        contents: &Contents,
        node: Node,
        bounds: Bounds,
        work: &mut usize,
    ) -> Option<Vec<Unplaced>> {
        let mut seen = self.records_in_struct_type(id, node.bytes(Key::Size).unwrap_or(0));
        seen.retain(|(_, at)| {
            contents.fields.iter().all(|it| it.offset != *at || it.occupancy == Occupancy::Empty)
        });
        // Packing the class packs its bases too. An alignment that is written on it hides that.
        let least_packing =
            if node.text(Key::Align).is_some() { contents.bounds.least } else { bounds.least };
        let own = contents.virtual_bases.iter().filter(|id| !contents.shared_bases.contains(id));
        let unplaced = own.map(|&base| {
            let (field, class) = (self.virtual_field(base, node)?, self.contents(base)?);
            let origin = &self.types.origins[base.index()];
            let least =
                if class.virtual_bases.is_empty() { origin.bounds } else { class.bounds }.least;
            let mut empties = Empties::new();
            self.empties(std::slice::from_ref(&field), 0, &mut empties, work)?;
            let name = &origin.name[..own_name(&origin.name).end];
            let mut places = seen.iter().filter(|it| it.0 == name).map(|it| it.1);
            let is_sole = |other: &RecordId| {
                let other = &self.types.origins[other.index()].name;
                other == &origin.name || !other.starts_with(&format!("{name}<"))
            };
            let seen_at = places
                .next()
                .filter(|_| places.next().is_none() && contents.virtual_bases.iter().all(is_sole));
            let size = self.data_end(&field);
            Some(Unplaced {
                bounds: Bounds { least: least.min(least_packing), most: field.most_align }
                    .and(Bounds { least: 1, ..bounds }),
                sizes: [size, size.saturating_sub(class.slack)],
                seen_at: seen_at.filter(|_| !class.is_empty),
                field,
                empties,
            })
        });
        unplaced.collect()
    }

    /// Adds the empty classes in `fields`, which lie at `start`. `None` if they cannot all be seen.
    fn empties(
        &self,
        fields: &[Field],
        start: u64,
        found: &mut Empties,
        work: &mut usize,
    ) -> Option<()> {
        for field in fields {
            *work = work.checked_sub(1)?;
            let types = &self.context.types;
            let Some(id) = types.as_record(types.innermost(field.ty)) else { continue };
            let is_base = matches!(field.kind, FieldKind::Base(_));
            let Some(class) = self.contents(id).filter(|it| !it.has_hidden_parts) else {
                // Data that lies after the vtable pointer is in no base's way.
                if is_base || field.occupancy != Occupancy::Occupied {
                    return None;
                }
                continue;
            };
            let is_none = matches!(self.context[field.ty], Type::Array { length: 0, .. });
            let at = start.checked_add(field.offset)?;
            found.extend((class.is_empty && !is_none).then_some((id, at)));
            let virtual_fields = if is_base { &[][..] } else { &class.virtual_fields[..] };
            for inner in [&class.fields[..], virtual_fields] {
                recurse(|| self.empties(inner, at, found, work))?;
            }
        }
        Some(())
    }

    /// The alignment that a class has on account of its virtual bases: the likeliest, and the most.
    pub fn virtual_align(&self, contents: &Contents) -> (u64, u64) {
        let origins = contents.virtual_bases.iter().map(|id| &self.types.origins[id.index()]);
        let pointer =
            if contents.virtual_bases.is_empty() { 1 } else { self.target.llvm.pointer(0).align };
        origins.fold((pointer, pointer), |(likely, most), it| {
            (likely.max(it.align.unwrap_or(1)), most.max(it.bounds.most))
        })
    }

    /// At offset 0.
    fn virtual_field(&self, id: RecordId, derived: Node) -> Option<Field> {
        let base = self.contents(id).filter(|base| !base.has_hidden_parts)?;
        let (origin, ty) = (&self.types.origins[id.index()], self.context[id].ty);
        let whole = self.layouts.of(ty)?.size;
        let (size, align) = match base.virtual_bases.is_empty() {
            true => (whole, origin.align?),
            false => (base.data_size, base.own_align()),
        };
        Some(Field {
            kind: FieldKind::Base(self.name_as_base(id)),
            ty,
            offset: 0,
            size,
            align,
            most_align: base.bounds.most.min(origin.bounds.most).min(allowed_by(whole)),
            stated_align: None,
            occupancy: if base.is_empty { Occupancy::Empty } else { Occupancy::Occupied },
            spelling: None,
            span: derived.span(),
        })
    }
}

impl Placement {
    /// Each way to go on with one more base, in a class of `size` bytes.
    fn with(&self, base: &Unplaced, taken: &FxHashSet<(RecordId, u64)>, size: u64) -> Vec<Self> {
        let is_free = |offset: &u64| {
            base.empties.iter().all(|(class, at)| !taken.contains(&(*class, at + offset)))
        };
        let is_empty = base.field.occupancy == Occupancy::Empty;
        let mut ways = Vec::new();
        for align in base.bounds.each() {
            let later = (self.end.next_multiple_of(align)..size).step_by(align as usize);
            let offset = is_empty.then_some(0).into_iter().chain(later).find(is_free);
            let Some(offset) = offset.filter(|it| base.seen_at.is_none_or(|seen| seen == *it))
            else {
                continue;
            };
            for room in base.sizes {
                let room = if is_empty { base.field.size } else { room };
                ways.push(Self {
                    offsets: self.offsets.iter().copied().chain([offset]).collect(),
                    end: if is_empty { self.end } else { offset + room },
                    reach: self.reach.max(offset + room),
                    align: self.align.max(align),
                });
            }
        }
        ways
    }
}
