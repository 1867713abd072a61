//! Comparisons, and choosing a value by one.

use super::float;
use super::folds::compare as fold;
use super::prelude::*;
use crate::ir::{At, Attr, NewOp};

ops! { Compare:
    Cmp => OpDef {
        name: "cir.cmp",
        doc: "A comparison.",
        shape: "(lhs: int | float | bool | pointer | vptr | complex | data_member | method, rhs: =lhs) -> (result: bool)",
        spellings: &[
            "@june.. cir.cmp $predicate %lhs, %rhs : !lhs=rhs ?[@latest fenv$fenv] {...}",
            "@..llvm22 cir.cmp($predicate, %lhs, %rhs) : !lhs=rhs, !result {...}",
        ],
        properties: float::PROPERTIES,
        effects: Effects::None,
        respelling: Respelling { read: Some(read_compare), write: None },
        verify: check_compare,
    } => fold::cmp,
    FCmp => OpDef {
        name: "cir.fcmp",
        doc: "A comparison of floats. One that `cir.cmp` can make is read as that.",
        shape: "(lhs: float, rhs: =lhs) -> (result: bool)",
        spellings: &["@latest cir.fcmp $float_predicate %lhs, %rhs : !lhs=rhs ?signaling ?[fenv$fenv] {...}"],
        properties: float::PROPERTIES,
        effects: Effects::None,
        respelling: Respelling { read: Some(|editor, id| read_float_compare(editor, id, Opcode::Cmp)), write: None },
        verify: float::check,
    } => fold::cmp,
    Cmp3way => OpDef {
        name: "cir.cmp3way",
        doc: "`<=>`. Its attribute has the numbers for less, equal, greater and unordered.",
        shape: "(lhs: int | float | pointer | bool, rhs: =lhs) -> (result: int)",
        spellings: &[
            "@june.. cir.cmp3way $cmp3way_info %lhs, %rhs : !lhs=rhs -> !result ?[@latest fenv$fenv] {...}",
            "@..incubator cir.cmp3way(%lhs : !lhs=rhs, %rhs, $cmp3way_info) : !result {...}",
        ],
        properties: &[key::FENV.any()],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_three_way,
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
    } => fold::select,
}

/// Until November 2024 a comparison in C gave an `int`.
fn read_compare(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let old = editor.op(id)?;
    let ty = old.result().ty;
    if !matches!(old.context[ty], Type::Int { .. }) {
        return Ok(());
    }
    let compare = replacement(old, Opcode::Cmp).results([TypeId::BOOL]);
    let holds = editor.at(At::Before(id))?.insert_value(compare)?;
    let widen = NewOp::new(Opcode::Cast).with(key::CAST_KIND, CastKind::BoolToInt);
    let widen = editor.insert(widen.operands([holds]).results([ty]))?;
    editor.retire(id, widen)
}

/// What each comparison is of floats, and whether a quiet NaN then raises "invalid", as in C.
const OF_FLOATS: [(Predicate, FloatPredicate, bool); 8] = [
    (Predicate::Less, FloatPredicate::OrderedLess, true),
    (Predicate::LessOrEqual, FloatPredicate::OrderedLessOrEqual, true),
    (Predicate::Greater, FloatPredicate::OrderedGreater, true),
    (Predicate::GreaterOrEqual, FloatPredicate::OrderedGreaterOrEqual, true),
    (Predicate::Equal, FloatPredicate::OrderedEqual, false),
    (Predicate::NotEqual, FloatPredicate::UnorderedOrNotEqual, false),
    (Predicate::OrderedNotEqual, FloatPredicate::OrderedNotEqual, false),
    (Predicate::Unordered, FloatPredicate::Unordered, false),
];

/// The comparison of floats that this stands for, and whether it signals.
pub fn of_floats(kind: Predicate) -> (FloatPredicate, bool) {
    let (_, float, signals) =
        OF_FLOATS.into_iter().find(|it| it.0 == kind).expect("all are listed");
    (float, signals)
}

/// Makes a comparison of floats the op `general`, if that can say the same.
pub fn read_float_compare(editor: &mut Editor<'_>, id: OpId, general: Opcode) -> Result<()> {
    let op = editor.op(id)?;
    let is_same = |(_, kind, signals): &(_, _, bool)| {
        Some(*kind) == op.get(key::FLOAT_PREDICATE)
            && (*signals == op.has(key::SIGNALING) || !op.has(key::FENV))
    };
    // The op's rules report any other type.
    let same = OF_FLOATS
        .into_iter()
        .find(is_same)
        .filter(|_| op.context.types.is_float(op.operand("lhs").ty));
    let Some((kind, ..)) = same else { return Ok(()) };
    editor.unset(id, key::FLOAT_PREDICATE)?;
    editor.unset(id, key::SIGNALING)?;
    editor.set_opcode(id, general)?;
    editor.set(id, key::PREDICATE, kind)
}

/// Whether a comparison asks about NaNs.
pub fn needs_floats(kind: Predicate) -> bool {
    matches!(kind, Predicate::OrderedNotEqual | Predicate::Unordered)
}

fn check_compare(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let (kind, ty) = (op.get(key::PREDICATE).expect("required"), op.operand("lhs").ty);
    let applies = match checker.context[ty] {
        Type::Complex(_) | Type::DataMember { .. } | Type::Method { .. } => {
            matches!(kind, Predicate::Equal | Predicate::NotEqual)
        }
        _ => !needs_floats(kind) || checker.context.types.is_float(ty),
    };
    if !applies {
        let message = format!(
            "`{}` cannot compare values of type `{}`",
            kind.word(),
            checker.context.show(ty)
        );
        return Err(Diagnostic::new(Code::TypeMismatch, op.span_of(key::PREDICATE), message));
    }
    float::check(checker, op)
}

fn check_three_way(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    float::check(checker, op)?;
    let info = op.get(key::CMP3WAY_INFO).expect("required");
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

fn check_select(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    match op.operand("condition") {
        condition if condition.ty == TypeId::BOOL => Ok(()),
        condition => require_same_lanes(checker, condition, op.result()),
    }
}
