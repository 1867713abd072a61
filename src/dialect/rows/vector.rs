//! Vectors. Arithmetic on them is that of scalars, lane by lane.

use super::compare::{needs_floats, of_floats, read_float_compare};
use super::float::{self, listed_flags};
use super::folds::{parts, vector as fold};
use super::prelude::*;
use crate::ir::Sign;

/// An op that combines all the lanes.
macro_rules! reduction {
    ($name:literal, $lanes:literal, $doc:literal) => {
        reduction!(
            $name,
            $doc,
            concat!("(input: ", $lanes, ") -> (result: element(input))"),
            "(%input) : (!input)"
        )
    };
    ($name:literal, $doc:literal) => {
        reduction!(
            $name,
            $doc,
            "(accumulator: element(input), input: floats) -> (result: element(input))",
            "(%accumulator, %input) : (!accumulator, !input)"
        )
    };
    ($name:literal, $doc:literal, $shape:expr, $text:literal) => {
        OpDef {
            name: concat!("cir.vec.reduce.", $name),
            doc: $doc,
            shape: $shape,
            spellings: &[concat!(
                "@latest cir.vec.reduce.",
                $name,
                $text,
                " -> !result",
                listed_flags!()
            )],
            properties: &[key::FASTMATH.any()],
            effects: Effects::None,
            respelling: float::RESPELLING,
            verify: check_reduction,
        }
    };
}

ops! { Vector:
    VecCreate => OpDef {
        name: "cir.vec.create",
        doc: "A vector of these elements.",
        shape: "(elements*: element(result)) -> (result: vector)",
        spellings: &["cir.vec.create(?[%elements* : !elements*]) : !result {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| require_count(checker, op, op.operands().len(), "elements"),
    } => parts::create,
    VecSplat => OpDef {
        name: "cir.vec.splat",
        doc: "A vector with one value in every lane.",
        shape: "(value: element(result)) -> (result: vector)",
        spellings: &["cir.vec.splat %value : !value, !result {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    },
    VecExtract => OpDef {
        name: "cir.vec.extract",
        doc: "One element.",
        shape: "(vec: vector, index: int) -> (result: element(vec))",
        spellings: &["cir.vec.extract %vec[%index : !index] {...} : !vec"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    } => fold::extract,
    VecInsert => OpDef {
        name: "cir.vec.insert",
        doc: "A vector with one element replaced.",
        shape: "(vec: vector, value: element(vec), index: int) -> (result: =vec)",
        spellings: &["cir.vec.insert %value, %vec[%index : !index] {...} : !vec"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
    } => fold::insert,
    VecFCmp => OpDef {
        name: "cir.vec.fcmp",
        doc: "As `cir.fcmp` for each pair of lanes. One that `cir.vec.cmp` can make is read as that.",
        shape: "(lhs: floats, rhs: =lhs) -> (result: ints | bools)",
        spellings: &[
            "@latest cir.vec.fcmp($float_predicate, %lhs, %rhs) : !lhs=rhs, !result ?signaling ?[fenv$fenv] {...}",
        ],
        properties: float::PROPERTIES,
        effects: Effects::None,
        respelling: Respelling { read: Some(|editor, id| read_float_compare(editor, id, Opcode::VecCmp)), write: None },
        verify: check_compare,
    } => fold::cmp,
    VecCmp => OpDef {
        name: "cir.vec.cmp",
        doc: "A comparison of each pair of lanes: all ones where it holds, else zero.",
        shape: "(lhs: vector, rhs: =lhs) -> (result: ints | bools)",
        spellings: &[
            "cir.vec.cmp($predicate, %lhs, %rhs) : !lhs=rhs, !result ?[@latest fenv$fenv] {...}",
            "@latest cir.vec.fcmp($spelt_predicate, %lhs, %rhs) : !lhs=rhs, !result ?signaling ?[fenv$fenv] {...}",
        ],
        properties: float::PROPERTIES,
        effects: Effects::None,
        respelling: Respelling { read: None, write: Some(write_compare) },
        verify: check_compare,
    } => fold::cmp,
    VecTernary => OpDef {
        name: "cir.vec.ternary",
        doc: "For each lane, that of `lhs` if the condition's is not zero, else that of `rhs`.",
        shape: "(cond: ints | bools, lhs: vector, rhs: =lhs) -> (result: =lhs)",
        spellings: &["cir.vec.ternary(%cond, %lhs, %rhs) : !cond, !lhs=rhs {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| require_same_lanes(checker, op.operand("cond"), op.result()),
    } => fold::ternary,
    VecShuffle => OpDef {
        name: "cir.vec.shuffle",
        doc: "Lanes picked from two vectors joined. The index -1 picks any value.",
        shape: "(vec1: vector, vec2: =vec1) -> (result: vector)",
        spellings: &["cir.vec.shuffle(%vec1, %vec2 : !vec1=vec2) [$indices*] : !result {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_shuffle,
    } => fold::shuffle,
    VecShuffleDynamic => OpDef {
        name: "cir.vec.shuffle.dynamic",
        doc: "Lanes picked by the low bits of each of a vector of indices.",
        shape: "(vec: vector, indices: ints) -> (result: =vec)",
        spellings: &["cir.vec.shuffle.dynamic %vec : !vec, %indices : !indices {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| require_same_lanes(checker, op.operand("indices"), op.result()),
    } => fold::shuffle_dynamic,
    VecMaskedLoad => OpDef {
        name: "cir.vec.masked_load",
        doc: "Lanes from memory where the mask is set, and from `pass_thru` elsewhere.",
        shape: "(addr: pointer, mask: ints | bools, pass_thru: vector) -> (result: =pass_thru) partial_access escaping",
        spellings: &["@june.. cir.vec.masked_load ?[align($alignment)] %addr, %mask, %pass_thru \
            : !addr, !mask, !pass_thru -> !result {...}"],
        properties: &[],
        effects: Effects::Memory(&[Touch::Reads("addr")]),
        respelling: AS_IT_IS,
        verify: |checker, op| {
            checker.require_alignment(op, key::ALIGNMENT)?;
            require_pointee(checker, op.operand("addr"), op.result().ty, &operand_mismatch(op))?;
            require_same_lanes(checker, op.operand("mask"), op.result())
        },
    },
    VecReduceAdd => reduction!("add", "ints | bools", "The sum of the lanes."),
    VecReduceMul => reduction!("mul", "ints | bools", "The product of the lanes."),
    VecReduceAnd => reduction!("and", "ints | bools", "The bitwise and of the lanes."),
    VecReduceOr => reduction!("or", "ints | bools", "The bitwise or of the lanes."),
    VecReduceXor => reduction!("xor", "ints | bools", "The bitwise xor of the lanes."),
    VecReduceSmax => reduction!("smax", "ints", "The greatest lane, taken as signed."),
    VecReduceSmin => reduction!("smin", "ints", "The least lane, taken as signed."),
    VecReduceUmax => reduction!("umax", "ints | bools", "The greatest lane, taken as unsigned."),
    VecReduceUmin => reduction!("umin", "ints | bools", "The least lane, taken as unsigned."),
    VecReduceFmax => reduction!("fmax", "floats", "The greatest lane, ignoring NaNs."),
    VecReduceFmin => reduction!("fmin", "floats", "The least lane, ignoring NaNs."),
    VecReduceFAdd => reduction!("fadd", "The accumulator plus each lane in turn."),
    VecReduceFMul => reduction!("fmul", "The accumulator times each lane in turn."),
}

fn check_reduction(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    float::check(checker, op)?;
    let input = op.operand("input");
    match op.opcode() {
        _ if lanes(checker.context, input).is_none() => {
            Err(checker.wrong_type(input, "operand type mismatch in a reduction", "a vector"))
        }
        Opcode::VecReduceSmax | Opcode::VecReduceSmin => {
            require_sign(checker, op, "input", Sign::Signed)
        }
        Opcode::VecReduceUmax | Opcode::VecReduceUmin => {
            require_sign(checker, op, "input", Sign::Unsigned)
        }
        _ => Ok(()),
    }
}

/// Requires one of `what` for each lane of the result.
fn require_count(checker: &Checker<'_>, op: OpRef<'_>, found: usize, what: &str) -> Result<()> {
    if let Some(value) = op.operands().chain([op.result()]).find(|it| is_scalable(*it, op.context))
    {
        return Err(checker.wrong_type(
            value,
            "vector length mismatch",
            "a vector of a fixed length",
        ));
    }
    let expected = lanes(checker.context, op.result()).unwrap_or(0);
    if found as u64 == expected {
        return Ok(());
    }
    let message = format!(
        "wrong number of {what} for `{}`: expected {expected}, found {found}",
        checker.context.show(op.result().ty)
    );
    Err(Diagnostic::new(Code::WrongCount, op.span(), message))
}

/// The newest `cir.vec.cmp` takes no floats.
fn write_compare(stating: &mut Stating<'_>) {
    let (op, is_split) = (stating.op, stating.era == Era::Latest && !stating.generic);
    let has_floats = op.operands().any(|it| op.context.types.is_float(it.ty));
    if let Some((kind, signals)) =
        op.get(key::PREDICATE).filter(|_| is_split && has_floats).map(of_floats)
    {
        stating.remove(key::PREDICATE);
        stating.set(key::SPELT_PREDICATE, kind);
        stating.set(key::SIGNALING, signals);
    }
}

fn check_compare(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    if lanes(checker.context, op.operand("lhs")).is_none() {
        return Err(checker.wrong_type(op.operand("lhs"), &operand_mismatch(op), "a vector"));
    }
    if op.get(key::PREDICATE).is_some_and(needs_floats)
        && !op.context.types.is_float(op.operand("lhs").ty)
    {
        return Err(checker.wrong_type(
            op.operand("lhs"),
            &operand_mismatch(op),
            "a vector of floats",
        ));
    }
    float::check(checker, op)?;
    require_same_lanes(checker, op.result(), op.operand("lhs"))
}

fn check_shuffle(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let (source, result, types) = (op.operand("vec1"), op.result(), &checker.context.types);
    if types.lane(source.ty) != types.lane(result.ty) {
        let expected = format!("a vector of `{}`", checker.context.show(types.lane(source.ty)));
        return Err(checker.wrong_type(
            result,
            "result type mismatch in `cir.vec.shuffle`",
            &expected,
        ));
    }
    require_count(checker, op, op.elements(key::INDICES).len(), "indices")?;
    let end = lanes(checker.context, source).map_or(0, |it| it.saturating_mul(2));
    let end = end.min(i32::MAX as u64) as i64;
    if op
        .elements(key::INDICES)
        .all(|index| index.int().is_some_and(|index| (-1..end).contains(&index)))
    {
        return Ok(());
    }
    Err(checker.bad_property(op, key::INDICES, format!("each index must be -1 or less than {end}")))
}
