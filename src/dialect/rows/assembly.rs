//! Inline assembly, and LLVM's intrinsics called by name.

use super::prelude::*;
use crate::ir::ValueRef;
use crate::llvm::InlineAsm;
use crate::target::Arch;

ops! { Assembly:
    Asm => OpDef {
        name: "cir.asm",
        doc: "Inline assembly, with LLVM's constraints. Several outputs make a record.",
        shape: "(operands*) -> (res?)",
        spellings: &["cir.asm($asm_flavor,\n  \
            out = [?[%operands : !operands?[ (maybe_memory)]*[, %operands : !operands?[ (maybe_memory)]]]],\n  \
            in = [?[%operands : !operands?[ (maybe_memory)]*[, %operands : !operands?[ (maybe_memory)]]]],\n  \
            in_out = [?[%operands : !operands?[ (maybe_memory)]*[, %operands : !operands?[ (maybe_memory)]]]],\n  \
            `{`$asm_string $constraints`}`) ?side_effects {...} ?[-> !res]"],
        // The constraints say the same.
        properties: &[key::OPERAND_ATTRS.any(), key::OPERANDS_SEGMENTS.any()],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_asm,
        lower: Lower::With(lower_asm),
    },
    Cpuid => OpDef {
        name: "cir.cpuid",
        doc: "Runs x86's `cpuid` and stores its four results.",
        shape: "(cpu_info: pointer, function_id: int, sub_function_id: int)",
        spellings: &[
            "cir.cpuid %cpu_info, %function_id, %sub_function_id : !cpu_info, !function_id, !sub_function_id {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_cpuid,
        lower: Lower::With(lower_cpuid),
    },
    CallLlvmIntrinsic => OpDef {
        name: "cir.call_llvm_intrinsic",
        doc: "Calls an LLVM intrinsic. Lowers for x86's own and for the common generic ones.",
        shape: "(arg_ops*) -> (result?: void | ints | floats | bools | pointer | record)",
        spellings: &[
            "cir.call_llvm_intrinsic $intrinsic_name %arg_ops* : (!arg_ops*) -> !(result) {...}",
            "cir.llvm.intrinsic $intrinsic_name %arg_ops* : (!arg_ops*) -> !(result) {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(lower_intrinsic),
    },
}

/// What a list of constraints asks of the op.
#[derive(Default)]
struct Constraints {
    /// The outputs that are not in memory.
    results: usize,
    /// For each operand, whether it is the address of something in memory.
    indirect: Vec<bool>,
}

impl Constraints {
    fn read(text: &str) -> Result<Self, String> {
        let (mut found, mut outputs, mut latest_group) = (Self::default(), 0, 0);
        for constraint in text.split(',').filter(|_| !text.is_empty()) {
            let group = match constraint.as_bytes().first() {
                Some(b'=') => 0,
                Some(b'~') => 2,
                _ => 1,
            };
            let modified = constraint.strip_prefix(['=', '~']).unwrap_or(constraint);
            let code = modified.trim_start_matches(['*', '&', '%']);
            let is_closed = code.matches('{').count() == code.matches('}').count();
            let problem = match code.parse::<usize>() {
                _ if code.is_empty()
                    || !is_closed
                    || (group == 2 && !modified.starts_with('{')) =>
                {
                    "is malformed"
                }
                _ if group < latest_group => "is out of order: outputs, inputs, then clobbers",
                Ok(tied) if group != 1 || tied >= outputs => "is tied to no output",
                _ => "",
            };
            if !problem.is_empty() {
                return Err(format!("the constraint `{}` {problem}", constraint.escape_debug()));
            }
            match (group, modified.starts_with('*')) {
                (0, false) => found.results += 1,
                (0 | 1, indirect) => found.indirect.push(indirect),
                _ => {}
            }
            (outputs, latest_group) = (outputs + usize::from(group == 0), group);
        }
        Ok(found)
    }
}

/// The type of each value that the op gives: its result, or the members if that is a record.
fn outputs(op: OpRef<'_>) -> Vec<TypeId> {
    let Some(result) = op.results().next().filter(|it| it.ty != TypeId::VOID) else {
        return Vec::new();
    };
    match op.context.types.as_record(result.ty).and_then(|id| op.context[id].body.as_ref()) {
        Some(body) => body.members.iter().map(|member| member.ty).collect(),
        None => vec![result.ty],
    }
}

fn check_asm(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let bad = |message: String| checker.bad_property(op, key::CONSTRAINTS, message);
    let text = op.get(key::CONSTRAINTS).ok_or_else(|| bad("constraints must be UTF-8".into()))?;
    let Constraints { results, indirect } = Constraints::read(text).map_err(bad)?;
    for (what, expected, found) in
        [("operands", indirect.len(), op.operands().len()), ("outputs", results, outputs(op).len())]
    {
        if expected != found {
            let message = format!(
                "wrong number of {what}: the constraints call for {expected}, found {found}"
            );
            return Err(Diagnostic::new(Code::WrongCount, op.span_of(key::CONSTRAINTS), message));
        }
    }
    let is_no_address = |(operand, indirect): &(ValueRef<'_>, bool)| {
        *indirect && checker.context.types.pointee(operand.ty).is_none()
    };
    match op.operands().zip(indirect).find(is_no_address) {
        Some((operand, _)) => {
            Err(checker.wrong_type(operand, "wrong operand for a memory constraint", "a pointer"))
        }
        None => Ok(()),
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
        text: op.attr("asm_string").and_then(|text| text.bytes()).unwrap_or_default().into(),
        constraints: constraints.to_owned(),
        side_effects: op.has(key::SIDE_EFFECTS),
        intel: op.keyword("asm_flavor") == Some("x86_intel"),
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
        builder.store(*ty, value, address, crate::llvm::Access::aligned(1))?;
    }
    builder.result(memory)
}

fn is_x86(builder: &Builder<'_>) -> bool {
    matches!(builder.env.target.arch, Arch::X86_64 | Arch::X86)
}

fn check_cpuid(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let types = &checker.context.types;
    for operand in op.operands() {
        let (number, expected) = match types.pointee(operand.ty) {
            Some(pointee) => (types.innermost(pointee), "a pointer to 32-bit integers"),
            None => (operand.ty, "a 32-bit integer"),
        };
        if types.int_bits(number) != Some(32) {
            return Err(checker.wrong_type(operand, &operand_mismatch(op), expected));
        }
    }
    Ok(())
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
        ],
        1,
        true,
    ),
    (
        &["minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum", "copysign", "pow"],
        2,
        true,
    ),
    (&["fma", "fmuladd"], 3, true),
    (&["ctpop", "bitreverse"], 1, false),
    (&["smax", "smin", "umax", "umin", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"], 2, false),
    (&["fshl", "fshr"], 3, false),
];

fn lower_intrinsic<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let name = op.get(key::INTRINSIC_NAME).unwrap_or("");
    let name = name.strip_prefix("llvm.").unwrap_or(name);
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
    let overloads = match name {
        _ if is_uniform || is_reduction => &types[..1],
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
