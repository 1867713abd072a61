//! Lowers comparisons, and choosing a value by one.

use super::prelude::*;
use super::shared::require_itanium;
use crate::dialect::rows::compare::{FamilyOp, of_floats};
use crate::dialect::words::Predicate;
use crate::ir::Types;

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::Cmp => lower_compare(builder, op),
        FamilyOp::FCmp => compare_lanes(builder, op).and_then(|holds| builder.result(holds)),
        FamilyOp::Cmp3way => lower_three_way(builder, op),
        FamilyOp::Select => lower_select(builder, op),
    }
}

/// LLVM's predicate for a comparison of values of `ty`.
pub fn predicate(types: &Types, kind: Predicate, ty: TypeId) -> &'static str {
    let [signed, unsigned] = match kind {
        _ if types.is_float(ty) => return of_floats(kind).0.word(),
        Predicate::Equal => ["eq", "eq"],
        Predicate::NotEqual => ["ne", "ne"],
        Predicate::Less => ["slt", "ult"],
        Predicate::LessOrEqual => ["sle", "ule"],
        Predicate::Greater => ["sgt", "ugt"],
        Predicate::GreaterOrEqual => ["sge", "uge"],
        Predicate::OrderedNotEqual | Predicate::Unordered => unreachable!("they take floats"),
    };
    if types.is_signed(ty) { signed } else { unsigned }
}

/// Compares two numbers, or each pair of lanes, by whichever kind of predicate the op has.
pub fn compare_lanes<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<Val> {
    // Only an `fenv` gives it a meaning.
    op.dismiss(&[key::SIGNALING.any()]);
    let predicate = match op.get(key::PREDICATE) {
        Some(kind) => predicate(&op.context.types, kind, op.operand("lhs").ty),
        None => op.get(key::FLOAT_PREDICATE).expect("required").word(),
    };
    let (lhs, rhs) = (builder.operand("lhs")?, builder.operand("rhs")?);
    Ok(builder.compare(predicate, lhs, rhs))
}

fn lower_compare<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (kind, ty, types) = (
        op.get(key::PREDICATE).expect("required"),
        op.operand("lhs").ty,
        &builder.env.context.types,
    );
    if matches!(types[ty], Type::DataMember { .. } | Type::Method { .. }) {
        require_itanium(builder)?;
    }
    let (lhs, rhs) = (builder.operand("lhs")?, builder.operand("rhs")?);
    let predicate = predicate(types, kind, types.element(ty).unwrap_or(ty));
    if !matches!(types[ty], Type::Complex(_) | Type::Method { .. }) {
        let result = builder.compare(predicate, lhs, rhs);
        return builder.result(result);
    }
    let (both, either) = if kind == Predicate::Equal { ("and", "or") } else { ("or", "and") };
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

fn lower_three_way<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (lhs, rhs, ty) = (builder.operand("lhs")?, builder.operand("rhs")?, op.operand("lhs").ty);
    let outcome = |builder: &mut Builder<'m>, name: &str| {
        let number = op.get(key::CMP3WAY_INFO).and_then(|info| info.param(name)?.int());
        let number = number.ok_or_else(|| builder.unsupported(format!("it has no `{name}`")))?;
        Ok(builder.int(builder.result_type()?, number))
    };
    let is_partial =
        op.get(key::CMP3WAY_INFO).is_some_and(|info| info.param("unordered").is_some());
    let (tests, otherwise): (&[_], _) = match builder.is_float(ty) && is_partial {
        true => (&[Predicate::Less, Predicate::Greater, Predicate::Equal], "unordered"),
        false => (&[Predicate::Less, Predicate::Greater], "eq"),
    };
    let mut result = outcome(builder, otherwise)?;
    for kind in tests {
        let predicate = predicate(&op.context.types, *kind, ty);
        let (holds, number) =
            (builder.compare(predicate, lhs, rhs), outcome(builder, kind.word())?);
        result = builder.select(holds, number, result);
    }
    builder.result(result)
}

fn lower_select<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let operands = builder.values(op.operands())?;
    let result = builder.select(operands[0], operands[1], operands[2]);
    builder.result(result)
}
