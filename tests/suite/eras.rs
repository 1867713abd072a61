//! Moving a module to another era.

use circlet::{Code, Diagnostics, Emit, Era, Mark, ToEra};

use crate::command::{Folder, circlet};
use crate::support::eras::{move_to, require_only_era};
use crate::support::fixtures;
use crate::support::lowering::{lowered, options, verified};

const TYPES: &str = "!s8i = !cir.int<s, 8>\n!u8i = !cir.int<u, 8>\n!s32i = !cir.int<s, 32>
!u32i = !cir.int<u, 32>\n!u64i = !cir.int<u, 64>\n!void = !cir.void\n";

#[track_caller]
fn moved(cir: &str, era: Era) -> (String, Vec<String>) {
    let (text, warnings) =
        move_to(&format!("{TYPES}{cir}"), era).unwrap_or_else(|it| panic!("{it}"));
    require_only_era(&text, era);
    (text, messages(&warnings))
}

#[track_caller]
fn refusals(cir: &str, era: Era) -> Vec<String> {
    messages(&move_to(&format!("{TYPES}{cir}"), era).expect_err("it was moved"))
}

fn messages(all: &Diagnostics) -> Vec<String> {
    all.iter().map(|it| it.message.clone()).collect()
}

fn ir(cir: &str) -> String {
    lowered(cir, &options(Emit::LlvmIr))
}

/// The lines that declare or define a function.
fn prototypes(cir: &str) -> Vec<String> {
    let is_header = |line: &&str| line.starts_with("declare") || line.starts_with("define");
    ir(cir).lines().filter(is_header).map(str::to_owned).collect()
}

#[track_caller]
fn require_all(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in\n{text}"));
}

#[test]
fn every_fixture_moves_or_is_refused_by_name() {
    let mut table = String::new();
    for fixture in fixtures::valid() {
        for era in ToEra::ERAS {
            let name = format!("{} to {}", fixture.name, era.name());
            match move_to(&fixture.text, era) {
                Ok((text, _)) => {
                    require_only_era(&text, era);
                    ir(&text);
                    let comments =
                        fixture.text.lines().filter_map(|it| it.trim().strip_prefix("//"));
                    comments.for_each(|it| assert!(text.contains(it), "{name} loses `{it}`"));
                    assert_eq!(move_to(&text, era).unwrap().0, text, "{name} again");
                }
                Err(errors) => {
                    for error in errors.iter() {
                        assert_eq!(error.code, Code::Unsupported, "{name}: {errors}");
                        assert!(error.message.starts_with("cannot move `cir."), "{name}: {errors}");
                        table += &format!("{}: {}\n", fixture.name, error.message);
                    }
                }
            }
        }
    }
    insta::assert_snapshot!(table);
}

#[test]
fn names_comments_and_locations_are_kept() {
    let cir = r#"#here = loc("a.c":1:2)
        // Above.
        cir.func @f(%n: !u64i, %to: !cir.ptr<!void>) -> !u64i {
          %least = cir.min %n, %n : !u64i loc(#here) // Beside.
          cir.br ^out
        ^out:
          cir.return %least : !u64i
        }"#;
    let (text, warnings) = moved(cir, Era::Llvm22);
    require_all(&text, &["// Above.", "%least = cir.select if", "loc(#here) // Beside.", "^out:"]);
    assert_eq!(warnings, [""; 0]);
}

#[test]
fn each_kind_of_hint_is_reported_once() {
    let load = "cir.load nontemporal %p : !cir.ptr<!s32i>, !s32i";
    let function = |name| {
        format!(
            "cir.func @{name}(%p: !cir.ptr<!s32i>) attributes {{cold}} {{ %0 = {load} %1 = {load} cir.return }}\n"
        )
    };
    let (text, warnings) = moved(&(function("f") + &function("g")), Era::Llvm22);
    assert!(!text.contains("nontemporal") && !text.contains("cold"));
    assert_eq!(warnings.len(), 2, "{warnings:?}");
}

#[test]
fn a_hint_goes_beside_one_that_the_era_requires() {
    let cir = r#"cir.func @f() { %0 = cir.alloca "slot" align(4) cleanup_dest_slot : !cir.ptr<!s32i> cir.return }"#;
    require_all(&moved(cir, Era::Llvm22).0, &[r#"["slot"]"#]);
}

#[test]
fn what_has_a_meaning_is_refused() {
    let cases = [
        ("cir.func private @f() attributes {section = \"s\"}", "`cir.func`", "`section`"),
        ("cir.func private @f() attributes {returns_twice}", "`cir.func`", "`returns_twice`"),
        (
            "cir.func private @f() attributes {\"cir.target-features\" = \"+avx\"}",
            "`cir.func`",
            "`cir.target-features`",
        ),
        ("cir.func private @f(!cir.int<s, 65, bitint>)", "`cir.func`", "bitint"),
        (
            "cir.func @f(%x: !s32i) { %0 = cir.freeze %x : !s32i cir.return }",
            "`cir.freeze`",
            "such op",
        ),
        (
            "cir.func @f(%x: !s32i) { %0 = cir.add %x, %x : !s32i \"cir.novel\"() : () -> () cir.return }",
            "`cir.novel`",
            "does not know",
        ),
        (
            "module attributes {cir.sob = #cir.signed_overflow_behavior<trapping>} {}",
            "`builtin.module`",
            "`cir.sob`",
        ),
    ];
    for (cir, op, lack) in cases {
        require_all(&refusals(cir, Era::Llvm22).join("\n"), &[op, lack, "`llvm-22`"]);
    }
    assert!(refusals("", Era::Year2023)[0].contains("`2023`"));
}

#[test]
fn a_runtime_function_is_not_confused_with_the_modules_own() {
    let copy = "cir.func @f(%p: !cir.ptr<!void>, %n: !u64i) {
        cir.libc.memcpy %n bytes from %p to %p : !u64i, !cir.ptr<!void> -> !cir.ptr<!void> cir.return }";
    require_all(&moved(copy, Era::Llvm22).0, &["cir.call @memcpy(%p, %p, %n)", "private @memcpy("]);
    let other_types =
        "cir.func private @memcpy(!cir.ptr<!u8i>, !cir.ptr<!u8i>, !u64i) -> !cir.ptr<!u8i>";
    require_all(&moved(&format!("{other_types}\n{copy}"), Era::Llvm22).0, &["cir.cast bitcast %p"]);
    let taken = refusals(&format!("cir.global external @memcpy : !s32i\n{copy}"), Era::Llvm22);
    require_all(&taken[0], &["`memcpy`", "`cir.global`"]);
}

fn marks(cir: &str, record: &str) -> Vec<Option<Mark>> {
    let checked = verified(cir);
    checked
        .module()
        .find_record(record)
        .unwrap()
        .body()
        .unwrap()
        .members
        .iter()
        .map(|it| it.mark)
        .collect()
}

#[test]
fn marks_are_those_that_lowering_concludes() {
    let cir = r#"!S = !cir.record<struct "S" padded {!cir.float, !cir.array<!u8i x 4>, !cir.float}>
        !E = !cir.record<struct "E" padded {!u8i}>
        !B = !cir.record<struct "B" {!s32i, !cir.array<!u8i x 4>}>
        cir.func private @f(!S, !E, !B)"#;
    let (text, warnings) = moved(cir, Era::Latest);
    assert_eq!(marks(&text, "S"), [Mark::Data, Mark::Pad, Mark::Data].map(Some));
    assert_eq!(marks(&text, "E"), [Some(Mark::Pad)]);
    assert_eq!(marks(&text, "B"), [Some(Mark::Data); 2]);
    assert_eq!(prototypes(&text), prototypes(&format!("{TYPES}{cir}")));
    assert_eq!(warnings, [""; 0]);
}

#[test]
fn a_doubt_about_padding_is_an_error_only_if_it_may_change_a_call() {
    let record = r#"!S = !cir.record<struct "S" padded {!cir.float, !cir.array<!u8i x 4>, !cir.float, !cir.array<!u8i x 4>}>"#;
    let (text, warnings) =
        moved(&format!("{record} cir.func private @f(!cir.ptr<!S>)"), Era::Latest);
    assert_eq!((marks(&text, "S"), warnings.len()), (vec![Some(Mark::Data); 4], 1));
    require_all(
        &refusals(&format!("{record} cir.func private @f(!S)"), Era::Latest)[0],
        &["struct \"S\""],
    );
}

#[test]
fn a_doubt_about_padding_stays_one_for_lowering() {
    let cir = r#"!pad = !cir.array<!u8i x 28>
        !S = !cir.record<struct "S" padded {!s32i, !pad, !s32i, !pad}>
        cir.func private @f(!S)"#;
    let (text, _) = moved(cir, Era::Latest);
    require_all(&prototypes(&text)[0], &["align 32"]);
    let (back, _) = move_to(&text, Era::Llvm22).unwrap();
    assert!(!back.contains("circlet.") && prototypes(&back) == prototypes(&text), "{back}");
}

#[test]
fn a_record_is_passed_as_before() {
    let cir = r#"!Gap = !cir.struct<"Gap" {data !cir.float, empty !u32i}>
        !Wide = !cir.struct<"Wide" {data !cir.array<!u64i x 4>}>
        !Pinned = !cir.struct<"Pinned" {data !s32i}>
        module attributes {cir.lang = #cir.lang<cxx>, cir.record_layouts = {
          Wide = #cir.record_layout<arg_passing_kind = can_pass_in_regs, has_trivial_dtor = true, record_align = 32>,
          Pinned = #cir.record_layout<arg_passing_kind = cannot_pass_in_regs, has_trivial_dtor = false, record_align = 4>}} {
          cir.func private @f(!Gap, !Wide, !Pinned)
        }"#;
    let expected = prototypes(&format!("{TYPES}{cir}"));
    require_all(&expected[0], &["align 32"]);
    for era in ToEra::ERAS {
        let (text, _) = moved(cir, era);
        assert_eq!(prototypes(&text), expected, "{text}");
        let (back, _) = move_to(&text, Era::Latest).unwrap();
        assert!(!back.contains("circlet."), "{back}");
        assert_eq!(prototypes(&back), expected, "{back}");
    }
}

#[test]
fn members_are_renumbered_when_a_zero_width_bit_field_goes() {
    let cir = r#"!S = !cir.struct<"S" {data !s8i, empty !cir.bitfield<[#cir.bitfield_decl<!s32i, 0, unnamed>]>,
          bitfield !cir.bitfield<!u8i, [#cir.bitfield_decl<!u32i, 3>]>, data !s32i}>
        cir.global external @s = #cir.zero : !S
        cir.global external @p = #cir.global_view<@s, [3 : i32]> : !cir.ptr<!s32i>
        cir.global external @q = #cir.global_offset<@s, 4> : !cir.ptr<!s32i>
        cir.func @f(%s: !cir.ptr<!S>) -> !cir.ptr<!s32i> {
          %last = cir.get_member %s[3] {name = "last"} : !cir.ptr<!S> -> !cir.ptr<!s32i>
          cir.return %last : !cir.ptr<!s32i>
        }"#;
    let (text, _) = moved(cir, Era::June2026);
    require_all(&text, &["{!s8i, !u8i, !s32i}", "%s[2]"]);
    assert_eq!(ir(&text), ir(&format!("{TYPES}{cir}")));
}

#[test]
fn alias_tags_are_kept_or_left_out_and_never_derived() {
    let cir = r#"#int = #cir.tbaa_scalar<id = "int", type = !s32i>
        #pair = #cir.tbaa_struct<id = "Pair", members = {<#int, 0>, <#int, 4>}>
        #second = #cir.tbaa_tag<base = #pair, access = #int, offset = 4>
        cir.func @f(%p: !cir.ptr<!s32i>) {
          %0 = cir.load %p : !cir.ptr<!s32i>, !s32i tbaa(#int)
          cir.store %0, %p : !s32i, !cir.ptr<!s32i> tbaa(#second)
          cir.return
        }"#;
    let (text, warnings) = moved(cir, Era::Latest);
    require_all(
        &text,
        &[
            r#"#int = #cir.tbaa_scalar<id = "int", size = 4>"#,
            r#"<"Pair", [<#int, 0>, <#int, 4>]>"#,
        ],
    );
    assert_eq!((ir(&text), warnings.len()), (ir(&format!("{TYPES}{cir}")), 0));
    let (text, _) = moved(cir, Era::Llvm22);
    assert!(!text.contains("tbaa") && !ir(&text).contains("!tbaa"), "{text}");
}

#[test]
fn a_guard_that_linkage_implies_goes_with_its_info() {
    let cir = r#"cir.func private @make()
        cir.global linkonce_odr comdat dynamic_init_guard<"_ZGV1v"> @v = ctor : !s32i {
          cir.call @make() : () -> ()
        } dynamic_init_info<local = false, tls = none, is_inline = true, tsk = undeclared>"#;
    for era in ToEra::ERAS {
        assert_eq!(ir(&moved(cir, era).0), ir(&format!("{TYPES}{cir}")));
    }
}

#[test]
fn setjmp_stays_the_librarys_or_the_builtin() {
    let function = "cir.func @f(%p: !cir.ptr<!void>) { %0 = cir.eh.setjmp %p : (!cir.ptr<!void>) -> !s32i cir.return }";
    let library = format!(
        "module attributes {{cir.sob = #cir.signed_overflow_behavior<undefined>}} {{ {function} }}"
    );
    require_all(&ir(&moved(&library, Era::Latest).0), &["@_setjmp("]);
    let (text, _) = moved(function, Era::Incubator);
    require_all(&text, &["cir.eh.setjmp builtin"]);
    require_all(&ir(&text), &["llvm.eh.sjlj.setjmp"]);
}

#[test]
fn a_plain_try_keeps_its_structure_both_ways() {
    let cir = "cir.func private @g()
        cir.func @f() {
          cir.try { cir.call @g() : () -> () cir.yield } catch all {
            %thrown = cir.catch_param : !cir.ptr<!void>
            cir.call @g() : () -> ()
            cir.yield
          }
          cir.return
        }";
    let (text, _) = moved(cir, Era::June2026);
    require_all(&text, &["%thrown = cir.begin_catch", "cir.end_catch"]);
    let (back, _) = move_to(&text, Era::Incubator).unwrap();
    require_all(&back, &["cir.try", "cir.call exception @g()", "%thrown = cir.catch_param ->"]);
}

#[test]
fn a_flat_catch_all_is_stated_where_the_era_can() {
    let cir = "cir.func private @g()
        cir.func @f() {
          cir.try_call @g() ^done, ^landed : () -> ()
        ^landed:
          %exception, %id = cir.eh.inflight_exception cleanup
          %0 = cir.catch_param begin %exception -> !cir.ptr<!void>
          cir.catch_param end
          cir.br ^done
        ^done:
          cir.return
        }";
    let (text, _) = moved(cir, Era::Latest);
    require_all(&text, &["catch_all", "personality(@__gxx_personality_v0)", "@__cxa_end_catch()"]);
}

#[test]
fn only_a_mixed_module_needs_moving_to_its_own_era() {
    let own = |body: &str| {
        let cir = format!("{TYPES}cir.func @f(%x: !s32i) {{ {body} cir.return }}");
        ToEra::own(verified(&cir).module()).is_some()
    };
    assert!(!own("%0 = cir.add %x, %x : !s32i"));
    assert!(own("%0 = cir.add %x, %x : !s32i %1 = cir.unary(plus, %x) : !s32i, !s32i"));
}

#[test]
fn fmt_checks_and_writes_an_era() {
    let folder = Folder::new();
    let function =
        |op| format!("{TYPES}cir.func @f(%x: !s32i) {{\n  %y = {op} : !s32i\n  cir.return\n}}\n");
    folder.write("old.cir", function("cir.binop(add, %x, %x)"));
    folder.write("stuck.cir", function("cir.freeze %x"));
    assert_eq!(folder.run("fmt --era llvm-22 --check old.cir").output(), "");
    assert_eq!(folder.run("fmt --era latest --check old.cir").status, Some(1));
    folder.run("fmt --era latest --write old.cir").output();
    assert_eq!(folder.read("old.cir"), function("cir.add %x, %x"));

    require_all(
        &folder.run("fmt --era llvm-22 --write old.cir stuck.cir").failure(1),
        &["`cir.freeze`"],
    );
    assert_eq!(folder.read("old.cir"), function("cir.binop(add, %x, %x)"));
    assert_eq!(folder.read("stuck.cir"), function("cir.freeze %x"));
}

#[test]
fn the_generic_form_moves_as_the_custom_one_does() {
    let cir = format!(
        "{TYPES}cir.func @f(%x: !s32i) -> !s32i {{ %y = cir.min %x, %x : !s32i cir.return %y : !s32i }}"
    );
    let generic = circlet("fmt --generic", &cir).output();
    let custom = circlet("opt --era llvm-22", &cir).output();
    require_all(&custom, &["cir.select if"]);
    assert_eq!(circlet("opt --era llvm-22", generic).output(), custom);
}

#[test]
fn opt_ends_in_one_era_and_warns_of_what_stays_behind() {
    let run = |last: &str| {
        let body = "%a = cir.binop(add, %x, %x) : !s32i %b = cir.unary(plus, %a) : !s32i, !s32i";
        circlet(
            "opt",
            format!("{TYPES}cir.func @f(%x: !s32i) {{ {body} {last} : !s32i cir.return }}"),
        )
    };
    require_only_era(&run("%c = cir.min %a, %b").output(), Era::Llvm22);
    let stuck = run("%c = cir.freeze %a");
    assert_eq!(stuck.status, Some(0));
    require_all(&stuck.stdout, &["cir.freeze"]);
    require_all(&stuck.stderr, &["warning", "`cir.freeze`"]);
}

#[test]
fn the_negative_of_a_bool_is_itself() {
    let cir = "cir.func @f(%b: !cir.bool) -> !cir.bool {
        %0 = cir.unary(minus, %b) : !cir.bool, !cir.bool
        cir.return %0 : !cir.bool
    }";
    require_all(&moved(cir, Era::Latest).0, &["cir.return %b : !cir.bool"]);
}

#[test]
fn an_older_comparison_is_written_once_in_a_region_that_omits_its_yield() {
    let cir = format!(
        "{TYPES}cir.func @f(%x: !s32i) {{\n  cir.scope {{\n    \
         %less = cir.cmp(lt, %x, %x) : !s32i, !s32i\n  }}\n  cir.return\n}}\n"
    );
    assert_eq!(circlet("fmt", &cir).output(), cir);
}

#[test]
fn attributes_and_constants_take_the_eras_spelling() {
    let cir = r#"!S = !cir.record<struct "S" {!s32i, !s32i}>
        cir.global external @m = #cir.data_member<1> : !cir.data_member<!s32i in !S>
        cir.func private @f() [#cir.annotation<"a">, #cir.annotation<name = "b", args = [1 : i32]>]"#;
    let older = r#"[#cir.annotation<name = "a", args = []>, #cir.annotation<name = "b", args = [1 : i32]>]"#;
    require_all(&moved(cir, Era::Incubator).0, &[older, "#cir.data_member<1>"]);
    let newer = r#"[#cir.annotation<"a">, #cir.annotation<"b", [1 : i32]>]"#;
    require_all(&moved(cir, Era::Latest).0, &[newer, "#cir.data_member<[1]>"]);
}

#[test]
fn the_incubators_list_of_annotations_is_kept_checked_and_pruned() {
    let note = r#"#cir.annotation<name = "n", args = []>"#;
    let module = |entries: &str| {
        format!(
            "module attributes {{cir.global_annotations = #cir<global_annotations [{entries}]>, \
             cir.sob = #cir.signed_overflow_behavior<undefined>}} {{\n  \
             cir.func private @f() [{note}]\n  cir.func private @g() [{note}]\n}}\n"
        )
    };
    let both = module(&format!(r#"["f", {note}], ["g", {note}]"#));
    assert_eq!(circlet("opt", &both).output(), both);
    let only_f = format!(r#"#cir<global_annotations [["f", {note}]]>"#);
    require_all(&circlet("extract --symbol f", &both).output(), &[&only_f]);
    for entries in ["", r#""f""#, r#"["f", 1]"#, &format!("[1, {note}]")] {
        require_all(&circlet("check", module(entries)).failure(1), &["`cir.global_annotations`"]);
    }
    let nameless = "cir.func private @f() [#cir.annotation<name = 1, args = []>]";
    require_all(&circlet("check", nameless).failure(1), &["expected an annotation"]);
}

#[test]
fn an_intrinsic_call_has_its_fast_math_flags_as_words() {
    let call = r#"cir.call_llvm_intrinsic "sqrt" %arg0 : (!cir.float) -> !cir.float"#;
    let function =
        |flags| format!("cir.func @f(%arg0: !cir.float) {{ %0 = {call}{flags} cir.return }}");
    for flags in [" fastmath<nnan, ninf>", " fastmath #cir.fastmath<nnan, ninf>"] {
        require_all(&circlet("opt", function(flags)).output(), &[" fastmath<nnan, ninf>\n"]);
        require_all(&ir(&function(flags)), &["call nnan ninf float @llvm.sqrt"]);
    }
    require_all(&circlet("opt", function("")).output(), &[&format!("{call}\n")]);
}

#[test]
fn clauses_of_short_lived_builds_mean_what_later_ones_say() {
    let cir = r#"!S = !cir.record<struct "S" {!s32i}>
        cir.func "private" @make(!cir.ptr<!S>) ctor<!S>
        cir.func private @copy(!cir.ptr<!S>, !cir.ptr<!S>) ctor<!S, copy>
        cir.func private @drop(!cir.ptr<!S>) dtor<!S>
        cir.func @f() {
          cir.try { cir.yield } catch [#cir.unwind { cir.resume rethrow }]
          cir.return
        }"#;
    let parts = [
        "private @make(!cir.ptr<!S>) special_member<#cir.cxx_ctor<!S, custom>>",
        "special_member<#cir.cxx_ctor<!S, copy>>",
        "special_member<#cir.cxx_dtor<!S>>",
        "cir.resume rethrow",
    ];
    require_all(&moved(cir, Era::Incubator).0, &parts);
}

/// The incubator's own output has one on each thunk.
#[test]
fn a_function_keeps_its_comdat_in_the_incubator() {
    let thunk = "cir.func comdat linkonce_odr @thunk() {\n  cir.return\n}\n";
    let (moved, warnings) = move_to(thunk, Era::Incubator).unwrap();
    assert!(moved.contains("comdat linkonce_odr") && warnings.is_empty(), "{moved}{warnings}");
}

/// Each text is as LLVM 22's own parser and verifier want it.
#[test]
fn a_move_writes_only_what_the_older_reader_takes() {
    let string = |length: u32| {
        format!(
            r#"cir.global external @s = #cir.const_array<"a\FF" : !cir.array<!s8i x 2>, trailing_zeros>
               : !cir.array<!s8i x {length}>"#
        )
    };
    let function = |body: &str| {
        format!(
            r#"!S = !cir.struct<"S" {{!s32i}}>
            #flag = #cir.bitfield_info<name = "f", storage_type = !u8i, size = 1, offset = 0, is_signed = false>
            cir.func @f(%p: !cir.ptr<!u8i>, %b: !cir.bool, %n: !s32i, %c: !u8i, %s: !cir.ptr<!S>,
                        %z: !cir.complex<!s32i>) {{ {body} cir.return }}"#
        )
    };
    let cases = [
        (string(4), r#"<"a\FF\00\00" : !cir.array<!s8i x 4>>"#),
        (string(5000), "<[#cir.int<97> : !s8i, #cir.int<-1> : !s8i], trailing_zeros>"),
        ("cir.global external @z = #cir.zero : !s32i".into(), "#cir.int<0> : !s32i"),
        ("cir.global external @g = #cir.int<0> : !s32i ctor { }".into(), "@g = ctor : !s32i"),
        (
            "module attributes {cir.triple = \"x86_64-linux-gnu\", dlti.dl_spec = #dlti.dl_spec<i8 = dense<8> : vector<2xi64>,
             !cir.ptr<!void> = #cir.ptr_spec<size = 64, abi = 64, preferred = 64, index = 64>>} {}"
                .into(),
            "#dlti.dl_spec<i8 = dense<8> : vector<2xi64>>",
        ),
        (
            function(
                "%0 = cir.set_bitfield (#flag, %p : !cir.ptr<!u8i>, %b : !cir.bool) -> !cir.bool",
            ),
            ": !u8i) -> !u8i",
        ),
        (function("%r, %o = cir.add.overflow %n, %n : !s32i -> !cir.bool"), "cir.cast int_to_bool"),
        (
            function(
                "%0 = cir.const #cir.int<1> : !cir.int<s, 128>
                 %1 = cir.ptr_stride %p, %0 : (!cir.ptr<!u8i>, !cir.int<s, 128>) -> !cir.ptr<!u8i>",
            ),
            "<s, 64>) -> !cir.ptr<!u8i>",
        ),
        (function("%0 = cir.popcount %c : !u8i"), r#"cir.call_llvm_intrinsic "ctpop" %c"#),
        (function("%0 = cir.clz %c : !u8i"), "(!u8i, !cir.bool) -> !u8i"),
        (function("%0 = cir.complex.mul %z, %z : !cir.complex<!s32i>"), "range(full)"),
        (function("%0 = cir.get_member %s[0] : !cir.ptr<!S> -> !cir.ptr<!s32i>"), r#"{name = ""}"#),
        (function(r#"%0 = cir.alloca "k" align(4) const : !cir.ptr<!s32i>"#), r#"["k"]"#),
        (function(r#"%0 = cir.not %b : !cir.bool cir.label "here""#), ":\n  cir.label"),
        (
            function("cir.while { cir.br ^next ^next: cir.condition(%b) } do { cir.yield }"),
            "cir.brcond %b",
        ),
    ];
    for (cir, wanted) in cases {
        let (text, _) = moved(&cir, Era::Llvm22);
        require_all(&text, &[wanted]);
        ir(&text);
    }
}

#[test]
fn a_constant_that_the_older_reader_would_refuse_gets_a_type_of_its_own() {
    let cir = r#"!U = !cir.union<"U" {!u8i, !u64i}>
        !S = !cir.struct<"S" {!u8i, !U, !cir.int<s, 128>, !cir.array<!s32i x 0>}>
        #seven = #cir.const_record<{#cir.int<7> : !u8i}> : !U
        cir.global external @s = #cir.const_record<{#cir.int<1> : !u8i, #seven,
          #cir.int<-18446744073709551617> : !cir.int<s, 128>,
          #cir.const_array<[#cir.int<2> : !s32i]> : !cir.array<!s32i x 1>}> : !S
        cir.global external @wide = #cir.global_view<@s, [2 : i32]> : !cir.ptr<!void>
        cir.func @f() -> !U {
          %all = cir.get_global @s : !cir.ptr<!S>
          %0 = cir.const #seven
          cir.return %0 : !U
        }"#;
    let (text, warnings) = moved(cir, Era::Llvm22);
    assert_eq!(warnings, [""; 0]);
    require_all(&text, &["%all = cir.cast bitcast", "#cir.global_view<@s, [3 : i32]>"]);
    let parts =
        ["<{ i8 7, [7 x i8] zeroinitializer }>", "<{ i64 -1, i64 -2 }>", "[i32 2] }>, align 16"];
    require_all(&ir(&text), &parts);
    require_all(&ir(&text), &["ptr @s, i64 16"]);
}

#[test]
fn what_the_older_reader_has_no_way_to_take_is_refused() {
    let found = refusals("cir.global external @g = #cir.int<1> : !s32i ctor { }", Era::Llvm22);
    require_all(&found[0], &["cannot move `cir.global`", "both a value and a constructor"]);
    let narrow = "module attributes {dlti.dl_spec = #dlti.dl_spec<
        !cir.ptr<!void> = #cir.ptr_spec<size = 32, abi = 32, preferred = 32, index = 32>>} {}";
    require_all(&refusals(narrow, Era::June2026)[0], &["not the target's"]);
}

#[test]
fn the_integers_of_early_2023_get_a_sign_and_those_of_attributes_do_not() {
    let cir = "cir.func private @g(i32) attributes {allocsize = array<i32: 0>}
        cir.func @f(%p: !cir.ptr<!cir.struct<{i8}>> {llvm.align = 8 : i32}) -> i8 {
          %0 = cir.const(255 : i8) : i8
          cir.return %0 : i8
        }";
    let (text, _) = moved(cir, Era::June2026);
    require_all(
        &text,
        &["#cir.int<-1> : !s8i", "@g(!s32i)", "array<i32: 0>", "= 8 : i32", "{!s8i}"],
    );
    let handle = "cir.global external @__dso_handle : i8";
    require_all(&moved(handle, Era::June2026).0, &[": i8"]);
}

#[test]
fn a_declaration_alone_keeps_the_integers_of_mlir() {
    let personality = "cir.func private dso_local @__gxx_personality_v0(...) -> i32";
    for era in ToEra::ERAS {
        require_all(&moved(personality, era).0, &["(...) -> i32"]);
    }
}

#[test]
fn an_absent_region_is_not_written() {
    let cir = r#"!all = !cir.ptr<!cir.array<!s32i x 2>>
        cir.func @f(%all: !all) {
          cir.array.ctor %all : !all { ^bb0(%one: !cir.ptr<!s32i>): cir.yield }
          cir.return
        }"#;
    for era in ToEra::ERAS {
        assert!(!moved(cir, era).0.contains("partial_dtor"), "{era:?}");
    }
}

#[test]
fn without_an_era_opt_loses_nothing() {
    let between_eras = r#"
        module attributes {cir.default_tls_model = #cir.tls_model<tls_dyn>} {
          cir.func private @g() attributes {nothrow, norecurse}
          cir.func @f(%x: !s32i) {
            %0 = cir.alloca !s32i, !cir.ptr<!s32i>, ["a"] {alignment = 4 : i64}
            %1 = cir.alloca !s32i, !cir.ptr<!s32i>, ["b"] {alignment = 4 : i64}
            cir.cleanup.scope { cir.call @f(%x) : (!s32i) -> () cir.yield }
            cleanup all { cir.call @g() : () -> () cir.yield }
            cir.return
          }
        }"#;
    let text = circlet("opt", format!("{TYPES}{between_eras}")).output();
    require_all(&text, &["cir.cleanup.scope", "norecurse", "nothrow", "cir.default_tls_model"]);
}

#[test]
fn the_generic_form_of_a_small_module_comes_back_in_its_era() {
    let cir = "cir.func @f(%p: !cir.ptr<!s32i>, %v: !s32i) {
          %0 = cir.atomic.xchg relaxed %p, %v : (!cir.ptr<!s32i>, !s32i) -> !s32i
          cir.return
        }";
    let cir = format!("{TYPES}{cir}");
    let generic = circlet("fmt --generic", &cir).output();
    assert_eq!(circlet("opt", &generic).output(), circlet("opt", &cir).output());
}

#[test]
fn opt_with_no_pass_needs_no_target() {
    let cir = r#"module attributes {cir.triple = "nvptx64-nvidia-cuda"} {}"#;
    require_all(&circlet("opt", cir).output(), &["nvptx64"]);
    require_all(&circlet("opt --sroa", cir).failure(1), &["unknown target"]);
}

#[test]
fn passing_spellings_of_the_incubator_are_read_and_moved() {
    let cases = [
        (
            r#"cir.global external @u = #cir.const_struct<{#cir.inactive_field : !u8i,
               #cir.int<258> : !s32i}> : !cir.struct<union "U" {!u8i, !s32i}>"#,
            "i32 258",
        ),
        (
            "cir.func @f(%p: !cir.ptr<!s32i>) {
               %0 = cir.load %p : !cir.ptr<!s32i>, !s32i tbaa([#cir.tbaa])
               cir.store %0, %p : !s32i, !cir.ptr<!s32i> tbaa(#cir.tbaa_scalar<type = !s32i>)
               cir.return
             }",
            "store i32 %v1, ptr %v0, align 4\n",
        ),
        (
            r#"!first = !cir.struct<"class.anon", !u8i>
            !second = !cir.struct<"class.anon", !u64i, !u64i>
            cir.global external @a = #cir.zero : !first
            cir.global external @b = #cir.zero : !second"#,
            " = type { i64, i64 }",
        ),
        (
            r#"module attributes {cir.globalCtors = [#cir.globalCtor<"f">]} {
               cir.func @f() { cir.return } }"#,
            "i32 65535, ptr @f",
        ),
    ];
    for (cir, wanted) in cases {
        require_all(&ir(&format!("{TYPES}{cir}")), &[wanted]);
        require_all(&ir(&moved(cir, Era::Latest).0), &[wanted]);
    }
    let layout = "module attributes {dlti.dl_spec = #dlti.dl_spec<
        #dlti.dl_entry<i32, dense<32> : vector<2xi32>>>} {}";
    require_all(&circlet("fmt --generic", layout).output(), &["circlet.dl_spec = ["]);
}

#[test]
fn an_op_is_rewritten_for_operands_that_the_era_refuses() {
    let function = |op: &str| {
        format!(
            "cir.func @f(%d: !cir.double, %b: !cir.bool, %z: !cir.complex<!cir.float>,
                         %p: !cir.ptr<!s32i>) {{\n{op}\ncir.return\n}}"
        )
    };
    let cases = [
        ("%0 = cir.binop(max, %d, %d) : !cir.double", Era::Llvm22, "llvm_intrinsic \"maxnum\""),
        ("%0 = cir.cmp(lt, %b, %b) : !cir.bool, !cir.bool", Era::June2026, "lt %1, %2 : !u8i"),
        (
            "%0 = cir.unary(not, %z) : !cir.complex<!cir.float>, !cir.complex<!cir.float>",
            Era::June2026,
            "cir.complex.conj",
        ),
        ("cir.copy %p to %p : !cir.ptr<!s32i>", Era::Llvm22, "{\n  cir.return"),
    ];
    for (op, era, wanted) in cases {
        require_all(&moved(&function(op), era).0, &[wanted]);
    }
}

#[test]
fn a_landing_pad_passes_nothing_to_a_block_that_only_it_enters() {
    let cir = "cir.func private @g()
        cir.func @f() {
          cir.cleanup.scope {
            cir.call @g() : () -> ()
            cir.yield
          } cleanup all {
            cir.call @g() nothrow : () -> ()
            cir.yield
          }
          cir.return
        }";
    let text = moved(cir, Era::Llvm22).0;
    require_all(&text, &["cir.eh.inflight_exception", "cir.resume.flat"]);
    assert!(!text.lines().any(|it| it.contains("cir.br") && it.contains('(')), "{text}");
}
