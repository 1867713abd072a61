//! Scopes, conditionals and loops, and the ops that end their regions.

use super::loop_hint::{self, hinted};
use super::old_loop;
use super::prelude::*;
use crate::ir::{At, RegionRef};

ops! { Control:
    Scope => OpDef {
        name: "cir.scope",
        doc: "A lexical scope, which may give a value.",
        shape: "() -> (results*) {body} {cleanup?}",
        spellings: &["cir.scope {body?} ?[@..incubator cleanup {cleanup}] ?[: !results*] {...}"],
        properties: &[],
        effects: Effects::OfRegions,
        respelling: Respelling { read: Some(read_scope), write: None },
        verify: check_regions_give_results,
    },
    If => OpDef {
        name: "cir.if",
        doc: "Runs one of two regions.",
        shape: "(condition: bool) {then} {else}",
        spellings: &["cir.if %condition {then?} ?[else {else?}] {...}"],
        properties: &[],
        effects: Effects::OfRegions,
        respelling: AS_IT_IS,
        verify: |_, op| require_no_arguments(op, op.regions()),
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
    },
    While => OpDef {
        name: "cir.while",
        doc: "A loop that tests first. Its cleanup runs after each turn and after the last test.",
        shape: "() {cond} {body} {cleanup} loop",
        spellings: &[
            hinted!("@2024.. cir.while {cond} do {body} ?[@latest cleanup $loop_cleanup_kind {cleanup}]"),
        ],
        properties: loop_hint::PROPERTIES,
        effects: Effects::OfRegions,
        respelling: AS_IT_IS,
        verify: check_loop,
    },
    Do => OpDef {
        name: "cir.do",
        doc: "A loop that tests last.",
        shape: "() {body} {cond} loop",
        spellings: &[hinted!("@2024.. cir.do {body} while {cond}")],
        properties: loop_hint::PROPERTIES,
        effects: Effects::OfRegions,
        respelling: AS_IT_IS,
        verify: check_loop,
    },
    For => OpDef {
        name: "cir.for",
        doc: "A loop that tests first and steps after each turn.",
        shape: "() {cond} {body} {step} {cleanup} loop",
        spellings: &[hinted!("@2024.. cir.for : cond {cond} body {body} step {step} \
            ?[@latest cleanup $loop_cleanup_kind {cleanup}]")],
        properties: loop_hint::PROPERTIES,
        effects: Effects::OfRegions,
        respelling: AS_IT_IS,
        verify: check_loop,
    },
    Loop => OpDef {
        name: "cir.loop",
        doc: "The one loop of 2023. Its test runs the body by `cir.yield continue`, and leaves by `cir.yield`.",
        shape: "() {cond} {body} {step} loop retired",
        spellings: &[
            "@2023 cir.loop $loop_kind(cond : {cond}, step : {step}) {body} {...}",
        ],
        properties: &[],
        effects: Effects::OfRegions,
        respelling: Respelling { read: Some(old_loop::read), write: None },
        verify: shape_suffices,
    },
    Condition => OpDef {
        name: "cir.condition",
        doc: "Ends a loop's test: runs the body or leaves.",
        shape: "(condition: bool) terminator",
        spellings: &["@2024.. cir.condition(%condition) {...}"],
        properties: loop_hint::PROPERTIES,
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
    },
    Yield => OpDef {
        name: "cir.yield",
        doc: "Ends a region, giving values to the op that holds it.",
        shape: "(args*) terminator",
        spellings: &["cir.yield ?[@2023 fallthrough=fallthrough|%args* : !args*] {...}"],
        properties: loop_hint::PROPERTIES,
        effects: Effects::Control,
        respelling: Respelling { read: Some(read_yield), write: None },
        verify: check_yield,
    },
    Break => OpDef {
        name: "cir.break",
        doc: "Leaves the nearest loop or switch.",
        shape: "() terminator",
        spellings: &["@2024.. cir.break {...}", "@2023 cir.yield break {...}"],
        properties: &[],
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: |checker, op| {
            require_reachable(checker, op, "a loop or switch", |it| {
                it.has_trait(Traits::LOOP) || is_switch(it)
            })
        },
    },
    Continue => OpDef {
        name: "cir.continue",
        doc: "Starts the next turn of the nearest loop.",
        shape: "() terminator",
        spellings: &["@2024.. cir.continue {...}", "@2023 cir.yield continue {...}"],
        properties: &[],
        effects: Effects::Control,
        respelling: AS_IT_IS,
        verify: |checker, op| require_reachable(checker, op, "a loop", |it| it.has_trait(Traits::LOOP)),
    },
}

/// A switch of 2023 counts while the parser reads its cases, and after a mistake in them.
pub fn is_switch(op: OpRef<'_>) -> bool {
    matches!(op.opcode(), Opcode::Switch | Opcode::ListedSwitch)
}

/// Whether a region is entered only with what its op has prepared, so that nothing may jump into it.
pub fn is_closed(op: OpRef<'_>, region: &str) -> bool {
    matches!(region, "cleanup" | "handlers" | "ctor" | "dtor")
        || matches!(op.opcode(), Opcode::ArrayCtor | Opcode::ArrayDtor | Opcode::RegisterExitDtor)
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

/// The incubator's generic form has a region for the cleanup even if there is none.
fn read_scope(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let old = editor.op(id)?;
    if old.regions().len() == 1 || !old.region_at(1).is_empty() {
        return Ok(());
    }
    let new = replacement(old, Opcode::Scope).results(old.results().map(|it| it.ty));
    let body = old.region("body").id;
    // Both ops hold the body for a moment, and a walk that met the old one second would not end.
    let new = editor.at(At::After(id))?.insert(new)?;
    editor.move_blocks(body, editor.op(new)?.region("body").id)?;
    editor.retire(id, new)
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
    loop_hint::check(checker, op)?;
    let problem = match (op.get(key::LOOP_CLEANUP_KIND), op.region("cleanup").is_empty()) {
        (Some(CleanupKind::Exception), _) => {
            "a loop's cleanup runs after each turn: expected `normal` or `all`, found `eh`"
        }
        (None, false) => "a loop's cleanup region needs a `cleanup_kind`",
        _ => return check_test_region(op),
    };
    Err(checker.bad_property(op, key::LOOP_CLEANUP_KIND, problem))
}

fn check_test_region(op: OpRef<'_>) -> Result<()> {
    let test = op.region("cond");
    let mut endings = test.blocks().filter_map(|block| block.ops().next_back());
    let stray = endings.find(|last| last.is(Opcode::Yield));
    // A yield that the text leaves out has no place to be shown at.
    let culprit = stray.map(|it| if it.data.in_place { it } else { it.previous().unwrap_or(op) });
    match culprit.or(test.is_empty().then_some(op)) {
        Some(culprit) => Err(Diagnostic::new(
            Code::Terminator,
            culprit.span(),
            "a loop's test must end in `cir.condition`",
        )
        .with_help(
            "end it with `cir.condition(%value)`, of a `!cir.bool` that says whether to go on",
        )),
        None => Ok(()),
    }
}

/// Every case falls through unless it breaks, so `fallthrough` adds nothing.
fn read_yield(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    if !op.has(key::FALLTHROUGH) {
        return Ok(());
    }
    match op.parent().filter(|it| it.is_known() && !is_switch(*it) && !it.is(Opcode::Case)) {
        Some(parent) => {
            let message = format!("`fallthrough` must end a case, but it ends `{}`", parent.name());
            Err(Diagnostic::new(Code::Misplaced, op.span(), message))
        }
        None => editor.unset(id, key::FALLTHROUGH),
    }
}

fn check_yield(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    match checker.parent() {
        Some((parent, _)) if parent.is(Opcode::Func) => {
            Err(Diagnostic::new(Code::Misplaced, op.span(), "`cir.yield` cannot end a function")
                .meaning("cir.yield", "cir.return")
                .with_help("use `cir.return`"))
        }
        Some((parent, region)) if parent.is_known() => {
            let results = parent.results().take(if region == "cleanup" { 0 } else { usize::MAX });
            let types = results.map(|it| it.ty);
            if checker.have_types(op.operands(), types.clone()) {
                return Ok(());
            }
            checker.require_types(op.span(), op.operands(), types, "yielded value", parent.span())
        }
        _ => Ok(()),
    }
}
