//! Cleanups, throwing and catching, by the Itanium C++ ABI.

use super::call::{call_function, call_throwing};
use super::prelude::*;
use crate::emit::{EXCEPTION_POINTER, Handler, Scope, Unwind, constant};
use crate::ir::{AttrRef, RegionRef};
use crate::layout::Arch;
use crate::llvm::{Const, ConstValue, FunctionAttr, Label};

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
            | $handler_types(unwind)+ {handlers()} \
            | $handler_types(filter)+ [$permitted_types:constant*] {handlers()} \
            | $handler_types(unexpected)+ {handlers()} | catch [*[?type=_ $handler_types:any+ {handlers}?[, ]]] ] {...}"],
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
        doc: "Lets an exception go on unwinding. Without a token, it is that of the handler.",
        shape: "(token?: token) terminator",
        spellings: &["cir.resume %token : !token {...}", "cir.resume {...}"],
        properties: &[],
        verify: |checker, op| match op.operands().len() {
            0 => require_handler(checker, op),
            _ => Ok(()),
        },
        lower: Lower::With(|builder, op| {
            let exception = match op.operands().next() {
                Some(token) => builder.value(token)?,
                None => builder.find_in_scope(|scope| scope.exception)?,
            };
            builder.resume(exception);
            Ok(())
        }),
    },
    OpDef {
        name: "cir.eh.terminate",
        doc: "Calls `std::terminate`, for an exception that must go no further.",
        shape: "(token: token) terminator",
        spellings: &["cir.eh.terminate %token : !token {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, _| {
            builder.operand("token").map(|it| builder.call_terminate(it))
        }),
    },
    OpDef {
        name: "cir.eh.unexpected",
        doc: "Calls `std::unexpected`, for an exception that `throw(...)` does not list.",
        shape: "(token: token) terminator",
        spellings: &["cir.eh.unexpected %token : !token {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, _| {
            let exception = builder.operand("token")?;
            let pointer = builder.extract(exception, EXCEPTION_POINTER);
            call_throwing(
                builder,
                "__cxa_call_unexpected",
                &[pointer],
                never_returns(),
                Unwind::Outward,
            )?;
            builder.terminate(Op::Unreachable, &[]);
            Ok(())
        }),
    },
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
                    builder.call_runtime("__cxa_begin_catch", &[pointer], Ty::PTR)
                }
                None => builder.find_in_scope(|scope| scope.caught)?,
            };
            op.results().try_for_each(|_| super::class::pointer_result(builder, object))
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
            "cir.throw(%exception_ptr : !exception_ptr, $type_info:symbol?[, $dtor:symbol]) {...}",
        ],
        properties: &[],
        verify: check_throw,
        lower: Lower::With(|builder, op| throw(builder, op, Unwind::Outward)),
    },
];

fn require_handler(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    match checker.ancestors().any(|(outer, region)| region == "handlers" || !outer.is_known()) {
        true => Ok(()),
        false => checker.require_inside(op, "a handler of `cir.try`", |_| false),
    }
}

/// Which exceptions a handler is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Catches {
    Type(Val),
    Everything,
    /// Those that are not in this array of type infos.
    AllBut(Val),
    /// Those that no other handler catches. It passes them on.
    Nothing,
}

impl Catches {
    /// What a landing pad says for it.
    pub fn clause(self, builder: &mut Builder<'_>) -> Option<Val> {
        match self {
            Self::Type(clause) | Self::AllBut(clause) => Some(clause),
            Self::Everything => Some(builder.zero(Ty::PTR)),
            Self::Nothing => None,
        }
    }

    /// Goes on if the exception is one of these, and else to `otherwise`.
    pub fn test(self, builder: &mut Builder<'_>, exception: Val, otherwise: Label) {
        let (predicate, wanted) = match self {
            Self::Type(info) => ("eq", type_number(builder, info)),
            Self::AllBut(_) => ("slt", builder.zero(Ty::I32)),
            Self::Everything | Self::Nothing => return,
        };
        let thrown = builder.extract(exception, 1);
        let (matches, block) = (builder.compare(predicate, thrown, wanted), builder.new_block());
        builder.cond_br(matches, block, otherwise);
        builder.start(block);
    }
}

/// Reads one of an op's `handler_types`. A filter is for the exceptions that it does not permit.
pub fn catches(builder: &mut Builder<'_>, op: OpRef<'_>, handler: AttrRef<'_>) -> Result<Catches> {
    Ok(match handler_word(handler) {
        Some("all" | "catch_all") => Catches::Everything,
        Some("unwind" | "unexpected" | "eh_unexpected") => Catches::Nothing,
        Some("filter" | "eh_filter") => {
            let permitted = handler.params().flat_map(|(_, list)| list.elements());
            let permitted = permitted.chain(op.list("permitted_types"));
            let infos: Result<_> = permitted.map(|it| type_info(builder, it)).collect();
            filter(builder, infos?)
        }
        _ => Catches::Type(builder.constant(type_info(builder, handler)?)),
    })
}

pub fn handler_word(handler: AttrRef<'_>) -> Option<&str> {
    let word = handler.dialect_name().or(handler.keyword()).or(handler.string())?;
    Some(word.trim_start_matches("cir."))
}

pub fn filter(builder: &mut Builder<'_>, permitted: Vec<Const>) -> Catches {
    let ty = Ty::array(permitted.len() as u64, Ty::PTR);
    let value = if permitted.is_empty() {
        ConstValue::Zero
    } else {
        ConstValue::Elements(permitted.into())
    };
    Catches::AllBut(builder.constant(Const { ty, value }))
}

fn type_info(builder: &Builder<'_>, attr: AttrRef<'_>) -> Result<Const> {
    match constant::as_value(builder.env, attr).map_err(|why| builder.unsupported(why))? {
        info @ Const { ty: Ty::PTR, value: ConstValue::Address(_, 0) } => Ok(info),
        _ => Err(builder.unsupported("a handler's type must be the address of a type info")),
    }
}

pub fn type_number(builder: &mut Builder<'_>, info: Val) -> Val {
    builder.intrinsic("llvm.eh.typeid.for", &[Ty::PTR], &[info], Ty::I32)
}

fn lower_try<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let kinds = op.list("handler_types").map(|it| catches(builder, op, it));
    let kinds: Vec<_> = kinds.collect::<Result<_>>()?;
    let mut regions: Vec<_> = op.regions_of("handlers").collect();
    if kinds.iter().any(|it| matches!(it, Catches::AllBut(_))) {
        let [Catches::AllBut(_), Catches::Nothing] = kinds[..] else {
            return Err(builder.unsupported("`filter` and then `unexpected` must be all it has"));
        };
        // The filter's own region is for what it permits.
        regions.reverse();
    }
    let clauses = kinds.iter().filter_map(|kind| kind.clause(builder)).collect();
    let after = builder.new_block();
    let choose = |builder: &mut Builder<'m>, exception| {
        for (kind, region) in kinds.iter().zip(regions) {
            let next = builder.new_block();
            kind.test(builder, exception, next);
            let is_catch = matches!(kind, Catches::Type(_) | Catches::Everything);
            run_handler(builder, region, exception, is_catch)?;
            if is_catch {
                builder.br(after, &[])
            } else {
                builder.resume(exception)
            }
            builder.start(next);
        }
        builder.resume(exception);
        Ok(())
    };
    builder.guarded(
        Handler::Catch(clauses),
        |builder| builder.region(op.region("body")),
        choose,
    )?;
    builder.start(after);
    Ok(())
}

/// A handler that takes a token begins and ends the catch itself. An older one leaves that to us.
fn run_handler<'m>(
    builder: &mut Builder<'m>,
    region: RegionRef<'m>,
    exception: Val,
    is_catch: bool,
) -> Result<()> {
    let run = |builder: &mut Builder<'m>, caught| {
        let scope = Scope { exception: Some(exception), caught, ..Scope::default() };
        builder.scoped(scope, |it| it.region_with(region, &[exception], &[]).map(drop)).map(drop)
    };
    if !is_catch || region.entry().is_some_and(|entry| entry.args().len() > 0) {
        return run(builder, None);
    }
    let pointer = builder.extract(exception, EXCEPTION_POINTER);
    let object = builder.call_runtime("__cxa_begin_catch", &[pointer], Ty::PTR);
    builder.finally(end_catch, |builder| run(builder, Some(object)))
}

/// It destroys the thrown object, whose destructor may throw.
fn end_catch(builder: &mut Builder<'_>) -> Result<()> {
    call_throwing(builder, "__cxa_end_catch", &[], Vec::new(), Unwind::Outward)
}

fn never_returns() -> Vec<FunctionAttr> {
    vec![FunctionAttr::Flag("noreturn")]
}

pub fn check_throw(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    if op.attr("type_info").is_some() != (op.operands().len() == 1) {
        let message = "an object and its type info come together";
        return Err(checker.bad_property(op, "type_info", message));
    }
    checker.symbol(op, "type_info").and(checker.function(op, "dtor")).map(drop)
}

pub fn throw<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, unwind: Unwind) -> Result<()> {
    let Some(info) = op.symbol("type_info") else {
        return call_throwing(builder, "__cxa_rethrow", &[], never_returns(), unwind);
    };
    let destructor = match op.symbol("dtor") {
        Some(name) => builder.address_of(name),
        None => builder.zero(Ty::PTR),
    };
    let arguments = [builder.operand("exception_ptr")?, builder.address_of(info), destructor];
    call_throwing(builder, "__cxa_throw", &arguments, never_returns(), unwind)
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
