//! Calls.

use std::sync::Arc;

use super::prelude::*;
use super::symbol::{behaviour, never_throws};
use crate::diag::Span;
use crate::emit::{CallSite, Convention, Unwind};
use crate::ir::{Signature, ValueRef};
use crate::llvm::FunctionAttr;

const PROPERTIES: &[&str] = &[
    "arg_attrs: any",
    "res_attrs: any",
    "noreturn",
    "returns_twice",
    "cold",
    "hot",
    "convergent",
    "noduplicate",
    "builtin",
    "nobuiltin",
    "nocallback",
    "nobuiltins: any",
    "allocsize: any",
    "memory_effects: any",
    "modular_format: any",
    "optsize",
    "minsize",
];

pub const OPS: &[OpDef] = &[
    OpDef {
        name: "cir.call",
        doc: "Calls a function by name, or through the pointer that is its first operand. \
              A cleanup region runs if the call throws.",
        shape: "(operands*) -> (result?) {cleanup}",
        spellings: &["cir.call ?exception &[$callee:symbol|%operands](%operands*) \
            *[ cc($calling_conv:any) | musttail=musttail | nothrow=nothrow | nounwind=nounwind \
            | willreturn=willreturn | side_effect($side_effect#side_effect(all|pure|const)) ] \
            {...} : (!operands*) -> !(result) \
            *[ cc($calling_conv:any) | side_effect($side_effect#side_effect(all|pure|const)) \
            | extra($extra_attrs:any) | cleanup {cleanup} ]"],
        properties: PROPERTIES,
        verify: check,
        lower: Lower::With(|builder, op| {
            builder.with_cleanups(op.region("cleanup"), "eh", |builder| {
                lower(builder, op, Unwind::Outward)
            })
        }),
    },
    OpDef {
        name: "cir.try_call",
        doc: "A call in flattened code: goes on in one block if it returns, in the other if it throws.",
        shape: "(operands*) -> (result?) ^normal ^unwind terminator",
        spellings: &["cir.try_call &[$callee:symbol|%operands](%operands*) ^normal, ^unwind \
            *[ cc($calling_conv:any) | nothrow=nothrow | nounwind=nounwind | willreturn=willreturn \
            | side_effect($side_effect#side_effect(all|pure|const)) ] \
            {...} : (!operands*) -> !(result) \
            *[ cc($calling_conv:any) | side_effect($side_effect#side_effect(all|pure|const)) | extra($extra_attrs:any) ]"],
        properties: PROPERTIES,
        verify: check,
        lower: Lower::With(|builder, op| {
            let edges: Vec<_> = op.successors().collect();
            let pad = super::exception::pad_for(builder, edges[1])?;
            lower(builder, op, Unwind::To(pad))?;
            builder.follow(edges[0])
        }),
    },
];

/// The pointer that an indirect call goes through, and the arguments.
pub fn split_operands(
    op: OpRef<'_>,
) -> (Option<ValueRef<'_>>, impl ExactSizeIterator<Item = ValueRef<'_>> + Clone) {
    let mut operands = op.operands();
    (op.attr("callee").is_none().then(|| operands.next()).flatten(), operands)
}

fn check(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let (pointer, arguments) = split_operands(op);
    let (signature, origin, has_prototype) = match pointer {
        Some(pointer) => {
            let signature = checker.context.types.signature(checker.pointee(pointer));
            let not_callable =
                || checker.wrong_type(pointer, "this cannot be called", "a pointer to a function");
            (signature.ok_or_else(not_callable)?.clone(), pointer.definition_span(), true)
        }
        None if op.attr("callee").is_none() => {
            return Err(checker.bad_property(op, "callee", "a call needs a callee"));
        }
        None => {
            let Some(callee) = checker.function(op, "callee")? else { return Ok(()) };
            let Some(signature) = callee.signature() else { return Ok(()) };
            (signature, callee.attr_span("sym_name"), !callee.flag("no_proto"))
        }
    };
    if has_prototype {
        check_arguments(checker, op, arguments, &signature, origin)?;
    }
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

fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, unwind: Unwind) -> Result<()> {
    let (pointer, arguments) = split_operands(op);
    let function = op.symbol("callee").map(|name| builder.env.symbols[name]);
    let convention = convention(builder, op, function).map_err(|why| builder.unsupported(why))?;
    let callee = match pointer {
        Some(pointer) => builder.value(pointer)?,
        None => builder.address_of(op.symbol("callee").unwrap_or("")),
    };
    let callee = builder.cast("addrspacecast", callee, Ty::PTR);
    let mut attrs = behaviour(op)?;
    attrs.extend(op.flag("builtin").then_some(FunctionAttr::Flag("builtin")));
    let cannot_throw = matches!(unwind, Unwind::Outward)
        && (never_throws(op) || function.is_some_and(never_throws));
    let site = CallSite {
        callee,
        convention: &convention,
        attrs,
        must_tail: op.flag("musttail"),
        unwind: if cannot_throw { Unwind::Never } else { unwind },
        result: op.results().next().map(|result| result.id),
    };
    let arguments = builder.values(arguments)?;
    builder.call(site, &arguments)?.map_or(Ok(()), |result| builder.result(result))
}

fn convention(
    builder: &Builder<'_>,
    op: OpRef<'_>,
    function: Option<OpRef<'_>>,
) -> Result<Arc<Convention>, String> {
    let (pointer, arguments) = split_operands(op);
    let types = arguments.map(|argument| argument.ty);
    let (fixed, variadic) = match (function, pointer) {
        (Some(function), _) => {
            let declared = builder.shared.convention(function)?;
            let Signature { params, variadic, .. } = &declared.signature;
            match function.flag("no_proto") {
                _ if types.clone().eq(params.iter().copied())
                    && op.attr("calling_conv").is_none() =>
                {
                    return Ok(declared);
                }
                // clang calls a function that has no prototype as a variadic one.
                true => (types.len(), true),
                false => (params.len(), *variadic),
            }
        }
        (None, pointer) => {
            let types = &builder.env.context.types;
            let signature =
                pointer.and_then(|it| types.signature(types.pointee(it.ty)?)).expect("verified");
            (signature.params.len(), signature.variadic)
        }
    };
    let result = op.results().next().map_or(TypeId::VOID, |result| result.ty);
    Convention::new(
        builder.env,
        Signature { params: types.collect(), result, variadic },
        fixed,
        Some(op),
    )
    .map(Arc::new)
}
