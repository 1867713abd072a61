//! Switches: with case ops, with the list of cases of 2023, and flattened.

use num_bigint::BigInt;

use super::control::{is_closed, ops_within, require_no_arguments};
use super::prelude::*;
use crate::ir::{AttrRef, RegionRef, Sign};
use crate::llvm::{Const, Label};
use crate::lower::constant::{int, wrap};
use crate::lower::{Cases, Scope};
use crate::support::diag::Span;

ops! { Switch:
    Switch => OpDef {
        name: "cir.switch",
        doc: "Jumps to the case that matches a value. Each case falls through to the next.",
        shape: "(condition: int) {body*}",
        spellings: &[
            "cir.switch(%condition : !condition) ?all_enum_cases_covered {body} {...}",
            "cir.switch (%condition : !condition) [*[\ncase ($cases(equal|anyof|range|default)+\
             ?[, &[[$cases*]|$cases+] ?[: $_]]) {body}?[,]]\n] {...}",
        ],
        properties: &[],
        effects: Effects::OfRegions,
        respelling: AS_IT_IS,
        verify: check_switch,
        lower: Lower::With(lower_switch),
    },
    Case => OpDef {
        name: "cir.case",
        doc: "A place in a switch. It may stand at any depth.",
        shape: "() {body}",
        spellings: &[
            "cir.case($case_kind, [$values*]) {body} {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_case,
        lower: Lower::With(|builder, op| {
            let values: Vec<_> = op.list("value").collect();
            lower_case(builder, op.keyword("kind").expect("required"), &values, op.region("body"))
        }),
    },
    SwitchFlat => OpDef {
        name: "cir.switch.flat",
        doc: "Branches to the block that matches a value.",
        shape: "(condition: int) ^default ^cases* terminator",
        spellings: &[
            "cir.switch.flat %condition : !condition, ^default [*[\n  $case_values+: ^cases?[,]]\n] {...}",
        ],
        properties: &[],
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: check_flat,
        lower: Lower::With(lower_flat),
    },
}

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
    require_no_arguments(op, op.regions())?;
    let cases = listed_cases(op);
    if op.regions().len() != cases.len() && (op.regions().len() > 1 || !cases.is_empty()) {
        return Err(Diagnostic::new(
            Code::WrongCount,
            op.span(),
            "each listed case needs one region",
        ));
    }
    let mut matched = Matched::new(op);
    for (kind, values) in &cases {
        check_values(op, kind, values)?;
        matched.add(op.span(), kind, values)?;
    }
    let own = op.regions().flat_map(|body| ops_within(body, |inner| !inner.is(Opcode::Switch)));
    for case in own.filter(|it| it.is(Opcode::Case)) {
        let (kind, values): (_, Vec<_>) = (case.keyword("kind"), case.list("value").collect());
        // A malformed case is reported by its own op.
        if let Some(kind) = kind.filter(|kind| check_values(case, kind, &values).is_ok()) {
            matched.add(case.span(), kind, &values)?;
        }
    }
    matched.require_disjoint()
}

fn check_flat(_: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let values: Vec<_> = op.list("caseValues").collect();
    if values.len() + 1 != op.successors().count() || values.iter().any(|it| it.big_int().is_none())
    {
        let message = "each case needs one integer and one block";
        return Err(Diagnostic::new(Code::WrongCount, op.span(), message));
    }
    let mut matched = Matched::new(op);
    for (value, edge) in values.into_iter().zip(op.successors().skip(1)) {
        matched.add(edge.span, "equal", &[value])?;
    }
    matched.require_disjoint()
}

/// The values that a switch has cases for.
struct Matched<'m> {
    switch: OpRef<'m>,
    /// The lowest and the highest value of each, and where its case is written.
    ranges: Vec<(BigInt, BigInt, Span)>,
    default: Option<Span>,
}

impl<'m> Matched<'m> {
    fn new(switch: OpRef<'m>) -> Self {
        Self { switch, ranges: Vec::new(), default: None }
    }

    fn add(&mut self, case: Span, kind: &str, values: &[AttrRef<'_>]) -> Result<()> {
        let values = values.iter().map(|value| self.value(case, *value));
        match (kind, &values.collect::<Result<Vec<_>>>()?[..]) {
            ("default", _) => {
                if let Some(first) = self.default.replace(case) {
                    return Err(twice("two default cases", first, case));
                }
            }
            ("range", [low, high]) if low > high => {}
            ("range", [low, high]) => self.ranges.push((low.clone(), high.clone(), case)),
            (_, values) => {
                self.ranges.extend(values.iter().map(|it| (it.clone(), it.clone(), case)));
            }
        }
        Ok(())
    }

    /// A bare number gives only the bits: upstream prints the largest unsigned value as -1.
    fn value(&self, case: Span, written: AttrRef<'_>) -> Result<BigInt> {
        let (context, condition) = (written.context, self.switch.operand("condition").ty);
        let (value, ty) =
            written.big_int().zip(written.constant().map(|it| it.1)).expect("checked");
        let bits = context.types.int_bits(condition).expect("the shape requires an integer");
        let needed = if *value < BigInt::ZERO { (!value).bits() + 1 } else { value.bits() };
        let is_bare = matches!(context[ty], Type::Int { sign: Sign::Signless, .. });
        if ty == condition || is_bare && needed <= u64::from(bits) {
            return Ok(wrap(value, bits, context.types.is_signed(condition)));
        }
        let found = match is_bare {
            true => value.to_string(),
            false => format!("{value} of type `{}`", context.show(ty)),
        };
        let expected = context.show(condition);
        let message =
            format!("expected a case value of the switch's type `{expected}`, found {found}");
        Err(Diagnostic::new(Code::TypeMismatch, case, message))
    }

    fn require_disjoint(mut self) -> Result<()> {
        self.ranges.sort_by(|a, b| a.0.cmp(&b.0));
        match self.ranges.windows(2).find(|pair| pair[1].0 <= pair[0].1) {
            Some([(_, _, one), (value, _, other)]) => {
                Err(twice(&format!("two cases for {value}"), *one, *other))
            }
            _ => Ok(()),
        }
    }
}

fn twice(what: &str, one: Span, other: Span) -> Diagnostic {
    let (first, again) = if one.start <= other.start { (one, other) } else { (other, one) };
    let error = Diagnostic::new(Code::Redefinition, again, format!("the switch has {what}"));
    if first == again { error } else { error.label(first, "the first is here") }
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
    checker.require_inside(op, "a switch", |outer| outer.is(Opcode::Switch))?;
    require_no_arguments(op, op.regions())?;
    let mut entered =
        checker.ancestors().take_while(|(it, _)| it.is_known() && !it.is(Opcode::Switch));
    if let Some((outer, region)) = entered.find(|(outer, region)| is_closed(*outer, region)) {
        let message = format!("a switch cannot jump into the `{region}` of `{}`", outer.name());
        return Err(Diagnostic::new(Code::Misplaced, op.span(), message));
    }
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
    let values = op.list("caseValues").filter_map(|value| value.big_int().cloned());
    let cases =
        Cases { values: values.zip(blocks[1..].iter().copied()).collect(), ..Cases::default() };
    dispatch(builder, op, condition, cases, blocks[0]);
    Ok(())
}
