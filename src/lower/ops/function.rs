//! Lowers a function.

use super::attributes::{function_attrs, target_attrs};
use super::linkage::{linking, llvm_name, lower_alias};
use super::prelude::*;
use crate::dialect::assigned_union;
use crate::dialect::rows::linkage::priority;
use crate::llvm::{self, Prototype, Structor};
use crate::lower::{Definitions, Lowering, unsupported};
use crate::target::Arch;

pub fn lower<'m>(shared: &'m Lowering<'m>, op: OpRef<'m>) -> Result<Definitions> {
    // These decide how it is called, which the first caller on any thread may have worked out.
    op.dismiss(&[
        key::ARG_ATTRS.any(),
        key::RES_ATTRS.any(),
        key::CALLING_CONV.any(),
        key::NO_PROTO.any(),
        key::REQUIRES_CALL_CONV_LOWERING.any(),
        key::FUNC_INFO.any(),
    ]);
    let mut attrs = function_attrs(op);
    // WebAssembly's linker checks signatures, so LLVM must take this one from the calls.
    if matches!(shared.env.target.arch, Arch::Wasm32 | Arch::Wasm64)
        && op.has(key::NO_PROTO)
        && op.region("body").is_empty()
        && op.signature().is_some_and(|it| it.variadic && it.params.is_empty())
    {
        attrs.push(llvm::FunctionAttr::Text("no-prototype", "".into()));
    }
    let mut definitions = match op.has(key::ALIASEE) {
        // A call of an alias has the attributes of the function behind it.
        true => lower_alias(shared, op)?,
        false => define(shared, op, attrs)?,
    };
    for (property, list) in [
        (key::GLOBAL_CTOR_PRIORITY, &mut definitions.constructors),
        (key::GLOBAL_DTOR_PRIORITY, &mut definitions.destructors),
    ] {
        if op.has(property) {
            let function = shared.symbol_of(op);
            list.push(Structor::new(function, priority(op, property)));
        }
    }
    Ok(definitions)
}

fn define<'m>(
    shared: &'m Lowering<'m>,
    op: OpRef<'m>,
    attrs: Vec<llvm::FunctionAttr>,
) -> Result<Definitions> {
    let (name, region) = (llvm_name(shared, op, !op.region("body").is_empty())?, op.region("body"));
    let (prototype, body, personality, mut definitions) = match shared.convention(op) {
        Ok(convention) if !region.is_empty() => {
            let mut builder = Builder::new(shared, op);
            op.get(key::PERSONALITY).into_iter().for_each(|name| builder.set_personality(name));
            let prototype = convention.prototype.clone();
            let arguments = builder.enter(convention.clone())?;
            if let Some(union) = assigned_union(op) {
                builder.copy(union, (arguments[0], 1), (arguments[1], 1), false)?;
            }
            builder.region_with(region, &arguments, &[])?;
            let personality = builder.personality.take();
            let (body, definitions) = builder.finish()?;
            (prototype, Some(body), personality, definitions)
        }
        Ok(convention) => (convention.prototype.clone(), None, None, Definitions::default()),
        // clang declares a function that takes an incomplete record like this. A call is an error.
        Err(_) if region.is_empty() && takes_incomplete(shared, op) => {
            (Prototype::of_procedure(Vec::new()), None, None, Definitions::default())
        }
        Err(why) => return Err(unsupported(op, why)),
    };
    for outlined in &mut definitions.functions {
        outlined.attrs.extend(target_attrs(op));
    }
    let mut linking = linking(shared, op, body.is_some())?;
    // A pointer to a method keeps "virtual" in the lowest bit of the address.
    if body.is_some()
        && (name.starts_with("_ZN") || name.starts_with("_ZZ") || shared.env.has_methods())
    {
        linking.align = linking.align.max(Some(2));
    }
    definitions.functions.reserve_exact(1);
    definitions.functions.push(llvm::Function {
        name,
        linking,
        prototype,
        attrs,
        personality,
        body,
    });
    Ok(definitions)
}

/// Whether an item is lowered to a function of this type.
pub fn has_type<'m>(shared: &Lowering<'m>, item: OpRef<'m>, prototype: &Prototype) -> bool {
    item.is(Opcode::Func)
        && !item.has(key::ALIASEE)
        && match shared.convention(item) {
            Ok(convention) => convention.prototype.has_type_of(prototype),
            Err(_) => Prototype::of_procedure(Vec::new()).has_type_of(prototype),
        }
}

fn takes_incomplete(shared: &Lowering<'_>, function: OpRef<'_>) -> bool {
    let types = &shared.env.context.types;
    let is_incomplete =
        |ty: &TypeId| types.as_record(*ty).is_some_and(|id| types[id].body.is_none());
    function.signature().is_some_and(|it| it.params.iter().chain([&it.result]).any(is_incomplete))
}
