//! Files of early 2023 compute with MLIR's integers, which no later op takes. They become signed.

use super::substitute::Substitution;
use crate::dialect::key;
use crate::ir::{Attr, AttrRef, Constant, Module, OpRef, Opcode, Sign, Type, TypeId};
use crate::support::integer::wrap;

pub fn give_signs(module: &mut Module) {
    if !computes_without_signs(module) {
        return;
    }
    let context = &module.context;
    let of_type = |ty: &mut Type| {
        if let Type::Int { sign: sign @ Sign::Signless, .. } = ty {
            *sign = Sign::Signed;
        }
    };
    let of_attr = |old: AttrRef<'_>, new: &mut Attr| match new {
        Attr::Constant(Constant::Int(value), ty) => {
            if let Type::Int { bits, sign: Sign::Signed, .. } = context[*ty] {
                *value = wrap(value, bits, true);
            }
        }
        Attr::Constant(..) | Attr::Type(_) => {}
        // The numbers inside other attributes stay MLIR's.
        _ => *new = old.get().clone(),
    };
    module.substitute(&Substitution::new(context, of_type, of_attr));
}

/// A module that casts to MLIR's integers, or has an unknown op, may mean them as MLIR's.
fn computes_without_signs(module: &Module) -> bool {
    // Every era can declare or point to one, as clang does for its personality and `__dso_handle`.
    let lacks_sign =
        |ty: TypeId| matches!(module.context[ty], Type::Int { sign: Sign::Signless, .. });
    let in_item = |item: OpRef<'_>| {
        let initial = item.get(key::INITIAL_VALUE).and_then(|it| Some(it.constant()?.1));
        let values = item.body.values.iter().map(|(_, value)| value.ty);
        values.chain(initial).any(lacks_sign)
    };
    let may_want_them = |op: OpRef<'_>| op.is(Opcode::BuiltinIntCast) || !op.is_known();
    module.items().any(in_item) && !module.items().flat_map(OpRef::scan_item).any(may_want_them)
}
