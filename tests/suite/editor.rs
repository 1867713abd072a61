//! What `circlet::ide` answers. A `$` in a text marks the cursor.

use circlet::Span;
use circlet::ide::{Document, SymbolKind};
use rayon::prelude::*;

use crate::command::assert_has;
use crate::support::{fixtures, size_from_env};

const TEXT: &str = r#"!s32i = !cir.int<s, 32>
!Node = !cir.struct<"Node", !cir.double, !s32i, !cir.ptr<!cir.self<"Node">>>
#there = loc("list.c":7:3)
module attributes {cir.global_ctors = [#cir.global_ctor<"walk">], cir.record_layouts = {Node = #cir.record_layout<record_align = 8>}} {
  cir.func @walk(%node: !cir.ptr<!Node>, %c: !cir.bool) {
    %named = cir.get_member %node[1] {name = "count"} : !cir.ptr<!Node> -> !cir.ptr<!s32i>
    cir.if %c {
      %x = cir.get_member %node[1] : !cir.ptr<!Node> -> !cir.ptr<!s32i>
      %y = cir.load %x : !cir.ptr<!s32i>, !s32i loc(#there) // %x and @walk and "Node"
    } else {
      %x = cir.get_member %node[0] : !cir.ptr<!Node> -> !cir.ptr<!cir.double>
    }
    cir.br ^next
  ^next:
    cir.call @walk(%node, %c) : (!cir.ptr<!Node>, !cir.bool) -> () loc("walk.c":9:1)
    cir.return
  }
}
"#;

fn document(text: &str) -> Document {
    Document::new(text, &Default::default())
}

/// The offset of the `$` of a pattern in the text.
#[track_caller]
fn at(text: &str, pattern: &str) -> u32 {
    (text.find(&pattern.replace('$', "")).unwrap() + pattern.find('$').unwrap()) as u32
}

/// The text as it is, with mistakes before and inside the function, and with ops half typed.
fn texts() -> [String; 4] {
    let broken = TEXT.replace("    cir.br", "    %z = cir.add %gone, %c : !s32i\n    cir.br");
    let half_typed = TEXT
        .replace("      %y =", "      %z = cir.load %\n      %y =")
        .replace("    cir.if", "    %w = cir.get_member %node[\n    cir.if");
    let bad_header = TEXT.replace("!cir.bool) {", "!cir.bool) -> {");
    [TEXT.to_owned(), format!("cir.global @ = =\n// -----\n{broken}"), half_typed, bad_header]
}

#[test]
fn each_kind_of_name_leads_to_its_definition() {
    for text in texts() {
        for (used, defined) in [
            ("load %$x", "$%x = cir.get_member %node[1]"),
            ("load %x$", "$%x = cir.get_member %node[1]"),
            ("walk($%node, %c)", "$%node: "),
            ("br ^$next", "$^next:"),
            ("call @$walk", "func $@walk"),
            ("ctor<\"$walk", "func $@walk"),
            ("ptr<!$Node>", "$!Node ="),
            ("loc(#$there", "$#there ="),
            ("self<\"$Node", "struct<$\"Node"),
        ] {
            let found = document(&text).definition(at(&text, used)).map(|it| it.start);
            assert_eq!(found, Some(at(&text, defined)), "{used}");
        }
        assert_eq!(document(&text).definition(at(&text, "// %$x")), None);
    }
}

fn renamed(text: &str, pattern: &str, name: &str) -> Result<String, String> {
    let mut new = text.to_owned();
    for edit in document(text).rename(at(text, pattern), name)?.iter().rev() {
        new.replace_range(edit.span.range(), &edit.text);
    }
    Ok(new)
}

#[test]
fn renaming_changes_just_what_means_the_same() {
    for text in texts() {
        let rename = |pattern, name| renamed(&text, pattern, name).unwrap();
        let with = |pairs: &[(&str, &str)]| {
            pairs.iter().fold(text.clone(), |text, it| text.replace(it.0, it.1))
        };
        let x = [
            ("%x = cir.get_member %node[1]", "%at = cir.get_member %node[1]"),
            ("load %x", "load %at"),
        ];
        assert_eq!(rename("load %$x", "at"), with(&x));
        assert_eq!(rename("br ^$next", "^on"), with(&[("^next", "^on")]));
        assert_eq!(rename("ptr<!$Node>", "!N"), with(&[("!Node", "!N")]));
        assert_eq!(
            rename("call @$walk", "a b"),
            with(&[("@walk(", "@\"a b\"("), ("<\"walk\"", "<\"a b\"")])
        );
        assert_eq!(
            rename("self<\"$Node", "a\"b"),
            with(&[("<\"Node\"", "<\"a\\22b\""), ("{Node =", "{\"a\\22b\" =")])
        );
        assert_has(&renamed(&text, "load %$x", "%named").unwrap_err(), "redefinition");
        assert_has(&renamed(&text, "load %$x", "a b").unwrap_err(), "no name");
    }
}

#[test]
fn hovering_describes_values_ops_records_and_members() {
    for text in texts() {
        let hover = |pattern| document(&text).hover(at(&text, pattern)).unwrap().markdown;
        assert_has(&hover("%$y ="), "%y : !s32i");
        assert_has(&hover("cir.$load"), "%result = cir.load %addr : !addr, !result");
        assert_has(&hover("cir.$load"), "`align(ALIGNMENT)`");
        assert_has(&hover("%x = cir.$get_member"), "member count of Node: !s32i at offset 8");
        // The parameters of a header that cannot be read may point anywhere, which widens the tags.
        let tag = if text.contains("-> {") { "omnipotent char" } else { "int in Node at 8" };
        assert_has(&hover("load %$x"), &format!("alias tag: {tag}"));
        assert_has(&hover("self<\"$Node"), "count");
        assert_eq!(hover("self<\"$Node"), hover("ptr<!$Node>"));
        assert_has(&hover("call @$walk"), "%c: !cir.bool");
        assert_has(&hover("loc(#$there"), "list.c:7:3");
    }
    let hover = |text, pattern| document(text).hover(at(text, pattern)).unwrap().markdown;
    assert_has(&hover("cir.func @f() { cir.cmp }", "$cmp"), "`fenv<FENV>`");
    assert_has(&hover("cir.func private @f()", "$func"), "`comdat(\"comdat_key\")`");
    let old = "cir.func @f(%a: !cir.int<s, 32>) { %0 = cir.binop(mul, %a, %a) : !cir.int<s, 32> cir.return }";
    let hover = document(old).hover(at(old, "$binop")).unwrap().markdown;
    assert!(hover.contains("cir.binop(mul, %lhs, %rhs)") && !hover.contains("add"), "{hover}");
}

#[test]
fn a_location_leads_to_its_source_line() {
    let origin = |pattern| document(TEXT).origin(at(TEXT, pattern)).map(|it| (it.file, it.line));
    assert_eq!(origin("loc(#$there"), Some(("list.c".into(), 7)));
    assert_eq!(origin("list.c\":$7"), Some(("list.c".into(), 7)));
    assert_eq!(origin("$loc(\"walk.c"), Some(("walk.c".into(), 9)));
    assert_eq!(origin("$cir.call"), None);
}

#[test]
fn a_bare_index_gets_a_hint() {
    for text in texts() {
        let hints = document(&text).hints(Span { start: 0, end: text.len() as u32 });
        let hints: Vec<_> = hints.iter().map(|it| (it.at, &*it.text)).collect();
        assert_eq!(
            hints,
            [(at(&text, "[1]$ :"), "count"), (at(&text, "[0]$ :"), "!cir.double at offset 0")]
        );
    }
}

/// What is offered, with its detail, when this is typed on a new line after the load.
fn offered(typed: &str) -> Vec<String> {
    let text = TEXT.replace("    } else", &format!("      {typed}\n    }} else"));
    let (_, all) = document(&text).completions(at(&text, "$\n    } else"));
    all.iter().map(|it| format!("{} {}", it.text, it.detail).trim().to_owned()).collect()
}

#[test]
fn completion_offers_what_fits_the_place() {
    let has = |typed, wanted: &str| offered(typed).iter().any(|it| it.starts_with(wanted));
    assert!(
        has("%z = cir.", "cir.load %result = cir.load %addr") && !has("%z = cir.", "cir.binop")
    );
    assert!(has("%z = cir.cast ", "bitcast") && has("%z = cir.cast(int", "int_to_bool"));
    assert!(has("%z = cir.const #cir.zero : !", "!Node") && !has("cir.return !", "#there"));
    assert!(has("!cir.self<\"", "\"Node\"") && offered("// %").is_empty());
    assert_eq!(
        offered("%z = cir.load %"),
        [
            "%y !s32i",
            "%x !cir.ptr<!s32i>",
            "%named !cir.ptr<!s32i>",
            "%c !cir.bool",
            "%node !cir.ptr<!Node>"
        ]
    );
    assert_eq!(offered("%"), offered("%z = cir.load %"));
    assert_eq!(offered("cir.store %y, %n"), offered("%z = cir.load %"));
    assert_eq!(
        offered("%z = cir.get_member %node["),
        [
            "0 !cir.double at offset 0",
            "1 count: !s32i at offset 8",
            "2 !cir.ptr<!Node> at offset 16"
        ]
    );
    assert!(has("cir.call @", "@walk"));
    for typed in ["cir.br ^", "cir.br ^ne", "cir.brcond %c ^next, ^"] {
        let text = TEXT.replace("cir.br ^next", typed);
        let (_, all) = document(&text).completions(at(&text, "$\n  ^next:"));
        assert_eq!(all.iter().map(|it| &*it.text).collect::<Vec<_>>(), ["^next"], "{typed}");
    }
}

#[test]
fn symbols_and_folds_give_the_structure() {
    for text in texts() {
        let document = document(&text);
        let symbols = document.symbols();
        let names: Vec<_> =
            symbols.iter().map(|it| (&text[it.name_span.range()], it.kind)).collect();
        assert_eq!(names, [("!Node", SymbolKind::Record), ("@walk", SymbolKind::Function)]);
        let starts: Vec<_> = document.folds().iter().map(|it| it.start).collect();
        assert_eq!(
            starts,
            ["$!s32i", "$module", "${\n    %named", "%c ${", "else ${"].map(|it| at(&text, it))
        );
    }
}

#[test]
fn formatting_loses_nothing_of_a_file_with_errors() {
    for text in texts() {
        let untidy = text.replace("cir.return", "   cir.return");
        assert_eq!(document(&untidy).formatted(), text);
    }
}

#[test]
fn a_suggestion_is_a_fix() {
    for (right, wrong) in [
        ("= cir.get_member %node[0]", "= cir.get_member %nodes[0]"),
        ("= cir.load", "= load"),
        ("call @walk", "call @walks"),
        ("!Node> -> !cir.ptr<!cir.double", "!Nodes> -> !cir.ptr<!cir.double"),
        (", !s32i loc", ", s32i loc"),
    ] {
        let mut text = TEXT.replace(right, wrong);
        let document = document(&text);
        let fix = document.diagnostics().find_map(|it| document.fix(&it)).expect(wrong);
        text.replace_range(fix.span.range(), &fix.text);
        assert_eq!(text, TEXT);
    }
}

/// Each step deletes, repeats or types a little, and then asks everything at a random place.
#[test]
fn no_edit_makes_a_question_panic() {
    const TYPED: &[&str] = &[
        "%",
        "%0",
        "^",
        "@",
        "!",
        "#",
        "\"",
        "{",
        "}",
        "[",
        "(",
        "<",
        "é",
        "\r",
        "\n",
        " ",
        "9",
        "//",
        "\n// -----\n",
    ];
    let fixtures = fixtures::valid();
    let steps = size_from_env("CIRCLET_KEYSTROKES", 600usize).div_ceil(fixtures.len());
    fixtures.par_iter().enumerate().for_each(|(seed, fixture)| {
        let (mut random, mut text) = (fastrand::Rng::with_seed(seed as u64), String::new());
        for step in 0..steps {
            if step % 4 == 0 {
                text.clone_from(&fixture.text);
            }
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + random.usize(..12));
            let new = match random.u8(..3) {
                0 => String::new(),
                1 => text[start..end].repeat(2),
                _ => TYPED[random.usize(..TYPED.len())].to_owned() + &text[start..end],
            };
            text.replace_range(start..end, &new);
            let document = document(&text);
            let mut spans: Vec<_> = document
                .diagnostics()
                .filter_map(|it| document.fix(&it))
                .map(|it| it.span)
                .collect();
            spans.extend(document.folds());
            spans.extend(document.symbols().iter().flat_map(|it| [it.span, it.name_span]));
            let hints = document.hints(Span { start: 0, end: u32::MAX });
            for offset in [start as u32, random.u32(..text.len() as u32 + 9)]
                .into_iter()
                .chain(hints.first().map(|it| it.at - 2))
            {
                spans.extend(
                    document.references(offset).into_iter().chain(document.definition(offset)),
                );
                spans.extend(document.hover(offset).map(|it| it.span));
                spans.push(document.completions(offset).0);
                document.origin(offset);
            }
            if step % 4 == 1 {
                _ = (document.formatted(), document.rename(start as u32, "fresh"));
            }
            assert!(
                spans.iter().all(|it| text.get(it.range()).is_some()),
                "{}, step {step}",
                fixture.name
            );
        }
    });
}
