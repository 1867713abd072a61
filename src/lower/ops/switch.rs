//! Lowers switches, structured and flattened.

use num_bigint::BigInt;

use super::prelude::*;
use crate::dialect::rows::switch::FamilyOp;
use crate::dialect::words::CaseKind;
use crate::llvm::{Const, Label};
use crate::lower::constant::int;
use crate::lower::{Cases, Scope};
use crate::support::integer::wrap;

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::Switch => lower_switch(builder, op),
        FamilyOp::ListedSwitch => Err(builder.unsupported("it is only a spelling of a switch")),
        FamilyOp::Case => lower_case(builder, op),
        FamilyOp::SwitchFlat => lower_flat(builder, op),
    }
}

fn lower_case<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let block = builder.new_block();
    builder.start(block);
    let cases = builder.find_in_scope(|scope| scope.cases.as_mut())?;
    let mut values = op.elements(key::VALUES).filter_map(|value| value.big_int().cloned());
    match op.get(key::CASE_KIND).expect("required") {
        CaseKind::Default => cases.defaults.push(block),
        CaseKind::Range => {
            let bounds = values.next().zip(values.next());
            cases.ranges.extend(bounds.map(|(low, high)| (low, high, block)));
        }
        CaseKind::Equal | CaseKind::AnyOf => cases.values.extend(values.map(|it| (it, block))),
    }
    builder.region(op.region("body"))
}

fn lower_switch<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (condition, exit) = (builder.operand("condition")?, builder.new_block());
    let head = builder.suspend();
    let scope = Scope {
        on_break: Some(builder.destination(exit)),
        cases: Some(Cases::default()),
        ..Scope::default()
    };
    let scope = builder.scoped(scope, |builder| builder.region(op.region("body")))?;
    let cases = scope.cases.unwrap_or_default();

    // In the usual switch every case stands directly in the body, with nothing between them.
    let direct = op.region("body").blocks().flat_map(|block| block.ops());
    let is_plain = |it: OpRef<'_>| it.is(Opcode::Case) || it.is(Opcode::Yield);
    let entries = cases
        .values
        .iter()
        .map(|it| it.1)
        .chain(cases.ranges.iter().map(|it| it.2))
        .chain(cases.defaults.clone());
    let entries: rustc_hash::FxHashSet<_> = entries.collect();
    if !direct.clone().all(is_plain)
        || direct.filter(|it| it.is(Opcode::Case)).count() != entries.len()
    {
        builder.mark_irregular();
    }

    let default = cases.defaults.first().copied().unwrap_or(exit);
    builder.within(head, |builder| dispatch(builder, op, condition, cases, default));
    builder.start(exit);
    Ok(())
}

/// A range may be huge, so each is a comparison on the way to the default.
fn dispatch(
    builder: &mut Builder<'_>,
    op: OpRef<'_>,
    condition: Val,
    cases: Cases,
    mut default: Label,
) {
    let (ty, signed) = (builder.type_of(condition), builder.is_signed(op.operand("condition").ty));
    let Ty::Int(bits) = ty else { unreachable!("the shape requires an integer") };
    let constant = |value: &BigInt| Const { ty: ty.clone(), value: int(&wrap(value, bits, true)) };
    for (low, high, block) in cases.ranges.into_iter().rev() {
        let span = wrap(&high, bits, signed) - wrap(&low, bits, signed);
        if span < BigInt::ZERO {
            continue;
        }
        default = builder.aside(|builder| {
            let (span, low) = (builder.constant(constant(&span)), builder.constant(constant(&low)));
            let distance = builder.binary("sub", condition, low);
            let is_inside = builder.compare("ule", distance, span);
            builder.cond_br(is_inside, block, default);
        });
    }
    let table = cases.values.iter().map(|(value, block)| (constant(value), *block));
    builder.terminate(Op::Switch { default, cases: table.collect() }, &[condition]);
}

fn lower_flat<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let condition = builder.operand("condition")?;
    let blocks: Vec<_> = op.successors().map(|edge| builder.edge(edge)).collect::<Result<_>>()?;
    let values = op.elements(key::CASE_VALUES).filter_map(|value| value.big_int().cloned());
    let cases =
        Cases { values: values.zip(blocks[1..].iter().copied()).collect(), ..Cases::default() };
    dispatch(builder, op, condition, cases, blocks[0]);
    Ok(())
}
