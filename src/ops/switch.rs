//! Switches: with case ops, with the list of cases of 2023, and flattened.

use num_bigint::BigInt;

use super::prelude::*;
use crate::emit::{Cases, Scope};
use crate::ir::{AttrRef, RegionRef};
use crate::llvm::{Const, Label};

pub const OPS: &[OpDef] = &[
    OpDef {
        name: "cir.switch",
        doc: "Jumps to the case that matches a value. Each case falls through to the next.",
        shape: "(condition: int) {body*}",
        spellings: &[
            "cir.switch(%condition : !condition) ?all_enum_cases_covered {body} {...}",
            "cir.switch (%condition : !condition) [*[\ncase ($cases(equal|anyof|range|default)+\
             ?[, &[[$cases:constant*]|$cases:constant+] ?[: $_:type]]) {body}?[,]]\n] {...}",
        ],
        properties: &[],
        verify: check_switch,
        lower: Lower::With(lower_switch),
    },
    OpDef {
        name: "cir.case",
        doc: "A place in a switch. It may stand at any depth.",
        shape: "() {body}",
        spellings: &[
            "cir.case($kind#case(equal|anyof|range|default), [$value:constant*]) {body} {...}",
        ],
        properties: &[],
        verify: check_case,
        lower: Lower::With(|builder, op| {
            let values: Vec<_> = op.list("value").collect();
            lower_case(builder, op.keyword("kind").expect("required"), &values, op.region("body"))
        }),
    },
    OpDef {
        name: "cir.switch.flat",
        doc: "Branches to the block that matches a value.",
        shape: "(condition: int) ^default ^cases* terminator",
        spellings: &[
            "cir.switch.flat %condition : !condition, ^default [*[\n  $caseValues:constant+: ^cases?[,]]\n] {...}",
        ],
        properties: &[],
        verify: |_, op| match op.list("caseValues").filter(|it| it.big_int().is_some()).count() + 1
        {
            count if count == op.successors().count() => Ok(()),
            _ => Err(Diagnostic::new(
                Code::WrongCount,
                op.span(),
                "each case needs one integer and one block",
            )),
        },
        lower: Lower::With(lower_flat),
    },
];

/// The kind and values of each case in the list of 2023.
fn listed_cases(op: OpRef<'_>) -> Vec<(&str, Vec<AttrRef<'_>>)> {
    let mut cases: Vec<(_, Vec<_>)> = Vec::new();
    for item in op.list("cases") {
        match (item.keyword().or(item.string()), cases.last_mut()) {
            (None, Some((_, values))) => values.push(item),
            (kind, _) => cases.push((kind.unwrap_or(""), Vec::new())),
        }
    }
    cases
}

fn check_switch(_: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let cases = listed_cases(op);
    if op.regions().len() != cases.len() && (op.regions().len() > 1 || !cases.is_empty()) {
        return Err(Diagnostic::new(
            Code::WrongCount,
            op.span(),
            "each listed case needs one region",
        ));
    }
    cases.iter().try_for_each(|(kind, values)| check_values(op, kind, values))
}

fn check_values(op: OpRef<'_>, kind: &str, values: &[AttrRef<'_>]) -> Result<()> {
    let (fits, expected) = match kind {
        "default" => (values.is_empty(), "no values"),
        "equal" => (values.len() == 1, "one integer"),
        "range" => (values.len() == 2, "two integers"),
        _ => (kind == "anyof", "integers"),
    };
    if fits && values.iter().all(|value| value.big_int().is_some()) {
        return Ok(());
    }
    Err(Diagnostic::new(
        Code::InvalidAttribute,
        op.span(),
        format!("a case of the kind `{kind}` takes {expected}"),
    ))
}

fn check_case(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    checker.require_inside(op, "a switch", |outer| outer.is("cir.switch"))?;
    check_values(op, op.keyword("kind").expect("required"), &op.list("value").collect::<Vec<_>>())
}

fn lower_case<'m>(
    builder: &mut Builder<'m>,
    kind: &str,
    values: &[AttrRef<'m>],
    body: RegionRef<'m>,
) -> Result<()> {
    let block = builder.new_block();
    builder.start(block);
    let cases = builder.find_in_scope(|scope| scope.cases.as_mut())?;
    let mut values = values.iter().filter_map(|value| value.big_int().cloned());
    match kind {
        "default" => cases.defaults.push(block),
        "range" => cases
            .ranges
            .extend(values.next().zip(values.next()).map(|(low, high)| (low, high, block))),
        _ => cases.values.extend(values.map(|value| (value, block))),
    }
    builder.region(body)
}

fn lower_switch<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (condition, exit) = (builder.operand("condition")?, builder.new_block());
    let head = builder.suspend();
    let listed = listed_cases(op);
    let scope = Scope {
        on_break: Some(builder.destination(exit)),
        cases: Some(Cases::default()),
        ..Scope::default()
    };
    let scope = builder.scoped(scope, |builder| match op.regions().next() {
        Some(body) if listed.is_empty() => builder.region(body),
        _ => (listed.iter().zip(op.regions()))
            .try_for_each(|((kind, values), body)| lower_case(builder, kind, values, body)),
    })?;
    let cases = scope.cases.unwrap_or_default();

    // In the usual switch every case stands directly in the body, with nothing between them.
    let direct = op.regions().flat_map(RegionRef::blocks).flat_map(|block| block.ops());
    let is_plain = |it: OpRef<'_>| it.is("cir.case") || it.is("cir.yield");
    let entries = cases
        .values
        .iter()
        .map(|it| it.1)
        .chain(cases.ranges.iter().map(|it| it.2))
        .chain(cases.defaults.clone());
    let entries: rustc_hash::FxHashSet<_> = entries.collect();
    if !direct.clone().all(is_plain)
        || direct.filter(|it| it.is("cir.case")).count() != entries.len()
    {
        builder.mark_irregular();
    }

    if cases.defaults.len() > 1 {
        return Err(builder.unsupported("it has two default cases"));
    }
    let default = cases.defaults.first().copied().unwrap_or(exit);
    builder.within(head, |builder| dispatch(builder, condition, cases, default))?;
    builder.start(exit);
    Ok(())
}

/// A range may be huge, so each is a comparison on the way to the default.
fn dispatch(
    builder: &mut Builder<'_>,
    condition: Val,
    cases: Cases,
    mut default: Label,
) -> Result<()> {
    let ty = builder.type_of(condition);
    let Ty::Int(bits) = ty else { unreachable!("the shape requires an integer") };
    let modulus = BigInt::from(1) << bits;
    let constant = |value: BigInt| {
        let unsigned = (value % &modulus + &modulus) % &modulus;
        let signed =
            if unsigned.bits() == u64::from(bits) { unsigned - &modulus } else { unsigned };
        Const { ty: ty.clone(), value: crate::emit::constant::int(&signed) }
    };
    for (low, high, block) in cases.ranges.into_iter().rev().filter(|(low, high, _)| low <= high) {
        default = builder.aside(|builder| {
            let (span, low) =
                (builder.constant(constant(&high - &low)), builder.constant(constant(low)));
            let distance = builder.binary("sub", condition, low);
            let is_inside = builder.compare("ule", distance, span);
            builder.cond_br(is_inside, block, default);
        });
    }
    let mut seen = rustc_hash::FxHashSet::default();
    let mut table = Vec::with_capacity(cases.values.len());
    for (value, block) in cases.values {
        let lowered = constant(value.clone());
        if !seen.insert(lowered.clone()) {
            return Err(builder.unsupported(format!("it has two cases for {value}")));
        }
        table.push((lowered, block));
    }
    builder.terminate(Op::Switch { default, cases: table.into() }, &[condition]);
    Ok(())
}

fn lower_flat<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let condition = builder.operand("condition")?;
    let blocks: Vec<_> = op.successors().map(|edge| builder.edge(edge)).collect::<Result<_>>()?;
    let values = op.list("caseValues").filter_map(|value| value.big_int().cloned());
    let cases =
        Cases { values: values.zip(blocks[1..].iter().copied()).collect(), ..Cases::default() };
    dispatch(builder, condition, cases, blocks[0])
}
