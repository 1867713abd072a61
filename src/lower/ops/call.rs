//! Lowers calls: the op, and the calls that other ops' lowerings make.

use std::sync::Arc;

use super::attributes::behaviour;
use super::prelude::*;
use crate::dialect::never_throws;
use crate::dialect::rows::call::{FamilyOp, split_operands};
use crate::dialect::words::CleanupKind;
use crate::ir::{Signature, ValueRef};
use crate::llvm::{Const, FunctionAttr};
use crate::lower::{CallSite, Convention, Env, Unwind};

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::Call => {
            builder.with_cleanup_region(op.region("cleanup"), CleanupKind::Exception, |builder| {
                lower_call(builder, op, Unwind::Outward)
            })
        }
    }
}

/// Lowers any op that calls as `cir.call` does.
pub fn lower_call<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, unwind: Unwind) -> Result<()> {
    let (pointer, arguments) = split_operands(op);
    let function = op.get(key::CALLEE).map(|name| builder.env.symbols[name]);
    let convention = convention(builder, op, function).map_err(|why| builder.unsupported(why))?;
    let callee = match function {
        Some(function) => builder.constant(Const::address(builder.shared.symbol_of(function))),
        None => builder.value(pointer.expect("verified"))?,
    };
    let callee = builder.cast("addrspacecast", callee, Ty::PTR);
    // It says how to compile a body, but the incubator may repeat it on a call.
    op.dismiss(&[key::UWTABLE.any()]);
    let mut attrs = behaviour(op);
    attrs.extend(op.has(key::BUILTIN).then_some(FunctionAttr::Flag("builtin")));
    let cannot_throw = matches!(unwind, Unwind::Outward)
        && (never_throws(op) || function.is_some_and(never_throws));
    let site = CallSite {
        callee,
        convention: &convention,
        attrs,
        unwind: if cannot_throw { Unwind::Never } else { unwind },
        result: op.results().next().map(|result| result.id),
    };
    let arguments = builder.values(arguments)?;
    if !op.has(key::MUSTTAIL) {
        return builder.call(site, &arguments)?.map_or(Ok(()), |result| builder.result(result));
    }
    if !is_returned_at_once(builder.item, op) {
        return Err(builder.unsupported("it is `musttail`, but the next op does not return it"));
    }
    builder.tail_call(site, &arguments)?;
    for result in op.results() {
        let never_used = builder.poison(builder.ty(result.ty)?);
        builder.bind(result, never_used);
    }
    Ok(())
}

fn is_returned_at_once(function: OpRef<'_>, call: OpRef<'_>) -> bool {
    let Some(next) = call.next() else { return false };
    function.is(Opcode::Func)
        && next.is(Opcode::Return)
        && next.operands().map(|it| it.id).eq(call.results().map(|it| it.id))
}

/// Calls a function of the module that an op names, such as a destructor. `None` if it gives nothing.
pub fn call_function(
    builder: &mut Builder<'_>,
    name: &str,
    arguments: &[Val],
) -> Result<Option<Val>> {
    let function = builder.env.symbols[name];
    let convention = builder.shared.convention(function).map_err(|why| builder.unsupported(why))?;
    let params = convention.signature.params.iter().map(|ty| builder.ty(*ty));
    let given = arguments.iter().map(|argument| builder.type_of(*argument));
    if !params.collect::<Result<Vec<_>>>()?.into_iter().eq(given) {
        return Err(builder.unsupported(format!("`@{name}` does not take what the op gives it")));
    }
    let site = CallSite {
        callee: builder.address_of(name),
        convention,
        attrs: Vec::new(),
        unwind: if never_throws(function) { Unwind::Never } else { Unwind::Outward },
        result: None,
    };
    builder.call(site, arguments)
}

/// Calls a function of the C++ runtime that gives nothing, and that may throw.
pub fn call_throwing(
    builder: &mut Builder<'_>,
    name: &str,
    arguments: &[Val],
    attrs: Vec<FunctionAttr>,
    unwind: Unwind,
) -> Result<()> {
    let params = arguments.iter().map(|argument| builder.type_of(*argument).into()).collect();
    let (callee, call) = builder.external(name, params, Ty::Void, attrs);
    builder.invoke(callee, call, arguments, unwind).map(drop)
}

pub fn never_returns() -> Vec<FunctionAttr> {
    vec![FunctionAttr::Flag("noreturn")]
}

fn convention<'m>(
    builder: &Builder<'m>,
    op: OpRef<'m>,
    function: Option<OpRef<'m>>,
) -> Result<Arc<Convention>, String> {
    let (pointer, arguments) = split_operands(op);
    let (env, types) = (builder.env, arguments.map(|argument| argument.ty));
    let (fixed, variadic, has_prototype) = match function {
        Some(function) => {
            let declared = builder.shared.convention(function)?;
            let Signature { params, variadic, .. } =
                function.signature().expect("it has a convention");
            let matches = types.clone().eq(params.iter().copied());
            // An old-style definition shows what it takes, as a prototype would.
            let has_prototype = !is_marked_no_proto(env, function)
                || matches && !variadic && !function.region("body").is_empty();
            if matches && has_prototype && declared.serves(op) {
                return Ok(declared.clone());
            }
            (params.len(), *variadic, has_prototype)
        }
        None => {
            let pointer = pointer.expect("verified");
            let signature = pointed_to(env, pointer).expect("verified");
            (signature.params.len(), signature.variadic, !lacks_prototype(env, pointer))
        }
    };
    let has_prototype = has_prototype || op.has(key::MUSTTAIL);
    let (fixed, variadic) = if has_prototype { (fixed, variadic) } else { (types.len(), false) };
    let result = op.results().next().map_or(TypeId::VOID, |result| result.ty);
    let signature = Signature { params: types.collect(), result, variadic };
    let callee = function.or_else(|| addressed(env, pointer?));
    let convention = Convention::of_call(env, signature, fixed, op, builder.item, callee)?;
    Ok(Arc::new(if has_prototype { convention } else { convention.without_prototype(env) }))
}

fn is_open(signature: &Signature) -> bool {
    signature.variadic && signature.params.is_empty()
}

/// An alias that declares no parameters has no more of a prototype than its target.
fn is_marked_no_proto(env: &Env<'_>, function: OpRef<'_>) -> bool {
    let target = function.get(key::ALIASEE).and_then(|name| env.symbols.get(name));
    function.has(key::NO_PROTO)
        || target.is_some_and(|it| it.has(key::NO_PROTO))
            && function.signature().is_some_and(is_open)
}

fn pointed_to<'m>(env: &Env<'m>, pointer: ValueRef<'_>) -> Option<&'m Signature> {
    let types = &env.context.types;
    types.signature(types.pointee(pointer.ty)?)
}

/// A pointer, and each that it was cast from. Front ends write one cast or two.
fn through_casts(pointer: ValueRef<'_>) -> impl Iterator<Item = ValueRef<'_>> {
    let casts = std::iter::successors(Some(pointer), |it| {
        it.defining_op().filter(|op| op.is(Opcode::Cast))?.operands().next()
    });
    casts.take(8)
}

/// The function whose address a pointer evidently is.
fn addressed<'m>(env: &Env<'m>, pointer: ValueRef<'m>) -> Option<OpRef<'m>> {
    let source =
        through_casts(pointer).last()?.defining_op().filter(|op| op.is(Opcode::GetGlobal))?;
    env.symbols.get(source.get(key::SYMBOL)?).copied().filter(|it| it.is(Opcode::Func))
}

/// C's `int (*)()` is a pointer to `(...)`, which is cast to the arguments' types for each call.
fn lacks_prototype<'m>(env: &Env<'m>, pointer: ValueRef<'m>) -> bool {
    let called = pointed_to(env, pointer).expect("verified");
    let is_marked = addressed(env, pointer).is_some_and(|it| is_marked_no_proto(env, it));
    // Some front ends leave out the `...`.
    let takes_less = |it: &Signature| it.params.is_empty() && !called.params.is_empty();
    let mut sources = through_casts(pointer).filter_map(|it| pointed_to(env, it));
    match called.variadic {
        true => is_open(called) && is_marked,
        false => is_marked || sources.any(|it| is_open(it) || takes_less(it)),
    }
}
