//! Inside a handler: taking the exception in hand, and making the parameter from it.

use super::prelude::*;
use crate::ir::{RegionRef, TokenKind};
use crate::target::{Arch, Target};

ops! { Catch:
    CatchParam => OpDef {
        name: "cir.catch_param",
        doc: "The thrown object, in a handler that takes no token. In the incubator's flattened \
              code, it begins or ends a catch.",
        shape: "(exception_ptr?: pointer) -> (param?: pointer) escaping",
        spellings: &[
            "@llvm22.. cir.catch_param : !param {...}",
            "@..incubator cir.catch_param $catch_edge(begin) %exception_ptr ?[-> !param] {...}",
            "@..incubator cir.catch_param $catch_edge(end) {...}",
            "@..incubator cir.catch_param ?[-> !param] {...}",
            "@never cir.catch_param.flat $catch_edge ?[%exception_ptr] ?[-> !param] {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_catch_param,
    },
    BeginCatch => OpDef {
        name: "cir.begin_catch",
        doc: "Takes an exception in hand, and gives the address of the thrown object.",
        shape: "(token: token) -> (catch_token: token, exn_ptr: pointer) escaping",
        spellings: &["@june.. cir.begin_catch %token : !token -> (!catch_token, !exn_ptr) {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_tokens,
    },
    EndCatch => OpDef {
        name: "cir.end_catch",
        doc: "Lets go of the exception in hand.",
        shape: "(catch_token: token)",
        spellings: &["@june.. cir.end_catch %catch_token : !catch_token {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_tokens,
    },
    InitCatchParam => OpDef {
        name: "cir.init_catch_param",
        doc: "Initialises a handler's parameter from the thrown object.",
        shape: "(exn_ptr: pointer, param_addr: pointer) escaping",
        spellings: &[
            "@june.. cir.init_catch_param $catch_kind \
            %exn_ptr to %param_addr : !exn_ptr, !param_addr {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_parameter,
    },
    ConstructCatchParam => OpDef {
        name: "cir.construct_catch_param",
        doc: "Before the catch begins, copies the thrown object by a function, or refers to a thrown pointer.",
        shape: "(token: token, param_addr: pointer) escaping",
        spellings: &[
            "@june.. cir.construct_catch_param $catch_kind(non_trivial_copy|reference_to_pointer|reference) \
            %token to %param_addr using ?[$copy_fn] : !param_addr {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_construction,
    },
}

/// The size of the `_Unwind_Exception` that a thrown object follows.
pub fn unwind_header_size(target: &Target) -> i64 {
    if target.arch == Arch::Arm { 88 } else { 32 }
}

fn check_catch_param(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    match (op.get(key::CATCH_EDGE), op.operands().len(), op.results().len()) {
        (None, 0, _) => require_handler(checker, op),
        (Some(CatchEdge::Begin), 1, _) | (Some(CatchEdge::End), 0, 0) => Ok(()),
        _ => {
            let message = "only `begin` takes the exception, and `end` gives nothing";
            Err(Diagnostic::new(Code::WrongCount, op.span(), message))
        }
    }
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
    let (ty, kind) = (checker.pointee(address), op.get(key::CATCH_KIND).expect("required"));
    let (fits, expected) = match kind {
        _ if matches!(types[ty], Type::Unknown(_)) => (true, ""),
        CatchKind::Reference | CatchKind::Pointer => (types.pointee(ty).is_some(), "a pointer"),
        CatchKind::ReferenceToPointer | CatchKind::ReferenceToRecordPointer => (
            types.pointee(ty).and_then(|it| types.pointee(it)).is_some(),
            "a reference to a pointer",
        ),
        _ => (true, ""),
    };
    if !fits {
        let problem = format!("the parameter does not suit `{}`", kind.word());
        return Err(checker.wrong_type(address, &problem, &format!("the address of {expected}")));
    }
    checker.require_sized(op, ty)
}

fn check_construction(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    check_tokens(checker, op)?;
    if op.has(key::COPY_FN) != (op.get(key::CATCH_KIND) == Some(CatchKind::NonTrivialCopy)) {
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
        true if copy.has(key::CATCH_COPY_THUNK) => return Ok(()),
        true => "be marked `cir.eh.catch_copy_thunk`".to_owned(),
    };
    Err(checker
        .bad_property(op, key::COPY_FN, format!("the function that copies must {problem}"))
        .label(copy.span_of(key::SYM_NAME), "declared here"))
}

/// A handler with a token begins the catch before it does anything but make its parameter.
pub fn check_catch_handler(op: OpRef<'_>, handler: RegionRef<'_>, catches_all: bool) -> Result<()> {
    let prepares = |it: &OpRef<'_>| match it.opcode() {
        Opcode::Alloca | Opcode::LifetimeStart | Opcode::Scope | Opcode::CleanupScope => true,
        Opcode::Yield => it.parent() != Some(op),
        _ => false,
    };
    let ops = ops_within(handler, |inner| !inner.is(Opcode::Try));
    let mut ops = ops.filter(|it| !prepares(it)).peekable();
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
        let message = match (init.get(key::CATCH_KIND), made.and_then(|it| it.get(key::CATCH_KIND)))
        {
            (Some(kind @ (CatchKind::NonTrivialCopy | CatchKind::ReferenceToPointer)), None) => {
                let kind = kind.word();
                format!("`{kind}` needs a `cir.construct_catch_param` of the same parameter")
            }
            (Some(kind), Some(made)) if kind != made => {
                let (made, kind) = (made.word(), kind.word());
                format!("expected `{made}`, as the parameter was constructed, found `{kind}`")
            }
            _ => return Ok(()),
        };
        Err(Diagnostic::new(Code::InvalidAttribute, init.span(), message))
    })
}
