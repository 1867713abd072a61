//! Cleanups and exceptions, structured and flattened, by the Itanium C++ ABI.

use super::prelude::*;
use crate::emit::{EXCEPTION_POINTER, Handler, Unwind, constant};
use crate::ir::{AttrRef, EdgeRef};
use crate::llvm::{Access, FunctionAttr, Label};

pub const OPS: &[OpDef] = &[
    OpDef {
        name: "cir.cleanup.scope",
        doc: "Runs its cleanup when its body is left: normally, by an exception, or either way.",
        shape: "() {body} {cleanup}",
        spellings: &[
            "cir.cleanup.scope {body} cleanup $cleanupKind#cleanup(all|normal|eh) {cleanup} {...}",
        ],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            let kind = op.keyword("cleanupKind").expect("required");
            builder.with_cleanups(op.region("cleanup"), kind, |builder| {
                builder.region(op.region("body"))
            })
        }),
    },
    OpDef {
        name: "cir.try",
        doc: "Runs its body, and the first handler that matches an exception thrown there.",
        shape: "() {body} {handlers*}",
        spellings: &["cir.try ?synthetic ?cleanup {body} \
            *[ catch [type $handler_types:any+] {handlers()} | catch $handler_types(all)+ {handlers()} \
            | $handler_types(unwind)+ {handlers()} | catch [*[?type=_ $handler_types:any+ {handlers}?[, ]]] ] {...}"],
        properties: &[],
        verify: |_, op| match op.list("handler_types").count() == op.regions_of("handlers").count()
        {
            true => Ok(()),
            false => Err(Diagnostic::new(
                Code::WrongCount,
                op.span(),
                "each handler needs one type and one region",
            )),
        },
        lower: Lower::With(lower_try),
    },
    OpDef {
        name: "cir.resume",
        doc: "Lets an exception go on unwinding.",
        shape: "(token: token) terminator",
        spellings: &["cir.resume %token : !token {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, _| builder.operand("token").map(|it| builder.resume(it))),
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
            let object = builder.call_runtime("__cxa_begin_catch", &[pointer], ty);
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
        lower: Lower::With(|builder, _| {
            call_that_may_throw(builder, "__cxa_end_catch", &[], Vec::new())
        }),
    },
    OpDef {
        name: "cir.init_catch_param",
        doc: "Initialises a handler's parameter from the thrown object.",
        shape: "(exn_ptr: pointer, param_addr: pointer)",
        spellings: &[
            "cir.init_catch_param $kind#init_catch(reference|pointer|scalar|trivial_copy|non_trivial_copy) \
            %exn_ptr to %param_addr : !exn_ptr, !param_addr {...}",
        ],
        properties: &[],
        verify: |checker, op| checker.require_sized(op, checker.pointee(op.operand("param_addr"))),
        lower: Lower::With(lower_init_parameter),
    },
    OpDef {
        name: "cir.alloc.exception",
        doc: "Memory for an object to throw.",
        shape: "() -> (addr: pointer)",
        spellings: &["cir.alloc.exception $size:int -> !addr {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            let size = builder.size(op.attr("size").and_then(AttrRef::int).expect("required"));
            let memory =
                builder.call_runtime("__cxa_allocate_exception", &[size], builder.result_type()?);
            builder.result(memory)
        }),
    },
    OpDef {
        name: "cir.throw",
        doc: "Throws an object, with its type info and destructor. With none, throws again.",
        shape: "(exception_ptr?: pointer)",
        spellings: &[
            "cir.throw ?[%exception_ptr : !exception_ptr]?[, $type_info:symbol]?[, $dtor:symbol] {...}",
        ],
        properties: &[],
        verify: |checker, op| {
            if op.attr("type_info").is_some() != (op.operands().len() == 1) {
                return Err(checker.bad_property(
                    op,
                    "type_info",
                    "an object and its type info come together",
                ));
            }
            checker.symbol(op, "type_info").and(checker.function(op, "dtor")).map(drop)
        },
        lower: Lower::With(lower_throw),
    },
    OpDef {
        name: "cir.eh.inflight_exception",
        doc: "In flattened code, the exception that has just landed, and the number of its type.",
        shape: "() -> (exception_ptr: void_pointer, type_id: u32)",
        spellings: &["cir.eh.inflight_exception ?cleanup ?[[$catch_type_list:symbol*]] {...}"],
        properties: &[],
        verify: |checker, op| {
            let mut names = op.list("catch_type_list").filter_map(|it| it.symbol_name());
            names.try_for_each(|name| checker.lookup(name, op.span(), "global").map(drop))
        },
        lower: Lower::With(|builder, op| {
            let (slot, ty) = builder.exception_slot();
            let exception = builder.load_raw(ty, slot, Access::aligned(4));
            for (result, index) in op.results().zip(0..) {
                let field = builder.extract(exception, index);
                builder.bind(result, field);
            }
            Ok(())
        }),
    },
    OpDef {
        name: "cir.eh.typeid",
        doc: "The number that a landing pad gives to a type.",
        shape: "() -> (type_id: u32)",
        spellings: &["cir.eh.typeid $type_sym:symbol {...}"],
        properties: &[],
        verify: |checker, op| checker.symbol(op, "type_sym").map(drop),
        lower: Lower::With(|builder, op| {
            let info = builder.address_of(op.symbol("type_sym").expect("required"));
            let number = type_number(builder, info);
            builder.result(number)
        }),
    },
    OpDef {
        name: "cir.catch_param",
        doc: "In the incubator's flattened code, begins or ends a catch.",
        shape: "(exception_ptr?: pointer) -> (param?: pointer)",
        spellings: &["cir.catch_param $kind(begin|end) ?[%exception_ptr] ?[-> !param] {...}"],
        properties: &[],
        verify: |_, op| match (op.keyword("kind"), op.operands().len(), op.results().len()) {
            (Some("begin"), 1, _) | (Some("end"), 0, 0) => Ok(()),
            _ => Err(Diagnostic::new(
                Code::WrongCount,
                op.span(),
                "`begin` takes the exception, and `end` takes and gives nothing",
            )),
        },
        lower: Lower::With(|builder, op| {
            let Some(exception) = op.operands().next() else {
                return call_that_may_throw(builder, "__cxa_end_catch", &[], Vec::new());
            };
            let ty = op.results().next().map_or(Ok(Ty::PTR), |result| builder.ty(result.ty))?;
            let exception = builder.value(exception)?;
            let object = builder.call_runtime("__cxa_begin_catch", &[exception], ty);
            op.results().for_each(|result| builder.bind(result, object));
            Ok(())
        }),
    },
    OpDef {
        name: "cir.resume.flat",
        doc: "In flattened code, lets an exception go on unwinding.",
        shape: "(exception_ptr: void_pointer, type_id: u32) terminator",
        spellings: &["cir.resume.flat %exception_ptr, %type_id {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            let fields = builder.values(op.operands())?;
            let exception = builder.tuple(&fields);
            builder.resume(exception);
            Ok(())
        }),
    },
];

enum Catches {
    Type(Val),
    Everything,
    /// The handler is for what no other catches, and passes it on.
    Nothing,
}

fn catches(builder: &mut Builder<'_>, handler: AttrRef<'_>) -> Result<Catches> {
    Ok(match handler.dialect_name().or(handler.keyword()).or(handler.string()) {
        Some("all" | "cir.all") => Catches::Everything,
        Some("unwind" | "cir.unwind") => Catches::Nothing,
        _ => match constant::as_value(builder.env, handler)
            .map_err(|why| builder.unsupported(why))?
        {
            info @ crate::llvm::Const {
                ty: Ty::PTR,
                value: crate::llvm::ConstValue::Address(_, 0),
            } => Catches::Type(builder.constant(info)),
            _ => {
                return Err(
                    builder.unsupported("a handler's type must be the address of a type info")
                );
            }
        },
    })
}

fn type_number(builder: &mut Builder<'_>, info: Val) -> Val {
    builder.intrinsic("llvm.eh.typeid.for", &[Ty::PTR], &[info], Ty::I32)
}

fn lower_try<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let handlers: Vec<_> =
        op.list("handler_types").map(|it| catches(builder, it)).collect::<Result<_>>()?;
    let types = handlers.iter().filter_map(|handler| match handler {
        Catches::Type(info) => Some(*info),
        Catches::Everything => Some(builder.zero(Ty::PTR)),
        Catches::Nothing => None,
    });
    let (guard, after) = (Handler::Catch(types.collect()), builder.new_block());
    let choose = |builder: &mut Builder<'m>, exception| {
        for (handler, region) in handlers.iter().zip(op.regions_of("handlers")) {
            let next = builder.new_block();
            if let Catches::Type(info) = handler {
                let (thrown, wanted) = (builder.extract(exception, 1), type_number(builder, *info));
                let (matches, block) = (builder.compare("eq", thrown, wanted), builder.new_block());
                builder.cond_br(matches, block, next);
                builder.start(block);
            }
            builder.region_with(region, &[exception], &[])?;
            builder.br(after, &[]);
            builder.start(next);
        }
        builder.resume(exception);
        Ok(())
    };
    builder.guarded(guard, |builder| builder.region(op.region("body")), choose)?;
    builder.start(after);
    Ok(())
}

/// The landing pad of a flattened call. The first op of the block it leads to says what to catch.
pub fn pad_for<'m>(builder: &mut Builder<'m>, edge: EdgeRef<'m>) -> Result<Label> {
    let landing = edge.block.ops().next().filter(|op| op.is("cir.eh.inflight_exception"));
    let names = landing
        .into_iter()
        .flat_map(|op| op.list("catch_type_list"))
        .filter_map(AttrRef::symbol_name);
    let mut types: Vec<_> = names.map(|name| builder.address_of(name)).collect();
    if types.is_empty() && landing.is_some_and(|op| !op.flag("cleanup")) {
        types.push(builder.zero(Ty::PTR));
    }
    // The call's result exists only if it returns, though CIR lets either block see it.
    builder.mark_irregular();
    builder.landing_pad(types, |builder, exception| {
        let (slot, _) = builder.exception_slot();
        builder.store_raw(exception, slot, Access::aligned(4));
        builder.follow(edge)
    })
}

fn call_that_may_throw(
    builder: &mut Builder<'_>,
    name: &str,
    arguments: &[Val],
    attrs: Vec<FunctionAttr>,
) -> Result<()> {
    let params = arguments.iter().map(|argument| builder.type_of(*argument).into()).collect();
    let (callee, call) = builder.external(name, params, Ty::Void, attrs);
    builder.invoke(callee, call, arguments, Unwind::Outward).map(drop)
}

fn lower_throw<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let never_returns = vec![FunctionAttr::Flag("noreturn")];
    let Some(info) = op.symbol("type_info") else {
        return call_that_may_throw(builder, "__cxa_rethrow", &[], never_returns);
    };
    let destructor = match op.symbol("dtor") {
        Some(name) => builder.address_of(name),
        None => builder.zero(Ty::PTR),
    };
    let arguments = [builder.operand("exception_ptr")?, builder.address_of(info), destructor];
    call_that_may_throw(builder, "__cxa_throw", &arguments, never_returns)
}

fn lower_init_parameter<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (object, parameter) = (builder.operand("exn_ptr")?, builder.operand("param_addr")?);
    let (ty, types) = (builder.pointee(op.operand("param_addr")), &builder.env.context.types);
    let access = builder.access(ty)?;
    let value = match (op.keyword("kind"), types.pointee(ty).and_then(|it| types.pointee(it))) {
        // `cir.construct_catch_param` has made it already.
        (Some("non_trivial_copy"), _) => return Ok(()),
        (Some("scalar"), _) => builder.load(ty, object, access)?,
        (Some("trivial_copy"), _) => return builder.copy(ty, (parameter, 1), (object, 1), false),
        (Some("reference"), Some(pointee)) => reference_to_pointer(builder, op, object, pointee)?,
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
    /// The size of `_Unwind_Exception`, which the thrown object follows.
    const HEADER: u8 = 32;
    let begin = op.operand("exn_ptr").defining_op().filter(|it| it.is("cir.begin_catch"));
    // A pointer to a class may have been adjusted to a base, so the thrown one will not do.
    match begin.filter(|_| builder.env.context.types.as_record(pointee).is_none()) {
        Some(begin) if builder.env.target.arch != crate::layout::Arch::Arm => {
            let exception = builder.value(begin.operand("token"))?;
            let header = builder.extract(exception, EXCEPTION_POINTER);
            Ok(builder.offset(header, HEADER))
        }
        _ => {
            let copy = builder.temporary(TypeId::VOID_POINTER)?;
            builder.store_raw(pointer, copy, builder.access(TypeId::VOID_POINTER)?);
            Ok(copy)
        }
    }
}
