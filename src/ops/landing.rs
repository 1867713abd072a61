//! Exceptions in flattened code, where a call names the block that it unwinds to.

use rustc_hash::{FxHashMap, FxHashSet};

use super::call;
use super::clause::{Catches, catches, filter, handler_word, type_number};
use super::exception::{check_throw, throw};
use super::prelude::*;
use crate::emit::Unwind;
use crate::ir::{AttrRef, BlockId, BlockRef, EdgeRef, RegionRef};
use crate::llvm::{Access, Const, Label};

pub const OPS: &[OpDef] = &[
    OpDef {
        name: "cir.try_call",
        doc: "A call in flattened code: goes on in one block if it returns, in the other if it throws.",
        shape: "(operands*) -> (result?) ^normal ^unwind terminator",
        spellings: &["cir.try_call &[$callee:symbol|%operands](%operands*) ^normal, ^unwind \
            *[ cc($calling_conv:any) | nothrow=nothrow | nounwind=nounwind | willreturn=willreturn \
            | side_effect($side_effect#side_effect(all|pure|const)) ] \
            {...} : (!operands*) -> !(result) \
            *[ cc($calling_conv:any) | side_effect($side_effect#side_effect(all|pure|const)) | extra($extra_attrs:any) ]"],
        properties: call::PROPERTIES,
        verify: call::check,
        lower: Lower::With(|builder, op| with_landing_pad(builder, op, call::lower)),
    },
    OpDef {
        name: "cir.try_throw",
        doc: "As `cir.throw`, unwinding to the second block.",
        shape: "(exception_ptr?: pointer) ^normal ^unwind terminator",
        spellings: &[
            "cir.try_throw ?[%exception_ptr : !exception_ptr]?[, $type_info:symbol]?[, $dtor:symbol] \
            ^normal, ^unwind {...}",
        ],
        properties: &[],
        verify: check_throw,
        lower: Lower::With(|builder, op| with_landing_pad(builder, op, throw)),
    },
    OpDef {
        name: "cir.eh.initiate",
        doc: "The exception that has just landed.",
        shape: "() -> (token: token)",
        spellings: &["cir.eh.initiate ?cleanup : !token {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(|builder, _| {
            let exception = landed(builder);
            builder.result(exception)
        }),
    },
    OpDef {
        name: "cir.eh.dispatch",
        doc: "Branches to the first block that is for the exception. A filter's is for the types that it does not list.",
        shape: "(token: token) ^handlers* terminator",
        spellings: &["cir.eh.dispatch %token : !token [*[\n  &[catch($handler_types:constant+)\
            |$handler_types(filter)+($permitted_types:constant*)|$handler_types(catch_all|unwind)+] \
            : ^handlers?[,]]\n] {...}"],
        properties: &["catch_types: any", "default_is_catch_all"],
        verify: check_dispatch,
        lower: Lower::With(lower_dispatch),
    },
    OpDef {
        name: "cir.begin_cleanup",
        doc: "Marks the start of a cleanup that runs while unwinding.",
        shape: "(token: token) -> (cleanup_token: token)",
        spellings: &["cir.begin_cleanup %token : !token -> !cleanup_token {...}"],
        properties: &[],
        verify: shape_suffices,
        lower: Lower::With(pass_on),
    },
    OpDef {
        name: "cir.end_cleanup",
        doc: "Marks the end of a cleanup that runs while unwinding.",
        shape: "(cleanup_token: token)",
        spellings: &["cir.end_cleanup %cleanup_token : !cleanup_token {...}"],
        properties: &[],
        verify: shape_suffices,
        // Only Microsoft's ABI needs the marks.
        lower: Lower::With(|_, _| Ok(())),
    },
    OpDef {
        name: "cir.eh.inflight_exception",
        doc: "The exception that has just landed, and the number of its type. It lists what to catch.",
        shape: "() -> (exception_ptr: void_pointer, type_id: u32)",
        spellings: &[
            "cir.eh.inflight_exception ?cleanup ?catch_all ?[[$catch_type_list:symbol*]] \
            ?[filter=filter [$filter_type_list:symbol*]] {...}",
        ],
        properties: &["sym_type_list: any"],
        verify: |checker, op| {
            let lists = ["catch_type_list", "sym_type_list", "filter_type_list"];
            let mut names = lists.into_iter().flat_map(|list| names(op, list));
            names.try_for_each(|name| checker.lookup(name, op.span(), "global").map(drop))
        },
        lower: Lower::With(|builder, op| {
            let exception = landed(builder);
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
        name: "cir.resume.flat",
        doc: "Lets an exception go on unwinding.",
        shape: "(exception_ptr: void_pointer, type_id: u32) terminator",
        spellings: &[
            "cir.resume.flat %exception_ptr, %type_id {...}",
            "cir.resume %exception_ptr, %type_id {...}",
        ],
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

fn names<'m>(op: OpRef<'m>, list: &'static str) -> impl Iterator<Item = &'m str> {
    op.list(list).filter_map(AttrRef::symbol_name)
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
    let is_default = |it| matches!(handler_word(it), Some("catch_all" | "unwind"));
    let (expected, ends_in_default) = match has_default_first(op) {
        true => (op.list("catch_types").count() + 1, true),
        false => {
            let count = op.list("handler_types").count();
            (count, op.list("handler_types").position(is_default) == Some(count - 1))
        }
    };
    if !ends_in_default || expected != op.successors().count() {
        let message = "each handler needs one block, and only the last is `catch_all` or `unwind`";
        return Err(Diagnostic::new(Code::WrongCount, op.span(), message));
    }
    if op.list("handler_types").filter(|it| handler_word(*it) == Some("filter")).count() > 1 {
        return Err(Diagnostic::new(
            Code::WrongCount,
            op.span(),
            "a dispatch has one filter at most",
        ));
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
        let catches_all = op.flag("default_is_catch_all");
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
    let lands = |op: &OpRef<'_>| op.is("cir.eh.inflight_exception") || op.is("cir.eh.initiate");
    let kinds = match edge.block.ops().find(lands) {
        Some(landing) if landing.is("cir.eh.inflight_exception") => listed_by(builder, landing),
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
    if landing.flag("filter") || landing.attr("filter_type_list").is_some() {
        let permitted = names(landing, "filter_type_list");
        let permitted = permitted.map(|name| Const::address(builder.shared.symbol(name))).collect();
        kinds.push(filter(builder, permitted));
    }
    // Before there was `catch_all`, saying nothing meant that.
    if landing.flag("catch_all") || kinds.is_empty() && !landing.flag("cleanup") {
        kinds.push(Catches::Everything);
    }
    kinds
}

/// The unwinder must know beforehand what each `cir.eh.dispatch` on the way from here catches.
fn dispatched_from<'m>(builder: &mut Builder<'m>, mut block: BlockRef<'m>) -> Result<Vec<Catches>> {
    let (mut kinds, mut seen) = (Vec::new(), FxHashSet::default());
    loop {
        let deciders = builder.deciders.get_or_insert_with(|| deciders(builder.item));
        match deciders.get(&block.id).copied().filter(|op| seen.insert(op.id)) {
            Some(dispatch) if dispatch.is("cir.eh.dispatch") => {
                let handlers = handlers(builder, dispatch)?;
                kinds.extend(handlers.iter().map(|(kind, _)| *kind));
                match handlers.last() {
                    Some((Catches::Nothing, onward)) => block = onward.block,
                    _ => return Ok(kinds),
                }
            }
            Some(other) if !other.is("cir.resume") => {
                kinds.push(Catches::Everything);
                return Ok(kinds);
            }
            _ => return Ok(kinds),
        }
    }
}

/// For each block, the next op that sorts, catches or passes on an exception.
fn deciders(function: OpRef<'_>) -> FxHashMap<BlockId, OpRef<'_>> {
    const DECIDERS: &[&str] =
        &["cir.eh.dispatch", "cir.eh.terminate", "cir.begin_catch", "cir.resume"];
    let (mut found, mut pending) = (FxHashMap::default(), Vec::new());
    let mut sources: FxHashMap<BlockId, Vec<BlockId>> = FxHashMap::default();
    for block in function.walk().flat_map(OpRef::regions).flat_map(RegionRef::blocks) {
        if let Some(decider) = block.ops().find(|op| DECIDERS.contains(&op.name())) {
            found.insert(block.id, decider);
            pending.push((block.id, decider));
        } else if let Some(last) = block.ops().next_back() {
            // What unwinds from a cleanup is another exception.
            let unwinds = last.is("cir.try_call") || last.is("cir.try_throw");
            for edge in last.successors().take(if unwinds { 1 } else { usize::MAX }) {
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
