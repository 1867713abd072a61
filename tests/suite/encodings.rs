//! The same module, saved or named differently, gives the same result.

use regex_lite::{Captures, Regex};
use serde_json::Value;

use crate::command::{assert_has, circlet};
use crate::limits::COMMANDS;

const CLEAN: &str = r#"!s32i = !cir.int<s, 32>
!Node = !cir.struct<"Node", !s32i, !cir.ptr<!cir.self<"Node">>>
#here = loc("list.c":3:7)
module {
  cir.global external @count = #cir.int<1> : !s32i loc(#here)
  cir.func @head(%node: !cir.ptr<!Node>, %c: !cir.bool) -> !s32i {
    %0 = cir.get_member %node[0] {name = "value"} : !cir.ptr<!Node> -> !cir.ptr<!s32i> loc(#here)
    %1 = cir.load %0 : !cir.ptr<!s32i>, !s32i loc(#here)
    cir.if %c {
      cir.return %1 : !s32i loc(#here)
    } loc(#here)
    cir.br ^done loc(#here)
  ^done:
    cir.return %1 : !s32i loc(#here)
  } loc(#here)
}
"#;

#[test]
fn white_space_and_line_ends_do_not_matter() {
    let variants = [
        CLEAN.replace('\n', "\r\n"),
        format!("\u{FEFF}{CLEAN}"),
        format!("\u{FEFF}{}", CLEAN.replace('\n', " \t\r\n")),
        CLEAN.replace(' ', "\t"),
        CLEAN.replace('\n', " "),
        CLEAN.trim_end().to_owned(),
    ];
    let words = |text: String| text.split_whitespace().collect::<Vec<_>>().join(" ");
    for command in COMMANDS {
        let expected = circlet(command, CLEAN).output();
        for variant in &variants {
            let output = circlet(command, variant).output();
            assert!(!output.contains(['\r', '\u{FEFF}']), "{command} of {variant:?}");
            // White space inside a type is a part of its spelling, which is kept.
            assert_eq!(words(output), words(expected.clone()), "{command} of {variant:?}");
        }
    }
}

#[test]
fn comments_may_hold_any_text() {
    let comment = "// größe, 大小, 🙂, \"%0 loc( }";
    let commented = CLEAN.replace('\n', &format!(" {comment}\r\n"));
    assert_eq!(circlet("lower", &commented).output(), circlet("lower", CLEAN).output());
    assert_eq!(
        circlet("fmt", &commented).output(),
        commented.replace('\r', "").replace(": //", ":  //")
    );
}

/// Each name as CIR writes it, and what that stands for.
const AWKWARD_NAMES: &[(&str, &str)] = &[
    ("größe大小", "größe大小"),
    (r#"a\"b"#, "a\"b"),
    (r"a\\", "a\\"),
    (r"a\0Ab\0Dc", "a\nb\rc"),
    (r"a\1B[2J", "a\x1b[2J"),
    ("ns::T<a, {b}|&c>; // %0", "ns::T<a, {b}|&c>; // %0"),
    ("</b>&#60;]]>", "</b>&#60;]]>"),
    ("x) = !1, @y: z", "x) = !1, @y: z"),
    ("!cir.int", "!cir.int"),
];

/// The module with its record, member, symbols and source file named after `name`.
fn named(name: &str) -> String {
    (CLEAN.replace("\"Node\"", &format!("\"{name}\"")))
        .replace("\"value\"", &format!("\"{name}\""))
        .replace("list.c", &format!("{name}.c"))
        .replace("@head", &format!("@\"{name}\""))
        .replace("@count", &format!("@\"{name}2\""))
}

#[test]
fn awkward_names_stay_text_in_every_output() {
    for (written, meant) in AWKWARD_NAMES {
        let text = named(written);
        assert_eq!(circlet("fmt", &text).output(), text);
        for command in COMMANDS {
            let output = circlet(command, &text).output();
            let plain = circlet(command, named("plain name")).output();
            assert_eq!(output.lines().count(), plain.lines().count(), "{command}:\n{output}");
            assert!(!output.contains(['\r', '\x1b']), "{command}:\n{output:?}");
            if command.starts_with("fmt") || command.starts_with("inline") {
                assert_eq!(circlet("lower", output).output(), circlet("lower", &text).output());
            }
        }
        let json =
            |command| serde_json::from_str::<Value>(&circlet(command, &text).output()).unwrap();
        assert_eq!(json("layout --format json")["records"][0]["name"], *meant);
        assert_eq!(json("accesses --format json")["accesses"][0]["function"], *meant);

        let broken = text.replace("%node[0]", "%node[2]");
        let message = circlet("check --message-format json", &broken).failure(1);
        assert_eq!(serde_json::from_str::<Value>(&message).unwrap()["code"], "member-index");
        let message = circlet("check --message-format short", &broken).failure(1);
        assert_eq!(message.lines().count(), 1, "{message}");
        assert_has(&message, "[member-index]");
    }
}

/// The text of a Graphviz HTML-like label.
fn unescape_label(label: &str) -> String {
    let entity = |code: &Captures| char::from_u32(code[1].parse().unwrap()).unwrap().to_string();
    Regex::new(r"&#(\d+);").unwrap().replace_all(&label.replace(r"\\", r"\"), entity).into()
}

#[test]
fn awkward_names_stay_inside_a_graphs_labels() {
    let tags = Regex::new("<[^<>]*>").unwrap();
    let markup =
        |graph: &str| Vec::from_iter(tags.find_iter(graph).map(|it| it.as_str().to_owned()));
    let plain = circlet("layout --format dot", named("plain name")).output();
    let cell = Regex::new(r#"<b>struct (.*)</b>|<td align="left">([^<]*)</td>"#).unwrap();
    for (written, meant) in AWKWARD_NAMES {
        let graph = circlet("layout --format dot", named(written)).output();
        assert_eq!(markup(&graph), markup(&plain));
        let shown = meant.replace('\n', r"\n").replace('\r', r"\r").replace('\x1b', r"\u{1b}");
        let labels = cell
            .captures_iter(&graph)
            .map(|it| unescape_label(it.get(1).or(it.get(2)).unwrap().as_str()));
        assert_eq!(labels.collect::<Vec<_>>(), [&shown, &shown, "#1"]);
    }
}

#[test]
fn awkward_names_survive_the_way_through_llvm_ir() {
    for (written, meant) in AWKWARD_NAMES {
        let ir = circlet("lower -g --emit llvm-ir", named(written)).output();
        let cir = circlet("import", &ir).output();
        assert!(!cir.contains(['\r', '\x1b']), "{cir:?}");
        let json = |command, input| {
            serde_json::from_str::<Value>(&circlet(command, input).output()).unwrap()
        };
        for input in [&ir, &cir] {
            let record = json("layout --format json", input)["records"][0].take();
            assert_eq!([&record["name"], &record["members"][0]["name"]], [meant; 2]);
        }
        let accesses = json("accesses --format json", &ir)["accesses"].take();
        let load = accesses.as_array().unwrap().iter().find(|it| it["kind"] == "load").unwrap();
        assert_eq!([&load["function"], &load["record"], &load["path"]], [meant; 3]);
        assert_eq!(load["location"]["file"], format!("{meant}.c"));
    }
}
