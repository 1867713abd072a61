//! Lowers what a handler does to take the exception in hand, and to make its parameter.

use super::call::{call_function, call_throwing};
use super::prelude::*;
use super::shared::pointer_result;
use crate::dialect::rows::catch::{FamilyOp, unwind_header_size};
use crate::dialect::words::{CatchEdge, CatchKind};
use crate::flow::caught_object;
use crate::lower::{EXCEPTION_POINTER, Unwind};

pub fn lower<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    match FamilyOp::of(op.opcode()) {
        FamilyOp::CatchParam => lower_catch_param(builder, op),
        FamilyOp::BeginCatch => lower_begin(builder, op),
        FamilyOp::EndCatch => end_catch(builder),
        FamilyOp::InitCatchParam => lower_init_parameter(builder, op),
        FamilyOp::ConstructCatchParam => lower_construct_parameter(builder, op),
    }
}

fn lower_catch_param<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let object = match op.get(key::CATCH_EDGE) {
        Some(CatchEdge::End) => return end_catch(builder),
        Some(CatchEdge::Begin) => {
            let pointer = builder.plain_pointer("exception_ptr")?;
            begin_catch(builder, pointer, Ty::PTR)
        }
        None => caught_object(builder)?,
    };
    op.results().try_for_each(|_| pointer_result(builder, object))
}

fn lower_begin<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let exception = builder.operand("token")?;
    let pointer = builder.extract(exception, EXCEPTION_POINTER);
    let ty = builder.ty(op.results().last().expect("two results").ty)?;
    let object = begin_catch(builder, pointer, ty);
    op.results().zip([exception, object]).for_each(|(result, value)| builder.bind(result, value));
    Ok(())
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
    // The verifier has tied the kind to whether there is a function.
    op.dismiss(&[key::CATCH_KIND.any()]);
    let Some(copy) = op.get(key::COPY_FN) else {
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
    builder.offset(header, unwind_header_size(builder.env.target))
}

fn lower_init_parameter<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (object, parameter) = (builder.operand("exn_ptr")?, builder.operand("param_addr")?);
    let (ty, types) = (builder.pointee(op.operand("param_addr")), &builder.env.context.types);
    let (access, kind) = (builder.access(ty)?, op.get(key::CATCH_KIND).expect("required"));
    let value = match (kind, types.pointee(ty).and_then(|it| types.pointee(it))) {
        // `cir.construct_catch_param` has made it already.
        (CatchKind::NonTrivialCopy | CatchKind::ReferenceToPointer, _) => return Ok(()),
        (CatchKind::ObjectiveC, _) => {
            return Err(builder.unsupported("it catches an Objective-C object"));
        }
        (CatchKind::Scalar, _) => builder.load(ty, object, access)?,
        (CatchKind::TrivialCopy, _) => return builder.copy(ty, (parameter, 1), (object, 1), false),
        (CatchKind::Reference | CatchKind::ReferenceToRecordPointer, Some(pointee)) => {
            reference_to_pointer(builder, op, object, pointee)?
        }
        _ => object,
    };
    if builder.type_of(value) != builder.ty(ty)? {
        return Err(builder.unsupported("the parameter is in another address space"));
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
    let begin = op.operand("exn_ptr").defining_op().filter(|it| it.is(Opcode::BeginCatch));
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
