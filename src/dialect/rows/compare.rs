//! Comparisons, and choosing a value by one.

use super::prelude::*;
use crate::ir::{Attr, Types};

ops! { Compare:
    Cmp => OpDef {
        name: "cir.cmp",
        doc: "A comparison.",
        shape: "(lhs: int | float | bool | pointer | vptr | complex | data_member | method, rhs: =lhs) -> (result: bool)",
        spellings: &[
            "cir.cmp $predicate %lhs, %rhs : !lhs=rhs {...}",
            "cir.cmp($predicate, %lhs, %rhs) : !lhs=rhs, !result {...}",
        ],
        properties: &[key::FASTMATH.any(), key::FENV.any()],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_compare,
        lower: Lower::With(lower_compare),
    },
    Cmp3way => OpDef {
        name: "cir.cmp3way",
        doc: "`<=>`. Its attribute has the numbers for less, equal, greater and unordered.",
        shape: "(lhs: int | float | pointer | bool, rhs: =lhs) -> (result: int)",
        spellings: &[
            "cir.cmp3way $cmp3way_info %lhs, %rhs : !lhs=rhs -> !result {...}",
            "cir.cmp3way(%lhs : !lhs=rhs, %rhs, $cmp3way_info) : !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_three_way,
        lower: Lower::With(lower_three_way),
    },
    Select => OpDef {
        name: "cir.select",
        doc: "One of two values, both already computed.",
        shape: "(condition: bools, true_value, false_value: =true_value) -> (result: =true_value)",
        spellings: &[
            "cir.select if %condition then %true_value else %false_value : (!condition, !true_value, !false_value) -> !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_select,
        lower: Lower::With(lower_select),
    },
}

/// LLVM's predicate for a kind of comparison on values of `ty`, if it has a meaning there.
pub fn predicate(types: &Types, kind: &str, ty: TypeId) -> Option<&'static str> {
    let [signed, unsigned, float] = match kind {
        "eq" => ["eq", "eq", "oeq"],
        "ne" => ["ne", "ne", "une"],
        "lt" => ["slt", "ult", "olt"],
        "le" => ["sle", "ule", "ole"],
        "gt" => ["sgt", "ugt", "ogt"],
        "ge" => ["sge", "uge", "oge"],
        "one" | "fone" => ["", "", "one"],
        _ => ["", "", "uno"],
    };
    let chosen = if types.is_float(ty) {
        float
    } else if types.is_signed(ty) {
        signed
    } else {
        unsigned
    };
    Some(chosen).filter(|it| !it.is_empty())
}

fn check_compare(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let (kind, lhs, types) =
        (op.keyword("kind").expect("required"), op.operand("lhs"), &checker.context.types);
    let has_no_order =
        matches!(types[lhs.ty], Type::Complex(_) | Type::DataMember { .. } | Type::Method { .. });
    if has_no_order && !matches!(kind, "eq" | "ne")
        || !has_no_order && predicate(types, kind, lhs.ty).is_none()
    {
        let message =
            format!("`{kind}` cannot compare values of type `{}`", checker.context.show(lhs.ty));
        return Err(Diagnostic::new(Code::TypeMismatch, op.attr_span("kind"), message));
    }
    check_environment(checker, op)
}

fn lower_compare<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    require_default_environment(builder, op)?;
    let (kind, ty, types) =
        (op.keyword("kind").expect("required"), op.operand("lhs").ty, &builder.env.context.types);
    if matches!(types[ty], Type::DataMember { .. } | Type::Method { .. }) {
        require_itanium(builder)?;
    }
    let (lhs, rhs) = (builder.operand("lhs")?, builder.operand("rhs")?);
    let predicate = predicate(types, kind, types.element(ty).unwrap_or(ty)).expect("verified");
    if !matches!(types[ty], Type::Complex(_) | Type::Method { .. }) {
        let result = builder.compare(predicate, lhs, rhs);
        return builder.result(result);
    }
    let (both, either) = if kind == "eq" { ("and", "or") } else { ("or", "and") };
    let fields = [0, 1].map(|index| [builder.extract(lhs, index), builder.extract(rhs, index)]);
    let [first, mut second] = fields.map(|[lhs, rhs]| builder.compare(predicate, lhs, rhs));
    if let Type::Method { .. } = types[ty] {
        // Null pointers to methods are equal whatever their adjustments.
        let mut content = fields[0][0];
        if builder.env.target.marks_virtual_in_adjustment() {
            let adjustments = builder.binary("or", fields[1][0], fields[1][1]);
            let is_virtual = builder.with_constant("and", adjustments, 1);
            content = builder.binary("or", content, is_virtual);
        }
        let zero = builder.zero(builder.type_of(content));
        let is_null = builder.compare(predicate, content, zero);
        second = builder.binary(either, is_null, second);
    }
    let result = builder.binary(both, first, second);
    builder.result(result)
}

fn check_three_way(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let info = op.attr("info").expect("required");
    let has = |key| info.param(key).is_some_and(|it| it.int().is_some());
    let message = match info.param_or("ordering", 0).and_then(|it| it.keyword()) {
        _ if matches!(info.get(), Attr::Unknown(_) | Attr::Undetermined) => return Ok(()),
        _ if !["lt", "eq", "gt"].into_iter().all(has) => {
            "expected a `#cir.cmp3way_info` with a number for each of `lt`, `eq` and `gt`"
        }
        Some("partial") if !has("unordered") => "a partial ordering needs a number for `unordered`",
        Some("strong" | "weak") if info.param("unordered").is_some() => {
            "only a partial ordering has `unordered`"
        }
        Some("partial" | "strong" | "weak") => return Ok(()),
        _ => "expected an ordering that is `strong`, `weak` or `partial`",
    };
    Err(checker.bad_property(op, key::CMP3WAY_INFO, message))
}

fn lower_three_way<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (lhs, rhs, ty) = (builder.operand("lhs")?, builder.operand("rhs")?, op.operand("lhs").ty);
    let outcome = |builder: &mut Builder<'m>, name: &str| {
        let number = op.attr("info").and_then(|info| info.param(name)?.int());
        let number = number.ok_or_else(|| builder.unsupported(format!("it has no `{name}`")))?;
        Ok(builder.int(builder.result_type()?, number))
    };
    let is_partial = op.attr("info").is_some_and(|info| info.param("unordered").is_some());
    let (tests, otherwise): (&[_], _) = match builder.is_float(ty) && is_partial {
        true => (&["lt", "gt", "eq"], "unordered"),
        false => (&["lt", "gt"], "eq"),
    };
    let mut result = outcome(builder, otherwise)?;
    for kind in tests {
        let predicate =
            predicate(&op.context.types, kind, ty).expect("the shape wants an ordered type");
        let (holds, number) = (builder.compare(predicate, lhs, rhs), outcome(builder, kind)?);
        result = builder.select(holds, number, result);
    }
    builder.result(result)
}

fn check_select(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    match op.operand("condition") {
        condition if condition.ty == TypeId::BOOL => Ok(()),
        condition => require_same_lanes(checker, condition, op.result()),
    }
}

fn lower_select<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let operands = builder.values(op.operands())?;
    let result = builder.select(operands[0], operands[1], operands[2]);
    builder.result(result)
}
