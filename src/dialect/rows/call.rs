//! Calls: the op, and the calls that other ops' lowerings make.

use std::sync::Arc;

use super::attributes::{behaviour, check_attributes, never_throws};
use super::prelude::*;
use crate::ir::{Signature, ValueRef};
use crate::llvm::FunctionAttr;
use crate::lower::{CallSite, Convention, Env, Unwind};
use crate::support::diag::Span;

pub const PROPERTIES: &[crate::ir::AnyKey] = &[
    key::ARG_ATTRS.any(),
    key::RES_ATTRS.any(),
    key::NORETURN.any(),
    key::RETURNS_TWICE.any(),
    key::COLD.any(),
    key::HOT.any(),
    key::CONVERGENT.any(),
    key::NODUPLICATE.any(),
    key::BUILTIN.any(),
    key::NOBUILTIN.any(),
    key::NOCALLBACK.any(),
    key::NOBUILTINS.any(),
    key::ALLOCSIZE.any(),
    key::MEMORY_EFFECTS.any(),
    key::MODULAR_FORMAT.any(),
    key::OPTSIZE.any(),
    key::MINSIZE.any(),
    key::INLINE_KIND.any(),
];

ops! { Call:
    Call => OpDef {
        name: "cir.call",
        doc: "Calls a function by name, or through the pointer that is its first operand. \
                  A cleanup region runs if the call throws.",
        shape: "(operands*) -> (result?) {cleanup}",
        spellings: &["cir.call ?exception &[$callee|%operands](%operands*) \
                *[ cc($calling_conv) | musttail=musttail | nothrow=nothrow | nounwind=nounwind \
                | willreturn=willreturn | side_effect($side_effect) ] \
                {...} : (!operands*) -> !(result) \
                *[ cc($calling_conv) | side_effect($side_effect) \
                | extra($extra_attrs) | cleanup {cleanup} ]"],
        properties: PROPERTIES,
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check,
        lower: Lower::With(|builder, op| {
            builder.with_cleanups(op.region("cleanup"), "eh", |builder| {
                lower(builder, op, Unwind::Outward)
            })
        }),
    },
}

/// The pointer that an indirect call goes through, and the arguments.
fn split_operands(
    op: OpRef<'_>,
) -> (Option<ValueRef<'_>>, impl ExactSizeIterator<Item = ValueRef<'_>> + Clone) {
    let mut operands = op.operands();
    (op.attr("callee").is_none().then(|| operands.next()).flatten(), operands)
}

/// Checks an op as a call of the function that `property` names.
pub fn check_call_of(
    checker: &Checker<'_>,
    op: OpRef<'_>,
    property: crate::ir::Key<crate::ir::kinds::Symbol>,
) -> Result<()> {
    let Some(callee) = checker.function(op, property)? else { return Ok(()) };
    let Some(signature) = callee.signature() else { return Ok(()) };
    let origin = callee.span_of(key::SYM_NAME);
    if !callee.has(key::NO_PROTO) {
        check_arguments(checker, op, op.operands(), &signature, origin)?;
    }
    check_result(checker, op, &signature, origin)
}

pub fn check(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    check_attributes(checker, op)?;
    check_passing(checker, op)?;
    let (pointer, arguments) = split_operands(op);
    let pointer = match pointer {
        Some(pointer) => pointer,
        None if op.has(key::CALLEE) => return check_call_of(checker, op, key::CALLEE),
        None => return Err(checker.bad_property(op, key::CALLEE, "a call needs a callee")),
    };
    let not_callable =
        || checker.wrong_type(pointer, "this cannot be called", "a pointer to a function");
    let signature = checker.context.types.signature(checker.pointee(pointer));
    let (signature, origin) = (signature.ok_or_else(not_callable)?, pointer.definition_span());
    check_arguments(checker, op, arguments, signature, origin)?;
    check_result(checker, op, signature, origin)
}

fn check_passing(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    if let Some(stated) = op.keyword("calling_conv")
        && op.has(key::CALLEE)
        && let Some(callee) = checker.function(op, key::CALLEE)?
        && let Some(expected) = callee
            .keyword("calling_conv")
            .or(callee.get(key::CALLING_CONV).is_none().then_some("c"))
        && stated != expected
    {
        let message = format!(
            "calling convention mismatch: the callee has `{expected}`, and the call `{stated}`"
        );
        return Err(checker.bad_property(op, key::CALLING_CONV, message));
    }
    // Some targets extend a 32-bit integer by its sign whatever its type.
    let types = &checker.context.types;
    let is_narrow = |it: &ValueRef<'_>| types.int_bits(it.ty).is_some_and(|bits| bits < 32);
    let Some((result, attrs)) = op.results().find(is_narrow).zip(op.result_attrs()) else {
        return Ok(());
    };
    let (key, kind) = match types.is_signed(result.ty) {
        true => ("llvm.zeroext", "a signed"),
        false => ("llvm.signext", "an unsigned"),
    };
    match attrs.entry(key) {
        Some(_) => {
            let message = format!("{key} is incompatible with {kind} result type");
            Err(checker.bad_property(op, key::RES_ATTRS, message))
        }
        None => Ok(()),
    }
}

fn check_result(
    checker: &Checker<'_>,
    op: OpRef<'_>,
    signature: &Signature,
    origin: Span,
) -> Result<()> {
    let result = Some(signature.result).filter(|ty| *ty != TypeId::VOID);
    checker.require_types(op.span(), op.results(), result.into_iter(), "result", origin)
}

fn check_arguments<'v>(
    checker: &Checker<'_>,
    op: OpRef<'_>,
    arguments: impl ExactSizeIterator<Item = ValueRef<'v>>,
    signature: &Signature,
    origin: Span,
) -> Result<()> {
    let (found, expected) = (arguments.len(), signature.params.len());
    if found < expected || found > expected && !signature.variadic {
        let least = if signature.variadic { "at least " } else { "" };
        let message = format!(
            "incorrect number of operands for callee: expected {least}{expected}, found {found}"
        );
        return Err(
            Diagnostic::new(Code::WrongCount, op.span(), message).label(origin, "declared here")
        );
    }
    let mut pairs = arguments.zip(&signature.params).enumerate();
    let Some((index, (argument, ty))) =
        pairs.find(|(_, (argument, ty))| !checker.agree(argument.ty, **ty))
    else {
        return Ok(());
    };
    let (expected, found) = (checker.context.show(*ty), checker.context.show(argument.ty));
    let message = format!(
        "operand type mismatch: expected operand type '{expected}', but provided '{found}' for operand number {index}"
    );
    Err(Diagnostic::new(Code::TypeMismatch, argument.span(), message)
        .here(format!("has type `{found}`"))
        .label(origin, format!("takes `{expected}` there")))
}

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, unwind: Unwind) -> Result<()> {
    let (pointer, arguments) = split_operands(op);
    let function = op.get(key::CALLEE).map(|name| builder.env.symbols[name]);
    let convention = convention(builder, op, function).map_err(|why| builder.unsupported(why))?;
    let callee = match pointer {
        Some(pointer) => builder.value(pointer)?,
        None => builder.address_of(op.get(key::CALLEE).unwrap_or("")),
    };
    let callee = builder.cast("addrspacecast", callee, Ty::PTR);
    let mut attrs = behaviour(op)?;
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
        convention: &convention,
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
            let Signature { params, variadic, .. } = &declared.signature;
            let matches = types.clone().eq(params.iter().copied());
            // An old-style definition shows what it takes, as a prototype would.
            let has_prototype = !is_marked_no_proto(env, function)
                || matches && !variadic && !function.region("body").is_empty();
            if matches && has_prototype && declared.serves(op) {
                return Ok(declared);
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
