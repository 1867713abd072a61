//! The cutter takes locations whole, and the grammar tables of integers, where they are exactly as
//! clang writes them. Other white space forces the general rules, and both ways must agree.

use circlet::{Code, Constant, Emit, PrintOptions, key};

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
            let elements = elements.replace('>', &format!("{gap}>"));
            format!(
                "!s8 = !cir.int<s, 8>\n!s80 = !cir.int<s, 80>\n\
                 cir.global external @t = #cir.const_array<[{elements}]> : !cir.array<!s8 x 3>"
            )
        };
        let found = outcome(&text(""));
        assert_eq!(codes(&found), expected, "{elements}");
        assert_eq!(found, outcome(&text(" ")), "{elements}");
        assert!(found.is_err() || found.unwrap().contains("[i8 -128, i8 0, i8 127]"));
    }
}

#[test]
fn a_long_table_has_one_form_however_it_is_made() {
    let count = Constant::LONG_TABLE as i64;
    let text = |ty: &str, last: i64, separator: &str| {
        let elements = (1..count).map(|n| n % 100 - 50).chain([last]);
        let elements: Vec<_> = elements.map(|n| format!("#cir.int<{n}> : !t")).collect();
        let (elements, length) = (elements.join(separator), count + 2);
        format!(
            "!t = {ty}\ncir.global external @t = \
             #cir.const_array<[{elements}], trailing_zeros> : !cir.array<!t x {length}>"
        )
    };
    for ty in ["!cir.int<s, 8>", "!cir.int<s, 64>", "!cir.int<s, 128>", "!cir.int<s, 9, bitint>"] {
        let plain = verified(&text(ty, 127, ", "));
        let (module, context) = (plain.module(), plain.module().context());
        let value = module.items().next().unwrap().get(key::INITIAL_VALUE).unwrap();
        let Some((Constant::Integers(all), array)) = value.constant() else { panic!("{ty}") };
        assert_eq!((all.len() as i64, all[0], all[all.len() - 1]), (count, -49, 127));

        let element = context.type_ref(array).element().unwrap().id();
        let parts: Vec<_> = all.iter().map(|it| context.int(*it, element).unwrap()).collect();
        assert_eq!(context.aggregate(&parts, array).unwrap(), value.id());
        let short = context.make_constant(Constant::Integers(all[..2].into()), array).unwrap();
        assert_eq!(short, context.aggregate(&parts[..2], array).unwrap());

        let canonical = circlet::print(module, &PrintOptions::default().with_canonical(true));
        for other in [text(ty, 127, " , "), text(ty, 127, ", // <1>\n"), canonical.to_string()] {
            assert!(verified(&other).module() == module, "{ty}");
        }
        let ir = lowered(&text(ty, 127, ", "), &options(Emit::LlvmIr));
        let numbers =
            ir.lines().find(|it| it.starts_with("@t")).unwrap().rsplit_once(" [").unwrap().1;
        let numbers = numbers.split(']').next().unwrap().split(", ");
        let found = numbers.map(|it| it.split(' ').nth(1).unwrap().parse::<i64>().unwrap());
        assert!(found.eq(all.iter().copied().chain([0, 0])), "{ty}");
    }
    assert_eq!(codes(&outcome(&text("!cir.int<s, 8>", 128, ", "))), [Code::InvalidConstant]);
}

#[test]
fn a_table_that_threads_share_keeps_each_element_and_each_mistake() {
    const COUNT: i64 = 12_000;
    let text = |middle: &str| {
        let element = |n: i64| format!("#cir.int<{n}> : !t");
        let mut elements: Vec<_> = (0..COUNT).map(element).collect();
        elements[COUNT as usize / 2] = middle.to_owned();
        format!(
            "!t = !cir.int<s, 16>\n!same = !cir.int<s, 16>\ncir.global external @t = \
             #cir.const_array<[{}]> : !cir.array<!t x {COUNT}>",
            elements.join(", ")
        )
    };
    for middle in ["#cir.int<6000> : !t", "#cir.int<6000> : !same", "#cir.int<0x1770>:!t"] {
        let table = verified(&text(middle));
        let value = table.module().items().next().unwrap().get(key::INITIAL_VALUE).unwrap();
        let Some((Constant::Integers(all), _)) = value.constant() else { panic!("{middle}") };
        assert!(all.iter().copied().eq(0..COUNT), "{middle}");
    }
    for (middle, code, culprit) in [
        ("#cir.int<40000> : !t", Code::InvalidConstant, "40000"),
        ("#cir.int<1> : !missing", Code::UndefinedAlias, "!missing"),
    ] {
        assert_eq!(outcome(&text(middle)), Err(vec![(code, culprit.to_owned())]));
    }
}

#[test]
fn only_a_quoted_name_may_leave_ascii() {
    let with = |name: &str, key: &str| {
        format!("cir.func private @{name}() attributes {{my.{key}, my.b = \"é\"}} // é")
    };
    assert!(circlet::parse(with("\"fé\"", "a")).is_ok());
    let aliases = ["!té = !cir.bool", "#aé = 1", "#lé = loc(unknown)", "#a = #my.é<1>"];
    for text in aliases.map(String::from).into_iter().chain([with("fé", "a"), with("f", "aé")]) {
        let errors = circlet::parse(&text).unwrap_err();
        let error = errors.iter().find(|it| it.is_error()).unwrap();
        assert_eq!((error.code, &text[error.primary.span.range()]), (Code::Syntax, "é"), "{text}");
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
