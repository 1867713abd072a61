//! The canonical form, and printing in an era's spelling.

use std::fmt::Write;

use circlet::{Code, Era, Module, PrintOptions, ToEra};

use crate::command::{assert_has, circlet};
use crate::exercise::assert_same;
use crate::support::fixtures;
use crate::support::lowering::verified;
use crate::support::record_graphs::{chain, clique, pointing_records, ring};

fn canonical() -> PrintOptions {
    PrintOptions::default().with_canonical(true)
}

fn in_era(era: Era) -> PrintOptions {
    PrintOptions::default().with_era(Some(era))
}

fn module(text: &str) -> Module {
    verified(text).into_module()
}

fn print(text: &str, options: PrintOptions) -> String {
    module(text).try_print(&options).unwrap().to_string()
}

fn samples() -> Vec<fixtures::Fixture> {
    fixtures::in_folders(&["tests/fixtures/canonical"])
}

#[test]
fn samples_have_mlirs_numbers_and_upstreams_aliases() {
    assert!(!samples().is_empty());
    for sample in samples() {
        insta::assert_snapshot!(sample.name.clone(), print(&sample.text, canonical()));
    }
}

#[test]
fn each_form_reads_back_the_same_and_is_a_fixed_point() {
    for fixture in fixtures::valid().into_iter().chain(samples()) {
        let original = module(&fixture.text);
        let own_era = in_era(original.era());
        let whole = canonical().with_era(Some(original.era()));
        for options in [whole, whole.with_generic(true).with_self_refs(true), own_era] {
            let what = format!("{} as {options:?}", fixture.name);
            let printed = circlet::print(&original, &options).to_string();
            let again = circlet::parse(printed.clone())
                .unwrap_or_else(|errors| panic!("{what}: {errors}\n{printed}"));
            // What circlet does not know is compared by its text, whose aliases are renamed.
            if !options.canonical || verified(&fixture.text).warnings().is_empty() {
                assert_same(&original, &again, &what);
            }
            assert_eq!(circlet::print(&again, &options).to_string(), printed, "{what}");
        }
    }
}

#[test]
fn the_round_trip_check_bears_aliases_in_unknown_text() {
    for sample in samples() {
        circlet("opt --verify-roundtrip --allow-unregistered-dialect", &sample.text).output();
    }
}

#[test]
fn the_generic_form_uses_no_number_twice_and_starts_from_the_end() {
    let function = |name| {
        format!("cir.func @{name}(%x: !cir.bool) {{ %y = cir.not %x : !cir.bool cir.return }}\n")
    };
    let text = print(&(function("f") + &function("g")), canonical().with_generic(true));
    let ops: Vec<_> =
        text.lines().filter_map(|it| it.trim().split_once(" : (!")).map(|it| it.0).collect();
    assert_eq!(ops, [r#"%1 = "cir.not"(%arg1)"#, r#"%0 = "cir.not"(%arg0)"#]);
}

#[test]
fn an_empty_region_that_may_omit_its_yield_has_one() {
    let text = "\
module {
  cir.func @f(%arg0: !cir.bool) {
    cir.if %arg0 {
    } else {
    }
    cir.if %arg0 {
    }
    cir.scope {
    }
    cir.return
  }
}
";
    assert_eq!(print(text, canonical()), text);
    let generic = print(text, PrintOptions::default().with_generic(true));
    assert_eq!(generic.matches("cir.yield").count(), 4);
    assert_eq!(print(&generic, canonical()), text);
}

#[test]
fn a_record_or_a_dictionary_alone_tells_the_era() {
    for (text, era) in [
        ("!A = !cir.record<struct \"A\" {!cir.bool}>", Era::Llvm22),
        ("!A = !cir.record<struct \"A\" {!cir.bool} #cir.record.decl.ast>", Era::Incubator),
        ("!A = !cir.struct<struct \"A\" {!cir.bool}>", Era::Year2024),
        ("!A = !cir.struct<\"A\" {!cir.bool}>", Era::June2026),
        ("!A = !cir.union<\"A\" {data !cir.bool}>", Era::Latest),
        ("cir.global external @g : !cir.bool {alignment = 1 : i64}", Era::June2026),
        ("cir.global external @g : !cir.bool align(1)", Era::Latest),
    ] {
        assert_eq!(module(text).era(), era, "{text}");
    }
}

#[test]
fn an_era_keeps_names_comments_and_locations() {
    let text = "\
// The file.
!int = !cir.int<s, 32> // int
!spare = !cir.vector<!int x 4>

// A node.
!Node = !cir.struct<\"Node\", !cir.ptr<!cir.self<\"Leaf\">>, !cir.ptr<!cir.self<\"Node\">>>
!Leaf = !cir.struct<\"union.Leaf\", !int>
#yes = #cir.bool<true> : !cir.bool
#unused = #cir<extra({nothrow = #cir.nothrow})>
module {
  cir.func @f(%n: !int loc(\"a.c\":1:2), %p: !cir.ptr<!cir.struct<\"In place\", !int>>) {
    // Twice.
    %sum = cir.binop(add, %n, %n) : !int loc(#here) // n + n
    %t = cir.const #yes
    cir.scope {
      cir.yield loc(#here)
    }
    cir.br ^out
  ^out:
    cir.return
  }
}
#here = loc(\"a.c\":2:3)
";
    let expected = "\
// The file.
!int = !cir.int<s, 32> // int
!spare = !cir.vector<4 x !int>
!Leaf = !cir.union<\"Leaf\" {!int}>

// A node.
!Node = !cir.struct<\"Node\" {!cir.ptr<!Leaf>, !cir.ptr<!cir.struct<\"Node\">>}>
#yes = #cir.bool<true> : !cir.bool
!rec_In_place = !cir.struct<\"In place\" {!int}>
module {
  cir.func @f(%n: !int loc(\"a.c\":1:2), %p: !cir.ptr<!rec_In_place>) {
    // Twice.
    %sum = cir.add %n, %n : !int loc(#here) // n + n
    %t = cir.const #yes
    cir.scope {
      cir.yield loc(#here)
    }
    cir.br ^out
  ^out:
    cir.return
  }
}
#here = loc(\"a.c\":2:3)
";
    assert_eq!(print(text, in_era(Era::June2026)), expected);
}

#[test]
fn tangled_records_are_refused_unless_they_may_refer_to_themselves() {
    for text in [pointing_records(&clique(24), &[0]), pointing_records(&ring(700), &[0])] {
        let original = module(&text);
        for options in [in_era(Era::Llvm22), canonical().with_era(Some(Era::Llvm22))] {
            let error = original.try_print(&options).unwrap_err();
            assert_eq!(error.code, Code::TooLarge);
            let printed = original.try_print(&options.with_self_refs(true)).unwrap().to_string();
            assert!(printed.len() < 2 * text.len());
            assert_same(&original, &module(&printed), "--self-refs");
        }
    }
    let text = pointing_records(&ring(700), &[0]);
    assert_has(&circlet("opt --era llvm-22", &text).failure(1), "--self-refs");
    assert_has(&circlet("opt --era llvm-22 --self-refs", &text).output(), "!cir.self<");
    assert_has(&circlet::print(&module(&text), &in_era(Era::Llvm22)).to_string(), "!cir.self<");
}

#[test]
fn chains_and_shared_parts_stay_linear() {
    let mut shared = String::from("!t0 = !cir.bool\n#a0 = [1]\n#l0 = loc(\"a.c\":1:1)\n");
    for level in 1..=60 {
        let last = level - 1;
        writeln!(shared, "!t{level} = !cir.ptr<!cir.func<(!t{last}, !t{last})>>").unwrap();
        writeln!(shared, "#a{level} = [#a{last}, #a{last}]").unwrap();
        writeln!(shared, "#l{level} = loc(callsite(#l{last} at #l{last}))").unwrap();
    }
    shared += "cir.func private @f(!t60) attributes {other.list = #a60} loc(#l60)\n";
    for text in [shared, pointing_records(&chain(5_000), &[0])] {
        let original = module(&text);
        for options in [in_era(Era::Llvm22), canonical().with_era(Some(Era::Llvm22))] {
            let printed = original.try_print(&options).unwrap().to_string();
            assert!(printed.len() < 1 << 20, "{} bytes", printed.len());
            assert_same(&original, &module(&printed), "printing");
        }
    }
}

#[test]
fn the_text_is_the_same_at_any_thread_count() {
    let mut text = String::new();
    for number in 0..1_500 {
        let record =
            format!("!cir.record<struct {{!cir.array<!cir.bool x {}>}}>", number * 7 % 1_500);
        writeln!(text, "cir.func private @f{number}({record}) loc(\"a.c\":{}:1)", number % 999)
            .unwrap();
    }
    let [one, many] = [1, 4].map(|it| circlet(&format!("opt --threads {it}"), &text).output());
    assert!(one == many);
    assert_has(&one, "@f1499(!rec_anon_struct1499) loc(#loc500)");
}

#[test]
fn the_incubator_says_that_a_function_is_special_before_it_names_its_aliasee() {
    let tail = "special_member<#cir.cxx_ctor<!rec_S, default>> alias(@base)";
    let text = format!(
        "!rec_S = !cir.record<struct \"S\" {{!cir.bool}}>
        cir.func @base(%this: !cir.ptr<!rec_S>) {{ cir.return }}
        cir.func private @whole(!cir.ptr<!rec_S>) {tail}"
    );
    let options = circlet::PrintOptions::default().with_canonical(true);
    let printed = circlet::print(&circlet::parse(text).unwrap(), &options).to_string();
    assert!(printed.contains(tail), "{printed}");
}

/// Each is so small that the names of its ops do not tell its era.
const SMALL_MODULES: &[&str] = &[
    r#"!B = !cir.struct<"struct.B", !s32i>
       !D = !cir.struct<"struct.D", !B>
       cir.func @f(%d: !cir.ptr<!D>) {
         %b = cir.base_class_addr(%d : !cir.ptr<!D>) -> !cir.ptr<!B>
         cir.return
       }"#,
    "cir.func @f(%x: !s32i) {
       cir.switch (%x : !s32i) [case (equal, 1) { cir.yield break }]
       cir.return
     }",
    "cir.func @f(%x: f32) {
       cir.loop while(cond : { cir.yield }, step : { cir.yield }) { cir.yield continue }
       cir.return
     }",
    "cir.func @f(%x: !cir.struct<struct {!s32i}>) {
       %0 = cir.const(#cir.int<1> : !s32i) : !s32i
       cir.return
     }",
    "cir.func @f(%p: !cir.ptr<!s32i>) {
       %0 = cir.load syncscope(system) atomic(seq_cst) %p : !cir.ptr<!s32i>, !s32i
       cir.return
     }",
    "cir.func private @f(!cir.vector<4 x !s32i>)",
    r#"cir.func private @f() [#cir.annotation<"a">]"#,
];

#[test]
fn opt_of_its_own_output_changes_nothing() {
    for text in SMALL_MODULES {
        let eras = ToEra::ERAS.map(|era| format!("opt --era {}", era.name()));
        for command in eras.iter().map(String::as_str).chain(["opt"]) {
            if command.ends_with("llvm-22") && text.contains("#cir.annotation") {
                continue; // That release has no annotations.
            }
            let first = circlet(command, format!("!s32i = !cir.int<s, 32>\n{text}")).stdout;
            assert_has(&first, "@f(");
            assert_eq!(circlet("opt", &first).output(), first, "after `{command}`");
        }
    }
}

#[test]
fn equal_constants_each_keep_what_is_said_of_them() {
    let (table, group) = ("{#cir.zero : !cir.array<!cir.ptr<!cir.bool> x 3>}", "!rec_anon_struct");
    let values = [
        format!("#cir.vtable<{table}> : {group}"),
        format!("#cir.const_record<{table}> : {group}"),
        format!("#cir.typeinfo<{table}> : {group}"),
        format!(
            "#cir.vtable<{table}, address_points = [#cir.address_point<index = 0, offset = 2>]> : {group}"
        ),
        "#cir.global_view<@g0, [0 : i32, 2 : i32], address_point> : !cir.vptr".into(),
        "#cir.global_view<@g0, [0 : i32, 2 : i32]> : !cir.vptr".into(),
    ];
    let mut text =
        format!("{group} = !cir.struct<{{data !cir.array<!cir.ptr<!cir.bool> x 3>}}>\nmodule {{\n");
    for (number, value) in values.iter().enumerate() {
        writeln!(text, "  cir.global external @g{number} = {value}").unwrap();
    }
    text += "}\n";
    assert_eq!(circlet("opt", &text).output(), text);
    let older = circlet("opt --era 2026-06", &text);
    assert_has(&older.stderr, "has no `address_point`");
    assert!(!older.stdout.contains("address_point") && older.stdout.contains("#cir.vtable<"));
}

#[test]
fn an_unknown_attribute_in_the_older_form_keeps_its_name() {
    let run = circlet("opt", "module attributes {cir.note = #cir<novel word>} {}");
    assert_has(&run.stdout, "#cir<novel word>");
}

#[test]
fn a_vector_type_may_leave_out_its_name() {
    for ty in ["<!cir.int<s, 32> x 2>", "<2 x !cir.int<s, 32>>", "<f64 x 2>"] {
        let text = format!(
            "cir.func @f(%v: !cir.vector{ty}, %i: i32) {{
               %0 = cir.vec.extract %v[%i : i32] : {ty}
               cir.return
             }}"
        );
        assert_has(&circlet("opt", text).output(), "[%arg1 : i32] : !cir.vector<");
    }
}

#[test]
fn an_integer_type_may_leave_out_its_name() {
    let text = "cir.func @f(%a: !cir.ptr<!cir.array<!cir.bool x 4>>, %i: !cir.int<s, 32>) {
        %0 = cir.get_element %a[%i : <s, 32>] : !cir.ptr<!cir.array<!cir.bool x 4>> -> !cir.ptr<!cir.bool>
        cir.return
    }";
    assert_has(&circlet("opt", text).output(), "[%arg1 : !s32i]");
}

#[test]
fn the_text_of_llvm_23_stays_that_unless_an_era_is_asked_for() {
    let text = r#"!u8i = !cir.int<u, 8>
!rec_S = !cir.struct<"S" padded {!u8i}>
module {
  cir.func private @a(!cir.ptr<!rec_S>) func_info<#cir.cxx_ctor<!rec_S, default>>
  cir.func private @b(!cir.ptr<!rec_S>) func_info<#cir.cxx_dtor<!rec_S>>
}
"#;
    assert_eq!(circlet("opt", text).output(), text);
    for command in ["opt --era 2026-06", "fmt --era 2026-06"] {
        assert_eq!(circlet(command, text).output(), text.replace("func_info", "special_member"));
    }
}
