//! Switches, whose cases may stand at any depth.

use num_bigint::BigInt;

use super::cleanups::Cleanups;
use super::control::is_idle;
use super::emitter::Emitter;
use super::regions::{Regions, find_in_scope, scoped};
use super::state::{Cases, Scope};
use crate::dialect::key;
use crate::dialect::words::CaseKind;
use crate::ir::{OpRef, Opcode};
use crate::support::diag::Result;
use crate::support::integer::wrap;

/// Upstream lists each value of a range that has up to this many.
const LONGEST_LISTED_RANGE: u8 = 64;

pub trait Switches<'m>: Emitter<'m> {
    /// A new block that goes to `inside` if `value` is from `low` to `low + span`. `otherwise` comes
    /// with whether it has a place yet, since upstream puts the test just before it.
    fn test_range(
        &mut self,
        value: Self::Value,
        low_and_span: (&BigInt, &BigInt),
        inside: Self::Block,
        otherwise: (Self::Block, bool),
    ) -> Result<Self::Block>;
}

pub fn case<'m, E: Emitter<'m>>(out: &mut E, op: OpRef<'m>) -> Result<()> {
    let block = out.new_block();
    out.start(block);
    find_in_scope(out, |scope| {
        let Scope::Switch { cases, .. } = scope else { return None };
        let mut values = op.elements(key::VALUES).filter_map(|value| value.big_int().cloned());
        cases.count += 1;
        match op.get(key::CASE_KIND).expect("required") {
            CaseKind::Default => cases.default = Some(block),
            CaseKind::Range => {
                let bounds = values.next().zip(values.next());
                cases.ranges.extend(bounds.map(|(low, high)| (low, high, block)));
            }
            CaseKind::Equal | CaseKind::AnyOf => cases.values.extend(values.map(|it| (it, block))),
        }
        Some(())
    })?;
    out.region(op.region("body"))?;
    if out.is_open() {
        out.seam();
    }
    Ok(())
}

pub fn switch<'m, E: Switches<'m>>(out: &mut E, op: OpRef<'m>) -> Result<()> {
    if E::FOLLOWS_UPSTREAM && is_idle(op) {
        return Ok(());
    }
    let (condition, exit) = (out.value(op.operand("condition"))?, out.new_block());
    out.seam();
    let head = out.suspend();
    out.seam();
    let cases = Cases { count: 0, values: Vec::new(), ranges: Vec::new(), default: None };
    let scope = Scope::Switch { on_break: out.destination(exit), cases };
    let Scope::Switch { mut cases, .. } = scoped(out, scope, op.region("body"), &[])? else {
        unreachable!("the scope is the one that was given")
    };

    // In the usual switch every case stands directly in the body, with nothing between them.
    let direct = op.region("body").blocks().flat_map(|block| block.ops());
    let is_plain = |it: OpRef<'_>| it.is(Opcode::Case) || it.is(Opcode::Yield);
    out.flow().irregular |= !direct.clone().all(is_plain)
        || direct.filter(|it| it.is(Opcode::Case)).count() != cases.count;

    // A value that is a bare number gives only the bits.
    let (types, ty) = (&op.context.types, op.operand("condition").ty);
    let (bits, is_signed) = (types.int_bits(ty).unwrap_or(64), types.is_signed(ty));
    let bounds = cases.ranges.iter_mut().flat_map(|(low, high, _)| [low, high]);
    let numbers = bounds.chain(cases.values.iter_mut().map(|(value, _)| value));
    numbers.for_each(|number| *number = wrap(number, bits, is_signed));

    out.within(head, |out| dispatch(out, condition, cases, exit))?;
    out.start(exit);
    Ok(())
}

/// A range may be huge, so it is a comparison on the way to the default.
fn dispatch<'m, E: Switches<'m>>(
    out: &mut E,
    condition: E::Value,
    Cases { mut values, mut ranges, default, .. }: Cases<E::Block>,
    exit: E::Block,
) -> Result<()> {
    ranges.retain(|(low, high, block)| {
        let is_listed = E::FOLLOWS_UPSTREAM && high - low < LONGEST_LISTED_RANGE.into();
        let each = (0..LONGEST_LISTED_RANGE).map(|step| (low + step, *block));
        values.extend(each.take_while(|(value, _)| is_listed && value <= high));
        !is_listed && low <= high
    });
    let mut default = (default.unwrap_or(exit), default.is_some());
    for (low, high, block) in ranges.into_iter().rev() {
        default = (out.test_range(condition, (&low, &(high - &low)), block, default)?, true);
    }
    out.switch(condition, values, default.0);
    Ok(())
}
