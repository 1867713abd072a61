//! Inside a handler: taking the exception in hand, and making the parameter from it.

use super::call::{call_function, call_throwing};
use super::control::ops_within;
use super::prelude::*;
use crate::ir::{RegionRef, TokenKind};
use crate::lower::{EXCEPTION_POINTER, Unwind};
use crate::target::Arch;

ops! { Catch:
    CatchParam => OpDef {
        name: "cir.catch_param",
        doc: "The thrown object, in a handler that takes no token. In the incubator's flattened \
              code, it begins or ends a catch.",
        shape: "(exception_ptr?: pointer) -> (param?: pointer)",
        spellings: &[
            "cir.catch_param : !param {...}",
            "cir.catch_param $catch_edge(begin) %exception_ptr ?[-> !param] {...}",
            "cir.catch_param $catch_edge(end) {...}",
            "cir.catch_param ?[-> !param] {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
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
    BeginCatch => OpDef {
        name: "cir.begin_catch",
        doc: "Takes an exception in hand, and gives the address of the thrown object.",
        shape: "(token: token) -> (catch_token: token, exn_ptr: pointer)",
        spellings: &["cir.begin_catch %token : !token -> (!catch_token, !exn_ptr) {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_tokens,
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
    EndCatch => OpDef {
        name: "cir.end_catch",
        doc: "Lets go of the exception in hand.",
        shape: "(catch_token: token)",
        spellings: &["cir.end_catch %catch_token : !catch_token {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_tokens,
        lower: Lower::With(|builder, _| end_catch(builder)),
    },
    InitCatchParam => OpDef {
        name: "cir.init_catch_param",
        doc: "Initialises a handler's parameter from the thrown object.",
        shape: "(exn_ptr: pointer, param_addr: pointer)",
        spellings: &[
            "cir.init_catch_param $catch_kind \
            %exn_ptr to %param_addr : !exn_ptr, !param_addr {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_parameter,
        lower: Lower::With(lower_init_parameter),
    },
    ConstructCatchParam => OpDef {
        name: "cir.construct_catch_param",
        doc: "Before the catch begins, copies the thrown object by a function, or refers to a thrown pointer.",
        shape: "(token: token, param_addr: pointer)",
        spellings: &[
            "cir.construct_catch_param $catch_kind(non_trivial_copy|reference_to_pointer|reference) \
            %token to %param_addr using ?[$copy_fn] : !param_addr {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_construction,
        lower: Lower::With(lower_construct_parameter),
    },
}

pub fn require_handler(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    match checker.ancestors().any(|(_, region)| region == "handlers") {
        true => Ok(()),
        // Only an unknown op around it can excuse it now.
        false => checker.require_inside(op, "a handler of `cir.try`", |_| false),
    }
}

/// Requires each token to be of the kind that its part is named after.
pub fn check_tokens(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let shape = &op.shape();
    let operands = shape.operands.iter().zip(op.operands());
    operands.chain(shape.results.iter().zip(op.results())).try_for_each(|(part, value)| {
        let (kind, expected) = match part.name {
            "token" => (TokenKind::Exception, "`!cir.eh_token`"),
            "catch_token" => (TokenKind::Catch, "`!cir.catch_token`"),
            "cleanup_token" => (TokenKind::Cleanup, "`!cir.cleanup_token`"),
            _ => return Ok(()),
        };
        match checker.context[value.ty] == Type::Token(kind) {
            true => Ok(()),
            false => Err(checker.wrong_type(value, "wrong kind of token", expected)),
        }
    })
}

fn check_parameter(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let (address, types) = (op.operand("param_addr"), &checker.context.types);
    let (ty, kind) = (checker.pointee(address), op.keyword("kind").expect("required"));
    let (fits, expected) = match kind {
        _ if matches!(types[ty], Type::Unknown(_)) => (true, ""),
        "reference" | "pointer" => (types.pointee(ty).is_some(), "a pointer"),
        "reference_to_pointer" | "reference_to_record_pointer" => (
            types.pointee(ty).and_then(|it| types.pointee(it)).is_some(),
            "a reference to a pointer",
        ),
        _ => (true, ""),
    };
    if !fits {
        let problem = format!("the parameter does not suit `{kind}`");
        return Err(checker.wrong_type(address, &problem, &format!("the address of {expected}")));
    }
    checker.require_sized(op, ty)
}

fn check_construction(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    check_tokens(checker, op)?;
    if op.has(key::COPY_FN) != (op.keyword("kind") == Some("non_trivial_copy")) {
        let message = "`non_trivial_copy` takes a function, and no other kind does";
        return Err(checker.bad_property(op, key::COPY_FN, message));
    }
    check_parameter(checker, op)?;
    let Some(copy) = checker.function(op, key::COPY_FN)? else { return Ok(()) };
    let address = op.operand("param_addr").ty;
    let is_right = copy.signature().is_none_or(|it| {
        it.is_undetermined() || *it.params == [address; 2] && it.result == TypeId::VOID
    });
    let problem = match is_right {
        false => format!("take two `{}` and give nothing", checker.context.show(address)),
        true if copy.attr("cir.eh.catch_copy_thunk").is_some() => return Ok(()),
        true => "be marked `cir.eh.catch_copy_thunk`".to_owned(),
    };
    Err(checker
        .bad_property(op, key::COPY_FN, format!("the function that copies must {problem}"))
        .label(copy.span_of(key::SYM_NAME), "declared here"))
}

/// A handler with a token begins the catch before it does anything but make its parameter.
pub fn check_catch_handler(op: OpRef<'_>, handler: RegionRef<'_>, catches_all: bool) -> Result<()> {
    const PREPARATIONS: &[&str] =
        &["cir.alloca", "cir.lifetime.start", "cir.scope", "cir.cleanup.scope"];
    let ops = ops_within(handler, |inner| !inner.is(Opcode::Try));
    let mut ops = ops.filter(|it| !PREPARATIONS.contains(&it.name())).peekable();
    let construct = ops.next_if(|it| it.is(Opcode::ConstructCatchParam));
    match ops.next() {
        Some(first) if first.is(Opcode::BeginCatch) => {}
        Some(first) if !first.is_known() || first.is(Opcode::Unreachable) => return Ok(()),
        Some(first) if first.is(Opcode::EhTerminate) && catches_all => return Ok(()),
        first => {
            let found = first.map_or("nothing".into(), |it| format!("`{}`", it.name()));
            let message = format!("expected `cir.begin_catch` to start the handler, found {found}");
            return Err(Diagnostic::new(Code::Misplaced, first.unwrap_or(op).span(), message));
        }
    }
    let parameter = |it: OpRef<'_>| it.operands().nth(1).map(|address| address.id);
    ops.filter(|it| it.is(Opcode::InitCatchParam)).try_for_each(|init| {
        let made = construct.filter(|it| parameter(*it) == parameter(init));
        let message = match (init.keyword("kind"), made.and_then(|it| it.keyword("kind"))) {
            (Some(kind @ ("non_trivial_copy" | "reference_to_pointer")), None) => {
                format!("`{kind}` needs a `cir.construct_catch_param` of the same parameter")
            }
            (Some(kind), Some(made)) if kind != made => {
                format!("expected `{made}`, as the parameter was constructed, found `{kind}`")
            }
            _ => return Ok(()),
        };
        Err(Diagnostic::new(Code::InvalidAttribute, init.span(), message))
    })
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
