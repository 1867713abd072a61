//! The parser has shortcuts for text exactly as clang writes it. White space that clang would not
//! write forces the general rules, and both ways must agree.

use circlet::{Code, Emit};

use crate::support::lowering::{lowered, options, try_lower, verified, with_debug_info};

/// Each diagnostic's code and the text that it points at, or else the lowered text.
fn outcome(text: &str) -> Result<String, Vec<(Code, String)>> {
    let result = try_lower(text, &Default::default(), &with_debug_info(Emit::LlvmIr));
    result.map_err(|errors| {
        let pointed_at = |span: circlet::Span| text[span.range()].replace(' ', "");
        errors.iter().map(|it| (it.code, pointed_at(it.primary.span))).collect()
    })
}

fn codes(outcome: &Result<String, Vec<(Code, String)>>) -> Vec<Code> {
    outcome.as_ref().err().into_iter().flatten().map(|(code, _)| *code).collect()
}

#[test]
fn lines_of_locations_read_like_any_other_definitions() {
    let function = "cir.func @f() {\n  cir.return loc(#loc2)\n} loc(#loc)\n";
    let start = "#loc = loc(\"a.c\":1:1)\n#loc1 = loc(\"a \\\"#loc9\\\" // %b.c\":7:3)\n";
    let cases: [(&str, &[Code]); 9] = [
        ("#loc2 = loc(fused[#loc1, #loc, #loc1])\n", &[]),
        ("#loc2 = loc(callsite(#loc1 at #loc))\r\n", &[]),
        ("#loc02 = loc(unknown)\n#loc2 = loc(\"b.c\":4294967295:1)\n", &[]),
        ("#loc99999999999999999999 = loc(unknown)\n#loc2 = loc(#loc1)", &[]),
        ("#loc2 = loc(\"b.c\":4294967296:1)\n", &[Code::TooLarge]),
        ("#loc02 = loc(unknown)\n", &[Code::UndefinedAlias]),
        ("#loc2 = loc(fused[#loc1, #loc2])\n", &[Code::UndefinedAlias]),
        ("#loc2 = loc(fused[#loc3, #loc1])\n#loc3 = loc(unknown)\n", &[Code::UndefinedAlias]),
        ("#loc2 = loc(unknown)\n#loc1 = loc(unknown)\n", &[Code::Redefinition]),
    ];
    for (more, expected) in cases {
        let text = format!("{function}{start}{more}");
        let found = outcome(&text);
        assert_eq!(codes(&found), expected, "{more}");
        assert_eq!(found, outcome(&text.replace("loc(", "loc (")), "{more}");
        // One way for the definitions above, and the other for those below.
        let mixed = format!("{function}{}\n{more}", start.replace("loc(", "loc ("));
        assert_eq!(found, outcome(&mixed), "{more}");
    }
}

#[test]
fn a_table_of_integers_reads_like_any_other_array() {
    let cases: [(&str, &[Code]); 5] = [
        ("#cir.int<-128> : !s8, #cir.int<0> : !s8, #cir.int<127> : !s8", &[]),
        ("#cir.int<1> : !s8, #cir.int<128> : !s8, #cir.int<3> : !s8", &[Code::InvalidConstant]),
        ("#cir.int<1> : !s8, #cir.int<2> : !s8, #cir.int<3> : !s80", &[Code::InvalidConstant]),
        ("#cir.int<1> : !s80, #cir.int<2> : !s80, #cir.int<3> : !s80", &[Code::InvalidConstant]),
        ("#cir.int<1> : !s8, #cir.int<2> : !s8", &[Code::InvalidConstant]),
    ];
    for (elements, expected) in cases {
        let text = |gap: &str| {
            format!(
                "!s8 = !cir.int<s, 8>\n!s80 = !cir.int<s, 80>\n\
                 cir.global external @t = #cir.const_array<[{gap}{elements}]> : !cir.array<!s8 x 3>"
            )
        };
        let found = outcome(&text(""));
        assert_eq!(codes(&found), expected, "{elements}");
        assert_eq!(found, outcome(&text(" ")), "{elements}");
        assert!(found.is_err() || found.unwrap().contains("[i8 -128, i8 0, i8 127]"));
    }
}

#[test]
fn nothing_left_open_in_one_slice_runs_into_the_next() {
    for open in ["\"", "\"a\\", "{-#", "!cir.ptr<", "{llvm.", "#cir.lang<", "#other.a<(", "!a ="] {
        let closers = "#-} > } ) \"b\" !cir.bool";
        let text = format!("cir.func @f() {{\n  cir.return {open}\n%0 {closers}\n}}\n");
        let errors = circlet::check(&text, &Default::default()).unwrap_err();
        let first = &errors[0];
        let line = text[..first.primary.span.start as usize].matches('\n').count() + 1;
        assert_eq!((first.code, line), (Code::Syntax, 2), "{open}: {errors}");
    }
}

#[test]
fn a_function_longer_than_a_batch_is_read_whole() {
    let count = 20_000;
    let ops = (1..=count).map(|n| format!("  %{n} = cir.add %{}, %0 : !s32i // {n}\n", n - 1));
    let text = format!(
        "!s32i = !cir.int<s, 32>\ncir.func @f(%0: !s32i) -> !s32i {{\n{}  cir.return %{count} : !s32i\n}}\n",
        ops.collect::<String>()
    );
    assert!(circlet::print(verified(&text).module(), &Default::default()).to_string() == text);
    assert_eq!(lowered(&text, &options(Emit::LlvmIr)).matches(" = add ").count(), count);
}

#[test]
fn a_table_with_a_line_for_each_element_is_read_whole() {
    let count = 100_000;
    let elements = vec!["#cir.int<7> : !s32i"; count].join(",\n");
    let text = format!(
        "!s32i = !cir.int<s, 32>\n\
         cir.global external @t = #cir.const_array<[\n{elements}]> : !cir.array<!s32i x {count}>"
    );
    assert_eq!(lowered(&text, &options(Emit::LlvmIr)).matches("i32 7").count(), count);
}
