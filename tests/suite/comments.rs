//! No way of printing a module loses, repeats or, on a second run, moves a comment.

use circlet::PrintOptions;
use fastrand::Rng;

use crate::support::fixtures::{self, Fixture};
use crate::support::{numbers_after, size_from_env};

/// What the valid fixtures lack: unknown things, nested locations and file metadata.
const ODD_PLACES: &str = include_str!("../fixtures/commented.cir");

/// Whether to print with `self_refs`, and in generic form.
type Form = (bool, bool);

const PLAIN: Form = (false, false);
const SELF_REFS: Form = (true, false);
const GENERIC: Form = (false, true);
const BOTH: Form = (true, true);

/// `None` inlines.
fn print(text: &str, form: Option<Form>) -> String {
    let verified = circlet::check(text, &Default::default());
    let verified = verified.unwrap_or_else(|errors| panic!("{errors}\n{text}"));
    match form {
        Some((self_refs, generic)) => {
            let options = PrintOptions::default().with_self_refs(self_refs).with_generic(generic);
            circlet::print(verified.module(), &options).to_string()
        }
        None => circlet::inline(&verified).unwrap().to_string(),
    }
}

/// The offsets that lie between two tokens.
fn gaps(text: &str) -> Vec<usize> {
    let token = r#"//.*|"(\\.|[^"\\])*"|\{-#|#-\}|->|::|[!#]?[\w.]+<|[^\s"<>()\[\]{},:]+|\S"#;
    let token = regex_lite::Regex::new(token).unwrap();
    let tokens: Vec<_> = token.find_iter(text).collect();
    let is_joined = |at: usize| text[..at].ends_with('@');
    tokens.iter().map(|it| it.start()).filter(|at| !is_joined(*at)).chain([text.len()]).collect()
}

/// `text` with a numbered comment in each of `gaps`.
fn commented(text: &str, gaps: &[usize], rng: &mut Rng) -> String {
    let (mut out, mut done) = (String::new(), 0);
    for (number, &gap) in gaps.iter().enumerate() {
        let before = rng.choice([" ", " ", "\n", "\n\n"]).unwrap();
        let words = rng.choice(["", " \"open", " } > )", " %x loc(y)", " // é"]).unwrap();
        out += &format!("{}{before}// note{number}{words}\n", &text[done..gap]);
        done = gap;
    }
    out + &text[done..]
}

fn assert_keeps_comments(name: &str, text: &str, count: usize) {
    for form in [Some(PLAIN), Some(SELF_REFS), Some(GENERIC), Some(BOTH), None] {
        let printed = print(text, form);
        let mut found: Vec<_> = numbers_after(&printed, "// note").collect();
        // Only an alias that is defined anew takes its comments to another place.
        if form.is_none_or(|it| it != PLAIN) {
            found.sort();
        }
        assert!(found.into_iter().eq(0..count as u64), "{name}, {form:?}:\n{text}\n{printed}");
        let again = print(&printed, form.or(Some(PLAIN)));
        let diff = similar::TextDiff::from_lines(&printed, &again);
        assert!(again == printed, "{name}, {form:?}:\n{}", diff.unified_diff());
    }
}

#[test]
fn a_comment_survives_between_any_two_tokens() {
    let odd = Fixture { name: "commented".into(), text: ODD_PLACES.into() };
    for Fixture { name, text } in fixtures::valid().into_iter().chain([odd]) {
        let all = gaps(&text);
        for seed in 0..size_from_env("CIRCLET_COMMENT_SEEDS", 3) {
            let mut rng = Rng::with_seed(seed);
            let one_in = [1, 4, 30][seed as usize % 3];
            let some: Vec<_> = all.iter().copied().filter(|_| rng.u32(..one_in) == 0).collect();
            let text = commented(&text, &some, &mut rng);
            assert_keeps_comments(&format!("{name}, seed {seed}"), &text, some.len());
        }
    }
}

#[test]
fn a_lone_comment_survives_in_each_odd_place() {
    let mut rng = Rng::with_seed(0);
    for gap in gaps(ODD_PLACES).into_iter().step_by(size_from_env("CIRCLET_COMMENT_STEP", 7)) {
        assert_keeps_comments("commented", &commented(ODD_PLACES, &[gap], &mut rng), 1);
    }
}

#[test]
fn comments_move_with_an_alias_that_is_defined_anew() {
    let text = r#"// The file.
#first = 1 // stays
// A node.
!Node = !cir.struct<"Node",
  i32, // the value
  !cir.ptr<!cir.self<"Node">> // the next
>
// A leaf.
!Leaf = !cir.record<struct "Leaf" {
  i32 // its weight
}> // no children
"#;
    let expected = r#"// The file.
// A node.
!Node = !cir.struct<"Node",
  i32, // the value
  !cir.ptr<!cir.self<"Node">> // the next
>
// A leaf.
// its weight
!Leaf = !cir.struct<"Leaf", i32> // no children
#first = 1 // stays
"#;
    assert_eq!(print(text, Some(SELF_REFS)), expected);
}

#[test]
fn every_form_keeps_each_name_location_and_attribute() {
    let kept = r#"[%^#@][\w.]+|![A-Z]\w+|"[^"]*\.[ch]":\d+:\d+|other\.\w+|llvm\.\w+|blob: "\w+""#;
    let kept = regex_lite::Regex::new(kept).unwrap();
    for form in [Some(PLAIN), Some(SELF_REFS), Some(GENERIC), Some(BOTH)] {
        let printed = print(ODD_PLACES, form);
        // The generic form writes the name of a symbol as a string.
        for word in kept.find_iter(ODD_PLACES).map(|it| it.as_str().trim_start_matches('@')) {
            assert!(printed.contains(word), "{form:?} lacks {word}:\n{printed}");
        }
    }
}

#[test]
fn only_the_generic_form_gives_an_empty_module_a_label() {
    let text = "\"builtin.module\"() ({\n}) : () -> ()\n";
    assert_eq!(print(text, Some(PLAIN)), text);
    let labelled = print(text, Some(GENERIC));
    assert_eq!(labelled, text.replace("{\n", "{\n^bb0:\n"));
    assert_eq!(print(&labelled, Some(PLAIN)), labelled);
}

#[test]
fn a_lone_carriage_return_ends_a_comment_in_the_output_too() {
    let text = "#a = 1\n// own line\n{-#\n  // inside\n  dialect_resources: {}\n#-}\n";
    assert_eq!(print(&text.replace('\n', "\r"), Some(PLAIN)), text);
}
