//! Lowers the hints of loops to LLVM's loop metadata.

use super::prelude::*;
use crate::dialect::rows::loop_hint::{Hint, hints};
use crate::llvm::{LoopHint, Loops};
use crate::lower::LowerOp;

/// Lowers a loop. Its first instruction enters it, and each later branch to there gets its hints.
#[inline]
pub fn of_loop<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, lower: LowerOp) -> Result<()> {
    let first = builder.body.insts.len();
    lower(builder, op)?;
    if let Some(&Op::Br(header)) = builder.body.insts.get(first).map(|it| &it.op)
        && let Some((loops, number)) = register(builder, op)
    {
        loops.headers.insert(header, (first, number));
    }
    Ok(())
}

/// Lowers a branch that may have been made from a loop.
#[inline]
pub fn of_branch<'m>(builder: &mut Builder<'m>, op: OpRef<'m>, lower: LowerOp) -> Result<()> {
    let first = builder.body.insts.len();
    lower(builder, op)?;
    let end = builder.body.insts.len();
    if let Some((loops, number)) = register(builder, op) {
        loops.branches.extend((first..end).map(|inst| (inst as u32, number)));
    }
    Ok(())
}

/// The number of the op's loop, if it has hints. Branches with one `loop_id` are of one loop.
fn register<'b>(builder: &'b mut Builder<'_>, op: OpRef<'_>) -> Option<(&'b mut Loops, usize)> {
    op.get(key::LOOP_HINTS)?;
    let lowered: Vec<_> = hints(op).filter_map(|(name, hint)| lower_hint(name, hint?)).collect();
    lowered.first()?;
    let loops = builder.body.loops.get_or_insert_default();
    let add = || {
        loops.hints.push(lowered);
        loops.hints.len() - 1
    };
    let number = match op.get(key::LOOP_ID).filter(|_| op.regions().len() == 0) {
        Some(id) => *builder.loop_numbers.entry(id.id).or_insert_with(add),
        None => add(),
    };
    Some((loops, number))
}

/// `None` for a hint that says nothing, or needs more of the loop than its branches.
fn lower_hint(name: &str, hint: Hint<'_>) -> Option<LoopHint> {
    let (in_ir, part, entry) = match name {
        "must_progress" => ("mustprogress", "", "mustProgress"),
        "pipeline_disabled" => ("pipeline.disable", "pipeline", "disable"),
        "pipeline_initiation_interval" => {
            ("pipeline.initiationinterval", "pipeline", "initiationinterval")
        }
        "licm_disabled" => ("", "licm", "disable"),
        "vectorize_enable" => ("vectorize.enable", "vectorize", "!disable"),
        "vectorize_scalable" => ("vectorize.scalable.enable", "vectorize", "scalableEnable"),
        "vectorize_predicate" => ("vectorize.predicate.enable", "vectorize", "predicateEnable"),
        "vectorize_width" => ("vectorize.width", "vectorize", "width"),
        "interleave_count" => ("interleave.count", "interleave", "count"),
        "distribute" => ("distribute.enable", "distribute", "!disable"),
        "unroll" => ("unroll", "unroll", ""),
        "unroll_count" => ("unroll.count", "unroll", "count"),
        "unroll_and_jam" => ("unroll_and_jam", "unrollAndJam", ""),
        "unroll_and_jam_count" => ("unroll_and_jam.count", "unrollAndJam", "count"),
        "code_align" => ("align", "", ""),
        _ => return None,
    };
    let mut name =
        if in_ir.is_empty() { "llvm.licm.disable".into() } else { format!("llvm.loop.{in_ir}") };
    let has_no_value = matches!(in_ir, "" | "mustprogress");
    let (value, entry) = match hint {
        Hint::Flag(false) if has_no_value => return None,
        Hint::Flag(is_set) => {
            let stated = is_set != entry.starts_with('!');
            let entry = format!("{} = {stated}", entry.trim_start_matches('!'));
            ((!has_no_value).then(|| format!("i1 {is_set}")), Some(entry))
        }
        Hint::Count(count) => (
            Some(format!("i32 {count}")),
            (!entry.is_empty()).then(|| format!("{entry} = {count} : i32")),
        ),
        Hint::Mode(mode) => {
            name = format!("{name}.{mode}");
            let entry = match mode {
                "full" => (part == "unroll").then(|| "full = true".into()),
                _ => Some(format!("disable = {}", mode == "disable")),
            };
            (None, entry)
        }
    };
    Some(LoopHint { name, value, in_dialect: entry.map(|entry| (part, entry)) })
}
