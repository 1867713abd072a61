//! Inside a handler: taking the exception in hand, and making the parameter from it.

use super::call::{call_function, call_throwing};
use super::prelude::*;
use crate::emit::{EXCEPTION_POINTER, Unwind};
use crate::layout::Arch;

pub const OPS: &[OpDef] = &[
    OpDef {
        name: "cir.catch_param",
        doc: "The thrown object, in a handler that takes no token. In the incubator's flattened \
              code, it begins or ends a catch.",
        shape: "(exception_ptr?: pointer) -> (param?: pointer)",
        spellings: &[
            "cir.catch_param : !param {...}",
            "cir.catch_param $kind(begin) %exception_ptr ?[-> !param] {...}",
            "cir.catch_param $kind(end) {...}",
            "cir.catch_param ?[-> !param] {...}",
        ],
        properties: &[],
        verify: |checker, op| match (op.keyword("kind"), op.operands().len(), op.results().len()) {
            (None, 0, _) => require_handler(checker, op),
            (Some("begin"), 1, _) | (Some("end"), 0, 0) => Ok(()),
            _ => Err(Diagnostic::new(
                Code::WrongCount,
                op.span(),
                "only `begin` takes the exception, and `end` gives nothing",
            )),
        },
        lower: Lower::With(|builder, op| {
            let object = match op.keyword("kind") {
                Some("end") => return end_catch(builder),
                Some(_) => {
                    let pointer = builder.plain_pointer("exception_ptr")?;
                    begin_catch(builder, pointer, Ty::PTR)
                }
                None => builder.find_in_scope(|scope| scope.caught)?,
            };
            op.results().try_for_each(|_| pointer_result(builder, object))
        }),
    },
    OpDef {
        name: "cir.begin_catch",
        doc: "Takes an exception in hand, and gives the address of the thrown object.",
        shape: "(token: token) -> (catch_token: token, exn_ptr: pointer)",
        spellings: &["cir.begin_catch %token : !token -> (!catch_token, !exn_ptr) {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            let exception = builder.operand("token")?;
            let pointer = builder.extract(exception, EXCEPTION_POINTER);
            let ty = builder.ty(op.results().last().expect("two results").ty)?;
            let object = begin_catch(builder, pointer, ty);
            op.results()
                .zip([exception, object])
                .for_each(|(result, value)| builder.bind(result, value));
            Ok(())
        }),
    },
    OpDef {
        name: "cir.end_catch",
        doc: "Lets go of the exception in hand.",
        shape: "(catch_token: token)",
        spellings: &["cir.end_catch %catch_token : !catch_token {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, _| end_catch(builder)),
    },
    OpDef {
        name: "cir.init_catch_param",
        doc: "Initialises a handler's parameter from the thrown object.",
        shape: "(exn_ptr: pointer, param_addr: pointer)",
        spellings: &[
            "cir.init_catch_param $kind#init_catch(reference|pointer|scalar|objc|trivial_copy| \
            non_trivial_copy|reference_to_pointer|reference_to_record_pointer) \
            %exn_ptr to %param_addr : !exn_ptr, !param_addr {...}",
        ],
        properties: &[],
        verify: |checker, op| checker.require_sized(op, checker.pointee(op.operand("param_addr"))),
        lower: Lower::With(lower_init_parameter),
    },
    OpDef {
        name: "cir.construct_catch_param",
        doc: "Before the catch begins, copies the thrown object by a function, or refers to a thrown pointer.",
        shape: "(token: token, param_addr: pointer)",
        spellings: &[
            "cir.construct_catch_param $kind#init_catch(non_trivial_copy|reference_to_pointer|reference) \
            %token to %param_addr using ?[$copy_fn:symbol] : !param_addr {...}",
        ],
        properties: &[],
        verify: |checker, op| {
            if op.attr("copy_fn").is_some() != (op.keyword("kind") == Some("non_trivial_copy")) {
                let message = "`non_trivial_copy` takes a function, and no other kind does";
                return Err(checker.bad_property(op, "copy_fn", message));
            }
            checker.function(op, "copy_fn").map(drop)
        },
        lower: Lower::With(lower_construct_parameter),
    },
];

pub fn require_handler(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    match checker.ancestors().any(|(_, region)| region == "handlers") {
        true => Ok(()),
        // Only an unknown op around it can excuse it now.
        false => checker.require_inside(op, "a handler of `cir.try`", |_| false),
    }
}

/// Gives the address of the thrown object, as a `ty`.
pub fn begin_catch(builder: &mut Builder<'_>, header: Val, ty: Ty) -> Val {
    builder.call_runtime("__cxa_begin_catch", &[header], ty)
}

/// It destroys the thrown object, whose destructor may throw.
pub fn end_catch(builder: &mut Builder<'_>) -> Result<()> {
    call_throwing(builder, "__cxa_end_catch", &[], Vec::new(), Unwind::Outward)
}

fn lower_construct_parameter<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (exception, parameter) = (builder.operand("token")?, builder.operand("param_addr")?);
    let Some(copy) = op.symbol("copy_fn") else {
        let object = thrown_object(builder, exception);
        builder.store_raw(object, parameter, builder.access(TypeId::VOID_POINTER)?);
        return Ok(());
    };
    let pointer = builder.extract(exception, EXCEPTION_POINTER);
    let object = builder.call_runtime("__cxa_get_exception_ptr", &[pointer], Ty::PTR);
    builder.must_not_throw(|builder| call_function(builder, copy, &[parameter, object]).map(drop))
}

/// It follows the `_Unwind_Exception`.
fn thrown_object(builder: &mut Builder<'_>, exception: Val) -> Val {
    let header = builder.extract(exception, EXCEPTION_POINTER);
    builder.offset(header, if builder.env.target.arch == Arch::Arm { 88 } else { 32 })
}

fn lower_init_parameter<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (object, parameter) = (builder.operand("exn_ptr")?, builder.operand("param_addr")?);
    let (ty, types) = (builder.pointee(op.operand("param_addr")), &builder.env.context.types);
    let access = builder.access(ty)?;
    let value = match (op.keyword("kind"), types.pointee(ty).and_then(|it| types.pointee(it))) {
        // `cir.construct_catch_param` has made it already.
        (Some("non_trivial_copy" | "reference_to_pointer"), _) => return Ok(()),
        (Some("objc"), _) => return Err(builder.unsupported("it catches an Objective-C object")),
        (Some("scalar"), _) => builder.load(ty, object, access)?,
        (Some("trivial_copy"), _) => return builder.copy(ty, (parameter, 1), (object, 1), false),
        (Some("reference" | "reference_to_record_pointer"), Some(pointee)) => {
            reference_to_pointer(builder, op, object, pointee)?
        }
        _ => object,
    };
    if builder.type_of(value) != builder.ty(ty)? {
        return Err(builder.unsupported("the parameter's type does not suit its kind"));
    }
    builder.store(ty, value, parameter, access)
}

/// The runtime gives a thrown pointer by value, but a reference needs its address.
fn reference_to_pointer<'m>(
    builder: &mut Builder<'m>,
    op: OpRef<'m>,
    pointer: Val,
    pointee: TypeId,
) -> Result<Val> {
    let begin = op.operand("exn_ptr").defining_op().filter(|it| it.is("cir.begin_catch"));
    // A pointer to a class may have been adjusted to a base, so the thrown one will not do.
    match begin.filter(|_| builder.env.context.types.as_record(pointee).is_none()) {
        Some(begin) => {
            let exception = builder.value(begin.operand("token"))?;
            Ok(thrown_object(builder, exception))
        }
        None => {
            let copy = builder.temporary(TypeId::VOID_POINTER)?;
            builder.store_raw(pointer, copy, builder.access(TypeId::VOID_POINTER)?);
            Ok(copy)
        }
    }
}
