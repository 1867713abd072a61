//! Runs the example of every code in the manual, and checks what rendering does with awkward text.

mod mistakes;
mod recovery;

use std::path::Path;
use std::process::Command;

use circlet::{
    Code, Diagnostics, Inline, LowerOptions, MessageFormat, PassManager, Renderer, Source,
    TargetOptions,
};
use regex_lite::{Captures, Regex};
use textwrap::core::display_width;

use crate::command::{BINARY, Run, assert_has};

const MANUAL: &str = include_str!("../../spec/diagnostics.md");

fn example(code: Code) -> String {
    let heading = format!("### `{}`\n", code.name());
    let (_, section) = MANUAL.split_once(&heading).unwrap_or_else(|| panic!("no {heading}"));
    let (_language, text) = section.split("```").nth(1).unwrap().split_once('\n').unwrap();
    Regex::new("«(.*?)»").unwrap().replace_all(text, |it: &Captures| it[1].repeat(3000)).into()
}

fn diagnose(text: &str, code: Code) -> Diagnostics {
    if code == Code::NoDebugInfo {
        return circlet::import(text, &TargetOptions::default()).err().unwrap();
    }
    if code == Code::Conflict {
        return circlet::import(text, &TargetOptions::default())
            .unwrap()
            .records()
            .warnings()
            .clone();
    }
    match circlet::check(text, &TargetOptions::default()) {
        Err(errors) => errors,
        Ok(verified) if matches!(code, Code::Unchecked | Code::MemberName) => {
            verified.warnings().clone()
        }
        Ok(verified) if code == Code::Missed => {
            PassManager::new().add(Inline::default()).run(verified).unwrap().warnings().clone()
        }
        Ok(verified) if code == Code::Expectation => {
            circlet::match_expectations(text, verified.warnings())
        }
        Ok(verified) => circlet::lower(&verified, &LowerOptions::default()).expect_err(code.name()),
    }
}

fn render(text: &str, code: Code, renderer: Renderer) -> String {
    let found = diagnose(text, code);
    assert_eq!(found.iter().map(|it| it.code).collect::<Vec<_>>(), [code], "{found}");
    renderer.render(&Source::new("example.cir", text), &found[0])
}

fn at_width(width: usize) -> Renderer {
    Renderer::default().with_width(Some(width))
}

#[test]
fn each_code_has_an_example_that_gives_just_that_code() {
    // No text gives the code of a library user's mistake.
    for &code in Code::ALL.iter().filter(|code| **code != Code::InvalidEdit) {
        let text = example(code);
        for width in [60, 80, 120] {
            let plain = render(&text, code, at_width(width));
            assert!(plain.lines().all(|line| display_width(line) <= width), "{width}:\n{plain}");
            let coloured = render(&text, code, at_width(width).with_color(true));
            assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), plain);
        }
        let [narrow, wide] = [80, 120].map(|width| render(&text, code, at_width(width)));
        let shown = if narrow == wide { narrow } else { narrow + &wide };
        insta::assert_snapshot!(code.name(), shown);
    }
}

#[test]
fn the_manual_shows_real_output() {
    let text = example(Code::MemberIndex);
    assert_has(MANUAL, render(&text, Code::MemberIndex, at_width(120)).trim_end());
    let short = Renderer::default().with_format(MessageFormat::Short);
    assert_has(MANUAL, &render(&text, Code::MemberIndex, short));
}

#[test]
fn a_long_line_is_cut_to_a_window_around_each_label() {
    let members = "!cir.bool, ".repeat(50_000);
    let text = format!(
        "!a = !cir.struct<\"é\", {members}!cir.bool> !a = !cir.struct<\"B\", {members}!cir.bool>"
    );
    let shown = render(&text, Code::Redefinition, at_width(80));
    let column = text.chars().count() / 2 + 2;
    assert_has(&shown, &format!("example.cir:1:{column}]"));
    assert_eq!(shown.matches("!a = ").count(), 2, "{shown}");
    assert!(
        shown.lines().count() < 12 && shown.lines().all(|line| display_width(line) <= 80),
        "{shown}"
    );
}

#[test]
fn labels_line_up_after_tabs_and_wide_characters() {
    let text = "\u{FEFF}!a =\t!cir.struct<\"漢字\",\t!gone>\r\n";
    let shown = render(text, Code::UndefinedAlias, at_width(80));
    let column_of = |part: &str| {
        let line = shown.lines().skip(2).find(|line| line.contains(part)).unwrap();
        display_width(&line[..line.find(part).unwrap()])
    };
    assert_eq!(column_of("!gone"), column_of("━━"), "{shown}");
    assert_has(&shown, "example.cir:1:24]");
}

#[test]
fn control_characters_do_not_reach_the_terminal() {
    let text =
        "!a = !cir.struct<\"A\", !cir.self<\"\x1b[2J\u{9b}\u{202e}\x07\">> // \x1b]0;title\x07";
    for format in [MessageFormat::Human, MessageFormat::Short] {
        let shown = render(text, Code::UndefinedRecord, Renderer::default().with_format(format));
        assert!(!shown.contains(['\x1b', '\u{9b}', '\u{202e}', '\x07']), "{shown:?}");
        assert_has(&shown, "␛[2J");
    }
}

#[test]
fn invalid_fixtures_give_the_diagnostics_that_they_expect() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/invalid");
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let args = ["check", "--split-input-file", "--verify-diagnostics"];
    let run = Run::of(Command::new(BINARY).args(args).args(files));
    assert_eq!(run.status, Some(0), "{}", run.stderr);
}

#[test]
fn denied_warnings_fail_each_command_and_leave_no_result() {
    let folder = tempfile::tempdir().unwrap();
    let [input, other] = ["a.cir", "b.cir"].map(|name| folder.path().join(name));
    std::fs::write(&input, example(Code::MemberName)).unwrap();
    std::fs::write(&other, "").unwrap();
    let all = [
        "check",
        "fmt",
        "opt",
        "lower",
        "inline",
        "layout",
        "accesses",
        "extract --symbol f",
        "layout b.cir",
    ];
    for command in all {
        let run = |flags: &[&str]| {
            Run::of(
                Command::new(BINARY)
                    .current_dir(&folder)
                    .args(command.split(' '))
                    .arg(&input)
                    .args(flags),
            )
        };
        assert_eq!(run(&[]).status, Some(0), "{command}");
        let denied = run(&["--deny-warnings"]);
        assert_eq!((denied.status, &*denied.stdout), (Some(1), ""), "{command}");
        assert_has(&denied.stderr, "member-name");
    }
}

#[test]
fn a_note_gives_the_whole_call_stack_of_the_op() {
    let text = "#outer = loc(callsite(\"b.c\":2:2 at \"c.c\":3:3))\n\
                cir.func @f() { cir.break loc(callsite(\"a.c\":1:1 at #outer)) }";
    let notes = &diagnose(text, Code::Misplaced)[0].notes;
    assert_eq!(notes, &["the op comes from a.c:1:1\ninlined at b.c:2:2\ninlined at c.c:3:3"]);
}
