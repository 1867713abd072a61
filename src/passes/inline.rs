//! Decides which calls to inline. The printer then writes each callee in its call's place.

use rustc_hash::FxHashMap;

use crate::dialect::key;
use crate::dialect::{
    TARGET, Unknowns, assigned_union, has_trait, inline_kind, returned_variable, returns_twice,
};
use crate::ir::Opcode;
use crate::ir::{Attr, Constant, Entry, OpRef, RegionRef, Spelling, Type, symbols_of};
use crate::lower::driver::require_short_locations;
use crate::lower::{Env, abi};
use crate::support::diag::{Result, Source};
use crate::support::graph::components_in_order;
use crate::support::limits::MAX_NESTING;
use crate::support::text::Text;
use crate::text::write::{self, Inlining, PrintOptions};
use crate::verify::{Verified, symbol_scopes};

/// The most ops that a callee may have, with its own calls inlined, unless it is `always_inline`.
const SMALL: usize = 48;
/// Inlining adds at most this many ops for each that the module has, and [`SPARE_OPS`] more.
const GROWTH: usize = 8;
const SPARE_OPS: usize = 10_000;
/// The longest chain of calls that is inlined into one function.
const MOST_FRAMES: usize = 16;

/// Ops whose meaning depends on the function that they are in.
const TIED_TO_THEIR_FRAME: &[&str] = &[
    "cir.va_start",
    "cir.block_address",
    "cir.indirect_br",
    "cir.indirect_goto",
    "cir.return_address",
    "cir.frame_address",
    "cir.address_of_return_address",
    "cir.eh.setjmp",
    "cir.local_init",
];

/// A function as it will be once its own calls are inlined.
#[derive(Clone, Copy, Default)]
struct Summary {
    ops: usize,
    nesting: usize,
    frames: usize,
    /// It has labels, cleanups, or a return that will need a label.
    has_jumps: bool,
}

/// With `positions`, an op that has no location is given its place in that file.
pub fn inline(verified: &Verified, positions: Option<Source<'_>>) -> Result<Text> {
    let module = &verified.module;
    require_short_locations(module, "inlining adds to each call stack, so shorten this one")?;
    let mut inlining = Inlining::new(module, positions);
    let mut env = Env::new(module, &verified.target, &verified.layouts, &[]);
    let alias_starts = module.entries.iter().filter_map(|entry| match entry {
        Entry::Alias { span, .. } => Some(span.start),
        _ => None,
    });
    let alias_starts: Vec<_> = alias_starts.collect();
    for scope in symbol_scopes(module) {
        env.symbols = symbols_of(&scope.items);
        plan(&env, &verified.unknowns, &scope.items, &alias_starts, &mut inlining);
    }
    let text = write::print(module, &PrintOptions::default(), Some(&inlining));
    if inlining.is_empty() || !module.items().all(|item| item.data.spelling == Spelling::Generic) {
        return Ok(text);
    }
    // The ops that inlining adds are written in custom form.
    let (text, generic) =
        (text.to_string(), PrintOptions { generic: true, ..PrintOptions::default() });
    Ok(write::print(&crate::text::read::parse(text.into()), &generic, None))
}

/// Decides for the items of one module.
fn plan<'m>(
    env: &Env<'m>,
    unknowns: &Unknowns,
    items: &[OpRef<'m>],
    alias_starts: &[u32],
    inlining: &mut Inlining<'m>,
) {
    let functions: Vec<_> = items
        .iter()
        .copied()
        .filter(|it| it.is(Opcode::Func) && !it.region("body").is_empty())
        .collect();
    let nodes: FxHashMap<_, usize> = functions.iter().map(|it| it.symbol_name()).zip(0..).collect();
    let node_called_by = |op: OpRef<'m>| nodes.get(&Some(op.get(key::CALLEE)?)).copied();
    let graph: Vec<Vec<usize>> = functions
        .iter()
        .map(|function| function.walk().filter_map(node_called_by).collect())
        .collect();

    let aliases_before =
        |op: OpRef<'_>| alias_starts.partition_point(|start| *start < op.data.span.start);

    let mut budget =
        SPARE_OPS + GROWTH * functions.iter().map(|it| it.body.ops.len()).sum::<usize>();
    // `None` for a function that stays where it is. Callees are summarised before their callers.
    let mut summaries: Vec<Option<Summary>> = vec![None; graph.len()];
    let components = components_in_order(&graph);
    for (node, cycle) in
        components.iter().flat_map(|cycle| cycle.iter().map(move |node| (*node, cycle)))
    {
        let caller = functions[node];
        let mut summary = Summary { ops: caller.body.ops.len(), ..Summary::default() };
        let mut pending: Vec<_> = children(caller, 1, false).rev().collect();
        let is_evidence = abi::shows_how_its_class_is_passed(env, caller);
        while let Some((op, nesting, in_cleanup)) = pending.pop() {
            pending.extend(children(op, nesting + 1, in_cleanup).rev());
            summary.nesting = summary.nesting.max(nesting);
            summary.has_jumps |= op.is(Opcode::Label)
                || op.is(Opcode::Return) && nesting > 1
                || !op.region("cleanup").is_empty();

            let Some((callee, inner)) =
                node_called_by(op).and_then(|it| Some((functions[it], summaries[it]?)))
            else {
                continue;
            };
            let fits = (is_always(op, callee)
                || inner.ops <= SMALL && !has_trait(caller, "optnone"))
                && inner.ops <= budget
                && inner.frames < MOST_FRAMES
                && nesting + inner.nesting < MAX_NESTING;
            // A cleanup is lowered twice, which a label in it cannot be.
            let may_stand_here = !(is_evidence || in_cleanup && inner.has_jumps)
                && aliases_before(callee) <= aliases_before(caller);
            if fits
                && may_stand_here
                && unknowns.on(op).next().is_none()
                && is_plain_call(op, caller, callee)
            {
                inlining.add(op, callee);
                budget -= inner.ops;
                summary.ops += inner.ops;
                summary.nesting = summary.nesting.max(nesting + inner.nesting);
                summary.frames = summary.frames.max(inner.frames + 1);
                summary.has_jumps |= inner.has_jumps;
            }
        }
        let is_recursive = cycle.len() > 1 || graph[node].contains(&node);
        summaries[node] = (!is_recursive && can_move(env, unknowns, caller)).then_some(summary);
    }
}

/// The ops directly inside `op`, each with its depth and whether it is within a cleanup region.
fn children(
    op: OpRef<'_>,
    nesting: usize,
    in_cleanup: bool,
) -> std::vec::IntoIter<(OpRef<'_>, usize, bool)> {
    let cleanup = op.region("cleanup").data.span;
    // A destructor's region becomes a function of its own, which cannot see the caller's allocas.
    let is_apart = |region: &RegionRef<'_>| {
        op.is(Opcode::RegisterExitDtor) || region.data.span == op.region("dtor").data.span
    };
    let regions = op.regions().filter(|region| op.is_known() && !is_apart(region));
    let ops = regions.flat_map(|region| {
        let in_cleanup = in_cleanup || region.data.span == cleanup;
        region.blocks().flat_map(|block| block.ops()).map(move |op| (op, nesting, in_cleanup))
    });
    ops.collect::<Vec<_>>().into_iter()
}

fn is_always(call: OpRef<'_>, callee: OpRef<'_>) -> bool {
    inline_kind(call).or(inline_kind(callee)) == Some("alwaysinline")
}

/// Lowering gives this one to any function that needs one.
fn has_usual_personality(function: OpRef<'_>) -> bool {
    function.get(key::PERSONALITY) == Some("__gxx_personality_v0")
}

fn is_plain_call(call: OpRef<'_>, caller: OpRef<'_>, callee: OpRef<'_>) -> bool {
    let value = |function: OpRef<'_>, key| function.attr(key).map(|it| it.id);
    let is_shared = |key| value(callee, key) == value(caller, key);
    let is_covered = |key| value(callee, key).is_none() || is_shared(key);
    // The processor decides how the callee's own calls pass vectors.
    let has_vectors = || {
        let mut values = callee.body.values.iter();
        values.any(|(_, value)| {
            matches!(callee.context[value.ty], Type::Vector { .. } | Type::Record(_))
        })
    };
    let passes_by_copy =
        call.arg_attrs().into_iter().flatten().any(|it| it.entry("llvm.byval").is_some());
    call.is(Opcode::Call)
        && call.region("cleanup").is_empty()
        && !(call.has(key::MUSTTAIL) || passes_by_copy || returns_twice(call))
        && inline_kind(call) != Some("noinline")
        && TARGET.into_iter().chain(["nobuiltins"]).all(is_covered)
        && (is_covered("personality")
            || has_usual_personality(callee) && value(caller, "personality").is_none())
        && (TARGET.into_iter().all(is_shared) || !has_vectors())
        && callee
            .signature()
            .is_some_and(|it| it.params.iter().copied().eq(call.operands().map(|it| it.ty)))
}

/// Whether the function's body means the same inside another function.
fn can_move(env: &Env<'_>, unknowns: &Unknowns, function: OpRef<'_>) -> bool {
    let Some(signature) = function.signature() else { return false };
    let is_interposable =
        matches!(function.keyword("linkage"), Some("weak" | "linkonce" | "extern_weak"));
    let copies_for_its_caller =
        (function.arg_attrs().into_iter().flatten()).any(|it| it.entry("llvm.byval").is_some());
    let pins_an_object =
        signature.params.iter().chain([&signature.result]).any(|ty| abi::has_identity(env, *ty));
    // A variable that is returned is read after the cleanups, and an inlined return reads it at once.
    let reads_after_cleanups =
        function.walk().any(|op| op.is(Opcode::Try) || !op.region("cleanup").is_empty())
            && function.walk().any(|op| op.is(Opcode::Return) && returned_variable(op).is_some());
    !(signature.variadic
        || reads_after_cleanups
        || is_interposable
        || copies_for_its_caller
        || pins_an_object
        || function.has(key::COROUTINE)
        || function.has(key::FLATTENED_COROUTINE))
        && inline_kind(function) != Some("noinline")
        && assigned_union(function).is_none()
        && function
            .walk()
            .all(|op| op.is_known() && unknowns.on(op).next().is_none() && !is_tied(env, op))
}

/// Whether an op would mean something else in another function, or in two places.
fn is_tied(env: &Env<'_>, op: OpRef<'_>) -> bool {
    // A function may also be called through its address.
    let named =
        op.get(key::CALLEE).or_else(|| op.is(Opcode::GetGlobal).then(|| op.get(key::SYMBOL))?);
    let named = named.and_then(|name| env.symbols.get(name)).copied();
    let stays = |it: OpRef<'_>| returns_twice(it) || it.has(key::NODUPLICATE);
    let names_a_label = op
        .get(key::VALUE)
        .is_some_and(|it| matches!(it.get(), Attr::Constant(Constant::Label { .. }, _)));
    TIED_TO_THEIR_FRAME.contains(&op.name())
        // Its memory is freed only by returning, so in a loop of the caller's the stack would grow.
        || op.is(Opcode::Alloca) && op.operands().len() > 0
        // A label inside a dictionary is not renamed.
        || op.data.spelling == Spelling::Generic && op.has(key::LABEL)
        || names_a_label
        || op.has(key::MUSTTAIL)
        || stays(op)
        || named.is_some_and(stays)
}
