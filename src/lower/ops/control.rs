//! Lowers scopes, conditionals and loops, and the ops that end their regions.

use super::loop_hint;
use super::prelude::*;
use crate::dialect::rows::control::FamilyOp;
use crate::flow;

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::Scope => flow::scope(builder, op),
        FamilyOp::If | FamilyOp::Ternary => flow::branches(builder, op),
        FamilyOp::While | FamilyOp::Do | FamilyOp::For => {
            loop_hint::of_loop(builder, op, |builder, op| flow::repeat(builder, op))
        }
        FamilyOp::Loop => Err(builder.unsupported("it is only a spelling of other loops")),
        FamilyOp::Condition => flow::condition(builder, op),
        FamilyOp::Yield => flow::yield_values(builder, op),
        FamilyOp::Break | FamilyOp::Continue => flow::leave(builder, op),
    }
}
