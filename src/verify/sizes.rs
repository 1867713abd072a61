//! The size, alignment and member offsets of a verified module's types.

use super::Verified;
use crate::ir::TypeId;
use crate::target::Layout;

impl Verified {
    /// How many bytes a type takes in an array. `None` if it has no size, or is incomplete or unknown.
    pub fn size_of(&self, ty: TypeId) -> Option<u64> {
        self.layout_of(ty).map(|layout| layout.size)
    }

    /// The alignment that the target gives a type, in bytes. An `alignas` is no part of a type.
    pub fn align_of(&self, ty: TypeId) -> Option<u64> {
        self.layout_of(ty).map(|layout| layout.align)
    }

    /// The offset in bytes of each member of a record.
    pub fn member_offsets(&self, record: TypeId) -> Option<&[u64]> {
        let types = &self.module.context.types;
        let id = (record.index() < types.len()).then(|| types.as_record(record))??;
        Some(&self.layouts.record(id)?.offsets)
    }

    fn layout_of(&self, ty: TypeId) -> Option<Layout> {
        let (context, known) = (&self.module.context, self.layouts.inner_first().len());
        if !(known..context.types.len()).contains(&ty.index()) {
            return self.layouts.of(ty);
        }
        // It was made after the module was verified, as may its parts have been.
        let mut layouts = self.layouts.clone();
        let newer = (known..=ty.index()).map(TypeId::from_index);
        newer.fold(None, |_, ty| layouts.add(context, &self.target, ty))
    }
}
