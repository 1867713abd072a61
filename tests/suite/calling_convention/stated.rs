//! What a module says beside a signature's types: attributes, features, layouts and alignments.

use circlet::{Code, Diagnostics, Emit, TbaaMode};

use super::{AARCH64, APPLE, C, TYPES, X86_64, identity, try_header};
use crate::support::lowering::{lower_to_ir, lowered, options, verified};

const CLANGS: &str = r#"module attributes {cir.triple = "x86_64-unknown-linux-gnu"} {"#;
const V8: &str = "!cir.vector<8 x !f32>";
const V16: &str = "!cir.vector<16 x !f32>";

fn try_lower(target: &str, start: &str, items: &str) -> Result<String, Diagnostics> {
    lower_to_ir(&format!("{TYPES}{start}\n{items}\n}}"), target, TbaaMode::Off)
}

#[track_caller]
fn assert_has(target: &str, start: &str, items: &str, wanted: &[&str]) {
    let ir = try_lower(target, start, items).unwrap();
    wanted.iter().for_each(|text| assert!(ir.contains(text), "no `{text}` in\n{ir}"));
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T, Diagnostics>, code: Code, words: &str) {
    let refusal = outcome.unwrap_err();
    assert!(refusal[0].code == code && refusal[0].message.contains(words), "{refusal}");
}

fn with_layout(name: &str, keys: &str) -> String {
    format!("module attributes {{cir.record_layouts = {{{name} = #cir.record_layout<{keys}>}}}} {{")
}

#[test]
fn a_narrow_integer_is_extended_when_sent_and_trusted_only_where_stated() {
    let items = "cir.func private @g(!u8) -> !s16
                 cir.func @f(%a: !u8, %b: !s16 {llvm.signext}) -> !s16 {
                   %0 = cir.call @g(%a) : (!u8) -> !s16
                   cir.return %0 : !s16
                 }";
    let wanted = ["define signext i16 @f(i8 %", ", i16 signext %", "call i16 @g(i8 zeroext %"];
    assert_has(X86_64, C, items, &wanted);
}

#[test]
fn a_signature_is_lowered_only_if_clang_has_not_lowered_it() {
    let (floats, halves) = ("!cir.vector<2 x !f32>", "!cir.vector<2 x !cir.f16>");
    let pair = "!cir.struct<{data !cir.f80, data !cir.f80}>";
    for sign in [
        "(!s32) requires_call_conv_lowering",
        "(!cir.ptr<!Four> {llvm.sret = !Four})",
        "() -> (!s16 {llvm.signext})",
        "() -> !cir.struct<{data !s64, data !f64}>",
        r#"() { %0 = cir.alloca "coerce" align(8) : !cir.ptr<!s64> cir.return }"#,
    ] {
        let start = format!("{CLANGS} cir.func private @g{sign}");
        assert_eq!(identity(X86_64, &start, floats), "<2 x float> (<2 x float>)", "{sign}");
        assert_eq!(identity(X86_64, &start, V8), "<8 x float> (<8 x float>)", "{sign}");
        assert_eq!(identity(X86_64, &start, halves), "<2 x half> (<2 x half>)", "{sign}");
        assert_eq!(try_header(X86_64, &start, &[], pair).unwrap(), "{ x86_fp80, x86_fp80 } ()");
    }
    let takes_record = format!("{CLANGS} cir.func private @g(!Two)");
    for start in [C, &takes_record] {
        assert_eq!(identity(X86_64, start, floats), "double (double)");
        assert_eq!(identity(X86_64, start, halves), "i32 (i32)");
    }
    assert!(try_header(X86_64, &takes_record, &[], pair).unwrap().contains("sret"));
    let marked = format!("cir.func private @f({halves}) requires_call_conv_lowering");
    assert_has(X86_64, CLANGS, &marked, &["@f(i32)"]);
    assert_refused(try_header(X86_64, CLANGS, &[halves], "!s32"), Code::Unsupported, "already");
}

#[test]
fn the_widest_vector_in_a_register_follows_the_processor_and_its_features() {
    for (processor, features, in_registers) in [
        ("x86-64", "+sse4.2", 0),
        ("x86-64", "+avx", 1),
        ("", "+fma", 1),
        ("", "+avx2,-sse4.1", 0),
        ("", "+avx512vl", 2),
        ("", "+avx512f,-avx2", 1),
        ("haswell", "", 1),
        ("haswell", "-avx", 0),
        ("znver4", "-sse4a", 2),
    ] {
        let function = format!(
            r#"cir.func private @f({V8}, {V16})
                 attributes {{"cir.target-cpu" = "{processor}", "cir.target-features" = "{features}"}}"#
        );
        let ir = try_lower(X86_64, C, &function).unwrap();
        assert_eq!(ir.matches("byval").count(), 2 - in_registers, "{processor} {features}");
    }
}

#[test]
fn a_caller_must_have_the_registers_that_its_callee_uses() {
    let has = |feature| format!(r#"attributes {{"cir.target-features" = "{feature}"}}"#);
    let calling = |callee: &str, caller: &str| {
        format!(
            "cir.func private @g({V8}, ...) {callee}
             cir.func @f(%v: {V8}) {caller} {{
               cir.call @g(%v, %v) : ({V8}, {V8}) -> ()
               cir.return
             }}"
        )
    };
    let (sse, avx) = (has("+sse2"), has("+avx"));
    let named_only = ["call void (<8 x float>, ...) @g(<8 x float> %", ", ptr byval(<8 x float>)"];
    assert_has(X86_64, C, &calling("", &avx), &named_only);
    assert_has(X86_64, C, &calling(&sse, &avx), &["call void (ptr, ...) @g(ptr byval"]);
    assert_refused(try_lower(X86_64, C, &calling(&avx, &sse)), Code::Unsupported, "AVX");

    let soft = format!("cir.func private @f(!f64) {}", has("-fp-armv8"));
    assert_refused(try_lower(AARCH64, C, &soft), Code::Unsupported, "fp-armv8");
}

#[test]
fn only_x86_64_calls_a_function_without_a_prototype_as_a_variadic_one() {
    let items = "cir.func no_proto private @g(...) -> !f64
                 cir.func @f(%x: !f64) {
                   %0 = cir.call @g(%x) : (!f64) -> !f64
                   %1 = cir.get_global @g : !cir.ptr<!cir.func<(...) -> !f64>>
                   %2 = cir.call %1(%x) : (!cir.ptr<!cir.func<(...) -> !f64>>, !f64) -> !f64
                   cir.return
                 }";
    for (target, call) in [
        (X86_64, "call double (double, ...) @g("),
        (APPLE, "call double @g("),
        ("armv7-linux-gnueabihf", "call double @g("),
    ] {
        assert_eq!(try_lower(target, C, items).unwrap().matches(call).count(), 2, "{target}");
    }
    let aliased = "cir.func no_proto @old(%x: !f64) { cir.return }
                   cir.func @g(...) alias(@old)
                   cir.func @f(%x: !f64) {
                     cir.call @g(%x) : (!f64) -> ()
                     cir.return
                   }";
    assert_has(APPLE, C, aliased, &["call void @g(double"]);
}

#[test]
fn each_key_of_a_record_layout_is_honoured() {
    let union = r#"!cir.union<"U" {data !f64, data !s64}>"#;
    let transparent = with_layout("U", "record_align = 8, transparent_union = true");
    assert_eq!(identity(X86_64, &transparent, union), "i64 (double)");
    assert_eq!(
        try_header("i386-linux-gnu", &transparent, &[union], "!s32").unwrap(),
        "i32 (double)"
    );
    let transparent = with_layout("Two", "transparent_union = true");
    assert_refused(try_header(X86_64, &transparent, &["!Two"], "!s32"), Code::Unsupported, "union");

    assert_eq!(identity(X86_64, &with_layout("Ints", "is_empty = true"), "!Ints"), "void ()");
    let aligned = |own| with_layout("Two", &format!("record_align = 16, unadjusted_align = {own}"));
    assert_eq!(identity(AARCH64, &aligned(8), "!Two"), "i128 ([2 x i64])");
    assert_eq!(identity(AARCH64, &aligned(16), "!Two"), "i128 (i128)");
    for (keys, named) in [
        ("record_align = 12", "record_align"),
        ("arg_passing_kind = by_pigeon", "arg_passing_kind"),
        ("transparent_union = 2", "transparent_union"),
    ] {
        assert_refused(
            try_lower(X86_64, &with_layout("Two", keys), ""),
            Code::InvalidAttribute,
            named,
        );
    }
}

#[test]
fn a_variable_that_is_more_aligned_than_its_members_proves_nothing_of_its_type() {
    let start = format!("{C} cir.global external @v = #cir.zero : !Four {{alignment = 32 : i64}}");
    assert_eq!(
        identity(X86_64, &start, "!Four"),
        "void (ptr sret(%struct.Four) align 8, ptr byval(%struct.Four) align 8)"
    );
    assert_has(X86_64, &start, "cir.func private @g(!Four)", &["byval(%struct.Four) align 32"]);
    let after_one_slot = [["!s64"; 7].as_slice(), &["!Four"]].concat();
    let outcome = try_header(X86_64, &start, &after_one_slot, "!s32");
    assert_refused(outcome, Code::Unsupported, "record_align");

    let disproved =
        format!("{start} cir.global external @w = #cir.zero : !Four {{alignment = 8 : i64}}");
    assert!(try_header(X86_64, &disproved, &after_one_slot, "!s32").unwrap().ends_with("align 8)"));
}

#[test]
fn memory_of_a_record_that_is_less_aligned_than_its_members_is_not_taken_for_more() {
    let items = r#"cir.func @f(%a: !cir.struct<"P" {!s128, !s128}>) -> !cir.struct<"P" {!s128, !s128}> {
                     cir.return %a : !cir.struct<"P" {!s128, !s128}>
                   }"#;
    let ir = try_lower(X86_64, &with_layout("P", "record_align = 1"), items).unwrap();
    assert!(ir.contains("sret(%struct.P) align 1 %v0, ptr byval(%struct.P) align 8 %v1"), "{ir}");
    assert!(ir.contains("(ptr %v0, ") && ir.contains(", ptr align 8 %v1, "), "{ir}");
}

#[test]
fn an_attribute_that_places_an_argument_is_kept_from_the_call_and_from_the_callee() {
    let items = "cir.func private @g(!cir.ptr<!Four>, !s32 {llvm.inreg}, !cir.ptr<!u8> {llvm.nest})
                 cir.func @f(%p: !cir.ptr<!Four> {llvm.byref = !Four}, %n: !s32, %q: !cir.ptr<!u8>) {
                   cir.call @g(%p, %n, %q) : (!cir.ptr<!Four> {llvm.byval = !Four}, !s32, !cir.ptr<!u8>) -> ()
                   cir.return
                 }";
    let wanted =
        ["@f(ptr byref(%struct.Four)", "@g(ptr byval(%struct.Four) %", "i32 inreg %", "ptr nest %"];
    assert_has(X86_64, C, items, &wanted);

    // The copy takes no register, so two are left for the record.
    let params = ["!cir.ptr<!Four> {llvm.byval = !Four}", "!s64", "!s64", "!s64", "!s64", "!Two"];
    assert!(try_header(X86_64, C, &params, "!s32").unwrap().ends_with("i64, i64, i64)"));
}

#[test]
fn an_attribute_that_cannot_be_kept_is_refused_by_name() {
    for (param, named) in [
        ("!Two {llvm.inreg}", "llvm.inreg"),
        ("!Four {llvm.mystery}", "llvm.mystery"),
        ("!cir.ptr<!u8> {llvm.swiftself}", "llvm.swiftself"),
        ("!f32 {llvm.signext}", "llvm.signext"),
        ("!u8 {llvm.signext, llvm.zeroext}", "llvm.signext"),
        ("!s64 {llvm.byval = !Two}", "llvm.byval"),
        ("!cir.ptr<!Two> {llvm.byval = !Two, llvm.align = 3}", "llvm.align"),
        ("!cir.ptr<!Two> {llvm.byval = !Two, llvm.nest}", "llvm.nest"),
        ("!cir.ptr<!Two> {llvm.sret = !Two}", "llvm.sret"),
    ] {
        assert_refused(try_header(X86_64, C, &[param], "!s32"), Code::Unsupported, named);
    }
    assert_eq!(try_header(X86_64, C, &["!Ints {llvm.noundef}"], "!s32").unwrap(), "i32 (i64)");
    for (convention, named) in
        [("cc(spir_kernel)", "`spir_kernel`"), ("attributes {calling_conv = 3}", "`3`")]
    {
        let outcome = try_lower(X86_64, C, &format!("cir.func private @f() {convention}"));
        assert_refused(outcome, Code::Unsupported, named);
    }
}

#[test]
fn what_a_module_says_of_its_target_is_honoured_or_refused() {
    for (attributes, named) in [
        (
            r#"dlti.dl_spec = #dlti.dl_spec<"dlti.default_memory_space" = 1>"#,
            "default_memory_space",
        ),
        (r#"dlti.dl_spec = #dlti.dl_spec<"dlti.novel" = 0>"#, "dlti.novel"),
        (
            r#"cir.triple = "x86_64-linux-gnu", llvm.target_triple = "aarch64-linux-gnu""#,
            "target_triple",
        ),
        (
            r#"llvm.data_layout = "e", dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "big">"#,
            "contradicts",
        ),
    ] {
        let cir = format!("module attributes {{{attributes}}} {{}}");
        let module = verified(&cir);
        assert_refused(circlet::lower(&module, &Default::default()), Code::InvalidTarget, named);
    }
}

#[test]
fn inlining_does_not_change_how_a_value_is_passed() {
    let cir = format!(
        r#"{TYPES}
           cir.func @count() {{ cir.return }}
           cir.func @copy(%to: !cir.ptr<!Ints>, %from: !cir.ptr<!Ints>)
               special_member<#cir.cxx_ctor<!Ints, copy>> {{
             cir.call @count() : () -> ()
             cir.return
           }}
           cir.func private @take(!Ints)"#
    );
    let ir = lowered(&cir, &options(Emit::LlvmIr).with_inline(true));
    assert!(ir.contains("@take(ptr align 4)"), "{ir}");
}
