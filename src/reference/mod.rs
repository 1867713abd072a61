//! The tables' own tests: they make or check the reference pages, and every spelling has a fixture.

mod constants;
mod examples;
mod excerpt;
mod fixtures;
mod ops;

use rustc_hash::FxHashSet;

use self::fixtures::fixtures;
use crate::dialect::key;
use crate::ir::{AnyKey, Bearing, Era, OpRef, Opcode, Spelling};
use crate::text::{read, write};

/// This also shows that no spelling is hidden by one before it that accepts the same text. A
/// spelling that another row has too is that row's to read, and this one's only to write.
#[test]
fn every_spelling_is_read_from_some_fixture() {
    let mut seen = FxHashSet::default();
    for (_, module) in fixtures() {
        let ops = module.bodies.iter().flatten().flat_map(|body| body.ops.iter());
        for (_, op) in ops {
            if let Spelling::Custom(row, index) = op.spelling {
                seen.insert(without_eras(row.def().unwrap().spellings[usize::from(index)]));
            }
        }
    }
    let spellings = Opcode::all().flat_map(|opcode| opcode.def().unwrap().spellings);
    let missing: Vec<_> = spellings.filter(|it| !seen.contains(&without_eras(it))).collect();
    assert!(missing.is_empty(), "no fixture has {missing:#?}");
}

/// A row that only writes a comparison of floats holds its predicate under another key.
fn without_eras(spelling: &str) -> String {
    spelling[spelling.find("cir.").unwrap()..].replace("$spelt_predicate", "$float_predicate")
}

/// The fixtures hold every spelling. So if each of their ops is the same op again in the spelling of
/// every era, all the spellings of an op have one meaning.
#[test]
fn every_spelling_of_an_op_has_one_meaning() {
    let mut faults = std::collections::BTreeSet::new();
    for (name, module) in fixtures() {
        for op in module.items().flat_map(OpRef::walk) {
            let mut keys = op.stored().map(|(_, property)| property.key);
            let spelt = keys.find(|key| key.0.bearing == Bearing::Spelling);
            faults.extend(spelt.map(|key| format!("{}: keeps `{key:?}`", op.name())));
        }
        let forms = Era::ALL.map(|era| {
            (era.name(), write::print(&module, &write::PrintOptions::default().with_era(Some(era))))
        });
        let generic = write::PrintOptions { generic: true, ..Default::default() };
        for (form, text) in forms.into_iter().chain([("generic", write::print(&module, &generic))])
        {
            let again = read::parse(text.to_string().into());
            let line = |at: u32| {
                let (before, after) = again.source().split_at(at as usize);
                let start = before.rfind('\n').map_or(0, |it| it + 1);
                again.source()[start..at as usize + after.find('\n').unwrap_or(0)].trim().to_owned()
            };
            let errors = again.diagnostics.iter().filter(|it| it.is_error());
            let before = faults.len();
            faults.extend(errors.map(|it| {
                format!("{name} as {form}: {}: {}", it.message, line(it.primary.span.start))
            }));
            if faults.len() > before {
                continue;
            }
            for (own, other) in module.items().zip(again.items()).filter(|(a, b)| !a.same_as(*b)) {
                let mut pairs = own.walk().zip(other.walk());
                let (_, op) = pairs.find(|(a, b)| !a.same_as(*b)).unwrap_or((own, other));
                faults.insert(format!("{name} as {form}: differs: {}", line(op.span().start)));
            }
            let is_generic =
                |op: &OpRef<'_>| op.is_known() && op.data.spelling == Spelling::Generic;
            let generic = again
                .items()
                .flat_map(OpRef::walk)
                .filter(is_generic)
                .filter(|_| form != "generic");
            faults
                .extend(generic.map(|op| format!("{}: no template says it in {form}", op.name())));
        }
    }
    assert!(faults.is_empty(), "{}", Vec::from_iter(faults).join("\n"));
}

#[test]
fn the_manual_lists_every_hint() {
    let manual = include_str!("../../spec/lowering.md");
    let is_listed = |key: &AnyKey| manual.contains(&format!("`{}`", key.name()));
    let missing: Vec<_> = key::all().filter(|key| key.is_hint() && !is_listed(key)).collect();
    assert!(missing.is_empty(), "spec/lowering.md lacks {missing:?}");
}
