//! What a loop, or a branch that was made from one, asks of the optimiser.

use super::prelude::*;
use crate::ir::{AnyKey, AttrRef};

/// What such an op may have in its dictionary.
pub const PROPERTIES: &[AnyKey] = &[key::LOOP_ID.any(), key::LOOP_HINTS.any()];

/// A spelling, with the places for hints at its end.
macro_rules! hinted {
    ($start:literal) => {
        concat!($start, " ?[@latest loop_id $loop_id] ?[@latest loop_hints $loop_hints] {...}")
    };
}

pub(super) use hinted;

/// The value of a hint.
#[derive(Clone, Copy)]
pub enum Hint<'m> {
    Flag(bool),
    Count(u32),
    /// `enable`, `disable` or `full`.
    Mode(&'m str),
}

const BARE: &[&str] = &["must_progress", "pipeline_disabled", "licm_disabled", "parallel"];

const FLAGS: &[&str] =
    &["vectorize_enable", "vectorize_scalable", "vectorize_predicate", "distribute"];

const COUNTS: &[&str] = &[
    "vectorize_width",
    "interleave_count",
    "unroll_count",
    "unroll_and_jam_count",
    "pipeline_initiation_interval",
    "code_align",
];

const MODES: &[&str] = &["unroll", "unroll_and_jam"];

/// Each of an op's hints by name. It has no value if it is unknown or has one of the wrong kind.
pub fn hints(op: OpRef<'_>) -> impl Iterator<Item = (&str, Option<Hint<'_>>)> {
    op.get(key::LOOP_HINTS).into_iter().flat_map(AttrRef::params).map(|(key, value)| {
        let name = key.unwrap_or(value).keyword().unwrap_or("?");
        let number = value.unsigned().and_then(|it| i32::try_from(it).ok());
        let hint = match key {
            _ if BARE.contains(&name) || FLAGS.contains(&name) => match (key, number) {
                (None, _) | (_, Some(1)) => Some(Hint::Flag(true)),
                (_, number) => (number == Some(0)).then_some(Hint::Flag(false)),
            },
            Some(_) if COUNTS.contains(&name) => number.map(|it| Hint::Count(it as u32)),
            Some(_) if MODES.contains(&name) => value
                .keyword()
                .filter(|it| ["enable", "disable", "full"].contains(it))
                .map(Hint::Mode),
            _ => None,
        };
        (name, hint)
    })
}

pub fn check(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    if !op.has(key::LOOP_HINTS) {
        return Ok(());
    }
    let mut seen = rustc_hash::FxHashSet::default();
    if let Some((name, _)) = hints(op).find(|(name, _)| !seen.insert(*name)) {
        return Err(checker.bad_property(op, key::LOOP_HINTS, format!("`{name}` is given twice")));
    }
    let mistake = hints(op).filter(|(_, hint)| hint.is_none()).find_map(|(name, _)| {
        let kinds = [
            (BARE, "no value"),
            (FLAGS, "`true` or `false`"),
            (COUNTS, "a number below 2^31"),
            (MODES, "`enable`, `disable` or `full`"),
        ];
        let (_, expected) = kinds.into_iter().find(|(names, _)| names.contains(&name))?;
        Some(format!("the hint `{name}` takes {expected}"))
    });
    mistake.map_or(Ok(()), |message| Err(checker.bad_property(op, key::LOOP_HINTS, message)))
}
