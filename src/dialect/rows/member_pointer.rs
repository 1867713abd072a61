//! Pointers to members, by the Itanium C++ ABI. One to data is an offset, and -1 if null. One to a
//! method is a function or a vtable offset, and what to add to `this`.

use super::prelude::*;
use crate::ir::ValueRef;
use crate::lower::constant;

/// The row of a cast between a base and a class derived from it.
macro_rules! cast {
    ($name:literal, $doc:literal, $kind:literal, $lower:expr) => {
        OpDef {
            name: $name,
            doc: $doc,
            shape: concat!("(src: ", $kind, ") -> (result: ", $kind, ")"),
            spellings: &[
                concat!($name, " %src[$offset] : !src -> !result {...}"),
                concat!($name, " %src : !src [$offset] -> !result {...}"),
                concat!($name, "(%src : !src) [$offset] -> !result {...}"),
            ],
            properties: &[],
            effects: Effects::None,
            respelling: AS_IT_IS,
            verify: check_cast,
            lower: Lower::With($lower),
        }
    };
}

ops! { MemberPointer:
    GetRuntimeMember => OpDef {
        name: "cir.get_runtime_member",
        doc: "The address of the member that a pointer to a data member selects.",
        shape: "(addr: pointer, member: data_member) -> (result: pointer)",
        spellings: &["cir.get_runtime_member %addr[%member : !member] {...} : !addr -> !result"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: check_data_member,
        lower: Lower::With(|builder, _| {
            require_itanium(builder)?;
            let (object, offset) = (builder.operand("addr")?, builder.operand("member")?);
            let address = builder.gep(Ty::I8, Flags::INBOUNDS, object, &[offset]);
            pointer_result(builder, address)
        }),
    },
    GetMethod => OpDef {
        name: "cir.get_method",
        doc: "The function that a pointer to a method selects for an object, and the `this` to call it with.",
        shape: "(method: method, object: pointer) -> (callee: pointer, adjusted_this: pointer)",
        spellings: &[
            "cir.get_method %method, %object : (!method, !object) -> (!callee, !adjusted_this) {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_method,
        lower: Lower::With(lower_get_method),
    },
    BaseDataMember => cast!(
        "cir.base_data_member",
        "A pointer to a data member, for a base that lies this many bytes in.",
        "data_member",
        |builder, op| move_data_member(builder, -number(op, "offset"))
    ),
    DerivedDataMember => cast!(
        "cir.derived_data_member",
        "A pointer to a data member, for a class that holds its base this many bytes in.",
        "data_member",
        |builder, op| move_data_member(builder, number(op, "offset"))
    ),
    BaseMethod => cast!(
        "cir.base_method",
        "A pointer to a method, for a base that lies this many bytes in.",
        "method",
        |builder, op| move_method(builder, -number(op, "offset"))
    ),
    DerivedMethod => cast!(
        "cir.derived_method",
        "A pointer to a method, for a class that holds its base this many bytes in.",
        "method",
        |builder, op| move_method(builder, number(op, "offset"))
    ),
}

fn check_class(checker: &Checker<'_>, member: ValueRef<'_>, object: ValueRef<'_>) -> Result<()> {
    match checker.context[member.ty] {
        Type::DataMember { class, .. } | Type::Method { class, .. } => {
            require_pointee(checker, object, class, "record type does not match the member pointer")
        }
        _ => Ok(()),
    }
}

fn check_cast(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let context = checker.context;
    match (&context[op.operand("src").ty], &context[op.result().ty]) {
        (Type::DataMember { member, .. }, Type::DataMember { member: found, .. })
            if member != found =>
        {
            let expected = format!("a pointer to a member of type `{}`", context.show(*member));
            Err(checker.wrong_type(op.result(), "the cast changes the member's type", &expected))
        }
        _ => Ok(()),
    }
}

fn check_method(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    check_class(checker, op.operand("method"), op.operand("object"))?;
    let types = &checker.context.types;
    let Type::Method { function, .. } = types[op.operand("method").ty] else { return Ok(()) };
    let signatures = types.signature(function).zip(types.signature(checker.pointee(op.result())));
    let fits = signatures.is_some_and(|(method, callee)| {
        let Some((this, rest)) = callee.params.split_first() else { return false };
        // A method's own type has listed `this` only since 2026.
        types.pointee(*this) == Some(TypeId::VOID)
            && method.result == callee.result
            && (*method.params == *rest || method.params.get(1..) == Some(rest))
    });
    if fits {
        return Ok(());
    }
    let function = checker.context.show(function);
    let expected = format!("a pointer to `{function}` with a pointer to void for `this`");
    Err(checker.wrong_type(op.result(), "the callee does not match the method", &expected))
}

fn check_data_member(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    check_class(checker, op.operand("member"), op.operand("addr"))?;
    match checker.context[op.operand("member").ty] {
        Type::DataMember { member, .. } => require_pointee(
            checker,
            op.result(),
            member,
            "result type does not match the member pointer",
        ),
        _ => Ok(()),
    }
}

fn move_data_member(builder: &mut Builder<'_>, bytes: i128) -> Result<()> {
    require_itanium(builder)?;
    let offset = builder.operand("src")?;
    let (null, moved) =
        (builder.int(builder.type_of(offset), -1), builder.with_constant("add", offset, bytes));
    let is_null = builder.compare("eq", offset, null);
    let result = builder.select(is_null, null, moved);
    builder.result(result)
}

/// A null pointer stays null whatever its adjustment.
fn move_method(builder: &mut Builder<'_>, bytes: i128) -> Result<()> {
    require_itanium(builder)?;
    let method = builder.operand("src")?;
    let [function, adjustment] = [0, 1].map(|field| builder.extract(method, field));
    let shift = u8::from(builder.env.target.marks_virtual_in_adjustment());
    let adjustment = builder.with_constant("add", adjustment, bytes << shift);
    let result = builder.tuple(&[function, adjustment]);
    builder.result(result)
}

/// The lowest bit of one of the two fields says that the method is virtual.
fn lower_get_method<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    constant::slot_size(builder.env).map_err(|why| builder.unsupported(why))?;
    let (method, object) = (builder.operand("method")?, builder.plain_pointer("object")?);
    let [function, adjustment] = [0, 1].map(|field| builder.extract(method, field));
    let (marked, distance, slot_offset) = match builder.env.target.marks_virtual_in_adjustment() {
        true => (adjustment, builder.with_constant("ashr", adjustment, 1), function),
        false => (function, adjustment, builder.with_constant("sub", function, 1)),
    };
    let this = builder.gep(Ty::I8, Flags::INBOUNDS, object, &[distance]);
    let (is_virtual, after) = (builder.cast("trunc", marked, Ty::I1), builder.new_block());
    let looked_up = builder.aside(|builder| {
        let vtable = builder.load_pointer(this);
        let slot = builder.gep(Ty::I8, Flags::empty(), vtable, &[slot_offset]);
        let callee = builder.load_pointer(slot);
        builder.br(after, &[callee]);
    });
    let direct = builder.aside(|builder| {
        let callee = builder.cast("inttoptr", function, Ty::PTR);
        builder.br(after, &[callee]);
    });
    builder.cond_br(is_virtual, looked_up, direct);
    builder.start(after);
    for (result, value) in op.results().zip([builder.add_argument(after, Ty::PTR), this]) {
        let value = builder.cast("addrspacecast", value, builder.ty(result.ty)?);
        builder.bind(result, value);
    }
    Ok(())
}
