//! Reads which constructor, destructor or assignment a function is.

use super::key;
use crate::ir::{AttrRef, OpRef, RecordKind, TypeId};

/// What `#cir.cxx_ctor`, `#cir.cxx_dtor` or `#cir.cxx_assign` says of a function.
#[derive(Clone, Copy)]
pub struct SpecialMember {
    pub class: TypeId,
    pub kind: SpecialKind,
    /// Older front ends mark none.
    pub is_marked_trivial: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SpecialKind {
    /// A copy or move constructor.
    Copier,
    OtherConstructor,
    Destructor,
    Assignment,
}

impl SpecialMember {
    pub fn of(function: OpRef<'_>) -> Option<Self> {
        let info = function.get(key::FUNC_INFO)?;
        let parts = || info.params().flat_map(|(key, value)| key.into_iter().chain([value]));
        let copies = || parts().any(|part| matches!(part.keyword(), Some("copy" | "move")));
        let kind = match info.dialect_name()? {
            "cir.cxx_ctor" if copies() => SpecialKind::Copier,
            "cir.cxx_ctor" => SpecialKind::OtherConstructor,
            "cir.cxx_dtor" => SpecialKind::Destructor,
            "cir.cxx_assign" => SpecialKind::Assignment,
            _ => return None,
        };
        let mut mark = parts().skip_while(|part| part.keyword() != Some("trivial"));
        let is_marked_trivial = mark.next().is_some() && mark.next().is_none_or(AttrRef::is_set);
        Some(Self { class: parts().find_map(AttrRef::ty)?, kind, is_marked_trivial })
    }
}

/// The union that a function is the trivial assignment of. That copies its bytes, which only the
/// attribute says: the front end writes a body that copies each member, and for a union none.
pub fn assigned_union(function: OpRef<'_>) -> Option<TypeId> {
    let SpecialMember { class, kind, is_marked_trivial } = SpecialMember::of(function)?;
    let types = &function.context.types;
    let points_to_it = |ty: &TypeId| types.pointee(*ty) == Some(class);
    (kind == SpecialKind::Assignment
        && is_marked_trivial
        && types[types.as_record(class)?].kind == RecordKind::Union
        && matches!(&*function.signature()?.params, [to, from] if points_to_it(to) && points_to_it(from)))
    .then_some(class)
}
