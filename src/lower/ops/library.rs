//! Lowers the ops that stand for calls into the standard library.

use super::call::call_function;
use super::prelude::*;
use crate::dialect::rows::library::FamilyOp;

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::StdFind | FamilyOp::StdBegin | FamilyOp::StdEnd | FamilyOp::StdStrlen => {
            call_original(builder, op)
        }
    }
}

fn call_original<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let arguments = builder.values(op.operands())?;
    let result = call_function(builder, op.get(key::ORIGINAL_FN).expect("required"), &arguments)?;
    builder.result(result.ok_or_else(|| builder.unsupported("its function gives nothing"))?)
}
