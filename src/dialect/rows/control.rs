//! Scopes, conditionals and loops, and the ops that end their regions.

use super::prelude::*;
use crate::dialect::Traits;
use crate::ir::RegionRef;
use crate::llvm::Label;
use crate::lower::Scope;

/// Hints to the optimiser, which change no result.
const LOOP_HINTS: &[crate::ir::AnyKey] = &[key::LOOP_ID.any(), key::LOOP_HINTS.any()];

ops! { Control:
    Scope => OpDef {
        name: "cir.scope",
        doc: "A lexical scope, which may give a value.",
        shape: "() -> (results*) {body} {cleanup?}",
        spellings: &["cir.scope {body} ?[cleanup {cleanup}] ?[: !results*] {...}"],
        properties: &[],
        effects: Effects::OfRegions,
        respelling: AS_IT_IS,
        verify: check_regions_give_results,
        lower: Lower::With(lower_scope),
    },
    If => OpDef {
        name: "cir.if",
        doc: "Runs one of two regions.",
        shape: "(condition: bool) {then} {else}",
        spellings: &["cir.if %condition {then} ?[else {else}] {...}"],
        properties: &[],
        effects: Effects::OfRegions,
        respelling: AS_IT_IS,
        verify: |_, op| require_no_arguments(op, op.regions()),
        lower: Lower::With(lower_branches),
    },
    Ternary => OpDef {
        name: "cir.ternary",
        doc: "Runs one of two regions and gives what it yields.",
        shape: "(condition: bool) -> (results*) {then} {else}",
        spellings: &[
            "cir.ternary(%condition, true {then}, false {else}) : (!condition) -> !(results) {...}",
        ],
        properties: &[],
        effects: Effects::OfRegions,
        respelling: AS_IT_IS,
        verify: check_regions_give_results,
        lower: Lower::With(lower_branches),
    },
    While => OpDef {
        name: "cir.while",
        doc: "A loop that tests first. Its cleanup runs after each turn and after the last test.",
        shape: "() {cond} {body} {cleanup} loop",
        spellings: &[
            "cir.while {cond} do {body} ?[cleanup $loop_cleanup_kind {cleanup}] {...}",
        ],
        properties: LOOP_HINTS,
        effects: Effects::OfRegions,
        respelling: AS_IT_IS,
        verify: check_loop,
        lower: Lower::With(|builder, op| lower_loop(builder, op, true)),
    },
    Do => OpDef {
        name: "cir.do",
        doc: "A loop that tests last.",
        shape: "() {body} {cond} loop",
        spellings: &["cir.do {body} while {cond} {...}"],
        properties: LOOP_HINTS,
        effects: Effects::OfRegions,
        respelling: AS_IT_IS,
        verify: check_loop,
        lower: Lower::With(|builder, op| lower_loop(builder, op, false)),
    },
    For => OpDef {
        name: "cir.for",
        doc: "A loop that tests first and steps after each turn.",
        shape: "() {cond} {body} {step} {cleanup} loop",
        spellings: &["cir.for : cond {cond} body {body} step {step} \
            ?[cleanup $loop_cleanup_kind {cleanup}] {...}"],
        properties: LOOP_HINTS,
        effects: Effects::OfRegions,
        respelling: AS_IT_IS,
        verify: check_loop,
        lower: Lower::With(|builder, op| lower_loop(builder, op, true)),
    },
    Loop => OpDef {
        name: "cir.loop",
        doc: "The one loop of 2023. Its test runs the body by `cir.yield continue`, and leaves by `cir.yield`.",
        shape: "() {cond} {body} {step} loop",
        spellings: &[
            "cir.loop $loop_kind(cond : {cond}, step : {step}) {body} {...}",
        ],
        properties: &[],
        effects: Effects::OfRegions,
        respelling: AS_IT_IS,
        verify: |_, op| require_no_arguments(op, op.regions()),
        lower: Lower::With(|builder, op| {
            lower_loop(builder, op, op.keyword("kind") != Some("dowhile"))
        }),
    },
    Condition => OpDef {
        name: "cir.condition",
        doc: "Ends a loop's test: runs the body or leaves.",
        shape: "(condition: bool) terminator",
        spellings: &["cir.condition(%condition) {...}"],
        properties: LOOP_HINTS,
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: |checker, op| match checker.parent() {
            Some((parent, region)) if region == "cond" || !parent.is_known() => Ok(()),
            _ => Err(Diagnostic::new(
                Code::Misplaced,
                op.span(),
                "`cir.condition` must end a loop's test region",
            )),
        },
        lower: Lower::With(|builder, _| {
            let (condition, (body, exit)) =
                (builder.operand("condition")?, builder.find_in_scope(|it| it.on_condition)?);
            builder.cond_br(condition, body, exit);
            Ok(())
        }),
    },
    Yield => OpDef {
        name: "cir.yield",
        doc: "Ends a region, giving values to the op that holds it.",
        shape: "(args*) terminator",
        spellings: &["cir.yield ?[fallthrough=fallthrough|%args* : !args*] {...}"],
        properties: LOOP_HINTS,
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: check_yield,
        lower: Lower::With(|builder, op| {
            // Every case falls through unless it breaks.
            op.dismiss_named(&["fallthrough"]);
            builder.values(op.operands()).map(|it| builder.yield_values(it))
        }),
    },
    Break => OpDef {
        name: "cir.break",
        doc: "Leaves the nearest loop or switch.",
        shape: "() terminator",
        spellings: &["cir.break {...}", "cir.yield break {...}"],
        properties: &[],
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: |checker, op| {
            require_reachable(checker, op, "a loop or switch", |it| {
                is_loop(it) || it.is(Opcode::Switch)
            })
        },
        lower: Lower::With(|builder, _| {
            builder.find_in_scope(|it| it.on_break).map(|it| builder.jump(it))
        }),
    },
    Continue => OpDef {
        name: "cir.continue",
        doc: "Starts the next turn of the nearest loop.",
        shape: "() terminator",
        spellings: &["cir.continue {...}", "cir.yield continue {...}"],
        properties: &[],
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: |checker, op| require_reachable(checker, op, "a loop", is_loop),
        lower: Lower::With(|builder, _| {
            builder.find_in_scope(|it| it.on_continue).map(|it| builder.jump(it))
        }),
    },
}

fn is_loop(op: OpRef<'_>) -> bool {
    op.shape().regions.iter().any(|part| part.name == "cond")
}

/// The ops in a region, in the order of the text, and those inside each op that `enters` accepts.
pub fn ops_within<'m>(
    region: RegionRef<'m>,
    enters: impl Fn(OpRef<'m>) -> bool,
) -> impl Iterator<Item = OpRef<'m>> {
    let mut pending = Vec::new();
    let mut regions: smallvec::SmallVec<[_; 4]> = [region].into_iter().collect();
    std::iter::from_fn(move || {
        let first_new = pending.len();
        pending.extend(regions.drain(..).flat_map(RegionRef::blocks).flat_map(|it| it.ops()));
        pending[first_new..].reverse();
        let op = pending.pop()?;
        if op.regions().len() > 0 && enters(op) {
            regions.extend(op.regions());
        }
        Some(op)
    })
}

/// Whether a region is entered only with what its op has prepared, so that nothing may jump into it.
pub fn is_closed(op: OpRef<'_>, region: &str) -> bool {
    matches!(region, "cleanup" | "handlers" | "ctor" | "dtor")
        || matches!(op.name(), "cir.array.ctor" | "cir.array.dtor" | "cir.register_exit_dtor")
}

pub fn require_no_arguments<'m>(
    op: OpRef<'_>,
    regions: impl IntoIterator<Item = RegionRef<'m>>,
) -> Result<()> {
    match regions.into_iter().find_map(|region| region.entry()?.args().next()) {
        Some(argument) => {
            let (op, name) = (op.name(), argument.name());
            let message = format!("`{op}` passes nothing to this region, but it takes `{name}`");
            Err(Diagnostic::new(Code::WrongCount, argument.span(), message))
        }
        None => Ok(()),
    }
}

/// Requires an op to jump out of, short of a destructor's region: that runs at another time.
pub fn require_reachable(
    checker: &Checker<'_>,
    op: OpRef<'_>,
    what: &str,
    fits: impl Fn(OpRef<'_>) -> bool,
) -> Result<()> {
    checker.require_inside(op, what, &fits)?;
    let mut left = checker.ancestors().take_while(|(outer, _)| outer.is_known() && !fits(*outer));
    match left.find(|(outer, region)| *region == "dtor" || outer.is(Opcode::RegisterExitDtor)) {
        Some((outer, _)) => {
            let message = format!("`{}` cannot leave code that runs at exit", op.name());
            Err(Diagnostic::new(Code::Misplaced, op.span(), message)
                .label(outer.span(), "registers that code"))
        }
        None => Ok(()),
    }
}

fn check_regions_give_results(_: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    require_no_arguments(op, op.regions())?;
    let givers = if op.is(Opcode::Scope) { 1 } else { 2 };
    match op.regions().take(givers).find(|region| region.is_empty() && op.results().len() > 0) {
        Some(_) => Err(Diagnostic::new(
            Code::Terminator,
            op.span(),
            format!("`{}` has a result, but an empty region yields none", op.name()),
        )),
        None => Ok(()),
    }
}

fn check_loop(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    require_no_arguments(op, op.regions())?;
    let problem = match (op.keyword("cleanup_kind"), op.region("cleanup").is_empty()) {
        (Some("eh"), _) => {
            "a loop's cleanup runs after each turn: expected `normal` or `all`, found `eh`"
        }
        (None, false) => "a loop's cleanup region needs a `cleanup_kind`",
        _ => return check_test_region(op),
    };
    Err(checker.bad_property(op, key::LOOP_CLEANUP_KIND, problem))
}

fn check_test_region(op: OpRef<'_>) -> Result<()> {
    let test = op.region("cond");
    let mut endings = test.blocks().map(|block| block.ops().next_back());
    let stray = endings.find(|last| {
        last.is_none_or(|it| {
            it.is(Opcode::Yield) || it.is_known() && !it.has_trait(Traits::TERMINATOR)
        })
    });
    match stray.or(test.is_empty().then_some(None)) {
        Some(last) => Err(Diagnostic::new(
            Code::Terminator,
            last.map_or(op.span(), OpRef::span),
            "a loop's test must end in `cir.condition`",
        )),
        None => Ok(()),
    }
}

fn check_yield(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    match checker.parent() {
        Some((parent, _)) if parent.is(Opcode::Func) => {
            Err(Diagnostic::new(Code::Misplaced, op.span(), "`cir.yield` cannot end a function")
                .with_help("use `cir.return`"))
        }
        Some((parent, _))
            if op.flag("fallthrough")
                && parent.is_known()
                && !matches!(parent.name(), "cir.switch" | "cir.case") =>
        {
            let message = format!("`fallthrough` must end a case, but it ends `{}`", parent.name());
            Err(Diagnostic::new(Code::Misplaced, op.span(), message))
        }
        Some((parent, region)) if parent.is_known() => {
            let results = parent.results().take(if region == "cleanup" { 0 } else { usize::MAX });
            checker.require_types(
                op.span(),
                op.operands(),
                results.map(|it| it.ty),
                "yielded value",
                parent.span(),
            )
        }
        _ => Ok(()),
    }
}

fn result_types(op: OpRef<'_>) -> smallvec::SmallVec<[TypeId; 2]> {
    op.results().map(|result| result.ty).collect()
}

fn lower_scope<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    builder.with_cleanups(op.region("cleanup"), "normal", |builder| {
        let values = builder.region_with(op.region("body"), &[], &result_types(op))?;
        op.results().zip(values).for_each(|(result, value)| builder.bind(result, value));
        Ok(())
    })
}

fn lower_branches<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let (condition, after) = (builder.operand("condition")?, builder.new_block());
    let arms = [op.region("then"), op.region("else")];
    let blocks = arms.map(|arm| if arm.is_empty() { after } else { builder.new_block() });
    builder.cond_br(condition, blocks[0], blocks[1]);
    for (arm, block) in arms.into_iter().zip(blocks).filter(|(arm, _)| !arm.is_empty()) {
        builder.start(block);
        let values = builder.region_with(arm, &[], &result_types(op))?;
        builder.br(after, &values);
    }
    builder.start(after);
    for result in op.results() {
        let value = builder.add_argument(after, builder.ty(result.ty)?);
        builder.bind(result, value);
    }
    Ok(())
}

/// One turn is the test, the body and the step, inside the loop's cleanup if it has one.
fn lower_loop<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, tests_first: bool) -> Result<()> {
    let [test, body, step, exit] = [(); 4].map(|()| builder.new_block());
    let on_break = builder.destination(exit);
    let part = |builder: &mut Builder<'m>, region: RegionRef<'m>, next: Label, on_condition| {
        // A statement expression can put `continue` in the test or the step. As in clang it goes
        // to the step from there too, but in the loop of 2023 it means "on to the next region".
        let next = if op.is(Opcode::Loop) { next } else { step };
        let scope = Scope {
            on_break: Some(on_break),
            on_continue: Some(builder.destination(next)),
            on_condition,
            ..Scope::default()
        };
        builder.scoped(scope, |builder| builder.region(region)).map(drop)
    };
    builder.br(if tests_first { test } else { body }, &[]);
    builder.start(test);
    builder.with_cleanups(
        op.region("cleanup"),
        op.keyword("cleanup_kind").unwrap_or("all"),
        |builder| {
            let leave = if builder.leaves_cleanups(on_break) {
                builder.aside(|it| it.jump(on_break))
            } else {
                exit
            };
            part(builder, op.region("cond"), body, Some((body, leave)))?;
            builder.br(leave, &[]);
            builder.start(body);
            part(builder, op.region("body"), step, None)?;
            builder.start(step);
            part(builder, op.region("step"), test, None)
        },
    )?;
    builder.br(test, &[]);
    builder.start(exit);
    Ok(())
}
