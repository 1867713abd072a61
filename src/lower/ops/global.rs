//! Lowers a global.

use super::initialiser;
use super::linkage::{linking, llvm_name, lower_alias, tls_model};
use super::prelude::*;
use crate::dialect::rows::initialiser::{has_code, stated_guard};
use crate::dialect::rows::linkage::address_space;
use crate::dialect::words::Linkage;
use crate::llvm::{self, Const, ConstValue};
use crate::lower::{Definitions, Lowering, constant, unsupported};

pub fn lower<'m>(shared: &'m Lowering<'m>, op: OpRef<'m>) -> Result<Definitions> {
    let (env, refuse) = (&shared.env, |why: String| unsupported(op, why));
    // `initialiser` reads these, for the code that starts the program and for each use.
    op.dismiss(&[
        key::DYNAMIC_INIT_GUARD.any(),
        key::DYNAMIC_INIT_INFO.any(),
        key::TLS_REFS.any(),
        key::INIT_PRIORITY.any(),
        // The ops of its code say so too.
        key::STRICTFP.any(),
    ]);
    if op.has(key::ALIASEE) {
        // An alias has the storage of what it names.
        op.dismiss(&[
            key::SYM_TYPE.any(),
            key::CONSTANT.any(),
            key::TLS_MODEL.any(),
            key::ADDR_SPACE.any(),
            key::LANG_ADDRESS_SPACE.any(),
        ]);
        return lower_alias(shared, op);
    }
    if op.has(key::LANG_ADDRESS_SPACE) {
        return Err(refuse("only a GPU target can number its address space".into()));
    }
    let initial = op.get(key::INITIAL_VALUE).map(|it| constant::in_memory(env, it));
    let initial = initial.transpose().map_err(refuse)?;
    let cir_type = op.get(key::SYM_TYPE).unwrap_or(TypeId::UNDETERMINED);
    let is_incomplete =
        env.layouts.of(cir_type).is_none() && env.context.types.is_aggregate(cir_type);
    let ty = match &initial {
        Some(initial) => initial.ty.clone(),
        None if is_incomplete => Ty::I8,
        None => env.types.memory(cir_type).map_err(refuse)?,
    };
    let has_code = has_code(op);
    let initializer = initial.or_else(|| op.is_definition().then(|| Const::zero(ty.clone())));

    let mut linking = linking(shared, op, initializer.is_some())?;
    linking.align = linking.align.or(env.layouts.of(cir_type).map(|layout| layout.align));
    let constant = op.has(key::CONSTANT) && !has_code && stated_guard(op).is_none();
    let is_zero = |it: &Const| {
        matches!(it.value, ConstValue::Zero | ConstValue::Int(0) | ConstValue::Float(0))
    };
    match op.linkage() {
        Linkage::Common if constant || !initializer.as_ref().is_some_and(is_zero) => {
            return Err(refuse("a `common` global must be zero and cannot be constant".into()));
        }
        Linkage::Appending if initializer.is_some() && !matches!(ty, Ty::Array(_)) => {
            return Err(refuse("an `appending` global must be an array".into()));
        }
        _ => {}
    }
    let address_space =
        address_space(op).ok_or_else(|| refuse("an address space's number has 24 bits".into()))?;

    let mut definitions =
        if has_code { initialiser::lower_code(shared, op)? } else { Definitions::default() };
    let name = llvm_name(shared, op, true)?;
    definitions.globals.push(llvm::Global {
        name,
        linking,
        ty,
        initializer,
        constant,
        thread_local: tls_model(op),
        address_space,
    });
    Ok(definitions)
}
