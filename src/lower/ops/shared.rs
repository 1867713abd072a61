//! Lowering steps that several families use.

use super::prelude::*;
use crate::lower::constant;

/// Refuses what Microsoft's ABI does in another way.
pub fn require_itanium(builder: &Builder<'_>) -> Result<()> {
    constant::require_itanium(builder.env).map_err(|why| builder.unsupported(why))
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

/// Lowers an op to an intrinsic that takes its operands and is overloaded on its result.
pub fn intrinsic<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, name: &str) -> Result<()> {
    let (operands, ty) = (builder.values(op.operands())?, builder.result_type()?);
    let result = builder.intrinsic(name, std::slice::from_ref(&ty), &operands, ty.clone());
    builder.result(result)
}
