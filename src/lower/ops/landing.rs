//! Lowers exceptions in flattened code, where a call names the block that it unwinds to.

use super::call::lower_call;
use super::clause::{Catches, catches, filter, type_number};
use super::exception::throw;
use super::prelude::*;
use super::shared::pass_on;
use crate::analysis::Landings;
use crate::dialect::rows::landing::{FamilyOp, listed_types};
use crate::ir::{BlockRef, EdgeRef};
use crate::llvm::{Access, Const, Label};
use crate::lower::Unwind;

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::TryCall => with_landing_pad(builder, op, lower_call),
        FamilyOp::TryThrow => with_landing_pad(builder, op, throw),
        FamilyOp::EhInitiate => {
            let exception = landed(builder);
            builder.result(exception)
        }
        FamilyOp::EhDispatch => lower_dispatch(builder, op),
        // Only Microsoft's ABI needs the marks.
        FamilyOp::BeginCleanup => pass_on(builder, op),
        FamilyOp::EndCleanup => Ok(()),
        FamilyOp::EhInflightException => {
            // These are for the landing pad of each call that unwinds here, and there may be none.
            op.dismiss(&[key::CATCH_TYPE_LIST.any(), key::CATCH_ALL.any()]);
            op.dismiss(&[key::FILTER_TYPE_LIST.any(), key::FILTER.any()]);
            let exception = landed(builder);
            for (result, index) in op.results().zip(0..) {
                let field = builder.extract(exception, index);
                builder.bind(result, field);
            }
            Ok(())
        }
        FamilyOp::EhTypeid => {
            let info = builder.address_of(op.get(key::TYPE_SYM).expect("required"));
            let number = type_number(builder, info);
            builder.result(number)
        }
        FamilyOp::ResumeFlat => {
            let fields = builder.values(op.operands())?;
            let exception = builder.tuple(&fields);
            builder.resume(exception);
            Ok(())
        }
    }
}

fn landed(builder: &mut Builder<'_>) -> Val {
    let (slot, ty) = builder.exception_slot();
    builder.load_raw(ty, slot, Access::aligned(4))
}

fn lower_dispatch<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let exception = builder.operand("token")?;
    for (kind, edge) in catches(builder, op)?.into_iter().zip(op.successors()) {
        let next = builder.new_block();
        kind.test(builder, exception, next);
        let block = builder.block_of(edge);
        builder.br(block, &[exception][..edge.block.args().len()]);
        builder.start(next);
    }
    builder.terminate(Op::Unreachable, &[]);
    Ok(())
}

/// Lowers an op whose first block is for when it returns, and its second for when it throws.
fn with_landing_pad<'m>(
    builder: &mut Builder<'m>,
    op: OpRef<'m>,
    lower: fn(&mut Builder<'m>, OpRef<'m>, Unwind) -> Result<()>,
) -> Result<()> {
    let edges: Vec<_> = op.successors().collect();
    let pad = pad_for(builder, edges[1])?;
    lower(builder, op, Unwind::To(pad))?;
    builder.follow(edges[0])
}

fn pad_for<'m>(builder: &mut Builder<'m>, edge: EdgeRef<'m>) -> Result<Label> {
    let lands = |op: &OpRef<'_>| op.is(Opcode::EhInflightException) || op.is(Opcode::EhInitiate);
    let kinds = match edge.block.ops().find(lands) {
        Some(landing) if landing.is(Opcode::EhInflightException) => {
            // Before there was `catch_all`, a `catch (...)` beside a type or a cleanup went unsaid.
            let mut kinds = listed_by(builder, landing);
            let caught = landings(builder).ends_in_catch(edge.block);
            kinds.extend(caught.then_some(Catches::Everything));
            kinds
        }
        None if landings(builder).decider(edge.block).is_none() => {
            return Err(builder.unsupported("the block that it unwinds to takes no exception"));
        }
        _ => dispatched_from(builder, edge.block)?,
    };
    let clauses = kinds.into_iter().filter_map(|kind| kind.clause(builder)).collect();
    // The call's result exists only if it returns, though CIR lets either block see it.
    builder.flow().irregular = true;
    builder.landing_pad(clauses, |builder, exception| {
        let (slot, _) = builder.exception_slot();
        builder.store_raw(exception, slot, Access::aligned(4));
        builder.follow(edge)
    })
}

fn listed_by(builder: &mut Builder<'_>, landing: OpRef<'_>) -> Vec<Catches> {
    let types = listed_types(landing, key::CATCH_TYPE_LIST);
    let mut kinds: Vec<_> = types.map(|name| Catches::Type(builder.address_of(name))).collect();
    if landing.has(key::FILTER) {
        let permitted = listed_types(landing, key::FILTER_TYPE_LIST);
        let permitted = permitted.map(|name| Const::address(builder.shared.symbol(name))).collect();
        kinds.push(filter(builder, permitted));
    }
    if landing.has(key::CATCH_ALL) {
        kinds.push(Catches::Everything);
    }
    kinds
}

/// The unwinder must know beforehand what each `cir.eh.dispatch` on the way from here catches.
fn dispatched_from<'m>(builder: &mut Builder<'m>, block: BlockRef<'m>) -> Result<Vec<Catches>> {
    let (mut kinds, (dispatches, ends_in_catch)) =
        (Vec::new(), landings(builder).dispatches(block));
    for dispatch in dispatches {
        kinds.extend(catches(builder, dispatch)?);
    }
    kinds.extend(ends_in_catch.then_some(Catches::Everything));
    Ok(kinds)
}

fn landings<'b, 'm>(builder: &'b mut Builder<'m>) -> &'b Landings<'m> {
    builder.landings.get_or_insert_with(|| Landings::of(builder.item))
}
