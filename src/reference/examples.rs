//! Finds an example of each op in the fixtures, and how each era that is written spells it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::excerpt::{Excerpt, Listing};
use super::fixtures::fixtures;
use crate::dialect::Arity;
use crate::ir::{Era, Module, OpRef, Opcode, Spelling};
use crate::{PassManager, PrintOptions, ToEra};

/// One op of a fixture.
pub struct Example {
    /// The comment of one that `tests/fixtures/reference.cir` marks as an example.
    pub caption: Option<String>,
    pub as_written: Excerpt,
    /// For the eras that have the op, newest first.
    pub by_era: Vec<(Era, Excerpt)>,
    /// It has an empty region or the same operand twice, so it shows less than another.
    is_odd: bool,
}

/// Those that are marked, or else the shortest of the ordinary ones that most eras can say.
pub fn examples() -> FxHashMap<Opcode, Vec<Example>> {
    let marked = include_str!("../../tests/fixtures/reference.cir").to_owned();
    let mut all: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for text in fixtures().map(|it| it.1.source().to_owned()).chain([marked]) {
        for (opcode, example) in examples_in(&text) {
            all.entry(opcode).or_default().push(example);
        }
    }
    for found in all.values_mut() {
        if found.iter().any(|it| it.caption.is_some()) {
            found.retain(|it| it.caption.is_some());
            continue;
        }
        found.sort_by_cached_key(|it| {
            let shown = it.by_era.first().map_or(&it.as_written, |it| &it.1).to_string();
            // A byte has the shortest name, but `int` is more typical.
            let length = shown.len() + 2 * shown.matches("8i").count();
            (Reverse(it.by_era.len()), it.is_odd, length, shown)
        });
        found.truncate(1);
    }
    all
}

fn examples_in(text: &str) -> impl Iterator<Item = (Opcode, Example)> + use<> {
    let check = || crate::check(text, &Default::default()).unwrap();
    let original = check();
    let listing = Listing::new(text);
    let mut found = BTreeMap::new();
    for item in original.module().items() {
        // The arena also holds the ops of older structures, which are in no block.
        for op in item.body.ops.iter().map(|(id, _)| item.at(id)).chain([item]) {
            if !matches!(op.data.spelling, Spelling::Custom(..)) {
                continue;
            }
            let start = op.span().start;
            let caption = listing.comment_above(start).and_then(|it| it.strip_prefix("EXAMPLE"));
            let names = if caption.is_some() { Vec::new() } else { part_names(op) };
            let example = Example {
                caption: caption.map(|it| it.trim().to_owned()),
                as_written: listing.excerpt(start, &names),
                by_era: Vec::new(),
                is_odd: is_odd(op),
            };
            found.insert(start, (op.opcode(), example));
        }
    }
    for era in ToEra::ERAS.into_iter().rev() {
        let pass = ToEra::new(era).with_lenient(true);
        let moved = PassManager::new().add(pass).run(check()).unwrap();
        let printed = crate::print(moved.module(), &PrintOptions::default()).to_string();
        let (listing, reread) =
            (Listing::new(&printed), crate::text::read::parse((*printed).into()));
        for (op, again) in walk(moved.module()).zip(walk(&reread)) {
            assert_eq!(op.opcode(), again.opcode(), "{printed}");
            let is_warned_of =
                moved.warnings().iter().any(|it| op.span().contains(it.primary.span));
            if let Some((opcode, example)) = found.get_mut(&op.span().start)
                && *opcode == op.opcode()
                && example.by_era.last().is_none_or(|it| it.0 != era)
                && again.template().is_some_and(|it| it.eras.has(era))
                && !is_warned_of
            {
                let names = if example.caption.is_some() { Vec::new() } else { part_names(again) };
                example.by_era.push((era, listing.excerpt(again.span().start, &names)));
            }
        }
    }
    found.into_values()
}

fn walk(module: &Module) -> impl Iterator<Item = OpRef<'_>> {
    module.items().flat_map(OpRef::walk)
}

fn is_odd(op: OpRef<'_>) -> bool {
    let operands: FxHashSet<_> = op.operands().map(|it| it.id).collect();
    let mut blocks = op.regions().filter_map(|region| region.entry());
    operands.len() < op.operands().len() || blocks.any(|block| block.ops().count() < 2)
}

/// The name that the op's shape has for each of its values, if each is one part. The values of an
/// op with regions keep their names, which the ops inside may use.
fn part_names(op: OpRef<'_>) -> Vec<(String, String)> {
    let mut names = Vec::new();
    if op.regions().any(|it| !it.is_empty()) || is_odd(op) {
        return names;
    }
    let (operands, results) = (op.operands().collect(), op.results().collect());
    let sides: [(Vec<_>, _); 2] =
        [(operands, &op.shape().operands), (results, &op.shape().results)];
    for (values, parts) in sides {
        let has_all = values.len() == parts.len();
        let parts = parts
            .iter()
            .take_while(|it| it.arity == Arity::One || has_all && it.arity == Arity::Optional);
        names.extend(
            values
                .iter()
                .zip(parts)
                .map(|(value, part)| (value.name().to_owned(), format!("%{}", part.name))),
        );
    }
    names
}
