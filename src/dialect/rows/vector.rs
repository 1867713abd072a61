//! Vectors. Arithmetic on them is that of scalars, lane by lane.

use super::compare::predicate;
use super::memory::aligned;
use super::prelude::*;
use crate::ir::Sign;
use crate::llvm::{Param, ParamAttr};

/// Ops that need an instruction for each lane refuse a longer vector.
const MOST_UNROLLED_LANES: u64 = 1 << 12;

/// An op that combines all the lanes, as the intrinsic of that name.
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
            spellings: &[concat!("cir.vec.reduce.", $name, $text, " -> !result ?[<{...}>] {...}")],
            properties: &[key::FASTMATH_FLAGS.any()],
            effects: Effects::None,
            respelling: AS_IT_IS,
            verify: check_reduction,
            lower: Lower::With(|builder, op| {
                reduce(builder, op, concat!("llvm.vector.reduce.", $name))
            }),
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
        lower: Lower::With(|builder, op| {
            let elements = builder.values(op.operands())?;
            let result = create(builder, builder.result_type()?, &elements);
            builder.result(result)
        }),
    },
    VecSplat => OpDef {
        name: "cir.vec.splat",
        doc: "A vector with one value in every lane.",
        shape: "(value: element(result)) -> (result: vector)",
        spellings: &["cir.vec.splat %value : !value, !result {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            let (value, lanes) = (builder.operand("value")?, unrolled_lanes(builder, op)?);
            let first = create(builder, builder.result_type()?, &[value]);
            let unused = builder.poison(builder.result_type()?);
            let result = builder.inst(
                Op::Shuffle(vec![0; lanes as usize].into()),
                &[first, unused],
                builder.result_type()?,
            );
            builder.result(result)
        }),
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
        lower: Lower::With(|builder, op| on_operands(builder, op, Op::ExtractElement)),
    },
    VecInsert => OpDef {
        name: "cir.vec.insert",
        doc: "A vector with one element replaced.",
        shape: "(vec: vector, value: element(vec), index: int) -> (result: =vec)",
        spellings: &["cir.vec.insert %value, %vec[%index : !index] {...} : !vec"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, op| on_operands(builder, op, Op::InsertElement)),
    },
    VecCmp => OpDef {
        name: "cir.vec.cmp",
        doc: "A comparison of each pair of lanes: all ones where it holds, else zero.",
        shape: "(lhs: vector, rhs: =lhs) -> (result: ints | bools)",
        spellings: &["cir.vec.cmp($predicate, %lhs, %rhs) \
            : !lhs=rhs, !result ?[fenv$fenv] {...}"],
        properties: &[key::FASTMATH.any()],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_compare,
        lower: Lower::With(|builder, op| {
            require_default_environment(builder, op)?;
            let (lhs, rhs) = (builder.operand("lhs")?, builder.operand("rhs")?);
            let holds = builder.compare(comparison(op).expect("verified"), lhs, rhs);
            let result = builder.cast("sext", holds, builder.result_type()?);
            builder.result(result)
        }),
    },
    VecTernary => OpDef {
        name: "cir.vec.ternary",
        doc: "For each lane, that of `lhs` if the condition's is not zero, else that of `rhs`.",
        shape: "(cond: ints | bools, lhs: vector, rhs: =lhs) -> (result: =lhs)",
        spellings: &["cir.vec.ternary(%cond, %lhs, %rhs) : !cond, !lhs=rhs {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| require_same_lanes(checker, op.operand("cond"), op.result()),
        lower: Lower::With(|builder, op| {
            let operands = builder.values(op.operands())?;
            let condition = builder.is_nonzero(operands[0]);
            let result = builder.select(condition, operands[1], operands[2]);
            builder.result(result)
        }),
    },
    VecShuffle => OpDef {
        name: "cir.vec.shuffle",
        doc: "Lanes picked from two vectors joined. The index -1 picks any value.",
        shape: "(vec1: vector, vec2: =vec1) -> (result: vector)",
        spellings: &["cir.vec.shuffle(%vec1, %vec2 : !vec1=vec2) [$indices*] : !result {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_shuffle,
        lower: Lower::With(|builder, op| {
            let mask = op.list("indices").filter_map(|index| Some(index.int()? as i32));
            on_operands(builder, op, Op::Shuffle(mask.collect()))
        }),
    },
    VecShuffleDynamic => OpDef {
        name: "cir.vec.shuffle.dynamic",
        doc: "Lanes picked by the low bits of each of a vector of indices.",
        shape: "(vec: vector, indices: ints) -> (result: =vec)",
        spellings: &["cir.vec.shuffle.dynamic %vec : !vec, %indices : !indices {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| require_same_lanes(checker, op.operand("indices"), op.result()),
        lower: Lower::With(lower_dynamic_shuffle),
    },
    VecMaskedLoad => OpDef {
        name: "cir.vec.masked_load",
        doc: "Lanes from memory where the mask is set, and from `pass_thru` elsewhere.",
        shape: "(addr: pointer, mask: ints | bools, pass_thru: vector) -> (result: =pass_thru)",
        spellings: &["cir.vec.masked_load ?[align($alignment)] %addr, %mask, %pass_thru \
            : !addr, !mask, !pass_thru -> !result {...}"],
        properties: &[],
        effects: Effects::Memory(&[Touch::Reads("addr")]),
        respelling: AS_IT_IS,
        verify: |checker, op| {
            checker.require_alignment(op, key::ALIGNMENT)?;
            require_pointee(checker, op.operand("addr"), op.result().ty, &operand_mismatch(op))?;
            require_same_lanes(checker, op.operand("mask"), op.result())
        },
        lower: Lower::With(lower_masked_load),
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
    let input = op.operand("input");
    match op.name().trim_start_matches("cir.vec.reduce.") {
        _ if lanes(checker.context, input).is_none() => {
            Err(checker.wrong_type(input, "operand type mismatch in a reduction", "a vector"))
        }
        "smax" | "smin" => require_sign(checker, op, "input", Sign::Signed),
        "umax" | "umin" => require_sign(checker, op, "input", Sign::Unsigned),
        _ => Ok(()),
    }
}

/// Requires one of `what` for each lane of the result.
fn require_count(checker: &Checker<'_>, op: OpRef<'_>, found: usize, what: &str) -> Result<()> {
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

fn comparison(op: OpRef<'_>) -> Option<&'static str> {
    predicate(&op.context.types, op.keyword("kind")?, op.operand("lhs").ty)
}

fn check_compare(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    if comparison(op).is_none() {
        return Err(checker.wrong_type(
            op.operand("lhs"),
            &operand_mismatch(op),
            "a vector of floats",
        ));
    }
    check_environment(checker, op)?;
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
    require_count(checker, op, op.list("indices").count(), "indices")?;
    let end = lanes(checker.context, source).map_or(0, |it| it.saturating_mul(2));
    let end = end.min(i32::MAX as u64) as i64;
    if op.list("indices").all(|index| index.int().is_some_and(|index| (-1..end).contains(&index))) {
        return Ok(());
    }
    Err(checker.bad_property(op, key::INDICES, format!("each index must be -1 or less than {end}")))
}

fn unrolled_lanes(builder: &Builder<'_>, op: OpRef<'_>) -> Result<u64> {
    match lanes(op.context, op.result()) {
        Some(lanes @ ..=MOST_UNROLLED_LANES) => Ok(lanes),
        _ => {
            Err(builder
                .unsupported(format!("its vector has more than {MOST_UNROLLED_LANES} lanes")))
        }
    }
}

/// One instruction with the op's own operands and result.
fn on_operands<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, instruction: Op) -> Result<()> {
    let operands = builder.values(op.operands())?;
    let result = builder.inst(instruction, &operands, builder.result_type()?);
    builder.result(result)
}

/// A vector that starts with these elements.
fn create(builder: &mut Builder<'_>, ty: Ty, elements: &[Val]) -> Val {
    let blank = builder.poison(ty.clone());
    (0..).zip(elements).fold(blank, |so_far, (index, element): (u32, _)| {
        let index = builder.int(Ty::I32, index);
        builder.inst(Op::InsertElement, &[so_far, *element, index], ty.clone())
    })
}

fn lower_dynamic_shuffle<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (source, indices) = (builder.operand("vec")?, builder.operand("indices")?);
    let (lanes, ty) = (unrolled_lanes(builder, op)?, builder.result_type()?);
    let indices = builder.with_constant("and", indices, lanes.next_power_of_two() - 1);
    let index_type = builder.type_of(indices).lane().clone();
    let pick = |lane| {
        let lane = builder.int(Ty::I32, lane);
        let index = builder.inst(Op::ExtractElement, &[indices, lane], index_type.clone());
        builder.inst(Op::ExtractElement, &[source, index], ty.lane().clone())
    };
    let elements: Vec<_> = (0..lanes).map(pick).collect();
    let result = create(builder, ty, &elements);
    builder.result(result)
}

fn lower_masked_load<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (mut arguments, ty) = (builder.values(op.operands())?, builder.result_type()?);
    arguments[1] = builder.is_nonzero(arguments[1]);
    let lane = builder.access(op.context.types.lane(op.result().ty))?;
    let align = aligned(builder, op.operand("addr"), lane).align;
    let mut params: Vec<Param> = arguments.iter().map(|it| builder.type_of(*it).into()).collect();
    params[0].attrs.push(ParamAttr::Number("align", align.into()));
    let overloads = [ty.clone(), params[0].ty.clone()];
    let result = builder.intrinsic_with("llvm.masked.load", &overloads, params, &arguments, ty);
    builder.result(result)
}

fn reduce<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, intrinsic: &str) -> Result<()> {
    let (operands, overloads) =
        (builder.values(op.operands())?, [builder.ty(op.operand("input").ty)?]);
    let result = builder.intrinsic(intrinsic, &overloads, &operands, builder.result_type()?);
    builder.result(result)
}
