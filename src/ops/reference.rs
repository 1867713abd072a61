//! The table's own tests: it generates the op reference, and every spelling has a fixture.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use rustc_hash::FxHashSet;

use super::{FAMILIES, row};
use crate::ir::{OpRef, Spelling};

const INTRODUCTION: &str = "\
# Op reference

Generated from the op table; `UPDATE_REFERENCE=1 cargo test --lib reference` rewrites it.

Every op here is verified and lowered. Any other is kept by `fmt`, gets a warning from `check` and
is refused by `lower`. Each entry gives the op's shape and then its spellings, newest first, in the
notation of [adding-an-op.md](adding-an-op.md). Every op can also be written in MLIR's generic form.
";

fn reference() -> String {
    let mut text = INTRODUCTION.to_owned();
    for (title, defs) in FAMILIES {
        writeln!(text, "\n## {title}").unwrap();
        for def in *defs {
            writeln!(
                text,
                "\n### {}\n\n{}\n\nShape: `{}`\n\n```text",
                def.name, def.doc, def.shape
            )
            .unwrap();
            for spelling in def.spellings {
                let mut column = 0;
                for word in spelling.split_whitespace() {
                    let gap = if column == 0 {
                        ""
                    } else if column + word.len() > 98 {
                        "\n    "
                    } else {
                        " "
                    };
                    column = word.len() + if gap.starts_with('\n') { 4 } else { column + 1 };
                    text.extend([gap, word]);
                }
                text.push('\n');
            }
            text.push_str("```\n");
        }
    }
    text
}

#[test]
fn reference_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("spec/ops.md");
    if std::env::var_os("UPDATE_REFERENCE").is_some() {
        fs::write(&path, reference()).unwrap();
    }
    let stored = fs::read_to_string(path).unwrap().replace('\r', "");
    assert!(stored == reference(), "run `UPDATE_REFERENCE=1 cargo test --lib reference`");
}

/// This also shows that no spelling is hidden by one before it that accepts the same text.
#[test]
fn every_spelling_is_read_from_some_fixture() {
    let mut seen = FxHashSet::default();
    for entry in
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/valid")).unwrap()
    {
        let text = fs::read_to_string(entry.unwrap().path()).unwrap();
        for op in crate::parse::parse(&text).items().flat_map(OpRef::walk) {
            if let Spelling::Custom(index) = op.data.spelling {
                seen.insert((op.data.shape.row, usize::from(index)));
            }
        }
    }
    let rows = (0..FAMILIES.iter().map(|(_, defs)| defs.len()).sum()).map(row);
    let spellings = rows.flat_map(|row| {
        (0..).zip(row.def.spellings).map(|(index, text)| ((row.shape.row, index), text))
    });
    let missing: Vec<_> =
        spellings.filter(|(key, _)| !seen.contains(key)).map(|(_, text)| text).collect();
    assert!(missing.is_empty(), "no fixture has {missing:#?}");
}

#[test]
fn the_manual_lists_every_hint() {
    let manual = include_str!("../../spec/lowering.md");
    let missing: Vec<_> =
        super::hints::HINTS.iter().filter(|it| !manual.contains(&format!("`{}`", it.1))).collect();
    assert!(missing.is_empty(), "spec/lowering.md lacks {missing:?}");
}
