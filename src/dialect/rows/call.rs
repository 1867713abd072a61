//! Calls, by name or through a pointer.

use super::attributes::{
    calling_convention, check_attributes, check_dictionaries, read_attributes,
};
use super::extra;
use super::prelude::*;
use crate::dialect::schema::advice;
use crate::ir::kinds::Symbol;
use crate::ir::{AnyKey, AttrId, Key, Signature, SymbolName, ValueRef};
use crate::support::diag::Span;

/// Of every op that calls as `cir.call` does.
pub const RESPELLING: Respelling = Respelling { read: Some(read_call), write: Some(write_call) };

/// What such an op may have in its dictionary.
pub const PROPERTIES: &[AnyKey] = &[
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
    key::OPTNONE.any(),
    key::UWTABLE.any(),
    key::EXCEPTION.any(),
    key::MUSTTAIL.any(),
    key::NOUNWIND.any(),
    key::WILLRETURN.any(),
    key::STRICTFP.any(),
    key::NO_CALLER_SAVED_REGISTERS.any(),
    key::SAVE_REG_PARAMS.any(),
    key::ZERO_CALL_USED_REGS.any(),
    key::TRAP_FUNC_NAME.any(),
];

ops! { Call:
    Call => OpDef {
        name: "cir.call",
        doc: "Calls a function by name, or through the pointer that is its first operand. \
                  A cleanup region runs if the call throws.",
        shape: "(operands*) -> (result?) {cleanup} typed_origin",
        spellings: &["cir.call ?[@..incubator exception=exception] &[$callee|%operands](%operands*) \
                *[ @latest cc($calling_conv) | @june.. musttail=musttail | @llvm22.. nothrow=nothrow \
                | @latest nounwind=nounwind | @latest willreturn=willreturn \
                | @llvm22..june side_effect($side_effect) ] \
                {...} : (!operands*) -> !(result) \
                *[ @..incubator cc($calling_conv) | @..incubator side_effect($side_effect) \
                | @..incubator extra($extra_attrs) | @llvm22.. extra($extra_attrs) | @..incubator cleanup {cleanup} ]"],
        properties: PROPERTIES,
        effects: Effects::Anything,
        respelling: RESPELLING,
        verify: check,
    },
}

fn read_call(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    let (arguments, stated) = (split_operands(op).1.len(), op.elements(key::ARG_ATTRS).ids());
    // Dictionaries stand after the operands' types, and so the pointer gets one too.
    if let [AttrId::EMPTY_DICTIONARY, of_arguments @ ..] = stated
        && of_arguments.len() == arguments
        && !op.has(key::CALLEE)
    {
        let of_arguments = of_arguments.to_vec();
        editor.set(id, key::ARG_ATTRS, &of_arguments)?;
    }
    read_attributes(editor, id, arguments)
}

fn write_call(stating: &mut Stating<'_>) {
    extra::gather(stating);
    let op = stating.op;
    if let Some(stated) =
        op.get(key::ARG_ATTRS).filter(|_| !op.has(key::CALLEE) && !stating.generic)
    {
        stating.set(key::ARG_ATTRS, &[&[AttrId::EMPTY_DICTIONARY], stated.ids()].concat());
    }
}

/// The pointer that an indirect call goes through, and the arguments.
pub fn split_operands(
    op: OpRef<'_>,
) -> (Option<ValueRef<'_>>, impl ExactSizeIterator<Item = ValueRef<'_>> + Clone) {
    let mut operands = op.operands();
    ((!op.has(key::CALLEE)).then(|| operands.next()).flatten(), operands)
}

/// Checks an op as a call of the function that `property` names.
pub fn check_call_of(checker: &Checker<'_>, op: OpRef<'_>, property: Key<Symbol>) -> Result<()> {
    let callee = checker
        .function(op, property)
        .map_err(|error| error.or_help(declaration(checker, op, property)));
    let Some(callee) = callee? else { return Ok(()) };
    let Some(signature) = callee.signature() else { return Ok(()) };
    let origin = || callee.span_of(key::SYM_NAME);
    if !callee.has(key::NO_PROTO) {
        check_arguments(checker, op, op.operands(), signature, origin)?;
    }
    check_result(checker, op, signature, origin)
}

/// How to declare the function that an op calls, if nothing has its name.
fn declaration(checker: &Checker<'_>, op: OpRef<'_>, property: Key<Symbol>) -> Option<String> {
    let name = SymbolName(op.get(property).filter(|it| !checker.symbols.contains_key(it))?);
    let params = op.operands().map(ValueRef::type_name).collect::<Vec<_>>().join(", ");
    let result =
        op.results().next().map(|it| format!(" -> {}", it.type_name())).unwrap_or_default();
    Some(format!("declare it outside any function: `cir.func private {name}({params}){result}`"))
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
    let (signature, origin) = (signature.ok_or_else(not_callable)?, || pointer.definition_span());
    check_arguments(checker, op, arguments, signature, origin)?;
    check_result(checker, op, signature, origin)
}

fn check_passing(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    check_dictionaries(checker, op, split_operands(op).1.len(), op.results().len())?;
    if let Some(stated) = calling_convention(op)
        && let Some(callee) = checker.function(op, key::CALLEE)?
        && let expected = calling_convention(callee).unwrap_or_else(|| "c".into())
        && stated != expected
        // Numbers differ between eras, so they cannot be compared with names.
        && [&stated, &expected].iter().all(|it| it.starts_with(char::is_alphabetic))
    {
        let message = format!(
            "calling convention mismatch: the callee has `{expected}`, and the call `{stated}`"
        );
        return Err(checker.bad_property(op, key::CALLING_CONV, message));
    }
    // Some targets extend a 32-bit integer by its sign whatever its type.
    let types = &checker.context.types;
    let is_narrow = |it: &ValueRef<'_>| types.int_bits(it.ty).is_some_and(|bits| bits < 32);
    let Some((result, attrs)) =
        op.results().find(is_narrow).zip(op.elements(key::RES_ATTRS).next())
    else {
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
    origin: impl Fn() -> Span,
) -> Result<()> {
    let result = Some(signature.result).filter(|ty| *ty != TypeId::VOID);
    if checker.have_types(op.results(), result) {
        return Ok(());
    }
    checker.require_types(op.span(), op.results(), result.into_iter(), "result", origin())
}

fn check_arguments<'v>(
    checker: &Checker<'_>,
    op: OpRef<'_>,
    arguments: impl ExactSizeIterator<Item = ValueRef<'v>>,
    signature: &Signature,
    origin: impl Fn() -> Span,
) -> Result<()> {
    let (found, expected) = (arguments.len(), signature.params.len());
    if found < expected || found > expected && !signature.variadic {
        let least = if signature.variadic { "at least " } else { "" };
        let message = format!(
            "incorrect number of operands for callee: expected {least}{expected}, found {found}"
        );
        return Err(
            Diagnostic::new(Code::WrongCount, op.span(), message).label(origin(), "declared here")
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
        .label(origin(), format!("takes `{expected}` there"))
        .or_help(advice::convert(checker.context, argument.name(), argument.ty, *ty)))
}
