//! Builtins on integers, and hints to the optimiser.

use super::prelude::*;

pub const OPS: &[OpDef] = &[
    OpDef {
        name: "cir.clz",
        doc: "The number of leading zero bits.",
        shape: "(input: ints) -> (result: =input)",
        spellings: &[
            "cir.clz %input ?[poison_zero=poison_zero|zero_poison=poison_zero] : !input {...}",
        ],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| count_zeros(builder, op, "llvm.ctlz")),
    },
    OpDef {
        name: "cir.ctz",
        doc: "The number of trailing zero bits.",
        shape: "(input: ints) -> (result: =input)",
        spellings: &[
            "cir.ctz %input ?[poison_zero=poison_zero|zero_poison=poison_zero] : !input {...}",
        ],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| count_zeros(builder, op, "llvm.cttz")),
    },
    OpDef {
        name: "cir.popcount",
        doc: "The number of one bits.",
        shape: "(input: ints) -> (result: =input)",
        spellings: &["cir.popcount %input : !input {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::Intrinsic("llvm.ctpop"),
    },
    OpDef {
        name: "cir.is_constant",
        doc: "Whether the optimiser finds a value to be constant.",
        shape: "(val: int | float | bool | pointer) -> (result: bool)",
        spellings: &[
            "cir.is_constant %val : !val -> !result {...}",
            "cir.is_constant(%val : !val) : !result {...}",
        ],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, _| {
            let value = builder.operand("val")?;
            let result =
                builder.intrinsic("llvm.is.constant", &[builder.type_of(value)], &[value], Ty::I1);
            builder.result(result)
        }),
    },
    OpDef {
        name: "cir.assume",
        doc: "Tells the optimiser that a condition holds. A bundle is only a further hint.",
        shape: "(predicate: bool, bundle*)",
        spellings: &[
            "cir.assume %predicate ?[$bundle_kind#assume_bundle(align|separate_storage|dereferenceable)(%bundle* : !bundle*)] : !predicate {...}",
        ],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, _| {
            let predicate = builder.operand("predicate")?;
            builder.intrinsic("llvm.assume", &[], &[predicate], Ty::Void);
            Ok(())
        }),
    },
];

fn count_zeros<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, intrinsic: &str) -> Result<()> {
    let (input, poison) = (builder.operand("input")?, builder.int(Ty::I1, op.flag("poison_zero")));
    let count = builder.intrinsic(
        intrinsic,
        &[builder.type_of(input)],
        &[input, poison],
        builder.type_of(input),
    );
    builder.result(count)
}
