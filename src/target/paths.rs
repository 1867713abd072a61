//! Between the indices of a `#cir.global_view` and the offset that they lead to.

use super::Layouts;
use crate::ir::{Context, RecordKind, TypeId};

impl Layouts {
    /// How many bytes into a type a path leads. It wraps, as an address does.
    pub fn offset_of(&self, context: &Context, mut ty: TypeId, path: &[i64]) -> Option<i64> {
        path.iter().enumerate().try_fold(0i64, |offset, (position, &index)| {
            let record = context.types.as_record(ty);
            ty = context.selected(ty, index, position == 0)?;
            Some(offset.wrapping_add(match record {
                Some(id) => self.record(id)?.offsets[index as usize] as i64,
                None => index.wrapping_mul(self.of(ty)?.size as i64),
            }))
        })
    }

    /// The path to the outermost member or element that starts this many bytes into a type.
    pub fn path_to(&self, context: &Context, mut ty: TypeId, mut bytes: i64) -> Option<Vec<i64>> {
        let mut indices = Vec::new();
        while bytes != 0 {
            let (index, start) = match context.types.as_record(ty) {
                Some(id) => {
                    let layout = self.record(id)?;
                    let member = match context[id].kind {
                        RecordKind::Union => layout.storage_member?,
                        _ => layout.offsets.iter().rposition(|it| *it as i64 <= bytes)?,
                    };
                    (member as i64, layout.offsets[member] as i64)
                }
                None => {
                    let size = self.of(context.selected(ty, 0, indices.is_empty())?)?.size as i64;
                    let index = bytes.checked_div_euclid(size)?;
                    (index, index.checked_mul(size)?)
                }
            };
            ty = context.selected(ty, index, indices.is_empty())?;
            indices.push(index);
            bytes = bytes.checked_sub(start)?;
        }
        Some(indices)
    }
}
