//! The types that a module uses now, as opposed to all that its context has ever held.

use super::{Attr, Module, OpRef, PropertyValue, TypeId};

impl Module {
    /// By type, whether an op, an attribute or one of `others` has it, at any depth.
    pub(crate) fn used_types(&self, others: impl Iterator<Item = TypeId>) -> Vec<bool> {
        let mut pending: Vec<_> = others.collect();
        pending.extend(self.used_attrs().into_iter().filter_map(|(attr, _)| match *attr.get() {
            Attr::Type(ty) | Attr::Constant(_, ty) => Some(ty),
            _ => None,
        }));
        for op in self.items().flat_map(OpRef::walk) {
            let args = op.regions().flat_map(|it| it.blocks()).flat_map(|it| it.args());
            pending.extend(op.results().chain(args).map(|it| it.ty));
            pending
                .extend(op.signature().iter().flat_map(|it| it.params.iter().chain([&it.result])));
            pending.extend(op.properties().filter_map(|(_, value)| match value {
                PropertyValue::Type(ty) => Some(ty),
                _ => None,
            }));
        }
        let mut used = vec![false; self.context.types.len()];
        while let Some(ty) = pending.pop() {
            if !std::mem::replace(&mut used[ty.index()], true) {
                pending.extend(self.context.types.parts(ty));
            }
        }
        used
    }
}
