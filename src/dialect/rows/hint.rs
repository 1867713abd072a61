//! What a program tells the optimiser, and asks it.

use super::prelude::*;
use crate::ir::{Constant, FloatFormat};
use crate::llvm::{Const, ConstValue};

ops! { Hint:
    IsConstant => OpDef {
        name: "cir.is_constant",
        doc: "Whether the optimiser finds a value to be constant.",
        shape: "(val: int | float | bool | pointer) -> (result: bool)",
        spellings: &[
            "cir.is_constant %val : !val -> !result {...}",
            "cir.is_constant(%val : !val) : !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, _| {
            let value = builder.operand("val")?;
            let result =
                builder.intrinsic("llvm.is.constant", &[builder.type_of(value)], &[value], Ty::I1);
            builder.result(result)
        }),
    },
    Assume => OpDef {
        name: "cir.assume",
        doc: "Tells the optimiser that a condition holds. A bundle is only a further hint.",
        shape: "(predicate: bool, bundle*)",
        spellings: &[
            "cir.assume %predicate ?[$bundle_kind(%bundle* : !bundle*)] : !predicate {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_assume,
        lower: Lower::With(|builder, _| {
            let predicate = builder.operand("predicate")?;
            builder.intrinsic("llvm.assume", &[], &[predicate], Ty::Void);
            Ok(())
        }),
    },
    AssumeAligned => OpDef {
        name: "cir.assume_aligned",
        doc: "The pointer, which less any offset is a multiple of the alignment.",
        shape: "(pointer: pointer, offset?: int) -> (result: =pointer)",
        spellings: &[
            "cir.assume_aligned %pointer alignment $alignment ?[[offset %offset : !offset]] : !pointer {...}",
            "cir.assume.aligned %pointer : !pointer[alignment $alignment?[, offset %offset : !offset]] {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(lower_assume_aligned),
    },
    AssumeSeparateStorage => OpDef {
        name: "cir.assume_separate_storage",
        doc: "Two pointers lead to different objects. Only a hint, which lowers to nothing.",
        shape: "(ptr1: pointer, ptr2: =ptr1)",
        spellings: &[
            "cir.assume_separate_storage %ptr1, %ptr2 : !ptr1=ptr2 {...}",
            "cir.assume.separate_storage %ptr1, %ptr2 : !ptr1=ptr2 {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|_, _| Ok(())),
    },
    Expect => OpDef {
        name: "cir.expect",
        doc: "The first value, which is likely to equal the second.",
        shape: "(val: int, expected: =val) -> (result: =val)",
        spellings: &["cir.expect(%val, %expected?[, $prob]) : !val=expected {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| match (op.get(key::PROB), probability(op)) {
            (Some(_), None) => {
                Err(checker.bad_property(op, key::PROB, "a probability is a double from 0.0 to 1.0"))
            }
            _ => Ok(()),
        },
        lower: Lower::With(lower_expect),
    },
    Objsize => OpDef {
        name: "cir.objsize",
        doc: "A bound on the bytes from a pointer to the end of its object, if the optimiser knows one.",
        shape: "(ptr: pointer) -> (result: int)",
        spellings: &[
            "cir.objsize &[min=min|max] ?nullunknown ?dynamic %ptr : !ptr -> !result {...}",
            "cir.objsize(%ptr : !ptr, $size_kind?[, dynamic=dynamic]) -> !result {...}",
        ],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(lower_object_size),
    },
    Prefetch => OpDef {
        name: "cir.prefetch",
        doc: "Asks for memory to be brought into the cache.",
        shape: "(addr: pointer)",
        spellings: &[
            "cir.prefetch &[write=is_write|read] locality($locality) %addr : !addr {...}",
            "cir.prefetch(%addr : !addr) locality($locality) &[write=is_write|read] {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: |checker, op| match op.get(key::LOCALITY) {
            Some(0..=3) => require_untyped(checker, op, "addr"),
            _ => Err(checker.bad_property(op, key::LOCALITY, "a locality is from 0 to 3")),
        },
        lower: Lower::With(|builder, op| {
            const DATA_CACHE: u64 = 1;
            let address = builder.operand("addr")?;
            let numbers =
                [op.has(key::IS_WRITE).into(), op.get(key::LOCALITY).unwrap_or(3), DATA_CACHE];
            let [write, locality, cache] = numbers.map(|number| builder.int(Ty::I32, number));
            builder.intrinsic(
                "llvm.prefetch",
                &[builder.type_of(address)],
                &[address, write, locality, cache],
                Ty::Void,
            );
            Ok(())
        }),
    },
    Freeze => OpDef {
        name: "cir.freeze",
        doc: "The value, or some fixed one if it is poison.",
        shape: "(input) -> (result: =input)",
        spellings: &["cir.freeze %input : !input {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| checker.require_sized(op, op.result().ty),
        lower: Lower::With(|builder, op| {
            if builder.env.context.types.is_aggregate(op.result().ty) {
                return Err(builder.unsupported("it freezes a whole record or array"));
            }
            let input = builder.operand("input")?;
            let result = builder.inst(Op::Unary("freeze"), &[input], builder.type_of(input));
            builder.result(result)
        }),
    },
    LifetimeStart => OpDef {
        name: "cir.lifetime.start",
        doc: "A variable comes into use.",
        shape: "(ptr: pointer)",
        spellings: &["cir.lifetime.start %ptr {...} : !ptr"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_lifetime,
        lower: Lower::With(|builder, op| mark_lifetime(builder, op, "llvm.lifetime.start")),
    },
    LifetimeEnd => OpDef {
        name: "cir.lifetime.end",
        doc: "A variable goes out of use.",
        shape: "(ptr: pointer)",
        spellings: &["cir.lifetime.end %ptr {...} : !ptr"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_lifetime,
        lower: Lower::With(|builder, op| mark_lifetime(builder, op, "llvm.lifetime.end")),
    },
}

fn check_assume(_: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let (counts, expected) = match op.keyword("bundle_kind") {
        None => (0..=0, "none without a kind"),
        Some("align") => (2..=3, "2 or 3"),
        Some(_) => (2..=2, "2"),
    };
    match op.operands_of("bundle").len() {
        found if counts.contains(&found) => Ok(()),
        found => {
            let message =
                format!("wrong number of bundle operands: expected {expected}, found {found}");
            Err(Diagnostic::new(Code::WrongCount, op.span(), message))
        }
    }
}

fn lower_assume_aligned<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let pointer = builder.operand("pointer")?;
    // As in clang, any other alignment promises nothing.
    if let Some(align) = op.get(key::ALIGNMENT).filter(|align| align.is_power_of_two()) {
        let mut address = builder.cast("ptrtoint", pointer, builder.size_type());
        if let Some(offset) = op.operands_of("offset").next() {
            let bytes = builder.value(offset)?;
            let bytes = builder.resize(bytes, builder.size_type(), builder.is_signed(offset.ty));
            address = builder.binary("sub", address, bytes);
        }
        let (low_bits, zero) = (builder.with_constant("and", address, align - 1), builder.size(0));
        let is_aligned = builder.compare("eq", low_bits, zero);
        builder.intrinsic("llvm.assume", &[], &[is_aligned], Ty::Void);
    }
    builder.result(pointer)
}

/// The bits of a valid probability.
fn probability(op: OpRef<'_>) -> Option<u128> {
    let (Constant::Float(bits), TypeId::F64) = op.get(key::PROB)?.constant()? else { return None };
    (0.0..=1.0).contains(&f64::from_bits(*bits as u64)).then_some(*bits)
}

fn lower_expect<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let mut arguments = builder.values(op.operands())?;
    let double =
        |bits| Const { ty: Ty::Float(FloatFormat::Double), value: ConstValue::Float(bits) };
    arguments.extend(probability(op).map(|bits| builder.constant(double(bits))));
    let intrinsic =
        if arguments.len() == 2 { "llvm.expect" } else { "llvm.expect.with.probability" };
    let result = like_first(builder, intrinsic, &arguments);
    builder.result(result)
}

fn lower_object_size<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (pointer, ty) = (builder.operand("ptr")?, builder.result_type()?);
    // The spelling that has a kind always takes null's size to be unknown.
    let kind = op.keyword("kind");
    let flags = [
        op.has(key::MIN) || kind == Some("min"),
        op.has(key::NULLUNKNOWN) || kind.is_some(),
        op.has(key::DYNAMIC),
    ];
    let [min, null_is_unknown, dynamic] = flags.map(|flag| builder.int(Ty::I1, flag));
    let overloads = [ty.clone(), builder.type_of(pointer)];
    let size = builder.intrinsic(
        "llvm.objectsize",
        &overloads,
        &[pointer, min, null_is_unknown, dynamic],
        ty,
    );
    builder.result(size)
}

fn check_lifetime(_: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let variable = op.operand("ptr");
    if variable.defining_op().is_some_and(|it| it.is(Opcode::Alloca) || !it.is_known()) {
        return Ok(());
    }
    let message = format!("the operand of `{}` must be the result of a `cir.alloca`", op.name());
    Err(Diagnostic::new(Code::TypeMismatch, variable.span(), message)
        .label(variable.definition_span(), "defined here"))
}

/// LLVM takes markers only on its own fixed slots. Any other variable simply stays alive.
fn mark_lifetime<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, intrinsic: &str) -> Result<()> {
    let (variable, slot) = (op.operand("ptr"), builder.operand("ptr")?);
    let is_fixed = variable.defining_op().is_some_and(|alloca| alloca.operands().len() == 0);
    if is_fixed && builder.memory_in_place(variable).is_none() && builder.type_of(slot) == Ty::PTR {
        builder.intrinsic(intrinsic, &[Ty::PTR], &[slot], Ty::Void);
    }
    Ok(())
}
