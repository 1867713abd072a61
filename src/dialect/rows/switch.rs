//! Switches: with case ops, with the list of cases of 2023, and flattened.

use num_bigint::BigInt;

use super::control::{is_closed, is_switch, require_no_arguments};
use super::prelude::*;
use crate::ir::kinds::List;
use crate::ir::{At, Attr, AttrId, AttrRef, Constant, Key, NewOp, Sign};
use crate::support::diag::Span;
use crate::support::integer::wrap;

ops! { Switch:
    Switch => OpDef {
        name: "cir.switch",
        doc: "Jumps to the case that matches a value. Each case falls through to the next.",
        shape: "(condition: int) {body}",
        spellings: &["@2024.. cir.switch(%condition : !condition) ?[@llvm22.. all_enum_cases_covered=all_enum_cases_covered] {body} {...}"],
        properties: &[],
        effects: Effects::OfRegions,
        respelling: AS_IT_IS,
        verify: check_switch,
    },
    ListedSwitch => OpDef {
        name: "cir.switch",
        doc: "The switch of 2023, which lists its cases and has a region for each.",
        shape: "(condition: int) {body*} retired",
        spellings: &[
            "@..2024 cir.switch (%condition : !condition) [*[\ncase ($cases(equal|anyof|range|default)+\
             ?[, &[[$cases*]|$cases+] ?[: $_]]) {body}?[,]]\n] {...}",
        ],
        properties: &[key::ALL_ENUM_CASES_COVERED.any()],
        effects: Effects::OfRegions,
        respelling: Respelling { read: Some(read_listed), write: None },
        verify: shape_suffices,
    },
    Case => OpDef {
        name: "cir.case",
        doc: "A place in a switch. It may stand at any depth.",
        shape: "() {body}",
        spellings: &[
            "@2024.. cir.case($case_kind, [$values*]) {body} {...}",
        ],
        properties: &[],
        // Even with an idle body it decides where the switch goes.
        effects: Effects::Anything,
        respelling: Respelling { read: Some(read_case), write: None },
        verify: check_case,
    },
    SwitchFlat => OpDef {
        name: "cir.switch.flat",
        doc: "Branches to the block that matches a value.",
        shape: "(condition: int) ^default ^cases* terminator branch",
        spellings: &[
            "@2024.. cir.switch.flat %condition : !condition, ^default [*[\n  $case_values+: ^cases?[,]]\n] {...}",
        ],
        properties: &[],
        effects: Effects::Control,
        respelling: Respelling { read: Some(read_flat), write: Some(write_flat) },
        verify: check_flat,
    },
}

/// The kind and values of each case in the list of 2023, where each kind is followed by its values.
fn listed_cases(op: OpRef<'_>) -> Result<Vec<(CaseKind, Vec<AttrRef<'_>>)>> {
    use CaseKind::{AnyOf, Default, Equal, Range};
    let mut cases: Vec<(_, Vec<_>)> = Vec::new();
    for item in op.elements(key::CASES) {
        let word = item.keyword().or(item.string());
        let kind = [Equal, AnyOf, Range, Default].into_iter().find(|it| Some(it.word()) == word);
        match (kind, cases.last_mut()) {
            (Some(kind), _) => cases.push((kind, Vec::new())),
            (None, Some((_, values))) => values.push(item),
            (None, None) => {
                let message = "a case starts with `equal`, `anyof`, `range` or `default`";
                return Err(Diagnostic::new(Code::InvalidAttribute, op.span(), message));
            }
        }
    }
    if cases.len() != op.regions().len() {
        let message = "each listed case needs one region";
        return Err(Diagnostic::new(Code::WrongCount, op.span(), message));
    }
    cases.iter().try_for_each(|(kind, values)| check_values(op, *kind, values))?;
    Ok(cases)
}

fn read_listed(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let old = editor.op(id)?;
    let listed = listed_cases(old)?.into_iter().map(|(kind, values)| {
        let values: Vec<_> = values.into_iter().map(|it| typed(old, it)).collect();
        let case = NewOp::new(Opcode::Case).with(key::CASE_KIND, kind);
        if values.is_empty() { case } else { case.with(key::VALUES, &values) }
    });
    let cases: Vec<_> = listed.zip(old.regions().map(|it| it.id)).collect();
    let new = replacement(old, Opcode::Switch);
    let new = editor.at(At::Before(id))?.insert(new)?;
    let body = editor.add_block(editor.op(new)?.region("body").id, &[])?;
    editor.at(At::End(body))?;
    for (case, region) in cases {
        let case = editor.insert(case)?;
        editor.move_blocks(region, editor.op(case)?.region("body").id)?;
    }
    editor.insert(NewOp::new(Opcode::Yield))?;
    editor.retire(id, new)
}

fn is_bare(value: AttrRef<'_>) -> bool {
    let is_signless =
        |ty: TypeId| matches!(value.context[ty], Type::Int { sign: Sign::Signless, .. });
    value.constant().is_some_and(|(_, ty)| is_signless(ty))
}

/// It is asked for each case, and telling an op's own operands from the rest looks at every edge.
fn condition_type(switch: OpRef<'_>) -> Option<TypeId> {
    Some(switch.all_operands().next()?.ty)
}

/// What a case's value is in its switch's type, unless it cannot be of that type. A bare number
/// gives only the bits: upstream prints the largest unsigned value as -1.
fn matched_number(switch: OpRef<'_>, written: AttrRef<'_>) -> Option<BigInt> {
    let (types, condition) = (&switch.context.types, condition_type(switch)?);
    let (value, bits) = (written.big_int()?, types.int_bits(condition)?);
    let needed = if *value < BigInt::ZERO { (!value).bits() + 1 } else { value.bits() };
    let fits = written.constant()?.1 == condition || is_bare(written) && needed <= u64::from(bits);
    fits.then(|| wrap(value, bits, types.is_signed(condition)))
}

/// Gives a bare number the switch's type. A value that does not suit is left for the rules to find.
fn typed(switch: OpRef<'_>, written: AttrRef<'_>) -> AttrId {
    matched_number(switch, written)
        .zip(condition_type(switch))
        .map_or(written.id, |(number, ty)| {
            switch.context.add_attr(Attr::Constant(Constant::Int(number), ty))
        })
}

/// Gives the values that a switch or one of its cases lists the switch's type.
fn read_values(editor: &mut Editor<'_>, id: OpId, list: Key<List>) -> Result<()> {
    let op = editor.op(id)?;
    let values = op.elements(list);
    if values.len() == 0 {
        return editor.unset(id, list);
    }
    let switch = || match op.is(Opcode::Case) {
        true => op.ancestors().find(|it| is_switch(*it)),
        false => Some(op),
    };
    let Some(switch) = values.clone().any(is_bare).then(switch).flatten() else { return Ok(()) };
    let values: Vec<_> = values.map(|it| typed(switch, it)).collect();
    editor.set(id, list, &values)
}

fn read_case(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    read_values(editor, id, key::VALUES)
}

fn read_flat(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    read_values(editor, id, key::CASE_VALUES)
}

/// The custom form has bare numbers, which upstream prints as signed.
fn write_flat(stating: &mut Stating<'_>) {
    let op = stating.op;
    let bare = |value: AttrRef<'_>| {
        let bits = op.context.types.int_bits(value.constant()?.1).filter(|bits| *bits <= 64)?;
        let number = wrap(&matched_number(op, value)?, bits, true);
        Some(op.context.add_attr(Attr::Constant(Constant::Int(number), TypeId::I64)))
    };
    if !stating.generic {
        let values: Vec<_> =
            op.elements(key::CASE_VALUES).map(|it| bare(it).unwrap_or(it.id)).collect();
        stating.set(key::CASE_VALUES, &values);
    }
}

fn check_switch(_: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    require_no_arguments(op, op.regions())?;
    let mut matched = Matched::new(op);
    let own = ops_within(op.region("body"), |inner| !is_switch(inner));
    for case in own.filter(|it| it.is(Opcode::Case)) {
        let values: Vec<_> = case.elements(key::VALUES).collect();
        // A malformed case is reported by its own op.
        let is_sound = |kind: &CaseKind| check_values(case, *kind, &values).is_ok();
        if let Some(kind) = case.get(key::CASE_KIND).filter(is_sound) {
            matched.add(case.span(), kind, &values)?;
        }
    }
    matched.require_disjoint()
}

fn check_flat(_: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let values: Vec<_> = op.elements(key::CASE_VALUES).collect();
    if values.len() + 1 != op.successors().count() || values.iter().any(|it| it.big_int().is_none())
    {
        let message = "each case needs one integer and one block";
        return Err(Diagnostic::new(Code::WrongCount, op.span(), message));
    }
    let mut matched = Matched::new(op);
    for (value, edge) in values.into_iter().zip(op.successors().skip(1)) {
        matched.add(edge.span(), CaseKind::Equal, &[value])?;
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

    fn add(&mut self, case: Span, kind: CaseKind, values: &[AttrRef<'_>]) -> Result<()> {
        let values = values.iter().map(|value| self.value(case, *value));
        match (kind, &values.collect::<Result<Vec<_>>>()?[..]) {
            (CaseKind::Default, _) => {
                if let Some(first) = self.default.replace(case) {
                    return Err(twice("two default cases", first, case));
                }
            }
            (CaseKind::Range, [low, high]) if low > high => {}
            (CaseKind::Range, [low, high]) => self.ranges.push((low.clone(), high.clone(), case)),
            (_, values) => {
                self.ranges.extend(values.iter().map(|it| (it.clone(), it.clone(), case)));
            }
        }
        Ok(())
    }

    fn value(&self, case: Span, written: AttrRef<'_>) -> Result<BigInt> {
        if let Some(number) = matched_number(self.switch, written) {
            return Ok(number);
        }
        let (context, condition) = (written.context, self.switch.operand("condition").ty);
        let (value, (_, ty)) = written.big_int().zip(written.constant()).expect("checked");
        let found = match is_bare(written) {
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

fn check_values(op: OpRef<'_>, kind: CaseKind, values: &[AttrRef<'_>]) -> Result<()> {
    let (fits, expected) = match kind {
        CaseKind::Default => (values.is_empty(), "no values"),
        CaseKind::Equal => (values.len() == 1, "one integer"),
        CaseKind::Range => (values.len() == 2, "two integers"),
        CaseKind::AnyOf => (true, "integers"),
    };
    if fits && values.iter().all(|value| value.big_int().is_some()) {
        return Ok(());
    }
    Err(Diagnostic::new(
        Code::InvalidAttribute,
        op.span(),
        format!("a case of the kind `{}` takes {expected}", kind.word()),
    ))
}

fn check_case(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    checker.require_inside(op, "a switch", is_switch)?;
    require_no_arguments(op, op.regions())?;
    let mut entered = checker.ancestors().take_while(|(it, _)| it.is_known() && !is_switch(*it));
    if let Some((outer, region)) = entered.find(|(outer, region)| is_closed(*outer, region)) {
        let message = format!("a switch cannot jump into the `{region}` of `{}`", outer.name());
        return Err(Diagnostic::new(Code::Misplaced, op.span(), message));
    }
    let values: Vec<_> = op.elements(key::VALUES).collect();
    check_values(op, op.get(key::CASE_KIND).expect("required"), &values)
}
