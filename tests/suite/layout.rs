//! Targets, layouts and the layout report. Each expected size was measured with clang 22.

use std::fmt::Write;

use circlet::{
    Code, Diagnostics, Emit, LayoutFormat, LayoutOptions, RecordInfo, TargetOptions, Verified,
};
use serde_json::json;

use crate::support::lowering::{on, options, try_lower};

const X86_64: &str = "x86_64-linux-gnu";
const I386: &str = "i386-linux-gnu";
const AARCH64: &str = "aarch64-linux-gnu";
const ARMV7: &str = "armv7-linux-gnueabihf";

const ALIASES: &str = "
    !s8i = !cir.int<s, 8>
    !u8i = !cir.int<u, 8>
    !s16i = !cir.int<s, 16>
    !s32i = !cir.int<s, 32>
    !u32i = !cir.int<u, 32>
    !s64i = !cir.int<s, 64>
";

fn with<T>(
    cir: &str,
    target: &TargetOptions,
    work: impl FnOnce(&Verified) -> Result<T, Diagnostics>,
) -> Result<T, Diagnostics> {
    work(&circlet::check(format!("{ALIASES}{cir}"), target)?)
}

fn record(cir: &str, target: &TargetOptions) -> RecordInfo {
    let all = with(cir, target, |verified| Ok(circlet::records(verified))).unwrap();
    all.into_iter().find(|record| record.name.as_deref() == Some("S")).unwrap()
}

/// The size, the alignment and the offset of member 1, of the record `S`.
fn facts(cir: &str, target: &TargetOptions) -> (u64, u64, u64) {
    let record = record(cir, target);
    (record.size, record.align, record.members[1].offset)
}

fn of_members(members: &str, triple: &str) -> (u64, u64, u64) {
    facts(&format!("!S = !cir.struct<\"S\" {{{members}}}>"), &on(triple))
}

fn lower(cir: &str, target: &TargetOptions, emit: Emit) -> Result<String, Diagnostics> {
    try_lower(&format!("{ALIASES}{cir}"), target, &options(emit))
}

#[track_caller]
fn assert_lowers_to(cir: &str, triple: &str, fragments: &[&str]) {
    let ir = lower(cir, &on(triple), Emit::LlvmIr).unwrap();
    for fragment in fragments {
        assert!(ir.contains(fragment), "no `{fragment}` in\n{ir}");
    }
}

#[track_caller]
fn only_error(cir: &str, target: &TargetOptions) -> (Code, String) {
    let errors = lower(cir, target, Emit::LlvmIr).unwrap_err();
    assert_eq!(errors.len(), 1, "{errors}");
    (errors[0].code, errors[0].message.clone())
}

fn report(cir: &str, record: Option<&str>, format: LayoutFormat) -> Result<String, Diagnostics> {
    let options =
        LayoutOptions::default().with_record(record.map(str::to_owned)).with_format(format);
    with(cir, &TargetOptions::default(), |verified| {
        Ok(circlet::layout(verified, &options)?.to_string())
    })
}

#[test]
fn a_declaration_may_take_an_incomplete_record_by_value() {
    let cir = r#"!O = !cir.struct<"O", incomplete>
        cir.func private @f(!O) -> !O
        cir.global "private" external @g : !O"#;
    assert_lowers_to(cir, X86_64, &["declare void @f()", "@g = external global"]);
}

#[test]
fn records_with_like_names_stay_distinct() {
    let cir = r#"!a = !cir.struct<"A", !s8i>
        !b = !cir.struct<"A.1", !s32i>
        !c = !cir.struct<"union.A", !s64i>
        cir.global external @all = #cir.zero : !cir.struct<{!a, !b, !c}>"#;
    let types =
        ["%struct.A = type { i8 }", "%struct.A.1 = type { i32 }", "%union.A = type { i64 }"];
    assert_lowers_to(cir, X86_64, &types);
    let twice = r#"!a = !cir.struct<"A", !s8i> !b = !cir.struct<"A", !s32i>"#;
    assert_eq!(only_error(twice, &on(X86_64)).0, Code::RecordRedefinition);
}

#[test]
fn a_union_has_c_size_with_or_without_its_padding() {
    for union in [
        r#"!cir.struct<"union.U", !cir.array<!s8i x 5>, !s32i>"#,
        r#"!cir.record<union "U" padded {!cir.array<!s8i x 5>, !s32i, !cir.array<!u8i x 4>}>"#,
        r#"!cir.union<"U" {data !cir.array<!s8i x 5>, data !s32i}, padding = {!cir.array<!u8i x 4>}>"#,
    ] {
        assert_eq!(of_members(&format!("{union}, !s8i"), X86_64), (12, 4, 8));
        assert_lowers_to(
            &format!("cir.global external @u = #cir.zero : {union}"),
            X86_64,
            &["%union.U = type { i32, [4 x i8] }"],
        );
    }
}

#[test]
fn an_empty_union_takes_a_byte_only_in_cxx() {
    assert_eq!(of_members(r#"!cir.record<union "U" padded {!u8i}>, !s32i"#, X86_64), (8, 4, 4));
    assert_eq!(of_members(r#"!cir.record<union "U" {}>, !s32i"#, X86_64), (4, 4, 0));
}

#[test]
fn packing_comes_from_the_flag_and_the_padding() {
    let packed = |members: &str| format!("!S = !cir.record<struct \"S\" packed {members}>");
    assert_eq!(facts(&packed("{!s8i, !s32i}"), &on(X86_64)), (5, 1, 1));
    assert_eq!(record(&packed("{!s8i, !cir.long_double<!cir.f80>}"), &on(X86_64)).size, 17);

    // `#pragma pack(2)`: only the module can say that the alignment is 2.
    let inner = r#"!cir.record<struct "In" packed padded {!s8i, !u8i, !s32i}>"#;
    let stated = "#cir.record_layout<arg_passing_kind = can_pass_in_regs, has_trivial_dtor = true, record_align = 2>";
    let module = format!("\nmodule attributes {{cir.record_layouts = {{S = {stated}}}}} {{}}");
    assert_eq!(facts(&(packed(&format!("{{{inner}, !s32i}}")) + &module), &on(X86_64)), (10, 2, 6));
}

#[test]
fn scalars_follow_the_target() {
    let long_double = |format| format!("!s8i, !cir.long_double<!cir.{format}>, !s8i");
    assert_eq!(of_members(&long_double("f80"), X86_64), (48, 16, 16));
    assert_eq!(of_members(&long_double("f80"), I386), (20, 4, 4));
    assert_eq!(of_members(&long_double("double"), ARMV7), (24, 8, 8));
    for triple in [I386, ARMV7] {
        assert_eq!(of_members("!cir.ptr<!cir.void>, !s32i", triple), (8, 4, 4));
    }
    for wide in ["!s8i, !s64i", "!s8i, !cir.double"] {
        assert_eq!(of_members(wide, I386), (12, 4, 4));
        assert_eq!(of_members(wide, ARMV7), (16, 8, 8));
    }
    assert_eq!(of_members("!s8i, !cir.ptr<!s8i, target_address_space(270)>", X86_64), (8, 4, 4));
}

#[test]
fn width_alone_does_not_decide_an_integers_alignment() {
    assert_eq!(of_members("!s8i, !cir.int<s, 128>", X86_64), (32, 16, 16));
    assert_eq!(of_members("!s8i, !cir.int<s, 128, bitint>", X86_64), (24, 8, 8));
    assert_eq!(of_members("!s8i, !cir.int<s, 128, bitint>", AARCH64), (32, 16, 16));
    assert_eq!(of_members("!s8i, !cir.int<u, 24>", X86_64), (8, 4, 4));
    let cir = r#"!S = !cir.struct<"S", !s8i, !cir.int<s, 128, bitint>>
        !T = !cir.struct<"T", !cir.array<!cir.int<s, 129, bitint> x 2>>
        cir.global external @both = #cir.zero : !cir.struct<{!S, !T}>"#;
    assert_lowers_to(cir, X86_64, &["type <{ i8, [7 x i8], i128 }>", "type { [2 x [24 x i8]] }"]);
}

#[test]
fn a_zero_width_bit_field_has_no_field() {
    let cir = r#"!zero = !cir.bitfield<[#cir.bitfield_decl<!s32i, 0, unnamed>]>
        !S = !cir.struct<"S" {data !s8i, pad !cir.array<!u8i x 3>, empty !zero, data !s8i}>
        cir.func @last(%s: !cir.ptr<!S>) -> !cir.ptr<!s8i> {
          %0 = cir.get_member %s[3] {name = "b"} : !cir.ptr<!S> -> !cir.ptr<!s8i>
          cir.return %0 : !cir.ptr<!s8i>
        }"#;
    let found = record(cir, &on(X86_64));
    assert_eq!((found.size, found.align, found.members[3].offset), (5, 1, 4));
    assert_lowers_to(cir, X86_64, &["type { i8, [3 x i8], i8 }", "i32 0, i32 2"]);
}

#[test]
fn a_flexible_array_starts_inside_the_tail_padding() {
    let cir = r#"!S = !cir.struct<"S", !s32i, !s8i, !cir.array<!s16i x 0>>
        cir.global external @g = #cir.const_record<{#cir.int<1> : !s32i, #cir.int<2> : !s8i,
          #cir.const_array<[#cir.int<3> : !s16i, #cir.int<4> : !s16i, #cir.int<5> : !s16i]>
            : !cir.array<!s16i x 3>}> : !S"#;
    let found = record(cir, &on(X86_64));
    assert_eq!((found.size, found.align, found.members[2].offset), (8, 4, 6));
    assert_lowers_to(cir, X86_64, &["global <{ i32, i8, i8, [3 x i16] }>", "align 4"]);
}

#[test]
fn a_long_tail_of_zeros_is_not_spelt_out() {
    let cir = r#"cir.global external @numbers = #cir.const_array<[#cir.int<1> : !s32i], trailing_zeros> : !cir.array<!s32i x 1000000000>
        cir.global external @text = #cir.const_array<"a" : !cir.array<!s8i x 1>, trailing_zeros> : !cir.array<!s8i x 1000000000>"#;
    let tails = ["[999999999 x i32] zeroinitializer", "[999999999 x i8] zeroinitializer"];
    assert_lowers_to(cir, X86_64, &tails);
    assert!(lower(cir, &on(X86_64), Emit::Dialect).unwrap().len() < 4000);
}

#[test]
fn addresses_and_member_pointers_become_offsets() {
    let cir = r#"!S = !cir.struct<"S", !s8i, !cir.array<!s32i x 4>>
        !method = !cir.method<!cir.func<()> in !S>
        cir.global external @s = #cir.zero : !S
        cir.global "private" external @table : !cir.ptr<!u8i>
        cir.global external @a = #cir.global_view<@s, [1 : i32, 2 : i32]> : !cir.ptr<!s32i>
        cir.global external @b = #cir.global_view<@table, [2 : i32]> : !cir.ptr<!u8i>
        cir.global external @c = #cir.data_member<1> : !cir.data_member<!cir.array<!s32i x 4> in !S>
        cir.global external @d = #cir.data_member<null> : !cir.data_member<!s8i in !S>
        cir.global external @e = #cir.method<vtable_offset = 16> : !method"#;
    let common =
        ["ptr @s, i64 12)", "ptr @table, i64 16)", "@c = global i64 4", "@d = global i64 -1"];
    assert_lowers_to(cir, X86_64, &common);
    assert_lowers_to(cir, X86_64, &["{ i64 17, i64 0 }"]);
    assert_lowers_to(cir, AARCH64, &["{ i64 16, i64 1 }"]);
}

#[test]
fn the_output_always_states_its_layout() {
    let default = TargetOptions::default();
    assert_eq!(facts(r#"!S = !cir.struct<"S", !s8i, !s64i>"#, &default), (16, 8, 8));
    let layout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";
    for emit in [Emit::Dialect, Emit::LlvmIr] {
        assert!(lower("module {}", &default, emit).unwrap().contains(layout));
    }
}

#[test]
fn a_module_states_its_layout_in_any_spelling() {
    for attributes in [
        r#"cir.triple = "i686-pc-linux-gnu""#,
        r#"llvm.data_layout = "e-p:32:32-i64:32""#,
        "dlti.dl_spec = #dlti.dl_spec<!llvm.ptr = dense<32> : vector<4xi64>, i64 = dense<[32, 64]> : vector<2xi64>>",
        "dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<!llvm.ptr, dense<[32, 32, 64]> : vector<3xi32>>, #dlti.dl_entry<\"dlti.endianness\", \"big\">>",
        "dlti.dl_spec = #dlti.dl_spec<!cir.ptr<!cir.void> = #cir.ptr_spec<size = 32, abi = 32, preferred = 32>>",
    ] {
        let cir = format!(
            "!S = !cir.struct<\"S\", !cir.ptr<!s8i>, !s64i>\nmodule attributes {{{attributes}}} {{}}"
        );
        assert_eq!(facts(&cir, &TargetOptions::default()), (12, 4, 4), "{attributes}");
    }
}

#[test]
fn each_field_of_a_layout_string_counts() {
    for (layout, member, expected) in [
        ("i16:64", "!s16i", (16, 8, 8)),
        ("i32:16", "!cir.int<u, 24>", (6, 2, 2)),
        ("f64:16", "!cir.double", (10, 2, 2)),
        ("p:16:8", "!cir.ptr<!s8i>", (3, 1, 1)),
        ("p3:32:128", "!cir.ptr<!s8i, target_address_space(3)>", (32, 16, 16)),
        ("v128:32", "!cir.vector<4 x !s32i>", (20, 4, 4)),
        ("a:64", "!cir.struct<{!s8i}>", (16, 8, 8)),
    ] {
        let target = TargetOptions::default().with_data_layout(Some(layout.into()));
        assert_eq!(
            facts(&format!("!S = !cir.struct<\"S\", !s8i, {member}>"), &target),
            expected,
            "{layout}"
        );
    }
}

#[test]
fn a_bad_target_is_explained() {
    for (triple, reason) in [
        ("vax-dec-ultrix", "architectures"),
        ("x86_64-pc-plan9", "system"),
        ("", "architectures"),
        ("x86 64", "looks like"),
    ] {
        let message = on(triple).validate().unwrap_err();
        assert!(message.contains("unknown target") && message.contains(reason), "{message}");
    }
    for layout in [
        "e-",
        "q",
        "i64",
        "i64:24",
        "i64:64:32",
        "i8:16",
        "p:0:8",
        "p:32:32:32:64",
        "m:z",
        "é",
        "i99999999:8",
    ] {
        let message = TargetOptions::default().with_data_layout(Some(layout.into())).validate();
        assert!(message.unwrap_err().starts_with("malformed data layout"), "{layout}");
    }
    for attributes in [
        r#"cir.triple = "vax""#,
        r#"llvm.data_layout = "x""#,
        r#"dlti.dl_spec = #dlti.dl_spec<i8 = "a">"#,
    ] {
        let (code, _) = only_error(
            &format!("module attributes {{{attributes}}} {{}}"),
            &TargetOptions::default(),
        );
        assert_eq!(code, Code::InvalidTarget);
    }
}

#[test]
fn only_lowering_refuses_a_flag_that_contradicts_the_module() {
    let cir = r#"!S = !cir.struct<"S", !s8i, !s64i>
        module attributes {cir.triple = "x86_64-unknown-linux-gnu"} {}"#;
    assert_eq!(facts(cir, &on(I386)), (12, 4, 4));
    for triple in [I386, AARCH64, "x86_64-pc-windows-msvc"] {
        assert!(only_error(cir, &on(triple)).1.contains("contradicts"));
    }
    assert!(lower(cir, &on(X86_64), Emit::LlvmIr).is_ok());
}

#[test]
fn types_without_a_layout_are_reported_once() {
    let ring: String = (0..5000)
        .map(|n| format!("!r{n} = !cir.struct<\"R{n}\", !cir.self<\"R{}\">>\n", (n + 1) % 5000))
        .collect();
    let (code, message) = only_error(&ring, &on(X86_64));
    assert_eq!(code, Code::RecordCycle);
    assert!(
        message.starts_with("struct \"R0\" contains itself") && message.len() < 400,
        "{message}"
    );

    let cir = r#"!A = !cir.struct<"A", !cir.array<!cir.struct<"O", incomplete> x 2>>
        !B = !cir.struct<"B", !A>"#;
    assert_eq!(only_error(cir, &on(X86_64)).0, Code::IncompleteRecord);

    let cir = r#"!A = !cir.struct<"A", !cir.array<!s8i x 3000000000>> !B = !cir.struct<"B", !A, !A> !C = !cir.struct<"C", !B>"#;
    assert!(lower(cir, &on(X86_64), Emit::LlvmIr).is_ok());
    assert_eq!(only_error(cir, &on(I386)).0, Code::TooLarge);
    let cir = "!A = !cir.array<!cir.array<!s64i x 4000000000> x 4000000000>";
    assert_eq!(only_error(cir, &on(X86_64)).0, Code::TooLarge);
}

#[test]
fn shared_parts_do_not_multiply_the_output() {
    let mut types = String::from(
        "!t0 = !cir.struct<{!s8i}>\n#c0 = #cir.const_record<{#cir.int<1> : !s8i}> : !t0\n",
    );
    for n in 1..=40 {
        _ = writeln!(types, "!t{n} = !cir.struct<{{!t{0}, !t{0}}}>", n - 1);
        _ = writeln!(types, "#c{n} = #cir.const_record<{{#c{0}, #c{0}}}> : !t{n}", n - 1);
    }
    let zero = format!("{types}cir.global external @g = #cir.zero : !t40");
    for emit in [Emit::Dialect, Emit::LlvmIr] {
        assert!(lower(&zero, &on(X86_64), emit).unwrap().len() < 20_000);
    }
    let (_, message) = only_error(&format!("{types}cir.global external @g = #c40"), &on(X86_64));
    assert!(message.contains("expands"), "{message}");
}

const REPORTED: &str = r#"
    !flags = !cir.bitfield<!u8i, [#cir.bitfield_decl<!u32i, 3>, #cir.bitfield_decl<!u32i, 5>]>
    !Value = !cir.struct<"union.Value", !cir.array<!s8i x 5>, !s32i>
    !Node = !cir.struct<"Node" {data !s8i, data !cir.ptr<!cir.self<"Node">>, data !Value,
                                data !cir.ptr<!cir.struct<"File", incomplete>>, bitfield !flags}>
    #kind = #cir.bitfield_info<name = "kind", storage_type = !u8i, size = 5, offset = 3, is_signed = false>
    cir.func @f(%n: !cir.ptr<!Node>) -> !u32i {
      %0 = cir.get_member %n[1] {name = "next"} : !cir.ptr<!Node> -> !cir.ptr<!cir.ptr<!Node>>
      %1 = cir.get_member %n[4] {name = "kind"} : !cir.ptr<!Node> -> !cir.ptr<!u8i>
      %2 = cir.get_bitfield(#kind, %1 : !cir.ptr<!u8i>) -> !u32i
      cir.return %2 : !u32i
    }"#;

#[test]
fn the_report_shows_holes_padding_and_bit_fields() {
    insta::assert_snapshot!("layout_text", report(REPORTED, None, LayoutFormat::Text).unwrap());
    insta::assert_snapshot!("layout_dot", report(REPORTED, None, LayoutFormat::Dot).unwrap());

    let text = report(REPORTED, Some("struct Node"), LayoutFormat::Json).unwrap();
    let found: serde_json::Value = serde_json::from_str(&text).unwrap();
    assert_eq!(found["triple"], "x86_64-unknown-linux-gnu");
    let [node] = &found["records"].as_array().unwrap()[..] else { panic!("{text}") };
    assert_eq!(
        [&node["name"], &node["kind"], &node["size"], &node["align"]],
        [&json!("Node"), &json!("struct"), &json!(40), &json!(8)]
    );
    assert_eq!(
        node["members"][0],
        json!({"index": 0, "name": null, "type": "!s8i", "offset": 0, "size": 1})
    );
    assert_eq!(node["members"][1]["name"], "next");
    assert_eq!(
        node["members"][4]["bitfields"][1],
        json!({"name": "kind", "bit_offset": 3, "width": 5})
    );
    assert_eq!(
        (&node["holes"], &node["tail_padding"]),
        (&json!([{"offset": 1, "size": 7}]), &json!(7))
    );
}

#[test]
fn a_graph_shows_only_the_start_of_a_long_type() {
    let nested =
        |inner: &str| format!("!t = {}{inner}{}", "!cir.struct<{".repeat(9), "}>".repeat(9));
    let graph = report(&nested("!s8i"), None, LayoutFormat::Dot).unwrap();
    let start = "!cir.struct&#60;{".repeat(3) + "!cir.stru…</td>";
    assert_eq!(graph.matches(&start).count(), 5, "{graph}");

    // Each of these characters takes four bytes.
    let wide = format!("!S = !cir.struct<\"S\", !cir.ptr<!wide.type<\"{}\">>>", "🙂".repeat(60));
    let graph = report(&wide, None, LayoutFormat::Dot).unwrap();
    assert!(graph.contains(&format!("&#34;{}…</td>", "🙂".repeat(27))), "{graph}");
}

#[test]
fn a_misspelt_record_gets_the_nearest_name() {
    let errors = report(REPORTED, Some("Nod"), LayoutFormat::Text).unwrap_err();
    assert_eq!(errors[0].help.as_deref(), Some("did you mean `Node`?"));
}

#[test]
fn odd_names_stay_text_in_every_report() {
    let cir = r#"!S = !cir.struct<"a<\22b\5C\0A&>", !cir.ptr<!cir.self<"a<\22b\5C\0A&>">>>"#;
    assert!(report(cir, None, LayoutFormat::Text).unwrap().contains("struct a<\"b\\\\n&>: size 8"));
    assert!(report(cir, None, LayoutFormat::Dot).unwrap().contains(r"a&#60;&#34;b\\\\n&#38;&#62;"));
    let found: serde_json::Value =
        serde_json::from_str(&report(cir, None, LayoutFormat::Json).unwrap()).unwrap();
    assert_eq!(found["records"][0]["name"], "a<\"b\\\n&>");
}
