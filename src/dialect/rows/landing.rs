//! Exceptions in flattened code, where a call names the block that it unwinds to.

use rustc_hash::{FxHashMap, FxHashSet};

use super::call;
use super::catch::check_tokens;
use super::clause::{Catches, catches, filter, type_number};
use super::exception::{HandlerKind, check_throw, handler_kinds, throw};
use super::initialiser::require_global;
use super::prelude::*;
use crate::ir::{Attr, AttrRef, BlockId, BlockRef, EdgeRef, RegionRef};
use crate::llvm::{Access, Const, Label};
use crate::lower::Unwind;

const TYPE_LISTS: [&str; 3] = ["catch_type_list", "sym_type_list", "filter_type_list"];

ops! { Landing:
    TryCall => OpDef {
        name: "cir.try_call",
        doc: "A call in flattened code: goes on in one block if it returns, in the other if it throws.",
        shape: "(operands*) -> (result?) ^normal ^unwind terminator",
        spellings: &["cir.try_call &[$callee|%operands](%operands*) ^normal, ^unwind \
            *[ cc($calling_conv) | nothrow=nothrow | nounwind=nounwind | willreturn=willreturn \
            | side_effect($side_effect) ] \
            {...} : (!operands*) -> !(result) \
            *[ cc($calling_conv) | side_effect($side_effect) | extra($extra_attrs) ]"],
        properties: call::PROPERTIES,
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: call::check,
        lower: Lower::With(|builder, op| with_landing_pad(builder, op, call::lower)),
    },
    TryThrow => OpDef {
        name: "cir.try_throw",
        doc: "As `cir.throw`, unwinding to the second block.",
        shape: "(exception_ptr?: pointer) ^normal ^unwind terminator",
        spellings: &[
            "cir.try_throw ?[%exception_ptr : !exception_ptr]?[, $type_info]?[, $dtor] \
            ^normal, ^unwind {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_throw,
        lower: Lower::With(|builder, op| with_landing_pad(builder, op, throw)),
    },
    EhInitiate => OpDef {
        name: "cir.eh.initiate",
        doc: "The exception that has just landed.",
        shape: "() -> (token: token)",
        spellings: &["cir.eh.initiate ?cleanup : !token {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_tokens,
        lower: Lower::With(|builder, _| {
            let exception = landed(builder);
            builder.result(exception)
        }),
    },
    EhDispatch => OpDef {
        name: "cir.eh.dispatch",
        doc: "Branches to the first block that is for the exception. A filter's is for the types that it does not list.",
        shape: "(token: token) ^handlers* terminator",
        spellings: &["cir.eh.dispatch %token : !token [*[\n  &[catch($handler_types+)\
            |$handler_types(filter)+($permitted_types*)|$handler_types(catch_all|unwind)+] \
            : ^handlers?[,]]\n] {...}"],
        properties: &[key::CATCH_TYPES.any(), key::DEFAULT_IS_CATCH_ALL.any()],
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: check_dispatch,
        lower: Lower::With(lower_dispatch),
    },
    BeginCleanup => OpDef {
        name: "cir.begin_cleanup",
        doc: "Marks the start of a cleanup that runs while unwinding.",
        shape: "(token: token) -> (cleanup_token: token)",
        spellings: &["cir.begin_cleanup %token : !token -> !cleanup_token {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_tokens,
        lower: Lower::With(pass_on),
    },
    EndCleanup => OpDef {
        name: "cir.end_cleanup",
        doc: "Marks the end of a cleanup that runs while unwinding.",
        shape: "(cleanup_token: token)",
        spellings: &["cir.end_cleanup %cleanup_token : !cleanup_token {...}"],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_tokens,
        // Only Microsoft's ABI needs the marks.
        lower: Lower::With(|_, _| Ok(())),
    },
    EhInflightException => OpDef {
        name: "cir.eh.inflight_exception",
        doc: "The exception that has just landed, and the number of its type. It lists what to catch.",
        shape: "() -> (exception_ptr: void_pointer, type_id: u32)",
        spellings: &[
            "cir.eh.inflight_exception ?cleanup ?catch_all ?[[$catch_type_list*]] \
            ?[filter=filter [$filter_type_list*]] {...}",
        ],
        properties: &[key::CATCH_TYPE_LIST.any()],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_listed_types,
        lower: Lower::With(|builder, op| {
            // These are for the landing pad of each call that unwinds here, and there may be none.
            op.dismiss_named(&TYPE_LISTS);
            op.dismiss_named(&["catch_all", "filter"]);
            let exception = landed(builder);
            for (result, index) in op.results().zip(0..) {
                let field = builder.extract(exception, index);
                builder.bind(result, field);
            }
            Ok(())
        }),
    },
    EhTypeid => OpDef {
        name: "cir.eh.typeid",
        doc: "The number that a landing pad gives to a type.",
        shape: "() -> (type_id: u32)",
        spellings: &["cir.eh.typeid $type_sym {...}"],
        properties: &[],
        effects: Effects::None,
        respelling: AS_IT_IS,
        verify: |checker, op| require_global(checker, op, key::TYPE_SYM).map(drop),
        lower: Lower::With(|builder, op| {
            let info = builder.address_of(op.get(key::TYPE_SYM).expect("required"));
            let number = type_number(builder, info);
            builder.result(number)
        }),
    },
    ResumeFlat => OpDef {
        name: "cir.resume.flat",
        doc: "Lets an exception go on unwinding.",
        shape: "(exception_ptr: void_pointer, type_id: u32) terminator",
        spellings: &[
            "cir.resume.flat %exception_ptr, %type_id {...}",
            "cir.resume %exception_ptr, %type_id {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: shape_suffices,
        lower: Lower::With(|builder, op| {
            let fields = builder.values(op.operands())?;
            let exception = builder.tuple(&fields);
            builder.resume(exception);
            Ok(())
        }),
    },
}

fn names<'m>(op: OpRef<'m>, list: &'static str) -> impl Iterator<Item = &'m str> {
    op.list(list).filter_map(AttrRef::symbol_name)
}

fn check_listed_types(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    for list in TYPE_LISTS {
        let mut is_right = op.attr(list).is_none_or(|it| matches!(it.get(), Attr::Array(_)));
        for name in op.list(list).map(AttrRef::symbol_name) {
            let found = name.map(|name| checker.lookup(name, op.span(), "global")).transpose()?;
            is_right &= found.is_some_and(|it| it.is_none_or(|it| it.is(Opcode::Global)));
        }
        if !is_right {
            return Err(checker.bad_property(
                op,
                key::HANDLER_TYPES,
                "expected a list of globals that are type infos",
            ));
        }
    }
    Ok(())
}

fn landed(builder: &mut Builder<'_>) -> Val {
    let (slot, ty) = builder.exception_slot();
    builder.load_raw(ty, slot, Access::aligned(4))
}

/// Upstream's generic form puts the default block first, and gives it no entry in `catch_types`.
fn has_default_first(dispatch: OpRef<'_>) -> bool {
    dispatch.list("handler_types").next().is_none()
}

fn check_dispatch(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    check_tokens(checker, op)?;
    let kinds = if has_default_first(op) {
        let default =
            if op.has(key::DEFAULT_IS_CATCH_ALL) { HandlerKind::All } else { HandlerKind::Unwind };
        [handler_kinds(checker, op, "catch_types")?, vec![default]].concat()
    } else if op.attr("catch_types").or(op.attr("default_is_catch_all")).is_some() {
        return Err(checker.bad_property(op, key::CATCH_TYPES, "the handlers are listed twice"));
    } else {
        handler_kinds(checker, op, "handler_types")?
    };
    let tests = kinds.iter().take_while(|it| matches!(it, HandlerKind::Type | HandlerKind::Filter));
    let filters = kinds.iter().filter(|it| **it == HandlerKind::Filter).count();
    let problem = match kinds[tests.count()..] {
        _ if filters > 1 => Some("a dispatch has one filter at most"),
        [HandlerKind::All] if filters > 0 => {
            Some("a filter needs `unwind` for what it permits, not `catch_all`")
        }
        [HandlerKind::All | HandlerKind::Unwind] if kinds.len() == op.successors().count() => None,
        _ => Some("each handler needs one block, and only the last is `catch_all` or `unwind`"),
    };
    if let Some(problem) = problem {
        return Err(Diagnostic::new(Code::WrongCount, op.span(), problem));
    }
    // A block may take the token, which no one passes it, or use the op's own.
    op.successors().try_for_each(|edge| {
        checker.require_types(edge.span, edge.args(), [].into_iter(), "passed value", op.span())?;
        let token = std::iter::once(op.operand("token").ty).take(edge.block.args().len());
        checker.require_types(edge.span, edge.block.args(), token, "block argument", op.span())
    })
}

/// In the order that they are tried.
fn handlers<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<Vec<(Catches, EdgeRef<'m>)>> {
    let default_first = has_default_first(op);
    let listed = op.list(if default_first { "catch_types" } else { "handler_types" });
    let mut kinds: Vec<_> = listed.map(|it| catches(builder, op, it)).collect::<Result<_>>()?;
    let mut edges: Vec<_> = op.successors().collect();
    if default_first {
        let catches_all = op.has(key::DEFAULT_IS_CATCH_ALL);
        kinds.push(if catches_all { Catches::Everything } else { Catches::Nothing });
        edges.rotate_left(1);
    }
    Ok(kinds.into_iter().zip(edges).collect())
}

fn lower_dispatch<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let exception = builder.operand("token")?;
    for (kind, edge) in handlers(builder, op)? {
        let next = builder.new_block();
        kind.test(builder, exception, next);
        builder.br(builder.block_of(edge), &[exception][..edge.block.args().len()]);
        builder.start(next);
    }
    builder.terminate(Op::Unreachable, &[]);
    Ok(())
}

/// Lowers an op whose first block is for when it returns, and its second for when it throws.
fn with_landing_pad<'m>(
    builder: &mut Builder<'m>,
    op: OpRef<'m>,
    lower: fn(&mut Builder<'m>, OpRef<'m>, Unwind) -> Result<()>,
) -> Result<()> {
    let edges: Vec<_> = op.successors().collect();
    let pad = pad_for(builder, edges[1])?;
    lower(builder, op, Unwind::To(pad))?;
    builder.follow(edges[0])
}

fn pad_for<'m>(builder: &mut Builder<'m>, edge: EdgeRef<'m>) -> Result<Label> {
    let lands = |op: &OpRef<'_>| op.is(Opcode::EhInflightException) || op.is(Opcode::EhInitiate);
    let kinds = match edge.block.ops().find(lands) {
        Some(landing) if landing.is(Opcode::EhInflightException) => {
            // Before there was `catch_all`, a `catch (...)` beside a type or a cleanup went unsaid.
            let mut kinds = listed_by(builder, landing);
            let caught = decider(builder, edge.block).is_some_and(begins_catch);
            kinds.extend(caught.then_some(Catches::Everything));
            kinds
        }
        None if decider(builder, edge.block).is_none() => {
            return Err(builder.unsupported("the block that it unwinds to takes no exception"));
        }
        _ => dispatched_from(builder, edge.block)?,
    };
    let clauses = kinds.into_iter().filter_map(|kind| kind.clause(builder)).collect();
    // The call's result exists only if it returns, though CIR lets either block see it.
    builder.mark_irregular();
    builder.landing_pad(clauses, |builder, exception| {
        let (slot, _) = builder.exception_slot();
        builder.store_raw(exception, slot, Access::aligned(4));
        builder.follow(edge)
    })
}

fn listed_by(builder: &mut Builder<'_>, landing: OpRef<'_>) -> Vec<Catches> {
    let types = names(landing, "catch_type_list").chain(names(landing, "sym_type_list"));
    let mut kinds: Vec<_> = types.map(|name| Catches::Type(builder.address_of(name))).collect();
    if landing.has(key::FILTER) || landing.has(key::FILTER_TYPE_LIST) {
        let permitted = names(landing, "filter_type_list");
        let permitted = permitted.map(|name| Const::address(builder.shared.symbol(name))).collect();
        kinds.push(filter(builder, permitted));
    }
    // Before there was `catch_all`, saying nothing meant that.
    if landing.has(key::CATCH_ALL) || kinds.is_empty() && !landing.has(key::CLEANUP) {
        kinds.push(Catches::Everything);
    }
    kinds
}

/// The unwinder must know beforehand what each `cir.eh.dispatch` on the way from here catches.
fn dispatched_from<'m>(builder: &mut Builder<'m>, mut block: BlockRef<'m>) -> Result<Vec<Catches>> {
    let (mut kinds, mut seen) = (Vec::new(), FxHashSet::default());
    loop {
        match decider(builder, block).filter(|op| seen.insert(op.id)) {
            Some(dispatch) if dispatch.is(Opcode::EhDispatch) => {
                let handlers = handlers(builder, dispatch)?;
                kinds.extend(handlers.iter().map(|(kind, _)| *kind));
                match handlers.last() {
                    Some((Catches::Nothing, onward)) => block = onward.block,
                    _ => return Ok(kinds),
                }
            }
            Some(other) if begins_catch(other) => {
                kinds.push(Catches::Everything);
                return Ok(kinds);
            }
            _ => return Ok(kinds),
        }
    }
}

fn begins_catch(op: OpRef<'_>) -> bool {
    match op.name() {
        "cir.begin_catch" | "cir.eh.terminate" => true,
        "cir.catch_param" => op.operands().len() == 1,
        "cir.call" => {
            matches!(op.get(key::CALLEE), Some("__cxa_begin_catch" | "__clang_call_terminate"))
        }
        _ => false,
    }
}

fn decider<'m>(builder: &mut Builder<'m>, block: BlockRef<'m>) -> Option<OpRef<'m>> {
    builder.deciders.get_or_insert_with(|| deciders(builder.item)).get(&block.id).copied()
}

/// Which of a terminator's edges an exception of no listed type may go along.
fn onward_edges(last: OpRef<'_>) -> std::ops::Range<usize> {
    let compares_types = |test: &OpRef<'_>| {
        let mut sides = test.operands().filter_map(|side| side.defining_op());
        test.is(Opcode::Cmp) && sides.any(|side| side.is(Opcode::EhTypeid))
    };
    match last.name() {
        // What unwinds from a cleanup is another exception.
        "cir.try_call" | "cir.try_throw" => 0..1,
        "cir.brcond" => match last.operand("condition").defining_op().filter(compares_types) {
            Some(test) if test.keyword("kind") == Some("ne") => 0..1,
            Some(_) => 1..2,
            None => 0..2,
        },
        _ => 0..usize::MAX,
    }
}

/// For each block, the next op that sorts, catches or passes on an exception.
fn deciders(function: OpRef<'_>) -> FxHashMap<BlockId, OpRef<'_>> {
    let decides = |op: &OpRef<'_>| {
        matches!(op.name(), "cir.eh.dispatch" | "cir.resume" | "cir.resume.flat")
            || begins_catch(*op)
    };
    let (mut found, mut pending) = (FxHashMap::default(), Vec::new());
    let mut sources: FxHashMap<BlockId, Vec<BlockId>> = FxHashMap::default();
    for block in function.walk().flat_map(OpRef::regions).flat_map(RegionRef::blocks) {
        if let Some(decider) = block.ops().find(decides) {
            found.insert(block.id, decider);
            pending.push((block.id, decider));
        } else if let Some(last) = block.ops().next_back() {
            let onward = onward_edges(last);
            for edge in last.successors().take(onward.end).skip(onward.start) {
                sources.entry(edge.block.id).or_default().push(block.id);
            }
        }
    }
    while let Some((block, decider)) = pending.pop() {
        for source in sources.remove(&block).unwrap_or_default() {
            found.entry(source).or_insert_with(|| {
                pending.push((source, decider));
                decider
            });
        }
    }
    found
}
