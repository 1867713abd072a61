//! Takes a type apart, so that a load, store or copy of a whole can become one for each part.

use crate::ir::{RecordKind, Type, TypeId, TypeRef};
use crate::passes::pass::PassContext;

/// Anything with more parts or bytes is moved better as a whole.
const MOST_PARTS: usize = 64;
const MOST_BYTES: u64 = 256;

/// Some bytes of an object, and their type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cell {
    pub offset: u64,
    pub size: u64,
    pub ty: TypeId,
}

impl Cell {
    pub fn end(self) -> u64 {
        self.offset + self.size
    }

    pub fn moved(self, by: u64) -> Self {
        Self { offset: self.offset + by, ..self }
    }
}

/// How the parts are to be reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Not at all.
    Whole,
    /// In a value, where no op selects an array's element or a bit-field's unit.
    InValue,
    /// By their addresses, or in a constant.
    Anywhere,
}

/// A whole or one of its parts, with its offset in the whole.
#[derive(Clone)]
pub struct Part {
    pub cell: Cell,
    /// Each with its index. `None` for a scalar, a union and whatever else stays in one piece.
    pub inner: Option<Vec<(usize, Part)>>,
}

impl Part {
    /// `None` for a type that has no size.
    pub fn of(ty: TypeRef<'_>, reach: Reach, context: &PassContext) -> Option<Self> {
        let cell = Cell { offset: 0, size: context.size_of(ty.id())?, ty: ty.id() };
        let is_wanted = reach != Reach::Whole && cell.size <= MOST_BYTES;
        let split =
            is_wanted.then(|| Self::split(ty, 0, reach, context, &mut { MOST_PARTS })).flatten();
        split.or(Some(Self { cell, inner: None }))
    }

    fn split(
        ty: TypeRef<'_>,
        offset: u64,
        reach: Reach,
        context: &PassContext,
        budget: &mut usize,
    ) -> Option<Self> {
        *budget = budget.checked_sub(1)?;
        let cell = Cell { offset, size: context.size_of(ty.id())?, ty: ty.id() };
        let is_unit = |it: TypeRef<'_>| matches!(it.kind(), Type::Bitfield { .. });
        let count = match (ty.record(), ty.kind()) {
            (Some(record), _) if record.kind() == RecordKind::Union => None,
            (Some(record), _) if reach == Reach::InValue && record.members().any(is_unit) => None,
            (Some(record), _) => Some(record.members().len()),
            // Padding is an array of bytes.
            (_, &Type::Array { element, length })
                if reach == Reach::Anywhere && context.size_of(element)? > 1 =>
            {
                Some(length as usize)
            }
            _ => None,
        };
        let Some(count) = count else { return Some(Self { cell, inner: None }) };
        let mut inner = Vec::new();
        for (index, (part, at)) in (0..count).filter_map(|it| Some((it, child(ty, it, context)?))) {
            inner.push((index, Self::split(part, offset + at, reach, context, budget)?));
        }
        Some(Self { cell, inner: Some(inner) })
    }

    /// Gives each part that stays in one piece, in order.
    pub fn leaves(&self, visit: &mut impl FnMut(Cell)) {
        match &self.inner {
            Some(inner) => inner.iter().for_each(|it| it.1.leaves(visit)),
            None => visit(self.cell),
        }
    }
}

/// The type and offset of a member or an element, unless it has no bytes.
pub fn child<'m>(
    ty: TypeRef<'m>,
    index: usize,
    context: &PassContext,
) -> Option<(TypeRef<'m>, u64)> {
    let part = ty.context().selected(ty.id(), index.try_into().ok()?, false)?;
    let size = context.size_of(part).filter(|it| *it > 0)?;
    let offset = match ty.record() {
        Some(record) => context.layouts.record(record.id())?.offsets[index],
        None => size * index as u64,
    };
    Some((ty.context().type_ref(part), offset))
}
