//! Lowers inline assembly, and intrinsics called by name.

use super::prelude::*;
use crate::dialect::rows::assembly::{Constraints, FamilyOp, outputs};
use crate::dialect::words::AsmFlavor;
use crate::ir::{AttrRef, Constant, FloatFormat, ValueRef};
use crate::llvm::{Access, InlineAsm};
use crate::target::Arch;

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    // It bears only on threads that run in step, which no CPU has.
    op.dismiss(&[key::CONVERGENT.any()]);
    match FamilyOp::of(op.opcode()) {
        FamilyOp::Asm => lower_asm(builder, op),
        FamilyOp::Cpuid => lower_cpuid(builder, op),
        FamilyOp::CallLlvmIntrinsic => lower_intrinsic(builder, op),
    }
}

fn lower_asm<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let constraints = op.get(key::CONSTRAINTS).expect("verified");
    if constraints.split(',').any(|constraint| constraint.starts_with('!')) {
        return Err(builder.unsupported("it jumps to a label"));
    }
    let indirect = Constraints::read(constraints).expect("verified").indirect;
    let element_types = op.operands().zip(indirect).map(|(operand, indirect)| {
        let pointee =
            Some(builder.pointee(operand)).filter(|it| builder.env.layouts.of(*it).is_some());
        indirect.then(|| builder.memory_type(pointee.unwrap_or(TypeId::U8))).transpose()
    });
    let asm = InlineAsm {
        text: op.get(key::ASM_STRING).unwrap_or_default().into(),
        constraints: constraints.to_owned(),
        side_effects: op.has(key::SIDE_EFFECTS),
        intel: op.get(key::ASM_FLAVOR) == Some(AsmFlavor::Intel),
        element_types: element_types.collect::<Result<_>>()?,
    };
    let (operands, types) = registers(builder, op)?;
    let given = builder.inst(Op::InlineAsm(Box::new(asm)), &operands, bundle(types));
    bind_outputs(builder, op, given)
}

/// The operands and the types of the outputs, none of which may be an aggregate.
fn registers<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<(Vec<Val>, Vec<Ty>)> {
    let outputs = outputs(op);
    for ty in op.operands().map(|operand| operand.ty).chain(outputs.iter().copied()) {
        if op.context.types.is_aggregate(ty) || matches!(builder.ty(ty)?, Ty::Literal(_) | Ty::Void)
        {
            return Err(
                builder.unsupported(format!("`{}` does not fit a register", op.context.show(ty)))
            );
        }
    }
    let types = outputs.into_iter().map(|ty| builder.ty(ty)).collect::<Result<_>>()?;
    Ok((builder.values(op.operands())?.into_vec(), types))
}

/// The type in which LLVM gives these values.
fn bundle(mut types: Vec<Ty>) -> Ty {
    if types.len() > 1 { Ty::tuple(types) } else { types.pop().unwrap_or(Ty::Void) }
}

fn bind_outputs(builder: &mut Builder<'_>, op: OpRef<'_>, given: Val) -> Result<()> {
    let Some(result) = op.results().next() else { return Ok(()) };
    let Some(record) = op.context.types.as_record(result.ty) else { return builder.result(given) };
    let (memory, outputs) = (builder.temporary(result.ty)?, outputs(op));
    let offsets = &builder.env.layouts.record(record).expect("it has a temporary").offsets;
    for ((index, ty), offset) in (0..).zip(&outputs).zip(offsets) {
        let value = if outputs.len() > 1 { builder.extract(given, index) } else { given };
        let address = builder.offset(memory, *offset);
        builder.store(*ty, value, address, Access::aligned(1))?;
    }
    builder.result(memory)
}

fn is_x86(builder: &Builder<'_>) -> bool {
    matches!(builder.env.target.arch, Arch::X86_64 | Arch::X86)
}

fn lower_cpuid<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    // LLVM may keep a base pointer in the b register, so it is put back.
    let text = match builder.env.target.arch {
        Arch::X86_64 => "xchgq %rbx, ${1:q}\ncpuid\nxchgq %rbx, ${1:q}",
        Arch::X86 => "xchgl %ebx, $1\ncpuid\nxchgl %ebx, $1",
        _ => return Err(builder.unsupported("the target is not x86")),
    };
    let operands = builder.values(op.operands())?;
    let asm = InlineAsm {
        text: text.as_bytes().into(),
        constraints: "={ax},=r,={cx},={dx},0,2".into(),
        side_effects: true,
        intel: false,
        element_types: vec![None; 2],
    };
    let registers =
        builder.inst(Op::InlineAsm(Box::new(asm)), &operands[1..], Ty::tuple([Ty::I32; 4]));
    let access = builder.along_path(op.operand("cpu_info"), builder.access(TypeId::U32)?);
    for index in 0..4 {
        let (value, address) =
            (builder.extract(registers, index), builder.offset(operands[0], 4 * index));
        builder.store_raw(value, address, access);
    }
    Ok(())
}

/// An intrinsic's full name ends in the types it is overloaded on, which only LLVM's own tables
/// give. These have one type for the result and this many operands, a float type or an integer one.
const UNIFORM_INTRINSICS: &[(&[&str], usize, bool)] = &[
    (
        &[
            "sqrt",
            "fabs",
            "floor",
            "ceil",
            "trunc",
            "rint",
            "nearbyint",
            "round",
            "roundeven",
            "canonicalize",
            "sin",
            "cos",
            "tan",
            "asin",
            "acos",
            "atan",
            "sinh",
            "cosh",
            "tanh",
            "exp",
            "exp2",
            "exp10",
            "log",
            "log2",
            "log10",
        ],
        1,
        true,
    ),
    (
        &[
            "minnum",
            "maxnum",
            "minimum",
            "maximum",
            "minimumnum",
            "maximumnum",
            "copysign",
            "pow",
            "atan2",
        ],
        2,
        true,
    ),
    (&["fma", "fmuladd"], 3, true),
    (&["ctpop", "bitreverse"], 1, false),
    (&["smax", "smin", "umax", "umin", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"], 2, false),
    (&["fshl", "fshr"], 3, false),
];

/// The name of an intrinsic without the types at its end, as in `bswap.i32` and `fabs.v4f32`. The
/// names of x86's end in such words, which are part of them.
fn without_types(mut name: &str) -> &str {
    let is_type = |word: &str| {
        let digits = |it: char| it.is_ascii_digit();
        let lane = word.strip_prefix('v').map_or(word, |rest| rest.trim_start_matches(digits));
        lane.ends_with(digits) && matches!(lane.trim_end_matches(digits), "i" | "f" | "bf" | "p")
    };
    while let Some((stem, last)) = name.rsplit_once('.')
        && is_type(last)
        && !name.starts_with("x86.")
    {
        name = stem;
    }
    name
}

fn lower_intrinsic<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let name = op.get(key::INTRINSIC_NAME).unwrap_or("");
    let name = without_types(name.strip_prefix("llvm.").unwrap_or(name));
    let (operands, outputs) = registers(builder, op)?;
    let (types, result): (Vec<_>, _) =
        (operands.iter().map(|it| builder.type_of(*it)).collect(), bundle(outputs));
    let is_uniform = UNIFORM_INTRINSICS.iter().any(|&(names, count, of_floats)| {
        let lane_fits = if of_floats {
            matches!(result.lane(), Ty::Float(_))
        } else {
            matches!(result.lane(), Ty::Int(_))
        };
        names.contains(&name)
            && lane_fits
            && types.len() == count
            && types.iter().all(|ty| *ty == result)
    });
    let is_reduction = name.strip_prefix("vector.reduce.").is_some_and(|how| {
        ["add", "mul", "and", "or", "xor", "smax", "smin", "umax", "umin"].contains(&how)
            && matches!((&types[..], &result), ([Ty::Vector(vector)], Ty::Int(_)) if vector.1 == result)
    });
    const DOUBLE: Ty = Ty::Float(FloatFormat::Double);
    let is_int = matches!(result, Ty::Int(_));
    let has_whole_halfwords = matches!(result.lane(), Ty::Int(bits) if bits % 16 == 0);
    let overloads = match name {
        _ if is_uniform || is_reduction => &types[..1],
        "bswap" if has_whole_halfwords && types == [result.clone()] => &types[..1],
        "ctlz" | "cttz" | "abs"
            if matches!(result.lane(), Ty::Int(_))
                && types == [result.clone(), Ty::I1]
                && op
                    .operands()
                    .nth(1)
                    .and_then(ValueRef::constant)
                    .and_then(AttrRef::int)
                    .is_some() =>
        {
            &types[..1]
        }
        "expect" if is_int && types == [result.clone(), result.clone()] => &types[..1],
        "expect.with.probability"
            if is_int && types == [result.clone(), result.clone(), DOUBLE] =>
        {
            let probability = op.operands().nth(2).and_then(ValueRef::constant);
            let is_in_range = |bits: u128| (0.0..=1.0).contains(&f64::from_bits(bits as u64));
            match probability.and_then(AttrRef::constant) {
                Some((&Constant::Float(bits), _)) if is_in_range(bits) => &types[..1],
                _ => return Err(builder.unsupported("its probability is no constant from 0 to 1")),
            }
        }
        _ if name.starts_with("x86.") && is_x86(builder) => &[],
        "debugtrap" | "trap" if types.is_empty() && result == Ty::Void => &[],
        _ => {
            return Err(builder.unsupported(format!(
                "circlet does not know `llvm.{}` with these types",
                name.escape_debug()
            )));
        }
    };
    let given = builder.intrinsic(&format!("llvm.{name}"), overloads, &operands, result);
    bind_outputs(builder, op, given)
}
