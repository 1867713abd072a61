//! Cutting text, and following precedents, only save time.

use std::fs;
use std::path::Path;

use super::{Hindsight, ParseOptions, read};
use crate::ir::Module;
use crate::support::diag::{Diagnostic, Span};
use crate::text::syntax::tokens_in;
use crate::text::write::{PrintOptions, print};

const INSERTS: &[&str] = &[
    "%0",
    "%a",
    " loc(#loc1)",
    " loc(unknown)",
    "<",
    ">",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    ",",
    ":",
    "=",
    "\n",
    "// c\n",
    "\"",
    "#my.a<%0>",
    "!my.t<a loc(unknown)>",
    "#cir.new<%0>",
    " {my.a = #my.a<%0>} ",
];

/// Each as it is, and in generic form.
fn fixtures() -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/valid");
    let files = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let texts = files.filter_map(|file| fs::read_to_string(file.path()).ok());
    let parts = |text: String| text.split("// -----").map(str::to_owned).collect::<Vec<_>>();
    let generic = |text: &String| {
        let module = Module::parse_with(text, &ParseOptions::default());
        print(&module, &PrintOptions::default().with_generic(true)).to_string()
    };
    texts.flat_map(parts).flat_map(|text| [generic(&text), text]).collect()
}

/// With a token put in, or one taken out.
fn mutated(text: &str, random: &mut fastrand::Rng) -> String {
    let tokens: Vec<_> = tokens_in(text, Span::new(0, text.len())).collect();
    let (mut text, Some((_, token))) = (text.to_owned(), random.choice(tokens)) else {
        return text.to_owned();
    };
    match random.usize(..4) {
        0 => text.replace_range(token.range(), ""),
        1 => text.insert_str(token.start as usize, INSERTS[random.usize(..INSERTS.len())]),
        _ => text.insert_str(token.end as usize, INSERTS[random.usize(..INSERTS.len())]),
    }
    text
}

/// As written and as meant, if it has no error.
fn accepted(module: &Module) -> Option<[String; 2]> {
    let printed =
        |generic| print(module, &PrintOptions::default().with_generic(generic)).to_string();
    (!module.diagnostics.iter().any(Diagnostic::is_error)).then(|| [false, true].map(printed))
}

#[test]
fn the_cutter_never_changes_what_is_accepted() {
    let (mut random, mut outcomes) = (fastrand::Rng::with_seed(3), [0; 2]);
    let rounds = std::env::var("CIRCLET_MUTATIONS").map_or(3, |it| it.parse().unwrap());
    for original in fixtures() {
        for round in 0..rounds {
            let text = if round == 0 { original.clone() } else { mutated(&original, &mut random) };
            let [cut, whole] = [false, true].map(|is_uncut| {
                let hindsight = Hindsight { is_uncut, ..Hindsight::default() };
                accepted(&read(&(&text).into(), &ParseOptions::default(), hindsight))
            });
            assert_eq!(cut, whole, "{text}");
            outcomes[usize::from(cut.is_some())] += 1;
        }
    }
    assert!(outcomes.iter().all(|count| *count > 50), "{outcomes:?}");
}

/// The second copy of a function has a precedent for each op, and the first has none for most.
#[test]
fn an_op_with_a_precedent_is_as_its_precedent() {
    let (mut random, mut compared) = (fastrand::Rng::with_seed(4), 0);
    for original in fixtures() {
        for text in [original.clone(), mutated(&original, &mut random)] {
            let twice = Module::parse_with(format!("{text}\n{text}"), &ParseOptions::default());
            let once = Module::parse_with(&text, &ParseOptions::default());
            let (first, second) = (once.items(), twice.items().skip(once.items().count()));
            if twice.items().count() != 2 * once.items().count() || accepted(&once).is_none() {
                continue;
            }
            for (first, second) in first.zip(second) {
                let shift = text.len() as u32 + 1;
                for (a, b) in first.walk().zip(second.walk()).filter(|it| it.0.data.in_place) {
                    assert_eq!(a.data.span.shifted(shift), b.data.span, "{a}");
                    assert_eq!((a.opcode(), a.data.spelling), (b.opcode(), b.data.spelling), "{a}");
                    assert!(a.properties().eq(b.properties()) || !a.is_known(), "{a}");
                    let offsets = a.fields().iter().map(|it| it.at + shift);
                    assert!(offsets.eq(b.fields().iter().map(|it| it.at)), "{a}");
                    compared += 1;
                }
                assert_eq!(first.to_string(), second.to_string());
            }
        }
    }
    assert!(compared > 1_000, "{compared}");
}
