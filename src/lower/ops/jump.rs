//! Lowers branches, `goto` and the ways out of a function.

use super::loop_hint;
use super::prelude::*;
use super::shared::pointer_result;
use crate::dialect::rows::jump::{FamilyOp, returned_variable};
use crate::ir::EdgeRef;
use crate::llvm::{Access, FunctionAttr};

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::Br => loop_hint::of_branch(builder, op, |builder, op| {
            op.successors().try_for_each(|edge| builder.follow(edge))
        }),
        FamilyOp::Brcond => loop_hint::of_branch(builder, op, lower_conditional),
        FamilyOp::Goto => {
            let name = label_name(builder, op)?;
            builder.label(name).and_then(|block| builder.goto(name, block))
        }
        FamilyOp::Label => {
            builder.allow_label()?;
            builder.label(label_name(builder, op)?).map(|block| builder.start(block))
        }
        FamilyOp::BlockAddress => {
            let (_, label) = op.addressed_label().expect("verified");
            let address = builder.label_address(label)?;
            pointer_result(builder, address)
        }
        FamilyOp::IndirectGoto | FamilyOp::IndirectBr => lower_indirect(builder, op),
        FamilyOp::EhSetjmp => lower_setjmp(builder, op),
        FamilyOp::EhLongjmp => {
            let buffer = builder.plain_pointer("env")?;
            builder.intrinsic("llvm.eh.sjlj.longjmp", &[], &[buffer], Ty::Void);
            Ok(())
        }
        FamilyOp::Return => lower_return(builder, op),
        FamilyOp::Unreachable => {
            builder.terminate(Op::Unreachable, &[]);
            Ok(())
        }
        FamilyOp::Trap => {
            builder.intrinsic("llvm.trap", &[], &[], Ty::Void);
            builder.terminate(Op::Unreachable, &[]);
            Ok(())
        }
    }
}

fn lower_conditional<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let condition = builder.operand("condition")?;
    let blocks: Vec<_> = op.successors().map(|edge| builder.edge(edge)).collect::<Result<_>>()?;
    builder.cond_br(condition, blocks[0], blocks[1]);
    Ok(())
}

fn lower_indirect<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let starts_with_label =
        |edge: &EdgeRef<'_>| edge.block.ops().next().is_some_and(|it| it.is(Opcode::Label));
    if !op.successors().all(|edge| starts_with_label(&edge) && edge.args().len() == 0) {
        return Err(builder.unsupported("each block must start with a label and take nothing"));
    }
    let address = builder.plain_pointer("addr")?;
    builder.jump_to_address(address)
}

fn label_name<'m>(builder: &Builder<'m>, op: OpRef<'m>) -> Result<&'m str> {
    op.get(key::LABEL).ok_or_else(|| builder.unsupported("its label is not UTF-8"))
}

fn lower_setjmp<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let buffer = builder.plain_pointer("env")?;
    let result = if !op.has(key::IS_LIBRARY) {
        builder.intrinsic("llvm.eh.sjlj.setjmp", &[], &[buffer], Ty::I32)
    } else {
        let attrs = ["nounwind", "returns_twice"].map(FunctionAttr::Flag).into();
        let (callee, call) = builder.external("_setjmp", vec![Ty::PTR.into()], Ty::I32, attrs);
        builder.emit_call(callee, call, &[buffer])
    };
    let result = builder.resize(result, builder.result_type()?, true);
    builder.result(result)
}

/// A named variable may live in the result, where a destructor can still change it. So clang and
/// upstream read the result after the cleanups, though the load is written before them.
fn lower_return<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let variable = builder.flow().has_pending_cleanups().then(|| returned_variable(op)).flatten();
    let Some(variable) = variable.filter(|it| builder.memory_in_place(*it).is_none()) else {
        let value = op.operands().next().map(|value| builder.value(value)).transpose()?;
        return builder.ret(value);
    };
    let (ty, address) = (builder.pointee(variable), builder.value(variable)?);
    builder.after_cleanups(|builder| {
        let value = builder.load(ty, address, Access::aligned(1))?;
        builder.ret(Some(value))
    })
}
