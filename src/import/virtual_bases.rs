//! Where virtual bases lie. Debug info leaves their offsets to the vtable, so they are worked out
//! by the Itanium C++ ABI and checked against the size of the class.

use super::contents::{Contents, Field, FieldKind, Occupancy};
use super::metadata::Node;
use super::types::{Converter, stated_align};
use crate::ir::RecordId;
use crate::target::Os;

impl Converter<'_> {
    /// A class with virtual bases and nothing at offset 0 shares the vtable pointer of one that
    /// has no data. That base then counts as a field.
    pub fn share_vptr(&self, contents: &mut Contents, node: Node) {
        let is_first = |field: &Field| field.offset == 0 && field.occupancy == Occupancy::Occupied;
        if contents.virtual_bases.is_empty() || contents.fields.iter().any(is_first) {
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
            None => contents.has_hidden_parts = true,
        }
        contents.shared_bases.extend(chosen);
    }

    /// The other virtual bases of a complete object. `None` if placing them takes more than debug
    /// info tells.
    pub fn virtual_fields(&self, contents: &Contents, node: Node, size: u64) -> Option<Vec<Field>> {
        if contents.virtual_bases.is_empty() {
            return Some(Vec::new());
        }
        if self.target.os == Os::Windows || contents.has_hidden_parts {
            return None;
        }
        let fields = self.place(contents, node, size, false)?;
        let is_same =
            |tight: Vec<Field>| tight.iter().zip(&fields).all(|(a, b)| a.offset == b.offset);
        self.place(contents, node, size, true).is_none_or(is_same).then_some(fields)
    }

    /// `None` unless the bases come to `size`. `is_tight` takes each class to end as early as it can.
    fn place(
        &self,
        contents: &Contents,
        node: Node,
        size: u64,
        is_tight: bool,
    ) -> Option<Vec<Field>> {
        let slack = |class: &Contents| if is_tight { class.slack } else { 0 };
        let has_data = |field: &&Field| {
            field.occupancy != Occupancy::Empty || !matches!(field.kind, FieldKind::Base(_))
        };
        let own_end = contents.fields.iter().filter(has_data).map(|it| self.data_end(it)).max()?;
        let mut end = own_end.saturating_sub(slack(contents));
        let mut align = contents.own_align().max(stated_align(node).unwrap_or(1));
        let mut fields = Vec::new();
        for &id in contents.virtual_bases.iter().filter(|id| !contents.shared_bases.contains(id)) {
            let mut field = self.virtual_field(id, node)?;
            align = align.max(field.align);
            if field.occupancy != Occupancy::Empty {
                field.offset =
                    end.checked_next_multiple_of(field.align).filter(|it| *it <= size)?;
                end = self.data_end(&field).saturating_sub(slack(self.contents(id)?));
            }
            fields.push(field);
        }
        (end.max(contents.data_size).next_multiple_of(align) == size).then_some(fields)
    }

    /// The alignment that a class has on account of its virtual bases.
    pub fn virtual_align(&self, contents: &Contents) -> u64 {
        let align = |id: &RecordId| self.types.origins[id.index()].align;
        contents.virtual_bases.iter().filter_map(align).max().unwrap_or(1)
    }

    /// At offset 0.
    fn virtual_field(&self, id: RecordId, derived: Node) -> Option<Field> {
        let base = self.contents(id).filter(|base| !base.has_hidden_parts)?;
        let (origin, ty) = (&self.types.origins[id.index()], self.context[id].ty);
        let (size, align) = match base.virtual_bases.is_empty() {
            true => (self.layouts.of(ty)?.size, origin.align?),
            false => (base.data_size, base.own_align()),
        };
        Some(Field {
            kind: FieldKind::Base(origin.name.clone()),
            ty,
            offset: 0,
            size,
            align,
            stated_align: None,
            occupancy: if base.is_empty { Occupancy::Empty } else { Occupancy::Occupied },
            span: derived.span(),
        })
    }
}
