//! Rules and lowering steps that several families use.

use crate::dialect::Checker;
use crate::dialect::key;
use crate::ir::{Constant, Context, OpRef, Sign, Type, TypeId, ValueRef};
use crate::llvm::Val;
use crate::lower::{Builder, constant};
use crate::support::diag::Result;

/// For an op whose shape says it all.
pub fn shape_suffices(_: &Checker<'_>, _: OpRef<'_>) -> Result<()> {
    Ok(())
}

pub fn require_pointee(
    checker: &Checker<'_>,
    pointer: ValueRef<'_>,
    expected: TypeId,
    problem: &str,
) -> Result<()> {
    if checker.agree(checker.pointee(pointer), expected) {
        return Ok(());
    }
    let expected = format!("a pointer to `{}`", checker.context.show(expected));
    Err(checker.wrong_type(pointer, problem, &expected))
}

/// Requires a pointer to `void`, in any address space.
pub fn require_untyped(checker: &Checker<'_>, op: OpRef<'_>, part: &str) -> Result<()> {
    require_pointee(checker, op.operand(part), TypeId::VOID, &operand_mismatch(op))
}

/// Requires an integer, or a vector of them, of this sign. MLIR's own `iN` have either.
pub fn require_sign(checker: &Checker<'_>, op: OpRef<'_>, part: &str, sign: Sign) -> Result<()> {
    let (value, types) = (op.operand(part), &checker.context.types);
    match types[types.lane(value.ty)] {
        Type::Int { sign: found, .. } if found != sign && found != Sign::Signless => {
            let expected =
                if sign == Sign::Signed { "a signed integer" } else { "an unsigned integer" };
            Err(checker.wrong_type(value, &operand_mismatch(op), expected))
        }
        _ => Ok(()),
    }
}

/// How the message about an operand of the wrong type starts.
pub fn operand_mismatch(op: OpRef<'_>) -> String {
    format!("operand type mismatch in `{}`", op.name())
}

/// `None` for anything but a vector.
pub fn lanes(context: &Context, value: ValueRef<'_>) -> Option<u64> {
    match context[value.ty] {
        Type::Vector { length, .. } => Some(length),
        _ => None,
    }
}

/// Requires `value` to be a vector as long as `model`, or a scalar if that is one.
pub fn require_same_lanes(
    checker: &Checker<'_>,
    value: ValueRef<'_>,
    model: ValueRef<'_>,
) -> Result<()> {
    match lanes(checker.context, model) {
        expected if expected == lanes(checker.context, value) => Ok(()),
        Some(length) => Err(checker.wrong_type(
            value,
            "vector length mismatch",
            &format!("a vector of {length} elements"),
        )),
        None => Err(checker.wrong_type(value, "vector length mismatch", "a scalar")),
    }
}

/// Refuses what Microsoft's ABI does in another way.
pub fn require_itanium(builder: &Builder<'_>) -> Result<()> {
    constant::require_itanium(builder.env).map_err(|why| builder.unsupported(why))
}

/// Allows `fenv` only on an op that takes or gives floats.
pub fn check_environment(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let types = &checker.context.types;
    let has_floats = |it: ValueRef<'_>| types.is_float(types.element(it.ty).unwrap_or(it.ty));
    if op.get(key::FENV).is_none() || op.operands().chain(op.results()).any(has_floats) {
        return Ok(());
    }
    let found = checker.context.show(op.operands().next().expect("the shape has an operand").ty);
    let message = format!("`fenv` is only valid for floating-point values, found `{found}`");
    Err(checker.bad_property(op, key::FENV, message))
}

/// Refuses an op that must honour the floating-point environment.
pub fn require_default_environment(builder: &Builder<'_>, op: OpRef<'_>) -> Result<()> {
    match op.get(key::FENV) {
        Some(_) => Err(builder.unsupported("`fenv` asks for strict floating point")),
        None => Ok(()),
    }
}

/// An integer property that every spelling of the op has.
pub fn number(op: OpRef<'_>, property: &str) -> i128 {
    op.attr(property).and_then(|it| it.int()).expect("required").into()
}

/// Whether a value is an integer constant, and that is zero.
pub fn is_zero(value: ValueRef<'_>) -> bool {
    value
        .constant()
        .is_some_and(|it| it.int() == Some(0) || matches!(it.constant(), Some((Constant::Zero, _))))
}

/// Lowers an op whose result is its first operand.
pub fn pass_on<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let value = builder.value(op.operands().next().expect("the shape has an operand"))?;
    builder.result(value)
}

/// Makes an address the op's result, in the address space of that.
pub fn pointer_result(builder: &mut Builder<'_>, address: Val) -> Result<()> {
    let address = builder.cast("addrspacecast", address, builder.result_type()?);
    builder.result(address)
}

/// Calls an intrinsic that is overloaded on its first argument and gives that type.
pub fn like_first(builder: &mut Builder<'_>, intrinsic: &str, arguments: &[Val]) -> Val {
    let ty = builder.type_of(arguments[0]);
    builder.intrinsic(intrinsic, std::slice::from_ref(&ty), arguments, ty.clone())
}
