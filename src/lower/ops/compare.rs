//! Lowers comparisons, and choosing a value by one.

use super::prelude::*;
use super::shared::{require_default_environment, require_itanium};
use crate::dialect::rows::compare::FamilyOp;
use crate::dialect::words::Predicate;
use crate::ir::Types;

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::Cmp => lower_compare(builder, op),
        FamilyOp::Cmp3way => lower_three_way(builder, op),
        FamilyOp::Select => lower_select(builder, op),
    }
}

/// LLVM's predicate for a comparison of values of `ty`.
pub fn predicate(types: &Types, kind: Predicate, ty: TypeId) -> &'static str {
    let [signed, unsigned, float] = match kind {
        Predicate::Equal => ["eq", "eq", "oeq"],
        Predicate::NotEqual => ["ne", "ne", "une"],
        Predicate::Less => ["slt", "ult", "olt"],
        Predicate::LessOrEqual => ["sle", "ule", "ole"],
        Predicate::Greater => ["sgt", "ugt", "ogt"],
        Predicate::GreaterOrEqual => ["sge", "uge", "oge"],
        Predicate::OrderedNotEqual => return "one",
        Predicate::Unordered => return "uno",
    };
    match (types.is_float(ty), types.is_signed(ty)) {
        (true, _) => float,
        (_, true) => signed,
        (_, false) => unsigned,
    }
}

fn lower_compare<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    require_default_environment(builder, op)?;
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
