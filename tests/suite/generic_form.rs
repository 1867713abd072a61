//! The generic form as other tools print it: after `mlir-opt`, and from each era's `cir-opt`.

use circlet::ide::Document;
use circlet::{Era, Module, ParseOptions, PrintOptions};

use crate::command::Folder;
use crate::exercise::assert_same;
use crate::support::lowering::verified;

fn generic(text: &str) -> String {
    circlet::print(verified(text).module(), &PrintOptions::default().with_generic(true)).to_string()
}

const RECURSIVE: &str = r#"!s32i = !cir.int<s, 32>
!A = !cir.struct<"A", !s32i, !cir.ptr<!cir.self<"B">>>
!B = !cir.struct<"B", !cir.ptr<!A>>
cir.func @f(%p: !cir.ptr<!A>, %x: !s32i) {
  %0 = cir.binop(add, %x, %x) : !s32i
  cir.return
}
"#;

#[test]
fn the_aliases_that_another_tool_drops_are_defined_again() {
    let carried =
        r#"circlet.aliases = ["!s32i", !s32i, "!A", !A, "!B", !B], circlet.era = "llvm-22""#;
    assert!(generic(RECURSIVE).contains(carried), "{}", generic(RECURSIVE));

    let attributes = r#"{circlet.aliases = ["!s32i", !cir.int<s, 32>,
        "!A", !cir.struct<"A", !s32i, !cir.ptr<!cir.self<"B">>>,
        "!B", !cir.struct<"B", !cir.ptr<!A>>], circlet.era = "llvm-22"}"#;
    let function = r#""cir.func"() <{function_type = !cir.func<(!cir.ptr<!A>, !s32i)>, sym_name = "f"}> ({
        ^bb0(%arg0: !cir.ptr<!A>, %arg1: !cir.int<s, 32>):
          %0 = "cir.add"(%arg1, %arg1) : (!cir.int<s, 32>, !cir.int<s, 32>) -> !cir.int<s, 32>
          "cir.return"() : () -> ()
        }) : () -> ()"#;
    for reprinted in [
        format!(
            "// circlet.aliases = [\"!s32i\", i1]\nmodule attributes {attributes} {{ {function} }}"
        ),
        format!("\"builtin.module\"() ({{ {function} }}) {attributes} : () -> ()"),
    ] {
        let read = verified(&reprinted);
        assert_same(verified(RECURSIVE).module(), read.module(), &reprinted);
        assert_eq!(read.module().era(), Era::Llvm22);
        assert_eq!(read.module().all_attributes().count(), 0);
        let formatted = circlet::print(read.module(), &Default::default()).to_string();
        assert!(formatted.contains("\n!B = "), "{formatted}");
        for again in [formatted, generic(&reprinted)] {
            assert_same(read.module(), verified(&again).module(), &again);
        }
    }
}

#[test]
fn a_malformed_list_of_aliases_is_an_error() {
    for list in ["[i32]", "[\"!a\"]", "[\"a\", i32]", "[\"!a\", !a]", "[\"!a\", 1]", "3"] {
        let text = format!("module attributes {{circlet.aliases = {list}}} {{}}");
        assert!(circlet::parse(&text).is_err(), "{list}");
    }
}

#[test]
fn an_unknown_property_does_not_become_an_attribute() {
    let text = r#"cir.func @f() { "cir.return"() <{novel = 1 : i64}> {other} : () -> () }"#;
    let canonical = PrintOptions::default().with_canonical(true);
    let printed = circlet::print(verified(text).module(), &canonical).to_string();
    assert_same(verified(text).module(), verified(&printed).module(), &printed);
}

/// A function of `%x`, `%f` and `%p` with this body.
fn function(attributes: &str, body: &str) -> String {
    format!(
        "!s32i = !cir.int<s, 32>
         module attributes {{{attributes}}} {{
           cir.func private @g()
           cir.func @f(%x: !s32i, %f: !cir.float, %p: !cir.ptr<!s32i>) {{ {body} cir.return }}
         }}"
    )
}

fn read(text: &str, options: ParseOptions) -> Result<Module, String> {
    let verified = circlet::verify(Module::parse_with(text, &options), &Default::default());
    verified.map(|it| it.into_module()).map_err(|errors| errors.to_string())
}

const BINOP_4: &str = r#"%0 = "cir.binop"(%x, %x) <{kind = 4 : i32}> : (!s32i, !s32i) -> !s32i"#;

#[test]
fn each_era_has_its_own_numbers_and_shapes() {
    let cases = [
        (Era::Year2024, BINOP_4, "%0 = cir.add %x, %x : !s32i"),
        (Era::Llvm22, BINOP_4, "%0 = cir.sub %x, %x : !s32i"),
        (
            Era::Year2023,
            r#"%0 = "cir.binop"(%x, %x) {kind = 6 : i32} : (!s32i, !s32i) -> !s32i
               %1 = "cir.binop"(%x, %x) {kind = 7 : i32} : (!s32i, !s32i) -> !s32i
               %2 = "cir.cast"(%x) {kind = 1 : i32} : (!s32i) -> !cir.bool"#,
            "%0 = cir.shift(left, %x : !s32i, %x : !s32i) -> !s32i
             %1 = cir.shift(right, %x : !s32i, %x : !s32i) -> !s32i
             %2 = cir.cast int_to_bool %x : !s32i -> !cir.bool",
        ),
        (
            Era::Llvm22,
            r#"%0 = "cir.binop"(%f, %f) <{kind = 0 : i32}> : (!cir.float, !cir.float) -> !cir.float
               %1 = "cir.unary"(%x) <{kind = 3 : i32, no_signed_wrap}> : (!s32i) -> !s32i
               %2 = "cir.unary"(%f) <{kind = 3 : i32}> : (!cir.float) -> !cir.float
               %3:2 = "cir.binop.overflow"(%x, %x) <{kind = 1 : i32}> : (!s32i, !s32i) -> (!s32i, !cir.bool)
               %4 = "cir.load"(%p) <{alignment = 4 : i64, mem_order = 2 : i32, sync_scope = 0 : i32}> : (!cir.ptr<!s32i>) -> !s32i
               "cir.while"() ({
                 %5 = "cir.cmp"(%x, %x) <{kind = 5 : i32}> : (!s32i, !s32i) -> !cir.bool
                 "cir.condition"(%5) : (!cir.bool) -> ()
               }, {
                 "cir.call"() <{callee = @g, side_effect = 1 : i32}> : () -> ()
                 "cir.yield"() : () -> ()
               }) : () -> ()"#,
            "%0 = cir.fmul %f, %f : !cir.float
             %1 = cir.minus nsw %x : !s32i
             %2 = cir.fneg %f : !cir.float
             %3, %o = cir.sub.overflow %x, %x : !s32i -> !s32i
             %4 = cir.load align(4) syncscope(single_thread) atomic(acquire) %p : !cir.ptr<!s32i>, !s32i
             cir.while {
               %5 = cir.cmp ne %x, %x : !s32i
               cir.condition(%5)
             } do {
               cir.call @g() side_effect(pure) : () -> ()
               cir.yield
             }",
        ),
        (
            Era::Incubator,
            r#"%0 = "cir.ptr_stride"(%p, %x) <{noWrapFlags = 7 : i32}> : (!cir.ptr<!s32i>, !s32i) -> !cir.ptr<!s32i>
               %1 = "cir.ptr_stride"(%p, %x) <{noWrapFlags = 0 : i32}> : (!cir.ptr<!s32i>, !s32i) -> !cir.ptr<!s32i>
               "cir.try_call"(%x, %f, %p)[^a, ^a] <{callee = @f, calling_conv = 1 : i32, extra_attrs = #cir<extra({})>,
                 operandSegmentSizes = array<i32: 0, 0, 3>, side_effect = 0 : i32}> : (!s32i, !cir.float, !cir.ptr<!s32i>) -> ()
             ^a:"#,
            "%0 = cir.ptr_stride inbounds|nuw %p, %x : (!cir.ptr<!s32i>, !s32i) -> !cir.ptr<!s32i>
             %1 = cir.ptr_stride %p, %x : (!cir.ptr<!s32i>, !s32i) -> !cir.ptr<!s32i>
             cir.try_call @f(%x, %f, %p) ^a, ^a : (!s32i, !cir.float, !cir.ptr<!s32i>) -> ()
           ^a:",
        ),
        (
            Era::June2026,
            r#"%0 = "cir.add"(%x, %x) <{no_signed_wrap, no_unsigned_wrap = false, saturated = false}> : (!s32i, !s32i) -> !s32i
               "cir.cleanup.scope"() <{cleanupKind = 2 : i32}> ({ "cir.yield"() : () -> () }, { "cir.yield"() : () -> () }) : () -> ()"#,
            "%0 = cir.add nsw %x, %x : !s32i
             cir.cleanup.scope { cir.yield } cleanup eh { cir.yield }",
        ),
    ];
    for (era, numbered, custom) in cases {
        let text = function("", numbered);
        let module = read(&text, ParseOptions::default().with_era(Some(era))).unwrap();
        assert_same(&module, verified(&function("", custom)).module(), numbered);
        let formatted = circlet::print(&module, &Default::default()).to_string();
        assert!(formatted.split_whitespace().eq(text.split_whitespace()), "{formatted}");
    }
}

#[test]
fn the_module_tells_its_era_or_the_number_is_refused() {
    let opcode = |attributes: &str, more: &str, likely| {
        let options = ParseOptions::default().with_likely_era(likely);
        let module = read(&function(attributes, &format!("{BINOP_4} {more}")), options)?;
        let first = module.symbol("f").unwrap().walk().next().unwrap();
        Ok::<_, String>((first.name().to_owned(), module.era()))
    };
    let sub = |era| Ok(("cir.sub".to_owned(), era));
    let cast = |number| {
        format!(r#"%c{number} = "cir.cast"(%x) <{{kind = {number} : i32}}> : (!s32i) -> !s32i"#)
    };

    let unsure = opcode("", "", None).unwrap_err();
    assert!(unsure.contains("`add` in 2023 or 2024, but `sub` in incubator"), "{unsure}");
    assert_eq!(opcode("cir.module_asm = []", "", None), sub(Era::Llvm22));
    assert_eq!(opcode("", &cast(27), None), sub(Era::Llvm22));
    assert_eq!(opcode("", &cast(3), None), Ok(("cir.add".to_owned(), Era::Year2024)));
    assert_eq!(opcode("", "", Some(Era::Incubator)), sub(Era::Incubator));
    assert_eq!(opcode("", &cast(3), Some(Era::Incubator)).unwrap().0, "cir.add");
    assert!(opcode("", "", Some(Era::Latest)).is_err());
    let mixed = opcode("", &(cast(3) + &cast(27)), None).unwrap_err();
    assert!(mixed.contains("fits no one era"), "{mixed}");
    let unheard_of = opcode("cir.module_asm = []", &cast(99), None).unwrap_err();
    assert!(
        unheard_of.contains("`kind = 99` means nothing in incubator or llvm-22"),
        "{unheard_of}"
    );
}

#[test]
fn an_option_names_the_era_of_the_input() {
    let folder = Folder::new();
    folder.write("a.cir", function("", BINOP_4));
    assert!(folder.run("check a.cir").stderr.contains("--input-era"));
    folder.run("check --input-era 2024 a.cir").output();
    let refusal = folder.run("reduce --input-era 2024 --test true a.cir").failure(1);
    assert!(refusal.contains("`reduce` takes one module that shows its era"), "{refusal}");
    let is_clean = |era| {
        let parsing = ParseOptions::default().with_era(era);
        Document::new_with(folder.read("a.cir"), &Default::default(), &parsing)
            .diagnostics()
            .next()
            .is_none()
    };
    assert_eq!([None, Some(Era::Year2024)].map(is_clean), [false, true]);
    assert!(folder.run("opt --input-era 2024 --era latest a.cir").stdout.contains("cir.add"));
    assert!(folder.run("opt --era llvm-22 a.cir").stdout.contains("cir.binop(sub"));
}

#[test]
fn each_dump_after_a_pass_is_a_module_of_its_own() {
    let folder = Folder::new();
    folder.write("a.cir", RECURSIVE);
    let own =
        folder.run("opt --mlir-print-ir-after-all --symbol-dce --strip-debuginfo a.cir").stderr;
    let line = "// -----// IR Dump After CSE (cse) ('builtin.module' operation: @m) //----- //\n";
    for dumps in [own, format!("{line}{RECURSIVE}\n{line}{RECURSIVE}")] {
        folder.write("dumps.cir", &dumps);
        for flag in ["", " --split-input-file"] {
            assert_eq!(folder.run(&format!("fmt dumps.cir{flag}")).stdout.trim(), dumps.trim());
            let lowered = folder.run(&format!("lower dumps.cir{flag}")).stdout;
            let parts: Vec<_> = lowered.split("// -----").collect();
            assert!(parts.len() == 2 && parts.iter().all(|it| it.contains("@f")), "{lowered}");
        }
    }
}

#[test]
fn the_generic_form_of_llvm_22_and_23_means_what_the_custom_form_does() {
    let types =
        "!s32i = !cir.int<s, 32>\n!S = !cir.struct<\"S\" {!s32i}>\n!vp = !cir.ptr<!cir.void>\n";
    let body = |op: &str| {
        format!("cir.func @f(%s: !S, %p: !vp) {{\n{op}\n^a:\ncir.label \"l\"\ncir.return\n}}")
    };
    let global = |property: &str| {
        format!(
            r#""cir.global"() <{{{property}, initial_value = #cir.int<1> : !s32i, linkage = 0 : i32,
               sym_name = "a", sym_type = !s32i}}> ({{}}, {{}}) : () -> ()"#
        )
    };
    let pairs = [
        [
            r#""cir.cleanup.scope"() <{cleanupKind = #cir<cleanup_kind all>}>
               ({ cir.yield }, { cir.yield }) : () -> ()
               cir.br ^a"#,
            "cir.cleanup.scope { cir.yield } cleanup all { cir.yield }\ncir.br ^a",
        ]
        .map(body),
        [
            "%0 = \"cir.extract_member\"(%s) <{index = 0 : i64}> : (!S) -> !s32i\ncir.br ^a",
            "%0 = cir.extract_member %s[0] : !S -> !s32i\ncir.br ^a",
        ]
        .map(body),
        [
            r#""cir.indirect_br"(%p)[^a] <{operand_segments = array<i32: 0>}> : (!vp) -> ()"#,
            "cir.indirect_br %p : !vp, [^a]",
        ]
        .map(body),
        [
            global(r#"dyn_tls_refs = #cir.tls_wrapper_init<"w", "i">, tls_model = 0 : i32"#),
            r#"cir.global external tls_dyn dyn_tls_refs = <"w", "i"> @a = #cir.int<1> : !s32i"#
                .into(),
        ],
        [
            global("addr_space = #cir.target_address_space<target<1>>"),
            "cir.global external target_address_space(1) @a = #cir.int<1> : !s32i".into(),
        ],
    ];
    for pair in pairs {
        let june = || ParseOptions::default().with_era(Some(Era::June2026));
        let [generic, custom] =
            pair.each_ref().map(|it| read(&format!("{types}{it}"), june()).unwrap());
        assert_same(&generic, &custom, &pair[0]);
    }
}
