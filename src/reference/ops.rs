//! Generates spec/ops.md, which has an example of each op, and spec/spellings.md, which has the
//! templates.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::examples::{Example, examples};
use crate::ToEra;
use crate::dialect::{Family, Traits, forms, key};
use crate::ir::{Bearing, Era, Opcode};

const GENERATED: &str = "`UPDATE_REFERENCE=1 cargo test --lib reference` rewrites this page.";

const OPS: &str = "\
# Op reference

Every op here is verified and lowered. Any other is kept by `fmt`, gets a warning from `check` and
is refused by `lower`. The [tutorial](tutorial.md#from-c-to-cir) says which op does what in C, and
[constants.md](constants.md) lists the types, constants, cast kinds and words that ops take.

| Part of an entry | What it says |
|---|---|
| Example | A real use from the test fixtures, in the newest [era](eras.md) that has the op. `!s32i` stands for `!cir.int<s, 32>`, `!u8i` for `!cir.int<u, 8>`, and so on. A comment such as `// In llvm-22:` starts another era's spelling. circlet reads them all, in any mix |
| Options | Flags and clauses that may be added. A word in capitals stands for a number, a word or an attribute. [spellings.md](spellings.md) has the place of each, the rarer parts, and every spelling since 2023 |
| Not in | The eras that lack the op. `fmt --era` rewrites or refuses it |
| Shape | `(operands) -> (results) {regions} ^blocks`, with the types that each may have. `?` marks an optional part and `*` any number. `=x` is the type of `x`, `*x` what `x` points to, and `ints` an integer or a vector of them. [adding-an-op.md](adding-an-op.md#the-shape) has the rest |
| Library | Its opcode, effects and keys in the [library](library.md) |

Every op can also be written in MLIR's [generic form](mlir.md#the-generic-form).
";

const SPELLINGS: &str = "\
# Spellings

The templates by which circlet reads and writes each op, newest first, in the notation of
[adding-an-op.md](adding-an-op.md#spellings). [ops.md](ops.md) describes the ops, with examples.
";

fn members(family: Family) -> impl Iterator<Item = Opcode> {
    Opcode::all().filter(move |it| it.family() == Some(family))
}

fn ops_page() -> String {
    let mut text = format!("{OPS}{GENERATED}\n\n| Family | Ops |\n|---|---|\n");
    for family in Family::ALL {
        let names: IndexSet<_> = members(*family).map(|it| it.def().unwrap().name).collect();
        let link = |name: &str| format!("[{}](#{})", &name["cir.".len()..], name.replace('.', ""));
        let links: Vec<_> = names.into_iter().map(link).collect();
        writeln!(text, "| {} | {} |", family.title(), links.join(", ")).unwrap();
    }
    let examples = examples();
    for family in Family::ALL {
        writeln!(text, "\n## {}", family.title()).unwrap();
        for opcode in members(*family) {
            let own = examples.get(&opcode).unwrap_or_else(|| panic!("no fixture has {opcode:?}"));
            text += &entry(opcode, own);
        }
    }
    text
}

fn entry(opcode: Opcode, examples: &[Example]) -> String {
    let (def, row) = (opcode.def().unwrap(), opcode.row().unwrap());
    let examples: Vec<_> = examples.iter().map(|it| with_each_era(opcode, it)).collect();
    let mut text =
        format!("\n### {}\n\n{}\n\n```mlir\n{}```\n\n", def.name, def.doc, examples.join("\n"));
    let mut list = |title: &str, items: Vec<String>| {
        if !items.is_empty() {
            writeln!(text, "- {title}: `{}`", items.join("`, `")).unwrap();
        }
    };
    let has = |era: &Era| opcode.is_in(*era);
    let is_current = !opcode.traits().contains(Traits::RETIRED);
    if let Some(era) = ToEra::ERAS.into_iter().rfind(has).filter(|_| is_current) {
        let optional = forms(def.name, era).into_iter().flat_map(|form| form.optional);
        list(
            "Options",
            optional.filter(|it| is_clause(it)).collect::<IndexSet<_>>().into_iter().collect(),
        );
    }
    list(
        "Not in",
        ToEra::ERAS.into_iter().filter(|it| !has(it)).map(|it| it.name().into()).collect(),
    );
    list("Shape", vec![def.shape.into()]);
    if is_current {
        let names = [format!("Opcode::{opcode:?}"), format!("Effects::{:?}", def.effects)];
        let keys = row
            .keys
            .iter()
            .filter(|it| it.0.bearing != Bearing::Spelling && **it != key::AST.any());
        list(
            "Library",
            names.into_iter().chain(keys.map(|it| format!("key::{}", it.0.id))).collect(),
        );
    }
    text
}

/// `word`, `a|b` or `word(...)`. The other parts cannot be understood out of their place.
fn is_clause(part: &str) -> bool {
    let rest = part.trim_start_matches(|it: char| it.is_ascii_lowercase() || "_|".contains(it));
    part.starts_with(|it: char| it.is_ascii_lowercase())
        && (rest.is_empty() || rest.starts_with('(') && rest.ends_with(')'))
}

fn with_each_era(opcode: Opcode, example: &Example) -> String {
    let caption = example.caption.iter().filter(|it| !it.is_empty());
    let mut text: String = caption.map(|it| format!("// {it}\n")).collect();
    let newest = example.by_era.first().map_or(&example.as_written, |it| &it.1);
    text += &newest.to_string();
    let mut eras: IndexMap<_, Vec<_>> = IndexMap::new();
    for (era, excerpt) in &example.by_era {
        eras.entry(excerpt.outline()).or_default().push(era.name());
    }
    for (outline, names) in eras.into_iter().skip(1) {
        writeln!(text, "// In {}:\n{outline}", names.join(", ")).unwrap();
    }
    let is_left = |era: &Era| opcode.is_in(*era) && example.by_era.iter().all(|it| it.0 != *era);
    let left: Vec<_> = ToEra::ERAS.into_iter().rev().filter(is_left).map(Era::name).collect();
    if !left.is_empty() {
        writeln!(text, "// For {}, see spellings.md.", left.join(", ")).unwrap();
    }
    text
}

fn spellings_page() -> String {
    let mut text = format!("{SPELLINGS}{GENERATED}\n");
    for family in Family::ALL {
        let of_op = |it: Opcode| it.def().unwrap().spellings.iter().map(|it| wrapped(it)).collect();
        let ops: Vec<String> = members(*family).map(of_op).collect();
        writeln!(text, "\n## {}\n\n```text\n{}```", family.title(), ops.join("\n")).unwrap();
    }
    text
}

fn wrapped(spelling: &str) -> String {
    let (mut text, mut column) = (String::new(), 0);
    for word in spelling.split_whitespace() {
        let gap = match column {
            0 => "",
            _ if column + word.len() > 98 => "\n    ",
            _ => " ",
        };
        column = word.len() + if gap.starts_with('\n') { 4 } else { column + 1 };
        text.extend([gap, word]);
    }
    text + "\n"
}

#[test]
fn reference_is_current() {
    for (name, page) in [("ops.md", ops_page()), ("spellings.md", spellings_page())] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("spec").join(name);
        if std::env::var_os("UPDATE_REFERENCE").is_some() {
            fs::write(&path, &page).unwrap();
        }
        let stored = fs::read_to_string(path).unwrap().replace('\r', "");
        assert!(stored == page, "run `UPDATE_REFERENCE=1 cargo test --lib reference`");
    }
}
