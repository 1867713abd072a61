//! Conversions.

use super::prelude::*;
use crate::ir::{Types, ValueRef};

ops! { Cast:
    Cast => OpDef {
        name: "cir.cast",
        doc: "A value converted to another type, in the way that the kind names.",
        shape: "(src) -> (result)",
        spellings: &[
            "cir.cast $cast_kind %src : !src -> !result {...}",
            "cir.cast($cast_kind, %src : !src), !result {...}",
        ],
        properties: &[key::FASTMATH.any(), key::FENV.any()],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check,
        lower: Lower::With(lower),
    },
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Int,
    Float,
    Bool,
    Pointer,
    IntComplex,
    FloatComplex,
    MemberPointer,
    Other,
}

use Class::{Bool, Float, FloatComplex, Int, IntComplex, MemberPointer, Other, Pointer};

/// Each kind, and what it converts from and to. `bitcast` has rules of its own.
const KINDS: &[(&str, Class, Class)] = &[
    ("integral", Int, Int),
    ("bitcast", Other, Other),
    ("array_to_ptrdecay", Pointer, Pointer),
    ("floating", Float, Float),
    ("int_to_bool", Int, Bool),
    ("ptr_to_bool", Pointer, Bool),
    ("float_to_bool", Float, Bool),
    ("bool_to_int", Bool, Int),
    ("bool_to_float", Bool, Float),
    ("int_to_float", Int, Float),
    ("float_to_int", Float, Int),
    ("int_to_ptr", Int, Pointer),
    ("ptr_to_int", Pointer, Int),
    ("address_space", Pointer, Pointer),
    ("member_ptr_to_bool", MemberPointer, Bool),
    ("float_to_complex", Float, FloatComplex),
    ("int_to_complex", Int, IntComplex),
    ("float_complex_to_real", FloatComplex, Float),
    ("int_complex_to_real", IntComplex, Int),
    ("float_complex_to_bool", FloatComplex, Bool),
    ("int_complex_to_bool", IntComplex, Bool),
    ("float_complex", FloatComplex, FloatComplex),
    ("int_complex", IntComplex, IntComplex),
    ("float_complex_to_int_complex", FloatComplex, IntComplex),
    ("int_complex_to_float_complex", IntComplex, FloatComplex),
];

impl Class {
    fn of(types: &Types, ty: TypeId) -> Self {
        match types[types.lane(ty)] {
            Type::Int { .. } => Int,
            Type::Float(_) | Type::LongDouble(_) => Float,
            Type::Bool => Bool,
            Type::Pointer { .. } | Type::VPtr => Pointer,
            Type::Complex(part) if types.is_float(part) => FloatComplex,
            Type::Complex(_) => IntComplex,
            Type::DataMember { .. } | Type::Method { .. } => MemberPointer,
            _ => Other,
        }
    }

    fn description(self) -> &'static str {
        match self {
            Int => "an integer",
            Float => "a float",
            Bool => "a bool",
            Pointer => "a pointer",
            IntComplex => "a complex integer",
            FloatComplex => "a complex float",
            MemberPointer => "a pointer to a member",
            Other => "a scalar",
        }
    }
}

fn check(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let (source, result, types) = (op.operand("src"), op.result(), &checker.context.types);
    let kind = op.keyword("kind").unwrap_or("");
    let Some(&(_, from, to)) = KINDS.iter().find(|(name, ..)| *name == kind) else {
        let error = checker.bad_property(
            op,
            key::CAST_KIND,
            "expected a kind of cast, such as `integral` or `bitcast`",
        );
        return Err(error.suggest(kind, KINDS.iter().map(|(name, ..)| *name)));
    };
    check_environment(checker, op)?;
    if kind == "bitcast" {
        return check_bitcast(checker, source, result);
    }
    for (value, class, side) in [(source, from, "source"), (result, to, "result")] {
        if Class::of(types, value.ty) != class {
            return Err(checker.wrong_type(
                value,
                &format!("wrong {side} for a `{kind}` cast"),
                class.description(),
            ));
        }
    }
    require_same_lanes(checker, result, source)?;
    let problem = || format!("wrong result for a `{kind}` cast");
    match (from, to) {
        (Pointer, Pointer) if kind == "array_to_ptrdecay" => check_decay(checker, source, result),
        (Pointer, Pointer) => require_pointee(checker, result, checker.pointee(source), &problem()),
        (IntComplex | FloatComplex, Int | Float) => {
            checker.require_type(result, types.element(source.ty).expect("complex"), &problem())
        }
        (Int | Float, IntComplex | FloatComplex) if types.element(result.ty) != Some(source.ty) => {
            let expected = format!("a complex number of `{}`", checker.context.show(source.ty));
            Err(checker.wrong_type(result, &problem(), &expected))
        }
        _ => Ok(()),
    }
}

fn check_decay(checker: &Checker<'_>, source: ValueRef<'_>, result: ValueRef<'_>) -> Result<()> {
    match checker.context[checker.pointee(source)] {
        Type::Array { element, .. } => {
            require_pointee(
                checker,
                result,
                element,
                "wrong result for an `array_to_ptrdecay` cast",
            )?;
            checker.require_same_space(source, result)
        }
        _ => Err(checker.wrong_type(
            source,
            "wrong source for an `array_to_ptrdecay` cast",
            "a pointer to an array",
        )),
    }
}

fn check_bitcast(checker: &Checker<'_>, source: ValueRef<'_>, result: ValueRef<'_>) -> Result<()> {
    let is_pointer = |value: ValueRef<'_>| {
        matches!(checker.context[value.ty], Type::Pointer { .. } | Type::VPtr)
    };
    let size = |value: ValueRef<'_>| checker.layouts.of(value.ty).map(|layout| layout.size);
    match (is_pointer(source), is_pointer(result)) {
        (true, true) => checker.require_same_space(source, result),
        (true, false) => Err(checker.wrong_type(
            result,
            "wrong result for a `bitcast` of a pointer",
            "a pointer",
        )),
        (false, true) => Err(checker.wrong_type(
            source,
            "wrong source for a `bitcast` to a pointer",
            "a pointer",
        )),
        _ if size(source).is_some() && size(source) == size(result) => Ok(()),
        _ => Err(checker.wrong_type(
            result,
            "wrong result for a `bitcast`",
            "a type of the source's size",
        )),
    }
}

fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    require_default_environment(builder, op)?;
    let (value, from, to) = (builder.operand("src")?, op.operand("src").ty, op.result().ty);
    let result = match op.keyword("kind") {
        Some("bitcast") => reinterpret(builder, value, from, to)?,
        // As a constant, so that a step from it is seen to be one from null.
        Some("int_to_ptr") if is_zero(op.operand("src")) => builder.zero(builder.result_type()?),
        _ => convert(builder, value, from, to)?,
    };
    builder.result(result)
}

fn reinterpret(builder: &mut Builder<'_>, value: Val, from: TypeId, to: TypeId) -> Result<Val> {
    let bits = |ty: &Ty| {
        let lanes = if let Ty::Vector(vector) = ty { vector.0 } else { 1 };
        match ty.lane() {
            Ty::Int(bits) => Some(lanes * u64::from(*bits)),
            Ty::Float(format) => Some(lanes * u64::from(format.bits())),
            _ => None,
        }
    };
    let (source, target, types) =
        (builder.type_of(value), builder.ty(to)?, &builder.env.context.types);
    let is_aggregate = types.is_aggregate(from) || types.is_aggregate(to);
    if !is_aggregate
        && (source == target || bits(&source).is_some() && bits(&source) == bits(&target))
    {
        return Ok(builder.cast("bitcast", value, target));
    }
    let align = builder.alignment(from)?.max(builder.alignment(to)?);
    let memory = builder.alloca(builder.memory_type(from)?, align);
    builder.store(from, value, memory, builder.access(from)?)?;
    builder.load(to, memory, builder.access(to)?)
}

/// Converts as C does. The two types settle how.
pub fn convert(builder: &mut Builder<'_>, value: Val, from: TypeId, to: TypeId) -> Result<Val> {
    let (types, ty) = (&builder.env.context.types, builder.ty(to)?);
    let part = |ty| types.element(ty).unwrap_or(ty);
    Ok(match (Class::of(types, from), Class::of(types, to)) {
        (MemberPointer, _) => {
            require_itanium(builder)?;
            is_member_pointer_set(builder, value)
        }
        (IntComplex | FloatComplex, target) => {
            let real = builder.extract(value, 0);
            let real = convert(builder, real, part(from), part(to))?;
            if matches!(target, Int | Float) {
                return Ok(real);
            }
            let imaginary = builder.extract(value, 1);
            let imaginary = convert(builder, imaginary, part(from), part(to))?;
            if target == Bool {
                builder.binary("or", real, imaginary)
            } else {
                builder.tuple(&[real, imaginary])
            }
        }
        (_, IntComplex | FloatComplex) => {
            let real = convert(builder, value, from, part(to))?;
            let zero = builder.zero(builder.type_of(real));
            builder.tuple(&[real, zero])
        }
        (_, Bool) => builder.is_nonzero(value),
        (Int | Bool, Int) => builder.resize(value, ty, types.is_signed(from)),
        (Int | Bool, Float) => {
            builder.cast(if types.is_signed(from) { "sitofp" } else { "uitofp" }, value, ty)
        }
        (Float, Int) => {
            builder.cast(if types.is_signed(to) { "fptosi" } else { "fptoui" }, value, ty)
        }
        (Float, Float) => convert_float(builder, value, ty),
        (Int, Pointer) => {
            let Ty::Ptr(space) = *ty.lane() else { unreachable!("its class is pointer") };
            let address = ty.with_lane(Ty::Int(builder.env.target.pointer_bits(space)));
            let address = builder.resize(value, address, types.is_signed(from));
            builder.cast("inttoptr", address, ty)
        }
        (Pointer, Int) => builder.cast("ptrtoint", value, ty),
        _ => builder.cast("addrspacecast", value, ty),
    })
}

fn convert_float(builder: &mut Builder<'_>, mut value: Val, to: Ty) -> Val {
    let width = |ty: &Ty| if let Ty::Float(format) = ty.lane() { format.bits() } else { 0 };
    let mut from = builder.type_of(value);
    // The two 16-bit formats convert only through a wider one.
    if from != to && width(&from) == width(&to) {
        from = from.with_lane(Ty::Float(crate::ir::FloatFormat::Single));
        value = builder.cast("fpext", value, from.clone());
    }
    builder.cast(if width(&from) > width(&to) { "fptrunc" } else { "fpext" }, value, to)
}

fn is_member_pointer_set(builder: &mut Builder<'_>, value: Val) -> Val {
    let ty = builder.type_of(value);
    if let Ty::Int(_) = ty {
        let null = builder.int(ty, -1);
        return builder.compare("ne", value, null);
    }
    let mut content = builder.extract(value, 0);
    if builder.env.target.marks_virtual_in_adjustment() {
        let adjustment = builder.extract(value, 1);
        let is_virtual = builder.with_constant("and", adjustment, 1);
        content = builder.binary("or", content, is_virtual);
    }
    builder.is_nonzero(content)
}
