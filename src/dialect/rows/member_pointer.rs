//! Pointers to members.

use super::prelude::*;
use crate::ir::ValueRef;

/// The row of a cast between a base and a class derived from it.
macro_rules! cast {
    ($name:literal, $doc:literal, $kind:literal since $era:literal) => {
        OpDef {
            name: $name,
            doc: $doc,
            shape: concat!("(src: ", $kind, ") -> (result: ", $kind, ")"),
            spellings: &[
                concat!("@", $era, ".. ", $name, " %src[$offset] : !src -> !result {...}"),
                concat!("@incubator ", $name, " %src : !src [$offset] -> !result {...}"),
                concat!("@..2024 ", $name, "(%src : !src) [$offset] -> !result {...}"),
            ],
            properties: &[],
            effects: Effects::None,
            respelling: AS_IT_IS,
            verify: check_cast,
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
    },
    GetMethod => OpDef {
        name: "cir.get_method",
        doc: "The function that a pointer to a method selects for an object, and the `this` to call it with.",
        shape: "(method: method, object: pointer) -> (callee: pointer, adjusted_this: pointer) escaping",
        spellings: &[
            "@..incubator,june.. cir.get_method %method, %object : (!method, !object) -> (!callee, !adjusted_this) {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_method,
    },
    BaseDataMember => cast!(
        "cir.base_data_member",
        "A pointer to a data member, for a base that lies this many bytes in.",
        "data_member" since "llvm22"
    ),
    DerivedDataMember => cast!(
        "cir.derived_data_member",
        "A pointer to a data member, for a class that holds its base this many bytes in.",
        "data_member" since "llvm22"
    ),
    BaseMethod => cast!(
        "cir.base_method",
        "A pointer to a method, for a base that lies this many bytes in.",
        "method" since "june"
    ),
    DerivedMethod => cast!(
        "cir.derived_method",
        "A pointer to a method, for a class that holds its base this many bytes in.",
        "method" since "june"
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
