//! An order of all types that does not depend on how threads ran.

use super::{AddressSpace, Context, Type, TypeId};

impl Context {
    /// Every type, each after its parts unless it is a record. First come those that were read, as
    /// they were read, then newer records, then the others by their structure.
    pub(crate) fn types_in_order(&self) -> Vec<TypeId> {
        let (types, first_made) = (&self.types, self.types.first_made());
        let mut order: Vec<_> = (0..first_made).map(TypeId::from_index).collect();
        // By type from `first_made` on: its level, and once that level is sorted, its position.
        let mut places: Vec<usize> = Vec::new();
        let mut levels: Vec<Vec<TypeId>> = Vec::new();
        let own = |ty: TypeId| ty.index().checked_sub(first_made);
        for (id, ty) in types.iter().skip(first_made) {
            let below = ty.parts().into_iter().filter_map(own).map(|part| places[part] + 1);
            let level = below.max().unwrap_or(0);
            places.push(level);
            levels.resize(levels.len().max(level + 1), Vec::new());
            levels[level].push(id);
        }
        for mut level in levels {
            let position = |ty| own(ty).map_or(ty, |it| TypeId::from_index(places[it]));
            level.sort_by_cached_key(|ty| match types.as_record(*ty) {
                Some(record) => Ok(record.index()),
                None => Err(self.structure(*ty, position)),
            });
            for ty in level {
                places[ty.index() - first_made] = order.len();
                order.push(ty);
            }
        }
        order
    }

    /// Tells a type from all others, with its names spelt out and its parts by their positions.
    fn structure(&self, ty: TypeId, position: impl Fn(TypeId) -> TypeId) -> String {
        let mut ty = self[ty].clone();
        ty.parts_mut().into_iter().for_each(|part| *part = position(*part));
        match ty {
            Type::Pointer { pointee, space: AddressSpace::Language(name) } => {
                format!("{pointee:?} in {}", &self[name])
            }
            Type::Unknown(text) => self[text].to_owned(),
            _ => format!("{ty:?}"),
        }
    }
}
